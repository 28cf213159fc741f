//! Generated clients against the test kit. They reach only memory and loopback.

mod credential;
mod manual;
mod v0_21;
mod v1;

use std::time::Duration;

use cloud_settle_mock::FakeCloud;

const GROUP: &str = "/subscriptions/s/resourceGroups/g";
const SITES: &str = "Microsoft.Web/sites";

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// A cloud that has [`GROUP`], and whose operations take five minutes.
fn cloud() -> FakeCloud {
    let cloud = FakeCloud::seeded(1);
    cloud.arm().has(GROUP, serde_json::json!({}));
    cloud.arm().operations().take(secs(300));
    cloud.arm().operations_on(SITES).take(secs(300));
    cloud.key_vault().requires_token().operations_take(secs(30));
    cloud
}

/// How many writes the cloud handled, and how many of those it applied.
fn writes(cloud: &FakeCloud) -> (usize, usize) {
    (cloud.ledger().writes().len(), cloud.ledger().applied())
}

/// How many requests with this method and a token were sent, whether or not the cloud handled them.
fn sent(cloud: &FakeCloud, method: &str) -> usize {
    let timeline = cloud.timeline().filter(|it| it.method() == method);
    (timeline.filter(|it| it.headers().contains_key("authorization"))).len()
}

/// Runs `call`, and revokes every token after `delay`.
async fn revoking_after<T>(
    cloud: &FakeCloud,
    delay: Duration,
    call: impl IntoFuture<Output = T>,
) -> T {
    let revoke = async {
        tokio::time::sleep(delay).await;
        cloud.expire_token();
    };
    tokio::join!(call.into_future(), revoke).0
}

/// An error and its sources, as `Display` and `Debug` print them.
fn printed(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&it| it.source());
    causes.map(|it| format!("{it} {it:?}\n")).collect()
}
