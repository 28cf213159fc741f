//! Rate limits that a call has run into, which the others then keep away from.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use cloud_settle_core::Scope;
use tokio::time::Instant;

use super::{MAX_ENTRIES, lock};

/// A longer wait is taken as said to the one call alone.
const LONGEST: Duration = Duration::from_secs(60 * 60);

#[derive(Default)]
pub(super) struct Pauses {
    /// Spares a request the lock and the hashing while nothing is paused.
    any: AtomicBool,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    ends: BTreeMap<Scope, Instant>,
    last_end: Option<Instant>,
}

impl Pauses {
    pub(super) fn add(&self, scope: Scope, pause: Duration, now: Instant) {
        if pause.is_zero() || pause > LONGEST {
            return;
        }
        let (mut table, end) = (lock(&self.table), now + pause);
        if let Some(known) = table.ends.get_mut(&scope) {
            *known = end.max(*known);
        } else {
            if table.ends.len() >= MAX_ENTRIES {
                table.ends.pop_first();
            }
            table.ends.insert(scope, end);
        }
        table.last_end = table.last_end.max(Some(end));
        self.any.store(true, Relaxed);
    }

    /// When the last pause of any of these scopes ends, if one is in force.
    pub(super) fn end(
        &self,
        scopes: impl FnOnce() -> [Option<Scope>; 2],
        now: Instant,
    ) -> Option<Instant> {
        if !self.any.load(Relaxed) {
            return None;
        }
        let (scopes, mut table) = (scopes(), lock(&self.table));
        if table.last_end <= Some(now) {
            *table = Table::default();
            self.any.store(false, Relaxed);
        }
        let ends = scopes.iter().flatten().filter_map(|it| table.ends.get(it));
        ends.max().copied().filter(|end| *end > now)
    }
}
