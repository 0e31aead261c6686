//! The API and the console: what every request goes through before its handler.

mod access;
mod call;
mod components;
mod exchange;
mod jobs;
mod limits;
pub mod listener;
mod metrics;
mod origin;
mod pages;
mod routes;
mod runs;
mod steps;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, get, on};
use call::Call;
use http_body_util::BodyExt;
use limits::{Caller, Limits};
use listener::{PATIENCE, Peer};
use routes::{Handler, ROUTES};
use serde_json::json;
use tokio::time::timeout;

use crate::error::{Error, Result};
use crate::history::Role;
use crate::history::tokens::{self, Token};
use crate::server::Server;

const OPENAPI: &str = include_str!("../../openapi.json");
const LARGEST_BODY: usize = 64 << 10;
const DISCARD_FOR: Duration = Duration::from_secs(2);

struct Web {
    server: Arc<Server>,
    host_names: Vec<String>,
    limits: Limits,
}

pub fn router(server: Arc<Server>, host_names: Vec<String>) -> Router {
    let web = Arc::new(Web { server, host_names, limits: Limits::default() });
    let mut router = Router::new()
        .route("/healthz", get(health))
        .route("/api/openapi.json", get(async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI)));
    for &(ref method, path, role, handler) in ROUTES {
        let method = MethodFilter::try_from(method.clone()).expect("it is a standard method");
        router = router.route(path, on(method, move |State(web), request| handle(web, request, role, handler)));
    }
    let wrong_method: Handler = |_, _| Err(Error::new(StatusCode::METHOD_NOT_ALLOWED, "see /api/openapi.json"));
    router
        .method_not_allowed_fallback(move |State(web), request| handle(web, request, Role::Viewer, wrong_method))
        .fallback(page)
        .layer(middleware::from_fn_with_state(web.clone(), screen))
        .with_state(web)
}

async fn screen(State(web): State<Arc<Web>>, request: Request, next: Next) -> Response {
    pages::protect(match origin::check(request.headers(), &web.host_names) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    })
}

async fn health(State(web): State<Arc<Web>>) -> Result<Response> {
    match web.server.is_well() {
        true => call::ok(json!({ "status": "ok" })),
        false => Err(Error::new(StatusCode::SERVICE_UNAVAILABLE, "the server is not scheduling; see its log")),
    }
}

async fn page(State(web): State<Arc<Web>>, request: Request) -> Result<Response> {
    let unknown: Handler = |_, _| Err(Error::not_found("there is no such route; see /api/openapi.json"));
    let path = request.uri().path();
    match pages::find(path).filter(|_| request.method().is_safe()) {
        Some(page) => Ok(page),
        None if path.starts_with("/api/") => handle(web, request, Role::Viewer, unknown).await,
        None => Err(Error::not_found("there is no such page")),
    }
}

async fn handle(web: Arc<Web>, request: Request, role: Role, handler: Handler) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let parts = Path::from_request_parts(&mut head, &()).await;
    let (uri, doorkeeper) = (head.uri.clone(), web.clone());
    let caller = blocking(move || doorkeeper.admit(&head, role)).await?;
    let Path(parts) = parts.map_err(Error::bad_request)?;
    let too_slow = |_| Error::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time");
    let body = timeout(PATIENCE, read(body)).await.map_err(too_slow)??;
    blocking(move || handler(&web.server, &Call { caller, parts, uri, body })).await
}

async fn read(mut body: Body) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(frame) = body.frame().await {
        bytes.extend(frame.map_err(Error::bad_request)?.into_data().unwrap_or_default());
        if bytes.len() > LARGEST_BODY {
            // A client that is still sending would see only a broken connection.
            let _ = timeout(DISCARD_FOR, async { while let Some(Ok(_)) = body.frame().await {} }).await;
            return Err(Error::new(StatusCode::PAYLOAD_TOO_LARGE, "the body is over the limit of 64 KiB"));
        }
    }
    Ok(bytes)
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

impl Web {
    fn admit(&self, head: &Parts, role: Role) -> Result<Token> {
        let credentials =
            head.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token = match credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            Some((_, secret)) => self.server.history.read(|database| tokens::find(database, secret.trim()))?,
            None => None,
        };
        let Some(token) = token else {
            let Peer(address) = head.extensions.get().expect("the listener adds it");
            self.limits.admit(Caller::Stranger(*address), Instant::now())?;
            return Err(Error::new(StatusCode::UNAUTHORIZED, "send a valid token, as `Authorization: Bearer TOKEN`"));
        };
        let caller = if head.method.is_safe() { Caller::Reading } else { Caller::Changing };
        self.limits.admit(caller(token.name.clone()), Instant::now())?;
        match token.role >= role {
            true => Ok(token),
            false => Err(Error::forbidden(format!("this needs the role `{role}`, and the token has `{}`", token.role))),
        }
    }
}
