//! Which route a request belongs to, and which of its replies is due.

use std::time::Duration;

use http::Method;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::format::{ScenarioFile, ScriptedRoute, Span};
use crate::wire::Reply;

/// The parameter that a client may add to a write, although the write's route lacks it.
pub(super) const IDEMPOTENCY_KEY: &str = "requestId";

/// A URL in a form that ignores the host's case, a default port, escapes and the query's order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Address {
    pub(super) origin: String,
    pub(super) path: Vec<u8>,
    query: Vec<(String, String)>,
}

impl Address {
    pub(super) fn of(url: &Url) -> Self {
        let mut query: Vec<_> = url.query_pairs().into_owned().collect();
        query.sort();
        Self {
            origin: url[..Position::BeforePath]
                .trim_end_matches(":443")
                .to_owned(),
            path: percent_decode_str(url.path()).collect(),
            query,
        }
    }
}

impl ScenarioFile {
    pub(super) fn route(&self, method: &Method, address: &Address) -> Option<usize> {
        let find = |address: &Address| {
            self.routes.iter().position(|route| {
                route.method.0 == method && route.url.iter().any(|url| url.address == *address)
            })
        };
        find(address).or_else(|| {
            let mut unkeyed = (method != Method::GET).then(|| address.clone())?;
            unkeyed.query.retain(|(name, _)| name != IDEMPOTENCY_KEY);
            find(&unkeyed)
        })
    }

    /// The route that answers the call itself.
    pub(super) fn own_route(&self) -> Option<usize> {
        self.route(&self.call.method.0, &self.call.url.address)
    }
}

/// How far one route has got through its replies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    reply: usize,
    served: u64,
}

impl Cursor {
    pub(super) fn serve<'a>(&mut self, route: &'a ScriptedRoute, now: Duration) -> &'a Reply {
        while self.reply + 1 < route.replies.len() && self.spent(route, now) {
            *self = Self {
                reply: self.reply + 1,
                served: 0,
            };
        }
        self.served += 1;
        &route.replies[self.reply].reply
    }

    fn spent(&self, route: &ScriptedRoute, now: Duration) -> bool {
        match route.replies[self.reply].span {
            Span::Times(times) => self.served >= times,
            Span::Until(end) => now >= end,
        }
    }
}
