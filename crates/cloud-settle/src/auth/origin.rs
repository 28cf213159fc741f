//! The origins that a token is for.

use url::Url;

/// A scheme, a host and a port. The host may be `*.domain`.
#[derive(derive_more::Debug)]
#[debug("{:?}", _0.as_str().trim_end_matches('/'))]
pub(super) struct Origin(Url);

impl Origin {
    pub(super) fn parse(text: &str) -> Result<Self, OriginError> {
        let is_origin = |url: &Url| {
            let host = url.host_str().unwrap_or_default();
            let domain = host.strip_prefix("*.").unwrap_or(host);
            matches!(url.scheme(), "http" | "https")
                && url.as_str() == format!("{}/", url.origin().ascii_serialization())
                && !domain.is_empty()
                && !domain.contains('*')
        };
        let url = Url::parse(text).ok().filter(is_origin);
        url.map(Self).ok_or(OriginError(()))
    }

    pub(super) fn contains(&self, url: &Url) -> bool {
        let (Some(own), Some(host)) = (self.0.host_str(), url.host_str()) else {
            return false;
        };
        let is_same_host = match own.strip_prefix('*') {
            Some(dot_domain) => host.ends_with(dot_domain),
            None => host == own,
        };
        is_same_host && (url.scheme(), url.port()) == (self.0.scheme(), self.0.port())
    }
}

/// A [`Bearer`](super::Bearer) was given no origin, or something that is not an origin.
///
/// It does not repeat the text, which may be a URL with a secret in it.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display, derive_more::Error)]
#[display(
    "expected one or more origins with no path, such as `https://management.azure.com` or \
     `https://*.googleapis.com`"
)]
pub struct OriginError(#[error(not(source))] pub(super) ());
