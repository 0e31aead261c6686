//! Who is asking, and who else may.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;

use super::call::{Call, answer, ok};
use crate::error::{Error, Result};
use crate::history::{Role, tokens};
use crate::server::Server;

pub fn me(_: &Server, call: &Call) -> Result<Response> {
    ok(json!({ "name": call.caller.name, "role": call.caller.role, "version": env!("CARGO_PKG_VERSION") }))
}

pub fn list(server: &Server, _: &Call) -> Result<Response> {
    ok(json!({ "tokens": server.history.read(tokens::list)? }))
}

pub fn create(server: &Server, call: &Call) -> Result<Response> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        name: String,
        role: Role,
    }

    let Body { name, role } = call.json()?;
    let name = name.trim();
    let token = server.history.write(|database| tokens::create(database, name, role, &call.caller.name))?;
    log::info!("{} made the {role} token `{name}`", call.caller.name);
    answer(StatusCode::CREATED, json!({ "name": name, "role": role, "token": token }))
}

pub fn revoke(server: &Server, call: &Call) -> Result<Response> {
    let name = call.part("name");
    server.history.write(|database| {
        tokens::revoke(database, name)?;
        match tokens::list(database)?.iter().any(|token| token.role == Role::Admin) {
            true => Ok(()),
            false => Err(Error::conflict("this is the last administrator's token; make another first")),
        }
    })?;
    log::info!("{} revoked the token `{name}`", call.caller.name);
    Ok(StatusCode::NO_CONTENT.into_response())
}
