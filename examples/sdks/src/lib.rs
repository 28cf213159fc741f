//! What the example and the tests share, and the snippets of `docs/auth.md` that need an SDK.

pub mod credentials;

use cloud_settle::Settle;
use cloud_settle::auth::{Bearer, Token};
use reqwest_middleware::{ClientWithMiddleware, Middleware};
use tower::BoxError;

/// A client for Google's APIs with a made-up token, and with `network` in the network's place.
pub fn client(network: impl Middleware) -> Result<ClientWithMiddleware, BoxError> {
    // Without their default features, Google's crates leave rustls with no provider.
    #[allow(
        deprecated,
        reason = "nothing here speaks TLS, and ring builds fastest"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let source = || async { Ok(Token::new("made-up")) };
    Ok(Settle::new()
        .client()?
        .with(Bearer::new(["https://*.googleapis.com"], source)?)
        .with(network)
        .build())
}
