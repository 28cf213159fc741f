//! Google's protocols, and what they have in common.
//!
//! An operation arrives as a 200 with a JSON body, and no header announces it.

pub(crate) mod url;

mod dns;
mod longrunning;
mod nested;
mod rewrite;
mod self_link;

use serde_json::Value;

pub(crate) use self::{
    dns::Dns, longrunning::Longrunning, nested::Nested, rewrite::Rewrite, self_link::SelfLink,
};
use super::{Context, End, FinalResult, Operation, PollResult, Protocol, Resend, Start};
use crate::http::{Link, ProtocolError, Response, json};
use crate::model::Status;

/// Starts to follow an operation, given what its first response says when read as a poll.
///
/// That response can be a finished operation, which may have no name to read it by. So a bad
/// `link` matters only if the operation is running.
fn start(
    protocol: &'static dyn Protocol,
    result: PollResult,
    link: Result<Link, ProtocolError>,
) -> Start {
    let status = match result {
        PollResult::Ended(end) => return Start::Ended(end),
        PollResult::Running(status) => status,
        _ => Status::default(),
    };
    match link {
        Ok(link) => Start::Follow(Operation::new(protocol, link), status),
        Err(error) => error.into(),
    }
}

/// Reads a poll with `read`, unless it has an error status.
///
/// A poll's 404 is never the resource's: a purged operation answers 404 for ever. Cloud SQL can
/// refuse a poll as busy, not only a write.
fn read_poll(
    cx: &Context<'_>,
    poll: &Response,
    read: fn(&Context<'_>, &Response) -> PollResult,
) -> PollResult {
    if poll.status().is_success() {
        read(cx, poll)
    } else {
        PollResult::of_error(poll, PollResult::Refused)
    }
}

/// Whether a finished operation has an `error` that says anything.
fn has_error(body: &Value) -> bool {
    match json::field(body, "error") {
        Some(Value::Object(error)) => match error.get("code") {
            Some(code) => *code != 0,
            None => error
                .values()
                .any(|it| !it.is_null() && *it != Value::Array(vec![])),
        },
        other => other.is_some(),
    }
}

fn failed(cx: &Context<'_>, response: &Response, status: Status) -> PollResult {
    // A failed create leaves a broken resource behind, except on Compute, and a second one would
    // hide the cause behind a 409.
    let is_compute = response.json()["kind"] == "compute#operation";
    let leaves_nothing = is_compute || !cx.call.is_action() || url::switches_a_service(&cx.route());
    // The same key gives the same operation.
    let resend = if leaves_nothing && !url::has_request_id(cx) {
        Resend::Allowed
    } else {
        Resend::Never
    };
    PollResult::Ended(End::Failed(cx.parse_error(response), status, resend))
}

/// The result of an operation that holds none: the resource after an update, else the operation.
fn updated_resource(cx: &Context<'_>) -> PollResult {
    let is_update = cx.call.is_upsert() && cx.route().verb().is_none();
    PollResult::Ended(End::Done(if is_update {
        FinalResult::Resource(url::link(cx, cx.call.url.path(), None))
    } else {
        FinalResult::Response
    }))
}
