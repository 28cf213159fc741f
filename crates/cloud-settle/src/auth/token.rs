//! What a source of tokens returns.

use std::time::{Duration, SystemTime};

use cloud_settle_core::times;
use http::HeaderValue;

use crate::transport_error::NotSent;

/// An access token, and how long it lasts.
///
/// ```
/// use std::time::Duration;
///
/// use cloud_settle::auth::Token;
///
/// let token = Token::new("hunter2").expires_in(Duration::from_secs(3600));
/// assert_eq!(format!("{token:?}"), "Token { lifetime: 3600s, .. }");
/// ```
#[derive(Clone, derive_more::Debug)]
#[must_use]
pub struct Token {
    #[debug(skip)]
    secret: String,
    lifetime: Duration,
}

impl Token {
    /// A token, without the word `Bearer`. White space around it is ignored.
    ///
    /// Unless you say when it expires, the source is asked again after a minute.
    pub fn new(secret: impl Into<String>) -> Self {
        Self {
            secret: secret.into(),
            lifetime: times::UNKNOWN_TOKEN_LIFE,
        }
    }

    /// Says how long the token lasts, from when the source returns it.
    pub fn expires_in(mut self, lifetime: Duration) -> Self {
        self.lifetime = lifetime.min(times::LONGEST_TOKEN_LIFE);
        self
    }

    /// Says when the token expires, by the system's clock.
    pub fn expires_at(self, time: impl Into<SystemTime>) -> Self {
        let left = time.into().duration_since(SystemTime::now());
        self.expires_in(left.unwrap_or_default())
    }

    pub(super) fn lifetime(&self) -> Duration {
        self.lifetime
    }

    /// The value of `Authorization`.
    pub(super) fn header(&self) -> Result<HeaderValue, NotSent> {
        let secret = self.secret.trim();
        if secret.is_empty() || !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            let why = "the bearer token is empty, or has characters that no token has";
            return Err(NotSent::permanent(why));
        }
        let mut header =
            HeaderValue::try_from(format!("Bearer {secret}")).map_err(NotSent::permanent)?;
        header.set_sensitive(true);
        Ok(header)
    }
}
