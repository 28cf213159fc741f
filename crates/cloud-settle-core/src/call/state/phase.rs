//! The phases of a call, and what each has to remember.

use std::time::Duration;

use http::Method;

use crate::call::event::Purpose;
use crate::http::Link;
use crate::model::{Moment, Retained};
use crate::protocols::{Context, Operation};

/// What the next request is for.
#[derive(Clone, Debug, Default)]
pub(crate) enum Phase {
    /// The call itself.
    #[default]
    Send,
    /// A read of the target, which decides whether the call is sent.
    CheckTarget,
    /// A read of the target while another operation keeps it busy.
    Inspect(Box<Inspect>),
    /// A read of what a create that has failed left behind.
    Leftover(Box<Leftover>),
    /// A poll of the operation that blocks the call.
    Watch(Box<Watch>),
    /// A poll of the call's own operation.
    Poll(Box<Poll>),
    /// A read of the target, because that operation can no longer be read.
    Vanished(Box<Poll>),
    /// The read of the result.
    Fetch(Box<Fetch>),
    /// A read of the resource, to confirm a delete or to await a state.
    Confirm(Box<Confirm>),
    /// A read of this page of the cloud's records of deleted resources.
    Search(Box<Link>),
}

#[derive(Clone, Debug)]
pub(crate) struct Inspect {
    /// The operation to watch afterwards, or else the back-off that follows.
    pub(crate) blocker: Option<Operation>,
    pub(crate) delay: Duration,
}

#[derive(Clone, Debug)]
pub(crate) struct Leftover {
    /// The back-off before another attempt, if there is to be one should nothing be left.
    pub(crate) resend: Option<Duration>,
    /// How many reads in a row have found nothing.
    pub(crate) absent_reads: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Watch {
    pub(crate) blocker: Operation,
    /// When the call would have been sent again without it.
    pub(crate) resend_at: Moment,
}

#[derive(Clone, Debug)]
pub(crate) struct Poll {
    pub(crate) operation: Operation,
    /// When the operation was last known to be running.
    pub(crate) last_running: Moment,
    /// When the present run of 5xx responses began.
    pub(crate) server_errors_since: Option<Moment>,
}

#[derive(Clone, Debug)]
pub(crate) struct Fetch {
    pub(crate) result: Link,
    /// The result is the resource, which may read as 404 for a while.
    pub(crate) is_resource: bool,
    /// Where the operation's last response can be read again, if the result cannot be read.
    pub(crate) fallback: Option<Link>,
}

#[derive(Clone, Debug)]
pub(crate) struct Confirm {
    pub(crate) resource: Link,
    pub(crate) returns: Returns,
    /// How many reads in a row have shown the awaited state.
    pub(crate) agreeing_reads: u32,
    /// The write had an operation, which has succeeded.
    pub(crate) follows_operation: bool,
    /// Set if the delete's own response said that the resource is retained.
    pub(crate) retained: Option<Retained>,
}

/// What the caller gets once the state has been reached.
#[derive(Clone, Debug)]
pub(crate) enum Returns {
    /// The last read of the resource.
    Read,
    /// The response that is held.
    Held,
    /// An action's result, which is still to be read.
    Fetched(Box<Fetch>),
}

impl Poll {
    pub(crate) fn new(operation: Operation, last_running: Moment) -> Self {
        Self {
            operation,
            last_running,
            server_errors_since: None,
        }
    }
}

impl Confirm {
    pub(crate) fn new(resource: Link, returns: Returns) -> Self {
        Self {
            resource,
            returns,
            agreeing_reads: 0,
            follows_operation: false,
            retained: None,
        }
    }
}

impl Phase {
    /// Whether the cloud has accepted the call, and has not said that it failed.
    pub(crate) fn is_accepted(&self) -> bool {
        matches!(
            self,
            Self::Poll(_) | Self::Vanished(_) | Self::Fetch(_) | Self::Confirm(_) | Self::Search(_)
        )
    }

    pub(crate) fn purpose(&self) -> Purpose {
        match self {
            Self::Send => Purpose::Call,
            Self::Poll(_) | Self::Vanished(_) => Purpose::Poll,
            Self::Watch(_) => Purpose::Watch,
            Self::CheckTarget => Purpose::Check,
            Self::Inspect(_) | Self::Leftover(_) => Purpose::Inspect,
            Self::Fetch(_) | Self::Confirm(_) | Self::Search(_) => Purpose::Read,
        }
    }

    /// Whether the next request reads the call's target.
    pub(crate) fn reads_target(&self) -> bool {
        matches!(
            self,
            Self::CheckTarget | Self::Inspect(_) | Self::Leftover(_) | Self::Vanished(_)
        )
    }

    /// The method and the URL of the next request, unless that is the call itself or reads its target.
    pub(crate) fn follow_up(&self, cx: &Context<'_>) -> Option<(Method, Link)> {
        Some(match self {
            Self::Send
            | Self::CheckTarget
            | Self::Inspect(_)
            | Self::Leftover(_)
            | Self::Vanished(_) => return None,
            Self::Watch(watch) => watch.blocker.next_poll(&cx.call),
            Self::Poll(poll) => poll.operation.next_poll(&cx.call),
            Self::Fetch(fetch) => (Method::GET, fetch.result.clone()),
            Self::Confirm(confirm) => (Method::GET, confirm.resource.clone()),
            Self::Search(page) => (Method::GET, (**page).clone()),
        })
    }
}
