//! Queues faults for the requests that are yet to come.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::Shared;
use crate::error::CloudError;
use crate::faults::{Injection, QueuedFault, Requests};
use crate::store::Leftover;
use crate::wire::Fault;

/// Requests that are yet to come, and what is to go wrong for them.
///
/// Faults for the same requests are injected one after another, in the order given. A request gets
/// at most one.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// cloud.next_write().cannot_connect();
/// cloud.next_write().to("/resourceGroups/").loses_its_answer();
///
/// assert!(try_send(&cloud, "PUT", GROUP, json!({})).await.is_err());
/// assert_eq!(cloud.state(GROUP), State::Absent);
///
/// assert!(try_send(&cloud, "PUT", GROUP, json!({})).await.is_err());
/// assert_eq!(cloud.state(GROUP), State::Live);
/// # }
/// ```
#[derive(Debug)]
#[must_use = "nothing happens until a fault is named, such as `loses_its_answer`"]
pub struct Upcoming {
    cloud: Arc<Shared>,
    requests: Requests,
    url_part: String,
    times: Option<u64>,
    during: Option<Duration>,
    leftover: Option<Leftover>,
}

impl Upcoming {
    pub(super) fn new(cloud: Arc<Shared>, requests: Requests) -> Self {
        Self {
            cloud,
            requests,
            url_part: String::new(),
            times: None,
            during: None,
            leftover: None,
        }
    }

    /// Only requests whose URL, as sent, contains this text.
    pub fn to(mut self, url_part: &str) -> Self {
        url_part.clone_into(&mut self.url_part);
        self
    }

    /// This many requests, instead of one.
    pub fn times(mut self, times: u64) -> Self {
        self.times = Some(times);
        self
    }

    /// Every request for this long from now, instead of one.
    pub fn during(mut self, period: Duration) -> Self {
        self.during = Some(period);
        self
    }

    /// What a create leaves behind if it [fails in its operation](Self::fails_in_its_operation).
    ///
    /// By default it leaves a broken resource, except on Compute Engine.
    pub fn leaving(mut self, leftover: Leftover) -> Self {
        self.leftover = Some(leftover);
        self
    }

    /// The connection is refused, so the cloud never sees the request.
    pub fn cannot_connect(self) {
        self.inject(Injection::Fault(Fault::Connect));
    }

    /// The request gets this error, and has no effect.
    pub fn is_refused(self, error: CloudError) {
        self.inject(Injection::Refuse(error));
    }

    /// The request is handled, and then the connection is reset.
    pub fn loses_its_answer(self) {
        self.inject(Injection::Fault(Fault::Reset));
    }

    /// The request is handled, and no response ever comes.
    pub fn hangs(self) {
        self.inject(Injection::Fault(Fault::Hang));
    }

    /// The request is handled, and the client gets this error all the same, as from a gateway.
    pub fn has_its_answer_replaced(self, error: CloudError) {
        self.inject(Injection::ReplaceResponse(error));
    }

    /// The request is handled, and a 2xx response loses the second half of its body.
    pub fn has_its_answer_cut_off(self) {
        self.inject(Injection::CutOff);
    }

    /// The write is accepted, and its operation ends with this error.
    ///
    /// A write that is refused does not count. A synchronous one gets the error at once.
    /// [`leaving`](Self::leaving) says what a failed create leaves behind.
    pub fn fails_in_its_operation(self, error: CloudError) {
        let leftover = self.leftover;
        self.inject(Injection::FailOperation(error, leftover));
    }

    /// The read or the list shows resources as they were `lag` ago, as a lagging replica does.
    ///
    /// Polls of operations and writes are never stale, and do not count. What `has` made has
    /// always been there.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.next_read().is_stale_by(secs(30));
    /// send(&cloud, "PUT", GROUP, json!({})).await;
    ///
    /// assert_eq!(send(&cloud, "GET", GROUP, json!(null)).await.status(), 404);
    /// assert_eq!(send(&cloud, "GET", GROUP, json!(null)).await.status(), 200);
    /// # }
    /// ```
    pub fn is_stale_by(self, lag: Duration) {
        self.inject(Injection::Stale(lag));
    }

    fn inject(self, injection: Injection) {
        let mut engine = self.cloud.lock();
        let default_times = if self.during.is_some() { u64::MAX } else { 1 };
        let until = (engine.store.now()).saturating_add(self.during.unwrap_or(Duration::MAX));
        engine.faults.queue.push(QueuedFault {
            injection,
            requests: self.requests,
            url_part: self.url_part,
            times_left: self.times.unwrap_or(default_times),
            until,
        });
    }
}
