//! What the driver of one write tells the record, and asks of it.

use std::sync::{Arc, Mutex};

use cloud_settle_core::{Action, Cause, Event, Hints, Purpose, Reason, Resources, Scope};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::leases::Fingerprint;
use super::record::State;
use super::write::{Activity, Write};
use super::{Next, Refused, Tables, Turn};
use crate::shared::lock;

/// One invocation of a write. Dropping it gives up all that the write holds.
pub(crate) struct Writer<'a> {
    tables: &'a Mutex<Tables>,
    /// Nothing, once the invocation has ended.
    write: Option<Box<Write>>,
    /// Only a call that is made in steps has one.
    fingerprint: Option<Fingerprint>,
}

/// Why a write may not make its next request yet.
pub(crate) struct Held {
    pub(crate) reason: Reason,
    /// The method and URL of the call that it waits for.
    pub(crate) awaited: Option<Arc<str>>,
    /// Is notified when the answer may have changed.
    pub(crate) signal: Arc<Notify>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        tables: &'a Mutex<Tables>,
        write: Box<Write>,
        fingerprint: Option<Fingerprint>,
    ) -> Self {
        let write = Some(write);
        Self {
            tables,
            write,
            fingerprint,
        }
    }

    /// What the record says of this write. Only a response can raise a question about earlier ones.
    pub(in crate::shared) fn hints(
        &self,
        resources: &Resources<'_>,
        is_response: bool,
        now: Instant,
    ) -> Option<Hints> {
        let (write, tables) = (self.write.as_ref()?, lock(self.tables));
        let (entry, parent) = (
            tables.record.get(write.id)?,
            tables.parents.get(write.parent),
        );
        let earlier = || {
            (tables.record).earlier_write(
                entry.target.identity,
                write.id,
                || resources.parents(),
                now,
            )
        };
        let may_be_repeated = entry.state != State::Accepted;
        let children = may_be_repeated.then(|| resources.children_key()).flatten();
        Some(Hints {
            children: children
                .map(|key| tables.record.child_writes(key, write.id))
                .unwrap_or_default(),
            is_awaited: tables.waiting.is_awaited(write.id)
                || parent.is_some_and(|it| it.waiting_besides(write.id) > 0),
            is_overtaken: entry.is_overtaken,
            follows_failure: is_response && tables.record.has_failure(entry.target.identity),
            earlier: is_response.then(earlier).flatten(),
            ..Hints::default()
        })
    }

    /// Learns from what the machine made of its last input.
    pub(in crate::shared) fn observe(
        &mut self,
        resources: &Resources<'_>,
        (event, action): (Option<Event>, &Action),
        next: Option<Next>,
        now: Instant,
    ) {
        let Some(mut write) = self.write.take() else {
            return;
        };
        let activity = match action {
            Action::Finish(Ok(finished)) if finished.refusal.is_none() => {
                let target = lock(self.tables)
                    .record
                    .get(write.id)
                    .map(|it| it.target.clone());
                // The response is parsed outside the lock.
                if let Some(mut target) = target {
                    resources.learn(&mut target, &finished.response, finished.report.elapsed());
                    lock(self.tables)
                        .record
                        .change(write.id, |it| it.target = target);
                }
                return lock(self.tables).finish(&mut write, Some(State::Succeeded(now)), now);
            }
            Action::Finish(Ok(_)) => return lock(self.tables).fail(&mut write, false, now),
            Action::Finish(Err(failure)) => {
                let has_effect = failure.may_have_taken_effect;
                return match failure.pending.zip(self.fingerprint) {
                    Some(((_, wait), key)) => lock(self.tables).suspend(write, key, wait, now),
                    None => lock(self.tables).fail(&mut write, has_effect, now),
                };
            }
            Action::Ask(_) => Activity::Idle,
            Action::Send(request) => activity(request.purpose, now),
            Action::Wait(wait) => activity(wait.purpose, now),
        };
        let tables = &mut *lock(self.tables);
        write.set_activity(tables, activity, now);
        match (event, next) {
            (Some(Event::Busy), Some(next)) => write.on_busy(tables, &next, now),
            (Some(Event::Refused { is_in_doubt }), _) => {
                if is_in_doubt {
                    tables.overtake(write.id, true);
                }
                write.release(tables, now);
                tables.set_refused(write.id);
            }
            (Some(Event::Throttled { .. }), _) => write.release(tables, now),
            _ => {}
        }
        self.write = Some(write);
    }

    /// Takes note that the write itself is about to leave.
    pub(crate) fn on_send(&mut self, now: Instant) {
        if let Some(write) = &mut self.write {
            let tables = &mut *lock(self.tables);
            write.set_activity(tables, Activity::Sending, now);
            tables.overtake(write.id, false);
        }
    }

    /// Takes note of the operation that the write has started.
    pub(crate) fn on_accepted(&self, operation: Scope) {
        if let Some(write) = &self.write {
            lock(self.tables).record.set_operation(write.id, operation);
        }
    }

    /// Looks for calls that explain a refusal. It also gives the number of writes made so far.
    pub(in crate::shared) fn find_cause(
        &mut self,
        refused: Refused<'_>,
        now: Instant,
    ) -> (Cause, u64) {
        let tables = &mut *lock(self.tables);
        tables.expire_leases(now);
        let cause = (self.write.as_mut()).map(|it| it.find_cause(tables, refused, now));
        (cause.unwrap_or(Cause::Unknown), tables.record.count)
    }

    /// Whether other calls have a say in when the next request is made.
    pub(crate) fn is_held(&self) -> bool {
        self.write.as_ref().is_some_and(|it| it.is_held())
    }

    /// When the next request may be made, and why not at once.
    pub(crate) fn turn(&mut self, next: &Next, now: Instant) -> Option<(Turn, Held)> {
        let (write, tables) = (self.write.as_mut()?, &mut *lock(self.tables));
        tables.expire_leases(now);
        let signal = tables.waiting.signal(write.id);
        let turn = write.turn(tables, next, now);
        let (reason, awaited) = write.explain(tables);
        Some((
            turn,
            Held {
                reason,
                awaited,
                signal,
            },
        ))
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if let Some(write) = &mut self.write {
            lock(self.tables).abandon(write, Instant::now());
        }
    }
}

fn activity(purpose: Purpose, now: Instant) -> Activity {
    match purpose {
        Purpose::Poll => Activity::Running(now),
        Purpose::Read => Activity::Finishing,
        Purpose::Call | Purpose::Watch | Purpose::Check | Purpose::Inspect => Activity::Idle,
    }
}
