//! [`Bearer`] as reqwest middleware.

use http::header::AUTHORIZATION;
use http::{Extensions, HeaderValue, StatusCode};
use reqwest::{Request, Response};
use reqwest_middleware::{Middleware, Next, Result};

use super::Bearer;
use crate::options::SendOnce;
use crate::redirects::is_redirected;

#[async_trait::async_trait]
impl Middleware for Bearer {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response> {
        if !self.signs(request.url()) {
            return next.run(request, extensions).await;
        }
        let header = self.header().await?;
        let copy = (request.try_clone()).filter(|_| extensions.get::<SendOnce>().is_none());
        let response = send(self, request, &header, extensions, next.clone()).await?;
        // After a redirect, the 401 does not prove that the first request did nothing.
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(copy) = copy.filter(|it| !is_redirected(&response, it.url()))
            && let renewed = self.header().await?
            && renewed != header
        {
            return send(self, copy, &renewed, extensions, next).await;
        }
        Ok(response)
    }
}

async fn send(
    bearer: &Bearer,
    mut request: Request,
    header: &HeaderValue,
    extensions: &mut Extensions,
    next: Next<'_>,
) -> Result<Response> {
    request.headers_mut().insert(AUTHORIZATION, header.clone());
    let mut response = next.run(request, extensions).await?;
    bearer.on_response(header, response.status(), response.extensions_mut());
    Ok(response)
}
