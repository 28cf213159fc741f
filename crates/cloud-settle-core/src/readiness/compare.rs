//! The one comparison of a read with a write. Readiness, `update` and lost responses all use it.
//!
//! A server adds fields, leaves out defaults and secrets, changes a word's case, reorders lists and
//! turns names into URLs. None of that makes a read differ from the write.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use crate::http::{is_secret, json};

/// Top-level fields that name the resource, which the server spells in its own way.
const IDENTITY: [&str; 4] = ["id", "name", "type", "selflink"];

/// Top-level fields that a write can set, and that the server may then spell in its own way.
const RESPELT: [&str; 2] = ["location", "kind"];
/// Fields near the top that the server sets, whatever the write says.
#[rustfmt::skip]
const VERSIONS: [&str; 5] = [
    "systemdata", "generation", "observedgeneration", "resourceversion", "settingsversion",
];
/// How the names of such fields end, at any depth.
#[rustfmt::skip]
const SERVER_SET_ENDINGS: [&str; 7] = [
    "etag", "fingerprint", "provisioningstate", "createtime", "updatetime", "modifiedtime",
    "creationtimestamp",
];
/// Stands for the path of a value that is somewhere inside a resource.
pub(super) const NESTED: &str = "[].";

/// Whether a read shows a write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shown {
    /// Every written field is there, with its written value.
    All,
    /// No field differs, but some cannot be read or compared.
    CannotTell,
    /// Some field has another value.
    Differs,
}

/// What a read has for one written field, from the best agreement to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Found {
    Same,
    /// The same but for case or order, or a value where null was written.
    Normalised,
    /// The write leaves out a tag, or something under its mask, which is still there.
    NotRemoved,
    /// A mismatch that proves nothing, as in a masked secret or a reformatted time.
    Unreadable,
    Absent,
    /// The read has the field as null, as it would both before the write and for a write-only field.
    Null,
    /// Tags or labels were written, and there are none at all.
    Untagged,
    Different,
}

impl From<Found> for Shown {
    fn from(found: Found) -> Self {
        match found {
            Found::Same | Found::Normalised | Found::NotRemoved => Self::All,
            Found::Unreadable | Found::Absent | Found::Null => Self::CannotTell,
            Found::Untagged | Found::Different => Self::Differs,
        }
    }
}

/// Whether `read` is what a server would make of a new resource with the body `written`.
///
/// No read shows a password, so a field that cannot be compared does not count against it.
pub(crate) fn shows_resource(written: &Value, read: &Value) -> Shown {
    let place = |it: &Value| Some(json::text(it, "location")?.replace(' ', "").to_lowercase());
    match worst_field(written, read, "") {
        _ if place(written).zip(place(read)).is_some_and(|(a, b)| a != b) => Shown::Differs,
        Found::Unreadable => Shown::All,
        found => found.into(),
    }
}

/// The same for a value inside a resource, such as an item of a list.
pub(crate) fn shows_value(written: &Value, read: &Value) -> Shown {
    compare(written, read).into()
}

fn worst_field(written: &Value, read: &Value, parent: &str) -> Found {
    let mut worst = Found::Same;
    compare_fields(written, read, parent, &mut |_, it| worst = worst.max(it));
    worst
}

/// Reports on each written field by its [folded](fold) path, which begins with `parent`.
pub(super) fn compare_fields(
    written: &Value,
    read: &Value,
    parent: &str,
    report: &mut dyn FnMut(&str, Found),
) {
    // A server drops no tag or label, so one that is absent has not been written yet.
    let is_map = matches!(parent, "tags." | "labels.");
    for (name, _) in read.as_object().into_iter().flatten() {
        if is_map && written.get(name).is_none_or(Value::is_null) {
            report(&format!("{parent}{}", fold(name)), Found::NotRemoved);
        }
    }
    for (name, value) in written.as_object().into_iter().flatten() {
        let folded = fold(name);
        if !is_map && is_server_set(parent, &folded) {
            continue;
        }
        let path = format!("{parent}{folded}");
        let found = match json::field(read, name) {
            Some(shown) if value.is_object() && shown.is_object() => {
                compare_fields(value, shown, &(path + "."), report);
                continue;
            }
            Some(shown) => compare(value, shown),
            None if is_map && !value.is_null() => Found::Different,
            None if is_default(value) => Found::Same,
            None if matches!(&*path, "tags" | "labels") => Found::Untagged,
            None if read.get(name).is_some() => Found::Null,
            None => Found::Absent,
        };
        let is_inexact = !is_map && (RESPELT.contains(&&*path) || may_be_rewritten(&folded));
        match is_inexact {
            true => report(&path, found.min(Found::Unreadable)),
            false => report(&path, found),
        }
    }
}

