//! Finds the method and the name at a URL. Each resource gets one name, however its URL is spelt.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use url::Url;

use super::name::{Family, Name, Projects, operation_id};
use super::table::{Api, Match, Method};
use crate::limits;

/// A read of an operation. Some documents leave it out, although their methods return operations.
static POLL: LazyLock<Option<Method>> = LazyLock::new(|| Method::parse("GET * * poll query=*"));

pub(crate) fn serves(url: &Url) -> bool {
    url.host_str()
        .is_some_and(|host| host.ends_with(".googleapis.com"))
}

/// Whether a discovery document has the service and the version that a URL starts with.
#[cfg(feature = "server")]
pub(crate) fn is_documented_url(url: &Url) -> bool {
    split(url).is_ok_and(|(service, root, _)| Api::documented(service, root).is_some())
}

pub(super) fn is_version(word: &str) -> bool {
    matches!(word, "alpha" | "beta") || matches!(word.as_bytes(), [b'v', b'0'..=b'9', ..])
}

/// The service of a path that starts with its service's name, as those of the older APIs do.
pub(super) fn service_in_path(path: &str) -> Option<&str> {
    match path.trim_start_matches('/').split('/').next()? {
        "sql" => Some("sqladmin"),
        word @ ("bigquery" | "compute" | "deploymentmanager" | "dns" | "storage") => Some(word),
        _ => None,
    }
}

/// Splits a URL into the service, the root, and the rest of the path.
fn split(url: &Url) -> Result<(&str, &str, &str), String> {
    limits::check_path(url.path())?;
    let path = url.path().trim_matches('/');
    // A regional host is `{region}-{service}` or `{service}.{region}.rep`.
    let label = url.host_str().and_then(|host| host.split('.').next());
    let service = match label.and_then(|it| it.rsplit('-').next()) {
        Some("www") | None => service_in_path(path).ok_or("its path starts with no service")?,
        Some(service) => service,
    };
    let version = path.split('/').position(is_version);
    let version = version.ok_or("its path has no API version")?;
    let slashes = version + usize::from(service == "pubsublite");
    let (end, _) = (path.match_indices('/').nth(slashes)).ok_or("its path names no resource")?;
    Ok((service, &path[..end], &path[end + 1..]))
}

/// The method at a URL, and what it acts on. With no HTTP method given, any will do.
pub(super) fn route(
    http: Option<&str>,
    url: &Url,
    projects: &Projects,
) -> Result<(&'static Method, Name), String> {
    let (service, root, path) = split(url)?;
    let family = Family::of(service);
    let api = Api::documented(service, root)
        .or_else(|| (family == Family::Longrunning).then(Api::conventional))
        .ok_or_else(|| format!("{service} has no API at /{root}"))?;
    // A colon may also belong to an id, as in a domain-scoped project.
    let with_verb = path
        .rsplit_once(':')
        .filter(|(_, verb)| !verb.contains('/'));
    let is_method_name =
        |verb: &str| verb.chars().all(char::is_alphabetic) && verb.chars().any(char::is_uppercase);
    let whole = with_verb
        .is_none_or(|(_, verb)| !is_method_name(verb))
        .then_some((path, None));
    let readings = with_verb.map(|(path, verb)| (path, Some(verb))).into_iter();
    let mut found = readings.chain(whole).filter_map(|(path, verb)| {
        let segments = segments(path)?;
        let found = poll(http, &segments, verb).or_else(|| api.method(http, &segments, verb));
        Some((found?, verb))
    });
    let (
        Match {
            method,
            mut segments,
        },
        verb,
    ) = (found.next())
        .ok_or_else(|| format!("the discovery document of {service} has no such method"))?;
    let tail = segments
        .split_off((segments.len() - method.tail).max(1))
        .pop();
    normalise(family, &mut segments, projects);
    let mut name = Name::new(service, root, api, segments);
    name.verb = verb.map(str::to_owned).or(tail);
    Ok((method, name))
}

/// `None` if a segment is empty.
fn segments(path: &str) -> Option<Vec<String>> {
    let decode = |part| {
        percent_decode_str(part)
            .decode_utf8_lossy()
            .replace('/', "%2F")
    };
    path.split('/')
        .map(|part| (!part.is_empty()).then(|| decode(part)))
        .collect()
}

/// Matches a read of one of the fake's operations. `wait` may return before the end, so it is one.
fn poll(http: Option<&str>, segments: &[String], verb: Option<&str>) -> Option<Match> {
    let operation = match (http?, segments, verb) {
        ("GET", [.., id], None) => operation_id(id).map(|_| segments)?,
        ("POST", _, Some("wait")) => segments,
        ("POST", [operation @ .., last], None) if last == "wait" => operation,
        _ => return None,
    };
    let is_operation = matches!(operation, [.., word, _] if word == "operations");
    Some(Match {
        method: POLL.as_ref().filter(|_| is_operation)?,
        segments: operation.to_vec(),
    })
}

fn normalise(family: Family, segments: &mut Vec<String>, projects: &Projects) {
    if let [word, project, ..] = &mut segments[..]
        && word == "projects"
        && let Some(id) = projects.id_of(project)
    {
        project.clone_from(id);
    }
    match (family, &mut segments[..]) {
        (Family::Gke, [_, _, word, ..]) if word == "zones" => "locations".clone_into(word),
        // The paths of a few methods of global resources leave out `global`.
        (Family::Compute, [_, _, word, _]) if word.starts_with("target") => {
            segments.insert(2, "global".to_owned());
        }
        // A query is a job.
        (Family::BigQuery, [_, _, word, ..]) if word == "queries" => "jobs".clone_into(word),
        _ => {}
    }
}
