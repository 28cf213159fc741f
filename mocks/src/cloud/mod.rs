//! The public handles to a fake cloud.

mod arm;
mod gcp;
mod key_vault;
mod ledger;
mod operations;
mod rival;
mod upcoming;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::Value;

pub use self::arm::Arm;
pub use self::gcp::Gcp;
pub use self::key_vault::KeyVault;
pub use self::ledger::Ledger;
pub use self::operations::{ArmOperations, GcpOperations};
pub use self::rival::Rival;
pub use self::upcoming::Upcoming;
use crate::engine::Shared;
use crate::faults::Requests;
use crate::store::State;
use crate::timeline::{Recording, Timeline};
use crate::transport::Transport;

/// A fake Azure and a fake GCP, on tokio's clock. Clones share one state.
///
/// The fakes refuse what the real clouds refuse, such as a dangling reference, a stale etag or an
/// unknown query parameter. A request that they do not model fails the test.
///
/// It runs no task. Each request or question first brings the state up to the caller's time, so
/// create it and use it inside the runtime of the test.
///
/// The examples in these pages start from `let cloud = FakeCloud::new()` on a paused
/// clock. Their `send` makes one request through [`in_memory`](Self::in_memory), and `GROUP` and
/// `VM` are the URLs of a resource group and of a virtual machine in it.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// cloud.arm().has(VM, json!({"location": "westeurope"}));
///
/// send(&cloud, "DELETE", VM, json!(null)).await;
/// assert_eq!(cloud.state(VM), State::Deleting);
///
/// sleep(secs(10)).await;
/// assert_eq!((cloud.state(VM), cloud.json(VM)), (State::Absent, None));
/// # }
/// ```
///
/// # Naming a resource
///
/// A method that takes a `resource` accepts its URL, with any query, or an ARM id. It panics on
/// anything else, so that a misspelt name cannot pass for an absent resource.
#[derive(Clone)]
pub struct FakeCloud(pub(crate) Arc<Shared>);

impl FakeCloud {
    /// Two empty clouds, where every operation takes 10 s and nothing is throttled.
    pub fn new() -> Self {
        Self::seeded(0)
    }

    /// Like [`new`](Self::new), with another seed for ranges of durations, chaos and rivals.
    ///
    /// The same seed and the same requests, in the same order, give the same run. For the same dates
    /// too, use [`starts_at`](Self::starts_at).
    pub fn seeded(seed: u64) -> Self {
        Self(Arc::new(Shared::new(seed)))
    }

    /// Sets the date of the cloud's creation, from which its dates count. The default is the system's.
    /// Set it before you add any resource.
    pub fn starts_at(&self, date: SystemTime) -> &Self {
        self.0.lock().store.set_epoch(date);
        self
    }

    /// Sets up the fake Resource Manager.
    pub fn arm(&self) -> Arm {
        Arm::new(self.0.clone())
    }

    /// Sets up the fake GCP.
    pub fn gcp(&self) -> Gcp {
        Gcp::new(self.0.clone())
    }

    /// Sets up Key Vault's data plane.
    pub fn key_vault(&self) -> KeyVault {
        KeyVault::new(self.0.clone())
    }

    /// What really happened, whatever the client was told.
    pub fn ledger(&self) -> Ledger {
        Ledger::new(self.0.clone())
    }

    /// Another client that edits this resource.
    #[track_caller]
    pub fn rival(&self, resource: &str) -> Rival {
        let target = self.0.lock().target(resource);
        Rival::new(self.0.clone(), target)
    }

    /// A transport that answers without a socket.
    pub fn in_memory(&self) -> Transport {
        Transport::in_memory(self.0.clone())
    }

    /// A transport that goes through `server`, where the user's own mocks win over the fakes.
    ///
    /// Those mocks see the original path and query. A paused clock stands still while a request is
    /// in flight, even through a mock's delay. The server's `reset` unmounts the fakes.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let server = wiremock::MockServer::start().await;
    /// let request = http::Request::put(GROUP).body(String::new()).unwrap();
    ///
    /// tower::ServiceExt::oneshot(cloud.mount(&server).await, request).await.unwrap();
    /// assert_eq!(cloud.state(GROUP), State::Live);
    /// # }
    /// ```
    #[cfg(feature = "wiremock")]
    pub async fn mount(&self, server: &wiremock::MockServer) -> Transport {
        Transport::mount(self.0.clone(), server).await
    }

    /// The true state of a resource, now.
    #[track_caller]
    pub fn state(&self, resource: &str) -> State {
        let engine = self.0.lock();
        engine.store.view().state(&engine.target(resource).key())
    }

    /// A resource's JSON as the last write to take effect left it, without what a read adds.
    #[track_caller]
    pub fn json(&self, resource: &str) -> Option<Value> {
        let engine = self.0.lock();
        engine.json(&engine.target(resource))
    }

    /// The time since the cloud's creation, on which the ledger and the timeline count.
    pub fn elapsed(&self) -> Duration {
        self.0.recorder.elapsed()
    }

    /// The exchanges so far.
    pub fn timeline(&self) -> Timeline {
        self.0.recorder.timeline()
    }

    /// Bounds the timeline, for long runs. The ledger is always complete.
    pub fn record(&self, recording: Recording) -> &Self {
        self.0.recorder.keep(recording);
        self
    }

