//! The account of a call's attempts: how many, how much patience is left, and what is in doubt.

use std::time::Duration;

use crate::model::schedule::{self, Cursor};
use crate::model::{Class, Delays, Moment, Verdict};
use crate::protocols::Resend;

/// The part of [`Retries`] that a resumed call carries on with.
#[derive(Clone, Debug, Default)]
pub(crate) struct RetryState {
    pub(crate) attempts: u32,
    /// How many delays have been taken from the retry schedule.
    pub(crate) resends: u32,
    pub(crate) patience: Patience,
    /// When the first attempt whose effect is not known was sent.
    pub(crate) in_doubt_since: Option<Moment>,
    /// The clock has gone back since then, so the age of that attempt is not known.
    pub(crate) is_doubt_undated: bool,
    /// The idempotency key that we have added.
    pub(crate) key: Option<Box<str>>,
    pub(crate) is_create: bool,
    pub(crate) has_failed_operation: bool,
    /// Whether the attempts that have failed left a resource, or a change to one.
    pub(crate) leftover: Effect,
    pub(crate) target_check: TargetCheck,
    pub(crate) seen: Seen,
    /// A read of the target was forbidden, or its URL has no GET.
    pub(crate) is_unreadable: bool,
    /// The inline children that a PUT would have added or dropped when its target was first read.
    pub(crate) changed_children: Option<Box<[u32]>>,
}

/// Whether a write has taken effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    #[default]
    No,
    Maybe,
    Yes,
}

/// What the last read before an attempt showed of the target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Seen {
    #[default]
    Nothing,
    Absent,
    Present,
}

/// What a read of an update's target must show before the update is sent again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum TargetCheck {
    /// No read is needed.
    #[default]
    None,
    /// That it is not being deleted. It may be absent, since the write may be a create.
    NotDeleted,
    /// That it exists.
    Exists,
}

/// The time spent retrying, for each class of error. A long wait for one thing must not use up
/// the patience for another.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Patience {
    pub(crate) spent: Vec<(Class, Duration)>,
    /// The class whose time is being counted, and since when.
    pub(crate) running: Option<(Class, Moment)>,
}

impl Patience {
    fn stop(&mut self, now: Moment) {
        if let Some((class, since)) = self.running.take() {
            self.spend(class, now - since);
        }
    }

    fn spend(&mut self, class: Class, time: Duration) {
        let total = self.spent_on(class).saturating_add(time);
        self.spent.retain(|(other, _)| *other != class);
        self.spent.push((class, total));
    }

    /// Starts counting, and gives what is left of `bound`, if anything.
    fn start(&mut self, class: Class, bound: Duration, now: Moment) -> Option<Duration> {
        self.running = Some((class, now));
        let left = bound.checked_sub(self.spent_on(class));
        left.filter(|left| !left.is_zero())
    }

    fn spent_on(&self, class: Class) -> Duration {
        let spent = self.spent.iter().find(|(other, _)| *other == class);
        spent.map_or(Duration::ZERO, |(_, total)| *total)
    }
}

/// One invocation's retry accounting.
#[derive(Default)]
pub(crate) struct Retries {
    state: RetryState,
    cursor: Cursor,
    /// A streaming body has been sent, and cannot be sent again.
    is_body_spent: bool,
}

impl Retries {
    pub(crate) fn new(state: RetryState) -> Self {
        Self {
            state,
            ..Self::default()
        }
    }

    pub(crate) fn state(&self) -> &RetryState {
        &self.state
    }

    pub(crate) fn record_attempt(&mut self, is_stream: bool) {
        self.state.attempts = self.state.attempts.saturating_add(1);
        self.is_body_spent |= is_stream;
    }

    pub(crate) fn is_body_spent(&self) -> bool {
        self.is_body_spent
    }

    /// Notes that the attempt which left at `sent_at` may have taken effect.
    pub(crate) fn record_doubt(&mut self, sent_at: Moment) {
        self.state.in_doubt_since.get_or_insert(sent_at);
    }

