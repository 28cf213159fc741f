//! One step of a call that lives in a slot. It uses the driver as any caller would.

use std::sync::Arc;

use cloud_settle_core::{
    Call, ErrorKind, Failure, Options, Outdated, Payload, Plan, Progress, Repeat, Report,
    ResumeToken, SlotWriter, Until, open_slot,
};
use futures_util::FutureExt;
use tokio::time::{Instant, timeout_at};

use crate::body::{PartlyRead, Rest};
use crate::config::Config;
use crate::driver::{Delivery, Driver, Transport};
use crate::error::{Error, Refusal};
use crate::options::PerCall;
use crate::shared_slot::SharedSlot;

pub(crate) struct Reconcile<'a, T> {
    pub(crate) config: &'a Arc<Config>,
    pub(crate) per_call: &'a PerCall,
    pub(crate) slot: &'a Arc<SharedSlot>,
    pub(crate) call: Call<'a>,
    pub(crate) transport: &'a mut T,
    pub(crate) began: Instant,
}

impl<T: Transport> Reconcile<'_, T> {
    pub(crate) async fn step(mut self) -> Delivery<T::Body> {
        if matches!(self.call.body, Payload::Stream) {
            let why = "a slot cannot tell whether a streaming body has changed";
            return Err(Error::usage(why, None));
        }
        let (settings, options) = (&self.config.settings, &self.per_call.options);
        let plan = open_slot(&mut self.slot.lock(), &self.call, settings, options);
        let plan = plan.map_err(|(failure, error)| Error::with_token(failure, Err(error), None))?;
        match plan {
            Plan::Settled(finished) => {
                let (start, rest) = (finished.response.bytes, Rest::Nothing);
                let mut head = finished.response.head;
                head.extensions.insert(finished.report);
                Ok(http::Response::from_parts(head, PartlyRead { start, rest }))
            }
            Plan::Failed(failure, token) => Err(Error::with_token(failure, Ok(token), None)),
            Plan::WouldForgetWrite => Err(Error::usage(
                "the slot holds a write, which this read would replace; give the read a slot of its own, or none",
                None,
            )),
            // A token from before the caller kept a slot still vouches for its write.
            Plan::Run(writer, None) if self.slot.lock().is_empty() => {
                let token = self.per_call.resume.clone();
                self.run(writer, token).await
            }
            Plan::Run(writer, token) => self.run(writer, token).await,
            Plan::Recover(writer, token) => {
                self.store_unchanged().await?;
                self.run(writer, Some(token)).await
            }
            Plan::Follow(outdated, writer) => {
                self.follow(*outdated).await?;
                self.run(writer, None).await
            }
        }
    }

    /// Finds out whether the slot is stale. The driver asks for no store before it repeats a write
    /// that is in doubt, since its token says so already.
    async fn store_unchanged(&mut self) -> Result<(), Error> {
        let slot = self.slot.lock().clone();
        let deadline = self.per_call.deadline(&self.config.settings, self.began);
        let source = match timeout_at(deadline, self.slot.clone().store(slot)).await {
            Ok(Ok(())) => return Ok(()),
            Ok(Err(error)) => error,
            Err(elapsed) => elapsed.into(),
        };
        let why = "the slot could not be stored, so the write was not sent again";
        let failure = Failure {
            call: self.call.to_string().into(),
            may_have_taken_effect: true,
            ..Failure::new(ErrorKind::Aborted, why)
        };
        Err(Error::new(failure, Some(source)))
    }

    /// Polls the operation of a call that is no longer wanted. An error says that it is not over.
    /// How it ended does not matter, since the wanted call replaces it.
    async fn follow(&mut self, outdated: Outdated) -> Result<(), Error> {
        let call = Call {
            method: &outdated.method,
            url: &outdated.url,
            headers: self.call.headers,
            body: Payload::Bytes(&[]),
        };
        let per_call = PerCall {
            options: Options {
                // The transport holds the wanted call, so this one must never be sent.
                repeat: Some(Repeat::Never),
                until: Some(Until::done()),
                returns_operation: true,
                ..self.per_call.options.clone()
            },
            resume: Some(outdated.token),
            ..self.per_call.clone()
        };
        let mut driver = Driver::new(self.config, &per_call, call, self.transport, self.began)?;
        let Err(error) = driver.run().await else {
            return Ok(());
        };
        let total = per_call.options.total_deadline;
        let is_over = match error.kind() {
            ErrorKind::Pending | ErrorKind::Cancelled => false,
            ErrorKind::TimedOut => total.is_some_and(|it| error.report().elapsed() >= it),
            _ => true,
        };
        match error.resume_token().filter(|_| !is_over) {
            Some(token) => *self.slot.lock() = outdated.writer.pending(token),
            None => return Ok(()),
        }
        Err(error)
    }

    async fn run(self, writer: SlotWriter, token: Option<ResumeToken>) -> Delivery<T::Body> {
        let per_call = self.keeping_the_slot_current(&writer, token);
        let mut driver = Driver::new(
            self.config,
            &per_call,
            self.call,
            self.transport,
            self.began,
        )?;
        let mut error = match driver.run().await {
            Ok(mut response) => match response.extensions_mut().remove() {
                Some(Refusal(error)) => error,
                None => {
                    if let Some(report) = response.extensions().get::<Report>() {
                        *self.slot.lock() = writer.settled(response.status(), report);
                    }
                    return Ok(response);
                }
            },
            Err(error) => error,
        };
        let mut slot = self.slot.lock();
        *slot = match (error.kind(), error.resume_token()) {
            // The slot may be stale, so the caller is given nothing new to store over a newer one.
            (ErrorKind::Aborted, _) => return Err(error),
            (ErrorKind::Pending | ErrorKind::Cancelled, Some(token)) => writer.pending(token),
            (_, token) => {
                let (slot, retry_in) =
                    writer.failed(&slot, error.failure(), token, &self.config.settings);
                error.change(|failure: &mut Failure| failure.retry_in = retry_in);
                slot
            }
        };
        Err(error)
    }

    /// The call's options, with hooks that update the slot before a write and after each
    /// response. So the slot is right even if the step is dropped half way.
    fn keeping_the_slot_current(&self, writer: &SlotWriter, token: Option<ResumeToken>) -> PerCall {
        let own = Arc::new((self.slot.clone(), writer.clone(), self.per_call.clone()));
        let on_progress = {
            let own = own.clone();
            move |progress: &Progress<'_>| {
                let (slot, writer, callers) = &*own;
                *slot.lock() = writer.pending(&progress.resume_token());
                if let Some(hook) = &callers.hook {
                    hook(progress);
                }
            }
        };
        let before_write = move |token: ResumeToken| {
            let own = own.clone();
            async move {
                let (slot, writer, callers) = &*own;
                if let Some(store) = &callers.before_write {
                    store(token.clone()).await?;
                }
                slot.clone().store(writer.pending(&token)).await
            }
            .boxed()
        };
        PerCall {
            resume: token,
            // Even a write that is safe to repeat must not leave while the stored slot vouches for
            // another call: an earlier one, or a later one if our slot is stale.
            stores_safe_writes: true,
            follows_failure: writer.has_failed(),
            hook: Some(Arc::new(on_progress)),
            before_write: Some(Arc::new(before_write)),
            ..self.per_call.clone()
        }
    }
}
