//! Whether, when and how a call that did not work is sent again. "Never twice" is kept here.

use std::time::Duration;

use http::StatusCode;

use super::{Action, Event, Fault, Machine, state::Phase};
use crate::cloud::Idempotence;
use crate::operation::{Again, End, Reading, Status};
use crate::options::Goal;
use crate::rules::{self, Ruling};
use crate::wire::Complaint;
use crate::{Answer, Caveat, Class, ErrorKind, Half, Moment, Reason, Repeat, Said, Verdict};
use crate::{schedule, soft_delete};

/// The longest that a blocker is watched between two attempts. Some hang, and block nothing.
const LONGEST_WATCH: Duration = Duration::from_secs(90);

impl<'a> Machine<'a> {
    /// The call got an error status, or no answer.
    pub(super) fn on_refusal(
        &mut self,
        complaint: &Complaint,
        fault: Option<Fault>,
        answer: Option<Box<Answer>>,
    ) -> Action {
        let ruling = self.note_refusal(complaint, fault);
        let is_doubtful = self.may_have_taken_effect(complaint, fault, &ruling);
        if is_doubtful {
            self.state.doubt.get_or_insert(self.sent_at);
            self.add_caveat(Caveat::AnswerLost);
        }
        let may_repeat =
            self.may_resend() && !(is_doubtful && self.idempotence() == Idempotence::Unsafe);
        let delay = may_repeat.then(|| self.resend_delay(&ruling)).flatten();
        self.event = Some(self.refusal_event(complaint, &ruling, delay));
        if let Some(delay) = delay {
            return self.resend_after(delay, complaint, &ruling);
        }

        if let Some(why) = self.why_unknown(&ruling, is_doubtful && !may_repeat) {
            self.keep_body(answer.as_deref());
            return self.unknown(why);
        }
        if self.state.doubt.is_some()
            && self.cx.call.is_delete()
            && self.cx.dialect.hides_absence(complaint)
        {
            self.keep_body(answer.as_deref());
            return self.unknown("an earlier attempt got no clear answer, and may have deleted it");
        }
        let is_absent = ruling.class == Class::NotFound
            && complaint.status == Some(StatusCode::NOT_FOUND)
            && (self.cx.call.is_delete() || !self.cx.is_write());
        match answer {
            Some(answer) if is_absent => self.on_absent(answer),
            Some(answer) => self.hand_back(
                answer,
                match ruling.verdict {
                    Verdict::Fail => "the cloud refused the call",
                    _ if may_repeat => "the cloud kept refusing the call",
                    _ => "the cloud refused the call, which is not to be sent again",
                },
            ),
            None if self.now >= self.deadline => self.out_of_time(),
            None if fault == Some(Fault::NotSent) => {
                self.fail(ErrorKind::Failed, "the request could not be sent")
            }
            None => self.fail(ErrorKind::Failed, "no answer came"),
        }
    }

    /// The call was accepted, and its operation failed.
    pub(super) fn on_failed_operation(
        &mut self,
        complaint: &Complaint,
        again: Again,
        answer: Box<Answer>,
    ) -> Action {
        let ruling = self.note_refusal(complaint, None);
        self.held = None;
        self.state.held_status = None;
        if matches!(again, Again::IfTargetStands | Again::UnlessDeleted) {
            let is_known = self.state.guards_target && !self.state.may_be_new;
            self.state.may_be_new = again == Again::UnlessDeleted && !is_known;
            self.state.guards_target = true;
        }
        // The same key would only give the same operation.
        let is_keyed = matches!(self.idempotence(), Idempotence::Keyed(_));
        if again != Again::Never
            && !is_keyed
            && self.may_resend()
            && let Some(delay) = self.resend_delay(&ruling)
        {
            return self.resend_after(delay, complaint, &ruling);
        }
        self.state.phase = Phase::Send;
        self.keep_body(Some(&answer));
        match self.why_unknown(&ruling, false).filter(|_| !is_keyed) {
            Some(why) => self.unknown(why),
            None if ruling.verdict != Verdict::Fail && (is_keyed || again == Again::Never) => {
                let why =
                    "the operation failed, and a repeat would only meet it or what it left behind";
                self.fail(ErrorKind::Failed, why)
            }
            None => self.fail(ErrorKind::Failed, "the operation failed"),
        }
    }

