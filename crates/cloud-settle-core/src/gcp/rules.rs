//! GCP's rule table. The status alone decides almost nothing, and "try again" in a message is no
//! signal.

use std::sync::LazyLock;

use http::Method;

use crate::rules::{Arrival, Case, Class::*, Rule, Verdict, Verdict::*};
use crate::wire::json;

const PATIENT: Verdict = Verdict::PATIENT;
const BRIEF: Verdict = Verdict::BRIEF;

const RATES: [&str; 5] = [
    "per minute",
    "PerMinute",
    "per 100 seconds",
    "exceeded rate limits",
    "quota_unit=1/min/",
];

pub(crate) fn rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(table);
    &RULES
}

#[rustfmt::skip]
fn table() -> Vec<Rule> {
    vec![
        Rule::row("gcp.not-found", NotFound, Fail, "The outcome is `Gone`.")
            .when_method([Method::GET, Method::HEAD, Method::DELETE]).when_status([404]),

        Rule::row("gcp.precondition-failed", Stale, Fail, "A repeat has the same stale token (kubernetes-sigs/external-dns#3311).")
            .when_status([412]),
        Rule::row("gcp.stale-code", Stale, Fail, "Compute sends it inside the operation too (cloudfoundry/bosh-google-cpi-release#159).")
            .when_code(["conditionNotMet", "staleData"]),
        Rule::row("gcp.stale", Stale, Fail, "GKE sends it as 400, and IAM as 409 `ABORTED` (crossplane-contrib/provider-gcp#477, DataBiosphere/leonardo#737).")
            .when_message(["fingerprint", "concurrent policy changes"]),
        Rule::row("gcp.stale-etag", Stale, Fail, "AIP-154.")
            .when("message has the word `etag`", mentions_an_etag),

        Rule::row("gcp.daily-quota-code", Quota, Fail, "It does not refill inside a deadline (AIP-194).")
            .when_code(["dailyLimitExceeded"]),
        Rule::row("gcp.daily-quota", Quota, Fail, "It differs from the per-minute message by a word (8-bit-sheep/googleAnalyticsR#80).")
            .when_message(["per day", "PerDay", "-1d'", "quota_unit=1/d/"]),
        Rule::row("gcp.capacity", Capacity, Fail, "It says to try later, but the caller may want another zone (CCExtractor/sample-platform#901).")
            .when_code(["ZONE_RESOURCE_POOL_EXHAUSTED*", "GCE_STOCKOUT"]),
        Rule::row("gcp.capacity-message", Capacity, Fail, "GKE quotes Compute's code in its message.")
            .when_message(["ZONE_RESOURCE_POOL_EXHAUSTED", "GCE_STOCKOUT"]),
        Rule::row("gcp.name-held", NameHeld, Fail, "Unlike on Azure, this lasts for weeks (DataBiosphere/azul#4390).")
            .when_message(["marked for deletion"]),
        Rule::row("gcp.already-exists", AlreadyExists, Fail, "A soft-deleted resource gives the same answer.")
            .when_code(["alreadyExists", "instanceAlreadyExists", "RESOURCE_ALREADY_EXISTS"]),
        Rule::row("gcp.invalid-state", WrongState, Fail, "Cloud SQL keeps a deleted instance's name for days (hashicorp/terraform-provider-google#5179).")
            .when_code(["invalidState"]),

        Rule::row("gcp.busy-code", Busy, Wait, "GKE, Cloud SQL and Compute, at any status (kubernetes-sigs/cluster-api-provider-gcp#1363, hashicorp/terraform#5231).")
            .when_code(["CLUSTER_ALREADY_HAS_OPERATION", "operationInProgress", "resourceNotReady"]),
        Rule::row("gcp.busy", Busy, Wait, "GKE, Compute, Apigee, Functions and others say so only in words (hashicorp/terraform-provider-google#3650, firebase/firebase-tools#10731).")
            .when_message([
                "operation*in progress", "in progress*operation", "activation*in progress", "in progress*activation",
                "try again once it", "incompatible operation", "conflicting operation", "locked by another operation",
                "unable to queue", "cannot be queued", "too many operations", "too many concurrent",
                "is currently being created", "parent resource not in ready state",
            ]),

        Rule::row("gcp.quota", Quota, Fail, "Filestore sends an allocation quota as 429 (hashicorp/terraform-provider-google#21241).")
            .when_message(["Quota limit '*has been exceeded"]).unless_message(RATES),
        Rule::row("gcp.quota-code", Quota, Fail, "A count of resources does not refill (trailofbits/algo#1520).")
            .when_code(["quotaExceeded"]).unless_message(RATES),
        Rule::row("gcp.too-many-operations", Busy, Wait, "It frees itself as operations end, and holds up no other calls (kubernetes-sigs/gcp-compute-persistent-disk-csi-driver#1847).")
            .when_code(["CONCURRENT_OPERATIONS_QUOTA_EXCEEDED", "RESOURCE_OPERATION_RATE_EXCEEDED"]),
        Rule::row("gcp.throttled-code", Throttled, Wait, "Compute and BigQuery throttle with 403 (hashicorp/terraform-provider-google#8360).")
            .when_code(["rateLimitExceeded", "userRateLimitExceeded"]),
        Rule::row("gcp.throttled", Throttled, Wait, "A rate refills by itself.")
            .when_message(RATES),
        Rule::row("gcp.retry-info", Throttled, Wait, "The delay is a floor, like `Retry-After` (googleapis/python-genai#1875).")
            .when("it has a `RetryInfo`", |case| case.complaint.retry_delay.is_some()),
        Rule::row("gcp.429", Throttled, Wait, "Inside an operation, `RESOURCE_EXHAUSTED` alone is no throttle.")
            .when_status([429]),

        Rule::row("gcp.api-disabled", Propagation, BRIEF, "Just enabled, or never (hashicorp/terraform-provider-google#10510).")
            .when_code(["SERVICE_DISABLED", "accessNotConfigured"]),
        Rule::row("gcp.new-service-account", Propagation, PATIENT, "Just created, or wrong (GoogleCloudPlatform/data-migration-tool#58).")
            .when_message(["service account*does not exist", "does not exist*service account"])
            .when("status 400, or inside an operation", |case| case.complaint.status.is_none_or(|it| it == 400)),
        Rule::row("gcp.in-use", InUse, PATIENT, "The user is being deleted, or is left over (genevieve/leftovers#6, opstrace/opstrace#47).")
            .when_code(["resourceInUseByAnotherResource"]),
        Rule::row("gcp.aborted-stale", Stale, Fail, "AIP-154 uses `ABORTED` for a stale etag.")
            .when_code(["ABORTED"]).when("the request has an `etag`, `resourceVersion` or `transaction`", is_conditional),
        Rule::row("gcp.aborted", Busy, BRIEF, "AIP-151 uses it for busy (hashicorp/terraform-provider-google#23743).")
            .when_code(["ABORTED"]),

        Rule::row("gcp.quota-in-operation", Quota, Fail, "The same words as Compute's, without its code.")
            .when_arrival(Arrival::InOperation).when_message(["Quota '*' exceeded"]),
        Rule::row("gcp.failed-precondition", WrongState, Fail, "To retry every one would turn lasting states into timeouts.")
            .when_code(["FAILED_PRECONDITION"]),
    ]
}

/// As a word, since it is also a part of `CreateTagKey`.
fn mentions_an_etag(case: &Case<'_>) -> bool {
    let is_gap = |c: char| !c.is_alphabetic();
    let mut words = case.messages.iter().flat_map(|it| it.split(is_gap));
    words.any(|word| matches!(word, "etag" | "etags"))
}

fn is_conditional(case: &Case<'_>) -> bool {
    const TOKENS: [&str; 3] = ["etag", "resourceVersion", "transaction"];
    let call = &case.cx.call;
    let mut found =
        call.has_header("if-match") || TOKENS.iter().any(|it| call.parameter(it).is_some());
    json::walk(&call.json().unwrap_or_default(), &mut |key, _| {
        found |= TOKENS.contains(&key);
    });
    found
}
