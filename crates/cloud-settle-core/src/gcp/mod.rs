//! Google Cloud. An operation arrives as a 200 with a JSON body, and no header announces it.

mod dns;
mod envelope;
mod linked;
mod longrunning;
mod markers;
mod operation;
mod path;
mod rules;

use std::time::Duration;

use http::response::Parts;
use http::{HeaderName, Method, StatusCode};

pub(crate) use self::operation::Operation;
pub(crate) use self::path::{by_host, by_shape};
pub(crate) use self::rules::rules;
use crate::cloud::{self, Context, Dialect, Idempotence};
use crate::operation::{End, Reading, Start, Status};
use crate::wire::{Answer, Call, Complaint, Link, json, may_be_json};
use crate::words::Vocabulary;
use crate::{Marker, Meaning, Rule, Scope};

/// How long the APIs that say so remember a `requestId`.
const KEY_LIFE: Duration = Duration::from_secs(60 * 60);

/// Where the APIs put a resource's state.
const STATE_FIELDS: [&str; 6] = [
    "state",
    "lifecycleState",
    "status",
    "status.state",
    "currentState",
    "terminalCondition.state",
];

/// The states of resources, which matter only to a wait until ready. Each API has its own.
const STATES: Vocabulary = Vocabulary {
    succeeded: &[
        "ACTIVE",
        "AVAILABLE",
        "CONDITION_SUCCEEDED",
        "DONE",
        "ENABLED",
        "ESTABLISHED",
        "JOB_STATE_DONE",
        "READY",
        "RUNNABLE",
        "RUNNING",
        "SERVING",
        "SUCCEEDED",
    ],
    failed: &[
        "CANCELLED",
        "CONDITION_FAILED",
        "ERROR",
        "FAILED",
        "JOB_STATE_CANCELLED",
        "JOB_STATE_FAILED",
    ],
    running: &[],
};

pub(crate) struct Gcp;

impl Dialect for Gcp {
    fn start(&self, cx: &Context<'_>, answer: &Answer) -> Start {
        operation::start(cx, answer)
    }

    fn complaint(&self, answer: &Answer) -> Complaint {
        envelope::complaint(answer)
    }

    fn idempotence(&self, call: &Call<'_>) -> Idempotence {
        match Idempotence::of_method(call.method) {
            _ if path::only_reads(call) => Idempotence::Safe,
            Idempotence::Unsafe if has_request_id(call) => Idempotence::Keyed(KEY_LIFE),
            by_method => by_method,
        }
    }

    fn request_id_headers(&self) -> &'static [HeaderName] {
        static HEADERS: [HeaderName; 1] = [HeaderName::from_static("x-goog-request-id")];
        &HEADERS
    }

    fn rules(&self) -> &'static [Rule] {
        rules()
    }

    fn markers(&self) -> &'static [Marker] {
        markers::markers()
    }

    fn buffers(&self, call: &Call<'_>, head: &Parts) -> bool {
        may_be_json(&head.headers) && !path::is_download(call)
    }

    fn is_download(&self, call: &Call<'_>) -> bool {
        path::is_download(call)
    }

    /// Cloud SQL's are.
    fn is_busy_to_polls(&self) -> bool {
        true
    }

    fn may_have_started(&self, status: StatusCode) -> bool {
        status != StatusCode::REQUEST_TIMEOUT && cloud::may_have_started(status)
    }

    fn resource(&self, cx: &Context<'_>) -> Link {
        // Without it, a version of an object would read as the live one.
        let generation = cx.call.pairs().find(|it| it.starts_with("generation="));
        path::link(cx, path::without_verb(&cx.call), generation)
    }

    fn subject(&self, cx: &Context<'_>, answer: &Answer) -> Option<Link> {
        let body = answer.json();
        let is_operation = Operation::is_one(cx, body);
        let linked = json::text(
            body,
            if is_operation {
                "targetLink"
            } else {
                "selfLink"
            },
        );
        let name = json::text(
            body,
            if is_operation {
                "response.name"
            } else {
                "name"
            },
        );
        let acted_on = path::verb(&cx.call).map(|_| self.resource(cx));
        (linked.and_then(|named| path::on_own_origin(cx, named).ok()))
            .or_else(|| path::by_name(cx, name.filter(|it| it.contains('/'))?).ok())
            .or(acted_on)
    }

    fn readiness(&self, cx: &Context<'_>, read: &Answer) -> (Meaning, Status) {
        let body = read.json();
        // An operation's `RUNNING` is not an instance's.
        match Operation::read_any(cx, read) {
            Some(Reading::Running(status)) => return (Meaning::Running, status),
            Some(Reading::Ended(End::Failed(_, status, _))) => return (Meaning::Failed, status),
            _ => {}
        }
        let state = STATE_FIELDS
            .iter()
            .find_map(|field| json::scalar(json::at(body, field)?));
        let meaning = match &state {
            _ if body["reconciling"] == true => Meaning::Running,
            // A BigQuery job is `DONE` either way.
            _ if json::at(body, "status.errorResult").is_some() => Meaning::Failed,
            Some(state) => STATES.read(&cx.settings.words, state),
            None => Meaning::Succeeded,
        };
        (meaning, Status::word(state.as_deref()))
    }

    /// Permission is checked before existence, so some deleted things answer 403.
    fn hides_absence(&self, complaint: &Complaint) -> bool {
        let mut messages = complaint.messages.iter().map(|it| it.to_lowercase());
        let phrases = ["may not exist", "does not exist", "doesn't exist"];
        complaint.status == Some(StatusCode::FORBIDDEN)
            && messages.any(|message| phrases.iter().any(|it| message.contains(it)))
    }

    fn blocker(&self, cx: &Context<'_>, said: &Complaint) -> Option<crate::operation::Operation> {
        let blocker = linked::gke_blocker(cx, said)?;
        Some(crate::operation::Operation::Gcp(blocker))
    }

    fn line(&self, call: &Call<'_>) -> Option<Scope> {
        path::parent(call)
    }

    fn kind(&self, call: &Call<'_>) -> Option<Scope> {
        Some(path::kind(call))
    }

    fn rate_limit(&self, call: &Call<'_>, method: &Method) -> Option<Scope> {
        let mut rest = call.segments().skip_while(|it| *it != "projects");
        let kind = if method.is_safe() { "r" } else { "w" };
        Some(Scope::of([call.host(), rest.nth(1).unwrap_or(""), kind]))
    }
}

/// Whether the caller has given the request a key by which the API knows a repeat.
fn has_request_id(call: &Call<'_>) -> bool {
    // These have no such parameter, so one that is there protects nothing.
    if matches!(path::service(call), "container" | "sqladmin")
        || call.segments().next() == Some("sql")
    {
        return false;
    }
    // A UUID other than zero. An API may ignore anything else.
    let is_key = |id: &str| {
        let digits = || id.bytes().filter(|it| *it != b'-');
        digits().count() == 32
            && digits().all(|it| it.is_ascii_hexdigit())
            && digits().any(|it| it != b'0')
    };
    let names = ["requestId", "request_id"];
    let mut in_query = names.iter().filter_map(|name| call.parameter(name));
    in_query.any(is_key) || {
        let body = call.json().unwrap_or_default();
        names.iter().any(|it| body[it].as_str().is_some_and(is_key))
    }
}
