//! How often a caller may ask.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Instant;

use axum::http::StatusCode;
use parking_lot::Mutex;

use crate::error::{Error, Result};

/// How many requests may come at once, after a quiet time.
const BURST: f64 = 200.0;
/// Past this the counts start afresh, so that a flood from many addresses cannot fill the memory.
const MOST_CALLERS: usize = 10_000;

/// Each has an allowance of its own, so that strangers at an address cannot shut out its tokens.
#[derive(PartialEq, Eq, Hash)]
pub enum Caller {
    Reading(String),
    Changing(String),
    Stranger(IpAddr),
}

impl Caller {
    fn requests_a_second(&self) -> f64 {
        match self {
            Self::Reading(_) => 50.0,
            Self::Changing(_) | Self::Stranger(_) => 10.0,
        }
    }
}

/// For each caller, the requests that were left at its last one.
#[derive(Default)]
pub struct Limits(Mutex<HashMap<Caller, (f64, Instant)>>);

impl Limits {
    pub fn admit(&self, caller: Caller, now: Instant) -> Result<()> {
        let (mut callers, rate) = (self.0.lock(), caller.requests_a_second());
        if callers.len() > MOST_CALLERS {
            callers.retain(|caller, _| !matches!(caller, Caller::Stranger(_)));
        }
        let (left, at) = callers.entry(caller).or_insert((BURST, now));
        (*left, *at) = ((*left + rate * now.duration_since(*at).as_secs_f64()).min(BURST), now.max(*at));
        if *left < 1.0 {
            let message = format!("more than {rate} requests a second; wait a moment, and ask less often");
            return Err(Error::new(StatusCode::TOO_MANY_REQUESTS, message));
        }
        *left -= 1.0;
        Ok(())
    }
}

#[test]
fn an_allowance_runs_out_and_comes_back() {
    let (limits, start) = (Limits::default(), Instant::now());
    let admitted = |caller: fn(String) -> Caller, seconds| {
        let now = start + std::time::Duration::from_secs(seconds);
        (0..1_000).filter(|_| limits.admit(caller("ann".into()), now).is_ok()).count()
    };
    assert_eq!([0, 0, 1, 3_600].map(|seconds| admitted(Caller::Changing, seconds)), [200, 0, 10, 200]);
    assert_eq!([0, 1].map(|seconds| admitted(Caller::Reading, seconds)), [200, 50]);
}
