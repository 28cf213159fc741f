//! Read, change, write.
//!
//! A write is sent once. Whatever becomes of it short of success, the next is made from a new read.
//! Every write that may have left its edit behind is remembered, and each later read is searched
//! for that edit before the caller's closure runs again.

mod body;
mod evidence;
mod fields;
mod ignored;
mod mask;
mod merge;
mod pairing;
mod policy;
mod secrets;
mod unsettled;
mod write;

use http::StatusCode;
use serde_json::Value;

use self::evidence::Evidence;
pub(super) use self::fields::set as set_field;
pub use self::merge::keep_unknown;
use self::unsettled::{Edit, Unsettled, comparable};
use self::write::Version;
use super::target::{protocol, refused, usage};
use super::{JsonResponse, Request, WorkState, WorkflowTarget};
use crate::call::Failure;
use crate::clouds::editing::{Body, Editing};
use crate::model::{Class, ErrorKind, Verdict};

/// One update, between its calls.
#[derive(derive_more::Debug)]
#[debug("Update(..)")]
pub struct Update {
    editing: Editing,
    /// The last write that was planned.
    last: Option<Edit>,
    unsettled: Unsettled,
    /// The last write was refused as stale at this version.
    stale_at: Option<Version>,
}

/// What to do after a read.
#[derive(Debug)]
pub enum UpdatePlan {
    /// Nothing: the resource is as the caller wants it.
    Unchanged,
    /// Nothing: a write whose response was lost has taken effect.
    Applied,
    /// Send this.
    Write(Box<Request>),
}

impl Update {
    /// Checks that the request names a write that can be made from a read.
    pub fn new(target: &WorkflowTarget<'_>) -> Result<Self, Box<Failure>> {
        write::check(target.request)?;
        Ok(Self {
            editing: target.conventions.editing(&target.cx).map_err(usage)?,
            last: None,
            unsettled: Unsettled::default(),
            stale_at: None,
        })
    }

    /// Names what is edited. Updates with the same key would make each other stale.
    pub fn key(&self, target: &WorkflowTarget<'_>) -> String {
        target.key(&self.editing.read.path)
    }

    /// The request that reads the resource.
    pub fn read(&self, target: &WorkflowTarget<'_>) -> Request {
        self.editing.read.request(target.call())
    }

    /// Changes to another way of reading, if the server lacks this one. Says whether it did.
    pub fn try_other_read(&mut self, failure: &Failure) -> bool {
        let has_no_method = failure.error.as_ref().is_some_and(|error| {
            let statuses = [StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED];
            error.class == Class::Invalid && error.status().is_some_and(|it| statuses.contains(&it))
        });
        let other = self.editing.other_read.take_if(|_| has_no_method);
        other.map(|other| self.editing.read = other).is_some()
    }

    /// The resource as the closure is to see it, with the empty lists that the cloud leaves out.
    pub fn resource(&self, mut json: Value) -> Result<Value, Box<Failure>> {
        if !json.is_object() {
            return Err(protocol("the resource is not a JSON object"));
        }
        match self.editing.body {
            Body::Policy => policy::prepare(&mut json)?,
            Body::Setter(setter) if fields::get(&json, setter.field).is_none() => {
                fields::set(&mut json, setter.field, body::empty(setter));
            }
            _ => {}
        }
        Ok(json)
    }

    /// Whether to read again rather than act on this read. `is_patient` says that a wait which rests
    /// on a guess may still go on.
    pub fn must_wait(
        &self,
        target: &WorkflowTarget<'_>,
        resource: &Value,
        is_patient: bool,
    ) -> Result<bool, Box<Failure>> {
        Ok(match target.state(resource) {
            WorkState::Deleting => {
                return Err(refused(Class::Deleting, "the resource is being deleted"));
            }
            WorkState::Busy => true,
            // A lost write may be at work, unless the resource was in such a state before it.
            WorkState::PerhapsBusy => {
                is_patient
                    || self
                        .unsettled
                        .in_doubt()
                        .any(|it| target.state(&it.before) != WorkState::PerhapsBusy)
            }
            // Without a guard, nothing stops a write that is still on its way from landing too.
            WorkState::Idle | WorkState::Failed => {
                is_patient && self.unsettled.may_yet_land(self.editing.body, resource)
            }
        })
    }

