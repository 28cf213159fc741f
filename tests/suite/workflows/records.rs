//! The requests for the retained types that have no fake.

use cloud_settle::{Caveat, Outcome};
use cloud_settle_tests::script::refusal;

use super::*;

const PROVIDERS: &str = "https://management.azure.com/subscriptions/s/providers";
const VERSION: &str = "?api-version=2024-07-01";

fn absent() -> Reply {
    refusal(404, "ResourceNotFound", "")
}

fn listed(record: &Value) -> Reply {
    ok(json!({"value": [record]}))
}

/// A record that names its resource by id in `field`.
fn record(resource: &str, field: &str) -> Value {
    let id = format!("/subscriptions/s/resourcegroups/G/providers/{resource}");
    let properties = json!({field: id, "deletionDate": "2030-01-01T00:00:00Z", "scheduledPurgeDate": "2030-01-03T00:00:00Z"});
    json!({"id": id, "name": "n", "location": "West US", "properties": properties})
}

#[tokio::test(start_paused = true)]
async fn each_type_is_listed_restored_and_purged_at_its_own_urls() {
    let account = json!({
        "id": "/subscriptions/s/providers/Microsoft.CognitiveServices/locations/westus/resourceGroups/g/deletedAccounts/n",
        "kind": "OpenAI", "sku": {"name": "S0"},
    });
    #[rustfmt::skip]
    let cases = [
        ("Microsoft.KeyVault", "managedHSMs", "deletedManagedHSMs", "mhsmId", "/properties/createMode", json!("recover"), "POST deletedManagedHSMs/n/purge"),
        ("Microsoft.ApiManagement", "service", "deletedservices", "serviceId", "/properties/restore", json!(true), "DELETE deletedservices/n"),
        ("Microsoft.AppConfiguration", "configurationStores", "deletedConfigurationStores", "configurationStoreId", "/properties/createMode", json!("Recover"), "POST deletedConfigurationStores/n/purge"),
        ("Microsoft.CognitiveServices", "accounts", "deletedAccounts", "", "/kind", json!("OpenAI"), "DELETE resourceGroups/g/deletedAccounts/n"),
        ("Microsoft.OperationalInsights", "workspaces", "deletedWorkspaces", "unused", "/location", json!("westus"), ""),
    ];
    for (namespace, kind, collection, field, flag, value, purge) in cases {
        let resource = format!("{namespace}/{kind}/n");
        let url = arm(&resource);
        let found = listed(&if field.is_empty() {
            account.clone()
        } else {
            record(&resource, field)
        });
        for stack in scripts([absent(), found.clone(), ok(json!({}))]) {
            stack.restore(&url).await.unwrap();

            assert_eq!(
                sent(&stack.network, 1).0,
                format!("GET {PROVIDERS}/{namespace}/{collection}{VERSION}")
            );
            let (put, body) = sent(&stack.network, 2);
            assert_eq!(
                (put, body.pointer(flag), &body["location"]),
                (format!("PUT {url}"), Some(&value), &json!("westus"))
            );
        }
        let Some((method, path)) = purge.split_once(' ') else {
            continue;
        };
        // The record outlasts the purge by one look.
        for stack in scripts([
            absent(),
            found.clone(),
            reply(200),
            absent(),
            found,
            absent(),
            ok(json!({"value": []})),
        ]) {
            stack.purge(&url).await.unwrap();

            assert_eq!(
                sent(&stack.network, 2).0,
                format!("{method} {PROVIDERS}/{namespace}/locations/westus/{path}{VERSION}")
            );
            assert_eq!(
                stack.network.methods(),
                format!("GET GET {method} GET GET GET GET")
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_vault_whose_restore_needs_a_tenant_gets_its_subscriptions() {
    let found = listed(&record("Microsoft.KeyVault/vaults/n", "vaultId"));
    let refused = refusal(
        400,
        "BadRequest",
        "An invalid value was provided for 'tenantId'.",
    );
    for stack in scripts([
        absent(),
        found.clone(),
        refused,
        absent(),
        found,
        ok(json!({"tenantId": "t"})),
        ok(json!({})),
    ]) {
        stack
            .restore(&arm("Microsoft.KeyVault/vaults/n"))
            .await
            .unwrap();

        let properties = json!({"createMode": "recover", "tenantId": "t", "sku": {"family": "A", "name": "standard"}});
        assert_eq!(
            sent(&stack.network, 6).1,
            json!({"location": "westus", "properties": properties})
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_purge_is_not_sent_to_a_later_resource_of_the_name() {
    let deleted = |date: u64| ok(json!({"recoveryId": "r", "deletedDate": date}));
    for stack in scripts([deleted(1), Reply::Lost, deleted(2)]) {
        stack
            .purge("https://v.vault.azure.net/keys/k?api-version=7.4")
            .await
            .unwrap();

        assert_eq!(stack.network.methods(), "GET DELETE GET");
        assert_eq!(
            sent(&stack.network, 1).0,
            "DELETE https://v.vault.azure.net/deletedkeys/k?api-version=7.4"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_records_location_cannot_redirect_the_purge() {
    let mut found = record("Microsoft.KeyVault/vaults/n", "vaultId");
    found["location"] = json!("x/deletedVaults/other/purge?");
    for stack in scripts([absent(), listed(&found)]) {
        assert_eq!(
            ending(stack.purge(&arm("Microsoft.KeyVault/vaults/n")).await).0,
            ErrorKind::Protocol
        );
        assert_eq!(stack.network.methods(), "GET GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_type_without_a_record_is_restored_but_never_said_not_to_be_retained() {
    let account = "https://iam.googleapis.com/v1/projects/p/serviceAccounts/123";
    for stack in scripts([reply(404), reply(404), ok(json!({}))]) {
        assert_eq!(ending(stack.retained(account).await).0, ErrorKind::Usage);
        stack.restore(account).await.unwrap();
        assert_eq!(
            sent(&stack.network, 2),
            (format!("POST {account}:undelete"), json!({}))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_waits_for_a_late_record_and_is_unconfirmed_without_the_list() {
    let resource = "Microsoft.ApiManagement/service/n";
    let deleted = [reply(200), ok(json!({"value": []}))];
    for (last, is_listed) in [
        (listed(&record(resource, "serviceId")), true),
        (refusal(403, "AuthorizationFailed", ""), false),
    ] {
        for stack in scripts([&deleted[..], &[last]].concat()) {
            let settle = Settle::new();

            let settled = stack
                .front
                .settle(&settle, &stack.network, bare("DELETE", &arm(resource)))
                .await
                .unwrap();

            assert_eq!(
                matches!(settled.outcome(), Outcome::SoftDeleted(_)),
                is_listed
            );
            assert_eq!(
                settled.report().caveats().contains(&Caveat::Unconfirmed),
                !is_listed
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_of_a_type_that_frees_its_name_makes_no_look_up() {
    for resource in [
        "Microsoft.Storage/storageAccounts/n",
        "Microsoft.Compute/disks/n",
    ] {
        for stack in scripts([reply(200)]) {
            let outcome = stack.call(bare("DELETE", &arm(resource))).await.unwrap();

            assert_eq!(
                (outcome, &*stack.network.methods()),
                (Outcome::Succeeded, "DELETE")
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_delete_of_a_retained_secret_is_not_gone() {
    for stack in scripts([absent(), ok(json!({"recoveryId": "r"}))]) {
        let delete = bare(
            "DELETE",
            "https://v.vault.azure.net/secrets/s?api-version=7.4",
        );

        assert!(matches!(
            stack.call(delete).await,
            Ok(Outcome::SoftDeleted(_))
        ));
    }
}

#[tokio::test(start_paused = true)]
async fn records_that_stay_unreadable_do_not_hold_a_delete_until_its_deadline() {
    for stack in scripts([reply(200), reply(503)]) {
        let outcome = stack
            .call(bare("DELETE", &arm("Microsoft.KeyVault/vaults/n")))
            .await;

        assert_eq!(outcome.unwrap(), Outcome::Succeeded);
        assert!(stack.network.elapsed().as_secs() <= 121);
    }
}

#[tokio::test(start_paused = true)]
async fn types_that_free_their_name_are_found_in_their_lists() {
    let site = json!({"properties": {"resourceGroup": "G", "deletedSiteName": "n"}});
    #[rustfmt::skip]
    let cases = [
        ("Microsoft.Sql/servers/n", "originalId"),
        ("Microsoft.Storage/storageAccounts/n", "storageAccountResourceId"),
        ("Microsoft.Automation/automationAccounts/n", "automationAccountResourceId"),
    ];
    let cases = cases.map(|(resource, field)| (resource, record(resource, field)));
    for (resource, found) in cases.into_iter().chain([("Microsoft.Web/sites/n", site)]) {
        for stack in scripts([absent(), listed(&found), absent(), listed(&found)]) {
            assert!(stack.retained(&arm(resource)).await.unwrap().is_some());
            assert_eq!(
                stack.retained(&arm(&format!("{resource}2"))).await.unwrap(),
                None
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_recovery_vault_is_found_in_the_location_that_the_caller_gives() {
    let resource = "Microsoft.RecoveryServices/vaults/v";
    let found = listed(&record(resource, "vaultId"));
    for stack in scripts([absent(), absent(), found, ok(json!({}))]) {
        assert_eq!(
            ending(stack.retained(&arm(resource)).await).0,
            ErrorKind::Usage
        );

        let located = request("PUT", &arm(resource), json!({"location": "West US"}));
        stack.restore_with(located).await.unwrap();

        let list = format!("{PROVIDERS}/Microsoft.RecoveryServices/locations/westus/deletedVaults");
        let body =
            json!({"properties": {"recoveryResourceGroupId": "/subscriptions/s/resourceGroups/g"}});
        assert_eq!(sent(&stack.network, 2).0, format!("GET {list}{VERSION}"));
        assert_eq!(
            sent(&stack.network, 3),
            (format!("POST {list}/n/undelete{VERSION}"), body)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_bucket_is_found_and_restored_by_its_generation() {
    let bucket = "https://storage.googleapis.com/storage/v1/b/b";
    let deleted = ok(json!({"softDeleteTime": "2030-01-01T00:00:00Z"}));
    for stack in scripts([reply(404), reply(404), deleted, ok(json!({}))]) {
        assert_eq!(ending(stack.retained(bucket).await).0, ErrorKind::Usage);

        stack
            .restore(&format!("{bucket}?generation=7"))
            .await
            .unwrap();

        let requests = [2, 3, 4].map(|it| sent(&stack.network, it).0.replace(bucket, "b"));
        let search = "GET b?generation=7&softDeleted=true";
        assert_eq!(requests, [search, "POST b/restore?generation=7", "GET b"]);
        assert_eq!(sent(&stack.network, 3).1, Value::Null);
    }
}

#[tokio::test(start_paused = true)]
async fn a_type_is_restored_on_a_host_that_names_no_service() {
    let recognizer = "http://localhost/v2/projects/p/locations/l/recognizers/r";
    for stack in scripts([
        ok(json!({"state": "DELETED"})),
        ok(json!({"state": "ACTIVE"})),
    ]) {
        stack.restore(recognizer).await.unwrap();

        assert_eq!(
            sent(&stack.network, 1).0,
            format!("POST {recognizer}:undelete")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_version_is_not_restored_merely_because_another_is_live() {
    let url = "https://storage.googleapis.com/storage/v1/b/b/o/state?generation=7";
    let object = |generation, sum| ok(json!({"generation": generation, "crc32c": sum}));
    let replies = |sum| {
        [
            object("8", "new"),
            object("7", sum),
            object("8", "new"),
            object("7", sum),
        ]
    };
    for stack in scripts(replies("old")) {
        assert_eq!(
            ending(stack.restore(url).await),
            (ErrorKind::Failed, Some(Class::WrongState))
        );
        assert!(stack.retained(url).await.unwrap().is_some());
    }
    // It has been restored already.
    for stack in scripts(replies("new")) {
        assert!(!stack.restore(url).await.unwrap().is_changed());
    }
}

#[tokio::test(start_paused = true)]
async fn of_two_deleted_vaults_of_one_name_the_later_is_restored() {
    let url = arm("Microsoft.RecoveryServices/vaults/v");
    let id = url.parse::<http::Uri>().unwrap().path().to_owned();
    let record = |name, day| json!({"name": name, "location": "westus", "properties": {"vaultId": id, "vaultDeletionTime": format!("2030-01-0{day}T00:00:00Z")}});
    let records = json!({"value": [record("old", 1), record("new", 9), record("other", 2)]});
    for stack in scripts([reply(404), ok(records), ok(json!({}))]) {
        let restore = request("PUT", &url, json!({"location": "westus"}));
        stack.restore_with(restore).await.unwrap();
        assert!(sent(&stack.network, 2).0.contains("/new/undelete"));
    }
}
