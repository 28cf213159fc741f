//! What the built-in rules make of each kind of error. The wordings are made up.

use bytes::Bytes;
use cloud_settle::ErrorKind::Failed;
use cloud_settle::{Class, Outcome, Settle, Verdict};
use cloud_settle_tests::script::{accepted, ok, refusal, reply, state};
use cloud_settle_tests::{arm, pool, request};
use http::Response;
use serde_json::{Value, json};

use crate::{SUCCEEDED, VM, play, play_with};

/// The class of an error, and whether it is retried.
fn judged(method: &str, url: &str, status: u16, error: Value) -> (Class, bool) {
    let body = Bytes::from(json!({"error": error}).to_string());
    let response = Response::builder().status(status).body(body).unwrap();
    let found = Settle::new().explain(&request(method, url, Value::Null), response);
    let found = found.unwrap();
    let is_retried = matches!(found.verdict(), Verdict::Wait | Verdict::Patient(_));
    (found.class(), is_retried)
}

#[rustfmt::skip]
#[test]
fn a_count_fails_and_a_rate_waits_whatever_the_status() {
    let (count, rate) = ((Class::Quota, false), (Class::Throttled, true));
    let quota = |id| json!([{"violations": [{"quotaId": id}]}]);
    let legacy = json!([{"reason": "quotaExceeded"}]);
    for (status, error, expected) in [
        (429, json!({"message": "Maximum number of keys reached."}), count),
        (429, json!({"message": "Exhausted.", "details": quota("PoolsPerProject")}), count),
        (429, json!({"message": "Exhausted.", "details": [{"reason": "RESOURCE_QUOTA_EXCEEDED"}]}), count),
        (429, json!({"message": "Exhausted.", "details": [{"retryDelay": "86400s"}]}), count),
        (429, json!({"message": "Quota exceeded for requests, limit: 0"}), count),
        (429, json!({"message": "Exhausted.", "details": quota("WritesPerMinutePerProject")}), rate),
        (429, json!({"message": "Maximum number reached.", "details": [{"retryDelay": "9s"}]}), rate),
        (429, json!({"message": "Maximum number of requests reached."}), rate),
        (429, json!({"message": "Exhausted."}), rate),
        (403, json!({"message": "The request rate is too high.", "errors": legacy}), rate),
        (403, json!({"message": "No.", "errors": legacy, "details": [{"reason": "RATE_LIMIT_EXCEEDED"}]}), rate),
        (403, json!({"message": "No.", "errors": legacy}), count),
    ] {
        assert_eq!(judged("PUT", &pool("a"), status, error.clone()), expected, "{error}");
    }
}

