//! The model types of Google's official crates, sent with our client to a fake cloud.
//!
//! Those crates keep their HTTP client private, but their models are plain serde types.
//!
//! ```sh
//! cargo run --manifest-path examples/sdks/Cargo.toml --example google_models
//! ```

use cloud_settle::Error;
use cloud_settle::prelude::*;
use cloud_settle_mock::FakeCloud;
use google_cloud_longrunning::model::Operation;
use google_cloud_redis_v1::model::{Instance, instance::Tier};
use reqwest_middleware::ClientWithMiddleware;
use tower::BoxError;

const INSTANCES: &str = "https://redis.googleapis.com/v1/projects/p/locations/l/instances";

async fn create(client: &ClientWithMiddleware, id: &str) -> Result<Instance, Error> {
    let instance = Instance::new().set_tier(Tier::Basic).set_memory_size_gb(1);
    let request = client.post(format!("{INSTANCES}?instanceId={id}"));
    request.json(&instance).settle().await?.json().await
}

async fn delete(client: &ClientWithMiddleware, id: &str) -> Result<Operation, Error> {
    let request = client.delete(format!("{INSTANCES}/{id}"));
    request.return_operation().settle().await?.json().await
}

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), BoxError> {
    let cloud = FakeCloud::new();
    let client = cloud_settle_sdks::client(cloud.in_memory())?;

    let instance = create(&client, "cache").await?;
    println!("{} is {}", instance.name, instance.state);
    let operation = delete(&client, "cache").await?;
    println!("{} is done: {}", operation.name, operation.done);
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn a_call_gives_the_resource_or_the_finished_operation() -> Result<(), BoxError> {
    let cloud = FakeCloud::new();
    let client = cloud_settle_sdks::client(cloud.in_memory())?;

    let instance = create(&client, "a").await?;
    assert_eq!(instance.name, "projects/p/locations/l/instances/a");
    assert_eq!((instance.tier, instance.memory_size_gb), (Tier::Basic, 1));

    let operation = delete(&client, "a").await?;
    assert!(operation.done && operation.name.contains("/operations/"));
    cloud.ledger().assert_gone(&format!("{INSTANCES}/a"));
    assert_eq!(cloud.ledger().writes().len(), 2);
    Ok(())
}
