//! What a call tells the client's other calls, and what it learns from them.

use std::time::{Duration, SystemTime};

use crate::model::{Bucket, Scope};
use crate::readiness::children::ChildWrite;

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

/// What the client knows from its other calls.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// How long operations of this kind have taken.
    pub expected: Option<Duration>,
    /// Other calls are waiting for this one's operation to end.
    pub is_awaited: bool,
    /// The driver knows of other calls, so it can say whether one explains a refusal.
    pub has_peers: bool,
    /// A later write of the same resource has been sent, which this one would undo.
    pub is_overtaken: bool,
    /// The writes of this PUT's children that other calls have sent, unless they ended before it began.
    pub children: Box<[ChildWrite]>,
    /// An earlier write of the same resource has failed, or may have, and reads may still show that.
    /// The record gives it only with a response.
    pub follows_failure: bool,
    /// What an earlier call did to the same resource. It is given only with a response.
    pub earlier: Option<EarlierWrite>,
}

/// The last write that the client made to a resource, and how long ago that ended.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the variants explain their fields")]
pub enum EarlierWrite {
    /// It made or changed the resource, whose creation time its response may have given.
    Written {
        age: Duration,
        created: Option<SystemTime>,
    },
    /// It deleted the resource, or is doing so.
    Deleted { age: Duration },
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
    /// A read of the resource, with which an attempt begins.
    Check,
    /// A read of the resource just after a refusal, which need not wait for the call's turn.
    Inspect,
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
    /// The host has refused a long poll, or has answered one early.
    NoLongPolls,
    /// The call was refused for another reason, or got no response.
    Refused {
        /// The write may have taken effect all the same.
        is_in_doubt: bool,
    },
}
