//! How long to wait when the server does not say.

use std::sync::Arc;
use std::time::Duration;

const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
/// A delay of nothing would spin without ever yielding to the runtime.
const LEAST: Duration = Duration::from_millis(1);
/// Bounds the work of catching up with a resumed call.
const MAX_SKIP: u32 = 10_000;

type Iter = Box<dyn Iterator<Item = Duration> + Send>;

/// A caller's schedule: it gives a fresh run of delays to each call.
#[derive(Clone, derive_more::Debug)]
#[debug("Delays(..)")]
pub struct Delays(Arc<dyn Fn() -> Iter + Send + Sync>);

impl Delays {
    /// Wraps a source of runs.
    pub fn new(start: impl Fn() -> Iter + Send + Sync + 'static) -> Self {
        Self(Arc::new(start))
    }

    /// The same delay for ever.
    pub fn fixed(delay: Duration) -> Self {
        Self::new(move || Box::new(std::iter::repeat(delay)))
    }
}

/// One call's place in a caller's schedule.
#[derive(Default)]
pub(crate) struct Cursor(Option<Box<Series>>);

struct Series {
    rest: std::iter::Fuse<Iter>,
    last: Option<Duration>,
}

impl Cursor {
    /// The delay that follows `taken` earlier ones, which another process may have taken.
    pub(crate) fn next(&mut self, delays: &Delays, taken: u32) -> Option<Duration> {
        if taken == 0 {
            self.0 = None;
        }
        let run = self.0.get_or_insert_with(|| {
            let mut rest = (delays.0)().fuse();
            let last = rest.by_ref().take(taken.min(MAX_SKIP) as usize).last();
            Box::new(Series { rest, last })
        });
        let delay = *run.last.insert(run.rest.next()?);
        Some(delay.max(LEAST))
    }

    /// As [`Self::next`], but a schedule that has run out repeats its last delay.
    pub(crate) fn next_or_last(&mut self, delays: &Delays, taken: u32) -> Duration {
        let delay = self.next(delays, taken).or_else(|| self.0.as_ref()?.last);
        delay.unwrap_or(SECOND).max(LEAST)
    }
}

/// The default re-send delay: 1 s, doubling to a minute, with jitter.
pub(crate) fn resend_delay(taken: u32, rng: &mut fastrand::Rng) -> Duration {
    let base = f64::from(1 << taken.min(6)).min(50.0);
    Duration::from_secs_f64(base * (0.8 + 0.4 * rng.f64())).max(SECOND)
}

/// The default poll interval for an operation of this age: 2 t^0.35 s, within 1 to 60 s, ±10%.
///
/// Polls before `expected` are unlikely to find it finished, so they are skipped. One step never
/// more than doubles the age, nor spans more than four usual intervals, which bounds the lag when
/// this one is fast after all.
pub(crate) fn poll_delay(age: Duration, expected: Duration, rng: &mut fastrand::Rng) -> Duration {
    let base = (2.0 * age.as_secs_f64().powf(0.35)).clamp(1.0, 60.0);
    let usual = Duration::from_secs_f64(base * (0.9 + 0.2 * rng.f64())).clamp(SECOND, MINUTE);
    let longest_skip = age.saturating_add(Duration::from_secs_f64(0.9 * base));
    let longest_skip = longest_skip.min(Duration::from_secs_f64(4.0 * base));
    usual.max(expected.saturating_sub(age).min(longest_skip))
}
