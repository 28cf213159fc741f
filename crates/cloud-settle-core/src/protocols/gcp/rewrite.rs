//! A Cloud Storage rewrite, which copies one part of an object for each request.

use http::Method;

use super::read_poll;
use crate::http::{Link, OwnedRequest, ProtocolError, Response, json};
use crate::model::Status;
use crate::protocols::{Context, End, Operation, PollResult, Protocol, Resend, Start};

pub(crate) struct Rewrite;

impl Protocol for Rewrite {
    fn name(&self) -> &'static str {
        "gcp.storage-rewrite"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let body = first.json();
        let is_rewrite =
            body["kind"] == "storage#rewriteResponse" || body["rewriteToken"].is_string();
        is_rewrite.then(|| match next_step(cx, first) {
            _ if body["done"] == true => Start::Ended(End::AS_IT_IS),
            Ok(link) => Start::Follow(Operation::new(&Self, link), status(first)),
            Err(error) => error.into(),
        })
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        // The copy goes no further by itself, so a step that is refused for good has ended it.
        if poll.status().is_client_error() && poll.status() != 401 && !cx.is_transient(poll) {
            let error = cx.parse_error(poll);
            return PollResult::Ended(End::Failed(error, Status::default(), Resend::Never));
        }
        if let Ok(link) = next_step(cx, poll) {
            operation.switch_to(&Self, link);
        }
        read_poll(cx, poll, |_, poll| match poll.json() {
            body if body["done"] == true => PollResult::Ended(End::AS_IT_IS),
            body if body["rewriteToken"].is_string() => PollResult::Running(status(poll)),
            _ => PollResult::garbled(poll),
        })
    }

    fn method(&self) -> Method {
        Method::POST
    }

    fn polls_do_the_work(&self) -> bool {
        true
    }
}

/// The call's URL with the token of the next step, which stands for the call's body too.
fn next_step(cx: &Context<'_>, response: &Response) -> Result<Link, ProtocolError> {
    let token = json::text(response.json(), "rewriteToken").ok_or(ProtocolError::UnusableUrl)?;
    let mut next = OwnedRequest::beside(&cx.call, Method::POST, cx.call.url.clone());
    next.set_parameter("rewriteToken", token);
    cx.link(next.url.as_str())
}

fn status(response: &Response) -> Status {
    let size = |field| json::scalar(&response.json()[field]).unwrap_or_default();
    Status::default().at(&size("totalBytesRewritten"), &size("objectSize"))
}
