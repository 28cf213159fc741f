//! The calls in one queue, in the order in which they take turns.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use cloud_settle_core::times;
use tokio::time::Instant;

use crate::shared::writes::turn::{CallId, Next};

/// Bounds the work of finding a call's position.
const MAX_COUNTED: usize = 512;
/// Bounds the work of finding a no-wait call that is about to come back.
const MAX_PASSED_OVER: usize = 8;

type Rank = (Instant, CallId);

#[derive(Default)]
pub(super) struct Members {
    members: BTreeMap<CallId, Member>,
    /// The calls that can be woken.
    present: BTreeSet<Rank>,
    /// The no-wait calls that are between two steps.
    absent: BTreeSet<Rank>,
}

pub(super) struct Member {
    rank: Rank,
    /// When it was told to come back, while it is between two steps.
    pub(super) back_at: Option<Instant>,
    /// It has been told to send, and has not been refused since.
    pub(super) has_turn: bool,
    /// When it next looks whether the queue has stalled, and how long after the last look that is.
    pub(super) check: Option<(Instant, Duration)>,
}

impl Members {
    pub(super) fn len(&self) -> usize {
        self.members.len()
    }

    pub(super) fn get(&mut self, id: CallId) -> Option<&mut Member> {
        self.members.get_mut(&id)
    }

    pub(super) fn contains(&self, id: CallId) -> bool {
        self.members.contains_key(&id)
    }

    /// Adds a call, by its deadline or else behind all the others.
    pub(super) fn add(&mut self, id: CallId, next: &Next, is_last: bool, now: Instant) {
        let mut rank =
            (now + times::QUEUE_HORIZON).min(next.latest.unwrap_or(now + times::QUEUE_HORIZON));
        if let Some((last, _)) = self
            .present
            .last()
            .max(self.absent.last())
            .filter(|_| is_last)
        {
            rank = rank.max(*last + Duration::from_nanos(1));
        }
        let member = Member {
            rank: (rank, id),
            back_at: None,
            has_turn: false,
            check: None,
        };
        self.present.insert(member.rank);
        self.members.insert(id, member);
    }

    pub(super) fn remove(&mut self, id: CallId) -> bool {
        let Some(member) = self.members.remove(&id) else {
            return false;
        };
        self.present.remove(&member.rank) || self.absent.remove(&member.rank)
    }

    /// Notes that a no-wait call has left until `back_at`, or without that, that it is back.
    pub(super) fn set_absence(&mut self, id: CallId, back_at: Option<Instant>) {
        let Some(member) = self.members.get_mut(&id) else {
            return;
        };
        member.back_at = back_at;
        let (from, to) = match back_at {
            Some(_) => (&mut self.present, &mut self.absent),
            None => (&mut self.absent, &mut self.present),
        };
        from.remove(&member.rank);
        to.insert(member.rank);
    }

    /// The first call that is present, or whose time of return `is_near`.
    pub(super) fn first(&self, is_near: impl Fn(Instant) -> bool) -> Option<CallId> {
        let returns = |(_, id): &&Rank| {
            self.members
                .get(id)
                .and_then(|it| it.back_at)
                .is_some_and(&is_near)
        };
        let absent = self.absent.iter().take(MAX_PASSED_OVER).find(returns);
        let (_, id) = absent.into_iter().chain(self.present.first()).min()?;
        Some(*id)
    }

    pub(super) fn first_present(&self) -> Option<CallId> {
        self.present.first().map(|(_, id)| *id)
    }

    /// How many calls are ahead of this one.
    pub(super) fn position(&self, id: CallId) -> usize {
        self.members.get(&id).map_or(0, |Member { rank, .. }| {
            let ahead = self.present.range(..rank).chain(self.absent.range(..rank));
            ahead.take(MAX_COUNTED).count()
        })
    }
}
