//! Requests that never left, and idempotency keys that may have expired.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::SystemTime;

use cloud_settle::ErrorKind::{Failed, Unknown};
use cloud_settle::prelude::*;
use cloud_settle::{Class, NotSent, Settle, SettleLayer};
use cloud_settle_tests::script::{Reply, Script, ok};
use cloud_settle_tests::{Front, request, secs};
use http::{Request, Response};
use http_body_util::Full;
use serde_json::json;
use tower::{BoxError, Layer, service_fn};

use crate::{SUCCEEDED, vm};

#[tokio::test(start_paused = true)]
async fn a_permanent_failure_to_send_ends_the_call_at_once() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let auth = service_fn(async |_: Request<Full<bytes::Bytes>>| {
        CALLS.fetch_add(1, Relaxed);
        Err::<Response<String>, BoxError>(NotSent::permanent("a wrong secret").into())
    });
    let mut service = SettleLayer::new(Settle::new()).layer(auth);
    let error = service.settle(vm("POST").map(Full::new)).await.unwrap_err();

    assert_eq!((error.kind(), error.class()), (Failed, Some(Class::Denied)));
    assert!(!error.may_have_taken_effect());
    assert_eq!(CALLS.load(Relaxed), 1);
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_keyed_write_is_sent_again_only_while_its_key_is_surely_remembered() {
    let at = |minute: u64| Settle::new().wall_clock(move || SystemTime::UNIX_EPOCH + secs(1_800_000_000 + minute * 60));
    // The first attempt is lost at minute 100. A clock before that says nothing of the key's age.
    for (service, minute, ending, methods) in [
        ("bigquery", 110, SUCCEEDED, "POST POST"),
        ("bigquery", 116, Err(Unknown), "POST"),
        ("compute", 116, SUCCEEDED, "POST POST"),
        ("compute", 161, Err(Unknown), "POST"),
        ("compute", 99, Err(Unknown), "POST"),
    ] {
        let key = "0a0a0a0a-0a0a-4a0a-8a0a-0a0a0a0a0a0a";
        let call = match service {
            "bigquery" => request("POST", "https://bigquery.googleapis.com/bigquery/v2/projects/p/queries", json!({"requestId": key})),
            _ => request("POST", &format!("https://compute.googleapis.com/compute/v1/projects/p/zones/z/instances/i/reset?requestId={key}"), json!({})),
        };
        let script = Script::new([Reply::Lost, ok(json!({}))]);
        let pending = Front::Tower.settle(&at(100), &script, call.clone().no_wait()).await.unwrap_err();
        let result = Front::Tower.settle(&at(minute), &script, call.resume(pending.resume_token().cloned())).await;

        let result = result.map(|it| it.outcome()).map_err(|it| it.kind());
        assert_eq!((result, &*script.methods()), (ending, methods), "{service} at {minute}");
    }
}
