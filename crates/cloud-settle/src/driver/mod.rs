//! The one loop that runs the core's machine, for every front. It spawns no task.

mod buffer;
mod clock;
mod fault;
mod trace;

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use cloud_settle_core::{
    Action, Answer, Call, Content, Event, Failure, Fault, Finished, Half, Machine, Moment, Reply,
};
use http::Response;
use http_body::Body;
use tokio::time::{Instant, sleep_until};
use tower::BoxError;
use tracing::{Instrument, Span};
use url::Url;

pub(crate) use self::buffer::{Rejoined, Rest, buffer};
pub(crate) use self::clock::wall_clock;
use self::clock::{Clock, before};
pub use self::fault::NotSent;
pub(crate) use self::fault::{causes, is_unsendable, scrub};
use crate::options::PerCall;
use crate::settle::Config;
use crate::settled::Refusal;
use crate::shared::{Peers, Woken};
use crate::{Error, ErrorKind, Reason};

/// All that a front does. It decides nothing.
pub(crate) trait Transport {
    type Body: Body<Error: Into<BoxError>> + Unpin;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    /// Sends the call itself, or else a GET of `read` with the call's credentials.
    fn send(
        &mut self,
        read: Option<Url>,
    ) -> impl Future<Output = Result<Response<Self::Body>, BoxError>>;
}

/// The response extension by which a front says that the answer is from another URL.
#[derive(Clone)]
pub(crate) struct Redirected;

type Delivery<B> = Result<Response<Rejoined<B>>, Error>;

/// What follows an action. It is a fraction of the action's size, and so of a waiting call's.
enum Next {
    Begin,
    Request(Option<Box<Url>>),
    Wait(Moment),
}

pub(crate) struct Driver<'a, T: Transport> {
    machine: Machine<'a>,
    transport: T,
    config: &'a Config,
    per_call: &'a PerCall,
    peers: Peers<'a>,
    clock: Clock,
    /// When the clock was last read.
    now: Instant,
    span: Span,
    /// What is left of the last answer's body.
    rest: Option<T::Body>,
    /// Why the last request got no whole answer.
    trouble: Option<BoxError>,
    last_reason: Option<Reason>,
}

impl<'a, T: Transport> Driver<'a, T> {
    /// Sets up a call whose deadline runs from `began`.
    pub(crate) fn new(
        config: &'a Config,
        per_call: &'a PerCall,
        call: Call<'a>,
        transport: T,
        began: Instant,
    ) -> Result<Self, Error> {
        let span = trace::span(&call);
        let options = &per_call.options;
        let mut machine = Machine::new(call, &config.settings, options, config.seed())
            .map_err(|failure| Error::new(failure, None))
            .inspect_err(|error| span.in_scope(|| trace::failed(error)))?;
        let clock = Clock::new(began, machine.now());
        Ok(Self {
            peers: Peers::new(config.shared.as_deref(), options.no_wait, &mut machine),
            machine,
            transport,
            config,
            per_call,
            clock,
            now: began,
            span,
            rest: None,
            trouble: None,
            last_reason: None,
        })
    }

    pub(crate) fn run(&mut self) -> impl Future<Output = Delivery<T::Body>> {
        let span = self.span.clone();
        self.drive().instrument(span)
    }

    async fn drive(&mut self) -> Delivery<T::Body> {
        let mut next = Next::Begin;
        loop {
            let action = match next {
                Next::Begin => self.machine.wake(self.clock.moment(self.now)),
                Next::Wait(due) => self.wait(due).await,
                Next::Request(read) => match self.pace().await {
                    Some(action) => action,
                    None => self.exchange(read).await?,
                },
            };
            self.share();
            next = match action {
                Action::Send => Next::Request(None),
                Action::Read(url) => Next::Request(Some(Box::new(url))),
                Action::Wait(due) => Next::Wait(due),
                Action::Finish(ending) => return self.finish(ending),
            };
            self.rest = None;
        }
    }

    /// Reads the clock.
    pub(crate) fn tick(&mut self) -> Moment {
        self.now = Instant::now();
        self.clock.moment(self.now)
    }

    async fn wait(&mut self, due: Moment) -> Action {
        self.notify(self.peers.is_queued().then_some(Reason::Queued), due);
        let due = self.clock.instant(due);
        let last_look = self.clock.instant(self.machine.last_look());
        let woken = match self.peers.place() {
            Some(place) => Box::pin(place.wait(due, last_look, !self.machine.is_polling())).await,
            None => {
                sleep_until(due).await;
                Woken::Due
            }
        };
        let now = self.tick();
        match woken {
            Woken::Due => self.machine.wake(now),
            Woken::Turn => self.machine.hurry(now),
        }
    }

