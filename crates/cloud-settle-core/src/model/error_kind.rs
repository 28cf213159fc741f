//! How a call can fail.

use serde::{Deserialize, Serialize};

/// The ways in which a call can end without an [`Outcome`](crate::Outcome).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[display(rename_all = "lowercase")]
pub enum ErrorKind {
    /// The cloud said no, at once or from inside the operation, or was never reached.
    Failed,
    /// The deadline came first.
    #[display("timed out")]
    TimedOut,
    /// The write may or may not have taken effect, and it is not safe to send it again.
    #[display("outcome unknown")]
    Unknown,
    /// The cloud's response cannot be followed, or not safely. A write may have taken effect.
    #[display("protocol error")]
    Protocol,
    /// The call is in no-wait mode and has not finished.
    Pending,
    /// The resume token or the slot was refused, and no request was sent.
    #[display("bad resume token")]
    Token,
    /// The request or the client is not set up so that the call can be settled.
    #[display("usage error")]
    Usage,
    /// The call was cancelled from outside. An operation that it started carries on.
    Cancelled,
    /// A closure or a hook of yours returned an error, which is this error's `source()`.
    Aborted,
}

impl ErrorKind {
    /// One word in camel case, for the `reason` of a Kubernetes condition or a metric's label.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Failed => "Failed",
            Self::TimedOut => "TimedOut",
            Self::Unknown => "Unknown",
            Self::Protocol => "Protocol",
            Self::Pending => "Pending",
            Self::Token => "Token",
            Self::Usage => "Usage",
            Self::Cancelled => "Cancelled",
            Self::Aborted => "Aborted",
        }
    }
}
