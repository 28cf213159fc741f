//! What the catalogue says of a write: its key, the resource that it makes, and its guards.

use std::time::Duration;

use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};
use uuid::Uuid;
use uuid::fmt::Hyphenated;

use crate::catalogue::Facts;
use crate::clouds::editing::{Mask, MaskKind};
use crate::clouds::writes::{Guard, IdempotencyKey, NewResource};
use crate::http::{Link, Place, json};
use crate::model::times;
use crate::protocols::Context;
use crate::protocols::gcp::url;
use crate::readiness::WrittenFields;

/// What must be escaped in an id that is one segment of a path.
const NOT_IN_ID: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'@');

/// Where resources have the time at which they were made.
pub(super) const CREATION_TIMES: [&str; 8] = [
    "createTime",
    "creationTimestamp",
    "creationTime",
    "timeCreated",
    "createdAt",
    "created_at",
    "created",
    "metadata.creationTimestamp",
];

/// The key that the method documents. A method that is not known is taken to have one only if the
/// caller has put a UUID in its query, since Google refuses a parameter that a method lacks.
pub(super) fn key(cx: &Context<'_>) -> Option<IdempotencyKey> {
    let route = cx.route();
    let facts = route.facts();
    // The body of an upload is the user's own.
    let place =
        url::key_place(&facts).filter(|it| !route.is_upload() || matches!(it, Place::Query(_)))?;
    let own = place.get(&cx.call);
    let is_own_valid = (own.as_deref()).is_some_and(|it| facts.has("anyKey") || is_uuid(it));
    let minutes = facts.get("minutes").and_then(|it| it.parse::<u64>().ok());
    (facts.is_known() || is_own_valid).then(|| IdempotencyKey {
        place,
        life: minutes.map_or(times::REQUEST_ID_LIFE, |it| Duration::from_secs(it * 60)),
        own,
        is_own_valid,
    })
}

/// Whether a POST or a PATCH changes the version that it is conditional on.
///
/// A PATCH of an object leaves its generation as it is, and a new object starts its metageneration
/// afresh. So each of the two conditions counts only for the writes that change it.
pub(super) fn is_conditional(cx: &Context<'_>) -> bool {
    let call = &cx.call;
    let has_etag = || {
        call.json()
            .is_some_and(|it| json::text(&it, "policy.etag").is_some())
    };
    match call.action() {
        "setIamPolicy" => has_etag(),
        "" | "lockRetentionPolicy" => call.parameter("ifMetagenerationMatch").is_some(),
        _ => call.parameter("ifGenerationMatch").is_some(),
    }
}

/// A UUID other than zero, which the APIs do not accept.
fn is_uuid(id: &str) -> bool {
    Uuid::try_parse(id).is_ok_and(|it| id.len() <= Hyphenated::LENGTH && !it.is_nil())
}

pub(super) fn new_resource(cx: &Context<'_>) -> Option<NewResource> {
    let route = cx.route();
    let facts = route.facts();
    if cx.call.method == Method::PUT {
        let may_create = facts.has("create") || !facts.is_known();
        return may_create.then(|| NewResource::Named(url::link(cx, route.resource(), None)));
    }
    let is_create = match facts.is_known() {
        true => facts.has("create"),
        false => route.verb().is_none() && url::is_collection(&route),
    };
    if cx.call.method != Method::POST || !is_create || route.is_upload() {
        return None;
    }
    let body = cx.call.json().unwrap_or_default();
    let find = |fact| facts.all(fact).find_map(|it| member(cx, it, &body));
    let guess = || match facts.is_known() {
        true => find("guess"),
        false => usual_id(cx, &body),
    };
    let found = find("id").map(NewResource::Named);
    Some((found.or_else(|| guess().map(NewResource::Guessed))).unwrap_or(NewResource::Unnamed))
}

/// The id of a create that is not known: a parameter such as `instanceId`, or else `name`.
fn usual_id(cx: &Context<'_>, body: &Value) -> Option<Link> {
    let collection = cx.route().segments().next_back()?;
    let mut pairs = cx.call.url.query_pairs();
    match pairs.find(|it| super::jobs::is_id_of(collection, &it.0)) {
        Some((_, id)) => in_collection(cx, &escape(&id)),
        None => member(cx, "name", body),
    }
}

