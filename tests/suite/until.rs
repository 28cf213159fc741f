//! Waiting for a state of the resource.

use cloud_settle::prelude::*;
use cloud_settle::{Caveat, ErrorKind, Outcome, Until};
use cloud_settle_tests::script::{Reply, accepted, monitor, reply};
use cloud_settle_tests::{arm, request};
use serde_json::{Value, json};

use crate::{SUCCEEDED, play, vm};

fn state(state: &str) -> Reply {
    reply(200).json(json!({"properties": {"provisioningState": state}}))
}

#[tokio::test(start_paused = true)]
async fn a_get_is_a_plain_waiter() {
    let ready = || vm("GET").until(Until::ready());
    play(
        ready(),
        [
            reply(404),
            state("Creating"),
            reply(503),
            state("Succeeded"),
        ],
    )
    .await
    .assert(SUCCEEDED, "GET GET GET GET");
    play(ready(), [state("Creating"), state("Failed")])
        .await
        .assert(Err(ErrorKind::Failed), "GET GET");
    play(
        vm("GET").until(Until::gone()),
        [state("Deleting"), reply(404)],
    )
    .await
    .assert(Ok(Outcome::Gone), "GET GET");
}

#[tokio::test(start_paused = true)]
async fn a_closure_sees_the_resource_or_its_absence() {
    let has_address = Until::matches(|vm| vm.is_some_and(|vm| vm["ip"].is_string()));
    let replies = [
        accepted(),
        monitor("Succeeded"),
        reply(404),
        state("Succeeded"),
        reply(200).json(json!({"ip": "10.0.0.4"})),
    ];
    let played = play(vm("PUT").until(has_address), replies).await;
    played.assert(SUCCEEDED, "PUT GET GET GET GET");
    assert_eq!(
        played.result.unwrap().response().body(),
        r#"{"ip":"10.0.0.4"}"#
    );
}

#[tokio::test(start_paused = true)]
async fn a_retained_type_is_confirmed_unless_the_caller_declines() {
    let delete = || {
        request(
            "DELETE",
            &arm(
                "Microsoft.RecoveryServices/vaults/v/backupFabrics/f/protectionContainers/c/protectedItems/i",
            ),
            Value::Null,
        )
    };
    play(delete(), [reply(204), reply(404)])
        .await
        .assert(Ok(Outcome::Gone), "DELETE GET");
    play(delete().until(Until::done()), [reply(204), reply(404)])
        .await
        .assert(SUCCEEDED, "DELETE");

    let played = play(delete(), [reply(204), reply(403)]).await;
    played.assert(SUCCEEDED, "DELETE GET");
    assert_eq!(
        played.result.unwrap().report().caveats(),
        [Caveat::Unconfirmed]
    );
}
