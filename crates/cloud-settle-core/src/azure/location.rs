//! `Location`: 202 while the operation runs, and then what a synchronous call would have answered.

use http::header::LOCATION;

use super::operation::{Glance, Operation, Source, is_action};
use super::{WORDS, link, meaning, resource, state};
use crate::Meaning;
use crate::cloud::Context;
use crate::failure::Breach;
use crate::operation::{End, Handover, Reading, Status};
use crate::wire::{Answer, Document, Link, json};

pub(super) fn read(operation: &mut Operation, cx: &Context<'_>, answer: &Answer) -> Reading {
    let is_resource = operation.link(cx).is_resource_of(&cx.call);
    if is_resource
        && cx.call.is_delete()
        && let Some(end) = resource::removal(cx, answer)
    {
        return Reading::Ended(end);
    }
    match answer.status().as_u16() {
        202 => running(operation, cx, answer),
        200..300 => finished(operation, cx, answer),
        300..=399 | 401 | 403..=405 => operation.refused(cx, answer),
        _ => Reading::Ended(operation.failed(cx, answer, None)),
    }
}

fn running(operation: &mut Operation, cx: &Context<'_>, answer: &Answer) -> Reading {
    match answer.header(LOCATION).map(|named| link(cx, named)) {
        Some(Ok(moved)) => operation.location = Some(moved),
        Some(Err(Breach::ForeignOrigin)) => {
            return Reading::Ended(End::Broken(Breach::ForeignOrigin));
        }
        _ => {}
    }
    let body = answer.json();
    let word = json::text(body, "status").or_else(|| state(body));
    Reading::Running(Status::new(word, json::field(body, "percentComplete")))
}

/// A 2xx other than 202, which is the end unless its body says otherwise.
fn finished(operation: &mut Operation, cx: &Context<'_>, answer: &Answer) -> Reading {
    if End::if_unseen(answer).is_some() {
        return Reading::garbled(answer);
    }
    let body = answer.json();
    if let Some(state) = state(body) {
        return match meaning(cx, state) {
            Meaning::Failed => Reading::Ended(operation.failed(cx, answer, Some(state))),
            Meaning::Running if !is_action(cx) => {
                operation.source = Source::Resource;
                operation.seen_running = true;
                Reading::Running(Status::word(Some(state)))
            }
            _ => Reading::Ended(End::AS_IT_IS),
        };
    }
    // A result may have a `status` of its own, so here a word that we do not know is data.
    let word = json::text(body, "status");
    match word.and_then(|word| WORDS.look_up(&cx.settings.words, word)) {
        Some(Meaning::Failed) => Reading::Ended(operation.failed(cx, answer, word)),
        // A Stream Analytics delete says `InProgress` for good.
        Some(Meaning::Running) if cx.call.is_delete() => {
            operation.glance = Some(Glance::Running);
            Reading::Elsewhere
        }
        Some(Meaning::Running) => running(operation, cx, answer),
        _ if cx.call.is_upsert() && matches!(answer.document(), Document::Empty) => {
            Reading::Ended(End::Done(Handover::Resource(Link::to_call(&cx.call))))
        }
        _ => Reading::Ended(End::AS_IT_IS),
    }
}
