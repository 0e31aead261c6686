//! A request as its handler sees it, and the ways to answer.

use std::collections::HashMap;

use axum::extract::Query;
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::error::{Error, Result};
use crate::history::tokens::Token;

pub struct Call {
    pub caller: Token,
    /// The parts of the path that its route leaves open.
    pub parts: HashMap<String, String>,
    pub uri: Uri,
    pub body: Vec<u8>,
}

impl Call {
    pub fn part(&self, name: &str) -> &str {
        &self.parts[name]
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        Query::try_from_uri(&self.uri).map(|Query(query)| query).map_err(Error::bad_request)
    }

    /// No body stands for `{}`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = if self.body.is_empty() { b"{}" } else { &*self.body };
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        serde_json::from_slice(body)
            .map_err(|error| Error::bad_request(format!("the body is not as expected: {error}")))
    }
}

pub fn answer(status: StatusCode, body: impl Serialize) -> Result<Response> {
    Ok((status, axum::Json(body)).into_response())
}

pub fn ok(body: impl Serialize) -> Result<Response> {
    answer(StatusCode::OK, body)
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let mut response = (self.status, axum::Json(json!({ "error": self.message }))).into_response();
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response.headers_mut().extend(advice.map(|(name, value)| (name, HeaderValue::from_static(value))));
        if self.status.is_server_error() {
            log::error!("{self}");
        }
        response
    }
}
