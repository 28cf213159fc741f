//! The rows that hold for any HTTP server. They come after a cloud's own.

use std::sync::LazyLock;

use super::{Class::*, Rule, Verdict, Verdict::*};
use crate::Fault;

pub(super) fn rules() -> &'static [Rule] {
    static RULES: LazyLock<Vec<Rule>> = LazyLock::new(table);
    &RULES
}

#[rustfmt::skip]
fn table() -> Vec<Rule> {
    const PATIENT: Verdict = Verdict::PATIENT;
    vec![
        Rule::row("http.not-sent", Transport, PATIENT, "A short outage and a mistyped host look alike.")
            .when("the request never left", |case| case.fault == Some(Fault::NotSent)),
        Rule::row("http.answer-lost", Transport, PATIENT, "Only where a repeat is safe.")
            .when("the answer was lost", |case| case.fault == Some(Fault::Lost)),
        Rule::row("http.throttled", Throttled, Wait, "A throttled request is not processed, so any method may be sent again.")
            .when_status([429]),
        Rule::row("http.unavailable", Unavailable, Wait, "Only where a repeat is safe: a create has taken effect despite a 503 (hashicorp/terraform#5231).")
            .when_status([503]),
        Rule::row("http.server-error", Unavailable, PATIENT, "Only where a repeat is safe. The longest recorded run that cleared took 182 s.")
            .when_status([408, 500, 502, 504]),
        Rule::row("http.not-found", NotFound, Fail, "To a GET, HEAD or DELETE this is the outcome `Gone`, and no error.")
            .when_status([404]),
        Rule::row("http.precondition-failed", Stale, Fail, "The same condition would fail again.")
            .when_status([412]),
        Rule::row("http.denied", Denied, Fail, "A new grant that has not propagated looks like any other denial; add a rule to wait for one.")
            .when_status([401, 403]),
        Rule::row("http.bad-request", Invalid, Fail, "The same request would be refused again.")
            .when_status([400, 405, 411, 413, 414, 415, 422]),
    ]
}
