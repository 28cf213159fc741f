//! The operation protocols that belong to one service each, and operations that cannot be trusted.

use bytes::Bytes;
use cloud_settle::ErrorKind::{Failed, Protocol, Unknown};
use cloud_settle::{ErrorKind, Outcome, Settle};
use cloud_settle_tests::script::{Reply, Script, accepted, monitor, ok, refusal, reply, state};
use cloud_settle_tests::{Front, arm, request, secs};
use http::Request;
use serde_json::{Value, json};

use crate::{Played, SUCCEEDED, VM, play};

/// Plays a call to its end, and step by step through tokens. `requests` has each request after the
/// first, as a method and the end of a URL.
async fn check(
    call: &Request<Bytes>,
    replies: &[Reply],
    ending: Result<Outcome, ErrorKind>,
    requests: &[&str],
) -> Played {
    let (played, script) = (play(call.clone(), replies).await, Script::new(replies));
    let stepped = Front::Tower
        .reconcile(&Settle::new(), &script, call.clone(), secs(1800))
        .await;
    let stepped = stepped.map(|it| it.outcome()).map_err(|it| it.kind());
    assert_eq!((played.ending(), stepped), (ending, ending), "{replies:?}");
    for seen in [played.script.seen(), script.seen()] {
        assert_eq!(seen.len() - 1, requests.len(), "{seen:?}");
        for (seen, expected) in seen[1..].iter().zip(requests) {
            let (method, end) = expected.split_once(' ').unwrap();
            assert!(seen.method == method && seen.url.ends_with(end), "{seen:?}");
        }
    }
    played
}

