//! Finding the calls of ours that may have caused a refusal.

use std::collections::BTreeSet;

use cloud_settle_core::times;
use cloud_settle_core::{Mention, Mentions, Source};
use tokio::time::Instant;

use super::registry::{Entry, Registry, State};
use super::turn::CallId;

/// The calls that write what a refusal names.
#[derive(Default)]
pub(super) struct Suspects {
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

struct Search<'a> {
    registry: &'a Registry,
    id: CallId,
    own: Option<&'a Entry>,
    mentions: &'a Mentions,
    sent_at: Instant,
    dependents: BTreeSet<CallId>,
    found: Suspects,
}

/// Gives nothing if the write must not be prolonged at all.
pub(super) fn find(
    registry: &Registry,
    id: CallId,
    mentions: &Mentions,
    sent_at: Instant,
) -> Option<Suspects> {
    let mut search = Search {
        registry,
        id,
        own: registry.get(id),
        mentions,
        sent_at,
        dependents: registry.all_dependents_of(id),
        found: Suspects::default(),
    };
    if search.is_overtaken_by_a_delete() {
        return None;
    }
    search.add_earlier_write_of_target();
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

impl Search<'_> {
    /// To send an update after a delete that was made later would bring the resource back.
    fn is_overtaken_by_a_delete(&self) -> bool {
        self.own.is_some_and(|own| {
            let mut others = self.registry.find(own.target.id, CallId::LAST);
            !own.target.is_delete && others.any(|(id, it)| id > self.id && it.target.is_delete)
        })
    }

    /// Writes of one resource wait for each other in the order in which they were made. Those that
    /// the cloud calls busy are left to the queue.
    fn add_earlier_write_of_target(&mut self) {
        let Some(own) = self
            .own
            .filter(|it| !self.mentions.refusal.is_busy || it.parent.is_none())
        else {
            return;
        };
        let mut earlier = self.registry.find(own.target.id, self.id);
        // An equal call that has had no response may be this one, seen by an outer layer.
        let is_other = |it: &Entry| it.label != own.label || it.state != State::Pending;
        let Some((id, entry)) = earlier.find(|(_, it)| is_other(it)) else {
            return;
        };
        match entry.state {
            // Neither the same write nor a delete can have prepared the way for this one.
            State::Succeeded(at) if entry.label == own.label || entry.target.is_delete => {
                self.found.has_recent |= at > self.sent_at;
            }
            _ => self.add(id, entry, Source::Request),
        }
    }

    fn add_owners_of_operations(&mut self) {
        let (registry, parent) = (self.registry, self.own.and_then(|it| it.parent));
        let keys = self.mentions.operations.iter();
        for (id, entry) in keys.flat_map(|key| registry.find(*key, CallId::LAST)) {
            match entry.state {
                State::Accepted if parent.is_some() && entry.parent == parent => {
                    self.found.names_sibling = true;
                }
                State::Accepted if id != self.id => self.add(id, entry, Source::Error),
                _ => {}
            }
        }
    }

    fn add_writers(&mut self, mention: &Mention) {
        let (registry, own_id) = (self.registry, self.own.map(|it| it.target.id));
        for key in &mention.keys {
            let writers = registry.find(*key, CallId::LAST);
            let mut writers = writers
                .filter(|(_, it)| Some(it.target.id) != own_id)
                .peekable();
            if writers.peek().is_some() {
                return writers.for_each(|(id, entry)| self.add(id, entry, mention.source));
            }
        }
    }

    fn add(&mut self, id: CallId, entry: &Entry, source: Source) {
        match entry.state {
            State::Succeeded(at) => {
                // An operation is not run again on so little evidence.
                let may_lag =
                    self.mentions.refusal.is_immediate && source != Source::ParentOfDelete;
                self.found.has_recent |=
                    at > self.sent_at || (may_lag && at + times::RECENT >= self.sent_at);
            }
            State::Pending | State::Refused if source == Source::ParentOfDelete => {}
            _ if self.dependents.contains(&id) => self.found.has_cycle = true,
            _ => {
                self.found.blockers.insert(id);
                self.found.is_named |= source == Source::Error;
            }
        }
    }
}
