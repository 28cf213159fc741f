//! Calls that one parent resource has refused as busy take turns, rather than each trying alone.
//!
//! Only the head of the queue sends. It does so when an operation of ours ends, or else on its own
//! schedule. A head that keeps being refused gives way, and if the queue stalls all the same, the
//! others try out of turn.

mod members;
mod timing;

use std::time::Duration;

use cloud_settle_core::times;
use tokio::time::Instant;

use self::members::Members;
use super::turn::{CallId, Next};

const SECOND: Duration = Duration::from_secs(1);

pub(super) struct Queue {
    members: Members,
    head: Option<Head>,
    /// How many operations of ours are running.
    running: u32,
    /// How many were running at the last refusal, if any were.
    limit: Option<u32>,
    /// Acceptances since then. Others' operations may have held the limit down, so it expires.
    accepted: u32,
    /// How many heads have given way since the last acceptance, and when the next may send.
    backoff: (u32, Instant),
    /// When a call was last accepted, or an operation last ended.
    moved_at: Instant,
    /// How long the last operation took.
    took: Option<Duration>,
    /// The members whose turn may have changed, until the wait list has woken them.
    pub(super) to_wake: Vec<CallId>,
}

struct Head {
    id: CallId,
    since: Instant,
    was_refused: bool,
}

impl Queue {
    pub(super) fn new(running: u32, now: Instant) -> Self {
        Self {
            members: Members::default(),
            head: None,
            running,
            limit: None,
            accepted: 0,
            backoff: (0, now),
            moved_at: now,
            took: None,
            to_wake: Vec::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn contains(&self, id: CallId) -> bool {
        self.members.contains(id)
    }

    /// A call has been refused as busy. It joins the queue, keeps its place, or gives way.
    pub(super) fn on_refusal(&mut self, id: CallId, next: &Next, now: Instant) {
        self.limit = (self.running > 0).then_some(self.running);
        self.accepted = 0;
        let head = Head {
            id,
            since: now,
            was_refused: true,
        };
        let Some(member) = self.members.get(id) else {
            self.members.add(id, next, false, now);
            self.head.get_or_insert(head);
            return;
        };
        member.has_turn = false;
        let knows_blocker = next.is_watch || self.running > 0;
        match self.head.as_ref().filter(|it| it.id == id) {
            Some(Head {
                was_refused: false, ..
            }) if knows_blocker => self.head = Some(head),
            Some(_) => {
                let (count, _) = self.backoff;
                let pause = times::QUEUE_PAUSE
                    .min(SECOND * (1 << count.min(4)))
                    .min(next.due - now);
                self.backoff = (count.saturating_add(1), now + pause);
                self.leave(id, now);
            }
            None => {}
        }
    }

    /// A call that gave way comes back, behind the others.
    pub(super) fn rejoin(&mut self, id: CallId, next: &Next, now: Instant) {
        self.members.add(id, next, true, now);
    }

    pub(super) fn leave(&mut self, id: CallId, now: Instant) {
        if self.members.remove(id) {
            self.head.take_if(|head| head.id == id);
            self.advance(now);
        }
    }

    /// A call of ours has been accepted, and `running` operations of ours now run.
    pub(super) fn on_acceptance(&mut self, id: CallId, running: u32, now: Instant) {
        (self.running, self.moved_at, self.backoff) = (running, now, (0, now));
        self.accepted = self.accepted.saturating_add(1);
        (self.limit).take_if(|limit| self.accepted >= limit.saturating_mul(2).max(4));
        // The head's refusal may have overtaken the news of the operation that caused it.
        if running > 0 && (self.head.as_ref()).is_some_and(|it| it.was_refused && it.id != id) {
            self.limit.get_or_insert(running);
        }
        self.members.remove(id);
        self.head.take_if(|head| head.id == id);
        self.advance(now);
    }

    /// An operation of ours has ended after `took`, or is no longer followed.
    pub(super) fn on_end(&mut self, running: u32, took: Duration, now: Instant) {
        (self.running, self.moved_at, self.took) = (running, now, Some(took));
        self.advance(now);
    }

    /// A no-wait call has left until `back_at`, or without that, is back.
    pub(super) fn set_absence(&mut self, id: CallId, back_at: Option<Instant>, now: Instant) {
        self.members.set_absence(id, back_at);
        if back_at.is_some() {
            self.advance(now);
        }
    }

    /// Chooses a head, unless there is one that is present or will be back in time.
    fn elect(&mut self, now: Instant) {
        let is_full = self.limit.is_some_and(|limit| self.running >= limit);
        let is_near = |back_at| {
            now < back_at + times::QUEUE_GRACE && (is_full || back_at <= now + times::QUEUE_PAUSE)
        };
        let head = self
            .head
            .as_ref()
            .and_then(|head| self.members.get(head.id));
        if head.is_none_or(|it| it.back_at.is_some_and(|at| !is_near(at))) {
            self.head = self.members.first(is_near).map(|id| Head {
                id,
                since: now,
                was_refused: false,
            });
            self.to_wake.extend(self.head.as_ref().map(|it| it.id));
        }
    }

    /// Wakes the members whose turn may have changed.
    fn advance(&mut self, now: Instant) {
        self.elect(now);
        let head = self.head.as_ref().map(|head| head.id);
        self.to_wake
            .extend(head.into_iter().chain(self.members.first_present()));
    }
}
