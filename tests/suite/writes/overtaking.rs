//! An older write of one client, which its newer write has overtaken.

use super::*;

/// Whether `older`, which is throttled for 10 s, is sent again after `newer` has succeeded.
async fn is_repeated(older: Request<Bytes>, newer: Request<Bytes>) -> bool {
    let (settle, done) = (Settle::new(), Script::new([ok(json!({}))]));
    let script = Script::new([reply(429).header("retry-after", "10"), ok(json!({}))]);
    let (older, newer) = tokio::join!(
        after(0, &settle, &script, older),
        after(1, &settle, &done, newer)
    );
    newer.unwrap();
    if let Err(error) = &older {
        assert_eq!(
            (error.kind(), error.class()),
            (ErrorKind::Failed, Some(Class::Stale))
        );
        assert!(error.summary().contains("overtaken") && script.seen().len() == 1);
    }
    older.is_ok()
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn an_older_write_is_not_repeated_over_a_newer_one() {
    let (url, policy) = (&arm(VM), "https://cloudresourcemanager.googleapis.com/v3/projects/p:setIamPolicy");
    let protect = |on| format!("https://compute.googleapis.com/compute/v1/projects/p/zones/z/instances/i/setDeletionProtection?deletionProtection={on}");
    let (storage, blob) = ("https://storage.googleapis.com", "https://a.blob.core.windows.net/c/b");
    for (older, newer) in [
        (sized("PUT", url, 1), sized("PUT", url, 2)),
        (sized("PUT", url, 1), sized("PUT", &url.replace("/vm?api-version=2024", "/VM?api-version=2025"), 2)),
        (sized("PUT", url, 1), vm("DELETE")),
        (vm("DELETE"), sized("PUT", url, 2)),
        (sized("PATCH", url, 1), sized("PUT", url, 2)),
        (sized("PUT", url, 1), sized("PATCH", url, 2)),
        (sized("PATCH", url, 1), sized("PATCH", url, 2)),
        (new_instance(), request("DELETE", &format!("{INSTANCES}/a"), Value::Null)),
        (request("POST", &protect(false), Value::Null), request("POST", &protect(true), Value::Null)),
        (request("DELETE", &format!("{storage}/storage/v1/b/b/o/a%2Fb"), Value::Null), sized("POST", &format!("{storage}/upload/storage/v1/b/b/o?name=a/b"), 1)),
        (sized("POST", policy, 1), sized("POST", policy, 2)),
        (request("DELETE", blob, Value::Null), sized("PUT", &format!("{blob}?comp=blocklist"), 1)),
        (sized("PUT", "https://example.test/a", 1), sized("PUT", "https://example.test/a", 2)),
    ] {
        let pair = format!("{older:?} {newer:?}");
        assert!(!is_repeated(older, newer).await, "{pair}");
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn writes_that_do_not_conflict_are_all_repeated() {
    let (url, blob) = (&arm(VM), |rest: &str| format!("https://a.blob.core.windows.net/c/{rest}"));
    let add = &arm("Microsoft.KeyVault/vaults/v/accessPolicies/add");
    for (older, newer) in [
        (sized("PUT", url, 1), sized("PUT", url, 1)),
        (vm("DELETE"), vm("DELETE")),
        (sized("PATCH", url, 1), vm("PATCH")),
        (sized("PUT", add, 1), sized("PUT", add, 2)),
        (sized("PUT", &blob("b?comp=block&blockid=1"), 1), sized("PUT", &blob("b?comp=block&blockid=2"), 2)),
        (sized("PUT", &blob("b?comp=appendblock"), 1), sized("PUT", &blob("b?comp=appendblock"), 2)),
        (sized("PUT", &blob("b"), 1), sized("PUT", &blob("B"), 2)),
        (sized("PUT", &blob("b"), 1), sized("PUT", &blob("b").replace("//a.", "//z."), 2)),
    ] {
        let pair = format!("{older:?} {newer:?}");
        assert!(is_repeated(older, newer).await, "{pair}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_resumed_call_is_as_old_as_its_first_attempt() {
    let (settle, script) = (Settle::new(), Script::new([reply(429), ok(json!({}))]));
    let older = || sized("PUT", &arm(VM), 1);
    let pending = after(0, &Settle::new(), &script, older().no_wait()).await;
    after(5, &settle, &script, vm("DELETE")).await.unwrap();

    let token = pending.unwrap_err().resume_token().cloned();
    let error = after(5, &settle, &script, older().resume(token))
        .await
        .unwrap_err();
    assert_eq!(
        (error.class(), &*script.methods()),
        (Some(Class::Stale), "PUT DELETE")
    );
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_patch_is_overtaken_in_all_that_it_replaces() {
    let (vm, cache) = (&arm(VM), |mask: &str| format!("{INSTANCES}/a?updateMask={mask}"));
    let many = |last: u32| json!({"properties": Value::from_iter((0..200).map(|it| (format!("f{it}"), if it == 0 { last } else { 0 })))});
    for (older, newer, conflicts) in [
        ((vm, json!({"tags": {"a": "1"}})), (vm, json!({"tags": {"b": "1"}})), true),
        ((vm, json!({"tags": {"a": "1"}})), (vm, json!({"tags": {}})), true),
        ((vm, json!({"tags": {"a": "1"}})), (vm, json!({"tags": {"a": "1"}})), false),
        ((vm, json!({"plan": {"name": "a"}})), (vm, json!({"plan": null})), true),
        ((vm, json!({"plan": {"name": "a"}})), (vm, json!({"plan": {"product": "b"}})), false),
        ((vm, many(1)), (vm, many(2)), true),
        ((&cache("labels"), json!({"labels": {"a": "1"}})), (&cache("labels"), json!({"labels": {"b": "1"}})), true),
        ((&cache("labels"), json!({})), (&cache("labels.b"), json!({"labels": {"b": "1"}})), true),
        ((&cache("labels.a"), json!({"labels": {"a": "1"}})), (&cache("labels.b"), json!({"labels": {"b": "1"}})), false),
        ((&cache("display_name"), json!({"display_name": "a"})), (&cache("display_name"), json!({"display_name": "b"})), true),
    ] {
        let pair = format!("{older:?} {newer:?}");
        let [older, newer] = [older, newer].map(|(url, body)| request("PATCH", url, body));
        assert_eq!(is_repeated(older, newer).await, !conflicts, "{pair}");
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn an_action_is_overtaken_by_its_opposite() {
    let post = |url: &str, body| request("POST", url, body);
    let on_vm = |action: &str| post(&arm(&format!("{VM}/{action}")), Value::Null);
    let on_set = |action: &str, id| post(&arm(&format!("Microsoft.Compute/virtualMachineScaleSets/s/{action}")), json!({"instanceIds": [id]}));
    let on_job = |action: &str, body| post(&format!("https://cloudscheduler.googleapis.com/v1/projects/p/locations/l/jobs/{action}"), body);
    let on_group = |action: &str, name| post(&format!("https://compute.googleapis.com/compute/v1/projects/p/zones/z/instanceGroups/g/{action}"), json!({"instances": [name]}));
    let on_service = |action: &str, body| post(&format!("https://serviceusage.googleapis.com/v1/projects/p/services/s:{action}"), body);
    let on_vault = |action: &str, id| sized("PUT", &arm(&format!("Microsoft.KeyVault/vaults/v/accessPolicies/{action}")), id);
    for (older, newer, conflicts) in [
        (on_group("addInstances", "a"), on_group("removeInstances", "a"), true),
        (on_group("addInstances", "a"), on_group("removeInstances", "b"), false),
        (on_group("addInstances", "a"), on_group("removeOthers", "a"), false),
        (on_service("disable", json!({"disableDependentServices": true})), on_service("enable", json!({})), true),
        (on_vault("add", 1), on_vault("remove", 1), true),
        (on_vault("add", 1), on_vault("remove", 2), false),
        (on_vm("start"), on_vm("deallocate"), true),
        (on_vm("powerOff"), on_vm("start"), true),
        (on_vm("start"), on_vm("start"), false),
        (on_vm("powerOff"), on_vm("deallocate"), false),
        (on_vm("start"), vm("PUT"), false),
        (vm("PUT"), on_vm("start"), false),
        (on_set("start", "1"), on_set("deallocate", "1"), true),
        (on_set("start", "1"), on_set("deallocate", "2"), false),
        (on_job("a:resume", Value::Null), on_job("a:pause", json!({})), true),
        (on_job("a:resume", Value::Null), on_job("b:pause", Value::Null), false),
    ] {
        let pair = format!("{older:?} {newer:?}");
        assert_eq!(is_repeated(older, newer).await, !conflicts, "{pair}");
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_request_whose_body_picks_an_item_overtakes_only_those_for_that_item() {
    let scale = |pool, most: u32| request("PUT", "https://container.googleapis.com/v1/projects/p/locations/l/clusters/c", json!({"update": {"desiredNodePoolId": pool, "desiredNodePoolAutoscaling": {"maxNodeCount": most}}}));
    let peer = |name, on: bool| request("PATCH", &format!("{NETWORKS}/n/updatePeering"), json!({"networkPeering": {"name": name, "exportCustomRoutes": on}}));
    let allow = |id, verb| request("PUT", &arm("Microsoft.KeyVault/vaults/v/accessPolicies/replace"), json!({"properties": {"accessPolicies": [{"objectId": id, "permissions": {"keys": [verb]}}]}}));
    let tag = |operation, name: &str| request("PATCH", &arm(&format!("{VM}/providers/Microsoft.Resources/tags/default")), json!({"operation": operation, "properties": {"tags": {name: "1"}}}));
    for (older, newer, conflicts) in [
        (scale("a", 1), scale("b", 2), false),
        (scale("a", 1), scale("a", 2), true),
        (peer("a", true), peer("b", false), false),
        (peer("a", true), peer("a", false), true),
        (allow("a", "get"), allow("b", "list"), false),
        (allow("a", "get"), allow("a", "list"), true),
        (tag("Merge", "a"), tag("Delete", "b"), false),
        (tag("Merge", "a"), tag("Delete", "a"), true),
        (tag("Replace", "a"), tag("Replace", "b"), true),
    ] {
        let pair = format!("{older:?} {newer:?}");
        assert_eq!(is_repeated(older, newer).await, !conflicts, "{pair}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_newer_write_that_ends_in_doubt_overtakes_too() {
    let on_vm = |action: &str| request("POST", &arm(&format!("{VM}/{action}")), Value::Null);
    let patch = |size| sized("PATCH", &arm(VM), size);
    for (older, newer) in [(on_vm("deallocate"), on_vm("start")), (patch(1), patch(2))] {
        for fault in [Reply::Lost, Reply::Hang] {
            let (settle, lost) = (Settle::new(), Script::new([fault]));
            let script = Script::new([reply(429).header("retry-after", "10"), reply(200)]);
            // The caller drops a call that hangs.
            let newer = after(1, &settle, &lost, newer.clone().deadline(secs(7)));
            let (older, _) = tokio::join!(
                after(0, &settle, &script, older.clone()),
                tokio::time::timeout(secs(6), newer)
            );
            assert_eq!(
                (older.unwrap_err().class(), script.seen().len()),
                (Some(Class::Stale), 1)
            );
        }
    }
}
