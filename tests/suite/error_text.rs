//! What an error says to the people who use a provider.

use cloud_settle_tests::script::{accepted, monitor, ok, refusal, reply};
use cloud_settle_tests::{pool, request};
use serde_json::json;

use crate::{play, vm};

#[tokio::test(start_paused = true)]
async fn googles_details_say_which_argument_is_invalid() {
    let details = json!([
        {"fieldViolations": [
            {"field": "config.diskSizeGb", "description": "must be at least 10"},
            {"field": "config.password", "description": "hunter2-hunter2 is too weak"},
        ]},
        {"links": [{"description": "Disk sizes", "url": "https://example.com/disks?project=p"}]},
        {"requestId": "id-1"},
    ]);
    let message = "Request contains an invalid argument.";
    let error = json!({"status": "INVALID_ARGUMENT", "message": message, "details": details});
    let refused = reply(400).json(json!({"error": error}));
    let write = request("PUT", &pool("a"), json!({"password": "hunter2-hunter2"}));

    let played = play(write, [refused.header("x-goog-request-id", "id-1")]).await;

    let error = played.error();
    assert_eq!(error.summary(), "config.diskSizeGb: must be at least 10");
    assert!(error.to_string().contains(&error.summary()), "{error}");
    let expected = format!(
        "Request contains an invalid argument.\n\
         - config.diskSizeGb: must be at least 10\n\
         - config.password: [redacted] is too weak\n\
         - Disk sizes: https://example.com/disks?project=p\n\
         - Request ID: id-1\n\
         \n\
         The cloud refused the call.\n\
         Request: PUT {}\n\
         Error: 400 INVALID_ARGUMENT",
        pool("a")
    );
    assert_eq!(error.detail(), expected);
}

#[tokio::test(start_paused = true)]
async fn azures_innermost_message_is_the_summary_and_each_id_shows_once() {
    let inner = json!({"code": "InvalidParameter", "target": "vmSize", "message": "No such size."});
    let quoted = json!({"code": "BadRequest", "message": json!({"error": inner}).to_string()});
    let error = json!({"code": "DeploymentFailed", "message": "See details.", "details": [quoted]});
    let with_ids = |it: cloud_settle_tests::script::Reply, id| {
        (it.header("x-ms-request-id", id)).header("x-ms-correlation-request-id", "shared")
    };
    let failed = ok(json!({"status": "Failed", "error": error}));

    let replies = [with_ids(accepted(), "shared"), with_ids(failed, "poll")];
    let played = play(vm("PUT"), replies).await;

    let (summary, detail) = (played.error().summary(), played.error().detail());
    assert_eq!(summary, "No such size.");
    assert!(detail.starts_with("See details.\n- InvalidParameter at vmSize: No such size.\n\n"));
    assert!(detail.ends_with("\nRequest IDs: shared, poll"), "{detail}");
}

#[tokio::test(start_paused = true)]
async fn a_summary_is_short_and_says_how_the_call_ended() {
    let summary = async |replies: Vec<_>| play(vm("DELETE"), replies).await.error().summary();

    let running = summary(vec![accepted(), monitor("InProgress")]).await;
    assert_eq!(running, "The operation did not end before the deadline");
    let throttled = summary(vec![refusal(429, "Throttled", "Slow down.")]).await;
    assert!(throttled.ends_with(": Slow down.") && throttled.starts_with("Timed out"));
    assert_eq!(
        summary(vec![reply(400)]).await,
        "The cloud refused the call (400)"
    );
    let long = summary(vec![refusal(400, "Odd", &"word\n".repeat(999))]).await;
    assert!(long.len() < 210 && !long.contains('\n'), "{long}");
}

#[tokio::test(start_paused = true)]
async fn a_read_that_cannot_be_parsed_speaks_of_no_change() {
    use cloud_settle::{Settle, prelude::*};

    let (cloud, url) = (cloud_settle_mock::FakeCloud::new(), pool("a"));
    cloud.gcp().has(&url, json!({}));
    let client = cloud_settle_tests::client(Settle::new(), cloud.in_memory());

    let read = client.get(&url).settle().await.unwrap();
    let error = read.json::<u8>().await.unwrap_err();
    assert!(!error.may_have_taken_effect(), "{}", error.detail());
}
