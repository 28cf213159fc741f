use std::collections::BTreeSet;

use cloud_settle_mock::{FakeCloud, Fate, State};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::client::{GROUP, arm, is_connect, secs, try_send, wait};

/// Sends each write once, holds what the client saw to the truth, and names what it saw.
async fn storm(seed: u64) -> (FakeCloud, BTreeSet<String>) {
    let cloud = FakeCloud::seeded(seed);
    cloud.chaos(0.5).arm().has(GROUP, json!({}));
    let (net, mut seen) = (cloud.in_memory(), BTreeSet::new());
    for index in 0..1_000 {
        let (method, url) = match index % 2 {
            0 => ("PUT", arm(&format!("Microsoft.Web/sites/s{index}"))),
            _ => (
                "POST",
                format!(
                    "https://redis.googleapis.com/v1/projects/p/locations/l/instances?instanceId=i{index}"
                ),
            ),
        };
        let result = timeout(secs(100), try_send(&net, method, &url, &[], Value::Null)).await;
        let sight = match result {
            Err(_) => "hang".to_owned(),
            Ok(Err(error)) => if is_connect(&error) {
                "connect"
            } else {
                "reset"
            }
            .to_owned(),
            Ok(Ok(reply)) => format!("{}xx", reply.status / 100),
        };
        wait(10).await;
        let fate = cloud
            .ledger()
            .writes_to(&url)
            .first()
            .map(|write| write.fate());
        let truth = match fate {
            None | Some(Fate::Refused) => State::Absent,
            Some(Fate::Failed) => State::Broken,
            _ => State::Live,
        };
        cloud.ledger().assert_state(&url, truth);
        seen.insert(format!("{sight} {fate:?}"));
    }
    (cloud, seen)
}

#[tokio::test(start_paused = true)]
async fn chaos_mixes_faults_and_never_lies() {
    let (cloud, seen) = storm(1).await;
    assert_eq!(
        Vec::from_iter(seen),
        [
            "2xx Some(Failed)",
            "2xx Some(TookEffect)",
            "4xx Some(Refused)",
            "5xx Some(Refused)",
            "5xx Some(TookEffect)",
            "connect None",
            "hang Some(TookEffect)",
            "reset Some(TookEffect)",
        ]
    );
    assert!((440..560).contains(&cloud.ledger().faults()));
}

#[tokio::test(start_paused = true)]
async fn chaos_follows_the_seed() {
    let run = async |seed| storm(seed).await.0.timeline().to_string();
    let first = run(1).await;
    assert_eq!(first, run(1).await);
    assert_ne!(first, run(2).await);
}

#[tokio::test(start_paused = true)]
async fn chaos_damages_reads() {
    let cloud = FakeCloud::new();
    let (net, site) = (cloud.in_memory(), arm("Microsoft.Web/sites/a"));
    cloud.chaos(1.0).arm().has(&site, json!({}));
    let mut openings = BTreeSet::new();
    for _ in 0..100 {
        if let Ok(Ok(reply)) =
            timeout(secs(1), try_send(&net, "GET", &site, &[], Value::Null)).await
        {
            assert!(reply.status != 200 || reply.json.is_null());
            openings.extend((reply.status == 200).then(|| reply.bytes[0]));
        }
    }
    assert_eq!(
        (Vec::from_iter(openings), cloud.ledger().faults()),
        (b"<{".to_vec(), 100)
    );
}
