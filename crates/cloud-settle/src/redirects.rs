//! Telling a connection that was never made from one that failed after a redirect.
//!
//! reqwest reports both as a connect error for the URL that was asked for. After a redirect the
//! write has been delivered, so only a client that follows none can prove that it never left.

use std::cell::Cell;

use tower::BoxError;
use tower::util::MapRequestLayer;
use url::{Position, Url};

use crate::transport_error::{MaybeDelivered, causes, lacks_tls, scrub};

tokio::task_local! {
    /// Set when a client from [`client_builder`] connects. A client shows its settings in no other
    /// way, and a mark on the connector's errors would miss a connect timeout.
    static FOLLOWS_NO_REDIRECTS: Cell<bool>;
}

/// A `reqwest::ClientBuilder` that follows no redirects, as the client beneath
/// [`Settle`](crate::Settle) should not. Use it when [`Settle::client`](crate::Settle::client)
/// is not enough, as for a proxy or a root certificate.
///
/// Any other client may follow a redirect, and take an API key to another origin. No outcome is
/// taken from such a response, and a write whose connection fails counts as possibly delivered.
pub fn client_builder() -> reqwest::ClientBuilder {
    let mark = MapRequestLayer::new(|destination| {
        let _ = FOLLOWS_NO_REDIRECTS.try_with(|it| it.set(true));
        destination
    });
    let builder = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    builder.connector_layer(mark)
}

/// Awaits the response to a request for `url`, and marks a connect error that may have followed a
/// redirect.
pub(crate) async fn doubt_connect_errors<T>(
    url: &Url,
    response: impl Future<Output = Result<T, BoxError>>,
) -> Result<T, BoxError> {
    let checked = async {
        response.await.map_err(|error| {
            let reqwest = causes(&*error).find_map(|it| it.downcast_ref());
            if !FOLLOWS_NO_REDIRECTS.with(Cell::get)
                && reqwest.is_some_and(|it| may_follow_redirect(it, url))
            {
                return MaybeDelivered(scrub(error)).into();
            }
            error
        })
    };
    FOLLOWS_NO_REDIRECTS.scope(Cell::new(false), checked).await
}

fn may_follow_redirect(error: &reqwest::Error, url: &Url) -> bool {
    // An error for another URL is from an inner layer's own request, such as one for a token.
    let is_ours = error.url().is_some_and(|it| it.origin() == url.origin());
    // Only `Debug` shows the address that refused, which can be matched if the host is an address.
    let (host, port) = (url.host_str(), url.port_or_known_default());
    let address = format!(
        " {}:{},",
        host.unwrap_or_default(),
        port.unwrap_or_default()
    );
    is_ours && error.is_connect() && !lacks_tls(error) && !format!("{error:?}").contains(&address)
}

/// The URL that a response came from, unless a mock made it without one.
pub(crate) fn response_url(response: &reqwest::Response) -> Option<&Url> {
    Some(response.url()).filter(|it| it.host_str() != Some("no.url.provided.local"))
}

/// The query and the user info do not count, since an inner auth layer may change them.
pub(crate) fn is_redirected(response: &reqwest::Response, asked: &Url) -> bool {
    let place = Position::BeforeHost..Position::AfterPath;
    response_url(response)
        .is_some_and(|it| it.scheme() != asked.scheme() || it[place.clone()] != asked[place])
}
