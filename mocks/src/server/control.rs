//! The endpoints with which another process seeds resources, adds faults and reads the ledger.

use bytes::Bytes;
use http::StatusCode;
use http::request::Parts;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use url::form_urlencoded;

use super::fault_spec::{FaultSpec, duration};
use super::route;
use crate::cloud::FakeCloud;
use crate::engine::Target;
use crate::response;
use crate::wire::Response;
use crate::write_log::{self, Write};

pub(super) const PREFIX: &str = "/_mock/";

/// An error of the server's own. Both clouds' SDKs can show the message from this envelope.
pub(super) fn error(status: StatusCode, message: &str) -> Response {
    let code = status
        .canonical_reason()
        .unwrap_or_default()
        .replace(' ', "");
    response::with_json(
        status,
        &json!({"error": {"code": code, "message": message}}),
    )
}

pub(super) fn respond(cloud: &FakeCloud, request: &Parts, body: &[u8]) -> Response {
    let mut query = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let resource = query
        .find(|(name, _)| name == "resource")
        .map(|(_, value)| value);
    let done = |()| response::empty(StatusCode::NO_CONTENT);
    let endpoint = request.uri.path().strip_prefix(PREFIX).unwrap_or_default();
    let result = match (request.method.as_str(), endpoint) {
        ("POST", "resources") => parse(body).and_then(|it| seed(cloud, it)).map(done),
        ("GET", "resources") => inspect(cloud, resource.as_deref()),
        ("POST", "faults") => parse(body)
            .and_then(|it: FaultSpec| it.inject(cloud))
            .map(done),
        ("POST", "operations") => parse(body).and_then(|it| set_time(cloud, it)).map(done),
        ("GET", "ledger") => ledger(cloud, resource.as_deref()),
        ("GET", "timeline") => Ok(timeline(cloud)),
        _ => {
            let message = "the control endpoints are GET and POST /_mock/resources, POST \
                           /_mock/faults, POST /_mock/operations, GET /_mock/ledger and GET /_mock/timeline";
            return error(StatusCode::NOT_FOUND, message);
        }
    };
    result.unwrap_or_else(|why| error(StatusCode::BAD_REQUEST, &why))
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, String> {
    serde_json::from_slice(body).map_err(|error| format!("the body is not valid: {error}"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seed {
    resource: String,
    #[serde(default)]
    json: Map<String, Value>,
}

fn seed(cloud: &FakeCloud, Seed { resource, json }: Seed) -> Result<(), String> {
    let mut engine = cloud.0.lock();
    let target = route::locate(&resource, &engine)?;
    (engine.seed(&target, json.into())).map_err(|why| format!("{resource:?} {why}"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OperationTime {
    /// An ARM type or a GCP collection. Without it, the time is for all operations.
    #[serde(rename = "type")]
    kind: Option<String>,
    take_s: f64,
}

fn set_time(cloud: &FakeCloud, time: OperationTime) -> Result<(), String> {
    cloud.operations_take(time.kind.as_deref(), duration(time.take_s)?);
    Ok(())
}

fn inspect(cloud: &FakeCloud, resource: Option<&str>) -> Result<Response, String> {
    let engine = cloud.0.lock();
    let target = route::locate(resource.ok_or("the query has no `resource`")?, &engine)?;
    let policy = match &target {
        Target::Gcp(name) => engine.json(&Target::IamPolicy(name.clone())),
        _ => None,
    };
    Ok(response::ok(&json!({
        "state": engine.store.view().state(&target.key()),
        "json": engine.json(&target),
        "iam_policy": policy,
    })))
}

fn ledger(cloud: &FakeCloud, resource: Option<&str>) -> Result<Response, String> {
    let engine = cloud.0.lock();
    let view = engine.store.view();
    let writes = match resource {
        Some(resource) => engine
            .log
            .writes_to(&route::locate(resource, &engine)?.key(), view),
        None => engine.log.writes(view),
    };
    Ok(response::ok(&json!({
        "requests": engine.counters.requests,
        "throttled": engine.counters.throttled,
        "faults": engine.counters.faults,
        "writes": writes.iter().map(write_json).collect::<Value>(),
        "duplicates": write_log::duplicates(&writes).iter().map(write_json).collect::<Value>(),
    })))
}

fn write_json(write: &Write) -> Value {
    json!({
        "method": write.method().as_str(),
        "url": write.url(),
        "body": serde_json::from_slice::<Value>(write.body()).ok(),
        "fate": write.fate(),
        "error_code": write.error_code(),
        "at_s": write.at().as_secs_f64(),
        "ended_at_s": write.ended_at().map(|at| at.as_secs_f64()),
    })
}

fn timeline(cloud: &FakeCloud) -> Response {
    let mut response = Response::new(Bytes::from(cloud.timeline().to_string()));
    response::set_header(&mut response, "content-type", "text/plain; charset=utf-8");
    response
}
