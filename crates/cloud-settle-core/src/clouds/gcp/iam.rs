//! How IAM policies are read and written.
//!
//! Every read asks for version 3. Any other hides the conditions, and a write would drop them.

use http::Method;
use serde_json::json;

use super::editing::{mask, read};
use crate::catalogue::{Facts, Route};
use crate::clouds::editing::{Body, Editing, Mask, MaskKind, ReadRequest};
use crate::clouds::writes::Guard;
use crate::http::Call;

const VERSION: &str = "?options.requestedPolicyVersion";
/// As the APIs without a colon before the method spell it.
const OLDER_VERSION: &str = "?optionsRequestedPolicyVersion";
const VERSION_IN_BODY: &str = "options";

pub(super) fn editing(call: &Call<'_>, route: &Route<'_>, facts: &Facts) -> Editing {
    let has_verb = route.verb().is_some();
    let (separator, usual) = if has_verb {
        (':', VERSION)
    } else {
        ('/', OLDER_VERSION)
    };
    let path = format!("{}{separator}getIamPolicy", route.acted_on());
    let get = || with_version(read(call, facts, &path), facts, usual);
    let post = || ReadRequest {
        method: Method::POST,
        ..with_version(read(call, facts, &path), facts, VERSION_IN_BODY)
    };
    let first = if facts.has("byPost") { post() } else { get() };
    // A method that is not known may be read either way, and most of those take a mask.
    let is_guess = has_verb && !facts.is_known();
    let usual_mask = is_guess.then(|| Mask::new("updateMask", MaskKind::Changed));
    Editing {
        other_read: is_guess.then(post),
        wrapper: Some("policy"),
        mask: mask(call.method, facts).or(usual_mask),
        ..Editing::new(
            first,
            vec![Guard::in_body("etag").under("policy")],
            Body::Policy,
        )
    }
}

/// Cloud Storage's `PUT …/iam`.
pub(super) fn of_storage(call: &Call<'_>, facts: &Facts) -> Editing {
    let read = with_version(read(call, facts, call.url.path()), facts, OLDER_VERSION);
    Editing::new(read, vec![Guard::in_body("etag")], Body::Policy)
}

fn with_version(mut read: ReadRequest, facts: &Facts, usual: &'static str) -> ReadRequest {
    match facts.get("version").unwrap_or(usual) {
        "" => {}
        VERSION_IN_BODY => read.body = Some(json!({"options": {"requestedPolicyVersion": 3}})),
        name => read
            .query
            .push(format!("{}=3", name.trim_start_matches('?'))),
    }
    read
}
