//! The one loop that runs the core's machine, for every front. It spawns no task.

mod buffer;
mod clock;
mod ending;
mod fault;
mod request;
mod trace;

use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll};

use bytes::Bytes;
use cloud_settle_core::{Action, Answer, Call, Content, Event, Machine, Moment};
use http::Response;
use http_body::Body;
use tokio::time::{Instant, sleep_until};
use tower::BoxError;
use url::Url;

pub(crate) use self::buffer::{Rejoined, Rest, buffer};
pub(crate) use self::clock::{Clock, wall_clock};
pub use self::fault::NotSent;
pub(crate) use self::fault::{causes, is_unsendable, scrub};
use crate::options::PerCall;
use crate::settle::Config;
use crate::shared::{Peers, Woken};
use crate::{Error, Reason};

/// All that a front does. It decides nothing.
pub(crate) trait Transport {
    type Body: Body<Error: Into<BoxError>> + Unpin;

    /// Whether [`Self::poll_ready`] needs to be asked.
    const HAS_BACK_PRESSURE: bool = false;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    /// Sends the call itself, or else a GET of `read` with the call's credentials.
    fn send(
        &mut self,
        read: Option<Box<Url>>,
    ) -> impl Future<Output = Result<Opened<Self::Body>, BoxError>>;
}

/// An answer's head, and its unread body.
pub(crate) type Opened<B> = (Box<Answer>, B);

#[inline]
pub(crate) fn open<B>(response: Response<B>) -> Opened<B> {
    let (head, body) = response.into_parts();
    (Answer::new(head, Bytes::new(), Content::Unread), body)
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
    /// What is left of the last answer's body. Boxed, as a call that waits has none.
    rest: Option<Box<T::Body>>,
    /// Why the last request got no whole answer.
    trouble: Option<BoxError>,
    last_reason: Option<Reason>,
}

impl<'a, T: Transport> Driver<'a, T> {
    /// Sets up a call whose deadline runs from `began`.
    #[inline]
    pub(crate) fn new(
        config: &'a Config,
        per_call: &'a PerCall,
        call: Call<'a>,
        transport: T,
        began: Instant,
    ) -> Self {
        Self {
            machine: Machine::new(call, &config.settings, &per_call.options, config.seed()),
            transport,
            config,
            per_call,
            peers: Peers::new(config.shared.as_deref(), per_call.options.no_wait),
            clock: Clock::new(began),
            now: began,
            rest: None,
            trouble: None,
            last_reason: None,
        }
    }

    pub(crate) async fn run(&mut self) -> Delivery<T::Body> {
        let span = trace::span(self.machine.call());
        if span.is_disabled() {
            return self.drive().await;
        }
        let mut call = pin!(self.drive());
        let delivery = poll_fn(|cx| span.in_scope(|| call.as_mut().poll(cx))).await;
        trace::close(&span, &delivery);
        delivery
    }

    async fn drive(&mut self) -> Delivery<T::Body> {
        let mut next = Next::Begin;
        loop {
            let action = match next {
                Next::Begin => self.begin(),
                Next::Wait(due) => self.wait(due).await,
                Next::Request(read) => self.request(read).await?,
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

    #[cfg(feature = "reqwest")]
    pub(crate) fn transport(&self) -> &T {
        &self.transport
    }

    fn begin(&mut self) -> Action {
        self.peers.advise(&mut self.machine);
        let action = self.machine.start(self.clock.since_began(self.now));
        self.clock.origin = self.machine.began();
        action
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

    /// Tells the hooks and the other calls what the last answer showed.
    fn share(&mut self) {
        let event = self.machine.take_event();
        // The usual read has nothing to tell.
        if event.is_none() && !self.machine.is_running() && self.peers.is_idle() {
            return;
        }
        if matches!(event, Some(Event::Accepted)) {
            self.notify(Some(Reason::Accepted), self.machine.now());
        }
        self.peers.observe(event, &self.machine, self.now);
    }

    #[cold]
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
}
