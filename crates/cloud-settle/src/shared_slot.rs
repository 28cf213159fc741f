//! Sharing a caller's slot with the layer that advances it.
//!
//! A request's extensions must own what they hold, but the caller's slot and the closure that
//! stores it are borrowed. So the request carries a copy of the slot, and a channel back to the closure.

use std::convert::Infallible;
use std::future::{Ready, poll_fn, ready};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard};

use cloud_settle_core::Slot;
use tokio::sync::{mpsc, oneshot};
use tower::BoxError;

use crate::sync::lock;

type Stored = oneshot::Sender<Result<(), BoxError>>;

pub(crate) struct SharedSlot {
    slot: Mutex<Slot>,
    to_store: mpsc::UnboundedSender<(Slot, Stored)>,
}

impl SharedSlot {
    pub(crate) fn lock(&self) -> MutexGuard<'_, Slot> {
        lock(&self.slot)
    }

    /// Has the caller store `slot`, and then keeps it.
    pub(crate) async fn store(self: Arc<Self>, slot: Slot) -> Result<(), BoxError> {
        let (reply, stored) = oneshot::channel();
        // If the caller has gone, the reply is dropped, which is an error below.
        let _ = self.to_store.send((slot.clone(), reply));
        stored.await??;
        *self.lock() = slot;
        Ok(())
    }
}

/// Runs `step` with a shared copy of `slot`, and calls `store` whenever the step asks for it.
pub(crate) fn with_shared_slot<S: Future, F: Future<Output = Result<(), E>>, E: Into<BoxError>>(
    slot: &mut Slot,
    mut store: impl FnMut(Slot) -> F,
    step: impl FnOnce(Arc<SharedSlot>) -> S,
) -> impl Future<Output = S::Output> {
    let (to_store, mut requests) = mpsc::unbounded_channel::<(Slot, Stored)>();
    let copy = Mutex::new(slot.clone());
    let shared = Arc::new(SharedSlot {
        slot: copy,
        to_store,
    });
    let step = step(shared.clone());
    async move {
        let _copy_back = CopyBack { slot, shared };
        // This never ends, since `shared` keeps the channel open.
        let mut serve = pin!(async {
            while let Some((slot, reply)) = requests.recv().await {
                let _ = reply.send(store(slot).await.map_err(Into::into));
            }
        });
        let mut step = pin!(step);
        poll_fn(|cx| {
            let _ = serve.as_mut().poll(cx);
            step.as_mut().poll(cx)
        })
        .await
    }
}

/// The `store` of a caller who stores the slot only after the step.
pub(crate) fn store_nothing(_: Slot) -> Ready<Result<(), Infallible>> {
    ready(Ok(()))
}

/// Copies the slot back, even if the step is dropped half way.
struct CopyBack<'a> {
    slot: &'a mut Slot,
    shared: Arc<SharedSlot>,
}

impl Drop for CopyBack<'_> {
    fn drop(&mut self) {
        self.slot.clone_from(&self.shared.lock());
    }
}
