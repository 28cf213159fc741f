//! An operation that is being followed, whatever its protocol.

use http::Method;
use serde::{Deserialize, Serialize};

use super::{Context, End, PollResult, Protocol};
use crate::http::{Call, Link, Place, Response};
use crate::model::Status;

/// A long-running operation, and the places where it can be read.
#[derive(Clone, Debug)]
pub(crate) struct Operation {
    /// The most trustworthy first. There is always at least one.
    sources: Vec<PollSource>,
    /// The index of the source that is being polled.
    current: usize,
    /// The status of the response that accepted the call.
    pub(crate) accepted: u16,
    /// The resource has shown a transitional state, so a final state is no longer the old one.
    pub(crate) seen_running: bool,
    /// The operation was one field of the first response, which is what the caller gets.
    pub(crate) is_nested: bool,
    /// The operation's id, where its URL does not tell it from a later one.
    pub(crate) id: Option<Box<str>>,
    /// Set while the resource of a delete is read between two polls.
    pub(crate) probe: Option<Probe>,
}

/// A URL at which an operation can be read, and the protocol that is spoken there.
#[derive(Clone, derive_more::Debug)]
#[debug("{} at {link:?}", protocol.name())]
pub(crate) struct PollSource {
    pub(crate) protocol: &'static dyn Protocol,
    pub(crate) link: Link,
}

/// The `wait` method of an operation, which is a POST that answers when the operation has ended.
#[derive(Clone, Debug)]
pub(crate) struct WaitMethod {
    pub(crate) link: Link,
    /// Where it takes a time limit such as `30s`. Compute's takes none, and waits up to 2 minutes.
    pub(crate) timeout: Option<Place>,
}

/// What the poll before a probe of the resource showed. It stands unless the resource is gone.
/// Tokens store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Probe {
    Running,
    Unreadable,
}

impl Operation {
    pub(crate) fn new(protocol: &'static dyn Protocol, link: Link) -> Self {
        Self {
            sources: vec![PollSource { protocol, link }],
            current: 0,
            accepted: 0,
            seen_running: false,
            is_nested: false,
            id: None,
            probe: None,
        }
    }

    /// Adds a source to fall back on if the earlier ones cannot be read.
    pub(crate) fn add_source(&mut self, protocol: &'static dyn Protocol, link: Link) {
        self.sources.reserve_exact(1);
        self.sources.push(PollSource { protocol, link });
    }

    pub(crate) fn sources(&self) -> &[PollSource] {
        &self.sources
    }

    pub(crate) fn source(&self) -> &PollSource {
        &self.sources[self.current]
    }

    pub(crate) fn link_of(&self, protocol: &dyn Protocol) -> Option<&Link> {
        Some(&self.sources[self.position(protocol)?].link)
    }

    /// Polls `link` in `protocol` from now on.
    pub(crate) fn switch_to(&mut self, protocol: &'static dyn Protocol, link: Link) {
        self.current = self.position(protocol).unwrap_or(self.sources.len());
        match self.sources.get_mut(self.current) {
            Some(source) => source.link = link,
            None => self.add_source(protocol, link),
        }
    }

    /// Turns to the next source, and says whether there was one. If not, it turns back to the
    /// first, which is where a resumed call should start.
    pub(crate) fn fall_back(&mut self) -> bool {
        self.current = (self.current + 1) % self.sources.len();
        self.current > 0
    }

    /// The method and the URL of the next poll.
    pub(crate) fn next_poll(&self, call: &Call<'_>) -> (Method, Link) {
        match self.probe {
            Some(_) => (Method::GET, Link::to_call(call)),
            None => (self.source().protocol.method(), self.source().link.clone()),
        }
    }

    /// Reads the response to [`Self::next_poll`].
    pub(crate) fn read(&mut self, cx: &Context<'_>, response: &Response) -> PollResult {
        let Some(probe) = self.probe.take() else {
            return self.source().protocol.read(cx, self, response);
        };
        match (cx.deletion(response), probe) {
            (Some(outcome), _) => PollResult::Ended(End::Deleted(outcome)),
            (None, Probe::Running) => PollResult::Running(Status::default()),
            (None, Probe::Unreadable) => PollResult::Unreadable,
        }
    }

    fn position(&self, protocol: &dyn Protocol) -> Option<usize> {
        (self.sources.iter()).position(|it| it.protocol.name() == protocol.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocols::azure::{Location, Monitor, Resource};

    fn link(text: &str) -> Link {
        Link::from_stored(text.to_owned())
    }

    fn polled(operation: &Operation) -> (&str, &str) {
        let source = operation.source();
        (source.protocol.name(), source.link.as_str())
    }

    #[test]
    fn sources_are_tried_in_order_and_a_resumed_call_starts_from_the_first() {
        let mut operation = Operation::new(&Monitor::AsyncOperation, link("/monitor"));
        operation.add_source(&Location, link("/location"));

        assert!(operation.fall_back());
        assert_eq!(polled(&operation), ("azure.location", "/location"));
        assert!(!operation.fall_back());
        assert_eq!(polled(&operation), ("azure.async-operation", "/monitor"));
    }

    #[test]
    fn an_operation_that_keeps_moving_holds_one_url_for_each_protocol() {
        let mut operation = Operation::new(&Location, link("/0"));
        for step in 1..=100 {
            operation.switch_to(&Resource::Reported, link("/resource"));
            operation.switch_to(&Location, link(&format!("/{step}")));
        }
        assert_eq!(polled(&operation), ("azure.location", "/100"));
        assert_eq!(operation.sources().len(), 2);
    }
}