fn compare(written: &Value, read: &Value) -> Found {
    match (written, read) {
        _ if written == read || (is_default(written) && is_default(read)) => Found::Same,
        (Value::Null, _) => Found::Normalised,
        (Value::Array(written), Value::Array(read)) => compare_lists(written, read),
        (Value::Object(_), Value::Object(_)) => match worst_field(written, read, NESTED) {
            Found::Absent | Found::Null => Found::Unreadable,
            found => found,
        },
        _ => (text(written).zip(text(read))).map_or(Found::Different, |(written, read)| {
            compare_texts(&written, &read)
        }),
    }
}

fn compare_texts(written: &str, read: &str) -> Found {
    if written == read {
        return Found::Same;
    }
    let (written, read) = (fold(written), fold(read));
    let is_expanded = read.ends_with(&format!("/{}", written.trim_start_matches('/')));
    match is_expanded {
        _ if written == read => Found::Normalised,
        true if read.starts_with("https://") && written.contains('/') => Found::Same,
        // A bare name may have been resolved in another project or zone than this one.
        true if !written.is_empty() => Found::Unreadable,
        _ => Found::Different,
    }
}

fn compare_lists(written: &[Value], read: &[Value]) -> Found {
    if written.len() != read.len() {
        return Found::Different;
    }
    let (mut read, mut worst) = (ItemIndex::new(read), Found::Same);
    // An item that states more goes first, since one that states less might take its match.
    let mut written = Vec::from_iter(written.iter().enumerate());
    written.sort_by_cached_key(|(_, item)| Reverse(leaves(item).len()));
    for (place, item) in written {
        let test = |it| Some(compare(item, it)).filter(|it| *it != Found::Different);
        match read.take_with(item, test) {
            Some((at, found)) if at == place => worst = worst.max(found),
            Some((_, found)) => worst = worst.max(found).max(Found::Normalised),
            None => return Found::Different,
        }
    }
    worst
}

/// The items of a list that was read, indexed so that a written item's match is found without a
/// scan of them all.
pub(crate) struct ItemIndex<'v> {
    items: Vec<&'v Value>,
    /// For each field and each of its values, the places of the items that have not been taken.
    places: HashMap<String, HashMap<String, BTreeSet<usize>>>,
    left: BTreeSet<usize>,
}

impl<'v> ItemIndex<'v> {
    pub(crate) fn new(items: impl IntoIterator<Item = &'v Value>) -> Self {
        let items = Vec::from_iter(items);
        let mut places = HashMap::<_, HashMap<_, BTreeSet<_>>>::new();
        for (place, item) in items.iter().enumerate() {
            for (field, value) in leaves(item) {
                let values = places.entry(field).or_default();
                values.entry(value).or_default().insert(place);
            }
        }
        Self {
            left: (0..items.len()).collect(),
            items,
            places,
        }
    }

    /// Removes the first item that does not differ from `written`.
    pub(crate) fn take(&mut self, written: &Value) -> Option<(&'v Value, Shown)> {
        let test = |it| Some((it, shows_value(written, it))).filter(|it| it.1 != Shown::Differs);
        Some(self.take_with(written, test)?.1)
    }

    /// Tests only the items that have the rarest of the values in `like`.
    fn take_with<T>(
        &mut self,
        like: &Value,
        test: impl Fn(&'v Value) -> Option<T>,
    ) -> Option<(usize, T)> {
        let mut candidates = &self.left;
        for (field, value) in leaves(like) {
            // A field that no item has may be one that cannot be read.
            if let Some(values) = self.places.get(&field) {
                candidates = std::cmp::min_by_key(candidates, values.get(&value)?, |it| it.len());
            }
        }
        let mut candidates = candidates.iter();
        let (place, found) = candidates.find_map(|it| Some((*it, test(self.items[*it])?)))?;
        self.left.remove(&place);
        for (field, value) in leaves(self.items[place]) {
            self.places.get_mut(&field)?.get_mut(&value)?.remove(&place);
        }
        Some((place, found))
    }
}

/// The path and value of each scalar in `item`, in a form that a server's rewriting leaves alone.
fn leaves(item: &Value) -> Vec<(String, String)> {
    let (mut leaves, mut pending) = (Vec::new(), vec![(NESTED.to_owned(), item)]);
    while let Some((path, value)) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items.iter().map(|it| (path.clone(), it))),
            Value::Object(fields) => {
                let fields = fields.iter().map(|(name, it)| (fold(name), it));
                let kept =
                    fields.filter(|(it, _)| !is_server_set(&path, it) && !may_be_rewritten(it));
                pending.extend(kept.map(|(name, it)| (format!("{path}{name}."), it)));
            }
            _ if is_default(value) => {}
            _ => leaves.extend(text(value).map(|it| {
                let last = it.rsplit('/').next().unwrap_or_default();
                // A range such as `10.0.0.0/24` is not a path, and its end says little.
                let is_range = it.starts_with(|it: char| it.is_ascii_digit()) && last.len() <= 3;
                (path, fold(if is_range { &it } else { last }))
            })),
        }
    }
    leaves
}

