//! Serves lists, a page at a time.

use serde_json::{Value, json};

use super::id::{GROUP, Id};
use super::key_vault;
use super::render::Renderer;
use super::request::{ArmRequest, Listing};
use crate::error::{CloudError, Rejection};
use crate::json::without_nulls;
use crate::paging::{self, Page};
use crate::response;
use crate::store::Resource;
use crate::wire::Response;

pub(super) fn list(
    request: &ArmRequest<'_>,
    listing: Listing,
    renderer: Renderer<'_>,
) -> Result<Response, Rejection> {
    let (id, view) = (&request.id, renderer.view);
    let tail = id.tail().unwrap_or_default().to_lowercase();
    let subscription = || format!("/subscriptions/{}", id.subscription().unwrap_or_default());
    let (root, kind) = match listing {
        Listing::Collection => (format!("{}/{tail}", id.key()), None),
        Listing::Resources => (id.key(), None),
        Listing::OfType => (subscription(), Some(format!("{}/{tail}", id.name()))),
        Listing::DeletedVaults => (subscription(), Some(key_vault::VAULT.to_owned())),
    };
    let (root, kind) = (
        root.to_lowercase(),
        kind.or(filtered_type(request, listing)?),
    );
    let after = paging::position(request.http.query("$skiptoken"), &root).ok_or_else(|| {
        CloudError::new(
            400,
            "InvalidSkipToken",
            "The skip token is not one for this list.",
        )
    })?;
    let is_listed = |key: &str, resource: &Resource| {
        let is_member = match listing {
            Listing::Collection => !key[root.len() + 1..].contains('/'),
            _ => Id::parse(key).is_ok_and(|it| is_in_wide_list(&it, kind.as_deref())),
        };
        is_member && key_vault::is_deleted(resource) == (listing == Listing::DeletedVaults)
    };
    let members = view
        .below_after(&root, &after)
        .filter(|(key, it)| is_listed(key, it));
    let page = Page::take(
        members,
        request.settings.items_per_page(request.http.query("$top")),
    );
    let render = |resource: &&Resource| match listing {
        Listing::DeletedVaults => key_vault::render_deleted(resource, view),
        _ => renderer.resource(resource),
    };
    Ok(response::ok(&without_nulls(&json!({
        "value": page.items.iter().map(render).collect::<Value>(),
        "nextLink": page.next.map(|token| request.http.link_with("$skiptoken", &token)),
    }))))
}

/// Whether a list across a group or a subscription has this resource.
fn is_in_wide_list(id: &Id, kind: Option<&str>) -> bool {
    match kind {
        Some(kind) => id.is(kind),
        None => !id.is(GROUP) && !id.is_extension() && id.top().key() == id.key(),
    }
}

/// The type that `$filter` asks for. No other filter is modelled.
fn filtered_type(request: &ArmRequest<'_>, listing: Listing) -> Result<Option<String>, Rejection> {
    let Some(filter) = request.http.query("$filter") else {
        return Ok(None);
    };
    let quoted = filter
        .strip_prefix("resourceType eq '")
        .and_then(|it| it.strip_suffix('\''));
    match quoted.filter(|kind| listing == Listing::Resources && !kind.contains('\'')) {
        None => Err(Rejection::Unsupported(
            "the only $filter that is modelled is resourceType eq '…', on /resources".to_owned(),
        )),
        kind => Ok(kind.map(str::to_owned)),
    }
}
