//! JSON in and out.

use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER};
use http::{HeaderValue, Response, StatusCode};
use serde_json::{Map, Value};

pub(crate) type Reply = Response<Bytes>;

pub(crate) fn empty(status: StatusCode) -> Reply {
    let mut reply = Reply::default();
    *reply.status_mut() = status;
    reply
}

pub(crate) fn reply(status: StatusCode, body: &Value) -> Reply {
    let mut reply = empty(status).map(|_| body.to_string().into());
    reply.headers_mut().insert(
        CONTENT_TYPE,
        HeaderValue::from_static("application/json; charset=utf-8"),
    );
    reply
}

pub(crate) fn ok(body: &Value) -> Reply {
    reply(StatusCode::OK, body)
}

/// Leaves out a value that no header can hold, since parts of it come from the client.
pub(crate) fn set_header(reply: &mut Reply, name: &'static str, value: impl ToString) {
    if let Ok(value) = HeaderValue::try_from(value.to_string()) {
        reply.headers_mut().insert(name, value);
    }
}

pub(crate) fn set_retry_after(reply: &mut Reply, wait: Option<Duration>) {
    if let Some(wait) = wait {
        let seconds = wait
            .as_secs()
            .saturating_add(u64::from(wait.subsec_nanos() > 0));
        reply.headers_mut().insert(RETRY_AFTER, seconds.into());
    }
}

/// A request's body. None counts as an empty object.
pub(crate) fn object(body: &[u8]) -> Result<Value, String> {
    if body.is_empty() {
        return Ok(Map::new().into());
    }
    serde_json::from_slice::<Map<_, _>>(body)
        .map(Value::Object)
        .map_err(|error| format!("its body is not a JSON object: {error}"))
}

/// JSON Merge Patch (RFC 7396). Unlike indexing, it cannot panic on a value of the wrong shape.
pub(crate) fn merged(base: &Value, patch: &Value) -> Value {
    let Value::Object(patch) = patch else {
        return patch.clone();
    };
    let mut result = base.as_object().cloned().unwrap_or_default();
    for (key, change) in patch {
        let old = result.remove(key).unwrap_or_default();
        if !change.is_null() {
            result.insert(key.clone(), merged(&old, change));
        }
    }
    result.into()
}
