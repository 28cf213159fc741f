//! One resource's life, as a provider would write it: create, read, update, list, delete, restore
//! and purge.
//!
//! The resource is a key vault, which is the awkward kind: once deleted it reads as 404, but is
//! retained for 90 days and holds its name. There is no loop, sleep or retry here.

use std::collections::BTreeMap;
use std::time::Duration;

use cloud_settle::prelude::*;
use cloud_settle::{Error, Outcome, Settle};
use cloud_settle_mock::FakeCloud;
use reqwest::header::IF_NONE_MATCH;
use reqwest_middleware::ClientWithMiddleware;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower::BoxError;

const GROUP: &str = "https://management.azure.com/subscriptions/0000/resourceGroups/demo";
const VERSION: &str = "api-version=2023-07-01";

/// The fields that this provider manages. An update keeps all the others.
#[derive(Debug, Deserialize, Serialize)]
struct Vault {
    name: String,
    #[serde(default)]
    tags: BTreeMap<String, String>,
}

struct Vaults(ClientWithMiddleware);

fn url(name: &str) -> String {
    format!("{GROUP}/providers/Microsoft.KeyVault/vaults/{name}?{VERSION}")
}

impl Vaults {
    /// Restores the vault if a deleted one holds its name. `If-None-Match` keeps the create from
    /// taking over a live one that someone else made.
    async fn create(&self, name: &str) -> Result<Vault, Error> {
        let vault = json!({"location": "westeurope", "properties": {"sku": {"family": "A", "name": "standard"}}});
        let put = || self.0.put(url(name)).json(&vault);
        match put().header(IF_NONE_MATCH, "*").settle().await {
            Err(error) if error.can_restore() => put().restore().await?.json(),
            created => created?.json().await,
        }
    }

    /// `None` means that the vault is to be dropped from state.
    async fn read(&self, name: &str) -> Result<Option<Vault>, Error> {
        let read = self.0.get(url(name)).settle().await?;
        if read.outcome().is_deleted() {
            return Ok(None);
        }
        read.json().await.map(Some)
    }

    async fn tag(&self, name: &str, key: &str, value: &str) -> Result<Vault, Error> {
        let tag = |vault: &mut Vault| {
            vault.tags.insert(key.into(), value.into());
        };
        self.0.put(url(name)).update(tag).await?.json()
    }

    async fn list(&self) -> Result<Vec<Vault>, Error> {
        let vaults = format!("{GROUP}/providers/Microsoft.KeyVault/vaults?{VERSION}");
        self.0.get(vaults).list().into_vec().await
    }

    async fn delete(&self, name: &str) -> Result<Outcome, Error> {
        Ok(self.0.delete(url(name)).settle().await?.outcome())
    }

    /// Deletes the vault, and frees its name.
    async fn destroy(&self, name: &str) -> Result<(), Error> {
        if let Outcome::SoftDeleted(_) = self.delete(name).await? {
            self.0.delete(url(name)).purge().await?;
        }
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), BoxError> {
    lifecycle().await
}

async fn lifecycle() -> Result<(), BoxError> {
    let cloud = FakeCloud::new();
    cloud.arm().has(GROUP, json!({}));
    cloud.page_size(1);
    let client = Settle::new()
        .deadline(Duration::from_secs(20 * 60))
        .verify_writes()
        .client()?
        // An auth middleware goes here. The last one stands in for the network.
        .with(cloud.in_memory())
        .build();
    let vaults = Vaults(client);

    let (app, ops) = tokio::try_join!(vaults.create("app"), vaults.create("ops"))?;
    println!("created: {} and {}", app.name, ops.name);

    // Three writers at once, one of them another client, and a lost response. No tag is lost.
    (cloud.rival(&url("app"))).edits_before_next_write(|it| it["tags"]["audited"] = json!("yes"));
    cloud.next_write().loses_its_answer();
    let (_, app) = tokio::try_join!(
        vaults.tag("app", "owner", "web"),
        vaults.tag("app", "tier", "1")
    )?;
    println!("updated: {:?}", app.tags);
    assert!(app.tags.keys().eq(["audited", "owner", "tier"]));

    let listed = vaults.list().await?;
    println!("listed: {} vaults", listed.len());
    assert_eq!(listed.len(), 2);

    println!("deleted: {}", vaults.delete("app").await?);
    assert!(vaults.read("app").await?.is_none());
    assert!(vaults.0.get(url("app")).retained().await?.is_some());

    let restored = vaults.create("app").await?;
    println!("restored: {:?}", restored.tags);
    assert_eq!(restored.tags, app.tags);

    vaults.destroy("app").await?;
    cloud.ledger().assert_gone(&url("app"));
    println!("purged\n\n{}", cloud.timeline());
    Ok(())
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn the_lifecycle_holds_its_assertions() {
    lifecycle().await.unwrap();
}
