//! What a response says about an operation.

use bytes::Bytes;

use super::Operation;
use crate::http::{CloudError, Document, Link, ProtocolError, Response};
use crate::model::{Outcome, Status};

/// What a call's first 2xx response says.
#[derive(Debug)]
pub(crate) enum Start {
    Follow(Operation, Status),
    Ended(End),
}

impl From<ProtocolError> for Start {
    fn from(error: ProtocolError) -> Self {
        Self::Ended(End::Broken(error))
    }
}

/// What one poll says.
#[derive(Debug)]
pub(crate) enum PollResult {
    Running(Status),
    /// The answer is at another URL, which is to be read at once.
    Moved,
    Ended(End),
    /// The poll says nothing, but a later one may.
    Unreadable,
    /// The resource is as it was, and may stay so although the call has worked.
    Unchanged,
    /// The poll was refused. It is tried again only if a rule says that the error passes.
    Refused,
    /// This source will never say anything.
    Unusable,
}

impl PollResult {
    /// A poll with an error status. New operations can be missing at first, and tokens expire.
    pub(crate) fn of_error(response: &Response, otherwise: Self) -> Self {
        match response.status().as_u16() {
            401 | 403 | 404 => Self::Unreadable,
            _ => otherwise,
        }
    }

    /// A 2xx whose body does not say what it should.
    pub(crate) fn garbled(response: &Response) -> Self {
        match response.document() {
            Document::Opaque => ProtocolError::OpaqueBody.into(),
            _ => Self::Unreadable,
        }
    }
}

impl From<ProtocolError> for PollResult {
    fn from(error: ProtocolError) -> Self {
        Self::Ended(End::Broken(error))
    }
}

/// How an operation ended.
#[derive(Debug)]
pub(crate) enum End {
    Done(FinalResult),
    /// A read showed that the resource of a delete is gone or soft-deleted.
    Deleted(Outcome),
    /// The call was accepted, and nothing can be read that would show more.
    Unconfirmed,
    Failed(CloudError, Status, Resend),
    Broken(ProtocolError),
}

impl End {
    /// It has succeeded, and this response is the result.
    pub(crate) const AS_IT_IS: Self = Self::Done(FinalResult::Response);
}

/// What the caller gets when an operation has succeeded.
#[derive(Debug)]
pub(crate) enum FinalResult {
    /// The response that reported the success.
    Response,
    /// The call's own response, which is held.
    FirstResponse,
    /// A part of the response that reported the success.
    Json(Bytes),
    /// A read of the resource that was written, which may lag.
    Resource(Link),
    /// A read of an action's result.
    Result(Link),
}

/// Whether a write whose operation failed may be sent again, should a rule say so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resend {
    Never,
    Allowed,
    /// Only while its target exists, since it would otherwise create the target again.
    IfTargetExists,
    /// Unless its target has been deleted. It may be a create, whose target is not there yet.
    UnlessTargetDeleted,
}
