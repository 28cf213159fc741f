//! The reads and writes of a sequence.

use std::sync::Arc;

use cloud_settle_core::workflows::{JsonResponse, Request};
use cloud_settle_core::{Content, ErrorKind, Failure, Outcome, Repeat, Report, Response, Until};
use tokio::time::Instant;

use super::Sequence;
use crate::body::buffer;
use crate::error::{Error, Refusal};

/// A call that ended well, and as much of its body as could be read.
pub(crate) struct Answer {
    pub(crate) outcome: Outcome,
    pub(crate) response: Box<Response>,
    /// The body of a read. It is null if the resource is gone.
    pub(crate) document: JsonResponse,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Page,
    Write,
}

impl Sequence<'_> {
    /// Reads JSON, with retries.
    pub(crate) async fn read(&mut self, request: Request) -> Result<Answer, Error> {
        self.read_as(Kind::Read, request, Until::done()).await
    }

    /// Reads a resource until it is in a state.
    pub(crate) async fn read_until(
        &mut self,
        request: Request,
        until: Until,
    ) -> Result<Answer, Error> {
        self.read_as(Kind::Read, request, until).await
    }

    /// Reads a page of the caller's own list.
    pub(crate) async fn read_page(&mut self, request: Request) -> Result<Answer, Error> {
        self.read_as(Kind::Page, request, Until::done()).await
    }

    /// Sends a write once, and follows its operation.
    pub(crate) async fn write(
        &mut self,
        request: Request,
        until: Option<Until>,
    ) -> Result<Answer, Error> {
        let result = self.call(Kind::Write, request, until).await;
        // A 404 to a DELETE is an outcome, but nothing was written.
        if !result.as_ref().is_ok_and(|it| it.outcome == Outcome::Gone) {
            self.rounds()
                .record_write(result.as_ref().err().map(Error::failure));
        }
        result
    }

    async fn read_as(
        &mut self,
        kind: Kind,
        request: Request,
        until: Until,
    ) -> Result<Answer, Error> {
        loop {
            let error = match self.call(kind, request.clone(), Some(until.clone())).await {
                Ok(answer) if answer.outcome == Outcome::Gone => return Ok(answer),
                Ok(answer) => match self.target().document(&answer.response)? {
                    Some(document) => {
                        self.rounds().record_whole_read();
                        return Ok(Answer { document, ..answer });
                    }
                    None => {
                        let why = "the response is cut off or is not JSON";
                        Error::new(Failure::new(ErrorKind::Protocol, why), None)
                    }
                },
                Err(error) if error.failure().is_damaged() => error,
                Err(error) => return Err(error),
            };
            if !self.rounds().schedule_reread() {
                return Err(error);
            }
            self.wait().await?;
        }
    }

    async fn call(
        &mut self,
        kind: Kind,
        request: Request,
        until: Option<Until>,
    ) -> Result<Answer, Error> {
        // A server that answers at once, page after page, must not keep the task from yielding.
        tokio::task::coop::consume_budget().await;
        let mut per_call = self.per_call.clone();
        let deadline = self.deadline();
        per_call.deadline_at = Some(deadline);
        per_call.options.cloud = Some(self.target().cloud());
        per_call.options.until = until;
        per_call.options.starts_operation = false;
        per_call.options.returns_operation = false;
        per_call.options.total_deadline = None;
        per_call.options.repeat = Some(if kind == Kind::Write {
            Repeat::Never
        } else {
            Repeat::Safe
        });
        let mut extensions = self.extensions.clone();
        extensions.insert(Arc::new(per_call));

        let reply = self.client.send(request, extensions).await;
        let (head, mut body) = reply
            .inspect_err(|it| self.count(kind, it.report()))?
            .into_parts();
        let report = head.extensions.get::<Report>().cloned().unwrap_or_default();
        self.count(kind, &report);
        let settings = &self.settle.0.settings;
        let silence = || {
            Instant::now()
                .checked_add(settings.attempt_timeout)
                .map_or(deadline, |it| it.min(deadline))
        };
        let (bytes, content) = buffer(&mut body, settings.max_body, silence).await;
        let response = Response::new(head, bytes, content.unwrap_or(Content::CutOff));

        if let Some(Refusal(error)) = response.head.extensions.get() {
            self.rounds().record_refusal(&response);
            return Err(error.clone());
        }
        let outcome = report.outcome().ok_or_else(|| {
            let why = "a layer outside this one gave a response of its own";
            Error::new(Failure::new(ErrorKind::Unknown, why), None)
        })?;
        Ok(Answer {
            outcome,
            response,
            document: JsonResponse::default(),
        })
    }

    fn count(&mut self, kind: Kind, report: &Report) {
        match kind {
            Kind::Read => self.rounds().record_read(report),
            Kind::Page | Kind::Write => self.rounds().record_attempt(report),
        }
    }
}
