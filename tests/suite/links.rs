//! Where polls, and so credentials, may go.

use cloud_settle::ErrorKind::Protocol;
use cloud_settle::Settle;
use cloud_settle_tests::request;
use cloud_settle_tests::script::{accepted, monitor, reply};
use serde_json::json;

use crate::{SUCCEEDED, play, play_with, vm};

const REGIONAL: &str = "https://westeurope.management.azure.com";

#[tokio::test(start_paused = true)]
async fn a_poll_url_that_leaves_the_origin_gets_no_request() {
    let too_long = format!("/operations/{}", "a".repeat(17_000));
    for url in [
        "https://user:pass@management.azure.com/op",
        "https://management.azure.com@example.test/op",
        "https://management.azure.com:8443/op",
        "http://management.azure.com/op",
        "https://management.azure.com.example.test/op",
        "https://management-azure.com/op",
        "https://m\u{430}nagement.azure.com/op",
        "//example.test/op",
        "//management.azure.com/op",
        "/\\example.test/op",
        "https://management.azure.com\\@example.test/op",
        "/\t/example.test/op",
        "blob:https://management.azure.com/op",
        "file:///op",
        "https://",
        REGIONAL,
        &too_long,
    ] {
        for header in ["azure-asyncoperation", "operation-location", "location"] {
            play(vm("POST"), [reply(202).header(header, url)])
                .await
                .assert(Err(Protocol), "POST");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_poll_cannot_move_the_next_one_off_the_origin() {
    let moved = monitor("InProgress").header("azure-asyncoperation", "https://example.test/op");
    let played = play(vm("POST"), [accepted(), moved]).await;
    assert!(
        played
            .assert(Err(Protocol), "POST GET")
            .error()
            .resume_token()
            .is_some()
    );
}

#[tokio::test(start_paused = true)]
async fn a_trusted_origin_is_polled() {
    let settle = Settle::new().trust_origin(REGIONAL).unwrap();
    let replies = [
        reply(202).header("location", format!("{REGIONAL}/op")),
        reply(200),
    ];
    let played = play_with(&settle, vm("POST"), replies).await;
    assert_eq!(
        played.assert(SUCCEEDED, "POST GET").script.seen()[1].url,
        format!("{REGIONAL}/op?api-version=2024-07-01")
    );
}

#[tokio::test(start_paused = true)]
async fn an_operations_name_cannot_move_a_poll_off_its_apis_path() {
    let create = || {
        request(
            "POST",
            "https://redis.googleapis.com/v1/projects/p/locations/l/instances",
            json!({}),
        )
    };
    for name in [
        "../../other/operations/1",
        "operations/%2e%2e/%2E%2E/x",
        "operations/1?alt=media",
        "operations/1#x",
        "/operations/1",
        "operations/..\\x",
        "operations/.\t./x",
    ] {
        play(
            create(),
            [reply(200).json(json!({"name": name, "done": false}))],
        )
        .await
        .assert(Err(Protocol), "POST");
    }
    let linked = json!({"kind": "compute#operation", "status": "RUNNING", "selfLink": "https://example.test/v1/operations/1"});
    let played = play(create(), [reply(200).json(linked), monitor("DONE")]).await;
    assert_eq!(
        played.script.seen()[1].url,
        "https://redis.googleapis.com/v1/operations/1"
    );
}

#[tokio::test(start_paused = true)]
async fn a_poll_has_the_calls_credentials_and_extensions_but_not_its_body_or_conditions() {
    let mut put = vm("PUT");
    put.extensions_mut().insert("tenant");
    for name in [
        "authorization",
        "x-api-key",
        "if-match",
        "repeatability-request-id",
    ] {
        put.headers_mut().insert(name, "x".parse().unwrap());
    }
    let played = play(put, [accepted(), monitor("Succeeded")]).await;
    for poll in &played.assert(SUCCEEDED, "PUT GET GET").script.seen()[1..] {
        assert_eq!(
            Vec::from_iter(poll.headers.keys()),
            ["authorization", "x-api-key"]
        );
        assert_eq!(
            (poll.body.len(), poll.extensions.get()),
            (0, Some(&"tenant"))
        );
    }
}
