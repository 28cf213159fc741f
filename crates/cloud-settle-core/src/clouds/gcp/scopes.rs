//! What GCP calls share, read from their URLs.

use http::Method;

use crate::model::{Scope, WriteScopes};
use crate::protocols::Context;

pub(super) fn of_write(cx: &Context<'_>) -> WriteScopes {
    let (call, route) = (&cx.call, cx.route());
    // Only the ids of places count, since `zones` and `locations` are two spellings of one.
    let parent = route.parent().map(|pairs| {
        let (mut parts, mut kind) = (vec![call.host()], "");
        for (collection, id) in pairs {
            parts.push(id);
            kind = collection;
        }
        Scope::of(parts.into_iter().chain([kind]))
    });
    let collections = route.pairs().map(|(collection, _)| collection);
    let rest = [
        call.host(),
        call.method.as_str(),
        route.verb().unwrap_or(""),
    ];
    WriteScopes {
        parent,
        kind: Some(Scope::of(collections.chain(rest))),
    }
}

/// Quotas are counted for each API, project and region, and separately for reads and writes.
pub(super) fn service(cx: &Context<'_>, method: &Method) -> Scope {
    let (call, route) = (&cx.call, cx.route());
    let kind = if method.is_safe() { "r" } else { "w" };
    let project = route.id_in("projects").unwrap_or_default();
    Scope::of([call.host(), project, route.place().map_or("", region), kind])
}

/// A zone is its region and a letter, as in `us-east1-b`.
fn region(place: &str) -> &str {
    match place.rsplit_once('-') {
        Some((region, letter)) if letter.len() == 1 => region,
        _ => place,
    }
}
