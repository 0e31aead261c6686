//! The installed components.

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::call::Call;
use crate::error::{Error, Result};
use crate::server::Server;

pub fn list(server: &Server, _: &Call) -> Result<Response> {
    let catalog = (server.plugins.find)().map_err(Error::internal)?;
    Ok(([(header::CONTENT_TYPE, "application/json")], (server.plugins.to_json)(&catalog)).into_response())
}
