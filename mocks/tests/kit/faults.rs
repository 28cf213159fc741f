use cloud_settle_mock::{CloudError, FakeCloud, Fate, State, Transport, Write};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::client::{GROUP, arm, arm_url, cloud, get, is_connect, put, secs, try_send, wait};

async fn ordered_faults_play_in_turn(cloud: &FakeCloud, net: &Transport) {
    cloud
        .next_write()
        .is_refused(CloudError::new(429, "TooMany", "Slow down.").retry_after(secs(7)));
    cloud.next_write().cannot_connect();
    cloud.next_write().loses_its_answer();
    cloud.next_write().hangs();
    cloud
        .next_write()
        .has_its_answer_replaced(CloudError::new(504, "GatewayTimeout", "Late."));
    cloud.next_write().has_its_answer_cut_off();
    let create = async |name: &str| {
        try_send(
            net,
            "PUT",
            &arm(&format!("Microsoft.App/containerApps/{name}")),
            &[],
            json!({}),
        )
        .await
    };
    assert_eq!(get(net, &arm_url(GROUP)).await.status, 200);
    assert_eq!(create("refused").await.unwrap().header("retry-after"), "7");
    assert!(is_connect(&create("unsent").await.unwrap_err()));
    assert!(!is_connect(&create("lost").await.unwrap_err()));
    assert!(timeout(secs(100), create("hung")).await.is_err());
    assert_eq!(create("replaced").await.unwrap().status, 504);
    assert_eq!(create("cut").await.unwrap().json, Value::Null);

    let fates: Vec<_> = cloud.ledger().writes().iter().map(Write::fate).collect();
    assert_eq!(
        fates,
        [
            Fate::Refused,
            Fate::TookEffect,
            Fate::TookEffect,
            Fate::Running,
            Fate::Running
        ]
    );
    assert_eq!(
        (
            cloud.ledger().faults(),
            cloud.ledger().requests(),
            cloud.elapsed()
        ),
        (6, 6, secs(100))
    );
}

#[tokio::test(start_paused = true)]
async fn ordered_faults_play_in_memory() {
    let (cloud, net) = cloud();
    ordered_faults_play_in_turn(&cloud, &net).await;
}

#[cfg(feature = "wiremock")]
#[tokio::test(start_paused = true)]
async fn ordered_faults_play_on_wiremock() {
    let ((cloud, _), server) = (cloud(), wiremock::MockServer::start().await);
    ordered_faults_play_in_turn(&cloud, &cloud.mount(&server).await).await;
}

#[cfg(feature = "wiremock")]
#[tokio::test]
async fn wiremock_serves_on_a_real_clock_too() {
    let ((cloud, _), server) = (cloud(), wiremock::MockServer::start().await);
    let (net, takes) = (
        cloud.mount(&server).await,
        std::time::Duration::from_millis(20),
    );
    cloud.arm().operations().take(takes);
    let accepted = put(&net, &arm("Microsoft.App/containerApps/a")).await;
    tokio::time::sleep(takes).await;
    assert_eq!(
        get(&net, accepted.header("azure-asyncoperation"))
            .await
            .text("/status"),
        "Succeeded"
    );
}

#[tokio::test(start_paused = true)]
async fn outage_lasts_its_time_and_spares_other_urls() {
    let (cloud, net) = cloud();
    let app = arm("Microsoft.App/containerApps/a");
    cloud
        .next_request()
        .to("/containerApps/")
        .during(secs(60))
        .cannot_connect();
    for _ in 0..3 {
        assert!(is_connect(
            &try_send(&net, "GET", &app, &[], Value::Null)
                .await
                .unwrap_err()
        ));
        assert_eq!(get(&net, &arm_url(GROUP)).await.status, 200);
        wait(20).await;
    }
    assert_eq!(get(&net, &app).await.status, 404);
}

#[tokio::test(start_paused = true)]
async fn operation_failure_waits_for_a_write_that_is_accepted() {
    let (cloud, net) = cloud();
    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(409, "AllocationFailed", "Full."));
    assert_eq!(
        put(&net, &arm("Microsoft.App/containerApps/none/slots/a"))
            .await
            .status,
        404
    );
    put(&net, &arm("Microsoft.App/containerApps/a")).await;
    wait(10).await;
    assert_eq!(
        get(&net, &arm("Microsoft.App/containerApps/a"))
            .await
            .text("/properties/provisioningState"),
        "Failed"
    );
}

#[tokio::test(start_paused = true)]
async fn expired_token_is_refused_and_a_new_one_passes() {
    let (cloud, net) = cloud();
    let read = async |token| {
        try_send(
            &net,
            "GET",
            &arm_url(GROUP),
            &[("authorization", token)],
            Value::Null,
        )
        .await
        .unwrap()
        .status
    };
    assert_eq!(read("Bearer old").await, 200);
    cloud.expire_token();
    assert_eq!(
        [
            read("Bearer old").await,
            read("Bearer new").await,
            read("Bearer old").await
        ],
        [401, 200, 401]
    );
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "no fake understands GET https://example.com/")]
async fn unknown_host_fails_the_test() {
    get(&cloud().1, "https://example.com/").await;
}

#[cfg(feature = "wiremock")]
#[tokio::test(start_paused = true)]
#[should_panic(expected = "it has no api-version")]
async fn missing_api_version_fails_the_test_through_wiremock() {
    let ((cloud, _), server) = (cloud(), wiremock::MockServer::start().await);
    get(
        &cloud.mount(&server).await,
        &format!("https://management.azure.com{GROUP}"),
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn faults_of_every_kind_fire_in_the_order_queued() {
    let (cloud, transport) = cloud();
    let error = |code| CloudError::new(409, code, "No.");
    let nothing = cloud_settle_mock::Leftover::Nothing;
    cloud
        .next_write()
        .leaving(nothing)
        .fails_in_its_operation(error("First"));
    cloud.next_write().cannot_connect();
    cloud.next_write().loses_its_answer();
    cloud.next_write().fails_in_its_operation(error("Fourth"));
    cloud.next_write().is_refused(error("Fifth"));

    let disks =
        ["a", "b", "c", "d", "e"].map(|name| arm(&format!("Microsoft.Compute/disks/{name}")));
    for disk in &disks {
        let _ = try_send(&transport, "PUT", disk, &[], json!({})).await;
    }
    wait(10).await;
    let writes = cloud.ledger().writes();
    let codes: Vec<_> = writes.iter().map(|write| write.error_code()).collect();
    assert_eq!(codes, [Some("First"), None, Some("Fourth"), Some("Fifth")]);
    let states = disks.map(|disk| cloud.state(&disk));
    assert_eq!(
        states,
        [
            State::Absent,
            State::Absent,
            State::Live,
            State::Broken,
            State::Absent
        ]
    );
}
