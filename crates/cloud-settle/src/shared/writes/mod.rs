//! The writes that a client has under way, and the order that the cloud's refusals put them in.
//!
//! Nothing waits until the cloud has refused it. A refused write then waits in one of two ways:
//! for the calls that write a resource which it names, or in the queue of its busy parent.

mod leases;
mod parents;
mod queue;
mod registry;
mod suspects;
mod turn;
mod write;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cloud_settle_core::times;
use cloud_settle_core::{Action, Cause, Event, Machine, Mentions, Payload, Purpose, Reason, Scope};
use tokio::sync::Notify;
use tokio::time::Instant;

use self::leases::{Fingerprint, Leases};
use self::parents::Parents;
use self::registry::{Entry, Registry, State};
use self::turn::CallId;
pub(crate) use self::turn::{Next, Turn};
use self::write::{Activity, Write};
use super::{Jitter, lock};

#[derive(Default)]
pub(super) struct Writes {
    tables: Mutex<Tables>,
    hasher: RandomState,
}

#[derive(Default)]
struct Tables {
    registry: Registry,
    parents: Parents,
    leases: Leases,
    /// How many writes have been made.
    count: u64,
}

/// One invocation of a write. Dropping it gives up all that the write holds.
pub(crate) struct Writer<'a> {
    tables: &'a Mutex<Tables>,
    /// Nothing, once the invocation has ended.
    write: Option<Box<Write>>,
    /// Only a call that is made in steps has one.
    fingerprint: Option<Fingerprint>,
}

impl Writes {
    /// Registers a write, or finds it again if it `has_steps` and this is not the first.
    pub(super) fn begin(
        &self,
        machine: &Machine<'_>,
        parent: Option<Scope>,
        has_steps: bool,
        jitter: Jitter,
        now: Instant,
    ) -> Writer<'_> {
        let call = machine.call();
        let fingerprint = match call.body {
            Payload::Bytes(body) if has_steps => {
                Some(self.hasher.hash_one((call.method, call.url, body)))
            }
            _ => None,
        };
        let entry = machine.resources().target().map(|target| Entry {
            target,
            parent,
            label: call.to_string().into(),
            state: State::Pending,
            operation: None,
        });
        let mut tables = lock(&self.tables);
        tables.expire_leases(now);
        let write = match fingerprint.and_then(|it| tables.leases.take(it)) {
            Some(write) => tables.set_absence(write, None, now),
            None => tables.add(entry, parent, jitter),
        };
        Writer {
            tables: &self.tables,
            write: Some(write),
            fingerprint,
        }
    }
}

impl Tables {
    fn add(&mut self, entry: Option<Entry>, parent: Option<Scope>, jitter: Jitter) -> Box<Write> {
        self.count += 1;
        let id = CallId(self.count);
        if let Some(entry) = entry {
            self.registry.add(id, entry);
        }
        if let Some(parent) = parent {
            self.parents.enter(parent);
        }
        Box::new(Write::new(id, parent, jitter))
    }

    fn remove(&mut self, write: &mut Write, has_succeeded: bool, now: Instant) {
        let activity = if has_succeeded {
            Activity::Finishing
        } else {
            Activity::Idle
        };
        write.set_activity(self, activity, now);
        write.release(self, now);
        self.registry.finish(write.id, has_succeeded, now);
        if let Some(parent) = write.parent {
            self.parents.exit(parent);
        }
    }

    fn set_absence(
        &mut self,
        write: Box<Write>,
        back_at: Option<Instant>,
        now: Instant,
    ) -> Box<Write> {
        if let Some(parent) = self.parents.get_mut(write.parent) {
            parent.tell_queue(now, |queue| queue.set_absence(write.id, back_at, now));
        }
        write
    }

    /// Keeps a no-wait write for its next step, which is due after `wait`.
    fn suspend(&mut self, mut write: Box<Write>, key: Fingerprint, wait: Duration, now: Instant) {
        if write.activity == Activity::Sending {
            write.set_activity(self, Activity::Idle, now);
        }
        let back_at = now + wait.min(times::LONGEST_LEASE);
        let write = self.set_absence(write, Some(back_at), now);
        if let Some(mut replaced) = self.leases.insert(key, write, back_at + times::LEASE) {
            self.remove(&mut replaced, false, now);
        }
    }

