//! How much of its resource a write changes, and whether an older write would undo that.

use http::Method;
use serde_json::Value;
use url::Url;

use super::target::uploaded_object;
use crate::clouds;
use crate::http::{Payload, content_digest, json, without_credentials};
use crate::model::{Cloud, Scope};
use crate::protocols::Context;
use crate::readiness::compare::is_default;

/// A write of more fields than this counts as a write of one, which covers all the others.
const MAX_FIELDS: usize = 128;
/// Fields that say which resource is written, and which version of it.
const NOT_CONTENT: [&str; 4] = ["name", "id", "etag", "fingerprint"];
/// Storage's PUTs that add to a resource or act on it, and replace nothing.
const PARTS: [&str; 5] = ["appendblock", "lease", "page", "range", "snapshot"];

/// How the names of actions begin: each one that turns something on, with one that turns it off.
#[rustfmt::skip]
const OPPOSITES: [(&str, &str); 10] = [
    ("start", "stop"), ("start", "deallocate"), ("start", "poweroff"), ("resume", "pause"),
    ("resume", "suspend"), ("enable", "disable"), ("activate", "deactivate"), ("register", "unregister"),
    ("add", "remove"), ("attach", "detach"),
];

/// What a write does to its resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// It makes the resource, and is refused if that exists.
    Create,
    /// It replaces the whole resource, with content that has this digest. A stream has none.
    Replace(Option<Scope>),
    /// It sets some fields. Each has a digest of its path, and one of its value. An object that the
    /// write only merges into has no value.
    Fields(Box<[(Scope, Option<Scope>)]>),
    /// It is an action such as `start` or `addInstances`. The digest is of its body, which may say
    /// what it acts on.
    TurnOn(Scope),
    /// The same for an action such as `stop` or `removeInstances`.
    TurnOff(Scope),
    /// It deletes the resource.
    Delete,
    /// It is any other action, or writes a part that its URL does not name.
    Other,
}

impl Change {
    pub(super) fn of(cx: &Context<'_>) -> Self {
        let call = &cx.call;
        let is_part = ["content-range", "range", "x-ms-range"]
            .iter()
            .any(|it| call.has_header(it))
            || call.parameter("comp").is_some_and(|it| PARTS.contains(&it));
        let replace = || {
            // Some actions take their value in the query, as `setDeletionProtection` does.
            let url = without_credentials(call.url);
            let query = url
                .query_pairs()
                .filter(|it| !matches!(&*it.0, "api-version" | "requestId"));
            let content = (call.bytes(), content_digest(call), Vec::from_iter(query));
            Self::Replace(matches!(call.body, Payload::Bytes(_)).then(|| Scope::hashed(content)))
        };

        let body = || Scope::hashed(call.json().filter(|it| !is_default(it)));
        let switch = switch(cx).map(|(_, turns_on)| turns_on);

        match *call.method {
            _ if is_part || cx.options.follows => Self::Other,
            _ if switch == Some(true) => Self::TurnOn(body()),
            _ if switch == Some(false) => Self::TurnOff(body()),
            Method::DELETE => Self::Delete,
            _ if cx.options.creates => Self::Create,
            // Some of Google's PUTs have a mask, or a body that is a request for one change.
            Method::PUT if cx.cloud != Cloud::Gcp || call.json().is_none() => replace(),
            Method::PUT | Method::PATCH => match cx.written_fields() {
                Some(it) if call.method == Method::PUT && it.mask.is_none() => replace(),
                Some(it) if it.replaces_all => replace(),
                Some(it) => Self::fields(cx.cloud, &it.resource, it.mask),
                None => Self::fields(cx.cloud, &call.json().unwrap_or_default(), None),
            },
            // Such as `setIamPolicy`. The action is a part of the resource's identity.
            Method::POST if call.action_verb() == "set" || uploaded_object(cx).is_some() => {
                replace()
            }
            _ if clouds::conventions(cx.cloud).new_resource(cx).is_some() => Self::Create,
            _ => Self::Other,
        }
    }

