//! The phase in which the result is read. Its URL is a guess, so a read that fails cannot undo
//! the success. But a resource that says that it is unfinished or has failed is believed.

use http::StatusCode;

use crate::call::decide::{goal, work};
use crate::call::state::{Delay, Fetch, Invocation, Transition};
use crate::http::{Document, Response, json};
use crate::model::{Caveat, Meaning, Outcome, Reason, Status};
use crate::readiness::words::{WordKind, callers_meaning, word_kind};

impl Fetch {
    pub(super) fn on_response(
        &mut self,
        call: &mut Invocation<'_>,
        read: Box<Response>,
    ) -> Transition {
        call.timer.record_retry_after(&read);
        let status = read.status();
        if !status.is_success() {
            let is_lagging = self.is_resource && status == StatusCode::NOT_FOUND;
            return if call.is_transient(&read) || is_lagging {
                self.retry(call)
            } else {
                self.give_up(call)
            };
        }
        let is_garbled = match read.document() {
            Document::Broken => true,
            Document::Html => self.is_resource,
            _ => false,
        };
        // A 202 that has a `status` is from a monitor that always answers 202.
        let is_early = status == StatusCode::ACCEPTED && read.json().get("status").is_none();
        if is_garbled || is_early {
            return self.retry(call);
        }
        let field = call
            .cx
            .tables
            .provisioning_state
            .filter(|_| self.is_resource);
        let Some(word) = field.and_then(|field| json::text(read.json(), field)) else {
            return self.conclude(call, read);
        };
        // Some types rest in an odd word such as `Created`, so only the plain cases count.
        let is_unfinished = matches!(word_kind(word), WordKind::InProgress | WordKind::Waiting);
        call.set_status(Status::word(Some(word)));
        match callers_meaning(&call.cx.settings.words, word)
            .or(is_unfinished.then_some(Meaning::Running))
            .or_else(|| call.cx.known_meaning(word))
        {
            Some(Meaning::Failed) => goal::fail(call, &read, goal::FAILED),
            Some(Meaning::Running) => {
                call.timer.end_grace();
                call.history.read_error = None;
                Transition::Stay(call.timer.next_poll(Reason::Awaiting))
            }
            _ => self.conclude(call, read),
        }
    }

    fn conclude(&self, call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
        match self.is_resource {
            true => work::conclude(call, read, Some(&self.result)),
            false => Transition::succeed(read, Outcome::Succeeded),
        }
    }

    pub(super) fn retry(&mut self, call: &mut Invocation<'_>) -> Transition {
        match call.timer.within_grace(Reason::ReadFailed) {
            Some(delay) => Transition::Stay(delay),
            None => self.give_up(call),
        }
    }

    /// Returns the operation's last response. If an earlier invocation had that, it is read again.
    pub(super) fn give_up(&mut self, call: &mut Invocation<'_>) -> Transition {
        if call.history.status.word.is_some() && self.is_resource {
            return Transition::unknown(
                "the resource was still changing, and can no longer be read",
            );
        }
        call.history.add_caveat(Caveat::ResultUnread);
        let Some(fallback) = self.fallback.take().filter(|_| call.kept.held.is_none()) else {
            return Transition::succeed_with_held(Outcome::Succeeded);
        };
        (self.result, self.is_resource) = (fallback, false);
        call.timer.start_polling();
        call.timer.use_up_grace();
        call.timer.clear_retry_after();
        Transition::Stay(Delay::none(Reason::ReadFailed))
    }
}
