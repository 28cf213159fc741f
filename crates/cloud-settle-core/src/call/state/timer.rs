//! When the next request is due, within the server's wait and the caller's deadline.

use std::time::Duration;

use crate::call::event::Hints;
use crate::http::{Response, retry_after};
use crate::model::schedule::{self, Cursor};
use crate::model::times;
use crate::model::{Moment, Reason, Settings};

const SECOND: Duration = Duration::from_secs(1);

/// How long to wait before the next request, and why.
#[derive(Clone, Copy)]
pub(crate) struct Delay(pub(crate) Duration, pub(crate) Reason);

impl Delay {
    pub(crate) fn none(reason: Reason) -> Self {
        Self(Duration::ZERO, reason)
    }
}

/// The part of a [`Timer`] that a resumed call carries on with.
#[derive(Clone, Debug, Default)]
pub(crate) struct TimerState {
    /// When the next request is due, and why not sooner.
    pub(crate) due: Moment,
    pub(crate) reason: Reason,
    /// The end of the wait that the server asked for, which nothing shortens.
    pub(crate) not_before: Moment,
    /// When the present run of polls began, and how many waits it has had.
    pub(crate) since: Moment,
    pub(crate) waits: u32,
    /// When to give up on a read that keeps failing.
    pub(crate) grace_ends: Option<Moment>,
    /// From when a total deadline counts: the call's start, or a slot's latest try of it.
    pub(crate) tried_since: Moment,
}

/// One invocation's clock, deadline and schedules.
pub(crate) struct Timer<'a> {
    state: TimerState,
    settings: &'a Settings,
    now: Moment,
    began: Moment,
    deadline: Moment,
    /// The longest that a request of this invocation has taken, if any has got a response.
    slowest: Option<Duration>,
    hints: Hints,
    polls: Cursor,
    retries: Cursor,
    rng: fastrand::Rng,
}

