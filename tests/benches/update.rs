//! 12,000 edits under random faults and against a rival editor, judged by the fakes' own state and
//! ledger. Exits with 1 if one is lost or applied twice, or if 20 edits take over 60 requests.
//!
//! `cargo bench --bench update -- [SEED]`.

#[path = "update/kind.rs"]
mod kind;

use std::collections::BTreeMap;
use std::process::ExitCode;

use cloud_settle::prelude::*;
use cloud_settle::{Settle, SettleLayer};
use cloud_settle_mock::{FakeCloud, Fate, Recording};
use cloud_settle_tests::{Front, on_virtual_time, request, secs};
use futures_util::future::join_all;
use http_body_util::Full;
use serde_json::{Value, json};
use tower::Layer;
use tower::util::MapFuture;

use self::kind::{Kind, PROJECT};

const FAULT_RATE: f64 = 0.2;
const RIVAL_RATE: f64 = 0.1;
/// Each is a cloud of its own, with one resource of each kind.
const ROUNDS: u64 = 100;
const EDITS_OF_EACH: usize = 20;

#[derive(Default)]
struct Tally {
    endings: BTreeMap<String, u64>,
    edits: usize,
    done: usize,
    faults: u64,
    rival_edits: u64,
    /// Edits that were reported as done, or were the rival's, and are not there.
    lost: usize,
    /// Edits that are there twice, and applied writes to GCP that added no edit.
    twice: usize,
    /// Applied writes to ARM that added no edit. An update makes one to clear a failed state.
    rewrites: usize,
    /// Edits that are there although their error said that nothing can have taken effect.
    denied: usize,
}

/// Two clients, one of each front and unaware of each other, make all their edits at once.
async fn round(seed: u64, tally: &mut Tally) {
    let cloud = FakeCloud::seeded(seed);
    cloud.record(Recording::Off);
    cloud.arm().operations().take_between(secs(1), secs(30));
    cloud.gcp().operations().take_between(secs(1), secs(30));
    for kind in Kind::ALL {
        let (resource, mut count) = (kind.resource(), 0);
        if matches!(kind, Kind::ArmPut | Kind::ArmPatch) {
            cloud.arm().has(&resource, json!({}));
        } else {
            cloud.gcp().has(&resource, json!({}));
        }
        let rival = match kind {
            Kind::IamPolicy => cloud.rival(&resource).on_iam_policy(),
            _ => cloud.rival(&resource),
        };
        rival.edits_at_random(RIVAL_RATE, move |json| {
            count += 1;
            kind.mark(json, &format!("#rival{count}#"));
        });
    }
    cloud.chaos_with_stale_reads(FAULT_RATE, secs(30));

    let settle = |n| {
        Settle::new()
            .jitter_seed(2 * seed + n)
            .deadline(secs(2 * 60 * 60))
    };
    let (clients, cloud) = (&[settle(0), settle(1)], &cloud);
    let edits = (0..EDITS_OF_EACH).flat_map(|n| Kind::ALL.map(|kind| (kind, n)));
    let results = join_all(edits.map(|(kind, n)| async move {
        let mark = format!("#edit{n}#");
        let result = kind
            .edit(Front::BOTH[n % 2], &clients[n % 2], cloud, &mark)
            .await;
        (kind, mark, result)
    }))
    .await;
    // An operation that its caller has lost sight of ends by then.
    tokio::time::sleep(secs(60)).await;

    let mut present = 0;
    for (kind, mark, result) in results {
        let count = kind.truth(cloud).matches(&mark).count();
        present += count;
        tally.edits += 1;
        tally.twice += usize::from(count > 1);
        let ending = match result {
            Ok(_) => {
                tally.done += 1;
                tally.lost += usize::from(count == 0);
                "done".to_owned()
            }
            Err(error) => {
                tally.denied += usize::from(count > 0 && !error.may_have_taken_effect());
                let class = error.class().map(|it| format!(", {it}"));
                format!("{}{}", error.kind(), class.unwrap_or_default())
            }
        };
        *tally
            .endings
            .entry(format!("{kind:?}: {ending}"))
            .or_default() += 1;
    }
    let ledger = cloud.ledger();
    let rivals = Kind::ALL.map(|it| it.truth(cloud).matches("#rival").count());
    tally.lost += (ledger.rival_edits() as usize).abs_diff(rivals.iter().sum());
    let (mut rewrites, mut kept) = (0, 0);
    for kind in [Kind::ArmPut, Kind::ArmPatch] {
        let writes = ledger.writes_to(&kind.resource());
        let applied = writes.iter().filter(|it| it.is_applied()).count();
        // Azure keeps the edit of an update whose operation has failed.
        let failed = writes.iter().filter(|it| it.fate() == Fate::Failed).count();
        rewrites += (applied + failed).saturating_sub(kind.truth(cloud).matches("#edit").count());
        kept += failed;
    }
    tally.rewrites += rewrites;
    tally.twice += (ledger.applied() + kept).abs_diff(present + rewrites);
    tally.faults += ledger.faults();
    tally.rival_edits += ledger.rival_edits();
}

/// The requests for 20 edits of one policy at once, by one client and without faults.
async fn requests_for_20() -> u64 {
    let (cloud, settle, kind) = (FakeCloud::new(), Settle::new(), Kind::IamPolicy);
    cloud.gcp().has(PROJECT, json!({}));
    // Responses take time, or each edit would end before the next began.
    let slow = |mark| {
        let (cloud, settle) = (&cloud, &settle);
        async move {
            let network = MapFuture::new(cloud.in_memory(), |response| async {
                tokio::time::sleep(secs(1) / 10).await;
                response.await
            });
            let write = request("POST", &format!("{PROJECT}:setIamPolicy"), Value::Null);
            let change = |json: &mut Value| kind.mark(json, &format!("#edit{mark}#"));
            let mut service = SettleLayer::new(settle.clone()).layer(network);
            service.update(write.map(Full::new), change).await
        }
    };
    assert!(join_all((0..20).map(slow)).await.iter().all(Result::is_ok));
    assert_eq!(kind.truth(&cloud).matches("#edit").count(), 20);
    cloud.ledger().requests()
}

fn main() -> ExitCode {
    let seed: u64 = std::env::args()
        .find_map(|it| it.parse::<u32>().ok())
        .unwrap_or(1)
        .into();
    let mut tally = Tally::default();
    for index in 0..ROUNDS {
        on_virtual_time(round(seed * ROUNDS + index, &mut tally));
    }
    let requests = on_virtual_time(requests_for_20());

    println!(
        "seed {seed}; {:.0}% of requests meet a fault",
        FAULT_RATE * 100.0
    );
    for (ending, count) in &tally.endings {
        println!("{count:>8}  {ending}");
    }
    println!(
        "{} done; {} faults; {} edits by the rival\n{} lost; {} applied twice; {} applied although the error said otherwise",
        tally.done, tally.faults, tally.rival_edits, tally.lost, tally.twice, tally.denied
    );
    println!("{} writes of an unchanged ARM resource", tally.rewrites);
    let wrong = tally.lost + tally.twice + tally.denied;
    println!(
        "{}",
        json!({"edits": tally.edits, "lost": wrong, "requests_for_20": requests})
    );
    u8::from(wrong > 0 || requests > 60).into()
}
