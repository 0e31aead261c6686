//! The exchange map, and decisions on subscriptions.

use axum::response::Response;

use super::call::Call;
use crate::error::{Error, Result};
use crate::server::Server;

pub fn show(_: &Server, _: &Call) -> Result<Response> {
    Err(Error::not_found("the folder has no exchange.xml"))
}

pub use {show as approve, show as request, show as revoke};