/// The member of the call's collection whose id is where `template` says.
pub(super) fn member(cx: &Context<'_>, template: &'static str, body: &Value) -> Option<Link> {
    let value = |place: &'static str| match (place.strip_prefix('/'), Place::parse(place)) {
        (Some(collection), _) => cx.route().id_in(collection).map(str::to_owned),
        (None, Place::Body(path)) => json::scalar(json::at_any_spelling(body, &path)?),
        (None, place) => place.get(&cx.call),
    };
    if template.contains('{') {
        // Text and places alternate.
        let parts = template.split(['{', '}']).enumerate();
        let id = parts.map(|(index, part)| match index % 2 {
            0 => Some(part.to_owned()),
            _ => value(part)
                .filter(|it| !it.is_empty())
                .map(|it| escape(&it)),
        });
        return in_collection(cx, &id.collect::<Option<String>>()?);
    }
    let (name, route) = (value(template)?, cx.route());
    // A full name begins as the collection's path does. Its project may be spelt in another way.
    let parts: Vec<_> = name.split('/').collect();
    let depth = route.segments().count();
    let is_full = parts.len() > depth
        && parts.first().copied() == route.segments().next()
        && parts.get(depth.checked_sub(1)?).copied() == route.segments().next_back();
    match is_full {
        true => {
            let id: Vec<_> = parts[depth..].iter().map(|it| escape(it)).collect();
            in_collection(cx, &id.join("/"))
        }
        false => in_collection(cx, &escape(&name)),
    }
}

fn escape(id: &str) -> String {
    utf8_percent_encode(id, NOT_IN_ID).to_string()
}

fn in_collection(cx: &Context<'_>, id: &str) -> Option<Link> {
    let collection = cx.route().resource().trim_end_matches('/');
    let path = format!("{collection}/{}", url::relative(id).ok()?);
    Some(url::link(cx, &path, None))
}

pub(super) fn written_fields(cx: &Context<'_>, body: Value) -> Option<WrittenFields> {
    let route = cx.route();
    let facts = route.facts();
    if route.is_upload() || facts.has("opaque") {
        return None;
    }
    // A method that is not known may take just the resource and its mask, as Pub/Sub's do.
    let is_pair =
        |it: &&Map<_, _>| it.len() == 2 && json::at_any_spelling(&body, "updateMask").is_some();
    let wrapped = body
        .as_object()
        .filter(is_pair)
        .filter(|_| !facts.is_known());
    let (resource, mask) = match (facts.get("in"), wrapped) {
        (Some(field), _) => (json::at_any_spelling(&body, field)?.clone(), None),
        (None, Some(fields)) => (
            fields.values().find(|it| it.is_object())?.clone(),
            Some(Mask::new("updateMask", MaskKind::Changed)),
        ),
        (None, None) => (body, None),
    };
    let mask = mask.or_else(|| super::editing::mask(cx.call.method, &facts));
    let paths = mask.unwrap_or_else(Mask::usual).own_paths(&cx.call);
    let replaces_all = paths.iter().flatten().any(|it| it == "*");
    Some(WrittenFields {
        mask: paths.filter(|paths| !paths.is_empty() && !replaces_all),
        replaces_all,
        ..WrittenFields::whole(resource)?
    })
}

