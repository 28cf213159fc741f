//! Which cloud a call is for, and all that the machine may ask of one.

use std::time::{Duration, SystemTime};

use http::response::Parts;
use http::{Method, StatusCode};
use serde::{Deserialize, Serialize};

use crate::failure::Breach;
use crate::operation::{Operation, Start, Status};
use crate::wire::{Answer, Call, Complaint, Link, may_be_json};
use crate::{Bucket, Marker, Meaning, Options, Rule, Scope, Settings, azure, gcp, plain};

/// The conventions by which a call's answers are read.
///
/// It is told from the host, or else from the shape of the URL, unless you name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cloud {
    /// Azure Resource Manager.
    Azure,
    /// An Azure service's own endpoint, such as Key Vault's or Storage's.
    AzureDataPlane,
    /// Google Cloud.
    Gcp,
    /// Plain HTTP: safe retries, `Retry-After`, and 202 with `Location`.
    Http,
}

impl Cloud {
    fn of(call: &Call<'_>, settings: &Settings) -> Self {
        let host = call.host();
        let named = settings.hosts.iter().rev().find(|(name, _)| {
            name.strip_prefix("*.")
                .map_or(name == host, |domain| is_under(host, domain))
        });
        (named.map(|(_, cloud)| *cloud).or(settings.cloud))
            .or_else(|| azure::by_host(host))
            .or_else(|| gcp::by_host(host))
            .or_else(|| azure::by_shape(call))
            .or_else(|| gcp::by_shape(call))
            .unwrap_or(Self::Http)
    }

    fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Azure => &azure::Azure::ResourceManager,
            Self::AzureDataPlane => &azure::Azure::DataPlane,
            Self::Gcp => &gcp::Gcp,
            Self::Http => &plain::Plain,
        }
    }
}

/// Whether `host` lies under `domain`, on a label boundary.
pub(crate) fn is_under(host: &str, domain: &str) -> bool {
    host.strip_suffix(domain)
        .is_some_and(|labels| labels.ends_with('.'))
}

/// All that stays the same through one invocation.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) call: Call<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) options: &'a Options,
    pub(crate) cloud: Cloud,
    pub(crate) dialect: &'static dyn Dialect,
}

impl<'a> Context<'a> {
    pub(crate) fn new(call: Call<'a>, settings: &'a Settings, options: &'a Options) -> Self {
        let cloud = options.cloud.unwrap_or_else(|| Cloud::of(&call, settings));
        Self {
            call,
            settings,
            options,
            cloud,
            dialect: cloud.dialect(),
        }
    }

    /// Whether the call may change something.
    pub(crate) fn is_write(&self) -> bool {
        !self.call.is_read() || self.options.starts_operation
    }

    pub(crate) fn wall_clock(&self) -> SystemTime {
        (self.settings.wall_clock)()
    }

    /// A link to a URL that a server named, if credentials may go there.
    pub(crate) fn link(&self, named: &str) -> Result<Link, Breach> {
        let url = Link::check(&self.call, &self.settings.trusted, named)?;
        Ok(Link::new(&self.call, &url))
    }
}

/// What a second delivery of a call would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Idempotence {
    /// No more than the first.
    Safe,
    /// Give the first one's answer again, for as long as the cloud remembers the caller's key.
    Keyed(Duration),
    /// The work again.
    Unsafe,
}

impl Idempotence {
    pub(crate) fn of_method(method: &Method) -> Self {
        if method.is_idempotent() {
            Self::Safe
        } else {
            Self::Unsafe
        }
    }
}

/// One cloud's conventions. The defaults are plain HTTP's.
pub(crate) trait Dialect: Sync {
    /// Reads a write's first 2xx answer, or a read's 202.
    fn start(&self, cx: &Context<'_>, answer: &Answer) -> Start;

    /// Gathers the codes and messages of an error.
    fn complaint(&self, answer: &Answer) -> Complaint;

    /// What a second delivery of the call would do.
    fn idempotence(&self, call: &Call<'_>) -> Idempotence;

    /// The headers that hold the cloud's id for a request.
    fn request_id_headers(&self) -> &'static [http::HeaderName];

    /// The cloud's rule table, which comes before the one for any HTTP server.
    fn rules(&self) -> &'static [Rule] {
        &[]
    }

    fn markers(&self) -> &'static [Marker] {
        &[]
    }

    /// Whether the call's own 2xx answer is a document to buffer, rather than a stream.
    fn buffers(&self, _call: &Call<'_>, head: &Parts) -> bool {
        // Without a length it may be a watch that never ends.
        may_be_json(&head.headers) && head.headers.contains_key(http::header::CONTENT_LENGTH)
    }

    /// Whether the answer is the user's own data, in which nothing is a marker.
    fn is_download(&self, _call: &Call<'_>) -> bool {
        false
    }

    /// Whether a poll, too, can be refused as busy.
    fn is_busy_to_polls(&self) -> bool {
        false
    }

    /// Whether a write that was answered with this error status may have started all the same.
    fn may_have_started(&self, status: StatusCode) -> bool {
        may_have_started(status)
    }

    /// Where the resource of a PUT, PATCH or DELETE is read.
    fn resource(&self, cx: &Context<'_>) -> Link {
        Link::to_call(&cx.call)
    }

    /// Where the resource that a POST made or acted on is read, given its last answer.
    fn subject(&self, cx: &Context<'_>, answer: &Answer) -> Option<Link> {
        cx.link(answer.header(http::header::LOCATION)?).ok()
    }

    /// What a read of a resource says of its readiness.
    fn readiness(&self, _cx: &Context<'_>, _read: &Answer) -> (Meaning, Status) {
        (Meaning::Succeeded, Status::default())
    }

    /// Whether this refusal of a read stands for a 404, given that our delete has succeeded.
    fn hides_absence(&self, _complaint: &Complaint) -> bool {
        false
    }

    /// The operation that a busy refusal blames.
    fn blocker(&self, _cx: &Context<'_>, _complaint: &Complaint) -> Option<Operation> {
        None
    }

    /// The parent that admits only so many operations at a time.
    fn line(&self, _call: &Call<'_>) -> Option<Scope> {
        None
    }

    /// The resource type and method, whose operations tend to take alike.
    fn kind(&self, _call: &Call<'_>) -> Option<Scope> {
        None
    }

    /// The documented bucket that a request with this method draws on.
    fn bucket(&self, _call: &Call<'_>, _method: &Method) -> Option<(Scope, &'static Bucket)> {
        None
    }

    /// The requests that a service's own rate limit holds up along with one of this method.
    fn rate_limit(&self, _call: &Call<'_>, _method: &Method) -> Option<Scope> {
        None
    }

    /// Whether a rate-limit refusal is the [`Self::bucket`]'s, rather than one service's.
    fn emptied_bucket(&self, _complaint: &Complaint) -> bool {
        false
    }
}

/// A timeout or a server's error is no proof that nothing happened. "Not implemented" is.
pub(crate) fn may_have_started(status: StatusCode) -> bool {
    status == StatusCode::REQUEST_TIMEOUT
        || (status.is_server_error() && status != StatusCode::NOT_IMPLEMENTED)
}
