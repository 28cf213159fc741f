//! Whether a resource is live, retained or neither.

use cloud_settle_core::workflows::{Deleted, Recovery};
use cloud_settle_core::{Outcome, Reason, times};
use serde_json::Value;

use crate::error::Error;
use crate::workflows::sequence::Sequence;

pub(super) enum Found {
    Live(Value),
    Retained(Deleted),
    /// The version that the URL names is retained, and another is live.
    Replaced(Deleted),
    /// Nothing is live or retained. Another resource of its name may be retained.
    Nothing {
        has_namesake: bool,
    },
}

/// Looks until the cloud has had time to show a delete that this client has just made. Without
/// `needs_resource`, a record that is looked for first is all that is read.
pub(super) async fn look(
    sequence: &mut Sequence<'_>,
    recovery: &Recovery<'_>,
    needs_resource: bool,
) -> Result<Found, Error> {
    loop {
        let found = match recovery.searches_first() && !needs_resource {
            true => search(sequence, recovery).await?,
            false => look_once(sequence, recovery).await?,
        };
        let lag = match found {
            _ if !recovery.shows_deletion() || sequence.rounds.may_have_written() => {
                return Ok(found);
            }
            Found::Retained(_) | Found::Replaced(_) => return Ok(found),
            Found::Live(_) => times::READ_LAG,
            Found::Nothing { .. } => times::RECORD_LAG,
        };
        if sequence.since_deleted().is_none_or(|age| age >= lag) {
            return Ok(found);
        }
        sequence.poll(Reason::Awaiting).await?;
    }
}

async fn look_once(sequence: &mut Sequence<'_>, recovery: &Recovery<'_>) -> Result<Found, Error> {
    let is_first = recovery.searches_first();
    if is_first && let found @ Found::Retained(_) = search(sequence, recovery).await? {
        return Ok(found);
    }
    let Some(read) = recovery.read() else {
        return Ok(NOTHING);
    };
    let read = sequence.read(read).await?;
    let record = read.document.json;
    match read.outcome {
        // A listed record has the location, which a restore and a purge need.
        Outcome::SoftDeleted(retained) if recovery.search().is_of_one_record() => {
            Ok(Found::Retained(Deleted { retained, record }))
        }
        Outcome::Gone if is_first => Ok(NOTHING),
        Outcome::Gone | Outcome::SoftDeleted(_) => search(sequence, recovery).await,
        // A restored object has a new version, and its old one is still retained.
        _ if recovery.names_another_version(&record) && !sequence.rounds.may_have_written() => {
            Ok(match search(sequence, recovery).await? {
                Found::Retained(old) if !old.has_content_of(&record) => Found::Replaced(old),
                _ => Found::Live(record),
            })
        }
        _ => Ok(Found::Live(record)),
    }
}

/// Looks only among the records of deleted resources.
async fn search(sequence: &mut Sequence<'_>, recovery: &Recovery<'_>) -> Result<Found, Error> {
    let mut search = recovery.search();
    while let Some(request) = search.next.take() {
        let page = sequence.read(request).await?;
        if page.outcome != Outcome::Gone {
            if let Some(deleted) = search.on_page(&page.document.json)? {
                return Ok(Found::Retained(deleted));
            }
        } else if !search.is_of_one_record() {
            let why = "the list of deleted resources is not there";
            return Err(sequence.target().not_found(&page.response, why).into());
        }
    }
    Ok(Found::Nothing {
        has_namesake: search.has_name,
    })
}

const NOTHING: Found = Found::Nothing {
    has_namesake: false,
};
