//! The limits on what is buffered and parsed.

use cloud_settle::ErrorKind::{Failed, Protocol, Unknown};
use cloud_settle::prelude::*;
use cloud_settle::{Caveat, Settle, SettleLayer, Until};
use cloud_settle_tests::script::{Reply, Script, Tail, Unruly, accepted, monitor, reply};
use cloud_settle_tests::{Front, arm, client, pool, request, secs};
use http_body_util::BodyExt;
use serde_json::{Value, json};
use tower::Layer;

use crate::{SUCCEEDED, VM, play, play_with, vm};

fn small() -> Settle {
    Settle::new().max_body(1000)
}

fn large(state: &str) -> Value {
    json!({"a": " ".repeat(2000), "properties": {"provisioningState": state}, "status": state})
}

#[tokio::test(start_paused = true)]
async fn an_answer_past_the_cap_is_never_taken_for_success() {
    let endless = |size| reply(200).text("{").then(Tail::Flood(size));
    for answer in [reply(200).json(large("Failed")), endless(100), endless(0)] {
        play_with(&small(), vm("PUT"), [answer.clone()])
            .await
            .assert(Err(Protocol), "PUT");
        play_with(&small(), vm("POST"), [accepted(), answer.clone()])
            .await
            .assert(Err(Protocol), "POST GET");
        play_with(&small(), vm("GET").until(Until::ready()), [answer.clone()])
            .await
            .assert(Err(Protocol), "GET");
        play_with(
            &small(),
            request("DELETE", &pool("a"), Value::Null),
            [answer],
        )
        .await
        .assert(Err(Protocol), "DELETE");
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_or_a_refusal_past_the_cap_streams_through_whole() {
    for front in Front::BOTH {
        for status in [200, 400] {
            let script = Script::new([reply(status).json(large("Succeeded"))]);
            let response = front.send(&small(), &script, vm("GET")).await.unwrap();
            assert_eq!(
                (response.status().as_u16(), response.into_body()),
                (status, large("Succeeded").to_string().into())
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_download_is_handed_over_unread() {
    let download = reply(200)
        .header("content-type", "application/octet-stream")
        .text("start")
        .then(Tail::Trickle(secs(3600)));
    let script = Script::new([download]);
    let mut response = client(Settle::new(), script.clone())
        .get(arm(VM))
        .send()
        .await
        .unwrap();
    let mut body = SettleLayer::default()
        .layer(script.clone())
        .oneshot(vm("GET").map(reqwest::Body::from))
        .await
        .unwrap()
        .into_body();
    assert!(script.elapsed().is_zero());
    for expected in ["start", " "] {
        assert_eq!(response.chunk().await.unwrap().unwrap(), expected);
        assert_eq!(
            body.frame().await.unwrap().unwrap().into_data().unwrap(),
            expected
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_is_cut_off_is_made_again_and_a_refusal_that_is_says_so() {
    let cut = |status| reply(status).text("{").then(Tail::Reset);
    play(vm("GET"), [cut(200), reply(200)])
        .await
        .assert(SUCCEEDED, "GET GET");
    let response = client(Settle::new(), Script::new([cut(400)]))
        .put(arm(VM))
        .send()
        .await
        .unwrap();
    assert!(response.status() == 400 && response.bytes().await.is_err());
}

#[tokio::test(start_paused = true)]
async fn deep_nesting_costs_no_stack_and_makes_no_success() {
    let deep = format!(
        "{}1{}",
        r#"{"details":["#.repeat(100_000),
        "]}".repeat(100_000)
    );
    play(vm("PUT"), [reply(400).text(deep.clone())])
        .await
        .assert(Err(Failed), "PUT");
    play(vm("PUT"), [reply(200).text(deep.clone())])
        .await
        .assert(Err(Protocol), "PUT");
    assert_eq!(
        play(
            vm("POST").deadline(secs(4)),
            [accepted(), reply(200).text(deep)]
        )
        .await
        .ending(),
        Err(Unknown)
    );

    let in_strings = (0..14).fold(json!({"code": "Innermost"}), |inner, level| json!({"error": {"code": format!("Level{level}"), "message": inner.to_string()}}));
    let played = play(vm("PUT"), [reply(400).json(in_strings)]).await;
    assert!(played.error().has_code("Level12") && !played.error().has_code("Innermost"));
}

#[tokio::test(start_paused = true)]
async fn an_error_keeps_a_bounded_part_of_a_huge_envelope() {
    let details: Vec<_> = (0..5_000)
        .map(|it| json!({"code": format!("C{it}"), "message": format!("{it:>200}.")}))
        .collect();
    let envelope = json!({"error": {"code": "c".repeat(10_000), "message": "m".repeat(100_000), "details": details}});
    let played = play(vm("PUT").no_wait(), [reply(429).json(envelope)]).await;
    let error = played.error();
    assert!(
        error.codes().count() <= 64
            && error.message().unwrap().len() < 4200
            && error.to_string().len() < 1500
    );
    assert!(error.resume_token().unwrap().to_string().len() < 2000);
}

#[tokio::test(start_paused = true)]
async fn a_request_body_that_is_a_stream_is_sent_once_and_the_report_says_so() {
    let stream = || reqwest::Body::wrap(Unruly::new("data", Tail::End));
    let cases = [
        (vec![reply(429), reply(200)], Err(Failed)),
        (vec![Reply::Lost, reply(200)], Err(Unknown)),
        (vec![accepted(), monitor("Succeeded")], Ok(())),
    ];
    for (replies, ending) in cases {
        let scripts = [Script::new(replies.clone()), Script::new(replies)];
        let reports = [
            client(Settle::new(), scripts[0].clone())
                .put(arm(VM))
                .body(stream())
                .settle()
                .await
                .map(|it| it.report().clone()),
            SettleLayer::default()
                .layer(scripts[1].clone())
                .settle(vm("PUT").map(|_| stream()))
                .await
                .map(|it| it.report().clone()),
        ];
        for (result, script) in reports.iter().zip(scripts) {
            let report = result.as_ref().unwrap_or_else(|error| error.report());
            assert_eq!(result.as_ref().map(drop).map_err(|it| it.kind()), ending);
            assert!(report.attempts() == 1 && report.caveats().contains(&Caveat::SentOnce));
            assert_eq!(script.seen()[0].body, "data");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_deadline_bounds_a_streaming_upload() {
    let script = Script::new([reply(200)]);
    let slow = reqwest::Body::wrap(Unruly::new("data", Tail::Trickle(secs(30))));
    let error = client(Settle::new(), script.clone())
        .put(arm(VM))
        .body(slow)
        .settle()
        .await
        .unwrap_err();
    assert_eq!((error.kind(), script.elapsed()), (Unknown, secs(1800)));
}

#[tokio::test(start_paused = true)]
async fn json_gives_the_result_and_never_something_in_its_place() {
    let done = || [accepted(), monitor("Succeeded")];
    let cases = [
        (
            "PUT",
            [&done()[..], &[reply(200).text("\u{feff}{\"id\": 1}")]].concat(),
            Ok(json!({"id": 1})),
        ),
        ("PUT", [&done()[..], &[reply(403)]].concat(), Err(Protocol)),
        (
            "GET",
            vec![reply(404).json(json!({"error": {}}))],
            Err(Protocol),
        ),
        ("GET", vec![reply(200).text("id")], Err(Protocol)),
    ];
    for (method, replies, expected) in cases {
        let request = client(Settle::new(), Script::new(replies.clone()))
            .request(method.parse().unwrap(), arm(VM));
        assert_eq!(
            request
                .settle()
                .await
                .unwrap()
                .json::<Value>()
                .await
                .map_err(|it| it.kind()),
            expected
        );
        let mut service = SettleLayer::default().layer(Script::new(replies));
        let settled = service
            .settle(vm(method).map(reqwest::Body::from))
            .await
            .unwrap();
        assert_eq!(
            settled.json::<Value>().await.map_err(|it| it.kind()),
            expected
        );
    }
}

#[tokio::test(start_paused = true)]
async fn json_does_not_wait_past_the_deadline_for_a_body_that_streams() {
    let script = Script::new([reply(200).json(json!({})).then(Tail::Trickle(secs(10)))]);
    let client = client(Settle::new(), script.clone());
    let read = client
        .get("https://a.test/r")
        .deadline(secs(95))
        .settle()
        .await
        .unwrap();

    assert_eq!(read.json::<Value>().await.unwrap_err().kind(), Protocol);
    assert_eq!(script.elapsed(), secs(95));
}

#[tokio::test(start_paused = true)]
async fn a_read_of_a_management_api_that_gets_a_web_page_is_made_again() {
    let get = |url: &str| request("GET", url, Value::Null);
    let page = || {
        reply(200)
            .header("content-type", "text/html")
            .text("<html></html>")
    };
    for url in [arm(VM), pool("a")] {
        let played = play(get(&url), [page(), reply(200).json(json!({"name": "a"}))]).await;
        assert_eq!(played.assert(SUCCEEDED, "GET GET").body()["name"], "a");
        let stored = play(get(&url), [page(), page(), page(), page(), page()]).await;
        stored.assert(SUCCEEDED, "GET GET GET GET GET");
    }
    for url in [
        "https://a.test/f",
        "https://storage.googleapis.com/b/index.html",
    ] {
        play(get(url), [page()]).await.assert(SUCCEEDED, "GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_whose_json_stops_halfway_is_made_again_unless_it_is_a_file() {
    let get = |url: &str| request("GET", url, Value::Null);
    for half in [r#"{"name": "a", "tag"#, r#"{"tags": {}"#, "[1,"] {
        let half = reply(200)
            .text(half)
            .header("content-length", half.len().to_string());
        let secret = "https://v.vault.azure.net/secrets/s?api-version=7.5";
        for url in [&arm(VM), &pool("a"), secret, "https://a.test/r"] {
            let played = play(
                get(url),
                [half.clone(), reply(200).json(json!({"name": "a"}))],
            )
            .await;
            assert_eq!(played.assert(SUCCEEDED, "GET GET").body()["name"], "a");
        }
        let blob = get("https://a.blob.core.windows.net/c/b");
        play(blob, [half.clone()]).await.assert(SUCCEEDED, "GET");
        let file = half.header("accept-ranges", "bytes");
        play(get("https://a.test/f"), [file])
            .await
            .assert(SUCCEEDED, "GET");
    }
}

#[tokio::test(start_paused = true)]
async fn json_does_not_give_the_operation_for_a_resource_that_cannot_be_read() {
    for settle in [Settle::new(), Settle::new().verify_writes()] {
        let script = Script::new([accepted(), monitor("Succeeded"), reply(403)]);
        let written = client(settle, script)
            .put(arm(VM))
            .body("{}")
            .settle()
            .await
            .unwrap();
        assert!(written.report().caveats().contains(&Caveat::ResultUnread));
        assert_eq!(written.json::<Value>().await.unwrap_err().kind(), Protocol);
    }
}
