//! A reconciler that never blocks: each pass does what needs no sleep, and keeps the resume token
//! in a file, as an operator would in its object's status.
//!
//! It creates a GKE node pool while the cluster is busy. That is a POST, which must not be sent
//! twice, and every pass has a new client, as if the process had been restarted.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, ResumeToken, Settle, Step};
use cloud_settle_mock::{FakeCloud, State};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower::BoxError;

const POOLS: &str = "https://container.googleapis.com/v1/projects/demo/locations/us-central1-a/clusters/main/nodePools";

#[derive(Default, Serialize, Deserialize)]
struct Status {
    ready: bool,
    /// The create may have gone through, and there is no token to follow it with.
    is_in_doubt: bool,
    message: String,
    operation: Option<ResumeToken>,
}

/// As `kube::runtime::controller::Action`.
enum Action {
    Requeue(Duration),
    AwaitChange,
}

async fn reconcile(
    client: &ClientWithMiddleware,
    status: &mut Status,
) -> Result<Action, cloud_settle::Error> {
    if status.ready {
        return Ok(Action::AwaitChange);
    }
    if status.is_in_doubt {
        let read = client.get(format!("{POOLS}/green")).settle().await?;
        status.is_in_doubt = false;
        // A real operator would go on to compare what it found with the spec.
        status.ready = !read.outcome().is_deleted();
        return Ok(Action::Requeue(Duration::ZERO));
    }
    let pool = json!({"nodePool": {"name": "green", "initialNodeCount": 3}});
    match client
        .post(POOLS)
        .json(&pool)
        .resume(status.operation.clone())
        .step()
        .await
    {
        Ok(Step::Pending(pending)) => {
            status.message = pending.to_string();
            status.operation = Some(pending.resume_token().clone());
            Ok(Action::Requeue(pending.come_back_in()))
        }
        Ok(Step::Settled(settled)) => {
            let message = settled.outcome().to_string();
            *status = Status {
                ready: true,
                message,
                ..Status::default()
            };
            Ok(Action::AwaitChange)
        }
        Err(error) => {
            status.message = error.to_string();
            status.operation = match error.kind() {
                // The spec was edited. The old call's token matters if its write went through.
                ErrorKind::Token => status
                    .operation
                    .take()
                    .filter(ResumeToken::may_have_taken_effect),
                _ => error.resume_token().cloned(),
            };
            status.is_in_doubt = error.may_have_taken_effect() && status.operation.is_none();
            Err(error)
        }
    }
}

impl Status {
    fn load(file: &Path) -> Result<Self, BoxError> {
        match fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(serde_json::from_slice(&bytes?)?),
        }
    }

    /// By a rename, so that a crash leaves the old token rather than half of the new.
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
        let client =
            ClientBuilder::new(cloud_settle::client_builder().build()?).with(Settle::new());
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
        let mut status = Status::load(&file)?;
        let action = reconcile(&new_client()?, &mut status).await;
        status.store(&file)?;
        println!(
            "{:>5.1}s  {}",
            cloud.elapsed().as_secs_f64(),
            status.message
        );
        match action? {
            Action::Requeue(wait) => tokio::time::sleep(wait).await,
            Action::AwaitChange => break,
        }
    }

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
