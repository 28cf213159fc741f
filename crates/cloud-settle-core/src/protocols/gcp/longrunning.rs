//! `google.longrunning.Operation`: a `name`, and `done` once it is.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{failed, has_error, read_poll, start, updated_resource, url};
use crate::http::{Link, ProtocolError, Response, json};
use crate::model::Status;
use crate::protocols::{
    Context, End, FinalResult, Operation, PollResult, Protocol, Start, WaitMethod,
};

pub(crate) struct Longrunning;

impl Protocol for Longrunning {
    fn name(&self) -> &'static str {
        "gcp.longrunning"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let body = first.json();
        is_operation(cx, body).then(|| start(&Self, read(cx, first), link(cx, body)))
    }

    fn read(&self, cx: &Context<'_>, _: &mut Operation, poll: &Response) -> PollResult {
        read_poll(cx, poll, read)
    }

    fn wait_method(&self, cx: &Context<'_>, link: &Link) -> Option<WaitMethod> {
        url::wait_method(cx, link)
    }
}

const FIELDS: [&str; 7] = [
    "name", "metadata", "done", "error", "response", "kind", "selfLink",
];

/// An operation has the usual fields, or a name like an operation's together with a `done`.
///
/// Neither sign is enough alone. API Hub has resources named `…/operations/x`, and Dataproc's jobs
/// have a `done`.
fn is_operation(cx: &Context<'_>, body: &Value) -> bool {
    let Some(fields) = body.as_object() else {
        return false;
    };
    let name = body["name"].as_str().unwrap_or_default();
    let mut collections = name.split('/').rev().skip(1);
    let is_named = collections.any(|it| it == "operations" || it == "transferOperations");
    let has_done = body["done"].is_boolean();
    let metadata_type = body["metadata"]["@type"].as_str().unwrap_or_default();
    if !fields.keys().all(|key| FIELDS.contains(&&**key)) {
        return (is_named && has_done) || (!metadata_type.is_empty() && (is_named || has_done));
    }
    // Some APIs name operations otherwise, as in `batches/x`, or with a bare number. Their
    // `metadata` is typed, or shows a state, and a resource's does neither.
    let has_metadata = !metadata_type.is_empty() || body["metadata"]["state"].is_string();
    let is_long = cx
        .route()
        .verb()
        .is_some_and(|it| it.to_lowercase().contains("longrunning"));
    has_done || is_named || (!name.is_empty() && (has_metadata || is_long))
}

fn link(cx: &Context<'_>, body: &Value) -> Result<Link, ProtocolError> {
    if let Some(named) = json::text(body, "selfLink") {
        return url::on_own_origin(cx, named);
    }
    let name = url::relative(json::text(body, "name").unwrap_or_default())?;
    let prefix = url::prefix(&cx.call, name)?;
    let in_bucket = name.split_once("/buckets/").map(|(_, rest)| rest);
    let path = match (cx.route().service, in_bucket) {
        (_, Some(rest)) if prefix.starts_with("/storage/") => format!("{prefix}/b/{rest}"),
        ("cloudresourcemanager", _) if prefix.starts_with("/v2") => format!("/v1/{name}"),
        _ if !name.contains('/') => format!("{prefix}/operations/{name}"),
        _ => format!("{prefix}/{name}"),
    };
    Ok(url::link(cx, &path, None))
}

fn read(cx: &Context<'_>, response: &Response) -> PollResult {
    let body = response.json();
    // `done` is left out while it is false, and `response` can come before it.
    match body["done"].as_bool() {
        Some(true) if has_error(body) => failed(cx, response, Status::default()),
        Some(true) => match result(response) {
            Some(response) => PollResult::Ended(End::Done(FinalResult::Json(response))),
            None => updated_resource(cx),
        },
        None if !body["name"].is_string() => PollResult::garbled(response),
        _ => {
            let mut fields = ["metadata.progressPercent", "metadata.progressPercentage"].iter();
            let percent = fields.find_map(|field| json::at(body, field));
            PollResult::Running(Status::new(json::text(body, "metadata.state"), percent))
        }
    }
}

/// The `response`, byte for byte.
fn result(response: &Response) -> Option<Bytes> {
    #[derive(Deserialize)]
    struct DoneOperation<'a> {
        #[serde(borrow)]
        response: Option<&'a RawValue>,
    }

    let finished: DoneOperation<'_> = serde_json::from_slice(response.text()).ok()?;
    Some(Bytes::copy_from_slice(finished.response?.get().as_bytes()))
}
