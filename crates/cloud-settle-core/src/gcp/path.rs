//! The anatomy of a Google API's URL: `{prefix}/{version}/{collection}/{id}…[:verb]`.

use http::Method;
use url::Url;

use crate::cloud::{Context, is_under};
use crate::failure::Breach;
use crate::wire::{Link, has_dot_segment};
use crate::{Call, Cloud, Scope};

const MAX_NAME: usize = 4096;
const CONTAINERS: [&str; 3] = ["projects", "folders", "organizations"];
const PLACES: [&str; 3] = ["locations", "regions", "zones"];

pub(crate) fn by_host(host: &str) -> Option<Cloud> {
    is_under(host, "googleapis.com").then_some(Cloud::Gcp)
}

pub(crate) fn by_shape(call: &Call<'_>) -> Option<Cloud> {
    let mut pairs = call.segments().zip(call.segments().skip(1));
    pairs
        .any(|(first, second)| is_version(first) && CONTAINERS.contains(&cut_verb(second)))
        .then_some(Cloud::Gcp)
}

/// `v1`, `v1beta1`, `v2alpha`, and Compute's bare `alpha` and `beta`.
fn is_version(segment: &str) -> bool {
    match cut_verb(segment).as_bytes() {
        b"alpha" | b"beta" => true,
        [b'v', digit, rest @ ..] => {
            digit.is_ascii_digit() && rest.iter().all(u8::is_ascii_alphanumeric)
        }
        _ => false,
    }
}

fn cut_verb(segment: &str) -> &str {
    segment.split(':').next().unwrap_or_default()
}

/// The API, as the host's first word names it.
pub(super) fn service<'a>(call: &Call<'a>) -> &'a str {
    call.host().split(['.', '-']).next().unwrap_or_default()
}

/// A custom method's name. Only a POST has one for sure: elsewhere a colon may be part of an id.
pub(super) fn verb<'a>(call: &Call<'a>) -> Option<&'a str> {
    let (_, verb) = call.segments().next_back()?.rsplit_once(':')?;
    let is_word = verb.bytes().all(|it| it.is_ascii_alphanumeric());
    (is_word && !call.is_delete() && !call.is_read()).then_some(verb)
}

pub(super) fn without_verb<'a>(call: &Call<'a>) -> &'a str {
    let path = call.url.path();
    let cut = verb(call).and_then(|verb| path.strip_suffix(verb)?.strip_suffix(':'));
    cut.unwrap_or(path)
}

/// The verb, or in Compute's style the last segment.
fn action<'a>(call: &Call<'a>) -> &'a str {
    (verb(call).or(call.segments().next_back())).unwrap_or_default()
}

/// Whether this POST reads an operation.
pub(super) fn reads_an_operation(call: &Call<'_>) -> bool {
    let is_on_one = call.segments().nth_back(2) == Some("operations") || verb(call).is_some();
    call.method == Method::POST
        && is_on_one
        && matches!(action(call), "wait" | "fetchPredictOperation")
}

/// Whether this POST changes nothing.
pub(super) fn only_reads(call: &Call<'_>) -> bool {
    let reads_a_policy = matches!(action(call), "getIamPolicy" | "testIamPermissions");
    reads_an_operation(call) || (call.method == Method::POST && reads_a_policy)
}

/// Whether the answer is the user's own data, whatever it looks like.
pub(super) fn is_download(call: &Call<'_>) -> bool {
    let is_storage = call.host().ends_with("storage.googleapis.com")
        || call.host().split('.').any(|it| it == "storage");
    let is_json_api = matches!(call.segments().next(), Some("storage" | "upload"));
    let mut formats = ["alt", "$alt", "%24alt"].iter();
    formats.any(|name| call.parameter(name) == Some("media")) || (is_storage && !is_json_api)
}

