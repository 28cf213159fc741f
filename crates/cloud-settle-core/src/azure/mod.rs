//! Azure: Resource Manager and the data plane.

mod envelope;
mod hosts;
mod location;
mod monitor;
mod operation;
mod resource;
mod rules;
mod scopes;

use std::sync::LazyLock;
use std::time::Duration;

use http::response::Parts;
use http::{HeaderName, Method};
use serde_json::Value;

pub(crate) use self::envelope::complaint;
pub(crate) use self::hosts::{by_host, by_shape};
pub(crate) use self::operation::Operation;
pub(crate) use self::rules::rules;
use crate::cloud::{Context, Dialect, Idempotence};
use crate::failure::Breach;
use crate::operation::{Start, Status};
use crate::wire::{Answer, Call, Complaint, Link, json, may_be_json};
use crate::words::Vocabulary;
use crate::{Bucket, Marker, Meaning, Rule, Scope};

/// The least time for which a service remembers a repeatable request.
const KEY_LIFE: Duration = Duration::from_secs(5 * 60);

/// Only `Succeeded`, `Failed` and `Canceled` are in the contract; services use the others all the
/// same. Any word that is not final means running, so `running` matters only where an unknown
/// word is taken for data.
const WORDS: Vocabulary = Vocabulary {
    succeeded: &[
        "Succeeded",
        "Completed",
        "Success",
        "PartiallyCompleted",
        "PartiallySucceeded",
        "Ready",
    ],
    failed: &[
        "Failed",
        "Canceled",
        "Cancelled",
        "ValidationFailed",
        "Rejected",
        "Skipped",
    ],
    running: &["InProgress", "Running", "NotStarted"],
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Azure {
    ResourceManager,
    DataPlane,
}

impl Azure {
    fn if_arm<T>(self, scope: impl FnOnce() -> Option<T>) -> Option<T> {
        (self == Self::ResourceManager).then(scope).flatten()
    }
}

impl Dialect for Azure {
    fn start(&self, cx: &Context<'_>, answer: &Answer) -> Start {
        operation::start(cx, *self, answer)
    }

    fn complaint(&self, answer: &Answer) -> Complaint {
        complaint(answer)
    }

    fn idempotence(&self, call: &Call<'_>) -> Idempotence {
        // Storage spells these as PUT, and each delivery adds another block or snapshot.
        let appends = call.method == Method::PUT
            && matches!(call.parameter("comp"), Some("appendblock" | "snapshot"));
        match Idempotence::of_method(call.method) {
            Idempotence::Safe if !appends => Idempotence::Safe,
            _ if is_repeatable(call) => Idempotence::Keyed(KEY_LIFE),
            _ => Idempotence::Unsafe,
        }
    }

    fn request_id_headers(&self) -> &'static [HeaderName] {
        static HEADERS: [HeaderName; 2] = [
            HeaderName::from_static("x-ms-request-id"),
            HeaderName::from_static("x-ms-correlation-request-id"),
        ];
        &HEADERS
    }

    fn rules(&self) -> &'static [Rule] {
        rules()
    }

    fn markers(&self) -> &'static [Marker] {
        // `deferredDeleteTimeInUTC` is when the item was deleted, not when it will be purged.
        static BACKUP_ITEM: LazyLock<[Marker; 1]> = LazyLock::new(|| {
            [Marker::new("properties.isScheduledForDeferredDelete")
                .values(["true"])
                .confirm_deletes_of(["protectedItems/*"])
                .purge_at("properties.deferredDeleteTimeRemaining")]
        });
        static KEY_VAULT: LazyLock<[Marker; 1]> = LazyLock::new(|| {
            [Marker::new("recoveryId")
                .in_delete_only()
                .confirm_deletes_of([
                    "secrets/*",
                    "keys/*",
                    "certificates/*",
                    "storage/*",
                    "sas/*",
                ])
                .purge_at("scheduledPurgeDate")]
        });
        match self {
            Self::ResourceManager => &*BACKUP_ITEM,
            Self::DataPlane => &*KEY_VAULT,
        }
    }

    fn buffers(&self, call: &Call<'_>, head: &Parts) -> bool {
        match self {
            // The state is in the body, whatever that is labelled.
            Self::ResourceManager => call.is_upsert() || may_be_json(&head.headers),
            Self::DataPlane if call.is_delete() => may_be_json(&head.headers),
            Self::DataPlane => crate::plain::Plain.buffers(call, head),
        }
    }

    fn subject(&self, cx: &Context<'_>, answer: &Answer) -> Option<Link> {
        let named = json::text(answer.json(), "resourceLocation");
        let made = named.or_else(|| answer.header(http::header::LOCATION));
        match self {
            Self::ResourceManager => {
                let (resource, _action) = cx.call.url.path().rsplit_once('/')?;
                link(cx, resource).ok()
            }
            Self::DataPlane => link(cx, made?).ok(),
        }
    }

    fn readiness(&self, cx: &Context<'_>, read: &Answer) -> (Meaning, Status) {
        if let Some(state) = state(read.json()) {
            return (meaning(cx, state), Status::word(Some(state)));
        }
        // A monitor or a job has a `status`. Elsewhere that is data, so only known words count.
        let word = json::text(read.json(), "status");
        match word.and_then(|word| WORDS.look_up(&cx.settings.words, word)) {
            Some(meaning) => (meaning, Status::word(word)),
            None if read.status() == http::StatusCode::ACCEPTED => {
                (Meaning::Running, Status::default())
            }
            None => (Meaning::Succeeded, Status::default()),
        }
    }

    /// `AnotherOperationInProgress` ends with the blocker's URL and a full stop. The URL may be on
    /// a regional host, and is then not watched.
    fn blocker(&self, cx: &Context<'_>, said: &Complaint) -> Option<crate::operation::Operation> {
        let mut messages = said.messages.iter();
        let (_, rest) = messages.find_map(|message| message.split_once("use uri: "))?;
        let named = rest.split_whitespace().next()?.trim_end_matches('.');
        Some(Operation::watching(link(cx, named).ok()?))
    }

    fn line(&self, call: &Call<'_>) -> Option<Scope> {
        self.if_arm(|| scopes::parent(call))
    }

    fn kind(&self, call: &Call<'_>) -> Option<Scope> {
        self.if_arm(|| Some(scopes::kind(call)))
    }

    fn bucket(&self, call: &Call<'_>, method: &Method) -> Option<(Scope, &'static Bucket)> {
        self.if_arm(|| scopes::bucket(call, method))
    }

    fn rate_limit(&self, call: &Call<'_>, method: &Method) -> Option<Scope> {
        Some(match self {
            Self::ResourceManager => scopes::provider(call, method),
            Self::DataPlane => Scope::of([call.host()]),
        })
    }

    fn emptied_bucket(&self, complaint: &Complaint) -> bool {
        let mut codes = complaint.codes.iter();
        codes.any(|code| code.eq_ignore_ascii_case("SubscriptionRequestsThrottled"))
    }
}

/// Whether the caller has given the request a key by which Azure knows a repeat.
pub(crate) fn is_repeatable(call: &Call<'_>) -> bool {
    call.has_header("operation-id")
        || (call.has_header("repeatability-request-id")
            && call.has_header("repeatability-first-sent"))
}

fn state(resource: &Value) -> Option<&str> {
    json::text(resource, "properties.provisioningState")
}

fn meaning(cx: &Context<'_>, word: &str) -> Meaning {
    WORDS.read(&cx.settings.words, word)
}

/// A link to a URL that Azure named, with the call's `api-version` if it has none of its own.
fn link(cx: &Context<'_>, named: &str) -> Result<Link, Breach> {
    let mut url = Link::check(&cx.call, &cx.settings.trusted, named)?;
    let is_version = |pair: &&str| pair.to_ascii_lowercase().starts_with("api-version=");
    let query = url.query().unwrap_or_default();
    if !query.split('&').any(|pair| is_version(&pair))
        && let Some(version) = cx.call.pairs().find(is_version)
    {
        let and = if query.is_empty() { "" } else { "&" };
        url.set_query(Some(&format!("{query}{and}{version}")));
    }
    Ok(Link::new(&cx.call, &url))
}
