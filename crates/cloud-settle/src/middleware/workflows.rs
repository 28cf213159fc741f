//! Update, list, restore and purge for reqwest.

use std::convert::Infallible;
use std::future::ready;
use std::mem;

use async_trait::async_trait;
use bytes::Bytes;
use cloud_settle_core::workflows::Request;
use cloud_settle_core::{Report, Retained};
use http::Extensions;
use http_body_util::BodyExt;
use reqwest_middleware::{ClientWithMiddleware, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower::BoxError;

use crate::error::Error;
use crate::options::CallOptions;
use crate::transport_error::scrub;
use crate::workflows::{self, Client, List, Reply, Start, Updated};

/// Update, list, restore and purge, through a client that has a [`Settle`](crate::Settle) in it.
///
/// These are the methods of [`WorkflowServiceExt`](crate::WorkflowServiceExt), which describes each
/// one and its errors.
pub trait WorkflowRequestExt: CallOptions {
    /// Reads the resource, lets `change` edit it, and writes it back with this request.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use cloud_settle::prelude::*;
    /// use serde_json::{Value, json};
    ///
    /// let project = "https://cloudresourcemanager.googleapis.com/v3/projects/p";
    /// # let cloud = cloud_settle_mock::FakeCloud::new();
    /// # cloud.gcp().has(project, json!({}));
    /// # let client = reqwest_middleware::ClientBuilder::new(cloud_settle::client_builder().build()?)
    /// #     .with(cloud_settle::Settle::new()).with(cloud.in_memory()).build();
    /// let viewer = json!({"role": "roles/viewer", "members": ["user:ada@example.com"]});
    /// let grant = |policy: &mut Value| {
    ///     if let Some(bindings) = policy["bindings"].as_array_mut() {
    ///         bindings.push(viewer.clone());
    ///     }
    /// };
    ///
    /// let set_policy = format!("{project}:setIamPolicy");
    /// assert!(client.post(&set_policy).update(grant).await?.is_changed());
    /// assert!(!client.post(&set_policy).update(grant).await?.is_changed());
    /// # Ok(())
    /// # }
    /// ```
    fn update<T>(
        self,
        mut change: impl FnMut(&mut T) + Send,
    ) -> impl Future<Output = Result<Updated, Error>> + Send
    where
        T: Serialize + DeserializeOwned,
    {
        self.try_update(move |resource| {
            change(resource);
            Ok::<_, Infallible>(())
        })
    }

    /// As [`update`](Self::update), with a closure that can fail.
    fn try_update<T, E>(
        self,
        change: impl FnMut(&mut T) -> Result<(), E> + Send,
    ) -> impl Future<Output = Result<Updated, Error>> + Send
    where
        T: Serialize + DeserializeOwned,
        E: Into<BoxError>;

    /// The items of the list whose first page this request asks for.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use cloud_settle::prelude::*;
    /// use futures_util::TryStreamExt;
    /// use serde_json::Value;
    ///
    /// let url = "https://redis.googleapis.com/v1/projects/p/locations/l/instances";
    /// # let cloud = cloud_settle_mock::FakeCloud::new();
    /// # cloud.page_size(2);
    /// # for name in ["a", "b", "c"] { cloud.gcp().has(&format!("{url}/{name}"), serde_json::json!({})); }
    /// # let client = reqwest_middleware::ClientBuilder::new(cloud_settle::client_builder().build()?)
    /// #     .with(cloud_settle::Settle::new()).with(cloud.in_memory()).build();
    /// let mut caches = client.get(url).list::<Value>();
    /// while let Some(cache) = caches.try_next().await? {
    ///     assert_eq!(cache["state"], "READY");
    /// }
    /// assert_eq!(caches.report().attempts(), 2);
    /// # Ok(())
    /// # }
    /// ```
    fn list<T: DeserializeOwned>(self) -> List<'static, T>;

    /// Whether the resource at this URL is soft-deleted, and until when. Only reads are sent.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use cloud_settle::prelude::*;
    ///
    /// let secret = "https://v.vault.azure.net/secrets/password?api-version=7.4";
    /// # let cloud = cloud_settle_mock::FakeCloud::new();
    /// # cloud.key_vault().has_secret(secret, "hunter2");
    /// # let client = reqwest_middleware::ClientBuilder::new(cloud_settle::client_builder().build()?)
    /// #     .with(cloud_settle::Settle::new()).with(cloud.in_memory()).build();
    /// client.delete(secret).settle().await?;
    /// client.put(secret).restore().await?;
    /// assert_eq!(client.get(secret).retained().await?, None);
    ///
    /// client.delete(secret).settle().await?;
    /// client.delete(secret).purge().await?;
    /// # cloud.ledger().assert_gone(secret);
    /// # Ok(())
    /// # }
    /// ```
    fn retained(self) -> impl Future<Output = Result<Option<Retained>, Error>> + Send;

    /// Brings back the soft-deleted resource at this URL, and waits until it can be read.
    fn restore(self) -> impl Future<Output = Result<Updated, Error>> + Send;

    /// Removes the soft-deleted resource at this URL **for good**. The request must be a DELETE.
    fn purge(self) -> impl Future<Output = Result<Report, Error>> + Send;
}

impl WorkflowRequestExt for RequestBuilder {
    fn try_update<T, E>(
        self,
        change: impl FnMut(&mut T) -> Result<(), E> + Send,
    ) -> impl Future<Output = Result<Updated, Error>> + Send
    where
        T: Serialize + DeserializeOwned,
        E: Into<BoxError>,
    {
        workflows::update(start(self), change)
    }

    fn list<T: DeserializeOwned>(self) -> List<'static, T> {
        List::new(ready(start(self)))
    }

    async fn retained(self) -> Result<Option<Retained>, Error> {
        workflows::retained(start(self)).await
    }

    async fn restore(self) -> Result<Updated, Error> {
        workflows::restore(start(self)).await
    }

    async fn purge(self) -> Result<Report, Error> {
        workflows::purge(start(self)).await
    }
}

