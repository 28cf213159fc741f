//! Guesses at errors that no row knows, by cues in their wording. They apply on both clouds.
//!
//! The order is the weight of the evidence: the words of a code, strong cues that an error lasts,
//! strong cues that it passes, weak cues that name a cause, weak cues that it lasts, and at last a
//! bare conflict. Every wait here is bounded.

use http::{Method, StatusCode};

use super::limits::will_not_free;
use super::missing::message_says_so;
use super::{BUSY_PROSE, is_repeated_safely_after_failure};
use crate::classify::{Case, Confidence, Row, Text, rule};
use crate::model::{Arrival, Class::*, Verdict, Verdict::*};

const PATIENT: Verdict = Verdict::PATIENT;
const BRIEF: Verdict = Verdict::BRIEF;

const WRITES: [Method; 3] = [Method::PUT, Method::PATCH, Method::POST];

/// Signs that what is missing is from the cloud's own catalogue, or that the error is a denial.
const FIXED_THINGS: [&str; 5] = [
    "platform/referenced image",
    "publisher model",
    "not supported",
    "may not exist",
    "template validation",
];

/// States that pass by themselves.
macro_rules! transitional {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            "accepted/activating/creating/deleting/deploying/initializing/migrating/moving/pending/\
             reconciling/repairing/restarting/restoring/resuming/scaling/starting/stopping/transitioning/updating/upgrading",
            $after
        )
    };
}

/// The rows for errors whose status misleads. They come before a cloud's own rows, most of which
/// take a 404 or a 429 at its word.
#[rustfmt::skip]
pub(super) fn first() -> Vec<Row> {
    vec![
        rule("cloud.not-initialized", Busy, PATIENT)
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([404])
            .when_phrase(["not initialized/initialised/ready", "not yet/been/fully initialized/initialised/ready", "is/still/currently being created/provisioned/initialized", "is/still initializing"])
            .unless_message(["not found", "not be found", "not exist"])
            .because("A new Healthcare dataset reads so. To call it gone would drop a live resource."),
        rule("guess.count-quota", Quota, Fail)
            .when_status([429])
            .because("IAM sends its limit on service accounts as 429, and asks for a wait of a day.").with_confidence(Confidence::Guess)
            .only_if("the limit is 0, `RetryInfo` asks for over an hour, or it names a count and nothing suggests a rate", will_not_free),
    ]
}

