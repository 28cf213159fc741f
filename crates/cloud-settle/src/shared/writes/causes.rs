//! Finding the calls of ours that may have caused a refusal.

use std::collections::BTreeSet;
use std::time::Duration;

use cloud_settle_core::{Change, Mention, Mentions, Refusal, Source, times};
use tokio::time::Instant;

use super::Tables;
use super::record::{Entry, State};
use super::turn::CallId;

/// The calls that write what a refusal names.
#[derive(Default)]
pub(super) struct Causes {
    /// Those that are unfinished, and can be waited for.
    pub(super) blockers: BTreeSet<CallId>,
    /// The error itself names the resource or the operation of one of the blockers.
    pub(super) is_named: bool,
    /// The error names the operation of one that has the same parent.
    pub(super) names_sibling: bool,
    /// One has finished so lately that the cloud may not have caught up.
    pub(super) has_recent: bool,
    /// One is waiting for the refused call, which therefore must not wait for it.
    pub(super) has_cycle: bool,
}

/// A refusal, what it names, and when the refused request left.
#[derive(Clone, Copy)]
pub(crate) struct Refused<'a> {
    pub(crate) refusal: &'a Refusal,
    pub(crate) mentions: &'a Mentions,
    pub(crate) sent_at: Instant,
}

struct Search<'a> {
    tables: &'a Tables,
    id: CallId,
    own: Option<&'a Entry>,
    refused: Refused<'a>,
    found: Causes,
}

/// Gives nothing if the write must not be prolonged at all. A read has the `id` that is last.
pub(super) fn find(tables: &Tables, id: CallId, refused: Refused<'_>) -> Option<Causes> {
    let (own, mentions) = (tables.record.get(id), refused.mentions);
    let found = Causes::default();
    let mut search = Search {
        tables,
        id,
        own,
        refused,
        found,
    };
    if search.is_deleted_by_a_later_call() {
        return None;
    }
    search.add_earlier_write_of_target();
    search.add_changes();
    mentions.by_id.iter().for_each(|it| search.add_writers(it));
    search.add_owners_of_operations();
    if search.found.blockers.is_empty() && !search.found.names_sibling {
        mentions
            .by_name
            .iter()
            .for_each(|it| search.add_writers(it));
    }
    Some(search.found)
}

