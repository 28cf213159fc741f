//! The record of every exchange.

mod display;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, Response, StatusCode};
use tokio::time::Instant;

use crate::wire::{Answer, Arrival, Fault, lock};

/// How many exchanges the [`Timeline`] keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Recording {
    /// Every one.
    #[default]
    All,
    /// Only this many of the most recent.
    Last(usize),
    /// None.
    Off,
}

impl Recording {
    fn capacity(self) -> usize {
        match self {
            Self::All => usize::MAX,
            Self::Last(count) => count,
            Self::Off => 0,
        }
    }
}

/// One request, and what the client got for it.
#[derive(Clone, Debug)]
pub struct Exchange {
    at: Duration,
    request: Arrival,
    answer: Answer,
}

impl Exchange {
    /// When the request arrived, counted from the creation of the player or the fake cloud.
    pub fn at(&self) -> Duration {
        self.at
    }

    /// The request's method.
    pub fn method(&self) -> &Method {
        &self.request.method
    }

    /// The URL that the client asked for, never a mock server's.
    pub fn url(&self) -> &str {
        self.request.url.as_str()
    }

    /// The request's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.request.headers
    }

    /// The request's body.
    pub fn body(&self) -> &Bytes {
        &self.request.body
    }

    /// The answer, if one reached the client.
    pub fn response(&self) -> Option<&Response<Bytes>> {
        match &self.answer {
            Answer::Response(response) => Some(response),
            _ => None,
        }
    }

    /// The answer's status, if one reached the client.
    pub fn status(&self) -> Option<StatusCode> {
        self.response().map(Response::status)
    }

    /// Why no answer reached the client.
    pub fn fault(&self) -> Option<Fault> {
        match self.answer {
            Answer::Fault(fault) => Some(fault),
            _ => None,
        }
    }
}

/// The exchanges so far, in order of arrival.
///
/// `Display` gives one line to each, folds runs of identical ones, and shows no header or query:
///
/// ```text
///     0.0s  DELETE  …/clusters/main/nodePools/blue  400 FAILED_PRECONDITION  ×7 until 121.4s
///   240.3s  DELETE  …/clusters/main/nodePools/blue  200 RUNNING
/// ```
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    exchanges: VecDeque<Arc<Exchange>>,
    forgotten: u64,
}

impl Timeline {
    /// The exchanges, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Exchange> + ExactSizeIterator {
        self.exchanges.iter().map(Arc::as_ref)
    }

    /// How many exchanges were kept.
    pub fn len(&self) -> usize {
        self.exchanges.len()
    }

    /// Whether no exchange was kept.
    pub fn is_empty(&self) -> bool {
        self.exchanges.is_empty()
    }

    /// Keeps the exchanges that pass a test, such as those about one resource.
    #[must_use]
    pub fn filter(mut self, mut keep: impl FnMut(&Exchange) -> bool) -> Self {
        self.exchanges.retain(|exchange| keep(exchange));
        self
    }
}

#[derive(Debug)]
pub(crate) struct Recorder {
    start: Instant,
    tape: Mutex<Tape>,
}

#[derive(Debug, Default)]
struct Tape {
    recording: Recording,
    timeline: Timeline,
}

impl Tape {
    fn trim(&mut self) {
        while self.timeline.len() > self.recording.capacity() {
            self.timeline.exchanges.pop_front();
            self.timeline.forgotten += 1;
        }
    }
}

impl Recorder {
    pub(crate) fn new() -> Self {
        Self {
            start: Instant::now(),
            tape: Mutex::default(),
        }
    }

    pub(crate) fn keep(&self, recording: Recording) {
        let mut tape = lock(&self.tape);
        tape.recording = recording;
        tape.trim();
    }

    pub(crate) fn since_start(&self, at: Instant) -> Duration {
        at.saturating_duration_since(self.start)
    }

    pub(crate) fn record(&self, request: &Arrival, answer: &Answer) {
        let mut tape = lock(&self.tape);
        if tape.recording == Recording::Off {
            tape.timeline.forgotten += 1;
            return;
        }
        tape.timeline.exchanges.push_back(Arc::new(Exchange {
            at: self.since_start(request.at),
            request: request.clone(),
            answer: answer.clone(),
        }));
        tape.trim();
    }

    pub(crate) fn timeline(&self) -> Timeline {
        lock(&self.tape).timeline.clone()
    }
}
