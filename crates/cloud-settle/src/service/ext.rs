//! `.settle()`, `.step()` and `.reconcile()` for Tower services.

use std::future::poll_fn;

use bytes::Bytes;
use cloud_settle_core::Slot;
use futures_util::future::{BoxFuture, FutureExt};
use http::{Method, Request, Response};
use tower::{BoxError, Service};

use super::sealed::Sealed;
use crate::error::Error;
use crate::handshake::{Handshake, recover};
use crate::options::{CallOptions, PerCall, UNSENDABLE, set};
use crate::settled::{Settled, Step};
use crate::shared_slot::{store_nothing, with_shared_slot};

/// Calls a service that has a [`SettleLayer`](crate::SettleLayer) somewhere in it, and gives the
/// outcome.
///
/// Dropping a future stops every request. The cloud's operation carries on.
pub trait SettleServiceExt<B, R>: Sealed<B, R> {
    /// Makes the call, and waits until the cloud has settled.
    ///
    /// # Errors
    ///
    /// On any ending but an [`Outcome`](crate::Outcome), a refusal included.
    fn settle<'a>(
        &'a mut self,
        request: Request<B>,
    ) -> BoxFuture<'a, Result<Settled<Response<R>>, Error>>
    where
        B: 'a,
        R: 'a;

    /// Makes a resource by a PUT or a POST, and waits until it is ready.
    ///
    /// It reads first, so it never takes over a resource that exists. The response is the resource,
    /// and [`Report::resource_url`](crate::Report::resource_url) is its URL.
    ///
    /// # Errors
    ///
    /// As [`settle`](Self::settle). [`Error::create_ending`] says what there is to save.
    fn create<'a>(
        &'a mut self,
        request: Request<B>,
    ) -> BoxFuture<'a, Result<Settled<Response<R>>, Error>>
    where
        B: 'a,
        R: 'a,
    {
        self.settle(request.creates_resource())
    }

    /// Does as much of the call as needs no sleep.
    ///
    /// # Errors
    ///
    /// As [`settle`](Self::settle).
    fn step<'a>(
        &'a mut self,
        request: Request<B>,
    ) -> BoxFuture<'a, Result<Step<Response<R>>, Error>>
    where
        B: 'a,
        R: 'a,
    {
        Box::pin(self.settle(request.no_wait()).map(Step::of))
    }

    /// Takes one step towards `request`, from wherever `slot` stands, and updates `slot`. Store
    /// it afterwards if it has changed, whatever the result. See [`Slot`].
    ///
    /// # Errors
    ///
    /// As [`settle`](Self::settle), and [`Token`](crate::ErrorKind::Token) if the slot is damaged.
    fn reconcile<'a>(
        &'a mut self,
        request: Request<B>,
        slot: &'a mut Slot,
    ) -> BoxFuture<'a, Result<Step<Response<R>>, Error>>
    where
        B: 'a,
        R: 'a,
    {
        self.reconcile_with(request, slot, store_nothing)
    }

    /// As [`reconcile`](Self::reconcile), but awaits `store` before each write leaves, with a slot
    /// that says "this write may have been sent".
    ///
    /// # Errors
    ///
    /// As [`reconcile`](Self::reconcile), and [`Aborted`](crate::ErrorKind::Aborted) if `store`
    /// fails. The write is then not sent.
    fn reconcile_with<'a, F, E>(
        &'a mut self,
        request: Request<B>,
        slot: &'a mut Slot,
        store: impl FnMut(Slot) -> F + Send + 'a,
    ) -> BoxFuture<'a, Result<Step<Response<R>>, Error>>
    where
        B: 'a,
        R: 'a,
        F: Future<Output = Result<(), E>> + Send + 'a,
        E: Into<BoxError> + 'a,
    {
        Box::pin(with_shared_slot(slot, store, |shared| {
            self.step(set(request, |it| it.slot = Some(shared)))
        }))
    }
}

// The futures are boxed. With `impl Future`, the compiler cannot prove that a task which awaits one
// is `Send` if any error in the stack is a `BoxError`.
impl<S, B: From<Bytes> + Send, R> SettleServiceExt<B, R> for S
where
    S: Service<Request<B>, Response = Response<R>, Error: Into<BoxError>, Future: Send> + Send,
{
    fn settle<'a>(
        &'a mut self,
        request: Request<B>,
    ) -> BoxFuture<'a, Result<Settled<Response<R>>, Error>>
    where
        B: 'a,
        R: 'a,
    {
        Box::pin(async move {
            let (head, body) = request.into_parts();
            if PerCall::is_continued(&head.extensions) {
                let mut handshake = Request::from_parts(head.clone(), Bytes::new().into());
                (*handshake.method_mut(), *handshake.version_mut()) = (Method::GET, UNSENDABLE);
                handshake.extensions_mut().insert(Handshake);
                poll_fn(|cx| self.poll_ready(cx)).await.map_err(recover)?;
                Handshake::settle(self.call(handshake).await.map_err(recover)?.extensions())
                    .map(drop)?;
            }
            poll_fn(|cx| self.poll_ready(cx)).await.map_err(recover)?;
            let response = self.call(Request::from_parts(head, body));
            response.await.map_err(recover)?.try_into()
        })
    }
}
