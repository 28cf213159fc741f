//! Updates whose write got no clear response, or failed after it was stored.

use cloud_settle::Caveat;
use cloud_settle_mock::CloudError;
use cloud_settle_tests::script::{accepted, refusal};
use cloud_settle_tests::secs;

use cloud_settle::{Rule, Verdict};

use super::*;

const CACHE: &str = "https://redis.googleapis.com/v1/projects/p/locations/l/instances/cache";

fn state(etag: &str, state: &str, marks: Value) -> Reply {
    ok(json!({"etag": etag, "marks": marks, "properties": {"provisioningState": state}}))
}

#[tokio::test(start_paused = true)]
async fn an_edit_is_made_once_whatever_becomes_of_its_response() {
    let gateway = || CloudError::new(504, "GatewayTimeout", "");
    let faults: [&dyn Fn(&FakeCloud); 5] = [
        &|it| it.next_write().loses_its_answer(),
        &|it| it.next_write().hangs(),
        &|it| it.next_write().has_its_answer_cut_off(),
        &|it| it.next_write().has_its_answer_replaced(gateway()),
        &|it| it.next_write().is_refused(gateway()),
    ];
    for (method, url) in [("PUT", &*group()), ("PATCH", SHARE), ("PATCH", CACHE)] {
        for fault in faults {
            for (cloud, stack) in clouds() {
                cloud
                    .arm()
                    .has(&group(), json!({}))
                    .operations()
                    .take(secs(200));
                cloud
                    .gcp()
                    .has(SHARE, json!({}))
                    .has(CACHE, json!({}))
                    .operations()
                    .take(secs(200));
                fault(&cloud);

                let updated = stack.update(bare(method, url), append).await.unwrap();

                assert!(updated.is_changed());
                assert_eq!(
                    cloud.json(url).unwrap()["marks"],
                    json!(["ours"]),
                    "{}",
                    cloud.timeline()
                );
                cloud.ledger().assert_applied_once(url);
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_edit_is_found_beside_a_rivals() {
    let replies = [
        state("1", "Succeeded", json!([])),
        Reply::Lost,
        state("3", "Succeeded", json!(["ours", "rival"])),
    ];
    for stack in scripts(replies) {
        let updated = stack.update(bare("PUT", &group()), append).await.unwrap();

        assert_eq!(stack.network.methods(), "GET PUT GET");
        assert_eq!(updated.report().caveats(), [Caveat::AnswerLost]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_lags_does_not_make_the_edit_again() {
    let old = state("1", "Succeeded", json!([]));
    let stale = refusal(412, "PreconditionFailed", "");
    for stack in scripts([
        old.clone(),
        Reply::Lost,
        old,
        stale,
        state("2", "Succeeded", json!(["ours"])),
    ]) {
        assert!(
            stack
                .update(bare("PUT", &group()), append)
                .await
                .unwrap()
                .is_changed()
        );
        assert_eq!(stack.network.methods(), "GET PUT GET PUT GET");
    }
}

fn count(etag: &str, count: u64) -> Reply {
    ok(json!({"etag": etag, "count": count}))
}

fn add_one(resource: &mut Value) {
    resource["count"] = json!(resource["count"].as_u64().unwrap() + 1);
}

#[tokio::test(start_paused = true)]
async fn a_lost_increment_is_unknown_whatever_number_a_new_version_has() {
    for number in [1, 2, 4] {
        for stack in scripts([count("1", 1), Reply::Lost, count("2", number)]) {
            let result = stack.update(bare("PUT", &group()), add_one).await;

            let error = result.unwrap_err();
            assert!(error.kind() == ErrorKind::Unknown && error.may_have_taken_effect());
            assert_eq!(stack.network.methods(), "GET PUT GET");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_increment_is_made_again_at_the_same_version() {
    for stack in scripts([count("1", 1), Reply::Lost, count("1", 1), count("2", 2)]) {
        stack.update(bare("PUT", &group()), add_one).await.unwrap();

        assert_eq!(stack.network.methods(), "GET PUT GET PUT");
        assert_eq!(sent(&stack.network, 3).1["count"], 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_increment_is_proved_by_an_item_that_was_added_with_it() {
    let both = ok(json!({"etag": "3", "count": 3, "marks": ["ours"]}));
    for stack in scripts([count("1", 1), Reply::Lost, both]) {
        let edit = |it: &mut Value| {
            add_one(it);
            append(it);
        };
        stack.update(bare("PUT", &group()), edit).await.unwrap();

        assert_eq!(stack.network.methods(), "GET PUT GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_assignment_of_a_number_is_settled_by_a_read() {
    for (number, methods) in [(2, "GET PUT GET"), (1, "GET PUT GET PUT")] {
        for stack in scripts([
            count("1", 1),
            Reply::Lost,
            count("2", number),
            count("3", 2),
        ]) {
            let set = |it: &mut Value| it["count"] = json!(2);
            stack.update(bare("PUT", &group()), set).await.unwrap();

            assert_eq!(stack.network.methods(), methods);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_body_that_a_failed_operation_has_left_is_written_again_as_it_is() {
    let busy = ok(
        json!({"status": "Failed", "error": {"code": "RetryableError", "message": "A retryable error occurred."}}),
    );
    for failure in [
        vec![accepted(), busy],
        vec![
            reply(202).header("location", "/results/1"),
            refusal(409, "AnotherOperationInProgress", ""),
        ],
        vec![Reply::Lost, state("2", "Updating", json!(["ours"]))],
    ] {
        let rest = [
            state("2", "Failed", json!(["ours"])),
            state("3", "Succeeded", json!(["ours"])),
        ];
        for stack in scripts([&[state("1", "Succeeded", json!([]))][..], &failure, &rest].concat())
        {
            stack.update(bare("PATCH", &group()), append).await.unwrap();

            assert_eq!(stack.network.methods(), "GET PATCH GET GET PATCH");
            assert_eq!(sent(&stack.network, 4).1, json!({"marks": ["ours"]}));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_a_superseding_write_has_kept_is_not_made_twice_under_any_rule() {
    let own = Rule::new("ours", Verdict::Fail)
        .when_code(["OperationPreempted"])
        .with_class(Class::Stale);
    for settle in [Settle::new(), Settle::new().rule(own)] {
        let script = Script::new([
            state("1", "Succeeded", json!([])),
            accepted(),
            ok(json!({"status": "Canceled", "error": {"code": "OperationPreempted"}})),
            state("3", "Succeeded", json!(["ours", "theirs"])),
        ]);
        let update = client(settle, script.clone()).patch(group()).update(append);
        update.await.unwrap();

        let bodies = script.seen().into_iter().map(|it| it.body);
        let mut counts = bodies.map(|it| String::from_utf8_lossy(&it).matches("ours").count());
        assert!(counts.all(|it| it <= 1));
    }
}

#[tokio::test(start_paused = true)]
async fn an_operation_that_fails_for_good_may_have_left_the_edit() {
    let failed =
        ok(json!({"status": "Failed", "error": {"code": "InvalidParameter", "message": ""}}));
    for stack in scripts([
        state("1", "Succeeded", json!([])),
        accepted(),
        failed,
        state("2", "Failed", json!(["ours"])),
    ]) {
        let error = stack
            .update(bare("PUT", &group()), append)
            .await
            .unwrap_err();

        assert!(error.has_code("InvalidParameter") && error.may_have_taken_effect());
        assert_eq!(stack.network.methods(), "GET PUT GET GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_write_does_not_reuse_the_idempotency_key() {
    let url = format!("{SHARE}?requestId=0b7e1b5c-6c5d-4a8e-9d1f-2f3a4b5c6d7e");
    let stale = reply(409)
        .json(json!({"error": {"status": "ABORTED", "message": "The etag does not match."}}));
    for stack in scripts([
        ok(json!({"etag": "1"})),
        stale,
        ok(json!({"etag": "2"})),
        ok(json!({"marks": ["ours"]})),
    ]) {
        stack.update(bare("PATCH", &url), append).await.unwrap();

        let has_key: Vec<_> = stack
            .network
            .seen()
            .iter()
            .map(|it| it.url.contains("requestId"))
            .collect();
        assert_eq!(has_key, [false, true, false, false]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_error_still_says_that_the_lost_write_may_have_taken_effect() {
    let replies = [
        state("1", "Succeeded", json!([])),
        Reply::Lost,
        refusal(403, "AuthorizationFailed", ""),
    ];
    for stack in scripts(replies) {
        let error = stack
            .update(bare("PUT", &group()), append)
            .await
            .unwrap_err();
        assert!(error.may_have_taken_effect() && error.resume_token().is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_after_a_lost_write_ends_as_unknown_as_in_a_plain_call() {
    let (read, refused) = (
        state("1", "Succeeded", json!([])),
        refusal(403, "Denied", ""),
    );
    for (first, expected) in [
        (Reply::Lost, (ErrorKind::Unknown, true)),
        (
            refusal(412, "PreconditionFailed", ""),
            (ErrorKind::Failed, false),
        ),
    ] {
        for stack in scripts([
            read.clone(),
            first.clone(),
            read.clone(),
            refused.clone(),
            read.clone(),
        ]) {
            let error = stack
                .update(bare("PUT", &group()), append)
                .await
                .unwrap_err();

            assert_eq!((error.kind(), error.may_have_taken_effect()), expected);
            assert_eq!(error.class(), Some(Class::Denied));
        }
    }
}
