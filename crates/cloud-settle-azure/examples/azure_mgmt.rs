//! The same `azure_mgmt_resources` calls without the adapter and with it, against a fake cloud.
//!
//! ```sh
//! cargo run -p cloud-settle-azure --features test-clients --example azure_mgmt
//! ```

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use azure_core_0_21::auth::{AccessToken, TokenCredential};
use azure_core_0_21::error::{Error, ErrorKind};
use azure_core_0_21::headers::Headers;
use azure_core_0_21::{Body, HttpClient, Request, Response, TransportOptions};
use azure_mgmt_resources::Client;
use azure_mgmt_resources::models::GenericResource;
use cloud_settle::Settle;
use cloud_settle_azure::v0_21::Adapter;
use cloud_settle_mock::{FakeCloud, Protocol};
use http_body_util::{BodyExt, Full};
use serde_json::json;
use tower::{BoxError, ServiceExt};

const GROUP: &str = "/subscriptions/s/resourceGroups/g";
const SITE: &str = "subscriptions/s/resourceGroups/g/providers/Microsoft.Web/sites/a";

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<(), BoxError> {
    for (title, client) in [("without", plain as MakeClient), ("with", settling)] {
        println!("{title} the adapter:");
        println!("  create: {}", create(client).await?);
        println!("  delete: {}", delete(client).await?);
    }
    Ok(())
}

type MakeClient = fn(&FakeCloud) -> azure_core_0_21::Result<Client>;

fn plain(cloud: &FakeCloud) -> azure_core_0_21::Result<Client> {
    let transport = TransportOptions::new(Arc::new(Network(cloud.in_memory())));
    let builder = Client::builder(Arc::new(Credential));
    builder.transport(transport).build()
}

/// Against the real cloud, the adapter is `Adapter::new(Settle::new(), credential)?`.
fn settling(cloud: &FakeCloud) -> azure_core_0_21::Result<Client> {
    let builder = Adapter::builder(Settle::new()).transport(cloud.in_memory());
    Ok(builder.build(Arc::new(Credential))?.client(Client::new))
}

/// A cloud that answers each write with an empty 202, and takes five minutes over it.
fn cloud() -> FakeCloud {
    let cloud = FakeCloud::new();
    let operations = (cloud.arm().has(GROUP, json!({}))).operations_on("Microsoft.Web/sites");
    operations.speak(Protocol::Location);
    operations.take(Duration::from_secs(5 * 60));
    cloud
}

async fn create(client: MakeClient) -> Result<String, BoxError> {
    let cloud = cloud();
    let site: GenericResource = serde_json::from_value(json!({"location": "westeurope"}))?;
    let resources = client(&cloud)?.resources_client();
    let result = resources.create_or_update_by_id(SITE, site).await;
    Ok(describe(result, &cloud, &format!("/{SITE}")))
}

async fn delete(client: MakeClient) -> Result<String, BoxError> {
    let cloud = cloud();
    let groups = client(&cloud)?.resource_groups_client();
    let result = groups.delete("g", "s").send().await;
    Ok(describe(result, &cloud, GROUP))
}

fn describe<T>(result: azure_core_0_21::Result<T>, cloud: &FakeCloud, id: &str) -> String {
    let result = result.map_or_else(|error| format!("Err({error})"), |_| "Ok".into());
    format!("{result}, and the resource is {:?}", cloud.state(id))
}

#[derive(Debug)]
struct Credential;

#[async_trait::async_trait]
impl TokenCredential for Credential {
    async fn get_token(&self, _: &[&str]) -> azure_core_0_21::Result<AccessToken> {
        let expiry = SystemTime::now() + Duration::from_secs(60 * 60);
        Ok(AccessToken::new("made-up", expiry.into()))
    }

    async fn clear_cache(&self) -> azure_core_0_21::Result<()> {
        Ok(())
    }
}

/// The fake cloud as the plain client's network.
#[derive(Debug)]
struct Network(cloud_settle_mock::Transport);

impl Network {
    async fn send(&self, request: &Request) -> Result<Response, BoxError> {
        let Body::Bytes(body) = request.body().clone() else {
            return Err("this example sends no streams".into());
        };
        let builder = http::Request::builder().method(request.method().as_ref());
        let request = builder.uri(request.url().as_str()).body(Full::new(body))?;
        let (head, body) = self.0.clone().oneshot(request).await?.into_parts();

        let mut headers = Headers::new();
        for (name, value) in &head.headers {
            headers.insert(name.to_string(), value.to_str()?.to_owned());
        }
        let body = futures_util::stream::iter([Ok(body.collect().await?.to_bytes())]);
        let status = head.status.as_u16().try_into()?;
        Ok(Response::new(status, headers, Box::pin(body)))
    }
}

#[async_trait::async_trait]
impl HttpClient for Network {
    async fn execute_request(&self, request: &Request) -> azure_core_0_21::Result<Response> {
        let response = self.send(request).await;
        response.map_err(|error| Error::new(ErrorKind::Io, error))
    }
}

#[tokio::test(start_paused = true)]
async fn only_the_adapter_waits_for_the_cloud() -> Result<(), BoxError> {
    assert!(create(plain).await?.starts_with("Err(EOF while parsing"));
    assert_eq!(delete(plain).await?, "Ok, and the resource is Deleting");
    assert_eq!(create(settling).await?, "Ok, and the resource is Live");
    assert_eq!(delete(settling).await?, "Ok, and the resource is Absent");
    Ok(())
}
