//! Azure DevOps, which names a status monitor in the body of its response.

use super::{Monitor, link};
use crate::http::{Response, json};
use crate::model::Status;
use crate::protocols::{Context, Operation, PollResult, Protocol, Start};

pub(crate) struct DevOps;

impl Protocol for DevOps {
    fn name(&self) -> &'static str {
        "azure.devops"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let named = json::text(first.json(), "url")?;
        if !cx.is_write() || !named.to_ascii_lowercase().contains("/_apis/operations/") {
            return None;
        }
        let status = Status::word(json::text(first.json(), "status"));
        Some(match link(cx, named) {
            Ok(monitor) => Start::Follow(Operation::new(&Self, monitor), status),
            Err(error) => error.into(),
        })
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        Monitor::OperationLocation.read(cx, operation, poll)
    }
}
