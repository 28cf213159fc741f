//! The writes that a client has in flight, and those that it has lately finished.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use cloud_settle_core::{Change, ChildWrite, EarlierWrite, Identity, Scope, Target, times};
use tokio::time::Instant;

use super::turn::CallId;

/// The most finished writes that are remembered.
const MAX_FINISHED: usize = 1024;
/// The most calls that one key gives.
const MAX_MATCHES: usize = 64;

#[derive(Default)]
pub(super) struct Record {
    /// Boxed, because keys that only rise leave the tree's nodes half empty.
    entries: BTreeMap<CallId, Box<Entry>>,
    index: BTreeSet<(Scope, CallId)>,
    /// The writes that took effect or may have, in the order in which they ended.
    finished: VecDeque<(Instant, CallId)>,
    /// How many entries have been made.
    pub(super) count: u64,
}

pub(super) struct Entry {
    pub(super) target: Target,
    pub(super) parent: Option<Scope>,
    /// The method and URL of an unfinished call, without the query.
    pub(super) label: Option<Arc<str>>,
    pub(super) state: State,
    /// When the call was first made. A resumed one may be older than the clock can say.
    pub(super) began: Option<Instant>,
    pub(super) was_sent: bool,
    /// A later write has been sent, which this one would undo.
    pub(super) is_overtaken: bool,
    operation: Option<Scope>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// It has yet to be accepted, and nothing but our own calls is known to be in its way.
    Pending,
    /// It is being refused for a reason that is none of ours.
    Refused,
    Accepted,
    Succeeded(Instant),
    /// The call has ended with an error, and may have taken effect.
    InDoubt,
    /// Its operation has failed, which has changed only the resource's state.
    Failed,
}

impl Record {
    pub(super) fn add(&mut self, mut entry: Entry) -> CallId {
        self.count += 1;
        let (id, target) = (CallId(self.count), &entry.target);
        // Only a call that is resumed can be older than one that is in the record.
        entry.is_overtaken = self.writes_of(target.identity).any(|(_, newer)| {
            let is_accepted = matches!(newer.state, State::Accepted | State::Succeeded(_));
            newer.began > entry.began
                && newer.was_sent
                && newer.target.change.overtakes(&target.change, is_accepted)
        });
        self.insert(id, Box::new(entry));
        id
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
        self.change(id, |entry| entry.operation = Some(key));
    }

    /// Changes an entry, and with it the keys under which it is found.
    pub(super) fn change(&mut self, id: CallId, change: impl FnOnce(&mut Entry)) {
        if let Some(mut entry) = self.remove(id) {
            change(&mut entry);
            self.insert(id, entry);
        }
    }

    /// Notes that a write has been sent, and gives the older ones that it has thereby overtaken.
    /// It `may_have_effect` if the server has accepted it, or if its outcome is unknown.
    pub(super) fn overtake(&mut self, id: CallId, may_have_effect: bool) -> Vec<CallId> {
        let Some(newer) = self.get(id) else {
            return Vec::new();
        };
        let older = self
            .writes_of(newer.target.identity)
            .filter(|(other, older)| {
                (older.began, *other) < (newer.began, id)
                    && older.is_running()
                    && !older.is_overtaken
                    && newer
                        .target
                        .change
                        .overtakes(&older.target.change, may_have_effect)
            });
        let overtaken: Vec<_> = older.map(|(id, _)| id).collect();
        for id in &overtaken {
            self.entries
                .entry(*id)
                .and_modify(|it| it.is_overtaken = true);
        }
        self.entries.entry(id).and_modify(|it| it.was_sent = true);
        overtaken
    }

    /// The calls that write what `key` names and are older than `before`, newest first. Those that
    /// have failed are left out.
    pub(super) fn find(
        &self,
        key: Scope,
        before: CallId,
    ) -> impl Iterator<Item = (CallId, &Entry)> {
        self.all(key, before)
            .filter(|(_, it)| it.state != State::Failed)
    }

    /// What the writes under `key` do to their parent, unless they succeeded before call `id` began.
    pub(super) fn child_writes(&self, key: Scope, id: CallId) -> Box<[ChildWrite]> {
        let began = self.get(id).and_then(|it| it.began);
        let writes = self
            .find(key, CallId::LAST)
            .filter(|(other, it)| match it.state {
                State::Succeeded(at) => (Some(at), *other) > (began, id),
                _ => it.was_sent,
            });
        writes
            .flat_map(|(_, it)| &it.target.children)
            .copied()
            .collect()
    }

    /// Whether a write of this resource has failed, or may have.
    pub(super) fn has_failure(&self, identity: Identity) -> bool {
        (self.all(identity.key(), CallId::LAST))
            .any(|(_, it)| matches!(it.state, State::Failed | State::InDoubt))
    }

    fn all(&self, key: Scope, before: CallId) -> impl Iterator<Item = (CallId, &Entry)> {
        let ids = self.index.range((key, CallId::FIRST)..(key, before)).rev();
        ids.take(MAX_MATCHES)
            .filter_map(|(_, id)| Some((*id, self.get(*id)?)))
    }

    /// The writes of exactly this resource, newest first.
    pub(super) fn writes_of(&self, identity: Identity) -> impl Iterator<Item = (CallId, &Entry)> {
        (self.find(identity.key(), CallId::LAST))
            .filter(move |(_, it)| it.target.identity == identity)
    }

