//! Reads the store, as it is now or as it was a while ago.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::operation::Operation;
use super::resource::{Key, OperationId, Reference, Resource, State};
use super::schedule::Schedule;
use super::table::{Moment, Table};

pub(crate) fn rfc3339(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}

/// What a fake can see of the store. Only resources can be stale; operations are always current.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub(super) table: &'a Table,
    pub(super) schedule: &'a Schedule,
    pub(super) epoch: SystemTime,
    pub(super) moment: Moment,
}

impl<'a> View<'a> {
    /// Shows the resources as they were `lag` ago.
    pub(crate) fn stale_by(mut self, lag: Duration) -> Self {
        self.moment.lag = lag;
        self
    }

    /// The time since the cloud was created.
    pub(crate) fn now(self) -> Duration {
        self.moment.now
    }

    /// The present, on the cloud's own wall clock.
    pub(crate) fn wall_clock(self) -> SystemTime {
        self.epoch + self.now()
    }

    /// A time since the cloud was created, in RFC 3339.
    pub(crate) fn date(self, at: Duration) -> String {
        rfc3339(self.epoch + at)
    }

    /// A time since the cloud was created, as the time since 1970.
    pub(crate) fn unix_time(self, at: Duration) -> Duration {
        let since_1970 = (self.epoch + at).duration_since(SystemTime::UNIX_EPOCH);
        since_1970.unwrap_or_default()
    }

    pub(crate) fn get(self, key: &str) -> Option<&'a Resource> {
        self.table.get(key, self.moment)
    }

    /// A resource that exists although nothing has stored it, such as a singleton.
    pub(crate) fn unwritten(self, name: impl Into<Arc<str>>) -> Resource {
        let document = Arc::new(serde_json::json!({}).into());
        Resource::new(name.into(), document, 0, self.epoch - super::SEED_AGE)
    }

    pub(crate) fn state(self, key: &str) -> State {
        self.get(key).map_or(State::Absent, |it| it.state)
    }

    /// Everything below a resource or a collection, at any depth, in order of key.
    pub(crate) fn below(
        self,
        key: &str,
    ) -> impl Iterator<Item = (&'a Key, &'a Resource)> + use<'a> {
        self.below_after(key, "")
    }

    /// Like [`below`](Self::below), starting after the key `after`.
    pub(crate) fn below_after(
        self,
        key: &str,
        after: &str,
    ) -> impl Iterator<Item = (&'a Key, &'a Resource)> + use<'a> {
        self.table.below(key, after, self.moment)
    }

    /// The direct members of a collection, starting after the key `after`.
    pub(crate) fn members(
        self,
        collection: &str,
        after: &str,
    ) -> impl Iterator<Item = (&'a Key, &'a Resource)> + use<'a> {
        let start = collection.len() + 1;
        self.below_after(collection, after)
            .filter(move |(key, _)| !key[start..].contains('/'))
    }

    /// The resources outside `key` that refer to it or to anything below it, with the reference.
    /// A soft-deleted resource refers to nothing.
    pub(crate) fn users_of(
        self,
        key: &str,
    ) -> impl Iterator<Item = (&'a Resource, &'a Reference)> + use<'a> {
        let (own, inside) = (key.to_owned(), format!("{key}/"));
        let outside = move |user: &Key| *user != own && !user.starts_with(&inside);
        self.table
            .references_to(key)
            .filter(move |(_, user)| outside(user))
            .filter_map(move |(target, user)| {
                let user = self.get(user).filter(|it| it.retention.is_none())?;
                Some((user, user.references().find(|it| it.target == *target)?))
            })
    }

    /// Every operation so far. An operation's id is its index.
    pub(crate) fn operations(self) -> &'a [Operation] {
        self.schedule.operations()
    }

    pub(crate) fn operation(self, id: OperationId) -> Option<&'a Operation> {
        self.operations().get(id)
    }

    /// The operations that are running in a scope, oldest first.
    pub(crate) fn running_in(self, scope: &str) -> impl Iterator<Item = &'a Operation> + use<'a> {
        self.schedule.running_in(scope)
    }
}
