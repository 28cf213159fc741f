//! When the next request is due, within the server's wait and the caller's deadline.

use std::time::Duration;

use super::{Action, Machine, state::Phase};
use crate::wire::server_wait;
use crate::{Answer, Moment, Reason, schedule};

const SECOND: Duration = Duration::from_secs(1);
/// How long before the deadline the last request is made.
const LAST_LOOK: Duration = SECOND;
/// How long a read that should work may keep failing.
const GRACE: Duration = Duration::from_secs(2 * 60);
/// The longest between polls while other calls queue behind this one.
const CROWDED_POLL: Duration = Duration::from_secs(5);

impl Machine<'_> {
    /// The latest that a request is held back by anything but the server's own wait.
    pub fn last_look(&self) -> Moment {
        self.deadline.earlier_by(LAST_LOOK)
    }

    /// Takes note of any wait that this answer asks for.
    pub(super) fn heed(&mut self, answer: &Answer) {
        let wait = server_wait(answer, || self.cx.wall_clock());
        self.state.floor = self.now + wait.unwrap_or_default();
    }

    /// Makes the next request after `delay`, or after the server's wait if that is longer.
    pub(super) fn after(&mut self, delay: Duration, reason: Reason) -> Action {
        self.state.due = self.state.floor.max(self.now + delay);
        self.state.reason = reason;
        self.proceed()
    }

    /// Makes the request that is due, or waits for it, or ends the call if it cannot be made in
    /// time.
    pub(super) fn proceed(&mut self) -> Action {
        let last_look = self.last_look();
        if self.now < last_look && last_look <= self.state.due {
            self.state.due = last_look.max(self.state.floor);
            if matches!(self.state.phase, Phase::Watch { .. }) {
                self.state.phase = self.resend_phase();
            }
        }
        let due = self.state.due.max(self.now);
        if due >= self.deadline {
            self.out_of_time()
        } else if self.key_expired_by(due) {
            self.unknown(
                "the cloud may have forgotten the idempotency key, so it is not sent again",
            )
        } else if due == self.now {
            self.request()
        } else if self.cx.options.no_wait {
            self.pending()
        } else {
            Action::Wait(due)
        }
    }

    /// Begins a run of polls, whose intervals grow with its age.
    pub(super) fn begin(&mut self, phase: Phase) {
        self.state.phase = phase;
        self.state.since = self.now;
        self.state.waits = 0;
        self.state.grace_ends = None;
    }

    /// Polls again after the server's interval, or else ours.
    pub(super) fn poll_later(&mut self, reason: Reason) -> Action {
        let delay = self.poll_delay();
        self.after(delay, reason)
    }

    /// Reads again after a transient failure. Only the deadline ends a run of those.
    pub(super) fn read_again(&mut self) -> Action {
        self.state.grace_ends = None;
        if let Phase::Poll(operation) = &mut self.state.phase {
            operation.end_detour();
        }
        self.poll_later(Reason::ReadFailed)
    }

    /// Reads again, unless the grace period of this run of failures is over.
    pub(super) fn within_grace(&mut self, reason: Reason) -> Option<Action> {
        let grace = GRACE.min((self.deadline - self.began) / 4);
        let ends = *self.state.grace_ends.get_or_insert(self.now + grace);
        if self.now >= ends {
            self.state.grace_ends = None;
            return None;
        }
        let delay = self.poll_delay().min((ends - self.now).max(SECOND));
        Some(self.after(delay, reason))
    }

    pub(super) fn poll_delay(&mut self) -> Duration {
        let waits = self.state.waits;
        self.state.waits = waits.saturating_add(1);
        let own = match &self.cx.settings.poll_schedule {
            Some(delays) => self.poll_cursor.next_or_last(delays, waits),
            None => {
                let is_own = matches!(self.state.phase, Phase::Poll(_));
                let expected = self.hints.expected.filter(|_| is_own).unwrap_or_default();
                let delay =
                    schedule::poll_delay(self.now - self.state.since, expected, &mut self.rng);
                delay.min(if self.hints.crowded {
                    CROWDED_POLL
                } else {
                    delay
                })
            }
        };
        // The server's interval replaces ours, but one of a millisecond would be a hot loop.
        if self.state.floor > self.now {
            own.min(SECOND)
        } else {
            own
        }
    }
}
