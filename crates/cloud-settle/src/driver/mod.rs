//! The one loop that runs the core's machine, for every front. It spawns no task.

mod ending;
mod exchange;
mod trace;
mod waiting;
mod watchdog;

use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use cloud_settle_core::{
    Action, Call, Checkpoint, Content, Event, Failure, Input, InputKind, Machine, Moment, Output,
    OwnedRequest, Reason, Response, open_token, progress,
};
use http_body::Body;
use tokio::sync::SemaphorePermit;
use tokio::time::Instant;
use tower::BoxError;

use self::watchdog::Heartbeat;
use crate::body::PartlyRead;
use crate::clock::Clock;
use crate::config::Config;
use crate::error::Error;
use crate::options::PerCall;
use crate::shared::Peers;

/// All that a front does. It decides nothing.
pub(crate) trait Transport {
    type Body: Body<Error: Into<BoxError>> + Unpin;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    /// Sends `follow_up`, or without one the call itself.
    fn send(
        &mut self,
        follow_up: Option<Box<OwnedRequest>>,
    ) -> impl Future<Output = Result<Opened<Self::Body>, BoxError>>;
}

/// A response's head, and its unread body.
pub(crate) type Opened<B> = (Box<Response>, B);

pub(crate) fn open<B>(response: http::Response<B>) -> Opened<B> {
    let (head, body) = response.into_parts();
    (Response::new(head, Bytes::new(), Content::Unread), body)
}

/// The response extension by which a front says that the response is from another URL.
#[derive(Clone)]
pub(crate) struct Redirected;

pub(crate) type Delivery<B> = Result<http::Response<PartlyRead<B>>, Error>;

pub(crate) struct Driver<'a, T: Transport> {
    machine: Machine<'a>,
    transport: &'a mut T,
    config: &'a Arc<Config>,
    per_call: &'a PerCall,
    peers: Option<Peers<'a>>,
    clock: Clock,
    /// When the clock was last read.
    now: Instant,
    /// What is left of the last response's body. Boxed, as a call that waits has none.
    rest: Option<Box<T::Body>>,
    /// Why the last request got no whole response.
    transport_error: Option<BoxError>,
    /// Held from when a long poll is decided on until it has ended.
    long_poll: Option<SemaphorePermit<'a>>,
    last_reason: Option<Reason>,
    /// The inner service has said that it is ready, and has not been called since.
    is_ready: bool,
    stage: Stage,
    /// Set only if someone reads the log.
    heartbeat: Option<Arc<Heartbeat>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Idle,
    /// A request has left, and the machine has not been told what came of it.
    InFlight,
    Finished,
}

impl<'a, T: Transport> Driver<'a, T> {
    /// Sets up a call whose deadline runs from `began`.
    pub(crate) fn new(
        config: &'a Arc<Config>,
        per_call: &'a PerCall,
        call: Call<'a>,
        transport: &'a mut T,
        began: Instant,
    ) -> Result<Self, Error> {
        let (settings, options) = (&config.settings, &per_call.options);
        let (seed, is_resumed) = (config.seed(), per_call.resume.is_some());
        let from = match &per_call.resume {
            None => Checkpoint::default(),
            Some(token) => open_token(token, &call, settings, options).map_err(|error| {
                let mut failure = Box::new(Failure::from(error));
                failure.call = call.to_string().into();
                Error::with_token(failure, Err(error), None)
            })?,
        };
        let mut machine = Machine::new(call, settings, options, from, seed);
        if let Some(deadline) = per_call.deadline_at {
            machine.limit_deadline(deadline - began);
        }
        Ok(Self {
            peers: (config.shared.as_deref()).map(|it| it.join(&machine, is_resumed, seed, began)),
            clock: Clock::new(began, machine.now()),
            machine,
            transport,
            config,
            per_call,
            now: began,
            rest: None,
            transport_error: None,
            long_poll: None,
            last_reason: None,
            is_ready: false,
            stage: Stage::Idle,
            heartbeat: None,
        })
    }

    pub(crate) async fn run(&mut self) -> Delivery<T::Body> {
        self.tick();

        // The block ends the span's scope, so that a call that is not logged does not carry it.
        {
            let span = trace::span(self.machine.call());
            if !span.is_disabled() || self.per_call.cancel.is_some() {
                return Box::pin(self.drive_watched(span)).await;
            }
        }
        self.drive().await
    }

    async fn drive(&mut self) -> Delivery<T::Body> {
        let mut input = InputKind::Wake;
        loop {
            input = match self.handle(input) {
                Action::Send(ref mut request) => self.send(request).await?,
                Action::Wait(wait) => self.wait(wait).await,
                Action::Ask(refusal) => Box::pin(self.find_cause(refusal)).await,
                Action::Finish(ending) => return self.finish(ending),
            };
        }
    }

    /// Gives the machine an input, and tells the hooks and the other calls what it showed.
    fn handle(&mut self, kind: InputKind) -> Action {
        self.stage = Stage::Idle;
        let resources = self.machine.resources();
        let hints = self
            .peers
            .as_ref()
            .map(|it| it.hints(&resources, &kind, self.now));
        let mut hints = hints.unwrap_or_default();
        hints.follows_failure |= self.per_call.follows_failure;
        let (now, is_response) = (self.moment(), matches!(kind, InputKind::Response { .. }));
        let Output { action, event } = self.machine.handle(Input { now, hints, kind });
        if matches!(event, Some(Event::Accepted)) {
            if let Some(writer) = self.peers.as_ref().and_then(|it| it.writer.as_ref())
                && let Some(operation) = self.machine.operation_key()
            {
                writer.on_accepted(operation);
            }
            self.notify(Reason::Accepted, now, None);
        }
        if let (Some(Event::NoLongPolls), Some(shared)) = (event, &self.config.shared) {
            (shared.long_polls).record_unsupported(self.machine.call().url, self.now);
        }
        let next = match &action {
            Action::Wait(wait) if event.is_some() => Some(self.next(wait)),
            Action::Send(request) if event.is_some() => Some(self.next(&self.wait_before(request))),
            _ => None,
        };
        if let Some(peers) = &mut self.peers {
            if is_response {
                peers.pacer.on_classified(event, self.now);
            }
            peers.observe(&resources, (event, &action), next, self.now);
        }
        if !matches!(action, Action::Finish(_) | Action::Ask(_)) {
            self.rest = None;
        }
        action
    }

    /// Reads the clock.
    fn tick(&mut self) {
        self.now = Instant::now();
    }

    /// When the clock was last read, on the call's timeline.
    fn moment(&self) -> Moment {
        self.clock.moment(self.now)
    }

    fn notify(&mut self, reason: Reason, until: Moment, awaited_call: Option<&str>) {
        let progress = progress(&self.machine, reason, until, awaited_call);
        trace::progress(&progress, self.last_reason.replace(reason));
        if let Some(heartbeat) = &self.heartbeat {
            heartbeat.record(&progress);
        }
        for hook in [&self.config.hook, &self.per_call.hook]
            .into_iter()
            .flatten()
        {
            hook(&progress);
        }
    }
}
