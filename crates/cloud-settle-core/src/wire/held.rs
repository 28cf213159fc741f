//! An answer that is kept through a wait, to be handed back at its end.

use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http::{Extensions, HeaderName, HeaderValue, Response, StatusCode, Version};

use super::{Answer, Content};

/// It is copied into one block. As it came, its headers and body are slices of a connection's read
/// buffer, all of which they would keep alive for as long as the operation runs.
pub(crate) struct Held {
    status: StatusCode,
    version: Version,
    extensions: Extensions,
    /// Lines of `name:value`, and then the body.
    block: Box<[u8]>,
    body_at: usize,
}

impl Held {
    /// A body that was not read whole is dropped, since its connection will be.
    pub(crate) fn new(
        Answer {
            mut head,
            mut bytes,
            content,
            ..
        }: Answer,
    ) -> Self {
        if content != Content::Whole {
            head.headers.remove(CONTENT_LENGTH);
            bytes.clear();
        }
        let mut block = Vec::new();
        for (name, value) in &head.headers {
            for part in [name.as_ref(), &b":"[..], value.as_bytes(), b"\n"] {
                block.extend_from_slice(part);
            }
        }
        let body_at = block.len();
        block.extend_from_slice(&bytes);
        Self {
            status: head.status,
            version: head.version,
            extensions: head.extensions,
            block: block.into(),
            body_at,
        }
    }

    pub(crate) fn into_answer(self) -> Box<Answer> {
        let mut lines = Bytes::from(self.block);
        let body = lines.split_off(self.body_at);
        let headers = lines.split(|byte| *byte == b'\n').filter_map(|line| {
            let (name, value) = line.split_at(memchr::memchr(b':', line)?);
            Some((
                HeaderName::from_bytes(name).ok()?,
                HeaderValue::from_bytes(&value[1..]).ok()?,
            ))
        });
        let (mut head, ()) = Response::new(()).into_parts();
        (head.status, head.version) = (self.status, self.version);
        (head.headers, head.extensions) = (headers.collect(), self.extensions);
        Answer::new(head, body, Content::Whole)
    }
}
