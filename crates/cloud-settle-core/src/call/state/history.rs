//! What a call has seen so far, for its progress, its report and its error.

use std::mem;

use bytes::Bytes;
use http::{HeaderName, StatusCode};

use crate::classify::ErrorSummary;
use crate::http::{Call, Link, Redactor, RequestIds, Response, copy_secrets};
use crate::model::{Caveat, Class, Reason, Status};
use crate::readiness::ExpectedRead;

/// The part of a [`History`] that a resumed call carries on with.
#[derive(Clone, Debug, Default)]
pub(crate) struct HistoryState {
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

impl HistoryState {
    /// The error behind a wait for this reason, if there is one.
    pub(crate) fn cause(&self, reason: Reason) -> Option<&ErrorSummary> {
        match reason {
            Reason::ReadFailed => self.read_error.as_deref(),
            _ => (self.refusal.as_deref()).filter(|_| reason.follows_an_error()),
        }
    }
}

/// One invocation's record.
pub(crate) struct History {
    state: HistoryState,
    request_ids: RequestIds,
    /// The response to return if no better one comes.
    held: Option<Box<Response>>,
    /// The held response is an operation's, and stands in for a result that is still to be read.
    holds_operation: bool,
    /// The body of the write's own response, if it has something that no later response has.
    write_response: Option<Box<Bytes>>,
    /// The read that showed what a create has found or left.
    resource: Option<Box<Bytes>>,
    /// The URL of the last operation, once it is no longer polled.
    last_operation: Option<Box<str>>,
}

impl History {
    pub(crate) fn new(mut state: HistoryState, call: &Call<'_>) -> Self {
        // A token can be forged, so its status word is cleaned like a server's.
        state.status = mem::take(&mut state.status).printable(call);
        Self {
            state,
            request_ids: RequestIds::default(),
            held: None,
            holds_operation: false,
            write_response: None,
            resource: None,
            last_operation: None,
        }
    }

    pub(crate) fn state(&self) -> &HistoryState {
        &self.state
    }

    pub(crate) fn request_ids(&self) -> &RequestIds {
        &self.request_ids
    }

    pub(crate) fn take_request_ids(&mut self) -> RequestIds {
        mem::take(&mut self.request_ids)
    }

    pub(crate) fn record_request_ids(
        &mut self,
        response: &Response,
        names: &[HeaderName],
        is_attempt: bool,
    ) {
        (self.request_ids).note(&response.head.headers, names, is_attempt);
    }

    pub(crate) fn record_operation(&mut self, url: Option<Box<str>>) {
        self.last_operation = url;
    }

    pub(crate) fn last_operation(&self) -> Option<&str> {
        self.last_operation.as_deref()
    }

    pub(crate) fn record_poll(&mut self) {
        self.state.polls = self.state.polls.saturating_add(1);
    }

    pub(crate) fn set_status(&mut self, status: Status, call: &Call<'_>) {
        self.state.status = status.printable(call);
    }

    pub(crate) fn clear_status(&mut self) {
        self.state.status = Status::default();
    }

    pub(crate) fn add_caveat(&mut self, caveat: Caveat) {
        if !self.state.caveats.contains(&caveat) {
            self.state.caveats.push(caveat);
        }
    }

    pub(crate) fn record_refusal(&mut self, error: ErrorSummary) {
        let is_transport = error.class() == Class::Transport;
        let replaced = self.state.refusal.replace(Box::new(error));
        self.keep_cloud_error(replaced, is_transport);
        self.clear_read_error();
    }

    pub(crate) fn record_read_error(&mut self, error: ErrorSummary) {
        let is_transport = error.class() == Class::Transport;
        let replaced = self.state.read_error.replace(Box::new(error));
        self.keep_cloud_error(replaced, is_transport);
    }

    /// A timeout should report the cloud's last error, not the lack of a response after it.
    fn keep_cloud_error(&mut self, replaced: Option<Box<ErrorSummary>>, is_transport: bool) {
        match replaced.filter(|_| is_transport) {
            Some(error) if error.class() == Class::Transport => {}
            error => self.state.last_cloud_error = error,
        }
    }

