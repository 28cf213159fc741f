//! When a write goes out a second time, and when it must not.

use cloud_settle::ErrorKind::{Failed, Protocol, Unknown};
use cloud_settle::prelude::*;
use cloud_settle::{Caveat, Outcome, Rule, Settle, Verdict};
use cloud_settle_tests::script::{Reply, Tail, accepted, monitor, refusal, reply};
use cloud_settle_tests::{request, secs};
use serde_json::{Value, json};

use crate::{SUCCEEDED, play, play_with, vm};

fn doubtful() -> [Reply; 5] {
    [Reply::Lost, Reply::Hang, reply(500), reply(503), reply(504)]
}

fn failed_busy() -> Reply {
    reply(200).json(json!({"status": "Failed", "error": {"code": "AnotherOperationInProgress"}}))
}

#[tokio::test(start_paused = true)]
async fn an_unsafe_write_that_may_have_arrived_is_unknown() {
    // Not even a rule that waits for everything changes that.
    let eager = Settle::new().rule(Rule::new("all", Verdict::Wait));
    for first in doubtful() {
        let played = play_with(&eager, vm("POST"), [first.clone(), reply(200)]).await;
        let error = played.assert(Err(Unknown), "POST").error();
        assert_eq!(error.report().caveats(), [Caveat::AnswerLost]);
        play_with(&eager, vm("PATCH"), [first.clone(), reply(501)])
            .await
            .assert(Err(Unknown), "PATCH GET");
        play(vm("GET").starts_operation(), [first, reply(200)])
            .await
            .assert(Err(Unknown), "GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_is_safe_to_repeat_is_sent_again_as_it_was() {
    for first in doubtful() {
        let played = play(vm("PUT"), [first.clone(), reply(200)]).await;
        let mut seen = played.script.seen();
        seen.retain(|it| it.method == "PUT");
        assert_eq!((played.ending(), seen.len()), (SUCCEEDED, 2));
        assert_eq!(
            (&seen[0].body, &seen[0].headers),
            (&seen[1].body, &seen[1].headers)
        );
        play(vm("POST").safe_to_repeat(), [first, reply(200)])
            .await
            .assert(SUCCEEDED, "POST POST");
    }
}

#[tokio::test(start_paused = true)]
async fn any_write_is_sent_again_if_it_never_left_or_was_turned_away() {
    for first in [
        Reply::NotSent,
        reply(429),
        refusal(409, "AnotherOperationInProgress", ""),
        refusal(503, "ServerBusy", ""),
    ] {
        play(vm("POST"), [first.clone(), reply(200)])
            .await
            .assert(SUCCEEDED, "POST POST");
        play(vm("POST").never_resend(), [first, reply(200)])
            .await
            .assert(Err(Failed), "POST");
    }
}

#[tokio::test(start_paused = true)]
async fn an_idempotency_key_protects_only_while_the_server_keeps_it() {
    let mut keyed = request("POST", "https://example.test/things", Value::Null);
    keyed
        .headers_mut()
        .insert("idempotency-key", "k".parse().unwrap());
    play(keyed.clone(), [Reply::Lost, reply(201)])
        .await
        .assert(SUCCEEDED, "POST POST");
    let much_later = reply(429).header("retry-after", "600");
    play(keyed, [Reply::Lost, much_later, reply(201)])
        .await
        .assert(Err(Unknown), "POST POST");
}

#[tokio::test(start_paused = true)]
async fn a_failed_poll_does_not_send_the_write_again() {
    let replies = [
        accepted(),
        Reply::Lost,
        reply(500),
        Reply::Hang,
        reply(401),
        reply(200).text("<html>"),
        monitor("Succeeded"),
    ];
    play(vm("POST"), replies)
        .await
        .assert(SUCCEEDED, "POST GET GET GET GET GET GET");
}

#[tokio::test(start_paused = true)]
async fn an_accepted_write_whose_answer_is_damaged_is_not_believed() {
    let start = r#"{"properties": {"provisioningState": "Crea"#;
    for first in [reply(201).text(start), reply(200).text("<!DOCTYPE html>")] {
        assert!(
            play(vm("PUT"), [first, reply(200)])
                .await
                .assert(Err(Protocol), "PUT")
                .error()
                .may_have_taken_effect()
        );
    }
    // One that the connection cut off is as good as lost.
    let replies = || [reply(201).text(start).then(Tail::Reset), reply(200)];
    play(vm("PUT"), replies())
        .await
        .assert(SUCCEEDED, "PUT GET PUT");
    play(vm("PATCH"), replies())
        .await
        .assert(SUCCEEDED, "PATCH GET PATCH");
}

#[tokio::test(start_paused = true)]
async fn an_update_that_failed_busy_does_not_bring_a_deleted_target_back() {
    let deleting = || reply(200).json(json!({"properties": {"provisioningState": "Deleting"}}));
    let updating = || reply(200).header("azure-asyncoperation", "/operations/1");
    for (first, target) in [
        (updating(), reply(404)),
        (updating(), deleting()),
        (accepted(), deleting()),
    ] {
        play(vm("PUT"), [first, failed_busy(), target])
            .await
            .assert(Err(Failed), "PUT GET GET");
    }
    play(vm("PUT"), [updating(), failed_busy(), reply(200)])
        .await
        .assert(SUCCEEDED, "PUT GET GET PUT");
    let unreadable = play(vm("PUT"), [updating(), failed_busy(), reply(403)]).await;
    assert_eq!(
        (
            unreadable.ending(),
            unreadable.script.methods().matches("PUT").count()
        ),
        (Err(Failed), 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_put_answered_202_may_be_a_create_until_its_target_has_been_seen() {
    play(
        vm("PUT"),
        [accepted(), failed_busy(), reply(404), reply(201)],
    )
    .await
    .assert(SUCCEEDED, "PUT GET GET PUT");
    let replies = [
        accepted(),
        failed_busy(),
        reply(200),
        accepted(),
        failed_busy(),
        reply(404),
    ];
    play(vm("PUT"), replies)
        .await
        .assert(Err(Failed), "PUT GET GET PUT GET GET");
}

#[tokio::test(start_paused = true)]
async fn an_error_and_a_token_say_whether_the_write_may_have_taken_effect() {
    let cases = [
        (vm("POST"), vec![Reply::Lost], true),
        (vm("PUT"), vec![Reply::Lost], true),
        (vm("PUT").no_wait(), vec![Reply::Lost], true),
        (vm("PUT"), vec![accepted(), monitor("InProgress")], true),
        (vm("PUT"), vec![accepted(), monitor("Failed")], true),
        (vm("PATCH"), vec![accepted(), monitor("Failed")], false),
        (vm("DELETE"), vec![accepted(), monitor("Failed")], false),
        (vm("POST"), vec![Reply::NotSent], false),
        (vm("POST").no_wait(), vec![reply(429)], false),
        (vm("GET"), vec![Reply::Lost], false),
    ];
    for (call, replies, expected) in cases {
        let played = play(call, replies).await;
        assert_eq!(
            played.error().may_have_taken_effect(),
            expected,
            "{}",
            played.error()
        );
        assert!(
            played
                .error()
                .resume_token()
                .is_none_or(|it| it.may_have_taken_effect() == expected)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_404_after_a_lost_delete_is_gone_only_if_a_read_agrees() {
    let project = || {
        request(
            "DELETE",
            "https://cloudresourcemanager.googleapis.com/v3/projects/p",
            Value::Null,
        )
        .deadline(secs(60))
    };
    play(project(), [Reply::Lost, reply(404)])
        .await
        .assert(Ok(Outcome::Gone), "DELETE GET DELETE GET");

    let retained = reply(200).json(json!({"state": "DELETE_REQUESTED"}));
    let played = play(project(), [Reply::Lost, reply(404), reply(404), retained]).await;
    assert!(matches!(played.ending(), Ok(Outcome::SoftDeleted(_))));

    let played = play(project(), [Reply::Lost, reply(404), reply(404), reply(503)]).await;
    assert!(played.ending() == Err(Unknown) && played.error().resume_token().is_some());
}

#[tokio::test(start_paused = true)]
async fn a_graph_action_is_repeated_only_if_it_reads() {
    for (action, ending, methods) in [
        ("checkMemberGroups", SUCCEEDED, "POST POST"),
        ("checkIns", Err(Unknown), "POST"),
        ("getOrCreate", Err(Unknown), "POST"),
    ] {
        let url = format!("https://graph.microsoft.com/v1.0/places/1/{action}");
        play(request("POST", &url, json!({})), [Reply::Lost, reply(200)])
            .await
            .assert(ending, methods);
    }
}
