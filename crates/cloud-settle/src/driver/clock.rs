//! Tokio's clock, which is the only one that times anything.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::SystemTime;

use cloud_settle_core::Moment;
use tokio::time::{Instant, timeout_at};

/// Maps one call's timeline onto tokio's.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    began: Instant,
    /// The same point on the call's timeline, which is not its start if it was resumed.
    origin: Moment,
}

impl Clock {
    pub(super) fn new(began: Instant, origin: Moment) -> Self {
        Self { began, origin }
    }

    pub(crate) fn moment(&self, instant: Instant) -> Moment {
        self.origin + instant.saturating_duration_since(self.began)
    }

    pub(crate) fn instant(&self, moment: Moment) -> Instant {
        self.began + (moment - self.origin)
    }
}

/// The system's time, plus as much as a paused clock has been advanced.
pub(crate) fn wall_clock() -> SystemTime {
    let (wall, real) = (SystemTime::now(), std::time::Instant::now());
    let tokio = Instant::now().into_std();
    let moved = match tokio.checked_duration_since(real) {
        Some(ahead) => wall.checked_add(ahead),
        None => wall.checked_sub(real - tokio),
    };
    moved.unwrap_or(wall)
}

/// The future's output, unless `limit` comes first. What is ready at once costs no timer.
pub(crate) async fn before<F: Future>(
    limit: impl FnOnce() -> Instant,
    mut future: Pin<&mut F>,
) -> Option<F::Output> {
    if let Poll::Ready(output) = poll_fn(|cx| Poll::Ready(future.as_mut().poll(cx))).await {
        return Some(output);
    }
    timeout_at(limit(), future).await.ok()
}
