//! Serves reads and polls.

use std::borrow::Cow;

use http::StatusCode;
use serde_json::{Value, json};

use super::id::Id;
use super::render::Renderer;
use super::request::{ArmRequest, Route};
use super::{built_in, errors, key_vault, keys, list, machines, operation, providers, table};
use crate::error::{CloudError, Rejection};
use crate::store::{Resource, View};
use crate::wire::Response;
use crate::{json, response};

pub(super) fn read(
    request: &ArmRequest<'_>,
    renderer: Renderer<'_>,
) -> Result<Response, Rejection> {
    let (id, view) = (&request.id, renderer.view);
    Ok(match request.route {
        Route::Poll(which, number) => {
            // Operations of every fake share one numbering, and only ARM keys start with a slash.
            let own = view
                .operation(number)
                .filter(|it| it.target().key.starts_with('/'));
            operation::poll(
                request,
                which,
                own.ok_or_else(|| errors::not_found(id))?,
                renderer,
            )
        }
        Route::GetProvider => response::ok(&providers::render(id, view)),
        Route::GetDeletedVault => {
            let vault = renderer.fake.vault_names.find_deleted(id, view)?;
            response::ok(&key_vault::render_deleted(vault, view))
        }
        Route::List(listing) => {
            check_parents(id, view)?;
            if id.is_resource() && table::must_be_created(&id.without_tail()) {
                find(id, view)?;
            }
            list::list(request, listing, renderer)?
        }
        Route::Head => response::empty(match find(id, view) {
            Ok(_) => StatusCode::NO_CONTENT,
            Err(error) => error.status,
        }),
        Route::InstanceView => response::ok(&machines::instance_view(&*find(id, view)?)),
        Route::Query => find(id, view).map(|_| response::ok(&json!({})))?,
        Route::ListKeys => response::ok(&keys::list(id, &*find(id, view)?, view)),
        Route::CheckName => response::ok(&check_name(request, view)),
        Route::GetSubscription => response::ok(&built_in::subscription(id)),
        Route::ListLocations => response::ok(&built_in::locations(id)),
        _ => match built_in::roles(id)
            .iter()
            .find(|it| id.is(built_in::ROLE_DEFINITION) && it["name"] == id.name())
        {
            Some(role) => response::ok(role),
            None => get(request, &*find(id, view)?, renderer),
        },
    })
}

fn get(request: &ArmRequest<'_>, resource: &Resource, renderer: Renderer<'_>) -> Response {
    let mut body = renderer.resource(resource);
    let expand = request.http.query("$expand").unwrap_or_default();
    if request.id.is(machines::MACHINE) && expand.eq_ignore_ascii_case("instanceView") {
        json::set(
            &mut body,
            &["properties", "instanceView"],
            machines::instance_view(resource),
        );
    }
    renderer.response(resource, &body)
}

/// Whether a resource of the provider has the name, in any subscription. A deleted vault does.
fn check_name(request: &ArmRequest<'_>, view: View<'_>) -> Value {
    let name = request.body["name"].as_str().unwrap_or_default();
    let path = request.id.path_from_provider();
    let namespace = path.first().map_or("", String::as_str);
    // The request's type may have a namespace, and may be a singular, as in `Site`.
    let kind = request.body["type"]
        .as_str()
        .unwrap_or_default()
        .to_lowercase();
    let word = kind.rsplit('/').next().unwrap_or_default();
    let (start, end) = (
        format!("/providers/{namespace}/{word}"),
        format!("/{}", name.to_lowercase()),
    );
    let holds_name = |key: &str| {
        let rest = key
            .rsplit_once(&start)
            .and_then(|(_, rest)| rest.strip_suffix(&end));
        rest.is_some_and(|it| !it.contains('/'))
    };
    if view.below("/subscriptions").any(|(key, _)| holds_name(key)) {
        let message = format!("The name '{name}' is already in use.");
        return json!({"nameAvailable": false, "reason": "AlreadyExists", "message": message});
    }
    json!({"nameAvailable": true})
}

fn find<'a>(id: &Id, view: View<'a>) -> Result<Cow<'a, Resource>, CloudError> {
    check_parents(id, view)?;
    existing(id, view).ok_or_else(|| errors::not_found(id))
}

/// The resource, which may be a singleton that nobody has written yet.
pub(super) fn existing<'a>(id: &Id, view: View<'a>) -> Option<Cow<'a, Resource>> {
    let singleton = || {
        table::is_singleton(&id.without_tail()).then(|| Cow::Owned(view.unwritten(id.to_string())))
    };
    visible(id, view).map(Cow::Borrowed).or_else(singleton)
}

/// The resource, unless it is absent or is a deleted key vault.
fn visible<'a>(id: &Id, view: View<'a>) -> Option<&'a Resource> {
    view.get(&id.key()).filter(|it| !key_vault::is_deleted(it))
}

pub(super) fn check_parents(id: &Id, view: View<'_>) -> Result<(), CloudError> {
    let missing = id
        .ancestors()
        .find(|parent| visible(parent, view).is_none());
    missing.map_or(Ok(()), |parent| Err(errors::parent_not_found(&parent)))
}
