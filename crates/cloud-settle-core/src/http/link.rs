//! URLs that we read on a call's behalf, and where they may lead.

use url::{Origin, Position, Url};

use super::{Call, ProtocolError, ResourcePath, name_of, text::canonical_path};

/// Twice the longest poll URL on record.
const MAX_URL: usize = 16 * 1024;

/// A URL to read, written in terms of the call's own so that it holds none of its credentials.
///
/// The call's origin is left out, and so is its path if that is the same. A query pair that the
/// call has too is `#name=`, since the next step may have its pairs in another order. If it is the only
/// pair, or its name is not unique, it is `#n`, for the nth. No URL that we keep has a `#` of its own.
/// `Debug` leaves out the query, which may be signed.
#[derive(Clone, PartialEq, Eq, derive_more::Debug)]
#[debug("Link({:?})", self.split().0)]
pub(crate) struct Link(String);

impl Link {
    /// The call's own path, without a query.
    pub(crate) const SAME_PATH: Self = Self(String::new());

    /// A link as [`Self::as_str`] gave it. It is checked when it is turned into a URL.
    pub(crate) fn from_stored(text: String) -> Self {
        Self(text)
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// The call's own URL.
    pub(crate) fn to_call(call: &Call<'_>) -> Self {
        Self::new(call, call.url)
    }

    /// Resolves a URL that a server named, and refuses it unless credentials may go there.
    pub(crate) fn check(
        call: &Call<'_>,
        trusted: &[Origin],
        named: &str,
    ) -> Result<Url, ProtocolError> {
        // Parsers disagree on where each of these leads.
        let ambiguous = named.starts_with("//")
            || named.contains(|c: char| c == '\\' || c.is_control())
            || named.starts_with(['#', ' ']);
        if named.is_empty() || named.len() > MAX_URL || ambiguous {
            return Err(ProtocolError::UnusableUrl);
        }
        let url = call
            .url
            .join(named)
            .map_err(|_| ProtocolError::UnusableUrl)?;
        admit(call, trusted, url)
    }

    pub(crate) fn new(call: &Call<'_>, url: &Url) -> Self {
        let mut link = if url.origin() != call.url.origin() {
            url[..Position::AfterPath].to_owned()
        } else if url.path() == call.url.path() {
            String::new()
        } else {
            url.path().to_owned()
        };
        let pairs = url.query().into_iter().flat_map(|query| query.split('&'));
        for (index, pair) in pairs.enumerate() {
            link.push(if index == 0 { '?' } else { '&' });
            let namesakes = call.pairs().filter(|own| name_of(own) == name_of(pair));
            let goes_by_name =
                pair.contains('=') && namesakes.count() == 1 && call.pairs().count() > 1;
            match call.pairs().position(|own| own == pair) {
                Some(_) if goes_by_name => link.extend(["#", name_of(pair), "="]),
                Some(shared) => link.push_str(&format!("#{shared}")),
                None => link.push_str(pair),
            }
        }
        Self(link)
    }

    /// The URL again. It is checked again, because a link may have come from a token.
    pub(crate) fn url(&self, call: &Call<'_>, trusted: &[Origin]) -> Result<Url, ProtocolError> {
        let (place, query) = self.split();
        let mut url = match place.as_bytes().first() {
            None => call.url[..Position::AfterPath].to_owned(),
            Some(b'/') => format!("{}{place}", &call.url[..Position::BeforePath]),
            Some(_) => place.to_owned(),
        };
        let pairs = query.into_iter().flat_map(|it| it.split('&'));
        let pairs = pairs.filter_map(|pair| match pair.strip_prefix('#') {
            Some(name) if name.ends_with('=') => call.pairs().find(|it| it.starts_with(name)),
            Some(index) => call.pairs().nth(index.parse().ok()?),
            None => Some(pair),
        });
        for (index, pair) in pairs.enumerate() {
            url.extend([if index == 0 { "?" } else { "&" }, pair]);
        }
        admit(
            call,
            trusted,
            url.parse().map_err(|_| ProtocolError::UnusableUrl)?,
        )
    }

    /// Where this leads, without the query.
    pub(crate) fn resource_path<'a>(&'a self, call: &Call<'a>) -> ResourcePath<'a> {
        let place = self.split().0;
        let elsewhere = place.split_once("://").filter(|_| !self.is_local());
        match elsewhere.and_then(|(_, rest)| Some(rest.split_at(rest.find('/')?))) {
            Some((host, path)) => ResourcePath { host, path },
            None if place.is_empty() => call.resource_path(),
            None => ResourcePath {
                host: call.host(),
                path: place,
            },
        }
    }

    /// Whether this has the call's own path, in any spelling.
    pub(crate) fn has_path_of(&self, call: &Call<'_>) -> bool {
        let (place, _) = self.split();
        place.is_empty() || canonical_path(place) == canonical_path(call.url.path())
    }

    /// Whether this is the call's own resource, rather than an operation that a query names.
    pub(crate) fn is_resource_of(&self, call: &Call<'_>) -> bool {
        let mut pairs = self.split().1.into_iter().flat_map(|it| it.split('&'));
        self.has_path_of(call)
            && pairs.all(|it| it.starts_with('#') || it.to_lowercase().starts_with("api-version="))
    }

    /// Whether this has the call's own path, or one below it.
    pub(crate) fn lies_under(&self, call: &Call<'_>) -> bool {
        let below = canonical_path(call.url.path()) + "/";
        self.has_path_of(call) || canonical_path(self.split().0).starts_with(&below)
    }

    /// Whether this leads to the call's own origin.
    pub(crate) fn is_local(&self) -> bool {
        self.0.is_empty() || self.0.starts_with(['/', '?'])
    }

    pub(crate) fn has_same_path(&self, other: &Self) -> bool {
        canonical_path(self.split().0) == canonical_path(other.split().0)
    }

    fn split(&self) -> (&str, Option<&str>) {
        match self.0.split_once('?') {
            Some((place, query)) => (place, Some(query)),
            None => (&self.0, None),
        }
    }
}

fn admit(call: &Call<'_>, trusted: &[Origin], mut url: Url) -> Result<Url, ProtocolError> {
    let origin = url.origin();
    // A `blob:` URL has the origin of the URL inside it.
    let is_web = matches!(url.scheme(), "http" | "https");
    if !is_web || (origin != call.url.origin() && !trusted.contains(&origin)) {
        return Err(ProtocolError::ForeignOrigin);
    }
    url.set_fragment(None);
    let user = &url[Position::BeforeUsername..Position::BeforeHost];
    let own_user = &call.url[Position::BeforeUsername..Position::BeforeHost];
    if (!user.is_empty() && user != own_user) || http::Uri::try_from(url.as_str()).is_err() {
        return Err(ProtocolError::UnusableUrl);
    }
    Ok(url)
}

/// Whether a path has a `.` or `..` segment, however it is encoded.
pub(crate) fn has_dot_segment(path: &str) -> bool {
    canonical_path(path)
        .split(['/', '\\'])
        .any(|segment| matches!(segment, "." | ".."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::http::Payload;

    fn with_call<T>(url: &str, test: impl FnOnce(&Call<'_>) -> T) -> T {
        test(&Call {
            method: &http::Method::PUT,
            url: &url.parse().unwrap(),
            headers: &Default::default(),
            body: Payload::Bytes(&[]),
        })
    }

    #[test]
    fn a_link_gives_its_url_back_without_holding_the_calls_secrets() {
        with_call("https://a.test/r?sig=SECRET&v=1", |call| {
            for named in [
                "https://a.test/op?v=1&s=a%2Bb&&sig=SECRET",
                "https://a.test/r?sig=SECRET&v=1",
                "https://a.test//b.test/op",
                "https://a.test/r?",
            ] {
                let link = Link::new(call, &Link::check(call, &[], named).unwrap());
                assert!(!link.0.contains("SECRET"));
                assert_eq!(link.url(call, &[]).unwrap().as_str(), named);
            }
        });
    }

    #[test]
    fn another_origin_needs_the_callers_trust_each_time() {
        with_call("https://a.test/r", |call| {
            let other = "https://b.test/op";
            let trusted = [Url::parse(other).unwrap().origin()];
            assert_eq!(
                Link::check(call, &[], other),
                Err(ProtocolError::ForeignOrigin)
            );

            let link = Link::new(call, &Link::check(call, &trusted, other).unwrap());
            assert_eq!(link.url(call, &trusted).unwrap().as_str(), other);
            assert_eq!(link.url(call, &[]), Err(ProtocolError::ForeignOrigin));
        });
    }
}