/// The rows with strong evidence. A cloud's own guesses come after these.
#[rustfmt::skip]
pub(super) fn strong() -> Vec<Row> {
    vec![
        rule("guess.missing", NotFound, Gone)
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([400, 409])
            .because("Some APIs report a missing item as a bad request.")
            .only_if("the message says that the call's own resource does not exist", message_says_so),
        rule("guess.wrapped-mistake", Invalid, Fail)
            .when_status([500])
            .when_phrase([
                "argument/format/validation/serialization exception", "argument null/out .. exception", "invalid/illegal argument/parameter/value/input", "parameter name",
                "can not be null/empty", "bad request", "not supported", "validation failed/error", "not .. deserialize*/parse/parsed",
            ])
            .because("Some services let an error in the request escape as a 500."),
        rule("guess.stale", Stale, Fail)
            .when_phrase(["etag/etags", "modified/changed/edited/updated .. since/during/concurrently", "concurrent/conflicting", "underlying data", "out of date", "version .. mismatch/stale", "stale"])
            .unless_phrase(["in progress"])
            .because("A repeat would carry the same outdated condition.")
            .only_if("the request has a condition or an `etag`", |case| case.is_conditional()),
        rule("guess.busy-code", Busy, BUSY_PROSE)
            .when_phrase([
                "in progress", "inprogress", "busy", "being *ed", "concurrency/concurrent/simultaneous", "transition/transitioning", "retryable/retriable",
                "lock conflict", "in maintenance", "ongoing/pending operation*", "not .. ready", "non terminal", "too short/soon/early",
                transitional!("is/still/while ", ""), "try again",
            ])
            .unless_phrase(["quota", "non/not retryable/retriable", "no .. progress/ongoing/pending", "not in progress"])
            .because("A code such as `ObjectIsBeingRecovered` or `ActiveDurationTooShort` says what is wrong, whatever the message.").on(Text::Codes),

        rule("guess.throttled", Throttled, PATIENT)
            .when_phrase(["throttled/throttling", "too many requests", "rate limit* exceeded/reached", "exceeded/reached .. rate limit*", "request rate"])
            .unless_phrase(["disruption budget"])
            .because("A service can be throttled by another that it calls, and passes that on under any status."),
        rule("guess.quota", Quota, Fail)
            .when_phrase(["quota/quotas", "limit/limits/maximum/max .. reached/exceeded", "reached/exceed*/hit .. limit/limits/maximum/max", "maximum number .. .. reached/exceeded"])
            .unless_phrase([
                "concurrent*/simultaneous*/parallel/rate", "per second/minute", "pending/ongoing/running/outstanding .. operation*/request*/restore*/backup*/deployment*",
                "in progress", "at a time", "quota project", "time limit",
            ])
            .because("Only a person can raise a limit on a count. A limit on work at one time frees itself."),
        rule("guess.capacity", Capacity, Fail)
            .when_phrase(["no/insufficient/enough/of .. capacity", "capacity error/constraint*/issue*/exceeded", "stockout", "not have enough resources", "not enough .. instance*/server*/resources", "sold out", "another/different/alternate/alternative/other region*/zone*/location*/sku/size"])
            .because("It may say to try later, but the caller may want another place."),
        rule("guess.already-exists", AlreadyExists, Fail)
            .when_phrase(["already exist*/taken/own/owned/registered/enabled/defined", "exists already", "name .. unavailable/taken/reserved", "name .. not available", "name .. in use", "existed .. recently", "already a/an .. named/name"])
            .unless_phrase(["operation/request/lease .. already exist*", "in progress", "being deleted/created"])
            .because("The name is taken."),
        rule("guess.needs-a-person", WrongState, Fail)
            .when_phrase([
                "in .. failed/stopped/deleted/destroyed/disabled/suspended/deallocated/paused/error/inactive state", "state failed/stopped/deleted/destroyed/disabled/suspended/deallocated/paused",
                "provisioning state .. failed/canceled", "failed provisioning", "pending/scheduled deletion", "scheduled for deletion",
                "state is/of failed/stopped/deleted/destroyed/disabled/suspended/deallocated/paused", "has/have been deleted/deprecated/retired", "failed in upgrade", "faulted", "no longer",
                "after/in/for/until/within/every .. hours/days/week/weeks/tomorrow", "disallowed by", "billing", "container/function/app/application failed .. start/load*", "user code", "build failed", "readiness deadline", "os provisioning",
                "pod disruption budget", "deletion protection",
            ])
            .unless_phrase(["recently", "propagat*", "absent"])
            .because("A failed or stopped dependency, a policy, or a wait of hours."),
        rule("guess.parent-deleting", Deleting, Fail)
            .when_method(WRITES).when_phrase(["parent .. deleting", "parent .. being deleted"])
            .because("Waiting only turns it into a 404."),

        rule("guess.busy", Busy, BUSY_PROSE)
            .when_phrase([
                "in progress/flight/transition", "ongoing", "already scheduled/queued/underway", "not/yet finished/completed *ing", "in process of", "in the process of", "underway", "is/are/currently/temporarily busy", "transitioning",
                "another/ongoing/pending/conflicting/outstanding/previous .. operation*/request/requests/update/updates/modification*/deployment/transaction*/job/task/restore*/activity",
                "other/active/running/existing/current operation*", "operation/operations .. pending/running/queued/ongoing", "currently/still .. performing/running/executing/processing/undergoing/working",
                "is/are/while/currently/still/already being *ed/set/built", "in *ing state",
                "exclusive access/lock", "locked by/for", "acquire .. lock/lease", "concurrent/concurrently/concurrency conflict*/modif*/mutation*/operation*/request*/write*/edit*/update*/change*/violation/error/access/call*",
                "modified/updated/written/changed/executed concurrently/simultaneously", "simultaneous*", "in parallel", "parallel operation*/request*", "contention/raced/race/deadlock*",
                "modified/changed/edited/updated during/while", "changed from the point", "not .. terminal", "non terminal", "operation*/request*/update*/change*/deployment*/job*/restore*/backup*/process*/run* .. .. at a time", "too many .. operations/requests/updates/changes/outstanding/pending",
                transitional!("during/is/are/still/currently ", ""), transitional!("not .. .. while ", ""), transitional!("", " state/status"), transitional!("state/status ", ""), transitional!("state/status is/of/from ", ""),
                "under/during/undergoing maintenance", "during/while/is/are/still/currently provisioning", "state/status is provisioning",
                "updated/modified/changed/locked/held by another",
            ])
            .unless_phrase(["no ongoing/pending/active/running", "no .. in progress", "pending approval/acceptance/verification", "being used/referenced/accessed/deprecated/retired", "in running/billing/existing/working state", "state provisioned/succeeded"])
            .because("Something else is running, or the resource is in a state that passes by itself."),
        rule("guess.not-yet", Propagation, PATIENT)
            .when_phrase([
                "not yet", "not .. yet", "yet to", "not/never ready/active/online/initialized/provisioned/propagated", "not replicated", "not .. been/fully/completely provisioned/initialized/propagated/activated/replicated", "not in .. succeeded/ready/accessible/available/stable state",
                "propagat*", "replication delay*/lag", "eventual* consisten*", "recently .. created/enabled/granted/started/added/assigned/changed/deleted", "created/enabled/granted/changed/added/assigned .. recently", "just created/enabled",
                "wait .. minute*/second*/moment*/while/time/briefly", "please wait", "wait until/till", "wait for .. .. complet*/finish*", "take/takes/allow .. minute*/time/while/moment*", "few minutes/moments/seconds",
                "temporarily", "temporary error/failure/issue/problem", "transient", "intermittent*", "too short/soon/early",
            ])
            .unless_phrase(["not yet supported/implemented/available", "not supported/implemented .. yet", "can not serve", "refresh your credentials", "propagation of the new permission"])
            .because("Something that the call needs is on its way."),
        rule("guess.try-later", Propagation, PATIENT)
            .when_arrival(Arrival::AtOnce)
            .when_phrase(["try/retry/resubmit .. later/shortly/soon/sometime", "try/retry .. after/in .. minute*/second*/time/while/moment*", "try/retry .. once/when .. .. complet*/finish*/done/ready/available"])
            .unless_phrase(["correct/fix .. and try/retry"])
            .because("Advice to wait. Inside an operation it is often boilerplate, and counts for less."),
    ]
    .into_iter().map(as_guess).collect()
}

