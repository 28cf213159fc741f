//! A Table Storage transaction. It answers 202 even if it was rolled back, and tells that only in
//! a part of its body.

use bytes::Bytes;
use http::{Method, StatusCode};

use crate::http::{Call, Response};
use crate::model::Status;
use crate::protocols::{Context, End, Operation, PollResult, Protocol, Resend, Start};

pub(crate) struct TableBatch;

impl TableBatch {
    /// Whether the call is a batch of one transaction. In any other, each request has its own fate.
    pub(crate) fn is_sent_by(call: &Call<'_>) -> bool {
        let is_batch = matches!(call.segments().next_back(), Some("$batch" | "%24batch"));
        let is_table = call.host().contains(".table.") || call.has_header("x-ms-version");
        call.method == Method::POST && is_batch && is_table
    }
}

impl Protocol for TableBatch {
    fn name(&self) -> &'static str {
        "azure.table-batch"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let refusal = Self::is_sent_by(&cx.call).then(|| first_refusal(first.text()))??;
        // A transaction that has timed out may have been committed.
        let resend = match refusal.status().is_server_error() {
            true => Resend::Never,
            false => Resend::Allowed,
        };
        let error = cx.parse_error(&refusal);
        Some(Start::Ended(End::Failed(error, Status::default(), resend)))
    }

    /// A transaction has ended by its first response, so no poll comes here.
    fn read(&self, _: &Context<'_>, _: &mut Operation, _: &Response) -> PollResult {
        PollResult::Unusable
    }
}

/// The first response in a multipart body that has an error status.
fn first_refusal(body: &[u8]) -> Option<Box<Response>> {
    let body = String::from_utf8_lossy(body).replace("\r\n", "\n");
    body.split("\nHTTP/1.1 ").skip(1).find_map(|part| {
        let status: StatusCode = part.get(..3)?.parse().ok()?;
        let (_, rest) = part.split_once("\n\n").unwrap_or_default();
        let content = Bytes::from(rest.split("\n--").next()?.to_owned());
        (status.as_u16() >= 400).then(|| Response::empty(status).with_body(content))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_status_line_of_a_part_is_a_refusal() {
        let part = |status, body| format!("--c\r\n\r\nHTTP/1.1 {status}\r\nA: b\r\n\r\n{body}\r\n");
        let stored = part("201 Created", r#"{"note": "HTTP/1.1 500 Oops"}"#);
        assert!(first_refusal(stored.as_bytes()).is_none());
        assert!(first_refusal("\nHTTP/1.1 é€".as_bytes()).is_none());

        let body = stored + &part("409 Conflict", r#"{"code": "Taken"}"#) + "--c--";
        let refusal = first_refusal(body.as_bytes()).unwrap();
        assert_eq!(refusal.status(), StatusCode::CONFLICT);
        assert_eq!(refusal.json()["code"], "Taken");
    }
}
