//! The phase in which a resource is read after a write, to confirm a delete or to await a state.

use http::StatusCode;

use crate::call::decide::completion;
use crate::call::decide::goal::{self, Finding, is_lag_over};
use crate::call::state::{Confirm, Effect, Invocation, Transition};
use crate::http::{Response, json};
use crate::model::{Caveat, Goal, Outcome, Reason};
use crate::readiness::{ResourceState, words};

/// The first words of actions after which a resource should not be at rest.
#[rustfmt::skip]
const STARTING: [&str; 6] = ["start", "restart", "resume", "enable", "activate", "register"];
/// Actions after which a resource should not be running.
const STOPPING: [&str; 5] = ["stop", "pause", "suspend", "disable", "deactivate"];

impl Confirm {
    pub(super) fn on_response(
        &mut self,
        call: &mut Invocation<'_>,
        read: Box<Response>,
    ) -> Transition {
        call.timer.record_retry_after(&read);
        let finding = if read.status().is_success() || call.cx.is_absent(&read) {
            call.history.read_error = None;
            goal::examine(
                call,
                &self.resource,
                &read,
                call.goal().unwrap_or(&Goal::Gone),
            )
        } else if call.is_transient(&read) {
            return self.retry(call);
        } else if call.cx.deletes() && (call.cx.tables.hides_absence)(&call.cx.parse_error(&read)) {
            Finding::Met(Outcome::Gone)
        } else {
            self.agreeing_reads = 0;
            return self.on_refused(call, read.status());
        };
        let finding = match call.goal() {
            Some(Goal::Ready) => self.allow_for_the_write(call, finding, &read),
            _ => finding,
        };
        let agreeing_before = std::mem::take(&mut self.agreeing_reads);
        match finding {
            Finding::Met(outcome) => {
                self.agreeing_reads = agreeing_before.saturating_add(1);
                completion::after_agreeing_read(self, call, outcome, read)
            }
            Finding::Failed => {
                call.retries.record_effect(Effect::Yes);
                let why = if is_at_rest(call) {
                    goal::AT_REST
                } else {
                    goal::FAILED
                };
                goal::fail(call, &read, why)
            }
            Finding::Unreadable(_) => self.within_grace(call, Reason::ReadFailed),
            Finding::Absent | Finding::NotYet(_) if self.is_worth_waiting(call, &finding) => {
                call.timer.end_grace();
                Transition::Stay(call.timer.next_poll(Reason::Awaiting))
            }
            Finding::Absent | Finding::NotYet(_) => self.within_grace(call, Reason::Awaiting),
        }
    }

    /// Corrects what a read says of readiness by what the write asked for.
    fn allow_for_the_write(
        &self,
        call: &mut Invocation<'_>,
        finding: Finding,
        read: &Response,
    ) -> Finding {
        let (not_yet, met) = (
            Finding::NotYet(ResourceState::Running),
            Finding::Met(Outcome::Succeeded),
        );
        let is_start = STARTING.contains(&&*call.cx.call.action_verb());
        let is_doubtful = match finding {
            Finding::Failed if was_asked_for(call) => return met,
            Finding::Failed if goal::may_show_earlier_write(call, read, true) => return not_yet,
            Finding::NotYet(ResourceState::AtRest) if !call.cx.is_write() => {
                return Finding::Failed;
            }
            Finding::NotYet(ResourceState::AtRest) if is_start => {
                return if is_lag_over(call) {
                    Finding::Failed
                } else {
                    not_yet
                };
            }
            Finding::NotYet(ResourceState::PerhapsReady) if !self.follows_operation => true,
            Finding::Met(Outcome::Succeeded) if has_yet_to_stop(call) => true,
            // Some types are made in a resting state, and an action such as `stop` asks for one.
            Finding::Met(Outcome::Succeeded)
            | Finding::NotYet(ResourceState::AtRest | ResourceState::PerhapsReady) => call
                .history
                .expected_read
                .is_missing_from(&call.cx.edit(), read.json()),
            other => return other,
        };
        if is_doubtful && !is_lag_over(call) && !call.is_final_request() {
            return not_yet;
        }
        if is_doubtful {
            call.history.add_caveat(Caveat::Unconfirmed);
        }
        met
    }

