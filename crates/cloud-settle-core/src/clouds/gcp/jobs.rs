//! Finding the URL of the resource or the job that a POST made or acted on.

use serde_json::Value;

use super::writes;
use crate::clouds::writes::NewResource;
use crate::http::{Link, json};
use crate::protocols::Context;
use crate::protocols::gcp::url;

/// Where the APIs put the id of something that has no full name.
const IDS: [&str; 6] = [
    "reference.jobId",
    "jobReference.jobId",
    "metadata.name",
    "name",
    "id",
    "jobId",
];

/// Tries a link, then a full name, then an id under the collection. It never gives a bare
/// collection, whose list would look ready.
pub(super) fn locate(cx: &Context<'_>, body: &Value, is_operation: bool) -> Option<Link> {
    let (link, resource) = match is_operation {
        true => (json::text(body, "targetLink"), &body["response"]),
        false => (
            json::text(body, "selfLink"),
            match json::items(body, "runs") {
                [run] if body["name"].is_null() => run,
                _ => json::field(body, "job").unwrap_or(body),
            },
        ),
    };
    let route = cx.route();
    let facts = route.facts();
    let full_name = json::text(resource, "name").filter(|it| it.contains('/'));
    (link.and_then(|named| url::on_own_origin(cx, named).ok()))
        .or_else(|| writes::member(cx, facts.get("named")?, resource))
        .or_else(|| url::by_name(cx, full_name?).ok())
        .or_else(|| by_kind(cx, resource))
        .or_else(|| match facts.has("create") || url::is_collection(&route) {
            true => by_id(cx, resource).or_else(|| match writes::new_resource(cx)? {
                NewResource::Named(link) => Some(link),
                NewResource::Guessed(_) | NewResource::Unnamed => None,
            }),
            false => route.verb().map(|_| url::link(cx, route.resource(), None)),
        })
}

/// A Knative object, which may be of another kind than the call's. Running a job makes an execution.
fn by_kind(cx: &Context<'_>, object: &Value) -> Option<Link> {
    let (api, rest) = cx.call.url.path().split_once("/namespaces/")?;
    let (namespace, _) = rest.split_once('/')?;
    let kind = json::text(object, "kind")?.to_ascii_lowercase();
    let name = format!("{kind}s/{}", json::text(object, "metadata.name")?);
    let path = format!(
        "{api}/namespaces/{namespace}/{}",
        url::relative(&name).ok()?
    );
    Some(url::link(cx, &path, None))
}

/// A field such as `projectId` in `projects`, or `testMatrixId` in `testMatrices`. Beside one of
/// these, `name` is only a label.
fn id_named_for<'v>(collection: &str, resource: &'v Value) -> Option<&'v str> {
    let mut fields = resource.as_object()?.iter();
    fields.find_map(|(field, id)| id.as_str().filter(|_| is_id_of(collection, field)))
}

pub(super) fn is_id_of(collection: &str, field: &str) -> bool {
    let stem = field
        .strip_suffix("Id")
        .map(|it| it.trim_end_matches(['x', 'y']));
    let ending = stem.and_then(|it| collection.strip_prefix(it));
    matches!(ending, Some("s" | "es" | "ys" | "ies" | "ces" | "xes"))
}

fn by_id(cx: &Context<'_>, resource: &Value) -> Option<Link> {
    let path = cx.route().resource().trim_end_matches('/');
    let (parent, collection) = path.rsplit_once('/')?;
    // Dataflow's `name` is only a label, and a template starts a job.
    let is_dataflow = json::field(resource, "currentState").is_some()
        || collection.to_lowercase().ends_with("templates") && resource["projectId"].is_string();
    let (collection, id) = match is_dataflow {
        true => ("jobs", json::text(resource, "id")?),
        false => {
            let usual = || IDS.iter().find_map(|field| json::text(resource, field));
            (
                collection,
                id_named_for(collection, resource).or_else(usual)?,
            )
        }
    };
    let id = url::relative(id).ok()?;
    // BigQuery finds a job outside its default region only by its location.
    let location = json::text(resource, "jobReference.location").map(|location| {
        let mut query = ::url::form_urlencoded::Serializer::new(String::new());
        query.append_pair("location", location).finish()
    });
    Some(url::link(
        cx,
        &format!("{parent}/{collection}/{id}"),
        location.as_deref(),
    ))
}
