//! Lists.

use cloud_settle_tests::script::{Tail, refusal};
use cloud_settle_tests::secs;

use super::*;

const SHARES: &str = "https://file.googleapis.com/v1/projects/p/locations/-/instances";
const COMPUTE: &str = "https://compute.googleapis.com/compute/v1/projects/p";

fn page(items: Value, next: &str) -> Reply {
    ok(json!({"value": items, "nextLink": next}))
}

#[tokio::test(start_paused = true)]
async fn every_item_comes_once_under_chaos() {
    for (cloud, stack) in clouds() {
        for n in 0..20 {
            cloud.arm().has(&arm(&format!("A.B/things/{n}")), json!({}));
            cloud.gcp().has(
                &SHARES.replace("-/instances", &format!("l{n}/instances/s")),
                json!({}),
            );
            cloud
                .gcp()
                .has(&format!("{COMPUTE}/zones/us-east{n}-b/disks/d"), json!({}));
        }
        cloud.page_size(3).chaos(0.3);
        for url in [
            &*arm("A.B/things"),
            SHARES,
            &format!("{COMPUTE}/aggregated/disks"),
        ] {
            let (items, error) = stack.list(bare("GET", url).deadline(secs(3600))).await;

            assert!(error.is_none(), "{error:?}");
            let distinct: std::collections::HashSet<_> = items.iter().collect();
            assert_eq!((items.len(), distinct.len()), (20, 20));
        }
        assert!(cloud.ledger().faults() > 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_partial_list_gives_its_items_and_then_an_error() {
    for (cloud, stack) in clouds() {
        for zone in ["us-east1-b", "us-west1-a"] {
            cloud.gcp().has(
                &SHARES.replace("-/instances", &format!("{zone}/instances/s")),
                json!({}),
            );
            cloud
                .gcp()
                .has(&format!("{COMPUTE}/zones/{zone}/disks/d"), json!({}));
        }
        cloud.gcp().cannot_reach(["us-west1-a"]);
        for url in [SHARES, &format!("{COMPUTE}/aggregated/disks")] {
            let (items, error) = stack.list(bare("GET", url)).await;

            let error = error.unwrap();
            assert_eq!((items.len(), error.class()), (1, Some(Class::Unavailable)));
            assert!(
                matches!(error.unreachable_locations().collect::<Vec<_>>()[..], [only] if only.ends_with("us-west1-a"))
            );
            assert!(error.to_string().contains("us-west1-a"), "{error}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_link_is_followed_past_an_empty_page() {
    let link = "https://example.com/things?page=2";
    #[rustfmt::skip]
    let cases = [
        (page(json!([]), link), link),
        (ok(json!({"value": [], "@odata.nextLink": link})), link),
        (ok(json!({"items": [], "@nextLink": "/things?page=2"})), link),
        (ok(json!([])).header("link", r#"</a>; rel="prev", </things?page=2>; rel="next""#), link),
        (page(json!([]), "").header("x-ms-continuationtoken", "t"), "https://example.com/things?size=1&continuationToken=t"),
        (ok(json!({"nextPageToken": "a&b=c #/+"})), "https://example.com/things?size=1&pageToken=a%26b%3Dc+%23%2F%2B"),
    ];
    for (first, next) in cases {
        for stack in scripts([
            first,
            ok(json!({"things": [1], "nextLink": null, "nextPageToken": ""})),
        ]) {
            let (items, error) = stack
                .list(bare("GET", "https://example.com/things?size=1"))
                .await;
            assert_eq!((items, error.is_none()), (vec![json!(1)], true));
            assert_eq!(sent(&stack.network, 1).0, format!("GET {next}"));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_post_gets_its_token_in_its_body_and_is_sent_again_if_lost() {
    let url = "https://logging.googleapis.com/v2/entries:list";
    let replies = [
        ok(json!({"entries": [1], "nextPageToken": "t"})),
        Reply::Lost,
        ok(json!({"entries": [2]})),
    ];
    for stack in scripts(replies) {
        let (items, _) = stack
            .list(request("POST", url, json!({"filter": "f"})))
            .await;

        assert_eq!(items, [1, 2]);
        assert_eq!(
            sent(&stack.network, 2),
            (
                format!("POST {url}"),
                json!({"filter": "f", "pageToken": "t"})
            )
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_damaged_page_is_read_again_by_itself() {
    let cut_off = reply(200).text(r#"{"value": [2"#).then(Tail::Reset);
    let replies = [
        page(json!([1]), "/next"),
        cut_off,
        reply(200).text("<html>"),
        page(json!([2]), ""),
    ];
    for stack in scripts(replies) {
        let (items, _) = stack
            .list(bare(
                "GET",
                "https://v.vault.azure.net/secrets?api-version=7.4",
            ))
            .await;

        assert_eq!(items, [1, 2]);
        assert!(
            stack.network.seen()[1..]
                .iter()
                .all(|it| it.url.ends_with("/next?api-version=7.4"))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_that_cannot_be_finished_ends_in_an_error() {
    #[rustfmt::skip]
    let cases = [
        (page(json!([2]), "https://elsewhere.example.com/next"), 2, ErrorKind::Protocol),
        (page(json!([2]), "/next"), 2, ErrorKind::Protocol),
        (page(json!([2]), &arm("A.B/things")), 2, ErrorKind::Protocol),
        (ok(json!({"value": [2], "nextLink": 7})), 2, ErrorKind::Protocol),
        (ok(json!({"value": [2], "continuationToken": "t"})), 2, ErrorKind::Protocol),
        (page(json!([2]), "").header("x-ms-continuation", "t"), 2, ErrorKind::Protocol),
        (ok(json!({"value": [2], "warning": {"code": "PARTIAL_SUCCESS"}})), 2, ErrorKind::Failed),
        (ok(json!({"name": "a resource", "disks": [2]})), 1, ErrorKind::Protocol),
        (ok(json!({"rows": [2], "columns": [2]})), 1, ErrorKind::Protocol),
        (ok(json!({"value": "text"})), 1, ErrorKind::Protocol),
        (reply(200), 1, ErrorKind::Protocol),
        (refusal(404, "NotFound", ""), 1, ErrorKind::Failed),
    ];
    for (second, count, kind) in cases {
        for stack in scripts([page(json!([1]), "/next"), second.clone()]) {
            let (items, error) = stack.list(bare("GET", &arm("A.B/things"))).await;

            assert_eq!(
                (items.len(), error.map(|it| it.kind())),
                (count, Some(kind)),
                "{second:?}"
            );
            assert_eq!(stack.network.methods(), "GET GET");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_cycle_of_many_pages_is_found() {
    let script = Script::from_fn(|n, _| page(json!([]), &format!("/{}", n % 1100)));
    let (_, error) = Stack::new(Front::Tower, script)
        .list(bare("GET", "https://example.com/things"))
        .await;
    assert_eq!(error.unwrap().kind(), ErrorKind::Protocol);
}

#[tokio::test(start_paused = true)]
async fn a_page_is_read_only_when_it_is_needed_and_within_the_one_deadline() {
    let script = Script::from_fn(|n, _| page(json!([n, n]), &format!("/{n}")));
    let client = client(Settle::new().deadline(secs(60)), script.clone());
    let mut list = client.get(arm("A.B/things")).list::<u32>();

    assert_eq!(list.by_ref().take(4).count().await, 4);
    assert_eq!((script.seen().len(), list.report().outcome()), (2, None));
    tokio::time::sleep(secs(60)).await;
    assert_eq!(ending(list.next().await.unwrap()).0, ErrorKind::TimedOut);
    assert!(list.next().await.is_none());
}

#[tokio::test(start_paused = true)]
async fn the_items_can_be_named_and_must_be_of_the_type() {
    let script = Script::new([ok(json!({"columns": ["a"], "data": {"rows": [1, 2]}}))]);
    let client = client(Settle::new(), script);
    let list = |field| {
        client
            .get(arm("A.B/things"))
            .list::<u32>()
            .items_at(field)
            .into_vec()
    };

    assert_eq!(
        tokio::spawn(list("data.rows")).await.unwrap().unwrap(),
        [1, 2]
    );
    assert_eq!(ending(list("columns").await).0, ErrorKind::Protocol);
    assert_eq!(ending(list("mistyped").await).0, ErrorKind::Protocol);
}

#[tokio::test(start_paused = true)]
async fn a_wrong_name_for_items_that_are_nested_is_not_an_empty_list() {
    let rows = json!({"data": {"rows": [1]}});
    for (field, page, is_empty) in [
        ("data.mistyped", rows, false),
        ("data.rows", json!({"data": {}}), true),
        ("rows", json!({"schema": {"fields": [1]}}), true),
    ] {
        let client = client(Settle::new(), Script::new([ok(page)]));
        let list = client.get(arm("A.B/things")).list::<u32>();
        let items = list.items_at(field).into_vec().await;
        assert_eq!(items.ok(), is_empty.then(Vec::new));
    }
}

#[tokio::test(start_paused = true)]
async fn an_error_beside_the_items_makes_the_list_partial() {
    for (error, class) in [
        (
            json!({"code": "Partial", "message": "Cut short."}),
            Some(Class::Unavailable),
        ),
        (json!({"code": 0}), None),
        (json!(null), None),
    ] {
        for stack in scripts([ok(json!({"value": [1], "error": error}))]) {
            let (items, error) = stack.list(bare("GET", &arm("A.B/things"))).await;
            assert_eq!(
                (items.len(), error.map(|it| it.class().unwrap())),
                (1, class)
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_that_says_it_lacks_a_location_or_is_incomplete_is_not_whole() {
    let url = "https://dataflow.googleapis.com/v1b3/projects/p/jobs:aggregated";
    for stack in scripts([ok(
        json!({"jobs": [{}], "failedLocation": [{"name": "europe-west1"}]}),
    )]) {
        let (items, error) = stack.list(bare("GET", url)).await;
        assert_eq!(items.len(), 1);
        assert!(error.unwrap().unreachable_locations().eq(["europe-west1"]));
    }
    for (is_incomplete, stack) in [true, false].into_iter().flat_map(|it| {
        scripts([ok(json!({"files": [{}], "incompleteSearch": it}))]).map(move |stack| (it, stack))
    }) {
        let (_, error) = stack.list(bare("GET", "https://example.test/files")).await;
        assert_eq!(error.is_some(), is_incomplete);
    }
}
