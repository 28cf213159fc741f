//! How much of its resource a write changes, and whether an older write would undo that.

use http::Method;
use serde_json::Value;

use super::target::uploaded_object;
use crate::clouds;
use crate::http::{Payload, content_digest, json, without_credentials};
use crate::model::{Cloud, Scope};
use crate::protocols::Context;

/// The most fields of one write that are remembered.
const MAX_FIELDS: usize = 32;
/// Fields that say which resource is written, and which version of it.
const NOT_CONTENT: [&str; 4] = ["name", "id", "etag", "fingerprint"];
/// Storage's PUTs that add to a resource or act on it, and replace nothing.
const PARTS: [&str; 5] = ["appendblock", "lease", "page", "range", "snapshot"];

/// What a write does to its resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// It makes the resource, and is refused if that exists.
    Create,
    /// It replaces the whole resource, with content that has this digest. A stream has none.
    Replace(Option<Scope>),
    /// It sets some fields. Each has a digest of its path, and one of its value.
    Fields(Box<[(Scope, Scope)]>),
    /// It deletes the resource.
    Delete,
    /// It is an action, or writes a part that its URL does not name.
    Other,
}

impl Change {
    pub(super) fn of(cx: &Context<'_>) -> Self {
        let call = &cx.call;
        let is_part = ["content-range", "range", "x-ms-range"]
            .iter()
            .any(|it| call.has_header(it))
            || call.parameter("comp").is_some_and(|it| PARTS.contains(&it))
            || ["add", "remove"].iter().any(|it| {
                call.resource_path()
                    .ends_with(&format!("accesspolicies/{it}"))
            });
        let replace = || {
            // Some actions take their value in the query, as `setDeletionProtection` does.
            let url = without_credentials(call.url);
            let query = url
                .query_pairs()
                .filter(|it| !matches!(&*it.0, "api-version" | "requestId"));
            let content = (call.bytes(), content_digest(call), Vec::from_iter(query));
            Self::Replace(matches!(call.body, Payload::Bytes(_)).then(|| Scope::hashed(content)))
        };

        match *call.method {
            _ if is_part || cx.options.follows => Self::Other,
            Method::DELETE => Self::Delete,
            _ if cx.options.creates => Self::Create,
            // Some of Google's PUTs have a mask, or a body that is a request for one change.
            Method::PUT if cx.cloud != Cloud::Gcp || call.json().is_none() => replace(),
            Method::PUT | Method::PATCH => match cx.written_fields() {
                Some(it) if call.method == Method::PUT && it.mask.is_none() => replace(),
                Some(it) if it.replaces_all => replace(),
                Some(it) => Self::fields(&it.resource, it.mask),
                None => Self::fields(&call.json().unwrap_or_default(), None),
            },
            // Such as `setIamPolicy`. The action is a part of the resource's identity.
            Method::POST if call.action_verb() == "set" || uploaded_object(cx).is_some() => {
                replace()
            }
            _ if clouds::conventions(cx.cloud).new_resource(cx).is_some() => Self::Create,
            _ => Self::Other,
        }
    }

    fn fields(body: &Value, mask: Option<Vec<String>>) -> Self {
        if !body.is_object() {
            return Self::Other;
        }
        let mut open: Vec<_> = match mask {
            Some(paths) => (paths.into_iter())
                .map(|path| {
                    (
                        json::at(body, &path).unwrap_or(&Value::Null),
                        format!(".{path}"),
                    )
                })
                .collect(),
            None => vec![(body, String::new())],
        };
        let mut fields = Vec::new();
        while let Some((value, path)) = open.pop().filter(|_| fields.len() < MAX_FIELDS) {
            match value.as_object() {
                Some(inner) => open.extend(
                    inner
                        .iter()
                        .map(|(name, it)| (it, format!("{path}.{name}"))),
                ),
                None if NOT_CONTENT.contains(&path.trim_start_matches('.')) => {}
                // Graph adds such references to those that are there.
                None if path.ends_with("@odata.bind") => {}
                None => fields.push((Scope::hashed(path), Scope::hashed(value))),
            }
        }
        Self::Fields(fields.into())
    }

    /// Whether a repeat of `older`, a write of the same resource, would undo this change.
    ///
    /// A write of some fields counts only once it `is_accepted`, and so does a create. Until then
    /// it may itself be waiting for the older write, which makes the resource or frees its name.
    pub fn overtakes(&self, older: &Self, is_accepted: bool) -> bool {
        use Change::*;
        match (self, older) {
            (Other, _) | (_, Other) | (Delete, Delete) | (Create | Fields(_), Create) => false,
            (Replace(Some(ours)), Replace(Some(theirs))) => ours != theirs,
            (Fields(_), Delete) => false,
            (Fields(ours), Fields(theirs)) => {
                let differs = |a: &(Scope, Scope)| theirs.iter().any(|b| a.0 == b.0 && a.1 != b.1);
                is_accepted && ours.iter().any(differs)
            }
            (Fields(_), _) | (Create, Delete) => is_accepted,
            _ => true,
        }
    }
}
