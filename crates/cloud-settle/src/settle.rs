//! A client's settings.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use cloud_settle_core::{
    Call, Cloud, Content, Explanation, Marker, Meaning, Mode, Payload, Policy, PolicyError,
    Progress, Response, Rule, Settings, StateField, apply_policy, disable_rule, explain,
};

use crate::clock::wall_clock;
use crate::completion::Completion;
use crate::config::Config;
use crate::error::{Error, absolute_url};
use crate::options::PerCall;
use crate::schedule::Schedule;

/// A client's settings, and the middleware that applies them.
///
/// It implements `reqwest_middleware::Middleware`, and [`SettleLayer`](crate::SettleLayer) makes a
/// Tower layer of it. Add it before your auth middleware, so that each poll gets a fresh token. Use
/// no other retry middleware.
///
/// Make one and clone it. Clones are cheap, and they share rate limits, queues behind busy
/// resources, and what they have learnt about how long operations take.
///
/// ```
#[doc = include_str!("doctest_prelude.txt")]
/// use cloud_settle::Settle;
///
/// # let (cloud, _) = fake_cloud(Settle::new());
/// let client = Settle::new()
///     .client()?
///     .with(cloud.in_memory()) // only in a test
///     .build();
///
/// client.delete(VM).send().await?.error_for_status()?;
/// cloud.ledger().assert_gone(VM);
/// # Ok(()) }
/// ```
#[derive(Clone, derive_more::Debug)]
#[must_use = "settings do nothing until they are added to a client"]
#[debug("Settle({:?})", _0.settings)]
pub struct Settle(pub(crate) Arc<Config>);

impl Settle {
    /// The [defaults](crate#defaults).
    pub fn new() -> Self {
        Self(Arc::new(Config {
            settings: Settings::new(wall_clock),
            hook: None,
            on_finish: None,
            shared: Some(Arc::default()),
            next_seed: None,
        }))
    }

    /// Sets the time that a call may take, with all its attempts, sleeps, polls and buffered reads.
    /// The default is 30 minutes. A resumed call gets all of it again.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new().deadline(Duration::from_secs(60)));
    /// cloud.arm().operations().take(Duration::from_secs(600));
    ///
    /// let error = client.delete(VM).settle().await.unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::TimedOut);
    /// assert!(error.resume_token().is_some());
    /// # Ok(()) }
    /// ```
    pub fn deadline(self, deadline: Duration) -> Self {
        self.set(|it| it.deadline = deadline)
    }

    /// Sets how long one request may go without a response before it counts as lost. The default is
    /// 100 s.
    ///
    /// A request gets 1 s more for each 16 KiB of its body. Only the deadline bounds a streaming
    /// upload.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new().attempt_timeout(Duration::from_secs(5)));
    /// cloud.next_read().hangs();
    ///
    /// assert_eq!(client.get(VM).settle().await?.report().attempts(), 2);
    /// assert!(cloud.elapsed() < Duration::from_secs(10));
    /// # Ok(()) }
    /// ```
    pub fn attempt_timeout(self, timeout: Duration) -> Self {
        self.set(|it| it.attempt_timeout = timeout)
    }

    /// Sets the size of the largest body that is held in memory. The default is 16 MiB.
    ///
    /// A larger response streams through unread. If the outcome depends on that body, the call ends
    /// as [`Protocol`](crate::ErrorKind::Protocol).
    pub fn max_body(self, bytes: usize) -> Self {
        self.set(|it| it.max_body = bytes)
    }

    /// Sets the delays between attempts. The default is 1 s, doubling to a minute, with jitter.
    ///
    /// If the server asks for a longer wait, that is used. When the schedule runs out, the call
    /// ends with the last error.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let twice = Schedule::new(|| [1, 5].map(Duration::from_secs));
    /// let (cloud, client) = fake_cloud(Settle::new().retry_schedule(twice));
    /// cloud.next_read().times(10).is_refused(CloudError::new(503, "Unavailable", ""));
    ///
    /// assert_eq!(client.get(VM).settle().await.unwrap_err().report().attempts(), 3);
    /// # Ok(()) }
    /// ```
    pub fn retry_schedule(self, schedule: Schedule) -> Self {
        self.set(|it| it.retry_schedule = Some(schedule.0))
    }

    /// Sets the delays between polls, for when the server names none. By default they grow with the
    /// operation's age, from 1 s to a minute.
    ///
    /// When the schedule runs out, its last delay repeats.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let each_minute = Schedule::fixed(Duration::from_secs(60));
    /// let (cloud, client) = fake_cloud(Settle::new().poll_schedule(each_minute));
    /// cloud.arm().operations().take(Duration::from_secs(150));
    ///
    /// assert_eq!(client.delete(VM).settle().await?.report().polls(), 3);
    /// # Ok(()) }
    /// ```
    pub fn poll_schedule(self, schedule: Schedule) -> Self {
        self.set(|it| it.poll_schedule = Some(schedule.0))
    }

