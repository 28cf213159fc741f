//! From the machine's last word to a response or an error.

use bytes::Bytes;
use cloud_settle_core::{Answer, Content, Failure, Finished, Reply};
use http::Response;
use tower::BoxError;

use super::{Delivery, Driver, Rejoined, Rest, Transport, trace};
use crate::Error;
use crate::settled::Refusal;

impl<T: Transport> Driver<'_, T> {
    pub(super) fn finish(&mut self, ending: Result<Finished, Box<Failure>>) -> Delivery<T::Body> {
        let trouble = self.trouble.take();
        let Finished {
            reply,
            report,
            refusal,
        } = match ending {
            Ok(finished) => finished,
            Err(failure) => return Err(self.fail(failure, trouble)),
        };
        let mut response = self.respond(reply);
        let status = response.status();
        let extensions = response.extensions_mut();
        if refusal.is_none() {
            trace::settled(status, &report);
        }
        // A `Settle` inside this one may have left its own.
        if extensions.insert(report).is_some() {
            extensions.remove::<Refusal>();
        }
        if let Some(failure) = refusal {
            extensions.insert(Refusal(self.fail(failure, trouble)));
        }
        Ok(response)
    }

    #[cold]
    pub(super) fn fail(&mut self, failure: Box<Failure>, source: Option<BoxError>) -> Error {
        if let Some((_, wait)) = failure.pending {
            self.notify(None, self.machine.now() + wait);
        }
        let error = Error::new(failure, source);
        trace::failed(&error);
        error
    }

    fn respond(&mut self, reply: Reply) -> Response<Rejoined<T::Body>> {
        match reply {
            Reply::Answer(answer) => {
                let Answer {
                    head,
                    bytes: start,
                    content,
                    ..
                } = *answer;
                let rest = match (content, self.rest.take()) {
                    (Content::Whole, _) => Rest::Nothing,
                    (Content::Unread | Content::Oversized, Some(rest)) => Rest::Unread(*rest),
                    _ => Rest::Lost,
                };
                Response::from_parts(head, Rejoined { start, rest })
            }
            Reply::Status(status) => {
                let (start, rest) = (Bytes::new(), Rest::Nothing);
                let mut response = Response::new(Rejoined { start, rest });
                *response.status_mut() = status;
                response
            }
        }
    }
}
