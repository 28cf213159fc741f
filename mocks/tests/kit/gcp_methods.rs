//! Methods that the table describes, and the services that need a little more.

use cloud_settle_mock::{State, Transport};
use serde_json::{Value, json};

use crate::client::{delete, get, post, send, wait};
use crate::{COMPUTE, PROJECT, SERVICE, cloud, write};

fn url(service: &str, path: &str) -> String {
    format!("https://{service}.googleapis.com/{path}")
}

/// Sends a request that has to succeed, and returns its JSON.
async fn ok(net: &Transport, method: &str, url: &str, body: Value) -> Value {
    write(net, method, url, body).await.json
}

#[tokio::test(start_paused = true)]
async fn create_takes_its_id_from_where_the_method_has_it_and_answers_as_documented() {
    let account = "v1/projects/p/serviceAccounts/ci@p.iam.gserviceaccount.com";
    #[rustfmt::skip]
    let cases = [
        ("pubsub", "PUT", "v1/projects/p/topics/t", json!({}), "v1/projects/p/topics/t", State::Live),
        ("iam", "POST", "v1/projects/p/serviceAccounts", json!({"accountId": "ci"}), account, State::Live),
        ("dataproc", "POST", "v1/projects/p/regions/r/clusters", json!({"clusterName": "c"}), "v1/projects/p/regions/r/clusters/c", State::Creating),
        ("spanner", "POST", "v1/projects/p/instances", json!({"instanceId": "i", "instance": {}}), "v1/projects/p/instances/i", State::Creating),
        ("storage", "POST", "storage/v1/b?project=p", json!({"name": "b"}), "storage/v1/b/b", State::Live),
        ("bigquery", "POST", "bigquery/v2/projects/p/datasets", json!({"datasetReference": {"datasetId": "d"}}), "bigquery/v2/projects/p/datasets/d", State::Live),
        ("undocumented", "POST", "v1/projects/p/things?thing_id=a", json!({}), "v1/projects/p/things/a", State::Creating),
    ];
    for (service, method, path, body, resource, state) in cases {
        let (cloud, net) = cloud();
        assert_eq!(
            send(&net, method, &url(service, path), body).await.status,
            200,
            "{path}"
        );
        cloud.ledger().assert_state(&url(service, resource), state);
        assert_eq!(
            get(&net, &url(service, resource)).await.status,
            200,
            "{resource}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn unknown_parameter_and_missing_id_are_refused() {
    let (cloud, net) = cloud();
    let caches = url("redis", "v1/projects/p/locations/l/instances");
    let unknown = post(&net, &format!("{caches}?instanceId=a&colour=red")).await;
    assert!(unknown.status == 400 && unknown.message().contains("colour"));
    let missing = post(&net, &caches).await;
    assert!(missing.status == 400 && missing.message().contains("instanceId"));
    assert_eq!(cloud.ledger().applied(), 0);
    assert_eq!(
        post(&net, &format!("{caches}?instance_id=a&%24alt=json"))
            .await
            .status,
        200
    );
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "the discovery document of redis has no such method")]
async fn misspelt_collection_fails_the_test() {
    get(
        &cloud().1,
        &url("redis", "v1/projects/p/locations/l/instancez"),
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn validate_only_changes_nothing_and_allow_missing_creates() {
    let (cloud, net) = cloud();
    ok(
        &net,
        "PATCH",
        &format!("{SERVICE}?allowMissing=true&validateOnly=true"),
        json!({}),
    )
    .await;
    cloud.ledger().assert_gone(SERVICE);
    assert_eq!(send(&net, "PATCH", SERVICE, json!({})).await.status, 404);
    ok(
        &net,
        "PATCH",
        &format!("{SERVICE}?allowMissing=true"),
        json!({}),
    )
    .await;
    cloud.ledger().assert_state(SERVICE, State::Live);
}

#[tokio::test(start_paused = true)]
async fn what_every_project_has_needs_no_create() {
    let (_, net) = cloud();
    assert_eq!(
        get(&net, PROJECT).await.status,
        404,
        "nothing has been asked of it yet"
    );
    for built_in in [
        format!("{COMPUTE}/global/networks/default"),
        format!("{COMPUTE}/zones/z/machineTypes/e2-small"),
        url(
            "compute",
            "compute/v1/projects/debian-cloud/global/images/family/debian-12",
        ),
        PROJECT.to_owned(),
    ] {
        assert_eq!(get(&net, &built_in).await.status, 200, "{built_in}");
    }
    let singleton = url("cloudbilling", "v1/projects/p/billingInfo");
    ok(&net, "PUT", &singleton, json!({"billingAccountName": "a"})).await;
    assert_eq!(get(&net, &singleton).await.text("/billingAccountName"), "a");
}

#[tokio::test(start_paused = true)]
async fn parent_with_children_is_deleted_only_by_force() {
    let (cloud, net) = cloud();
    let dataset = url("bigquery", "bigquery/v2/projects/p/datasets/d");
    cloud.gcp().has(&format!("{dataset}/tables/t"), json!({}));
    assert_eq!(
        get(&net, &format!("{dataset}/tables"))
            .await
            .text("/tables/0/id"),
        "p:d.t"
    );
    assert_eq!(delete(&net, &dataset).await.status, 400);
    assert_eq!(
        delete(&net, &format!("{dataset}?deleteContents=true"))
            .await
            .status,
        204
    );
    cloud.ledger().assert_gone(&format!("{dataset}/tables/t"));
}

#[tokio::test(start_paused = true)]
async fn bucket_counts_its_metagenerations_and_is_listed_by_project() {
    let (_, net) = cloud();
    let buckets = url("storage", "storage/v1/b");
    ok(
        &net,
        "POST",
        &format!("{buckets}?project=p"),
        json!({"name": "a"}),
    )
    .await;
    let guarded = format!("{buckets}/a?ifMetagenerationMatch=1");
    assert_eq!(
        ok(&net, "PUT", &guarded, json!({})).await["metageneration"],
        "2"
    );
    assert_eq!(send(&net, "PUT", &guarded, json!({})).await.status, 412);
    assert_eq!(
        get(&net, &format!("{buckets}?project=p"))
            .await
            .text("/items/0/name"),
        "a"
    );
    assert_eq!(
        get(&net, &format!("{buckets}?project=q")).await.json,
        json!({})
    );
}

#[tokio::test(start_paused = true)]
async fn dns_change_edits_the_zones_records() {
    let (_, net) = cloud();
    let zones = url("dns", "dns/v1/projects/p/managedZones");
    let (zone, changes) = (format!("{zones}/z"), format!("{zones}/z/changes"));
    ok(
        &net,
        "POST",
        &zones,
        json!({"name": "z", "dnsName": "a.test."}),
    )
    .await;
    let record = json!({"name": "www.a.test.", "type": "A", "rrdatas": ["192.0.2.1"]});
    let add = json!({"additions": [record]});
    assert_eq!(
        ok(&net, "POST", &changes, add.clone()).await["status"],
        "done"
    );
    assert_eq!(send(&net, "POST", &changes, add).await.status, 409);

    let read = get(&net, &format!("{zone}/rrsets/www.a.test./A")).await;
    assert_eq!(
        get(&net, &format!("{zone}/rrsets?type=A")).await.json["rrsets"],
        json!([read.json])
    );
    assert_eq!(
        delete(&net, &zone).await.error(),
        (400, "containerNotEmpty")
    );
    ok(&net, "POST", &changes, json!({"deletions": [record]})).await;
    assert_eq!(delete(&net, &zone).await.status, 204);
}

#[tokio::test(start_paused = true)]
async fn secrets_and_keys_have_numbered_versions() {
    let (cloud, net) = cloud();
    let secret = url("secretmanager", "v1/projects/p/secrets/s");
    cloud.gcp().has(&secret, json!({}));
    for data in ["YQ==", "Yg=="] {
        let version = ok(
            &net,
            "POST",
            &format!("{secret}:addVersion"),
            json!({"payload": {"data": data}}),
        )
        .await;
        assert_eq!(
            (&version["state"], &version["payload"]),
            (&json!("ENABLED"), &Value::Null)
        );
    }
    let latest = format!("{secret}/versions/latest:access");
    assert_eq!(get(&net, &latest).await.text("/payload/data"), "Yg==");
    ok(
        &net,
        "POST",
        &format!("{secret}/versions/2:disable"),
        json!({}),
    )
    .await;
    assert_eq!(
        get(&net, &latest).await.error(),
        (400, "FAILED_PRECONDITION")
    );

    let ring = url("cloudkms", "v1/projects/p/locations/l/keyRings/r");
    cloud.gcp().has(&ring, json!({}));
    let key = ok(
        &net,
        "POST",
        &format!("{ring}/cryptoKeys?cryptoKeyId=k"),
        json!({"purpose": "ENCRYPT_DECRYPT"}),
    )
    .await;
    assert_eq!(key["primary"]["state"], "ENABLED");
    let versions = format!("{ring}/cryptoKeys/k/cryptoKeyVersions");
    ok(&net, "POST", &versions, json!({})).await;
    let destroyed = ok(&net, "POST", &format!("{versions}/2:destroy"), json!({})).await;
    assert_eq!(destroyed["state"], "DESTROY_SCHEDULED");
}

#[tokio::test(start_paused = true)]
async fn tags_are_named_by_the_server_and_found_by_their_namespaced_name() {
    let (_, net) = cloud();
    let at = |path: &str| url("cloudresourcemanager", &format!("v3/{path}"));
    let create = async |collection, body| {
        let operation = ok(&net, "POST", &at(collection), body).await;
        let done = get(&net, &at(operation["name"].as_str().unwrap())).await;
        done.text("/response/name").to_owned()
    };
    let key = create(
        "tagKeys",
        json!({"parent": "projects/p", "shortName": "env"}),
    )
    .await;
    let value = create("tagValues", json!({"parent": key, "shortName": "prod"})).await;
    assert_eq!(
        get(&net, &at("tagValues/namespaced?name=p/env/prod"))
            .await
            .text("/name"),
        value
    );

    let parent = "//cloudresourcemanager.googleapis.com/projects/1";
    let binding = create("tagBindings", json!({"parent": parent, "tagValue": value})).await;
    let bindings = at(&format!("tagBindings?parent={parent}"));
    assert_eq!(
        get(&net, &bindings).await.text("/tagBindings/0/name"),
        binding
    );
    ok(&net, "DELETE", &at(&binding), Value::Null).await;
    assert_eq!(get(&net, &bindings).await.json, json!({}));
}

#[tokio::test(start_paused = true)]
async fn rules_are_added_read_patched_and_removed_by_priority() {
    let (cloud, net) = cloud();
    let policy = format!("{COMPUTE}/global/securityPolicies/a");
    cloud.gcp().has(&policy, json!({}));
    ok(
        &net,
        "POST",
        &format!("{policy}/addRule"),
        json!({"priority": 7, "action": "allow"}),
    )
    .await;
    ok(
        &net,
        "POST",
        &format!("{policy}/patchRule?priority=7"),
        json!({"action": "deny"}),
    )
    .await;
    let rule = format!("{policy}/getRule?priority=7");
    assert_eq!(
        get(&net, &rule).await.json,
        json!({"priority": 7, "action": "deny"})
    );
    post(&net, &format!("{policy}/removeRule?priority=7")).await;
    wait(10).await;
    assert_eq!(get(&net, &rule).await.status, 400);
}

#[tokio::test(start_paused = true)]
async fn simple_filter_picks_the_services_that_are_enabled() {
    let (_, net) = cloud();
    let services = url("serviceusage", "v1/projects/p/services");
    ok(
        &net,
        "POST",
        &format!("{services}:batchEnable"),
        json!({"serviceIds": ["a", "b"]}),
    )
    .await;
    ok(&net, "POST", &format!("{services}/a:disable"), json!({})).await;
    let enabled = get(&net, &format!("{services}?filter=state:ENABLED")).await;
    assert_eq!(
        enabled.json["services"],
        json!([{"name": "projects/p/services/b", "state": "ENABLED"}])
    );
}