/// The guards of a PUT or a PATCH, likeliest first.
pub(super) fn guards(facts: &Facts) -> Vec<Guard> {
    let listed = |facts: &Facts| {
        let conditions = facts.all("if").filter_map(|it| it.split_once(':'));
        let conditions = conditions.map(|(parameter, field)| Guard {
            field: Some(field),
            place: Place::Query(parameter),
        });
        let others = facts.all("ifMatch").map(Guard::if_match);
        let guards = conditions.chain(others.chain(facts.all("guard").map(Guard::in_body)));
        Some(guards.collect::<Vec<_>>()).filter(|it| !it.is_empty())
    };
    let mut of_service = listed(facts);
    // A method that is known and takes a condition in its query has said so itself.
    if let Some(guards) = of_service.as_mut().filter(|_| facts.is_known()) {
        guards.retain(|it| !matches!(it.place, Place::Query(_)));
    }
    let guards = listed(&facts.own()).or(of_service).unwrap_or_else(|| {
        let fields = ["etag", "fingerprint", "metadata.resourceVersion"];
        (fields
            .map(Guard::in_body)
            .into_iter()
            .chain([Guard::HEADER]))
        .collect()
    });
    match facts.get("in") {
        Some(wrapper) => guards.into_iter().map(|it| it.under(wrapper)).collect(),
        None => guards,
    }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use serde_json::json;

    use super::*;
    use crate::clouds::context;
    use crate::clouds::writes::time_in;
    use crate::http::{Call, Payload};
    use crate::model::{Options, Settings};

    /// Whether a POST surely names its resource, and what it adds to its own path to do so.
    fn made_by(url: &str, body: &Value) -> Option<(bool, String)> {
        let (url, body) = (format!("https://{url}").parse().unwrap(), body.to_string());
        let call = Call {
            method: &Method::POST,
            url: &url,
            headers: &Default::default(),
            body: Payload::Bytes(body.as_bytes()),
        };
        let (settings, options) = (Settings::new(|| SystemTime::UNIX_EPOCH), Options::default());
        let id = |link: Link| link.as_str().replacen(url.path(), "", 1);
        Some(match new_resource(&context(call, &settings, &options))? {
            NewResource::Named(link) => (true, id(link)),
            NewResource::Guessed(link) => (false, id(link)),
            NewResource::Unnamed => (false, String::new()),
        })
    }

    #[test]
    #[rustfmt::skip]
    fn a_create_names_its_resource_surely_or_perhaps_or_not() {
        let place = "v1/projects/p/locations/l";
        for (url, body, expected) in [
            (format!("redis.googleapis.com/{place}/instances?instance_id=a"), json!({}), Some((true, "/a"))),
            (format!("redis.googleapis.com/{place}/instances?instanceId=a%2Fb%3F"), json!({}), Some((true, "/a%2Fb%3F"))),
            (format!("redis.googleapis.com/{place}/instances?instanceId=.."), json!({}), Some((false, ""))),
            (format!("redis.googleapis.com/{place}/instances/a:export"), json!({"name": "a"}), None),
            (format!("container.googleapis.com/{place}/clusters"), json!({"cluster": {"name": "a"}}), Some((true, "/a"))),
            (format!("cloudfunctions.googleapis.com/{place}/functions"), json!({"name": "projects/1/locations/l/functions/a"}), Some((true, "/a"))),
            ("dns.googleapis.com/dns/v1/projects/p/managedZones/z/rrsets".into(), json!({"name": "a.", "type": "A"}), Some((true, "/a./A"))),
            ("iam.googleapis.com/v1/projects/p/serviceAccounts".into(), json!({"accountId": "a"}), Some((false, "/a@p.iam.gserviceaccount.com"))),
            ("monitoring.googleapis.com/v3/projects/p/alertPolicies".into(), json!({}), Some((false, ""))),
            ("storage.googleapis.com/upload/storage/v1/b/b/o?name=a".into(), json!({}), None),
            ("new.googleapis.com/v1/things?thingId=a".into(), json!({}), Some((false, "/a"))),
        ] {
            assert_eq!(made_by(&url, &body), expected.map(|it| (it.0, it.1.to_owned())), "{url}");
        }
    }

    #[test]
    fn a_creation_time_may_be_a_date_or_a_count_of_milliseconds() {
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000);
        for (resource, expected) in [
            (
                json!({"creationTimestamp": "2023-11-14T14:13:20-08:00"}),
                Some(time),
            ),
            (json!({"creationTime": "1700000000000"}), Some(time)),
            (json!({"createTime": "1970-01-01T00:00:00Z"}), None),
        ] {
            assert_eq!(time_in(&resource, &CREATION_TIMES), expected);
        }
    }
}
