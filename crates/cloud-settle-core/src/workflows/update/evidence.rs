//! Whether a read shows an edit whose write got no clear response.
//!
//! Only what the edit changed is compared, so another writer's changes do not count.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::fields::{self, are_objects, changed};
use crate::readiness::compare::{ItemIndex, Shown, is_default, shows_value};

/// What a read shows of an edit. Of several edits, the one that is later in this order decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// All that it changed is as it was before.
    Absent,
    /// Some of it is there and some is not, or a field has a third value.
    Unclear,
    Present,
}

pub(super) fn of(before: &Value, after: &Value, now: &Value) -> Evidence {
    compare(before, after, now).unwrap_or(Evidence::Absent)
}

/// The same for an edit that counts. A rival can take a number to the value that was written, or
/// back from it, so only the items that the edit added to lists are evidence.
pub(super) fn of_count(before: &Value, after: &Value, now: &Value) -> Evidence {
    compare(before, &with_added_items(before, after), now).unwrap_or(Evidence::Unclear)
}

fn with_added_items(before: &Value, after: &Value) -> Value {
    match after {
        Value::Array(after) if without(items(before), after).is_empty() => after.clone().into(),
        Value::Object(_) if are_objects(before, after) => {
            let mut edited = before.clone();
            for name in changed(before, after) {
                let field = with_added_items(&before[name], &after[name]);
                if field != before[name] {
                    edited[name] = field;
                }
            }
            edited
        }
        _ => before.clone(),
    }
}

/// Whether a number or a flag differs. Google's APIs quote a 64-bit number, and so does a tag.
pub(super) fn changes_a_number(before: &Value, after: &Value) -> bool {
    match after {
        Value::Object(fields) => {
            (fields.iter()).any(|(name, it)| changes_a_number(&before[name], it))
        }
        Value::Array(after) => {
            (items(before).iter().zip(after)).any(|(a, b)| changes_a_number(a, b))
        }
        Value::String(text) => before != after && text.parse::<f64>().is_ok(),
        _ => before != after,
    }
}

/// `None` if the edit changed nothing here.
fn compare(before: &Value, after: &Value, now: &Value) -> Option<Evidence> {
    let is_list = |it: &Value| it.is_array() || it.is_null();
    let is_map = |it: &Value| it.is_object() || it.is_null();
    if before == after || (is_default(before) && is_default(after)) {
        None
    } else if now == before {
        Some(Evidence::Absent)
    } else if are_objects(before, after) || (is_map(after) && before.is_object() && is_map(now)) {
        agree(changed(before, after).filter_map(|it| compare(&before[it], &after[it], &now[it])))
    } else if [before, after, now].into_iter().all(is_list) {
        compare_lists(items(before), items(after), items(now))
    } else if shows_value(after, now) == Shown::All && (!after.is_null() || is_default(now)) {
        Some(Evidence::Present)
    } else {
        Some(Evidence::Unclear)
    }
}

fn compare_lists(before: &[Value], after: &[Value], now: &[Value]) -> Option<Evidence> {
    let (added, removed) = (without(after, before), without(before, after));
    if added.is_empty() && removed.is_empty() {
        let mut pairs = after.iter().zip(now);
        let is_in_order =
            after.len() == now.len() && pairs.all(|(a, n)| shows_value(a, n) == Shown::All);
        return Some(if is_in_order {
            Evidence::Present
        } else {
            Evidence::Unclear
        });
    }
    // Take out of the read the items that the edit did not touch, and those that it has yet to
    // remove. Equal items go first, so that a loose match does not take another item's place.
    let untouched = without(after, added.iter().copied());
    let rewritten = without(untouched.iter().copied(), now);
    let rest = without(now, untouched);
    let mut gone = without(removed.iter().copied(), rest.iter().copied());
    let mut found = vec![Evidence::Absent; removed.len() - gone.len()];
    let mut rest = ItemIndex::new(without(rest, removed));
    for item in rewritten {
        rest.take(&identity(item));
    }
    let mut replaced = ItemIndex::new(gone.iter().copied());
    let mut edited = Vec::new();
    for item in added {
        let is_named = fields::name(item).is_some();
        if let Some((old, _)) = is_named.then(|| replaced.take(&identity(item))).flatten() {
            let now = rest.take(&identity(item));
            found.extend(now.map_or(Some(Evidence::Unclear), |(now, _)| compare(old, item, now)));
            edited.push(old);
            continue;
        }
        found.push(match rest.take(item) {
            Some((_, Shown::All)) => Evidence::Present,
            None if !is_named || rest.take(&identity(item)).is_none() => Evidence::Absent,
            _ => Evidence::Unclear,
        });
    }
    gone = without(gone, edited);
    found.extend(gone.into_iter().map(|it| match rest.take(&identity(it)) {
        Some(_) => Evidence::Absent,
        None => Evidence::Present,
    }));
    agree(found)
}

