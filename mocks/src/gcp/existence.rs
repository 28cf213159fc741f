//! Finds a resource, which may be one that every real project has without anyone creating it.

use std::borrow::Cow;

use super::errors;
use super::fake::GcpFake;
use super::name::Name;
use crate::error::CloudError;
use crate::store::{Resource, View};

/// Compute makes a resource of the first collection along with its namesake in the second.
const MADE_WITH: [(&str, &str); 2] = [
    ("/instanceGroups/", "/instanceGroupManagers/"),
    ("/disks/", "/instances/"),
];

pub(super) fn find<'a>(name: &Name, fake: &GcpFake, view: View<'a>) -> Option<Cow<'a, Resource>> {
    let stored = view.get(&name.key()).map(Cow::Borrowed);
    stored.or_else(|| {
        let exists = name.kind().is_implicit
            || is_built_in(name)
            || is_made_with_another(&name.key(), view)
            || fake.projects.is_in_use(name);
        exists.then(|| Cow::Owned(view.unwritten(name.to_string())))
    })
}

pub(super) fn check_parents(name: &Name, view: View<'_>) -> Result<(), CloudError> {
    let mut parents = name
        .ancestors()
        .filter(|it| !it.has_wildcard() && !is_built_in(it));
    match parents.find(|parent| view.get(&parent.key()).is_none()) {
        Some(parent) => Err(errors::not_found(&parent).naming(&[&parent.to_string()])),
        None => Ok(()),
    }
}

pub(super) fn is_made_with_another(key: &str, view: View<'_>) -> bool {
    let mut pairs = MADE_WITH
        .iter()
        .filter(|(own, _)| key.starts_with("compute:") && key.contains(own));
    pairs.any(|(own, other)| view.get(&key.replacen(own, other, 1)).is_some())
}

fn is_built_in(name: &Name) -> bool {
    match (&*name.service, name.collection(), name.id()) {
        ("compute", "networks" | "subnetworks", "default")
        | ("logging", "buckets" | "sinks", "_Default" | "_Required")
        | ("discoveryengine", "collections", "default_collection") => true,
        // The public images are in projects such as `debian-cloud`.
        ("compute", "images" | "family", _) => name.project().ends_with("-cloud"),
        ("iam", "serviceAccounts", email) => {
            email.ends_with("-compute@developer.gserviceaccount.com")
        }
        _ => false,
    }
}
