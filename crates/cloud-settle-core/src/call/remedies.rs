//! What can be done about a name that a soft-deleted resource holds.

use std::fmt;

use http::Method;

use crate::classify::ErrorSummary;
use crate::http::Call;
use crate::model::Class;
use crate::protocols::Context;

/// Which calls can deal with the soft-deleted resource that holds a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Remedies {
    /// It can be restored.
    pub restore: bool,
    /// It can be purged, unless it is protected.
    pub purge: bool,
}

impl Remedies {
    /// `None` unless the call has failed because a name is held.
    pub(crate) fn of(cx: &Context<'_>, error: Option<&ErrorSummary>) -> Option<Self> {
        error.filter(|it| it.class == Class::NameHeld)?;
        let (own, mut url) = (cx.call.url.path(), cx.call.url.clone());
        // A create may go to the collection, or to an action such as `…/keys/k/create`.
        let acted_on = own.strip_suffix("/create").or(own.strip_suffix("/import"));
        let member = format!("{own}/-");
        let row = [own, acted_on.unwrap_or(&member)]
            .into_iter()
            .find_map(|path| {
                url.set_path(path);
                let (method, url) = (&Method::GET, &url);
                (cx.tables.retention)(
                    &Call {
                        method,
                        url,
                        ..cx.call
                    },
                    cx.settings,
                )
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
