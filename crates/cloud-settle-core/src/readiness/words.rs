//! Reading a state word by its parts, so that it need not be in any list.

use crate::http::text;
use crate::model::Meaning;

/// What a state word says, before the type of its resource is taken into account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WordKind {
    /// The work has ended well, as in `Succeeded`.
    Finished,
    /// The resource can be used, or the cloud has done its part, as in `Ready`.
    Usable,
    /// `Running`: ready for a machine, and unfinished for a job.
    Running,
    /// `Active`: ready, except for the few jobs that say it while they run.
    Active,
    /// `Created`: some types rest there, and others pass through it.
    Created,
    /// `NotStarted`: a job will start by itself, and anything else when it is told to.
    NotStarted,
    /// Work is under way, as in `Updating`.
    InProgress,
    /// Work has yet to begin, as in `Pending`. In a second field it can stay so for good.
    Waiting,
    /// It stays as it is until someone changes it, as in `Stopped`.
    AtRest,
    Failed,
    Unknown,
}

/// Whole words, in lower case and without separators. These come before the general rules.
#[rustfmt::skip]
const WORDS: [(WordKind, &[&str]); 10] = [
    (WordKind::Finished, &[
        "succeeded", "success", "successful", "completed", "complete", "done", "finished", "passed",
        "partiallysucceeded", "partiallycompleted", "partialcomplete", "succeededwithissues",
        "succeededwithskipped", "completedwithwarnings", "completedwithinformation",
        "completedwithinactivevms", "finalized", "exported", "ingested",
    ]),
    (WordKind::Usable, &[
        "ready", "available", "enabled", "online", "ok", "up", "healthy", "runnable", "serving",
        "established", "provisioned", "deployed", "reserved", "inuse", "used", "unused", "idle",
        "stable", "steady", "live", "open", "valid", "validated", "verified", "approved", "granted",
        "registered", "subscribed", "connected", "linked", "attached", "unattached", "detached",
        "published", "applied", "configured", "protected", "protectionconfigured", "activated",
        "programmed", "reconciled", "consistent", "compliant", "assigned", "bound", "announced",
        "updated", "moved", "deprecated", "readyforuse", "readytouse", "readytoannounce",
        "readyoptimizing", "domainactive", "streaming",
        "listening", "monitoring", "warning", "standby", "readonly", "cached", "merged", "resolved",
        "hot", "warm", "cold", "announcedtogoogle", "announcedtointernet", "prefixconfigurationcomplete",
        // The next step is a partner's or the caller's own.
        "pendingpartner", "pendingcustomer", "pendingpartnerattachment", "partnerattached",
        "pendingconfig", "pendingkey", "awaitinguseractivation",
    ]),
    (WordKind::Running, &["running", "started"]),
    (WordKind::Active, &["active"]),
    (WordKind::Created, &["created"]),
    (WordKind::NotStarted, &["notstarted"]),
    (WordKind::InProgress, &["attemptfailure", "maintenance", "onlinemaintenance", "switchover"]),
    (WordKind::Waiting, &[
        "accepted", "queued", "enqueued", "dequeued", "scheduled", "submitted", "requested", "new",
        "notset", "connecting", "disconnecting", "replicating", "mirroring", "expiring", "missing",
    ]),
    (WordKind::AtRest, &[
        "stopped", "paused", "suspended", "disabled", "inactive", "terminated", "shutdown", "closed",
        "deallocated", "poweredoff", "hibernated", "offline", "staged", "draft", "drafted", "archived",
        "expired", "obsolete", "revoked", "undeployed", "unregistered", "notregistered", "deactivated",
        "drained", "halted", "skipped", "preempted", "superseded", "frozen", "deleted", "deprovisioned",
        "decommissioned", "disconnected", "locked", "deregistered", "unsubscribed", "withdrawn",
        "declined", "dismissed", "dropped", "orphaned", "unexecuted", "warned", "pendingapproval",
        "awaitingapproval", "awaitinguseraction", "awaitingmanualaction", "humanintervention",
    ]),
    (WordKind::Failed, &["timedout", "invalid", "unusable", "defunct", "infeasible", "rolledback", "inaccessible", "dead", "killed", "unauthorized"]),
];

