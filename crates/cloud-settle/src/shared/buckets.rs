//! Our copy of a cloud's token buckets, so that requests wait here rather than be refused there.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use cloud_settle_core::{Bucket, Scope};
use http::response::Parts;
use tokio::sync::Mutex as Gate;
use tokio::time::{Instant, sleep, timeout_at};

use super::{MAX_ENTRIES, lock};

/// The share of a bucket that is left alone, for other clients and for the error in our count.
const RESERVE: f64 = 0.05;
/// Any bucket is full again after this, so there is nothing to remember about it.
const IDLE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Buckets(Mutex<Table>);

#[derive(Default)]
struct Table {
    meters: BTreeMap<Scope, Arc<Meter>>,
    next_sweep: Option<Instant>,
}

impl Buckets {
    /// The meter of a scope, unless the table is full.
    pub(super) fn meter(
        &self,
        scope: Scope,
        bucket: &'static Bucket,
        now: Instant,
    ) -> Option<Arc<Meter>> {
        let mut table = lock(&self.0);
        if table.next_sweep <= Some(now) {
            table.next_sweep = Some(now + IDLE);
            let is_used =
                |it: &Arc<Meter>| Arc::strong_count(it) > 1 || now < lock(&it.level).at + IDLE;
            table.meters.retain(|_, meter| is_used(meter));
        }
        if let Some(meter) = table.meters.get(&scope) {
            return Some(meter.clone());
        }
        let meter = (table.meters.len() < MAX_ENTRIES).then(|| Meter::new(bucket, now))?;
        table.meters.insert(scope, meter.clone());
        Some(meter)
    }
}

/// Who goes first when tokens are short. A poll only brings news; the others do or end work.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rank {
    First,
    Poll,
}

pub(super) struct Meter {
    bucket: &'static Bucket,
    level: Mutex<Level>,
    waiting: AtomicU32,
    in_flight: AtomicU32,
    /// Held by the request that gets the next token. Tokio's mutex is fair, so it is the queue.
    front: Gate<()>,
    /// Lets one poll at a time into that queue, so that all other requests pass the rest.
    polls: Gate<()>,
}

struct Level {
    tokens: f64,
    at: Instant,
    taken: u64,
    /// Whether the server counts at all, once it has shown that.
    is_counted: Option<bool>,
}

impl Level {
    fn refill(&mut self, bucket: &Bucket, now: Instant) {
        let gain = now.saturating_duration_since(self.at).as_secs_f64() * bucket.refill;
        // A server may report more than the documented size.
        self.tokens = self.tokens.max(bucket.size.min(self.tokens + gain));
        self.at = self.at.max(now);
    }

    /// How long until `count` tokens can be taken.
    fn wait_for(&mut self, count: u32, bucket: &Bucket, now: Instant) -> Duration {
        self.refill(bucket, now);
        let short = f64::from(count) + RESERVE * bucket.size - self.tokens;
        if short <= 0.0 || self.is_counted == Some(false) {
            return Duration::ZERO;
        }
        Duration::from_secs_f64(short / bucket.refill)
    }

    fn take(&mut self) -> u64 {
        if self.is_counted != Some(false) {
            self.tokens -= 1.0;
        }
        self.taken += 1;
        self.taken
    }
}

impl Meter {
    fn new(bucket: &'static Bucket, now: Instant) -> Arc<Self> {
        Arc::new(Self {
            bucket,
            level: Mutex::new(Level {
                tokens: bucket.size,
                at: now,
                taken: 0,
                is_counted: None,
            }),
            waiting: AtomicU32::new(0),
            in_flight: AtomicU32::new(0),
            front: Gate::new(()),
            polls: Gate::new(()),
        })
    }

    /// Takes a token if there is one for this request and for each that waits. Otherwise gives the
    /// time until there will be.
    pub(super) fn try_take(self: Arc<Self>, now: Instant) -> Result<Ticket, (Arc<Self>, Duration)> {
        match self.draw(self.waiting.load(Relaxed).saturating_add(1), now) {
            Ok(serial) => Ok(Ticket::new(self, serial, now)),
            Err(wait) => Err((self, wait)),
        }
    }

    /// Queues for a token, and takes one at `limit` even if there is none.
    pub(super) async fn take(self: Arc<Self>, rank: Rank, limit: Instant) -> Ticket {
        match timeout_at(limit, self.queue(rank)).await {
            Ok(serial) => Ticket::new(self, serial, Instant::now()),
            Err(_) => self.overdraw(Instant::now()),
        }
    }

    pub(super) fn overdraw(self: Arc<Self>, now: Instant) -> Ticket {
        let serial = lock(&self.level).take();
        Ticket::new(self, serial, now)
    }

    async fn queue(&self, rank: Rank) -> u64 {
        let _waiting = Waiting::new(&self.waiting);
        let _only_poll = match rank {
            Rank::Poll => Some(self.polls.lock().await),
            Rank::First => None,
        };
        let _front = self.front.lock().await;
        loop {
            match self.draw(1, Instant::now()) {
                Ok(serial) => return serial,
                // An answer may raise the level meanwhile.
                Err(wait) => sleep(wait.min(Duration::from_secs(1))).await,
            }
        }
    }

    fn draw(&self, needed: u32, now: Instant) -> Result<u64, Duration> {
        let mut level = lock(&self.level);
        match level.wait_for(needed, self.bucket, now) {
            Duration::ZERO => Ok(level.take()),
            wait => Err(wait),
        }
    }
}

struct Waiting<'a>(&'a AtomicU32);

impl<'a> Waiting<'a> {
    fn new(count: &'a AtomicU32) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// A token that a request has taken, until its answer comes.
pub(super) struct Ticket {
    meter: Arc<Meter>,
    serial: u64,
    taken_at: Instant,
}

impl Ticket {
    fn new(meter: Arc<Meter>, serial: u64, taken_at: Instant) -> Self {
        meter.in_flight.fetch_add(1, Relaxed);
        Self {
            meter,
            serial,
            taken_at,
        }
    }

    /// Brings our count within what the answer's header allows.
    ///
    /// The header is out of date: it lacks the refill since, and our requests that the server had
    /// yet to see. Those are the ones sent later if answers keep their order, and the ones still in
    /// flight if they do not. So it gives a range, and a count inside that is left alone.
    pub(super) fn correct(self, head: &Parts, now: Instant) {
        let bucket = self.meter.bucket;
        let remaining = head.headers.get(&bucket.remaining);
        let remaining = remaining.and_then(|it| it.to_str().ok()?.parse::<u32>().ok());
        let mut level = lock(&self.meter.level);
        let Some(remaining) = remaining.map(f64::from) else {
            // A gateway's error may lack the header whatever the server does.
            if head.status.is_success() {
                level.is_counted.get_or_insert(false);
            }
            return;
        };
        level.is_counted = Some(true);
        level.refill(bucket, now);
        let later = (level.taken - self.serial) as f64;
        let in_flight = f64::from(self.meter.in_flight.load(Relaxed).saturating_sub(1));
        let refilled = (now - self.taken_at).as_secs_f64() * bucket.refill;
        let least = remaining - later.max(in_flight);
        let most = remaining + 1.0 + refilled - later.min(in_flight);
        level.tokens = level.tokens.max(least).min(most);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.meter.in_flight.fetch_sub(1, Relaxed);
    }
}