    /// Treats every call as a call to this cloud, whatever its URL suggests.
    pub fn cloud(self, cloud: Cloud) -> Self {
        self.set(|it| it.cloud = Some(cloud))
    }

    /// Names the cloud of one host, or of every host under a domain as in `*.example.com`. This
    /// takes precedence over [`cloud`](Self::cloud). [`Cloud`] has an example.
    ///
    /// # Errors
    ///
    /// If `host` is not a bare host name.
    pub fn host(self, host: &str, cloud: Cloud) -> Result<Self, PolicyError> {
        self.try_set(|it| it.add_host(host, cloud))
    }

    /// Names the Google service behind a host whose name does not show it, such as a proxy's or an
    /// emulator's. Its calls are then made as that service's documents say. The host may have a
    /// port, or begin with `*.`.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// assert!(Settle::new().google_service("127.0.0.1:8085", "pubsub").is_ok());
    /// assert!(Settle::new().google_service("127.0.0.1:8085", "pub/sub").is_err());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// If `host` is not a host, or if `service` is not what precedes `.googleapis.com` in the host
    /// of a service that is known.
    pub fn google_service(self, host: &str, service: &str) -> Result<Self, PolicyError> {
        self.try_set(|it| cloud_settle_core::name_service(it, host, service))
    }

    /// Lets polls, **and so the call's credentials**, go to an origin other than the call's own.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// assert!(Settle::new().trust_origin("https://westeurope.management.azure.com").is_ok());
    /// assert!(Settle::new().trust_origin("https://*.azure.com").is_err());
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Unless `origin` is exactly a scheme, a host and an optional port.
    pub fn trust_origin(self, origin: &str) -> Result<Self, PolicyError> {
        self.try_set(|it| it.trust_origin(origin))
    }

    /// Adds a rule. It is tried after your earlier ones, and before the built-in ones. [`Rule`] has
    /// an example.
    pub fn rule(self, rule: Rule) -> Self {
        self.set(|it| it.rules.push(rule))
    }

    /// Turns off a built-in rule. [`Error::rule`](crate::Error::rule) gives the name of the rule
    /// that matched an error, and the [manual](crate::manual::rules) lists them all.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new().disable_rule("http.unavailable")?);
    /// cloud.next_read().is_refused(CloudError::new(503, "Unavailable", ""));
    ///
    /// assert_eq!(client.get(VM).send().await?.status(), 503);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no built-in rule of that name.
    pub fn disable_rule(self, name: &str) -> Result<Self, PolicyError> {
        self.try_set(|it| disable_rule(it, name))
    }

    /// Turns off the built-in rules that judge an unfamiliar error by its wording. Such an error
    /// then fails at once.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new().without_guesses());
    /// cloud.next_write().is_refused(CloudError::new(400, "BadRequest", "The VM is currently being moved."));
    ///
    /// assert_eq!(client.delete(VM).settle().await.unwrap_err().report().attempts(), 1);
    /// # Ok(()) }
    /// ```
    pub fn without_guesses(self) -> Self {
        self.set(|it| it.guesses = false)
    }

    /// Says how the rules classify an error, without sending anything. For the error of a failed
    /// operation, give the poll's 200 response.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let request = http::Request::delete(VM).body("")?;
    /// let response = http::Response::builder().status(400).body(r#"{"error": {"code": "NicInUse"}}"#)?;
    ///
    /// let explanation = Settle::new().explain(&request, response)?;
    /// assert_eq!((explanation.class(), explanation.verdict()), (Class::InUse, Verdict::PATIENT));
    /// assert_eq!(explanation.rule(), Some("azure.in-use"));
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// [`Usage`](crate::ErrorKind::Usage) if the request's URI is not an absolute URL.
    pub fn explain(
        &self,
        request: &http::Request<impl AsRef<[u8]>>,
        response: http::Response<impl Into<Bytes>>,
    ) -> Result<Explanation, Error> {
        let (url, per_call) = (
            absolute_url(request.uri())?,
            PerCall::of(request.extensions()),
        );
        let call = Call {
            method: request.method(),
            url: &url,
            headers: request.headers(),
            body: Payload::Bytes(request.body().as_ref()),
        };
        let (head, body) = response.into_parts();
        let response = Response::new(head, body.into(), Content::Whole);
        Ok(explain(
            call,
            &self.0.settings,
            &PerCall::or_default(&per_call).options,
            &response,
        ))
    }

    /// Says what one of a service's state words means. Case is ignored. [`Meaning`] has an example.
    pub fn status_word(self, word: impl Into<String>, meaning: Meaning) -> Self {
        self.set(|it| it.words.push((word.into(), meaning)))
    }

