//! One write's standing among the others.

mod dependencies;

use std::sync::Arc;
use std::time::Duration;

use cloud_settle_core::{Reason, Scope};
use tokio::time::Instant;

use super::Tables;
use super::record::State;
use super::turn::{CallId, Next, Turn};
use crate::shared::Jitter;

pub(super) struct Write {
    pub(super) id: CallId,
    pub(super) parent: Option<Scope>,
    pub(super) activity: Activity,
    pub(super) was_accepted: bool,
    blocked_by: Blocker,
    /// Its last refusal named the operation of a sibling, so no attempt can work before that ends.
    is_behind_sibling: bool,
    jitter: Jitter,
    /// How many waits for another call have ended in an attempt to check on the cloud.
    checks: u8,
    /// How many more attempts it has had on weak evidence of a cause.
    extra_attempts: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    /// It has yet to be sent, or to be sent again.
    Idle,
    Sending,
    /// Its operation has been running since then.
    Running(Instant),
    /// Its work is done, and only reads are left.
    Finishing,
}

/// What keeps a write from being sent again.
#[derive(Clone, Copy)]
enum Blocker {
    Nothing,
    /// It is a create, and earlier creates of the same name come first.
    Turn,
    /// Its parent is busy.
    Queue,
    /// Other calls must finish first.
    Calls {
        since: Instant,
        check_after: Duration,
    },
}

impl Write {
    pub(super) fn new(
        id: CallId,
        parent: Option<Scope>,
        takes_turns: bool,
        jitter: Jitter,
    ) -> Self {
        Self {
            id,
            parent,
            activity: Activity::Idle,
            was_accepted: false,
            blocked_by: if takes_turns {
                Blocker::Turn
            } else {
                Blocker::Nothing
            },
            is_behind_sibling: false,
            jitter,
            checks: 0,
            extra_attempts: 0,
        }
    }

    pub(super) fn is_held(&self) -> bool {
        !matches!(self.blocked_by, Blocker::Nothing)
    }

    pub(super) fn set_activity(&mut self, tables: &mut Tables, activity: Activity, now: Instant) {
        use Activity::*;
        let (id, before) = (self.id, self.activity);
        if activity == before || matches!((before, activity), (Running(_), Running(_))) {
            return;
        }
        self.activity = activity;
        let is_accepted = matches!(
            (before, activity),
            (_, Running(_)) | (Idle | Sending, Finishing)
        );
        if let Some(parent) = tables.parents.get_mut(self.parent) {
            parent.sending += u32::from(activity == Sending);
            parent.sending -= u32::from(before == Sending);
            if let Running(since) = before {
                parent.on_end(&tables.waiting, now - since, now);
            }
            if is_accepted {
                parent.on_acceptance(&tables.waiting, id, activity != Finishing, now);
            } else if activity == Finishing {
                parent.last_change = Some((id, now));
            }
        }
        if is_accepted {
            self.was_accepted = true;
            self.release(tables, now);
            tables.record.set_state(id, State::Accepted);
            tables.overtake(id, true);
        } else if matches!(before, Running(_) | Finishing) && activity != Finishing {
            tables.set_refused(id);
        }
    }

    /// The parent has refused the write as busy.
    pub(super) fn on_busy(&mut self, tables: &mut Tables, next: &Next, now: Instant) {
        tables.set_refused(self.id);
        if let Some(parent) = tables.parents.get_mut(self.parent) {
            self.blocked_by = Blocker::Queue;
            parent.with_queue(&tables.waiting, now, |queue| {
                queue.on_refusal(self.id, next, now)
            });
        }
    }

    /// Ends whatever wait the write is in.
    pub(super) fn release(&mut self, tables: &mut Tables, now: Instant) {
        match (self.blocked_by, tables.parents.get_mut(self.parent)) {
            (Blocker::Queue, Some(parent)) => {
                parent.tell_queue(&tables.waiting, now, |it| it.leave(self.id, now))
            }
            (Blocker::Turn | Blocker::Calls { .. }, _) => tables.waiting.stop_waiting(self.id),
            _ => {}
        }
        self.blocked_by = Blocker::Nothing;
    }

    /// When the write may make its next request.
    pub(super) fn turn(&mut self, tables: &mut Tables, next: &Next, now: Instant) -> Turn {
        let is_overtaken = tables.record.get(self.id).is_some_and(|it| it.is_overtaken);
        if is_overtaken || next.latest.is_some_and(|latest| now >= latest) {
            self.release(tables, now);
            return Turn::Now;
        }
        let turn = match self.blocked_by {
            Blocker::Nothing => Turn::OnSchedule,
            Blocker::Turn => self.turn_among_creates(tables, next, now),
            Blocker::Queue => self.turn_in_queue(tables, next, now),
            Blocker::Calls { since, check_after } => {
                self.turn_after_calls(tables, since, check_after, next, now)
            }
        };
        match (turn, next.latest) {
            (Turn::Later(at), Some(latest)) => Turn::Later(at.min(latest)),
            _ => turn,
        }
    }

    /// Why the write is held, and the call that it waits for.
    pub(super) fn explain(&self, tables: &Tables) -> (Reason, Option<Arc<str>>) {
        let (reason, awaited) = match self.blocked_by {
            Blocker::Turn | Blocker::Calls { .. } => (
                Reason::Dependency,
                tables.waiting.blockers_of(self.id).next(),
            ),
            _ => {
                let parent = tables.parents.get(self.parent).filter(|it| it.running > 0);
                (Reason::Queued, parent.and_then(|it| it.newest))
            }
        };
        let entry = awaited.and_then(|id| tables.record.get(id));
        (reason, entry.and_then(|it| it.label.clone()))
    }

    fn turn_in_queue(&mut self, tables: &mut Tables, next: &Next, now: Instant) -> Turn {
        let Some(parent) = tables.parents.get_mut(self.parent) else {
            return Turn::OnSchedule;
        };
        parent.with_queue(&tables.waiting, now, |queue| {
            if !queue.contains(self.id) {
                // It has given way, and sits out its own back-off first.
                if now < next.due {
                    return Turn::OnSchedule;
                }
                queue.rejoin(self.id, next, now);
            }
            queue.turn(self.id, next, self.is_behind_sibling, self.jitter, now)
        })
    }
}
