//! The cloud and the client that one batch of calls shares.

use std::time::{Duration, SystemTime};

use cloud_settle::Settle;
use cloud_settle_mock::{FakeCloud, Protocol, Recording, Transport};
use fastrand::Rng;
use serde_json::{Value, json};

use super::{Conduct, FAULT_RATE};
use crate::{CLUSTER, GROUP, on_tokios_clock, secs};

pub(super) const PROTOCOLS: [Protocol; 5] = [
    Protocol::Synchronous,
    Protocol::AsyncOperation,
    Protocol::OperationLocation,
    Protocol::Location,
    Protocol::ProvisioningState,
];
/// The most by which a read is stale. Calls start after this, so that seeded resources show.
pub(super) const LONGEST_LAG: Duration = secs(30);

#[derive(Clone)]
pub(super) struct World {
    pub(super) cloud: FakeCloud,
    pub(super) settle: Settle,
    pub(super) conduct: Conduct,
    /// Some reads are stale, so the client verifies its writes.
    pub(super) reads_lag: bool,
}

impl World {
    pub(super) fn new(rng: &mut Rng, conduct: Conduct) -> Self {
        let (cloud, reads_lag) = (FakeCloud::seeded(rng.u64(..)), rng.u8(..4) == 0);
        let mut settle = on_tokios_clock(Settle::new().jitter_seed(rng.u64(..)));
        // `Date` has whole seconds, so the point in a second at which the cloud starts matters.
        let start =
            SystemTime::UNIX_EPOCH + secs(1_700_000_000) + Duration::from_millis(rng.u64(..1000));
        cloud
            .starts_at(start)
            .record(Recording::Off)
            .chaos(FAULT_RATE);
        if reads_lag {
            cloud.chaos_with_stale_reads(FAULT_RATE, LONGEST_LAG);
            settle = settle.verify_writes();
        }

        if conduct == Conduct::Alone {
            settle = settle.without_shared_state();
        }

        let (arm, gcp) = (cloud.arm(), cloud.gcp());
        arm.has(GROUP, json!({})).throttles();
        arm.operations().take_between(secs(1), secs(120));
        for (index, protocol) in PROTOCOLS.into_iter().enumerate() {
            let operations = arm.operations_on(&format!("Contoso.Chaos/type{index}"));
            operations.speak(protocol).take_between(secs(1), secs(120));
            if rng.bool() {
                operations.retry_after(secs(10));
            }
        }
        gcp.has(CLUSTER, json!({})).clusters_allow(rng.usize(1..=3));
        gcp.honours_request_ids("redis");
        gcp.operations().take_between(secs(1), secs(60));
        Self {
            cloud,
            settle,
            conduct,
            reads_lag,
        }
    }

    pub(super) fn seed(&self, url: &str, json: Value) {
        if url.starts_with(GROUP) {
            self.cloud.arm().has(url, json);
        } else {
            self.cloud.gcp().has(url, json);
        }
    }

    pub(super) fn network(&self) -> Transport {
        (self.cloud.in_memory()).round_trip(Duration::from_millis(200))
    }
}