impl<'a> Search<'a> {
    /// The calls before `before` that write the refused call's resource, newest first.
    fn writes_of_target(
        &self,
        before: CallId,
    ) -> impl Iterator<Item = (CallId, &'a Entry)> + use<'a> {
        let (record, key) = (&self.tables.record, self.own.and_then(|it| it.target.id));
        key.into_iter()
            .flat_map(move |key| record.find(key, before))
    }

    fn is_deleted_by_a_later_call(&self) -> bool {
        self.own.is_some_and(|own| !own.target.removes)
            && (self.writes_of_target(CallId::LAST))
                .any(|(id, it)| id > self.id && it.target.removes)
    }

    /// Writes of one resource wait for each other in the order in which they were made. Those that
    /// the cloud calls busy are left to the queue.
    fn add_earlier_write_of_target(&mut self) {
        let Refused {
            refusal, mentions, ..
        } = self.refused;
        let is_queued = |it: &&Entry| refusal.is_busy && it.parent.is_some();
        let Some(own) = self
            .own
            .filter(|it| (refusal.may_be_conflict || !mentions.by_id.is_empty()) && !is_queued(it))
        else {
            return;
        };
        // An equal call that has had no response may be this one, seen by an outer layer.
        let is_other = |it: &Entry| it.label != own.label || it.state != State::Pending;
        let Some((id, entry)) = self.writes_of_target(self.id).find(|(_, it)| is_other(it)) else {
            return;
        };
        // Neither a write of the same kind nor a delete can have prepared the way for this one.
        let is_alike = entry.target.identity == own.target.identity
            && std::mem::discriminant(&entry.target.change)
                == std::mem::discriminant(&own.target.change);
        let lag = match is_alike || entry.target.removes {
            true => Duration::ZERO,
            false => mentions.lag_of_request,
        };
        self.add_if_it_explains(id, entry, Source::Request, lag);
    }

    /// Adds the grants and the like that have yet to spread, and a delete that has yet to free a name.
    fn add_changes(&mut self) {
        let (record, mentions, own) = (&self.tables.record, self.refused.mentions, self.id);
        for (key, spread) in &mentions.changes {
            for (id, entry) in record.find(*key, CallId::LAST).filter(|(id, _)| *id != own) {
                // Two grants that are both denied are of no help to each other.
                if entry.state != State::Refused {
                    self.add(id, entry, Source::Request, *spread);
                }
            }
        }
        let last = mentions
            .taken_name
            .and_then(|key| record.find(key, own).next());
        if let Some((id, entry)) = last.filter(|(_, it)| it.target.removes) {
            self.add(id, entry, Source::Error, times::NAME_RELEASE);
        }
    }

    fn add_owners_of_operations(&mut self) {
        let (record, parent) = (&self.tables.record, self.own.and_then(|it| it.parent));
        let keys = self.refused.mentions.operations.iter();
        for (id, entry) in keys.flat_map(|key| record.find(*key, CallId::LAST)) {
            match entry.state {
                State::Accepted if parent.is_some() && entry.parent == parent => {
                    self.found.names_sibling = true;
                }
                State::Accepted if id != self.id => {
                    self.add(id, entry, Source::Error, Duration::ZERO)
                }
                _ => {}
            }
        }
    }

    fn add_writers(&mut self, mention: &Mention) {
        let (record, own_id) = (&self.tables.record, self.own.and_then(|it| it.target.id));
        let Refused {
            refusal, mentions, ..
        } = self.refused;
        let lag = match mention.source {
            // An operation is not run again on so little evidence.
            _ if !refusal.is_immediate => Duration::ZERO,
            Source::ParentOfDelete => Duration::ZERO,
            Source::Request => mentions.lag_of_request,
            Source::Error => mentions.lag,
        };
        for key in &mention.keys {
            let writers = record
                .find(*key, CallId::LAST)
                .filter(|(_, it)| own_id.is_none() || it.target.id != own_id);
            let (writers, mut is_deleted) = (Vec::from_iter(writers), false);
            for (id, entry) in &writers {
                // What we have deleted is missing for good, however lately it was made.
                is_deleted |= entry.target.removes && entry.target.id == Some(*key);
                let lag = if is_deleted {
                    lag.min(times::RECENT)
                } else {
                    lag
                };
                self.add_if_it_explains(*id, entry, mention.source, lag);
            }
            if !writers.is_empty() {
                return;
            }
        }
    }

    /// Only a new resource takes long to be seen, and only a new one explains a denial.
    fn add_if_it_explains(&mut self, id: CallId, entry: &Entry, source: Source, lag: Duration) {
        if entry.target.may_be_new || entry.target.change == Change::Create {
            self.add(id, entry, source, lag);
        } else if self.refused.refusal.may_be_conflict {
            self.add(id, entry, source, lag.min(times::RECENT));
        }
    }

    /// Counts a call if it is unfinished, or ended at most `lag` before the refused request left.
    fn add(&mut self, id: CallId, entry: &Entry, source: Source, lag: Duration) {
        match entry.state {
            State::Succeeded(at) => self.found.has_recent |= at + lag > self.refused.sent_at,
            State::InDoubt | State::Failed => {}
            State::Pending | State::Refused
                if source == Source::ParentOfDelete || entry.is_overtaken => {}
            _ if self.tables.waiting.waits_for(id, self.id) => self.found.has_cycle = true,
            _ => {
                self.found.blockers.insert(id);
                self.found.is_named |= source == Source::Error;
            }
        }
    }
}
