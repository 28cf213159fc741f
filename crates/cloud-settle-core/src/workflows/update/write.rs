//! The request that writes an edit, with its guard.

use http::HeaderValue;
use http::header::{CONTENT_TYPE, IF_MATCH, IF_UNMODIFIED_SINCE};
use serde_json::{Value, json};

use super::{body, fields, mask, policy, secrets};
use crate::call::Failure;
use crate::clouds::editing::{Body, Editing};
use crate::clouds::writes::{Guard, Precondition};
use crate::http::Place;
use crate::workflows::target::{protocol, usage};
use crate::workflows::{JsonResponse, Request, WorkflowTarget};

/// The names of idempotency keys. A second write with the same key would get the first's response.
const KEY_HEADERS: [&str; 4] = [
    "idempotency-key",
    "operation-id",
    "repeatability-first-sent",
    "repeatability-request-id",
];
const UNUSABLE: &str = "the resource's etag cannot be sent in a header";
const WITHHELD: &str = "the write would replace a secret whose value the read withholds, so the \
                        edit must set that value";

/// The version that a read showed.
#[derive(Clone, PartialEq)]
pub(super) struct Version(Precondition);

impl Version {
    pub(super) fn of(read: &JsonResponse, guards: &[Guard]) -> Result<Option<Self>, Box<Failure>> {
        let etag = read.etag.as_ref().map(HeaderValue::to_str).transpose();
        let etag = etag.map_err(|_| protocol(UNUSABLE))?;
        Ok(Precondition::of(guards, &read.json, etag).map(Self))
    }
}

/// Checks the caller's request before anything is read.
pub(super) fn check(request: &Request) -> Result<(), Box<Failure>> {
    let content_type = request.headers.get(CONTENT_TYPE).map(HeaderValue::as_bytes);
    if !request.body.is_empty() {
        Err(usage(
            "an update makes its own body, so the request must have none",
        ))
    } else if content_type.is_some_and(|it| it.starts_with(b"application/json-patch")) {
        Err(usage("an update cannot send a JSON Patch"))
    } else {
        Ok(())
    }
}

/// Whether the caller has asked for the write to be made at one version only.
pub(super) fn has_own_condition(request: &Request, editing: &Editing) -> bool {
    let others = [
        Place::Header(IF_MATCH),
        Place::Header(IF_UNMODIFIED_SINCE),
        Place::Query("etag"),
    ];
    let mut places = editing.guards.iter().map(|it| &it.place).chain(&others);
    places.any(|place| place.get(&request.call()).is_some_and(|it| it != "*"))
}

pub(super) fn build(
    target: &WorkflowTarget<'_>,
    editing: &Editing,
    before: &Value,
    after: &Value,
    version: Option<&Version>,
    is_first: bool,
) -> Result<Request, Box<Failure>> {
    let mut request = target.request.clone();
    // With `allowMissing`, a PATCH would create a resource that has gone.
    for name in ["allowMissing"].iter().chain(&editing.read_parameters) {
        request.remove_parameter(name);
    }
    if !is_first {
        request.remove_parameter("requestId");
        (KEY_HEADERS.iter()).for_each(|it| drop(request.headers.remove(*it)));
    }
    add_edit(editing, before, after, &mut request)?;
    match version {
        Some(Version(precondition)) => {
            // Firestore takes one condition, and a time implies that the document exists.
            if request.call().parameter("currentDocument.exists") == Some("true") {
                request.remove_parameter("currentDocument.exists");
            }
            request = (precondition.add(&request.call())).ok_or_else(|| protocol(UNUSABLE))?;
        }
        None if editing.must_exist => {
            (request.headers.entry(IF_MATCH)).or_insert(HeaderValue::from_static("*"));
        }
        None => {}
    }
    Ok(request)
}

/// Gives the request its body and its mask.
fn add_edit(
    editing: &Editing,
    before: &Value,
    after: &Value,
    request: &mut Request,
) -> Result<(), Box<Failure>> {
    let mut resource = body::of(editing.body, before, after)?;
    request.set_json(&json!({}));
    if let Body::Policy = editing.body {
        if let (Some(mask), Some(paths)) = (&editing.mask, policy::mask(before, after)) {
            mask.place.set(request, &paths.into());
        }
    } else if let Some(paths) = mask::add(editing.mask.as_ref(), before, after, request)? {
        secrets::remove_outside(&paths, "", &mut resource);
    }
    if secrets::would_be_written(before, &resource) {
        return Err(usage(WITHHELD));
    }
    // So far the body has at most the mask.
    let mut json = request.call().json().unwrap_or_default();
    match editing.wrapper {
        Some(wrapper) => fields::set(&mut json, wrapper, resource),
        None => json = resource,
    }
    for field in &editing.copied {
        if let Some(value) = fields::get(after, field) {
            fields::set(&mut json, field, value.clone());
        }
    }
    request.set_json(&json);
    Ok(())
}
