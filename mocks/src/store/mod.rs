//! Resources, and the operations that change them as time passes. It knows neither cloud.

mod operation;
mod resource;
mod schedule;
mod table;
mod view;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub(crate) use operation::{Change, Operation, Plan, Step, Steps};
pub(crate) use resource::{Document, Key, OperationId, Power, Reference, Resource};
pub use resource::{Leftover, State};
pub(crate) use view::{View, rfc3339};

use self::resource::{Retention, Running};
use self::schedule::{Event, Schedule};
use self::table::{Moment, Table};
use crate::error::CloudError;

/// How long before the cloud's creation a seeded resource was made. A client that compares
/// creation times must not take it for one of its own.
const SEED_AGE: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Debug)]
pub(crate) struct Store {
    /// The wall-clock time at which the cloud was created. Other times count from it.
    epoch: SystemTime,
    now: Duration,
    last_version: u64,
    table: Table,
    schedule: Schedule,
}

impl Store {
    pub(crate) fn new() -> Self {
        Self {
            epoch: SystemTime::now(),
            now: Duration::ZERO,
            last_version: 0,
            table: Table::default(),
            schedule: Schedule::default(),
        }
    }

    pub(crate) fn set_epoch(&mut self, epoch: SystemTime) {
        self.epoch = epoch;
    }

    pub(crate) fn now(&self) -> Duration {
        self.now
    }

