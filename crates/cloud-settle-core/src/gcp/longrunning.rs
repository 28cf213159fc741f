//! `google.longrunning.Operation`: a `name`, and `done` once it is.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::operation::{failed, has_error, updated_resource};
use super::path;
use crate::cloud::Context;
use crate::failure::Breach;
use crate::operation::{End, Handover, Reading, Status};
use crate::wire::{Answer, Link, json};

const FIELDS: [&str; 7] = [
    "name", "metadata", "done", "error", "response", "kind", "selfLink",
];

/// Any other field rules it out: API Hub has resources named `…/operations/x`, and Dataproc jobs
/// have a `done`.
pub(super) fn recognise(cx: &Context<'_>, body: &Value) -> bool {
    let Some(fields) = body.as_object() else {
        return false;
    };
    let is_named = |name: &str| {
        name.starts_with("operations/")
            || name.starts_with("transferOperations/")
            || name.rsplit('/').nth(1) == Some("operations")
            // Speech names its operations with a bare number.
            || path::verb(&cx.call) == Some("longrunningrecognize")
    };
    fields.keys().all(|key| FIELDS.contains(&&**key))
        && (body["done"].is_boolean() || body["name"].as_str().is_some_and(is_named))
}

pub(super) fn link(cx: &Context<'_>, body: &Value) -> Result<Link, Breach> {
    if let Some(named) = json::text(body, "selfLink") {
        return path::on_own_origin(cx, named);
    }
    let name = path::relative(json::text(body, "name").unwrap_or_default())?;
    let prefix = path::prefix(&cx.call, name)?;
    let in_bucket = name.split_once("/buckets/").map(|(_, rest)| rest);
    let path = match (path::service(&cx.call), in_bucket) {
        (_, Some(rest)) if prefix.starts_with("/storage/") => format!("{prefix}/b/{rest}"),
        ("cloudresourcemanager", _) if prefix.starts_with("/v2") => format!("/v1/{name}"),
        _ if !name.contains('/') => format!("{prefix}/operations/{name}"),
        _ => format!("{prefix}/{name}"),
    };
    Ok(path::link(cx, &path, None))
}

pub(super) fn read(cx: &Context<'_>, answer: &Answer) -> Reading {
    let body = answer.json();
    // `done` is left out while it is false, and `response` can come before it.
    match body["done"].as_bool() {
        Some(true) if has_error(body) => failed(cx, answer, Status::default()),
        Some(true) => match response(answer) {
            Some(response) => Reading::Ended(End::Done(Handover::Json(response))),
            None => updated_resource(cx),
        },
        None if !body["name"].is_string() => Reading::garbled(answer),
        _ => {
            let mut fields = ["metadata.progressPercent", "metadata.progressPercentage"].iter();
            let percent = fields.find_map(|field| json::at(body, field));
            Reading::Running(Status::new(json::text(body, "metadata.state"), percent))
        }
    }
}

/// The `response`, byte for byte.
fn response(answer: &Answer) -> Option<Bytes> {
    #[derive(Deserialize)]
    struct Finished<'a> {
        #[serde(borrow)]
        response: Option<&'a RawValue>,
    }

    let finished: Finished<'_> = serde_json::from_slice(answer.text()).ok()?;
    Some(Bytes::copy_from_slice(finished.response?.get().as_bytes()))
}