    /// Holds the next request back if a rate limit needs that. Time has then passed, so the
    /// machine is asked again.
    async fn pace(&mut self) -> Option<Action> {
        let last_look = self.clock.instant(self.machine.last_look());
        let hold = self.peers.admit(&self.machine, self.now, last_look)?;
        if self.per_call.options.no_wait {
            return Some(self.machine.postpone(hold.retry_in()));
        }
        self.notify(Some(Reason::Paced), self.machine.now() + hold.estimate());
        Box::pin(self.peers.wait_out(hold, last_look)).await;
        let now = self.tick();
        Some(self.machine.wake(now))
    }

    async fn exchange(&mut self, read: Option<Box<Url>>) -> Result<Action, Error> {
        let is_call = read.is_none();
        if let Some(action) = self.await_readiness().await {
            return Ok(action);
        }
        let give_up = self.machine.on_sent(self.clock.moment(self.now));
        let (head, mut body) = {
            let (clock, read) = (self.clock, read.map(|url| *url));
            let sent = before(|| clock.instant(give_up), pin!(self.transport.send(read))).await;
            match sent.unwrap_or_else(|| Err(fault::silence())) {
                Ok(response) => response.into_parts(),
                Err(error) => return self.on_error(scrub(error), is_call),
            }
        };

        let is_stray = head.extensions.get::<Redirected>().is_some();
        let (bytes, content) = if !is_stray && self.machine.wants_body(&head) {
            let settings = &self.config.settings;
            let (clock, deadline) = (self.clock, self.machine.deadline());
            let silence = || clock.moment(Instant::now()) + settings.attempt_timeout;
            buffer(&mut body, settings.max_body, || {
                clock.instant(silence().min(deadline))
            })
            .await
        } else {
            (Bytes::new(), Ok(Content::Unread))
        };
        let now = self.tick();
        self.peers.on_answer(&mut self.machine, &head, self.now);
        let answer = Answer::new(head, bytes, *content.as_ref().unwrap_or(&Content::CutOff));
        (self.rest, self.trouble) = (Some(body), content.err());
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
            let call = self.machine.describe();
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

    /// Tells the hooks and the other calls what the last answer showed.
    fn share(&mut self) {
        let event = self.machine.take_event();
        if matches!(event, Some(Event::Accepted)) {
            self.notify(Some(Reason::Accepted), self.machine.now());
        }
        self.peers.observe(event, &self.machine, self.now);
    }

    fn notify(&mut self, reason: Option<Reason>, until: Moment) {
        let progress = self.machine.progress(reason, until);
        trace::progress(&progress, self.last_reason.replace(progress.reason()));
        for hook in [&self.config.hook, &self.per_call.hook]
            .into_iter()
            .flatten()
        {
            hook(&progress);
        }
    }

    fn finish(&mut self, ending: Result<Finished, Box<Failure>>) -> Delivery<T::Body> {
        let trouble = self.trouble.take();
        let Finished {
            reply,
            report,
            refusal,
        } = match ending {
            Ok(finished) => finished,
            Err(failure) => return Err(self.fail(failure, trouble)),
        };
        let mut response = self.respond(reply);
        let status = response.status();
        let extensions = response.extensions_mut();
        match refusal {
            Some(failure) => drop(extensions.insert(Refusal(self.fail(failure, trouble)))),
            None => {
                // A `Settle` inside this one may have left its own.
                extensions.remove::<Refusal>();
                trace::settled(status, &report);
                trace::close(&self.span, Some(status), None);
            }
        }
        extensions.insert(report);
        Ok(response)
    }

    fn fail(&mut self, failure: Box<Failure>, source: Option<BoxError>) -> Error {
        if let Some(wait) = failure.come_back_in {
            self.notify(None, self.machine.now() + wait);
        }
        let error = Error::new(failure, source);
        trace::failed(&error);
        trace::close(&self.span, error.status(), Some(&error));
        error
    }

    fn respond(&mut self, reply: Reply) -> Response<Rejoined<T::Body>> {
        match reply {
            Reply::Answer(Answer {
                head,
                bytes: start,
                content,
                ..
            }) => {
                let rest = match (content, self.rest.take()) {
                    (Content::Whole, _) => Rest::Nothing,
                    (Content::Unread | Content::Oversized, Some(rest)) => Rest::Unread(rest),
                    _ => Rest::Lost,
                };
                Response::from_parts(head, Rejoined { start, rest })
            }
            Reply::Status(status) => {
                let (start, rest) = (Bytes::new(), Rest::Nothing);
                let mut response = Response::new(Rejoined { start, rest });
                *response.status_mut() = status;
                response
            }
        }
    }
}
