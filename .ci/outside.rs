//! Follows a 202 over loopback, as a crate outside the workspace would.

use cloud_settle::prelude::*;
use cloud_settle::{Outcome, Settle};
use cloud_settle_mock::{FakeCloud, Protocol};

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    const ID: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Web/sites/a";
    let (cloud, server) = (FakeCloud::new(), wiremock::MockServer::start().await);
    cloud
        .arm()
        .has(ID, serde_json::json!({}))
        .operations()
        .speak(Protocol::Location);
    let client = reqwest_middleware::ClientBuilder::new(cloud_settle::client_builder().build()?)
        .with(Settle::new())
        .with(cloud.mount(&server).await)
        .build();

    let url = format!("https://management.azure.com{ID}?api-version=2024-04-01");
    let settled = client.delete(url).settle().await?;
    assert_eq!(settled.outcome(), Outcome::Succeeded);
    cloud.ledger().assert_gone(ID);
    print!("{}", cloud.timeline());
    Ok(())
}
