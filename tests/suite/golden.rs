//! A stored token for each protocol and phase, which every later release must read.
//!
//! The files in `golden` are only ever added to. `UPDATE_GOLDEN=1 cargo test` adds what they lack.

use std::collections::BTreeMap;
use std::time::SystemTime;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{ResumeToken, Settle, Until};
use cloud_settle_tests::script::{Reply, Script, accepted, monitor, ok, refusal, reply, state};
use cloud_settle_tests::{Front, pool, request, secs};
use http::Request;
use serde_json::{Value, json};

use crate::vm;

struct Case {
    name: &'static str,
    call: Request<Bytes>,
    /// The answers before the token was made.
    before: Vec<Reply>,
    /// How the first request after it must begin and end.
    next: (&'static str, &'static str),
    after: Vec<Reply>,
}

#[rustfmt::skip]
fn version_1_cases() -> Vec<Case> {
    const OP: &str = "/operations/1?api-version=2024-07-01";
    const VM: &str = "/vm?api-version=2024-07-01";
    const GKE_OP: &str = "operation-1700000000000-0a0a0a0a";
    let case = |name, call, before: &[Reply], next, after: &[Reply]| Case { name, call, before: before.into(), next, after: after.into() };
    let post = |url: &str| request("POST", url, json!({"name": "x"}));
    let linked = |kind: Value, link: &str| ok(json!({"kind": kind, "status": "RUNNING", "selfLink": link}));
    let (succeeded, done, fine) = (&[monitor("Succeeded")], &[monitor("DONE")], &[reply(200)]);
    let blocked = reply(400).json(json!({"error": {"status": "FAILED_PRECONDITION", "message": format!("Cluster is running incompatible operation {GKE_OP}.")}}));
    let failed_busy = ok(json!({"status": "Failed", "error": {"code": "AnotherOperationInProgress"}}));
    vec![
        case("azure-async-operation", vm("PUT"), &[accepted().header("location", "/results/1")], ("GET", OP), succeeded),
        case("azure-operation-location", post("https://a.cognitiveservices.azure.com/jobs?api-version=1"), &[reply(202).header("operation-location", "/jobs/1")], ("GET", "/jobs/1?api-version=1"), succeeded),
        case("azure-location", vm("DELETE"), &[reply(202).header("location", "/operations/1")], ("GET", OP), fine),
        case("azure-provisioning-state", vm("PUT"), &[state("Updating")], ("GET", VM), &[state("Succeeded")]),
        case("http-location", post("https://example.test/jobs"), &[reply(202).header("location", "/jobs/1")], ("GET", "/jobs/1"), fine),
        case("gcp-longrunning", post("https://redis.googleapis.com/v1/projects/p/instances?key=k"), &[ok(json!({"name": "projects/p/operations/1"}))], ("GET", "/v1/projects/p/operations/1?key=k"), &[ok(json!({"done": true}))]),
        case("gcp-compute", post("https://compute.googleapis.com/compute/v1/projects/p/global/networks"), &[linked(json!("compute#operation"), "https://www.googleapis.com/compute/v1/projects/p/global/operations/1")], ("GET", "/global/operations/1"), done),
        case("gcp-gke", request("DELETE", &pool("a"), Value::Null), &[linked(Value::Null, "https://container.googleapis.com/v1/projects/1/zones/l/operations/1")], ("GET", "/zones/l/operations/1"), done),
        case("gcp-sql", post("https://sqladmin.googleapis.com/v1/projects/p/instances"), &[linked(json!("sql#operation"), "https://sqladmin.googleapis.com/v1/projects/p/operations/1")], ("GET", "/p/operations/1"), done),
        case("gcp-deployment-manager", post("https://www.googleapis.com/deploymentmanager/v2/projects/p/global/deployments"), &[linked(json!("deploymentmanager#operation"), "https://www.googleapis.com/deploymentmanager/v2/projects/p/global/operations/1")], ("GET", "/global/operations/1"), done),
        case("gcp-dns", post("https://dns.googleapis.com/dns/v1/projects/p/managedZones/z/changes"), &[ok(json!({"kind": "dns#change", "id": "7", "status": "pending"}))], ("GET", "/changes/7"), done),
        case("refused-in-use", vm("DELETE"), &[refusal(400, "NicInUse", "")], ("DELETE", VM), fine),
        case("answer-lost", vm("PUT"), &[Reply::Lost], ("GET", VM), fine),
        case("watching-a-blocker", request("DELETE", &pool("a"), Value::Null), &[blocked], ("GET", GKE_OP), &[monitor("DONE"), ok(json!({}))]),
        case("checking-the-target", vm("PUT"), &[accepted(), failed_busy], ("GET", VM), fine),
        case("reading-the-result", vm("PUT"), &[accepted(), monitor("Succeeded"), reply(503)], ("GET", VM), fine),
        case("awaiting-a-state", vm("PUT").until(Until::ready()), &[reply(200), state("Updating")], ("GET", VM), &[state("Succeeded")]),
    ]
}

