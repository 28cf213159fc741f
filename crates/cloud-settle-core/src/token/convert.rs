//! Between a call's state and its stored form.

use std::time::Duration;

use http::StatusCode;

use super::{format, phase};
use crate::call::{Checkpoint, HistoryState, Patience, Phase, RetryState, TargetCheck, TimerState};
use crate::classify::ErrorSummary;
use crate::http::Call;
use crate::model::{Moment, Status};
use crate::readiness::Echo;

pub(super) fn store(checkpoint: &Checkpoint) -> format::State {
    let Checkpoint {
        phase,
        timer,
        retries,
        history,
        ..
    } = checkpoint;
    let spent = retries.patience.spent.iter();
    let poll = match phase {
        Phase::Poll(poll) => Some(poll),
        _ => None,
    };
    format::State {
        phase: phase::store(phase),
        due: timer.due.as_millis(),
        reason: timer.reason,
        floor: timer.not_before.as_millis(),
        since: timer.since.as_millis(),
        waits: timer.waits,
        grace_ends: timer.grace_ends.map(Moment::as_millis),
        attempts: retries.attempts,
        resends: retries.resends,
        patience: format::Patience {
            spent: spent
                .map(|(class, time)| (*class, (Moment::START + *time).as_millis()))
                .collect(),
            running: (retries.patience.running).map(|(class, since)| (class, since.as_millis())),
        },
        doubt: retries.in_doubt_since.map(Moment::as_millis),
        doubt_undated: retries.is_doubt_undated,
        guards_target: retries.target_check != TargetCheck::None,
        may_be_new: retries.target_check == TargetCheck::NotDeleted,
        polls: history.polls,
        held_status: history.held_status.map(|status| status.as_u16()),
        status: format::Status {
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
        normalised: history.echo.normalised.clone(),
        updated_at: history.echo.updated_at,
        exact_echo: history.echo.is_exact,
    }
}

/// Gives nothing for a state that no release has written.
pub(super) fn restore(state: format::State, call: &Call<'_>, now: Moment) -> Option<Checkpoint> {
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
            grace_ends: state.grace_ends.map(at),
        },
        retries: RetryState {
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
            target_check: match (state.guards_target, state.may_be_new) {
                (false, _) => TargetCheck::None,
                (true, true) => TargetCheck::NotDeleted,
                (true, false) => TargetCheck::Exists,
            },
        },
        history: HistoryState {
            polls: state.polls,
            status: Status {
                word: state.status.word,
                percent: state.status.percent,
            },
            refusal: state.refusal.map(restore_error),
            read_error: state.read_error.map(restore_error),
            last_cloud_error: state.last_heard.map(restore_error),
            caveats: state.caveats,
            echo: Echo {
                normalised: state.normalised,
                updated_at: state.updated_at,
                is_exact: state.exact_echo,
            },
            held_status: (state.held_status).and_then(|it| StatusCode::from_u16(it).ok()),
        },
    })
}

fn store_error(error: &ErrorSummary) -> format::Error {
    format::Error {
        status: error.status,
        codes: error.codes.clone(),
        class: error.class,
        rule: error.rule.clone(),
    }
}

fn restore_error(error: format::Error) -> Box<ErrorSummary> {
    Box::new(ErrorSummary {
        status: error.status,
        codes: error.codes,
        rule: error.rule,
        ..ErrorSummary::of_class(error.class)
    })
}
