//! What a call can wait for beyond its operation.

use std::sync::{Arc, OnceLock};

use http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::Meaning;
use crate::http::Response;

/// A state of the resource to wait for, after any operation has ended. Give it to a call's `until`.
///
/// After a write, the resource is read until it is in that state. On a read, the call itself is
/// repeated. A soft-deleted resource ends any wait.
#[derive(Clone, Debug)]
#[must_use = "it does nothing until it is given to a call's `until`"]
pub struct Until(pub(crate) Goal);

type Check = dyn Fn(&Observation<'_>) -> Meaning + Send + Sync;

#[derive(Clone, derive_more::Debug)]
pub(crate) enum Goal {
    Done,
    Gone,
    Ready,
    Custom(#[debug(skip)] Arc<Check>),
}

impl Until {
    /// Waits until the resource is missing or soft-deleted. After a delete, several reads in a row
    /// must agree that it is missing.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// use cloud_settle::{Outcome, Until};
    ///
    /// let (_, client) = fake_cloud(Settle::new());
    ///
    /// let deleted = client.delete(VM).until(Until::gone()).settle().await?;
    /// assert_eq!(deleted.outcome(), Outcome::Gone);
    /// # Ok(()) }
    /// ```
    pub fn gone() -> Self {
        Self(Goal::Gone)
    }

    /// Waits until the resource exists and can be used, or until the job has succeeded. A failed
    /// state ends the call as [`Failed`](crate::ErrorKind::Failed).
    ///
    /// It reads the resource's state fields. After a write, several reads in a row must agree, and
    /// must show what was written. The manual's page on readiness has the details.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// use cloud_settle::Until;
    ///
    /// let (cloud, client) = fake_cloud(Settle::new());
    /// // For its first minute, the cloud's reads lag behind its writes.
    /// cloud.next_read().to("/vm?").during(Duration::from_secs(60)).is_stale_by(Duration::from_secs(60));
    ///
    /// let update = client.patch(VM).json(&json!({"tags": {"team": "web"}}));
    /// let vm: Value = update.until(Until::ready()).settle().await?.json().await?;
    /// assert_eq!(vm["tags"]["team"], "web");
    /// # Ok(()) }
    /// ```
    pub fn ready() -> Self {
        Self(Goal::Ready)
    }

    /// Waits until `test` is true of the resource's JSON, which is `None` while the resource is
    /// missing.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// use cloud_settle::Until;
    ///
    /// let (_, client) = fake_cloud(Settle::new());
    /// let is_tagged = Until::matches(|vm| vm.is_some_and(|vm| vm["tags"]["team"] == "web"));
    ///
    /// let wait = client.get(VM).until(is_tagged).settle();
    /// let write = client.patch(VM).json(&json!({"tags": {"team": "web"}})).settle();
    /// let (read, _) = tokio::try_join!(wait, write)?;
    /// assert_eq!(read.json::<Value>().await?["tags"]["team"], "web");
    /// # Ok(()) }
    /// ```
    pub fn matches(test: impl Fn(Option<&Value>) -> bool + Send + Sync + 'static) -> Self {
        Self::check(move |read| match test(read.json()) {
            true => Meaning::Succeeded,
            false => Meaning::Running,
        })
    }

    /// Waits until `check` says that a read shows success or failure. Unlike
    /// [`matches`](Self::matches), it sees the response's status and headers too.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// use cloud_settle::{Meaning, Until};
    ///
    /// let (_, client) = fake_cloud(Settle::new());
    /// let has_address = Until::check(|read| match read.json() {
    ///     None => Meaning::Failed,
    ///     Some(vm) if vm["properties"]["address"].is_string() => Meaning::Succeeded,
    ///     Some(_) => Meaning::Running,
    /// });
    ///
    /// let (wait, _) = tokio::join!(client.get(VM).until(has_address).settle(), client.delete(VM).settle());
    /// assert_eq!(wait.unwrap_err().kind(), ErrorKind::Failed);
    /// # Ok(()) }
    /// ```
    pub fn check(check: impl Fn(&Observation<'_>) -> Meaning + Send + Sync + 'static) -> Self {
        Self(Goal::Custom(Arc::new(check)))
    }

    /// Waits only for the operation. No read confirms the write, even if the client has
    /// `verify_writes` or the type is known to be soft-deleted.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// use cloud_settle::{Outcome, Until};
    ///
    /// let (_, client) = fake_cloud(Settle::new().verify_writes());
    ///
    /// let deleted = client.delete(VM).until(Until::done()).settle().await?;
    /// assert_eq!(deleted.outcome(), Outcome::Succeeded);
    /// # Ok(()) }
    /// ```
    pub fn done() -> Self {
        Self(Goal::Done)
    }
}

/// One read of a resource, as [`Until::check`] sees it. It is a 2xx, or an error that means that
/// the resource is missing.
#[derive(derive_more::Debug)]
#[debug("Observation({response:?})")]
pub struct Observation<'a> {
    response: &'a Response,
    json: Option<OnceLock<Value>>,
}

impl<'a> Observation<'a> {
    pub(crate) fn new(response: &'a Response, is_present: bool) -> Self {
        let json = is_present.then(OnceLock::new);
        Self { response, json }
    }

    /// The response's status.
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    /// The response's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.response.head.headers
    }

    /// The resource, or `None` if it is not there. It is null if the body is not JSON.
    pub fn json(&self) -> Option<&Value> {
        let parse = || self.response.whole_json().unwrap_or_default();
        Some(self.json.as_ref()?.get_or_init(parse))
    }
}