impl<'a> Timer<'a> {
    pub(crate) fn new(
        state: TimerState,
        settings: &'a Settings,
        began: Moment,
        deadline: Duration,
        seed: u64,
    ) -> Self {
        Self {
            state,
            settings,
            now: began,
            began,
            deadline: began.within(deadline.min(times::LONGEST_DEADLINE)),
            slowest: None,
            hints: Hints::default(),
            polls: Cursor::default(),
            retries: Cursor::default(),
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    pub(crate) fn state(&self) -> &TimerState {
        &self.state
    }

    pub(crate) fn advance(&mut self, now: Moment, hints: Hints) {
        (self.now, self.hints) = (now, hints);
    }

    pub(crate) fn hints(&self) -> &Hints {
        &self.hints
    }

    pub(crate) fn now(&self) -> Moment {
        self.now
    }

    pub(crate) fn limit_deadline(&mut self, limit: Duration) {
        self.deadline = self.deadline.min(self.began.within(limit));
    }

    pub(crate) fn deadline(&self) -> Moment {
        self.deadline
    }

    /// When the final request is made, unless the server has asked for a longer wait.
    pub(crate) fn final_request_at(&self) -> Moment {
        self.deadline.earlier_by(times::FINAL_MARGIN)
    }

    /// When a write that is not safe to repeat is sent for the last time. Any later, its response
    /// might come after the deadline, and its outcome would be unknown.
    pub(crate) fn final_write_at(&self) -> Moment {
        let usual = times::WRITE_MARGIN
            .min(self.allowance() / 4)
            .max(times::FINAL_MARGIN);
        let observed = self.slowest.unwrap_or_default().saturating_mul(2);
        self.deadline.earlier_by(usual.max(observed))
    }

    /// Whether `at` is too late for such a write.
    pub(crate) fn is_too_late_to_write(&self, at: Moment) -> bool {
        let last = self.final_write_at();
        // A timer that was set for the last moment fires a little after it.
        let slack = (self.deadline - last) / 4;
        match self.slowest {
            _ if at > self.now => at > last,
            Some(_) => at > last + slack,
            // A short deadline still allows one attempt.
            None => at > (last + slack).max(self.began + self.allowance() / 2),
        }
    }

    /// All the time that this invocation was given.
    pub(crate) fn allowance(&self) -> Duration {
        self.deadline - self.began
    }

    /// Notes how long the request that left at `sent_at` took to get its response.
    pub(crate) fn record_round_trip(&mut self, sent_at: Moment) {
        self.slowest = self.slowest.max(Some(self.now - sent_at));
    }

    /// The delay of the retry schedule that follows `taken` earlier ones, unless it has run out.
    pub(crate) fn retry_delay(&mut self, taken: u32) -> Option<Duration> {
        match &self.settings.retry_schedule {
            Some(delays) => self.retries.next(delays, taken),
            None => Some(schedule::resend_delay(taken, &mut self.rng)),
        }
    }

    /// Replaces the server's wait with the one in this response's headers.
    pub(crate) fn record_retry_after(&mut self, response: &Response) {
        let wait = retry_after(response, &*self.settings.wall_clock);
        self.state.not_before = self.now + wait.unwrap_or_default();
    }

    /// Extends the server's wait to one that an error's body asks for.
    pub(crate) fn record_retry_delay(&mut self, delay: Option<Duration>) {
        let end = self.now + delay.unwrap_or_default();
        self.state.not_before = self.state.not_before.max(end);
    }

    /// Drops the server's wait, because it was about another URL than the next request's.
    pub(crate) fn clear_retry_after(&mut self) {
        self.state.not_before = self.now;
    }

    /// Makes the next request due after `delay`, or after the server's wait if that is longer.
    pub(crate) fn schedule(&mut self, Delay(delay, reason): Delay) {
        self.state.due = self.state.not_before.max(self.now + delay);
        self.state.reason = reason;
    }

    /// Makes the next request due now. The server's wait still holds for the one after it.
    pub(crate) fn schedule_at_once(&mut self) {
        self.state.due = self.now;
    }

    /// Brings the next request forward to `latest` if it would come later. Says whether it did.
    pub(crate) fn bring_forward_to(&mut self, latest: Moment) -> bool {
        let is_late = self.now < latest && latest <= self.state.due;
        if is_late {
            self.state.due = latest.max(self.state.not_before);
        }
        is_late
    }

    /// Begins a run of polls, whose intervals grow with its age.
    pub(crate) fn start_polling(&mut self) {
        self.state.since = self.now;
        self.state.waits = 0;
        self.state.grace_ends = None;
    }

    /// The delay before the next poll: the server's interval, or else ours.
    pub(crate) fn next_poll(&mut self, reason: Reason) -> Delay {
        let waits = self.state.waits;
        self.state.waits = waits.saturating_add(1);
        let own = match &self.settings.poll_schedule {
            Some(delays) => self.polls.next_or_last(delays, waits),
            None => self.default_interval(reason),
        };
        // The server's interval replaces ours, but one of a millisecond would be a hot loop.
        let has_interval = self.state.not_before > self.now;
        Delay(if has_interval { own.min(SECOND) } else { own }, reason)
    }

    fn default_interval(&mut self, reason: Reason) -> Duration {
        let expected = self.hints.expected.filter(|_| reason == Reason::Running);
        let age = self.now - self.state.since;
        let delay = schedule::poll_delay(age, expected.unwrap_or_default(), &mut self.rng);
        if self.hints.is_awaited {
            delay.min(times::AWAITED_POLL)
        } else {
            delay
        }
    }

    /// The delay after a read has failed transiently. Only the deadline ends a run of those.
    pub(crate) fn retry_read(&mut self) -> Delay {
        self.end_grace();
        self.next_poll(Reason::ReadFailed)
    }

    /// The delay after a failed read that an attempt waits for. In an outage such reads are as much
    /// load as attempts, so they go on with the back-off of `resends` attempts, but use none of it up.
    pub(crate) fn back_off_read(&mut self, resends: u32) -> Delay {
        let taken = resends.saturating_add(self.state.waits);
        let Delay(usual, reason) = self.next_poll(Reason::ReadFailed);
        let delay = match &self.settings.retry_schedule {
            Some(delays) => Cursor::default().next_or_last(delays, taken),
            None => schedule::resend_delay(taken, &mut self.rng),
        };
        Delay(delay.max(usual), reason)
    }

    /// Starts a grace period if none is running, and gives its end. One that is over is cleared.
    pub(crate) fn grace_ends(&mut self) -> Option<Moment> {
        let grace = times::GRACE.min(self.allowance() / 4);
        self.state.grace_ends.get_or_insert(self.now + grace);
        self.state.grace_ends.take_if(|ends| *ends <= self.now);
        self.state.grace_ends
    }

    /// The delay before another read, unless the grace period is over.
    pub(crate) fn within_grace(&mut self, reason: Reason) -> Option<Delay> {
        let ends = self.grace_ends()?;
        let Delay(delay, _) = self.next_poll(reason);
        Some(Delay(delay.min((ends - self.now).max(SECOND)), reason))
    }

    /// Ends a run of failures, so that the next gets a whole grace period.
    pub(crate) fn end_grace(&mut self) {
        self.state.grace_ends = None;
    }

    /// Allows the next read no second try.
    pub(crate) fn use_up_grace(&mut self) {
        self.state.grace_ends = Some(self.now);
    }
}
