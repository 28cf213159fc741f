//! Update, list, restore and purge for Tower services.

use std::convert::Infallible;
use std::future::poll_fn;
use std::marker::PhantomData;

use async_trait::async_trait;
use bytes::{Buf, Bytes};
use cloud_settle_core::workflows::Request as Outgoing;
use cloud_settle_core::{Report, Retained};
use http::{Extensions, Request, Response, Version};
use http_body::Body;
use http_body_util::BodyExt;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower::{BoxError, Service};

use super::sealed::Sealed;
use crate::error::{Error, absolute_url};
use crate::workflows::{self, Client, List, Reply, Start, Updated};

/// Update, list, restore and purge, through a service that has a [`SettleLayer`](crate::SettleLayer) in it.
///
/// The request's headers and [options](crate::CallOptions) apply to each call, and one deadline
/// covers them all. The work cannot be stepped or resumed: to carry on after an error, ask for it
/// again.
///
/// ```
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use bytes::Bytes;
/// use cloud_settle::SettleLayer;
/// use cloud_settle::prelude::*;
/// use http_body_util::Full;
/// use serde_json::{Value, json};
///
/// let disks = "https://compute.googleapis.com/compute/v1/projects/p/zones/us-east1-b/disks";
/// # let cloud = cloud_settle_mock::FakeCloud::new();
/// # cloud.gcp().has(&format!("{disks}/d"), json!({}));
/// # let network = cloud.in_memory();
/// let mut service = tower::ServiceBuilder::new().layer(SettleLayer::default()).service(network);
/// let empty = Full::<Bytes>::default;
///
/// let set_labels = http::Request::post(format!("{disks}/d/setLabels")).body(empty())?;
/// service.update(set_labels, |disk: &mut Value| disk["labels"]["team"] = json!("db")).await?;
///
/// let disks: Vec<Value> = service.list(http::Request::get(disks).body(empty())?).into_vec().await?;
/// assert_eq!(disks[0]["labels"]["team"], "db");
/// # Ok(())
/// # }
/// ```
pub trait WorkflowServiceExt<B, R>: Sealed<B, R> {
    /// Reads the resource, lets `change` edit it, and writes it back with `request`.
    ///
    /// The request names the write, and has an empty body: a PUT, a PATCH, or a POST to
    /// `setIamPolicy` or to a setter such as Compute's `setLabels`. `T` is [`serde_json::Value`] or
    /// a type of yours, which need name only the fields that it edits.
    ///
    /// The write carries the API's etag or fingerprint. If it is refused as stale or busy, the
    /// update starts again from the read, so `change` may run several times. Nothing is written if
    /// it changes nothing. After a lost response, a read decides whether the edit has been made.
    ///
    /// # Errors
    ///
    /// Those of any call. A resource that is not there gives the class
    /// [`NotFound`](crate::Class::NotFound). The kind is [`Unknown`](crate::ErrorKind::Unknown) if a
    /// response was lost and no read can tell whether the edit was made.
    fn update<T>(
        &mut self,
        request: Request<B>,
        mut change: impl FnMut(&mut T) + Send,
    ) -> impl Future<Output = Result<Updated, Error>> + Send
    where
        T: Serialize + DeserializeOwned,
    {
        self.try_update(request, move |resource| {
            change(resource);
            Ok::<_, Infallible>(())
        })
    }

    /// As [`update`](Self::update), with a closure that can fail.
    ///
    /// # Errors
    ///
    /// [`Aborted`](crate::ErrorKind::Aborted) if the closure fails, with its error as the
    /// `source()`. That edit is not written.
    fn try_update<T, E>(
        &mut self,
        request: Request<B>,
        change: impl FnMut(&mut T) -> Result<(), E> + Send,
    ) -> impl Future<Output = Result<Updated, Error>> + Send
    where
        T: Serialize + DeserializeOwned,
        E: Into<BoxError>;

    /// The items of the list whose first page `request` asks for.
    fn list<T: DeserializeOwned>(&mut self, request: Request<B>) -> List<'_, T>;

    /// Whether the resource at the request's URL is soft-deleted, and until when. It is `None` if
    /// the resource is live or gone. The method does not matter, and only reads are sent. A GCS
    /// generation that the URL names is soft-deleted even if other content is now live in its place.
    ///
    /// # Errors
    ///
    /// Those of any read. [`Usage`](crate::ErrorKind::Usage) if the resource is not there and is
    /// of a type that is retained without a record.
    fn retained(
        &mut self,
        request: Request<B>,
    ) -> impl Future<Output = Result<Option<Retained>, Error>> + Send;

