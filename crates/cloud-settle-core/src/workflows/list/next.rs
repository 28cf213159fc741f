//! The request for a list's next page.

use http::Method;
use http::header::LINK;
use serde_json::Value;

use super::signs;
use crate::call::Failure;
use crate::clouds::paging::Paging;
use crate::http::{Link, Place, ProtocolError, Response, json};
use crate::workflows::target::protocol;
use crate::workflows::{Request, WorkflowTarget};

/// The fields that hold the next page's URL.
const LINKS: [&str; 4] = ["nextLink", "@odata.nextLink", "odata.nextLink", "@nextLink"];

/// The fields that hold a token, and the parameter or the body's field that sends it back.
const TOKENS: [(&str, &str, &str); 5] = [
    ("nextPageToken", "pageToken", "pageToken"),
    ("next_page_token", "page_token", "page_token"),
    // BigQuery's rows and Cloud Run's first version (google-api-python-client 2.204.1).
    ("pageToken", "pageToken", "pageToken"),
    ("metadata.continue", "continue", "continue"),
    // Resource Graph (azure-mgmt-resourcegraph 8.0.1).
    ("$skipToken", "$skipToken", "options.$skipToken"),
];

/// The header in which Azure DevOps gives its token (azure-devops 7.1.0b4).
const TOKEN_HEADER: &str = "x-ms-continuationtoken";
/// Table storage gives these after `x-ms-continuation-`, and takes them as parameters
/// (azure-data-tables 12.7.0).
const TABLE_KEYS: [&str; 3] = ["NextPartitionKey", "NextRowKey", "NextTableName"];
/// The body that AI Search wants at its link (azure-search-documents 12.1.0).
const NEXT_BODY: &str = "@search.nextPageParameters";

const UNUSABLE: &str = "the list names no usable next page";
pub(super) const UNKNOWN_FORM: &str =
    "the list goes on, but in a way that is not known, so it is incomplete";

/// `None` after the last page. `last` is the request that got this page, and `rest` is the page
/// without its items.
pub(super) fn request(
    target: &WorkflowTarget<'_>,
    paging: &Paging,
    last: &Request,
    response: &Response,
    rest: &Value,
) -> Result<Option<Request>, Box<Failure>> {
    let text_of = |name: &str| match json::field(rest, name).or(json::at(rest, name)) {
        Some(Value::String(text)) => Ok(Some(&**text).filter(|it| !it.trim().is_empty())),
        Some(_) => Err(protocol(UNUSABLE)),
        None => Ok(None),
    };
    if let Some((name, place)) = &paging.token
        && let Some(token) = text_of(name)?
    {
        let place = place.as_ref().ok_or_else(|| protocol(UNKNOWN_FORM))?;
        return with_token(last.clone(), place, token).map(Some);
    }
    for name in LINKS {
        if let Some(link) = text_of(name)? {
            let body = json::field(rest, NEXT_BODY).filter(|_| last.method == Method::POST);
            let is_post = paging.posts_to_links || body.is_some();
            let mut next = follow(
                target,
                last,
                if is_post { Method::POST } else { Method::GET },
                link,
            )?;
            // A server must not be able to aim a POST at another action.
            if is_post && !is_same_action(&next, last) {
                return Err(protocol(UNUSABLE));
            }
            body.inspect(|it| next.set_json(it));
            return Ok(Some(next));
        }
    }
    let place = |parameter, in_body: &'static str| match last.body.is_empty() {
        true => Place::Query(parameter),
        false => Place::Body(in_body.into()),
    };
    for (name, parameter, in_body) in TOKENS {
        if let Some(token) = text_of(name)? {
            return with_token(without_offset(last), &place(parameter, in_body), token).map(Some);
        }
    }
    if let Some(token) = response.header(TOKEN_HEADER).filter(|it| !it.is_empty()) {
        let place = place("continuationToken", "continuationToken");
        return with_token(last.clone(), &place, token).map(Some);
    }
    if let Some(next) = with_table_keys(last, response) {
        return Ok(Some(next));
    }
    match link_header(response).or_else(|| link_in_list(rest)) {
        Some(link) => follow(target, last, Method::GET, link).map(Some),
        None if signs::tells_of_more(response, rest) => Err(protocol(UNKNOWN_FORM)),
        None => Ok(None),
    }
}