    /// Adds a way to tell that a resource is soft-deleted. [`Marker`] has an example.
    pub fn marker(self, marker: Marker) -> Self {
        self.set(|it| it.markers.extend([marker]))
    }

    /// Adds a field that [`Until::ready`](crate::Until::ready) must read. [`StateField`] has an
    /// example.
    pub fn state_field(self, field: StateField) -> Self {
        self.set(|it| it.state_fields.push(field))
    }

    /// Makes every write wait until its resource is [ready](crate::Until::ready), and every delete
    /// until it is [gone](crate::Until::gone). A call's own `until` takes precedence.
    ///
    /// If the resource cannot be read, the write still succeeds, with
    /// [`Caveat::Unconfirmed`](crate::Caveat::Unconfirmed).
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let (_, client) = fake_cloud(Settle::new().verify_writes());
    ///
    /// assert_eq!(client.delete(VM).settle().await?.outcome(), Outcome::Gone);
    /// # Ok(()) }
    /// ```
    pub fn verify_writes(self) -> Self {
        self.set(|it| it.verify_writes = true)
    }

    /// Sets how many reads in a row must show a resource ready or gone after a write. The default
    /// is 3, and 0 counts as 1.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new().agreeing_reads(5));
    ///
    /// client.delete(VM).until(Until::gone()).settle().await?;
    /// assert_eq!(cloud.timeline().filter(|it| it.status().is_some_and(|it| it == 404)).len(), 5);
    /// # Ok(()) }
    /// ```
    pub fn agreeing_reads(self, reads: u32) -> Self {
        self.set(|it| it.agreeing_reads = reads)
    }

    /// Applies settings from your configuration. Its single values replace the current ones, and
    /// its lists are added to them. [`Policy`] has an example.
    pub fn policy(self, policy: Policy) -> Self {
        self.set(|it| apply_policy(it, policy))
    }

    /// Calls `hook` as soon as an operation is accepted, and before each wait.
    ///
    /// The hook runs on the call's own task, and the call continues only when it returns. So if it
    /// stores a [token](Progress::resume_token), that is stored before the next request.
    ///
    /// ```
    #[doc = include_str!("doctest_prelude.txt")]
    /// let (reasons, received) = std::sync::mpsc::channel();
    /// let settle = Settle::new().on_progress(move |progress| {
    ///     let _ = reasons.send(progress.reason());
    /// });
    /// let (_, client) = fake_cloud(settle);
    ///
    /// client.delete(VM).settle().await?;
    /// assert_eq!(received.try_recv()?, Reason::Accepted);
    /// # Ok(()) }
    /// ```
    pub fn on_progress(mut self, hook: impl Fn(&Progress<'_>) + Send + Sync + 'static) -> Self {
        Arc::make_mut(&mut self.0).hook = Some(Arc::new(hook));
        self
    }

    /// Calls `hook` once at the end of each call, with what metrics need. [`Completion`] has an
    /// example.
    ///
    /// A step that is pending is not an end. A call whose future is dropped ends as
    /// [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn on_finish(mut self, hook: impl Fn(&Completion<'_>) + Send + Sync + 'static) -> Self {
        Arc::make_mut(&mut self.0).on_finish = Some(Arc::new(hook));
        self
    }

    /// As [`CallOptions::return_operation`](crate::CallOptions::return_operation), for every call.
    pub fn return_operation(self) -> Self {
        self.set(|it| it.returns_operation = true)
    }

    /// Makes each call act alone: no queues behind a busy resource, no pacing, and no memory of
    /// how long operations take.
    pub fn without_shared_state(mut self) -> Self {
        Arc::make_mut(&mut self.0).shared = None;
        self
    }

    /// Replaces the calendar clock. It is used for the age of resume tokens, for purge dates, and
    /// as a last resort for a `Retry-After` date. Waits are always timed by tokio's clock.
    ///
    /// The default is the system's clock. It advances with tokio's when that is paused.
    pub fn wall_clock(self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        self.set(|it| it.wall_clock = Arc::new(now))
    }

    /// Makes the jitter repeatable, for tests.
    pub fn jitter_seed(mut self, seed: u64) -> Self {
        let first = fastrand::Rng::with_seed(seed).u64(..);
        Arc::make_mut(&mut self.0).next_seed = Some(Arc::new(first.into()));
        self
    }

    pub(crate) fn mode(self, mode: Mode) -> Self {
        self.set(|it| it.mode = Some(mode))
    }

    fn set(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut Arc::make_mut(&mut self.0).settings);
        self
    }

    fn try_set(
        mut self,
        change: impl FnOnce(&mut Settings) -> Result<(), PolicyError>,
    ) -> Result<Self, PolicyError> {
        change(&mut Arc::make_mut(&mut self.0).settings).map(|()| self)
    }
}

impl Default for Settle {
    fn default() -> Self {
        Self::new()
    }
}
