//! A token bucket for each rate limit, and the queue of requests that wait for its tokens.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cloud_settle_core::times;
use cloud_settle_core::{Bucket, Scope};
use http::HeaderMap;
use http::header::AUTHORIZATION;
use tokio::sync::Mutex as Gate;
use tokio::time::{Instant, sleep};

use super::level::{Level, TakenToken};
use crate::shared::{MAX_ENTRIES, lock};

#[derive(Default)]
pub(in crate::shared) struct Limiters {
    table: Mutex<Table>,
    hasher: RandomState,
}

#[derive(Default)]
struct Table {
    entries: BTreeMap<(Scope, Principal), Limit>,
    swept_at: Option<Instant>,
}

struct Limit {
    level: Level,
    /// Each request that waits holds a reference.
    queue: Arc<Waiters>,
}

/// Tokio's mutex is fair, so each of these is a first-in, first-out queue.
#[derive(Default)]
struct Waiters {
    /// Held by the first request of each lane, so the lanes take turns.
    lanes: [Gate<()>; 2],
    /// Held by the request that gets the next token.
    front: Gate<()>,
}

/// Polls and other requests queue apart, so that neither can starve the other.
#[derive(Clone, Copy)]
pub(super) enum Lane {
    Polls,
    Others,
}

/// Who makes a call. It is a keyed hash of the credential, from which that cannot be recovered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Principal(u64);

impl Limiters {
    pub(super) fn principal(&self, headers: &HeaderMap) -> Principal {
        Principal(self.hasher.hash_one(headers.get(AUTHORIZATION)))
    }
}

/// A handle to one rate limit. While the table is full, a new one paces nothing.
#[derive(Clone, Copy)]
pub(super) struct Limiter<'a> {
    pub(super) limiters: &'a Limiters,
    pub(super) key: (Scope, Principal),
    /// Without one, the limit's size is not known.
    pub(super) bucket: Option<&'static Bucket>,
}

impl Limiter<'_> {
    /// Takes a token if there is one for this request and for each that waits. Otherwise gives the
    /// time until there will be.
    pub(super) fn try_take(self, now: Instant) -> Result<Option<TakenToken>, Duration> {
        self.with_entry(now, |entry| entry.try_take(entry.waiting()))
            .transpose()
    }

    /// Queues for a token.
    pub(super) async fn take(self, lane: Lane) -> Option<TakenToken> {
        let queue = self.with_entry(Instant::now(), |entry| entry.queue.clone())?;
        let _lane = queue.lanes[lane as usize].lock().await;
        let _front = queue.front.lock().await;
        loop {
            match self.with_entry(Instant::now(), |entry| entry.try_take(0))? {
                Ok(token) => return Some(token),
                // A response may raise the level meanwhile.
                Err(wait) => {
                    sleep(wait.clamp(Duration::from_millis(1), Duration::from_secs(1))).await
                }
            }
        }
    }

    /// Books a token for a request that cannot queue, and gives the wait for it.
    pub(super) fn reserve(self, longest: Duration, now: Instant) -> Duration {
        self.with_entry(now, |entry| {
            entry.level.reserve(entry.waiting() > 0, longest)
        })
        .unwrap_or_default()
    }

    pub(super) fn with_level<T>(
        self,
        now: Instant,
        visit: impl FnOnce(&mut Level) -> T,
    ) -> Option<T> {
        self.with_entry(now, |entry| visit(&mut entry.level))
    }

    fn with_entry<T>(self, now: Instant, visit: impl FnOnce(&mut Limit) -> T) -> Option<T> {
        let mut table = lock(&self.limiters.table);
        if table
            .swept_at
            .is_none_or(|at| now >= at + times::LIMITER_IDLE)
        {
            table.sweep(now);
        }
        let entry = match table.entries.get_mut(&self.key) {
            Some(entry) => entry,
            None => table.add(self, now)?,
        };
        entry.level.refill(now);
        Some(visit(entry))
    }
}

impl Table {
    fn sweep(&mut self, now: Instant) {
        if let Some(since) = self
            .swept_at
            .replace(now)
            .and(now.checked_sub(times::LIMITER_IDLE))
        {
            (self.entries).retain(|_, it| it.waiting() > 0 || !it.level.is_idle_since(since));
        }
    }

    fn add(&mut self, limiter: Limiter<'_>, now: Instant) -> Option<&mut Limit> {
        (self.entries.len() < MAX_ENTRIES).then(|| {
            self.entries.entry(limiter.key).or_insert(Limit {
                level: Level::new(limiter.bucket, now),
                queue: Arc::default(),
            })
        })
    }
}

impl Limit {
    fn waiting(&self) -> usize {
        Arc::strong_count(&self.queue) - 1
    }

    fn try_take(&mut self, ahead: usize) -> Result<TakenToken, Duration> {
        match self.level.shortfall(ahead) {
            Some(wait) => Err(wait),
            None => Ok(self.level.take()),
        }
    }
}
