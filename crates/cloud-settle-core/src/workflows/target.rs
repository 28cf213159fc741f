//! The request that a workflow was given, and what is known about its cloud.

use http::HeaderValue;
use http::header::ETAG;
use serde_json::Value;

use super::Request;
use crate::call::Failure;
use crate::classify::ErrorSummary;
use crate::clouds::{self, Conventions};
use crate::http::{self as wire, Call, ProtocolError, Redactor, Response, json};
use crate::model::{Class, Cloud, ErrorKind, Meaning, Options, Scope, Settings, Status, Verdict};
use crate::protocols::Context;
use crate::readiness::words::{WordKind, callers_meaning, word_kind};
use crate::resources::{Resources, version_read};

/// The caller's request, under the client's settings.
#[derive(Clone, Copy, derive_more::Debug)]
#[debug("{request:?}")]
pub struct WorkflowTarget<'a> {
    pub(super) request: &'a Request,
    pub(super) cx: Context<'a>,
    pub(super) conventions: &'static dyn Conventions,
}

/// A response's whole body as JSON.
#[derive(Default, derive_more::Debug)]
#[debug("JsonResponse(..)")]
pub struct JsonResponse {
    /// The body. It is null if the response has none.
    pub json: Value,
    pub(super) etag: Option<HeaderValue>,
    /// Its version, as the client's record of writes would have it.
    pub version: Option<Scope>,
}

/// Whether work is under way on a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkState {
    /// None is.
    Idle,
    /// Its state suggests so, but some types stay in that state.
    PerhapsBusy,
    /// A write has not ended.
    Busy,
    /// It is being deleted.
    Deleting,
    /// Its last write failed.
    Failed,
}

impl<'a> WorkflowTarget<'a> {
    /// Detects the request's cloud.
    pub fn new(request: &'a Request, settings: &'a Settings, options: &'a Options) -> Self {
        let cx = clouds::context(request.call(), settings, options);
        let conventions = clouds::conventions(cx.cloud);
        Self {
            request,
            cx,
            conventions,
        }
    }

    /// The cloud by whose conventions every request of the workflow is read.
    pub fn cloud(&self) -> Cloud {
        self.cx.cloud
    }

    /// What the request has to do with, as the client's record of writes knows it.
    pub fn resources(&self) -> Resources<'a> {
        Resources(self.cx)
    }

    pub(super) fn call(&self) -> &Call<'a> {
        &self.cx.call
    }

    /// Names the resource at `path` on the request's origin, in any spelling.
    pub(super) fn key(&self, path: &str) -> String {
        self.request.url.origin().ascii_serialization() + &wire::text::canonical_path(path)
    }

    /// Reads a 2xx. Gives `None` if it was damaged on its way, so that another read may do better.
    pub fn document(&self, response: &Response) -> Result<Option<JsonResponse>, Box<Failure>> {
        let json = match response.document() {
            wire::Document::Broken | wire::Document::Html => return Ok(None),
            wire::Document::Opaque => return Err(protocol(ProtocolError::OpaqueBody.explain())),
            wire::Document::Empty => Some(Value::Null),
            wire::Document::Json(_) => response.whole_json(),
            wire::Document::Other => None,
        };
        Ok(Some(JsonResponse {
            json: json.ok_or_else(|| protocol("the response is not JSON"))?,
            etag: response.head.headers.get(ETAG).cloned(),
            version: version_read(response).map(Scope::hashed),
        }))
    }

    /// What a read of the resource says of work on it.
    pub fn state(&self, resource: &Value) -> WorkState {
        // The `status` of a table's row or of a document is the user's own.
        let info = (self.cx.tables.describe)(self.call().resource_path(), resource);
        if self.cx.is_download || (self.cloud() != Cloud::Http && info.fields.is_empty()) {
            return WorkState::Idle;
        }
        let provisioning =
            (self.cx.tables.provisioning_state).and_then(|it| json::text(resource, it));
        let word =
            provisioning.or(json::text(resource, "state").or(json::text(resource, "status")));
        let meaning = word.and_then(|it| callers_meaning(&self.cx.settings.words, it));
        match (word.map(word_kind), provisioning.is_some()) {
            _ if meaning == Some(Meaning::Succeeded) => WorkState::Idle,
            _ if Status::word(word).is_deleting() => WorkState::Deleting,
            (Some(WordKind::Failed), true) => WorkState::Failed,
            (Some(WordKind::InProgress), true) => WorkState::Busy,
            (Some(WordKind::InProgress), false) | (Some(WordKind::Waiting), true) => {
                WorkState::PerhapsBusy
            }
            _ if resource["reconciling"] == true => WorkState::PerhapsBusy,
            _ => WorkState::Idle,
        }
    }

    /// The failure for a read that found no resource: a 404, or a soft-deleted one.
    pub fn not_found(&self, read: &Response, why: &'static str) -> Box<Failure> {
        let mut failure = refused(Class::NotFound, why);
        if !read.status().is_success() {
            let error = self.cx.parse_error(read);
            let summary = ErrorSummary::new(self.call(), &error, &self.cx.classify(&error, None));
            failure.error = Some(ErrorSummary {
                class: Class::NotFound,
                body: Some(read.bytes.clone()),
                ..summary
            });
        }
        failure
    }

    /// A server's or a caller's text, made fit for an error's message.
    pub(super) fn printable(&self, text: &str) -> Box<str> {
        Redactor::new(self.call()).clean(text, 1024)
    }
}

impl Failure {
    /// Whether the call failed because its 2xx was cut off, or was a proxy's page.
    pub fn is_damaged(&self) -> bool {
        self.kind == ErrorKind::Protocol && self.why == ProtocolError::BrokenBody.explain()
    }

    /// The class of the call's last error, and what the rules said to do about it.
    pub fn verdict(&self) -> (Class, Verdict) {
        match &self.error {
            Some(error) => (error.class, error.verdict),
            None if self.is_damaged() => (Class::Transport, Verdict::BRIEF),
            None => (Class::Transport, Verdict::Fail),
        }
    }
}

pub(super) fn usage(why: &'static str) -> Box<Failure> {
    Box::new(Failure::new(ErrorKind::Usage, why))
}

pub(super) fn protocol(why: &'static str) -> Box<Failure> {
    Box::new(Failure::new(ErrorKind::Protocol, why))
}

/// A failure that follows from what a read showed.
pub fn refused(class: Class, why: &'static str) -> Box<Failure> {
    Box::new(Failure {
        error: Some(ErrorSummary::of_class(class)),
        ..Failure::new(ErrorKind::Failed, why)
    })
}
