//! A reconciler that never blocks: each pass does what needs no sleep, and keeps its slot in a
//! file, as an operator would in its object's status.
//!
//! It creates a GKE node pool while the cluster is busy. That is a POST, which must not be sent
//! twice, and every pass has a new client, as if the process had been restarted.

use std::future::ready;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use cloud_settle::prelude::*;
use cloud_settle::{Settle, Slot, Step};
use cloud_settle_mock::{FakeCloud, State};
use reqwest_middleware::ClientWithMiddleware;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower::BoxError;

const POOLS: &str = "https://container.googleapis.com/v1/projects/demo/locations/us-central1-a/clusters/main/nodePools";

#[derive(Clone, Default, Serialize, Deserialize)]
struct Status {
    ready: bool,
    message: String,
    slot: Slot,
}

/// One pass. Gives the time to requeue after, if there is more to do.
async fn reconcile(
    client: &ClientWithMiddleware,
    file: &Path,
) -> Result<Option<Duration>, BoxError> {
    let mut status = Status::load(file)?;
    let before = status.clone();
    // Awaited before the POST leaves, so that a crash cannot lead to a second one.
    let store = |slot| {
        ready(
            Status {
                slot,
                ..before.clone()
            }
            .store(file),
        )
    };

    let pool = json!({"nodePool": {"name": "green", "initialNodeCount": 3}});
    let call = client.post(POOLS).json(&pool);
    let step = call.reconcile_with(&mut status.slot, store).await;

    status.ready = matches!(step, Ok(Step::Settled(_)));
    let requeue;
    (status.message, requeue) = match step {
        Ok(Step::Settled(settled)) => (settled.outcome().to_string(), None),
        Ok(Step::Pending(pending)) => (pending.message(), Some(pending.come_back_in())),
        Err(error) => (error.to_string(), error.come_back_in()),
    };
    status.store(file)?;
    Ok(requeue)
}

impl Status {
    fn load(file: &Path) -> Result<Self, BoxError> {
        match fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    /// By a rename, so that a crash leaves the old slot rather than half of the new.
    fn store(&self, file: &Path) -> Result<(), BoxError> {
        let new = file.with_extension("new");
        fs::write(&new, serde_json::to_vec_pretty(self)?)?;
        Ok(fs::rename(new, file)?)
    }
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), BoxError> {
    control_loop().await
}

async fn control_loop() -> Result<(), BoxError> {
    let cloud = FakeCloud::new();
    let new_client = || -> Result<_, BoxError> {
        let client = Settle::new().client()?;
        // An auth middleware goes here. The last one stands in for the network.
        Ok(client.with(cloud.in_memory()).build())
    };
    let blue = format!("{POOLS}/blue");
    cloud
        .gcp()
        .has(&blue, json!({}))
        .operations()
        .take(Duration::from_secs(25));
    // Someone else's delete keeps the cluster busy.
    new_client()?.delete(blue).bypass().send().await?;

    let folder = tempfile::tempdir()?;
    let file = folder.path().join("status.json");
    loop {
        let requeue = reconcile(&new_client()?, &file).await?;
        let (elapsed, status) = (cloud.elapsed().as_secs_f64(), Status::load(&file)?);
        println!("{elapsed:>5.1}s  {}", status.message);
        let Some(wait) = requeue else { break };
        tokio::time::sleep(wait).await;
    }
    assert!(Status::load(&file)?.ready);

    println!("\n{}", cloud.timeline());
    cloud
        .ledger()
        .assert_state(&format!("{POOLS}/green"), State::Live);
    cloud
        .ledger()
        .assert_applied_once(&format!("{POOLS}/green"));
    Ok(())
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn the_pool_is_created_once() {
    control_loop().await.unwrap();
}
