//! A response that is kept through a wait.

use std::mem;

use http::header::CONTENT_LENGTH;
use http::response::Parts;
use http::{HeaderName, HeaderValue};

use super::{Content, Response};

/// A compact copy of a response. The original's headers and body are slices of a connection's read
/// buffer, and would keep all of it alive.
pub(crate) struct HeldResponse {
    /// Without its headers.
    head: Parts,
    headers: Box<[(HeaderName, Box<[u8]>)]>,
    body: Box<[u8]>,
}

impl HeldResponse {
    /// A body that was not read whole is dropped.
    pub(crate) fn new(mut response: Response) -> Self {
        let mut headers = mem::take(&mut response.head.headers);
        if response.content != Content::Whole {
            headers.remove(CONTENT_LENGTH);
            response.bytes.clear();
        }
        Self {
            headers: (headers
                .iter()
                .map(|(name, value)| (name.clone(), value.as_bytes().into())))
            .collect(),
            body: response.bytes[..].into(),
            head: response.head,
        }
    }

    pub(crate) fn into_response(mut self) -> Box<Response> {
        let restore =
            |(name, value): (_, Box<[u8]>)| Some((name, HeaderValue::from_bytes(&value).ok()?));
        self.head.headers = self.headers.into_iter().filter_map(restore).collect();
        Response::new(self.head, self.body.into(), Content::Whole)
    }
}
