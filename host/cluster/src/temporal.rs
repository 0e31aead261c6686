//! The connection to Temporal, and the names and payloads that Flowgate uses there.

use std::fmt::Display;
use std::time::Duration;

use flowgate_engine::{Problem, secrets};
use flowgate_plugin_api::ErrorClass;
use serde::de::DeserializeOwned;
use temporalio_client::envconfig::{DataSource, LoadClientConfigProfileOptions};
use temporalio_client::tonic::{Code, Status};
use temporalio_client::{Client, ClientOptions, Connection, ConnectionOptions};
use temporalio_common::envconfig::load_client_config_profile;
use temporalio_common::protos::temporal::api::common::v1::Payloads;

use crate::arguments::Server;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Between tries of a call that must get through in the end.
pub const PAUSE: Duration = Duration::from_millis(500);

/// Connects as the flags, the `TEMPORAL_*` variables and `temporal.toml` say, in that order.
pub async fn connect(server: &Server, identity: Option<String>) -> Result<Client, Problem> {
    let wrong = |error: &dyn std::error::Error| Problem::config(format!("Temporal's settings: {}", causes(error)));
    let sources = LoadClientConfigProfileOptions::builder()
        .maybe_config_source(server.config_file.as_ref().map(|file| DataSource::Path(file.display().to_string())))
        .maybe_config_file_profile(server.profile.clone());
    let mut profile = load_client_config_profile(sources.build(), None).map_err(|error| wrong(&error))?;
    profile.api_key.as_deref().inspect(|key| secrets::add(key));
    profile.address = server.address.clone().or(profile.address);
    let namespace = server.namespace.clone().or(profile.namespace.clone()).unwrap_or_else(|| "default".into());

    let mut options = ConnectionOptions::try_from(profile).map_err(|error| wrong(&error))?;
    options.identity = identity.unwrap_or_else(|| format!("{}@{}", std::process::id(), host_name()));
    options.connect_timeout = Some(CONNECT_TIMEOUT);
    let address = options.target.authority().to_owned();
    let connection = Connection::connect(options).await.map_err(|error| {
        let advice = "check --address or TEMPORAL_ADDRESS, and the settings for TLS";
        Problem::new(ErrorClass::Transient, format!("cannot reach Temporal at {address}: {}; {advice}", causes(&error)))
    })?;
    Client::new(connection, ClientOptions::new(namespace).build()).map_err(|error| wrong(&error))
}

pub fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into()
}

/// The queue on which a pool's agents decide what runs next.
pub fn workflow_queue(pool: &str) -> String {
    format!("flowgate/{pool}")
}

/// The queue of a pool's steps that need no label, or whose first label is this one.
pub fn step_queue(pool: &str, label: Option<&String>) -> String {
    format!("flowgate/{pool}/steps{}", label.map(|label| format!("/{label}")).unwrap_or_default())
}

pub fn decode<T: DeserializeOwned>(payloads: Option<&Payloads>) -> Option<T> {
    serde_json::from_slice(&payloads?.payloads.first()?.data).ok()
}

/// A call that failed, as "cannot `verb`: cause".
pub fn failure(verb: impl Display, error: &(dyn std::error::Error + 'static)) -> Problem {
    let status = std::iter::successors(Some(error), |error| error.source()).find_map(|it| it.downcast_ref::<Status>());
    let class = match status.map(Status::code) {
        Some(Code::InvalidArgument | Code::NotFound | Code::PermissionDenied | Code::Unauthenticated) => {
            ErrorClass::Configuration
        }
        _ => ErrorClass::Transient,
    };
    Problem::new(class, format!("cannot {verb}: {}", status.map_or_else(|| causes(error), |it| it.message().into())))
}

fn causes(error: &dyn std::error::Error) -> String {
    let innermost = std::iter::successors(Some(error), |error| error.source()).last();
    innermost.unwrap_or(error).to_string()
}
