//! Chooses the fault for each request: a queued one, or else a random one.

mod chaos;
mod injection;

use std::collections::HashSet;
use std::time::Duration;

use http::HeaderValue;
use http::header::AUTHORIZATION;

pub(crate) use injection::Injection;

use self::chaos::Chaos;
use crate::call::{Access, Call};
use crate::wire::{Fault, Request};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Requests {
    All,
    /// Reads of resources, and polls.
    Reads,
    Writes,
}

/// A fault that a test has asked for, and the requests that it applies to.
#[derive(Debug)]
pub(crate) struct QueuedFault {
    pub(crate) injection: Injection,
    pub(crate) requests: Requests,
    pub(crate) url_part: String,
    pub(crate) times_left: u64,
    pub(crate) until: Duration,
}

impl QueuedFault {
    fn matches(&self, request: &Request, access: Access) -> bool {
        let is_selected = match self.requests {
            Requests::All => true,
            Requests::Reads => access != Access::Write,
            Requests::Writes => access == Access::Write,
        };
        let can_apply = match self.injection {
            Injection::Stale(_) => access == Access::Read,
            Injection::FailOperation(..) => access == Access::Write,
            _ => true,
        };
        is_selected && can_apply && request.url.as_str().contains(&self.url_part)
    }
}

#[derive(Debug)]
pub(crate) struct Faults {
    pub(crate) chaos: Chaos,
    pub(crate) queue: Vec<QueuedFault>,
    seen_tokens: HashSet<HeaderValue>,
    expired_tokens: HashSet<HeaderValue>,
}

impl Faults {
    pub(crate) fn new(rng: fastrand::Rng) -> Self {
        Self {
            chaos: Chaos::new(rng),
            queue: Vec::new(),
            seen_tokens: HashSet::new(),
            expired_tokens: HashSet::new(),
        }
    }

    pub(crate) fn is_active(&self) -> bool {
        self.chaos.rate > 0.0 || !self.queue.is_empty()
    }

    pub(crate) fn refuses_connection(
        &mut self,
        request: &Request,
        access: Access,
        now: Duration,
    ) -> bool {
        match self.due(request, access, now) {
            Some(queued) if matches!(queued.injection, Injection::Fault(Fault::Connect)) => {
                queued.times_left -= 1;
                true
            }
            Some(_) => false,
            None => self.chaos.refuses_connection(),
        }
    }

    /// The fault for a request that has arrived.
    pub(crate) fn draw(
        &mut self,
        request: &Request,
        call: &dyn Call,
        now: Duration,
    ) -> Option<Injection> {
        if let Some(token) = request.headers.get(AUTHORIZATION) {
            self.seen_tokens.insert(token.clone());
        }
        let Some(queued) = self.due(request, call.access(), now) else {
            return self.chaos.draw(call);
        };
        match queued.injection {
            // This request connected before the fault was due.
            Injection::Fault(Fault::Connect) => return None,
            // It counts only once a write has been accepted.
            Injection::FailOperation(..) => {}
            _ => queued.times_left -= 1,
        }
        Some(queued.injection.clone())
    }

    /// Counts the failure that was drawn for a write, now that the write has been accepted.
    pub(crate) fn count_operation_failure(&mut self, request: &Request, now: Duration) {
        if let Some(queued) = self.due(request, Access::Write, now) {
            queued.times_left -= 1;
        }
    }

    pub(crate) fn expire_tokens(&mut self) {
        self.expired_tokens.extend(self.seen_tokens.drain());
    }

    pub(crate) fn token_expired(&self, request: &Request) -> bool {
        let token = request.headers.get(AUTHORIZATION);
        token.is_some_and(|token| self.expired_tokens.contains(token))
    }

    /// The oldest queued fault that matches. Later ones wait for later requests.
    fn due(
        &mut self,
        request: &Request,
        access: Access,
        now: Duration,
    ) -> Option<&mut QueuedFault> {
        self.queue.retain(|it| it.times_left > 0 && now < it.until);
        self.queue.iter_mut().find(|it| it.matches(request, access))
    }
}
