//! The rows that hold for any HTTP server.

use crate::classify::{Confidence, Row, Text, rule};
use crate::http::TransportError;
use crate::model::{Class::*, Verdict, Verdict::*};

const PATIENT: Verdict = Verdict::PATIENT;

/// These come before a cloud's own rows.
#[rustfmt::skip]
pub(crate) fn first() -> Vec<Row> {
    vec![
        rule("http.not-the-api", Invalid, Fail)
            .when_status([404])
            .because("A proxy or a front end has no such URL. No API has said that the resource is gone.")
            .only_if("the body is an HTML page", |case| case.error.is_html),
        rule("http.no-route", Invalid, Fail)
            .when_status([404])
            .when_message([
                "404 page not found", "default backend - 404", "no route matched", "no HTTP resource was found", "method not found",
                "requested URL*was not found on this server", "has been removed, had its name changed",
            ])
            .because("The words of common routers, which fault the URL and say nothing of the resource.").on(Text::Verbatim),
    ]
}

/// These come after a cloud's own rows.
#[rustfmt::skip]
pub(crate) fn last() -> Vec<Row> {
    vec![
        rule("http.not-sent", Transport, PATIENT)
            .because("A short outage and a mistyped host look alike.")
            .only_if("the request never left", |case| matches!(case.transport_error, Some(TransportError::NotSent | TransportError::Unsendable))),
        rule("http.cannot-send", Denied, Fail)
            .because("An auth layer has said that its credential is bad.")
            .only_if("the request never left, for a permanent reason", |case| case.transport_error == Some(TransportError::Permanent)),
        rule("http.answer-lost", Transport, PATIENT)
            .because("Only where a repeat is safe.")
            .only_if("the response was lost", |case| case.transport_error == Some(TransportError::Lost)),
        rule("http.throttled", Throttled, Wait)
            .when_status([429])
            .because("A throttled request is not processed, so any method may be sent again."),
        rule("http.unavailable", Unavailable, Wait)
            .when_status([503])
            .because("Only where a repeat is safe: a create has taken effect despite a 503 (hashicorp/terraform#5231)."),
        rule("http.server-error", Unavailable, PATIENT)
            .when_status([408, 500, 502, 504])
            .because("Only where a repeat is safe. The longest recorded run that cleared took 182 s."),
        rule("http.not-found", NotFound, Fail)
            .when_status([404])
            .because("To a GET, HEAD or DELETE this is the outcome `Gone`, and no error.").with_confidence(Confidence::Default),
        rule("http.precondition-failed", Stale, Fail)
            .when_status([412])
            .because("The same condition would fail again."),
        rule("http.denied", Denied, Fail)
            .when_status([401, 403])
            .because("A new grant that has not propagated can look like any other denial; add a rule to wait for one."),
        rule("http.bad-request", Invalid, Fail)
            .when_status([400, 405, 411, 413, 414, 415, 422])
            .because("The same request would be refused again.").with_confidence(Confidence::Default),
    ]
}
