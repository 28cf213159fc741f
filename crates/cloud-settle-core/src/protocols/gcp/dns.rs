//! Cloud DNS changes and operations: an `id`, a lower-case `status`, and no way to fail.

use serde_json::Value;

use super::{read_poll, start, updated_resource, url};
use crate::http::{Link, ProtocolError, Response, json};
use crate::model::Status;
use crate::protocols::{Context, Operation, PollResult, Protocol, Start};

pub(crate) struct Dns;

impl Protocol for Dns {
    fn name(&self) -> &'static str {
        "gcp.dns"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let body = first.json();
        is_operation(body).then(|| start(&Self, read(cx, first), link(cx, body)))
    }

    fn read(&self, cx: &Context<'_>, _: &mut Operation, poll: &Response) -> PollResult {
        read_poll(cx, poll, read)
    }
}

fn is_operation(body: &Value) -> bool {
    body["kind"] == "dns#change" || body["kind"] == "dns#operation"
}

fn link(cx: &Context<'_>, body: &Value) -> Result<Link, ProtocolError> {
    let id = json::scalar(&body["id"]).unwrap_or_default();
    let (own, id) = (cx.call.url.path(), url::relative(&id)?);
    let is_change = body["kind"] == "dns#change";
    let under = if is_change { "" } else { "/operations" };
    Ok(url::link(cx, &format!("{own}{under}/{id}"), None))
}

fn read(cx: &Context<'_>, response: &Response) -> PollResult {
    match json::text(response.json(), "status") {
        Some(word) if word.eq_ignore_ascii_case("done") => updated_resource(cx),
        Some(word) => PollResult::Running(Status::word(Some(word))),
        None => PollResult::garbled(response),
    }
}
