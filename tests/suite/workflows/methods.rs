//! An update sends what the method's document says, and nothing that would lose data.

use cloud_settle::Policy;

use super::bodies::{exchange, label};
use super::*;

const PLACE: &str = "projects/p/locations/l";

fn google(service: &str, path: &str) -> String {
    format!("https://{service}.googleapis.com/{path}")
}

/// Asserts that an update is a `Usage` error after these requests.
async fn is_refused(method: &str, url: &str, read: Value, change: fn(&mut Value), requests: &str) {
    for stack in scripts([ok(read)]) {
        let kind = ending(stack.update(bare(method, url), change).await).0;
        assert_eq!(
            (kind, &*stack.network.methods()),
            (ErrorKind::Usage, requests),
            "{url}"
        );
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn the_read_shows_what_the_write_replaces() {
    let intent = google("dialogflow", "v2/projects/p/agent/intents/i");
    let scan = google("dataplex", &format!("v1/{PLACE}/dataScans/s"));
    let object = google("storage", "storage/v1/b/b/o/image:latest");
    for (url, query, read_query, write_query) in [
        (&intent, "?languageCode=de", "?languageCode=de&intentView=INTENT_VIEW_FULL", "?languageCode=de&updateMask=labels"),
        (&scan, "", "?view=FULL", "?updateMask=labels"),
        (&scan, "?view=BASIC", "?view=BASIC", "?updateMask=labels"),
        (&object, "", "?projection=full", ""),
    ] {
        let (read, write, _) = exchange("PATCH", &format!("{url}{query}"), json!({}), label).await;
        assert_eq!((read.0, write.0), (format!("GET {url}{read_query}"), format!("PATCH {url}{write_query}")));
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn the_mask_and_the_resource_go_where_the_method_takes_them() {
    let labels = json!({"labels": {"b": "2"}});
    for (method, url, query, body) in [
        ("PUT", google("logging", "v2/projects/p/sinks/s"), "?updateMask=labels", labels.clone()),
        ("PATCH", google("compute", "compute/v1/projects/p/zones/z/disks/d"), "?updateMask=labels", labels.clone()),
        ("PATCH", google("us-central1-run", &format!("v2/{PLACE}/jobs/j")), "", labels.clone()),
        ("PATCH", google("orgpolicy", "v2/projects/p/policies/c"), "?updateMask=policy.labels", labels.clone()),
        ("PATCH", google("dlp", "v2/projects/p/jobTriggers/t"), "", json!({"jobTrigger": labels, "updateMask": "labels"})),
        ("PATCH", google("new", "v1/things/t"), "?updateMask=labels", labels.clone()),
    ] {
        let (_, write, _) = exchange(method, &url, json!({}), label).await;
        assert_eq!(write, (format!("{method} {url}{query}"), body));
    }
}

#[tokio::test(start_paused = true)]
async fn the_callers_mask_stays_on_a_put_that_is_not_known() {
    let url = google("new", "v1/things/t?updateMask=labels");
    let (_, write, _) = exchange("PUT", &url, json!({}), label).await;
    assert_eq!(write.0, format!("PUT {url}"));
}

#[tokio::test(start_paused = true)]
async fn a_mask_is_as_deep_as_its_document_lists() {
    let cluster = google("dataproc", "v1/projects/p/regions/r/clusters/c");
    let read = json!({"config": {"workerConfig": {"numInstances": 2, "imageUri": "i"}}});
    let (_, write, _) = exchange("PATCH", &cluster, read, |it| {
        it["config"]["workerConfig"]["numInstances"] = json!(5);
        label(it);
    })
    .await;
    let mask = "config.worker_config.num_instances%2Clabels";
    assert_eq!(write.0, format!("PATCH {cluster}?updateMask={mask}"));

    let environment = google("composer", &format!("v1/{PLACE}/environments/e"));
    let (_, write, _) = exchange("PATCH", &environment, json!({"config": {}}), |it| {
        it["config"]["softwareConfig"]["pypiPackages"]["numpy"] = json!("==2");
    })
    .await;
    assert!(
        write.0.ends_with("=config.softwareConfig.pypiPackages"),
        "{}",
        write.0
    );
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn every_condition_is_sent_and_the_callers_own_is_kept() {
    let object = google("storage", "storage/v1/b/b/o/o");
    let read = json!({"generation": "17", "metageneration": "5"});
    for (own, sent) in [
        ("", "?ifGenerationMatch=17&ifMetagenerationMatch=5"),
        ("?ifMetagenerationMatch=1", "?ifMetagenerationMatch=1&ifGenerationMatch=17"),
    ] {
        let (_, write, _) = exchange("PATCH", &format!("{object}{own}"), read.clone(), label).await;
        assert_eq!(write.0, format!("PATCH {object}{sent}"));
    }

    let document = google("firestore", "v1/projects/p/databases/d/documents/c/x:42/d/y?updateMask.fieldPaths=a_b");
    let (_, write, _) = exchange("PATCH", &document, json!({"updateTime": "t"}), |it| {
        it["fields"]["a_b"] = json!({"integerValue": "2"});
    })
    .await;
    assert_eq!(write.0, format!("PATCH {document}&currentDocument.updateTime=t"));
}

#[tokio::test(start_paused = true)]
async fn a_method_that_does_not_take_what_a_read_gives_is_refused() {
    for url in [
        google(
            "compute",
            "compute/v1/projects/p/zones/z/autoscalers?autoscaler=a",
        ),
        google("notebooks", &format!("v1/{PLACE}/instances/i:setLabels")),
        google("storagetransfer", "v1/transferJobs/j"),
        arm("Microsoft.KeyVault/vaults/v/accessPolicies/add"),
    ] {
        is_refused("PATCH", &url, json!({}), label, "").await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_withheld_secret_is_never_written_back() {
    let check = google("monitoring", "v3/projects/p/uptimeCheckConfigs/c");
    let read = json!({"httpCheck": {"path": "/", "authInfo": {"password": "******"}}});
    let (_, write, _) = exchange("PATCH", &check, read.clone(), label).await;
    assert_eq!(write.1["httpCheck"]["authInfo"], json!({}));

    let move_path = |it: &mut Value| it["httpCheck"]["path"] = json!("/up");
    is_refused("PATCH", &check, read.clone(), move_path, "GET").await;

    let (_, write, _) = exchange("PATCH", &check, read, |it| {
        it["httpCheck"] = json!({"path": "/up", "authInfo": {"password": "real"}});
    })
    .await;
    assert_eq!(write.1["httpCheck"]["authInfo"]["password"], "real");

    let app = arm("Microsoft.App/containerApps/a");
    let read =
        json!({"location": "l", "properties": {"configuration": {"secrets": [{"name": "s"}]}}});
    is_refused("PUT", &app, read.clone(), label, "GET").await;
    let (_, write, _) = exchange("PATCH", &app, read, |it| {
        it["properties"]["configuration"]["maxInactiveRevisions"] = json!(3);
    })
    .await;
    let expected =
        json!({"location": "l", "properties": {"configuration": {"maxInactiveRevisions": 3}}});
    assert_eq!(write.1, expected);
}

#[tokio::test(start_paused = true)]
async fn azures_exceptions_are_kept_to() {
    let subscription = arm("Microsoft.EventGrid/topics/t/eventSubscriptions/e");
    let (_, write, _) = exchange("PATCH", &subscription, json!({}), |it| {
        it["properties"]["labels"] = json!(["new"]);
    })
    .await;
    assert_eq!(write.1, json!({"labels": ["new"]}));

    let settings = arm("Microsoft.Web/staticSites/s/builds/b/config/appsettings");
    let (read, ..) = exchange("PUT", &settings, json!({}), label).await;
    assert_eq!(
        read.0,
        format!(
            "POST {}",
            arm("Microsoft.Web/staticSites/s/builds/b/listAppSettings")
        )
    );

    for (path, if_match) in [
        ("A.B/c/d", ""),
        ("Microsoft.ApiManagement/service/s/tags/t", "*"),
    ] {
        assert_eq!(
            exchange("PUT", &arm(path), json!({}), label).await.2,
            if_match
        );
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn an_edit_that_the_cloud_ignores_is_no_success() {
    let old = json!({"etag": "e", "properties": {"on": false, "size": 1, "region": "west europe"}});
    let cases: [(fn(&mut Value), _); 5] = [
        (|it| it["properties"]["on"] = json!(true), Err(ErrorKind::Failed)),
        (|it| it["properties"]["size"] = Value::Null, Err(ErrorKind::Failed)),
        (|it| it["tags"]["a"] = json!("1"), Err(ErrorKind::Unknown)),
        (|it| it["properties"]["adminPassword"] = json!("new"), Ok(())),
        (|it| it["properties"]["region"] = json!("West Europe"), Ok(())),
    ];
    for (change, expected) in cases {
        for stack in scripts([ok(old.clone())]) {
            let result = stack.update(bare("PATCH", &arm("A.B/c/d")), change).await;
            let is_in_doubt = result.as_ref().is_err_and(Error::may_have_taken_effect);
            assert_eq!(result.map(drop).map_err(|it| it.kind()), expected);
            assert_eq!(is_in_doubt, expected == Err(ErrorKind::Unknown));
            assert_eq!(stack.network.methods().matches("PATCH").count(), 1);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_reads_show_late_is_a_success() {
    let (old, new) = (ok(json!({"n": 1})), ok(json!({"n": 2})));
    for stack in scripts([old.clone(), old.clone(), old, new]) {
        let request = bare("PATCH", &arm("A.B/c/d"));
        let updated = stack.update(request, |it| it["n"] = json!(2)).await;
        assert_eq!(updated.unwrap().json::<Value>().unwrap()["n"], 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_host_whose_service_is_named_gets_that_services_requests() {
    let policy =
        json!({"services": {"127.0.0.1": "pubsub", "127.0.0.1:81": "SQLAdmin.googleapis.com"}});
    let policy: Policy = serde_json::from_value(policy).unwrap();
    let in_code = Settle::new()
        .google_service("127.0.0.1:81", "sqladmin")
        .unwrap();
    for settle in [in_code, Settle::new().policy(policy)] {
        let replies = [ok(json!({"name": "i"})), ok(json!({"labels": {"b": "2"}}))];
        let stack = Stack {
            settle,
            ..Stack::new(Front::Tower, Script::new(replies))
        };
        let url = "http://127.0.0.1:81/v1/projects/p/instances/i";
        stack.update(bare("PATCH", url), label).await.unwrap();
        assert_eq!(
            sent(&stack.network, 1),
            (format!("PATCH {url}"), json!({"labels": {"b": "2"}}))
        );
    }
    let misspelt = serde_json::from_value::<Policy>(json!({"services": {"h": "sql-admin"}}));
    assert!(misspelt.unwrap_err().to_string().contains("sql-admin"));
}
