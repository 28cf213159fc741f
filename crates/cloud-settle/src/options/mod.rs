//! What a caller can set for one call.

#[cfg(feature = "reqwest")]
mod lock;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use cloud_settle_core::{
    Cloud, Moment, Options, Progress, Repeat, ResumeToken, Rule, Settings, Until,
};
use futures_util::future::{BoxFuture, FutureExt, Shared, TryFutureExt};
use http::{Extensions, Version};
use tokio::time::Instant;
use tower::BoxError;

#[cfg(feature = "reqwest")]
pub(crate) use self::lock::unlock;
use crate::clock::Clock;
use crate::shared_slot::SharedSlot;

/// A version of HTTP that hyper refuses before it connects.
pub(crate) const UNSENDABLE: Version = Version::HTTP_09;

/// The request extension by which `never_resend` reaches an auth layer.
#[derive(Clone)]
pub(crate) struct SendOnce;

pub(crate) type Hook = Arc<dyn Fn(&Progress<'_>) + Send + Sync>;
pub(crate) type BeforeWrite =
    Arc<dyn Fn(ResumeToken) -> BoxFuture<'static, Result<(), BoxError>> + Send + Sync>;

/// The request extension that carries them, in an `Arc`.
#[derive(Clone, Default)]
pub(crate) struct PerCall {
    pub(crate) options: Options,
    pub(crate) resume: Option<ResumeToken>,
    pub(crate) hook: Option<Hook>,
    pub(crate) before_write: Option<BeforeWrite>,
    /// Whether `before_write` is awaited before a write that is safe to repeat, too.
    pub(crate) stores_safe_writes: bool,
    /// The call's slot says that it has failed before.
    pub(crate) follows_failure: bool,
    pub(crate) slot: Option<Arc<SharedSlot>>,
    pub(crate) deadline_at: Option<Instant>,
    pub(crate) cancel: Option<Shared<BoxFuture<'static, ()>>>,
}

impl PerCall {
    pub(crate) fn of(extensions: &Extensions) -> Option<Arc<Self>> {
        extensions.get().cloned()
    }

    pub(crate) fn or_default(set: &Option<Arc<Self>>) -> &Self {
        static DEFAULT: LazyLock<PerCall> = LazyLock::new(PerCall::default);
        set.as_deref().unwrap_or(&DEFAULT)
    }

    /// When a call that began at `began` must be over.
    pub(crate) fn deadline(&self, settings: &Settings, began: Instant) -> Instant {
        let limit = self.options.deadline.unwrap_or(settings.deadline);
        let deadline = Clock::new(began, Moment::START).instant(Moment::START + limit);
        self.deadline_at.map_or(deadline, |at| at.min(deadline))
    }

    /// Whether the call may have been sent before, so that only a `Settle` may see it.
    pub(crate) fn is_continued(extensions: &Extensions) -> bool {
        Self::of(extensions).is_some_and(|it| it.resume.is_some() || it.slot.is_some())
    }
}

/// Options for one call, on a `reqwest_middleware::RequestBuilder`, an [`http::request::Builder`]
/// or an [`http::Request`].
///
/// With reqwest, finish the request with `send()`, `settle()` or `step()`. `build()` drops the
/// options, so `execute()` refuses such a request, as does a client with no `Settle` in it.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// use cloud_settle::prelude::*;
///
/// let (_, client) = fake_cloud(Settle::new());
///
/// let delete = client.delete(VM).until(Until::gone()).deadline(Duration::from_secs(3600));
/// assert_eq!(delete.settle().await?.outcome(), Outcome::Gone);
/// # Ok(()) }
/// ```
pub trait CallOptions: sealed::HasExtensions + Sized {
    /// Replaces the client's [deadline](crate::Settle::deadline).
    #[must_use]
    fn deadline(self, deadline: Duration) -> Self {
        set(self, |it| it.options.deadline = Some(deadline))
    }

    /// Sets the deadline as an instant, so that several calls can share one. It replaces the
    /// client's deadline. If the call has a [`deadline`](Self::deadline) too, the earlier one
    /// applies.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.arm().operations().take(Duration::from_secs(200));
    /// let deadline = tokio::time::Instant::now() + Duration::from_secs(300);
    ///
    /// client.patch(VM).json(&json!({})).deadline_at(deadline).settle().await?;
    /// let error = client.delete(VM).deadline_at(deadline).settle().await.unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::TimedOut);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn deadline_at(self, instant: impl Into<Instant>) -> Self {
        set(self, |it| {
            it.deadline_at = Some(instant.into());
            it.options.deadline.get_or_insert(Duration::MAX);
        })
    }

    /// Bounds a no-wait call over all its steps, counted from the first. Each step still has its
    /// own [`deadline`](Self::deadline).
    ///
    /// After that time no write is sent, and a step that would be pending is
    /// [`TimedOut`](crate::ErrorKind::TimedOut). An operation that is running can still be followed.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.arm().operations().take(Duration::from_secs(3600));
    /// let delete = || client.delete(VM).total_deadline(Duration::from_secs(60));
    ///
    /// let Step::Pending(pending) = delete().step().await? else { panic!("it takes an hour") };
    /// tokio::time::sleep(Duration::from_secs(90)).await;
    /// let error = delete().resume(pending.resume_token().clone()).step().await.unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::TimedOut);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn total_deadline(self, deadline: Duration) -> Self {
        set(self, |it| it.options.total_deadline = Some(deadline))
    }

    /// Ends the call as [`Cancelled`](crate::ErrorKind::Cancelled) as soon as `signal` completes.
    /// The cloud's operation carries on, and the error has a token to resume it with.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.arm().operations().take(Duration::from_secs(600));
    ///
    /// let shutdown = tokio::time::sleep(Duration::from_secs(30));
    /// let error = client.delete(VM).cancel_on(shutdown).settle().await.unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Cancelled);
    /// assert!(error.resume_token().is_some());
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn cancel_on(self, signal: impl Future + Send + 'static) -> Self {
        set(self, |it| {
            it.cancel = Some(signal.map(drop).boxed().shared())
        })
    }

    /// Awaits `store` before each attempt at a write that is not safe to repeat, such as a POST.
    ///
    /// `store` gets a token that says "this write may have been sent". After a crash, that token
    /// gives [`Unknown`](crate::ErrorKind::Unknown) rather than a second write. If `store` fails,
    /// the write is not sent, and the call ends as [`Aborted`](crate::ErrorKind::Aborted).
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    ///
    /// let update = client.patch(VM).json(&json!({})).before_write(|_token| async { Err("the disk is full") });
    /// assert_eq!(update.settle().await.unwrap_err().kind(), ErrorKind::Aborted);
    /// assert!(cloud.ledger().writes().is_empty());
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn before_write<F, E>(self, store: impl Fn(ResumeToken) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Into<BoxError> + 'static,
    {
        let store = move |token| store(token).map_err(Into::into).boxed();
        set(self, |it| it.before_write = Some(Arc::new(store)))
    }

    /// Returns the finished operation rather than the resource or the result. Use it where the
    /// response is parsed as an `Operation`, as by a client that is generated from Google's APIs.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (_, client) = fake_cloud(Settle::new());
    ///
    /// let create = client.post("https://redis.googleapis.com/v1/projects/p/locations/l/instances?instanceId=a");
    /// let operation: Value = create.return_operation().settle().await?.json().await?;
    /// assert_eq!(operation["done"], true);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn return_operation(self) -> Self {
        set(self, |it| it.options.returns_operation = true)
    }

    /// Waits for a state of the resource, after any operation has ended. A read is repeated until
    /// it shows that state. [`Until`] has examples.
    #[must_use]
    fn until(self, until: Until) -> Self {
        set(self, |it| it.options.until = Some(until))
    }

    /// Promises that sending this call twice has the same effect as sending it once. A POST or
    /// PATCH whose response is lost is then retried.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.next_write().loses_its_answer();
    ///
    /// let update = client.patch(VM).json(&json!({"tags": {"team": "web"}})).safe_to_repeat();
    /// assert_eq!(update.settle().await?.report().caveats(), [Caveat::AnswerLost]);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn safe_to_repeat(self) -> Self {
        set(self, |it| it.options.repeat = Some(Repeat::Safe))
    }

    /// Sends the call at most once, even if it is refused as busy or its token has expired. Its
    /// operation is still followed.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.next_write().is_refused(CloudError::new(409, "AnotherOperationInProgress", ""));
    ///
    /// let error = client.put(VM).json(&json!({})).never_resend().settle().await.unwrap_err();
    /// assert_eq!((error.class(), error.report().attempts()), (Some(Class::Busy), 1));
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn never_resend(mut self) -> Self {
        if let Some(extensions) = self.extensions_to_set() {
            extensions.insert(SendOnce);
        }
        set(self, |it| it.options.repeat = Some(Repeat::Never))
    }

    /// Continues from a token, or starts afresh if given `None`. The method, URL and body must be
    /// the same as in the call that gave the token.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.arm().operations().take(Duration::from_secs(45 * 60));
    /// let timed_out = client.delete(VM).settle().await.unwrap_err();
    ///
    /// client.delete(VM).resume(timed_out.resume_token().cloned()).settle().await?;
    /// cloud.ledger().assert_applied_once(VM);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn resume(self, token: impl Into<Option<ResumeToken>>) -> Self {
        set(self, |it| it.resume = token.into())
    }

    /// Reads how the work of a token is going, and never writes. The method and the URL must be
    /// the same as in the call that gave the token, but no body is needed.
    ///
    /// It waits as [`resume`](Self::resume) does. For one look, as during a plan, finish with
    /// `step()`.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.arm().operations().take(Duration::from_secs(45 * 60));
    /// let timed_out = client.put(VM).json(&json!({"location": "westeurope"})).settle().await.unwrap_err();
    ///
    /// client.put(VM).follow(timed_out.resume_token().unwrap().clone()).settle().await?;
    /// cloud.ledger().assert_applied_once(VM);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn follow(self, token: ResumeToken) -> Self {
        set(self.resume(token).never_resend(), |it| {
            it.options.follows = true
        })
    }

    /// Makes this PUT or POST a create, for use with `step()` or `reconcile()`. `create()` is short
    /// for this and `settle()`, and says what a create does.
    #[must_use]
    fn creates_resource(self) -> Self {
        set(self, |it| it.options.creates = true)
    }

    /// Lets a create write without reading its resource first, so that a PUT replaces any that is
    /// there. This is for a singleton that always exists, and for a caller who may write but not
    /// read.
    #[must_use]
    fn without_existence_check(self) -> Self {
        set(self, |it| it.options.skips_existence_check = true)
    }

    /// Returns rather than sleep. If there is more to do, the error's kind is
    /// [`Pending`](crate::ErrorKind::Pending), and it has a resume token.
    ///
    /// `step()` sets this option, and returns [`Step::Pending`](crate::Step::Pending) in place of
    /// that error.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (_, client) = fake_cloud(Settle::new());
    ///
    /// let error = client.delete(VM).no_wait().settle().await.unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Pending);
    /// assert!(error.come_back_in().is_some());
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn no_wait(self) -> Self {
        set(self, |it| it.options.no_wait = true)
    }

    /// Marks a GET that starts work, as in a few APIs. Its operation is followed, and it counts as
    /// unsafe to repeat.
    #[must_use]
    fn starts_operation(self) -> Self {
        set(self, |it| it.options.starts_operation = true)
    }

    /// Adds a rule for this call only. It is tried before the client's rules.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// cloud.next_read().is_refused(CloudError::new(403, "AuthorizationFailed", ""));
    ///
    /// let new_grant = Rule::new("new-grant", Verdict::BRIEF).when_status([403]);
    /// assert_eq!(client.get(VM).rule(new_grant).settle().await?.report().attempts(), 2);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn rule(self, rule: Rule) -> Self {
        set(self, |it| it.options.rules.push(rule))
    }

    /// Treats this as a call to the given cloud, whatever its URL suggests.
    #[must_use]
    fn cloud(self, cloud: Cloud) -> Self {
        set(self, |it| it.options.cloud = Some(cloud))
    }

    /// As [`Settle::on_progress`](crate::Settle::on_progress), for this call. It runs after the
    /// client's hook.
    #[must_use]
    fn on_progress(self, hook: impl Fn(&Progress<'_>) + Send + Sync + 'static) -> Self {
        set(self, |it| it.hook = Some(Arc::new(hook)))
    }

    /// Passes the request through untouched, with one attempt, no deadline and no
    /// [`Report`](crate::Report).
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let (_, client) = fake_cloud(Settle::new());
    ///
    /// assert_eq!(client.delete(VM).bypass().send().await?.status(), 202);
    /// # Ok(()) }
    /// ```
    #[must_use]
    fn bypass(self) -> Self {
        set(self, |it| it.options.bypass = true)
    }
}

