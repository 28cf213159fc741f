//! The forms in which APIs name a list's next page. A list is whole, or it is an error.

use super::*;

const NETWORKS: &str = "https://compute.googleapis.com/compute/v1/projects/p/global/networks";
const THINGS: &str = "https://example.com/things";

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn each_form_of_a_next_page_is_asked_for_as_its_api_wants() {
    let members = "https://compute.googleapis.com/compute/v1/projects/p/zones/z/instanceGroups/g/listInstances";
    let services = "https://us-east1-run.googleapis.com/apis/serving.knative.dev/v1/namespaces/p/services";
    let search = "https://s.search.windows.net/indexes/i/docs/search?api-version=1";
    let states = arm("Microsoft.PolicyInsights/policyStates/latest/queryResults");
    let graph = "https://management.azure.com/providers/Microsoft.ResourceGraph/resources?api-version=1";
    let table = "https://a.table.core.windows.net/t()";
    let none = Value::Null;
    let cases = [
        ("POST", members, json!({"a": 1}), ok(json!({"items": [1], "nextPageToken": "t"})),
            format!("POST {members}?pageToken=t"), json!({"a": 1})),
        ("GET", services, none.clone(), ok(json!({"items": [1], "metadata": {"continue": "t"}})),
            format!("GET {services}?continue=t"), none.clone()),
        ("POST", search, json!({"a": 1}), ok(json!({"value": [1], "@odata.nextLink": search, "@search.nextPageParameters": {"skip": 1}})),
            format!("POST {search}"), json!({"skip": 1})),
        ("POST", &states, none.clone(), ok(json!({"value": [1], "@odata.nextLink": format!("{states}&t=1")})),
            format!("POST {states}&t=1"), none.clone()),
        ("POST", graph, json!({"options": {"$skip": 5}}), ok(json!({"data": [1], "$skipToken": "t"})),
            format!("POST {graph}"), json!({"options": {"$skipToken": "t"}})),
        ("GET", &format!("{table}?NextRowKey=r"), none.clone(), ok(json!({"value": [1]})).header("x-ms-continuation-nextpartitionkey", "p"),
            format!("GET {table}?NextPartitionKey=p"), none.clone()),
        ("GET", THINGS, none.clone(), ok(json!({"things": [1], "link": [{"relation": "next", "url": "/things?p=2"}]})),
            format!("GET {THINGS}?p=2"), none.clone()),
    ];
    for (method, url, body, first, next, next_body) in cases {
        for stack in scripts([first, ok(json!({"items": [2]}))]) {
            let (items, error) = stack.list(request(method, url, body.clone())).await;
            assert!(items == [1, 2] && error.is_none(), "{url}: {items:?} {error:?}");
            assert_eq!(sent(&stack.network, 1), (next.clone(), next_body.clone()));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_link_that_refuses_a_get_gets_the_post_only_if_it_is_the_same_action() {
    let url = arm("A.B/c/d/listThings");
    let elsewhere = arm("A.B/c/d/restart");
    for (link, methods) in [
        (format!("{url}&t=1"), "POST GET POST"),
        (elsewhere, "POST GET"),
    ] {
        let first = ok(json!({"value": [1], "nextLink": link}));
        for stack in scripts([first, reply(405), ok(json!({"value": [2]}))]) {
            let (_, error) = stack.list(bare("POST", &url)).await;
            assert_eq!(stack.network.methods(), methods);
            assert_eq!(error.is_none(), methods.ends_with("POST"));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_filter_of_fields_does_not_hide_the_next_page() {
    for stack in scripts([ok(json!({"items": [1]}))]) {
        stack
            .list(bare("GET", &format!("{NETWORKS}?fields=items(name)")))
            .await;
        let filter = "items%28name%29%2CnextPageToken%2Cwarning";
        assert_eq!(
            sent(&stack.network, 0).0,
            format!("GET {NETWORKS}?fields={filter}")
        );

        let unknown = "https://new.googleapis.com/v1/things?fields=things(name,nextPageToken,id)";
        let (_, error) = stack.list(bare("GET", unknown)).await;
        assert_eq!(error.unwrap().kind(), ErrorKind::Usage);
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn any_sign_of_a_page_that_cannot_be_had_is_an_error() {
    let queries = "https://bigquery.googleapis.com/bigquery/v2/projects/p/queries";
    let developers = "https://apigee.googleapis.com/v1/organizations/o/developers?count=1";
    for (method, url, page) in [
        ("GET", THINGS, ok(json!({"things": [1], "meta": {"paging": {"nextToken": "t"}}}))),
        ("GET", THINGS, ok(json!({"things": [1], "next": {"href": "/2"}}))),
        ("GET", THINGS, ok(json!({"things": [1], "has_more": true}))),
        ("GET", THINGS, ok(json!({"things": [1], "nextOffset": 1}))),
        ("GET", THINGS, ok(json!({"things": [1]})).header("next-token", "t")),
        ("GET", developers, ok(json!({"developer": [1]}))),
        ("GET", &format!("{queries}/j"), ok(json!({"jobComplete": false}))),
        ("POST", queries, ok(json!({"jobComplete": true, "rows": [1], "pageToken": "t"}))),
    ] {
        for stack in scripts([page.clone()]) {
            let (_, error) = stack.list(bare(method, url)).await;
            assert_eq!(error.map(|it| it.kind()), Some(ErrorKind::Protocol), "{page:?}");
            assert_eq!(stack.network.methods(), method);
        }
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn what_only_looks_like_items_or_like_a_next_page_is_neither() {
    let search = "https://retail.googleapis.com/v2/projects/p/locations/l/catalogs/c/servingConfigs/s:search";
    for (method, url, page, count) in [
        ("POST", search, json!({"appliedControls": ["control"]}), 0),
        ("GET", THINGS, json!({"things": [{"next": "x"}], "nextSyncToken": "t", "nextRunTime": "t", "hasMore": false}), 1),
    ] {
        for stack in scripts([ok(page.clone())]) {
            let (items, error) = stack.list(bare(method, url)).await;
            assert!(items.len() == count && error.is_none(), "{items:?} {error:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_server_that_ignores_the_token_gives_no_item_twice() {
    for stack in scripts([ok(json!({"things": [1, 2], "nextPageToken": "t"}))]) {
        let (items, error) = stack.list(bare("GET", THINGS)).await;
        assert_eq!(
            (items.len(), error.unwrap().kind()),
            (2, ErrorKind::Protocol)
        );
    }
}
