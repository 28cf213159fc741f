//! Finding the items in a page, and what the page says is missing from them.

use serde_json::Value;

use crate::call::Failure;
use crate::clouds::paging::Paging;
use crate::http::json;
use crate::readiness::compare::is_default;
use crate::workflows::target::protocol;

/// Where most APIs have their items, if not under the name of the collection.
const USUAL: [&str; 2] = ["value", "items"];
/// The lists of places that could not be reached, besides those that start with `unreachable`.
const MISSING: [&str; 3] = ["missingZones", "failedLocation", "failedLocations"];
/// The lists of errors that some of the items met.
const ERRORS: [&str; 2] = ["partialErrors", "executionErrors"];
/// Other lists that come with the items.
const BESIDE: [&str; 4] = ["warnings", "scopedWarnings", "facets", "prefixes"];

/// Takes the items out of a page that was read from `path`.
pub(super) fn take(
    page: &mut Value,
    field: Option<&str>,
    paging: &Paging,
    path: &str,
) -> Result<Vec<Value>, Box<Failure>> {
    let items = match field {
        Some(field) => page.pointer_mut(&format!("/{}", field.replace('.', "/"))),
        None if page.is_object() => find(page, paging, path)?.and_then(|it| page.get_mut(it)),
        None => Some(&mut *page),
    };
    match items.map(Value::take) {
        Some(Value::Array(items)) => Ok(items),
        // An aggregated list has an object for each zone or region, with one list in it.
        Some(Value::Object(scopes)) if scopes.values().all(is_scope) => {
            let lists = scopes.into_iter().flat_map(|(_, scope)| values(scope));
            Ok(lists.filter(Value::is_array).flat_map(values).collect())
        }
        // A wrong name must not pass for an empty list.
        None if field.is_some_and(|it| {
            lists(page).next().is_some() || (it.contains('.') && has_nested_list(page))
        }) =>
        {
            Err(protocol(
                "the page has a list, but not in the field that `items_at` names",
            ))
        }
        None | Some(Value::Null) => Ok(Vec::new()),
        Some(_) => Err(protocol(NO_LIST)),
    }
}

const NO_LIST: &str = "the response is not a page of a list";

/// The field that has the items. Google's APIs leave it out of an empty page.
fn find(page: &Value, paging: &Paging, path: &str) -> Result<Option<String>, Box<Failure>> {
    let collection = path
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default();
    let collection = collection.split(':').next().unwrap_or_default();
    let names = || page.as_object().into_iter().flat_map(|it| it.keys());
    let named = |name: &&str| names().find(|it| it.eq_ignore_ascii_case(name));
    let mut likely = paging
        .items
        .as_deref()
        .into_iter()
        .chain(USUAL)
        .chain([collection]);
    if let Some(name) = likely.find_map(|it| named(&it)) {
        return Ok(Some(name.clone()));
    }
    let is_known = paging.items.is_some();
    let is_resource = !is_known && (page["name"].is_string() || page["properties"].is_object());
    let mut lists = lists(page).filter(|it| !paging.other_lists.contains(&it.as_str()));
    match (lists.next(), lists.next()) {
        _ if is_resource || !page["error"].is_null() => Err(protocol(NO_LIST)),
        (Some(_), Some(_)) => Err(protocol(
            "the page has several lists: name one with `items_at`",
        )),
        (None, _) if !is_known && has_nested_list(page) => Err(protocol(
            "the page's items are not at its top: name their field with `items_at`",
        )),
        (only, _) => Ok(only.cloned()),
    }
}

/// The fields that may be the items.
fn lists(page: &Value) -> impl Iterator<Item = &String> {
    let is_other =
        |name: &str| is_missing(name) || ERRORS.contains(&name) || BESIDE.contains(&name);
    let fields = page.as_object().into_iter().flatten();
    fields
        .filter(move |(name, it)| it.is_array() && !is_other(name))
        .map(|(name, _)| name)
}

fn has_nested_list(page: &Value) -> bool {
    let mut fields = page.as_object().into_iter().flatten();
    fields.any(|(name, it)| name != "warning" && lists(it).next().is_some())
}

fn is_scope(scope: &Value) -> bool {
    let is_part = |(name, it): (&String, &Value)| it.is_array() || name == "warning";
    scope.as_object().is_some_and(|it| it.iter().all(is_part))
}

fn values(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Object(fields) => fields.into_iter().map(|(_, it)| it).collect(),
        _ => Vec::new(),
    }
}

fn is_missing(name: &str) -> bool {
    name.starts_with("unreachable") || MISSING.contains(&name)
}

/// The places that a page says it could not reach, or else its words for what is missing.
pub(super) fn unreachable(page: &Value) -> Vec<String> {
    let describe = |it: &Value| {
        let text = it.as_str().or_else(|| {
            ["region", "message", "name"]
                .iter()
                .find_map(|field| json::text(it, field))
        });
        text.map_or_else(|| it.to_string(), str::to_owned)
    };
    let is_partial = |warning: &&Value| {
        let code = json::text(warning, "code").unwrap_or_default();
        code.ends_with("UNREACHABLE") || code == "PARTIAL_SUCCESS"
    };
    let fields = page.as_object().into_iter().flatten();
    let listed = fields.filter(|(name, _)| is_missing(name) || ERRORS.contains(&name.as_str()));
    let mut found: Vec<_> = listed
        .filter_map(|(_, it)| it.as_array())
        .flatten()
        .map(describe)
        .collect();
    // Google's code 0 means that there is no error.
    let error = page
        .get("error")
        .filter(|it| !is_default(it) && it["code"] != 0);
    found.extend(error.map(describe));
    let scopes = page["items"].as_object().into_iter().flatten();
    found.extend(
        scopes
            .filter(|(_, it)| is_partial(&&it["warning"]))
            .map(|(name, _)| name.clone()),
    );
    if found.is_empty() {
        let warnings = json::items(page, "warning")
            .iter()
            .chain(json::items(page, "warnings"));
        found.extend(warnings.filter(is_partial).map(describe));
    }
    found
}
