//! The cloud's ids for a call's last attempt and last read.

use http::{HeaderMap, HeaderName};

const MAX_ID: usize = 128;

#[derive(Clone, Debug, Default)]
pub(crate) struct RequestIds {
    of_attempt: Box<[String]>,
    of_read: Box<[String]>,
}

impl RequestIds {
    /// Takes the ids from the headers called `names`. A new attempt replaces the read's ids too.
    pub(crate) fn note(&mut self, headers: &HeaderMap, names: &[HeaderName], is_attempt: bool) {
        let ids = headers.iter().filter(|(name, _)| names.contains(name));
        let ids = ids.filter_map(|(_, id)| Some(id.to_str().ok()?.to_owned()));
        let ids: Self = ids.take(names.len()).collect();
        if is_attempt {
            *self = ids;
        } else {
            self.of_read = ids.of_attempt;
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        (self.of_attempt.iter().chain(&self.of_read)).map(String::as_str)
    }
}

/// Keeps those that are fit to print.
impl FromIterator<String> for RequestIds {
    fn from_iter<I: IntoIterator<Item = String>>(ids: I) -> Self {
        let is_printable = |id: &String| {
            (1..=MAX_ID).contains(&id.len()) && id.bytes().all(|it| it.is_ascii_graphic())
        };
        Self {
            of_attempt: ids.into_iter().filter(is_printable).collect(),
            of_read: Box::default(),
        }
    }
}