    pub(crate) fn view(&self) -> View<'_> {
        View {
            table: &self.table,
            schedule: &self.schedule,
            epoch: self.epoch,
            moment: Moment {
                now: self.now,
                lag: Duration::ZERO,
            },
        }
    }

    /// Makes the changes at once. An operation that is running on a resource carries on.
    pub(crate) fn apply(&mut self, steps: &Steps) {
        self.apply_at(steps, self.epoch + self.now);
    }

    fn apply_at(&mut self, steps: &Steps, at: SystemTime) {
        for step in steps.iter() {
            let Some(document) = step.change.document().cloned() else {
                self.remove_tree(&step.key);
                continue;
            };
            let new = Resource::new(step.name.clone(), document, self.next_version(), at);
            let resource = match self.get(&step.key) {
                Some(old) if old.running.is_some() => old.revised(new),
                Some(old) => old.revised(new).at_rest(),
                None => new,
            };
            self.set(&step.key, Some(resource));
        }
    }

    /// Like [`apply`](Self::apply), but even a stale read sees the changes.
    pub(crate) fn seed(&mut self, steps: &Steps) {
        self.apply_at(steps, self.epoch - SEED_AGE);
        for step in steps.iter() {
            self.table.clear_history(&step.key);
        }
    }

    /// Starts an operation. The fake has checked that no other is running on its resources.
    pub(crate) fn start(&mut self, plan: Plan, takes: Duration) -> OperationId {
        let id = self.schedule.operations().len();
        let resource = self.begin(&plan.steps.target, id);
        for step in &plan.steps.children {
            self.begin(step, id);
        }
        let is_synchronous = plan.timing.is_synchronous();
        self.schedule.open(Operation {
            id,
            plan,
            started: self.now,
            ended: None,
            resource,
        });
        if is_synchronous {
            self.end(id);
        } else {
            (self.schedule).add_event(self.now.saturating_add(takes), Event::End(id));
        }
        id
    }

    /// Moves the clock forward. It never goes back, though requests can overtake each other.
    pub(crate) fn advance(&mut self, to: Duration) {
        let to = to.max(self.now);
        while let Some((at, event)) = self.schedule.next_event(to) {
            self.now = at;
            match event {
                Event::End(id) => self.end(id),
                Event::Purge(key) => self.purge_if_due(&key),
            }
        }
        self.now = to;
    }

    fn begin(&mut self, step: &Step, id: OperationId) -> Resource {
        let (state, pending) = match &step.change {
            Change::Create { .. } => (State::Creating, None),
            Change::Update(document) => (State::Updating, Some(document.clone())),
            Change::Act(_) => (State::Updating, None),
            Change::Delete { .. } => (State::Deleting, None),
        };
        let old = self.get(&step.key).unwrap_or_else(|| match &step.change {
            Change::Create { document, .. } => {
                self.new_resource(step.name.clone(), document.clone())
            }
            _ => self.view().unwritten(step.name.clone()),
        });
        let running = Running {
            id,
            state_before: old.state,
            pending,
        };
        let resource = Resource {
            state,
            running: Some(running),
            ..old
        };
        self.set(&step.key, Some(resource.clone()));
        resource
    }

    fn end(&mut self, id: OperationId) {
        let Some(operation) = self.schedule.close(id, self.now) else {
            return;
        };
        let steps = operation.plan.steps.clone();
        let failure = operation.plan.failure.clone().map(Arc::new);
        let keeps_failed_edit = operation.plan.keeps_failed_edit;
        for step in steps.iter() {
            self.finish(step, failure.clone(), keeps_failed_edit);
        }
        if let Some(resource) = self.get(&steps.target.key) {
            self.schedule.operation_mut(id).resource = resource;
        }
    }

    fn finish(&mut self, step: &Step, failure: Option<Arc<CloudError>>, keeps_failed_edit: bool) {
        let Some(mut resource) = self.get(&step.key) else {
            return;
        };
        if let Some(running) = resource.running.take() {
            resource.state = running.state_before;
        }
        resource.failure = failure;
        match (&step.change, resource.failure.is_some()) {
            (
                Change::Create {
                    leftover: Leftover::Nothing,
                    ..
                },
                true,
            )
            | (Change::Delete { retain: None }, false) => return self.remove_tree(&step.key),
            (Change::Create { .. }, true) => resource.state = State::Broken,
            (Change::Update(document), true)
                if keeps_failed_edit && resource.retention.is_none() =>
            {
                resource = resource.revised(self.new_resource(step.name.clone(), document.clone()));
            }
            (_, true) => {}
            (Change::Create { document, .. } | Change::Update(document), false) => {
                let new = self.new_resource(step.name.clone(), document.clone());
                resource = resource.revised(new).at_rest();
                if matches!(step.change, Change::Create { .. }) {
                    resource.revision = 1;
                }
            }
            (Change::Act(power), false) => resource.power = power.unwrap_or(resource.power),
            (
                Change::Delete {
                    retain: Some(period),
                },
                false,
            ) => {
                return self.soft_delete(&step.key, resource, *period);
            }
        }
        self.set(&step.key, Some(resource));
    }

    fn soft_delete(&mut self, key: &str, mut resource: Resource, period: Duration) {
        let retention = resource.retention.get_or_insert(Retention {
            deleted: self.now,
            purge: self.now + period,
        });
        (self.schedule).add_event(retention.purge, Event::Purge(key.to_owned()));
        resource.state = State::SoftDeleted;
        resource.running = None;
        self.set(key, Some(resource));
    }

    fn purge_if_due(&mut self, key: &str) {
        // It may have been restored, and even deleted again, since this purge was scheduled.
        let retention = self.get(key).and_then(|resource| resource.retention);
        if retention.is_some_and(|retention| retention.purge <= self.now) {
            self.remove_tree(key);
        }
    }

    /// Removes a resource and everything below it, except what is retained after a deletion.
    fn remove_tree(&mut self, key: &str) {
        self.interrupt(key);
        self.set(key, None);
        let below = self.view().below(key);
        let children: Vec<_> = below.map(|(key, it)| (key.clone(), it.clone())).collect();
        for (key, child) in children {
            self.interrupt(&key);
            match child.document.retained_for {
                Some(period) => self.soft_delete(&key, child, period),
                None => self.set(&key, None),
            }
        }
    }

    /// Ends the operation on a resource that is being removed. A delete succeeds, and any other
    /// operation is cancelled.
    fn interrupt(&mut self, key: &str) {
        let running = self.get(key).and_then(|resource| resource.running);
        let operation = running.and_then(|it| self.view().operation(it.id));
        // A parent's operation that only lists this resource inline carries on.
        let id = operation
            .filter(|it| it.target().key == key)
            .map(|it| it.id);
        if let Some(operation) = id.and_then(|id| self.schedule.close(id, self.now)) {
            let message = "The resource was deleted while the operation ran.";
            operation.plan.failure =
                (!operation.deletes()).then(|| CloudError::new(409, "Canceled", message));
        }
    }

    fn get(&self, key: &str) -> Option<Resource> {
        self.view().get(key).cloned()
    }

    /// Stores or removes a resource, and gives a new version to a parent that shows it inline.
    fn set(&mut self, key: &str, new: Option<Resource>) {
        let old = self.table.set(key, new.clone(), self.now);
        let version = |it: &Option<Resource>| it.as_ref().map(|it| it.version);
        if version(&old) == version(&new) {
            return;
        }
        if let Some(key) = new.or(old).and_then(|it| it.document.inline_in.clone())
            && let Some(mut parent) = self.get(&key)
        {
            parent.version = self.next_version();
            self.table.set(&key, Some(parent), self.now);
        }
    }

    fn new_resource(&mut self, name: Arc<str>, document: Arc<Document>) -> Resource {
        Resource::new(name, document, self.next_version(), self.epoch + self.now)
    }

    fn next_version(&mut self) -> u64 {
        self.last_version += 1;
        self.last_version
    }
}