    fn fields(cloud: Cloud, body: &Value, mask: Option<Vec<String>>) -> Self {
        if !body.is_object() {
            return Self::Other;
        }
        let field =
            |path: &str, value: Option<&Value>| (Scope::hashed(path), value.map(Scope::hashed));
        let (mut fields, mut open) = (Vec::new(), Vec::new());
        match &mask {
            // What a mask names is replaced as a whole.
            Some(paths) => {
                for path in paths {
                    let value = json::at_any_spelling(body, path).unwrap_or(&Value::Null);
                    let path = format!(".{path}");
                    let parents = path
                        .match_indices('.')
                        .map(|(end, _)| field(&path[..end], None));
                    fields.extend(parents.chain([field(&path, Some(value))]));
                }
            }
            None => open.push((String::new(), body)),
        }
        while let Some((path, value)) = open.pop() {
            match value.as_object() {
                // Resource Manager replaces all of the tags, and merges any other object.
                Some(inner) if (cloud, &*path) != (Cloud::Azure, ".tags") => {
                    fields.push(field(&path, None));
                    open.extend(
                        inner
                            .iter()
                            .map(|(name, it)| (format!("{path}.{name}"), it)),
                    );
                }
                _ if NOT_CONTENT.contains(&path.trim_start_matches('.')) => {}
                // Graph adds such references to those that are there.
                _ if path.ends_with("@odata.bind") => {}
                _ => fields.push(field(&path, Some(value))),
            }
        }
        if fields.len() > MAX_FIELDS {
            fields = vec![field("", Some(body))];
        }
        Self::Fields(fields.into())
    }

    /// Whether a repeat of `older`, a write of the same resource, would undo this change.
    ///
    /// A write of some fields counts only once it `is_accepted`, and so do a create and an action.
    /// Until then it may itself be waiting for the older write, as for a name to be freed.
    pub fn overtakes(&self, older: &Self, is_accepted: bool) -> bool {
        use Change::*;
        match (self, older) {
            (TurnOn(ours), TurnOff(theirs)) | (TurnOff(ours), TurnOn(theirs)) => {
                is_accepted && ours == theirs
            }
            (Other | TurnOn(_) | TurnOff(_), _) | (_, Other | TurnOn(_) | TurnOff(_)) => false,
            (Delete, Delete) | (Create | Fields(_), Create) => false,
            (Replace(Some(ours)), Replace(Some(theirs))) => ours != theirs,
            (Fields(_), Delete) => false,
            (Fields(ours), Fields(theirs)) => {
                let differs = |a: &(_, _)| theirs.iter().any(|b| a.0 == b.0 && a.1 != b.1);
                is_accepted && ours.iter().any(differs)
            }
            (Fields(_), _) | (Create, Delete) => is_accepted,
            _ => true,
        }
    }
}

/// If the call is an action that has an opposite: the URL of whichever of the two turns something on,
/// and whether that is the call's own action.
pub(super) fn switch(cx: &Context<'_>) -> Option<(Url, bool)> {
    let call = &cx.call;
    let action = match call
        .resource_path()
        .ends_with("microsoft.keyvault/vaults/*/accesspolicies/*")
    {
        true => call.segments().next_back()?,
        false => call.action(),
    };
    let name = action.to_ascii_lowercase();
    let (on, rest, turns_on) = OPPOSITES.into_iter().find_map(|(on, off)| {
        let rest = name.strip_prefix(on).or(name.strip_prefix(off))?;
        Some((on, rest, name.starts_with(on)))
    })?;
    // A collection such as `addresses` only looks like an action.
    if call.method == Method::POST && clouds::conventions(cx.cloud).new_resource(cx).is_some() {
        return None;
    }
    let (acted_on, mut url) = (call.url.path().strip_suffix(action)?, call.url.clone());
    url.set_path(&format!("{acted_on}{on}{rest}"));
    Some((url, turns_on))
}