fn follow(
    target: &WorkflowTarget<'_>,
    last: &Request,
    method: Method,
    link: &str,
) -> Result<Request, Box<Failure>> {
    let url = Link::check(&last.call(), &target.cx.settings.trusted, link)
        // The last page may have come from another origin, which is trusted.
        .or_else(|_| Link::check(target.call(), &[], link));
    let url = url.map_err(|error| match error {
        ProtocolError::ForeignOrigin => {
            protocol("the next page is on an origin that is not trusted")
        }
        _ => protocol(UNUSABLE),
    })?;
    let mut next = Request::beside(target.call(), method, url);
    target.call().add_api_version_to(&mut next.url);
    Ok(next)
}

/// Whether a link leads to the action of `own`, or to a numbered page under it. AI Search spells one
/// action as `search` and as `search.post.search`.
pub(super) fn is_same_action(link: &Request, own: &Request) -> bool {
    let (link, own) = (
        link.url.path().to_lowercase(),
        own.url.path().to_lowercase(),
    );
    let page = link
        .strip_prefix(&own)
        .and_then(|it| it.strip_prefix("/page/"));
    page.is_some_and(|it| it.parse::<u64>().is_ok())
        || link.rsplit(['/', '.']).next() == own.rsplit(['/', '.']).next()
}

fn with_token(mut next: Request, place: &Place, token: &str) -> Result<Request, Box<Failure>> {
    let is_set = place.set(&mut next, &token.into()).is_some();
    match is_set && http::Uri::try_from(next.url.as_str()).is_ok() {
        true => Ok(next),
        false => Err(protocol(UNUSABLE)),
    }
}

/// Resource Graph lets the caller's `$skip` override a token, and would then repeat items.
fn without_offset(last: &Request) -> Request {
    let mut next = last.clone();
    next.remove_parameter("$skip");
    if let Ok(mut body) = serde_json::from_slice::<Value>(&last.body)
        && let Some(Value::Object(options)) = body.get_mut("options")
        && options.remove("$skip").is_some()
    {
        next.set_json(&body);
    }
    next
}

fn with_table_keys(last: &Request, response: &Response) -> Option<Request> {
    let value = |name| response.header(format!("x-ms-continuation-{name}"));
    let values = TABLE_KEYS.map(|name| value(name).filter(|it| !it.is_empty()));
    values.iter().flatten().next()?;
    let mut next = last.clone();
    for (name, value) in TABLE_KEYS.into_iter().zip(values) {
        match value {
            Some(value) => next.set_parameter(name, value),
            None => next.remove_parameter(name),
        }
    }
    Some(next)
}

/// The URL in a list of links, as a FHIR bundle has them.
fn link_in_list(page: &Value) -> Option<&str> {
    let mut links = ["link", "links"]
        .into_iter()
        .flat_map(|it| json::items(page, it));
    let next = links.find(|it| it["relation"] == "next" || it["rel"] == "next")?;
    Some(
        json::text(next, "url")
            .or(json::text(next, "href"))
            .unwrap_or_default(),
    )
}

/// The URL of `Link: <…>; rel="next"`.
fn link_header(response: &Response) -> Option<&str> {
    let headers = response.head.headers.get_all(LINK).into_iter();
    let links = headers
        .filter_map(|it| it.to_str().ok())
        .flat_map(|it| it.split('<'));
    let is_next = |parameters: &str| {
        (parameters.split([';', ','])).any(|it| matches!(it.trim(), "rel=next" | r#"rel="next""#))
    };
    let (link, _) = links
        .filter_map(|it| it.split_once('>'))
        .find(|it| is_next(it.1))?;
    Some(link)
}
