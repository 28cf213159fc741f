//! What a call is waiting for.

use std::fmt;
use std::time::Duration;

use http::{Method, StatusCode};

use crate::call::{Checkpoint, Machine};
use crate::classify::ErrorSummary;
use crate::http::{RequestIds, one_line};
use crate::model::{Class, Moment, Reason, Rounded};
use crate::protocols::Context;
use crate::token::{ResumeToken, seal_token};

/// What the progress hook is told. Its `Display` is a status line.
pub struct Progress<'a> {
    pub(crate) cx: &'a Context<'a>,
    pub(crate) checkpoint: Checkpoint,
    pub(crate) operation: Option<Box<str>>,
    pub(crate) request_ids: &'a RequestIds,
    pub(crate) reason: Reason,
    pub(crate) wait: Duration,
    pub(crate) awaited_call: Option<&'a str>,
}

/// What to tell the progress hook of a wait that ends at `until`.
pub fn progress<'a>(
    machine: &'a Machine<'a>,
    reason: Reason,
    until: Moment,
    awaited_call: Option<&'a str>,
) -> Progress<'a> {
    let wait = until - machine.now();
    Progress {
        cx: machine.context(),
        checkpoint: machine.checkpoint(),
        operation: machine.operation(),
        request_ids: machine.request_ids(),
        reason,
        wait,
        awaited_call,
    }
}

impl Progress<'_> {
    /// Why the hook is called.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The wait that follows: zero on acceptance, and an estimate when it depends on other calls.
    pub fn wait(&self) -> Duration {
        self.wait
    }

    /// The call of this client that this one waits for, as its method and its URL without the
    /// query. If there are several, this is the oldest.
    pub fn awaited_call(&self) -> Option<&str> {
        self.awaited_call
    }

    /// The call's method.
    pub fn method(&self) -> &Method {
        self.cx.call.method
    }

    /// The path of the call's URL.
    pub fn path(&self) -> &str {
        self.cx.call.url.path()
    }

    /// The time since the call was first made.
    pub fn elapsed(&self) -> Duration {
        self.checkpoint.now - Moment::START
    }

    /// How many times the call itself has been tried.
    pub fn attempts(&self) -> u32 {
        self.checkpoint.retries.attempts
    }

    /// The cloud's last word for the state of the operation or the resource, such as `InProgress`.
    pub fn last_state(&self) -> Option<&str> {
        self.checkpoint.history.status.word.as_deref()
    }

    /// The URL of the operation that is being followed, or else of the last one, without its query.
    pub fn operation(&self) -> Option<String> {
        self.operation.as_deref().map(String::from)
    }

    /// How far the operation has come, from 0 to 100, if the cloud says.
    pub fn percent(&self) -> Option<f32> {
        self.checkpoint.history.status.percent
    }

    /// The status of the error that causes this wait, if it came with one.
    pub fn status(&self) -> Option<StatusCode> {
        self.cause()?.status()
    }

    /// The cloud's codes for the error that causes this wait, outermost first.
    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.cause().into_iter().flat_map(ErrorSummary::codes)
    }

    /// The class of the error that causes this wait.
    pub fn class(&self) -> Option<Class> {
        self.cause().map(ErrorSummary::class)
    }

    /// The name of the rule that decided on this wait.
    pub fn rule(&self) -> Option<&str> {
        self.cause()?.rule()
    }

    /// The cloud's ids for the last attempt and the last read.
    pub fn request_ids(&self) -> impl Iterator<Item = &str> {
        self.request_ids.iter()
    }

    /// A token with which the same call carries on from here, in this process or another.
    pub fn resume_token(&self) -> ResumeToken {
        seal_token(&self.checkpoint, &self.cx.call, self.cx.settings)
    }

    fn cause(&self) -> Option<&ErrorSummary> {
        self.checkpoint.history.cause(self.reason)
    }
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        if let Some(call) = self.awaited_call {
            write!(f, " ({})", one_line(call, 600))?;
        }
        match (self.cause(), self.last_state()) {
            (Some(error), _) => write!(f, ": {}", error.headline())?,
            (None, Some(status)) => write!(f, ": {status}")?,
            (None, None) => {}
        }
        if let Some(percent) = self.percent() {
            write!(f, " ({percent:.0}%)")?;
        }
        if !self.wait.is_zero() {
            write!(f, "; next in {}", Rounded(self.wait))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress")
            .field("call", &self.cx.call)
            .field("reason", &self.reason)
            .field("wait", &self.wait)
            .field("last_state", &self.last_state())
            .field("cause", &self.cause())
            .finish_non_exhaustive()
    }
}
