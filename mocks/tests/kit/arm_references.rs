use cloud_settle_mock::{CloudError, State};
use serde_json::{Value, json};

use crate::client::{GROUP, arm, arm_url, delete, get, put, send, try_send, wait};
use crate::{cloud, id, write};

const NET: &str = "Microsoft.Network/virtualNetworks/net";
const SUBNET: &str = "Microsoft.Network/virtualNetworks/net/subnets/a";
const NIC: &str = "Microsoft.Network/networkInterfaces/nic";
const VM: &str = "Microsoft.Compute/virtualMachines/vm";

fn nic(configuration: Value) -> Value {
    json!({"properties": {"ipConfigurations": [{"name": "one", "properties": configuration}]}})
}

fn nic_in_subnet() -> Value {
    nic(json!({"subnet": {"id": id(SUBNET)}}))
}

fn network(subnets: &[&str]) -> Value {
    let subnets: Vec<_> = subnets.iter().map(|name| json!({"name": name})).collect();
    json!({"properties": {"subnets": subnets}})
}

#[tokio::test(start_paused = true)]
async fn reference_is_refused_until_its_target_has_succeeded() {
    let (cloud, net) = cloud();
    let create = async || send(&net, "PUT", &arm(NIC), nic_in_subnet()).await;
    let missing = create().await;
    assert_eq!(missing.error(), (400, "InvalidResourceReference"));
    assert!(missing.message().contains(&id(SUBNET)));

    cloud.arm().has(&id(NET), json!({}));
    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(500, "Oops", "No."));
    put(&net, &arm(SUBNET)).await;
    let unfinished = create().await;
    assert_eq!(
        unfinished.error(),
        (400, "ReferencedResourceNotProvisioned")
    );
    assert!(unfinished.message().contains("is in Updating state"));
    wait(10).await;
    assert!(create().await.message().contains("is in Failed state"));

    write(&net, "PUT", &arm(SUBNET), json!({})).await;
    assert_eq!(create().await.status, 201);
}

#[tokio::test(start_paused = true)]
async fn resource_in_use_cannot_be_deleted_until_its_user_has_gone() {
    const IP: &str = "Microsoft.Network/publicIPAddresses/ip";
    const NSG: &str = "Microsoft.Network/networkSecurityGroups/nsg";
    const BALANCER: &str = "Microsoft.Network/loadBalancers/lb";
    let (cloud, net) = cloud();
    let pool = id(&format!("{BALANCER}/backendAddressPools/pool"));
    let mut user = nic(json!({
        "subnet": {"id": id(SUBNET)},
        "publicIPAddress": {"id": id(IP).to_uppercase()},
        "loadBalancerBackendAddressPools": [{"id": pool}],
    }));
    user["properties"]["networkSecurityGroup"] = json!({"id": id(NSG)});
    for resource in [id(SUBNET), id(IP), id(NSG), pool] {
        cloud.arm().has(&resource, json!({}));
    }
    cloud.arm().has(&id(NIC), user);

    delete(&net, &arm(NIC)).await;
    for (resource, code) in [
        (SUBNET, "InUseSubnetCannotBeDeleted"),
        (NET, "InUseSubnetCannotBeDeleted"),
        (IP, "PublicIPAddressCannotBeDeleted"),
        (NSG, "InUseNetworkSecurityGroupCannotBeDeleted"),
        (BALANCER, "InUseResourceCannotBeDeleted"),
    ] {
        let refusal = delete(&net, &arm(resource)).await;
        assert_eq!(refusal.error(), (400, code));
        assert!(refusal.message().contains(&id(NIC)), "{refusal:?}");
    }
    wait(10).await;
    for resource in [NET, IP, NSG, BALANCER] {
        assert_eq!(delete(&net, &arm(resource)).await.status, 202);
    }
}

#[tokio::test(start_paused = true)]
async fn running_update_holds_both_its_old_and_its_new_target() {
    let (cloud, net) = cloud();
    let other = format!("{NET}2/subnets/b");
    cloud
        .arm()
        .has(&id(SUBNET), json!({}))
        .has(&id(&other), json!({}))
        .has(&id(NIC), nic_in_subnet());
    send(
        &net,
        "PUT",
        &arm(NIC),
        nic(json!({"subnet": {"id": id(&other)}})),
    )
    .await;
    assert_eq!(delete(&net, &arm(SUBNET)).await.status, 400);
    assert_eq!(delete(&net, &arm(&other)).await.status, 400);
    wait(10).await;
    assert_eq!(delete(&net, &arm(SUBNET)).await.status, 202);
    assert_eq!(delete(&net, &arm(&other)).await.status, 400);
}

