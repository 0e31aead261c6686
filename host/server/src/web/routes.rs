//! Every route that needs a token, with the least role that it needs. `openapi.json` describes them.

use axum::http::Method;
use axum::response::Response;

use super::call::Call;
use super::{access, components, exchange, jobs, metrics, runs};
use crate::error::Result;
use crate::history::Role::{self, Admin, Operator, Viewer};
use crate::server::Server;

pub type Handler = fn(&Server, &Call) -> Result<Response>;

pub const ROUTES: &[(Method, &str, Role, Handler)] = &[
    (Method::GET, "/metrics", Viewer, metrics::show),
    (Method::GET, "/api/me", Viewer, access::me),
    (Method::GET, "/api/overview", Viewer, jobs::overview),
    (Method::GET, "/api/jobs/{name}", Viewer, jobs::show),
    (Method::GET, "/api/jobs/{name}/trends", Viewer, jobs::trends),
    (Method::POST, "/api/jobs/{name}/run", Operator, runs::start),
    (Method::POST, "/api/jobs/{name}/backfill", Operator, runs::backfill),
    (Method::POST, "/api/jobs/{name}/cancel", Operator, runs::cancel_all),
    (Method::POST, "/api/jobs/{name}/pause", Operator, jobs::pause),
    (Method::POST, "/api/jobs/{name}/unpause", Operator, jobs::unpause),
    (Method::GET, "/api/runs", Viewer, runs::list),
    (Method::GET, "/api/runs/{id}", Viewer, runs::show),
    (Method::GET, "/api/runs/{id}/log", Viewer, runs::log),
    (Method::POST, "/api/runs/{id}/cancel", Operator, runs::cancel),
    (Method::POST, "/api/runs/{id}/resume", Operator, runs::resume),
    (Method::GET, "/api/exchange", Viewer, exchange::show),
    (Method::POST, "/api/exchange/datasets/{dataset}/subscriptions/{system}/request", Operator, exchange::request),
    (Method::POST, "/api/exchange/datasets/{dataset}/subscriptions/{system}/approve", Admin, exchange::approve),
    (Method::POST, "/api/exchange/datasets/{dataset}/subscriptions/{system}/revoke", Admin, exchange::revoke),
    (Method::GET, "/api/components", Viewer, components::list),
    (Method::GET, "/api/tokens", Admin, access::list),
    (Method::POST, "/api/tokens", Admin, access::create),
    (Method::DELETE, "/api/tokens/{name}", Admin, access::revoke),
];

#[test]
fn the_document_has_exactly_these_routes_and_roles() {
    use std::collections::BTreeSet;

    let document: serde_json::Value = serde_json::from_str(super::OPENAPI).unwrap();
    let mut documented = BTreeSet::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let role = operation["x-role"].as_str();
            documented.extend(role.map(|role| format!("{} {path} {role}", method.to_uppercase())));
        }
    }
    assert_eq!(documented, ROUTES.iter().map(|(method, path, role, _)| format!("{method} {path} {role}")).collect());
}
