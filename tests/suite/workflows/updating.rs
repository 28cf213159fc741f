//! Updates: guards, rivals, and requests that are not to be written.

use cloud_settle_tests::builder;
use cloud_settle_tests::script::refusal;

use super::*;

const VM: &str =
    "https://compute.googleapis.com/compute/v1/projects/p/zones/us-east1-b/instances/vm";

#[tokio::test(start_paused = true)]
async fn a_stale_write_starts_again_from_the_read() {
    let set_labels = format!("{VM}/setLabels");
    let cases = [
        ("PUT", &*group(), &*group(), "tags"),
        ("PATCH", &*group(), &*group(), "tags"),
        ("PATCH", SHARE, SHARE, "labels"),
        ("POST", &set_labels, VM, "labels"),
    ];
    for (method, url, resource, field) in cases {
        for (cloud, stack) in clouds() {
            cloud.arm().has(&group(), json!({}));
            cloud.gcp().has(SHARE, json!({})).has(VM, json!({}));
            (cloud.rival(resource))
                .edits_before_next_write(move |it| it[field]["rival"] = json!("1"));

            let updated = stack
                .update(bare(method, url), |it| it[field]["ours"] = json!("1"))
                .await
                .unwrap();

            let both = json!({"rival": "1", "ours": "1"});
            assert_eq!(cloud.json(resource).unwrap()[field], both, "{method} {url}");
            assert_eq!(updated.json::<Value>().unwrap()[field], both);
            assert_eq!(
                (updated.report().attempts(), updated.report().caveats()),
                (2, &[][..])
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn metadata_is_set_under_its_own_fingerprint() {
    for (cloud, stack) in clouds() {
        let item = |key| json!({"key": key, "value": "1"});
        cloud.gcp().has(VM, json!({}));
        (cloud.rival(VM))
            .edits_before_next_write(move |it| it["metadata"]["items"] = json!([item("rival")]));
        let set_metadata = || bare("POST", &format!("{VM}/setMetadata"));

        let add = |vm: &mut Value| {
            vm["metadata"]["items"]
                .as_array_mut()
                .unwrap()
                .push(item("ours"))
        };
        stack.update(set_metadata(), add).await.unwrap();
        let elsewhere = stack
            .update(set_metadata(), |vm| vm["labels"]["a"] = json!("b"))
            .await;

        assert_eq!(
            cloud.json(VM).unwrap()["metadata"]["items"],
            json!([item("rival"), item("ours")])
        );
        assert_eq!(ending(elsewhere).0, ErrorKind::Usage);
    }
}

#[tokio::test(start_paused = true)]
async fn a_policy_keeps_its_conditions_and_gets_its_audit_settings() {
    let service = "https://run.googleapis.com/v2/projects/p/locations/l/services/web";
    for resource in [PROJECT, VM, service] {
        for (cloud, stack) in clouds() {
            let condition = json!({"title": "t", "expression": "false"});
            let conditional =
                json!({"role": "roles/viewer", "members": ["user:a"], "condition": condition});
            cloud.gcp().has(resource, json!({}));
            cloud
                .gcp()
                .has_iam_policy(resource, json!({"bindings": [conditional]}));
            let separator = if resource == VM { '/' } else { ':' };
            let set = || bare("POST", &format!("{resource}{separator}setIamPolicy"));

            stack.update(set(), grant("user:a".into())).await.unwrap();
            let audit = json!([{"service": "allServices"}]);
            stack
                .update(set(), |it| it["auditConfigs"] = audit.clone())
                .await
                .unwrap();
            let again = stack.update(set(), grant("user:a".into())).await.unwrap();

            let plain = json!({"role": "roles/viewer", "members": ["user:a"]});
            let expected = json!({"bindings": [conditional, plain], "auditConfigs": audit});
            assert_eq!(cloud.gcp().iam_policy(resource), Some(expected));
            assert!(!again.is_changed() && cloud.ledger().writes().len() == 2);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_written_without_a_change_a_resource_or_a_closure_that_succeeds() {
    for (cloud, stack) in clouds() {
        cloud.arm().has(&group(), json!({"tags": {"a": "1"}}));
        let absent = arm("Microsoft.Network/networkSecurityGroups/absent");

        let same = stack
            .update(bare("PUT", &group()), |it| it["tags"]["a"] = json!("1"))
            .await
            .unwrap();
        let gone = stack.update(bare("PUT", &absent), append).await;
        let aborted = stack
            .try_update(bare("PUT", &group()), |_| Err("no room".into()))
            .await
            .unwrap_err();

        assert!(!same.is_changed() && same.json::<Value>().unwrap()["tags"]["a"] == "1");
        assert_eq!(ending(gone), (ErrorKind::Failed, Some(Class::NotFound)));
        assert_eq!(aborted.kind(), ErrorKind::Aborted);
        assert_eq!(
            std::error::Error::source(&aborted).unwrap().to_string(),
            "no room"
        );
        assert!(cloud.ledger().writes().is_empty() && !aborted.may_have_taken_effect());
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_goes_between_the_read_and_the_write_is_not_created() {
    let replies = [
        ok(json!({"etag": "1"})),
        refusal(412, "PreconditionFailed", ""),
        refusal(404, "ResourceNotFound", ""),
    ];
    for stack in scripts(replies) {
        let result = stack.update(bare("PUT", &group()), append).await;

        assert_eq!(ending(result), (ErrorKind::Failed, Some(Class::NotFound)));
        assert_eq!(stack.network.methods(), "GET PUT GET");
    }
}

#[tokio::test(start_paused = true)]
async fn the_callers_own_condition_and_never_resend_allow_one_write() {
    let mut conditional = bare("PUT", &group());
    conditional
        .headers_mut()
        .insert("if-match", "mine".parse().unwrap());
    for (put, etag) in [
        (conditional, "mine"),
        (bare("PUT", &group()).never_resend(), "1"),
    ] {
        for stack in scripts([
            ok(json!({"etag": "1"})),
            refusal(412, "PreconditionFailed", ""),
        ]) {
            assert_eq!(
                ending(stack.update(put.clone(), append).await).1,
                Some(Class::Stale)
            );
            assert_eq!(stack.network.methods(), "GET PUT");
            assert_eq!(stack.network.seen()[1].headers["if-match"], etag);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_that_cannot_be_an_update_sends_nothing() {
    let requests = [
        bare("GET", &group()),
        bare("DELETE", SHARE),
        bare("POST", &format!("{VM}/start")),
        bare("PUT", cloud_settle_tests::CLUSTER),
        request("PUT", &group(), json!({"tags": {}})),
        bare("PUT", &group()).no_wait(),
        bare("PUT", &group()).bypass(),
    ];
    for request in requests {
        for stack in scripts([reply(500)]) {
            assert_eq!(
                ending(stack.update(request.clone(), append).await).0,
                ErrorKind::Usage
            );
            assert_eq!(stack.network.methods(), "");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_would_not_follow_the_write_does_not_make_it() {
    let script = Script::new([ok(json!({}))]);
    let unsettled = builder().with(script.clone()).build();
    let mut retry_only = SettleLayer::retry_only(Settle::new()).layer(script.clone());

    assert_eq!(
        ending(unsettled.put(group()).update(append).await).0,
        ErrorKind::Usage
    );
    let put = bare("PUT", &group()).map(Full::new);
    assert_eq!(
        ending(retry_only.update(put, append).await).0,
        ErrorKind::Usage
    );
    assert_eq!(script.methods(), "GET");
}
