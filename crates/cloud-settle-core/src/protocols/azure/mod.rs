//! Azure's protocols, and what they have in common.
//!
//! A response can offer several. A status monitor outranks `Location`, which outranks the
//! resource's own state, and an operation that cannot be read falls back in that order.

mod batch;
mod copy;
mod devops;
mod graph;
mod location;
mod monitor;
mod resource;

use http::{Method, StatusCode};
use serde_json::Value;

pub(crate) use self::{
    batch::TableBatch,
    copy::StorageCopy,
    devops::DevOps,
    graph::{Graph, is_graph},
    location::Location,
    monitor::Monitor,
    resource::Resource,
};
use super::{Context, End, Operation, PollResult, Probe, Resend, Start};
use crate::http::{Call, Link, ProtocolError, Response, json};
use crate::model::{Cloud, Meaning, Status};

fn provisioning_state(resource: &Value) -> Option<&str> {
    json::text(resource, "properties.provisioningState")
}

/// Whether a Key Vault certificate stays in progress until the caller has had it signed.
pub(crate) fn awaits_the_caller(body: &Value) -> bool {
    json::text(body, "issuer.name").is_some_and(|it| it.eq_ignore_ascii_case("Unknown"))
        && json::text(body, "status").is_some_and(|it| it.eq_ignore_ascii_case("inProgress"))
}

/// A link to a URL that Azure named, with the call's `api-version` if it has none of its own.
pub(crate) fn link(cx: &Context<'_>, named: &str) -> Result<Link, ProtocolError> {
    let mut url = Link::check(&cx.call, &cx.settings.trusted, named)?;
    cx.call.add_api_version_to(&mut url);
    Ok(Link::new(&cx.call, &url))
}

/// The link in a response's `Location` header.
fn location(cx: &Context<'_>, response: &Response) -> Option<Result<Link, ProtocolError>> {
    Some(link(cx, response.header(http::header::LOCATION)?))
}

/// Whether the call's own response is a resource with a `provisioningState`.
fn returns_resource(cx: &Context<'_>) -> bool {
    cx.cloud == Cloud::Azure && cx.call.is_upsert()
}

fn first_state<'r>(cx: &Context<'_>, first: &'r Response) -> Option<&'r str> {
    returns_resource(cx).then(|| provisioning_state(first.json()))?
}

fn starts_running(cx: &Context<'_>, first: &Response) -> bool {
    first_state(cx, first).is_some_and(|state| cx.meaning(state) == Meaning::Running)
}

/// Starts to follow `operation`, which `first` has accepted.
fn follow(cx: &Context<'_>, first: &Response, mut operation: Operation) -> Start {
    operation.accepted = first.status().as_u16();
    operation.seen_running = starts_running(cx, first);
    Start::Follow(operation, Status::word(first_state(cx, first)))
}

/// Lets an operation fall back on the resource, if the call's URL names one.
pub(crate) fn with_fallback(call: &Call<'_>, mut operation: Operation) -> Operation {
    if !call.is_action() {
        operation.add_source(&Resource::Fallback, Link::to_call(call));
    }
    operation
}

/// A poll that was refused. A delete's poll URL may lie under the resource and vanish with it,
/// which only a read of the resource can tell.
fn refused(cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
    let may_have_vanished = cx.call.is_delete()
        && poll.status() == StatusCode::NOT_FOUND
        && operation.source().link.lies_under(&cx.call);
    if may_have_vanished {
        operation.probe = Some(Probe::Unreadable);
        return PollResult::Moved;
    }
    PollResult::of_error(poll, PollResult::Unusable)
}

/// Whether the call is known to create its resource, given the status that `accepted` it.
fn is_create(cx: &Context<'_>, accepted: u16) -> bool {
    let only_if_absent = cx.call.headers.get(http::header::IF_NONE_MATCH);
    accepted == 201
        || (cx.options.creates && !cx.options.skips_existence_check)
        || only_if_absent.is_some_and(|tag| tag == "*")
}

fn failed(cx: &Context<'_>, accepted: u16, response: &Response, word: Option<&str>) -> End {
    let mut error = cx.parse_error(response);
    // On a poll this header is about polling, and is no advice to send the write again.
    error.has_retry_after = false;
    let may_update = returns_resource(cx) && !is_create(cx, accepted);
    // SQL answers a create and an update alike with 202, and fails either as busy.
    let may_create = accepted == 202
        && cx.call.method == Method::PUT
        && !(error.codes.iter().chain(&error.messages))
            .any(|it| it.to_lowercase().contains("delet"));
    let resend = match (may_update, may_create) {
        (false, _) => Resend::Allowed,
        (true, false) => Resend::IfTargetExists,
        (true, true) => Resend::UnlessTargetDeleted,
    };
    End::Failed(error, Status::word(word), resend)
}
