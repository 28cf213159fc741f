//! What a refused write is told about its next request.

use std::time::Duration;

use tokio::time::Instant;

/// Identifies one write. A later one has a greater id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CallId(pub(super) u64);

impl CallId {
    pub(super) const FIRST: Self = Self(0);
    pub(super) const LAST: Self = Self(u64::MAX);
}

/// A call's next request, as its own schedule has it.
#[derive(Clone, Copy)]
pub(crate) struct Next {
    pub(crate) due: Instant,
    /// The end of the wait that the server asked for.
    pub(crate) not_before: Instant,
    /// The last time at which it can be sent. A no-wait call has none, as it can come back.
    pub(crate) latest: Option<Instant>,
    /// It is a poll of the operation that blocks the call.
    pub(crate) is_watch: bool,
}

impl Next {
    /// Shortens a wait so that the call keeps half of the time that it has left.
    pub(super) fn leave_time(&self, wait: Duration, now: Instant) -> Duration {
        let half = (self.latest).map_or(Duration::MAX, |latest| (latest - now) / 2);
        wait.min(half.max(Duration::from_secs(1)))
    }
}

/// When a call may make its next request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Turn {
    /// At once, without the rest of its back-off.
    Now,
    /// When its own schedule says.
    OnSchedule,
    /// Not yet. It is to ask again at this time, or when it is signalled.
    Later(Instant),
}
