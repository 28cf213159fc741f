//! Waiting for the calls of ours that explain a refusal.

use std::time::Duration;

use cloud_settle_core::Cause;
use cloud_settle_core::times;
use tokio::time::Instant;

use super::{Blocker, Write};
use crate::shared::writes::record::State;
use crate::shared::writes::turn::{Next, Turn};
use crate::shared::writes::{Refused, Tables, causes};

/// How many more attempts a write gets when the call that it needs is waiting for it. They last
/// long enough for that call to try again.
const ATTEMPTS_IN_CYCLE: u8 = 7;

impl Write {
    /// Looks for calls of ours that explain a refusal, and starts to wait for them.
    pub(in crate::shared::writes) fn find_cause(
        &mut self,
        tables: &mut Tables,
        refused: Refused<'_>,
        now: Instant,
    ) -> Cause {
        let Refused {
            refusal, sent_at, ..
        } = refused;
        let Some(found) = causes::find(tables, self.id, refused) else {
            return Cause::Unknown;
        };
        self.is_behind_sibling = found.names_sibling;
        if !found.blockers.is_empty() {
            self.release(tables, now);
            for blocker in found.blockers {
                tables.waiting.wait_for(self.id, blocker);
            }
            let is_presumed =
                refusal.is_busy && !refusal.is_final && !found.is_named && !found.names_sibling;
            let check_after = match is_presumed {
                true => times::LONGEST_CHECK.min(times::FIRST_CHECK * (1 << self.checks.min(4))),
                false => times::LONGEST_CHECK,
            };
            let check_after = self.jitter.lengthen(check_after);
            self.blocked_by = Blocker::Calls {
                since: now,
                check_after,
            };
            tables.record.set_state(self.id, State::Pending);
            return Cause::OwnCall;
        }

        // An operation is not run again merely because a sibling ran beside it.
        let may_be_sibling =
            refusal.is_busy || found.names_sibling || (refusal.is_final && refusal.is_immediate);
        let parent = tables
            .parents
            .get(self.parent)
            .filter(|_| may_be_sibling && refusal.may_be_conflict);
        let overlaps = |(id, at)| id != self.id && at > sent_at;
        if parent.is_some_and(|it| it.running > 0 || it.last_change.is_some_and(overlaps)) {
            return Cause::OwnSibling;
        }
        // The cloud may have accepted a sibling whose response has yet to arrive.
        let may_have_lost_a_race =
            parent.is_some_and(|it| it.sending > 0) && self.extra_attempts == 0;
        let tries_again =
            may_have_lost_a_race || (found.has_cycle && self.extra_attempts < ATTEMPTS_IN_CYCLE);
        if !found.has_recent && !tries_again {
            return Cause::Unknown;
        }
        self.extra_attempts += u8::from(tries_again);
        if refusal.is_busy || may_have_lost_a_race {
            return Cause::OwnSibling;
        }
        self.release(tables, now);
        tables.set_refused(self.id);
        Cause::OwnCall
    }

    /// When a create may read its target: once the earlier creates of that name have ended.
    pub(super) fn turn_among_creates(
        &mut self,
        tables: &mut Tables,
        next: &Next,
        now: Instant,
    ) -> Turn {
        let Some(blocker) = tables.record.turn_before(self.id) else {
            self.release(tables, now);
            return Turn::OnSchedule;
        };
        tables.waiting.wait_for(self.id, blocker);
        Turn::Later(now + next_look(next, Duration::ZERO))
    }

    /// When a write that waits for other calls may be sent again.
    pub(super) fn turn_after_calls(
        &mut self,
        tables: &mut Tables,
        since: Instant,
        check_after: Duration,
        next: &Next,
        now: Instant,
    ) -> Turn {
        let Tables {
            record,
            waiting,
            parents,
            ..
        } = &*tables;
        let is_moving = |id| {
            record.get(id).is_some_and(|it| {
                it.state != State::Refused
                    || parents.get(it.parent).is_some_and(|it| it.running > 0)
            })
        };
        let wait = match waiting.blockers_of(self.id).any(is_moving) {
            true => check_after,
            false => times::STALLED_CHECK,
        };
        let check_at = next.due.max(since + next.leave_time(wait, since));
        if now < check_at && waiting.blockers_of(self.id).next().is_some() {
            return Turn::Later(check_at.min(now + next_look(next, now - since)));
        }
        self.checks = self.checks.saturating_add((now >= check_at).into());
        self.release(tables, now);
        Turn::Now
    }
}

/// When a call that has `waited` for others looks at them again. A no-wait call cannot be woken, so
/// it looks often. Any other looks only in case it waits for a no-wait call that was abandoned.
fn next_look(next: &Next, waited: Duration) -> Duration {
    match next.latest {
        Some(_) => (waited / 2).max(times::LONGEST_LOOK),
        None => (waited / 8).clamp(times::SHORTEST_LOOK, times::LONGEST_LOOK),
    }
}
