//! What one call tells the others, and what they can do to it: no more than move its next request.

use std::time::Duration;

use http::Method;

use super::{Action, Machine, state::Phase};
use crate::wire::Complaint;
use crate::{Bucket, Moment, Reason, Scope};

/// Something that the last answer showed, which matters beyond this call.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The cloud accepted the call.
    Accepted,
    /// The call's operation ended. If it ended well, it took at least `took`.
    Ended {
        /// Its age when it was last seen running.
        took: Option<Duration>,
    },
    /// The call was refused as busy, and will be sent again.
    Busy,
    /// A request hit a rate limit.
    Throttled {
        /// The requests that would hit it too.
        scope: Scope,
        /// How long they should hold back.
        pause: Duration,
    },
    /// The call was refused for another reason.
    Refused,
}

/// What other calls have taught this one.
#[derive(Default)]
pub(super) struct Hints {
    pub(super) expected: Option<Duration>,
    pub(super) crowded: bool,
    pub(super) last_running: Moment,
}

impl Machine<'_> {
    /// What the last answer showed, once.
    pub fn take_event(&mut self) -> Option<Event> {
        self.event.take()
    }

    /// Whether the call may change something.
    pub fn is_write(&self) -> bool {
        self.cx.is_write()
    }

    /// Whether the next request polls an operation, and so is the first to yield to others.
    pub fn is_polling(&self) -> bool {
        matches!(self.state.phase, Phase::Poll(_) | Phase::Watch { .. })
    }

    /// Whether an operation of this call's is running.
    pub fn is_running(&self) -> bool {
        matches!(self.state.phase, Phase::Poll(_))
    }

    /// The scope whose operations may block this call's.
    pub fn line(&self) -> Option<Scope> {
        self.cx.dialect.line(&self.cx.call)
    }

    /// The kind of operation that this call starts.
    pub fn kind(&self) -> Option<Scope> {
        self.cx.dialect.kind(&self.cx.call)
    }

    /// The documented bucket that the next request draws on.
    pub fn bucket(&self) -> Option<(Scope, &'static Bucket)> {
        self.cx.dialect.bucket(&self.cx.call, self.method())
    }

    /// The service's own rate limit, which the next request counts against.
    pub fn rate_limit(&self) -> Option<Scope> {
        self.cx.dialect.rate_limit(&self.cx.call, self.method())
    }

    /// Says how long operations of this kind have taken.
    pub fn expect(&mut self, duration: Option<Duration>) {
        self.hints.expected = duration;
    }

    /// Says whether other calls are queued on this one's line.
    pub fn set_crowded(&mut self, crowded: bool) {
        self.hints.crowded = crowded;
    }

    /// The next action, now that this call's turn has come: its back-off is over, though the
    /// server's wait is not.
    pub fn hurry(&mut self, now: Moment) -> Action {
        self.now = now;
        if matches!(self.state.phase, Phase::Watch { .. }) {
            self.state.phase = self.resend_phase();
        }
        self.after(Duration::ZERO, Reason::Retrying)
    }

    /// The next action, given that the request just asked for is held back for `delay`.
    pub fn postpone(&mut self, delay: Duration) -> Action {
        self.after(delay, Reason::Paced)
    }

    fn method(&self) -> &Method {
        match self.state.phase {
            Phase::Send => self.cx.call.method,
            _ => &Method::GET,
        }
    }

    /// The pause is the server's wait, or else `delay`.
    pub(super) fn throttled(&self, complaint: &Complaint, delay: Duration) -> Event {
        let is_bucket = self.cx.dialect.emptied_bucket(complaint);
        let bucket = self.bucket().filter(|_| is_bucket).map(|(scope, _)| scope);
        let asked = self.state.floor - self.now;
        let pause = if asked.is_zero() { delay } else { asked };
        let scope = bucket.or_else(|| self.rate_limit());
        scope.map_or(Event::Refused, |scope| Event::Throttled { scope, pause })
    }
}
