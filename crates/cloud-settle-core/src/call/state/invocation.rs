//! What every phase works with.

use std::time::Duration;

use http::{Method, StatusCode};
use url::Position;

use super::{Delay, History, Kept, Phase, Retries, Timer, TimerState, Transition, Watch};
use crate::call::event::Event;
use crate::classify::{Classification, ErrorSummary};
use crate::clouds::{Conventions, Idempotence, writes::Precondition};
use crate::http::{
    CloudError, Link, MAX_SHOWN_URL, Payload, Response, TransportError, has_secret, one_line,
};
use crate::model::{Class, Goal, Mode, Moment, Reason, Status};
use crate::protocols::{Context, Operation};
use crate::readiness::ExpectedRead;
use crate::readiness::retention::LookUp;

/// One invocation of a call: from its start or its resume token, to its end or its next token.
pub(crate) struct Invocation<'a> {
    pub(crate) cx: Context<'a>,
    pub(crate) conventions: &'static dyn Conventions,
    pub(crate) idempotence: Idempotence,
    pub(crate) check: LastCheck,
    /// A streaming body has been sent, and cannot be sent again.
    pub(crate) is_body_spent: bool,
    pub(crate) timer: Timer<'a>,
    pub(crate) retries: Retries,
    pub(crate) history: History,
    pub(crate) kept: Kept,
    /// When the request whose response is being read was sent.
    pub(crate) sent_at: Moment,
    /// What that response tells the other calls.
    pub(crate) event: Option<Event>,
}

/// The read of the target that has allowed the next attempt.
#[derive(Default)]
pub(crate) struct LastCheck {
    /// That attempt needs no further read.
    pub(crate) is_done: bool,
    pub(crate) at: Option<Moment>,
    /// The read grew too old while the attempt waited for its turn, and has been made again.
    pub(crate) is_repeated: bool,
    /// What holds the attempt to the version which the read showed.
    pub(crate) guard: Option<Precondition>,
}

/// Where a call stands. Another machine can carry on from it.
#[derive(Clone, Debug, Default)]
pub struct Checkpoint {
    pub(crate) now: Moment,
    pub(crate) phase: Phase,
    pub(crate) timer: TimerState,
    pub(crate) retries: Retries,
    pub(crate) history: History,
}

