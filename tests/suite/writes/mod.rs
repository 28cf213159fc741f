//! That a write can be trusted: it undoes no other, and its outcome is known.

mod children;
mod creates;
mod lost;
mod overtaking;
mod own_writes;
mod undoing;

use std::time::SystemTime;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{Caveat, Class, Error, ErrorKind, Outcome, Settle};
use cloud_settle_mock::{CloudError, FakeCloud};
use cloud_settle_tests::script::{Reply, Script, accepted, ok, refusal, reply, state};
use cloud_settle_tests::{Front, GROUP, arm, client, request, secs};
use http::Request;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{SUCCEEDED, VM, play, vm};

const INSTANCES: &str = "https://redis.googleapis.com/v1/projects/p/locations/l/instances";
const NETWORKS: &str = "https://compute.googleapis.com/compute/v1/projects/p/global/networks";

const NETWORK: &str = "Microsoft.Network/virtualNetworks/n";

fn sized(method: &str, url: &str, size: u32) -> Request<Bytes> {
    request(method, url, json!({"properties": {"size": size}}))
}

/// A create that names its resource, on a method that has no idempotency key.
fn new_instance() -> Request<Bytes> {
    let url = format!("{INSTANCES}?instanceId=a");
    request("POST", &url, json!({"memorySizeGb": 1}))
}

/// A read of `body` with a time in `field`, which is `age` seconds before the response's `Date`.
/// That date is far from this machine's clock.
fn dated(mut body: Value, field: &str, age: u64) -> Reply {
    let now = SystemTime::UNIX_EPOCH + secs(1_500_000_000);
    let time = humantime::format_rfc3339(now - secs(age)).to_string();
    *field.split('.').fold(&mut body, |it, name| &mut it[name]) = time.into();
    ok(body).header("date", "Fri, 14 Jul 2017 02:40:00 GMT")
}

fn google_error(status: u16, word: &str) -> Reply {
    reply(status).json(json!({"error": {"code": status, "status": word}}))
}

fn busy() -> Reply {
    refusal(409, "AnotherOperationInProgress", "")
}

/// Makes one of several calls of a client, after `delay` seconds, against replies of its own.
async fn after(
    delay: u64,
    settle: &Settle,
    script: &Script,
    call: Request<Bytes>,
) -> Result<Outcome, Error> {
    sleep(secs(delay)).await;
    let settled = Front::Tower.settle(settle, script, call).await;
    settled.map(|it| it.outcome())
}
