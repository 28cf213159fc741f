//! How GCP's resources are updated: as the catalogue says, or else by the general rules.

use http::Method;

use super::{iam, writes};
use crate::catalogue::Facts;
use crate::clouds::editing::{
    Body, Editing, Mask, MaskKind, NOT_A_WRITE, NOT_THE_RESOURCE, ReadRequest, Setter,
};
use crate::clouds::writes::Guard;
use crate::http::{Call, Place, name_of, text};
use crate::protocols::Context;
use crate::protocols::gcp::url::CREDENTIALS;

/// The actions whose request has a fingerprint.
#[rustfmt::skip]
static SETTERS: [Setter; 7] = [
    Setter { action: "setLabels", field: "labels", guard: "labelFingerprint", is_list: false },
    Setter { action: "setMetadata", field: "metadata.items", guard: "metadata.fingerprint", is_list: true },
    Setter { action: "setTags", field: "tags.items", guard: "tags.fingerprint", is_list: true },
    Setter { action: "setCommonInstanceMetadata", field: "commonInstanceMetadata.items", guard: "commonInstanceMetadata.fingerprint", is_list: true },
    Setter { action: "setNamedPorts", field: "namedPorts", guard: "fingerprint", is_list: true },
    Setter { action: "setTargetPools", field: "targetPools", guard: "fingerprint", is_list: true },
    Setter { action: "setResourceLabels", field: "resourceLabels", guard: "labelFingerprint", is_list: false },
];

/// For a method that is not known, the parameters that choose what a read shows, besides views.
const CHOOSERS: [&str; 6] = [
    "accessPolicyVersion",
    "customer",
    "generation",
    "languageCode",
    "location",
    "projection",
];

pub(super) fn editing(cx: &Context<'_>) -> Result<Editing, &'static str> {
    let (call, route) = (&cx.call, cx.route());
    let facts = route.facts();
    match (call.method.clone(), route.action()) {
        _ if facts.has("opaque") => Err(NOT_THE_RESOURCE),
        (Method::POST, "setIamPolicy") => Ok(iam::editing(call, &route, &facts)),
        (Method::PUT, "iam") if route.service == "storage" => Ok(iam::of_storage(call, &facts)),
        (Method::POST, action) => {
            let has_guard = route.verb().is_none() || action == "setResourceLabels";
            let setter = SETTERS.iter().find(|it| has_guard && it.action == action);
            let setter = setter.ok_or(NOT_A_WRITE)?;
            let guard = Guard {
                field: Some(setter.guard),
                place: Place::parse(setter.guard.rsplit('.').next().unwrap_or_default()),
            };
            let read = read(call, &facts, route.acted_on());
            Ok(Editing::new(read, vec![guard], Body::Setter(setter)))
        }
        (Method::PUT | Method::PATCH, _) => of_resource(call, &facts),
        _ => Err(NOT_A_WRITE),
    }
}

fn of_resource(call: &Call<'_>, facts: &Facts) -> Result<Editing, &'static str> {
    if (facts.all("needs")).any(|it| Place::Query(it).get(call).is_none()) {
        return Err("the read of this resource has a required parameter that the URL lacks");
    }
    let mask = mask(call.method, facts);
    let is_merged = call.method == Method::PATCH
        && facts.has("merge")
        && mask.as_ref().is_none_or(|it| it.kind == MaskKind::Removed);
    let body = if is_merged {
        Body::MergePatch
    } else {
        Body::Whole
    };
    let mut read = read(call, facts, call.url.path());
    // A field that the default view hides would be taken for empty, and replaced.
    let views = (facts.all("view")).filter(|it| Place::Query(name_of(it)).get(call).is_none());
    read.query.extend(views.map(str::to_owned));
    Ok(Editing {
        read_parameters: facts.all("read").collect(),
        wrapper: facts.get("in"),
        copied: facts.all("copy").collect(),
        mask,
        ..Editing::new(read, writes::guards(facts), body)
    })
}

/// The PATCH of a method that is not known has the usual mask, unless its service merges.
pub(super) fn mask(method: &Method, facts: &Facts) -> Option<Mask> {
    let is_usual = method == Method::PATCH && !facts.is_known() && !facts.has("merge");
    let (place, kind) = match facts.get("mask").or(is_usual.then_some("")) {
        Some("") => ("?updateMask", MaskKind::Changed),
        Some(place) if place.ends_with(".fieldPaths") => (place, MaskKind::DocumentFields),
        Some(place) => (place, MaskKind::Changed),
        None => (facts.get("clears")?, MaskKind::Removed),
    };
    Some(Mask {
        prefix: facts.get("maskPrefix").unwrap_or_default(),
        nested: facts.all("path").collect(),
        ..Mask::new(place, kind)
    })
}

/// A GET of `path`, with those of the write's parameters that it takes.
pub(super) fn read(call: &Call<'_>, facts: &Facts, path: &str) -> ReadRequest {
    let is_kept = |pair: &&str| {
        let name = text::camel_case(name_of(pair));
        let is_chooser = match facts.is_known() {
            true => (facts.all("read").chain(facts.all("both"))).any(|it| it == name),
            false => CHOOSERS.contains(&&*name) || name == "view" || name.ends_with("View"),
        };
        is_chooser || CREDENTIALS.contains(&name_of(pair))
    };
    ReadRequest::get(path, call.pairs().filter(is_kept))
}