    pub(crate) fn clear_doubt(&mut self) {
        (self.state.in_doubt_since, self.state.is_doubt_undated) = (None, false);
    }

    /// Adds a key from the system's randomness. A seeded one could drop another call's write.
    pub(crate) fn add_key(&mut self) {
        self.state.key = Some(uuid::Uuid::new_v4().to_string().into());
    }

    /// The key is dropped, since a repeat with it would only get the same operation.
    pub(crate) fn record_failed_operation(&mut self, resend: Resend, left: Effect) {
        (self.state.has_failed_operation, self.state.key) = (true, None);
        self.state.leftover = left.max(self.state.leftover.min(Effect::Maybe));
        self.require_target(resend);
    }

    pub(crate) fn record_leftover(&mut self, left: Effect) {
        self.state.leftover = left;
    }

    pub(crate) fn record_seen(&mut self, seen: Seen) {
        self.state.seen = seen;
    }

    pub(crate) fn record_unreadable(&mut self) {
        self.state.is_unreadable = true;
    }

    /// The children that the first read showed a PUT to change. If this is that read, they are `now`.
    pub(crate) fn changed_children(&mut self, now: impl FnOnce() -> Box<[u32]>) -> &[u32] {
        self.state.changed_children.get_or_insert_with(now)
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        self.state.in_doubt_since.is_some()
    }

    /// Restarts the patience that is being counted, because the error has been confirmed to be one
    /// that passes.
    pub(crate) fn renew_patience(&mut self, now: Moment) {
        if let Some((class, since)) = &mut self.state.patience.running {
            self.state
                .patience
                .spent
                .retain(|(other, _)| other != class);
            *since = now;
        }
    }

    /// Gives all patience back, and counts none until the next refusal.
    pub(crate) fn restore_patience(&mut self) {
        self.state.patience = Patience::default();
    }

    /// Stops counting time against any patience.
    pub(crate) fn stop_patience(&mut self, now: Moment) {
        self.state.patience.stop(now);
    }

    /// Counts `time` against the patience for `class`.
    pub(crate) fn spend_patience(&mut self, class: Class, time: Duration) {
        self.state.patience.spend(class, time);
    }

    /// Starts the schedule and the patience afresh, because an attempt has worked.
    pub(crate) fn reset(&mut self) {
        self.state.resends = 0;
        self.restore_patience();
    }

    /// The delay before the next attempt, unless the verdict, the patience or the caller's
    /// schedule allows no more.
    pub(crate) fn next_delay(
        &mut self,
        class: Class,
        verdict: Verdict,
        schedule: Option<&Delays>,
        now: Moment,
        rng: &mut fastrand::Rng,
    ) -> Option<Duration> {
        let left = match verdict {
            Verdict::Fail | Verdict::Gone => return None,
            Verdict::Wait => Duration::MAX,
            Verdict::Patient(bound) => self.state.patience.start(class, bound, now)?,
        };
        let delay = self.take_delay(schedule, rng)?;
        Some(delay.min(left.max(Duration::from_secs(1))))
    }

    /// The next delay of the retry schedule, unless that has run out.
    pub(crate) fn take_delay(
        &mut self,
        schedule: Option<&Delays>,
        rng: &mut fastrand::Rng,
    ) -> Option<Duration> {
        let taken = self.state.resends;
        self.state.resends = taken.saturating_add(1);
        match schedule {
            Some(delays) => self.cursor.next(delays, taken),
            None => Some(schedule::resend_delay(taken, rng)),
        }
    }

    /// Notes what a failed operation requires of the target. A target that has been seen must
    /// stay.
    pub(crate) fn require_target(&mut self, resend: Resend) {
        self.state.target_check = match (resend, self.state.target_check) {
            (Resend::Never | Resend::Allowed, check) => check,
            (Resend::IfTargetExists, _) | (_, TargetCheck::Exists) => TargetCheck::Exists,
            (Resend::UnlessTargetDeleted, _) => TargetCheck::NotDeleted,
        };
    }
}
