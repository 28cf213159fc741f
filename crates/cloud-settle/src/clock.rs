//! Tokio's clock, which is the only one that times anything.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::{Duration, SystemTime};

use cloud_settle_core::Moment;
use tokio::task::coop::unconstrained;
use tokio::time::{Instant, Sleep, sleep_until};

/// Maps one call's timeline onto tokio's.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    began: Instant,
    /// The same point on the call's timeline, which is not its start if it was resumed.
    origin: Moment,
}

impl Clock {
    pub(crate) fn new(began: Instant, origin: Moment) -> Self {
        Self { began, origin }
    }

    pub(crate) fn began(&self) -> Instant {
        self.began
    }

    pub(crate) fn moment(&self, instant: Instant) -> Moment {
        self.origin + (instant - self.began)
    }

    pub(crate) fn instant(&self, moment: Moment) -> Instant {
        // Longer than any deadline, and within what any clock can add.
        const FURTHEST: Duration = Duration::from_secs(31 * 365 * 24 * 60 * 60);
        self.began + (moment - self.origin).min(FURTHEST)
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
    limit: impl Fn() -> Instant,
    mut future: Pin<&mut F>,
) -> Option<F::Output> {
    let mut timer = None::<Pin<Box<Sleep>>>;
    poll_fn(|cx| {
        if let Poll::Ready(output) = future.as_mut().poll(cx) {
            return Poll::Ready(Some(output));
        }
        // Boxed, so that a call that sleeps does not carry its size.
        let timer = timer.get_or_insert_with(|| Box::pin(sleep_until(limit())));
        // Unconstrained, or a future that uses up the task's budget would keep it from firing.
        pin!(unconstrained(timer)).poll(cx).map(|()| None)
    })
    .await
}

/// Awaits `future`, or for ever if there is none.
pub(crate) async fn or_never(future: Option<impl Future<Output = ()>>) {
    match future {
        Some(future) => future.await,
        None => std::future::pending().await,
    }
}
