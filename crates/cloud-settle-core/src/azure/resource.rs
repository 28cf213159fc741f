//! The resource itself: its `provisioningState`, or for a delete, its absence.

use http::StatusCode;

use super::operation::{Operation, Source};
use super::{meaning, state};
use crate::cloud::Context;
use crate::operation::{End, Reading, Status};
use crate::wire::{Answer, Document};
use crate::{Meaning, Outcome, rules, soft_delete};

pub(super) fn read(operation: &mut Operation, cx: &Context<'_>, answer: &Answer) -> Reading {
    let is_delete = cx.call.is_delete();
    if is_delete && let Some(end) = removal(cx, answer) {
        return Reading::Ended(end);
    }
    match answer.status().as_u16() {
        200..300 => {}
        // After a 202, a new resource may be invisible for the whole operation.
        404 if !is_delete && operation.accepted == 202 => {
            return Reading::Running(Status::default());
        }
        _ => return Reading::refused(answer),
    }

    let state = state(answer.json());
    let meaning = state.map(|state| meaning(cx, state));
    let running = Reading::Running(Status::word(state));
    // A final state is the old one, unless the resource is new or was seen to change.
    let is_news = operation.seen_running || operation.is_create(cx);
    let is_trusted = is_news || operation.source == Source::Resource;
    match meaning {
        Some(Meaning::Running) => {
            operation.seen_running = true;
            running
        }
        Some(Meaning::Failed) if operation.seen_running || (is_trusted && !is_delete) => {
            Reading::Ended(operation.failed(cx, answer, state))
        }
        _ if is_delete => running,
        Some(Meaning::Succeeded) if is_trusted => Reading::Ended(End::AS_IT_IS),
        Some(_) => Reading::DeadEnd,
        None if answer.status() == StatusCode::ACCEPTED => running,
        None if !matches!(answer.document(), Document::Json(_)) => Reading::garbled(answer),
        None if operation.source == Source::Resource => Reading::Ended(End::AS_IT_IS),
        None => Reading::DeadEnd,
    }
}

/// The end of a delete, if this read of its resource shows one.
pub(super) fn removal(cx: &Context<'_>, read: &Answer) -> Option<End> {
    let outcome = if read.status().is_success() {
        soft_delete::in_read(cx, read).map(Outcome::SoftDeleted)
    } else {
        rules::is_absent(cx, read).then_some(Outcome::Gone)
    };
    outcome.map(End::Removed)
}
