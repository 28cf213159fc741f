//! A list as a stream of items.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use cloud_settle_core::workflows::{Page, Pages};
use cloud_settle_core::{ErrorKind, Failure, Outcome, Report};
use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream, Fuse, FusedStream, Stream, StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Start;
use super::sequence::Sequence;
use super::setup::Setup;
use crate::error::Error;

/// The items of a list, read a page at a time as they are asked for.
///
/// The list is whole only if the stream ends without an error, and it ends after its first. One
/// deadline covers all the pages, from when the stream is first polled.
#[derive(derive_more::Debug)]
#[must_use = "nothing is sent until the stream is polled"]
#[debug("List {{ report: {:?}, .. }}", read.report)]
pub struct List<'a, T> {
    /// The request, until the stream is first polled.
    start: Option<BoxFuture<'a, Result<Start<'a>, Error>>>,
    field: Option<String>,
    pages: Fuse<BoxStream<'a, Result<Read, Error>>>,
    read: Read,
    parse: fn(Value) -> serde_json::Result<T>,
}

/// One page, and what the list has taken up to it.
#[derive(Default)]
struct Read {
    items: std::vec::IntoIter<Value>,
    report: Report,
    /// The list's method and URL, for an error about an item.
    call: String,
}

impl<'a, T: DeserializeOwned> List<'a, T> {
    pub(crate) fn new(start: impl Future<Output = Result<Start<'a>, Error>> + Send + 'a) -> Self {
        Self {
            start: Some(Box::pin(start)),
            field: None,
            pages: stream::empty().boxed().fuse(),
            read: Read::default(),
            parse: serde_json::from_value,
        }
    }

    /// Names the field that has the items, as in `rows` or `properties.rules`. It is needed only
    /// for a page with several lists, or with one that is nested.
    pub fn items_at(mut self, field: impl Into<String>) -> Self {
        self.field = Some(field.into());
        self
    }

    /// Reads the whole list into memory.
    ///
    /// # Errors
    ///
    /// The stream's error, if it has one.
    pub async fn into_vec(self) -> Result<Vec<T>, Error> {
        self.try_collect().await
    }

    /// What the pages so far have taken. It has an outcome once the list is known to be whole.
    pub fn report(&self) -> &Report {
        &self.read.report
    }
}

impl<T: DeserializeOwned> Stream for List<'_, T> {
    type Item = Result<T, Error>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if let Some(start) = self.start.take() {
            self.pages = pages(start, self.field.take()).fuse();
        }
        let error = loop {
            match self.read.items.next().map(self.parse) {
                Some(Ok(item)) => return Poll::Ready(Some(Ok(item))),
                Some(Err(error)) => {
                    let why = "an item is not of the list's type";
                    let mut failure = Failure::new(ErrorKind::Protocol, why);
                    failure.report = self.read.report.clone();
                    failure.call = self.read.call.as_str().into();
                    break Error::new(failure, Some(error.into()));
                }
                None => match ready!(self.pages.poll_next_unpin(cx)) {
                    Some(Ok(read)) => self.read = read,
                    Some(Err(error)) => break error,
                    None => return Poll::Ready(None),
                },
            }
        };
        (self.pages, self.read) = (stream::empty().boxed().fuse(), Read::default());
        self.read.report = error.report().clone();
        Poll::Ready(Some(Err(error)))
    }
}

impl<T: DeserializeOwned> FusedStream for List<'_, T> {
    fn is_terminated(&self) -> bool {
        self.pages.is_terminated()
    }
}

/// The pages of a list. The last is empty, and its report has the outcome.
fn pages<'a>(
    start: BoxFuture<'a, Result<Start<'a>, Error>>,
    field: Option<String>,
) -> BoxStream<'a, Result<Read, Error>> {
    let next = |(mut setup, mut pages, report): (Setup<'a>, Pages, Report)| async move {
        if report.outcome().is_some() {
            return Ok(None);
        }
        let mut sequence = setup.sequence_after(report);
        let page = next_page(&mut sequence, &mut pages).await;
        let page = page.map_err(|it| sequence.close(it))?;
        let report = sequence.report(page.is_none().then_some(Outcome::Succeeded));
        let read = Read {
            items: page.unwrap_or_default().into_iter(),
            report: report.clone(),
            call: format!("{:?}", sequence.target()),
        };
        Ok(Some((read, (setup, pages, report))))
    };
    let begin = async move {
        let mut setup = Setup::new(start.await?).await?;
        let mut sequence = setup.sequence();
        let pages = Pages::new(&sequence.target(), field);
        let pages = pages.map_err(|it| sequence.close(it.into()))?;
        Ok::<_, Error>(stream::try_unfold((setup, pages, Report::default()), next))
    };
    stream::once(begin).try_flatten().boxed()
}

/// Reads the next page, if there is one.
async fn next_page(sequence: &mut Sequence<'_>, pages: &mut Pages) -> Result<Option<Page>, Error> {
    let request = match pages.request() {
        Ok(Some(request)) => request,
        Ok(None) => {
            return (pages.partial(&sequence.target())).map_or(Ok(None), |it| Err(it.into()));
        }
        Err(failure) => return Err(failure.into()),
    };
    let answer = match sequence.read_page(request).await {
        Err(error) => match pages.as_post(&sequence.target(), error.failure()) {
            Some(post) => sequence.read_page(post).await?,
            None => return Err(error),
        },
        Ok(answer) => answer,
    };
    let target = sequence.target();
    if answer.outcome == Outcome::Gone {
        return Err(target
            .not_found(&answer.response, "the list, or a page of it, is not there")
            .into());
    }
    let page = pages.on_page(&target, &answer.response, answer.document)?;
    Ok(Some(page))
}
