//! The installed components.

use axum::response::Response;
use flowgate_engine::graph::general_options;
use serde_json::json;

use super::call::{Call, ok};
use crate::error::{Error, Result};
use crate::server::Server;

pub fn list(server: &Server, _: &Call) -> Result<Response> {
    let catalog = (server.plugins.find)().map_err(Error::internal)?;
    let mut listing = (server.plugins.to_json)(&catalog);
    for (position, component) in catalog.components().enumerate() {
        let options = [component.description.options.clone(), general_options(component.description)].concat();
        listing["components"][position]["options"] = json!(options);
    }
    ok(listing)
}
