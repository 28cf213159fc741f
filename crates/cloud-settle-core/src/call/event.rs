//! What a call tells the client's other calls, and what it learns from them.

use std::time::Duration;

use crate::model::{Bucket, Scope};

/// What the driver knows about the cause of a refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// No call of this client explains it.
    Unknown,
    /// Another call is writing a resource that it names, or has just written one.
    OwnCall,
    /// Another call keeps the same parent resource busy.
    OwnSibling,
}

/// What other calls have learnt that helps to time this one's polls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    /// How long operations of this kind have taken.
    pub expected: Option<Duration>,
    /// Other calls are waiting for this one's operation to end.
    pub is_awaited: bool,
    /// The driver knows of other calls, so it can answer [`Action::Ask`].
    pub has_peers: bool,
}

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The call itself.
    Call,
    /// A poll of the call's operation.
    Poll,
    /// A poll of someone else's operation, which blocks the call.
    Watch,
    /// A read of the resource, before the call is sent again.
    Check,
    /// A read of the resource or of the result, after the call has been accepted.
    Read,
}

/// Something that the last response showed, which matters beyond this call.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The cloud accepted the call.
    Accepted,
    /// The call's operation ended.
    Ended {
        /// If it ended well, its age when it was last seen running.
        took: Option<Duration>,
    },
    /// The call was refused as busy, and will be sent again.
    Busy,
    /// A request hit a rate limit.
    Throttled {
        /// The bucket that the cloud says is empty.
        emptied: Option<(Scope, &'static Bucket)>,
    },
    /// The call was refused for another reason.
    Refused,
}
