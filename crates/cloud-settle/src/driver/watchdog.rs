//! What watches a call from outside its loop: a cancellation, a drop, and the log of a long wait.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use cloud_settle_core::times;
use cloud_settle_core::{Action, ErrorKind, Input, InputKind, Progress};
use tokio::time::{Instant, sleep};
use tracing::Span;

use super::{Delivery, Driver, Stage, Transport, trace};
use crate::clock::or_never;
use crate::sync::lock;

/// What a call is waiting for, where a timer outside the call's loop can read it.
#[derive(Default)]
pub(super) struct Heartbeat(Mutex<(Option<String>, String)>);

impl Heartbeat {
    pub(super) fn record(&self, progress: &Progress<'_>) {
        *lock(&self.0) = (progress.operation(), progress.to_string());
    }

    async fn log_forever(&self, began: Instant) {
        loop {
            sleep(times::HEARTBEAT).await;
            let (operation, status) = &*lock(&self.0);
            trace::still_waiting(began.elapsed(), operation.as_deref(), status);
        }
    }
}

impl<T: Transport> Driver<'_, T> {
    /// Drives a call that is logged, or that can be cancelled.
    pub(super) async fn drive_watched(&mut self, span: Span) -> Delivery<T::Body> {
        self.heartbeat = (!span.is_disabled()).then(Arc::default);
        let (heartbeat, cancel, began) = (
            self.heartbeat.clone(),
            self.per_call.cancel.clone(),
            self.now,
        );
        let delivery = {
            let mut cancel = pin!(or_never(cancel));
            let mut log = pin!(or_never(heartbeat.as_ref().map(|it| it.log_forever(began))));
            let mut call = pin!(self.drive());
            poll_fn(|cx| {
                let _entered = span.enter();
                if cancel.as_mut().poll(cx).is_ready() {
                    return None.into();
                }
                let delivery = call.as_mut().poll(cx).map(Some);
                if delivery.is_pending() {
                    let _ = log.as_mut().poll(cx);
                }
                delivery
            })
            .await
        };
        let delivery = delivery.unwrap_or_else(|| {
            span.in_scope(|| self.stop(ErrorKind::Cancelled, "the caller cancelled the call"))
        });
        trace::close(&span, &delivery);
        delivery
    }

    /// Ends the call where it stands.
    fn stop(&mut self, kind: ErrorKind, why: &'static str) -> Delivery<T::Body> {
        let is_in_flight = self.stage == Stage::InFlight;
        // A write that is in flight is dated by when it left, which is the machine's time.
        if !is_in_flight {
            self.tick();
        }
        let input = Input {
            now: self.moment(),
            hints: Default::default(),
            kind: InputKind::Cancel {
                kind,
                why,
                is_in_flight,
            },
        };
        match self.machine.handle(input).action {
            Action::Finish(ending) => self.finish(ending),
            _ => unreachable!("a cancellation ends the call"),
        }
    }
}

/// A call that is dropped is logged and counted like any other that ends.
impl<T: Transport> Drop for Driver<'_, T> {
    fn drop(&mut self) {
        if self.stage != Stage::Finished && !std::thread::panicking() {
            let _ = self.stop(ErrorKind::Cancelled, "the call was dropped before it ended");
        }
    }
}
