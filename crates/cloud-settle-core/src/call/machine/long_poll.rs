//! A long poll: a request to an operation's `wait` method, which answers when the operation ends.
//!
//! It only saves time. Whatever goes wrong with one, the call goes on with ordinary polls.

use http::{Method, StatusCode};

use super::Machine;
use crate::call::event::Event;
use crate::call::io::Request;
use crate::call::state::{Delay, Phase, Transition};
use crate::http::{Content, OwnedRequest, Response};
use crate::model::{Reason, times};
use crate::protocols::WaitMethod;

/// Whether this invocation uses long polls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LongPoll {
    Allowed,
    /// The next request is one, or the one that is in flight.
    Next,
    /// One has failed, and another would probably fail too.
    GivenUp,
}

impl Machine<'_> {
    /// Whether the present wait may be replaced by [`InputKind::LongPoll`](crate::InputKind).
    pub fn may_long_poll(&self) -> bool {
        let (cx, timer) = (&self.call.cx, &self.call.timer);
        self.long_poll == LongPoll::Allowed
            && !cx.options.no_wait
            && cx.settings.poll_schedule.is_none()
            && timer.state().reason == Reason::Running
            && timer.state().not_before <= timer.now()
            && timer.now() + times::SHORTEST_LONG_POLL <= timer.final_request_at()
            && self.wait_method().is_some()
    }

    fn wait_method(&self) -> Option<WaitMethod> {
        let Phase::Poll(poll) = &self.phase else {
            return None;
        };
        let source = poll.operation.source();
        source.protocol.wait_method(&self.call.cx, &source.link)
    }

    /// Turns an ordinary poll into a long one, which leaves time for a last ordinary poll.
    pub(super) fn lengthen(&self, poll: &mut Request) -> Option<()> {
        let (cx, method) = (&self.call.cx, self.wait_method()?);
        let url = method.link.url(&cx.call, &cx.settings.trusted).ok()?;
        let mut request = OwnedRequest::beside(&cx.call, Method::POST, url);
        let mut left = self.call.timer.final_request_at() - self.now();
        // A caller who has shortened the attempt timeout wants no silence to last longer.
        if cx.settings.attempt_timeout < times::ATTEMPT_TIMEOUT {
            left = left.min(cx.settings.attempt_timeout);
        }
        if let Some(place) = method.timeout {
            let seconds = left.min(times::LONG_POLL).as_secs().max(1);
            place.set(&mut request, &format!("{seconds}s").into())?;
        }
        poll.follow_up = Some(Box::new(request));
        poll.timeout = left.min(times::LONG_POLL + times::LONG_POLL_MARGIN);
        Some(())
    }

    /// Reads what came of a long poll: a response from its own URL, or none.
    pub(super) fn on_long_poll(&mut self, response: Option<Box<Response>>) -> Transition {
        let call = &mut self.call;
        let was_held = call.timer.now() >= call.sent_at + times::SHORTEST_LONG_POLL;
        self.long_poll = LongPoll::GivenUp;
        match response {
            Some(it) if it.status().is_success() && it.content == Content::Whole => {
                let transition = self.on_response(it);
                if was_held || !matches!(transition, Transition::Stay(_)) {
                    self.long_poll = LongPoll::Allowed;
                } else {
                    self.call.event = Some(Event::NoLongPolls);
                }
                return transition;
            }
            Some(refusal) if !refusal.status().is_success() => {
                let may_pass =
                    refusal.status() != StatusCode::NOT_IMPLEMENTED && call.is_transient(&refusal);
                if !may_pass {
                    call.history.read_error = None;
                    call.event = Some(Event::NoLongPolls);
                }
            }
            _ => {}
        }
        Transition::Stay(match was_held {
            true => Delay::none(Reason::Running),
            false => call.timer.next_poll(Reason::Running),
        })
    }
}