fn start(mut builder: RequestBuilder) -> Result<Start<'static>, Error> {
    let extensions = mem::take(builder.extensions());
    let (client, built) = builder.build_split();
    let why = "the request cannot be sent as it is";
    let mut template = built.map_err(|it| Error::usage(why, Some(scrub(it.into()))))?;
    let body = template.body_mut().take();
    let body = body.as_ref().map_or(Some(&[][..]), reqwest::Body::as_bytes);
    let body = body.ok_or_else(|| Error::usage("the request's body must not be a stream", None))?;
    let request = Request {
        method: template.method().clone(),
        url: template.url().clone(),
        headers: mem::take(template.headers_mut()),
        body: Bytes::copy_from_slice(body),
    };
    Ok(Start {
        client: Box::new(ReqwestClient { client, template }),
        request,
        extensions,
    })
}

struct ReqwestClient {
    client: ClientWithMiddleware,
    /// Cloning is the only way to keep a request's settings, such as its timeout.
    template: reqwest::Request,
}

#[async_trait]
impl Client for ReqwestClient {
    async fn send(&mut self, request: Request, mut extensions: Extensions) -> Result<Reply, Error> {
        let sent = self.template.try_clone();
        let mut sent = sent.ok_or_else(|| Error::usage("the request cannot be cloned", None))?;
        *sent.method_mut() = request.method;
        *sent.url_mut() = request.url;
        *sent.headers_mut() = request.headers;
        *sent.body_mut() = (!request.body.is_empty()).then(|| request.body.into());
        let response = self.client.execute_with_extensions(sent, &mut extensions);
        let response = http::Response::from(response.await?);
        Ok(response.map(|body| body.map_err(Into::into).boxed_unsync()))
    }
}
