//! Plain HTTP's protocol: `Location` answers 202 until the work is done.

use http::StatusCode;
use http::header::LOCATION;

use super::{
    Context, End, FinalResult, Operation, PollResult, Protocol, Resend, Start, is_only_an_error,
};
use crate::http::{Content, Response};
use crate::model::Status;

pub(crate) struct PlainLocation;

impl Protocol for PlainLocation {
    fn name(&self) -> &'static str {
        "http.location"
    }

    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start> {
        let named = (first.header(LOCATION)).filter(|_| first.status() == StatusCode::ACCEPTED)?;
        Some(match cx.link(named) {
            Ok(link) => Start::Follow(Operation::new(&Self, link), Status::default()),
            Err(error) => error.into(),
        })
    }

    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult {
        let named = poll.header(LOCATION).map(|named| cx.link(named));
        match (poll.status().as_u16(), named) {
            (202 | 303, Some(Err(error))) => error.into(),
            (202, named) => {
                if let Some(Ok(moved)) = named {
                    operation.switch_to(&Self, moved);
                }
                PollResult::Running(Status::default())
            }
            (200..300, _) if poll.content == Content::CutOff => PollResult::Unreadable,
            (200..300, _) if !is_only_an_error(poll.json()) => PollResult::Ended(End::AS_IT_IS),
            // "See other" says that the result is ready, and where.
            (303, Some(Ok(result))) => PollResult::Ended(End::Done(FinalResult::Result(result))),
            (300..=399 | 401 | 403..=405, _) => PollResult::of_error(poll, PollResult::Unusable),
            _ => {
                let error = cx.parse_error(poll);
                PollResult::Ended(End::Failed(error, Status::default(), Resend::Never))
            }
        }
    }

    fn may_end_in_server_error(&self) -> bool {
        true
    }
}
