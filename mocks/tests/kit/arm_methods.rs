//! Which of Resource Manager's writes answer at once, and its commonest actions and lists.

use cloud_settle_mock::{CloudError, State};
use serde_json::{Value, json};

use crate::client::{GROUP, Reply, arm, arm_url, delete, get, post, put, secs, send};
use crate::{cloud, id, write};

const ACCOUNT: &str = "Microsoft.Storage/storageAccounts/a";
const SITE: &str = "Microsoft.Web/sites/a";
const VM: &str = "Microsoft.Compute/virtualMachines/a";

fn is_polled(reply: &Reply) -> bool {
    ["azure-asyncoperation", "location"]
        .iter()
        .any(|it| reply.headers.contains_key(*it))
}

#[tokio::test(start_paused = true)]
async fn types_that_the_sdks_do_not_poll_answer_at_once_unless_given_a_time() {
    let (cloud, net) = cloud();
    cloud.arm().operations().take(secs(5));
    for resource in [SITE, "Microsoft.Authorization/roleAssignments/a"] {
        assert!(!is_polled(&put(&net, &arm(resource)).await), "{resource}");
        cloud.ledger().assert_state(&id(resource), State::Live);
    }
    assert!(is_polled(
        &write(&net, "PUT", &arm(ACCOUNT), json!({})).await
    ));
    for method in ["PUT", "PATCH", "DELETE"] {
        assert!(
            !is_polled(&send(&net, method, &arm(ACCOUNT), json!({})).await),
            "{method}"
        );
    }
    cloud.arm().deletes_of("Microsoft.Web/sites").take(secs(60));
    assert!(is_polled(&delete(&net, &arm(SITE)).await));
    cloud.ledger().assert_state(&id(SITE), State::Deleting);
}

#[tokio::test(start_paused = true)]
async fn failed_update_keeps_its_edit_and_location_cannot_change_and_password_is_hidden() {
    let (cloud, net) = cloud();
    let profile = json!({"osProfile": {"adminUsername": "u", "adminPassword": "p"}});
    cloud.arm().has(
        &id(VM),
        json!({"location": "West Europe", "properties": profile}),
    );
    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(409, "AllocationFailed", "Full."));
    write(
        &net,
        "PATCH",
        &arm(VM),
        json!({"location": "westeurope", "tags": {"a": "1"}}),
    )
    .await;

    let read = get(&net, &arm(VM)).await;
    assert_eq!(
        (
            read.text("/tags/a"),
            read.text("/properties/provisioningState")
        ),
        ("1", "Failed")
    );
    assert_eq!(
        read.json["properties"]["osProfile"],
        json!({"adminUsername": "u"})
    );
    let moved = send(&net, "PUT", &arm(VM), json!({"location": "eastus"})).await;
    assert_eq!(moved.error(), (409, "InvalidResourceLocation"));
}

#[tokio::test(start_paused = true)]
async fn keys_stay_until_one_is_regenerated() {
    let (cloud, net) = cloud();
    let list = arm(&format!("{ACCOUNT}/listKeys"));
    assert_eq!(post(&net, &list).await.status, 404);
    cloud.arm().has(&id(ACCOUNT), json!({}));
    let before = post(&net, &list).await.json;
    let regenerate = arm(&format!("{ACCOUNT}/regenerateKey"));
    let after = send(&net, "POST", &regenerate, json!({"keyName": "key2"}))
        .await
        .json;

    assert!(before["keys"][0] == after["keys"][0] && before["keys"][1] != after["keys"][1]);
    assert_eq!(post(&net, &list).await.json, after);
}

#[tokio::test(start_paused = true)]
async fn name_is_available_until_it_is_taken() {
    let (cloud, net) = cloud();
    let check = arm_url("/subscriptions/other/providers/Microsoft.Storage/checkNameAvailability");
    let body = json!({"name": "a", "type": "Microsoft.Storage/storageAccounts"});
    assert_eq!(
        send(&net, "POST", &check, body.clone()).await.json["nameAvailable"],
        true
    );
    cloud.arm().has(&id(ACCOUNT), json!({}));
    assert_eq!(
        send(&net, "POST", &check, body).await.json["nameAvailable"],
        false
    );
}

#[tokio::test(start_paused = true)]
async fn command_runs_as_an_operation_with_a_result() {
    let (cloud, net) = cloud();
    cloud.arm().has(&id(VM), json!({}));
    let accepted = write(&net, "POST", &arm(&format!("{VM}/runCommand")), json!({})).await;
    assert_eq!(
        get(&net, accepted.header("location"))
            .await
            .text("/value/0/level"),
        "Info"
    );
}

#[tokio::test(start_paused = true)]
async fn singletons_exist_with_their_parent() {
    let (cloud, net) = cloud();
    let (web, settings) = (
        format!("{SITE}/config/web"),
        format!("{SITE}/config/appsettings"),
    );
    assert_eq!(get(&net, &arm(&web)).await.status, 404);
    cloud
        .arm()
        .has(&id(SITE), json!({}))
        .has(&id(ACCOUNT), json!({}));
    assert_eq!(send(&net, "PATCH", &arm(&web), json!({})).await.status, 200);
    let written = json!({"properties": {"dbPassword": "p"}});
    assert_eq!(
        send(&net, "PUT", &arm(&settings), written).await.status,
        200
    );
    let read = post(&net, &arm(&format!("{settings}/list"))).await;
    assert_eq!(read.text("/properties/dbPassword"), "p");
    assert_eq!(get(&net, &arm(&format!("{SITE}/config"))).await.status, 200);

    let container = arm(&format!("{ACCOUNT}/blobServices/default/containers/c"));
    assert_eq!(send(&net, "PUT", &container, json!({})).await.status, 201);
}

#[tokio::test(start_paused = true)]
async fn roles_and_locations_are_listed() {
    const ASSIGNMENTS: &str = "providers/Microsoft.Authorization/roleAssignments";
    let (cloud, net) = cloud();
    for (scope, name) in [
        ("/subscriptions/s", "above"),
        (GROUP, "here"),
        (&id(SITE), "below"),
        (&format!("{GROUP}2"), "beside"),
    ] {
        let assignment = json!({"properties": {"principalId": name}});
        cloud
            .arm()
            .has(&format!("{scope}/{ASSIGNMENTS}/{name}"), assignment);
    }
    let names = async |path: &str, filter: &str| {
        let list = get(&net, &format!("{}&$filter={filter}", arm_url(path)))
            .await
            .json;
        let items = list["value"].as_array().unwrap().iter();
        items.map(|it| it["name"].clone()).collect::<Value>()
    };
    let assignments = format!("{GROUP}/{ASSIGNMENTS}");
    assert_eq!(
        names(&assignments, "").await,
        json!(["above", "here", "below"])
    );
    assert_eq!(
        names(&assignments, "atScope()").await,
        json!(["above", "here"])
    );
    assert_eq!(
        names(&assignments, "principalId%20eq%20'below'").await,
        json!(["below"])
    );

    let definitions = id("Microsoft.Authorization/roleDefinitions");
    let reader = names(&definitions, "roleName%20eq%20'Reader'").await;
    let read = get(
        &net,
        &arm_url(&format!("{definitions}/{}", reader[0].as_str().unwrap())),
    )
    .await;
    assert_eq!(read.text("/properties/roleName"), "Reader");
    assert_eq!(
        names("/subscriptions/s/locations", "").await[0],
        "centralus"
    );
}