/// The rows with weak evidence.
#[rustfmt::skip]
pub(super) fn weak() -> Vec<Row> {
    vec![
        rule("guess.in-use", InUse, BRIEF)
            .when_method([Method::DELETE])
            .when_phrase([
                "in use", "being/still used", "used by", "still associated/attached/linked", "has/have .. linked/nested/child/attached/assignments/replicas",
                "dependent/nested/child resource*", "associated/assigned with/to",
            ])
            .unless_phrase(["must have", "please remove/delete"])
            .because("The service is slow to notice that a user has gone, or the user never leaves."),
        rule("guess.missing-principal", Propagation, BRIEF)
            .when_method(WRITES)
            .when_phrase([
                "principal*/identity/identities/account/user/group/application/app/subject/member/role/pool .. not found/exist", "principal*/identity/account/user/group/application .. not be found",
                "not/unable .. find/resolve .. principal/identity/account/user/group/application/role", "not found .. service/account",
                "verify/check/ensure .. principal/identity/account .. exists", "unknown/unrecognized .. principal/identity/account",
            ])
            .unless_phrase(["under resource group"])
            .because("A new identity takes a minute or two to reach every service."),
        rule("guess.service-grant", Propagation, BRIEF)
            .when_method(WRITES)
            .when_phrase([
                "ensure/verify/check/sure .. .. account/agent/identity .. has/have/granted", "agent/identity/service/application .. not have .. permission*/access",
                "service account .. needs/lacks/unable", "access/permission denied .. vault/key", "service agent", "principal .. not have .. permission*",
            ])
            .because("The service itself was denied, and its grant is often made together with this call."),
        rule("guess.inner-denial", Propagation, BRIEF)
            .when_method(WRITES)
            .when_phrase(["missing/insufficient/lacks/necessary/sufficient .. permission*", "not have .. permission*", "permission* .. missing/denied", "required .. permission*", "be granted"])
            .because("The caller's own denial would be a 403, so this one is of an identity that the service acts as.")
            .only_if("the status is not 403", |case| case.error.status != Some(StatusCode::FORBIDDEN)),
        rule("guess.missing-reference", Propagation, BRIEF)
            .when_method(WRITES)
            .when_phrase([
                "referenced .. .. not found/exist", "invalid resource reference", "reference/dependent/dependency .. not found", "not find .. metric*/server*/table/resource",
                "resource/network/subnet*/vault/workspace/environment/namespace/cluster/instance/server/database/dataset/table/bucket/topic/key/secret/project/parent .. not found/exist",
                "resource/network/subnet*/vault/workspace/environment/namespace/cluster/instance/server/database/table/parent .. not be found",
                "not found .. dataset/table/project", "not/failed/unable .. resolve .. table/column", "metric .. .. unknown", "not peered",
                "hostname/certificate/endpoint/subscription/connector/connection/gateway/backend/registry/repository .. not found/exist",
            ])
            .unless_phrase(FIXED_THINGS)
            .because("A dependency that is being made beside this call, or a wrong id.")
            .only_if("it removes, stops and reads nothing, and Resource Manager has not said that its own target is missing", may_lack_a_dependency),
        rule("guess.not-found", Propagation, BRIEF)
            .when_method(WRITES).when_status([404])
            .unless_phrase(FIXED_THINGS)
            .because("In public reports, a write that gets 404 has usually come just after a create.")
            .only_if("the same, and it is neither from Azure Storage nor from a provider that lacks the call's own parent", |case| may_lack_a_dependency(case) && !is_consistent(case)),
        rule("guess.not-empty", InUse, Fail)
            .when_phrase(["in use", "being/still used/referenced/accessed/using", "used/referenced by", "still has/contains", "it contains", "depend/depends on", "not empty"])
            .because("Contents and references stay until someone removes them."),
        rule("guess.wrong-state", WrongState, BRIEF)
            .when_phrase([
                "invalid/incorrect/wrong/bad/unexpected state", "invalid/incorrect/wrong/bad/unexpected * state", "not in .. valid/correct/right/expected/appropriate/proper/running/active state", "state not/invalid",
                "state .. at this time", "right now",
            ])
            .because("It does not say which state, and many pass."),
        rule("guess.internal-error", Unavailable, BRIEF)
            .when_phrase(["internal .. error", "service/server/backend error", "service .. unavailable", "unexpected/unknown .. error/failure", "exception .. thrown"])
            .unless_phrase(["invalid/must/permission*", "not allowed/supported"])
            .because("The service blames itself. A POST that may have done part of its work is not repeated.")
            .only_if("it is no such POST", did_no_part_of_its_work),
        rule("guess.no-connection", Unavailable, BRIEF)
            .when_phrase([
                "deadline exceeded", "operation/request/connection/gateway/call timed/timeout", "operation/request/connection/call has timed", "failed/unable to connect",
                "connection .. reset/refused/closed", "error occurred while sending", "bad gateway",
            ])
            .because("The service could not reach another in time.")
            .only_if("it is no POST that may have done part of its work", is_repeated_safely_after_failure),
        rule("guess.invalid", Invalid, Fail)
            .when_phrase([
                "must/invalid/unsupported/malformed/required/requires/immutable/duplicate*/deprecated/disabled/restricted/reserved/missing/mismatch/overlap*",
                "not allowed/supported/permitted/valid/eligible/registered/match/allow", "can not be *ed/set", "can not change/update/modify/set/use/have/delete",
                "only/different/same/exceed*", "conflicts with", "already", "needs/need to", "linked to", "please remove/delete",
            ])
            .unless_phrase(["conflict while/occurred"])
            .when_status([409, 423])
            .because("These words tell a conflict that lasts from one that passes."),
        rule("guess.conflict", Busy, BRIEF)
            .because("A conflict that gives no reason is more often a race than not.")
            .only_if("it is a 409 or a 423 with no code but `Conflict` or the like, or an operation that names only a conflict", is_bare_conflict),
        rule("guess.try-again", Other, BRIEF)
            .when_phrase(["try/retry .. again/later/shortly", "please retry"])
            .unless_phrase([
                "and/then .. try/retry", "before .. try*/retry*", "again with/using", "retry with/using", "must/invalid/unsupported/required/permission*/denied", "not allowed/supported/valid",
                "check/verify/ensure/make/fix/correct/provide/specify/choose/select/reduce/delete/remove",
            ])
            .because("It asks for a repeat, and for no change first.")
            .only_if("it is no POST that may have done part of its work", did_no_part_of_its_work),
    ]
    .into_iter().map(as_guess).collect()
}

