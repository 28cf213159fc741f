//! A status monitor: a URL whose body has a `status`, from the operation's start to its end.

use http::StatusCode;

use super::{Location, failed, follow, link, location, provisioning_state, refused, with_fallback};
use crate::http::{Link, ProtocolError, Response, json};
use crate::model::{Meaning, Status};
use crate::protocols::{
    Access, Context, End, FinalResult, Operation, PollResult, Probe, Protocol, Start,
};

/// The header that names the monitor.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Monitor {
    AsyncOperation,
    OperationLocation,
}

impl Monitor {
    fn link(self, cx: &Context<'_>, response: &Response) -> Option<Result<Link, ProtocolError>> {
        let named = response.header(match self {
            Self::AsyncOperation => "azure-asyncoperation",
            Self::OperationLocation => "operation-location",
        })?;
        Some(link(cx, named))
    }

    fn protocol(self) -> &'static dyn Protocol {
        match self {
            Self::AsyncOperation => &Self::AsyncOperation,
            Self::OperationLocation => &Self::OperationLocation,
        }
    }

    /// Whether a later protocol can take over, should this header be junk.
    fn has_alternative(self, cx: &Context<'_>, first: &Response) -> bool {
        (self == Self::AsyncOperation && Self::OperationLocation.link(cx, first).is_some())
            || (first.status() == StatusCode::ACCEPTED
                && matches!(location(cx, first), Some(Ok(_))))
    }
}

impl Protocol for Monitor {
    fn name(&self) -> &'static str {
        match self {
            Self::AsyncOperation => "azure.async-operation",
            Self::OperationLocation => "azure.operation-location",
        }
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        if cx.access == Access::Read || first.status().as_u16() > 202 {
            return None;
        }
        let monitor = match self.link(cx, first)? {
            Ok(monitor) => monitor,
            Err(ProtocolError::UnusableUrl) if self.has_alternative(cx, first) => return None,
            Err(error) => return Some(error.into()),
        };
        // Beside a good monitor, `Location` may be junk, the monitor again, or the resource.
        let is_resource = |it: &Link| it.is_resource_of(&cx.call) && !cx.call.is_action();
        let location = location(cx, first).and_then(Result::ok);
        let location = location.filter(|it| *it != monitor && !is_resource(it));
        let mut operation = Operation::new(self.protocol(), monitor);
        if let Some(location) = location {
            operation.add_source(&Location, location);
        }
        Some(follow(cx, first, with_fallback(&cx.call, operation)))
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        if !poll.status().is_success() {
            return refused(cx, operation, poll);
        }
        let body = poll.json();
        // A monitor may embed the resource as it was, so its own status comes first. Storage's
        // monitor has no status, and returns the resource.
        let word = json::text(body, "status")
            .or_else(|| provisioning_state(body))
            .or_else(|| json::text(body, "properties.status"));
        // A word such as `Done` says only that the operation is over.
        let has_error = body
            .pointer("/error/code")
            .is_some_and(|it| !it.is_null() && *it != "" && *it != 0);
        let is_over_with_error = |word: &str| {
            has_error
                && !word.to_lowercase().starts_with("succe")
                && cx.meaning(word) == Meaning::Succeeded
        };
        let meaning = match (word, poll.status()) {
            (Some(word), _) if is_over_with_error(word) => Meaning::Failed,
            (Some(word), _) => cx.meaning(word),
            (None, StatusCode::ACCEPTED) => Meaning::Running,
            (None, StatusCode::NO_CONTENT) if cx.call.is_delete() => Meaning::Succeeded,
            (None, _) => return PollResult::garbled(poll),
        };
        match meaning {
            Meaning::Succeeded => PollResult::Ended(End::Done(result(cx, operation, poll))),
            Meaning::Failed => PollResult::Ended(failed(cx, operation.accepted, poll, word)),
            Meaning::Running => {
                match self.link(cx, poll) {
                    Some(Ok(moved)) => operation.switch_to(self.protocol(), moved),
                    Some(Err(error @ ProtocolError::ForeignOrigin)) => return error.into(),
                    _ => {}
                }
                let status = Status::new(word, json::field(body, "percentComplete"));
                // Sentinel's monitor stays at 100% for good, although the delete has worked.
                if cx.call.is_delete() && status.percent == Some(100.0) && status.is_deleting() {
                    operation.probe = Some(Probe::Running);
                    return PollResult::Moved;
                }
                PollResult::Running(status)
            }
        }
    }
}

/// Where the result is. Only the API's specification says so for sure, so this is a guess.
fn result(cx: &Context<'_>, operation: &Operation, poll: &Response) -> FinalResult {
    if cx.call.is_upsert() {
        return FinalResult::Resource(Link::to_call(&cx.call));
    }
    let named = json::text(poll.json(), "resourceLocation");
    let made = named.and_then(|named| link(cx, named).ok());
    let result = made.or_else(|| operation.link_of(&Location).cloned());
    result
        .filter(|_| cx.call.is_action())
        .map_or(FinalResult::Response, FinalResult::Result)
}
