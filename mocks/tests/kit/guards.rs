use serde_json::{Value, json};

use crate::client::{delete, get, send};
use crate::{COMPUTE, GCE_VM, SERVICE, SHARE, cloud, write};

#[tokio::test(start_paused = true)]
async fn stale_etag_is_refused_and_a_missing_one_is_not() {
    let (cloud, net) = cloud();
    cloud.gcp().has(SERVICE, json!({}));
    let update = json!({"etag": get(&net, SERVICE).await.json["etag"], "description": "a"});
    write(&net, "PATCH", SERVICE, update.clone()).await;
    assert_eq!(
        send(&net, "PATCH", SERVICE, update).await.error(),
        (409, "ABORTED")
    );
    assert_eq!(
        delete(&net, &format!("{SERVICE}?etag=old")).await.error(),
        (409, "ABORTED")
    );
    write(&net, "PATCH", SERVICE, json!({"description": "b"})).await;
    assert_eq!(cloud.json(SERVICE), Some(json!({"description": "b"})));
}

#[tokio::test(start_paused = true)]
async fn update_mask_replaces_and_clears_only_what_it_names() {
    let old = json!({"displayName": "old", "labels": {"a": "1", "my_key": "2"}});
    let sent = json!({"displayName": "new", "labels": {"b": "3"}});
    for (mask, expected) in [
        (
            "display_name",
            json!({"displayName": "new", "labels": old["labels"]}),
        ),
        (
            "labels",
            json!({"displayName": "old", "labels": {"b": "3"}}),
        ),
        (
            "labels.my_key,labels.b",
            json!({"displayName": "old", "labels": {"a": "1", "b": "3"}}),
        ),
        ("*", sent.clone()),
    ] {
        let (cloud, net) = cloud();
        cloud.gcp().has(SHARE, old.clone());
        write(
            &net,
            "PATCH",
            &format!("{SHARE}?updateMask={mask}"),
            sent.clone(),
        )
        .await;
        assert_eq!(cloud.json(SHARE), Some(expected), "{mask}");
        let too_deep = format!("{SHARE}?updateMask={}a", "a.".repeat(40));
        assert_eq!(
            send(&net, "PATCH", &too_deep, sent.clone()).await.status,
            400
        );
    }
}

#[tokio::test(start_paused = true)]
async fn each_part_of_an_instance_has_its_own_fingerprint() {
    let (cloud, net) = cloud();
    cloud.gcp().has(GCE_VM, json!({"labels": {"old": "1"}}));
    let read = get(&net, GCE_VM).await;
    let items = json!([{"key": "k", "value": "v"}]);
    for (verb, body) in [
        (
            "setLabels",
            json!({"labels": {"a": "1"}, "labelFingerprint": read.text("/labelFingerprint")}),
        ),
        (
            "setMetadata",
            json!({"items": items, "fingerprint": read.text("/metadata/fingerprint")}),
        ),
        (
            "setTags",
            json!({"items": ["web"], "fingerprint": read.text("/tags/fingerprint")}),
        ),
    ] {
        let url = format!("{GCE_VM}/{verb}");
        assert_eq!(send(&net, "POST", &url, Value::Null).await.status, 412);
        write(&net, "POST", &url, body.clone()).await;
        assert_eq!(
            send(&net, "POST", &url, body).await.error(),
            (412, "conditionNotMet")
        );
    }
    let expected =
        json!({"labels": {"a": "1"}, "metadata": {"items": items}, "tags": {"items": ["web"]}});
    assert_eq!(cloud.json(GCE_VM), Some(expected));
    assert_eq!(send(&net, "PUT", GCE_VM, read.json).await.status, 412);
}

#[tokio::test(start_paused = true)]
async fn fingerprint_is_needed_only_by_the_types_that_have_one() {
    let (cloud, net) = cloud();
    let (subnetwork, rule) = (
        format!("{COMPUTE}/regions/r/subnetworks/a"),
        format!("{COMPUTE}/global/firewalls/a"),
    );
    cloud
        .gcp()
        .has(&subnetwork, json!({}))
        .has(&rule, json!({}));
    assert_eq!(send(&net, "PATCH", &rule, json!({})).await.status, 200);
    assert_eq!(
        send(&net, "PATCH", &subnetwork, json!({})).await.status,
        412
    );
    let read = get(&net, &subnetwork).await;
    assert_eq!(
        send(&net, "PATCH", &subnetwork, read.json).await.status,
        200
    );
}
