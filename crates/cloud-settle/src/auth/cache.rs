//! One token for many callers, fetched again when it nears its end.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use cloud_settle_core::times;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, WeakShared};
use http::HeaderValue;
use tokio::time::{Instant, timeout};

use super::Token;
use crate::sync::lock;
use crate::transport_error::NotSent;

type Fetch<T> = BoxFuture<'static, Result<T, NotSent>>;

pub(super) struct Cache {
    source: Box<dyn Fn() -> Fetch<Token> + Send + Sync>,
    state: Mutex<CacheState>,
}

#[derive(Default)]
struct CacheState {
    token: Option<Cached>,
    /// The fetch in progress. It is weak, so that a fetch that no caller awaits is dropped.
    fetch: Option<WeakShared<Fetch<HeaderValue>>>,
}

struct Cached {
    header: HeaderValue,
    renew_at: Instant,
    expires_at: Instant,
}

impl Cache {
    pub(super) fn new(source: impl Fn() -> Fetch<Token> + Send + Sync + 'static) -> Self {
        Self {
            source: Box::new(source),
            state: Mutex::default(),
        }
    }

    /// The cached token, or else the result of a fetch that all its callers share.
    pub(super) async fn get(self: &Arc<Self>, limit: Duration) -> Result<HeaderValue, NotSent> {
        let fetch = {
            let (mut state, now) = (lock(&self.state), Instant::now());
            let running = state.fetch.as_ref().and_then(WeakShared::upgrade);
            // While one caller renews a token early, the others go on using it.
            if let Some(token) = &state.token
                && (now < token.renew_at || (running.is_some() && now < token.expires_at))
            {
                return Ok(token.header.clone());
            }
            running.unwrap_or_else(|| {
                let fetch = self.clone().fetch(limit).boxed().shared();
                state.fetch = fetch.downgrade();
                fetch
            })
        };
        fetch.await
    }

    /// Forgets a token that got a 401, unless another has already replaced it.
    pub(super) fn discard(&self, refused: &HeaderValue) {
        lock(&self.state)
            .token
            .take_if(|token| token.header == refused);
    }

    async fn fetch(self: Arc<Self>, limit: Duration) -> Result<HeaderValue, NotSent> {
        let fetched = match timeout(limit, (self.source)()).await {
            Ok(token) => token.and_then(|token| Cached::new(&token)),
            Err(_) => Err(NotSent::new("the source of tokens did not answer in time")),
        };
        let (mut state, now) = (lock(&self.state), Instant::now());
        state.fetch = None;
        match (fetched, &mut state.token) {
            (Ok(new), slot) => Ok(slot.insert(new).header.clone()),
            (Err(_), Some(old)) if now < old.expires_at => {
                old.renew_at = old.expires_at.min(now + times::RENEWAL_BACKOFF);
                Ok(old.header.clone())
            }
            (Err(error), _) => Err(error),
        }
    }
}

impl Cached {
    fn new(token: &Token) -> Result<Self, NotSent> {
        let expires_at = Instant::now() + token.lifetime();
        Ok(Self {
            header: token.header()?,
            renew_at: expires_at - times::RENEWAL_MARGIN.min(token.lifetime() / 2),
            expires_at,
        })
    }
}
