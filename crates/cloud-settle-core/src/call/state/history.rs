//! What a call has seen so far, for its progress, its report and its error.

use std::mem;

use http::StatusCode;

use crate::classify::ErrorSummary;
use crate::http::{Call, Link, Redactor, Response};
use crate::model::{Caveat, Class, Reason, Status};
use crate::readiness::ExpectedRead;

/// A resumed call carries on with all of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct History {
    /// How many requests other than the call itself have been made.
    pub(crate) polls: u32,
    pub(crate) status: Status,
    /// The call's own last error, at once or inside its operation.
    pub(crate) refusal: Option<Box<ErrorSummary>>,
    /// The error of the last read, unless one has worked since.
    pub(crate) read_error: Option<Box<ErrorSummary>>,
    /// The cloud's last error, while the requests since have got no response at all.
    pub(crate) last_cloud_error: Option<Box<ErrorSummary>>,
    /// The error of the last attempt that may have had an effect.
    pub(crate) earlier_error: Option<Box<ErrorSummary>>,
    /// Where the resource of a create is, once that is known.
    pub(crate) resource: Option<Link>,
    /// The fingerprint of the call whose token is being followed without its body.
    pub(crate) followed: Option<Box<str>>,
    pub(crate) caveats: Vec<Caveat>,
    /// What the write's own response showed.
    pub(crate) expected_read: ExpectedRead,
    /// The status of the held response, which is all of it that a later invocation has.
    pub(crate) held_status: Option<StatusCode>,
}

impl History {
    /// The error behind a wait for this reason, if there is one.
    pub(crate) fn cause(&self, reason: Reason) -> Option<&ErrorSummary> {
        match reason {
            Reason::ReadFailed => self.read_error.as_deref(),
            _ => (self.refusal.as_deref()).filter(|_| reason.follows_an_error()),
        }
    }

    pub(crate) fn add_caveat(&mut self, caveat: Caveat) {
        if !self.caveats.contains(&caveat) {
            self.caveats.push(caveat);
        }
    }

    pub(crate) fn record_refusal(&mut self, error: ErrorSummary) {
        let is_transport = error.class() == Class::Transport;
        let replaced = self.refusal.replace(Box::new(error));
        self.keep_cloud_error(replaced, is_transport);
        self.read_error = None;
    }

    pub(crate) fn record_read_error(&mut self, error: ErrorSummary) {
        let is_transport = error.class() == Class::Transport;
        let replaced = self.read_error.replace(Box::new(error));
        self.keep_cloud_error(replaced, is_transport);
    }

    /// A timeout should report the cloud's last error, not the lack of a response after it.
    fn keep_cloud_error(&mut self, replaced: Option<Box<ErrorSummary>>, is_transport: bool) {
        match replaced.filter(|_| is_transport) {
            Some(error) if error.class() == Class::Transport => {}
            error => self.last_cloud_error = error,
        }
    }

    pub(crate) fn refusal_class(&self) -> Option<Class> {
        Some(self.refusal.as_ref()?.class)
    }

    /// Keeps the last refusal, in case a repeat meets what its attempt has done.
    pub(crate) fn keep_as_earlier_error(&mut self) {
        if self.refusal_class() != Some(Class::Transport) {
            self.earlier_error = self.refusal.clone();
        }
    }

    /// Joins that error with the last refusal. The one that comes first gives the class.
    pub(crate) fn merge_earlier_error(&mut self, comes_first: bool) {
        if let (Some(mut other), Some(error)) = (self.earlier_error.take(), &mut self.refusal) {
            if comes_first {
                mem::swap(error, &mut other);
            }
            error.add(*other);
        }
    }

    /// Gives the call's error the class that a read has shown to be the true one.
    pub(crate) fn overrule_refusal(
        &mut self,
        class: Class,
        message: Option<&str>,
        call: &Call<'_>,
    ) {
        let error = (self.refusal).get_or_insert_with(|| Box::new(ErrorSummary::of_class(class)));
        if error.class != class {
            (error.class, error.rule) = (class, None);
        }
        if let Some(message) = message.map(|it| Redactor::new(call).clean(it, 512)) {
            error.details.insert(0, message.clone());
            (error.message, error.cause) = (Some(message), None);
        }
        self.read_error = None;
    }

    /// Lets the error that the call is about to end with show the body that it came in.
    pub(crate) fn keep_error_body(&mut self, response: Option<&Response>) {
        if let Some(error) = &mut self.refusal {
            error.body = response.map(|response| response.bytes.clone());
        }
    }
}
