//! What both fronts do with a call, once they have a transport for it.

use std::sync::Arc;

use cloud_settle_core::{Call, Snapshot};
use http::Method;
use tokio::time::Instant;

use crate::body::{PartlyRead, Rest};
use crate::config::Config;
use crate::driver::{Delivery, Driver, Transport};
use crate::options::PerCall;
use crate::reconcile::Reconcile;
use crate::settled::{Deadline, LastRead};

/// Makes the call, or one step of it if it has a slot. Its deadline runs from `began`.
pub(crate) async fn dispatch<T: Transport>(
    config: &Arc<Config>,
    per_call: &PerCall,
    call: Call<'_>,
    transport: &mut T,
    began: Instant,
) -> Delivery<T::Body> {
    let mut response = match &per_call.slot {
        Some(slot) => {
            let reconcile = Reconcile {
                config,
                per_call,
                slot,
                call,
                transport,
                began,
            };
            // Boxed, so that a call without a slot does not carry its size while it waits.
            Box::pin(reconcile.step()).await?
        }
        None => {
            let mut driver = Driver::new(config, per_call, call, transport, began)?;
            driver.tick();
            driver.run().await?
        }
    };
    let deadline = per_call.deadline(&config.settings, began);
    response.extensions_mut().insert(Deadline(deadline));
    if call.method == Method::GET && response.status().is_success() {
        let (status, PartlyRead { start, rest }) = (response.status(), response.body());
        let body = matches!(rest, Rest::Nothing).then_some(start);
        let snapshot = Snapshot::new(call, &config.settings, &per_call.options, status, body);
        (response.extensions_mut()).insert(LastRead(snapshot, config.clone()));
    }
    Ok(response)
}
