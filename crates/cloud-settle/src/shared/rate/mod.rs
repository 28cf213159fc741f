//! Keeping requests within the clouds' rate limits.
//!
//! A documented bucket paces every request that counts against it. A limit of unknown size paces
//! only the calls that it has throttled, since a 429 may be about one resource alone. Its rate
//! rises while requests get through, and falls when they do not.

mod level;
mod limiter;

use std::time::Duration;

use cloud_settle_core::times;
use cloud_settle_core::{Bucket, Event, Purpose, Request, Scope};
use http::HeaderMap;
use http::response::Parts;
use tokio::time::{Instant, timeout_at};

use self::level::{Level, TakenToken};
pub(super) use self::limiter::Limiters;
use self::limiter::{Lane, Limiter, Principal};
use super::Jitter;

/// One call's use of the rate limits.
pub(crate) struct Pacer<'a> {
    limiters: &'a Limiters,
    principal: Principal,
    jitter: Jitter,
    /// The token for the next request, or for the one in flight.
    ticket: Option<(Scope, &'static Bucket, TakenToken)>,
    /// The limit of unknown size that has let that request through.
    passed: Option<Scope>,
}

/// A request that cannot go yet.
pub(crate) struct Hold<'a> {
    limiter: Limiter<'a>,
    lane: Lane,
    estimate: Duration,
    /// After this it goes anyway, so that the cloud has the last word.
    longest: Duration,
}

impl Hold<'_> {
    pub(crate) fn estimate(&self) -> Duration {
        self.estimate.min(self.longest)
    }
}

impl<'a> Pacer<'a> {
    pub(super) fn new(limiters: &'a Limiters, headers: &HeaderMap, jitter: Jitter) -> Self {
        Self {
            limiters,
            principal: limiters.principal(headers),
            jitter,
            ticket: None,
            passed: None,
        }
    }

    /// Lets a request go, or says why not yet. It may be held for at most `left`.
    pub(crate) fn admit(
        &mut self,
        request: &Request,
        left: Duration,
        now: Instant,
    ) -> Option<Hold<'a>> {
        if let Some(scope) = request.throttled_by.filter(|_| self.passed.is_none()) {
            let longest = times::LONGEST_GUESS.min(left / 4);
            if let Some(hold) = self.draw(self.limiter(scope, None), request, longest, now) {
                return Some(hold);
            }
        }
        let (scope, bucket) = request.bucket?;
        if self.ticket.is_some_and(|(held, ..)| held == scope) {
            return None;
        }
        self.return_ticket(now);
        self.draw(self.limiter(scope, Some(bucket)), request, left, now)
    }

    /// Waits until the request has its token, or has been held for long enough.
    pub(crate) async fn wait(&mut self, hold: Hold<'a>) {
        let limit = Instant::now() + hold.longest;
        let token = timeout_at(limit, hold.limiter.take(hold.lane)).await;
        let now = Instant::now();
        let token = token.unwrap_or_else(|_| hold.limiter.with_level(now, Level::take));
        self.keep(hold.limiter, token, now);
    }

    /// Books a token for a call that cannot wait, and gives the time until it may use it.
    pub(crate) fn reserve(&self, hold: &Hold<'a>, now: Instant) -> Duration {
        hold.limiter.reserve(hold.longest, now)
    }

    /// Learns from a response's head.
    pub(crate) fn on_response(&mut self, head: &Parts, now: Instant) {
        let Some((scope, bucket, token)) = self.ticket.take() else {
            return;
        };
        self.limiter(scope, Some(bucket)).with_level(now, |level| {
            level.release();
            if let Some(remaining) = bucket.remaining(&head.headers) {
                level.correct(token, remaining.into());
            } else if let Some(remaining) = bucket.remaining_of_service(&head.headers) {
                // One service's larger allowance says nothing of what the others may use.
                level.lower_to(remaining.into());
            } else if head.status.is_success() {
                // A gateway's error may lack the header whatever the server does.
                level.on_success_without_count();
            }
        });
    }

    pub(crate) fn on_transport_error(&mut self, now: Instant) {
        self.return_ticket(now);
        self.passed = None;
    }

    /// Learns whether the last response hit a rate limit.
    pub(crate) fn on_classified(&mut self, event: Option<Event>, now: Instant) {
        if let Some(Event::Throttled {
            emptied: Some((scope, bucket)),
        }) = event
        {
            self.limiter(scope, Some(bucket))
                .with_level(now, |level| level.lower_to(0.0));
        }
        if let Some(scope) = self.passed.take() {
            self.limiter(scope, None)
                .with_level(now, |level| match event {
                    Some(Event::Throttled { .. }) => level.decrease_rate(),
                    _ => level.increase_rate(),
                });
        }
    }

    fn draw(
        &mut self,
        limiter: Limiter<'a>,
        request: &Request,
        longest: Duration,
        now: Instant,
    ) -> Option<Hold<'a>> {
        let token = match limiter.try_take(now) {
            Ok(token) => token,
            Err(_) if request.is_reserved || longest.is_zero() => {
                limiter.with_level(now, Level::take)
            }
            Err(estimate) => {
                let is_poll = matches!(request.purpose, Purpose::Poll | Purpose::Watch);
                return Some(Hold {
                    limiter,
                    lane: if is_poll { Lane::Polls } else { Lane::Others },
                    estimate,
                    longest: self.jitter.shorten(longest),
                });
            }
        };
        self.keep(limiter, token, now);
        None
    }

    fn keep(&mut self, limiter: Limiter<'a>, token: Option<TakenToken>, now: Instant) {
        let (scope, _) = limiter.key;
        match limiter.bucket {
            Some(bucket) => self.ticket = token.map(|token| (scope, bucket, token)),
            None => {
                // No response reports on such a limit, so nothing in flight needs counting.
                limiter.with_level(now, Level::release);
                self.passed = Some(scope);
            }
        }
    }

    fn return_ticket(&mut self, now: Instant) {
        if let Some((scope, bucket, _)) = self.ticket.take() {
            self.limiter(scope, Some(bucket))
                .with_level(now, Level::release);
        }
    }

    fn limiter(&self, scope: Scope, bucket: Option<&'static Bucket>) -> Limiter<'a> {
        Limiter {
            limiters: self.limiters,
            key: (scope, self.principal),
            bucket,
        }
    }
}

impl Drop for Pacer<'_> {
    fn drop(&mut self) {
        if self.ticket.is_some() {
            self.return_ticket(Instant::now());
        }
    }
}
