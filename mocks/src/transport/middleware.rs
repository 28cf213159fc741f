//! The transport as reqwest middleware.

use std::{io, mem};

use bytes::Bytes;
use http::Extensions;
use reqwest::{Request, Response};
use reqwest_middleware::{Error, Middleware, Next};
use tower::BoxError;

use super::{Transport, read_body};

#[async_trait::async_trait]
impl Middleware for Transport {
    async fn handle(
        &self,
        request: Request,
        _: &mut Extensions,
        _network: Next<'_>,
    ) -> Result<Response, Error> {
        // The client that would enforce the request's timeout is never reached.
        let result = match request.timeout().copied() {
            Some(limit) => tokio::time::timeout(limit, self.send(request))
                .await
                .unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into())),
            None => self.send(request).await,
        };
        result.map_err(unbox)
    }
}

impl Transport {
    async fn send(&self, mut request: Request) -> Result<Response, BoxError> {
        let body = match request.body_mut().take() {
            Some(body) => read_body(body).await?,
            None => Bytes::new(),
        };
        let headers = mem::take(request.headers_mut());
        let (method, url) = (request.method().clone(), request.url().clone());
        Ok(self.exchange(method, url, headers, body).await?.into())
    }
}

fn unbox(error: BoxError) -> Error {
    match error.downcast::<reqwest::Error>() {
        Ok(error) => Error::Reqwest(*error),
        Err(other) => match other.downcast::<io::Error>() {
            Ok(error) => Error::middleware(*error),
            Err(other) => Error::middleware(io::Error::other(other)),
        },
    }
}
