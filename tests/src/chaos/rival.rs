//! Another client, which writes to a call's resource in the middle of that call.

use std::time::Duration;

use cloud_settle_mock::Fate;
use http_body_util::Full;
use tokio::time::{sleep, timeout};
use tower::ServiceExt;

use super::job::Job;
use super::world::World;
use crate::secs;

#[derive(Clone)]
pub(super) struct Rival {
    pub(super) write: Job,
    /// How long after the call's start it writes. Without this, it writes as soon as the call's
    /// own write has taken effect, but not within 3 s: `Date` cannot order writes a second apart.
    pub(super) delay: Option<Duration>,
}

impl Rival {
    /// Sends its write until the cloud accepts it. The ledger tells it that, so it makes no
    /// duplicate of its own.
    pub(super) async fn run(self, against: Job, world: World) {
        sleep(self.delay.unwrap_or_default()).await;
        // One that wants the name soon gives up.
        for _ in 0..if self.delay.is_some() { 3 } else { 150 } {
            let is_due = self.delay.is_some()
                || against.writes(&world).iter().any(|it| {
                    it.fate() == Fate::TookEffect && it.at() + secs(3) <= world.cloud.elapsed()
                });
            if self.write.writes(&world).iter().any(|it| it.is_applied()) {
                return;
            } else if is_due {
                let request = self.write.request.clone().map(Full::new);
                let _ = timeout(secs(1), world.network().oneshot(request)).await;
            }
            sleep(secs(1)).await;
        }
    }
}
