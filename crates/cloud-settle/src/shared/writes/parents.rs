//! What our writes are doing to each parent resource, such as a cluster or a virtual network.

use std::collections::BTreeMap;
use std::time::Duration;

use cloud_settle_core::Scope;
use tokio::time::Instant;

use super::queue::Queue;
use super::turn::CallId;
use super::wait_list::WaitList;

/// A parent has an entry only while a write to it, or to something inside it, is unfinished.
#[derive(Default)]
pub(super) struct Parents(BTreeMap<Scope, Parent>);

#[derive(Default)]
pub(super) struct Parent {
    writes: u32,
    /// How many of them have left, and have had no response.
    pub(super) sending: u32,
    /// How many have an operation that was running when last seen.
    pub(super) running: u32,
    /// The last that was accepted.
    pub(super) newest: Option<CallId>,
    /// The last to take effect, and when it did.
    pub(super) last_change: Option<(CallId, Instant)>,
    queue: Option<Box<Queue>>,
}

impl Parents {
    pub(super) fn enter(&mut self, scope: Scope) {
        self.0.entry(scope).or_default().writes += 1;
    }

    pub(super) fn exit(&mut self, scope: Scope) {
        if let Some(parent) = self.0.get_mut(&scope) {
            parent.writes -= 1;
            if parent.writes == 0 {
                self.0.remove(&scope);
            }
        }
    }

    pub(super) fn get(&self, scope: Option<Scope>) -> Option<&Parent> {
        self.0.get(&scope?)
    }

    pub(super) fn get_mut(&mut self, scope: Option<Scope>) -> Option<&mut Parent> {
        self.0.get_mut(&scope?)
    }
}

impl Parent {
    /// How many calls other than `id` are in the queue.
    pub(super) fn waiting_besides(&self, id: CallId) -> usize {
        (self.queue.as_ref()).map_or(0, |it| it.len() - usize::from(it.contains(id)))
    }

    /// Works on the queue, which exists only while it has members.
    pub(super) fn with_queue<T>(
        &mut self,
        waiting: &WaitList,
        now: Instant,
        visit: impl FnOnce(&mut Queue) -> T,
    ) -> T {
        let queue = (self.queue).get_or_insert_with(|| Box::new(Queue::new(self.running, now)));
        let result = visit(queue);
        queue.to_wake.drain(..).for_each(|id| waiting.wake(id));
        self.queue.take_if(|queue| queue.len() == 0);
        result
    }

    /// Tells the queue something, if there is one.
    pub(super) fn tell_queue(
        &mut self,
        waiting: &WaitList,
        now: Instant,
        visit: impl FnOnce(&mut Queue),
    ) {
        if self.queue.is_some() {
            self.with_queue(waiting, now, visit);
        }
    }

    pub(super) fn on_acceptance(
        &mut self,
        waiting: &WaitList,
        id: CallId,
        starts_operation: bool,
        now: Instant,
    ) {
        self.running += u32::from(starts_operation);
        (self.newest, self.last_change) = (Some(id), Some((id, now)));
        let running = self.running;
        self.tell_queue(waiting, now, |queue| queue.on_acceptance(id, running, now));
    }

    pub(super) fn on_end(&mut self, waiting: &WaitList, took: Duration, now: Instant) {
        self.running -= 1;
        let running = self.running;
        self.tell_queue(waiting, now, |queue| queue.on_end(running, took, now));
    }
}
