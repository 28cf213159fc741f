//! An error in words for the people who use a provider or an operator.

use std::time::Duration;

use cloud_settle_core::{ErrorKind, ErrorSummary, Failure};

pub(super) fn summary(failure: &Failure) -> String {
    // The cloud's last error is not why such a write was given up.
    let Some(error) = failure.error.as_ref().filter(|_| !failure.would_undo) else {
        return capitalized(&failure.why);
    };
    match (failure.kind, error.gist()) {
        (ErrorKind::Failed, Some(gist)) => gist.into(),
        (kind, Some(gist)) => capitalized(&format!("{kind}: {gist}")),
        (_, None) => capitalized(&format!("{} ({})", failure.why, error.headline())),
    }
}

pub(super) fn detail(failure: &Failure) -> String {
    let (error, report) = (failure.error.as_ref(), &failure.report);
    let mut details = error.into_iter().flat_map(ErrorSummary::details);
    let mut lines: Vec<_> = details.next().map(str::to_owned).into_iter().collect();
    lines.extend(details.map(|detail| format!("- {detail}")));

    // Some services put the id in their message, and some send one id in two headers.
    let mut ids = Vec::new();
    for id in report.request_ids() {
        if !ids.contains(&id) && !lines.iter().any(|line| line.contains(id)) {
            ids.push(id);
        }
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines.push(capitalized(&failure.why) + ".");
    if failure.may_have_taken_effect && failure.kind != ErrorKind::Unknown {
        lines.push("The change may have been made, or may still be under way.".into());
    }
    let elapsed = Duration::from_secs(report.elapsed().as_secs());
    let tried = match report.attempts() {
        0 | 1 if elapsed.is_zero() => String::new(),
        0 | 1 => format!("{elapsed:?}"),
        attempts => format!("{elapsed:?}, in {attempts} attempts"),
    };
    let facts = [
        ("Request", &*failure.call),
        (
            "Error",
            &error.map(ErrorSummary::headline).unwrap_or_default(),
        ),
        ("Operation", report.operation().unwrap_or_default()),
        (
            "Last state",
            failure.last_state.as_deref().unwrap_or_default(),
        ),
        ("Time spent", &tried),
        ("Request IDs", &ids.join(", ")),
    ];
    let known = facts.iter().filter(|(_, value)| !value.is_empty());
    lines.extend(known.map(|(label, value)| format!("{label}: {}", value.trim_end())));
    lines.join("\n")
}

fn capitalized(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().map(|it| it.to_ascii_uppercase());
    first.into_iter().chain(letters).collect()
}
