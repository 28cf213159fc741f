//! Read, change, write.

use std::time::Duration;

use cloud_settle_core::workflows::{JsonResponse, Update, UpdatePlan, WorkState, keep_unknown};
use cloud_settle_core::{
    Caveat, Effect, ErrorKind, Failure, Outcome, Reason, Resources, Scope, Until, times,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tower::BoxError;

use super::sequence::{Answer, Sequence};
use super::setup::Setup;
use super::{Start, Updated};
use crate::error::Error;
use crate::shared::Place;

type Edit<'a> = &'a mut (dyn FnMut(&Value) -> Result<Value, Error> + Send);

pub(crate) async fn update<T, E>(
    start: Result<Start<'_>, Error>,
    mut change: impl FnMut(&mut T) -> Result<(), E> + Send,
) -> Result<Updated, Error>
where
    T: Serialize + DeserializeOwned,
    E: Into<BoxError>,
{
    let mut setup = Setup::new(start?).await?;
    let mut sequence = setup.sequence();
    let result = run(&mut sequence, &mut |read| edit(read, &mut change)).await;
    result.map_err(|error| sequence.close(error))
}

/// Applies `change` to the JSON as a `T`.
fn edit<T, E>(read: &Value, change: impl FnOnce(&mut T) -> Result<(), E>) -> Result<Value, Error>
where
    T: Serialize + DeserializeOwned,
    E: Into<BoxError>,
{
    let fail = |kind, why, source| Error::new(Failure::new(kind, why), Some(source));
    let to_json = |it: &T| {
        let why = "the closure's type cannot be written as JSON";
        serde_json::to_value(it).map_err(|it| Error::usage(why, Some(it.into())))
    };
    let mut resource = T::deserialize(read).map_err(|it| {
        fail(
            ErrorKind::Protocol,
            "the resource is not of the closure's type",
            it.into(),
        )
    })?;
    let before = to_json(&resource)?;
    change(&mut resource).map_err(|it| {
        fail(
            ErrorKind::Aborted,
            "the closure returned an error",
            it.into(),
        )
    })?;
    Ok(keep_unknown(read, &before, &to_json(&resource)?))
}

async fn run(sequence: &mut Sequence<'_>, edit: Edit<'_>) -> Result<Updated, Error> {
    sequence.require_polling()?;
    let mut update = Update::new(&sequence.target())?;
    let turn = sequence.take_turn(update.key(&sequence.target())).await?;
    let mut replaced = None;
    let updated = make_edit(sequence, &mut update, turn.as_ref(), edit, &mut replaced).await?;
    if let (Some(turn), Some(replaced), true) = (turn, replaced, updated.is_changed) {
        let result = updated.resource.as_ref().unwrap_or(&Value::Null);
        turn.record_change(replaced, Resources::content(result));
    }
    Ok(updated)
}

/// Sets `replaced` to the content from which the last write was made.
async fn make_edit(
    sequence: &mut Sequence<'_>,
    update: &mut Update,
    turn: Option<&Place>,
    edit: Edit<'_>,
    replaced: &mut Option<Scope>,
) -> Result<Updated, Error> {
    // A write that is not to be made again, but that one more read may show to have worked.
    let mut last_error = None;
    sequence.rounds().start_polling();
    loop {
        let read = read_when_idle(sequence, update, turn).await?;
        if update.shows_rival(&read) {
            sequence.rounds().renew_patience();
        }
        let request = match (
            update.plan(&sequence.target(), &read, &mut *edit)?,
            last_error.take(),
        ) {
            (UpdatePlan::Applied, _) => {
                sequence.rounds().record_effect(Effect::Yes);
                return without_write(sequence, update, read, true).await;
            }
            (_, Some(error)) => return Err(error),
            // No write follows, so no guard would catch a read that lags for longer than usual.
            (UpdatePlan::Unchanged, None)
                if is_within(sequence.since_replaced(read.version), times::REMEMBERED) =>
            {
                sequence.poll(Reason::Awaiting).await?;
                continue;
            }
            (UpdatePlan::Unchanged, None) => {
                return without_write(sequence, update, read, false).await;
            }
            (UpdatePlan::Write(request), None) => *request,
        };
        *replaced = Some(Resources::content(&read.json));
        if !update.is_guarded() {
            sequence.rounds().add_caveat(Caveat::Unguarded);
        }
        let until = sequence.per_call.options.until.clone();
        let error = match sequence.write(request, until).await {
            Ok(answer) => return after_write(sequence, update, answer).await,
            Err(error) if error.is_final() => return Err(error),
            Err(error) => error,
        };
        let verdict = update.on_failed_write(&sequence.target(), error.failure());
        if update.may_have_left_edit() {
            sequence.rounds().record_effect(Effect::Maybe);
        }
        let (class, _) = error.failure().verdict();
        last_error = match sequence.retry(class, verdict).await? {
            true => None,
            false if sequence.rounds().may_have_written() => Some(error),
            false => return Err(error),
        };
        sequence.rounds().start_polling();
    }
}

/// Reads the resource once no operation is changing it and it shows this client's own writes. A
/// body that was made earlier would be outdated.
async fn read_when_idle(
    sequence: &mut Sequence<'_>,
    update: &mut Update,
    turn: Option<&Place>,
) -> Result<JsonResponse, Error> {
    loop {
        let mut read = match sequence.read(update.read(&sequence.target())).await {
            Err(error) if update.try_other_read(error.failure()) => continue,
            read => present(sequence, read?)?,
        };
        read.json = update.resource(read.json)?;
        let is_patient = !sequence.rounds().has_polled_for(times::UNPROVEN_WORK);
        // Another writer may have put the same content back, so that earns less time than an etag.
        let since_content = turn.and_then(|it| it.since_replaced(Resources::content(&read.json)));
        let is_lagging = is_within(sequence.since_replaced(read.version), times::LONGEST_LAG)
            || is_within(since_content, times::UNPROVEN_WORK);
        if !is_lagging && !update.must_wait(&sequence.target(), &read.json, is_patient)? {
            return Ok(read);
        }
        sequence.poll(Reason::Blocked).await?;
    }
}

fn is_within(age: Option<Duration>, limit: Duration) -> bool {
    age.is_some_and(|it| it < limit)
}

fn present(sequence: &Sequence<'_>, answer: Answer) -> Result<JsonResponse, Error> {
    let why = match answer.outcome {
        Outcome::Gone => "the resource is not there, and an update does not create it",
        Outcome::SoftDeleted(_) => {
            "the resource is soft-deleted, and an update does not restore it"
        }
        _ => return Ok(answer.document),
    };
    Err(sequence.target().not_found(&answer.response, why).into())
}

/// Ends an update whose last read shows the edit. It still waits for what a write would have.
async fn without_write(
    sequence: &mut Sequence<'_>,
    update: &Update,
    mut read: JsonResponse,
    is_changed: bool,
) -> Result<Updated, Error> {
    let has_failed = sequence.target().state(&read.json) == WorkState::Failed;
    let verified = (sequence.settle.0.settings.verify_writes && has_failed).then(Until::ready);
    if let Some(until) = sequence.per_call.options.until.clone().or(verified) {
        let answer = sequence
            .read_until(update.read(&sequence.target()), until)
            .await?;
        read = present(sequence, answer)?;
    }
    Ok(Updated {
        is_changed,
        resource: Some(read.json),
        report: sequence.report(Some(Outcome::Succeeded)),
    })
}

/// Ends an update whose write has succeeded. It reads the resource if the response is not that.
async fn after_write(
    sequence: &mut Sequence<'_>,
    update: &Update,
    written: Answer,
) -> Result<Updated, Error> {
    let target = sequence.target();
    let read = update.read(&target);
    if written.outcome.is_deleted() {
        return Err(target
            .not_found(&written.response, "the resource has been deleted")
            .into());
    }
    let is_unread = sequence
        .report(None)
        .caveats()
        .contains(&Caveat::ResultUnread);
    let returned = target.document(&written.response).ok().flatten();
    let resource = match returned.filter(|it| update.is_resource(&it.json)) {
        _ if is_unread => None,
        Some(returned) => Some(returned),
        None => (sequence.read(read).await.ok()).and_then(|it| present(sequence, it).ok()),
    };
    let mut resource = resource.and_then(|it| update.resource(it.json).ok());
    match &mut resource {
        Some(resource) => confirm_edit(sequence, update, resource).await?,
        None => sequence.rounds().add_caveat(Caveat::ResultUnread),
    }
    Ok(Updated {
        is_changed: true,
        resource,
        report: sequence.report(Some(written.outcome)),
    })
}

/// Fails if the resource shows none of the edit. A response may hide fields and a read may lag, so
/// it is first read again for a while.
async fn confirm_edit(
    sequence: &mut Sequence<'_>,
    update: &Update,
    resource: &mut Value,
) -> Result<(), Error> {
    sequence.rounds().start_polling();
    let mut is_first = true;
    while let Some(failure) = update.ignored_edit(resource) {
        let is_busy = sequence.target().state(resource) == WorkState::Busy;
        if !is_busy && sequence.rounds().has_polled_for(times::EDIT_LAG) {
            if !failure.may_have_taken_effect {
                sequence.rounds().record_effect(Effect::No);
            }
            return Err(failure.into());
        }
        if !std::mem::take(&mut is_first) {
            sequence.poll(Reason::Awaiting).await?;
        }
        let answer = sequence.read(update.read(&sequence.target())).await?;
        *resource = update.resource(present(sequence, answer)?.json)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Policy {
        bindings: Vec<Binding>,
        note: Option<String>,
        #[serde(default)]
        count: u32,
    }

    #[derive(Serialize, Deserialize)]
    struct Binding {
        role: String,
        members: Vec<String>,
    }

    #[test]
    fn a_type_neither_drops_what_it_does_not_know_nor_adds_its_defaults() {
        let plain = json!({"role": "r", "members": ["a"]});
        let read = json!({"etag": "e", "note": "n", "bindings": [
            {"role": "other", "members": ["a"]},
            plain,
            {"role": "r", "members": ["a"], "condition": {"title": "t"}},
        ]});

        let edited = edit(&read, |policy: &mut Policy| {
            policy.bindings.remove(0);
            policy.bindings[1].members.push("b".into());
            policy.note = None;
            Ok::<_, BoxError>(())
        });

        let conditional = json!({"role": "r", "members": ["a", "b"], "condition": {"title": "t"}});
        assert_eq!(
            edited.unwrap(),
            json!({"etag": "e", "bindings": [plain, conditional]})
        );
    }

    #[test]
    fn a_resource_of_another_type_is_an_error() {
        let edited = edit(&json!({"bindings": 1}), |_: &mut Policy| {
            Ok::<_, BoxError>(())
        });
        assert_eq!(edited.unwrap_err().kind(), ErrorKind::Protocol);
    }
}
