//! Serves lists of resources and of operations, a page at a time.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::filter::Filter;
use super::name::{Family, Name, is_zone};
use super::render;
use super::request::GcpRequest;
use crate::error::{CloudError, Rejection};
use crate::json::without_nulls;
use crate::paging::{self, Page};
use crate::store::View;

/// An item of a list, with its relative name or that of its operation's target.
type Item<'a> = (&'a str, Value);

pub(super) fn list(
    request: &GcpRequest<'_>,
    unreachable: &BTreeSet<String>,
    view: View<'_>,
) -> Result<Value, Rejection> {
    let (name, query) = (&request.name, |parameter| request.query(parameter));
    let no_locations = BTreeSet::new();
    let spans_locations = name.is_aggregated() || name.location() == Some("-");
    let list = List {
        request,
        filter: Filter::of(request).map_err(Rejection::Unsupported)?,
        unreachable: if spans_locations {
            unreachable
        } else {
            &no_locations
        },
        size: match name.family {
            // GKE's lists have no pages.
            Family::Gke => usize::MAX,
            _ => request
                .settings
                .items_per_page(query("pageSize").or(query("maxResults"))),
        },
        after: paging::position(query("pageToken"), &root(name)).ok_or_else(|| {
            CloudError::new(400, "INVALID_ARGUMENT", "The page token is not valid.")
        })?,
        view,
    };
    // API hub has resources that are called operations, and lists them in a field of another name.
    let page = if name.id() == "operations"
        && matches!(request.method.items, "" | "operations" | "items")
    {
        list.operations()
    } else {
        list.resources()
    };
    Ok(list.body(page))
}

/// The key that every listed resource lies below: the name up to its first wildcard.
fn root(name: &Name) -> String {
    let fixed = (name.segments.iter()).take_while(|it| *it != "-");
    let length = if name.is_aggregated() {
        2
    } else {
        fixed.count()
    };
    format!("{}:{}", name.service, name.segments[..length].join("/"))
}

struct List<'a> {
    request: &'a GcpRequest<'a>,
    filter: Filter,
    unreachable: &'a BTreeSet<String>,
    size: usize,
    /// The position after which the page starts.
    after: String,
    view: View<'a>,
}

impl<'a> List<'a> {
    fn resources(&self) -> Page<Item<'a>> {
        let name = &self.request.name;
        let shows_deleted = self.request.flag("showDeleted");
        // A DNS record set has two ids.
        let ids = if name.id() == "rrsets" { 2 } else { 1 };
        let is_member = |key: &str| {
            let mut outer = key
                .split_once(':')
                .unwrap_or_default()
                .1
                .rsplit('/')
                .skip(ids);
            outer.next() == Some(name.id())
                && (name.is_aggregated() || outer.count() + 1 == name.segments.len())
                && self.is_in_scope(key)
        };
        let members = (self.view.below_after(&root(name), &self.after))
            .filter(|(key, it)| is_member(key) && (shows_deleted || it.retention.is_none()))
            .map(|(key, it)| {
                (
                    key,
                    (&*it.name, render::resource(self.request, it, self.view)),
                )
            });
        self.page(members)
    }

    fn page(&self, entries: impl Iterator<Item = (impl AsRef<str>, Item<'a>)>) -> Page<Item<'a>> {
        Page::take(
            entries.filter(|(_, (_, item))| self.filter.accepts(item)),
            self.size,
        )
    }

    fn operations(&self) -> Page<Item<'a>> {
        let root = root(&self.request.name);
        let last = self
            .after
            .rsplit('/')
            .next()
            .and_then(|id| id.parse::<usize>().ok());
        let operations = (self.view.operations().iter())
            .skip(last.map_or(0, |id| id.saturating_add(1)))
            // A synchronous write shows no operation to the client.
            .filter(|it| !it.plan.timing.is_synchronous() && self.is_in_scope(&it.target().key))
            .map(|it| {
                let shown = render::operation(self.request, it, self.view);
                (format!("{root}/{}", it.id), (&*it.target().name, shown))
            });
        self.page(operations)
    }

    /// Whether a key lies under the list's parent, where `-` matches any id, and can be reached.
    fn is_in_scope(&self, key: &str) -> bool {
        let name = &self.request.name;
        let Some((_, path)) = key
            .split_once(':')
            .filter(|(service, _)| *service == name.service)
        else {
            return false;
        };
        let length = if name.is_aggregated() {
            2
        } else {
            name.segments.len() - 1
        };
        let mut pairs = name.segments[..length].iter().zip(path.split('/'));
        let location = path.split('/').nth(3).unwrap_or_default();
        pairs.all(|(wanted, own)| wanted == "-" || wanted == own)
            && !self.unreachable.contains(location)
    }

    fn body(&self, Page { items, next }: Page<Item<'_>>) -> Value {
        let name = &self.request.name;
        let items_field = match self.request.method.items {
            "" => name.id(),
            field => field,
        };
        let unreachable_field = match name.family {
            Family::Compute => "unreachables",
            Family::Gke => "missingZones",
            _ => "unreachable",
        };
        let unreachable: Vec<_> = (self.unreachable.iter())
            .filter(|_| next.is_none())
            .map(|location| unreachable_name(name, location))
            .collect();
        let items = match items {
            // The real APIs leave out an empty list.
            none if none.is_empty() => Value::Null,
            items if name.is_aggregated() => by_scope(items, name.collection()),
            items => items.into_iter().map(|(_, item)| item).collect(),
        };
        without_nulls(&json!({
            items_field: items,
            unreachable_field: (!unreachable.is_empty()).then_some(unreachable),
            "nextPageToken": next,
        }))
    }
}

fn unreachable_name(list: &Name, location: &str) -> String {
    match list.family {
        Family::Gke => location.to_owned(),
        Family::Compute if is_zone(location) => format!("zones/{location}"),
        Family::Compute => format!("regions/{location}"),
        _ => format!("{}/locations/{location}", list.segments[..2].join("/")),
    }
}

/// Groups an aggregated list's items: `{"zones/us-east1-b": {"instances": […]}}`.
fn by_scope(items: Vec<Item<'_>>, collection: &str) -> Value {
    let mut scopes = Map::new();
    for (name, item) in items {
        let parent = name.rsplitn(3, '/').last().unwrap_or_default();
        let scope = parent.splitn(3, '/').last().unwrap_or_default();
        let scoped = scopes
            .entry(scope)
            .or_insert_with(|| json!({collection: []}));
        if let Some(Value::Array(list)) = scoped.get_mut(collection) {
            list.push(item);
        }
    }
    scopes.into()
}
