//! Reading a body into memory, up to a cap, and handing it on whole.

use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::{io, mem};

use bytes::{Buf, Bytes, BytesMut};
use cloud_settle_core::Content;
use http_body::{Body, Frame, SizeHint};
use http_body_util::BodyExt;
use tokio::time::Instant;
use tower::BoxError;

use crate::clock::before;
use crate::transport_error::{scrub, silence};

/// Reads `body` until it ends, passes `cap`, or has been silent until `limit`. Gives the bytes,
/// and how much of the body they are or else the error that cut it off.
pub(crate) async fn buffer<B>(
    body: &mut B,
    cap: usize,
    limit: impl Fn() -> Instant,
) -> (Bytes, Result<Content, BoxError>)
where
    B: Body<Error: Into<BoxError>> + Unpin,
{
    // Of one that is known to be too large, a first chunk is enough to tell what it is.
    let mut room = if body.size_hint().lower() > cap as u64 {
        0
    } else {
        cap
    };
    let mut bytes = BytesMut::new();
    let content = loop {
        if body.is_end_stream() {
            break Ok(Content::Whole);
        }
        let chunk = match before(&limit, pin!(body.frame())).await {
            None => break Err(silence()),
            Some(None) => break Ok(Content::Whole),
            Some(Some(Err(error))) => break Err(scrub(error.into())),
            Some(Some(Ok(frame))) => frame.into_data().map(into_bytes).unwrap_or_default(),
        };
        // Empty frames count too, or an endless run of them would never yield.
        let left = room.checked_sub(chunk.len().max(1));
        bytes.extend_from_slice(&chunk);
        match left {
            Some(left) => room = left,
            None => break Ok(Content::Oversized),
        }
    };
    (bytes.freeze(), content)
}

fn into_bytes(mut data: impl Buf) -> Bytes {
    data.copy_to_bytes(data.remaining())
}

/// A body of which the start has been read.
pub(crate) struct PartlyRead<B> {
    pub(crate) start: Bytes,
    pub(crate) rest: Rest<B>,
}

pub(crate) enum Rest<B> {
    Nothing,
    Unread(B),
    Lost,
}

impl<B: Body<Error: Into<BoxError>> + Unpin> Body for PartlyRead<B> {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if !self.start.is_empty() {
            return Poll::Ready(Some(Ok(Frame::data(mem::take(&mut self.start)))));
        }
        match &mut self.rest {
            Rest::Nothing => Poll::Ready(None),
            Rest::Unread(rest) => Pin::new(rest)
                .poll_frame(cx)
                .map_ok(|frame| frame.map_data(into_bytes))
                .map_err(Into::into),
            Rest::Lost => {
                self.rest = Rest::Nothing;
                let error = io::Error::new(io::ErrorKind::UnexpectedEof, "the body was cut off");
                Poll::Ready(Some(Err(error.into())))
            }
        }
    }

    fn is_end_stream(&self) -> bool {
        self.start.is_empty()
            && match &self.rest {
                Rest::Nothing => true,
                Rest::Unread(rest) => rest.is_end_stream(),
                Rest::Lost => false,
            }
    }

    fn size_hint(&self) -> SizeHint {
        let rest = match &self.rest {
            Rest::Nothing => SizeHint::with_exact(0),
            Rest::Unread(rest) => rest.size_hint(),
            Rest::Lost => SizeHint::new(),
        };
        let (mut hint, start) = (SizeHint::new(), self.start.len() as u64);
        hint.set_lower(rest.lower().saturating_add(start));
        if let Some(upper) = rest.upper() {
            hint.set_upper(upper.saturating_add(start));
        }
        hint
    }
}
