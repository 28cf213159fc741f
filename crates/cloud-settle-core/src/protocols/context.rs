//! One call, together with what is known about its cloud.

use std::sync::LazyLock;

use http::{HeaderName, Method, StatusCode};
use serde_json::Value;

use crate::catalogue::Route;
use crate::classify::{self, Case, Classification, Row};
use crate::http::{Call, CloudError, Link, ProtocolError, ResourcePath, Response, TransportError};
use crate::model::{
    Class, Cloud, Marker, Meaning, Options, Outcome, Retained, Settings, StateField, Status,
    Verdict,
};
use crate::readiness::retention::Retention;
use crate::readiness::{Markers, Reader, ResourceState, TypeInfo, WrittenFields, words};

/// The data that describes one cloud.
pub(crate) struct Tables {
    /// Reads the cloud's error envelope.
    pub(crate) parse_error: fn(&Response) -> CloudError,
    pub(crate) rules: LazyLock<Vec<Row>>,
    pub(crate) markers: LazyLock<Vec<Marker>>,
    /// How a call's resource is retained after its delete, if its type is known to be.
    pub(crate) retention: fn(&Call<'_>, &Settings) -> Option<Retention>,
    /// What a create, a PUT or a PATCH with this body writes, if the body holds the resource.
    pub(crate) written_fields: fn(&Context<'_>, Value) -> Option<WrittenFields>,
    pub(crate) state_fields: LazyLock<Vec<StateField>>,
    /// What is known about the states of a resource's type.
    pub(crate) describe: fn(ResourcePath<'_>, &Value) -> TypeInfo,
    /// What an operation's status word means, if it is a known one.
    pub(crate) operation_meaning: fn(&str) -> Option<Meaning>,
    /// The field of a resource that shows whether its last write has ended.
    pub(crate) provisioning_state: Option<&'static str>,
    /// The headers that hold the cloud's ids for a request.
    pub(crate) request_ids: &'static [HeaderName],
    /// The timeouts and server errors that this cloud sends only before any work has begun.
    pub(crate) unprocessed_statuses: &'static [StatusCode],
    /// Whether a call's response is the user's own data, in which no field is a marker.
    pub(crate) is_download: fn(&Call<'_>) -> bool,
    /// Whether its responses are resources rather than content, downloads aside.
    pub(crate) is_management_api: bool,
    /// Whether a refused read stands for a 404, given that a delete has just succeeded.
    pub(crate) hides_absence: fn(&CloudError) -> bool,
}

/// What a call does to its resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    /// It reads, as a GET does.
    Read,
    /// It is a POST that only reads. It may still start an operation.
    Query,
    Write,
    Delete,
}

/// All that stays the same through one invocation of a call.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) options: &'a Options,
    pub(crate) cloud: Cloud,
    pub(crate) access: Access,
    /// The response is the user's own data, in which no field is a marker or a state.
    pub(crate) is_download: bool,
    pub(crate) tables: &'static Tables,
}

impl<'a> Context<'a> {
    /// Whether the call may change something.
    pub(crate) fn is_write(&self) -> bool {
        matches!(self.access, Access::Write | Access::Delete)
    }

    pub(crate) fn deletes(&self) -> bool {
        self.access == Access::Delete
    }

    /// The call's URL, read as one of Google's.
    pub(crate) fn route(&self) -> Route<'a> {
        Route::of(&self.call, self.settings)
    }

    /// What the call writes, if its body holds the resource. Of a large body it is only the outline.
    pub(crate) fn written_fields(&self) -> Option<WrittenFields> {
        (self.tables.written_fields)(self, self.call.json()?)
    }

    /// What a PUT or a PATCH writes; any other call edits nothing. A body that is not the resource
    /// is taken as it is, since its fields often have the resource's names.
    pub(crate) fn edit(&self) -> WrittenFields {
        let is_data = || self.cloud == Cloud::Gcp && self.route().is_upload();
        let as_it_is = || WrittenFields::whole(self.call.json().filter(|_| !is_data())?);
        let written = self
            .call
            .is_upsert()
            .then(|| self.written_fields().or_else(as_it_is));
        written.flatten().unwrap_or_default()
    }

    /// A link to a URL that a server named, if credentials may go there.
    pub(crate) fn link(&self, named: &str) -> Result<Link, ProtocolError> {
        let url = Link::check(&self.call, &self.settings.trusted, named)?;
        Ok(Link::new(&self.call, &url))
    }

    pub(crate) fn parse_error(&self, response: &Response) -> CloudError {
        (self.tables.parse_error)(response)
    }

    pub(crate) fn classify(
        &self,
        error: &CloudError,
        transport_error: Option<TransportError>,
    ) -> Classification<'a> {
        let case = Case::new(
            &self.call,
            self.settings,
            self.cloud,
            self.access != Access::Write,
            error,
            transport_error,
        );
        classify::classify(&case, self.settings, self.options, &self.tables.rules)
    }