    /// Brings back the soft-deleted resource at the request's URL, and waits until it can be read.
    /// One that is live is left as it is. The method does not matter, and a JSON body, if the
    /// request has one, is added to the restore's.
    ///
    /// # Errors
    ///
    /// [`Usage`](crate::ErrorKind::Usage) if the type cannot be restored, and the class
    /// [`NotFound`](crate::Class::NotFound) if the resource is not retained. The class
    /// [`WrongState`](crate::Class::WrongState) if other content has replaced a GCS generation.
    fn restore(
        &mut self,
        request: Request<B>,
    ) -> impl Future<Output = Result<Updated, Error>> + Send;

    /// Removes the soft-deleted resource at the request's URL **for good**, and waits until its
    /// record has gone. It succeeds if that has happened already. The request must be a DELETE.
    ///
    /// # Errors
    ///
    /// [`Usage`](crate::ErrorKind::Usage) if the type cannot be purged. The class is
    /// [`WrongState`](crate::Class::WrongState) if the resource is live or has purge protection, and
    /// [`NotFound`](crate::Class::NotFound) if what is retained under its name is another resource.
    fn purge(&mut self, request: Request<B>) -> impl Future<Output = Result<Report, Error>> + Send;
}

impl<S, B, R> WorkflowServiceExt<B, R> for S
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send> + Send,
    B: Body<Data: Send, Error: Into<BoxError>> + From<Bytes> + Send + 'static,
    R: Body<Error: Into<BoxError>> + Send + 'static,
{
    async fn try_update<T, E>(
        &mut self,
        request: Request<B>,
        change: impl FnMut(&mut T) -> Result<(), E> + Send,
    ) -> Result<Updated, Error>
    where
        T: Serialize + DeserializeOwned,
        E: Into<BoxError>,
    {
        workflows::update(start(self, request).await, change).await
    }

    fn list<T: DeserializeOwned>(&mut self, request: Request<B>) -> List<'_, T> {
        List::new(start(self, request))
    }

    async fn retained(&mut self, request: Request<B>) -> Result<Option<Retained>, Error> {
        workflows::retained(start(self, request).await).await
    }

    async fn restore(&mut self, request: Request<B>) -> Result<Updated, Error> {
        workflows::restore(start(self, request).await).await
    }

    async fn purge(&mut self, request: Request<B>) -> Result<Report, Error> {
        workflows::purge(start(self, request).await).await
    }
}

async fn start<S, B>(service: &mut S, request: Request<B>) -> Result<Start<'_>, Error>
where
    for<'a> TowerClient<'a, S, B>: Client,
    B: Body<Error: Into<BoxError>> + 'static,
{
    let (head, body) = request.into_parts();
    if !body.is_end_stream() && body.size_hint().upper().is_none() {
        return Err(Error::usage(
            "the request's body must not be a stream",
            None,
        ));
    }
    let why = "the request's body could not be read, so nothing was sent";
    let body = (body.collect().await).map_err(|it| Error::usage(why, Some(it.into())))?;
    Ok(Start {
        request: Outgoing {
            url: absolute_url(&head.uri)?,
            method: head.method,
            headers: head.headers,
            body: body.to_bytes(),
        },
        client: Box::new(TowerClient {
            service,
            version: head.version,
            body: PhantomData,
        }),
        extensions: head.extensions,
    })
}

struct TowerClient<'a, S, B> {
    service: &'a mut S,
    version: Version,
    body: PhantomData<fn(B)>,
}

#[async_trait]
impl<S, B, R> Client for TowerClient<'_, S, B>
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send> + Send,
    B: From<Bytes> + Send,
    R: Body<Error: Into<BoxError>> + Send + 'static,
{
    async fn send(&mut self, request: Outgoing, extensions: Extensions) -> Result<Reply, Error> {
        let why = "the request cannot be sent as it is";
        let mut sent = Request::new(B::from(request.body));
        *sent.uri_mut() = (request.url.as_str().parse::<http::Uri>())
            .map_err(|it| Error::usage(why, Some(it.into())))?;
        *sent.method_mut() = request.method;
        *sent.version_mut() = self.version;
        *sent.headers_mut() = request.headers;
        *sent.extensions_mut() = extensions;

        let recover = |error: S::Error| Error::recover(error.into());
        poll_fn(|cx| self.service.poll_ready(cx))
            .await
            .map_err(recover)?;
        let response = self.service.call(sent).await.map_err(recover)?;
        Ok(response.map(|body| {
            let body = body.map_frame(|it| it.map_data(|mut it| it.copy_to_bytes(it.remaining())));
            body.map_err(Into::into).boxed_unsync()
        }))
    }
}
