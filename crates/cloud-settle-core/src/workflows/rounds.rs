//! The rounds of a workflow. They are timed and limited by the same [`Timer`] and [`Retries`] as
//! the attempts of a single call.

use std::time::Duration;

use super::WorkflowTarget;
use crate::call::{Checkpoint, Delay, Effect, Failure, Hints, Retries, Timer};
use crate::classify::ErrorSummary;
use crate::http::Response;
use crate::model::{Caveat, Class, ErrorKind, Moment, Outcome, Reason, Repeat, Report, Verdict};
use crate::progress::Progress;

/// When a workflow's next call is due, and what its calls so far have taken.
#[derive(derive_more::Debug)]
#[debug("Rounds({report:?})")]
pub struct Rounds<'a> {
    target: WorkflowTarget<'a>,
    timer: Timer<'a>,
    retries: Retries,
    report: Report,
    /// The error of the last write, unless that worked.
    last_error: Option<ErrorSummary>,
}

impl<'a> Rounds<'a> {
    /// Carries on from `report`. The deadline is counted from the workflow's start.
    pub fn new(target: WorkflowTarget<'a>, deadline: Duration, report: Report, seed: u64) -> Self {
        let settings = target.cx.settings;
        Self {
            target,
            timer: Timer::new(Default::default(), settings, Moment::START, deadline, seed),
            retries: Retries::default(),
            report,
            last_error: None,
        }
    }

