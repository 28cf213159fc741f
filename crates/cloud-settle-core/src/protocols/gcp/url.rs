//! What a Google API's URL says of its call, and links to others in the same API.

use http::Method;
use url::Url;

use crate::catalogue::{Facts, Route, is_version};
use crate::http::{Call, Link, Place, ProtocolError, has_dot_segment, name_of, text, without_verb};
use crate::protocols::{Context, WaitMethod};

const MAX_NAME: usize = 4096;

/// Whether the call turns an API on or off for a project, which can be done twice without harm.
pub(crate) fn switches_a_service(route: &Route<'_>) -> bool {
    route.service == "serviceusage"
        && matches!(route.verb(), Some("enable" | "disable" | "batchEnable"))
}

/// Whether this POST reads an operation.
pub(crate) fn reads_an_operation(cx: &Context<'_>) -> bool {
    cx.call.method == Method::POST && {
        let route = cx.route();
        let is_on_one =
            route.segments().nth_back(2) == Some("operations") || route.verb().is_some();
        is_on_one && matches!(route.action(), "wait" | "fetchPredictOperation")
    }
}

/// Whether a POST changes nothing. If its method is not known, the first word of its action tells.
pub(crate) fn only_reads(route: &Route<'_>) -> bool {
    let facts = route.facts();
    if facts.is_known() {
        return facts.has("reads");
    }
    let words: Vec<_> = text::words(route.action()).collect();
    // Without a colon the last segment may be a collection, except in Compute's camel-case actions.
    let is_action = route.verb().is_some()
        || (words.len() > 1 && (route.service == "compute" || words.contains(&"Iam")));
    match words[..] {
        ["wait"] => is_action || route.segments().nth_back(2) == Some("operations"),
        ["check", "In" | "Out", ..] | [_, "Or" | "And", ..] => false,
        ["get" | "list" | "check" | "search" | "lookup", ..]
        | ["batch", "Get", ..]
        | ["test", "Iam", "Permissions"]
        | ["fetch", "Predict", "Operation"] => is_action,
        _ => false,
    }
}

/// Whether the URL, without any verb, ends at a collection rather than at a resource.
pub(crate) fn is_collection(route: &Route<'_>) -> bool {
    let is_odd = route.pairs().last().is_some_and(|(_, id)| id.is_none());
    // An action in Compute's style is a verb, and a collection is a plural.
    is_odd && (route.verb().is_some() || is_plural(route.action()))
}

fn is_plural(segment: &str) -> bool {
    let verbs = [
        "set", "add", "remove", "update", "delete", "attach", "detach", "create",
    ];
    segment.ends_with('s')
        && !text::words(segment)
            .next()
            .is_some_and(|it| verbs.contains(&it))
}

/// The `wait` of the operation at a link, if its API documents one.
pub(super) fn wait_method(cx: &Context<'_>, operation: &Link) -> Option<WaitMethod> {
    let path = operation.resource_path(&cx.call).path;
    ["/wait", ":wait"].into_iter().find_map(|suffix| {
        let path = format!("{path}{suffix}");
        let route = cx.route().to(&Method::POST, &path);
        let facts = route.facts();
        (operation.is_local() && facts.has("reads")).then(|| WaitMethod {
            link: link(cx, &path, None),
            timeout: facts.get("timeout").map(Place::parse),
        })
    })
}

/// Whether the response is the user's own data, whatever it looks like.
pub(crate) fn is_download(call: &Call<'_>) -> bool {
    let is_storage = call.host().ends_with("storage.googleapis.com")
        || call.host().split('.').any(|it| it == "storage");
    let is_json_api = matches!(call.segments().next(), Some("storage" | "upload"));
    let mut formats = ["alt", "$alt", "%24alt"].iter();
    formats.any(|name| call.parameter(name) == Some("media")) || (is_storage && !is_json_api)
}

/// The parameters that every method takes, and that a read needs as much as a write.
pub(crate) const CREDENTIALS: [&str; 5] = ["$key", "%24key", "access_token", "key", "userProject"];

