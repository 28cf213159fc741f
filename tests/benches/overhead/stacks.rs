//! The work, and the peers with their default settings.

use std::future::{Ready, ready};
use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use http::{Extensions, HeaderMap, HeaderName, HeaderValue, Request, Response};
use http_body_util::Full;
use reqwest::ResponseBuilderExt;
use reqwest_middleware::{Middleware, Next};
use reqwest_retry::RetryTransientMiddleware;
use reqwest_retry::policies::ExponentialBackoff;

pub(crate) const PATH: &str = "/subscriptions/6f9619ff-8b86-4011-b42d-00c04fc964ff/resourceGroups/production\
                               /providers/Microsoft.Network/virtualNetworks/main?api-version=2024-05-01";

/// 1 KiB of JSON, with the headers that make ARM's answers cost us the most.
pub(crate) fn resource() -> Response<Bytes> {
    static PARTS: LazyLock<(HeaderMap, Bytes)> = LazyLock::new(|| {
        let subnet = r#"{"name":"subnet","properties":{"addressPrefix":"10.0.0.0/24","provisioningState":"Succeeded"}}"#;
        let json = format!(
            r#"{{"name":"main","properties":{{"provisioningState":"Succeeded","subnets":[{}]}}}}"#,
            [subnet; 9].join(",")
        );
        let headers = [
            ("content-type", "application/json; charset=utf-8"),
            ("content-length", "1024"),
            ("x-ms-request-id", "0f8fad5b-d9cb-469f-a165-70867728950e"),
            (
                "x-ms-correlation-request-id",
                "7c9e6679-7425-40de-944b-e07fc1f90ae7",
            ),
            ("x-ms-ratelimit-remaining-subscription-reads", "249"),
        ];
        let headers = headers.map(|(name, value)| {
            (
                HeaderName::from_static(name),
                HeaderValue::from_static(value),
            )
        });
        (
            headers.into_iter().collect(),
            format!("{json:<1024}").into(),
        )
    });
    let mut response = Response::new(PARTS.1.clone());
    *response.headers_mut() = PARTS.0.clone();
    response
}

/// Answers in the network's place.
pub(crate) struct Answer<F>(pub(crate) F);

#[async_trait::async_trait]
impl<F: Fn(&reqwest::Request) -> Response<Bytes> + Send + Sync + 'static> Middleware for Answer<F> {
    async fn handle(
        &self,
        request: reqwest::Request,
        _: &mut Extensions,
        _: Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        let (head, body) = self.0(&request).into_parts();
        let mut response = Response::builder()
            .status(head.status)
            .url(request.url().clone())
            .body(body)
            .unwrap();
        *response.headers_mut() = head.headers;
        Ok(response.into())
    }
}

pub(crate) fn reqwest_retry() -> impl Middleware {
    let policy =
        ExponentialBackoff::builder().retry_bounds(Duration::from_secs(1), Duration::from_secs(60));
    RetryTransientMiddleware::new_with_policy(
        policy
            .jitter(reqwest_retry::Jitter::None)
            .build_with_max_retries(3),
    )
}

/// The least that a `tower::retry` policy does: keep a copy, and look at the status.
#[derive(Clone)]
pub(crate) struct OnServerError;

impl<B, E> tower::retry::Policy<Request<Full<Bytes>>, Response<B>, E> for OnServerError {
    type Future = Ready<()>;

    fn retry(
        &mut self,
        _: &mut Request<Full<Bytes>>,
        result: &mut Result<Response<B>, E>,
    ) -> Option<Ready<()>> {
        result
            .as_ref()
            .is_ok_and(|it| it.status().is_server_error())
            .then(|| ready(()))
    }

    fn clone_request(&mut self, request: &Request<Full<Bytes>>) -> Option<Request<Full<Bytes>>> {
        Some(request.clone())
    }
}
