//! A client's record of its writes, and the waits that follow from it.
//!
//! The record orders the writes of one resource, explains refusals, and knows when a read lags.
//! A write waits only once the cloud has refused it: for the calls that write a resource which it
//! names, or in the queue of its busy parent. Creates and workflows also take turns.

mod causes;
mod leases;
mod parents;
mod queue;
mod record;
mod turn;
mod wait_list;
mod write;
mod writer;

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cloud_settle_core::{
    Cause, EarlierWrite, Machine, Moment, Payload, Resources, Scope, Target, times,
};
use tokio::time::Instant;

pub(crate) use self::causes::Refused;
use self::leases::{Fingerprint, Leases};
use self::parents::Parents;
use self::record::{Entry, Record, State};
use self::turn::CallId;
pub(crate) use self::turn::{Next, Turn};
use self::wait_list::WaitList;
use self::write::{Activity, Write};
pub(crate) use self::writer::Writer;
use super::{Jitter, lock};

#[derive(Default)]
pub(crate) struct Writes {
    tables: Arc<Mutex<Tables>>,
    hasher: RandomState,
}

#[derive(Default)]
struct Tables {
    record: Record,
    waiting: WaitList,
    parents: Parents,
    leases: Leases,
}

/// A place among the workflows on one resource, which run one at a time and in order. Dropping it
/// gives the place up.
pub(crate) struct Place {
    tables: Arc<Mutex<Tables>>,
    id: CallId,
}

impl Writes {
    /// Registers a write. One that `is_resumed` carries on where its last step left off.
    pub(super) fn begin(
        &self,
        machine: &Machine<'_>,
        parent: Option<Scope>,
        is_resumed: bool,
        jitter: Jitter,
        now: Instant,
    ) -> Writer<'_> {
        let call = machine.call();
        let fingerprint = match call.body {
            Payload::Bytes(body) if is_resumed || machine.options().no_wait => {
                Some(self.hasher.hash_one((call.method, call.url, body)))
            }
            _ => None,
        };
        let began = now.checked_sub(machine.now() - Moment::START);
        let mut entry = Entry::new(machine.resources().target(), began);
        (entry.parent, entry.label) = (parent, Some(call.to_string().into()));

        let tables = &mut *lock(&self.tables);
        tables.expire_leases(now);
        let mut leased = fingerprint.and_then(|it| tables.leases.take(it));
        // The same call made afresh is newer than any write between the two.
        if let Some(mut abandoned) = leased.take_if(|_| !is_resumed) {
            tables.abandon(&mut abandoned, now);
        }
        let write = match leased {
            Some(write) => tables.set_absence(write, None, now),
            None => {
                parent.inspect(|it| tables.parents.enter(*it));
                let takes_turns = machine.options().creates && machine.is_new_write();
                Box::new(Write::new(
                    tables.record.add(entry),
                    parent,
                    takes_turns,
                    jitter,
                ))
            }
        };
        Writer::new(&self.tables, write, fingerprint)
    }

    /// Takes a place behind the other workflows on the resource of this name.
    pub(crate) fn take_place(&self, resource: &str) -> Place {
        let id = lock(&self.tables)
            .record
            .add(Entry::new(Target::turn(resource), None));
        let tables = self.tables.clone();
        Place { tables, id }
    }

    /// How long ago we last wrote what `write` writes, if our writes have replaced this version of
    /// it. A read that shows that version is then lagging.
    pub(crate) fn since_replaced(&self, write: &Resources<'_>, version: Scope) -> Option<Duration> {
        let at = (lock(&self.tables).record).replaced_at(write.identity(), version);
        at.map(|it| it.elapsed())
    }

    /// What our calls have last done to the resource of a read.
    pub(crate) fn before_read(&self, read: &Resources<'_>, now: Instant) -> Option<EarlierWrite> {
        let identity = read.identity();
        (lock(&self.tables).record).earlier_write(identity, CallId::LAST, || read.parents(), now)
    }

    /// Takes note that a read has found its resource gone.
    pub(super) fn on_gone(&self, read: &Resources<'_>) {
        let identity = read.identity();
        lock(&self.tables).record.on_gone(identity);
    }

    /// Whether a write of ours explains why a read was refused.
    pub(super) fn explain_read(&self, refused: Refused<'_>) -> Cause {
        match causes::find(&lock(&self.tables), CallId::LAST, refused) {
            Some(found) if found.has_recent || !found.blockers.is_empty() => Cause::OwnCall,
            _ => Cause::Unknown,
        }
    }
}

