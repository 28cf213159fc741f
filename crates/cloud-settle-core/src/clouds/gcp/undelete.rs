//! Which types have an undelete, as the catalogue says.

use http::Method;

use crate::catalogue::Route;

/// The method that restores a deleted resource. It is a POST, and takes an empty object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Undelete {
    /// What follows the resource's path, such as `:undelete`.
    pub(crate) suffix: &'static str,
    /// A parameter that it requires, such as Storage's `generation`.
    pub(crate) needs: Option<&'static str>,
    /// Whether the resource has a GET.
    pub(crate) is_readable: bool,
    /// Whether a read shows a deleted resource as deleted. Otherwise it gets a 404.
    pub(crate) is_marked: bool,
}

/// The undelete of the resource at a route.
pub(crate) fn undelete(resource: &Route<'_>) -> Option<Undelete> {
    let suffixes = [":undelete", ":restore", "/restore", "/undelete"];
    suffixes.into_iter().find_map(|suffix| {
        let path = format!("{}{suffix}", resource.resource().trim_end_matches('/'));
        let facts = resource.to(&Method::POST, &path).facts();
        facts.has("undelete").then(|| Undelete {
            suffix,
            needs: facts.get("needs"),
            is_readable: !facts.has("unread"),
            is_marked: facts.has("marked"),
        })
    })
}
