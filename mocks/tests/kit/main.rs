//! The fakes and the player, driven through the public API with plain requests.

mod arm;
mod arm_incidents;
mod arm_methods;
mod arm_references;
mod arm_shapes;
mod chaos;
mod client;
mod faults;
mod gcp;
mod gcp_methods;
mod gcp_references;
mod gcp_shapes;
mod guards;
mod iam;
mod idempotency;
mod ledger;
mod lists;
mod loading;
mod playing;
mod rivals;
mod secrets;
mod soft_delete;
mod stack;
mod stale_reads;
mod times;

use cloud_settle_mock::Transport;
use serde_json::Value;

use crate::client::{GROUP, Reply, cloud, send, wait};

const COMPUTE: &str = "https://compute.googleapis.com/compute/v1/projects/p";
const GCE_VM: &str =
    "https://compute.googleapis.com/compute/v1/projects/p/zones/us-east1-b/instances/vm";
const CLUSTERS: &str =
    "https://container.googleapis.com/v1/projects/p/locations/us-east1-b/clusters";
const SHARE: &str = "https://file.googleapis.com/v1/projects/p/locations/l/instances/share";
const SERVICE: &str = "https://run.googleapis.com/v2/projects/p/locations/l/services/web";
const PROJECT: &str = "https://cloudresourcemanager.googleapis.com/v3/projects/p";

/// The ARM id of a resource in [`GROUP`], from its provider onwards.
fn id(resource: &str) -> String {
    format!("{GROUP}/providers/{resource}")
}

/// Sends a write that has to be accepted, and waits out its operation.
async fn write(transport: &Transport, method: &str, url: &str, body: Value) -> Reply {
    let reply = send(transport, method, url, body).await;
    assert!(reply.status < 300, "{method} {url}: {reply:?}");
    wait(10).await;
    reply
}

impl Reply {
    fn message(&self) -> &str {
        self.text("/error/message")
    }
}
