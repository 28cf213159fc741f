//! GCP's rule table. The status alone decides almost nothing, and "try again" in a message is no
//! signal.

use http::Method;

use crate::classify::{Case, Confidence, Row, Text, rule};
use crate::clouds::BUSY_PROSE;
use crate::clouds::limits::is_rate_by_reason;
use crate::clouds::missing::code_says_so;
use crate::model::{Arrival, Class::*, Verdict, Verdict::*};

const PATIENT: Verdict = Verdict::PATIENT;
const BRIEF: Verdict = Verdict::BRIEF;

const BUSY_CODES: [&str; 3] = [
    "CLUSTER_ALREADY_HAS_OPERATION",
    "operationInProgress",
    "resourceNotReady",
];
const RATES: [&str; 12] = [
    "per minute",
    "PerMinute",
    "per_minute",
    "per second",
    "PerSecond",
    "request rate",
    "rate limit",
    "quota for concurrent",
    "quota_unit=1/s/",
    "per 100 seconds",
    "exceeded rate limits",
    "quota_unit=1/min/",
];

/// The rows for known errors, the guesses, and the defaults. The shared rows go between them.
pub(crate) fn rules() -> [Vec<Row>; 3] {
    [known(), guesses(), defaults()]
}

#[rustfmt::skip]
fn known() -> Vec<Row> {
    vec![
        rule("gcp.not-found", NotFound, Fail)
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([404])
            .because("The outcome is `Gone`."),
        rule("gcp.missing-rule", NotFound, Gone)
            .when_status([400]).when_message(["does not contain a rule at priority"])
            .because("Compute reports a missing rule of a firewall policy or a security policy so."),
        rule("gcp.missing", NotFound, Gone)
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([400, 409])
            .because("The status is wrong, and the code is right.")
            .only_if("a code says that the call's own resource is not found", code_says_so),
        rule("gcp.data-loss", Other, Fail)
            .when_code(["DATA_LOSS"])
            .because("It comes as a 500, but AIP-194 says to report it at once."),
        rule("gcp.service-usage-precondition", Busy, BRIEF)
            .when_host(["serviceusage.*"]).when_message(["Precondition check failed"])
            .because("On this API it comes and goes at random, as 400 or 412 (hashicorp/terraform-provider-google#1565).").with_confidence(Confidence::Guess),

        rule("gcp.org-policy", Denied, Fail)
            .when_status([412]).when_phrase(["constraint* .. violated", "violates .. constraint*", "org policy"])
            .because("An organization policy refuses with 412, but a fresh read does not mend it."),
        rule("gcp.precondition-failed", Stale, Fail)
            .when_status([412])
            .because("A repeat has the same stale token (kubernetes-sigs/external-dns#3311)."),
        rule("gcp.stale-code", Stale, Fail)
            .when_code(["conditionNotMet", "staleData"])
            .because("Compute sends it inside the operation too (cloudfoundry/bosh-google-cpi-release#159)."),
        rule("gcp.daily-quota-code", Quota, Fail)
            .when_code(["dailyLimitExceeded"])
            .because("It does not refill inside a deadline (AIP-194).")
            .proves_refusal(&["dailyLimitExceeded"]),
        rule("gcp.capacity", Capacity, Fail)
            .when_code(["ZONE_RESOURCE_POOL_EXHAUSTED*", "GCE_STOCKOUT"])
            .because("It says to try later, but the caller may want another zone (CCExtractor/sample-platform#901).")
            .proves_refusal(&["ZONE_RESOURCE_POOL_EXHAUSTED", "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", "GCE_STOCKOUT"]),
        rule("gcp.already-exists", AlreadyExists, Fail)
            .when_code(["alreadyExists", "instanceAlreadyExists", "RESOURCE_ALREADY_EXISTS"])
            .because("A soft-deleted resource gives the same response."),
        rule("gcp.invalid-state", WrongState, Fail)
            .when_code(["invalidState"])
            .because("Cloud SQL keeps a deleted instance's name for days (hashicorp/terraform-provider-google#5179)."),
        rule("gcp.busy-code", Busy, Wait)
            .when_code(BUSY_CODES)
            .because("GKE, Cloud SQL and Compute, at any status (kubernetes-sigs/cluster-api-provider-gcp#1363, hashicorp/terraform#5231).").proves_refusal(&BUSY_CODES),

        rule("gcp.stale", Stale, Fail)
            .when_message(["fingerprint", "concurrent policy changes"])
            .because("GKE sends it as 400, and IAM as 409 `ABORTED` (crossplane-contrib/provider-gcp#477, DataBiosphere/leonardo#737)."),
        rule("gcp.stale-etag", Stale, Fail)
            .when_phrase(["etag/etags", "e tag"])
            .because("AIP-154."),
        rule("gcp.daily-quota", Quota, Fail)
            .when_message(["per day", "PerDay", "-1d'", "quota_unit=1/d/"])
            .because("It differs from the per-minute message by a word (8-bit-sheep/googleAnalyticsR#80).").on(Text::Verbatim)
            .only_if("it speaks of a quota, a limit or a rate", is_about_a_limit),
        rule("gcp.capacity-message", Capacity, Fail)
            .when_message(["ZONE_RESOURCE_POOL_EXHAUSTED", "GCE_STOCKOUT"])
            .because("GKE quotes Compute's code in its message."),
        rule("gcp.name-held", NameHeld, Fail)
            .when_message(["marked for deletion"])
            .because("Unlike on Azure, this lasts for weeks (DataBiosphere/azul#4390)."),
        rule("gcp.busy", Busy, BUSY_PROSE)
            .when_message([
                "operation*in progress", "in progress*operation", "activation*in progress", "in progress*activation",
                "try again once it", "incompatible operation", "conflicting operation", "locked by another operation",
                "unable to queue", "cannot be queued", "too many operations", "too many concurrent",
                "is currently being created", "parent resource not in ready state",
            ])
            .because("GKE, Compute, Apigee, Functions and others say so only in words (hashicorp/terraform-provider-google#3650, firebase/firebase-tools#10731)."),

        rule("gcp.quota", Quota, Fail)
            .when_message(["Quota limit '*has been exceeded"]).unless_message(RATES)
            .because("Filestore sends an allocation quota as 429 (hashicorp/terraform-provider-google#21241).").on(Text::Verbatim),
        rule("gcp.quota-code", Quota, Fail)
            .when_code(["quotaExceeded"]).unless_message(RATES)
            .because("A count of resources does not refill (trailofbits/algo#1520).").on(Text::Verbatim)
            .only_if("no `ErrorInfo` or `RetryInfo` says that it is a rate", |case| !is_rate_by_reason(case) && case.error.retry_delay.is_none())
            .proves_refusal(&["quotaExceeded"]),
        rule("gcp.too-many-operations", Busy, Wait)
            .when_code(["CONCURRENT_OPERATIONS_QUOTA_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED"])
            .because("It frees itself as operations end, and holds up no other calls (kubernetes-sigs/gcp-compute-persistent-disk-csi-driver#1847).")
            .proves_refusal(&["CONCURRENT_OPERATIONS_QUOTA_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED"]),
        rule("gcp.throttled-code", Throttled, Wait)
            .when_code(["rateLimitExceeded", "userRateLimitExceeded"])
            .because("Compute and BigQuery throttle with 403 (hashicorp/terraform-provider-google#8360).")
            .proves_refusal(&["rateLimitExceeded", "userRateLimitExceeded"]),
        rule("gcp.throttled", Throttled, Wait)
            .when_message(RATES)
            .because("A rate refills by itself.").on(Text::Verbatim)
            .only_if("it speaks of a quota, a limit or a rate", is_about_a_limit),
        rule("gcp.retry-info", Throttled, Wait)
            .because("The delay is a floor, like `Retry-After` (googleapis/python-genai#1875).")
            .only_if("it has a `RetryInfo`", |case| case.error.retry_delay.is_some()),
        rule("gcp.429", Throttled, Wait)
            .when_status([429])
            .because("Inside an operation, `RESOURCE_EXHAUSTED` alone is no throttle."),

        rule("gcp.api-disabled", Propagation, BRIEF)
            .when_code(["SERVICE_DISABLED", "accessNotConfigured"])
            .because("Just enabled, or never (hashicorp/terraform-provider-google#10510)."),
        rule("gcp.new-service-account", Propagation, PATIENT)
            .when_message(["service account*does not exist", "does not exist*service account"])
            .because("Just created, or wrong (GoogleCloudPlatform/data-migration-tool#58).")
            .only_if("status 400, or inside an operation", |case| case.error.status.is_none_or(|it| it == 400)),
        rule("gcp.in-use", InUse, PATIENT)
            .when_code(["resourceInUseByAnotherResource"])
            .because("The user is being deleted, or is left over (genevieve/leftovers#6, opstrace/opstrace#47)."),
        rule("gcp.aborted-stale", Stale, Fail)
            .when_code(["ABORTED"])
            .because("AIP-154 uses `ABORTED` for a stale etag.")
            .only_if("the request has an `etag`, `resourceVersion` or `transaction`, or the message quotes an `etag`", |case| case.is_conditional() || case.messages.iter().any(|it| it.contains("`etag`"))),
        rule("gcp.aborted", Busy, BRIEF)
            .when_code(["ABORTED"])
            .because("AIP-151 uses it for busy (hashicorp/terraform-provider-google#23743)."),
        rule("gcp.quota-in-operation", Quota, Fail)
            .when_arrival(Arrival::InOperation).when_message(["Quota '*' exceeded"])
            .because("The same words as Compute's, without its code.").on(Text::Verbatim),
    ]
}

