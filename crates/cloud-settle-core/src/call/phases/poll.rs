//! The phase in which the call's own operation is polled.
//!
//! A poll that fails never sends the write again. Only the operation's own failure can.

use http::StatusCode;

use crate::call::decide::{self, goal};
use crate::call::event::Event;
use crate::call::state::{Delay, Invocation, Phase, Poll, Transition};
use crate::http::Response;
use crate::model::{Reason, Status, times};
use crate::protocols::{End, FinalResult, PollResult};
use crate::readiness::compare::Shown;

impl Poll {
    pub(super) fn on_response(
        &mut self,
        call: &mut Invocation<'_>,
        poll: Box<Response>,
    ) -> Transition {
        call.timer.record_retry_after(&poll);
        let may_pass = !poll.status().is_success() && call.is_transient(&poll);
        // A 5xx from `Location` may be the operation's own result, so a run of those is bounded.
        let may_be_result = poll.status().is_server_error()
            && self.operation.source().protocol.may_end_in_server_error();
        let since = self.server_errors_since.take().unwrap_or(call.sent_at);
        if may_be_result && call.timer.now() >= since + times::LONGEST_SERVER_ERRORS {
            return self.fall_back(call);
        }
        self.server_errors_since = may_be_result.then_some(since);
        if poll.is_outage() {
            return self.retry(call);
        }
        let (_, polled) = self.operation.next_poll(&call.cx.call);
        match self.operation.read(&call.cx, &poll) {
            PollResult::Running(status) => self.on_running(call, status),
            PollResult::Moved => Transition::Stay(Delay::none(Reason::Running)),
            // A read of the resource can lag and show how an earlier write ended. A new resource
            // has had no earlier write.
            PollResult::Ended(end @ (End::Failed(..) | End::Done(_)))
                if polled.has_path_of(&call.cx.call)
                    && self.operation.accepted != StatusCode::CREATED
                    && goal::may_show_earlier_write(
                        call,
                        &poll,
                        matches!(end, End::Failed(..)),
                    ) =>
            {
                self.on_running(call, Status::default())
            }
            PollResult::Ended(End::Done(_))
                if polled.has_path_of(&call.cx.call)
                    && call.timer.hints().is_overtaken
                    && call.cx.edit().shown_by(poll.json()) == Shown::Differs =>
            {
                Transition::unknown(
                    "a later write of this client replaced the resource before a read showed how this one ended",
                )
            }
            PollResult::Ended(end) => {
                let end = match end {
                    End::Done(_) if self.operation.is_nested => {
                        End::Done(FinalResult::FirstResponse)
                    }
                    end => end,
                };
                let went_well = matches!(end, End::Done(_) | End::Deleted(_));
                let took = went_well.then(|| self.last_running - call.timer.state().since);
                call.event = Some(Event::Ended { took });
                call.history.read_error = None;
                call.history.status = Default::default();
                decide::on_end(call, end, poll, Some(polled))
            }
            PollResult::Unreadable | PollResult::Refused if may_pass => self.retry(call),
            PollResult::Unreadable => match call.timer.within_grace(Reason::ReadFailed) {
                Some(delay) => Transition::Stay(delay),
                None if self.has_lost_its_resource(call, &poll) => {
                    call.history.read_error = None;
                    super::create::left_nothing(call)
                }
                None => self.fall_back(call),
            },
            PollResult::Unchanged => match call.timer.within_grace(Reason::Running) {
                Some(delay) => Transition::Stay(delay),
                None => decide::on_end(call, End::Unconfirmed, poll, Some(polled)),
            },
            PollResult::Refused | PollResult::Unusable => self.fall_back(call),
        }
    }

    /// Polls again after a transient failure.
    pub(super) fn retry(&mut self, call: &mut Invocation<'_>) -> Transition {
        self.operation.probe = None;
        Transition::Stay(call.timer.retry_read())
    }

    fn on_running(&mut self, call: &mut Invocation<'_>, status: Status) -> Transition {
        self.last_running = call.sent_at;
        call.timer.end_grace();
        call.history.read_error = None;
        if status != Status::default() {
            call.set_status(status);
        }
        Transition::Stay(self.next_delay(call))
    }

    pub(super) fn next_delay(&self, call: &mut Invocation<'_>) -> Delay {
        if self.operation.source().protocol.polls_do_the_work() {
            Delay(times::STEP_GAP, Reason::Running)
        } else {
            call.timer.next_poll(Reason::Running)
        }
    }

    fn fall_back(&mut self, call: &mut Invocation<'_>) -> Transition {
        call.timer.end_grace();
        if self.operation.fall_back() {
            Transition::Stay(Delay::none(Reason::ReadFailed))
        } else if self.may_read_target(call) {
            call.timer.clear_retry_after();
            Transition::Enter(
                Phase::Vanished(Box::new(self.clone())),
                Delay::none(Reason::ReadFailed),
            )
        } else {
            Transition::unknown(super::vanished::UNREADABLE)
        }
    }

    /// Whether a create is polled by reading its resource, which reads have found and now do not.
    /// In its first minute, that may be a read that lags.
    fn has_lost_its_resource(&self, call: &Invocation<'_>, poll: &Response) -> bool {
        call.is_create()
            && poll.status() == StatusCode::NOT_FOUND
            && self.operation.source().link.has_path_of(&call.cx.call)
            && self.last_running > call.timer.state().since
            && !goal::is_within_final_state_lag(call)
    }

    /// Whether the call has a target that has not been polled already.
    fn may_read_target(&self, call: &Invocation<'_>) -> bool {
        let mut sources = self.operation.sources().iter();
        !sources.any(|it| it.link.has_path_of(&call.cx.call)) && call.target().is_some()
    }
}
