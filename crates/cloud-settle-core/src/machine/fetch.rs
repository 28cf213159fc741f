//! The final read. Its URL is a guess, so nothing that it answers can undo the success.

use std::time::Duration;

use http::StatusCode;

use super::{Action, Machine, state::Phase};
use crate::wire::Document;
use crate::{Answer, Caveat, Outcome, Reason};

impl Machine<'_> {
    pub(super) fn on_result(&mut self, answer: Box<Answer>) -> Action {
        self.heed(&answer);
        let status = answer.status();
        let may_lag = matches!(self.state.phase, Phase::Fetch { may_lag: true, .. });
        let may_pass = if status.is_success() {
            let is_garbled = match answer.document() {
                Document::Broken => true,
                Document::Page => may_lag,
                _ => false,
            };
            // A 202 with a state of its own is a monitor that always answers so.
            let is_early = status == StatusCode::ACCEPTED && answer.json().get("status").is_none();
            if !is_garbled && !is_early {
                return self.succeed(answer, Outcome::Succeeded);
            }
            true
        } else {
            self.is_transient(&answer) || (may_lag && status == StatusCode::NOT_FOUND)
        };
        if may_pass {
            self.fetch_again()
        } else {
            self.give_up_on_result()
        }
    }

    pub(super) fn fetch_again(&mut self) -> Action {
        let again = self.within_grace(Reason::ReadFailed);
        again.unwrap_or_else(|| self.give_up_on_result())
    }

    /// Hands back the operation's last answer, reading it again if an earlier invocation had it.
    pub(super) fn give_up_on_result(&mut self) -> Action {
        self.add_caveat(Caveat::ResultUnread);
        if self.held.is_none()
            && let Phase::Fetch { fallback, .. } = &mut self.state.phase
            && let Some(result) = fallback.take()
        {
            self.begin(Phase::Fetch {
                result,
                may_lag: false,
                fallback: None,
            });
            self.state.grace_ends = Some(self.now);
            self.state.floor = self.now;
            return self.after(Duration::ZERO, Reason::ReadFailed);
        }
        self.succeed_with_held(Outcome::Succeeded)
    }
}
