//! The same calls with a plain client, each with the hand-written waiting that failed in its
//! incident.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest_middleware::ClientWithMiddleware;
use serde_json::Value;
use tokio::time::{Instant, sleep};
use tower::BoxError;

use crate::incidents::{ITEM, Incident, NIC, VM, WORKSPACE, arm, detached_nic, pool};

pub(crate) async fn run(
    incident: Incident,
    client: &ClientWithMiddleware,
) -> Result<String, BoxError> {
    match incident {
        Incident::VmTeardown => update_nic(client).await,
        Incident::Workspace => delete_workspace(client).await,
        Incident::BackupItem => delete_backup_item(client).await,
        Incident::NodePools => delete_node_pools(client).await,
    }
}

/// Polls the operation, and takes its failure as final.
async fn update_nic(client: &ClientWithMiddleware) -> Result<String, BoxError> {
    client.delete(arm(VM)).send().await?.error_for_status()?;
    let accepted = client
        .put(arm(NIC))
        .json(&detached_nic())
        .send()
        .await?
        .error_for_status()?;
    let monitor = accepted
        .headers()
        .get("azure-asyncoperation")
        .ok_or("no operation")?
        .to_str()?;
    loop {
        sleep(Duration::from_secs(10)).await;
        let operation: Value = client.get(monitor).send().await?.json().await?;
        match operation["status"].as_str() {
            Some("Succeeded") => return Ok("updated".to_owned()),
            Some("Failed") => {
                return Err(format!("the update failed: {}", operation["error"]["code"]).into());
            }
            _ => {}
        }
    }
}

/// Parses the answer that the spec promises.
async fn delete_workspace(client: &ClientWithMiddleware) -> Result<String, BoxError> {
    let response = client
        .delete(arm(WORKSPACE))
        .send()
        .await?
        .error_for_status()?;
    let workspace: Value = response.json().await.map_err(reqwest::Error::without_url)?;
    Ok(format!("deleted {workspace}"))
}

/// Waits for a 404.
async fn delete_backup_item(client: &ClientWithMiddleware) -> Result<String, BoxError> {
    client.delete(arm(ITEM)).send().await?.error_for_status()?;
    let deadline = Instant::now() + Duration::from_secs(30 * 60);
    while Instant::now() < deadline {
        sleep(Duration::from_secs(30)).await;
        if client.get(arm(ITEM)).send().await?.status() == StatusCode::NOT_FOUND {
            return Ok("gone".to_owned());
        }
    }
    Err("timed out after 30 minutes, waiting for a 404".into())
}

/// Retries, under a cap of 30 s.
async fn delete_node_pools(client: &ClientWithMiddleware) -> Result<String, BoxError> {
    client
        .delete(pool("blue"))
        .send()
        .await?
        .error_for_status()?;
    let cap = Instant::now() + Duration::from_secs(30);
    while Instant::now() < cap {
        if client
            .delete(pool("green"))
            .send()
            .await?
            .status()
            .is_success()
        {
            return Ok("both accepted".to_owned());
        }
        sleep(Duration::from_secs(3)).await;
    }
    Err("gave up on green after 30 s".into())
}
