//! The console's files. They hold no data, so they need no token.

use axum::http::header::{self, HeaderName, HeaderValue};
use axum::response::{IntoResponse, Response};

#[derive(rust_embed::Embed)]
#[folder = "console/public"]
struct Console;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; \
    trusted-types 'none'";

const PROTECTION: [(HeaderName, &str); 6] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::X_FRAME_OPTIONS, "DENY"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub fn find(path: &str) -> Option<Response> {
    let name = if path == "/" { "index.html" } else { path.strip_prefix('/')? };
    let file = Console::get(name)?;
    let media_type = format!("{}; charset=utf-8", file.metadata.mimetype());
    Some(([(header::CONTENT_TYPE, media_type)], file.data).into_response())
}

/// Adds the headers that every response has.
pub fn protect(mut response: Response) -> Response {
    response.headers_mut().extend(PROTECTION.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
