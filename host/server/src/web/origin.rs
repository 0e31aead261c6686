//! Keeps out the pages of other sites, and names that someone has pointed at this machine.

use std::net::IpAddr;

use axum::http::header::{HOST, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Uri};

use crate::error::{Error, Result};

/// `names` are those that the server has been told it goes by.
pub fn check(headers: &HeaderMap, names: &[String]) -> Result<()> {
    let is_named = |authority: &Authority| names.iter().any(|name| name.eq_ignore_ascii_case(authority.host()));
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let host = host.ok_or_else(|| Error::bad_request("the request needs a Host header"))?;
    // Rebinding needs a name, so any address will do.
    let is_address = host.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok();
    if !is_address && !host.host().eq_ignore_ascii_case("localhost") && !is_named(&host) {
        let name = host.host();
        return Err(Error::forbidden(format!(
            "this server does not go by `{name}`; start it with --allow-host {name}"
        )));
    }
    let Some(origin) = headers.get(ORIGIN) else { return Ok(()) };
    let origin = Uri::try_from(origin.as_bytes()).ok().filter(|origin| origin.scheme().is_some());
    match origin.as_ref().and_then(Uri::authority) {
        // A proxy may have put the server's address in Host.
        Some(origin) if *origin == host || is_named(origin) => Ok(()),
        _ => Err(Error::forbidden("the page is from another site; behind a proxy, give its name with --allow-host")),
    }
}
