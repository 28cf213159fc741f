//! What the clones of one `Settle` share.
//!
//! It has no task of its own: the calls that wait do the timing. It never holds a request past the
//! time of its call's final request.

mod durations;
mod long_polls;
mod rate;
mod writes;

use std::time::Duration;

use cloud_settle_core::{
    Action, Cause, Event, Hints, InputKind, Machine, Outcome, Resources, Scope,
};
use tokio::time::Instant;

use self::durations::Durations;
use self::long_polls::LongPolls;
pub(crate) use self::rate::Hold;
use self::rate::{Limiters, Pacer};
pub(crate) use self::writes::{Next, Place, Refused, Turn};
use self::writes::{Writer, Writes};
use crate::sync::lock;

/// The most entries in each table that outlives the calls that filled it.
const MAX_ENTRIES: usize = 1024;

#[derive(Default)]
pub(crate) struct Shared {
    limiters: Limiters,
    pub(crate) writes: Writes,
    durations: Durations,
    pub(crate) long_polls: LongPolls,
}

/// One call's dealings with the others. Dropping it gives up all that the call holds.
pub(crate) struct Peers<'a> {
    pub(crate) pacer: Pacer<'a>,
    /// Only a write has one.
    pub(crate) writer: Option<Writer<'a>>,
    shared: &'a Shared,
    kind: Option<Scope>,
}

impl Shared {
    /// A call that `is_resumed` carries on from a token.
    pub(crate) fn join(
        &self,
        machine: &Machine<'_>,
        is_resumed: bool,
        seed: u64,
        now: Instant,
    ) -> Peers<'_> {
        let (jitter, scopes) = (Jitter::new(seed), machine.resources().write_scopes());
        Peers {
            pacer: Pacer::new(&self.limiters, machine.call().headers, jitter),
            writer: scopes.map(|it| {
                self.writes
                    .begin(machine, it.parent, is_resumed, jitter, now)
            }),
            shared: self,
            kind: scopes.and_then(|it| it.kind),
        }
    }
}

impl Peers<'_> {
    /// What the other calls have learnt that matters to this one.
    pub(crate) fn hints(
        &self,
        resources: &Resources<'_>,
        input: &InputKind,
        now: Instant,
    ) -> Hints {
        let status = match input {
            InputKind::Response { response, .. } => Some(response.head.status),
            _ => None,
        };
        let own = match &self.writer {
            Some(writer) => writer.hints(resources, status.is_some(), now),
            None => status.filter(|it| it.is_client_error()).map(|_| Hints {
                earlier: self.shared.writes.before_read(resources, now),
                ..Hints::default()
            }),
        };
        Hints {
            expected: self.kind.and_then(|it| self.shared.durations.expected(it)),
            has_peers: true,
            ..own.unwrap_or_default()
        }
    }

    /// Looks for calls that explain a refusal. For a write it also gives the number made so far.
    pub(crate) fn find_cause(
        &mut self,
        refused: Refused<'_>,
        now: Instant,
    ) -> (Cause, Option<u64>) {
        match self.writer.as_mut().map(|it| it.find_cause(refused, now)) {
            Some((cause, count)) => (cause, Some(count)),
            None => (self.shared.writes.explain_read(refused), None),
        }
    }

    /// Learns from what the machine does next.
    pub(crate) fn observe(
        &mut self,
        resources: &Resources<'_>,
        (event, action): (Option<Event>, &Action),
        next: Option<Next>,
        now: Instant,
    ) {
        if let (Some(Event::Ended { took: Some(took) }), Some(kind)) = (event, self.kind) {
            self.shared.durations.record(kind, took);
        }
        match (&mut self.writer, action) {
            (Some(writer), _) => writer.observe(resources, (event, action), next, now),
            (None, Action::Finish(Ok(it))) if it.report.outcome() == Some(Outcome::Gone) => {
                self.shared.writes.on_gone(resources);
            }
            _ => {}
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
