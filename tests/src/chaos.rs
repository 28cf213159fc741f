//! Calls of every kind against both fakes under random faults, judged by the ledger.

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, Outcome, Settle, Until};
use cloud_settle_mock::{FakeCloud, Fate, Protocol, Recording, State};
use fastrand::Rng;
use http::{Method, Request};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::{Front, GROUP, arm, pool, request, secs};

/// The share of requests that meet a fault.
pub const FAULT_RATE: f64 = 0.15;
/// How many calls run at once, in one cloud and on one client.
const BATCH: u64 = 100;
const PROTOCOLS: [Protocol; 5] = [
    Protocol::Synchronous,
    Protocol::AsyncOperation,
    Protocol::OperationLocation,
    Protocol::Location,
    Protocol::ProvisioningState,
];

#[derive(Clone, Copy, PartialEq)]
pub enum Conduct {
    Honest,
    /// Calls every write safe to repeat, which the ledger must catch.
    Reckless,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub calls: u64,
    pub faults: u64,
    pub violations: Vec<String>,
    pub endings: BTreeMap<String, u64>,
    /// Calls that ended with an outcome, or with a failure that the cloud gave.
    pub settled: u64,
}

pub async fn storm(seed: u64, calls: u64, conduct: Conduct) -> Tally {
    let (mut rng, mut tally) = (Rng::with_seed(seed), Tally::default());
    while tally.calls < calls {
        batch(
            &mut rng,
            BATCH.min(calls - tally.calls),
            conduct,
            &mut tally,
        )
        .await;
    }
    tally
}

async fn batch(rng: &mut Rng, calls: u64, conduct: Conduct, tally: &mut Tally) {
    let cloud = new_cloud(rng.u64(..));
    let settle = crate::on_tokios_clock(Settle::new().jitter_seed(rng.u64(..)));
    let (mut running, mut subjects) = (JoinSet::new(), Vec::new());
    for index in 0..calls {
        let mut job = Job::draw(rng, &cloud, index);
        if conduct == Conduct::Reckless {
            job.request = job.request.safe_to_repeat();
        }
        subjects.push(job.subject.clone());
        running.spawn(job.run(rng.fork(), cloud.clone(), settle.clone()));
    }
    for (ending, violation) in running.join_all().await {
        tally.settled += u64::from(!matches!(
            &*ending,
            "timed out" | "outcome unknown" | "protocol error"
        ));
        *tally.endings.entry(ending).or_default() += 1;
        tally.violations.extend(violation);
    }
    // An operation that was given up on may yet take effect.
    sleep(secs(3600)).await;
    let duplicates = subjects
        .iter()
        .flat_map(|it| cloud.ledger().duplicates_of(it));
    tally
        .violations
        .extend(duplicates.map(|it| format!("duplicated: {} {}", it.method(), it.url())));
    tally.calls += calls;
    tally.faults += cloud.ledger().faults();
}

fn new_cloud(seed: u64) -> FakeCloud {
    let cloud = FakeCloud::seeded(seed);
    cloud.record(Recording::Off).chaos(FAULT_RATE);
    cloud
        .arm()
        .has(GROUP, json!({}))
        .throttles()
        .operations()
        .take_between(secs(1), secs(120));
    for (index, protocol) in PROTOCOLS.into_iter().enumerate() {
        let operations = cloud
            .arm()
            .operations_on(&format!("Contoso.Chaos/type{index}"));
        operations.speak(protocol).take_between(secs(1), secs(120));
        if seed >> index & 1 == 1 {
            operations.retry_after(secs(10));
        }
    }
    cloud
        .gcp()
        .clusters_allow(1 + seed as usize % 3)
        .operations()
        .take_between(secs(1), secs(60));
    cloud
}

/// One call, to a resource of its own, so that the ledger's word on that is about this call.
struct Job {
    request: Request<Bytes>,
    subject: String,
    is_unsafe: bool,
}

