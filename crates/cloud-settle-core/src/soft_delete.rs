//! Resources that are deleted, but still there.

use std::time::{Duration, SystemTime};

use memchr::memmem::Finder;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::cloud::Context;
use crate::wire::{Answer, Call, json, text, time_span};

/// The last second of the year 9999, past which a date cannot be shown.
const LAST_DATE: Duration = Duration::from_secs(253_402_300_799);

/// What is known of a soft-deleted resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Retained {
    purge_at: Option<SystemTime>,
}

impl Retained {
    /// When the cloud will purge it, if the cloud says.
    pub fn purge_at(&self) -> Option<SystemTime> {
        self.purge_at
    }
}

/// A field that shows a resource to be soft-deleted.
///
/// A read whose answer has the marker ends as [`SoftDeleted`](crate::Outcome::SoftDeleted).
#[derive(Clone, Debug)]
#[must_use = "a marker does nothing until it is given to `Settle::marker`"]
pub struct Marker {
    field: String,
    /// Finds the field's last key in a body, which spares most reads from being parsed.
    key: Box<Finder<'static>>,
    values: Vec<String>,
    paths: Vec<String>,
    purge_at: Vec<String>,
    /// The marker counts only in the absence of this field.
    unless: Option<&'static str>,
    /// It is in a delete's own answer only, and a later read is a plain 404.
    in_delete_only: bool,
}

impl Marker {
    /// A marker at `field`, a dotted path such as `properties.isDeleted`.
    ///
    /// Unless [`values`](Self::values) narrows it, any value but `null`, `false` and `""` counts.
    pub fn new(field: impl Into<String>) -> Self {
        let field = field.into();
        let key = field.rsplit('.').next().unwrap_or_default();
        Self {
            key: Box::new(Finder::new(key).into_owned()),
            field,
            values: Vec::new(),
            paths: Vec::new(),
            purge_at: Vec::new(),
            unless: None,
            in_delete_only: false,
        }
    }

    /// Counts only these values, compared without case.
    pub fn values(mut self, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.values.extend(values.into_iter().map(Into::into));
        self
    }

    /// Names the types that are deleted this way, by the end of their URL's path, as in
    /// `vaults/*/items/*`. A `*` stays within one segment.
    ///
    /// A DELETE of such a type is confirmed with a read, unless its own answer has the marker.
    pub fn confirm_deletes_of(
        mut self,
        paths: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let paths = paths.into_iter().map(|it| it.into().to_ascii_lowercase());
        self.paths.extend(paths);
        self
    }

    /// Names a field that may hold the purge date: as RFC 3339, as Unix seconds, or as the time
    /// remaining in the form `13.23:59:43`.
    pub fn purge_at(mut self, field: impl Into<String>) -> Self {
        self.purge_at.push(field.into());
        self
    }

    pub(crate) fn unless(mut self, field: &'static str) -> Self {
        self.unless = Some(field);
        self
    }

    pub(crate) fn in_delete_only(mut self) -> Self {
        self.in_delete_only = true;
        self
    }

    fn is_in(&self, resource: &Value) -> bool {
        let excluded = self.unless.and_then(|it| json::at(resource, it)).is_some();
        let Some(value) = json::at(resource, &self.field).filter(|_| !excluded) else {
            return false;
        };
        match json::scalar(value) {
            Some(text) if self.values.is_empty() => !matches!(&*text, "" | "false"),
            Some(text) => self.values.iter().any(|it| it.eq_ignore_ascii_case(&text)),
            None => self.values.is_empty(),
        }
    }

    /// Whether the call's URL ends in one of the paths. The host counts as a first segment.
    fn covers(&self, call: &Call<'_>) -> bool {
        self.paths.iter().any(|path| {
            let mut segments = call.segments().rev().chain([call.host()]);
            path.trim_matches('/').rsplit('/').all(|pattern| {
                let segment = segments.next().map(str::to_ascii_lowercase);
                segment.is_some_and(|segment| text::matches(pattern, &segment))
            })
        })
    }

    fn retained(&self, cx: &Context<'_>, resource: &Value) -> Retained {
        let mut dates = self.purge_at.iter();
        Retained {
            purge_at: dates.find_map(|field| date(cx, json::at(resource, field)?)),
        }
    }
}

fn date(cx: &Context<'_>, value: &Value) -> Option<SystemTime> {
    let date = match value {
        Value::String(text) => match time_span(text) {
            Some(left) => cx.wall_clock().checked_add(left)?,
            None => humantime::parse_rfc3339_weak(text).ok()?,
        },
        _ => SystemTime::UNIX_EPOCH.checked_add(Duration::from_secs(value.as_u64()?))?,
    };
    let since_epoch = date.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    (since_epoch <= LAST_DATE).then_some(date)
}

fn markers<'a>(cx: &Context<'a>) -> impl Iterator<Item = &'a Marker> {
    cx.settings.markers.iter().chain(cx.dialect.markers())
}

/// The marker in a read of a resource, if there is one.
pub(crate) fn in_read(cx: &Context<'_>, read: &Answer) -> Option<Retained> {
    markers(cx)
        .filter(|marker| !marker.in_delete_only && marker.key.find(&read.bytes).is_some())
        .find(|marker| marker.is_in(read.json()) && !cx.dialect.is_download(&cx.call))
        .map(|marker| marker.retained(cx, read.json()))
}

/// The marker in a delete's own answer. It counts only for the types that are known to be
/// retained, because hard deletes echo markers too.
pub(crate) fn in_delete(cx: &Context<'_>, answer: &Answer) -> Option<Retained> {
    markers(cx)
        .find(|marker| marker.covers(&cx.call) && marker.is_in(answer.json()))
        .map(|marker| marker.retained(cx, answer.json()))
}

/// Whether a read can tell how a delete of the call's type ended.
pub(crate) fn needs_confirming(cx: &Context<'_>) -> bool {
    markers(cx).any(|marker| !marker.in_delete_only && marker.covers(&cx.call))
}

impl<'de> Deserialize<'de> for Marker {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "Marker", deny_unknown_fields)]
        struct Written {
            field: String,
            #[serde(default)]
            values: Vec<Value>,
            #[serde(default)]
            confirm_deletes_of: Vec<String>,
            purge_at: Option<String>,
        }

        let written = Written::deserialize(input)?;
        let values: Option<Vec<_>> = written.values.iter().map(json::scalar).collect();
        let values = values.ok_or_else(|| {
            D::Error::custom("a marker's `values` are strings, numbers or booleans")
        })?;
        let marker = Self::new(written.field)
            .values(values)
            .confirm_deletes_of(written.confirm_deletes_of);
        Ok(written.purge_at.into_iter().fold(marker, Self::purge_at))
    }
}
