//! A status monitor: the URL in `Azure-AsyncOperation` or `Operation-Location`.

use http::StatusCode;
use serde::{Deserialize, Serialize};

use super::operation::{Operation, is_action};
use super::{link, meaning, state};
use crate::Meaning;
use crate::cloud::Context;
use crate::failure::Breach;
use crate::operation::{End, Handover, Reading, Status};
use crate::wire::{Answer, Link, json};

/// The header that named a monitor. Only the same one can move it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Header {
    AsyncOperation,
    OperationLocation,
}

impl Header {
    fn link(self, cx: &Context<'_>, answer: &Answer) -> Option<Result<(Self, Link), Breach>> {
        let named = answer.header(match self {
            Self::AsyncOperation => "azure-asyncoperation",
            Self::OperationLocation => "operation-location",
        })?;
        Some(link(cx, named).map(|link| (self, link)))
    }
}

pub(super) fn named(cx: &Context<'_>, answer: &Answer) -> Option<Result<(Header, Link), Breach>> {
    let second = || Header::OperationLocation.link(cx, answer);
    match Header::AsyncOperation.link(cx, answer) {
        junk @ Some(Err(Breach::UnusableUrl)) => second().or(junk),
        first => first.or_else(second),
    }
}

pub(super) fn read(operation: &mut Operation, cx: &Context<'_>, answer: &Answer) -> Reading {
    if !answer.status().is_success() {
        return operation.refused(cx, answer);
    }
    let body = answer.json();
    // A monitor may embed the resource as it was, so its own status comes first. Storage's has
    // none, and is the resource.
    let word = json::text(body, "status").or_else(|| state(body));
    let meaning = match (word, answer.status()) {
        (Some(word), _) => meaning(cx, word),
        (None, StatusCode::ACCEPTED) => Meaning::Running,
        (None, StatusCode::NO_CONTENT) if cx.call.is_delete() => Meaning::Succeeded,
        (None, _) => return Reading::garbled(answer),
    };
    match meaning {
        Meaning::Succeeded => Reading::Ended(End::Done(result(operation, cx, answer))),
        Meaning::Failed => Reading::Ended(operation.failed(cx, answer, word)),
        Meaning::Running => {
            let header = operation.monitor.as_ref().map(|(header, _)| *header);
            match header.and_then(|header| header.link(cx, answer)) {
                Some(Ok(moved)) => operation.monitor = Some(moved),
                Some(Err(Breach::ForeignOrigin)) => {
                    return Reading::Ended(End::Broken(Breach::ForeignOrigin));
                }
                _ => {}
            }
            Reading::Running(Status::new(word, json::field(body, "percentComplete")))
        }
    }
}

/// A spec's `final-state-via` is not on the wire, so this is a guess, and cannot undo the success.
fn result(operation: &Operation, cx: &Context<'_>, answer: &Answer) -> Handover {
    if cx.call.is_upsert() {
        return Handover::Resource(Link::to_call(&cx.call));
    }
    let named = json::text(answer.json(), "resourceLocation");
    let made = named.and_then(|named| link(cx, named).ok());
    let result = made.or_else(|| operation.location.clone());
    result
        .filter(|_| is_action(cx))
        .map_or(Handover::Answer, Handover::Result)
}