    /// The caller's request.
    pub fn target(&self) -> WorkflowTarget<'a> {
        self.target
    }

    /// Sets the time, which is counted from the workflow's start.
    pub fn advance(&mut self, elapsed: Duration) {
        (self.timer).advance(Moment::START + elapsed, Hints::default());
    }

    /// When the workflow must be over.
    pub fn deadline(&self) -> Duration {
        self.timer.deadline() - Moment::START
    }

    /// Counts a call of the kind that the caller asked for: a write, or a page of a list.
    pub fn record_attempt(&mut self, call: &Report) {
        self.report.attempts = self.report.attempts.saturating_add(call.attempts);
        self.report.polls = self.report.polls.saturating_add(call.polls);
        self.report.request_ids = call.request_ids.clone();
        self.report.operation = call.operation.clone().or(self.report.operation.take());
        call.caveats.iter().for_each(|it| self.add_caveat(*it));
    }

    /// Counts a read that was made on the way.
    pub fn record_read(&mut self, call: &Report) {
        let requests = call.attempts.saturating_add(call.polls);
        self.report.polls = self.report.polls.saturating_add(requests);
        if self.report.attempts == 0 {
            self.report.request_ids = call.request_ids.clone();
        }
    }

    /// Notes how a write ended: with this failure, or else well.
    pub fn record_write(&mut self, failure: Option<&Failure>) {
        self.retries.patience.stop(self.timer.now());
        self.last_error = failure.and_then(|it| it.error.clone());
        let Some(failure) = failure else {
            return self.record_effect(Effect::Yes);
        };
        if failure.may_have_taken_effect {
            self.add_caveat(Caveat::AnswerLost);
            match failure.is_in_doubt() {
                true => self.retries.record_doubt(self.timer.now()),
                false => self.record_effect(Effect::Maybe),
            }
        }
    }

    /// Notes what is now known of the effect of the writes so far.
    pub fn record_effect(&mut self, effect: Effect) {
        self.retries.record_effect(effect);
    }

    /// Keeps to the wait that a refusal asks for.
    pub fn record_refusal(&mut self, response: &Response) {
        self.timer.record_retry_after(response);
        (self.timer).record_retry_delay(self.target.cx.parse_error(response).retry_delay);
    }

    /// Adds a caveat, unless it is there already.
    pub fn add_caveat(&mut self, caveat: Caveat) {
        if !self.report.caveats.contains(&caveat) {
            self.report.caveats.push(caveat);
        }
    }

    /// Whether a write has taken effect, or may have.
    pub fn may_have_written(&self) -> bool {
        self.retries.effect() != Effect::No
    }

    /// Schedules the round after a failed write. Gives `false` if there is to be none.
    pub fn schedule_retry(&mut self, class: Class, verdict: Verdict) -> bool {
        let cx = &self.target.cx;
        if cx.options.repeat == Some(Repeat::Never) {
            return false;
        }
        let delay = self.retries.next_delay(class, verdict, &mut self.timer);
        let delay = delay.map(|it| Delay(it, Reason::Retrying));
        delay.map(|it| self.timer.schedule(it)).is_some()
    }

    /// Starts the patience with the last error afresh, because it is seen to be one that passes.
    pub fn renew_patience(&mut self) {
        self.retries.patience.renew(self.timer.now());
    }

    /// Begins a run of polls, whose intervals grow with its age.
    pub fn start_polling(&mut self) {
        self.timer.start_polling();
    }

    /// Whether the run of polls has lasted for `limit`, or for a quarter of the deadline.
    pub fn has_polled_for(&self, limit: Duration) -> bool {
        self.timer.now() - self.timer.state().since >= limit.min(self.timer.allowance() / 4)
    }

    /// Schedules another read of a resource that is not yet as it should be.
    pub fn schedule_poll(&mut self, reason: Reason) {
        let delay = self.timer.next_poll(reason);
        self.timer.schedule(delay);
    }

    /// Schedules another read after a damaged one. Gives `false` if they have failed for too long.
    pub fn schedule_reread(&mut self) -> bool {
        let delay = self.timer.within_grace(Reason::ReadFailed);
        delay.map(|it| self.timer.schedule(it)).is_some()
    }

    /// Ends a run of damaged reads.
    pub fn record_whole_read(&mut self) {
        self.timer.end_grace();
    }

    /// The wait before the round that was scheduled, unless that cannot begin before the deadline.
    pub fn wait(&mut self) -> Result<(Reason, Duration), Box<Failure>> {
        let latest = self.timer.final_request_at();
        self.timer.bring_forward_to(latest);
        let (timer, now, deadline) = (self.timer.state(), self.timer.now(), self.timer.deadline());
        let why = match timer.reason {
            _ if now < latest && timer.due < deadline => {
                return Ok((timer.reason, timer.due - now));
            }
            _ if now < deadline && timer.not_before >= deadline => {
                "the cloud asks for a wait that ends past the deadline"
            }
            Reason::Retrying | Reason::ReadFailed => {
                "the call did not get through before the deadline"
            }
            _ => "the resource did not reach the awaited state before the deadline",
        };
        Err(Box::new(Failure::new(ErrorKind::TimedOut, why)))
    }

    /// What to tell the progress hook of a wait between two calls.
    pub fn progress(&self, reason: Reason, wait: Duration) -> Progress<'_> {
        let mut checkpoint = Checkpoint {
            now: self.timer.now(),
            ..Checkpoint::default()
        };
        checkpoint.retries.attempts = self.report.attempts;
        checkpoint.history.refusal = self.last_error.clone().map(Box::new);
        Progress {
            cx: &self.target.cx,
            checkpoint,
            operation: self.report.operation.clone(),
            request_ids: &self.report.request_ids,
            reason,
            wait,
            awaited_call: None,
        }
    }

    /// The report so far.
    pub fn report(&self, outcome: Option<Outcome>) -> Report {
        Report {
            outcome,
            elapsed: self.timer.now() - Moment::START,
            ..self.report.clone()
        }
    }

    /// Makes one call's failure, or one between calls, the failure of the whole. It has no
    /// checkpoint, since that would be for a request that the caller has not seen.
    pub fn close(&self, failure: &Failure) -> Box<Failure> {
        let is_cut_short = matches!(
            failure.kind,
            ErrorKind::TimedOut | ErrorKind::Cancelled | ErrorKind::Unknown
        );
        let earlier = self.last_error.as_ref().filter(|_| is_cut_short);
        Box::new(Failure {
            why: failure.why.clone(),
            call: match &*failure.call {
                "" => self.target.call().to_string().into(),
                call => call.into(),
            },
            error: failure.error.as_ref().or(earlier).cloned(),
            remedies: failure.remedies,
            unreachable: failure.unreachable.clone(),
            last_state: failure.last_state.clone(),
            percent: failure.percent,
            report: self.report(None),
            write_response: failure.write_response.clone(),
            may_have_taken_effect: self.may_have_written(),
            ..Failure::new(
                self.retries
                    .kind_of_error(failure.kind, self.retries.effect()),
                "",
            )
        })
    }
}
