//! Long-running operations, whatever their protocol.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cloud::Context;
use crate::failure::Breach;
use crate::wire::{Answer, Call, Complaint, Document, Link, Redactor, text::clip};
use crate::{Outcome, azure, gcp, plain};

/// An operation, and how to read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Operation {
    Azure(azure::Operation),
    Gcp(gcp::Operation),
    Http(plain::Operation),
}

impl Operation {
    /// What to read next.
    pub(crate) fn link(&self, cx: &Context<'_>) -> Link {
        match self {
            Self::Azure(operation) => operation.link(cx),
            Self::Gcp(operation) => operation.link(),
            Self::Http(operation) => operation.link(),
        }
    }

    /// Reads an answer from [`Self::link`] that is not a transient failure.
    pub(crate) fn read(&mut self, cx: &Context<'_>, answer: &Answer) -> Reading {
        match self {
            Self::Azure(operation) => operation.read(cx, answer),
            Self::Gcp(operation) => operation.read(cx, answer),
            Self::Http(operation) => operation.read(cx, answer),
        }
    }

    /// Goes back to the operation's own URL, if a look elsewhere has just failed.
    pub(crate) fn end_detour(&mut self) {
        if let Self::Azure(operation) = self {
            operation.end_glance();
        }
    }

    /// Turns to a weaker source of evidence. If there is none, it says so and turns back to the
    /// strongest, for the sake of a resumed call.
    pub(crate) fn step_down(&mut self, cx: &Context<'_>) -> bool {
        match self {
            Self::Azure(operation) => operation.step_down(cx),
            Self::Gcp(_) | Self::Http(_) => false,
        }
    }
}

/// What a call's first 2xx answer amounts to.
#[derive(Debug)]
pub(crate) enum Start {
    Follow(Operation, Status),
    Ended(End),
}

/// What one poll says.
#[derive(Debug)]
pub(crate) enum Reading {
    Running(Status),
    /// Nothing yet: the link has changed, and is worth reading at once.
    Elsewhere,
    Ended(End),
    /// Nothing, but that may pass.
    Unreadable,
    /// Nothing, and this source never will.
    DeadEnd,
}

impl Reading {
    /// A read that was refused. New operations can be missing at first, and tokens expire.
    pub(crate) fn refused(answer: &Answer) -> Self {
        match answer.status().as_u16() {
            401 | 403 | 404 => Self::Unreadable,
            _ => Self::DeadEnd,
        }
    }

    /// A 2xx that does not say what it should.
    pub(crate) fn garbled(answer: &Answer) -> Self {
        match answer.document() {
            Document::Hidden => Self::Ended(End::Broken(Breach::HiddenBody)),
            _ => Self::Unreadable,
        }
    }
}

/// How an operation ended.
#[derive(Debug)]
pub(crate) enum End {
    Done(Handover),
    /// A read showed that the resource of a delete is gone or soft-deleted.
    Removed(Outcome),
    Failed(Complaint, Status, Again),
    Broken(Breach),
}

impl End {
    /// Finished, and this answer is the result.
    pub(crate) const AS_IT_IS: Self = Self::Done(Handover::Answer);

    /// Why a 2xx whose body should have said how things stand cannot be taken for a success.
    pub(crate) fn if_unseen(answer: &Answer) -> Option<Self> {
        match answer.document() {
            Document::Broken | Document::Page => Some(Self::Broken(Breach::BrokenBody)),
            Document::Hidden => Some(Self::Broken(Breach::HiddenBody)),
            _ => None,
        }
    }
}

/// What the caller is handed when an operation has succeeded.
#[derive(Debug)]
pub(crate) enum Handover {
    /// The answer that said so.
    Answer,
    /// A part of that answer.
    Json(Bytes),
    /// A read of the resource that was written, which may lag.
    Resource(Link),
    /// A read of an action's result.
    Result(Link),
}

/// Whether a write whose operation failed may be sent again, should a rule say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Again {
    Never,
    Allowed,
    /// Only while its target exists, since it would otherwise bring the target back.
    IfTargetStands,
    /// As that, but it may be a create, whose target is not there yet.
    UnlessDeleted,
}

/// The cloud's own account of how far things are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Status {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) word: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) percent: Option<f32>,
}

impl Status {
    pub(crate) fn new(word: Option<&str>, percent: Option<&Value>) -> Self {
        let percent = percent.and_then(Value::as_f64);
        Self {
            word: word.map(|word| clip(word, 16 * 1024).into()),
            percent: percent.map(|percent| percent.clamp(0.0, 100.0) as f32),
        }
    }

    pub(crate) fn word(word: Option<&str>) -> Self {
        Self::new(word, None)
    }

    /// A state is one word, but nothing stops a service from putting a whole message there.
    pub(crate) fn fit_to_print(self, call: &Call<'_>) -> Self {
        const MAX_WORD: usize = 64;
        let is_word = |text: &str| {
            text.len() <= MAX_WORD
                && text
                    .bytes()
                    .all(|it| it.is_ascii_alphabetic() || it == b'_')
        };
        let word = self.word.map(|word| {
            if is_word(&word) {
                word
            } else {
                Redactor::new(call).clean(&word, MAX_WORD)
            }
        });
        Self { word, ..self }
    }

    /// Whether this is a phase of a delete, on either cloud.
    pub(crate) fn is_deleting(&self) -> bool {
        const PHASES: [&str; 4] = [
            "DELETING",
            "DELETE_IN_PROGRESS",
            "PENDING_DELETE",
            "PURGING",
        ];
        let word = self.word.as_deref().unwrap_or_default();
        PHASES.iter().any(|phase| phase.eq_ignore_ascii_case(word))
    }
}
