//! A copy of a blob or a file, whose state is in the `x-ms-copy-status` header of its target.

use http::Method;

use crate::http::{Link, OwnedRequest, Response};
use crate::model::Status;
use crate::protocols::{Context, End, Operation, PollResult, Protocol, Resend, Start};

pub(crate) struct StorageCopy;

impl Protocol for StorageCopy {
    fn name(&self) -> &'static str {
        "azure.storage-copy"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        first
            .header("x-ms-copy-status")
            .filter(|_| cx.call.method == Method::PUT)?;
        // `comp` selects the kind of copy, and a read of the properties does not take it.
        let mut read = OwnedRequest::beside(&cx.call, Method::HEAD, cx.call.url.clone());
        read.remove_parameter("comp");
        let mut operation = Operation::new(&Self, Link::new(&cx.call, &read.url));
        operation.id = first
            .header("x-ms-copy-id")
            .filter(|it| it.len() <= 64)
            .map(Into::into);
        Some(match self.read(cx, &mut operation, first) {
            PollResult::Ended(end) => Start::Ended(end),
            _ => Start::Follow(operation, Status::word(Some("pending"))),
        })
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        if !poll.status().is_success() {
            return PollResult::of_error(poll, PollResult::Unusable);
        }
        // The target has been overwritten since, so its headers are about some other write.
        let ids = operation.id.as_deref().zip(poll.header("x-ms-copy-id"));
        let word = poll.header("x-ms-copy-status");
        if word.is_none() || ids.is_some_and(|(ours, theirs)| ours != theirs) {
            return PollResult::Unusable;
        }
        match word.map(str::to_ascii_lowercase).as_deref() {
            Some("success") => PollResult::Ended(End::AS_IT_IS),
            Some("failed" | "aborted") => {
                let mut error = cx.parse_error(poll);
                error.add_message(
                    poll.header("x-ms-copy-status-description")
                        .unwrap_or_default(),
                );
                PollResult::Ended(End::Failed(error, Status::word(word), Resend::Never))
            }
            _ => {
                let progress = poll
                    .header("x-ms-copy-progress")
                    .and_then(|it| it.split_once('/'));
                let status = Status::word(word);
                PollResult::Running(
                    progress.map_or(status.clone(), |(done, all)| status.at(done, all)),
                )
            }
        }
    }

    /// A GET would download the data.
    fn method(&self) -> Method {
        Method::HEAD
    }
}