/// A link to `path` on the call's origin. Of the call's query it keeps only the credentials and what
/// chooses the resource, because `fields` or `$alt` would change the response.
pub(crate) fn link(cx: &Context<'_>, path: &str, query: Option<&str>) -> Link {
    let is_own = cx.call.is_upsert() && path == cx.call.url.path();
    let is_kept = |pair: &&str| {
        let name = name_of(pair);
        let is_new = || !(query.unwrap_or_default().split('&')).any(|it| name_of(it) == name);
        // Cloud SQL finds an instance and its operations in the region that `location` names.
        let is_chooser = (name == "location" && cx.route().service == "sqladmin")
            || (is_own && cx.route().facts().all("both").any(|it| it == name));
        CREDENTIALS.contains(&name) || (is_chooser && is_new())
    };
    let query: Vec<_> = query
        .into_iter()
        .chain(cx.call.pairs().filter(is_kept))
        .collect();
    let mut url = cx.call.url.clone();
    url.set_path(path);
    url.set_query(Some(&*query.join("&")).filter(|it| !it.is_empty()));
    Link::new(&cx.call, &url)
}

/// A `selfLink`, moved to the call's origin.
///
/// Compute's links name `www.googleapis.com` wherever the request went. Moving them keeps private
/// endpoints working, and no other host ever sees the credentials.
pub(crate) fn on_own_origin(cx: &Context<'_>, named: &str) -> Result<Link, ProtocolError> {
    let place = named.split('?').next().unwrap_or_default();
    let is_plain = named.len() <= MAX_NAME && !named.contains('#') && is_plain_path(place);
    match Url::parse(named) {
        Ok(url) if is_plain && url.has_host() => Ok(link(cx, url.path(), url.query())),
        _ => Err(ProtocolError::UnusableUrl),
    }
}

/// Checks that a name that a server gave stays below any path that it is appended to.
pub(crate) fn relative(name: &str) -> Result<&str, ProtocolError> {
    let stays = !name.starts_with('/') && !name.contains(['?', '#']) && is_plain_path(name);
    if stays && (1..=MAX_NAME).contains(&name.len()) {
        Ok(name)
    } else {
        Err(ProtocolError::UnusableUrl)
    }
}

fn is_plain_path(path: &str) -> bool {
    !path.contains(|c: char| c == '\\' || c.is_control()) && !has_dot_segment(path.trim_end())
}

/// The call's path through its version, and whatever else precedes every resource name.
pub(crate) fn prefix(call: &Call<'_>, name: &str) -> Result<String, ProtocolError> {
    let segments: Vec<_> = call.segments().skip_while(|it| *it == "upload").collect();
    let version = segments.iter().position(|it| is_version(without_verb(it)));
    let version = version.ok_or(ProtocolError::UnusableUrl)?;
    // Pub/Sub Lite's names follow `/v1/admin/`.
    let root = name.split('/').next();
    let is_longer = segments.get(version + 2).copied() == root
        && segments
            .get(version + 1)
            .is_some_and(|it| !Route::CONTAINERS.contains(it))
        && root.is_some_and(|root| Route::CONTAINERS.contains(&root));
    let parts = segments.iter().take(version + 1 + usize::from(is_longer));
    Ok(parts.flat_map(|it| ["/", without_verb(it)]).collect())
}

/// A link to the resource with this relative name, in the call's own API.
pub(crate) fn by_name(cx: &Context<'_>, name: &str) -> Result<Link, ProtocolError> {
    let path = format!("{}/{}", prefix(&cx.call, name)?, relative(name)?);
    Ok(link(cx, &path, None))
}

/// Where the call's method takes a `requestId`, by which the API knows a repeat. One that is not
/// known may take it in the query.
pub(crate) fn key_place(facts: &Facts) -> Option<Place> {
    match facts.get("key") {
        None if facts.is_known() => None,
        None | Some("") => Some(Place::Query("requestId")),
        Some(place) => Some(Place::parse(place)),
    }
}

pub(crate) fn has_request_id(cx: &Context<'_>) -> bool {
    key_place(&cx.route().facts()).is_some_and(|it| it.get(&cx.call).is_some())
}
