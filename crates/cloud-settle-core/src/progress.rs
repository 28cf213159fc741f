//! What a call is waiting for.

use std::fmt;
use std::time::Duration;

use http::{Method, StatusCode};
use serde::{Deserialize, Serialize};

use crate::failure::Rounded;
use crate::{Class, Machine, ResumeToken, Said};

/// Why the progress hook is called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// The cloud has just accepted the call. This is the time to store the token.
    Accepted,
    /// The operation is still running.
    #[default]
    Running,
    /// The call was refused, lost or failed as busy, and will be sent again.
    Retrying,
    /// Another operation blocks the call, and is being watched.
    Blocked,
    /// A read on the call's behalf failed, and will be tried again.
    ReadFailed,
    /// The resource is not yet in the state that is awaited.
    Awaiting,
    /// The call waits its turn behind others of this client that the same scope refused.
    Queued,
    /// The request waits so as to keep within the cloud's rate limit.
    Paced,
}

impl Reason {
    pub(crate) fn explain(self) -> &'static str {
        match self {
            Self::Accepted => "operation accepted",
            Self::Running => "operation running",
            Self::Retrying => "waiting to send again",
            Self::Blocked => "blocked by another operation",
            Self::ReadFailed => "waiting to read again",
            Self::Awaiting => "waiting for the resource",
            Self::Queued => "queued behind other calls",
            Self::Paced => "keeping within the rate limit",
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.explain())
    }
}

/// What the progress hook is told. Its `Display` is a status line.
pub struct Progress<'a> {
    pub(crate) machine: &'a Machine<'a>,
    pub(crate) reason: Reason,
    pub(crate) wait: Duration,
}

impl Progress<'_> {
    /// Why the hook is called.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The wait that follows: zero on acceptance, and an estimate when queued or paced.
    pub fn wait(&self) -> Duration {
        self.wait
    }

    /// The call's method.
    pub fn method(&self) -> &Method {
        self.machine.call().method
    }

    /// The path of the call's URL.
    pub fn path(&self) -> &str {
        self.machine.call().url.path()
    }

    /// The time since the call was first made.
    pub fn elapsed(&self) -> Duration {
        self.machine.now() - crate::Moment::START
    }

    /// How many times the call itself has been tried.
    pub fn attempts(&self) -> u32 {
        self.machine.state().attempts
    }

    /// The cloud's last word for the state of the operation or the resource, such as `InProgress`.
    pub fn last_state(&self) -> Option<&str> {
        self.machine.state().status.word.as_deref()
    }

    /// How far the operation has come, from 0 to 100, if the cloud says.
    pub fn percent(&self) -> Option<f32> {
        self.machine.state().status.percent
    }

    /// The status of the error that causes this wait, if it came with one.
    pub fn status(&self) -> Option<StatusCode> {
        self.cause()?.status()
    }

    /// The cloud's codes for the error that causes this wait, outermost first.
    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.cause().into_iter().flat_map(Said::codes)
    }

    /// The class of the error that causes this wait.
    pub fn class(&self) -> Option<Class> {
        self.cause().map(Said::class)
    }

    /// The name of the rule that decided on this wait.
    pub fn rule(&self) -> Option<&str> {
        self.cause()?.rule()
    }

    /// The cloud's ids for the last attempt and the last read.
    pub fn request_ids(&self) -> impl Iterator<Item = &str> {
        self.machine.request_ids().iter()
    }

    /// A token with which the same call carries on from here, in this process or another.
    pub fn resume_token(&self) -> ResumeToken {
        self.machine.token()
    }

    fn cause(&self) -> Option<&Said> {
        self.machine.state().cause(self.reason)
    }
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        match (self.cause(), self.last_state()) {
            (Some(said), _) => write!(f, ": {}", said.headline())?,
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
            .field("call", self.machine.call())
            .field("reason", &self.reason)
            .field("wait", &self.wait)
            .field("last_state", &self.last_state())
            .field("cause", &self.cause())
            .finish_non_exhaustive()
    }
}
