//! The four incidents: the cloud as each found it, and its calls with cloud-settle.

use std::time::Duration;

use cloud_settle::Outcome;
use cloud_settle::prelude::*;
use cloud_settle_mock::{FakeCloud, Protocol, State};
use reqwest_middleware::ClientWithMiddleware;
use serde_json::{Value, json};
use tower::BoxError;

const GROUP: &str = "/subscriptions/0000/resourceGroups/demo";
pub(crate) const VM: &str = "Microsoft.Compute/virtualMachines/vm";
pub(crate) const NIC: &str = "Microsoft.Network/networkInterfaces/nic";
pub(crate) const WORKSPACE: &str = "Microsoft.MachineLearningServices/workspaces/ml";
pub(crate) const ITEM: &str = "Microsoft.RecoveryServices/vaults/vault/backupFabrics/Azure/protectionContainers/c/protectedItems/vm";

pub(crate) fn arm(resource: &str) -> String {
    format!("https://management.azure.com{GROUP}/providers/{resource}?api-version=2024-07-01")
}

pub(crate) fn pool(name: &str) -> String {
    let cluster = "projects/demo/locations/us-central1-a/clusters/main";
    format!("https://container.googleapis.com/v1/{cluster}/nodePools/{name}")
}

pub(crate) fn detached_nic() -> Value {
    json!({"location": "westeurope", "properties": {"networkSecurityGroup": null}})
}

#[derive(Clone, Copy)]
pub(crate) enum Incident {
    VmTeardown,
    Workspace,
    BackupItem,
    NodePools,
}

impl Incident {
    pub(crate) const ALL: [Self; 4] = [
        Self::VmTeardown,
        Self::Workspace,
        Self::BackupItem,
        Self::NodePools,
    ];

    pub(crate) fn story(self) -> &'static str {
        match self {
            Self::VmTeardown => {
                "A NIC is updated while its VM is being deleted: \"not allowed\" means \"not yet\"."
            }
            Self::Workspace => {
                "An ML workspace's delete answers an empty 202 that its spec does not list."
            }
            Self::BackupItem => "A deleted backup item stays readable for 14 days.",
            Self::NodePools => {
                "Two GKE node pools are deleted at once, and the cluster allows one at a time."
            }
        }
    }

    pub(crate) fn set_up(self, cloud: &FakeCloud) {
        let (azure, seconds) = (cloud.arm(), Duration::from_secs);
        match self {
            Self::VmTeardown => {
                let nics = json!([{"id": format!("{GROUP}/providers/{NIC}")}]);
                azure.has(&arm(NIC), json!({"location": "westeurope"}));
                azure.has(
                    &arm(VM),
                    json!({"properties": {"networkProfile": {"networkInterfaces": nics}}}),
                );
                azure.operations().take(seconds(5)).retry_after(seconds(5));
                azure
                    .deletes_of("Microsoft.Compute/virtualMachines")
                    .take(seconds(25))
                    .retry_after(seconds(30));
            }
            Self::Workspace => {
                azure.has(&arm(WORKSPACE), json!({"location": "westeurope"}));
                azure
                    .operations()
                    .take(seconds(45))
                    .speak(Protocol::Location);
            }
            Self::BackupItem => {
                azure.has(&arm(ITEM), json!({}));
            }
            Self::NodePools => {
                cloud
                    .gcp()
                    .has(&pool("blue"), json!({}))
                    .has(&pool("green"), json!({}));
                cloud.gcp().deletes_of("nodePools").take(seconds(80));
            }
        }
    }

    /// Makes the calls, and holds what they claim to what really happened.
    pub(crate) async fn settle(
        self,
        client: &ClientWithMiddleware,
        cloud: &FakeCloud,
    ) -> Result<String, BoxError> {
        let (summary, is_true) = match self {
            Self::VmTeardown => {
                let (vm, nic) = tokio::try_join!(
                    client.delete(arm(VM)).settle(),
                    after_a_moment(client.put(arm(NIC)).json(&detached_nic()).settle()),
                )?;
                let is_true = cloud.state(&arm(VM)) == State::Absent
                    && cloud
                        .json(&arm(NIC))
                        .is_some_and(|nic| nic["properties"].is_object());
                let group = format!("https://management.azure.com{GROUP}?api-version=2024-07-01");
                client.delete(group).settle().await?;
                let refresh = client.get(arm(NIC)).settle().await?.outcome();
                let (vm, nic) = (vm.outcome(), nic.outcome());
                let summary = format!(
                    "VM delete {vm}; NIC update {nic}; with its group deleted, the NIC is {refresh}"
                );
                (summary, is_true && refresh == Outcome::Gone)
            }
            Self::Workspace => {
                let outcome = client.delete(arm(WORKSPACE)).settle().await?.outcome();
                (
                    format!("delete {outcome}"),
                    cloud.state(&arm(WORKSPACE)) == State::Absent,
                )
            }
            Self::BackupItem => {
                let outcome = client.delete(arm(ITEM)).settle().await?.outcome();
                let has_date =
                    matches!(outcome, Outcome::SoftDeleted(it) if it.purge_at().is_some());
                (
                    outcome.to_string(),
                    has_date && cloud.state(&arm(ITEM)) == State::SoftDeleted,
                )
            }
            Self::NodePools => {
                let (blue, green) = tokio::try_join!(
                    client.delete(pool("blue")).settle(),
                    after_a_moment(client.delete(pool("green")).settle()),
                )?;
                let is_true = ["blue", "green"]
                    .iter()
                    .all(|it| cloud.state(&pool(it)) == State::Absent);
                (
                    format!("blue {}; green {}", blue.outcome(), green.outcome()),
                    is_true,
                )
            }
        };
        if is_true {
            Ok(summary)
        } else {
            Err(format!("the cloud's state belies this: {summary}").into())
        }
    }
}

/// Settles which of two calls arrives first.
async fn after_a_moment<T>(call: impl Future<Output = T>) -> T {
    tokio::time::sleep(Duration::from_millis(500)).await;
    call.await
}
