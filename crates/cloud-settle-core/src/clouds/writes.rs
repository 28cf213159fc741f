//! What a write's request says of its key, its resource and its guard, in terms of no cloud.

use std::time::{Duration, SystemTime};

use http::header::IF_MATCH;
use serde_json::Value;

use crate::http::{Call, Link, OwnedRequest, Payload, Place, date, json};

/// The idempotency key of a call's method.
#[derive(Clone, Debug)]
pub(crate) struct IdempotencyKey {
    pub(crate) place: Place,
    /// How long the server remembers a key.
    pub(crate) life: Duration,
    /// The value that the caller has put there.
    pub(crate) own: Option<String>,
    /// Whether that value is of a form that the server honours.
    pub(crate) is_own_valid: bool,
}

impl IdempotencyKey {
    /// The call with this key. There is none if its body is a stream, or cannot hold the key.
    pub(crate) fn add(&self, call: &Call<'_>, key: &str) -> Option<OwnedRequest> {
        let mut request = copy(call)?;
        self.place.set(&mut request, &key.into())?;
        Some(request)
    }
}

/// A write that makes a resource.
#[derive(Clone, Debug)]
pub(crate) enum NewResource {
    /// The request names the resource, and a second delivery cannot make another.
    Named(Link),
    /// The resource is probably here. A 404 proves nothing, and a repeat may make a second one.
    Guessed(Link),
    /// The server names the resource.
    Unnamed,
}

/// Where a read shows its version, and where a write sends that back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Guard {
    /// The read's field, or `None` for its `ETag` header.
    pub(crate) field: Option<&'static str>,
    pub(crate) place: Place,
}

impl Guard {
    pub(super) const HEADER: Self = Self {
        field: None,
        place: Place::Header(IF_MATCH),
    };

    pub(super) fn in_body(field: &'static str) -> Self {
        Self {
            field: Some(field),
            place: Place::Body(field.into()),
        }
    }

    /// The same guard, for a body that has the resource in the field `wrapper`.
    pub(super) fn under(mut self, wrapper: &str) -> Self {
        if let Place::Body(path) = &mut self.place {
            *path = format!("{wrapper}.{path}").into();
        }
        self
    }

    pub(super) fn if_match(field: &'static str) -> Self {
        Self {
            field: Some(field),
            ..Self::HEADER
        }
    }
}

/// The version that a read showed, as the conditions that hold a write to it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Precondition(pub(crate) Vec<(Place, Value)>);

impl Precondition {
    /// The first guard that the read has a value for. Conditions in the query hold only together,
    /// as a generation and its metageneration do, so all of those are taken.
    pub(crate) fn of(guards: &[Guard], read: &Value, etag: Option<&str>) -> Option<Self> {
        let mut found = guards.iter().filter_map(|guard| {
            let value = match guard.field {
                Some(field) => json::field(read, field).or(json::at(read, field))?.clone(),
                None => etag?.into(),
            };
            let is_usable = !matches!(&*json::scalar(&value)?, "" | "*");
            is_usable.then(|| (guard.place.clone(), value))
        });
        let first = found.next()?;
        let others = found.filter(|it| matches!(it.0, Place::Query(_)));
        Some(Self([first].into_iter().chain(others).collect()))
    }

    /// A write that is sent again keeps its body, so such a condition cannot be added to a repeat.
    pub(crate) fn is_in_body(&self) -> bool {
        self.0.iter().any(|it| matches!(it.0, Place::Body(_)))
    }

    /// The call under these conditions. A condition of the caller's own is left as it is.
    pub(crate) fn add(&self, call: &Call<'_>) -> Option<OwnedRequest> {
        let mut request = copy(call)?;
        for (place, value) in &self.0 {
            if place.get(call).is_none_or(|own| own == "*") {
                place.set(&mut request, value)?;
            }
        }
        Some(request)
    }
}

/// Whether the call runs a program of the caller's, which may have done any part of its work when it
/// fails.
pub(crate) fn runs_a_script(call: &Call<'_>) -> bool {
    matches!(&*call.action_verb(), "run" | "execute" | "invoke")
        || (call.is_upsert() && call.resource_path().has_type("*machines/runcommands"))
}

fn copy(call: &Call<'_>) -> Option<OwnedRequest> {
    let Payload::Bytes(body) = call.body else {
        return None;
    };
    Some(OwnedRequest {
        method: call.method.clone(),
        url: call.url.clone(),
        headers: call.headers.clone(),
        body: body.to_vec().into(),
    })
}

/// The time in the first of these fields that a resource has.
pub(super) fn time_in(resource: &Value, fields: &[&str]) -> Option<SystemTime> {
    /// In seconds this is the year 5138, and in milliseconds 1973.
    const MILLISECONDS_FROM: u64 = 100_000_000_000;
    let value = fields.iter().find_map(|it| json::at(resource, it))?;
    let time = match json::scalar(value)?.parse() {
        Ok(count @ MILLISECONDS_FROM..) => {
            SystemTime::UNIX_EPOCH.checked_add(Duration::from_millis(count))
        }
        Ok(count) => date(&count.into()),
        Err(_) => date(value),
    };
    // Some services write zero for a time that they do not know.
    time.filter(|it| *it > SystemTime::UNIX_EPOCH)
}
