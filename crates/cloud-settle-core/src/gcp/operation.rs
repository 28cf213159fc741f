//! GCP's three families of operations, and what they have in common.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{dns, envelope, linked, longrunning, path};
use crate::cloud::Context;
use crate::failure::Breach;
use crate::operation::{self, Again, End, Handover, Reading, Start, Status};
use crate::wire::{Answer, Link, json};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Operation {
    pub(super) family: Family,
    pub(super) link: Link,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Family {
    /// Compute, GKE, Cloud SQL and Deployment Manager.
    Linked,
    Dns,
    Longrunning,
}

impl Family {
    /// The order matters only in that google.longrunning has the loosest test.
    fn of(cx: &Context<'_>, body: &Value) -> Option<Self> {
        if dns::recognise(body) {
            Some(Self::Dns)
        } else if linked::recognise(body) {
            Some(Self::Linked)
        } else {
            longrunning::recognise(cx, body).then_some(Self::Longrunning)
        }
    }

    fn link(self, cx: &Context<'_>, body: &Value) -> Result<Link, Breach> {
        match self {
            Self::Linked => linked::link(cx, body),
            Self::Dns => dns::link(cx, body),
            Self::Longrunning => longrunning::link(cx, body),
        }
    }

    fn read(self, cx: &Context<'_>, answer: &Answer) -> Reading {
        match self {
            Self::Linked => linked::read(cx, answer),
            Self::Dns => dns::read(cx, answer),
            Self::Longrunning => longrunning::read(cx, answer),
        }
    }
}

/// The first answer is read as a poll would be: it can be finished, failed included, and may then
/// have no name by which to read it again.
pub(super) fn start(cx: &Context<'_>, answer: &Answer) -> Start {
    // A read is never a wait, and never fails because of what it read.
    let is_read = !cx.is_write() || path::reads_an_operation(&cx.call);
    if is_read || path::only_reads(&cx.call) {
        return Start::Ended(End::AS_IT_IS);
    }
    let Some(family) = Family::of(cx, answer.json()) else {
        return Start::Ended(End::if_unseen(answer).unwrap_or(End::AS_IT_IS));
    };
    let status = match family.read(cx, answer) {
        Reading::Ended(end) => return Start::Ended(end),
        Reading::Running(status) => status,
        _ => Status::default(),
    };
    match family.link(cx, answer.json()) {
        Ok(link) => Start::Follow(
            operation::Operation::Gcp(Operation { family, link }),
            status,
        ),
        Err(breach) => Start::Ended(End::Broken(breach)),
    }
}

impl Operation {
    pub(super) fn is_one(cx: &Context<'_>, body: &Value) -> bool {
        Family::of(cx, body).is_some()
    }

    /// Reads an answer that may be an operation of any family.
    pub(super) fn read_any(cx: &Context<'_>, answer: &Answer) -> Option<Reading> {
        Some(Family::of(cx, answer.json())?.read(cx, answer))
    }

    pub(crate) fn link(&self) -> Link {
        self.link.clone()
    }

    /// A poll's 404 is never the resource's: a purged operation answers it for ever.
    pub(crate) fn read(&self, cx: &Context<'_>, answer: &Answer) -> Reading {
        if answer.status().is_success() {
            self.family.read(cx, answer)
        } else {
            Reading::refused(answer)
        }
    }
}

/// Whether a finished operation has an `error` that says anything.
pub(super) fn has_error(body: &Value) -> bool {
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

pub(super) fn failed(cx: &Context<'_>, answer: &Answer, status: Status) -> Reading {
    // A failed create leaves a broken resource behind, except on Compute, and a second one would
    // hide the cause behind a 409.
    let is_compute = answer.json()["kind"] == "compute#operation";
    let leaves_nothing = is_compute || cx.call.is_upsert() || cx.call.is_delete();
    // The same key gives the same operation.
    let again = if leaves_nothing && !super::has_request_id(&cx.call) {
        Again::Allowed
    } else {
        Again::Never
    };
    Reading::Ended(End::Failed(envelope::complaint(answer), status, again))
}

/// The result of an operation that holds none: the resource after an update, else the operation.
pub(super) fn updated_resource(cx: &Context<'_>) -> Reading {
    let is_update = cx.call.is_upsert() && path::verb(&cx.call).is_none();
    Reading::Ended(End::Done(if is_update {
        Handover::Resource(path::link(cx, cx.call.url.path(), None))
    } else {
        Handover::Answer
    }))
}