#[rustfmt::skip]
fn version_2_cases() -> Vec<Case> {
    let case = |name, call, before: &[Reply], next, after: &[Reply]| Case { name, call, before: before.into(), next, after: after.into() };
    let post = |url: &str| request("POST", url, json!({"name": "x"}));
    let copy = |word| reply(202).header("x-ms-copy-id", "1").header("x-ms-copy-status", word);
    let nested = json!({"operation": {"kind": "sql#operation", "status": "RUNNING", "selfLink": "https://sqladmin.googleapis.com/v1/projects/p/operations/1"}});
    let written = ok(json!({"location": "West Europe", "systemData": {"lastModifiedAt": "2027-01-01T00:00:00Z"}}));
    vec![
        case("azure-graph", post("https://graph.microsoft.com/v1.0/teams"), &[reply(202).header("location", "/operations/1")], ("GET", "/v1.0/operations/1"), &[monitor("succeeded")]),
        case("azure-devops", post("https://dev.azure.com/o/_apis/projects"), &[ok(json!({"url": "https://dev.azure.com/o/_apis/operations/1"}))], ("GET", "/operations/1"), &[monitor("succeeded")]),
        case("azure-storage-copy", request("PUT", "https://a.blob.core.windows.net/c/b", Value::Null), &[copy("pending")], ("HEAD", "/c/b"), &[copy("success")]),
        case("gcp-storage-rewrite", post("https://storage.googleapis.com/storage/v1/b/a/o/x/rewriteTo/b/b/o/y"), &[ok(json!({"rewriteToken": "t"}))], ("POST", "?rewriteToken=t"), &[ok(json!({"done": true}))]),
        case("gcp-nested", post("https://sqladmin.googleapis.com/v1/projects/p/instances/i/sslCerts"), &[ok(nested)], ("GET", "/p/operations/1"), &[monitor("DONE")]),
        case("awaiting-reads-that-agree", vm("PUT").until(Until::ready()), &[written.clone(), written.clone()], ("GET", "/vm?api-version=2024-07-01"), &[written]),
    ]
}

fn at(seconds: u64) -> Settle {
    Settle::new().wall_clock(move || SystemTime::UNIX_EPOCH + secs(1_800_000_000 + seconds))
}

async fn make(case: &Case) -> ResumeToken {
    let (script, mut token) = (Script::new(case.before.clone()), None);
    for step in 0.. {
        let result = Front::Tower
            .settle(
                &at(step * 2),
                &script,
                case.call.clone().no_wait().resume(token),
            )
            .await;
        token = result.unwrap_err().resume_token().cloned();
        if script.seen().len() >= case.before.len() {
            break;
        }
    }
    token.unwrap()
}

#[tokio::test(start_paused = true)]
async fn every_stored_token_resumes_where_it_stopped() {
    resume_each("tokens-v1.json", &version_1_cases()).await;
    resume_each("tokens-v2.json", &version_2_cases()).await;
}

async fn resume_each(file: &str, cases: &[Case]) {
    let file = &format!("{}/golden/{file}", env!("CARGO_MANIFEST_DIR"));
    let mut stored: BTreeMap<String, ResumeToken> =
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    for case in cases {
        let fresh = make(case).await;
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            stored.entry(case.name.to_owned()).or_insert(fresh.clone());
            std::fs::write(file, serde_json::to_string_pretty(&stored).unwrap() + "\n").unwrap();
        }
        for (front, token) in Front::BOTH
            .into_iter()
            .flat_map(|it| [(it, &stored[case.name]), (it, &fresh)])
        {
            let script = Script::new(case.after.clone());
            let settled = front
                .settle(&at(30), &script, case.call.clone().resume(token.clone()))
                .await;
            let (report, first) = (settled.unwrap().report().clone(), &script.seen()[0]);
            assert!(
                first.method == case.next.0 && first.url.ends_with(case.next.1),
                "{}: {first:?}",
                case.name
            );
            // The counts carry on from the token's.
            assert_eq!(
                (report.attempts() + report.polls()) as usize,
                case.before.len() + script.seen().len(),
                "{}",
                case.name
            );
        }
    }
    assert_eq!(stored.len(), cases.len());
}
