use cloud_settle_mock::{CloudError, Recording, State};
use serde_json::json;

use crate::client::{GROUP, arm, arm_url, cloud, delete, get, post, put, secs, wait};

const APP: &str = "Microsoft.App/containerApps/app";

#[tokio::test(start_paused = true)]
async fn only_an_unsafe_write_applied_twice_is_a_duplicate() {
    let (cloud, net) = cloud();
    let (ledger, restart) = (cloud.ledger(), arm(&format!("{APP}/restart")));
    for _ in 0..2 {
        put(&net, &arm(APP)).await;
        wait(10).await;
    }
    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(409, "Conflict", "No."));
    for _ in 0..2 {
        post(&net, &restart).await;
        assert_eq!(post(&net, &restart).await.status, 409);
        wait(10).await;
    }
    ledger.assert_no_duplicates();
    post(&net, &restart).await;
    assert_eq!(
        ledger
            .duplicates_of(&restart)
            .iter()
            .map(|write| write.at())
            .collect::<Vec<_>>(),
        [secs(40)]
    );
    assert_eq!(
        (
            ledger.applied(),
            ledger.refused(),
            ledger.duplicates().len()
        ),
        (4, 2, 1)
    );
    assert_eq!(
        ledger.writes_to(&arm(APP))[2].error_code(),
        Some("Conflict")
    );
}

#[tokio::test(start_paused = true)]
#[should_panic(
    expected = "found it Deleting\n    0.0s  DELETE  …/providers/Microsoft.App/containerApps/app  202"
)]
async fn failed_assertion_prints_the_timeline() {
    let (cloud, net) = cloud();
    cloud.arm().has(&arm(APP), json!({}));
    delete(&net, &arm(APP)).await;
    cloud.ledger().assert_gone(&arm(APP));
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "names no resource")]
async fn bare_name_cannot_pass_for_an_absent_resource() {
    cloud().0.ledger().assert_gone("site");
}

#[tokio::test(start_paused = true)]
async fn timeline_can_be_bounded() {
    let (cloud, net) = cloud();
    cloud.record(Recording::Last(2));
    for _ in 0..5 {
        get(&net, &arm_url(GROUP)).await;
    }
    assert!(
        cloud
            .timeline()
            .to_string()
            .starts_with("(3 exchanges were not kept)")
    );
    assert_eq!((cloud.timeline().len(), cloud.ledger().requests()), (2, 5));
}

#[tokio::test(start_paused = true)]
async fn ten_thousand_creates_run_at_once() {
    let (cloud, net) = cloud();
    cloud.record(Recording::Off);
    let sites: Vec<_> = (0..10_000)
        .map(|index| arm(&format!("{APP}{index}")))
        .collect();
    for site in &sites {
        put(&net, site).await;
    }
    wait(10).await;
    assert!(sites.iter().all(|site| cloud.state(site) == State::Live));
    assert!(cloud.timeline().is_empty());
}
