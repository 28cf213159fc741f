//! What the clouds' tables make of a response, where no caller can see it.

use std::time::SystemTime;

use http::{HeaderMap, Method, StatusCode};
use serde_json::{Value, json};

use crate::classify::Symptom;
use crate::http::{Call, Payload, Response};
use crate::model::{Cloud, MarkerPlace, Options, Settings};
use crate::protocols::Context;
use crate::readiness::soft_delete::WORDS;

const VM: &str = "https://management.azure.com/subscriptions/s/providers/N/vms/v?api-version=1";

fn with_context<T>(method: Method, url: &str, test: impl FnOnce(&Context<'_>) -> T) -> T {
    let (url, headers) = (url.parse().unwrap(), HeaderMap::new());
    let call = Call {
        method: &method,
        url: &url,
        headers: &headers,
        body: Payload::Bytes(&[]),
    };
    let (settings, options) = (Settings::new(|| SystemTime::UNIX_EPOCH), Options::default());
    test(&super::context(call, &settings, &options))
}

#[test]
fn a_subdomain_of_graph_is_azure() {
    let cloud = with_context(
        Method::GET,
        "https://canary.graph.microsoft.com/v1.0/me",
        |it| it.cloud,
    );
    assert_eq!(cloud, Cloud::AzureDataPlane);
}

fn response(status: u16, body: &Value) -> Box<Response> {
    Response::empty(StatusCode::from_u16(status).unwrap()).with_body(body.to_string().into())
}

#[rustfmt::skip]
#[test]
fn an_error_has_a_symptom_only_if_a_recent_change_could_explain_it() {
    use Symptom::*;
    for (status, code, message, expected) in [
        (400, "NameUnavailable", "That name is already in use.", Some(NameTaken)),
        (409, "Conflict", "A site with that name already exists.", Some(NameTaken)),
        (409, "MissingSubscriptionRegistration", "", Some(SwitchedOff)),
        (409, "Conflict", "The subscription is not registered to use this provider.", Some(SwitchedOff)),
        (403, "SERVICE_DISABLED", "", Some(SwitchedOff)),
        (404, "ResourceNotFound", "", Some(Missing)),
        (400, "BadRequest", "The widget does not exist.", Some(Missing)),
        (403, "AuthorizationFailed", "", Some(Denied)),
        (400, "BadRequest", "Permission to write on the parent is required.", Some(Denied)),
        (400, "BadRequest", "The folder is not empty.", Some(InUse)),
        (400, "InvalidParameter", "The size must be one of S and M.", None),
        (401, "InvalidAuthenticationToken", "Access denied.", None),
        (404, "InvalidResourceType", "The type was not found.", None),
        (409, "QuotaExceeded", "", None),
        (409, "FlagMustBeSetForRestore", "It has been soft-deleted.", None),
        (200, "VMExtensionProvisioningError", "Permission denied.", None),
    ] {
        let refusal = response(status, &json!({"error": {"code": code, "message": message}}));
        let symptom = with_context(Method::PUT, VM, |cx| cx.classify(&cx.parse_error(&refusal), None).symptom);
        assert_eq!(symptom, expected, "{code} {message}");
    }
}

/// A token stores a protocol by its name, so two with one name would resume each other's calls.
#[test]
fn every_protocol_has_its_own_name() {
    let clouds = [Cloud::Azure, Cloud::Gcp, Cloud::Http].map(super::conventions);
    let protocols = clouds.iter().flat_map(|it| it.protocols());
    let mut names: Vec<_> = protocols.map(|it| it.name()).collect();
    names.sort_unstable();
    assert!(names.windows(2).all(|it| it[0] != it[1]), "{names:?}");
}

/// A read that has none of these words is not parsed.
#[test]
fn every_marker_of_a_read_has_a_word_that_is_searched_for() {
    let has_word = |text: &String| WORDS.iter().any(|it| text.to_lowercase().contains(it));
    let clouds = [Cloud::Azure, Cloud::AzureDataPlane, Cloud::Gcp].map(super::conventions);
    let markers = clouds.iter().flat_map(|it| it.tables().markers.iter());
    for marker in markers {
        let is_of_a_delete = matches!(
            marker.place,
            MarkerPlace::DeleteBody | MarkerPlace::DeleteHeader
        );
        let is_in_values = !marker.values.is_empty() && marker.values.iter().all(has_word);
        assert!(
            is_of_a_delete || is_in_values || has_word(&marker.field),
            "{marker:?}"
        );
    }
}
