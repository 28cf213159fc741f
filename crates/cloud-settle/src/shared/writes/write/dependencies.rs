//! Waiting for the calls of ours that explain a refusal.

use std::time::Duration;

use cloud_settle_core::times;
use cloud_settle_core::{Cause, Mentions};
use tokio::time::Instant;

use super::{Hold, Write};
use crate::shared::writes::registry::State;
use crate::shared::writes::turn::{Next, Turn};
use crate::shared::writes::{Tables, suspects};

const MINUTE: Duration = Duration::from_secs(60);
/// How many more attempts a write gets when the call that it needs is waiting for it. They last
/// long enough for that call to try again.
const ATTEMPTS_IN_CYCLE: u8 = 7;

impl Write {
    /// Looks for calls of ours that explain a refusal, and starts to wait for them.
    pub(in crate::shared::writes) fn find_cause(
        &mut self,
        tables: &mut Tables,
        mentions: &Mentions,
        sent_at: Instant,
        now: Instant,
    ) -> Cause {
        let Some(found) = suspects::find(&tables.registry, self.id, mentions, sent_at) else {
            return Cause::Unknown;
        };
        self.is_behind_sibling = found.names_sibling;
        if !found.blockers.is_empty() {
            self.release(tables, now);
            for blocker in found.blockers {
                tables.registry.wait_for(self.id, blocker, self.signal());
            }
            let is_presumed = mentions.refusal.is_busy
                && !mentions.refusal.is_final
                && !found.is_named
                && !found.names_sibling;
            let check_after = match is_presumed {
                true => times::LONGEST_CHECK.min(times::FIRST_CHECK * (1 << self.checks.min(4))),
                false => times::LONGEST_CHECK,
            };
            let check_after = self.jitter.lengthen(check_after);
            self.hold = Hold::Calls {
                since: now,
                check_after,
            };
            tables.registry.set_state(self.id, State::Pending);
            return Cause::OwnCall;
        }

        // An operation is not run again merely because a sibling ran beside it.
        let may_be_sibling = mentions.refusal.is_busy
            || found.names_sibling
            || (mentions.refusal.is_final && mentions.refusal.is_immediate);
        let parent = tables.parents.get(self.parent).filter(|_| may_be_sibling);
        let overlaps = |(id, at)| id != self.id && at > sent_at;
        if parent.is_some_and(|it| it.running > 0 || it.last_change.is_some_and(overlaps)) {
            return Cause::OwnSibling;
        }
        // The cloud may have accepted a sibling whose response has yet to arrive.
        let may_have_lost_a_race = parent.is_some_and(|it| it.sending > 0) && self.excuses == 0;
        let is_excused =
            may_have_lost_a_race || (found.has_cycle && self.excuses < ATTEMPTS_IN_CYCLE);
        if !found.has_recent && !is_excused {
            return Cause::Unknown;
        }
        self.excuses += u8::from(is_excused);
        if mentions.refusal.is_busy || may_have_lost_a_race {
            return Cause::OwnSibling;
        }
        self.release(tables, now);
        tables.registry.set_state(self.id, State::Refused);
        Cause::OwnCall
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
            registry, parents, ..
        } = &*tables;
        let is_moving = |id| {
            registry.get(id).is_some_and(|it| {
                it.state != State::Refused
                    || parents.get(it.parent).is_some_and(|it| it.running > 0)
            })
        };
        let wait = match registry.blockers_of(self.id).any(is_moving) {
            true => check_after,
            false => MINUTE,
        };
        let check_at = next.due.max(since + next.leave_time(wait, since));
        if now < check_at && registry.blockers_of(self.id).next().is_some() {
            // A no-wait call cannot be signalled, so it looks more often.
            let look = match next.latest {
                Some(_) => MINUTE,
                None => ((now - since) / 8).clamp(Duration::from_secs(5), MINUTE),
            };
            return Turn::Later(check_at.min(now + look));
        }
        self.checks = self.checks.saturating_add((now >= check_at).into());
        self.release(tables, now);
        Turn::Now
    }
}
