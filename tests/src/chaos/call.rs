//! A call that is made once, waiting or step by step.

use cloud_settle::prelude::*;
use cloud_settle::{CreateEnding, ErrorKind};
use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::job::Job;
use super::world::{LONGEST_LAG, World};
use super::{Verdict, create};
use crate::{Front, secs};

pub(super) async fn run(job: Job, mut rng: Rng, world: World) -> Verdict {
    sleep(LONGEST_LAG + job.delay).await;
    if let Some(rival) = job.rival.clone() {
        tokio::spawn(rival.run(job.clone(), world.clone()));
    }
    let is_hurried = rng.u8(..10) == 0;
    let deadline = secs(if is_hurried { rng.u64(1..120) } else { 1800 });
    let (front, request) = (Front::BOTH[rng.usize(..2)], job.request(&world));
    let (settle, network, began) = (&world.settle, &world.network(), Instant::now());
    let result = if rng.u8(..4) == 0 {
        front.reconcile(settle, network, request, deadline).await
    } else {
        (front.settle(settle, network, request.deadline(deadline))).await
    };
    let ending = (result.as_ref().map(|it| it.outcome())).map_err(|it| it.kind());
    let wrong = (began.elapsed() > deadline).then_some("late");
    let wrong = wrong.or_else(|| match job.is_create {
        true => create::judge(&job, result.as_ref().map(|it| it.outcome()), &world),
        false => job.judge(ending, &world),
    });
    let is_unknown = result.as_ref().is_err_and(|it| {
        it.kind() == ErrorKind::Unknown || it.create_ending() == CreateEnding::Unknown
    });
    let had_time = began.elapsed() + secs(60) <= deadline;
    let is_unknown_create = job.is_create && job.rival.is_none() && is_unknown && had_time;
    let is_denied = result
        .as_ref()
        .is_err_and(|it| job.is_denied_by(it, &world));
    let wrong = wrong.or(is_denied.then_some("false denial"));
    let hazards = [
        job.is_create.then_some("calls of create()"),
        job.is_name_taken.then_some("creates whose name is taken"),
        world.reads_lag.then_some("calls whose reads lag"),
        job.newer
            .as_ref()
            .map(|_| "calls that a newer one overtakes"),
        job.rival.as_ref().map(|_| "calls that meet a rival"),
    ];
    Verdict {
        ending,
        unknown_create: is_unknown_create
            .then(|| format!("{}: {result:?}", job.describe("unknown", &world))),
        violation: wrong.map(|it| format!("{}: {result:?}", job.describe(it, &world))),
        hazards: hazards.into_iter().flatten().collect(),
    }
}
