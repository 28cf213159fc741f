//! A stored version 2 token for each phase, which every later release must read.
//!
//! `golden/tokens-v2-phases.json` is only ever added to. `UPDATE_GOLDEN=1 cargo test` adds what it
//! lacks.

use std::collections::BTreeMap;

use cloud_settle::{ResumeToken, Until};
use cloud_settle_tests::script::ok;
use cloud_settle_tests::{Front, pool};

use super::*;

#[tokio::test(start_paused = true)]
async fn every_phase_carries_on_from_its_stored_token() {
    const KEYED: &str = "https://compute.googleapis.com/compute/v1/projects/p/global/networks?requestId=0b0e7d3c-7f5b-4b8e-9d55-0d1e4c1b2a3f";
    let blocker = "Cluster is running incompatible operation operation-1700000000000-0a0a0a0a.";
    let blocked = json!({"error": {"status": "FAILED_PRECONDITION", "message": blocker}});
    let failed = json!({"status": "Failed", "error": {"code": "AnotherOperationInProgress"}});
    let (done, hang) = (Ok(Outcome::Succeeded), || Reply::Hang);
    // The call is cancelled at the last reply, and resumed with the replies after that.
    #[rustfmt::skip]
    let cases = [
        ("may-have-been-sent", vm("POST"), vec![hang()], vec![reply(200)], "", Err(ErrorKind::Unknown)),
        ("may-have-been-sent-keyed", request("POST", KEYED, json!({})), vec![hang()], vec![reply(200)], "POST", done),
        ("may-have-been-sent-safe", put(1), vec![hang()], vec![reply(200)], "GET PUT", done),
        ("refused", vm("POST"), vec![refusal(409, "AnotherOperationInProgress", "")], vec![reply(200)], "POST", done),
        ("watching-a-blocker", request("DELETE", &pool("a"), json!(null)), vec![reply(400).json(blocked), monitor("RUNNING")], vec![monitor("DONE"), ok(json!({}))], "GET DELETE", done),
        ("checking-the-target", put(1), vec![accepted(), ok(failed), hang()], vec![reply(200)], "GET PUT", done),
        ("polling", vm("POST"), vec![accepted(), hang()], vec![monitor("Succeeded")], "GET", done),
        ("reading-the-result", put(1), vec![accepted(), monitor("Succeeded"), hang()], vec![reply(200)], "GET", done),
        ("awaiting-absence", vm("DELETE").until(Until::gone()), vec![reply(200), hang()], vec![reply(404)], "GET GET GET", Ok(Outcome::Gone)),
    ];
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/golden/tokens-v2-phases.json");
    let mut stored: BTreeMap<String, ResumeToken> =
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let run = async |it: &Controller, call| Front::Tower.settle(&it.settle, &it.script, call).await;
    for (name, call, before, after, methods, ending) in cases {
        let cancelled = run(&at(0, before), call.clone().cancel_on(sleep(secs(10)))).await;
        let fresh = cancelled.unwrap_err().resume_token().unwrap().clone();
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            stored.entry(name.to_owned()).or_insert(fresh.clone());
            std::fs::write(file, serde_json::to_string_pretty(&stored).unwrap() + "\n").unwrap();
        }
        assert!(stored[name].to_string().starts_with("cs2."));
        for token in [stored[name].clone(), fresh] {
            let it = at(1, after.clone());
            let result = run(&it, call.clone().resume(token)).await;
            let result = result.map(|it| it.outcome()).map_err(|it| it.kind());
            assert_eq!((result, &*it.script.methods()), (ending, methods), "{name}");
        }
    }
}
