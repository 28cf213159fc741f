//! The state machine for one call. It names no cloud.
//!
//! Each phase of [`state::Phase`] has a file that says what its answers lead to.

mod confirm;
mod ending;
mod fetch;
mod poll;
mod resend;
mod send;
mod sharing;
mod state;
mod timing;

use std::fmt;
use std::time::Duration;

use http::response::Parts;
use url::Url;

pub use self::ending::{Finished, Reply};
pub use self::sharing::Event;
use self::state::Phase;
pub(crate) use self::state::{State, is_default};
use crate::cloud::Context;
use crate::failure::Breach;
use crate::options::Goal;
use crate::schedule::Cursor;
use crate::wire::{Complaint, Content, Held, Link, RequestIds, may_be_json};
use crate::{
    Answer, Call, Failure, Half, Moment, Options, Payload, Progress, Reason, ResumeToken, Settings,
    TokenError,
};

/// Thirty years: as good as for ever, and within what any clock can add.
const LONGEST_DEADLINE: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// What the driver is to do next.
#[derive(Debug)]
pub enum Action {
    /// Send the call itself.
    Send,
    /// GET this URL, with the call's credentials.
    Read(Url),
    /// Sleep until then, and call [`Machine::wake`].
    Wait(Moment),
    /// The call is over.
    Finish(Result<Finished, Box<Failure>>),
}

/// The ways in which a request can get no usable answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It never left.
    NotSent,
    /// It may have arrived.
    Lost,
    /// A client beneath us followed a redirect, so the answer is to some other request.
    Redirected,
}

/// One invocation of one call.
pub struct Machine<'a> {
    cx: Context<'a>,
    state: State,
    now: Moment,
    began: Moment,
    deadline: Moment,
    /// When the request in flight, or the last one, was sent.
    sent_at: Moment,
    /// The answer to hand back if no better comes.
    held: Option<Box<Held>>,
    /// A stream has been sent in this invocation, and cannot be again.
    body_spent: bool,
    request_ids: RequestIds,
    hints: sharing::Hints,
    event: Option<Event>,
    resend_cursor: Cursor,
    poll_cursor: Cursor,
    rng: fastrand::Rng,
}

impl<'a> Machine<'a> {
    /// Sets a call up. [`Self::start`] gives the first action.
    #[inline]
    pub fn new(call: Call<'a>, settings: &'a Settings, options: &'a Options, seed: u64) -> Self {
        Self {
            cx: Context::new(call, settings, options),
            state: State::default(),
            now: Moment::START,
            began: Moment::START,
            deadline: Moment::START,
            sent_at: Moment::START,
            held: None,
            body_spent: false,
            request_ids: RequestIds::default(),
            hints: Default::default(),
            event: None,
            resend_cursor: Cursor::default(),
            poll_cursor: Cursor::default(),
            rng: fastrand::Rng::with_seed(seed),
        }
    }

    /// The first action, from the resume token if there is one. The front has already `spent`
    /// some of the deadline.
    pub fn start(&mut self, spent: Duration) -> Action {
        let Context {
            settings, options, ..
        } = self.cx;
        match options.resume.as_ref().map(|token| resume(&self.cx, token)) {
            Some(Ok(resumed)) => {
                (self.state, self.began) = resumed;
                let status = std::mem::take(&mut self.state.status);
                self.set_status(status);
            }
            Some(Err(error)) => {
                let call = self.cx.call.to_string().into();
                return Action::Finish(Err(Box::new(Failure {
                    call,
                    ..error.into()
                })));
            }
            None => {}
        }
        let deadline = options.deadline.unwrap_or(settings.deadline);
        self.deadline = self.began.within(deadline.min(LONGEST_DEADLINE));
        self.wake(self.began + spent)
    }

    /// When this invocation began, which for a resumed call is not the start.
    pub fn began(&self) -> Moment {
        self.began
    }

    /// The time as last told.
    pub fn now(&self) -> Moment {
        self.now
    }

    /// When this invocation must be over.
    pub fn deadline(&self) -> Moment {
        self.deadline
    }

    /// The next action, now that a wait has ended.
    pub fn wake(&mut self, now: Moment) -> Action {
        self.now = now;
        self.proceed()
    }

    /// Takes note that the request of the last action leaves now. Gives the time at which to stop
    /// waiting for its answer.
    pub fn on_sent(&mut self, now: Moment) -> Moment {
        (self.now, self.sent_at) = (now, now);
        let settings = self.cx.settings;
        let is_call = matches!(self.state.phase, Phase::Send);
        let count = if is_call {
            &mut self.state.attempts
        } else {
            &mut self.state.polls
        };
        *count = count.saturating_add(1);
        self.body_spent |= is_call && matches!(self.cx.call.body, Payload::Stream);

        let is_upload = match self.cx.call.body {
            Payload::Bytes(bytes) => bytes.len() > settings.max_body,
            Payload::Stream => true,
        };
        // Under the poll-only preset a retry layer inside may be doing the waiting.
        if is_call && (is_upload || settings.half == Some(Half::Poll)) {
            self.deadline
        } else {
            self.deadline.min(now + settings.attempt_timeout)
        }
    }

    /// Whether the body under this head is to be buffered, up to the cap, or left to stream.
    pub fn wants_body(&self, head: &Parts) -> bool {
        let Context { call, dialect, .. } = &self.cx;
        let is_inspected = || {
            let has_markers = !self.cx.settings.markers.is_empty();
            (has_markers && may_be_json(&head.headers))
                || matches!(self.goal(), Some(Goal::Ready | Goal::Custom(_)))
        };
        !head.status.is_success()
            || match &self.state.phase {
                Phase::Send => dialect.buffers(call, head) || is_inspected(),
                // The result of an action may be a download.
                Phase::Fetch { .. } => may_be_json(&head.headers),
                _ => true,
            }
    }

