//! The read and the write that an update sends, for each shape of API.

use cloud_settle::Caveat;

use super::*;

/// The read, the write and the write's `If-Match`, the same through both fronts.
pub(super) async fn exchange(
    method: &str,
    url: &str,
    read: Value,
    change: fn(&mut Value),
) -> ((String, Value), (String, Value), String) {
    let mut edited = read.clone();
    change(&mut edited);
    let mut runs = Vec::new();
    for stack in scripts([ok(read), ok(edited)]) {
        stack.update(bare(method, url), change).await.unwrap();
        let headers = stack.network.seen().remove(1).headers;
        assert_eq!(headers["content-type"], "application/json");
        let if_match = headers
            .get("if-match")
            .map_or("", |it| it.to_str().unwrap());
        runs.push((
            sent(&stack.network, 0),
            sent(&stack.network, 1),
            if_match.to_owned(),
        ));
    }
    assert_eq!(runs[0], runs[1]);
    runs.remove(0)
}

pub(super) fn label(resource: &mut Value) {
    resource["labels"]["b"] = json!("2");
}

#[tokio::test(start_paused = true)]
async fn an_arm_patch_has_each_changed_field_in_full() {
    let read = json!({
        "etag": "W/\"1\"", "location": "l", "tags": {"a": "1", "b": "2"}, "sku": {"name": "S", "capacity": 1},
        "properties": {"same": 1, "rules": {"keep": 1, "drop": 2}},
    });
    let (_, write, if_match) = exchange("PATCH", &arm("A.B/c/d"), read, |it| {
        it["tags"].as_object_mut().unwrap().remove("a");
        it["sku"]["capacity"] = json!(2);
        it["properties"]["rules"]
            .as_object_mut()
            .unwrap()
            .remove("drop");
    })
    .await;

    let expected = json!({
        "tags": {"b": "2"}, "sku": {"name": "S", "capacity": 2}, "properties": {"rules": {"keep": 1, "drop": null}},
    });
    assert_eq!((write.1, &*if_match), (expected, "W/\"1\""));
}

