//! The resources that our calls are writing or have just written, and which calls wait for which.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use cloud_settle_core::times;
use cloud_settle_core::{Scope, Target};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::turn::CallId;

/// The most finished writes that are remembered.
const MAX_FINISHED: usize = 256;
/// The most calls that one key gives.
const MAX_MATCHES: usize = 64;

#[derive(Default)]
pub(super) struct Registry {
    /// Boxed, because keys that only rise leave the tree's nodes half empty.
    entries: BTreeMap<CallId, Box<Entry>>,
    index: BTreeSet<(Scope, CallId)>,
    /// The writes that have succeeded, oldest first.
    finished: VecDeque<(Instant, CallId)>,
    /// Each call that waits, with each call that it waits for.
    blockers: BTreeSet<(CallId, CallId)>,
    /// The same pairs the other way round, each with the signal of the call that waits.
    dependents: BTreeMap<(CallId, CallId), Arc<Notify>>,
}

pub(super) struct Entry {
    pub(super) target: Target,
    pub(super) parent: Option<Scope>,
    /// The call's method and URL, without the query.
    pub(super) label: Arc<str>,
    pub(super) state: State,
    pub(super) operation: Option<Scope>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// It has yet to be accepted, and nothing but our own calls is known to be in its way.
    Pending,
    /// It is being refused for a reason that is none of ours.
    Refused,
    Accepted,
    Succeeded(Instant),
}

impl Registry {
    pub(super) fn add(&mut self, id: CallId, entry: Entry) {
        self.index.extend(entry.keys().map(|key| (key, id)));
        self.entries.insert(id, Box::new(entry));
    }

    pub(super) fn get(&self, id: CallId) -> Option<&Entry> {
        self.entries.get(&id).map(Box::as_ref)
    }

    pub(super) fn set_state(&mut self, id: CallId, state: State) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.state = state;
        }
    }

    /// Lets a call be found by the id of its operation.
    pub(super) fn set_operation(&mut self, id: CallId, key: Scope) {
        if let Some(entry) = self.entries.get_mut(&id) {
            if let Some(old) = entry.operation.replace(key) {
                self.index.remove(&(old, id));
            }
            self.index.insert((key, id));
        }
    }

    /// The calls that write what `key` names and are older than `before`, newest first.
    pub(super) fn find(
        &self,
        key: Scope,
        before: CallId,
    ) -> impl Iterator<Item = (CallId, &Entry)> {
        let ids = self.index.range((key, CallId::FIRST)..(key, before)).rev();
        ids.take(MAX_MATCHES)
            .filter_map(|(_, id)| Some((*id, self.get(*id)?)))
    }

    /// Takes note that a call is over, and wakes those that waited for it.
    pub(super) fn finish(&mut self, id: CallId, has_succeeded: bool, now: Instant) {
        self.stop_waiting(id);
        for dependent in Vec::from_iter(self.dependents_of(id)) {
            self.blockers.remove(&(dependent, id));
            if let Some(signal) = self.dependents.remove(&(id, dependent)) {
                signal.notify_one();
            }
        }
        if has_succeeded && self.entries.contains_key(&id) {
            self.set_state(id, State::Succeeded(now));
            self.finished.push_back((now, id));
        } else {
            self.remove(id);
        }
        while let Some(&(at, oldest)) = self.finished.front()
            && (self.finished.len() > MAX_FINISHED || at + times::RECENT < now)
        {
            self.finished.pop_front();
            self.remove(oldest);
        }
    }

    pub(super) fn wait_for(&mut self, id: CallId, blocker: CallId, signal: &Arc<Notify>) {
        self.blockers.insert((id, blocker));
        self.dependents.insert((blocker, id), signal.clone());
    }

    pub(super) fn stop_waiting(&mut self, id: CallId) {
        for blocker in Vec::from_iter(self.blockers_of(id)) {
            self.blockers.remove(&(id, blocker));
            self.dependents.remove(&(blocker, id));
        }
    }

    /// The calls that `id` waits for, oldest first.
    pub(super) fn blockers_of(&self, id: CallId) -> impl Iterator<Item = CallId> {
        let pairs = self
            .blockers
            .range((id, CallId::FIRST)..=(id, CallId::LAST));
        pairs.map(|(_, blocker)| *blocker)
    }

    pub(super) fn dependents_of(&self, id: CallId) -> impl Iterator<Item = CallId> {
        let pairs = self
            .dependents
            .range((id, CallId::FIRST)..=(id, CallId::LAST));
        pairs.map(|((_, dependent), _)| *dependent)
    }

    /// The calls that wait for `id`, directly or through others.
    pub(super) fn all_dependents_of(&self, id: CallId) -> BTreeSet<CallId> {
        let (mut found, mut open) = (BTreeSet::new(), vec![id]);
        while let Some(id) = open.pop() {
            open.extend(self.dependents_of(id).filter(|it| found.insert(*it)));
        }
        found
    }

    fn remove(&mut self, id: CallId) {
        if let Some(entry) = self.entries.remove(&id) {
            for key in entry.keys() {
                self.index.remove(&(key, id));
            }
        }
    }
}

impl Entry {
    fn keys(&self) -> impl Iterator<Item = Scope> {
        let Target { id, aliases, .. } = self.target;
        [id].into_iter().chain(aliases).chain(self.operation)
    }
}