    /// Decides on the write. `edit` is called unless the read shows that the edit has been made.
    pub fn plan<E: From<Box<Failure>>>(
        &mut self,
        target: &WorkflowTarget<'_>,
        read: &JsonResponse,
        mut edit: impl FnMut(&Value) -> Result<Value, E>,
    ) -> Result<UpdatePlan, E> {
        let (now, version) = (&read.json, Version::of(read, &self.editing.guards)?);
        let (shape, has_failed) = (self.editing.body, target.state(now) == WorkState::Failed);
        self.unsettled.find_counts(|it| edit(it).ok());
        let (before, after) = match self.unsettled.search(shape, now, version.as_ref()) {
            Some((Evidence::Present, made)) if made.is_in_doubt && !has_failed => {
                return Ok(UpdatePlan::Applied);
            }
            // The write failed, but the cloud has kept its body. That is written again as it is.
            Some((Evidence::Present, made)) => {
                (fields::undo(&made.before, &made.after, now), now.clone())
            }
            found => {
                let after = self.with_guards(now, edit(now)?)?;
                let is_same = comparable(shape, now) == comparable(shape, &after);
                match found {
                    None if is_same => return Ok(UpdatePlan::Unchanged),
                    None => (now.clone(), after),
                    Some((_, unclear)) if is_same && unclear.is_in_doubt && !has_failed => {
                        return Ok(UpdatePlan::Applied);
                    }
                    Some(_) => {
                        return Err(Box::new(Failure::new(ErrorKind::Unknown, UNCLEAR)).into());
                    }
                }
            }
        };
        let is_first = self.last.is_none();
        let request = write::build(
            target,
            &self.editing,
            &before,
            &after,
            version.as_ref(),
            is_first,
        )?;
        self.last = Some(Edit {
            before,
            after,
            version,
            is_in_doubt: false,
            is_count: None,
        });
        Ok(UpdatePlan::Write(Box::new(request)))
    }

    /// Whether the last write that was planned has a guard.
    pub fn is_guarded(&self) -> bool {
        self.last.as_ref().is_none_or(|it| it.version.is_some())
    }

    /// Takes note of a write that did not succeed, and says what to do about it.
    pub fn on_failed_write(&mut self, target: &WorkflowTarget<'_>, failure: &Failure) -> Verdict {
        let Some(edit) = self.last.clone() else {
            return Verdict::Fail;
        };
        let is_stale = (failure.error.as_ref()).is_some_and(|it| it.class == Class::Stale);
        self.stale_at = edit.version.clone().filter(|_| is_stale);
        self.unsettled.record(target, edit, failure);
        match is_stale {
            // A condition of the caller's own would fail again.
            true if write::has_own_condition(target.request, &self.editing) => Verdict::Fail,
            true => Verdict::PATIENT,
            false => failure.verdict().1,
        }
    }

    /// Whether a write that did not succeed may have left its edit behind.
    pub fn may_have_left_edit(&self) -> bool {
        !self.unsettled.is_empty()
    }

    /// Whether this read shows that the last write was stale because of another writer. If it does
    /// not, the cloud may be refusing the guard itself, and that must not last until the deadline.
    pub fn shows_rival(&self, read: &JsonResponse) -> bool {
        let version = Version::of(read, &self.editing.guards).ok().flatten();
        self.stale_at.is_some() && self.stale_at != version
    }

    /// Whether a write's final response is the resource, so that no read need follow.
    pub fn is_resource(&self, json: &Value) -> bool {
        match self.editing.body {
            Body::Setter(setter) => fields::get(json, setter.guard).is_some(),
            _ => json.as_object().is_some_and(|it| !it.is_empty()),
        }
    }

    /// The failure to report if a resource that was read after the write shows none of the edit.
    pub fn ignored_edit(&self, resource: &Value) -> Option<Box<Failure>> {
        let (edit, shape) = (self.last.as_ref()?, self.editing.body);
        let [before, after, now] =
            [&edit.before, &edit.after, resource].map(|it| comparable(shape, it));
        ignored::failure(&before, &after, &now)
    }

    /// Puts back the guards that the closure has changed or dropped.
    fn with_guards(&self, before: &Value, mut after: Value) -> Result<Value, Box<Failure>> {
        if !after.is_object() {
            return Err(usage("the edited resource is not a JSON object"));
        }
        for field in self.editing.guards.iter().filter_map(|it| it.field) {
            if let Some(value) = fields::get(before, field)
                && fields::get(&after, field) != Some(value)
            {
                fields::set(&mut after, field, value.clone());
            }
        }
        Ok(after)
    }
}

const UNCLEAR: &str = "a write may have taken effect, and no read can tell it from another \
                       writer's, so the edit is not made again";
