//! A controller that keeps one resource through a slot. Its spec is edited, it crashes at any
//! await, and it sometimes reads an old version of its object.

use std::sync::Mutex;
use std::time::Duration;

use cloud_settle::prelude::*;
use cloud_settle::{Error, ErrorKind, Outcome, SettleLayer, Step};
use fastrand::Rng;
use http_body_util::Full;
use tokio::time::{Instant, sleep, sleep_until};
use tower::Layer;

use super::crash::crash_after;
use super::job::Job;
use super::object::{Object, Version};
use super::world::{LONGEST_LAG, World};
use super::{Conduct, Verdict};
use crate::{client, secs};

/// How long a controller keeps trying.
const LIFETIME: Duration = secs(1800);

/// What a step gave: an outcome, or the time until the next step.
type Stepped = Result<Result<Outcome, Duration>, Error>;

pub(super) struct Controller {
    specs: Vec<Job>,
    object: Object,
    rng: Rng,
    world: World,
    uses_tower: bool,
}

impl Controller {
    pub(super) fn new(specs: Vec<Job>, mut rng: Rng, world: World) -> Self {
        let mut at = Instant::now() + LONGEST_LAG;
        let edit_times = specs[1..].iter().map(|_| {
            let longest = [1_000, 30_000, 150_000][rng.usize(..3)];
            at += Duration::from_millis(rng.u64(..longest));
            at
        });
        Self {
            object: Object::new(edit_times.collect()),
            uses_tower: rng.bool(),
            specs,
            rng,
            world,
        }
    }

    pub(super) async fn run(mut self) -> Verdict {
        sleep(LONGEST_LAG).await;
        let end = Instant::now() + LIFETIME;
        let mut verdict = Verdict {
            ending: Err(ErrorKind::TimedOut),
            violation: None,
            unknown_create: None,
            hazards: vec!["edits of a spec"; self.specs.len() - 1],
        };
        verdict.hazards.push("calls in a slot");
        while Instant::now() < end && verdict.violation.is_none() {
            let Some(wait) = self.pass_with_hazards(&mut verdict).await else {
                break;
            };
            // Sometimes an event wakes the controller early.
            let share = (4.0 * self.rng.f64()).min(1.0);
            sleep(wait.mul_f64(share)).await;
        }
        verdict
    }

    /// Gives the time until the next pass, if there is to be one.
    async fn pass_with_hazards(&mut self, verdict: &mut Verdict) -> Option<Duration> {
        let is_stale = self.rng.u8(..10) == 0;
        let age = if is_stale { self.rng.usize(1..8) } else { 0 };
        let crashes = self.rng.u8(..5) == 0;
        let awaits = if crashes {
            self.rng.u32(..12)
        } else {
            u32::MAX
        };
        (verdict.hazards).extend(is_stale.then_some("passes with a stale slot"));

        let version = self.object.read(age);
        let (job, next_edit) = (&self.specs[version.edits], self.object.edit_after(&version));
        let Some(stored) = crash_after(awaits, self.pass(version)).await else {
            verdict.hazards.push("crashes");
            return Some(secs(1));
        };
        // A claim counts once it is stored, as a condition does.
        let Some(stepped) = stored else {
            return Some(Duration::ZERO);
        };
        let (ending, wait) = match &stepped {
            Ok(Ok(outcome)) => (Ok(*outcome), None),
            Ok(Err(wait)) => (Err(ErrorKind::TimedOut), Some(*wait)),
            Err(error) => (Err(error.kind()), error.come_back_in()),
        };
        let wrong = job.judge(ending, &self.world);
        verdict.violation =
            wrong.map(|it| format!("{} in a slot: {stepped:?}", job.describe(it, &self.world)));
        verdict.ending = ending;
        match (wait, next_edit) {
            (None, Some(at)) => {
                sleep_until(at).await;
                Some(Duration::ZERO)
            }
            (Some(wait), Some(at)) => Some(wait.min(at - Instant::now())),
            (wait, None) => wait,
        }
    }

    /// Takes a step and stores the slot. Gives nothing if the object was not as `version` says.
    async fn pass(&self, version: Version) -> Option<Stepped> {
        let request = self.specs[version.edits].request(&self.world);
        let (mut slot, known) = (version.slot.clone(), &Mutex::new(version));
        let store = move |slot| async move {
            match self.world.conduct {
                Conduct::Forgetful => Ok(()),
                _ => self.object.store(known, slot).await,
            }
        };
        let (settle, network) = (self.world.settle.clone(), self.world.network());
        let stepped = if self.uses_tower {
            let mut service = SettleLayer::new(settle).layer(network);
            let step = service.reconcile_with(request.map(Full::new), &mut slot, store);
            step.await.map(summary)
        } else {
            let (head, body) = request.into_parts();
            let call = client(settle, network).request(head.method, head.uri.to_string());
            let mut call = call.headers(head.headers).body(body);
            *call.extensions() = head.extensions;
            call.reconcile_with(&mut slot, store).await.map(summary)
        };
        self.object.store(known, slot).await.ok()?;
        Some(stepped)
    }
}

fn summary<R>(step: Step<R>) -> Result<Outcome, Duration> {
    match step {
        Step::Settled(settled) => Ok(settled.outcome()),
        Step::Pending(pending) => Err(pending.come_back_in()),
    }
}