    /// The next action, given the answer to the last.
    pub fn on_answer(&mut self, answer: Box<Answer>, now: Moment) -> Action {
        self.now = now;
        let is_attempt = matches!(self.state.phase, Phase::Send);
        let names = self.cx.dialect.request_id_headers();
        self.request_ids
            .note(&answer.head.headers, names, is_attempt);
        // Half an answer to a read is none. To a write, its status still tells what happened.
        if answer.content == Content::CutOff && !(is_attempt && self.cx.is_write()) {
            return self.on_fault(Fault::Lost, now);
        }
        match self.state.phase {
            Phase::Send => self.on_call_answer(answer),
            Phase::Check => self.on_target(&answer),
            Phase::Watch { .. } => self.on_blocker(Some(&answer)),
            Phase::Poll(_) => self.on_poll(answer),
            Phase::Fetch { .. } => self.on_result(answer),
            Phase::Confirm(_) => self.on_resource(answer),
        }
    }

    /// The next action, given an answer that came by way of a redirect. It proves nothing, but a
    /// caller who only reads may still want it.
    pub fn on_stray_answer(&mut self, answer: Box<Answer>, now: Moment) -> Action {
        self.now = now;
        let is_plain_read = matches!(self.state.phase, Phase::Send)
            && !self.cx.is_write()
            && matches!(self.goal(), None | Some(Goal::Done));
        if is_plain_read {
            self.hand_back_stray(answer)
        } else {
            self.on_fault(Fault::Redirected, now)
        }
    }

    /// The next action, given that the last got no usable answer.
    pub fn on_fault(&mut self, fault: Fault, now: Moment) -> Action {
        self.now = now;
        match (&self.state.phase, fault) {
            (Phase::Watch { .. }, _) => self.on_blocker(None),
            (Phase::Fetch { .. }, Fault::Redirected) => self.give_up_on_result(),
            (_, Fault::Redirected) => self.on_redirect(),
            (Phase::Send, _) => self.on_refusal(&Complaint::default(), Some(fault), None),
            _ => {
                self.note_read_error(&Complaint::default(), Some(fault));
                match self.state.phase {
                    Phase::Fetch { .. } => self.fetch_again(),
                    Phase::Confirm(_) => self.confirm_again(),
                    _ => self.read_again(),
                }
            }
        }
    }

    /// What to tell the progress hook of a wait that ends at `until`. Without a reason, it is the
    /// wait that the machine asked for.
    pub fn progress(&self, reason: Option<Reason>, until: Moment) -> Progress<'_> {
        Progress {
            machine: self,
            reason: reason.unwrap_or(self.state.reason),
            wait: until - self.now,
        }
    }

    /// Whether the request last sent is all that the call has ever sent.
    pub fn is_first_attempt(&self) -> bool {
        (self.state.attempts, self.state.polls) == (1, 0)
    }

    /// The call that this follows.
    pub fn call(&self) -> &Call<'a> {
        &self.cx.call
    }

    pub(crate) fn state(&self) -> &State {
        &self.state
    }

    pub(crate) fn request_ids(&self) -> &RequestIds {
        &self.request_ids
    }

    pub(crate) fn token(&self) -> ResumeToken {
        ResumeToken::seal(&self.cx.call, &self.state, self.now, self.cx.wall_clock())
    }

    /// What the caller awaits beyond the operation. The retry-only half awaits nothing.
    fn goal(&self) -> Option<&'a Goal> {
        match self.cx.settings.half {
            Some(Half::Retry) => Some(&Goal::Done),
            _ => self.cx.options.until.as_ref().map(|until| &until.0),
        }
    }

    /// Makes the present phase's request.
    fn request(&mut self) -> Action {
        let link = next_link(&self.cx, &self.state.phase);
        match link.map(|link| link.url(&self.cx.call, &self.cx.settings.trusted)) {
            None => Action::Send,
            Some(Ok(url)) => Action::Read(url),
            Some(Err(breach)) => self.broken(breach),
        }
    }

    fn elapsed(&self) -> Duration {
        self.now - Moment::START
    }
}

/// What a phase reads, unless it sends the call.
fn next_link(cx: &Context<'_>, phase: &Phase) -> Option<Link> {
    match phase {
        Phase::Send => None,
        Phase::Check => Some(cx.dialect.resource(cx)),
        Phase::Watch { blocker, .. } => Some(blocker.link(cx)),
        Phase::Poll(operation) => Some(operation.link(cx)),
        Phase::Fetch { result: link, .. } | Phase::Confirm(link) => Some(link.clone()),
    }
}

#[cold]
fn resume(cx: &Context<'_>, token: &ResumeToken) -> Result<(State, Moment), TokenError> {
    let (state, now) = token.open(&cx.call, cx.wall_clock())?;
    match next_link(cx, &state.phase).map(|link| link.url(&cx.call, &cx.settings.trusted)) {
        Some(Err(Breach::ForeignOrigin)) => Err(TokenError::ForeignOrigin),
        Some(Err(_)) => Err(TokenError::Edited),
        _ => Ok((state, now)),
    }
}

impl fmt::Debug for Machine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine")
            .field("call", &self.cx.call)
            .field("state", &self.state)
            .finish_non_exhaustive()
    }
}