#[tokio::test(start_paused = true)]
async fn an_etag_is_found_wherever_it_is() {
    let reads = [
        (ok(json!({})).header("etag", "\"h\""), "\"h\""),
        (ok(json!({"eTag": "e"})), "e"),
        (ok(json!({"@odata.etag": "o"})), "o"),
        (ok(json!({"properties": {"etag": "p"}})), "p"),
        (ok(json!({})), "*"),
    ];
    for (read, etag) in reads {
        for stack in scripts([read, ok(json!({"new": true}))]) {
            let replace = |it: &mut Value| *it = json!({"new": true});
            stack
                .update(bare("PUT", "https://example.com/things/1"), replace)
                .await
                .unwrap();
            assert_eq!(stack.network.seen()[1].headers["if-match"], etag);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_gcp_patch_has_its_apis_mask_and_guard() {
    let read = json!({"name": "n", "etag": "e", "fingerprint": "f", "metageneration": "7", "settings": {"settingsVersion": "3"}, "labels": {"a": "1"}});
    let (mut whole, patch) = (read.clone(), json!({"labels": {"b": "2"}}));
    label(&mut whole);
    #[rustfmt::skip]
    let cases = [
        ("https://run.googleapis.com/v2/projects/p/locations/l/services/s", "?updateMask=labels", whole.clone(), ""),
        ("https://run.googleapis.com/v2/projects/p/locations/l/jobs/j", "", whole.clone(), ""),
        ("https://pubsub.googleapis.com/v1/projects/p/topics/t", "", json!({"topic": whole, "updateMask": "labels"}), ""),
        ("https://compute.googleapis.com/compute/v1/projects/p/global/urlMaps/m", "", json!({"name": "n", "fingerprint": "f", "labels": {"b": "2"}}), ""),
        ("https://sqladmin.googleapis.com/v1/projects/p/instances/i", "", json!({"settings": {"settingsVersion": "3"}, "labels": {"b": "2"}}), ""),
        ("https://storage.googleapis.com/storage/v1/b/bucket", "?ifMetagenerationMatch=7", patch.clone(), ""),
        ("https://bigquery.googleapis.com/bigquery/v2/projects/p/datasets/d", "", patch, "e"),
    ];
    for (url, query, body, etag) in cases {
        let (_, write, if_match) = exchange("PATCH", url, read.clone(), label).await;
        assert_eq!(
            (write, &*if_match),
            ((format!("PATCH {url}{query}"), body), etag)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_callers_mask_is_kept_and_must_cover_the_edit() {
    let share = "https://file.googleapis.com/v1/projects/p/locations/l/instances/s";
    let url =
        format!("{share}?updateMask=labels.b,file_shares&allowMissing=true&fields=name&key=k");
    let (read, write, _) = exchange("PATCH", &url, json!({"etag": "e"}), label).await;
    assert_eq!(read.0, format!("GET {share}?key=k"));
    assert_eq!(
        write.0,
        format!("PATCH {}", url.replace("&allowMissing=true", ""))
    );

    for stack in scripts([ok(json!({"etag": "e"}))]) {
        let result = stack
            .update(bare("PATCH", &url), |it| it["labels"]["c"] = json!("3"))
            .await;
        assert_eq!(
            (ending(result).0, &*stack.network.methods()),
            (ErrorKind::Usage, "GET")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_policy_is_read_as_its_api_wants() {
    let in_body = json!({"options": {"requestedPolicyVersion": 3}});
    #[rustfmt::skip]
    let cases = [
        ("https://pubsub.googleapis.com/v1/projects/p/topics/t:", "GET", "?options.requestedPolicyVersion=3", Value::Null),
        ("https://spanner.googleapis.com/v1/projects/p/instances/i:", "POST", "", in_body),
        ("https://iam.googleapis.com/v1/projects/p/serviceAccounts/a@b:", "POST", "?options.requestedPolicyVersion=3", Value::Null),
        ("https://compute.googleapis.com/compute/v1/projects/p/global/images/i/", "GET", "?optionsRequestedPolicyVersion=3", Value::Null),
    ];
    let grant = |it: &mut Value| {
        it["bindings"] = json!([{"role": "r", "members": ["m"], "condition": {"title": "t"}}])
    };
    for (stem, method, query, body) in cases {
        let (read, write, _) = exchange(
            "POST",
            &format!("{stem}setIamPolicy"),
            json!({"etag": "e"}),
            grant,
        )
        .await;
        assert_eq!(read, (format!("{method} {stem}getIamPolicy{query}"), body));
        assert_eq!(
            (&write.1["policy"]["etag"], &write.1["policy"]["version"]),
            (&json!("e"), &json!(3))
        );
    }
    let bucket = "https://storage.googleapis.com/storage/v1/b/b/iam";
    let (read, write, _) = exchange("PUT", bucket, json!({"etag": "e"}), grant).await;
    assert_eq!(
        (read.0, &write.1["etag"]),
        (
            format!("GET {bucket}?optionsRequestedPolicyVersion=3"),
            &json!("e")
        )
    );
}

#[tokio::test(start_paused = true)]
async fn an_unlisted_apis_policy_is_read_by_the_other_method_and_never_without_its_conditions() {
    let set = || {
        bare(
            "POST",
            "https://new.googleapis.com/v1/things/t:setIamPolicy",
        )
    };
    let masked = ok(json!({"etag": "e", "bindings": [{"role": "r_withcond_1", "members": ["m"]}]}));
    for stack in scripts([reply(404).text("<!DOCTYPE html>"), masked]) {
        assert_eq!(
            ending(stack.update(set(), append).await).0,
            ErrorKind::Protocol
        );
        assert_eq!(stack.network.methods(), "GET POST");
    }
}

#[tokio::test(start_paused = true)]
async fn app_settings_are_read_with_a_post() {
    let url = arm("Microsoft.Web/sites/s/config/appsettings");
    let (read, ..) = exchange("PUT", &url, json!({"properties": {}}), label).await;
    assert_eq!(read.0, format!("POST {}", url.replace('?', "/list?")));
}

#[tokio::test(start_paused = true)]
async fn a_write_that_returns_nothing_is_followed_by_a_read() {
    let url = "https://graph.microsoft.com/v1.0/groups/g";
    for (last, caveats) in [
        (ok(json!({"a": 2})), vec![Caveat::Unguarded]),
        (reply(403), vec![Caveat::Unguarded, Caveat::ResultUnread]),
    ] {
        for stack in scripts([ok(json!({"a": 1})), reply(204), last]) {
            let updated = stack
                .update(bare("PATCH", url), |it| it["a"] = json!(2))
                .await
                .unwrap();

            assert_eq!(updated.report().caveats(), caveats);
            assert_eq!(
                updated.json::<Value>().ok(),
                (caveats.len() == 1).then(|| json!({"a": 2}))
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_is_no_resource_is_an_error() {
    for read in [
        ok(json!([1])),
        reply(200),
        reply(200).text("<Blob/>"),
        ok(json!({"etag": "a\nb"})),
    ] {
        for stack in scripts([read]) {
            assert_eq!(
                ending(stack.update(bare("PUT", &arm("A.B/c/d")), label).await).0,
                ErrorKind::Protocol
            );
            assert_eq!(stack.network.methods(), "GET");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_field_of_a_table_entity_is_sent_with_its_type() {
    let url = "https://a.table.core.windows.net/t(PartitionKey='p',RowKey='r')";
    let entity = |size| json!({"size": size, "size@odata.type": "Edm.Int64"});
    for stack in scripts([ok(entity("1")), ok(entity("2"))]) {
        let resize = |it: &mut Value| it["size"] = json!("2");
        stack.update(bare("PATCH", url), resize).await.unwrap();

        assert_eq!(sent(&stack.network, 1).1, entity("2"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_graph_patch_reads_the_field_that_the_caller_selects() {
    let url = "https://graph.microsoft.com/v1.0/users/u?$select=marks";
    let marks = |marks| ok(json!({"marks": marks}));
    for stack in scripts([marks(json!(["old"])), marks(json!(["old", "ours"]))]) {
        stack.update(bare("PATCH", url), append).await.unwrap();
        assert_eq!(sent(&stack.network, 0).0, format!("GET {url}"));
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_that_the_server_only_spells_otherwise_is_no_ignored_edit() {
    let url = "https://compute.googleapis.com/compute/v1/projects/p/global/backendServices/s";
    let check = "projects/p/global/healthChecks/h";
    let link = format!("https://www.googleapis.com/compute/v1/{check}");
    for stack in scripts([ok(json!({"fingerprint": "f", "healthChecks": [link]}))]) {
        let set = |it: &mut Value| it["healthChecks"] = json!([check]);
        stack.update(bare("PATCH", url), set).await.unwrap();
    }
}