    /// What a status word means, where any that is not known to be final means running.
    pub(crate) fn meaning(&self, word: &str) -> Meaning {
        self.known_meaning(word).unwrap_or(Meaning::Running)
    }

    /// What a status word means, if the caller or the cloud's table lists it.
    pub(crate) fn known_meaning(&self, word: &str) -> Option<Meaning> {
        words::callers_meaning(&self.settings.words, word)
            .or_else(|| (self.tables.operation_meaning)(word))
    }

    /// How ready the resource at `link` is, by the state fields in a read of it.
    pub(crate) fn readiness(&self, link: &Link, read: &Response) -> (ResourceState, Status) {
        let path = link.resource_path(&self.call);
        let host = self.settings.service_of(self.call.url).unwrap_or(path.host);
        let reader = Reader {
            settings: self.settings,
            built_in: &self.tables.state_fields,
            path,
            info: (self.tables.describe)(ResourcePath { host, ..path }, read.json()),
        };
        match reader.read(read.json()) {
            (ResourceState::Ready, status)
                if read.status() == StatusCode::ACCEPTED
                    && status.word.is_none()
                    && self.cloud != Cloud::Http =>
            {
                (ResourceState::Running, status)
            }
            found => found,
        }
    }

    /// Whether the rules say that an error passes with time.
    pub(crate) fn is_transient(&self, response: &Response) -> bool {
        self.classify(&self.parse_error(response), None)
            .is_transient()
    }

    pub(crate) fn retention(&self) -> Option<Retention> {
        (self.tables.retention)(&self.call, self.settings)
    }

    pub(crate) fn markers(&self) -> Markers<'_> {
        // A delete needs no table of numbers, since the read that confirms it asks for words.
        let query = self.call.url.query().unwrap_or_default();
        let has_numbers = !self.is_write() && query.contains("enum-encoding");
        Markers {
            call: self.call,
            retention: self.tables.retention,
            describe: has_numbers.then_some(self.tables.describe),
            settings: self.settings,
            built_in: &self.tables.markers,
        }
    }

    /// The soft-delete marker in a read of the call's resource, if there is one.
    pub(crate) fn retained(&self, read: &Response) -> Option<Retained> {
        (!self.is_download).then(|| self.markers().in_read(read))?
    }

    /// Whether a read says that the resource is not there, and not that the URL is wrong or that
    /// the resource is still being made.
    pub(crate) fn is_absent(&self, read: &Response) -> bool {
        let error = self.parse_error(read);
        // The call may be a write, but this is a read on its behalf.
        let call = Call {
            method: &Method::GET,
            ..self.call
        };
        let found = Self {
            call,
            access: Access::Read,
            ..*self
        }
        .classify(&error, None);
        found.verdict == Verdict::Gone
            || (read.status() == StatusCode::NOT_FOUND
                && !matches!(found.class, Class::Invalid | Class::Busy))
    }

    /// `Gone` or `SoftDeleted`, if a read of the call's resource shows either.
    pub(crate) fn deletion(&self, read: &Response) -> Option<Outcome> {
        if read.status().is_success() {
            self.retained(read).map(Outcome::SoftDeleted)
        } else {
            self.is_absent(read).then_some(Outcome::Gone)
        }
    }
}
