//! What `.settle()` gives.

mod step;

use std::pin::pin;
use std::sync::Arc;

use cloud_settle_core::{Caveat, ErrorKind, Failure, Outcome, Readiness, Report, Snapshot};
use futures_util::TryFutureExt;
use http::Extensions;
use http_body_util::BodyExt;
use serde::de::DeserializeOwned;
use tokio::time::Instant;
use tower::BoxError;

pub use self::step::{Pending, Step};
use crate::clock::before;
use crate::config::Config;
use crate::error::{Error, Refusal};
use crate::transport_error::{scrub, silence};

/// The response extension that holds what a [`Settled`] needs besides the report.
#[derive(Clone)]
pub(crate) struct Details {
    /// The call's deadline, which also bounds `json()`.
    pub(crate) deadline: Instant,
    /// Set if the call was a GET that succeeded.
    pub(crate) read: Option<Snapshot>,
    pub(crate) config: Arc<Config>,
}

/// A call that ended well: its outcome, and the response `R` that `.send()` would have given.
///
/// `try_from` makes one of a response, and turns a refusal into its [`Error`].
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// let (_, client) = fake_cloud(Settle::new());
///
/// let read = client.get(VM).settle().await?;
/// assert_eq!(read.outcome(), Outcome::Succeeded);
///
/// let vm: serde_json::Value = read.json().await?;
/// assert_eq!(vm["location"], "westeurope");
/// # Ok(()) }
/// ```
#[derive(derive_more::Debug)]
pub struct Settled<R> {
    outcome: Outcome,
    report: Report,
    /// Its URL and headers may hold credentials.
    #[debug(skip)]
    response: R,
    #[debug(skip)]
    extensions: fn(&R) -> &Extensions,
}

impl<R> Settled<R> {
    fn new(response: R, extensions: fn(&R) -> &Extensions) -> Result<Self, Error> {
        if let Some(Refusal(error)) = extensions(&response).get() {
            return Err(error.clone());
        }
        let report = extensions(&response).get::<Report>();
        let ending = report.and_then(|report| Some((report.outcome()?, report.clone())));
        let (outcome, report) = ending.ok_or_else(|| {
            let why = "the request was sent, but not settled: \
                       the client has no `Settle` in it, or the call bypassed it";
            Error::new(
                Failure {
                    may_have_taken_effect: true,
                    ..Failure::new(ErrorKind::Usage, why)
                },
                None,
            )
        })?;
        Ok(Self {
            outcome,
            report,
            response,
            extensions,
        })
    }

    /// How the call ended.
    pub fn outcome(&self) -> Outcome {
        self.outcome
    }

    /// Whether the resource that a GET has read is ready, still changing or failed. It goes by the
    /// rules of [`Until::ready`](crate::Until::ready), and makes no request.
    ///
    /// There is none after any other method, or if the resource is gone or soft-deleted.
    pub fn readiness(&self) -> Option<Readiness> {
        let Details { read, config, .. } = (self.extensions)(&self.response).get()?;
        let read = read.as_ref().filter(|_| !self.outcome.is_deleted())?;
        Some(read.readiness(&config.settings))
    }

    /// What the call took.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The final response. After a create or an update its body is the resource, unless the report
    /// has [`Caveat::ResultUnread`].
    pub fn response(&self) -> &R {
        &self.response
    }

    /// Takes the final response, to read its body.
    pub fn into_response(self) -> R {
        self.response
    }
}

impl<B: http_body::Body<Error: Into<BoxError>>> Settled<http::Response<B>> {
    /// Reads the result, such as the resource that was made, updated or read.
    ///
    /// # Errors
    ///
    /// [`Protocol`](ErrorKind::Protocol) if there is no result, as after [`Outcome::Gone`] or with
    /// [`Caveat::ResultUnread`] or [`Caveat::StatusOnly`], if it is not a `T`, or if it has not
    /// arrived by the call's deadline. The call has succeeded all the same.
    pub async fn json<T: DeserializeOwned>(self) -> Result<T, Error> {
        json(self.report, self.response).await
    }
}

#[cfg(feature = "reqwest")]
impl Settled<reqwest::Response> {
    /// Reads the result, such as the resource that was made, updated or read.
    ///
    /// # Errors
    ///
    /// [`Protocol`](ErrorKind::Protocol) if there is no result, as after [`Outcome::Gone`] or with
    /// [`Caveat::ResultUnread`] or [`Caveat::StatusOnly`], if it is not a `T`, or if it has not
    /// arrived by the call's deadline. The call has succeeded all the same.
    pub async fn json<T: DeserializeOwned>(self) -> Result<T, Error> {
        json(self.report, http::Response::from(self.response)).await
    }
}

/// Why a call that ended well has no result to read, if it has none.
fn why_no_result(report: &Report) -> Option<&'static str> {
    let has = |caveat| report.caveats().contains(&caveat);
    Some(match report.outcome() {
        Some(Outcome::Gone) => "the resource is gone, so there is no result to read",
        Some(Outcome::Accepted) if has(Caveat::ResultUnread) => {
            "the operation was not followed, so there is no result to read"
        }
        _ if has(Caveat::StatusOnly) => {
            "the call succeeded, but its result came in an earlier step and was not kept"
        }
        _ if has(Caveat::ResultUnread) => "the call succeeded, but its result could not be read",
        _ => return None,
    })
}

async fn json<T: DeserializeOwned>(
    report: Report,
    response: http::Response<impl http_body::Body<Error: Into<BoxError>>>,
) -> Result<T, Error> {
    let details = response.extensions().get::<Details>();
    let deadline = details.map(|it| it.deadline);
    let is_read = details.is_some_and(|it| it.read.is_some()) && report.operation().is_none();
    let error = |why, source| {
        let failure = Failure {
            report: report.clone(),
            may_have_taken_effect: !is_read && report.outcome() != Some(Outcome::Gone),
            ..Failure::new(ErrorKind::Protocol, why)
        };
        Error::new(failure, source)
    };
    if let Some(why) = why_no_result(&report) {
        return Err(error(why, None));
    }
    let body = response
        .into_body()
        .collect()
        .map_err(|it| scrub(it.into()));
    let body = match deadline {
        Some(at) => before(|| at, pin!(body))
            .await
            .unwrap_or_else(|| Err(silence())),
        None => body.await,
    };
    let why = "the call succeeded, but its result was cut off";
    let bytes = body.map_err(|it| error(why, Some(it)))?.to_bytes();
    let why = "the call succeeded, but its result is not the JSON that was expected";
    serde_json::from_slice(bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&bytes))
        .map_err(|it| error(why, Some(it.into())))
}

impl<B> TryFrom<http::Response<B>> for Settled<http::Response<B>> {
    type Error = Error;

    fn try_from(response: http::Response<B>) -> Result<Self, Error> {
        Self::new(response, http::Response::extensions)
    }
}

#[cfg(feature = "reqwest")]
impl TryFrom<reqwest::Response> for Settled<reqwest::Response> {
    type Error = Error;

    fn try_from(response: reqwest::Response) -> Result<Self, Error> {
        Self::new(response, reqwest::Response::extensions)
    }
}
