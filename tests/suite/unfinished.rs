//! What a call says when its response is a 2xx, but the work is unfinished or has failed.

use bytes::Bytes;
use cloud_settle::ErrorKind::{Failed, Unknown};
use cloud_settle::prelude::*;
use cloud_settle::{Caveat, Class, Outcome, Readiness, Until};
use cloud_settle_tests::script::{accepted, monitor, ok, refusal, reply, state};
use cloud_settle_tests::{arm, pool, request, secs};
use http::Request;
use serde_json::{Value, json};

use crate::{SUCCEEDED, play, vm};

const JOBS: &str = "https://batch.googleapis.com/v1/projects/p/locations/l/jobs";
const BLOB: &str = "https://a.blob.core.windows.net/c/b";
const ACCEPTED: Result<Outcome, cloud_settle::ErrorKind> = Ok(Outcome::Accepted);

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_plain_write_tells_what_its_response_shows_of_its_job() {
    let job = |state| ok(json!({"name": "projects/p/locations/l/jobs/j", "status": {"state": state}}));
    let submit = || request("POST", JOBS, json!({}));
    play(submit(), [job("SUCCEEDED")]).await.assert(SUCCEEDED, "POST");
    play(submit(), [job("FAILED")]).await.assert(Err(Failed), "POST");
    let queued = play(submit(), [job("QUEUED")]).await;
    queued.assert(ACCEPTED, "POST");
    assert_eq!(queued.body()["status"]["state"], "QUEUED");

    let routing = |word| ok(json!({"properties": {"provisioningState": "Succeeded", "routingState": word}}));
    let finished = |word| [accepted(), monitor("Succeeded"), routing(word)];
    play(vm("PUT"), finished("Provisioning")).await.assert(ACCEPTED, "PUT GET GET");
    play(vm("PUT"), finished("Failed")).await.assert(Err(Failed), "PUT GET GET");
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_failed_state_that_is_not_the_writes_work_is_no_error() {
    let job = |state| ok(json!({"name": "projects/123/locations/l/jobs/j", "state": state}));
    for (method, end, body, response) in [
        ("POST", "/j:cancel", json!({}), job("CANCELLED")),
        ("PATCH", "/j", json!({"labels": {"a": "b"}}), job("FAILED")),
        ("PATCH", "/j", json!({"state": "FAILED"}), job("FAILED")),
        ("POST", "", json!({}), job("PAUSED")),
    ] {
        play(request(method, &format!("{JOBS}{end}"), body), [response]).await.assert(SUCCEEDED, method);
    }
    play(vm("POST"), [ok(json!({"status": "Failed"}))]).await.assert(SUCCEEDED, "POST");
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_success_status_does_not_hide_an_error() {
    let error = || ok(json!({"error": {"code": "ValidationError", "message": "Bad."}}));
    let located = reply(202).header("location", "/results/1");
    play(vm("PUT"), [error()]).await.assert(Err(Failed), "PUT");
    play(vm("POST"), [located.clone(), error()]).await.assert(Err(Failed), "POST GET");
    play(request("POST", "https://example.com/a", Value::Null), [located.clone(), error()]).await.assert(Err(Failed), "POST GET");
    play(vm("POST"), [located, ok(json!({"rows": 1, "error": {"code": "Skipped"}}))]).await.assert(SUCCEEDED, "POST GET");

    let batch = || request("POST", "https://a.table.core.windows.net/$batch", Value::Null);
    let parts = |part| reply(202).header("content-type", "multipart/mixed").text(format!("--c\r\n\r\nHTTP/1.1 {part}\r\n--c--"));
    play(batch(), [parts("204 No Content\r\n\r\n")]).await.assert(SUCCEEDED, "POST");
    let played = play(batch(), [parts("409 Conflict\r\n\r\n{\"odata.error\": {\"code\": \"EntityAlreadyExists\"}}")]).await;
    assert_eq!(played.assert(Err(Failed), "POST").error().class(), Some(Class::AlreadyExists));
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn stored_data_is_no_state() {
    for content in [r#"{"status": "Failed"}"#, "<html></html>", r#"{"cut"#] {
        let read = request("GET", BLOB, Value::Null).until(Until::ready());
        play(read, [reply(200).text(content)]).await.assert(SUCCEEDED, "GET");
    }
    let session = "https://storage.googleapis.com/upload/storage/v1/b/b/o?upload_id=1";
    let chunk = Request::put(session).header("content-range", "bytes 0-3/8").body(Bytes::from("data")).unwrap();
    play(chunk, [reply(308).header("range", "bytes=0-3")]).await.assert(ACCEPTED, "PUT");
}

#[tokio::test(start_paused = true)]
async fn a_wait_for_what_will_never_show_ends_long_before_the_deadline() {
    let delete = |name| {
        request(
            "DELETE",
            &arm(&format!("N/a/a/settings/{name}")),
            Value::Null,
        )
    };
    let reset = || vec![reply(202), state("Deleting"), state("Succeeded")];
    let absent = vec![reply(201), refusal(404, "ResourceNotFound", "")];
    let still_there = vec![reply(200), state("Succeeded")];
    for (call, replies, ending) in [
        (delete("default"), reset(), SUCCEEDED),
        (
            delete("default").until(Until::gone()),
            still_there,
            SUCCEEDED,
        ),
        (delete("mine"), reset(), Err(Unknown)),
        (vm("PUT").until(Until::ready()), absent, Err(Unknown)),
    ] {
        let played = play(call, replies).await;
        assert_eq!(played.ending(), ending);
        assert!(played.elapsed < secs(600), "{:?}", played.elapsed);
        if let Ok(settled) = played.result {
            assert_eq!(settled.report().caveats(), [Caveat::Unconfirmed]);
        }
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_read_says_how_ready_the_resource_is_without_waiting() {
    let get = |url: &str| request("GET", url, Value::Null);
    for (call, response, expected) in [
        (vm("GET"), state("Succeeded"), Some(Readiness::Ready)),
        (vm("GET"), state("Updating"), Some(Readiness::Changing)),
        (vm("GET"), state("Failed"), Some(Readiness::Failed)),
        (vm("GET"), state("Purple"), Some(Readiness::Unknown)),
        (vm("GET"), reply(404), None),
        (vm("PUT"), state("Succeeded"), None),
        (get(&pool("a")), ok(json!({"status": "RUNNING"})), Some(Readiness::Ready)),
        (get(&pool("a")), ok(json!({"status": "STOPPED"})), Some(Readiness::Stopped)),
        (get(&format!("{JOBS}/j")), ok(json!({"status": {"state": "RUNNING"}})), Some(Readiness::Changing)),
        (get(BLOB), ok(json!({"status": "Failed"})), Some(Readiness::Ready)),
    ] {
        let played = play(call, [response.clone()]).await;
        assert_eq!(played.script.seen().len(), 1);
        assert_eq!(played.result.unwrap().readiness(), expected, "{response:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_cleared_queue_is_not_read_since_that_would_take_a_message() {
    let messages = "https://a.queue.core.windows.net/q/messages";
    let clear = request("DELETE", messages, Value::Null).until(Until::gone());
    play(clear, [reply(204)]).await.assert(SUCCEEDED, "DELETE");
}
