//! Telling whether two URLs name exactly the same resource.

use percent_encoding::percent_decode_str;
use sha2::{Digest as _, Sha256};
use url::{Position, Url};

use crate::catalogue::is_version;
use crate::http::without_credentials;
use crate::model::{Cloud, Scope};
use crate::protocols::Context;

/// The parameters with which a Google API picks a resource, or says that nothing is to be written.
/// Its many others only say how to read or write.
#[rustfmt::skip]
const GOOGLE_PICKS: [&str; 14] = [
    "accessconfig", "autoscaler", "devicename", "dryrun", "generation", "host", "languagecode", "name",
    "networkinterface", "partnumber", "upload_id", "uploadid", "validate_only", "validateonly",
];
/// On any other server, every parameter but these may pick a part, as `comp` does on a blob.
const PICK_NOTHING: [&str; 5] = ["api-version", "force", "timeout", "$select", "$expand"];

/// One resource: its origin, its path, and any query that picks a part of it.
///
/// Writes are dropped on the strength of this, so unlike a [`Scope`] it is too long to collide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity([u8; 16]);

impl Identity {
    pub(super) fn of(cx: &Context<'_>, url: &Url) -> Self {
        let mut segments: Vec<_> = url.path().split('/').filter(|it| !it.is_empty()).collect();
        // A resource is the same in every version of a Google API.
        if cx.cloud == Cloud::Gcp
            && let Some(version) = segments.iter().take(3).position(|it| is_version(it))
        {
            segments.remove(version);
        }
        let mut path = percent_decode_str(&segments.join("/")).collect::<Vec<_>>();
        if ignores_case(cx) {
            path.make_ascii_lowercase();
        }
        let mut query = picks(cx, url);
        query.sort();
        let origin = url.origin().ascii_serialization();
        Self::of_bytes(&[origin.as_bytes(), &path, query.join("&").as_bytes()].join(&b'\n'))
    }

    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        Self(*Sha256::digest(bytes).first_chunk().unwrap_or(&[0; 16]))
    }

    /// The key under which the record of writes finds it.
    pub fn key(self) -> Scope {
        Scope::hashed(self.0)
    }
}

/// A resource's URL as it may be printed and stored: with only the query that a read of it needs.
pub(crate) fn printable_url(cx: &Context<'_>, url: &Url) -> Box<str> {
    let pairs = url.query().into_iter().flat_map(|it| it.split('&'));
    let needed = ["api-version=", "restype="];
    let mut query: Vec<_> = (pairs.filter(|it| needed.iter().any(|name| it.starts_with(name))))
        .map(String::from)
        .collect();
    if cx.cloud == Cloud::Gcp {
        query.extend(picks(cx, url));
    }
    let mark = if query.is_empty() { "" } else { "?" };
    let place = &url[Position::BeforeHost..Position::AfterPath];
    format!("{}://{place}{mark}{}", url.scheme(), query.join("&")).into()
}

/// Azure's names have no case, but for those in Storage.
fn ignores_case(cx: &Context<'_>) -> bool {
    cx.cloud == Cloud::Azure || (cx.cloud == Cloud::AzureDataPlane && !cx.is_download)
}

fn picks(cx: &Context<'_>, url: &Url) -> Vec<String> {
    if cx.cloud == Cloud::Azure {
        return Vec::new();
    }
    let url = without_credentials(url);
    let pairs = url.query().into_iter().flat_map(|it| it.split('&'));
    let picks = |pair: &&str| match (cx.cloud, pair.split_once('=')) {
        (Cloud::Gcp, Some((name, _))) => GOOGLE_PICKS.contains(&&*name.to_ascii_lowercase()),
        // The list of blocks replaces the whole blob.
        (_, Some(("comp", "blocklist"))) => false,
        (_, Some((name, _))) => !PICK_NOTHING.contains(&name),
        (_, None) => !pair.is_empty(),
    };
    pairs.filter(picks).map(String::from).collect()
}
