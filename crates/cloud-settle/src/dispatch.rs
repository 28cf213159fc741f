//! What both fronts do with a call, once they have a transport for it.

use std::sync::Arc;

use cloud_settle_core::Call;
use tokio::time::Instant;

use crate::config::Config;
use crate::driver::{Delivery, Driver, Transport};
use crate::options::PerCall;
use crate::reconcile::Reconcile;

/// Makes the call, or one step of it if it has a slot. Its deadline runs from `began`.
pub(crate) async fn dispatch<T: Transport>(
    config: &Arc<Config>,
    per_call: &PerCall,
    call: Call<'_>,
    transport: &mut T,
    began: Instant,
) -> Delivery<T::Body> {
    let Some(slot) = &per_call.slot else {
        let mut driver = Driver::new(config, per_call, call, transport, began)?;
        return driver.run().await;
    };
    let reconcile = Reconcile {
        config,
        per_call,
        slot,
        call,
        transport,
        began,
    };
    // Boxed, so that a call without a slot does not carry its size while it waits.
    Box::pin(reconcile.step()).await
}