    pub(crate) fn refusal_class(&self) -> Option<Class> {
        Some(self.state.refusal.as_ref()?.class)
    }

    /// Keeps the last refusal, in case a repeat meets what its attempt has done.
    pub(crate) fn keep_as_earlier_error(&mut self) {
        if self.refusal_class() != Some(Class::Transport) {
            self.state.earlier_error = self.state.refusal.clone();
        }
    }

    /// Joins that error with the last refusal. The one that comes first gives the class.
    pub(crate) fn merge_earlier_error(&mut self, comes_first: bool) {
        if let (Some(mut other), Some(error)) =
            (self.state.earlier_error.take(), &mut self.state.refusal)
        {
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
        let error =
            (self.state.refusal).get_or_insert_with(|| Box::new(ErrorSummary::of_class(class)));
        if error.class != class {
            (error.class, error.rule) = (class, None);
        }
        if let Some(message) = message.map(|it| Redactor::new(call).clean(it, 512)) {
            error.cause = None;
            error.details.insert(0, message.clone());
            (error.message, error.cause) = (Some(message), None);
        }
        self.clear_read_error();
    }

    pub(crate) fn restore_read_error(&mut self, error: Option<Box<ErrorSummary>>) {
        self.state.read_error = error;
    }

    pub(crate) fn set_resource(&mut self, link: Option<Link>) {
        self.state.resource = link;
    }

    pub(crate) fn keep_resource(&mut self, read: &Response) {
        self.resource = Some(Box::new(read.bytes.clone()));
    }

    pub(crate) fn resource(&self) -> Option<Bytes> {
        self.resource.as_deref().cloned()
    }

    pub(crate) fn clear_refusal(&mut self) {
        self.state.refusal = None;
    }

    pub(crate) fn clear_read_error(&mut self) {
        self.state.read_error = None;
    }

    /// Lets the error that the call is about to end with show the body that it came in.
    pub(crate) fn keep_error_body(&mut self, response: Option<&Response>) {
        if let Some(error) = &mut self.state.refusal {
            error.body = response.map(|response| response.bytes.clone());
        }
    }

    pub(crate) fn record_expected_read(&mut self, expected_read: ExpectedRead) {
        self.state.expected_read = expected_read;
    }

    pub(crate) fn keep_write_response(&mut self, response: &Response) {
        self.write_response = Some(Box::new(Bytes::copy_from_slice(response.text())));
    }

    pub(crate) fn write_response(&self) -> Option<Bytes> {
        self.write_response.as_deref().cloned()
    }

    /// Adds to the final response the secrets that only the write's own response had.
    pub(crate) fn restore_secrets(&self, response: Box<Response>) -> Box<Response> {
        let written = self
            .write_response
            .as_deref()
            .filter(|it| **it != response.text());
        let written = written.and_then(|it| serde_json::from_slice(it).ok());
        match written.and_then(|written| Some((written, response.whole_json()?))) {
            Some((written, mut read)) => match copy_secrets(&written, &mut read) {
                true => response.with_body(read.to_string().into()),
                false => response,
            },
            None => response,
        }
    }

    pub(crate) fn hold(&mut self, response: Response) {
        self.state.held_status = Some(response.status());
        self.held = Some(response.detach());
        self.holds_operation = false;
    }

    /// Holds an operation's last response. If it is returned, the report says that it is no result.
    pub(crate) fn hold_operation(&mut self, response: Response) {
        self.hold(response);
        self.holds_operation = true;
    }

    pub(crate) fn has_held(&self) -> bool {
        self.held.is_some()
    }

    pub(crate) fn drop_held(&mut self) {
        (self.held, self.state.held_status, self.write_response) = (None, None, None);
    }

    /// The held response, or only its status if it came in an earlier invocation.
    pub(crate) fn take_held(&mut self) -> Box<Response> {
        if let Some(held) = self.held.take() {
            if self.holds_operation {
                self.add_caveat(Caveat::ResultUnread);
            }
            return held;
        }
        self.add_caveat(Caveat::StatusOnly);
        Response::empty(self.state.held_status.unwrap_or_default())
    }
}