pub(crate) fn set<R: sealed::HasExtensions>(
    mut request: R,
    change: impl FnOnce(&mut PerCall),
) -> R {
    if let Some(extensions) = request.extensions_to_set() {
        change(Arc::make_mut(extensions.get_or_insert_default()));
    }
    request.lock()
}

impl CallOptions for http::request::Builder {}
impl<B> CallOptions for http::Request<B> {}
#[cfg(feature = "reqwest")]
impl CallOptions for reqwest_middleware::RequestBuilder {}

pub(crate) mod sealed {
    use http::Extensions;

    pub trait HasExtensions: Sized {
        /// A builder that already holds an error has none.
        fn extensions_to_set(&mut self) -> Option<&mut Extensions>;

        /// Keeps the request from being sent without its extensions, if it can lose them.
        fn lock(self) -> Self {
            self
        }
    }

    impl HasExtensions for http::request::Builder {
        fn extensions_to_set(&mut self) -> Option<&mut Extensions> {
            self.extensions_mut()
        }
    }

    impl<B> HasExtensions for http::Request<B> {
        fn extensions_to_set(&mut self) -> Option<&mut Extensions> {
            Some(self.extensions_mut())
        }
    }

    #[cfg(feature = "reqwest")]
    impl HasExtensions for reqwest_middleware::RequestBuilder {
        fn extensions_to_set(&mut self) -> Option<&mut Extensions> {
            Some(self.extensions())
        }

        fn lock(self) -> Self {
            super::lock::lock(self)
        }
    }
}