    fn note_refusal(&mut self, complaint: &Complaint, fault: Option<Fault>) -> Ruling<'a> {
        let ruling = rules::classify(&self.cx, complaint, fault);
        let said = Box::new(Said::new(&self.cx.call, complaint, &ruling));
        let replaced = self.state.refusal.replace(said);
        self.state.keep_for_timeout(replaced, fault);
        self.state.read_error = None;
        self.state.patience.stop(self.now);
        self.heed_complaint(complaint);
        ruling
    }

    pub(super) fn heed_complaint(&mut self, complaint: &Complaint) {
        let asked = self.now + complaint.retry_delay.unwrap_or_default();
        self.state.floor = self.state.floor.max(asked);
    }

    fn may_have_taken_effect(
        &self,
        complaint: &Complaint,
        fault: Option<Fault>,
        ruling: &Ruling<'_>,
    ) -> bool {
        let by_status = |status| self.cx.dialect.may_have_started(status) && !ruling.turned_away;
        self.cx.is_write()
            && (fault == Some(Fault::Lost) || complaint.status.is_some_and(by_status))
    }

    /// Why the last error is not the whole truth, if it is not.
    fn why_unknown(&self, ruling: &Ruling<'_>, cannot_repeat: bool) -> Option<&'static str> {
        self.state.doubt?;
        let was_not_heard =
            ruling.verdict != Verdict::Fail || matches!(ruling.class, Class::Denied | Class::Other);
        if cannot_repeat {
            Some("the write may have taken effect, and it is not safe to send it again")
        } else if matches!(ruling.class, Class::Stale | Class::AlreadyExists) {
            Some("an earlier attempt got no clear answer, and may be what this one collided with")
        } else if was_not_heard && self.idempotence() != Idempotence::Safe {
            Some("an attempt got no clear answer, and may have taken effect")
        } else {
            None
        }
    }

    fn may_resend(&mut self) -> bool {
        if self.body_spent {
            self.add_caveat(Caveat::SentOnce);
            return false;
        }
        // A waiter's reads are polls.
        let is_waiter = !self.cx.is_write() && !matches!(self.goal(), None | Some(Goal::Done));
        let is_forbidden = self.cx.options.repeat == Some(Repeat::Never)
            || self.cx.settings.half == Some(Half::Poll);
        is_waiter || !is_forbidden
    }

    /// The delay before the next attempt, unless the verdict, the patience or the caller's
    /// schedule allows no more.
    fn resend_delay(&mut self, ruling: &Ruling<'_>) -> Option<Duration> {
        let left = match ruling.verdict {
            Verdict::Fail => return None,
            Verdict::Wait => Duration::MAX,
            Verdict::Patient(bound) => self.state.patience.start(ruling.class, bound, self.now)?,
        };
        let taken = self.state.resends;
        self.state.resends = taken.saturating_add(1);
        let delay = match &self.cx.settings.retry_schedule {
            Some(delays) => self.resend_cursor.next(delays, taken)?,
            None => schedule::resend_delay(taken, &mut self.rng),
        };
        Some(delay.min(left.max(Duration::from_secs(1))))
    }

    fn resend_after(&mut self, delay: Duration, said: &Complaint, ruling: &Ruling<'_>) -> Action {
        let watches = ruling.class == Class::Busy && ruling.verdict == Verdict::Wait;
        let blocker = watches.then(|| self.cx.dialect.blocker(&self.cx, said));
        self.state.status = Status::default();
        match blocker.flatten() {
            Some(blocker) => {
                let resend_at = self.now + delay;
                self.begin(Phase::Watch { blocker, resend_at });
                self.poll_later(Reason::Blocked)
            }
            None => {
                self.state.phase = self.resend_phase();
                self.after(delay, Reason::Retrying)
            }
        }
    }

    pub(super) fn resend_phase(&self) -> Phase {
        if self.state.guards_target {
            Phase::Check
        } else {
            Phase::Send
        }
    }

    /// A poll of the blocking operation, or its failure.
    pub(super) fn on_blocker(&mut self, answer: Option<&Answer>) -> Action {
        let Phase::Watch { blocker, resend_at } = &mut self.state.phase else {
            return self.proceed();
        };
        let reading = answer.map(|answer| blocker.read(&self.cx, answer));
        let resend_at = *resend_at;
        if let Some(answer) = answer {
            self.heed(answer);
        }
        let delay = match reading {
            Some(Reading::Running(status)) => {
                self.set_status(status);
                let watch_ends = resend_at.max(self.state.since + LONGEST_WATCH);
                if self.now < watch_ends && self.state.floor < self.last_look() {
                    return self.poll_later(Reason::Blocked);
                }
                resend_at - self.now
            }
            // One that was over from the start explains nothing, so the back-off stands.
            Some(Reading::Ended(_)) if self.state.waits > 1 => Duration::ZERO,
            _ => resend_at - self.now,
        };
        // The blocker's `Retry-After` is about its own URL.
        self.state.floor = self.now;
        self.state.phase = self.resend_phase();
        self.after(delay, Reason::Retrying)
    }

    /// The look at an update's target. To send the update now would bring a deleted one back.
    pub(super) fn on_target(&mut self, answer: &Answer) -> Action {
        let status = answer.status();
        if !status.is_success() && self.is_transient(answer) {
            return self.read_again();
        }
        let is_readable = match status {
            StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => true,
            _ => status.is_success() && End::if_unseen(answer).is_none(),
        };
        if !is_readable && let Some(again) = self.within_grace(Reason::ReadFailed) {
            return again;
        }
        (self.state.read_error, self.state.grace_ends) = (None, None);
        if !is_readable {
            let why = "the operation failed and its target cannot be read, so it is not sent again";
            return self.fail(ErrorKind::Failed, why);
        }
        let is_absent = status == StatusCode::NOT_FOUND;
        self.state.may_be_new &= is_absent;
        if (is_absent && !self.state.may_be_new)
            || self.cx.dialect.readiness(&self.cx, answer).1.is_deleting()
            || soft_delete::in_read(&self.cx, answer).is_some()
        {
            let why = "the operation failed and its target is deleted, so it is not sent again";
            return self.fail(ErrorKind::Failed, why);
        }
        self.state.floor = self.now;
        self.state.phase = Phase::Send;
        self.after(Duration::ZERO, Reason::Retrying)
    }

    /// Whether an attempt at `due` would come too long after a doubtful one to be known as a repeat.
    pub(super) fn key_expired_by(&self, due: Moment) -> bool {
        let first = self
            .state
            .doubt
            .filter(|_| matches!(self.state.phase, Phase::Send));
        first.is_some_and(
            |first| matches!(self.idempotence(), Idempotence::Keyed(life) if due > first + life),
        )
    }

    fn refusal_event(
        &self,
        said: &Complaint,
        ruling: &Ruling<'_>,
        delay: Option<Duration>,
    ) -> Event {
        match (ruling.class, delay) {
            (Class::Busy, Some(_)) if self.cx.is_write() => Event::Busy,
            (Class::Throttled, delay) => self.throttled(said, delay.unwrap_or_default()),
            _ => Event::Refused,
        }
    }
}
