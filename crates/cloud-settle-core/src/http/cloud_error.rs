//! A cloud's error, as read from its error envelope.

use std::time::Duration;

use http::StatusCode;
use http::header::RETRY_AFTER;

use super::{Document, Response, SentCredential, text::clip};

const MAX_ITEMS: usize = 64;
const MAX_CODE: usize = 128;
const MAX_MESSAGE: usize = 16 * 1024;

/// Every code and message of one error, outermost first.
#[derive(Debug, Default)]
pub(crate) struct CloudError {
    /// The refusal's status. An error inside an operation has none, unless a poll gave it as its own.
    pub(crate) status: Option<StatusCode>,
    /// The call had been accepted, so it may have done part of its work.
    pub(crate) is_in_operation: bool,
    pub(crate) codes: Vec<String>,
    /// How many of the codes are the error's own. The rest are those of its causes.
    pub(crate) own_codes: usize,
    pub(crate) messages: Vec<String>,
    /// The messages again, for people: each under its code or field, and with the details that
    /// rules do not match, such as help links.
    pub(crate) details: Vec<String>,
    /// The first detail that says more exactly what was wrong than the main message does.
    pub(crate) cause: Option<String>,
    /// A wait that the body asks for.
    pub(crate) retry_delay: Option<Duration>,
    /// The response has a `Retry-After` header.
    pub(crate) has_retry_after: bool,
    /// The body is a web page, so the error is from a proxy or a front end rather than the API.
    pub(crate) is_html: bool,
    /// What an auth layer signed the request with, which a message may echo.
    pub(crate) credential: Option<SentCredential>,
}

impl CloudError {
    /// Starts with what any response can give: a status, and a message in plain text.
    pub(crate) fn of(response: &Response) -> Self {
        let mut error = Self {
            status: Some(response.status()).filter(|status| !status.is_success()),
            is_in_operation: response.status().is_success(),
            has_retry_after: response
                .header(RETRY_AFTER)
                .is_some_and(|it| !it.is_empty()),
            is_html: matches!(response.document(), Document::Html),
            credential: response.head.extensions.get().cloned(),
            ..Self::default()
        };
        match response.document() {
            Document::Json(serde_json::Value::String(text)) => error.add_message(text),
            Document::Other if !response.text().starts_with(b"<") => {
                error.add_message(&String::from_utf8_lossy(response.text()));
            }
            _ => {}
        }
        error
    }

    pub(crate) fn add_code(&mut self, code: &str) {
        add(&mut self.codes, clip(code.trim(), MAX_CODE));
    }

    pub(crate) fn add_message(&mut self, message: &str) {
        self.add_labelled_message("", message);
    }

    /// Adds a message, which people are shown after `label` unless they have seen it already.
    pub(crate) fn add_labelled_message(&mut self, label: &str, message: &str) {
        if add(&mut self.messages, clip(message.trim(), MAX_MESSAGE)) {
            self.add_detail(label, message);
        }
    }

    /// Adds a line that is only for people, and gives it unless it is blank or known.
    pub(crate) fn add_detail(&mut self, label: &str, text: &str) -> Option<String> {
        let line = match (
            clip(label.trim(), 2 * MAX_CODE),
            clip(text.trim(), MAX_MESSAGE),
        ) {
            (_, "") => return None,
            ("", text) => text.to_owned(),
            (label, text) => format!("{label}: {text}"),
        };
        add(&mut self.details, &line).then_some(line)
    }
}

fn add(list: &mut Vec<String>, item: &str) -> bool {
    let is_new = !item.is_empty() && list.len() < MAX_ITEMS && !list.iter().any(|it| it == item);
    list.extend(is_new.then(|| item.to_owned()));
    is_new
}
