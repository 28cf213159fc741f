//! Soft deletion against the fakes.

use cloud_settle::Outcome;
use cloud_settle_mock::State;
use cloud_settle_tests::secs;

use super::*;

const SECRET: &str = "https://v.vault.azure.net/secrets/s?api-version=7.4";
const ROLE: &str = "https://iam.googleapis.com/v1/projects/p/roles/r";

fn vault() -> String {
    arm("Microsoft.KeyVault/vaults/v")
}

fn item() -> String {
    arm(
        "Microsoft.RecoveryServices/vaults/v/backupFabrics/Azure/protectionContainers/c/protectedItems/i",
    )
}

fn seed(cloud: &FakeCloud, properties: Value) {
    cloud.arm().has(
        &vault(),
        json!({"location": "West Europe", "properties": properties}),
    );
    cloud.arm().has(&item(), json!({}));
    cloud.key_vault().has_secret(SECRET, "value");
    cloud.gcp().has(PROJECT, json!({})).has(ROLE, json!({}));
}

#[tokio::test(start_paused = true)]
async fn each_type_is_found_and_restored() {
    for url in [&*vault(), SECRET, &item(), PROJECT, ROLE] {
        for (cloud, stack) in clouds() {
            seed(&cloud, json!({}));
            assert_eq!(stack.retained(url).await.unwrap(), None);

            let deleted = stack.call(bare("DELETE", url)).await.unwrap();
            assert!(
                matches!(deleted, Outcome::SoftDeleted(_)),
                "{url}: {deleted}"
            );
            tokio::time::sleep(secs(60)).await;
            let retained = stack.retained(url).await.unwrap().unwrap();
            assert_eq!(retained.purge_at().is_some(), !url.contains("googleapis"));
            cloud.ledger().assert_state(url, State::SoftDeleted);

            assert!(stack.restore(url).await.unwrap().is_changed());
            cloud.ledger().assert_state(url, State::Live);
            assert!(!stack.restore(url).await.unwrap().is_changed());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_restore_or_a_purge_can_follow_its_delete_at_once_and_lose_its_response() {
    for (url, is_purge) in [
        (&*vault(), true),
        (&vault(), false),
        (SECRET, true),
        (SECRET, false),
    ] {
        for (cloud, stack) in clouds() {
            seed(&cloud, json!({}));
            cloud.key_vault().operations_take(secs(90));
            stack.call(bare("DELETE", url)).await.unwrap();
            cloud.next_write().loses_its_answer();

            if is_purge {
                assert_eq!(
                    stack.purge(url).await.unwrap().outcome(),
                    Some(Outcome::Gone)
                );
                cloud.ledger().assert_gone(url);
            } else {
                stack.restore(url).await.unwrap();
                cloud.ledger().assert_state(url, State::Live);
            }
            assert_eq!((cloud.ledger().faults(), cloud.ledger().applied()), (1, 2));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_held_name_says_which_calls_apply() {
    let roles = "https://iam.googleapis.com/v1/projects/p/roles";
    let cases = [
        (
            vault(),
            request("PUT", &vault(), json!({"location": "westeurope"})),
            true,
        ),
        (
            SECRET.into(),
            request("PUT", SECRET, json!({"value": "v"})),
            true,
        ),
        (
            ROLE.into(),
            request("POST", roles, json!({"roleId": "r", "role": {}})),
            false,
        ),
    ];
    for (url, create, can_purge) in cases {
        for (cloud, stack) in clouds() {
            seed(&cloud, json!({}));
            stack.call(bare("DELETE", &url)).await.unwrap();

            let error = stack.call(create.clone()).await.unwrap_err();

            assert_eq!(
                (error.class(), error.can_restore(), error.can_purge()),
                (Some(Class::NameHeld), true, can_purge)
            );
            assert!(error.to_string().contains("`restore`"), "{error}");
            cloud.ledger().assert_state(&url, State::SoftDeleted);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_purge_leaves_alone_what_is_live_protected_or_another_groups() {
    for (cloud, stack) in clouds() {
        seed(&cloud, json!({"enablePurgeProtection": true}));
        let wrong_state = (ErrorKind::Failed, Some(Class::WrongState));
        for url in [SECRET, &vault()] {
            assert_eq!(ending(stack.purge(url).await), wrong_state);
            stack.call(bare("DELETE", url)).await.unwrap();
            tokio::time::sleep(secs(60)).await;
            let protected = stack.purge(url).await.unwrap_err();
            assert!(
                protected.to_string().contains("purge protection"),
                "{protected}"
            );
        }
        let namesake = vault().replace("resourceGroups/g", "resourceGroups/other");
        assert_eq!(stack.retained(&namesake).await.unwrap(), None);
        assert_eq!(
            ending(stack.purge(&namesake).await).1,
            Some(Class::NotFound)
        );
        assert_eq!(
            ending(stack.restore(&namesake).await).1,
            Some(Class::NotFound)
        );
        assert_eq!(cloud.ledger().writes().len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn what_was_never_there_is_purged_already_and_cannot_be_restored() {
    for (cloud, stack) in clouds() {
        for url in [&*vault(), SECRET] {
            assert_eq!(
                stack.purge(url).await.unwrap().outcome(),
                Some(Outcome::Gone)
            );
            assert_eq!(
                ending(stack.restore(url).await),
                (ErrorKind::Failed, Some(Class::NotFound))
            );
        }
        assert_eq!(cloud.ledger().applied(), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_type_without_the_call_says_so_and_sends_nothing() {
    let (disk, workspace) = (
        arm("Microsoft.Compute/disks/d"),
        arm("Microsoft.OperationalInsights/workspaces/w"),
    );
    for stack in scripts([reply(500)]) {
        for url in [&disk, &workspace, &item(), PROJECT] {
            let error = stack.purge(url).await.unwrap_err();
            assert!(
                error.kind() == ErrorKind::Usage && error.to_string().contains("cannot be purged")
            );
        }
        assert!(
            stack
                .restore(&disk)
                .await
                .unwrap_err()
                .to_string()
                .contains("cannot be restored")
        );
        assert_eq!(stack.network.methods(), "");
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_looks_for_the_record_of_a_type_that_holds_its_name() {
    for (is_verified, is_soft) in [(false, false), (false, true), (true, false), (true, true)] {
        for (cloud, stack) in clouds() {
            seed(&cloud, json!({"enableSoftDelete": is_soft}));
            // Its record is on the second page.
            let first = arm("Microsoft.KeyVault/vaults/a");
            cloud.page_size(1).arm().has(&first, json!({}));
            stack.call(bare("DELETE", &first)).await.unwrap();
            let settle = if is_verified {
                Settle::new().verify_writes()
            } else {
                Settle::new()
            };

            let outcome = stack
                .front
                .reconcile(&settle, &stack.network, bare("DELETE", &vault()), secs(600))
                .await;

            match (outcome.unwrap().outcome(), is_verified, is_soft) {
                (Outcome::Succeeded, false, false) => {}
                (Outcome::SoftDeleted(it), _, true) => assert!(it.purge_at().is_some()),
                other => assert_eq!(other, (Outcome::Gone, true, false)),
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_purge_must_be_asked_for_with_a_delete() {
    use cloud_settle::prelude::*;

    let cloud = cloud_settle_mock::FakeCloud::new();
    let client = cloud_settle_tests::client(cloud_settle::Settle::new(), cloud.in_memory());

    let purge = client.get(arm("Microsoft.KeyVault/vaults/v")).purge();

    assert_eq!(purge.await.unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(cloud.ledger().requests(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_restore_whose_operation_leaves_a_failed_resource_fails() {
    let state = |it| ok(json!({"properties": {"provisioningState": it}}));
    let url = arm("Microsoft.DataProtection/backupVaults/v/backupInstances/i");
    let accepted = reply(202).header("azure-asyncoperation", "/operations/1");
    let (record, failed) = (ok(json!({"name": "i"})), ok(json!({"status": "Failed"})));
    for stack in scripts([record, accepted, failed, reply(404), state("Failed")]) {
        let error = stack.restore(&url).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Failed);
        assert_eq!(stack.network.methods(), "GET POST GET GET GET");
    }
}