fn agree(found: impl IntoIterator<Item = Evidence>) -> Option<Evidence> {
    (found.into_iter()).reduce(|a, b| if a == b { a } else { Evidence::Unclear })
}

/// What every version of an item has: its name, or if it has none, its content.
fn identity(item: &Value) -> Value {
    fields::name(item).map_or_else(|| item.clone(), |(field, name)| json!({field: name}))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The items of `list`, less one for each of `others` that is equal to it.
fn without<'v>(
    list: impl IntoIterator<Item = &'v Value>,
    others: impl IntoIterator<Item = &'v Value>,
) -> Vec<&'v Value> {
    let mut counts = HashMap::<_, usize>::new();
    (others.into_iter()).for_each(|it| *counts.entry(it).or_default() += 1);
    let is_left = |item: &&'v Value| {
        let count = counts.get_mut(item).filter(|it| **it > 0);
        count.map(|it| *it -= 1).is_none()
    };
    list.into_iter().filter(is_left).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Evidence::*;
    use super::of;

    #[test]
    #[rustfmt::skip]
    fn an_edit_is_found_among_other_changes() {
        let (a, b) = (json!({"name": "a", "port": 1, "etag": "1"}), json!({"name": "b"}));
        let cases = [
            (json!({"n": 1}), json!({"n": 2}), json!({"n": 2, "other": 1}), Present),
            (json!({"n": 1}), json!({"n": 2}), json!({"n": 1, "other": 1}), Absent),
            (json!({"n": 1}), json!({"n": 2}), json!({"n": 3}), Unclear),
            (json!({"on": true}), json!({"on": false}), json!({}), Present),
            (json!({}), json!({"tags": {"a": "1"}}), json!({"tags": {"b": "1"}}), Absent),
            (json!({"tags": {"a": "1"}}), json!({}), json!({"tags": {"b": "1"}}), Present),
            (json!({}), json!({"a": 1, "password": "x"}), json!({"a": 1}), Unclear),
            (json!(["x"]), json!(["x", "x"]), json!(["x", "y"]), Absent),
            (json!(["x"]), json!(["x", "x"]), json!(["x", "y", "x"]), Present),
            (json!([]), json!(["global/networks/n"]), json!(["https://h/p/global/networks/n"]), Present),
            (json!([]), json!(["n"]), json!(["https://h/p/global/networks/n"]), Unclear),
            (json!([a]), json!([a, b]), json!([{"name": "a", "port": 1, "etag": "2"}, {"name": "B", "id": "/b"}]), Present),
            (json!([a]), json!([a, b]), json!([{"name": "a", "port": 1, "etag": "2"}, {"name": "c"}]), Absent),
            (json!([a, b]), json!([b]), json!([{"name": "a", "port": 1, "etag": "2"}, b]), Absent),
            (json!([a, b]), json!([b]), json!([b, {"name": "c"}]), Present),
            (json!([a]), json!([{"name": "a", "port": 2, "etag": "1"}]), json!([{"name": "a", "port": 2, "etag": "2"}]), Present),
            (json!([]), json!([{"host": "h", "secret": "s"}]), json!([{"host": "h"}]), Unclear),
            (json!([{"ip": 1, "on": true}]), json!([{"ip": 1}]), json!([{"ip": 1, "on": true}, {"ip": 2}]), Absent),
            (json!([1, 2]), json!([2, 1]), json!([2, 1]), Present),
        ];
        for (before, after, now, expected) in cases {
            assert_eq!(of(&before, &after, &now), expected, "{before} -> {after}, now {now}");
        }
    }
}
