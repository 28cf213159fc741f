//! Between a call's state and its stored form.

use std::time::Duration;

use http::StatusCode;

use super::format::{StoredError, StoredPatience, StoredState, StoredStatus};
use super::phase;
use crate::call::{
    Checkpoint, Effect, History, Patience, Phase, Retries, Seen, TargetCheck, TimerState,
};
use crate::classify::ErrorSummary;
use crate::http::{Call, Link};
use crate::model::{Moment, Status};
use crate::readiness::ExpectedRead;

pub(super) fn store(checkpoint: &Checkpoint) -> StoredState {
    let Checkpoint {
        phase,
        timer,
        retries,
        history,
        ..
    } = checkpoint;
    let spent = retries.patience.spent.iter();
    let poll = match phase {
        Phase::Poll(poll) | Phase::Vanished(poll) => Some(poll),
        _ => None,
    };
    StoredState {
        phase: phase::store(phase),
        due: timer.due.as_millis(),
        reason: timer.reason,
        floor: timer.not_before.as_millis(),
        since: timer.since.as_millis(),
        waits: timer.waits,
        tried_since: timer.tried_since.as_millis(),
        grace_ends: timer.grace_ends.map(Moment::as_millis),
        attempts: retries.attempts,
        resends: retries.resends,
        patience: StoredPatience {
            spent: spent
                .map(|(class, time)| (*class, (Moment::START + *time).as_millis()))
                .collect(),
            running: (retries.patience.running).map(|(class, since)| (class, since.as_millis())),
        },
        doubt: retries.in_doubt_since.map(Moment::as_millis),
        doubt_undated: retries.is_doubt_undated,
        guards_target: retries.target_check != TargetCheck::None,
        may_be_new: retries.target_check == TargetCheck::NotDeleted,
        key: retries.key.clone(),
        creates: retries.is_create,
        operation_failed: retries.has_failed_operation,
        left_resource: (retries.leftover != Effect::No).then_some(retries.leftover == Effect::Yes),
        target_found: (retries.seen != Seen::Nothing).then_some(retries.seen == Seen::Present),
        target_unreadable: retries.is_unreadable,
        changed_children: retries.meant_changes.clone(),
        resource: history.resource.as_ref().map(|it| it.as_str().to_owned()),
        earlier_error: history.earlier_error.as_deref().map(store_error),
        polls: history.polls,
        held_status: history.held_status.map(|status| status.as_u16()),
        status: StoredStatus {
            word: history.status.word.clone(),
            percent: history.status.percent,
        },
        refusal: history.refusal.as_deref().map(store_error),
        read_error: history.read_error.as_deref().map(store_error),
        last_heard: history.last_cloud_error.as_deref().map(store_error),
        caveats: history.caveats.clone(),
        last_running: poll.map_or(0, |it| it.last_running.as_millis()),
        server_errors_since: poll
            .and_then(|it| it.server_errors_since)
            .map(Moment::as_millis),
        normalised: history.expected_read.normalised.clone(),
        updated_at: history.expected_read.updated_at,
        is_read_exact: history.expected_read.is_exact,
    }
}

/// Gives nothing for a state that no release has written.
pub(super) fn restore(state: StoredState, call: &Call<'_>, now: Moment) -> Option<Checkpoint> {
    let (at, spent) = (Moment::from_millis, state.patience.spent.into_iter());
    let mut phase = phase::restore(state.phase, call)?;
    if let Phase::Poll(poll) = &mut phase {
        poll.last_running = at(state.last_running);
        poll.server_errors_since = state.server_errors_since.map(at);
    }
    Some(Checkpoint {
        now,
        phase,
        timer: TimerState {
            due: at(state.due),
            reason: state.reason,
            not_before: at(state.floor),
            since: at(state.since),
            waits: state.waits,
            tried_since: at(state.tried_since),
            grace_ends: state.grace_ends.map(at),
        },
        retries: Retries {
            attempts: state.attempts,
            resends: state.resends,
            patience: Patience {
                spent: spent
                    .map(|(class, time)| (class, Duration::from_millis(time)))
                    .collect(),
                running: (state.patience.running).map(|(class, since)| (class, at(since))),
            },
            in_doubt_since: state.doubt.map(at),
            is_doubt_undated: state.doubt_undated,
            key: state.key,
            is_create: state.creates,
            has_failed_operation: state.operation_failed,
            leftover: match state.left_resource {
                None => Effect::No,
                Some(false) => Effect::Maybe,
                Some(true) => Effect::Yes,
            },
            seen: match state.target_found {
                None => Seen::Nothing,
                Some(false) => Seen::Absent,
                Some(true) => Seen::Present,
            },
            is_unreadable: state.target_unreadable,
            meant_changes: state.changed_children,
            target_check: match (state.guards_target, state.may_be_new) {
                (false, _) => TargetCheck::None,
                (true, true) => TargetCheck::NotDeleted,
                (true, false) => TargetCheck::Exists,
            },
        },
        history: History {
            polls: state.polls,
            status: Status {
                word: state.status.word,
                percent: state.status.percent,
            },
            refusal: state.refusal.map(restore_error),
            read_error: state.read_error.map(restore_error),
            last_cloud_error: state.last_heard.map(restore_error),
            earlier_error: state.earlier_error.map(restore_error),
            resource: state.resource.map(Link::from_stored),
            followed: None,
            caveats: state.caveats,
            expected_read: ExpectedRead {
                normalised: state.normalised,
                updated_at: state.updated_at,
                is_exact: state.is_read_exact,
            },
            held_status: (state.held_status).and_then(|it| StatusCode::from_u16(it).ok()),
        },
    })
}

fn store_error(error: &ErrorSummary) -> StoredError {
    StoredError {
        status: error.status,
        codes: error.codes.clone(),
        class: error.class,
        rule: error.rule.clone(),
    }
}

fn restore_error(error: StoredError) -> Box<ErrorSummary> {
    Box::new(ErrorSummary {
        status: error.status,
        codes: error.codes,
        rule: error.rule,
        ..ErrorSummary::of_class(error.class)
    })
}
