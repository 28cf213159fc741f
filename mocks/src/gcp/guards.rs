//! Etags and fingerprints, with which a write says what version it was based on.

use std::hash::{DefaultHasher, Hash, Hasher};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::name::{Family, Name};
use super::request::GcpRequest;
use crate::error::CloudError;
use crate::json;
use crate::store::Resource;

/// A number as base64, which is how JSON carries the bytes of an etag or a fingerprint.
pub(super) fn encoded(number: u64) -> String {
    STANDARD.encode(number.to_be_bytes())
}

pub(super) fn hash(value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The etag and the fingerprints that a read shows, as a merge patch.
///
/// The fingerprint of labels, metadata or tags is a hash of that part, so other edits leave it.
pub(super) fn fields(name: &Name, resource: &Resource) -> Value {
    let (json, shows) = (resource.json(), |field| name.kind().shows.contains(&field));
    let (version, of) = (encoded(resource.version), |part| encoded(hash(part)));
    let mut fields = json!({});
    let mut show = |field, value: &str| json::set_at(&mut fields, field, value.into());
    if shows("etag") {
        show("etag", &version);
    }
    if shows("fingerprint") && name.family == Family::Compute {
        show("fingerprint", &version);
    }
    if shows("labelFingerprint") {
        let labels = if name.is_cluster() {
            "resourceLabels"
        } else {
            "labels"
        };
        show("labelFingerprint", &of(&json[labels]));
    }
    if name.family == Family::Compute && name.collection() == "instances" {
        show("metadata.fingerprint", &of(&json["metadata"]["items"]));
        show("tags.fingerprint", &of(&json["tags"]["items"]));
    }
    fields
}

/// Refuses a stale etag or metageneration. A write need not send one.
pub(super) fn check_preconditions(
    request: &GcpRequest<'_>,
    resource: &Resource,
) -> Result<(), CloudError> {
    let name = &request.name;
    let is_stale = |sent: &str| {
        let current = name
            .kind()
            .shows
            .contains(&"etag")
            .then(|| encoded(resource.version));
        !matches!(sent, "" | "*") && current.is_some_and(|it| it != sent.trim_matches('"'))
    };
    if matches!(name.family, Family::Longrunning | Family::Gke) {
        let in_body = [
            request.sent_resource(),
            &request.body,
            &request.body["update"],
        ];
        let in_body = in_body.into_iter().find_map(|it| it["etag"].as_str());
        if in_body
            .or(request.query("etag").as_deref())
            .is_some_and(is_stale)
        {
            let message =
                format!("The etag of the request does not match the current etag of '{name}'.");
            return Err(CloudError::new(409, "ABORTED", message));
        }
        return Ok(());
    }
    let is_revision = |parameter| Some(request.query(parameter)? == resource.revision.to_string());
    if request.http.header("if-match").is_some_and(is_stale)
        || is_revision("ifMetagenerationMatch") == Some(false)
    {
        let message = "At least one of the pre-conditions you specified did not hold.";
        return Err(CloudError::new(412, "conditionNotMet", message));
    }
    Ok(())
}

/// Refuses a missing or stale fingerprint, if the resource shows one at `path`.
pub(super) fn check_fingerprint(
    name: &Name,
    resource: &Resource,
    path: &str,
    sent: &Value,
) -> Result<(), CloudError> {
    let fields = fields(name, resource);
    let current = json::at(&fields, path);
    if current.is_null() || current == sent {
        return Ok(());
    }
    let message = match (name.family, path) {
        (Family::Gke, _) => {
            let message = "Labels could not be set due to fingerprint mismatch.";
            return Err(CloudError::new(400, "FAILED_PRECONDITION", message));
        }
        (_, "labelFingerprint") => {
            "Labels fingerprint either invalid or resource labels have changed"
        }
        (_, "metadata.fingerprint") => {
            "Supplied fingerprint does not match current metadata fingerprint."
        }
        _ => "Invalid fingerprint.",
    };
    Err(CloudError::new(412, "conditionNotMet", message))
}
