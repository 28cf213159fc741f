//! The settings, and the steps that both fronts share.

use std::sync::Arc;
use std::time::Duration;

use cloud_settle_core::{SentCredential, times};
use http::{Extensions, HeaderValue, StatusCode};
use url::Url;

use super::cache::Cache;
use super::origin::Origin;
use super::{OriginError, Token};
use crate::transport_error::NotSent;

/// Signs requests with a bearer token. It is both a `reqwest_middleware::Middleware` and a Tower
/// layer, and goes inside [`Settle`](crate::Settle).
///
/// - A token is cached until near its expiry. Clones share it, and callers that need a new one
///   share one fetch.
/// - After a 401 the source is asked again. If it gives another token, the request is sent once
///   more, unless its body is a stream or the call has `never_resend()`.
/// - A request to one of its origins has its `Authorization` replaced. Any other passes untouched,
///   so one client can have a `Bearer` for each cloud.
///
/// ```
/// use std::time::Duration;
///
/// use bytes::Bytes;
/// use cloud_settle::auth::{Bearer, Token};
/// use cloud_settle::{SettleLayer, prelude::*};
/// use http_body_util::Full;
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let group = "https://management.azure.com/subscriptions/s/resourceGroups/g?api-version=1";
/// let cloud = cloud_settle_mock::FakeCloud::new();
/// cloud.arm().has(group, serde_json::json!({}));
///
/// let bearer = Bearer::new(["https://management.azure.com"], || async {
///     Ok(Token::new("secret").expires_in(Duration::from_secs(3600)))
/// })?;
/// let mut service = tower::ServiceBuilder::new()
///     .layer(SettleLayer::default())
///     .layer(bearer)
///     .service(cloud.in_memory());
/// service.settle(http::Request::delete(group).body(Full::<Bytes>::default())?).await?;
///
/// assert!(cloud.timeline().iter().all(|it| it.headers()["authorization"] == "Bearer secret"));
/// # Ok(())
/// # }
/// ```
#[derive(Clone, derive_more::Debug)]
#[must_use = "it signs nothing until it is added to a client"]
pub struct Bearer {
    origins: Arc<[Origin]>,
    #[debug(skip)]
    cache: Arc<Cache>,
    timeout: Duration,
}

impl Bearer {
    /// Signs the requests to `origins` with tokens from `source`.
    ///
    /// An origin is a scheme, a host and an optional port. `https://*.example.com` stands for
    /// every host under that domain.
    ///
    /// The source is first asked when a request needs a token. It fails with [`NotSent::new`] if
    /// the failure may pass, and with [`NotSent::permanent`] to end the call at once.
    ///
    /// # Errors
    ///
    /// If `origins` is empty, or one of them is not an origin.
    pub fn new<F>(
        origins: impl IntoIterator<Item = impl AsRef<str>>,
        source: impl Fn() -> F + Send + Sync + 'static,
    ) -> Result<Self, OriginError>
    where
        F: Future<Output = Result<Token, NotSent>> + Send + 'static,
    {
        let origins = origins.into_iter().map(|it| Origin::parse(it.as_ref()));
        let origins: Arc<[_]> = origins.collect::<Result<_, _>>()?;
        if origins.is_empty() {
            return Err(OriginError(()));
        }
        Ok(Self {
            origins,
            cache: Arc::new(Cache::new(move || Box::pin(source()))),
            timeout: times::TOKEN_TIMEOUT,
        })
    }

    /// How long the source may take before that counts as a temporary failure. The default is 30 s.
    ///
    /// Keep it under [`Settle::attempt_timeout`](crate::Settle::attempt_timeout), after which a
    /// request counts as sent and lost.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    pub(super) fn signs(&self, url: &Url) -> bool {
        self.origins.iter().any(|origin| origin.contains(url))
    }

    pub(super) async fn header(&self) -> Result<HeaderValue, NotSent> {
        self.cache.get(self.timeout).await
    }

    /// Forgets a token that was refused, and lets `Settle` mask one that the response may echo.
    pub(super) fn on_response(
        &self,
        sent: &HeaderValue,
        status: StatusCode,
        extensions: &mut Extensions,
    ) {
        if status == StatusCode::UNAUTHORIZED {
            self.cache.discard(sent);
        }
        extensions.insert(SentCredential(sent.clone()));
    }
}
