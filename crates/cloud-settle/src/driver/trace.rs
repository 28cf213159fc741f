//! One span for each call, and an event for each decision. No field holds a query or a header.

use std::time::Duration;

use cloud_settle_core::{Call, Progress, Reason, Report};
use http::StatusCode;
use tracing::field::Empty;
use tracing::{Level, Span};

use super::Delivery;
use crate::error::{Error, Refusal};

const TARGET: &str = "cloud_settle";

/// `tracing` needs the level at compile time.
macro_rules! event {
    ($is_notable:expr, $($fields:tt)*) => {
        if $is_notable {
            tracing::event!(target: TARGET, Level::INFO, $($fields)*)
        } else {
            tracing::event!(target: TARGET, Level::DEBUG, $($fields)*)
        }
    };
}

pub(super) fn span(call: &Call<'_>) -> Span {
    tracing::info_span!(
        target: TARGET,
        "settle",
        http.request.method = call.method.as_str(),
        server.address = call.url.host_str(),
        url.path = call.url.path(),
        http.response.status_code = Empty,
        error.type = Empty,
    )
}

/// A wait is logged at `INFO` if an error caused it or its reason has changed. So a call's last
/// line says why it is waiting, and a long operation does not fill the log.
pub(super) fn progress(progress: &Progress<'_>, previous: Option<Reason>) {
    event!(
        progress.class().is_some() || previous != Some(progress.reason()),
        reason = ?progress.reason(),
        operation = progress.operation(),
        wait_s = progress.wait().as_secs_f64(),
        rule = progress.rule(),
        class = progress.class().map(tracing::field::display),
        http.response.status_code = progress.status().map(|it| it.as_u16()),
        http.request.resend_count = progress.attempts().saturating_sub(1),
        request_ids = %spaced(progress.request_ids()),
        "{progress}"
    );
}

pub(super) fn still_waiting(elapsed: Duration, operation: Option<&str>, status: &str) {
    let elapsed_s = elapsed.as_secs_f64();
    tracing::info!(target: TARGET, operation, elapsed_s, "still waiting: {status}");
}

pub(super) fn settled(status: StatusCode, report: &Report) {
    event!(
        report.attempts() > 1 || report.polls() > 0,
        outcome = report.outcome().map(tracing::field::display),
        operation = report.operation(),
        elapsed_s = report.elapsed().as_secs_f64(),
        polls = report.polls(),
        http.response.status_code = status.as_u16(),
        http.request.resend_count = report.attempts().saturating_sub(1),
        request_ids = %spaced(report.request_ids()),
        "settled"
    );
}

pub(super) fn failed(error: &Error) {
    let report = error.report();
    event!(
        error.come_back_in().is_none(),
        error.type = ?error.kind(),
        operation = report.operation(),
        elapsed_s = report.elapsed().as_secs_f64(),
        polls = report.polls(),
        rule = error.rule(),
        class = error.class().map(tracing::field::display),
        http.response.status_code = error.status().map(|it| it.as_u16()),
        http.request.resend_count = report.attempts().saturating_sub(1),
        request_ids = %spaced(report.request_ids()),
        "{error}"
    );
}

pub(super) fn close<B>(span: &Span, delivery: &Delivery<B>) {
    let (status, error) = match delivery {
        Ok(response) => (
            Some(response.status()),
            response.extensions().get().map(|Refusal(error)| error),
        ),
        Err(error) => (
            error.status(),
            Some(error).filter(|it| it.come_back_in().is_none()),
        ),
    };
    span.record("http.response.status_code", status.map(|it| it.as_u16()));
    span.record(
        "error.type",
        error.map(|it| tracing::field::debug(it.kind())),
    );
}

fn spaced<'a>(ids: impl Iterator<Item = &'a str>) -> String {
    Vec::from_iter(ids).join(" ")
}