#[rustfmt::skip]
fn guesses() -> Vec<Row> {
    vec![
        rule("gcp.new-principal", Propagation, BRIEF)
            .when_status([403]).when_message(["iam.serviceAccounts.get", "orgpolicy.policy", "orgpolicy.policies", "managed entry group"])
            .because("A new service account, project or entry is denied before it is found; terraform-provider-google repeats each.").on(Text::Verbatim),
        rule("gcp.new-project", Propagation, BRIEF)
            .when_status([403]).when_type(["metricsScopes/projects", "channels"])
            .because("terraform-provider-google repeats any 403 for metrics scopes and Eventarc channels, which follow a new project or channel."),
        rule("gcp.dependency-pending", Propagation, BRIEF)
            .when_phrase(["verification token could not be found", "in running or draining state", "no default subnetwork", "instance is not running", "absent billing account", "billing .. .. state absent"])
            .because("Site Verification waits for DNS, and the others for a job, a network, a database or a billing account that is new."),
        rule("gcp.still-detaching", InUse, BRIEF)
            .when_phrase(["has active service projects"])
            .because("A shared VPC host refuses to be disabled just after its last project was detached."),
        rule("gcp.namesake-deleting", Busy, BRIEF)
            .when_host(["*run.googleapis.com"]).when_method([Method::POST]).when_status([409])
            .because("A Cloud Run service that reads as 404 may still be being removed (hashicorp/terraform-provider-google#7854)."),
    ]
}

#[rustfmt::skip]
fn defaults() -> Vec<Row> {
    vec![
        rule("gcp.failed-precondition", WrongState, Fail)
            .when_code(["FAILED_PRECONDITION"])
            .because("To retry every one would turn lasting states into timeouts.").with_confidence(Confidence::Default),
    ]
}

/// The names of limits are matched as they came, so a resource's name must not pass for one.
fn is_about_a_limit(case: &Case<'_>) -> bool {
    let says = |word| case.messages.iter().any(|it| it.contains(word));
    case.error.status.is_some_and(|it| it == 429) || says("quota") || says("limit") || says("rate ")
}
