//! What goes into the machine, and what comes out.

use std::time::Duration;

use crate::call::event::{Cause, Event, Hints, Purpose};
use crate::call::failure::Failure;
use crate::http::{Buffering, OwnedRequest, Response, TransportError};
use crate::model::{Bucket, ErrorKind, Moment, Reason, Report, Scope};
use crate::resources::Refusal;

/// Something that has happened to a call.
#[derive(Debug)]
pub struct Input {
    /// The time.
    pub now: Moment,
    /// What other calls have learnt.
    pub hints: Hints,
    /// What has happened.
    pub kind: InputKind,
}

/// The things that can happen to a call.
#[derive(Debug)]
pub enum InputKind {
    /// Time has passed, or the call is just starting.
    Wake,
    /// The call's turn has come. Its back-off is over, but not a wait that the server asked for.
    SkipBackoff,
    /// There is room for a long poll, which is to be made in place of the present wait.
    LongPoll,
    /// A rate limit has room for the request that is due after this long, and keeps that room.
    Postpone(Duration),
    /// The answer to [`Action::Ask`].
    Cause(Cause),
    /// The caller does not want to sleep through this wait, so the call is to end as pending.
    Suspend(Wait),
    /// The call is to end now, for this reason.
    Cancel {
        /// What to report: `Cancelled`, or `Aborted`.
        kind: ErrorKind,
        /// Why, in our words.
        why: &'static str,
        /// The last request has left, and has had no response.
        is_in_flight: bool,
    },
    /// The last request got a response.
    Response {
        /// When the request left.
        sent_at: Moment,
        /// The response.
        response: Box<Response>,
    },
    /// The last request got a response from another URL, by way of a redirect.
    Redirected {
        /// When the request left.
        sent_at: Moment,
        /// The response.
        response: Box<Response>,
    },
    /// The last request got no response.
    TransportError {
        /// When the request left, or failed to.
        sent_at: Moment,
        /// Why not.
        error: TransportError,
    },
}

/// What the machine makes of an input.
#[derive(Debug)]
pub struct Output {
    /// What the driver is to do next.
    pub action: Action,
    /// What the other calls may learn.
    pub event: Option<Event>,
}

/// What the driver is to do next.
#[derive(Debug)]
pub enum Action {
    /// Send a request, and report what comes of it.
    Send(Request),
    /// Sleep, and then report [`InputKind::Wake`].
    Wait(Wait),
    /// Say whether another call explains a refusal, with [`InputKind::Cause`].
    Ask(Box<Refusal>),
    /// The call is over.
    Finish(Result<Box<Finished>, Box<Failure>>),
}

/// A request to send.
#[derive(Debug)]
pub struct Request {
    /// The request, unless it is the call just as the caller made it.
    pub follow_up: Option<Box<OwnedRequest>>,
    /// What it is for.
    pub purpose: Purpose,
    /// The documented token bucket that it draws on.
    pub bucket: Option<(Scope, &'static Bucket)>,
    /// The service's own rate limit, if the last request of its kind was throttled.
    pub throttled_by: Option<Scope>,
    /// It has waited out an [`InputKind::Postpone`].
    pub is_reserved: bool,
    /// The latest time until which the driver may hold it back.
    pub latest: Moment,
    /// How long it may go without a response.
    pub timeout: Duration,
    /// Whether to read the body of its response.
    pub buffering: Buffering,
}

/// A wait before the next request.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    /// When the request is due.
    pub until: Moment,
    /// The end of the wait that the server asked for.
    pub not_before: Moment,
    /// Why it is not due sooner.
    pub reason: Reason,
    /// What the request is for.
    pub purpose: Purpose,
    /// The latest time until which the driver may hold it back.
    pub latest: Moment,
}

/// A call that ends with a response.
#[derive(Debug)]
pub struct Finished {
    /// The response. If its content is not whole, it is the last one that the driver gave.
    pub response: Box<Response>,
    /// What the call took.
    pub report: Report,
    /// Set if the response is a refusal, which `.settle()` turns into this error.
    pub refusal: Option<Box<Failure>>,
}