    fn expire_leases(&mut self, now: Instant) {
        while let Some(mut write) = self.leases.take_expired(now) {
            self.remove(&mut write, false, now);
        }
    }
}

impl Writer<'_> {
    /// Whether other calls are waiting for this one.
    pub(super) fn is_awaited(&self) -> bool {
        self.write.as_ref().is_some_and(|write| {
            let tables = lock(self.tables);
            let parent = tables.parents.get(write.parent);
            parent.is_some_and(|it| it.waiting_besides(write.id) > 0)
                || tables.registry.dependents_of(write.id).next().is_some()
        })
    }

    /// Learns from what the machine made of its last input.
    pub(super) fn observe(
        &mut self,
        event: Option<Event>,
        action: &Action,
        next: Option<Next>,
        now: Instant,
    ) {
        let Some(mut write) = self.write.take() else {
            return;
        };
        let tables = &mut *lock(self.tables);
        let activity = match action {
            Action::Finish(Ok(it)) => return tables.remove(&mut write, it.refusal.is_none(), now),
            Action::Finish(Err(failure)) => {
                return match failure.pending.zip(self.fingerprint) {
                    Some(((_, wait), key)) => tables.suspend(write, key, wait, now),
                    None => tables.remove(&mut write, false, now),
                };
            }
            Action::Ask(_) => Activity::Idle,
            Action::Send(request) => activity(request.purpose, now),
            Action::Wait(wait) => activity(wait.purpose, now),
        };
        write.set_activity(tables, activity, now);
        match (event, next) {
            (Some(Event::Busy), Some(next)) => write.on_busy(tables, &next, now),
            (Some(Event::Refused), _) => {
                write.release(tables, now);
                tables.registry.set_state(write.id, State::Refused);
            }
            (Some(Event::Throttled { .. }), _) => write.release(tables, now),
            _ => {}
        }
        self.write = Some(write);
    }

    /// Takes note that the write itself is about to leave.
    pub(crate) fn on_send(&mut self, now: Instant) {
        if let Some(write) = &mut self.write {
            write.set_activity(&mut lock(self.tables), Activity::Sending, now);
        }
    }

    /// Takes note of the operation that the write has started.
    pub(crate) fn on_accepted(&self, operation: Scope) {
        if let Some(write) = &self.write {
            lock(self.tables)
                .registry
                .set_operation(write.id, operation);
        }
    }

    /// Looks for calls that explain a refusal. It also gives the number of writes made so far.
    pub(crate) fn find_cause(
        &mut self,
        mentions: &Mentions,
        sent_at: Instant,
        now: Instant,
    ) -> (Cause, u64) {
        let tables = &mut *lock(self.tables);
        tables.expire_leases(now);
        let cause = (self.write.as_mut()).map(|it| it.find_cause(tables, mentions, sent_at, now));
        (cause.unwrap_or(Cause::Unknown), tables.count)
    }

    /// Whether other calls have a say in when the next request is made.
    pub(crate) fn is_held(&self) -> bool {
        self.write.as_ref().is_some_and(|it| it.is_held())
    }

    /// When the next request may be made. If that is later, this also says why, and names the call
    /// that is waited for.
    pub(crate) fn turn(&mut self, next: &Next, now: Instant) -> (Turn, Reason, Option<Arc<str>>) {
        let Some(write) = &mut self.write else {
            return (Turn::OnSchedule, Reason::Queued, None);
        };
        let tables = &mut *lock(self.tables);
        tables.expire_leases(now);
        let turn = write.turn(tables, next, now);
        let (reason, awaited) = write.explain(tables);
        (turn, reason, awaited)
    }

    /// Is notified when the answer of [`Self::turn`] may have changed.
    pub(crate) fn signal(&mut self) -> Arc<Notify> {
        (self.write.as_mut()).map_or_else(Arc::default, |it| it.signal().clone())
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        if let Some(write) = &mut self.write {
            lock(self.tables).remove(write, false, Instant::now());
        }
    }
}

fn activity(purpose: Purpose, now: Instant) -> Activity {
    match purpose {
        Purpose::Poll => Activity::Running(now),
        Purpose::Read => Activity::Finishing,
        Purpose::Call | Purpose::Watch | Purpose::Check => Activity::Idle,
    }
}
