//! Nothing that we print holds a secret, or lets the cloud steer a terminal.

use std::sync::mpsc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use cloud_settle::Settle;
use cloud_settle::prelude::*;
use cloud_settle_tests::script::{Reply, Script, monitor, refusal, reply};
use cloud_settle_tests::{Front, GROUP, request, secs};
use serde_json::json;
use tracing::Level;

use crate::progress::logged;

/// Everything that can be printed of one call, and each of its tokens.
async fn printed(front: Front, replies: Vec<Reply>) -> (String, Vec<String>) {
    let url = format!(
        "{}/providers/A.B/c/d?api-version=1&sig=SECRET%2Bsig&key=SECRET-key",
        GROUP.replace("//", "//user:SECRET-pass@")
    );
    let mut put = request(
        "PUT",
        &url,
        json!({"properties": {"adminPassword": "SECRET-body"}}),
    )
    .deadline(secs(20));
    put.headers_mut()
        .insert("authorization", "Bearer SECRET-bearer".parse().unwrap());
    put.headers_mut()
        .insert("x-goog-api-key", "SECRET-header".parse().unwrap());
    let (sender, seen) = mpsc::channel();
    let settle = Settle::new().on_progress(move |it| {
        sender
            .send((
                format!("{it} {it:?} {:?} ", it.resume_token()),
                it.resume_token().to_string(),
            ))
            .unwrap();
    });

    let (result, log) = logged(
        Level::TRACE,
        front.settle(&settle, &Script::new(replies), put),
    )
    .await;
    let (lines, tokens): (String, Vec<_>) = seen.try_iter().unzip();
    let error = result
        .as_ref()
        .err()
        .map(|it| format!("{it} {:?} {:?}", it.message(), Vec::from_iter(it.codes())));
    (
        format!(
            "{lines} {result:?} {settle:?} {} {}",
            error.unwrap_or_default(),
            log.replace('\n', " ")
        ),
        tokens,
    )
}

fn endings(words: &str) -> Vec<Vec<Reply>> {
    let accepted = || reply(202).header("azure-asyncoperation", "/op?sig=SECRET%2Bsig&s=SIGNED");
    let failed =
        reply(200).json(json!({"status": "Failed", "error": {"code": words, "message": words}}));
    vec![
        vec![refusal(400, words, words)],
        vec![refusal(429, words, words).header("x-ms-request-id", "a\tb")],
        vec![reply(400).text(words.to_owned())],
        vec![accepted(), failed],
        vec![accepted(), refusal(503, "Down", words)],
        vec![accepted(), monitor(words)],
        vec![
            accepted(),
            monitor("Succeeded").header("set-cookie", "SECRET-cookie"),
        ],
        vec![reply(202).header("location", "https://example.test/op?sig=SECRET-other")],
        vec![Reply::Lost],
    ]
}

#[tokio::test(start_paused = true)]
async fn no_secret_is_printed_even_if_the_cloud_echoes_it() {
    let echoes = [
        "SECRET-bearer SECRET-header SECRET-body",
        "SECRET+sig SECRET-key https://a.test/x?code=SECRET-url",
    ];
    for front in Front::BOTH {
        for replies in echoes.into_iter().flat_map(endings) {
            let (text, tokens) = printed(front, replies).await;
            assert!(text.contains("/providers/A.B/c/d"));
            assert!(
                !text.contains("SECRET") && !text.contains("SIGNED") && !text.contains("cs3."),
                "{text}"
            );
            for token in tokens {
                assert!(!payload(&token).contains("SECRET"), "{}", payload(&token));
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_clouds_text_cannot_put_control_characters_in_a_line() {
    for replies in endings("a\r\nb\u{1b}[2J\u{7}\u{0}\u{85}\u{2028}\u{202e}c") {
        let (text, _) = printed(Front::Tower, replies).await;
        assert!(
            text.chars().all(|it| it == ' ' || it.is_ascii_graphic()),
            "{text:?}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn nor_can_a_token_whose_checksum_was_made_to_fit() {
    let step = async |token: Option<cloud_settle::ResumeToken>| {
        let script =
            Script::new(
                [reply(200).json(json!({"properties": {"provisioningState": "Updating"}}))],
            );
        Front::Tower
            .settle(
                &Settle::new(),
                &script,
                crate::vm("PUT").no_wait().resume(token),
            )
            .await
            .unwrap_err()
    };
    let state = payload(&step(None).await.resume_token().unwrap().to_string());
    let forged = BASE64.encode(state.replace("Updating", r"a\tb"));
    let sum = BASE64.encode(&<sha2::Sha256 as sha2::Digest>::digest(&forged)[..6]);
    let token = format!("cs1.{}.{sum}.{forged}", forged.len())
        .parse()
        .unwrap();
    assert_eq!(step(Some(token)).await.last_state(), Some("a b"));
}

fn payload(token: &str) -> String {
    String::from_utf8(BASE64.decode(token.rsplit('.').next().unwrap()).unwrap()).unwrap()
}