#[tokio::test(start_paused = true)]
async fn reverse_reference_that_is_written_back_holds_nothing() {
    let (cloud, net) = cloud();
    let users = json!([{"id": id(&format!("{NIC}/ipConfigurations/one"))}]);
    cloud.arm().has(
        &id(SUBNET),
        json!({"properties": {"ipConfigurations": users}}),
    );
    cloud.arm().has(&id(NIC), nic_in_subnet());
    assert_eq!(delete(&net, &arm(NIC)).await.status, 202);
}

#[tokio::test(start_paused = true)]
async fn reference_counts_in_a_configuration_with_no_name() {
    let mut body = nic_in_subnet();
    body["properties"]["ipConfigurations"][0]["name"] = Value::Null;
    let refusal = send(&cloud().1, "PUT", &arm(NIC), body).await;
    assert_eq!(refusal.error(), (400, "InvalidResourceReference"));
}

#[tokio::test(start_paused = true)]
async fn inline_subnets_are_children() {
    let (cloud, net) = cloud();
    send(&net, "PUT", &arm(NET), network(&["a", "b"])).await;
    cloud.ledger().assert_state(&id(SUBNET), State::Creating);
    wait(10).await;
    let before = get(&net, &arm(NET)).await;
    assert_eq!(before.text("/properties/subnets/0/id"), id(SUBNET));

    write(&net, "PUT", &arm(&format!("{NET}/subnets/c")), json!({})).await;
    let condition = [("if-match", before.header("etag"))];
    let stale = try_send(&net, "PUT", &arm(NET), &condition, before.json.clone()).await;
    assert_eq!(stale.unwrap().status, 412);

    write(&net, "PUT", &arm(NET), json!({})).await;
    assert_eq!(cloud.json(&id(NET)), Some(network(&["a", "b", "c"])));
    cloud.arm().has(&id(NIC), nic_in_subnet());
    let dropping = send(&net, "PUT", &arm(NET), network(&["b"])).await;
    assert_eq!(dropping.error(), (400, "InUseSubnetCannotBeDeleted"));
    write(&net, "PUT", &arm(NET), network(&["a"])).await;
    assert_eq!(cloud.json(&id(NET)), Some(network(&["a"])));
    assert_eq!(
        send(&net, "PUT", &arm(NET), network(&["a/b"])).await.status,
        400
    );
}

#[tokio::test(start_paused = true)]
async fn failed_update_leaves_the_inline_children_as_they_were() {
    let (cloud, net) = cloud();
    cloud.arm().has(&id(NET), network(&["a"]));
    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(500, "Oops", "No."));
    write(&net, "PUT", &arm(NET), network(&["b"])).await;
    assert_eq!(cloud.json(&id(NET)), Some(network(&["a"])));
    cloud.ledger().assert_state(&id(SUBNET), State::Live);
}

#[tokio::test(start_paused = true)]
async fn role_assignment_needs_its_machine_but_does_not_block_it() {
    let (cloud, net) = cloud();
    let assignment = arm(&format!(
        "{VM}/providers/Microsoft.Authorization/roleAssignments/r"
    ));
    assert_eq!(
        put(&net, &assignment).await.error(),
        (404, "ParentResourceNotFound")
    );
    cloud.arm().has(&id(VM), json!({}));
    assert_eq!(put(&net, &assignment).await.status, 201);
    write(&net, "DELETE", &arm(VM), Value::Null).await;
    cloud.ledger().assert_gone(&assignment);
}

#[tokio::test(start_paused = true)]
async fn group_cannot_go_while_another_group_uses_its_subnet() {
    let (cloud, net) = cloud();
    let outsider = format!("{GROUP}2/providers/{NIC}");
    cloud
        .arm()
        .has(&id(SUBNET), json!({}))
        .has(&outsider, nic_in_subnet());
    let accepted = write(&net, "DELETE", &arm_url(GROUP), Value::Null).await;
    let result = get(&net, accepted.header("location")).await;
    assert_eq!(result.error(), (409, "ResourceGroupDeletionBlocked"));
    assert!(result.message().contains(&outsider));
}

#[tokio::test(start_paused = true)]
async fn scrambled_refusal_keeps_only_its_status_and_its_names() {
    let (cloud, net) = cloud();
    cloud
        .scramble_errors()
        .arm()
        .has(&id(SUBNET), json!({}))
        .has(&id(NIC), nic_in_subnet());
    let refusal = delete(&net, &arm(SUBNET)).await;
    let user = id(&format!("{NIC}/ipConfigurations/one"));
    assert_eq!(refusal.status, 400);
    assert!(refusal.message().contains(&user));
    let text = String::from_utf8_lossy(&refusal.bytes)
        .replace(&user, "")
        .to_lowercase();
    assert!(
        ["use", "delete", "subnet"]
            .iter()
            .all(|word| !text.contains(word)),
        "{text}"
    );

    cloud
        .next_write()
        .is_refused(CloudError::new(409, "Mine", "Mine."));
    assert_eq!(delete(&net, &arm(SUBNET)).await.error(), (409, "Mine"));
}
