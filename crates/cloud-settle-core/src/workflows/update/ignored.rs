//! Whether a write that the cloud accepted has changed nothing that it was meant to.

use serde_json::Value;

use super::evidence::{self, Evidence};
use super::fields::{are_objects, changed};
use super::secrets::is_withheld;
use crate::call::Failure;
use crate::http::is_secret;
use crate::model::{Class, ErrorKind};
use crate::readiness::compare::{Shown, is_default, shows_value};
use crate::workflows::target::refused;

/// What the resource has for a field that the edit changed.
#[derive(Clone, Copy, PartialEq)]
enum Field {
    /// Something other than its old value.
    Changed,
    Old,
    /// Nothing, as before the write. A field that cannot be read would look the same.
    Missing,
    /// A secret that reads do not show.
    Hidden,
}

/// The failure of an update whose resource is `now` as it was `before` in every edited field.
pub(super) fn failure(before: &Value, after: &Value, now: &Value) -> Option<Box<Failure>> {
    let mut fields = Vec::new();
    collect("", before, after, now, &mut fields);
    if fields.contains(&Field::Changed) || fields.iter().all(|it| *it == Field::Hidden) {
        None
    } else if fields.iter().all(|it| *it == Field::Old) {
        let why = "the cloud accepted the write, but ignored the edit: this method may not set those fields";
        Some(refused(Class::Invalid, why))
    } else {
        let why = "the cloud accepted the write, but the resource does not show the edit: this \
                   method may not set those fields, or reads may leave them out";
        Some(Box::new(Failure::new(ErrorKind::Unknown, why)))
    }
}

fn collect(name: &str, before: &Value, after: &Value, now: &Value, fields: &mut Vec<Field>) {
    if are_objects(before, after) {
        for name in changed(before, after) {
            collect(name, &before[name], &after[name], &now[name], fields);
        }
    } else if is_withheld(name, now) || (is_secret(name) && is_default(now)) {
        fields.push(Field::Hidden);
    } else if !is_same(before, after) {
        fields.push(match evidence::of(before, after, now) {
            Evidence::Absent if now.is_null() => Field::Missing,
            Evidence::Absent => Field::Old,
            Evidence::Unclear | Evidence::Present => Field::Changed,
        });
    }
}

/// Whether two values are the same, given that a server may change the spelling and leave out defaults.
fn is_same(before: &Value, after: &Value) -> bool {
    match (before, after) {
        _ if before == after || (is_default(before) && is_default(after)) => true,
        (Value::Array(before), Value::Array(after)) => {
            before.len() == after.len() && before.iter().zip(after).all(|(a, b)| is_same(a, b))
        }
        (_, Value::Null | Value::Array(_) | Value::Object(_)) => false,
        _ => shows_value(after, before) == Shown::All,
    }
}
