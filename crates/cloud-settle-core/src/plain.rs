//! Any other HTTP server: 202 with `Location`, and no reading of bodies.

use std::time::Duration;

use http::header::LOCATION;
use http::{HeaderName, StatusCode};
use serde::{Deserialize, Serialize};

use crate::cloud::{Context, Dialect, Idempotence};
use crate::operation::{self, Again, End, Handover, Reading, Start, Status};
use crate::wire::{Answer, Call, Complaint, Content, Link};

/// Nothing says how long a server keeps a key, so this is the shortest that a cloud does.
const KEY_LIFE: Duration = Duration::from_secs(5 * 60);

pub(crate) struct Plain;

impl Dialect for Plain {
    fn start(&self, cx: &Context<'_>, answer: &Answer) -> Start {
        let is_accepted = answer.status() == StatusCode::ACCEPTED;
        let location = is_accepted.then(|| answer.header(LOCATION)).flatten();
        match location.map(|named| cx.link(named)) {
            Some(Ok(location)) => {
                let operation = operation::Operation::Http(Operation { location });
                Start::Follow(operation, Status::default())
            }
            Some(Err(breach)) => Start::Ended(End::Broken(breach)),
            None => Start::Ended(End::AS_IT_IS),
        }
    }

    /// `code` and `message`, bare or under `error`, are as common elsewhere as on Azure.
    fn complaint(&self, answer: &Answer) -> Complaint {
        crate::azure::complaint(answer)
    }

    fn idempotence(&self, call: &Call<'_>) -> Idempotence {
        let has_key = call.has_header("idempotency-key") || crate::azure::is_repeatable(call);
        match Idempotence::of_method(call.method) {
            Idempotence::Unsafe if has_key => Idempotence::Keyed(KEY_LIFE),
            by_method => by_method,
        }
    }

    fn request_id_headers(&self) -> &'static [HeaderName] {
        static HEADERS: [HeaderName; 1] = [HeaderName::from_static("x-request-id")];
        &HEADERS
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Operation {
    location: Link,
}

impl Operation {
    pub(crate) fn link(&self) -> Link {
        self.location.clone()
    }

    pub(crate) fn read(&mut self, cx: &Context<'_>, answer: &Answer) -> Reading {
        let named = answer.header(LOCATION).map(|named| cx.link(named));
        match (answer.status().as_u16(), named) {
            (202, Some(Err(breach))) => Reading::Ended(End::Broken(breach)),
            (202, named) => {
                if let Some(Ok(moved)) = named {
                    self.location = moved;
                }
                Reading::Running(Status::default())
            }
            (200..300, _) if answer.content == Content::CutOff => Reading::Unreadable,
            // "See other" is how the pattern says that the result is ready.
            (303, Some(Ok(result))) => Reading::Ended(End::Done(Handover::Result(result))),
            (303, Some(Err(breach))) => Reading::Ended(End::Broken(breach)),
            (200..300, _) => Reading::Ended(End::AS_IT_IS),
            (300..=399 | 401 | 403..=405, _) => Reading::refused(answer),
            _ => {
                let complaint = cx.dialect.complaint(answer);
                Reading::Ended(End::Failed(complaint, Status::default(), Again::Never))
            }
        }
    }
}
