//! Why a call waits.

use serde::{Deserialize, Serialize};

/// Why the progress hook is called.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, derive_more::Display,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
#[display("{}", self.explain())]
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
    /// The parent resource is busy, and the call waits its turn among the others of this client.
    Queued,
    /// The request waits so as to keep within the cloud's rate limit.
    Paced,
    /// The call was refused, and waits for another call of this client that writes a resource
    /// which it depends on.
    Dependency,
}

impl Reason {
    /// Whether an error is the cause of such a wait.
    pub(crate) fn follows_an_error(self) -> bool {
        matches!(
            self,
            Self::Retrying | Self::Blocked | Self::Queued | Self::Dependency | Self::ReadFailed
        )
    }

    /// One word in camel case, as the `reason` of a Kubernetes condition must be.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Accepted => "Accepted",
            Self::Running => "Running",
            Self::Retrying => "Retrying",
            Self::Blocked => "Blocked",
            Self::ReadFailed => "ReadFailed",
            Self::Awaiting => "Awaiting",
            Self::Queued => "Queued",
            Self::Paced => "Paced",
            Self::Dependency => "Dependency",
        }
    }

    pub(crate) fn explain(self) -> &'static str {
        match self {
            Self::Accepted => "operation accepted",
            Self::Running => "operation running",
            Self::Retrying => "waiting to send again",
            Self::Blocked => "blocked by another operation",
            Self::ReadFailed => "waiting to read again",
            Self::Awaiting => "waiting for the resource",
            Self::Queued => "queued behind other calls",
            Self::Dependency => "waiting for another call",
            Self::Paced => "keeping within the rate limit",
        }
    }
}
