//! Serves lists, a page at a time.

use serde_json::{Value, json};

use super::filter::ODataFilter;
use super::id::{GROUP, Id};
use super::render::Renderer;
use super::request::{ArmRequest, Listing};
use super::{built_in, key_vault};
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
    let filter = ODataFilter::parse(&request.http.query("$filter").unwrap_or_default())
        .map_err(Rejection::Unsupported)?;
    let tail = id.tail().unwrap_or_default().to_lowercase();
    let subscription = id
        .subscription()
        .map(|it| format!("/subscriptions/{it}"))
        .unwrap_or_default();
    let (root, kind) = match listing {
        Listing::Collection => (format!("{}/{tail}", id.key()), None),
        Listing::Resources => (id.key(), filter.wanted("resourceType").map(str::to_owned)),
        Listing::OfType | Listing::RoleAssignments => {
            (subscription, Some(format!("{}/{tail}", id.name())))
        }
        Listing::DeletedVaults => (subscription, Some(key_vault::VAULT.to_owned())),
    };
    let root = root.to_lowercase();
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
        is_member
            && key_vault::is_deleted(resource) == (listing == Listing::DeletedVaults)
            && (listing != Listing::RoleAssignments || applies(key, &id.key(), &filter))
    };
    let render = |resource| match listing {
        Listing::DeletedVaults => key_vault::render_deleted(resource, view),
        _ => renderer.resource(resource),
    };
    let members = (view.below_after(&root, &after))
        .filter(|(key, it)| is_listed(key, it))
        .map(|(key, it)| (key, render(it)))
        .filter(|(_, item)| listing == Listing::DeletedVaults || filter.accepts(item));
    let mut page = Page::take(
        members,
        request.settings.items_per_page(request.http.query("$top")),
    );
    if page.next.is_none()
        && kind.is_some_and(|it| it.eq_ignore_ascii_case(built_in::ROLE_DEFINITION))
    {
        page.items.extend(
            built_in::roles(id)
                .into_iter()
                .filter(|it| filter.accepts(it)),
        );
    }
    Ok(response::ok(&without_nulls(&json!({
        "value": Value::from(page.items),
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

/// Whether a list at one scope has an assignment: one that it inherits, or one at or below it.
fn applies(assignment: &str, list: &str, filter: &ODataFilter) -> bool {
    let scope = |key: &str| format!("{}/", key.rsplit_once("/providers/").unwrap_or_default().0);
    let (own, asked) = (scope(assignment), scope(list));
    asked.starts_with(&own) || (!filter.is_at_scope && own.starts_with(&asked))
}
