//! What the clones of one `Settle` share.
//!
//! It has no task of its own: the calls that wait do the timing. It never holds a request past the
//! time of its call's final request.

mod durations;
mod rate;
mod writes;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use cloud_settle_core::{Action, Event, Hints, Machine, Scope};
use tokio::time::Instant;

use self::durations::Durations;
pub(crate) use self::rate::Hold;
use self::rate::{Limiters, Pacer};
pub(crate) use self::writes::{Next, Turn};
use self::writes::{Writer, Writes};

/// The most entries in each table that outlives the calls that filled it.
const MAX_ENTRIES: usize = 1024;

#[derive(Default)]
pub(crate) struct Shared {
    limiters: Limiters,
    writes: Writes,
    durations: Durations,
}

/// One call's dealings with the others. Dropping it gives up all that the call holds.
pub(crate) struct Peers<'a> {
    pub(crate) pacer: Pacer<'a>,
    /// Only a write has one.
    pub(crate) writer: Option<Writer<'a>>,
    durations: &'a Durations,
    kind: Option<Scope>,
}

impl Shared {
    /// `has_steps` says that the call is a no-wait call, or carries on from a token.
    #[inline]
    pub(crate) fn join(
        &self,
        machine: &Machine<'_>,
        has_steps: bool,
        seed: u64,
        now: Instant,
    ) -> Peers<'_> {
        let (jitter, scopes) = (Jitter::new(seed), machine.resources().write_scopes());
        Peers {
            pacer: Pacer::new(&self.limiters, machine.call().headers, jitter),
            writer: scopes.map(|it| {
                self.writes
                    .begin(machine, it.parent, has_steps, jitter, now)
            }),
            durations: &self.durations,
            kind: scopes.and_then(|it| it.kind),
        }
    }
}

impl Peers<'_> {
    /// What the other calls have learnt that matters to this one.
    pub(crate) fn hints(&self) -> Hints {
        Hints {
            expected: self.kind.and_then(|it| self.durations.expected(it)),
            is_awaited: self.writer.as_ref().is_some_and(Writer::is_awaited),
            has_peers: true,
        }
    }

    /// Learns from what the machine does next.
    pub(crate) fn observe(
        &mut self,
        event: Option<Event>,
        action: &Action,
        next: Option<Next>,
        now: Instant,
    ) {
        if let (Some(Event::Ended { took: Some(took) }), Some(kind)) = (event, self.kind) {
            self.durations.record(kind, took);
        }
        if let Some(writer) = &mut self.writer {
            writer.observe(event, action, next, now);
        }
    }
}

/// One call's random share, from 0 to 1. It keeps the limits on waits from ending together.
#[derive(Clone, Copy)]
struct Jitter(f32);

impl Jitter {
    fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(!seed).f32())
    }

    /// From 50% to 90% of `span`.
    fn shorten(self, span: Duration) -> Duration {
        span.mul_f64(0.5 + 0.4 * f64::from(self.0))
    }

    /// From 100% to 125% of `span`.
    fn lengthen(self, span: Duration) -> Duration {
        span.mul_f64(1.0 + 0.25 * f64::from(self.0))
    }
}

/// Nothing that runs under these locks panics, and no value in them could do harm if it did.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
