//! The caller's own delays.

use std::time::Duration;

use cloud_settle_core::Delays;

/// A source of delays, for [`Settle::retry_schedule`](crate::Settle::retry_schedule) and
/// [`Settle::poll_schedule`](crate::Settle::poll_schedule). A delay under 1 ms counts as 1 ms.
#[derive(Clone, Debug)]
pub struct Schedule(pub(crate) Delays);

impl Schedule {
    /// Calls `start` for a fresh run of delays each time that a call needs one. Any iterator will
    /// do, and `backon`'s are iterators.
    ///
    /// ```
    /// use std::time::Duration;
    ///
    /// use backon::{BackoffBuilder, ExponentialBuilder};
    /// use cloud_settle::Schedule;
    ///
    /// let three_times = Schedule::new(|| [1, 5, 30].map(Duration::from_secs));
    /// let backon = Schedule::new(|| ExponentialBuilder::new().without_max_times().build());
    /// ```
    pub fn new<I>(start: impl Fn() -> I + Send + Sync + 'static) -> Self
    where
        I: IntoIterator<Item = Duration, IntoIter: Send + 'static>,
    {
        Self(Delays::new(move || Box::new(start().into_iter())))
    }

    /// The same delay every time.
    pub fn fixed(delay: Duration) -> Self {
        Self(Delays::fixed(delay))
    }

    /// As [`new`](Self::new), for the `backoff` crate's policies.
    ///
    /// Its `ExponentialBackoff` gives up after 15 minutes unless you clear `max_elapsed_time`.
    #[cfg(feature = "backoff")]
    pub fn from_backoff<B>(start: impl Fn() -> B + Send + Sync + 'static) -> Self
    where
        B: backoff::backoff::Backoff + Send + 'static,
    {
        Self::new(move || {
            let mut backoff = start();
            backoff.reset();
            std::iter::from_fn(move || backoff.next_backoff())
        })
    }
}
