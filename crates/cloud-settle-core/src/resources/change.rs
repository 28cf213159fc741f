//! How much of its resource a write changes, and whether an older write would undo that.

use http::Method;

use super::fields;
use super::target::{access_policy_action, uploaded_object};
use crate::clouds;
use crate::http::{Payload, content_digest, without_credentials};
use crate::model::{Cloud, Scope};
use crate::protocols::Context;

/// Storage's PUTs that add to a resource or act on it, and replace nothing.
const PARTS: [&str; 5] = ["appendblock", "lease", "page", "range", "snapshot"];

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
    /// It is an action such as `start` or `addInstances`. The digest is of what its body acts on.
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

        let is_tags_api = || (call.resource_path()).ends_with("microsoft.resources/tags/default");
        let body = || call.json().unwrap_or_default();

        match *call.method {
            _ if is_part || cx.options.follows => Self::Other,
            Method::DELETE => Self::Delete,
            _ if cx.options.creates => Self::Create,
            _ if access_policy_action(call).is_some() => fields::of_request(cx.cloud, &body()),
            Method::PATCH if is_tags_api() => fields::of_tags(&body()).unwrap_or_else(replace),
            // Some of Google's PUTs have a mask, or a body that is a request for one change.
            Method::PUT if cx.cloud != Cloud::Gcp || call.json().is_none() => replace(),
            Method::PUT | Method::PATCH => match cx.written_fields() {
                Some(it) if call.method == Method::PUT && it.mask.is_none() => replace(),
                Some(it) if it.replaces_all => replace(),
                Some(it) => fields::of_resource(cx.cloud, &it.resource, it.mask.as_deref()),
                None => fields::of_request(cx.cloud, &body()),
            },
            // Such as `setIamPolicy`. The action is a part of the resource's identity.
            Method::POST if call.action_verb() == "set" || uploaded_object(cx).is_some() => {
                replace()
            }
            _ if clouds::conventions(cx.cloud).new_resource(cx).is_some() => Self::Create,
            _ => Self::Other,
        }
    }

    /// Whether a repeat of `older`, a write of the same resource, would undo this change.
    ///
    /// A write of some fields, a create and an action count only once they `may_have_effect`: the server
    /// has accepted them, or may have. Until then they may themselves be waiting for the older write to
    /// make the resource or free its name.
    pub fn overtakes(&self, older: &Self, may_have_effect: bool) -> bool {
        use Change::*;
        match (self, older) {
            (TurnOn(ours), TurnOff(theirs)) | (TurnOff(ours), TurnOn(theirs)) => {
                may_have_effect && ours == theirs
            }
            (Other | TurnOn(_) | TurnOff(_), _) | (_, Other | TurnOn(_) | TurnOff(_)) => false,
            (Delete, Delete) | (Create | Fields(_), Create) => false,
            (Replace(Some(ours)), Replace(Some(theirs))) => ours != theirs,
            (Fields(_), Delete) => false,
            (Fields(ours), Fields(theirs)) => {
                let differs = |a: &(_, _)| theirs.iter().any(|b| a.0 == b.0 && a.1 != b.1);
                may_have_effect && ours.iter().any(differs)
            }
            (Fields(_), _) | (Create, Delete) => may_have_effect,
            _ => true,
        }
    }
}
