//! A token's payload, as it is stored. Users keep these, so no name here ever changes.

use serde::{Deserialize, Serialize};

use crate::model::{Caveat, Class, Reason};
use crate::protocols::Probe;

/// Milliseconds on the call's own timeline.
pub(super) type Millis = u64;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredToken {
    /// The call's fingerprint.
    pub(super) call: String,
    /// The same without the body, by which a token is followed. Since version 3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) url: Option<String>,
    /// When the token was made, on the call's timeline and in microseconds since the Unix epoch.
    pub(super) made: (Millis, u64),
    pub(super) state: StoredState,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredState {
    pub(super) phase: StoredPhase,
    pub(super) due: Millis,
    pub(super) reason: Reason,
    /// The end of the server's wait.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) floor: Millis,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) since: Millis,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) waits: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) grace_ends: Option<Millis>,
    pub(super) attempts: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) polls: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) resends: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) patience: StoredPatience,
    /// When the first attempt whose effect is not known was sent.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) doubt: Option<Millis>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) guards_target: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) may_be_new: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) held_status: Option<u16>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) status: StoredStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) refusal: Option<StoredError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) read_error: Option<StoredError>,
    /// The cloud's last error, while the requests since have got no response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) last_heard: Option<StoredError>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) caveats: Vec<Caveat>,

    // Since version 2.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) last_running: Millis,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) doubt_undated: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) server_errors_since: Option<Millis>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) normalised: Vec<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) updated_at: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    #[serde(rename = "exact_echo")]
    pub(super) is_read_exact: bool,

    // Since version 3.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) key: Option<Box<str>>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) creates: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) operation_failed: bool,
    /// Whether failed attempts left a resource: surely, or else perhaps.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) left_resource: Option<bool>,
    /// Whether the last read before an attempt found the target.
    #[serde(skip_serializing_if = "is_default")]
    pub(super) target_found: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) target_unreadable: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) changed_children: Option<Box<[u32]>>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) resource: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) earlier_error: Option<StoredError>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) tried_since: Millis,
}

impl StoredState {
    pub(super) fn may_have_taken_effect(&self) -> bool {
        self.doubt.is_some() || self.left_resource.is_some() || self.is_accepted()
    }

    pub(super) fn is_accepted(&self) -> bool {
        matches!(
            self.phase,
            StoredPhase::Poll(_)
                | StoredPhase::Fetch(_)
                | StoredPhase::Confirm(_)
                | StoredPhase::Await(_)
                | StoredPhase::Search(_)
        )
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StoredPhase {
    #[default]
    Send,
    Check,
    Watch {
        blocker: StoredOperation,
        resend_at: Millis,
    },
    Poll(StoredOperation),
    Fetch(StoredFetch),
    /// Version 1's form of `Await`.
    #[serde(skip_serializing)]
    Confirm(String),
    Await(StoredAwait),
    /// Since version 3.
    Search(String),
    /// Since version 3.
    Inspect {
        blocker: Option<StoredOperation>,
        delay: Millis,
    },
    /// Since version 3.
    Leftover {
        resend: Option<Millis>,
        absent_reads: u32,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StoredOperation {
    /// Since version 2, for every protocol.
    Any(AnyOperation),
    #[serde(skip_serializing)]
    Azure(super::v1::AzureOperation),
    #[serde(skip_serializing)]
    Gcp {
        family: super::v1::GcpFamily,
        link: String,
    },
    #[serde(skip_serializing)]
    Http { location: String },
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct AnyOperation {
    /// The name of each source's protocol, and its link.
    pub(super) sources: Vec<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) current: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) accepted: u16,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) seen_running: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) nested: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) id: Option<Box<str>>,
    #[serde(skip_serializing_if = "is_default")]
    pub(super) probe: Option<Probe>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredFetch {
    pub(super) result: String,
    pub(super) may_lag: bool,
    pub(super) fallback: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredAwait {
    pub(super) resource: String,
    pub(super) returns: StoredReturns,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) agreeing_reads: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) follows_operation: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(super) retained: Option<StoredRetained>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StoredReturns {
    Read,
    Held,
    Fetched(StoredFetch),
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct StoredRetained {
    /// In seconds since the Unix epoch.
    pub(super) purge_at: Option<u64>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredPatience {
    pub(super) spent: Vec<(Class, Millis)>,
    pub(super) running: Option<(Class, Millis)>,
}

#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct StoredStatus {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) word: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) percent: Option<f32>,
}

/// It has neither the message nor the body, which may quote the request.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredError {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) status: Option<u16>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) codes: Vec<Box<str>>,
    pub(super) class: Class,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) rule: Option<Box<str>>,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
