//! Calls of every kind against both fakes under random faults, judged by the ledger.

mod call;
mod catalogue;
mod controller;
mod crash;
mod create;
mod job;
mod object;
mod rival;
mod world;

use std::collections::BTreeMap;

use cloud_settle::{ErrorKind, Outcome};
use fastrand::Rng;
use tokio::task::JoinSet;
use tokio::time::sleep;

use self::controller::Controller;
use self::world::World;
use crate::secs;

/// The share of requests that meet a fault.
pub const FAULT_RATE: f64 = 0.15;
/// How many calls run at once, in one cloud and on one client.
const BATCH: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Conduct {
    Honest,
    /// Calls every write safe to repeat, which the ledger must catch.
    Reckless,
    /// Stores a slot only after each step, which the ledger must catch too.
    Forgetful,
    /// Lets no call know of the others, so that an older write can undo a newer one.
    Alone,
    /// Creates with a plain call, which takes over any resource that is there.
    Trusting,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub calls: u64,
    pub faults: u64,
    pub violations: Vec<String>,
    pub endings: BTreeMap<String, u64>,
    /// Calls that ended with an outcome, or with a failure that the cloud gave.
    pub settled: u64,
    /// Calls that ended as `Unknown`.
    pub unknown: u64,
    /// The calls of `create()` that met no rival, and ended as `Unknown` with a minute or more left.
    pub unknown_creates: Vec<String>,
    /// How often each hazard other than a fault came up, such as a crash.
    pub hazards: BTreeMap<&'static str, u64>,
}

/// How one call went.
struct Verdict {
    ending: Result<Outcome, ErrorKind>,
    violation: Option<String>,
    unknown_create: Option<String>,
    hazards: Vec<&'static str>,
}

impl Tally {
    fn add(&mut self, verdict: Verdict) {
        let ending = match verdict.ending {
            Ok(Outcome::SoftDeleted(_)) => "soft-deleted".to_owned(),
            Ok(outcome) => outcome.to_string(),
            Err(kind) => kind.to_string(),
        };
        self.calls += 1;
        self.settled += u64::from(matches!(verdict.ending, Ok(_) | Err(ErrorKind::Failed)));
        self.unknown += u64::from(verdict.ending == Err(ErrorKind::Unknown));
        *self.endings.entry(ending).or_default() += 1;
        self.violations.extend(verdict.violation);
        self.unknown_creates.extend(verdict.unknown_create);
        for hazard in verdict.hazards {
            *self.hazards.entry(hazard).or_default() += 1;
        }
    }
}

pub async fn storm(seed: u64, calls: u64, conduct: Conduct) -> Tally {
    let (mut rng, mut tally) = (Rng::with_seed(seed), Tally::default());
    while tally.calls < calls {
        let size = BATCH.min(calls - tally.calls) as usize;
        batch(&mut rng, size, conduct, &mut tally).await;
    }
    tally
}

async fn batch(rng: &mut Rng, size: usize, conduct: Conduct, tally: &mut Tally) {
    let world = World::new(rng, conduct);
    let (mut running, mut started) = (JoinSet::new(), Vec::new());
    while running.len() < size {
        let name = format!("r{:03}", running.len());
        if rng.u8(..5) == 0 {
            let specs = catalogue::specs(rng, &world, &name);
            started.push(specs[0].clone());
            running.spawn(Controller::new(specs, rng.fork(), world.clone()).run());
            continue;
        }
        let jobs = catalogue::calls(rng, &world, &name);
        for job in jobs.into_iter().take(size - running.len()) {
            started.push(job.clone());
            running.spawn(call::run(job, rng.fork(), world.clone()));
        }
    }
    for verdict in running.join_all().await {
        tally.add(verdict);
    }
    // An operation that was given up on may yet take effect.
    sleep(secs(3600)).await;
    let ledger = world.cloud.ledger();
    for job in &started {
        let is_duplicated = !ledger.duplicates_of(&job.subject).is_empty();
        let wrong = [
            is_duplicated.then_some("duplicated"),
            job.has_undone(&world).then_some("undone"),
            (job.is_create && create::has_overwritten(job, &world))
                .then_some("overwrote a stranger's resource"),
        ];
        (tally.violations).extend(wrong.iter().flatten().map(|it| job.describe(it, &world)));
    }
    tally.faults += ledger.faults();
}
