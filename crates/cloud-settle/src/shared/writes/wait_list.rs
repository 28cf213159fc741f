//! Which calls wait for which, and how each is woken.
//!
//! Every wait for another call goes through here: for a dependency, for a turn, and in a queue.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tokio::sync::Notify;

use super::turn::CallId;

type Pairs = BTreeSet<(CallId, CallId)>;

#[derive(Default)]
pub(super) struct WaitList {
    /// A call has one from its first wait until it ends.
    signals: BTreeMap<CallId, Arc<Notify>>,
    /// Each call that waits, with each call that it waits for.
    blockers: Pairs,
    /// The same pairs the other way round.
    dependents: Pairs,
}

impl WaitList {
    /// What a call waits on. A wake-up that comes before the wait is not lost.
    pub(super) fn signal(&mut self, id: CallId) -> Arc<Notify> {
        self.signals.entry(id).or_default().clone()
    }

    pub(super) fn wake(&self, id: CallId) {
        if let Some(signal) = self.signals.get(&id) {
            signal.notify_one();
        }
    }

    pub(super) fn wake_dependents_of(&self, id: CallId) {
        linked(&self.dependents, id).for_each(|it| self.wake(it));
    }

    pub(super) fn wait_for(&mut self, id: CallId, blocker: CallId) {
        self.blockers.insert((id, blocker));
        self.dependents.insert((blocker, id));
    }

    pub(super) fn stop_waiting(&mut self, id: CallId) {
        for blocker in Vec::from_iter(self.blockers_of(id)) {
            self.blockers.remove(&(id, blocker));
            self.dependents.remove(&(blocker, id));
        }
    }

    /// Takes note that a call is over, and wakes those that waited for it.
    pub(super) fn finish(&mut self, id: CallId) {
        self.stop_waiting(id);
        self.wake_dependents_of(id);
        for dependent in Vec::from_iter(linked(&self.dependents, id)) {
            self.blockers.remove(&(dependent, id));
            self.dependents.remove(&(id, dependent));
        }
        self.signals.remove(&id);
    }

    /// The calls that `id` waits for, oldest first.
    pub(super) fn blockers_of(&self, id: CallId) -> impl Iterator<Item = CallId> {
        linked(&self.blockers, id)
    }

    pub(super) fn is_awaited(&self, id: CallId) -> bool {
        linked(&self.dependents, id).next().is_some()
    }

    /// Whether `waiter` waits for `id`, directly or through others.
    ///
    /// This searches from both ends in turn, and stops when either side runs out. So a call that
    /// joins the end of a long chain does not walk the chain.
    pub(super) fn waits_for(&self, waiter: CallId, id: CallId) -> bool {
        let mut steps = reached(&self.blockers, waiter).zip(reached(&self.dependents, id));
        steps.any(|(blocker, dependent)| blocker == id || dependent == waiter)
    }
}

fn linked(pairs: &Pairs, id: CallId) -> impl Iterator<Item = CallId> {
    let range = pairs.range((id, CallId::FIRST)..=(id, CallId::LAST));
    range.map(|(_, other)| *other)
}

/// Each call that can be reached from `start`, once.
fn reached(pairs: &Pairs, start: CallId) -> impl Iterator<Item = CallId> {
    let (mut seen, mut open) = (BTreeSet::new(), vec![linked(pairs, start)]);
    std::iter::from_fn(move || {
        loop {
            match open.last_mut()?.next() {
                Some(id) if seen.insert(id) => {
                    open.push(linked(pairs, id));
                    return Some(id);
                }
                Some(_) => {}
                None => drop(open.pop()),
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_waits_for_all_that_its_blockers_wait_for_until_one_between_them_ends() {
        let mut list = WaitList::default();
        for (id, blocker) in [(1, 7), (1, 8), (1, 2), (2, 3), (3, 4), (5, 4), (6, 4)] {
            list.wait_for(CallId(id), CallId(blocker));
        }
        assert!(list.waits_for(CallId(1), CallId(4)));
        assert!(!list.waits_for(CallId(4), CallId(1)) && !list.waits_for(CallId(5), CallId(3)));

        list.finish(CallId(3));
        assert!(!list.waits_for(CallId(1), CallId(4)) && !list.is_awaited(CallId(3)));
    }
}