impl Job {
    fn draw(rng: &mut Rng, cloud: &FakeCloud, index: u64) -> Self {
        const VMS: &str = "https://compute.googleapis.com/compute/v1/projects/p/zones/z/instances";
        const CACHES: &str = "https://redis.googleapis.com/v1/projects/p/locations/l/instances";
        let name = format!("r{index}");
        let path = format!("Contoso.Chaos/type{}/{name}", rng.usize(..PROTOCOLS.len()));
        let (vm, cache) = (format!("{VMS}/{name}"), format!("{CACHES}/{name}"));
        let key = format!("requestId=00000000-0000-4000-8000-{:012}", index + 1);
        let item = format!(
            "Microsoft.RecoveryServices/vaults/v/backupFabrics/Azure/protectionContainers/c/protectedItems/{name}"
        );
        let project = format!("https://cloudresourcemanager.googleapis.com/v3/projects/{name}");
        let subnet = arm(&format!(
            "Microsoft.Network/virtualNetworks/shared/subnets/{name}"
        ));
        let (tags, none) = (json!({"tags": {"n": name}}), Value::Null);

        // The method, the URL if it is not the subject's, the subject, whether that exists, the body.
        let (method, url, subject, exists, body) = match rng.u8(..20) {
            0 => ("PUT", None, arm(&path), false, tags),
            1 => ("PUT", None, arm(&path), true, tags),
            2 => ("PATCH", None, arm(&path), true, tags),
            3 => ("DELETE", None, arm(&path), true, none),
            4 => ("DELETE", None, arm(&path), rng.bool(), none),
            5 => (
                "POST",
                Some(arm(&format!("{path}/restart"))),
                arm(&path),
                true,
                none,
            ),
            6 => ("GET", None, arm(&path), rng.bool(), none),
            7 => ("DELETE", None, arm(&item), true, none),
            8 => ("PUT", None, subnet, true, tags),
            9 => ("DELETE", None, pool(&name), true, none),
            10 => (
                "POST",
                Some(format!("{}/nodePools", crate::CLUSTER)),
                pool(&name),
                false,
                json!({"nodePool": {"name": name}}),
            ),
            11 => (
                "POST",
                Some(VMS.to_owned()),
                vm,
                false,
                json!({"name": name}),
            ),
            12 => (
                "POST",
                Some(format!("{VMS}?{key}")),
                vm,
                false,
                json!({"name": name}),
            ),
            13 => ("POST", Some(format!("{vm}/reset")), vm, true, none),
            14 => ("DELETE", None, vm, rng.u8(..4) > 0, none),
            15 => (
                "POST",
                Some(format!("{CACHES}?instanceId={name}")),
                cache,
                false,
                json!({}),
            ),
            16 => (
                "PATCH",
                rng.bool().then(|| format!("{cache}?{key}")),
                cache,
                true,
                tags,
            ),
            17 => ("DELETE", None, cache, true, none),
            18 => ("GET", None, cache, rng.bool(), none),
            _ => ("DELETE", None, project, true, none),
        };
        cloud.gcp().has(crate::CLUSTER, json!({}));
        match (exists, subject.starts_with(GROUP)) {
            (true, true) => drop(cloud.arm().has(&subject, json!({}))),
            (true, false) => drop(cloud.gcp().has(&subject, json!({}))),
            (false, _) => {}
        }
        let mut request = request(method, url.as_ref().unwrap_or(&subject), body);
        if method == "DELETE" && rng.u8(..3) == 0 {
            request = request.until(Until::gone());
        }
        Self {
            request,
            subject,
            is_unsafe: matches!(method, "POST" | "PATCH"),
        }
    }

    /// Gives how the call ended, and what was wrong with that.
    async fn run(self, mut rng: Rng, cloud: FakeCloud, settle: Settle) -> (String, Option<String>) {
        let network = cloud.in_memory().round_trip(Duration::from_millis(200));
        let deadline = secs(if rng.u8(..10) == 0 {
            rng.u64(1..120)
        } else {
            1800
        });
        let (front, request, began) = (
            Front::BOTH[rng.usize(..2)],
            self.request.clone(),
            Instant::now(),
        );
        let result = if rng.u8(..4) == 0 {
            front.reconcile(&settle, &network, request, deadline).await
        } else {
            front
                .settle(&settle, &network, request.deadline(deadline))
                .await
        };
        let claim = result
            .as_ref()
            .map(|it| it.outcome())
            .map_err(|it| it.kind());
        let wrong = if began.elapsed() > deadline {
            Some("late")
        } else {
            self.judge(claim, &cloud)
        };
        let violation = wrong.map(|wrong| {
            let fates: Vec<_> = cloud
                .ledger()
                .writes_to(&self.subject)
                .iter()
                .map(|it| it.fate())
                .collect();
            let (method, url, state) = (
                self.request.method(),
                self.request.uri(),
                cloud.state(&self.subject),
            );
            format!("{wrong}: {method} {url}: {result:?}, but it is {state:?} after {fates:?}")
        });
        let ending = match claim {
            Ok(Outcome::SoftDeleted(_)) => "soft-deleted".to_owned(),
            Ok(outcome) => outcome.to_string(),
            Err(kind) => kind.to_string(),
        };
        (ending, violation)
    }

    fn judge(&self, claim: Result<Outcome, ErrorKind>, cloud: &FakeCloud) -> Option<&'static str> {
        let (state, writes) = (
            cloud.state(&self.subject),
            cloud.ledger().writes_to(&self.subject),
        );
        let took_effect = writes.iter().any(|it| it.fate() == Fate::TookEffect);
        let is_done = match *self.request.method() {
            Method::GET => state == State::Live,
            Method::DELETE => matches!(state, State::Absent | State::SoftDeleted),
            _ => took_effect && state == State::Live,
        };
        let is_applied = writes.iter().any(|it| it.is_applied());
        match claim {
            Ok(Outcome::Succeeded) => (!is_done).then_some("false success"),
            Ok(Outcome::Gone) => (state != State::Absent).then_some("false gone"),
            Ok(Outcome::SoftDeleted(_)) => {
                (state != State::SoftDeleted).then_some("false soft delete")
            }
            // A caller that believed it would send the write again.
            Err(ErrorKind::Failed) => (self.is_unsafe && is_applied).then_some("false failure"),
            Err(ErrorKind::TimedOut | ErrorKind::Unknown | ErrorKind::Protocol) => None,
            _ => Some("an ending that cannot come of this"),
        }
    }
}
