//! Finding, restoring and purging a soft-deleted resource.
//!
//! A restore and a purge are each sent once, straight after a look at what is retained. If one has
//! to be sent again, it starts again from that look, so it never hits a later resource of the name.

mod look;
mod write;

use cloud_settle_core::workflows::{Deleted, Recovery, WorkState, refused};
use cloud_settle_core::{Caveat, Class, Effect, Outcome, Reason, Report, Retained};
use serde_json::Value;

use self::look::{Found, look};
use self::write::{Attempts, may_lag};
use super::sequence::Sequence;
use super::setup::Setup;
use super::{Start, Updated};
use crate::error::Error;

pub(crate) async fn retained(start: Result<Start<'_>, Error>) -> Result<Option<Retained>, Error> {
    let mut setup = Setup::new(start?).await?;
    let mut sequence = setup.sequence();
    let recovery = Recovery::new(sequence.target());
    let found = look(&mut sequence, &recovery, false).await;
    match (
        found.map_err(|it| sequence.close(it))?,
        recovery.why_hidden(),
    ) {
        (Found::Retained(deleted) | Found::Replaced(deleted), _) => Ok(Some(deleted.retained)),
        (Found::Nothing { .. }, Some(why)) => Err(sequence.close(Error::usage(why, None))),
        _ => Ok(None),
    }
}

pub(crate) async fn restore(start: Result<Start<'_>, Error>) -> Result<Updated, Error> {
    let mut setup = Setup::new(start?).await?;
    let mut sequence = setup.sequence();
    let resource = run_restore(&mut sequence)
        .await
        .map_err(|error| sequence.close(error))?;
    Ok(Updated {
        is_changed: sequence.rounds().may_have_written(),
        resource,
        report: sequence.report(Some(Outcome::Succeeded)),
    })
}

pub(crate) async fn purge(start: Result<Start<'_>, Error>) -> Result<Report, Error> {
    let mut setup = Setup::new(start?).await?;
    let mut sequence = setup.sequence();
    run_purge(&mut sequence)
        .await
        .map_err(|error| sequence.close(error))?;
    Ok(sequence.report(Some(Outcome::Gone)))
}

async fn run_restore(sequence: &mut Sequence<'_>) -> Result<Option<Value>, Error> {
    let recovery = Recovery::new(sequence.target());
    recovery.check_restore()?;
    sequence.require_polling()?;
    let _turn = sequence.take_turn(recovery.key()).await?;
    sequence.rounds().start_polling();
    let (mut write, mut subscription) = (Attempts::default(), None);
    loop {
        let record = match look(sequence, &recovery, true).await? {
            Found::Live(resource) => match sequence.target().state(&resource) {
                WorkState::Busy | WorkState::Deleting => None,
                WorkState::Failed if sequence.report(None).attempts() > 0 => {
                    sequence.rounds().record_effect(Effect::Yes);
                    let why = "the restored resource is in a failed state";
                    return Err(refused(Class::WrongState, why).into());
                }
                _ => return Ok(Some(resource)),
            },
            Found::Replaced(_) => {
                let why = "another version is live, which a restore would replace";
                return Err(refused(Class::WrongState, why).into());
            }
            _ if write.has_succeeded && recovery.read().is_none() => {
                sequence.rounds().add_caveat(Caveat::ResultUnread);
                return Ok(None);
            }
            _ if write.has_succeeded => None,
            Found::Retained(deleted) => Some(deleted.record),
            Found::Nothing { .. } if write.may_guess(&recovery) => Some(Value::Null),
            Found::Nothing { .. } if may_lag(sequence) => None,
            Found::Nothing { has_namesake: true } => return Err(namesake()),
            Found::Nothing { .. } => {
                let why = "the resource is not retained, so it cannot be restored";
                return Err(refused(Class::NotFound, why).into());
            }
        };
        let Some(record) = record else {
            sequence.poll(Reason::Awaiting).await?;
            continue;
        };
        // Reading the subscription takes a permission of its own, so it waits until it is needed.
        if subscription.is_none()
            && let Some(read) = recovery.tenant_read()
            && write.forget_bad_request()
        {
            let answer = sequence.read(read).await;
            subscription = Some(answer.map(|it| it.document.json).unwrap_or_default());
        }
        let subscription = subscription.as_ref().unwrap_or(&Value::Null);
        let request = recovery.restore(&record, subscription)?;
        write.send(sequence, request).await?;
    }
}

async fn run_purge(sequence: &mut Sequence<'_>) -> Result<(), Error> {
    let recovery = Recovery::new(sequence.target());
    recovery.check_purge()?;
    sequence.require_polling()?;
    let _turn = sequence.take_turn(recovery.key()).await?;
    sequence.rounds().start_polling();
    let (mut write, mut first) = (Attempts::default(), None::<Deleted>);
    loop {
        let request = match look(sequence, &recovery, true).await? {
            // The one that was to be purged has gone, and this is a later one of its name.
            Found::Retained(deleted)
                if first.as_ref().is_some_and(|it| !it.is_same_as(&deleted)) =>
            {
                return Ok(());
            }
            Found::Retained(_) if write.has_succeeded => None,
            Found::Retained(deleted) => Some(recovery.purge(&first.insert(deleted).record)?),
            _ if write.has_succeeded => return Ok(()),
            Found::Live(resource) if sequence.target().state(&resource) == WorkState::Deleting => {
                None
            }
            Found::Live(_) | Found::Replaced(_) => {
                let why = "the resource is not deleted, so it is not purged";
                return Err(refused(Class::WrongState, why).into());
            }
            Found::Nothing { .. } if first.is_some() && sequence.rounds().may_have_written() => {
                return Ok(());
            }
            Found::Nothing { has_namesake: true } => return Err(namesake()),
            Found::Nothing { .. } if write.may_guess(&recovery) => {
                Some(recovery.purge(&Value::Null)?)
            }
            Found::Nothing { .. } if may_lag(sequence) => None,
            Found::Nothing { .. } => return Ok(()),
        };
        match request {
            Some(request) => write.send(sequence, request).await?,
            None => sequence.poll(Reason::Awaiting).await?,
        }
    }
}

fn namesake() -> Error {
    let why = "the deleted resource of this name is in another resource group, so it is left alone";
    refused(Class::NotFound, why).into()
}
