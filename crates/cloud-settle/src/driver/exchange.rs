//! One request, from the wait for its turn to its buffered response.

use std::future::poll_fn;
use std::mem;
use std::pin::pin;

use cloud_settle_core::{
    Content, ErrorKind, InputKind, Mode, Purpose, Request, TransportError, seal_token,
};
use tokio::time::{Instant, sleep_until};
use tower::BoxError;

use super::{Driver, Redirected, Stage, Transport};
use crate::body::buffer;
use crate::clock::before;
use crate::error::Error;
use crate::options::BeforeWrite;
use crate::transport_error::{causes, proof, scrub, silence};

impl<T: Transport> Driver<'_, T> {
    /// Sends a request, unless it has to wait. An error is one that the machine has no say in.
    ///
    /// The request is borrowed, since each future that owned it would hold two copies.
    pub(super) async fn send(&mut self, request: &mut Request) -> Result<InputKind, Error> {
        if let Some(input) = self.hold_back(request).await {
            return Ok(input);
        }
        if !mem::take(&mut self.is_ready)
            && let Some(input) = self.await_readiness().await
        {
            return Ok(input);
        }
        if let Some(store) = &self.per_call.before_write
            && self.machine.needs_token_stored()
            && (self.per_call.stores_safe_writes || !self.machine.is_safe_to_repeat())
            && let Some(input) = Box::pin(self.store_token(store)).await
        {
            return Ok(input);
        }
        self.stage = Stage::InFlight;
        // Boxed, so that a call does not carry its size while it waits.
        let input = Box::pin(self.exchange(request)).await;
        self.long_poll = None;
        input
    }

    /// Has the caller store that the write may have been sent. Gives an input if it is not to be.
    async fn store_token(&mut self, store: &BeforeWrite) -> Option<InputKind> {
        let (clock, deadline) = (self.clock, self.machine.deadline());
        let checkpoint = self.machine.checkpoint_in_flight();
        let token = seal_token(&checkpoint, self.machine.call(), &self.config.settings);
        let stored = before(|| clock.instant(deadline), pin!(store(token))).await;
        self.tick();
        let (kind, why) = match stored {
            Some(Ok(())) if self.moment() < deadline => {
                // A later write may have been sent meanwhile.
                let (resources, wake) = (self.machine.resources(), InputKind::Wake);
                let hints = self.peers.as_ref()?.hints(&resources, &wake, self.now);
                return hints.is_overtaken.then_some(wake);
            }
            Some(Err(error)) => {
                self.transport_error = Some(error);
                (
                    ErrorKind::Aborted,
                    "the token or slot could not be stored, so the write was not sent",
                )
            }
            _ => (
                ErrorKind::TimedOut,
                "the token or slot was not stored in time, so the write was not sent",
            ),
        };
        Some(InputKind::Cancel {
            kind,
            why,
            is_in_flight: false,
        })
    }

    /// Waits for the inner service. Gives an input if the request is not to be sent now.
    async fn await_readiness(&mut self) -> Option<InputKind> {
        let (clock, deadline, mut polls) = (self.clock, self.machine.deadline(), 0_u32);
        let readiness = poll_fn(|cx| {
            polls = polls.saturating_add(1);
            self.transport.poll_ready(cx)
        });
        match before(|| clock.instant(deadline), pin!(readiness)).await {
            Some(Ok(())) if polls == 1 => None,
            Some(Err(error)) => {
                self.tick();
                Some(self.failed(scrub(error), TransportError::NotSent))
            }
            // The wait may have outlasted the deadline or an idempotency key, so the machine is
            // asked again.
            readiness => {
                self.is_ready = readiness.is_some();
                self.tick();
                Some(InputKind::Wake)
            }
        }
    }

    async fn exchange(&mut self, request: &mut Request) -> Result<InputKind, Error> {
        let (clock, deadline, sent_at) = (self.clock, self.machine.deadline(), self.moment());
        let limit = deadline.min(sent_at + request.timeout);
        let give_up = || clock.instant(limit);
        if !self.machine.call().method.is_safe() {
            // On a runtime without timers this panics, which is better done before a write leaves.
            drop(sleep_until(self.now));
        }
        if request.purpose == Purpose::Call
            && let Some(writer) = self.peers.as_mut().and_then(|it| it.writer.as_mut())
        {
            writer.on_send(self.now);
        }
        let sent = before(give_up, pin!(self.transport.send(request.follow_up.take()))).await;
        let (mut response, mut body) = match sent.unwrap_or_else(|| Err(silence())) {
            Ok(response) => response,
            Err(error) => return self.on_error(scrub(error), request.purpose),
        };

        self.transport_error = None;
        let is_redirected = response.head.extensions.get::<Redirected>().is_some();
        if !is_redirected && request.buffering.applies_to(&response.head) {
            let settings = &self.config.settings;
            let silence = || {
                let limit = clock.moment(Instant::now()) + settings.attempt_timeout;
                clock.instant(limit.min(deadline))
            };
            let content;
            (response.bytes, content) = buffer(&mut body, settings.max_body, silence).await;
            response.content = *content.as_ref().unwrap_or(&Content::CutOff);
            self.transport_error = content.err();
        }
        self.rest = (response.content != Content::Whole).then(|| Box::new(body));
        self.tick();
        if let Some(peers) = &mut self.peers {
            peers.pacer.on_response(&response.head, self.now);
        }
        Ok(if is_redirected {
            InputKind::Redirected { sent_at, response }
        } else {
            InputKind::Response { sent_at, response }
        })
    }

    fn on_error(&mut self, error: BoxError, purpose: Purpose) -> Result<InputKind, Error> {
        // A retry-only layer inside has tried the call, and knows how that ended.
        if purpose == Purpose::Call
            && self.config.settings.mode == Some(Mode::PollOnly)
            && let Some(inner) = causes(&*error).find_map(|it| it.downcast_ref::<Error>())
        {
            self.stage = Stage::Finished;
            return Err(inner.clone());
        }
        // A `Settle` inside this one may have sent the write before its last attempt failed.
        let outside = causes(&*error).take_while(|it| !it.is::<Error>());
        let kind = outside
            .filter_map(proof)
            .next()
            .unwrap_or(TransportError::Lost);
        let input = self.failed(error, kind);
        self.tick();
        Ok(input)
    }

    fn failed(&mut self, source: BoxError, error: TransportError) -> InputKind {
        self.transport_error = Some(source);
        if let Some(peers) = &mut self.peers {
            peers.pacer.on_transport_error(self.now);
        }
        let sent_at = self.moment();
        InputKind::TransportError { sent_at, error }
    }
}
