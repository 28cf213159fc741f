//! The fakes on a loopback port, in this process and as the binary.

#![cfg(feature = "server")]

mod bad_input;
mod binary;
mod control;
mod routing;

use std::time::Duration;

use cloud_settle_mock::{FakeCloud, Server};
use serde_json::Value;

/// A cloud on a port. Its operations end by the next request, so no test has to wait.
struct Port {
    cloud: FakeCloud,
    server: Server,
    client: reqwest::Client,
}

fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

impl Port {
    async fn open() -> Self {
        let cloud = FakeCloud::new();
        cloud.arm().operations().take(Duration::ZERO);
        cloud.gcp().operations().take(Duration::ZERO);
        let server = cloud.serve("127.0.0.1:0").await.unwrap();
        Self {
            cloud,
            server,
            client: client(),
        }
    }

    fn request(&self, method: &str, path: &str, body: &Value) -> reqwest::RequestBuilder {
        let body = if body.is_null() {
            String::new()
        } else {
            body.to_string()
        };
        let url = format!("{}{path}", self.server.url());
        self.client.request(method.parse().unwrap(), url).body(body)
    }

    /// The response's status and JSON.
    async fn send(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let response = self.request(method, path, &body).send().await;
        let response = response.unwrap_or_else(|error| panic!("{method} {path} {body}: {error}"));
        let status = response.status().as_u16();
        (
            status,
            serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default(),
        )
    }

    async fn get(&self, path: &str) -> Value {
        self.send("GET", path, Value::Null).await.1
    }

    /// Reads a link, which has to lead back to the port.
    async fn follow(&self, link: &str) -> Value {
        let path = link.strip_prefix(&self.server.url());
        self.get(path.unwrap_or_else(|| panic!("{link} leaves the port")))
            .await
    }
}