impl Place {
    pub(crate) fn is_first(&self) -> bool {
        lock(&self.tables).record.turn_before(self.id).is_none()
    }

    /// Leaves in the record that this workflow has taken the resource from one content to another.
    pub(crate) fn record_change(&self, before: Scope, after: Scope) {
        lock(&self.tables).record.change(self.id, |it| {
            (it.target.version_before, it.target.version_after) = (Some(before), Some(after));
        });
    }

    /// How long ago an earlier workflow last changed the resource, if they have replaced this content.
    pub(crate) fn since_replaced(&self, content: Scope) -> Option<Duration> {
        let record = &lock(&self.tables).record;
        let at = record.replaced_at(record.get(self.id)?.target.identity, content);
        at.map(|it| it.elapsed())
    }

    /// Returns once no earlier workflow on the resource is left.
    pub(crate) async fn wait(&self) {
        loop {
            let signal = {
                let Tables {
                    record, waiting, ..
                } = &mut *lock(&self.tables);
                let Some(blocker) = record.turn_before(self.id) else {
                    return;
                };
                waiting.wait_for(self.id, blocker);
                waiting.signal(self.id)
            };
            signal.notified().await;
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let tables = &mut *lock(&self.tables);
        let (entry, now) = (tables.record.get(self.id), Instant::now());
        let change = entry.and_then(|it| it.target.version_after);
        (tables.record).finish(self.id, change.map(|_| State::Succeeded(now)), now);
        tables.waiting.finish(self.id);
    }
}

impl Tables {
    /// Ends a write. Without a `state`, it has had no effect.
    fn finish(&mut self, write: &mut Write, state: Option<State>, now: Instant) {
        let activity = match state {
            Some(State::Succeeded(_)) => Activity::Finishing,
            _ => Activity::Idle,
        };
        write.set_activity(self, activity, now);
        write.release(self, now);
        self.record.finish(write.id, state, now);
        self.waiting.finish(write.id);
        if let Some(parent) = write.parent {
            self.parents.exit(parent);
        }
    }

    /// Ends a write with an error.
    fn fail(&mut self, write: &mut Write, has_effect: bool, now: Instant) {
        if has_effect {
            self.overtake(write.id, true);
        }
        let state = match has_effect {
            true => Some(State::InDoubt),
            false => write.was_accepted.then_some(State::Failed),
        };
        self.finish(write, state, now);
    }

    /// Ends a write that has not said how it went.
    fn abandon(&mut self, write: &mut Write, now: Instant) {
        if write.activity == Activity::Sending {
            self.overtake(write.id, true);
        }
        let was_sent = self.record.get(write.id).is_some_and(|it| it.was_sent);
        self.finish(write, was_sent.then_some(State::InDoubt), now);
    }

    /// Notes that a write has been sent, and wakes the older ones that are now not to be.
    fn overtake(&mut self, id: CallId, may_have_effect: bool) {
        for older in self.record.overtake(id, may_have_effect) {
            self.waiting.wake(older);
        }
    }

    /// Notes that a write is refused, so that the calls which wait for it cease to count on it.
    fn set_refused(&mut self, id: CallId) {
        if self
            .record
            .get(id)
            .is_some_and(|it| it.state != State::Refused)
        {
            self.record.set_state(id, State::Refused);
            self.waiting.wake_dependents_of(id);
        }
    }

    fn set_absence(
        &mut self,
        write: Box<Write>,
        back_at: Option<Instant>,
        now: Instant,
    ) -> Box<Write> {
        if let Some(parent) = self.parents.get_mut(write.parent) {
            parent.tell_queue(&self.waiting, now, |queue| {
                queue.set_absence(write.id, back_at, now)
            });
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
            self.abandon(&mut replaced, now);
        }
    }

    fn expire_leases(&mut self, now: Instant) {
        while let Some(mut write) = self.leases.take_expired(now) {
            self.abandon(&mut write, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn workflows_on_one_resource_go_in_order_even_if_one_gives_up_its_place() {
        let writes = Writes::default();
        let [first, second, third] = ["a"; 3].map(|it| writes.take_place(it));
        assert!(first.is_first() && writes.take_place("b").is_first());
        {
            let mut wait = Box::pin(third.wait());
            assert!((&mut wait).now_or_never().is_none());
            drop(second);
            assert!((&mut wait).now_or_never().is_none());
            drop(first);
            assert!(wait.now_or_never().is_some());
        }
        drop(third);
        assert!(writes.take_place("a").is_first());
    }
}
