//! One call, and what the ledger says of a claim about it.

use std::time::Duration;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{Error, ErrorKind, Outcome};
use cloud_settle_mock::{Fate, State, Write};
use http::{Method, Request};
use serde_json::Value;

use super::Conduct;
use super::rival::Rival;
use super::world::World;
use crate::secs;

#[derive(Clone)]
pub(super) struct Job {
    pub(super) request: Request<Bytes>,
    /// The resource. Only `newer` and `rival` write to it too.
    pub(super) subject: String,
    /// A field of the resource, as a JSON pointer, and the value that the call gives it.
    sets: Option<(&'static str, Value)>,
    /// How long after the others of its batch the call starts.
    pub(super) delay: Duration,
    /// Another write to the resource, which the same client begins later.
    pub(super) newer: Option<Box<Job>>,
    pub(super) rival: Option<Box<Rival>>,
    pub(super) is_create: bool,
    /// A create finds a resource of the same name and content there already.
    pub(super) is_name_taken: bool,
}

impl Job {
    pub(super) fn new(method: &str, url: &str, body: Value) -> Self {
        Self {
            request: crate::request(method, url, body),
            subject: url.to_owned(),
            sets: None,
            delay: Duration::ZERO,
            newer: None,
            rival: None,
            is_create: false,
            is_name_taken: false,
        }
    }

    /// For a call whose URL is not its resource's.
    pub(super) fn about(mut self, subject: &str) -> Self {
        self.subject = subject.to_owned();
        self
    }

    pub(super) fn setting(mut self, field: &'static str, value: impl Into<Value>) -> Self {
        self.sets = Some((field, value.into()));
        self
    }

    pub(super) fn request(&self, world: &World) -> Request<Bytes> {
        match world.conduct {
            Conduct::Reckless => self.request.clone().safe_to_repeat(),
            Conduct::Trusting => self.request.clone(),
            _ if self.is_create => self.request.clone().creates_resource(),
            _ => self.request.clone(),
        }
    }

    pub(super) fn has_sent(&self, write: &Write) -> bool {
        write.method() == self.request.method() && write.body() == self.request.body()
    }

    /// The deliveries of this call.
    pub(super) fn writes(&self, world: &World) -> Vec<Write> {
        let mut writes = world.cloud.ledger().writes_to(&self.subject);
        writes.retain(|it| self.has_sent(it));
        writes
    }

    pub(super) fn has_fate(&self, fate: Fate, world: &World) -> bool {
        self.writes(world).iter().any(|it| it.fate() == fate)
    }

    /// What is wrong with `claim`, which the client has just made.
    pub(super) fn judge(
        &self,
        claim: Result<Outcome, ErrorKind>,
        world: &World,
    ) -> Option<&'static str> {
        let (method, state) = (self.request.method(), world.cloud.state(&self.subject));
        let is_shown = self.sets.as_ref().is_none_or(|(field, value)| {
            let json = world.cloud.json(&self.subject).unwrap_or_default();
            json.pointer(field) == Some(value)
        });
        let took_effect = self.has_fate(Fate::TookEffect, world);
        // Another write may have changed the resource since this one was done with it.
        let is_replaced = self.other_has_failed(world)
            || self
                .other_write()
                .is_some_and(|it| !accepted(it, world).is_empty());
        let is_done = match *method {
            Method::GET => state == State::Live,
            Method::DELETE if is_replaced => took_effect || self.has_fate(Fate::Needless, world),
            Method::DELETE => matches!(state, State::Absent | State::SoftDeleted),
            _ => took_effect && (is_replaced || is_shown && state == State::Live),
        };
        let is_unsafe = matches!(*method, Method::POST | Method::PATCH);
        let is_applied = self.writes(world).iter().any(Write::is_applied);
        match claim {
            Ok(Outcome::Succeeded) => (!is_done).then_some("false success"),
            Ok(Outcome::Gone) if is_replaced && is_done => None,
            Ok(Outcome::Gone) => (state != State::Absent).then_some("false gone"),
            Ok(Outcome::SoftDeleted(_)) => {
                (state != State::SoftDeleted).then_some("false soft delete")
            }
            // A caller that believed it would send the write again. But a wait for readiness does
            // fail if another write has left the resource in a failed state.
            Err(ErrorKind::Failed) => (is_unsafe && is_applied && !self.other_has_failed(world))
                .then_some("false failure"),
            Err(ErrorKind::TimedOut | ErrorKind::Unknown | ErrorKind::Protocol) => None,
            _ => Some("an ending that cannot come of this"),
        }
    }

    /// Whether the error says that nothing took effect, although something did. A poll of a
    /// resource's state cannot tell another write's failure from its own.
    pub(super) fn is_denied_by(&self, error: &Error, world: &World) -> bool {
        !error.may_have_taken_effect()
            && self.writes(world).iter().any(Write::is_applied)
            && !self.other_has_failed(world)
    }

    /// Whether this call was applied on top of a write that came after it.
    pub(super) fn has_undone(&self, world: &World) -> bool {
        let later = match (&self.newer, &self.rival) {
            (Some(newer), _) => accepted(newer, world).first().map(Write::at),
            // No client can see a write that comes between its last read and its own write.
            (_, Some(rival)) if rival.delay.is_none() => {
                (accepted(&rival.write, world).first()).map(|it| it.at() + secs(1))
            }
            _ => None,
        };
        later
            .is_some_and(|at| (self.writes(world).iter()).any(|it| it.is_applied() && it.at() > at))
    }

    fn other_has_failed(&self, world: &World) -> bool {
        self.other_write()
            .is_some_and(|it| it.has_fate(Fate::Failed, world))
    }

    fn other_write(&self) -> Option<&Job> {
        (self.newer.as_deref()).or(self.rival.as_ref().map(|it| &it.write))
    }

    /// The line that reports a violation.
    pub(super) fn describe(&self, wrong: &str, world: &World) -> String {
        let describe = |write: Write| {
            let (whose, at) = (
                if self.has_sent(&write) {
                    "our"
                } else {
                    "another"
                },
                write.at().as_secs_f64(),
            );
            format!(
                "{whose} {} at {at:.1} s: {:?}",
                write.method(),
                write.fate()
            )
        };
        let writes = world.cloud.ledger().writes_to(&self.subject);
        let is_of_note = |it: &Write| self.has_sent(it) || it.fate() != Fate::Refused;
        let writes: Vec<_> = writes
            .into_iter()
            .filter(is_of_note)
            .map(describe)
            .collect();
        let (method, url) = (self.request.method(), self.request.uri());
        let state = world.cloud.state(&self.subject);
        let lag = if world.reads_lag { "; reads lag" } else { "" };
        format!("{wrong}: {method} {url} is {state:?} after {writes:?}{lag}")
    }
}

/// The deliveries of `job` that the cloud has carried out, or found no need for, or is working on.
fn accepted(job: &Job, world: &World) -> Vec<Write> {
    let mut writes = job.writes(world);
    writes.retain(|it| it.is_applied() || it.fate() == Fate::Needless);
    writes
}