fn post(url: &str) -> Request<Bytes> {
    request("POST", url, json!({"displayName": "x"}))
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_graph_operation_runs_and_fails_under_200() {
    const POLL: &str = "GET .com/v1.0/teams('t')/operations('o')";
    let call = post("https://graph.microsoft.com/v1.0/teams");
    let at = |location| reply(202).header("location", location);
    let first = || at("/teams('t')/operations('o')");
    let made = ok(json!({"status": "succeeded", "resourceLocation": "/teams('t')"}));
    let failed = ok(json!({"status": "failed", "error": {"code": "TeamUnavailable"}}));

    check(&call, &[first(), monitor("notStarted"), made, ok(json!({}))], SUCCEEDED, &[POLL, POLL, "GET /v1.0/teams('t')"]).await;
    check(&call, &[first(), monitor("aNewWord"), monitor("completed")], SUCCEEDED, &[POLL, POLL]).await;
    check(&call, &[first(), reply(202), ok(json!({"id": "t"}))], SUCCEEDED, &[POLL, POLL]).await;
    check(&call, &[at("https://elsewhere.test/monitor")], Err(Protocol), &[]).await;
    let played = check(&call, &[first(), monitor("inProgress"), failed], Err(Failed), &[POLL, POLL]).await;
    assert!(played.error().has_code("TeamUnavailable"));
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_fabric_operation_is_read_by_its_id_on_the_calls_own_host() {
    const POLL: &str = "GET //api.fabric.microsoft.com/v1/operations/1";
    let call = post("https://api.fabric.microsoft.com/v1/workspaces/w/items");
    let first = || reply(202).header("location", "https://regional.test/v1/operations/1").header("x-ms-operation-id", "1");
    let done = |origin| monitor("Succeeded").header("location", format!("https://{origin}/v1/operations/1/result"));
    let failed = ok(json!({"status": "Failed", "error": {"errorCode": "ItemDisplayNameAlreadyInUse"}}));

    for origin in ["api.fabric.microsoft.com", "regional.test"] {
        let replies = [first(), monitor("Running"), done(origin), ok(json!({"id": "item"}))];
        let played = check(&call, &replies, SUCCEEDED, &[POLL, POLL, &format!("{POLL}/result")]).await;
        assert_eq!(played.body(), json!({"id": "item"}));
    }
    check(&call, &[first(), monitor("Succeeded")], SUCCEEDED, &[POLL]).await;
    let played = check(&call, &[first(), failed], Err(Failed), &[POLL]).await;
    assert!(played.error().has_code("ItemDisplayNameAlreadyInUse"));
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn azure_devops_names_its_operation_in_the_body() {
    const POLL: &str = "GET /org/_apis/operations/1?api-version=7.1";
    let url = "https://dev.azure.com/org/_apis/projects?api-version=7.1";
    let first = |status| reply(status).json(json!({"status": "notSet", "url": "https://dev.azure.com/org/_apis/operations/1"}));

    for (call, status) in [(post(url), 202), (post(url), 200), (request("DELETE", url, Value::Null), 202)] {
        check(&call, &[first(status), monitor("queued"), monitor("succeeded")], SUCCEEDED, &[POLL, POLL]).await;
        check(&call, &[first(status), monitor("cancelled")], Err(Failed), &[POLL]).await;
    }
    check(&request("GET", url, Value::Null), &[first(200)], SUCCEEDED, &[]).await;
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_blob_or_a_file_copy_is_followed_with_head_requests() {
    const POLL: &str = "HEAD /c/b?sig=s";
    let copy = |status, id, word| reply(status).header("x-ms-copy-id", id).header("x-ms-copy-status", word);
    let pending = || copy(202, "1", "pending");
    for url in ["https://a.blob.core.windows.net/c/b?comp=incrementalcopy&sig=s", "https://a.file.core.windows.net/c/b?sig=s"] {
        let call = request("PUT", url, Value::Null);
        check(&call, &[copy(202, "1", "success")], SUCCEEDED, &[]).await;
        check(&call, &[pending(), copy(200, "1", "pending"), copy(200, "1", "success")], SUCCEEDED, &[POLL, POLL]).await;
        check(&call, &[pending(), copy(200, "1", "aborted")], Err(Failed), &[POLL]).await;
        // Someone has overwritten the target since, with another copy or with an upload.
        check(&call, &[pending(), copy(200, "2", "success")], Err(Unknown), &[POLL]).await;
        check(&call, &[pending(), reply(200)], Err(Unknown), &[POLL]).await;

        let failed = copy(200, "1", "failed").header("x-ms-copy-status-description", "404 BlobNotFound");
        let played = check(&call, &[pending(), failed], Err(Failed), &[POLL]).await;
        assert_eq!(played.error().message(), Some("404 BlobNotFound"));
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_storage_rewrite_is_continued_to_its_end() {
    const STEPS: [&str; 2] = ["POST /y?ifGenerationMatch=0&rewriteToken=a%2B", "POST /y?ifGenerationMatch=0&rewriteToken=b"];
    let call = post("https://storage.googleapis.com/storage/v1/b/a/o/x/rewriteTo/b/b/o/y?ifGenerationMatch=0");
    let part = |token| ok(json!({"kind": "storage#rewriteResponse", "done": false, "rewriteToken": token}));
    let done = || ok(json!({"kind": "storage#rewriteResponse", "done": true, "resource": {"name": "y"}}));

    check(&call, &[done()], SUCCEEDED, &[]).await;
    check(&call, &[part("a+"), reply(503), done()], SUCCEEDED, &[STEPS[0], STEPS[0]]).await;
    check(&call, &[part("a+"), refusal(410, "gone", "")], Err(Failed), &STEPS[..1]).await;
    let played = check(&call, &[part("a+"), part("b"), done()], SUCCEEDED, &STEPS).await;
    assert_eq!(played.body()["resource"]["name"], "y");
    // Google answers 411 to a POST that does not state its length.
    assert_eq!(played.script.seen()[1].headers["content-length"], "0");
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn an_update_whose_operation_cannot_be_read_succeeds_only_if_the_resource_shows_it() {
    let update = request("PUT", &arm(VM), json!({"size": 2}));
    for (size, ending) in [(2, SUCCEEDED), (1, Err(Unknown))] {
        let last = ok(json!({"size": size, "properties": {"provisioningState": "Succeeded"}}));
        let played = play(update.clone(), [accepted(), reply(405), state("Updating"), last]).await;
        assert_eq!(played.ending(), ending);
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_plain_call_believes_its_final_read() {
    let update = request("PUT", &arm(VM), json!({"size": 2}));
    let requests = ["GET /operations/1?api-version=2024-07-01", "GET /vm?api-version=2024-07-01", "GET /vm?api-version=2024-07-01"];
    for (last, ending) in [(state("Succeeded"), SUCCEEDED), (state("Failed"), Err(Failed)), (reply(403), Err(Unknown))] {
        check(&update, &[accepted(), monitor("Succeeded"), state("Updating"), last], ending, &requests).await;
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_cloud_sql_operation_is_followed_by_its_id_alone() {
    let project = "https://sqladmin.googleapis.com/v1/projects/p";
    let call = request("POST", &format!("{project}/instances/i/acquireSsrsLease"), json!({}));
    let failed = json!({"kind": "sql#operation", "status": "DONE", "error": {"errors": [{"code": "INVALID"}]}});

    let played = play(call, [ok(json!({"operationId": "1"})), ok(failed)]).await;

    assert_eq!(played.assert(Err(Failed), "POST GET").script.seen()[1].url, format!("{project}/operations/1"));
}

#[tokio::test(start_paused = true)]
async fn a_create_whose_resource_shows_and_then_goes_has_left_nothing() {
    use cloud_settle::CreateEnding::LeftNothing;
    use cloud_settle::prelude::*;
    use cloud_settle_tests::script::{reply, state};

    let replies = [reply(404), state("Creating"), state("Creating"), reply(404)];
    let played = crate::play(crate::vm("PUT").creates_resource(), replies).await;
    assert_eq!(played.error().create_ending(), LeftNothing);
}
