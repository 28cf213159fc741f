//! What one invocation keeps of its responses. No token holds any of it.

use bytes::Bytes;

use super::Invocation;
use crate::http::{HeldResponse, RequestIds, Response, copy_secrets};
use crate::model::Caveat;

#[derive(Default)]
pub(crate) struct Kept {
    pub(crate) request_ids: RequestIds,
    /// The response to return if no better one comes.
    pub(crate) held: Option<Box<HeldResponse>>,
    /// The held response is an operation's, and stands in for a result that is still to be read.
    pub(crate) holds_operation: bool,
    /// The body of the write's own response, if it has something that no later response has.
    pub(crate) write_response: Option<Bytes>,
    /// The read that showed what a create has found or left.
    pub(crate) resource: Option<Bytes>,
    /// The URL of the last operation, once it is no longer polled.
    pub(crate) last_operation: Option<Box<str>>,
}

impl Kept {
    pub(crate) fn keep_write_response(&mut self, response: &Response) {
        self.write_response = Some(Bytes::copy_from_slice(response.text()));
    }

    /// Adds to the final response the secrets that only the write's own response had.
    pub(crate) fn restore_secrets(&self, response: Box<Response>) -> Box<Response> {
        let with_secrets = || {
            let written = self
                .write_response
                .as_ref()
                .filter(|it| **it != response.text())?;
            let (written, mut read) = (
                serde_json::from_slice(written).ok()?,
                response.whole_json()?,
            );
            copy_secrets(&written, &mut read).then(|| read.to_string())
        };
        match with_secrets() {
            Some(body) => response.with_body(body.into()),
            None => response,
        }
    }
}

impl Invocation<'_> {
    pub(crate) fn hold(&mut self, response: Response) {
        self.history.held_status = Some(response.status());
        self.kept.held = Some(Box::new(HeldResponse::new(response)));
        self.kept.holds_operation = false;
    }

    pub(crate) fn drop_held(&mut self) {
        (self.kept.held, self.kept.write_response) = (None, None);
        self.history.held_status = None;
    }

    /// The held response, or only its status if it came in an earlier invocation.
    pub(crate) fn take_held(&mut self) -> Box<Response> {
        let Some(held) = self.kept.held.take() else {
            self.history.add_caveat(Caveat::StatusOnly);
            return Response::empty(self.history.held_status.unwrap_or_default());
        };
        if self.kept.holds_operation {
            self.history.add_caveat(Caveat::ResultUnread);
        }
        held.into_response()
    }
}
