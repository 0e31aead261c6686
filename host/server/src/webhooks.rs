//! Delivers the stored alerts: each at least once, and those of one webhook in order.

use std::collections::HashMap;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use flowgate_engine::secrets;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use crate::error::Result;
use crate::folder::Contents;
use crate::history::{History, Moment, Sql};
use crate::scheduler::alerts;

const PATIENCE: Duration = Duration::from_secs(10);
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
const GIVE_UP_AFTER: Duration = Duration::from_secs(24 * 3600);
const MOST_CALLS_AT_ONCE: usize = 32;

pub struct Courier {
    agent: Agent,
    /// By the id of the alert.
    deliveries: HashMap<i64, Delivery>,
}

struct Delivery {
    call: Option<JoinHandle<Result<(), Failure>>>,
    not_before: Instant,
    pause: Duration,
}

struct Failure {
    cause: String,
    may_pass: bool,
}

impl Courier {
    pub fn new() -> Self {
        #[allow(deprecated, reason = "the other provider adds only post-quantum key exchange, and a long C build")]
        let cryptography = rustls::crypto::ring::default_provider().into();
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = Agent::config_builder()
            .tls_config(tls.unversioned_rustls_crypto_provider(cryptography).build())
            .timeout_global(Some(PATIENCE))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(0)
            .user_agent(concat!("flowgate/", env!("CARGO_PKG_VERSION")));
        Self { agent: config.build().into(), deliveries: HashMap::new() }
    }

    /// Takes in the calls that have ended, and starts those that are due. It waits for none.
    pub fn deliver(&mut self, history: &History, contents: &Contents) -> Result<()> {
        let sql = "SELECT id, job, hook, body, raised_at FROM alerts
                   WHERE id IN (SELECT min(id) FROM alerts GROUP BY job, hook) ORDER BY id";
        let waiting: Vec<(i64, String, String, String, Moment)> =
            history.read(|database| database.all(sql, [], |row| row.try_into()))?;
        self.deliveries.retain(|id, _| waiting.binary_search_by_key(id, |alert| alert.0).is_ok());
        let mut calls = self.deliveries.values().filter(|delivery| delivery.call.is_some()).count();
        for (id, job, hook, body, raised_at) in waiting {
            let new = Delivery { call: None, not_before: Instant::now(), pause: FIRST_PAUSE };
            let delivery = self.deliveries.entry(id).or_insert(new);
            if let Some(call) = delivery.call.take_if(|call| call.is_finished()) {
                match call.join().unwrap_or(Ok(())) {
                    Err(Failure { cause, may_pass: true }) if Moment::now().since(raised_at) < GIVE_UP_AFTER => {
                        log::warn!("a webhook of `{job}` failed, and will be tried again: {cause}");
                        delivery.not_before = Instant::now() + delivery.pause;
                        delivery.pause = (delivery.pause * 2).min(LONGEST_PAUSE);
                        continue;
                    }
                    Err(Failure { cause, .. }) => log::error!("a webhook of `{job}` failed for good: {cause}"),
                    Ok(()) => {}
                }
                history.write(|database| database.change("DELETE FROM alerts WHERE id = ?", [id]))?;
            } else if delivery.call.is_none() && delivery.not_before <= Instant::now() && calls < MOST_CALLS_AT_ONCE {
                let (agent, url) = (self.agent.clone(), url(contents, &job, &hook));
                delivery.call = Some(thread::spawn(move || post(&agent, &url?, &body)));
                calls += 1;
            }
        }
        Ok(())
    }
}

fn url(contents: &Contents, job: &str, hook: &str) -> Result<String, Failure> {
    let failure = |cause: String, may_pass| Failure { cause, may_pass };
    let job = &contents.entry(job).map_err(|error| failure(error.message, true))?.job;
    let webhook = job.webhooks.iter().find(|webhook| alerts::key(webhook) == hook);
    let webhook = webhook.ok_or_else(|| failure("the job no longer has it".into(), false))?;
    secrets::apart(|| job.webhook_url(webhook)).map_err(|problem| failure(problem.to_string(), true))
}

/// No message quotes the URL, whose path is often a secret.
fn post(agent: &Agent, url: &str, body: &str) -> Result<(), Failure> {
    match agent.post(url).content_type("application/json").send(body).map(|response| response.status()) {
        Ok(status) if status.is_success() => Ok(()),
        Ok(status) => {
            let may_pass = status.is_server_error() || [408, 429].contains(&status.as_u16());
            Err(Failure { cause: format!("it answered {status}"), may_pass })
        }
        Err(ureq::Error::BadUri(_) | ureq::Error::Http(_)) => {
            Err(Failure { cause: "its url is not an http or https URL".into(), may_pass: false })
        }
        Err(error) => Err(Failure { cause: error.to_string(), may_pass: true }),
    }
}
