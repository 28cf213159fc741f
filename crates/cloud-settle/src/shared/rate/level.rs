//! The arithmetic of one token bucket.

use std::time::Duration;

use cloud_settle_core::Bucket;
use tokio::time::Instant;

const SECOND: Duration = Duration::from_secs(1);
/// The share of a documented bucket that is left for other clients, and for errors in our count.
const MARGIN: f64 = 0.05;

/// A limit of unknown size starts at this many requests a second.
const FIRST_RATE: f64 = 10.0;
const LEAST_RATE: f64 = 1.0;
/// What each request that gets through adds to that rate.
const INCREASE: f64 = 0.1;
/// What is left of the rate after a second in which a request was throttled.
const DECREASE: f64 = 0.7;

/// Our estimate of the tokens that a server has left.
pub(super) struct Level {
    tokens: f64,
    size: f64,
    /// Tokens a second.
    rate: f64,
    /// The tokens that are never drawn.
    margin: f64,
    updated_at: Instant,
    /// The end of the last reservation.
    reserved_until: Instant,
    decreased_at: Instant,
    taken: u32,
    in_flight: u32,
    /// Whether the server counts requests at all, once it has shown that.
    is_counted: Option<bool>,
}

/// A token that was taken for a request whose response has yet to come.
#[derive(Clone, Copy)]
pub(super) struct TakenToken {
    serial: u32,
    taken_at: Instant,
}

impl Level {
    /// A documented bucket, or else a limit whose rate is found by trial.
    pub(super) fn new(bucket: Option<&Bucket>, now: Instant) -> Self {
        let (size, rate) = bucket.map_or((FIRST_RATE, FIRST_RATE), |it| (it.size, it.refill));
        Self {
            tokens: size,
            size,
            rate,
            margin: bucket.map_or(0.0, |it| it.size * MARGIN),
            updated_at: now,
            reserved_until: now,
            decreased_at: now,
            taken: 0,
            in_flight: 0,
            is_counted: None,
        }
    }

    pub(super) fn refill(&mut self, now: Instant) {
        // A server may report more than the documented size.
        if self.tokens < self.size {
            let gain = (now - self.updated_at).as_secs_f64() * self.rate;
            self.tokens = self.size.min(self.tokens + gain);
        }
        self.updated_at = self.updated_at.max(now);
        // Reservations that leave the bucket full are not being used.
        if self.tokens >= self.size {
            self.reserved_until = now;
        }
    }

    /// Whether nothing has used the bucket since `since`, and nothing is about to.
    pub(super) fn is_idle_since(&self, since: Instant) -> bool {
        self.in_flight == 0 && self.updated_at.max(self.reserved_until) <= since
    }

    /// The time until there is a token for a request that has `ahead` others before it.
    pub(super) fn shortfall(&self, ahead: usize) -> Option<Duration> {
        let missing = (ahead + 1) as f64 + self.margin - self.tokens;
        (missing > 0.0 && self.is_counted != Some(false))
            .then(|| Duration::from_secs_f64(missing / self.rate))
    }

    /// Takes a token even if there is none. The debt is at most a second's worth, since a server
    /// refuses what it has no token for.
    pub(super) fn take(&mut self) -> TakenToken {
        if self.is_counted != Some(false) {
            self.tokens = (self.tokens - 1.0).max(-self.rate);
        }
        self.taken = self.taken.wrapping_add(1);
        self.in_flight += 1;
        TakenToken {
            serial: self.taken,
            taken_at: self.updated_at,
        }
    }

    /// Books the next free time for a request that cannot queue, and gives the wait until then.
    /// Nothing is booked further off than `longest`.
    ///
    /// Reservations get half of the rate while others queue, and most of it otherwise.
    pub(super) fn reserve(&mut self, has_queue: bool, longest: Duration) -> Duration {
        let share = if has_queue { 0.5 } else { 0.9 };
        let now = self.updated_at;
        let wait = (self.reserved_until - now).max(SECOND);
        if wait <= longest {
            self.reserved_until = now + wait + SECOND.div_f64(self.rate * share);
        }
        wait.min(longest)
    }

    /// Takes note that a request is no longer in flight.
    pub(super) fn release(&mut self) {
        self.in_flight = self.in_flight.saturating_sub(1);
    }

    /// Brings our count within what a response's header allows.
    ///
    /// The header is out of date: it lacks the refill since, and our requests that the server had
    /// yet to see. Those are the ones sent later if responses keep their order, and the ones still
    /// in flight if they do not. So it gives a range, and a count inside that is left alone.
    pub(super) fn correct(&mut self, token: TakenToken, remaining: f64) {
        self.is_counted = Some(true);
        let later = self.taken.wrapping_sub(token.serial);
        let least = remaining - f64::from(later.max(self.in_flight));
        let most = remaining + 1.0 - f64::from(later.min(self.in_flight));
        let tokens = if self.tokens <= most {
            self.tokens.max(least)
        } else {
            let refilled = (self.updated_at - token.taken_at).as_secs_f64() * self.rate;
            self.tokens.min(most + refilled)
        };
        self.tokens = tokens.max(-self.rate);
    }

    /// Stops pacing for a server that has never reported a count.
    pub(super) fn on_success_without_count(&mut self) {
        self.is_counted.get_or_insert(false);
    }

    /// The server has said that at most this many tokens are left.
    pub(super) fn lower_to(&mut self, tokens: f64) {
        self.is_counted = Some(true);
        self.tokens = self.tokens.min(tokens);
    }

    pub(super) fn increase_rate(&mut self) {
        self.set_rate(self.rate + INCREASE);
    }

    /// The requests that were in flight together count as one.
    pub(super) fn decrease_rate(&mut self) {
        if self.updated_at >= self.decreased_at + SECOND {
            self.decreased_at = self.updated_at;
            self.set_rate((self.rate * DECREASE).max(LEAST_RATE));
        }
    }

    fn set_rate(&mut self, rate: f64) {
        (self.rate, self.size) = (rate, rate);
        self.tokens = self.tokens.min(self.size);
    }
}
