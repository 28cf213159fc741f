//! How GCP's lists are paged, as the catalogue says.

use http::HeaderName;

use crate::catalogue::Facts;
use crate::clouds::paging::Paging;
use crate::http::{Place, text};
use crate::protocols::Context;

const USUAL_TOKEN: &str = "nextPageToken";

pub(super) fn paging(cx: &Context<'_>) -> Result<Paging, &'static str> {
    let route = cx.route();
    let facts = route.facts();
    let filters = [
        Place::Query("fields"),
        Place::Query("$fields"),
        Place::Header(HeaderName::from_static("x-goog-fieldmask")),
    ];
    let mut additions = Vec::new();
    for place in filters {
        if let Some(filter) = place.get(&cx.call) {
            additions.extend(widen(&filter, &facts)?.map(|it| (place, it)));
        }
    }
    let page_size = ["count", "rows"].map(|it| cx.call.parameter(it)?.parse().ok());
    let limit = facts.get("limit").and_then(|it| it.parse::<usize>().ok());
    let goes_to = Some(facts.get("page").unwrap_or("?pageToken")).filter(|it| !it.is_empty());
    Ok(Paging {
        items: match facts.get("list") {
            None | Some("?") => None,
            Some("") => Some(route.action().to_owned()),
            Some(field) => Some(field.to_owned()),
        },
        other_lists: facts.all("beside").collect(),
        token: token_field(&facts).map(|it| (it, goes_to.map(Place::parse))),
        limit: limit.map(|most| page_size.into_iter().flatten().next().unwrap_or(most)),
        posts_to_links: false,
        additions,
    })
}

fn token_field(facts: &Facts) -> Option<&'static str> {
    let field = facts.get("next").unwrap_or(USUAL_TOKEN);
    (facts.has("list") && !field.is_empty()).then_some(field)
}

/// A filter of the response's fields, with those added that say whether the list is whole.
fn widen(filter: &str, facts: &Facts) -> Result<Option<String>, &'static str> {
    let mut depth = 0_usize;
    let at_top = filter.split(|c| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        c == ',' && depth == 0
    });
    let at_top: Vec<_> = at_top.map(str::trim).collect();
    let has = |name: &str| {
        at_top
            .iter()
            .any(|it| *it == "*" || text::is_same_name(it, name))
    };
    // Google refuses a filter that names a field which the response lacks.
    if !facts.has("list") && !has(USUAL_TOKEN) {
        return Err("the filter of fields would hide the next page, so add `nextPageToken` to it");
    }
    let needed = token_field(facts).into_iter().chain(facts.all("gap"));
    // Cloud Run's token is inside `metadata`.
    let needed = needed.filter_map(|it| it.split('.').next());
    let missing: Vec<_> = needed.filter(|it| !has(it)).collect();
    Ok((!missing.is_empty()).then(|| format!("{filter},{}", missing.join(","))))
}
