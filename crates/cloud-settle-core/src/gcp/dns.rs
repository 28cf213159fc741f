//! Cloud DNS changes and operations: an `id`, a lower-case `status`, and no way to fail.

use serde_json::Value;

use super::operation::updated_resource;
use super::path;
use crate::cloud::Context;
use crate::failure::Breach;
use crate::operation::{Reading, Status};
use crate::wire::{Answer, Link, json};

pub(super) fn recognise(body: &Value) -> bool {
    body["kind"] == "dns#change" || body["kind"] == "dns#operation"
}

pub(super) fn link(cx: &Context<'_>, body: &Value) -> Result<Link, Breach> {
    let id = json::scalar(&body["id"]).unwrap_or_default();
    let (own, id) = (cx.call.url.path(), path::relative(&id)?);
    let is_change = body["kind"] == "dns#change";
    let under = if is_change { "" } else { "/operations" };
    Ok(path::link(cx, &format!("{own}{under}/{id}"), None))
}

pub(super) fn read(cx: &Context<'_>, answer: &Answer) -> Reading {
    match json::text(answer.json(), "status") {
        Some(word) if word.eq_ignore_ascii_case("done") => updated_resource(cx),
        Some(word) => Reading::Running(Status::word(Some(word))),
        None => Reading::garbled(answer),
    }
}
