//! The account of a call's attempts: how many, how much patience is left, and what is in doubt.

use std::time::Duration;

use super::Timer;
use crate::model::{Class, ErrorKind, Moment, Verdict};
use crate::protocols::Resend;

/// A call's attempts, or a workflow's. A resumed call carries on with all of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Retries {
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
    pub(crate) meant_changes: Option<Box<[u32]>>,
}

/// Whether a write has taken effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// It has not, and will not.
    #[default]
    No,
    /// It may have, or may yet.
    Maybe,
    /// It has.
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
    /// Stops counting time against any class.
    pub(crate) fn stop(&mut self, now: Moment) {
        if let Some((class, since)) = self.running.take() {
            self.spend(class, now - since);
        }
    }

    pub(crate) fn spend(&mut self, class: Class, time: Duration) {
        let total = self.spent_on(class).saturating_add(time);
        self.spent.retain(|(other, _)| *other != class);
        self.spent.push((class, total));
    }

    /// Starts the count afresh, because the error has been confirmed to be one that passes.
    pub(crate) fn renew(&mut self, now: Moment) {
        if let Some((class, since)) = &mut self.running {
            self.spent.retain(|(other, _)| other != class);
            *since = now;
        }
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

impl Retries {
    /// Whether a write that no operation is working on has taken effect.
    pub(crate) fn effect(&self) -> Effect {
        match self.is_in_doubt() {
            true => self.leftover.max(Effect::Maybe),
            false => self.leftover,
        }
    }

    /// The kind of the error that would be `kind`, but for the write's `effect`. A plain call whose
    /// operation has failed has failed, whatever that left. A create must know.
    pub(crate) fn kind_of_error(&self, kind: ErrorKind, effect: Effect) -> ErrorKind {
        match (kind, effect) {
            (ErrorKind::Failed, Effect::Maybe) if self.is_in_doubt() || self.is_create => {
                ErrorKind::Unknown
            }
            _ => kind,
        }
    }

    /// Takes note of what has shown the write's effect. Only `Maybe` leaves any doubt standing.
    pub(crate) fn record_effect(&mut self, effect: Effect) {
        self.leftover = effect;
        if effect != Effect::Maybe {
            self.clear_doubt();
        }
    }

    pub(crate) fn record_attempt(&mut self) {
        self.attempts = self.attempts.saturating_add(1);
    }

    /// Notes that the attempt which left at `sent_at` may have taken effect.
    pub(crate) fn record_doubt(&mut self, sent_at: Moment) {
        self.in_doubt_since.get_or_insert(sent_at);
    }

    pub(crate) fn clear_doubt(&mut self) {
        (self.in_doubt_since, self.is_doubt_undated) = (None, false);
    }

    /// The key is dropped, since a repeat with it would only get the same operation.
    pub(crate) fn record_failed_operation(&mut self, resend: Resend, left: Effect) {
        (self.has_failed_operation, self.key) = (true, None);
        self.leftover = left.max(self.leftover.min(Effect::Maybe));
        self.require_target(resend);
    }

    pub(crate) fn is_in_doubt(&self) -> bool {
        self.in_doubt_since.is_some()
    }

    /// Starts the schedule and the patience afresh, because an attempt has worked.
    pub(crate) fn reset(&mut self) {
        self.resends = 0;
        self.patience = Patience::default();
    }

    /// The delay before the next attempt, unless the verdict, the patience or the caller's
    /// schedule allows no more.
    pub(crate) fn next_delay(
        &mut self,
        class: Class,
        verdict: Verdict,
        timer: &mut Timer<'_>,
    ) -> Option<Duration> {
        let left = match verdict {
            Verdict::Fail | Verdict::Gone => return None,
            Verdict::Wait => Duration::MAX,
            Verdict::Patient(bound) => self.patience.start(class, bound, timer.now())?,
        };
        let delay = self.take_delay(timer)?;
        Some(delay.min(left.max(Duration::from_secs(1))))
    }

    /// The next delay of the retry schedule, unless that has run out.
    pub(crate) fn take_delay(&mut self, timer: &mut Timer<'_>) -> Option<Duration> {
        let taken = self.resends;
        self.resends = taken.saturating_add(1);
        timer.retry_delay(taken)
    }

    /// Notes what a failed operation requires of the target. A target that has been seen must
    /// stay.
    pub(crate) fn require_target(&mut self, resend: Resend) {
        self.target_check = match (resend, self.target_check) {
            (Resend::Never | Resend::Allowed, check) => check,
            (Resend::IfTargetExists, _) | (_, TargetCheck::Exists) => TargetCheck::Exists,
            (Resend::UnlessTargetDeleted, _) => TargetCheck::NotDeleted,
        };
    }
}
