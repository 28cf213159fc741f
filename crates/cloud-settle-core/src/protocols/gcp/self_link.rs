//! The operations of Compute, GKE, Cloud SQL and Deployment Manager: a `status` and a `selfLink`.

use http::Method;
use serde_json::Value;

use super::{failed, has_error, read_poll, start, url};
use crate::http::{CloudError, Link, ProtocolError, Response, json, text::canonical_path};
use crate::model::Status;
use crate::protocols::{
    Context, End, FinalResult, Operation, PollResult, Protocol, Start, WaitMethod,
};

pub(crate) struct SelfLink;

impl Protocol for SelfLink {
    fn name(&self) -> &'static str {
        "gcp.self-link"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let body = first.json();
        is_operation(body).then(|| start(&Self, read(cx, first), link(cx, body)))
    }

    fn read(&self, cx: &Context<'_>, _: &mut Operation, poll: &Response) -> PollResult {
        read_poll(cx, poll, read)
    }

    fn wait_method(&self, cx: &Context<'_>, link: &Link) -> Option<WaitMethod> {
        url::wait_method(cx, link)
    }
}

impl SelfLink {
    /// The operation that GKE blames for a refusal, which only the message names.
    pub(crate) fn gke_blocker(cx: &Context<'_>, error: &CloudError) -> Option<Operation> {
        let (place, _) = cx.call.url.path().split_once("/clusters")?;
        let is_gap = |c: char| !c.is_ascii_alphanumeric() && c != '-';
        let mut words = error.messages.iter().flat_map(|it| it.split(is_gap));
        let id = words.find(|word| is_id(word))?;
        let link = url::link(cx, &format!("{place}/operations/{id}"), None);
        Some(Operation::new(&Self, link))
    }
}

/// GKE's operations have no `kind`. They have a number for a status if the call asked for enums as numbers.
fn is_operation(body: &Value) -> bool {
    let is_linked = json::text(body, "selfLink").and_then(last_two);
    let is_linked = is_linked.is_some_and(|(collection, _)| collection == "operations");
    let has_status = body["status"].is_string() || body["status"].is_number();
    // A call's `fields` may have cut the status or the link away, and it is an operation still.
    let is_labelled = json::text(body, "kind").is_some_and(|kind| {
        kind.ends_with("#operation") && (has_status || kind != "storage#operation")
    });
    is_labelled || (has_status && (is_linked || json::text(body, "name").is_some_and(is_id)))
}

fn link(cx: &Context<'_>, body: &Value) -> Result<Link, ProtocolError> {
    url::on_own_origin(cx, json::text(body, "selfLink").unwrap_or_default())
}

fn read(cx: &Context<'_>, response: &Response) -> PollResult {
    /// `DONE` in both GKE's enum and Cloud SQL's.
    const DONE: u64 = 3;
    let body = response.json();
    let word = json::text(body, "status").or((body["status"] == DONE).then_some("DONE"));
    let status = Status::new(word, json::field(body, "progress"));
    // On Compute, which has a `kind`, `statusMessage` is free text.
    let gke_failed = body["kind"].is_null() && json::text(body, "statusMessage").is_some();
    let http_failed = body["httpErrorStatusCode"].as_u64() >= Some(400);
    match word {
        None => PollResult::garbled(response),
        Some(word) if !word.eq_ignore_ascii_case("DONE") => PollResult::Running(status),
        Some(_) if has_error(body) || gke_failed || http_failed => failed(cx, response, status),
        Some(_) => {
            let target = target(cx, body).map(FinalResult::Resource);
            PollResult::Ended(End::Done(target.unwrap_or(FinalResult::Response)))
        }
    }
}

/// The resource that the call made or updated. `targetLink` is not followed blindly: for a SQL
/// user it is the instance, and for a snapshot the disk.
fn target(cx: &Context<'_>, body: &Value) -> Option<Link> {
    let (collection, id) = last_two(json::text(body, "targetLink")?)?;
    let own = cx.call.url.path().trim_end_matches('/');
    let last = cx.call.segments().next_back()?;
    if cx.call.method == Method::POST && last == collection {
        let id = url::relative(id).ok()?;
        Some(url::link(cx, &format!("{own}/{id}"), None))
    } else {
        let is_updated = cx.call.is_upsert() && canonical_path(last) == canonical_path(id);
        is_updated.then(|| url::link(cx, own, None))
    }
}

/// `operation-{13 digits}-{hex}`.
fn is_id(word: &str) -> bool {
    let rest = word.strip_prefix("operation-").unwrap_or_default();
    let (stamp, tail) = rest.split_once('-').unwrap_or_default();
    stamp.len() == 13 && stamp.bytes().all(|it| it.is_ascii_digit()) && tail.len() <= 64
}

fn last_two(url: &str) -> Option<(&str, &str)> {
    let mut segments = url.split('?').next()?.rsplit('/');
    let last = segments.next()?;
    Some((segments.next()?, last))
}
