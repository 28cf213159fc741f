use cloud_settle_mock::Transport;
use serde_json::{Value, json};

use crate::client::{GROUP, arm, arm_url, delete, get, wait};
use crate::{CLUSTERS, COMPUTE, cloud, id};

const REDIS: &str = "https://redis.googleapis.com/v1/projects/p/locations";

/// Follows a list to its end.
async fn pages(net: &Transport, first: &str) -> Vec<Value> {
    let mut pages = vec![get(net, first).await.json];
    loop {
        let last = pages.last().unwrap();
        let next = match (last["nextLink"].as_str(), last["nextPageToken"].as_str()) {
            (Some(link), _) => link.to_owned(),
            (_, Some(token)) => format!("{first}&pageToken={token}"),
            _ => return pages,
        };
        pages.push(get(net, &next).await.json);
    }
}

/// The ids of a list's items, with a comma between items and a bar between pages.
async fn names(net: &Transport, first: &str, field: &str) -> String {
    let name = |item: &Value| {
        item["name"]
            .as_str()
            .unwrap()
            .rsplit('/')
            .next()
            .unwrap()
            .to_owned()
    };
    let page =
        |page: &Value| Vec::from_iter(page[field].as_array().unwrap().iter().map(name)).join(",");
    Vec::from_iter(pages(net, first).await.iter().map(page)).join("|")
}

#[tokio::test(start_paused = true)]
async fn arm_lists_a_collection_a_type_and_a_groups_resources() {
    let (cloud, net) = cloud();
    for resource in [
        id("Microsoft.Web/sites/a/slots/child"),
        id("Microsoft.Web/sites/b"),
        id("Microsoft.Web/serverFarms/plan"),
        id("Microsoft.Authorization/roleAssignments/role"),
        format!("{GROUP}2/providers/Microsoft.Web/sites/c"),
    ] {
        cloud.page_size(2).arm().has(&resource, json!({}));
    }
    let all = arm_url("/subscriptions/s/resources");
    for (url, expected) in [
        (arm("Microsoft.Web/sites"), "a,b"),
        (format!("{}&$top=1", arm("Microsoft.Web/sites")), "a|b"),
        (
            arm_url("/subscriptions/s/providers/Microsoft.Web/sites"),
            "a,b|c",
        ),
        (arm_url(&format!("{GROUP}/resources")), "plan,a|b"),
        (
            format!("{all}&$filter=resourceType%20eq%20'Microsoft.Web/sites'"),
            "a,b|c",
        ),
        (all, "plan,a|b,c"),
    ] {
        assert_eq!(names(&net, &url, "value").await, expected, "{url}");
        assert_eq!(
            get(&net, &format!("{url}&$skiptoken=junk")).await.status,
            400
        );
    }
}

#[tokio::test(start_paused = true)]
async fn delete_between_two_pages_skips_nothing() {
    let (cloud, net) = cloud();
    for name in ["a", "b"] {
        cloud
            .page_size(1)
            .arm()
            .has(&id(&format!("Microsoft.Web/sites/{name}")), json!({}));
    }
    let first = get(&net, &arm("Microsoft.Web/sites")).await;
    delete(&net, &arm("Microsoft.Web/sites/a")).await;
    wait(10).await;
    assert_eq!(
        get(&net, first.text("/nextLink"))
            .await
            .text("/value/0/name"),
        "b"
    );
}

#[tokio::test(start_paused = true)]
async fn list_across_locations_reports_those_that_it_left_out() {
    let (cloud, net) = cloud();
    for path in [
        "east/instances/a",
        "east/instances/b",
        "west/instances/c",
        "west/clusters/d",
    ] {
        cloud
            .gcp()
            .has_iam_policy(&format!("{REDIS}/{path}"), json!({}));
    }
    let everywhere = format!("{REDIS}/-/instances?pageSize=1");
    assert_eq!(names(&net, &everywhere, "instances").await, "a|b|c");
    assert_eq!(
        get(&net, &format!("{REDIS}/north/instances")).await.json,
        json!({})
    );

    cloud.gcp().cannot_reach(["west"]);
    assert_eq!(names(&net, &everywhere, "instances").await, "a|b");
    assert_eq!(
        pages(&net, &everywhere).await[1]["unreachable"],
        json!(["projects/p/locations/west"])
    );
    assert_eq!(
        get(&net, &format!("{everywhere}&pageToken=junk"))
            .await
            .status,
        400
    );
}

#[tokio::test(start_paused = true)]
async fn aggregated_list_groups_by_scope() {
    let (cloud, net) = cloud();
    for path in [
        "global/addresses/a",
        "regions/r/addresses/b",
        "regions/s/addresses/c",
        "regions/r/routers/d",
    ] {
        cloud
            .gcp()
            .has(&format!("{COMPUTE}/{path}"), json!({}))
            .cannot_reach(["s"]);
    }
    let list = get(&net, &format!("{COMPUTE}/aggregated/addresses"))
        .await
        .json;
    assert_eq!(
        Vec::from_iter(list["items"].as_object().unwrap().keys()),
        ["global", "regions/r"]
    );
    assert_eq!(
        list["items"]["regions/r"]["addresses"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(list["unreachables"], json!(["regions/s"]));
}

#[tokio::test(start_paused = true)]
async fn operations_are_listed_by_service_and_location() {
    let (cloud, net) = cloud();
    let cache = |name| format!("{REDIS}/us-east1-b/instances/{name}");
    let elsewhere = CLUSTERS.replace("us-east1-b", "europe-west1");
    let mut started = Vec::new();
    for url in [
        format!("{CLUSTERS}/a"),
        format!("{elsewhere}/b"),
        cache("c"),
        cache("d"),
    ] {
        cloud.page_size(1).gcp().has(&url, json!({}));
        started.push(
            delete(&net, &url)
                .await
                .text("/name")
                .rsplit('/')
                .next()
                .unwrap()
                .to_owned(),
        );
    }
    let operations = CLUSTERS.replace("clusters", "operations");
    assert_eq!(names(&net, &operations, "operations").await, started[0]);
    assert_eq!(
        names(&net, &operations.replace("us-east1-b", "-"), "operations").await,
        started[..2].join(",")
    );
    let paged = format!("{REDIS}/us-east1-b/operations?alt=json");
    assert_eq!(
        names(&net, &paged, "operations").await,
        started[2..].join("|")
    );
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "filter is not modelled")]
async fn filter_fails_the_test() {
    get(
        &cloud().1,
        &format!("{COMPUTE}/global/networks?filter=mtu%3E1"),
    )
    .await;
}
