//! Between `reqwest::Response` and `http::Response`, without losing `url()`.

use http::{Extensions, Response};
use reqwest::{Body, ResponseBuilderExt};
use url::Url;

use crate::body::{PartlyRead, Rest};
use crate::driver::Redirected;
use crate::redirects::{is_redirected, response_url};

/// Converts the response to a request for `asked`, and marks it if it came from elsewhere.
pub(super) fn to_http(response: reqwest::Response, asked: &Url) -> Response<Body> {
    let url = url_extension(response_url(&response).unwrap_or(asked));
    let redirected = is_redirected(&response, asked).then_some(Redirected);
    let mut response = Response::from(response);
    response.extensions_mut().extend(url);
    if let Some(redirected) = redirected {
        response.extensions_mut().insert(redirected);
    }
    response
}

/// Converts a call's last response. One that the library made itself gets the call's URL.
pub(super) fn to_reqwest(response: Response<PartlyRead<Body>>, call: &Url) -> reqwest::Response {
    let (mut head, body) = response.into_parts();
    let own = std::mem::replace(&mut head.extensions, url_extension(call));
    head.extensions.extend(own);
    let body = match body.rest {
        Rest::Nothing => Body::from(body.start),
        _ => Body::wrap(body),
    };
    Response::from_parts(head, body).into()
}

/// Only a builder can make the extension from which reqwest takes `url()`.
fn url_extension(url: &Url) -> Extensions {
    let mut builder = Response::builder().url(url.clone());
    builder
        .extensions_mut()
        .map(std::mem::take)
        .unwrap_or_default()
}