pub(super) fn is_server_set(parent: &str, folded: &str) -> bool {
    (parent.is_empty() && IDENTITY.contains(&folded))
        || (parent.matches('.').count() < 2 && VERSIONS.contains(&folded))
        || SERVER_SET_ENDINGS.iter().any(|it| folded.ends_with(it))
}

/// Whether a field is a secret or a time. A bare `key` is usually the name in a key-value pair.
fn may_be_rewritten(folded: &str) -> bool {
    (is_secret(folded) && folded != "key")
        || folded.ends_with("time")
        || folded.ends_with("timestamp")
}

/// Whether a value is one that Google's APIs leave out of a read.
pub(crate) fn is_default(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(it) => !it,
        Value::Number(it) => it.as_f64() == Some(0.0),
        Value::String(it) => it.is_empty(),
        Value::Array(it) => it.is_empty(),
        Value::Object(it) => it.is_empty(),
    }
}

/// A scalar as text, in which `1`, `1.0` and `"1"` are the same.
fn text(value: &Value) -> Option<String> {
    match value.as_f64().filter(|_| value.is_f64()) {
        Some(float) => Some(float.to_string()),
        None => json::scalar(value),
    }
}

/// A name or a value without its case, spaces and underscores.
pub(super) fn fold(text: &str) -> String {
    text.replace(['_', ' '], "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Shown::*;
    use super::*;

    #[test]
    #[rustfmt::skip]
    fn a_read_shows_a_write_or_differs_or_cannot_tell() {
        let cases = [
            (json!({"location": "West Europe", "n": 1, "on": false}), json!({"location": "westeurope", "n": "1", "id": "/x"}), All),
            (json!({"network": "global/networks/n"}), json!({"network": "https://h/p/global/networks/n"}), All),
            (json!({"l": [{"a": 1}, {"a": 1, "b": 2}]}), json!({"l": [{"a": 1, "b": 2, "x": 1}, {"a": 1, "x": 1}]}), All),
            (json!({"l": ["10.0.0.0/24", "10.0.1.0/24"]}), json!({"l": ["10.0.1.0/24", "10.0.0.0/24"]}), All),
            (json!({"n": 1, "password": "x"}), json!({"n": 1, "password": "***"}), All),
            (json!({"n": 1, "script": "x"}), json!({"n": 1}), CannotTell),
            (json!({"location": "West Europe"}), json!({"location": "eastus"}), Differs),
            (json!({"n": 1, "password": "x"}), json!({"n": 2}), Differs),
            (json!({"n": 9007199254740993_u64}), json!({"n": 9007199254740992_u64}), Differs),
            (json!({"tags": {"a": "1"}}), json!({}), Differs),
            (json!({"l": ["x", "x"]}), json!({"l": ["x", "y"]}), Differs),
            (json!({"l": [{"key": "a"}]}), json!({"l": [{"key": "b"}]}), Differs),
            (json!({"l": [{"location": "a"}]}), json!({"l": [{"location": "b"}]}), Differs),
        ];
        for (written, read, expected) in cases {
            assert_eq!(shows_resource(&written, &read), expected, "{written}, read as {read}");
        }
    }

    #[test]
    fn an_item_of_a_long_list_in_another_order_is_found_with_one_test() {
        let rule = |n, etag| json!({"protocol": "tcp", "port": n, "etag": etag});
        let read = Vec::from_iter((1..500).rev().map(|n| rule(n, 2)));
        let (mut items, tests) = (ItemIndex::new(&read), std::cell::Cell::new(0));
        for written in (1..500).map(|n| rule(n, 1)) {
            let test = |it| {
                tests.set(tests.get() + 1);
                (shows_value(&written, it) == All).then_some(())
            };
            assert!(items.take_with(&written, test).is_some());
        }
        assert_eq!(tests.get(), 499);
    }
}
