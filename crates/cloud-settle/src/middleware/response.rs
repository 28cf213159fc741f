//! Between `reqwest::Response` and `http::Response`, without losing `url()`.

use http::Response;
use reqwest::{Body, ResponseBuilderExt};
use url::{Position, Url};

use crate::driver::{Redirected, Rejoined, Rest};

/// The response extension that holds an answer's URL, unless that is the call's own.
#[derive(Clone)]
struct Landed(Url);

/// Takes apart the answer to a request for `asked`, made on behalf of a call to `own`.
pub(super) fn open(response: reqwest::Response, asked: &Url, own: &Url) -> Response<Body> {
    let url = response.url();
    if url == own && asked == own {
        return response.into();
    }
    // What reqwest puts on a response that a mock made without a URL.
    let is_unknown = url.host_str() == Some("no.url.provided.local");
    let landed = if is_unknown { asked } else { url }.clone();
    let mut response = Response::from(response);
    if is_elsewhere(&landed, asked) {
        response.extensions_mut().insert(Redirected);
    }
    response.extensions_mut().insert(Landed(landed));
    response
}

/// The query and the user info do not count: an auth layer inside may change them.
pub(super) fn is_elsewhere(landed: &Url, asked: &Url) -> bool {
    let place = Position::BeforeHost..Position::AfterPath;
    landed.scheme() != asked.scheme() || landed[place.clone()] != asked[place]
}

pub(super) fn rebuild(mut response: Response<Rejoined<Body>>, own: &Url) -> reqwest::Response {
    let landed = response.extensions_mut().remove();
    let url = landed.map_or_else(|| own.clone(), |Landed(url)| url);
    let response = response.map(|Rejoined { start, rest }| match rest {
        Rest::Nothing => Body::from(start),
        Rest::Unread(rest) if start.is_empty() => rest,
        rest => Body::wrap(Rejoined { start, rest }),
    });
    with_url(response, url).into()
}

/// Only a builder can set the extension from which reqwest takes `url()`.
pub(super) fn with_url<B>(mut response: Response<B>, url: Url) -> Response<B> {
    let mut builder = Response::builder();
    let mut swap = |builder: &mut http::response::Builder| {
        if let Some(extensions) = builder.extensions_mut() {
            std::mem::swap(extensions, response.extensions_mut());
        }
    };
    swap(&mut builder);
    swap(&mut builder.url(url));
    response
}
