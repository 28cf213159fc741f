//! Tokens that are refused, and what holds from one step to the next.

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{
    Caveat, ErrorKind, Outcome, ResumeToken, Settle, SettleLayer, Step, TokenError, Until,
};
use cloud_settle_tests::script::{Script, accepted, monitor, refusal, reply};
use cloud_settle_tests::{Front, arm, client, on_tokios_clock, request, secs};
use http_body_util::Full;
use serde_json::json;
use tokio::time::sleep;
use tower::Layer;

use crate::{VM, play, play_with, vm};

async fn token() -> ResumeToken {
    play(vm("PUT").no_wait(), [accepted()])
        .await
        .error()
        .resume_token()
        .unwrap()
        .clone()
}

#[tokio::test(start_paused = true)]
async fn a_damaged_token_is_refused_with_what_is_wrong() {
    let text = token().await.to_string();
    let refusal = |text: &str| text.parse::<ResumeToken>().unwrap_err();
    assert!(
        text.len() < 400
            && text
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || b"._-".contains(&it))
    );
    assert_eq!(
        format!("\u{feff} {text}\r\n")
            .parse::<ResumeToken>()
            .unwrap()
            .to_string(),
        text
    );

    for end in 3..text.len() {
        assert_eq!(refusal(&text[..end]), TokenError::CutOff, "at {end}");
    }
    for at in "cs1.".len()..text.len() {
        let other = if &text[at..=at] == "1" { "2" } else { "1" };
        let edited = refusal(&[&text[..at], other, &text[at + 1..]].concat());
        assert!(
            edited == TokenError::Edited || &text[at..=at] == ".",
            "at {at}: {edited}"
        );
    }
    assert_eq!(
        refusal(&text.replacen("cs3", "cs4", 1)),
        TokenError::NewerVersion
    );
    for junk in [
        "",
        "null",
        "cs",
        "csé.",
        &format!("{text}{}", "a".repeat(300_000)),
    ] {
        assert_eq!(refusal(junk), TokenError::Malformed);
    }
    let through_serde = serde_json::from_value::<ResumeToken>(json!(text[..50])).unwrap_err();
    assert!(through_serde.to_string().contains("cut off"));
}

#[tokio::test(start_paused = true)]
async fn a_token_from_a_different_call_is_refused_before_any_request() {
    let token = token().await;
    let body = json!({"location": "westeurope"});
    for other in [
        vm("PATCH"),
        request("PUT", &arm(&format!("{VM}2")), body),
        request("PUT", &arm(VM), json!({"location": "uksouth"})),
    ] {
        let played = play(other.resume(token.clone()), [reply(200)]).await;
        assert_eq!(
            played
                .assert(Err(ErrorKind::Token), "")
                .error()
                .token_error(),
            Some(TokenError::DifferentCall)
        );
    }
    let respaced = vm("PUT").map(|_| Bytes::from("{ \"location\" : \"westeurope\" }"));
    let script = Script::new([monitor("Succeeded")]);
    Front::Tower
        .settle(&Settle::new(), &script, respaced.resume(token))
        .await
        .unwrap();
    assert_eq!(script.methods(), "GET GET");
}

#[tokio::test(start_paused = true)]
async fn a_tokens_origin_must_still_be_trusted() {
    let trusting = Settle::new().trust_origin("https://other.test").unwrap();
    let played = play_with(
        &trusting,
        vm("PUT").no_wait(),
        [reply(202).header("location", "https://other.test/op")],
    )
    .await;
    let played = play(
        vm("PUT").resume(played.error().resume_token().cloned()),
        [reply(200)],
    )
    .await;
    assert_eq!(
        played
            .assert(Err(ErrorKind::Token), "")
            .error()
            .token_error(),
        Some(TokenError::ForeignOrigin)
    );
}

