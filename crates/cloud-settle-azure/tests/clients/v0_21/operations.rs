//! Calls that end well.

use std::sync::mpsc;

use cloud_settle::prelude::*;
use cloud_settle::{ErrorKind, Outcome, Until};
use cloud_settle_azure::{Options, find_error};
use cloud_settle_mock::{Protocol, State};
use serde_json::json;

use super::{SITE, VAULT, adapter, groups, put_site, put_vault, resources, vaults};
use crate::{GROUP, cloud, secs, writes};

#[tokio::test(start_paused = true)]
async fn a_put_gives_the_finished_resource_after_one_write_in_every_protocol() {
    for protocol in [
        Protocol::Synchronous,
        Protocol::AsyncOperation,
        Protocol::OperationLocation,
        Protocol::Location,
        Protocol::ProvisioningState,
    ] {
        let cloud = cloud();
        cloud.arm().operations_on(crate::SITES).speak(protocol);
        let site = put_site(&adapter(&cloud)).await.unwrap();
        assert_eq!(site.resource.id.as_deref(), Some(SITE), "{protocol:?}");
        cloud.ledger().assert_state(SITE, State::Live);
        assert_eq!(writes(&cloud), (1, 1), "{protocol:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_empty_202_is_followed() {
    let cloud = cloud();
    let on_vaults = cloud.arm().operations_on("Microsoft.KeyVault/vaults");
    on_vaults.speak(Protocol::Location);
    let vault = put_vault(&adapter(&cloud)).await.unwrap();

    let timeline = cloud.timeline();
    let first = timeline.iter().next().unwrap().response().unwrap();
    assert_eq!((first.status().as_u16(), first.body().len()), (202, 0));
    assert_eq!(vault.id.as_deref(), Some(VAULT));
    assert_eq!(writes(&cloud), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_groups_delete_returns_when_the_group_is_gone() {
    let cloud = cloud();
    let delete = groups(&adapter(&cloud)).delete("g", "s");
    assert_eq!(delete.send().await.unwrap().as_ref().status(), 200);
    cloud.ledger().assert_gone(GROUP);
    assert_eq!(writes(&cloud), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_busy_refusal_is_waited_out() {
    let cloud = cloud();
    let busy = cloud_settle_mock::CloudError::new(409, "AnotherOperationInProgress", "Busy.");
    cloud.next_write().times(4).is_refused(busy);
    put_vault(&adapter(&cloud)).await.unwrap();
    assert_eq!(
        (crate::sent(&cloud, "PUT"), cloud.ledger().applied()),
        (5, 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_call_that_timed_out_is_resumed_without_a_second_write() {
    let cloud = cloud();
    let azure = adapter(&cloud);
    let brief = azure.with_options(Options::new(|call| call.deadline(secs(60))));
    let error = put_site(&brief).await.unwrap_err();
    let error = find_error(&error).unwrap();
    assert_eq!(error.kind(), ErrorKind::TimedOut);

    let token = error.resume_token().cloned();
    let resuming = azure.with_options(Options::new(|call| call.resume(token)));
    assert_eq!(
        put_site(&resuming).await.unwrap().resource.id.unwrap(),
        SITE
    );
    assert_eq!(writes(&cloud), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn the_outcome_reaches_a_hook() {
    let (cloud, (tell, outcomes)) = (cloud(), mpsc::channel());
    cloud.arm().has(SITE, json!({}));
    let options = Options::new(|call| call.until(Until::gone()))
        .on_settled(move |report| tell.send(report.outcome()).unwrap());
    let delete = resources(&adapter(&cloud).with_options(options)).delete_by_id(&SITE[1..]);
    delete.send().await.unwrap();
    assert_eq!(Vec::from_iter(outcomes.try_iter()), [Some(Outcome::Gone)]);
}

#[tokio::test(start_paused = true)]
async fn a_vault_is_made_deleted_and_purged_with_no_wait_of_the_callers() {
    let cloud = cloud();
    let azure = adapter(&cloud);
    put_vault(&azure).await.unwrap();
    let delete = vaults(&azure).delete("g", "main", "s");
    delete.send().await.unwrap();
    let purge = vaults(&azure).purge_deleted("main", "westeurope", "s");
    purge.send().await.unwrap();
    cloud.ledger().assert_gone(VAULT);
    assert_eq!(writes(&cloud), (3, 3));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_bypasses_is_left_as_it_is() {
    let cloud = cloud();
    let azure = adapter(&cloud).with_options(Options::new(|call| call.bypass()));
    let response = groups(&azure).delete("g", "s").send().await.unwrap();
    assert_eq!(response.as_ref().status(), 202);
    cloud.ledger().assert_state(GROUP, State::Deleting);
}
