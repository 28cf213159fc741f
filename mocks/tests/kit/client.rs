//! A client with no retries and no polling.

use std::time::Duration;

use bytes::Bytes;
use cloud_settle_mock::{FakeCloud, Transport};
use http::{HeaderMap, Request};
use http_body_util::{BodyExt, Full};
use serde_json::{Value, json};
use tower::{BoxError, ServiceExt};

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) bytes: Bytes,
    pub(crate) json: Value,
}

impl Reply {
    /// The status, with ARM's code or else GCP's status word or reason.
    pub(crate) fn error(&self) -> (u16, &str) {
        let error = &self.json["error"];
        let words = [
            &error["code"],
            &error["status"],
            &error["errors"][0]["reason"],
        ];
        (
            self.status,
            words
                .into_iter()
                .find_map(Value::as_str)
                .unwrap_or_default(),
        )
    }

    #[track_caller]
    pub(crate) fn text(&self, pointer: &str) -> &str {
        let found = self.json.pointer(pointer).and_then(Value::as_str);
        found.unwrap_or_else(|| panic!("no {pointer} in {self:?}"))
    }

    #[track_caller]
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

pub(crate) async fn try_send(
    transport: &Transport,
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: Value,
) -> Result<Reply, BoxError> {
    let mut request = Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(*name, *value);
    }
    let body = if body.is_null() {
        String::new()
    } else {
        body.to_string()
    };
    let response = transport
        .clone()
        .oneshot(request.body(Full::<Bytes>::from(body))?)
        .await?;
    let (parts, body) = response.into_parts();
    let bytes = body.collect().await?.to_bytes();
    let json = serde_json::from_slice(&bytes).unwrap_or_default();
    Ok(Reply {
        status: parts.status.as_u16(),
        headers: parts.headers,
        bytes,
        json,
    })
}

pub(crate) async fn send(transport: &Transport, method: &str, url: &str, body: Value) -> Reply {
    try_send(transport, method, url, &[], body).await.unwrap()
}

pub(crate) async fn get(transport: &Transport, url: &str) -> Reply {
    send(transport, "GET", url, Value::Null).await
}

pub(crate) fn is_connect(error: &BoxError) -> bool {
    error
        .downcast_ref::<reqwest::Error>()
        .is_some_and(reqwest::Error::is_connect)
}

pub(crate) fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub(crate) async fn wait(seconds: u64) {
    tokio::time::sleep(secs(seconds)).await;
}

pub(crate) async fn put(transport: &Transport, url: &str) -> Reply {
    send(transport, "PUT", url, json!({"location": "westeurope"})).await
}

pub(crate) async fn post(transport: &Transport, url: &str) -> Reply {
    send(transport, "POST", url, Value::Null).await
}

pub(crate) async fn delete(transport: &Transport, url: &str) -> Reply {
    send(transport, "DELETE", url, Value::Null).await
}

pub(crate) const GROUP: &str = "/subscriptions/s/resourceGroups/g";

/// The URL of a resource in [`GROUP`], from its provider onwards.
pub(crate) fn arm(resource: &str) -> String {
    arm_url(&format!("{GROUP}/providers/{resource}"))
}

pub(crate) fn arm_url(id: &str) -> String {
    format!("https://management.azure.com{id}?api-version=2024-01-01")
}

/// A cloud that holds [`GROUP`], and the way in.
pub(crate) fn cloud() -> (FakeCloud, Transport) {
    let cloud = FakeCloud::new();
    cloud.arm().has(GROUP, json!({}));
    let transport = cloud.in_memory();
    (cloud, transport)
}