    /// Sets how long operations take in every fake, or only those on one ARM type or GCP collection.
    ///
    /// [`Arm::operations`] and [`Gcp::operations`] have finer settings.
    pub fn operations_take(&self, kind: Option<&str>, duration: Duration) -> &Self {
        if let Some(kind) = kind {
            self.arm().operations_on(kind).take(duration);
            self.gcp().operations_on(kind).take(duration);
        } else {
            self.arm().operations().take(duration);
            self.gcp().operations().take(duration);
            self.key_vault().operations_take(duration);
        }
        self
    }

    /// Gives lists at most this many items a page. By default only the client limits a page.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let caches = "https://redis.googleapis.com/v1/projects/p/locations/l/instances";
    /// cloud.page_size(1);
    /// cloud.gcp().has(&format!("{caches}/a"), json!({})).has(&format!("{caches}/b"), json!({}));
    ///
    /// let page = send(&cloud, "GET", caches, json!(null)).await;
    /// assert!(page.body()["instances"][1].is_null() && page.body()["nextPageToken"].is_string());
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If `items` is 0.
    #[track_caller]
    pub fn page_size(&self, items: usize) -> &Self {
        assert!(items > 0, "a page has at least one item");
        self.0.lock().settings.page_size = Some(items);
        self
    }

    /// Lets the cloud accept an action that it does not model.
    ///
    /// The action runs as an operation and changes nothing. One that only reads, such as
    /// `listSecrets`, returns `{}`.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.allow_action("reimage").arm().has(VM, json!({}));
    ///
    /// let reimage = VM.replace('?', "/reimage?");
    /// assert_eq!(send(&cloud, "POST", &reimage, json!(null)).await.status(), 202);
    /// # }
    /// ```
    pub fn allow_action(&self, action: &str) -> &Self {
        (self.0.lock().settings.allowed_actions).insert(action.to_lowercase());
        self
    }

    /// Replaces the code and the prose of each error that a write gets because a parent or a
    /// referenced resource is missing, or a resource is busy or in use.
    ///
    /// The HTTP status stays, and so do the ids and names in the message. This tests a client on
    /// errors that none of its rules knows. Injected faults keep their wording.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.scramble_errors();
    ///
    /// let refusal = send(&cloud, "PUT", VM, json!({})).await;
    /// let error = &refusal.body()["error"];
    /// assert_eq!(refusal.status(), 404);
    /// assert_ne!(error["code"], "ResourceGroupNotFound");
    /// assert!(error["message"].as_str().unwrap().contains("'g'"));
    /// # }
    /// ```
    pub fn scramble_errors(&self) -> &Self {
        self.0.lock().settings.scrambles_errors = true;
        self
    }

    /// Picks the next request for a fault.
    pub fn next_request(&self) -> Upcoming {
        Upcoming::new(self.0.clone(), Requests::All)
    }

    /// Picks the next write for a fault.
    pub fn next_write(&self) -> Upcoming {
        Upcoming::new(self.0.clone(), Requests::Writes)
    }

    /// Picks the next read or poll for a fault.
    pub fn next_read(&self) -> Upcoming {
        Upcoming::new(self.0.clone(), Requests::Reads)
    }

    /// Answers 401, from now on, to every `Authorization` seen so far. A new one passes.
    pub fn expire_token(&self) {
        self.0.lock().faults.expire_tokens();
    }

    /// Gives this share of all requests, from 0 to 1, a random fault.
    ///
    /// Any request can meet a refused connection, a lost response, a hang, a rate limit, or a 5xx
    /// before or after it is handled. A write can also be refused as busy, or be accepted and then
    /// fail, as busy or for good. A read can be cut off or turned into HTML, and a poll of an
    /// operation can get a transient 401.
    ///
    /// A write that is refused with a 4xx is never applied, and a damaged response keeps its status.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// cloud.chaos(1.0);
    /// for _ in 0..20 {
    ///     // The timeout ends a request that hangs.
    ///     let _ = tokio::time::timeout(secs(60), try_send(&cloud, "PUT", GROUP, json!({}))).await;
    /// }
    /// assert_eq!(cloud.ledger().faults(), 20);
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// If `rate` is not from 0 to 1.
    #[track_caller]
    pub fn chaos(&self, rate: f64) -> &Self {
        self.set_chaos(rate, None)
    }

    /// Like [`chaos`](Self::chaos), but a third of the faults of reads and lists are
    /// [stale reads](Upcoming::is_stale_by), each by a random time of up to `max_lag`.
    ///
    /// A stale read is a well-formed response, so it can mislead a client that does nothing wrong.
    #[track_caller]
    pub fn chaos_with_stale_reads(&self, rate: f64, max_lag: Duration) -> &Self {
        self.set_chaos(rate, Some(max_lag))
    }

    #[track_caller]
    fn set_chaos(&self, rate: f64, max_lag: Option<Duration>) -> &Self {
        assert!(
            (0.0..=1.0).contains(&rate),
            "the rate of chaos is from 0 to 1, not {rate}"
        );
        let chaos = &mut self.0.lock().faults.chaos;
        (chaos.rate, chaos.max_lag) = (rate, max_lag);
        self
    }
}

impl Default for FakeCloud {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for FakeCloud {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