#[tokio::test(start_paused = true)]
async fn a_step_that_comes_early_sends_nothing() {
    let script = Script::new([
        refusal(429, "Slow", "").header("retry-after", "60"),
        reply(200),
    ]);
    let settle = on_tokios_clock(Settle::new());
    let Ok(Step::Pending(first)) = client(settle.clone(), script.clone())
        .post(arm(VM))
        .step()
        .await
    else {
        panic!()
    };
    assert_eq!(first.come_back_in(), secs(60));

    sleep(secs(45)).await;
    let mut service = SettleLayer::new(settle).layer(script.clone());
    let post = |token: &ResumeToken| {
        request("POST", &arm(VM), json!(null))
            .map(Full::new)
            .resume(token.clone())
    };
    let Ok(Step::Pending(early)) = service.step(post(first.resume_token())).await else {
        panic!()
    };
    assert_eq!(
        (
            early.come_back_in(),
            early.report().elapsed(),
            &*script.methods()
        ),
        (secs(15), secs(45), "POST")
    );
    assert!(
        early.to_string().ends_with("429 Slow") && early.to_string() == first.to_string(),
        "{early}"
    );

    sleep(early.come_back_in()).await;
    assert!(matches!(
        service.step(post(early.resume_token())).await,
        Ok(Step::Settled(_))
    ));
}

#[tokio::test(start_paused = true)]
async fn a_wait_does_not_blame_an_error_that_is_over() {
    const BUSY: &str = "AnotherOperationInProgress";
    let script = Script::new([
        refusal(409, BUSY, "busy"),
        accepted().header("retry-after", "60"),
    ]);
    let settle = on_tokios_clock(Settle::new());
    let step = async |token: Option<&ResumeToken>, deadline| {
        let call = vm("DELETE").no_wait().deadline(secs(deadline));
        let result = Front::Tower.settle(&settle, &script, call.resume(token.cloned()));
        result.await.unwrap_err()
    };
    let refused = step(None, 600).await;
    sleep(refused.come_back_in().unwrap()).await;

    let late = step(refused.resume_token(), 30).await;
    assert_eq!(late.kind(), ErrorKind::Pending);
    assert!(!late.has_code(BUSY));

    let mut messages = Vec::new();
    for deadline in [30, 600] {
        let call = vm("DELETE").deadline(secs(deadline));
        let call = call.resume(late.resume_token().cloned()).map(Full::new);
        let mut service = SettleLayer::new(settle.clone()).layer(script.clone());
        let Ok(Step::Pending(pending)) = service.step(call).await else {
            panic!("the operation is still running");
        };
        assert_eq!((pending.class(), pending.codes().count()), (None, 0));
        messages.push(pending.message());
    }
    assert_eq!(messages[0], messages[1]);
}

#[tokio::test(start_paused = true)]
async fn patience_is_spent_across_steps() {
    let script = Script::new([refusal(400, "NicInUse", "")]);
    let error = Front::Reqwest
        .reconcile(
            &on_tokios_clock(Settle::new()),
            &script,
            vm("DELETE"),
            secs(3600),
        )
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind(), script.elapsed().as_secs()),
        (ErrorKind::Failed, 300)
    );
}

#[tokio::test(start_paused = true)]
async fn a_resumed_operation_that_ends_busy_is_sent_again() {
    let failed_busy = reply(200)
        .json(json!({"status": "Failed", "error": {"code": "AnotherOperationInProgress"}}));
    let script = Script::new([failed_busy, reply(200)]);
    Front::Tower
        .settle(&Settle::new(), &script, vm("PUT").resume(token().await))
        .await
        .unwrap();
    assert_eq!(
        (&*script.methods(), &script.seen()[2].body),
        ("GET GET PUT", vm("PUT").body())
    );
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_is_confirmed_in_a_later_step_still_hands_back_its_own_status() {
    let script = Script::new([reply(204), reply(200), reply(404)]);
    let delete = vm("DELETE").until(Until::gone());
    let settled = Front::Reqwest
        .reconcile(&on_tokios_clock(Settle::new()), &script, delete, secs(60))
        .await
        .unwrap();
    assert_eq!(
        (settled.outcome(), settled.response().status().as_u16()),
        (Outcome::Gone, 204)
    );
    assert_eq!(settled.report().caveats(), [Caveat::StatusOnly]);
}
