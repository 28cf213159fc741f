//! The GCP types that are retained after their deletion, and the fields that mark one.

use http::Method;

use crate::catalogue::{Route, service_named, services_with_undelete};
use crate::http::Call;
use crate::model::{Marker, MarkerPlace, Settings};
use crate::readiness::retention::{RecordPlace, RecordRequest, Restore, Retention};

const MARKED: Retention = Retention {
    evidence: "the discovery documents",
    ..Retention::MARKED
};

/// What the catalogue does not say: which types can be purged, and which are kept but have no
/// undelete.
#[rustfmt::skip]
static ROWS: [Retention; 3] = [
    Retention { paths: &["supporteventsubscriptions/*"], purge: Ok(RecordRequest(Method::POST, ":expunge")), ..MARKED },
    Retention { paths: &["scimtenants/*"], purge: Ok(RecordRequest(Method::DELETE, "?hardDelete=true")), ..MARKED },
    Retention {
        paths: &[
            "secrets/*/versions/*", "transferjobs/*", "sites/*/versions/*", "scimtenants/*/tokens/*",
            "collaborativeprojects/*/memories/*",
        ],
        ..MARKED
    },
];

pub(super) fn of(call: &Call<'_>, settings: &Settings) -> Option<Retention> {
    let (row, route) = (
        Retention::find(&ROWS, call.resource_path()),
        Route::of(call, settings),
    );
    // A test server or a proxy may stand for any service.
    let is_named =
        service_named(route.service).is_some() || call.host().ends_with(".googleapis.com");
    let undelete = match is_named {
        true => undelete(route),
        false => services_with_undelete().find_map(|it| undelete(route.in_service(it))),
    };
    let Some((suffix, record)) = undelete else {
        return row;
    };
    Some(Retention {
        record,
        restore: Ok(Restore::Action(RecordRequest(Method::POST, suffix))),
        ..row.unwrap_or(MARKED)
    })
}

/// What the resource's undelete adds to its path, and where a deleted one shows.
fn undelete(resource: Route<'_>) -> Option<(&'static str, RecordPlace)> {
    let suffixes = [":undelete", ":restore", "/restore", "/undelete"];
    suffixes.into_iter().find_map(|suffix| {
        let path = format!("{}{suffix}", resource.resource().trim_end_matches('/'));
        let facts = resource.to(&Method::POST, &path).facts();
        let record = match facts.get("needs") {
            Some(version) => RecordPlace::Versioned(version),
            None if facts.has("marked") => RecordPlace::Marked,
            None if facts.has("unread") => RecordPlace::Unreadable,
            None => RecordPlace::Hidden,
        };
        facts.has("undelete").then_some((suffix, record))
    })
}

/// All are top-level fields: a Compute image that is merely deprecated has
/// `deprecated.state: DELETED`.
pub(super) fn markers() -> Vec<Marker> {
    let states = ["DELETE_REQUESTED", "DELETED", "SOFT_DELETED", "DESTROYED"];
    let markers = [
        Marker::new("lifecycleState").values(["DELETE_REQUESTED"]),
        Marker::new("state").values(states),
        (Marker::new("state").values(["DESTROY_SCHEDULED"])).purge_at("destroyTime"),
        Marker::new("scheduledDestroyTime").purge_at("scheduledDestroyTime"),
        (Marker::new("status").values(["DELETED"])).found_in(MarkerPlace::ReadOfListedType),
        Marker::new("deleted").values(["true"]),
        Marker::new("deleteTime").found_in(MarkerPlace::ReadOfListedType),
        Marker::new("deleteTime").beside_a_purge_date(),
        Marker::new("softDeleteTime").purge_at("hardDeleteTime"),
    ];
    let dated = |marker: Marker| marker.purge_at("purgeTime").purge_at("expireTime");
    markers.into_iter().map(dated).collect()
}
