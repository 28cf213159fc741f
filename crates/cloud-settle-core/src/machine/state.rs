//! All that a call remembers. This is what a resume token holds, so every name here, and in the
//! types that it holds, is a stored format: add fields with defaults, and rename nothing.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::operation::{Operation, Status};
use crate::wire::Link;
use crate::{Caveat, Class, Fault, Moment, Reason, Said};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    pub(super) phase: Phase,
    /// When the next request is due, and why not sooner.
    pub(super) due: Moment,
    pub(super) reason: Reason,
    /// The end of the server's own wait, which nothing shortens.
    #[serde(skip_serializing_if = "Moment::is_start")]
    pub(super) floor: Moment,
    /// When the present run of polls began, and how many waits it has had.
    #[serde(skip_serializing_if = "Moment::is_start")]
    pub(super) since: Moment,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) waits: u32,
    /// When we stop trying a read that keeps failing.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) grace_ends: Option<Moment>,
    pub(crate) attempts: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) polls: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) resends: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) patience: Patience,
    /// When the first attempt whose effect is not known was sent.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) doubt: Option<Moment>,
    /// The write must not be sent again without a look at its target.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) guards_target: bool,
    /// The write may be a create, so that a target which has never been seen may be absent.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) may_be_new: bool,
    /// The status of the answer that is held for the caller, in case that is lost with the process.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) held_status: Option<u16>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) status: Status,
    /// The call's own last error, at once or inside its operation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) refusal: Option<Box<Said>>,
    /// The error of the last read, unless one has worked since.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) read_error: Option<Box<Said>>,
    /// The cloud's last error, while the requests since have got no answer at all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) last_heard: Option<Box<Said>>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) caveats: Vec<Caveat>,
}

impl State {
    pub(super) fn was_accepted(&self) -> bool {
        matches!(
            self.phase,
            Phase::Poll(_) | Phase::Fetch { .. } | Phase::Confirm(_)
        )
    }

    /// Whether an attempt has been accepted and has not failed, or got no clear answer.
    pub(crate) fn is_open(&self) -> bool {
        self.was_accepted() || self.doubt.is_some()
    }

    /// Silence tells an operator less than the error before it, which `replaced` may be.
    pub(super) fn keep_for_timeout(&mut self, replaced: Option<Box<Said>>, fault: Option<Fault>) {
        match replaced.filter(|_| fault.is_some()) {
            Some(said) if said.class() == Class::Transport => {}
            heard => self.last_heard = heard,
        }
    }

    /// The error behind a wait for this reason, if there is one.
    pub(crate) fn cause(&self, reason: Reason) -> Option<&Said> {
        match reason {
            Reason::Retrying | Reason::Blocked | Reason::Queued => self.refusal.as_deref(),
            Reason::ReadFailed => self.read_error.as_deref(),
            _ => None,
        }
    }
}

/// What the next request is for.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Phase {
    /// The call itself.
    #[default]
    Send,
    /// A look at the target, before an update is sent again.
    Check,
    /// A poll of the operation that blocks the call. It only saves writes, so its failure is not
    /// the call's.
    Watch {
        blocker: Operation,
        /// When the call would have been sent again without it.
        resend_at: Moment,
    },
    /// A poll of the call's own operation.
    Poll(Operation),
    /// The final read, which cannot undo the success.
    Fetch {
        result: Link,
        /// A 404 may pass.
        may_lag: bool,
        /// Where the operation's last answer can be had again, if the result cannot.
        fallback: Option<Link>,
    },
    /// A read of the resource, to confirm a delete or to await a state.
    Confirm(Link),
}

/// The time spent being patient, for each class of error, so that a long wait for one thing does
/// not use up the patience for another.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Patience {
    /// As the moment that the time would reach from the start.
    spent: Vec<(Class, Moment)>,
    running: Option<(Class, Moment)>,
}

impl Patience {
    /// Stops the clock, because the next answer has come.
    pub(super) fn stop(&mut self, now: Moment) {
        if let Some((class, since)) = self.running.take() {
            let total = self.spent_on(class).saturating_add(now - since);
            self.spent.retain(|(other, _)| *other != class);
            self.spent.push((class, Moment::START + total));
        }
    }

    /// Starts the clock, and gives what is left of `bound`, if anything.
    pub(super) fn start(&mut self, class: Class, bound: Duration, now: Moment) -> Option<Duration> {
        self.running = Some((class, now));
        let left = bound.checked_sub(self.spent_on(class));
        left.filter(|left| !left.is_zero())
    }

    fn spent_on(&self, class: Class) -> Duration {
        let spent = self.spent.iter().find(|(other, _)| *other == class);
        spent.map_or(Duration::ZERO, |(_, total)| *total - Moment::START)
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
