//! How updates wait: for their turn, for other operations, and within one deadline.

use std::sync::{Arc, Mutex};

use cloud_settle::{Caveat, Reason, Until};
use cloud_settle_mock::CloudError;
use cloud_settle_tests::script::refusal;
use cloud_settle_tests::secs;
use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::*;

#[tokio::test(start_paused = true)]
async fn edits_of_one_resource_take_turns() {
    for (cloud, stack) in clouds() {
        cloud.arm().has(&group(), json!({}));
        let queued = Arc::new(Mutex::new(0));
        let count = Arc::clone(&queued);
        let settle = (stack.settle.clone()).on_progress(move |it| {
            *count.lock().unwrap() += u32::from(it.reason() == Reason::Queued)
        });
        let stack = Stack { settle, ..stack };

        let updates = join_all((0..10).map(|_| stack.update(bare("PUT", &group()), append))).await;

        assert!(updates.iter().all(Result::is_ok));
        assert_eq!(
            cloud.json(&group()).unwrap()["marks"]
                .as_array()
                .unwrap()
                .len(),
            10
        );
        assert_eq!((cloud.ledger().refused(), *queued.lock().unwrap()), (0, 9));
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_had_to_wait_is_made_from_a_new_read() {
    for (cloud, stack) in clouds() {
        // Without an etag, only the new read keeps the other operation's change.
        cloud
            .arm()
            .omits_etags("Microsoft.Network/networkSecurityGroups");
        cloud
            .arm()
            .has(&group(), json!({}))
            .operations()
            .take(secs(600));
        let other = request("PUT", &group(), json!({"marks": ["other"]}));

        let (_, updated) = tokio::join!(stack.call(other), async {
            sleep(secs(1)).await;
            stack.update(bare("PUT", &group()), append).await
        });

        assert_eq!(
            cloud.json(&group()).unwrap()["marks"],
            json!(["other", "ours"])
        );
        assert_eq!(updated.unwrap().report().caveats(), [Caveat::Unguarded]);
    }
}

#[tokio::test(start_paused = true)]
async fn one_deadline_covers_the_turn_and_every_round() {
    for (cloud, stack) in clouds() {
        cloud.arm().has(&group(), json!({}));
        let busy = CloudError::new(
            409,
            "AnotherOperationInProgress",
            "Another operation is in progress.",
        );
        cloud.next_write().during(secs(3600)).is_refused(busy);
        let stack = Stack {
            settle: stack.settle.clone().deadline(secs(300)),
            ..stack
        };
        let began = Instant::now();
        let timed = async |request| {
            (
                stack.update(request, append).await.unwrap_err(),
                began.elapsed().as_secs(),
            )
        };

        let (first, second, third) = tokio::join!(
            timed(bare("PUT", &group())),
            timed(bare("PUT", &group()).deadline_at(began + secs(100))),
            timed(bare("PUT", &group()).cancel_on(sleep(secs(50)))),
        );

        assert_eq!(
            (first.0.kind(), first.0.class(), first.1),
            (ErrorKind::TimedOut, Some(Class::Busy), 299)
        );
        assert!(first.0.report().attempts() > 5 && !first.0.may_have_taken_effect());
        assert_eq!((second.0.kind(), second.1), (ErrorKind::TimedOut, 100));
        assert_eq!((third.0.kind(), third.1), (ErrorKind::Cancelled, 50));
    }
}

#[tokio::test(start_paused = true)]
async fn a_servers_wait_is_kept_and_headers_go_with_every_request() {
    let read = ok(json!({"etag": "1"}));
    let throttled = refusal(429, "TooManyRequests", "").header("retry-after", "40");
    for stack in scripts([
        read.clone(),
        throttled,
        read,
        ok(json!({"marks": ["ours"]})),
    ]) {
        let stack = Stack {
            settle: stack.settle.clone().without_shared_state(),
            ..stack
        };
        let mut put = bare("PUT", &group());
        put.headers_mut()
            .insert("authorization", "Bearer t".parse().unwrap());

        stack.update(put, append).await.unwrap();

        assert_eq!(stack.network.times(), [0.0, 0.0, 40.0, 40.0]);
        assert!(
            stack
                .network
                .seen()
                .iter()
                .all(|it| it.headers["authorization"] == "Bearer t")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_guard_that_is_always_refused_does_not_use_up_the_deadline() {
    let script = Script::from_fn(|_, method| match method.as_str() {
        "GET" => ok(json!({"etag": "1"})),
        _ => refusal(412, "PreconditionFailed", ""),
    });
    let stack = Stack::new(Front::Tower, script);

    let result = stack.update(bare("PUT", &group()), append).await;

    assert_eq!(ending(result), (ErrorKind::Failed, Some(Class::Stale)));
    assert!(stack.network.elapsed() <= secs(301));
}

#[tokio::test(start_paused = true)]
async fn an_update_gives_up_on_a_lasting_error_when_a_plain_call_does() {
    let stack = || {
        let script = Script::from_fn(|_, method| match method.as_str() {
            "GET" => ok(json!({"etag": "1"})),
            _ => refusal(
                409,
                "Refused",
                "There is another operation on this account.",
            ),
        });
        Stack::new(Front::Tower, script)
    };

    let plain = stack();
    let expected = ending(plain.call(request("PUT", &group(), json!({}))).await);
    let (patience, update) = (plain.network.elapsed(), stack());
    let result = update.update(bare("PUT", &group()), append).await;

    assert_eq!((ending(result), expected.0), (expected, ErrorKind::Failed));
    assert!(update.network.elapsed().abs_diff(patience) < secs(60));
}

#[tokio::test(start_paused = true)]
async fn an_update_that_changes_nothing_still_waits_for_what_was_asked() {
    for stack in scripts([ok(json!({"properties": {"provisioningState": "Failed"}}))]) {
        let result = stack
            .update(bare("PUT", &group()).until(Until::ready()), |_| {})
            .await;
        assert_eq!(ending(result).0, ErrorKind::Failed);
    }
}

#[tokio::test(start_paused = true)]
async fn updates_can_be_spawned_and_share_an_outer_limit() {
    let cloud = FakeCloud::new();
    cloud.gcp().has(PROJECT, json!({}));
    let service = (tower::ServiceBuilder::new().concurrency_limit(2))
        .layer(SettleLayer::default())
        .service(cloud.in_memory());
    let reqwest = client(Settle::new(), cloud.in_memory());
    let url = format!("{PROJECT}:setIamPolicy");

    let tasks = (0..20).map(|n| {
        let (mut service, set) = (service.clone(), bare("POST", &url).map(Full::new));
        tokio::spawn(async move { service.update(set, grant(format!("user:{n}"))).await })
    });
    assert!(
        join_all(tasks)
            .await
            .into_iter()
            .all(|it| it.unwrap().is_ok())
    );
    assert_eq!(cloud.ledger().requests(), 40);
    tokio::spawn(reqwest.post(&url).update(grant("user:last".into())))
        .await
        .unwrap()
        .unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_status_that_is_the_users_own_is_not_waited_for() {
    let row = "https://a.table.core.windows.net/t(PartitionKey='p',RowKey='r')";
    let status = |word| ok(json!({"status": word}));
    for stack in scripts([status("Deleting"), reply(204), status("Done")]) {
        let set = |it: &mut Value| it["status"] = json!("Done");
        stack.update(bare("PATCH", row), set).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_state_that_was_there_before_a_lost_write_is_not_taken_for_its_work() {
    let mut marks = json!([]);
    let script = Script::from_fn(move |_, method| match *method {
        http::Method::GET => ok(json!({"status": "Processing", "marks": marks})),
        _ => {
            marks = json!(["ours"]);
            Reply::Lost
        }
    });
    let stack = Stack::new(Front::Tower, script);
    let updated = stack
        .update(bare("PATCH", "https://example.test/a"), append)
        .await;
    assert_eq!(updated.unwrap().report().attempts(), 1);
}
