//! An operation outlives the process that started it.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;
use std::{env, fs};

use cloud_settle::prelude::*;
use cloud_settle::{Outcome, ResumeToken, Schedule, Settle};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;
use wiremock::matchers::method;
use wiremock::{Mock, MockServer, ResponseTemplate};

const NAME: &str = "process::a_killed_process_is_resumed_by_the_next_with_one_write";

/// What each child does: the same call, from the token in `file` if there is one.
async fn child(url: &str, file: &Path) {
    let token: Option<ResumeToken> = fs::read_to_string(file).ok().map(|it| it.parse().unwrap());
    let file = file.to_owned();
    let settle = Settle::new()
        .poll_schedule(Schedule::fixed(Duration::from_millis(5)))
        .on_progress(move |progress| {
            fs::write(
                file.with_extension("new"),
                progress.resume_token().to_string(),
            )
            .unwrap();
            fs::rename(file.with_extension("new"), &file).unwrap();
            println!("\n{progress}");
        });
    let http = cloud_settle::client_builder().no_proxy().build().unwrap();
    let client = reqwest_middleware::ClientBuilder::new(http)
        .with(settle)
        .build();
    let settled = client
        .post(url)
        .json(&json!({"size": 1}))
        .resume(token)
        .settle()
        .await
        .unwrap();
    assert_eq!(
        (settled.outcome(), settled.report().attempts()),
        (Outcome::Succeeded, 1)
    );
}

#[tokio::test]
async fn a_killed_process_is_resumed_by_the_next_with_one_write() {
    if let (Ok(url), Ok(file)) = (env::var("CHILD_URL"), env::var("CHILD_TOKEN_FILE")) {
        return child(&url, file.as_ref()).await;
    }
    let (server, folder) = (MockServer::start().await, tempfile::tempdir().unwrap());
    let accepted = ResponseTemplate::new(202).insert_header("azure-asyncoperation", "/op");
    let status = |status| ResponseTemplate::new(200).set_body_json(json!({"status": status}));
    Mock::given(method("POST"))
        .respond_with(accepted)
        .mount(&server)
        .await;
    Mock::given(method("GET"))
        .respond_with(status("InProgress"))
        .mount(&server)
        .await;
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args(["--exact", NAME, "--nocapture"])
        .env(
            "CHILD_URL",
            format!("{}/subscriptions/s/export?api-version=1", server.uri()),
        )
        .env("CHILD_TOKEN_FILE", folder.path().join("token"))
        .stdout(Stdio::piped())
        .kill_on_drop(true);

    let mut first = command.spawn().unwrap();
    let mut lines = BufReader::new(first.stdout.take().unwrap()).lines();
    while !lines
        .next_line()
        .await
        .unwrap()
        .unwrap()
        .contains("InProgress")
    {}
    first.kill().await.unwrap();
    assert!(!first.wait().await.unwrap().success());

    Mock::given(method("GET"))
        .respond_with(status("Succeeded"))
        .with_priority(1)
        .mount(&server)
        .await;
    let second = command.output().await.unwrap();
    assert!(
        second.status.success() && String::from_utf8_lossy(&second.stdout).contains("1 passed"),
        "{second:?}"
    );
    let requests = server.received_requests().await.unwrap();
    assert_eq!(requests.iter().filter(|it| it.method == "POST").count(), 1);
}
