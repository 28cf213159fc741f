//! Create, read, update and delete of one resource, as a provider would write them.
//!
//! The resource is an Azure Backup item, which is the awkward kind: its writes are operations, and
//! once deleted it stays readable for 14 days. There is no poller and no retry loop here.

use std::time::Duration;

use cloud_settle::prelude::*;
use cloud_settle::{Class, Settle};
use cloud_settle_mock::{FakeCloud, State};
use reqwest::header::{IF_MATCH, IF_NONE_MATCH};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use serde_json::{Value, json};
use tower::BoxError;

struct BackupItem {
    client: ClientWithMiddleware,
    url: String,
}

impl BackupItem {
    /// `If-None-Match` keeps a create from taking over an item that someone else made.
    async fn create(&self, policy: &str) -> Result<Value, BoxError> {
        let item = json!({"properties": {"policyName": policy}});
        let put = self
            .client
            .put(&self.url)
            .header(IF_NONE_MATCH, "*")
            .json(&item);
        Ok(put.settle().await?.json().await?)
    }

    /// `None` means that the item is to be dropped from state, whether gone or soft-deleted.
    async fn read(&self) -> Result<Option<Value>, BoxError> {
        let read = self.client.get(&self.url).settle().await?;
        if read.outcome().is_deleted() {
            return Ok(None);
        }
        Ok(Some(read.json().await?))
    }

    /// Read, modify, write. A PUT that waits for another operation would overwrite what that one
    /// wrote, so `If-Match` makes it fail as stale instead, and we start again from a fresh read.
    async fn update(&self, change: impl Fn(&mut Value)) -> Result<Value, BoxError> {
        for _ in 0..5 {
            let mut item = self.read().await?.ok_or("the item has been deleted")?;
            let etag = item["etag"]
                .as_str()
                .ok_or("the item has no etag")?
                .to_owned();
            change(&mut item);
            match self
                .client
                .put(&self.url)
                .header(IF_MATCH, etag)
                .json(&item)
                .settle()
                .await
            {
                Err(error) if error.class() == Some(Class::Stale) => {}
                result => return Ok(result?.json().await?),
            }
        }
        Err("the item keeps changing under us".into())
    }

    async fn delete(&self) -> Result<cloud_settle::Outcome, BoxError> {
        Ok(self.client.delete(&self.url).settle().await?.outcome())
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), BoxError> {
    lifecycle().await
}

async fn lifecycle() -> Result<(), BoxError> {
    const VAULT: &str =
        "/subscriptions/0000/resourceGroups/demo/providers/Microsoft.RecoveryServices/vaults/v";
    let container = format!("{VAULT}/backupFabrics/Azure/protectionContainers/c");
    let url =
        format!("https://management.azure.com{container}/protectedItems/vm?api-version=2024-04-01");

    let cloud = FakeCloud::new();
    cloud.arm().has(&container, json!({}));
    cloud.arm().operations().take(Duration::from_secs(40));
    let client = ClientBuilder::new(cloud_settle::client_builder().build()?)
        .with(Settle::new().deadline(Duration::from_secs(20 * 60)))
        // An auth middleware goes here. The last one stands in for the network.
        .with(cloud.in_memory())
        .build();
    let item = BackupItem { client, url };

    let created = item.create("daily").await?;
    println!("created: {}", created["properties"]);

    // Two writers at once. Neither change is lost.
    let (_, _) = tokio::try_join!(
        item.update(|item| item["properties"]["policyName"] = json!("weekly")),
        item.update(|item| item["tags"] = json!({"owner": "storage"})),
    )?;
    let state = item.read().await?.ok_or("the item has vanished")?;
    println!("updated: {}, tags {}", state["properties"], state["tags"]);
    assert_eq!(state["properties"]["policyName"], "weekly");
    assert_eq!(state["tags"]["owner"], "storage");

    println!("deleted: {}", item.delete().await?);
    cloud.ledger().assert_state(&item.url, State::SoftDeleted);
    assert_eq!(item.read().await?, None);
    println!(
        "refreshed: still readable, and dropped from state\n\n{}",
        cloud.timeline()
    );
    Ok(())
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn the_lifecycle_holds_its_assertions() {
    lifecycle().await.unwrap();
}
