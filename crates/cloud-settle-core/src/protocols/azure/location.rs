//! `Location`: 202 while the operation runs, and then what a synchronous call would have answered.

use http::StatusCode;

use super::{
    Resource, awaits_the_caller, failed, follow, location, provisioning_state, refused,
    starts_running, with_fallback,
};
use crate::http::{Document, Link, ProtocolError, Response, json};
use crate::model::{Meaning, Status};
use crate::protocols::{
    Context, End, FinalResult, Operation, PollResult, Probe, Protocol, Start, is_only_an_error,
};
use crate::readiness::words::{WordKind, word_kind};

pub(crate) struct Location;

impl Protocol for Location {
    fn name(&self) -> &'static str {
        "azure.location"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        if awaits_the_caller(first.json()) {
            return Some(Start::Ended(End::AS_IT_IS));
        }
        let is_accepted = first.status() == StatusCode::ACCEPTED;
        let link = match location(cx, first)? {
            Ok(link) => link,
            Err(error) => return is_accepted.then(|| error.into()),
        };
        // Elastic SAN answers 201, and reports a failure only at `Location`. On any other 200 or
        // 201, that header has its plain HTTP meaning.
        let is_poll_url = is_accepted
            || (starts_running(cx, first) && link.is_local() && !link.has_path_of(&cx.call));
        let operation = with_fallback(&cx.call, Operation::new(&Self, link));
        is_poll_url.then(|| follow(cx, first, operation))
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        if cx.call.is_delete()
            && operation.source().link.is_resource_of(&cx.call)
            && let Some(outcome) = cx.deletion(poll)
        {
            return PollResult::Ended(End::Deleted(outcome));
        }
        match poll.status().as_u16() {
            202 => running(cx, operation, poll),
            200..300 => finished(cx, operation, poll),
            300..=399 | 401 | 403..=405 => refused(cx, operation, poll),
            _ => PollResult::Ended(failed(cx, operation.accepted, poll, None)),
        }
    }

    fn may_end_in_server_error(&self) -> bool {
        true
    }
}

fn running(cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
    match location(cx, poll) {
        Some(Ok(moved)) => operation.switch_to(&Location, moved),
        Some(Err(error @ ProtocolError::ForeignOrigin)) => return error.into(),
        _ => {}
    }
    let body = poll.json();
    let word = json::text(body, "status").or_else(|| provisioning_state(body));
    PollResult::Running(Status::new(word, json::field(body, "percentComplete")))
}

/// A 2xx other than 202, which is the end unless its body says otherwise.
fn finished(cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
    if poll.damage().is_some() {
        return PollResult::garbled(poll);
    }
    let body = poll.json();
    if is_only_an_error(body) {
        return PollResult::Ended(failed(cx, operation.accepted, poll, None));
    }
    if let Some(state) = provisioning_state(body) {
        return match cx.meaning(state) {
            Meaning::Failed => PollResult::Ended(failed(cx, operation.accepted, poll, Some(state))),
            Meaning::Running if !cx.call.is_action() => {
                operation.switch_to(&Resource::Reported, Link::to_call(&cx.call));
                operation.seen_running = true;
                PollResult::Running(Status::word(Some(state)))
            }
            _ => PollResult::Ended(End::AS_IT_IS),
        };
    }
    // A result may have a `status` of its own, so here a word that we do not know is data.
    let describes_operation = ["type", "id"]
        .iter()
        .filter_map(|field| json::text(body, field))
        .any(|it| {
            it.rsplit('/')
                .take(2)
                .any(|it| it.to_lowercase().starts_with("operation"))
        });
    let nested = json::text(body, "properties.status").filter(|_| {
        describes_operation || (cx.call.is_action() && json::at(body, "properties.error").is_some())
    });
    let word = json::text(body, "status").or(nested);
    let is_queued = |word| matches!(word_kind(word), WordKind::Waiting | WordKind::InProgress);
    let meaning = word.and_then(|word| {
        let is_running =
            is_queued(word) && (describes_operation || body.get("percentComplete").is_some());
        cx.known_meaning(word)
            .or(is_running.then_some(Meaning::Running))
    });
    match meaning {
        _ if awaits_the_caller(body) => PollResult::Ended(End::AS_IT_IS),
        Some(Meaning::Failed) => PollResult::Ended(failed(cx, operation.accepted, poll, word)),
        // A Stream Analytics delete says `InProgress` for good.
        Some(Meaning::Running) if cx.call.is_delete() => {
            operation.probe = Some(Probe::Running);
            PollResult::Moved
        }
        Some(Meaning::Running) => running(cx, operation, poll),
        _ if cx.call.is_upsert() && matches!(poll.document(), Document::Empty) => {
            PollResult::Ended(End::Done(FinalResult::Resource(Link::to_call(&cx.call))))
        }
        _ => PollResult::Ended(End::AS_IT_IS),
    }
}