    /// A wait that nobody asked for goes on past its grace period only while the resource says
    /// that work is under way.
    fn is_worth_waiting(&self, call: &Invocation<'_>, finding: &Finding) -> bool {
        let is_singleton = call.cx.deletes() && call.cx.call.resource_path().is_singleton();
        match finding {
            // Reads do not lag for this long, so the write has made nothing that can be read.
            Finding::Absent if call.cx.is_write() && is_lag_over(call) => false,
            _ if is_singleton && matches!(call.goal(), Some(Goal::Gone)) => {
                call.history.status.is_deleting()
            }
            _ if call.awaits_state() && !call.verifies_unasked() => true,
            _ if call.cx.deletes() => call.history.status.is_deleting(),
            _ => matches!(finding, Finding::NotYet(ResourceState::Running)),
        }
    }

    pub(super) fn on_refused(&self, call: &mut Invocation<'_>, status: StatusCode) -> Transition {
        match status {
            StatusCode::FORBIDDEN if call.cx.deletes() => self.give_up(call),
            // A caller may be allowed to make what it may not read.
            StatusCode::FORBIDDEN if call.cx.options.skips_existence_check => self.give_up(call),
            // The grant that lets us read the resource may be as new as the resource.
            StatusCode::FORBIDDEN if !call.verifies_unasked() && !is_lag_over(call) => {
                Transition::Stay(call.timer.retry_read())
            }
            StatusCode::FORBIDDEN if !call.verifies_unasked() => self.give_up(call),
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
                self.within_grace(call, Reason::ReadFailed)
            }
            _ => self.give_up(call),
        }
    }

    /// Reads the resource again after a transient failure, for as long as the caller would want.
    pub(super) fn retry(&self, call: &mut Invocation<'_>) -> Transition {
        match call.goal() {
            Some(_) => Transition::Stay(call.timer.retry_read()),
            None => self.within_grace(call, Reason::ReadFailed),
        }
    }

    pub(super) fn within_grace(&self, call: &mut Invocation<'_>, reason: Reason) -> Transition {
        match call.timer.within_grace(reason) {
            Some(delay) => Transition::Stay(delay),
            None => self.give_up(call),
        }
    }

    /// The write has succeeded, and the resource will not say more.
    pub(in crate::call) fn give_up(&self, call: &mut Invocation<'_>) -> Transition {
        let history = &call.history;
        let was_in_progress = history.status.word.as_deref().map(words::word_kind)
            == Some(words::WordKind::InProgress);
        let is_denied = history
            .read_error
            .as_ref()
            .is_some_and(|it| it.status() == Some(StatusCode::FORBIDDEN));
        let is_enough = call.verifies_unasked() || (call.is_create() && is_denied);
        if !call.cx.deletes() && (!is_enough || was_in_progress) {
            return Transition::unknown("the write succeeded, but the resource cannot be read");
        }
        // This 404 followed an attempt that is in doubt, so it may stand for "retained".
        if history.held_status == Some(StatusCode::NOT_FOUND) {
            let why = "the resource is deleted, but no read shows whether it is retained";
            return Transition::unknown(why);
        }
        call.history.add_caveat(Caveat::Unconfirmed);
        completion::finish_without_read(
            self,
            call,
            self.retained
                .map_or(Outcome::Succeeded, Outcome::SoftDeleted),
        )
    }
}

fn last_word<'c>(call: &'c Invocation<'_>) -> &'c str {
    call.history.status.word.as_deref().unwrap_or_default()
}

fn is_at_rest(call: &Invocation<'_>) -> bool {
    words::word_kind(last_word(call)) == words::WordKind::AtRest
}

/// Whether the write was an action such as `stop`, and the last read shows the state before it.
fn has_yet_to_stop(call: &Invocation<'_>) -> bool {
    let (action, word) = (
        call.cx.call.action(),
        words::parts(last_word(call)).concat(),
    );
    STOPPING.iter().any(|it| it.eq_ignore_ascii_case(action))
        && matches!(&*word, "running" | "started" | "enabled" | "online")
}

/// Whether the write asked for the state that the last read showed, as a cancel does.
fn was_asked_for(call: &Invocation<'_>) -> bool {
    let (word, verb) = (last_word(call), call.cx.call.action_verb());
    let is_verbs_result =
        matches!(&words::parts(word)[..], [only] if verb.len() > 3 && only.starts_with(&verb));
    let body = call.cx.call.json().unwrap_or_default();
    let mut wishes = ["requestedState", "desiredState"]
        .iter()
        .filter_map(|it| json::text(&body, it));
    is_verbs_result || wishes.any(|wish| wish == word)
}
