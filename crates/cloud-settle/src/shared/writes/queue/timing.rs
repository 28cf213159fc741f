//! When each member of a queue may send.

use std::time::Duration;

use cloud_settle_core::times;
use tokio::time::Instant;

use super::{Head, Queue, SECOND};
use crate::shared::Jitter;
use crate::shared::writes::turn::{CallId, Next, Turn};

impl Queue {
    /// When a member may make its next request. If its refusal named an operation of ours, it
    /// `is_behind_ours`, and has no reason to try while one runs.
    pub(in crate::shared::writes) fn turn(
        &mut self,
        id: CallId,
        next: &Next,
        is_behind_ours: bool,
        jitter: Jitter,
        now: Instant,
    ) -> Turn {
        self.elect(now);
        let is_head = self.head.as_ref().is_some_and(|it| it.id == id);
        let turn = match self.members.get(id) {
            Some(member) if member.has_turn => Turn::OnSchedule,
            _ if is_head && is_behind_ours && self.limit == Some(self.running) => {
                Turn::Later(now + times::QUEUE_SLEEP)
            }
            _ if is_head => self.turn_of_head(next, now),
            _ => Turn::Later(
                self.next_election(id)
                    .filter(|_| next.latest.is_some())
                    .unwrap_or(now + times::QUEUE_SLEEP),
            ),
        };
        // A call that must wait for long does so outside the queue.
        let is_idle_head = is_head && turn == Turn::OnSchedule && self.limit.is_none();
        if next.not_before > now + times::QUEUE_PAUSE
            || (is_idle_head && !next.is_watch && next.due > now + times::QUEUE_PAUSE)
        {
            self.leave(id, now);
            return Turn::OnSchedule;
        }
        let patience = match self.running {
            0 => times::QUEUE_STALL,
            _ if is_behind_ours => times::LONGEST_CHECK,
            _ => times::QUEUE_PROBE,
        };
        let turn = match turn {
            Turn::Later(at) => self.check_for_stall(id, at, patience, next, jitter, now),
            turn => turn,
        };
        if let Some(member) = self.members.get(id) {
            member.has_turn |= turn == Turn::Now;
        }
        turn
    }

    fn turn_of_head(&self, next: &Next, now: Instant) -> Turn {
        let Some(Head {
            since, was_refused, ..
        }) = self.head
        else {
            return Turn::OnSchedule;
        };
        let (at, then) = match self.limit {
            Some(limit) if self.running < limit => (self.backoff.1, Turn::Now),
            // The end of an operation of ours is the signal, so the head need hardly try.
            Some(_) if was_refused && !next.is_watch => {
                (since + times::QUEUE_PAUSE, Turn::OnSchedule)
            }
            _ if was_refused => (now, Turn::OnSchedule),
            Some(limit) if self.running == limit => (since + times::QUEUE_PROBE, Turn::Now),
            // Either the limit is too low, or an operation has ended and has not been seen to.
            Some(_) => (since + times::QUEUE_RECOUNT, Turn::Now),
            None if self.accepted > 0 => (now, Turn::Now),
            None => (self.backoff.1, Turn::OnSchedule),
        };
        if now < at { Turn::Later(at) } else { then }
    }

    /// Lets a member that would wait until `at` try out of turn, if nothing has moved for long.
    /// The time between its checks doubles, so that a long queue costs little.
    fn check_for_stall(
        &mut self,
        id: CallId,
        at: Instant,
        patience: Duration,
        next: &Next,
        jitter: Jitter,
        now: Instant,
    ) -> Turn {
        let still_for = now - self.moved_at;
        let Some(member) = self.members.get(id) else {
            return Turn::OnSchedule;
        };
        let (check_at, interval) = match member.check {
            Some((check_at, interval)) if now < check_at => (check_at, interval),
            last => {
                let interval = last.map_or(jitter.lengthen(times::QUEUE_STALL), |(_, it)| {
                    it.saturating_mul(2)
                });
                let interval = next.leave_time(interval, now).min(times::QUEUE_SLEEP);
                let is_stalled = last.is_some() && still_for >= next.leave_time(patience, now);
                member.check = Some((now + interval, interval));
                if is_stalled && now >= next.due {
                    return Turn::Now;
                }
                (now + interval, interval)
            }
        };
        Turn::Later(match next.latest {
            Some(_) => at.min(check_at),
            None if self.took.is_some() => at.min(now + self.estimate(id, now)),
            None => at.min(now + self.estimate(id, now).min(interval)),
        })
    }

    /// The time until a member's turn, if each operation takes as long as the last.
    fn estimate(&self, id: CallId, now: Instant) -> Duration {
        let age = now - self.moved_at;
        let each = self.took.unwrap_or(age).max(times::QUEUE_RECOUNT);
        let left = each
            .checked_sub(age)
            .unwrap_or_default()
            .max((age / 16).clamp(2 * SECOND, times::QUEUE_PAUSE));
        if self.head.as_ref().is_some_and(|it| it.id == id) {
            // To be late is worse than to be early, now that the others wait for this call.
            return (left * 2 / 3).clamp(2 * SECOND, times::LONGEST_LOOK);
        }
        let rounds = self.members.position(id).max(1) as u32 / self.limit.unwrap_or(1);
        (left + each.saturating_mul(rounds).mul_f64(0.9)).min(times::LONGEST_ESTIMATE)
    }

    /// When the member that would take over from an absent head must look whether it has come.
    fn next_election(&mut self, id: CallId) -> Option<Instant> {
        let back_at = self.members.get(self.head.as_ref()?.id)?.back_at?;
        (self.members.first_present() == Some(id)).then_some(back_at + times::QUEUE_GRACE)
    }
}
