//! How to tell that a resource is soft-deleted.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::http::json;

/// A field that shows that a resource is soft-deleted. Add one for a type that is not built in.
///
/// A read whose response has the marker ends as [`SoftDeleted`](crate::Outcome::SoftDeleted).
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// use cloud_settle::{Marker, Outcome};
///
/// let marker = Marker::new("properties.phase").values(["Retained"]).purge_at("properties.purgeOn");
/// let (cloud, client) = fake_cloud(Settle::new().marker(marker));
/// cloud.arm().has(VM, json!({"properties": {"phase": "Retained", "purgeOn": "2030-01-01T00:00:00Z"}}));
///
/// let outcome = client.get(VM).settle().await?.outcome();
/// assert!(matches!(outcome, Outcome::SoftDeleted(retained) if retained.purge_at().is_some()));
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a marker does nothing until it is given to `Settle::marker`"]
pub struct Marker {
    pub(crate) field: String,
    pub(crate) values: Vec<String>,
    pub(crate) paths: Vec<String>,
    pub(crate) purge_at: Vec<String>,
    pub(crate) place: MarkerPlace,
    /// The field alone may mean only that a hard delete has begun.
    pub(crate) needs_purge_date: bool,
}

/// Where a marker counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MarkerPlace {
    /// In a read of any resource.
    AnyRead,
    /// In a read of a type that is known to be retained, and that has no `state` to go by.
    /// Elsewhere the field has another meaning.
    ReadOfListedType,
    /// In the body of a delete's own response. A later read is a plain 404.
    DeleteBody,
    /// In a header of a delete's own response.
    DeleteHeader,
}

impl Marker {
    /// A marker at `field`, a dotted path such as `properties.isDeleted`.
    ///
    /// Unless [`values`](Self::values) narrows it, any value but `null`, `false` and `""` counts.
    pub fn new(field: impl Into<String>) -> Self {
        Self {
            field: field.into(),
            values: Vec::new(),
            paths: Vec::new(),
            purge_at: Vec::new(),
            place: MarkerPlace::AnyRead,
            needs_purge_date: false,
        }
    }

    /// Counts only these values. Case is ignored.
    pub fn values(mut self, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.values.extend(values.into_iter().map(Into::into));
        self
    }

    /// Names the types that are deleted this way, by the end of their URL's path, as in
    /// `vaults/*/items/*`. A `*` stays within one segment.
    ///
    /// A DELETE of such a type is confirmed with a read, unless its own response has the marker.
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

    pub(crate) fn found_in(self, place: MarkerPlace) -> Self {
        Self { place, ..self }
    }

    pub(crate) fn beside_a_purge_date(mut self) -> Self {
        self.needs_purge_date = true;
        self
    }

    pub(crate) fn has_value(&self, text: &str) -> bool {
        match &self.values[..] {
            [] => !matches!(text, "" | "false"),
            values => values.iter().any(|it| it.eq_ignore_ascii_case(text)),
        }
    }
}

impl<'de> Deserialize<'de> for Marker {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(rename = "Marker", deny_unknown_fields)]
        struct WrittenMarker {
            field: String,
            #[serde(default)]
            values: Vec<Value>,
            #[serde(default)]
            confirm_deletes_of: Vec<String>,
            purge_at: Option<String>,
        }

        let written = WrittenMarker::deserialize(input)?;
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