/// Parts that make any word a failure, as in `CreateFailed` and `ERROR_DUE_TO_UPDATE`.
#[rustfmt::skip]
const FAILURE_PARTS: [&str; 16] = [
    "failed", "failure", "error", "errors", "canceled", "cancelled", "aborted", "abandoned",
    "timeout", "rejected", "denied", "faulted", "degraded", "unhealthy", "unsupported",
    "incompatible",
];

/// Parts that say that the service is still at work, although a failure is named beside them.
const RECOVERY_PARTS: [&str; 4] = ["transient", "recovering", "retrying", "retriable"];

/// Reads a word such as `Succeeded`, `CreateFailed` or `JOB_STATE_RUNNING`.
pub(crate) fn word_kind(word: &str) -> WordKind {
    let parts = parts(word);
    let whole = parts.concat();
    let has = |list: &[&str]| parts.iter().any(|part| list.contains(&&**part));
    let is_gerund = |part: &String| part.len() > 5 && part.ends_with("ing");
    if let Some((kind, _)) = WORDS.iter().find(|(_, words)| words.contains(&&*whole)) {
        *kind
    } else if whole.contains("inprogress") || has(&RECOVERY_PARTS) {
        WordKind::InProgress
    } else if has(&FAILURE_PARTS) && !has(&["no", "not"]) {
        WordKind::Failed
    } else if has(&["pending", "waiting", "awaiting"]) {
        WordKind::Waiting
    } else if has(&["being"]) || (parts.iter().any(is_gerund) && !has(&["no", "not", "missing"])) {
        WordKind::InProgress
    } else if has(&["required", "requires", "needs"]) && !has(&["no", "not"]) {
        WordKind::AtRest
    } else {
        WordKind::Unknown
    }
}

/// The parts of a word in lower case, without a prefix such as `JOB_STATE_`. Some services append
/// a report to the word, which is left out too.
pub(crate) fn parts(word: &str) -> Vec<String> {
    let is_report = |c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | ' ');
    let word = text::clip(word.split(is_report).next().unwrap_or_default(), 128);
    let mut parts: Vec<_> = text::words(word).map(str::to_lowercase).collect();
    let is_prefix = |part: &String| matches!(&**part, "state" | "status" | "condition");
    let last = parts.len().saturating_sub(1);
    if let Some(end) = parts[..last].iter().rposition(is_prefix) {
        parts.drain(..=end);
    }
    parts
}

/// What the caller has said that a word means. A later entry outranks an earlier one.
pub(crate) fn callers_meaning(listed: &[(String, Meaning)], word: &str) -> Option<Meaning> {
    let mut listed = listed.iter().rev();
    Some(listed.find(|(it, _)| it.eq_ignore_ascii_case(word))?.1)
}

#[cfg(test)]
mod tests {
    use super::WordKind::*;
    use super::*;

    #[test]
    fn words_are_read_by_their_parts() {
        for (word, expected) in [
            ("JOB_STATE_SUCCEEDED", Finished),
            ("CONDITION_FAILED", Failed),
            ("CreateFailed", Failed),
            ("TRAINING_CANCELLED", Failed),
            ("RUNNING_WITH_ERROR", Failed),
            ("FailingOver", InProgress),
            ("FAILOVER_IN_PROGRESS", InProgress),
            ("RecoveringScaleFailure", InProgress),
            ("ConfiguringAAD", InProgress),
            (r#"InProgress:{"failureReason":"Error"}"#, InProgress),
            ("PENDING_GENERATION", Waiting),
            ("PENDING_PARTNER", Usable),
            ("AUTHORIZATION_REQUIRED", AtRest),
            ("NEEDS_REPAIR", AtRest),
            ("NotRequired", Unknown),
            ("NoError", Unknown),
            ("ModuleImportRunbookComplete", Unknown),
            ("STATE_UNSPECIFIED", Unknown),
            ("", Unknown),
        ] {
            assert_eq!(word_kind(word), expected, "{word}");
        }
    }
}
