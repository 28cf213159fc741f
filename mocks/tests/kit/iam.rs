use serde_json::{Value, json};

use crate::client::{get, post, send};
use crate::{GCE_VM, PROJECT, SERVICE, cloud, write};

fn viewers() -> Value {
    json!([{"role": "roles/viewer", "members": ["user:a@example.com"]}])
}

fn conditional() -> Value {
    let mut bindings = viewers();
    bindings[0]["condition"] = json!({"title": "t", "expression": "true"});
    bindings
}

#[tokio::test(start_paused = true)]
async fn policy_is_stored_and_guarded_by_its_etag() {
    for (resource, separator, method, stale) in [
        (PROJECT, ':', "POST", (409, "ABORTED")),
        (SERVICE, ':', "GET", (409, "ABORTED")),
        (GCE_VM, '/', "GET", (412, "conditionNotMet")),
    ] {
        let (cloud, net) = cloud();
        let url = |verb| format!("{resource}{separator}{verb}IamPolicy");
        assert_eq!(
            send(&net, method, &url("get"), Value::Null).await.status,
            404
        );
        cloud.gcp().has(resource, json!({}));
        let empty = send(&net, method, &url("get"), Value::Null).await;
        assert_eq!(empty.json, json!({"version": 1, "etag": "ACAB"}));

        let body = json!({"policy": {"etag": "ACAB", "bindings": viewers()}});
        let set = send(&net, "POST", &url("set"), body.clone()).await;
        assert_eq!(
            set.json,
            send(&net, method, &url("get"), Value::Null).await.json
        );
        assert_eq!(send(&net, "POST", &url("set"), body).await.error(), stale);
        assert_eq!(
            cloud.gcp().iam_policy(resource),
            Some(json!({"bindings": viewers()}))
        );
        cloud.ledger().assert_applied_once(resource);
    }
}

#[tokio::test(start_paused = true)]
async fn conditions_show_only_at_version_3() {
    let (cloud, net) = cloud();
    for resource in [PROJECT, SERVICE, GCE_VM] {
        cloud
            .gcp()
            .has_iam_policy(resource, json!({"bindings": conditional()}));
    }
    let mangled = post(&net, &format!("{PROJECT}:getIamPolicy")).await;
    assert!(
        mangled
            .text("/bindings/0/role")
            .starts_with("roles/viewer_withcond_")
    );
    assert_eq!(
        (
            &mangled.json["version"],
            mangled.json["bindings"][0].get("condition")
        ),
        (&json!(1), None)
    );

    let options = json!({"options": {"requestedPolicyVersion": 3}});
    for read in [
        send(&net, "POST", &format!("{PROJECT}:getIamPolicy"), options).await,
        get(
            &net,
            &format!("{SERVICE}:getIamPolicy?options.requestedPolicyVersion=3"),
        )
        .await,
        get(
            &net,
            &format!("{GCE_VM}/getIamPolicy?optionsRequestedPolicyVersion=3"),
        )
        .await,
    ] {
        assert_eq!(
            (&read.json["version"], &read.json["bindings"]),
            (&json!(3), &conditional())
        );
    }
}

#[tokio::test(start_paused = true)]
async fn version_1_write_is_refused_with_an_etag_and_drops_conditions_without() {
    let (cloud, net) = cloud();
    cloud
        .gcp()
        .has_iam_policy(PROJECT, json!({"bindings": conditional()}));
    let set = async |policy: Value| {
        send(
            &net,
            "POST",
            &format!("{PROJECT}:setIamPolicy"),
            json!({"policy": policy}),
        )
        .await
    };
    let mut mangled = post(&net, &format!("{PROJECT}:getIamPolicy")).await.json;
    assert!(
        set(mangled.clone())
            .await
            .message()
            .contains("cannot be less than")
    );
    mangled["version"] = json!(3);
    assert!(set(mangled).await.message().contains("_withcond_"));
    assert!(
        set(json!({"bindings": conditional()}))
            .await
            .message()
            .contains("at least 3")
    );
    assert_eq!(set(json!({"version": 2})).await.status, 400);

    assert_eq!(set(json!({"bindings": viewers()})).await.status, 200);
    assert_eq!(
        cloud.gcp().iam_policy(PROJECT).unwrap()["bindings"],
        viewers()
    );
}

#[tokio::test(start_paused = true)]
async fn audit_settings_change_only_when_the_mask_names_them() {
    let (cloud, net) = cloud();
    cloud.gcp().has_iam_policy(
        PROJECT,
        json!({"auditConfigs": [{"service": "allServices"}]}),
    );
    for (mask, is_kept) in [("", true), ("bindings,etag,auditConfigs", false)] {
        write(
            &net,
            "POST",
            &format!("{PROJECT}:setIamPolicy"),
            json!({"policy": {}, "updateMask": mask}),
        )
        .await;
        assert_eq!(
            cloud.gcp().iam_policy(PROJECT).unwrap()["auditConfigs"].is_array(),
            is_kept
        );
    }
}

#[tokio::test(start_paused = true)]
async fn policy_is_deleted_with_its_resource() {
    let (cloud, net) = cloud();
    cloud
        .gcp()
        .has_iam_policy(SERVICE, json!({"bindings": viewers()}));
    write(&net, "DELETE", SERVICE, Value::Null).await;
    assert_eq!(cloud.gcp().iam_policy(SERVICE), None);
    assert_eq!(
        cloud.gcp().has(SERVICE, json!({})).iam_policy(SERVICE),
        Some(json!({"bindings": []}))
    );
}