impl<'a> Invocation<'a> {
    /// What the call awaits beyond its operation. The retry-only preset awaits nothing.
    pub(crate) fn goal(&self) -> Option<&'a Goal> {
        match &self.cx.options.until {
            _ if self.cx.settings.mode == Some(Mode::RetryOnly) => Some(&Goal::Done),
            Some(until) => Some(&until.0),
            None if self.is_create() => Some(&Goal::Ready),
            None if !self.verifies_unasked() => None,
            None if self.cx.deletes() => Some(&Goal::Gone),
            None => Some(&Goal::Ready),
        }
    }

    /// Whether the goal comes from the client's setting rather than from the call. Such a wait
    /// does not fail a write merely because its resource cannot be read.
    pub(crate) fn verifies_unasked(&self) -> bool {
        let Context {
            settings,
            options,
            call,
            ..
        } = &self.cx;
        let is_upload = || {
            !matches!(call.bytes().trim_ascii_start(), [] | [b'{', ..])
                || matches!(call.body, Payload::Stream)
        };
        settings.verify_writes
            && options.until.is_none()
            && !self.is_create()
            && self.cx.is_write()
            && !self.cx.is_download
            && !is_upload()
    }

    /// Whether the deadline leaves no time for a request after the last one.
    pub(crate) fn is_final_request(&self) -> bool {
        self.timer.now() >= self.timer.final_request_at() && !self.cx.options.no_wait
    }

    /// Keeps what a write's own response shows and a later read may not.
    pub(crate) fn record_write_response(&mut self, response: &Response) {
        let awaits_ready = matches!(self.goal(), Some(Goal::Ready));
        if awaits_ready {
            let written = self.cx.edit();
            self.history.expected_read = ExpectedRead::of(&self.cx.call, &written, response);
        }
        if has_secret(response.json()) || (awaits_ready && self.cx.call.is_action()) {
            self.kept.keep_write_response(response);
        }
    }

    pub(crate) fn returns_operation(&self) -> bool {
        self.cx.options.returns_operation || self.cx.settings.returns_operation
    }

    /// Whether the call waits for a state of the resource.
    pub(crate) fn awaits_state(&self) -> bool {
        !matches!(self.goal(), None | Some(Goal::Done))
    }

    pub(crate) fn checkpoint(&self, phase: &Phase) -> Checkpoint {
        Checkpoint {
            now: self.timer.now(),
            phase: phase.clone(),
            timer: self.timer.state().clone(),
            retries: self.retries.clone(),
            history: self.history.clone(),
        }
    }

    /// The URL of the call's operation, fit to print. A resource that is its own monitor has none.
    pub(crate) fn operation(&self, phase: &Phase) -> Option<Box<str>> {
        let (Phase::Poll(poll) | Phase::Vanished(poll)) = phase else {
            return self.kept.last_operation.clone();
        };
        let (link, own) = (&poll.operation.sources().first()?.link, &self.cx.call);
        let url = link.url(own, &self.cx.settings.trusted).ok();
        let url = url.filter(|_| !link.is_resource_of(own))?;
        let place = &url[Position::BeforeHost..Position::AfterPath];
        Some(one_line(
            &format!("{}://{place}", url.scheme()),
            MAX_SHOWN_URL,
        ))
    }

    /// Goes on to the next attempt after `delay`, or else once `blocker` has ended.
    pub(crate) fn back_off(&mut self, delay: Duration, blocker: Option<Operation>) -> Transition {
        let Some(blocker) = blocker else {
            return Transition::Enter(Phase::Send, Delay(delay, Reason::Retrying));
        };
        let resend_at = self.timer.now() + delay;
        self.timer.start_polling();
        let phase = Phase::Watch(Box::new(Watch { blocker, resend_at }));
        Transition::Enter(phase, self.timer.next_poll(Reason::Blocked))
    }

    /// Goes on from a read of the target to the attempt that it allows.
    pub(crate) fn send_now(&mut self) -> Transition {
        (self.check.is_done, self.check.at) = (true, Some(self.timer.now()));
        self.timer.end_grace();
        self.timer.clear_retry_after();
        self.history.read_error = None;
        self.history.status = Default::default();
        // An attempt whose read was made again keeps the time that a rate limit gave it.
        let reason = match self.timer.state().reason {
            Reason::Paced if self.retries.is_in_doubt() => Reason::Paced,
            _ => Reason::Retrying,
        };
        Transition::Enter(Phase::Send, Delay::none(reason))
    }

    /// Goes on to a read that follows the work's success. `polled` is the URL that reported it.
    pub(crate) fn read_next(&mut self, phase: Phase, polled: Option<&Link>) -> Transition {
        // A finished operation's `Retry-After` is about its own URL, and is often a leftover.
        let next = phase.follow_up(&self.cx).map(|(_, link)| link);
        if polled.zip(next).is_some_and(|(a, b)| !a.has_same_path(&b)) {
            self.timer.clear_retry_after();
        }
        self.timer.start_polling();
        // The hook must get a token for a write that finished at once, too.
        self.event.get_or_insert(Event::Accepted);
        Transition::Enter(phase, Delay::none(Reason::Awaiting))
    }

    /// The search for the record of what the call has deleted, if the call is to make one.
    /// `status` is that of the delete's own response.
    pub(crate) fn search_phase(&self, status: Option<StatusCode>) -> Option<Phase> {
        let call = &self.cx.call;
        let is_set =
            |name| (call.parameter(name)).is_some_and(|it| it.eq_ignore_ascii_case("true"));
        if !call.is_delete() || is_set("force") || matches!(self.goal(), Some(Goal::Done)) {
            return None;
        }
        let was_absent = status == Some(StatusCode::NOT_FOUND);
        let retention = self.cx.retention().filter(|it| {
            it.look_up == LookUp::Always || (it.look_up == LookUp::IfAbsent && was_absent)
        })?;
        let first = Link::new(call, &retention.record.first_url(call)?);
        Some(Phase::Search(Box::new(first)))
    }

    pub(crate) fn set_status(&mut self, status: Status) {
        self.history.status = status.printable(&self.cx.call);
    }

    /// Classifies and records an error of the call itself, or of its operation.
    pub(crate) fn record_refusal(
        &mut self,
        error: &CloudError,
        transport_error: Option<TransportError>,
    ) -> Classification<'a> {
        let (classification, summary) = self.summarise(error, transport_error);
        self.history.record_refusal(summary);
        self.retries.patience.stop(self.timer.now());
        classification
    }

    /// Classifies and records the error of a poll or another read.
    pub(crate) fn record_failed_read(
        &mut self,
        error: &CloudError,
        transport_error: Option<TransportError>,
    ) -> Classification<'a> {
        let (classification, summary) = self.summarise(error, transport_error);
        self.history.record_read_error(summary);
        if classification.class == Class::Throttled {
            self.event = Some(self.throttled(&Method::GET, error));
        }
        classification
    }

    /// Classifies an error, and keeps to any wait that its body asks for.
    fn summarise(
        &mut self,
        error: &CloudError,
        transport_error: Option<TransportError>,
    ) -> (Classification<'a>, ErrorSummary) {
        self.timer.record_retry_delay(error.retry_delay);
        let found = self.cx.classify(error, transport_error);
        let summary = ErrorSummary::new(&self.cx.call, error, &found);
        (found, summary)
    }

    /// Records a read with an error status, and tells whether time alone may mend it.
    pub(crate) fn is_transient(&mut self, read: &Response) -> bool {
        self.timer.record_retry_after(read);
        let error = self.cx.parse_error(read);
        // Some services throttle with 403, so the rules are asked as well as the status.
        self.record_failed_read(&error, None).is_transient() || read.is_outage()
    }

    /// Says which rate limit a request with this method has hit.
    pub(crate) fn throttled(&self, method: &Method, error: &CloudError) -> Event {
        let bucket = self.conventions.bucket(&self.cx.call, method);
        let emptied = bucket.filter(|(_, bucket)| {
            (error.codes.iter()).any(|code| code.eq_ignore_ascii_case(bucket.empty_code))
        });
        Event::Throttled { emptied }
    }
}
