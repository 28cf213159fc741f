//! Finding a soft-delete marker in a response.

use std::sync::LazyLock;
use std::time::SystemTime;

use memchr::memmem::Finder;
use serde_json::Value;

use super::TypeInfo;
use super::retention::{RecordPlace, Retention};
use crate::http::{Call, ResourcePath, Response, date, json, time_span, unix_seconds};
use crate::model::{Marker, MarkerPlace, Retained, Settings, Status};

/// Every built-in marker of a read has one of these in its name, or in each of its values.
pub(crate) const WORDS: [&str; 2] = ["delete", "destroy"];

/// The caller's markers and a cloud's, applied to one resource.
pub(crate) struct Markers<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) built_in: &'a [Marker],
    pub(crate) retention: fn(&Call<'_>, &Settings) -> Option<Retention>,
    /// Set if the call asks for enums as numbers. It gives their words.
    pub(crate) describe: Option<fn(ResourcePath<'_>, &Value) -> TypeInfo>,
}

impl Markers<'_> {
    /// The marker in a read of the resource, if there is one.
    pub(crate) fn in_read(&self, read: &Response) -> Option<Retained> {
        if !self.may_be_in(read) {
            return None;
        }
        self.all()
            .filter(|marker| self.is_set(marker, read.json()))
            .find(|marker| match marker.place {
                MarkerPlace::AnyRead => true,
                MarkerPlace::ReadOfListedType => read.json()["state"].is_null() && self.is_marked(),
                MarkerPlace::DeleteBody | MarkerPlace::DeleteHeader => false,
            })
            .map(|marker| self.retained(marker, read.json()))
    }

    /// The marker in a delete's own response. It counts only for the types that are known to be
    /// retained, because hard deletes echo markers too.
    pub(crate) fn in_delete(&self, response: &Response) -> Option<Retained> {
        self.all()
            .find(|marker| match marker.place {
                MarkerPlace::DeleteHeader => {
                    (response.header(&marker.field)).is_some_and(|it| marker.has_value(it))
                }
                MarkerPlace::DeleteBody => self.is_set(marker, response.json()),
                MarkerPlace::ReadOfListedType if !response.json()["state"].is_null() => false,
                _ => {
                    self.is_set(marker, response.json())
                        && (self.covers(marker) || self.is_marked())
                }
            })
            .map(|marker| self.retained(marker, response.json()))
    }

    /// Whether a read can tell how a delete of the resource ended.
    pub(crate) fn need_confirming_read(&self) -> bool {
        self.is_marked() || self.settings.markers.iter().any(|it| self.covers(it))
    }

    /// Most reads have no marker, and a search is much cheaper than parsing them. A caller's marker
    /// may have any word, and an enum that comes as a number has none.
    fn may_be_in(&self, read: &Response) -> bool {
        static FINDERS: LazyLock<[Finder<'_>; 2]> = LazyLock::new(|| WORDS.map(Finder::new));
        let has_word = || {
            let text = read.bytes.to_ascii_lowercase();
            FINDERS.iter().any(|it| it.find(&text).is_some())
        };
        !self.settings.markers.is_empty()
            || self.describe.is_some()
            || (!self.built_in.is_empty() && has_word())
    }

    fn all(&self) -> impl Iterator<Item = &Marker> {
        self.settings.markers.iter().chain(self.built_in)
    }

    /// Whether a caller's marker names the resource's type.
    fn covers(&self, marker: &Marker) -> bool {
        (marker.paths.iter()).any(|it| self.call.resource_path().ends_with(it))
    }

    /// Whether the table says that the type stays readable while it is retained.
    fn is_marked(&self) -> bool {
        (self.retention)(&self.call, self.settings)
            .is_some_and(|it| it.record == RecordPlace::Marked)
    }

    fn retained(&self, marker: &Marker, resource: &Value) -> Retained {
        let mut fields = marker.purge_at.iter();
        Retained {
            purge_at: fields.find_map(|field| self.purge_date(json::at(resource, field)?)),
        }
    }

    fn purge_date(&self, value: &Value) -> Option<SystemTime> {
        let Some(left) = value.as_str().and_then(time_span) else {
            return date(value);
        };
        let then = (self.settings.wall_clock)().checked_add(left)?;
        date(&unix_seconds(then)?.into()).map(|_| then)
    }

    fn is_set(&self, marker: &Marker, resource: &Value) -> bool {
        let has = |field: &String| json::at(resource, field).is_some();
        let Some(value) = json::at(resource, &marker.field) else {
            return false;
        };
        // A date of deletion is also set when a hard delete begins.
        let is_under_way = || {
            resource["reconciling"] == true
                || Status::word(json::text(resource, "state")).is_deleting()
        };
        let word = self.describe.and_then(|describe| {
            let info = describe(self.call.resource_path(), resource);
            info.word_for(value)
                .filter(|_| info.fields.first() == Some(&&*marker.field))
        });
        let text = word.map(str::to_owned).or_else(|| json::scalar(value));
        (!marker.needs_purge_date || (marker.purge_at.iter().any(has) && !is_under_way()))
            && text.map_or(marker.values.is_empty(), |text| marker.has_value(&text))
    }
}
