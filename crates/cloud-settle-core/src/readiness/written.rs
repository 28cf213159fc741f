//! Whether a read shows what a write asked for. Reads can lag behind writes, and a failed update
//! can be rolled back.

use std::time::SystemTime;

use http::Method;
use http::header::IF_MATCH;
use serde_json::Value;

use super::children;
use super::compare::{
    Found, NESTED, Shown, compare_fields, fold, is_default, is_server_set, shows_resource,
};
use super::words::{WordKind, word_kind};
use crate::http::{Call, Response, date, json, unix_seconds};

/// Keeps a resume token small. A field beyond these can only make the wait run to its bound.
const MAX_NORMALISED: usize = 64;

const UPDATE_TIMES: [&str; 6] = [
    "updateTime",
    "updated",
    "properties.updatedOn",
    "properties.updatedAt",
    "attributes.updated",
    "systemData.lastModifiedAt",
];

/// What a create, a PUT or a PATCH writes. The default writes nothing.
#[derive(Debug, Default)]
pub(crate) struct WrittenFields {
    /// The part of the body that is the resource.
    pub(crate) resource: Value,
    /// The paths in `resource` that a mask limits the write to, in camel case. One that `resource`
    /// lacks is cleared.
    pub(crate) mask: Option<Vec<String>>,
    /// The mask was `*`, which clears every field that `resource` lacks.
    pub(crate) replaces_all: bool,
}

/// What the write's own response showed about how later reads will differ from the request. It
/// holds no value from either.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ExpectedRead {
    /// Hashes of the paths of fields to which the server gave another value than was written.
    pub(crate) normalised: Vec<u32>,
    /// When the server says that the write was made, in seconds since the Unix epoch.
    pub(crate) updated_at: Option<u64>,
    /// The response was the finished resource, so a read must have and lack the same fields.
    pub(crate) is_exact: bool,
}

impl ExpectedRead {
    pub(crate) fn of(call: &Call<'_>, written: &WrittenFields, response: &Response) -> Self {
        let body = response.json();
        let is_exact = is_updated_resource(call, response);
        // An operation has no tags either, so only the resource can show that they were dropped.
        let is_resource = is_exact || json::field(body, "properties").is_some();
        let mut normalised = Vec::new();
        written.compare(body, &mut |path, found| {
            let is_changed = match found {
                Found::Same | Found::Normalised | Found::Unreadable => false,
                Found::Different | Found::Null => true,
                Found::Untagged => is_resource,
                Found::Absent | Found::NotRemoved => is_exact,
            };
            if is_changed && normalised.len() < MAX_NORMALISED {
                normalised.push(hash(path));
            }
        });
        Self {
            is_exact: is_exact && normalised.len() < MAX_NORMALISED,
            normalised,
            updated_at: updated_at(body),
        }
    }

    /// Whether `read` is plainly older than the write. Many fields can be written and not read, so
    /// one that it lacks counts only if the write's response had it.
    pub(crate) fn is_missing_from(&self, written: &WrittenFields, read: &Value) -> bool {
        let mut differs = (updated_at(read).zip(self.updated_at)).is_some_and(|(a, b)| a < b);
        written.compare(read, &mut |path, found| {
            let is_old = match found {
                Found::Same | Found::Normalised | Found::Unreadable => false,
                Found::Different | Found::Null | Found::Untagged => true,
                Found::Absent | Found::NotRemoved => self.is_exact,
            };
            differs |= is_old && !self.normalised.contains(&hash(path));
        });
        differs
    }
}

/// Whether the response is the call's resource, with no work left. Until then it may be a mere copy
/// of the request.
fn is_updated_resource(call: &Call<'_>, response: &Response) -> bool {
    let (body, own) = (response.json(), call.segments().next_back());
    let names = ["name", "id"].iter();
    let mut names = names.filter_map(|it| json::text(body, it)?.rsplit('/').next());
    let state = json::text(body, "properties.provisioningState");
    response.status() == 200
        && names.any(|name| own.is_some_and(|own| own.eq_ignore_ascii_case(name)))
        && state.is_none_or(|it| word_kind(it) == WordKind::Finished)
}

impl WrittenFields {
    /// A body that is the resource.
    pub(crate) fn whole(resource: Value) -> Option<Self> {
        (resource.is_object()).then_some(Self {
            resource,
            ..Self::default()
        })
    }

    /// Whether `read` has every written field that can be read, with its written value, and nothing
    /// that the write removes.
    pub(crate) fn is_proven_by(&self, call: &Call<'_>, read: &Value) -> bool {
        let (mut has_any, mut worst) = (false, Found::Same);
        self.compare(read, &mut |_, found| {
            has_any |= found <= Found::Normalised;
            worst = worst.max(found);
        });
        let is_shown = worst < Found::Unreadable || (has_any && worst == Found::Unreadable);
        is_shown && !self.would_erase(call, read)
    }