    /// The call whose turn comes just before that of `id`. Creates of one name take turns, and so
    /// do workflows on one resource.
    pub(super) fn turn_before(&self, id: CallId) -> Option<CallId> {
        let own = &self.get(id)?.target;
        let mut earlier = self.find(own.identity.key(), id);
        let found = earlier.find(|(_, it)| it.is_running() && it.target.change == own.change);
        found.map(|(id, _)| id)
    }

    /// What the calls before `before` have last done to a resource that is inside `parents`.
    pub(super) fn earlier_write(
        &self,
        identity: Identity,
        before: CallId,
        parents: impl FnOnce() -> Vec<Scope>,
        now: Instant,
    ) -> Option<EarlierWrite> {
        let mut writes = self.writes_of(identity).filter(|(id, it)| {
            let has_succeeded = matches!(it.state, State::Succeeded(_));
            it.target.change == Change::Delete
                || (*id < before && has_succeeded && it.target.change != Change::Other)
        });
        let (id, last) = writes.find(|(id, _)| *id != before)?;
        let age = match last.state {
            State::Succeeded(at) => now - at,
            State::InDoubt => return None,
            _ => Default::default(),
        };
        if age > times::REMEMBERED || id > before {
            return None;
        }
        if last.target.change == Change::Delete {
            return Some(EarlierWrite::Deleted { age });
        }
        let is_deleted_since = |key| {
            (self.find(key, CallId::LAST))
                .any(|(other, it)| other > id && other != before && it.target.removes)
        };
        let (created, is_gone) = (
            last.target.created,
            parents()
                .into_iter()
                .chain(last.target.id)
                .any(is_deleted_since),
        );
        (!is_gone).then_some(EarlierWrite::Written { age, created })
    }

    /// When our last write of a resource ended, if our writes have replaced this version of it.
    pub(super) fn replaced_at(&self, identity: Identity, version: Scope) -> Option<Instant> {
        let succeeded = self
            .writes_of(identity)
            .filter_map(|(_, it)| match it.state {
                State::Succeeded(at) => Some((at, &it.target)),
                _ => None,
            });
        let mut succeeded = succeeded.peekable();
        let (at, newest) = *succeeded.peek()?;
        let is_replaced = newest.version_after? != version
            && succeeded
                .any(|(_, it)| [it.version_before, it.version_after].contains(&Some(version)));
        is_replaced.then_some(at)
    }

    /// Stops counting on the finished writes of a resource that a read has shown to be gone.
    pub(super) fn on_gone(&mut self, identity: Identity) {
        let written = self
            .writes_of(identity)
            .filter(|(_, it)| !it.is_running() && !it.target.removes);
        for id in Vec::from_iter(written.map(|(id, _)| id)) {
            self.set_state(id, State::InDoubt);
        }
    }

    /// Takes note that a call is over. Without a `state`, it has had no effect.
    pub(super) fn finish(&mut self, id: CallId, state: Option<State>, now: Instant) {
        match state.zip(self.entries.get_mut(&id)) {
            Some((state, entry)) => {
                (entry.state, entry.label) = (state, None);
                self.finished.push_back((now, id));
            }
            None => drop(self.remove(id)),
        }
        while let Some(&(at, oldest)) = self.finished.front()
            && (self.finished.len() > MAX_FINISHED || at + times::REMEMBERED < now)
        {
            self.finished.pop_front();
            self.remove(oldest);
        }
    }

    fn insert(&mut self, id: CallId, entry: Box<Entry>) {
        self.index.extend(entry.keys().map(|key| (key, id)));
        self.entries.insert(id, entry);
    }

    fn remove(&mut self, id: CallId) -> Option<Box<Entry>> {
        let entry = self.entries.remove(&id)?;
        for key in entry.keys() {
            self.index.remove(&(key, id));
        }
        Some(entry)
    }
}

impl Entry {
    pub(super) fn new(target: Target, began: Option<Instant>) -> Self {
        Self {
            target,
            parent: None,
            label: None,
            state: State::Pending,
            began,
            was_sent: false,
            is_overtaken: false,
            operation: None,
        }
    }

    pub(super) fn is_running(&self) -> bool {
        matches!(
            self.state,
            State::Pending | State::Refused | State::Accepted
        )
    }

    fn keys(&self) -> impl Iterator<Item = Scope> {
        self.target.keys().chain(self.operation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finished(record: &mut Record, name: &str, now: Instant) -> CallId {
        let id = record.add(Entry::new(Target::turn(name), Some(now)));
        record.finish(id, Some(State::Succeeded(now)), now);
        id
    }

    #[test]
    fn a_full_record_drops_its_oldest_finished_writes_and_none_in_flight() {
        let (mut record, now) = (Record::default(), Instant::now());
        let running = record.add(Entry::new(Target::turn("a"), Some(now)));
        let ids: Vec<_> = (0..=MAX_FINISHED)
            .map(|n| finished(&mut record, &n.to_string(), now))
            .collect();

        assert!(record.get(running).is_some() && record.get(ids[1]).is_some());
        assert!(record.get(ids[0]).is_none());
        assert_eq!(record.index.len(), MAX_FINISHED + 1);
    }

    #[test]
    fn a_write_is_remembered_for_fifteen_minutes() {
        let (mut record, now) = (Record::default(), Instant::now());
        let first = finished(&mut record, "a", now);
        finished(&mut record, "b", now + times::REMEMBERED);
        assert!(record.get(first).is_some());
        finished(&mut record, "c", now + times::REMEMBERED * 2);
        assert!(record.get(first).is_none());
    }
}
