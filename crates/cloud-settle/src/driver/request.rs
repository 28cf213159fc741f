//! One request, from the wait for its turn to its buffered answer.

use std::future::poll_fn;
use std::pin::pin;

use cloud_settle_core::{Action, Content, Failure, Fault, Half};
use tokio::time::Instant;
use tower::BoxError;
use url::Url;

use super::clock::before;
use super::{Driver, Redirected, Transport, buffer, causes, fault, is_unsendable, scrub};
use crate::shared::Hold;
use crate::{Error, ErrorKind, Reason};

impl<'a, T: Transport> Driver<'a, T> {
    /// Sends the call, or else a GET of `read`. An error is one that the machine has no say in.
    pub(super) async fn request(&mut self, read: Option<Box<Url>>) -> Result<Action, Error> {
        if let Some(hold) = self.peers.admit(&self.machine, self.now, self.clock) {
            return Ok(Box::pin(self.pace(hold)).await);
        }
        if T::HAS_BACK_PRESSURE
            && let Some(action) = self.await_readiness().await
        {
            return Ok(action);
        }
        self.exchange(read).await
    }

    /// Holds the request back for a rate limit. Time has then passed, so the machine is asked again.
    async fn pace(&mut self, hold: Hold<'a>) -> Action {
        if self.per_call.options.no_wait {
            return self.machine.postpone(hold.retry_in());
        }
        self.notify(Some(Reason::Paced), self.machine.now() + hold.estimate());
        let last_look = self.clock.instant(self.machine.last_look());
        self.peers.wait_out(hold, last_look).await;
        let now = self.tick();
        self.machine.wake(now)
    }

    async fn exchange(&mut self, read: Option<Box<Url>>) -> Result<Action, Error> {
        let is_call = read.is_none();
        let give_up = self.machine.on_sent(self.machine.now());
        let (mut answer, mut body) = {
            let clock = &self.clock;
            let sent = before(|| clock.instant(give_up), pin!(self.transport.send(read))).await;
            match sent {
                Some(Ok(response)) => response,
                Some(Err(error)) => return self.on_error(scrub(error), is_call),
                None => return self.on_error(fault::silence(), is_call),
            }
        };

        self.trouble = None;
        let is_stray = answer.head.extensions.get::<Redirected>().is_some();
        if !is_stray && self.machine.wants_body(&answer.head) {
            let (settings, clock, deadline) =
                (&self.config.settings, &self.clock, self.machine.deadline());
            let silence = move || {
                let limit = clock.moment(Instant::now()) + settings.attempt_timeout;
                clock.instant(limit.min(deadline))
            };
            let content;
            (answer.bytes, content) = buffer(&mut body, settings.max_body, silence).await;
            answer.content = *content.as_ref().unwrap_or(&Content::CutOff);
            self.trouble = content.err();
        }
        self.rest = (answer.content != Content::Whole).then(|| Box::new(body));
        let now = self.tick();
        self.peers
            .on_answer(&mut self.machine, &answer.head, self.now);
        Ok(if is_stray {
            self.machine.on_stray_answer(answer, now)
        } else {
            self.machine.on_answer(answer, now)
        })
    }

    /// Waits for the inner service. Gives an action if the request is then not to be sent.
    async fn await_readiness(&mut self) -> Option<Action> {
        let (clock, deadline, mut polls) = (self.clock, self.machine.deadline(), 0_u32);
        let readiness = poll_fn(|cx| {
            polls = polls.saturating_add(1);
            self.transport.poll_ready(cx)
        });
        match before(|| clock.instant(deadline), pin!(readiness)).await {
            Some(Ok(())) if polls == 1 => None,
            Some(Err(error)) => {
                self.trouble = Some(scrub(error));
                self.peers.on_fault();
                let now = self.tick();
                self.machine.on_sent(now);
                Some(self.machine.on_fault(Fault::NotSent, now))
            }
            // The wait may have outlasted the deadline, or an idempotency key.
            _ => {
                let now = self.tick();
                Some(self.machine.wake(now)).filter(|it| matches!(it, Action::Finish(_)))
            }
        }
    }

    #[cold]
    fn on_error(&mut self, error: BoxError, is_call: bool) -> Result<Action, Error> {
        // The retry half inside has tried the call, and knows how that ended.
        if is_call
            && self.config.settings.half == Some(Half::Poll)
            && let Some(inner) = causes(&*error).find_map(|it| it.downcast_ref::<Error>())
        {
            return Err(inner.clone());
        }
        if self.machine.is_first_attempt() && is_unsendable(&*error) {
            let why = "the client cannot send this request: check the URL, and that it has TLS";
            let call = self.machine.call().to_string().into();
            let failure = Failure {
                call,
                ..Failure::new(ErrorKind::Usage, why)
            };
            return Err(self.fail(Box::new(failure), Some(error)));
        }
        let fault = fault::fault_of(&*error);
        self.trouble = Some(error);
        self.peers.on_fault();
        let now = self.tick();
        Ok(self.machine.on_fault(fault, now))
    }
}