/// A link to `path` on the call's origin. Of the call's query only the credentials and the payer go along:
/// `fields` or `$alt` would change how the answer reads.
pub(super) fn link(cx: &Context<'_>, path: &str, query: Option<&str>) -> Link {
    let is_credential = |pair: &&str| {
        let (name, _) = pair.split_once('=').unwrap_or_default();
        matches!(
            name,
            "key" | "$key" | "%24key" | "access_token" | "userProject"
        )
    };
    let credentials = cx.call.pairs().filter(is_credential);
    let query: Vec<_> = query.into_iter().chain(credentials).collect();
    let mut url = cx.call.url.clone();
    url.set_path(path);
    url.set_query(Some(&*query.join("&")).filter(|it| !it.is_empty()));
    Link::new(&cx.call, &url)
}

/// A `selfLink`, moved to the call's origin.
///
/// Compute's links name `www.googleapis.com` wherever the request went. Moving them keeps private
/// endpoints working, and no other host ever sees the credentials.
pub(super) fn on_own_origin(cx: &Context<'_>, named: &str) -> Result<Link, Breach> {
    let place = named.split('?').next().unwrap_or_default();
    let is_plain = named.len() <= MAX_NAME && !named.contains('#') && is_plain_path(place);
    match Url::parse(named) {
        Ok(url) if is_plain && url.has_host() => Ok(link(cx, url.path(), url.query())),
        _ => Err(Breach::UnusableUrl),
    }
}

/// Checks that a name that a server gave stays below any path that it is appended to.
pub(super) fn relative(name: &str) -> Result<&str, Breach> {
    let stays = !name.starts_with('/') && !name.contains(['?', '#']) && is_plain_path(name);
    if stays && (1..=MAX_NAME).contains(&name.len()) {
        Ok(name)
    } else {
        Err(Breach::UnusableUrl)
    }
}

fn is_plain_path(path: &str) -> bool {
    !path.contains(|c: char| c == '\\' || c.is_control()) && !has_dot_segment(path.trim_end())
}

/// The call's path through its version, and whatever else precedes every resource name.
pub(super) fn prefix(call: &Call<'_>, name: &str) -> Result<String, Breach> {
    let segments: Vec<_> = call.segments().skip_while(|it| *it == "upload").collect();
    let version = segments.iter().position(|it| is_version(it));
    let version = version.ok_or(Breach::UnusableUrl)?;
    // Pub/Sub Lite's names follow `/v1/admin/`.
    let root = name.split('/').next();
    let is_longer = segments.get(version + 2).copied() == root
        && segments
            .get(version + 1)
            .is_some_and(|it| !CONTAINERS.contains(it))
        && root.is_some_and(|root| CONTAINERS.contains(&root));
    let parts = segments.iter().take(version + 1 + usize::from(is_longer));
    Ok(parts.flat_map(|it| ["/", cut_verb(it)]).collect())
}

/// A link to the resource with this relative name, in the call's own API.
pub(super) fn by_name(cx: &Context<'_>, name: &str) -> Result<Link, Breach> {
    let path = format!("{}/{}", prefix(&cx.call, name)?, relative(name)?);
    Ok(link(cx, &path, None))
}

/// The path's collections, each with its id if it has one.
fn pairs<'a>(call: &Call<'a>) -> impl Iterator<Item = (&'a str, Option<&'a str>)> + use<'a> {
    let mut rest = call.segments().skip_while(|it| !is_version(it)).skip(1);
    std::iter::from_fn(move || {
        // Compute's `global` stands alone.
        let collection = rest.find(|it| *it != "global")?;
        Some((cut_verb(collection), rest.next().map(cut_verb)))
    })
}

/// The top-level resource, such as a cluster or a database instance. `zones` and `locations` are
/// two spellings of one place.
pub(super) fn parent(call: &Call<'_>) -> Option<Scope> {
    let mut parts = vec![call.host()];
    for (collection, id) in pairs(call) {
        parts.push(id?);
        if !CONTAINERS.contains(&collection) && !PLACES.contains(&collection) {
            parts.push(collection);
            return Some(Scope::of(parts));
        }
    }
    None
}

pub(super) fn kind(call: &Call<'_>) -> Scope {
    let collections = pairs(call).map(|(collection, _)| collection);
    let rest = [call.host(), call.method.as_str(), verb(call).unwrap_or("")];
    Scope::of(collections.chain(rest))
}
