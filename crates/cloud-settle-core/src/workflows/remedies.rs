//! What can be done about a name that a soft-deleted resource holds.

use std::fmt;
use std::time::SystemTime;

use http::{HeaderMap, Method};
use url::Url;

use crate::call::Failure;
use crate::clouds;
use crate::http::{Call, Payload};
use crate::model::{Class, Cloud, Settings};

/// Which calls can deal with the soft-deleted resource that holds a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remedies {
    /// It can be restored.
    pub restore: bool,
    /// It can be purged, unless it is protected.
    pub purge: bool,
}

impl Remedies {
    /// `None` unless a call has failed because a name is held.
    pub fn of(failure: &Failure) -> Option<Self> {
        failure
            .error
            .as_ref()
            .filter(|it| it.class == Class::NameHeld)?;
        let url = Url::parse(failure.call.split_once(' ')?.1).ok()?;
        let (own, settings) = (url.path(), Settings::new(|| SystemTime::UNIX_EPOCH));
        // A create may go to the collection, or to an action such as `…/keys/k/create`.
        let acted_on = own.strip_suffix("/create").or(own.strip_suffix("/import"));
        let member = format!("{own}/-");
        let row = [own, acted_on.unwrap_or(&member)]
            .into_iter()
            .find_map(|path| {
                let clouds = match own.to_lowercase().starts_with("/subscriptions/") {
                    true => &[Cloud::Azure][..],
                    false => &[Cloud::AzureDataPlane, Cloud::Gcp],
                };
                let mut url = url.clone();
                url.set_path(path);
                let call = Call {
                    method: &Method::GET,
                    url: &url,
                    headers: &HeaderMap::new(),
                    body: Payload::Bytes(&[]),
                };
                (clouds.iter())
                    .find_map(|it| (clouds::conventions(*it).tables().retention)(&call, &settings))
            });
        Some(Self {
            restore: row.as_ref().is_some_and(|it| it.restore.is_ok()),
            purge: row.is_some_and(|it| it.purge.is_ok()),
        })
    }
}

impl fmt::Display for Remedies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match (self.restore, self.purge) {
            (true, true) => "`retained`, `restore` and `purge` apply to this type",
            (true, false) => "`restore` applies to this type, but it cannot be purged",
            (false, true) => "`purge` applies to this type, but it cannot be restored",
            (false, false) => "neither `restore` nor `purge` applies to this URL",
        })
    }
}
