//! The writes of an update that did not succeed, but whose edit a later read may show.

use serde_json::Value;

use super::evidence::{self, Evidence, changes_a_number};
use super::policy;
use super::write::Version;
use crate::call::Failure;
use crate::clouds::editing::Body;
use crate::model::Cloud;
use crate::workflows::WorkflowTarget;

/// What one write asked for.
#[derive(Clone)]
pub(super) struct Edit {
    pub(super) before: Value,
    pub(super) after: Value,
    pub(super) version: Option<Version>,
    /// The cloud has not said how the write ended.
    pub(super) is_in_doubt: bool,
    /// Whether it counts, as an increment does, rather than sets a value. `None` until that matters.
    pub(super) is_count: Option<bool>,
}

/// None is ever forgotten, because a read that did not show it may have lagged.
#[derive(Default)]
pub(super) struct Unsettled(Vec<Edit>);

impl Unsettled {
    /// Remembers a write that failed, unless that proves that it left nothing behind.
    pub(super) fn record(
        &mut self,
        target: &WorkflowTarget<'_>,
        mut edit: Edit,
        failure: &Failure,
    ) {
        edit.is_in_doubt = failure.is_in_doubt();
        let is_known = self.0.iter().any(|it| {
            (&it.after, &it.version, it.is_in_doubt)
                == (&edit.after, &edit.version, edit.is_in_doubt)
        });
        if (edit.is_in_doubt || may_keep_body(target, failure)) && !is_known {
            self.0.push(edit);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn in_doubt(&self) -> impl Iterator<Item = &Edit> {
        self.0.iter().filter(|it| it.is_in_doubt)
    }

    /// Finds out which of the edits in doubt count: made again, such an edit changes a number again.
    pub(super) fn find_counts(&mut self, mut change: impl FnMut(&Value) -> Option<Value>) {
        for edit in self.0.iter_mut().filter(|it| it.is_in_doubt) {
            edit.is_count.get_or_insert_with(|| {
                changes_a_number(&edit.before, &edit.after)
                    && change(&edit.after).is_none_or(|it| changes_a_number(&edit.after, &it))
            });
        }
    }

    /// The edit of which `now` shows the most, unless it shows nothing of any.
    pub(super) fn search(
        &self,
        shape: Body,
        now: &Value,
        version: Option<&Version>,
    ) -> Option<(Evidence, &Edit)> {
        let found = self
            .0
            .iter()
            .map(|it| (it.evidence(shape, now, version), it));
        (found.filter(|it| it.0 != Evidence::Absent))
            .max_by_key(|(found, it)| (*found, it.is_in_doubt))
    }

    /// Whether a write without a guard is in doubt, and `now` does not show it.
    pub(super) fn may_yet_land(&self, shape: Body, now: &Value) -> bool {
        self.in_doubt().any(|it| it.version.is_none()) && self.search(shape, now, None).is_none()
    }
}

impl Edit {
    fn evidence(&self, shape: Body, now: &Value, version: Option<&Version>) -> Evidence {
        let [before, after, now] = [&self.before, &self.after, now].map(|it| comparable(shape, it));
        match self.is_count {
            Some(true) if version.is_some() && version == self.version.as_ref() => Evidence::Absent,
            Some(true) => evidence::of_count(&before, &after, &now),
            _ => evidence::of(&before, &after, &now),
        }
    }
}

/// A resource in a form in which two that mean the same are equal.
pub(super) fn comparable(shape: Body, resource: &Value) -> Value {
    match shape {
        Body::Policy => policy::comparable(resource),
        _ => resource.clone(),
    }
}

/// Whether a write's operation failed on a cloud that stores the body before it does the work.
fn may_keep_body(target: &WorkflowTarget<'_>, failure: &Failure) -> bool {
    target.cloud() != Cloud::Gcp && failure.error.as_ref().is_some_and(|it| it.may_keep_body)
}
