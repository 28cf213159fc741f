//! Serves reads and lists of secrets, and shows a secret.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::{Value, json};

use super::fake::{is_active, is_deleted};
use super::request::{SecretRequest, SecretRoute};
use crate::arm::SoftDelete;
use crate::error::CloudError;
use crate::json::{merged, without_nulls};
use crate::paging::{self, Page};
use crate::settings::Settings;
use crate::store::{Resource, View};

/// The real service's default and greatest page size.
const MAX_PAGE_SIZE: usize = 25;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) request: &'a SecretRequest<'a>,
    pub(super) vault: SoftDelete,
    pub(super) view: View<'a>,
}

impl Reader<'_> {
    pub(super) fn get(self) -> Result<Value, CloudError> {
        let (request, key) = (self.request, self.request.name.key());
        let secret = self.view.get(&key);
        let found = match (request.route, request.version) {
            (SecretRoute::GetDeleted, _) => secret.filter(|it| is_deleted(it)),
            (_, None) => secret.filter(|it| is_active(it)),
            (_, Some(version)) => (secret.filter(|it| is_active(it)))
                .and_then(|_| self.view.get(&format!("{key}/{version}"))),
        };
        let found = found.ok_or_else(|| request.not_found())?;
        let shown = self.show(found, found.retention.map(|it| it.deleted));
        Ok(match request.route {
            SecretRoute::Get => merged(&shown, &json!({"value": found.json()["value"]})),
            _ => shown,
        })
    }

    pub(super) fn list(self, settings: &Settings) -> Result<Value, CloudError> {
        let (http, name, route) = (self.request.http, &self.request.name, self.request.route);
        let root = if route == SecretRoute::ListVersions {
            name.key()
        } else {
            name.collection_key()
        };
        let after = paging::position(http.query("$skiptoken"), &root)
            .ok_or_else(|| CloudError::new(400, "BadParameter", "The skip token is not valid."))?;
        let is_listed = |secret: &Resource| match route {
            SecretRoute::ListDeleted => is_deleted(secret),
            SecretRoute::ListVersions => self.view.get(&root).is_some_and(is_active),
            _ => is_active(secret),
        };
        let members = self
            .view
            .members(&root, &after)
            .filter(|(_, it)| is_listed(it));
        let size = settings
            .items_per_page(http.query("maxresults"))
            .min(MAX_PAGE_SIZE);
        let page =
            Page::take(members, size).map(|it| self.show(it, it.retention.map(|it| it.deleted)));
        let next = page.next.map(|token| http.link_with("$skiptoken", &token));
        Ok(json!({"value": page.items, "nextLink": next}))
    }

    /// A secret or one of its versions, without its value. `deleted` is when it was soft-deleted.
    pub(super) fn show(self, secret: &Resource, deleted: Option<Duration>) -> Value {
        let (origin, name, json) = (self.request.http.origin(), &secret.name, secret.json());
        let id = match (self.request.route, json["version"].as_str()) {
            (SecretRoute::List | SecretRoute::ListDeleted, _) | (_, None) => {
                format!("{origin}/secrets/{name}")
            }
            (_, Some(version)) => format!("{origin}/secrets/{name}/{version}"),
        };
        let level = match (self.vault.retention, self.vault.purge_protection) {
            (None, _) => "Purgeable",
            (_, true) => "Recoverable",
            (_, false) => "Recoverable+Purgeable",
        };
        let unix = |time: SystemTime| {
            time.duration_since(UNIX_EPOCH)
                .unwrap_or_default()
                .as_secs()
        };
        let defaults = json!({
            "enabled": true,
            "created": unix(secret.created),
            "updated": unix(secret.modified),
            "recoveryLevel": level,
        });
        let purge = secret.retention.map(|it| it.purge);
        let purge = purge.or(deleted
            .zip(self.vault.retention)
            .map(|(at, period)| at + period));
        let seconds = |at| self.view.unix_time(at).as_secs();
        without_nulls(&json!({
            "id": id,
            "contentType": json["contentType"],
            "tags": json["tags"],
            "attributes": if json["attributes"].is_object() { merged(&defaults, &json["attributes"]) } else { defaults },
            "recoveryId": deleted.map(|_| format!("{origin}/deletedsecrets/{name}")),
            "deletedDate": deleted.map(seconds),
            "scheduledPurgeDate": purge.filter(|_| deleted.is_some()).map(seconds),
        }))
    }
}
