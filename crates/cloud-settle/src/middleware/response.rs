//! Between `reqwest::Response` and `http::Response`, without losing `url()`.

use std::mem;

use http::{Extensions, Response};
use reqwest::{Body, ResponseBuilderExt};
use url::Url;

use crate::body::{PartlyRead, Rest};
use crate::driver::Redirected;
use crate::redirects::{is_redirected, response_url};

/// The extension of a response that came from another URL than the call's own.
#[derive(Clone)]
struct OtherUrl(Url);

/// Converts the response to a request for `asked`, which was made for a call to `call`.
pub(super) fn to_http(response: reqwest::Response, asked: &Url, call: &Url) -> Response<Body> {
    let url = response_url(&response).unwrap_or(asked);
    let other = (url != call).then(|| OtherUrl(url.clone()));
    let is_redirected = url != asked && is_redirected(&response, asked);
    let mut response = Response::from(response);
    if let Some(other) = other {
        response.extensions_mut().insert(other);
    }
    if is_redirected {
        response.extensions_mut().insert(Redirected);
    }
    response
}

/// Converts a call's last response.
pub(super) fn to_reqwest(response: Response<PartlyRead<Body>>, call: &Url) -> reqwest::Response {
    let mut response = response.map(|body| match body.rest {
        Rest::Nothing => Body::from(body.start),
        _ => Body::wrap(body),
    });
    restore_url(response.extensions_mut(), call);
    response.into()
}

/// Adds the extension from which reqwest takes `url()`. Only a builder can make that, so the
/// extensions are lent to one and taken back.
pub(super) fn restore_url(extensions: &mut Extensions, call: &Url) {
    let url = (extensions.remove()).map_or_else(|| call.clone(), |OtherUrl(url)| url);
    let mut swap = |mut builder: http::response::Builder| {
        if let Some(its_own) = builder.extensions_mut() {
            mem::swap(its_own, extensions);
        }
        builder
    };
    let builder = swap(Response::builder()).url(url);
    swap(builder);
}
