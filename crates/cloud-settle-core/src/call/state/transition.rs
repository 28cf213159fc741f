//! How a call goes from one request to the next, or ends.

use std::time::Duration;

use super::{Delay, Phase};
use crate::http::{ProtocolError, Response};
use crate::model::{ErrorKind, Outcome};
use crate::resources::Refusal;

/// What a phase makes of a response.
pub(crate) enum Transition {
    /// Make this phase's next request, after a delay.
    Stay(Delay),
    /// Make another phase's first request, after a delay.
    Enter(Phase, Delay),
    /// Ask the driver whether another call explains a refusal.
    Ask(Box<Unexplained>, Box<Refusal>),
    /// The deadline has come.
    OutOfTime,
    End(Ending),
}

/// A refusal that waits for the driver to say whether another call explains it.
pub(crate) struct Unexplained {
    /// What the rules alone make of it.
    pub(crate) ordinary: Transition,
    /// The back-off before another attempt, if they allow none.
    pub(crate) delay: Duration,
}

/// How a call ends.
pub(crate) enum Ending {
    Success(Box<Response>, Outcome),
    /// A success, whose response is the one that was held.
    HeldSuccess(Outcome),
    /// An error, which `.send()` returns as the response that it came in.
    Refusal(Box<Response>, ErrorKind, &'static str),
    /// An error. If the cloud has accepted the call, it can be resumed.
    Error(ErrorKind, &'static str),
    /// An error, because another attempt would undo some other write.
    WouldUndo(&'static str),
    /// An error after the cloud has said that the work failed, so there is nothing to resume.
    WorkFailed(&'static str),
}

impl Transition {
    pub(crate) fn succeed(response: Box<Response>, outcome: Outcome) -> Self {
        Self::End(Ending::Success(response, outcome))
    }

    pub(crate) fn succeed_with_held(outcome: Outcome) -> Self {
        Self::End(Ending::HeldSuccess(outcome))
    }

    pub(crate) fn fail(why: &'static str) -> Self {
        Self::End(Ending::Error(ErrorKind::Failed, why))
    }

    pub(crate) fn work_failed(why: &'static str) -> Self {
        Self::End(Ending::WorkFailed(why))
    }

    pub(crate) fn leads_to_an_attempt(&self) -> bool {
        match self {
            Self::Enter(Phase::Leftover(leftover), _) => leftover.resend.is_some(),
            other => matches!(other, Self::Enter(..)),
        }
    }

    pub(crate) fn unknown(why: &'static str) -> Self {
        Self::End(Ending::Error(ErrorKind::Unknown, why))
    }
}

impl From<ProtocolError> for Transition {
    fn from(error: ProtocolError) -> Self {
        Self::End(Ending::Error(ErrorKind::Protocol, error.explain()))
    }
}