    /// Whether `read` shows this as an edit of a resource that was there before.
    ///
    /// The edit may have been only to a word's case or a list's order, or the removal of a tag. So
    /// where the read differs from the write in one of those, it cannot tell.
    pub(crate) fn shown_by(&self, read: &Value) -> Shown {
        let mut worst = None;
        self.compare(read, &mut |_, it| worst = worst.max(Some(it)));
        match worst {
            None | Some(Found::Normalised | Found::NotRemoved) => Shown::CannotTell,
            Some(found) => found.into(),
        }
    }

    /// Whether `read` has something that the write would remove. If so, the write has not been applied,
    /// or someone has added that since.
    pub(crate) fn would_erase(&self, call: &Call<'_>, read: &Value) -> bool {
        match *call.method {
            Method::PUT if self.mask.is_none() => self.lacks_part_of(call, read),
            _ => self.removes_part_of(read),
        }
    }

    /// Whether `read` has something that a PUT lacks, and that the server did not put there itself: a
    /// tag, an inline child, or any field if the body was made from a read and so had them all.
    fn lacks_part_of(&self, call: &Call<'_>, read: &Value) -> bool {
        let written = &self.resource;
        let lacks_tag = |map: &&str| {
            let mut tags = read[map].as_object().into_iter().flatten();
            tags.any(|(name, _)| written[map].get(name).is_none())
        };
        let is_from_read =
            written["etag"].is_string() || call.headers.get(IF_MATCH).is_some_and(|it| it != "*");
        ["tags", "labels"].iter().any(lacks_tag)
            || !children::changed_by(written, read, &[]).is_empty()
            || (is_from_read && shows_resource(read, written) != Shown::All)
    }

    /// Whether `read` has something that a PATCH would remove. A PATCH replaces each list, Azure's
    /// tags, and whatever its mask covers.
    fn removes_part_of(&self, read: &Value) -> bool {
        let mut removes = has_more(read, &self.resource, self.replaces_all);
        self.compare(read, &mut |path, found| {
            let is_replaced = self.mask.is_some() || path.starts_with("tags.");
            removes |= is_replaced && found == Found::NotRemoved;
        });
        removes
    }

    /// Reports on each field that the mask covers.
    fn compare(&self, read: &Value, report: &mut dyn FnMut(&str, Found)) {
        let mask = Vec::from_iter(self.mask.iter().flatten().map(|it| fold(it) + "."));
        compare_fields(&self.resource, read, "", &mut |path, found| {
            let below = format!("{path}.");
            if self.mask.is_none() || mask.iter().any(|it| below.starts_with(it)) {
                report(path, found);
            }
        });
        for path in self.mask.iter().flatten().take(MAX_NORMALISED) {
            let written =
                json::at(&self.resource, path).or(json::at_any_spelling(&self.resource, path));
            // Lists are left out. `ExpectedRead` would take this report to mean that the server
            // rewrites the list, and would then ignore a read that shows the old one.
            let is_left =
                |read| written.is_none_or(|it| it.is_object() && has_more(read, it, true));
            if json::at(read, path).is_some_and(is_left) {
                report(&fold(path), Found::NotRemoved);
            }
        }
    }
}

/// Whether `read` has a field that `written` sets to null, or lacks inside a value that it replaces. A
/// list is always replaced, and an object is if `is_replaced`. The field may also be the server's default.
fn has_more(read: &Value, written: &Value, is_replaced: bool) -> bool {
    if let (Value::Array(read), Value::Array(written)) = (read, written) {
        return std::iter::zip(read, written).any(|(read, it)| has_more(read, it, true));
    }
    let mut fields = read.as_object().into_iter().flatten();
    fields.any(|(name, value)| match json::field(written, name) {
        Some(written) => has_more(value, written, is_replaced),
        None => {
            (is_replaced || written.get(name).is_some())
                && !is_default(value)
                && !is_server_set(NESTED, &fold(name))
        }
    })
}

/// When a resource was last written, by the server's clock.
pub(crate) fn update_time(resource: &Value) -> Option<SystemTime> {
    UPDATE_TIMES
        .iter()
        .find_map(|field| date(json::at(resource, field)?))
}

fn updated_at(resource: &Value) -> Option<u64> {
    unix_seconds(update_time(resource)?)
}

/// Tokens store these, so the hash must be the same in every build.
fn hash(path: &str) -> u32 {
    use sha2::{Digest as _, Sha256};
    let digest = Sha256::digest(path);
    u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]])
}