pub(super) fn as_guess(row: Row) -> Row {
    row.with_confidence(Confidence::Guess)
}

/// Whether a write that lacks something may be early. One that takes something away, or acts on
/// what has run for a while, is more likely to be late.
fn may_lack_a_dependency(case: &Case<'_>) -> bool {
    #[rustfmt::skip]
    const ACTIONS: [&str; 17] = [
        "cancel", "deallocate", "delete", "destroy", "detach", "disable", "get", "list", "pause", "power", "purge", "remove",
        "reset", "restart", "restore", "stop", "undelete",
    ];
    let verb = case.call.action_verb();
    // Compute has another error for a resource that is too new to act on.
    let is_compute_action = case.call.segments().next() == Some("compute")
        && matches!(&*verb, "add" | "attach" | "set" | "start");
    let lacks_target =
        case.error.status == Some(StatusCode::NOT_FOUND) && case.has_exact_code("ResourceNotFound");
    !lacks_target && !is_compute_action && !ACTIONS.contains(&&*verb)
}

/// Whether a 404 comes from a service that never lags behind its own writes: Azure Storage, or a
/// resource provider whose code names a type in the call's own path.
fn is_consistent(case: &Case<'_>) -> bool {
    let mut types = case
        .codes
        .iter()
        .filter_map(|it| it.strip_suffix("notfound"));
    let path = case.call.url.path().to_ascii_lowercase();
    let is_in_path = |kind: &str| !kind.is_empty() && path.contains(&format!("/{kind}s/"));
    case.call.has_header("x-ms-version") || (path.contains("/providers/") && types.any(is_in_path))
}

/// Whether the call was refused at once, or is one that a failure cannot leave half done.
fn did_no_part_of_its_work(case: &Case<'_>) -> bool {
    !case.error.is_in_operation || is_repeated_safely_after_failure(case)
}

fn is_bare_conflict(case: &Case<'_>) -> bool {
    let is_bare = |code: &String| code.contains("conflict") || code.parse::<u32>().is_ok();
    let names_one = |it: &String| it.ends_with("conflict.") || it.contains("conflict occurred");
    let is_conflict = match case.error.status {
        Some(status) => matches!(status.as_u16(), 409 | 423),
        None => case.messages.iter().any(names_one),
    };
    is_conflict
        && did_no_part_of_its_work(case)
        && case.codes.iter().all(is_bare)
        && !case.messages.is_empty()
}
