//! `.settle()`, `.step()` and `.reconcile()` for reqwest.

use cloud_settle_core::Slot;
use futures_util::FutureExt;
use reqwest::{Method, Request, Response};
use reqwest_middleware::RequestBuilder;
use tower::BoxError;

use crate::error::Error;
use crate::handshake::{Handshake, recover};
use crate::options::{CallOptions, PerCall, UNSENDABLE, set};
use crate::settled::{Settled, Step};
use crate::shared_slot::{store_nothing, with_shared_slot};

/// Sends a request through a client that has a [`Settle`](crate::Settle) in it, and gives the
/// outcome.
///
/// Dropping either future stops every request. The cloud's operation carries on.
pub trait SettleRequestExt: CallOptions {
    /// Makes the call, and waits until the cloud has settled.
    ///
    /// # Errors
    ///
    /// On any ending but an [`Outcome`](crate::Outcome), a refusal included.
    fn settle(self) -> impl Future<Output = Result<Settled<Response>, Error>> + Send;

    /// Makes a resource by a PUT or a POST, and waits until it is ready.
    ///
    /// It reads first, so it never takes over a resource that exists. The response is the resource,
    /// and [`Report::resource_url`](crate::Report::resource_url) is its URL.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// use cloud_settle::CreateEnding;
    ///
    /// let (_, client) = fake_cloud(Settle::new());
    /// let create = || client.post("https://redis.googleapis.com/v1/projects/p/locations/l/instances?instanceId=a").json(&json!({})).create();
    ///
    /// let made = create().await?;
    /// let error = create().await.unwrap_err();
    /// assert_eq!(error.create_ending(), CreateEnding::Existed);
    /// assert_eq!(error.resource_url(), made.report().resource_url());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`settle`](Self::settle). [`Error::create_ending`] says what there is to save.
    fn create(self) -> impl Future<Output = Result<Settled<Response>, Error>> + Send {
        self.creates_resource().settle()
    }

    /// Does as much of the call as needs no sleep.
    ///
    /// ```
    /// use cloud_settle::prelude::*;
    /// use cloud_settle::{Error, ResumeToken, Step};
    /// use reqwest_middleware::RequestBuilder;
    ///
    /// async fn reconcile(call: RequestBuilder, token: Option<ResumeToken>) -> Result<(), Error> {
    ///     match call.resume(token).step().await? {
    ///         Step::Settled(settled) => println!("{}", settled.outcome()),
    ///         Step::Pending(pending) => {
    ///             let (_store_this, wait) = (pending.resume_token(), pending.come_back_in());
    ///             println!("requeue in {wait:?}");
    ///         }
    ///     }
    ///     Ok(())
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`settle`](Self::settle).
    fn step(self) -> impl Future<Output = Result<Step<Response>, Error>> + Send {
        self.no_wait().settle().map(Step::of)
    }

    /// Starts or continues this call for one step, and records its progress in `slot`. Store the
    /// slot afterwards if it has changed, whatever the result.
    ///
    /// - If the slot holds this call, the step carries it on. Once a write has settled, later
    ///   steps send nothing and give the same outcome without a body, until the call changes or the
    ///   slot is cleared.
    /// - If it holds another call whose operation is running, that operation is followed to its
    ///   end first. The other call is never sent again.
    /// - After a failure, later steps give the same error until [`Error::come_back_in`] has passed,
    ///   and then try again. An unsafe write that may have taken effect is never tried again.
    ///
    /// A call is its method, URL, body and the headers that say what to write. Credentials and
    /// signatures are no part of it. For a write that is not safe to repeat, use
    /// [`reconcile_with`](Self::reconcile_with).
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    ///
    /// let (spec, mut slot) = (json!({"location": "westeurope"}), Slot::default());
    /// while let Step::Pending(pending) = client.put(VM).json(&spec).reconcile(&mut slot).await? {
    ///     // A controller stores the slot here, and requeues.
    ///     tokio::time::sleep(pending.come_back_in()).await;
    /// }
    ///
    /// let again = client.put(VM).json(&spec).reconcile(&mut slot).await?;
    /// assert!(matches!(again, Step::Settled(_)) && slot.is_settled());
    /// assert_eq!(cloud.ledger().writes().len(), 1);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As [`settle`](Self::settle), and [`Token`](crate::ErrorKind::Token) if the slot is damaged.
    /// A read with a slot that holds a write is a [`Usage`](crate::ErrorKind::Usage) error.
    fn reconcile(
        self,
        slot: &mut Slot,
    ) -> impl Future<Output = Result<Step<Response>, Error>> + Send {
        self.reconcile_with(slot, store_nothing)
    }

    /// As [`reconcile`](Self::reconcile), but awaits `store` before each write leaves, with a slot
    /// that says "this write may have been sent". So a crash never repeats a write that is not safe
    /// to repeat.
    ///
    /// `store` should fail if the stored slot is no longer the one that this step began with, as
    /// a patch with a `resourceVersion` does. The write is then not sent.
    ///
    /// # Errors
    ///
    /// As [`reconcile`](Self::reconcile), and [`Aborted`](crate::ErrorKind::Aborted) if `store` fails.
    fn reconcile_with<F, E>(
        self,
        slot: &mut Slot,
        store: impl FnMut(Slot) -> F + Send,
    ) -> impl Future<Output = Result<Step<Response>, Error>> + Send
    where
        F: Future<Output = Result<(), E>> + Send,
        E: Into<BoxError>,
    {
        with_shared_slot(slot, store, |shared| {
            set(self, |it| it.slot = Some(shared)).step()
        })
    }
}

impl SettleRequestExt for RequestBuilder {
    async fn settle(mut self) -> Result<Settled<Response>, Error> {
        let mut extensions = std::mem::take(self.extensions());
        let (client, request) = self.build_split();
        let request = request.map_err(recover)?;
        if PerCall::is_continued(&extensions) {
            let mut handshake = Request::new(Method::GET, request.url().clone());
            *handshake.headers_mut() = request.headers().clone();
            *handshake.version_mut() = UNSENDABLE;
            let mut extensions = extensions.clone();
            extensions.insert(Handshake);
            let response = client.execute_with_extensions(handshake, &mut extensions);
            Handshake::settle(response.await.map_err(recover)?.extensions()).map(drop)?;
        }
        let response = client.execute_with_extensions(request, &mut extensions);
        response.await.map_err(recover)?.try_into()
    }
}
