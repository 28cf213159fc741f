//! The search for the record of a soft-deleted resource. A delete makes it, and so do `retained`,
//! `restore` and `purge`.

use serde_json::Value;
use url::Url;

use super::ArmPath;
use crate::http::{Call, Link, ProtocolError, date, json, text::canonical_path};
use crate::model::Retained;
use crate::protocols::Context;
use crate::readiness::retention::{NamedBy, RecordPlace};

/// Ends a search of a list whose links go round in a circle.
pub(crate) const MAX_PAGES: u32 = 5_000;

#[rustfmt::skip]
const PURGE_DATES: [&str; 7] = [
    "hardDeleteTime", "scheduledPurgeDate", "properties.scheduledPurgeDate", "properties.purgeAt",
    "properties.scheduledPurgeTime", "properties.deletionInfo.scheduledPurgeTime",
    "properties.resourceDeletionInfo.scheduledPurgeTime",
];
#[rustfmt::skip]
const DELETION_DATES: [&str; 7] = [
    "deleteTime", "deletedDate", "deletedDateTime", "properties.deletionDate", "properties.softDeletionDate",
    "properties.vaultDeletionTime", "properties.resourceDeletionInfo.deletionTime",
];

/// What one response of a search shows.
pub(crate) struct Searched<'v> {
    /// The resource's own record.
    pub(crate) record: Option<&'v Value>,
    /// Whether there is a record of that name, which may be another resource's.
    pub(crate) has_name: bool,
    /// The next page of the records.
    pub(crate) next: Option<Result<Link, ProtocolError>>,
}

impl RecordPlace {
    /// Where the search begins. There is none if the type has no record apart from the resource,
    /// or if the call does not say enough to find it.
    pub(crate) fn first_url(self, call: &Call<'_>) -> Option<Url> {
        let path = match self {
            Self::Marked | Self::Hidden | Self::Unreadable => return None,
            Self::Versioned(version) => {
                call.parameter(version)?;
                let mut url = call.url.clone();
                url.query_pairs_mut().append_pair("softDeleted", "true");
                return Some(url);
            }
            Self::Beside(_) => self.path(call, &Value::Null)?,
            Self::Listed(collection, _) => format!("{}/{collection}", provider(call)?),
            Self::InLocation(collection, _) => {
                let location = location(&call.json()?)?;
                format!("{}/locations/{location}/{collection}", provider(call)?)
            }
        };
        let mut url = call.url.clone();
        url.set_path(&path);
        let version = call.parameter("api-version");
        url.set_query(version.map(|it| format!("api-version={it}")).as_deref());
        Some(url)
    }

    /// Whether the records are in a list. Otherwise a 404 says that there is none.
    pub(crate) fn is_listed(self) -> bool {
        matches!(self, Self::Listed(..) | Self::InLocation(..))
    }

    /// Reads the body of a 2xx from the first URL, or from a later page.
    pub(crate) fn search<'v>(self, cx: &Context<'_>, body: &'v Value) -> Searched<'v> {
        let (Self::Listed(_, identity) | Self::InLocation(_, identity)) = self else {
            return Searched {
                record: Some(body),
                has_name: true,
                next: None,
            };
        };
        let own = canonical_path(cx.call.url.path());
        let text = |record, field| json::text(record, field).map(canonical_path);
        let is_named = |group: Option<&str>, name: Option<&str>| {
            (group, name) == (ArmPath(&own).group(), Some(last(&own)))
        };
        let is_own = |record: &&'v Value| match identity {
            NamedBy::Field(field) => text(record, field).as_ref() == Some(&own),
            NamedBy::Group => text(record, "id").is_some_and(|id| {
                ArmPath(&id).subscription() == ArmPath(&own).subscription()
                    && is_named(ArmPath(&id).group(), Some(last(&id)))
            }),
            NamedBy::Parts(group, name) => is_named(
                text(record, group).as_deref(),
                text(record, name).as_deref(),
            ),
        };
        let records = json::items(body, "value");
        Searched {
            // A name that has been used and deleted twice has two records.
            record: records
                .iter()
                .filter(is_own)
                .max_by_key(|it| deleted_at(it).and_then(date)),
            has_name: (records.iter()).any(|it| text(it, "name").as_deref() == Some(last(&own))),
            next: json::text(body, "nextLink").map(|it| cx.link(it)),
        }
    }

    /// The path of a record. A listed one has none unless it shows its location.
    pub(crate) fn path(self, call: &Call<'_>, record: &Value) -> Option<String> {
        let own = call.url.path().trim_end_matches('/');
        let (parent, name) = own.rsplit_once('/')?;
        let scope = || {
            Some(format!(
                "{}/locations/{}",
                provider(call)?,
                location(record)?
            ))
        };
        Some(match self {
            Self::Marked | Self::Versioned(_) | Self::Hidden | Self::Unreadable => own.to_owned(),
            Self::Beside(collection) => {
                format!("{}/{collection}/{name}", parent.rsplit_once('/')?.0)
            }
            Self::Listed(collection, NamedBy::Group) => {
                let group = ArmPath(own).group()?;
                format!("{}/resourceGroups/{group}/{collection}/{name}", scope()?)
            }
            Self::Listed(collection, _) => format!("{}/{collection}/{name}", scope()?),
            // These records have names of their own, since several may be of one resource.
            Self::InLocation(collection, _) => {
                let is_plain = |it: u8| it.is_ascii_alphanumeric() || matches!(it, b'-' | b'_');
                let name = json::text(record, "name").filter(|it| it.bytes().all(is_plain))?;
                format!("{}/{collection}/{name}", scope()?)
            }
        })
    }
}

/// What a record that is apart from its resource says of the purge.
pub(crate) fn retained(record: &Value) -> Retained {
    let purge_at = (PURGE_DATES.iter()).find_map(|it| date(json::at(record, it)?));
    Retained { purge_at }
}

/// When the resource was deleted, which tells it from a later one of the same name.
pub(crate) fn deleted_at(record: &Value) -> Option<&Value> {
    DELETION_DATES.iter().find_map(|it| json::at(record, it))
}

pub(crate) fn is_purge_protected(record: &Value) -> bool {
    let level = json::text(record, "attributes.recoveryLevel");
    json::at(record, "properties.purgeProtectionEnabled") == Some(&Value::Bool(true))
        || level.is_some_and(|it| it.contains("Recoverable") && !it.contains("Purgeable"))
}

/// A record's location as a URL has it. One that could change the URL's meaning counts as none.
pub(crate) fn location(record: &Value) -> Option<String> {
    let named = (json::text(record, "properties.location").or(json::text(record, "location")))
        .or_else(|| ArmPath(json::text(record, "id")?).location())?;
    let location = named.replace(' ', "").to_lowercase();
    let is_plain = !location.is_empty() && location.bytes().all(|it| it.is_ascii_alphanumeric());
    is_plain.then_some(location)
}

/// `/subscriptions/{id}/providers/{namespace}` for the call's resource.
fn provider(call: &Call<'_>) -> Option<String> {
    let path = ArmPath::of(call);
    let (subscription, namespace) = (path.subscription()?, path.namespace()?);
    Some(format!(
        "/subscriptions/{subscription}/providers/{namespace}"
    ))
}

fn last(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}