#[rustfmt::skip]
#[test]
fn the_status_does_not_outweigh_what_the_error_says() {
    for (status, code, message, expected) in [
        (400, "BadRequest", "The account is in a failed provisioning state.", (Class::WrongState, false)),
        (409, "Conflict", "Its provisioning state is 'Failed'.", (Class::WrongState, false)),
        (409, "Conflict", "It is still in provisioning state.", (Class::Busy, true)),
        (500, "InternalServerError", "System.ArgumentException: no such tier.", (Class::Invalid, false)),
        (500, "InternalServerError", "Something broke.", (Class::Unavailable, true)),
        (412, "LeaseIdMissing", "There is a lease.", (Class::WrongState, false)),
        (412, "ConditionNotMet", "", (Class::Stale, false)),
        (403, "AuthorizationFailed", "If access was recently granted, please refresh your credentials.", (Class::Denied, false)),
        (404, "NotFound", "Nothing here.", (Class::Propagation, true)),
        (404, "PlatformImageNotFound", "", (Class::NotFound, false)),
    ] {
        let error = json!({"code": code, "message": message});
        assert_eq!(judged("PUT", &arm(VM), status, error), expected, "{code} {message}");
    }
    let unready = json!({"status": "FAILED_PRECONDITION", "details": [{"violations": [{"type": "PARENT_NOT_READY"}]}]});
    assert_eq!(judged("PUT", &pool("a"), 400, unready), (Class::Busy, true));
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn only_an_error_about_the_resource_itself_means_gone() {
    let read = |path| request("GET", &arm(&format!("Microsoft.Demo/{path}")), Value::Null);
    for (path, message, ending) in [
        ("hubs/h/routes/r", "A route with that name does not exist.", Ok(Outcome::Gone)),
        ("hubs/h/routes/r", "Route 'r' no longer exists.", Ok(Outcome::Gone)),
        ("hubs/h/mirrorStatus", "The hub has no mirror.", Ok(Outcome::Gone)),
        ("hubs/h/routes/r", "Route 'other' does not exist.", Err(Failed)),
        ("hubs/h/routes/r", "The remote route does not exist.", Err(Failed)),
        ("hubs/h/routes/r", "The gateway does not exist.", Err(Failed)),
        ("hubs/h/routes/r", "The route has no gateway.", Err(Failed)),
    ] {
        assert_eq!(play(read(path), [refusal(400, "BadRequest", message)]).await.ending(), ending, "{message}");
    }

    let new = refusal(404, "NotFound", "The hub is not yet initialized.");
    play(read("hubs/h"), [new.clone(), state("Succeeded")]).await.assert(SUCCEEDED, "GET GET");
    assert_eq!(play(read("hubs/h"), [new]).await.ending(), Err(Failed));
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_failed_script_is_not_run_again_whatever_it_printed() {
    let failed = |code, message| ok(json!({"status": "Failed", "error": {"code": code, "message": message}}));
    for (method, path, code, message) in [
        ("POST", "runCommand", "Failed", "An install is already in progress."),
        ("PUT", "extensions/script", "VMExtensionProvisioningError", "The lock is busy. Try again later."),
        ("PUT", "runCommands/migrate", "Conflict", "Another operation is in progress."),
        ("POST", "patch", "Failed", "[stderr] another operation is in progress"),
    ] {
        let call = request(method, &arm(&format!("{VM}/{path}")), json!({}));
        let at_location = [reply(202).header("location", "/results/1"), refusal(400, code, message)];
        for replies in [[accepted(), failed(code, message)], at_location] {
            play(call.clone(), replies).await.assert(Err(Failed), &format!("{method} GET"));
        }
    }

    let run = request("POST", &arm(&format!("{VM}/runCommand")), json!({}));
    let replies = [accepted(), failed("AnotherOperationInProgress", ""), ok(json!({}))];
    play(run, replies).await.assert(SUCCEEDED, "POST GET POST");

    // This one has failed before its script began.
    let deploy = request("PUT", &arm("Microsoft.Resources/deploymentScripts/s"), json!({}));
    let replies = [accepted(), failed("ContainerNotStarted", "Please try again later."), ok(json!({}))];
    play(deploy, replies).await.assert(SUCCEEDED, "PUT GET GET PUT");
}

#[tokio::test(start_paused = true)]
async fn a_post_that_fails_at_its_location_is_not_run_again_on_a_guess() {
    for error in [
        refusal(400, "Failed", "An internal error occurred."),
        refusal(400, "Failed", "It broke. Please try again later."),
        refusal(400, "Failed", "Please retry."),
        refusal(409, "Conflict", "It broke."),
    ] {
        let replies = [reply(202).header("location", "/results/1"), error];
        let call = request("POST", &arm(&format!("{VM}/capture")), json!({}));
        play(call, replies).await.assert(Err(Failed), "POST GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_service_that_the_caller_has_named_is_judged_as_on_its_own_host() {
    let settle = Settle::new()
        .google_service("proxy.test", "serviceusage")
        .unwrap();
    let error = json!({"code": 13, "message": "Internal error encountered."});
    let failed = ok(json!({"name": "operations/1", "done": true, "error": error}));
    let done = ok(json!({"name": "operations/2", "done": true}));
    for host in ["serviceusage.googleapis.com", "proxy.test"] {
        let url = format!("https://{host}/v1/projects/p/services/run.googleapis.com:enable");
        let enable = request("POST", &url, json!({}));
        let played = play_with(&settle, enable, [failed.clone(), done.clone()]).await;
        played.assert(SUCCEEDED, "POST POST");
    }
}
