//! The fields that a write sets, as digests that the record of writes can keep.

use serde_json::Value;

use super::Change;
use crate::http::json;
use crate::model::{Cloud, Scope};

/// A write of more fields than this counts as a write of one, which covers all the others.
const MAX_FIELDS: usize = 128;
/// Fields that say which resource is written, and which version of it.
const NOT_CONTENT: [&str; 4] = ["name", "id", "etag", "fingerprint"];

/// A write whose body is the resource, or a part of it.
pub(super) fn of_resource(cloud: Cloud, body: &Value, mask: Option<&[String]>) -> Change {
    digests(cloud, body, mask, &[])
}

/// A write whose body is a request for one change. Its names and ids pick what is changed, such as one
/// of a cluster's node pools. So it shares no field with a request that has other names or ids.
pub(super) fn of_request(cloud: Cloud, body: &Value) -> Change {
    let mut picks = Vec::new();
    json::walk(body, &mut |name, value| {
        picks.extend(
            value
                .as_str()
                .filter(|_| name == "name" || name.ends_with("Id")),
        );
    });
    picks.sort_unstable();
    digests(cloud, body, None, &picks)
}

/// A PATCH of Resource Manager's tags API, whose `operation` merges or deletes the tags that it lists.
/// Gives nothing for one that replaces them all.
pub(super) fn of_tags(body: &Value) -> Option<Change> {
    let operation = &json::text(body, "operation")?.to_lowercase();
    let tags = body["properties"]["tags"].as_object().into_iter().flatten();
    let digest = |(name, value): (&String, _)| {
        (
            Scope::of([&**name]),
            Some(Scope::hashed((operation, value))),
        )
    };
    (operation != "replace").then(|| Change::Fields(tags.map(digest).take(MAX_FIELDS).collect()))
}

fn digests(cloud: Cloud, body: &Value, mask: Option<&[String]>, picks: &[&str]) -> Change {
    if !body.is_object() {
        return Change::Other;
    }
    let picks = Scope::hashed(picks);
    let field = |path: &str, value: Option<&Value>| {
        (Scope::hashed((picks, path)), value.map(Scope::hashed))
    };
    let mut fields = Vec::new();
    // What a mask names is replaced as a whole.
    for path in mask.unwrap_or_default() {
        let value = json::at_any_spelling(body, path).unwrap_or(&Value::Null);
        let path = format!(".{path}");
        fields.extend(
            path.match_indices('.')
                .map(|(end, _)| field(&path[..end], None)),
        );
        fields.push(field(&path, Some(value)));
    }
    let mut open = Vec::from_iter(mask.is_none().then_some((String::new(), body)));
    while let Some((path, value)) = open.pop() {
        match value.as_object() {
            // Resource Manager replaces all of the tags, and merges any other object.
            Some(inner) if (cloud, &*path) != (Cloud::Azure, ".tags") => {
                fields.push(field(&path, None));
                open.extend(
                    inner
                        .iter()
                        .map(|(name, it)| (format!("{path}.{name}"), it)),
                );
            }
            _ if NOT_CONTENT.contains(&path.trim_start_matches('.')) => {}
            // Graph adds such references to those that are there.
            _ if path.ends_with("@odata.bind") => {}
            _ => fields.push(field(&path, Some(value))),
        }
    }
    if fields.len() > MAX_FIELDS {
        fields = vec![field("", Some(body))];
    }
    Change::Fields(fields.into())
}
