use cloud_settle_mock::State;
use serde_json::{Value, json};

use crate::client::{delete, get, send, wait};
use crate::{CLUSTERS, COMPUTE, GCE_VM, cloud, write};

const NETWORK: &str = "projects/p/global/networks/net";
const SUBNETWORK: &str = "projects/p/regions/us-east1/subnetworks/a";

fn url(name: &str) -> String {
    format!("https://www.googleapis.com/compute/v1/{name}")
}

#[tokio::test(start_paused = true)]
async fn compute_refuses_missing_unfinished_and_used_resources() {
    let (_, net) = cloud();
    let subnetworks = format!("{COMPUTE}/regions/us-east1/subnetworks");
    let subnetwork = json!({"name": "a", "network": url(NETWORK)});
    let vms = GCE_VM.trim_end_matches("/vm");
    let vm = json!({"name": "vm", "networkInterfaces": [{"subnetwork": "regions/us-east1/subnetworks/a"}]});

    let missing = send(&net, "POST", &subnetworks, subnetwork.clone()).await;
    assert_eq!(missing.error(), (404, "notFound"));
    send(
        &net,
        "POST",
        &format!("{COMPUTE}/global/networks"),
        json!({"name": "net"}),
    )
    .await;
    let unfinished = send(&net, "POST", &subnetworks, subnetwork.clone()).await;
    assert_eq!(unfinished.error(), (400, "resourceNotReady"));
    assert!(missing.message().contains(NETWORK) && unfinished.message().contains(NETWORK));
    let invalid = send(&net, "POST", vms, vm.clone()).await;
    assert!(
        invalid
            .message()
            .contains("'resource.networkInterfaces[0].subnetwork'")
    );

    wait(10).await;
    write(&net, "POST", &subnetworks, subnetwork).await;
    write(&net, "POST", vms, vm).await;
    let in_use = delete(&net, &url(SUBNETWORK)).await;
    assert_eq!(in_use.error(), (400, "resourceInUseByAnotherResource"));
    assert!(
        in_use
            .message()
            .ends_with("used by 'projects/p/zones/us-east1-b/instances/vm'")
    );
    write(&net, "DELETE", GCE_VM, Value::Null).await;
    assert_eq!(delete(&net, &url(NETWORK)).await.status, 400);
    assert_eq!(delete(&net, &url(SUBNETWORK)).await.status, 200);
}

#[tokio::test(start_paused = true)]
async fn default_network_is_always_there() {
    let vm = json!({"name": "vm", "networkInterfaces": [{"network": "global/networks/default"}]});
    let reply = send(&cloud().1, "POST", GCE_VM.trim_end_matches("/vm"), vm).await;
    assert_eq!(reply.status, 200);
}

#[tokio::test(start_paused = true)]
async fn cluster_names_its_network_by_id_and_has_its_pools_as_children() {
    let (cloud, net) = cloud();
    let cluster = json!({"cluster": {"name": "c", "network": "net", "subnetwork": "a", "nodePools": [{"name": "x"}]}});
    cloud.gcp().has(&url(NETWORK), json!({}));
    let refusal = send(&net, "POST", CLUSTERS, cluster.clone()).await;
    assert_eq!(refusal.error(), (400, "INVALID_ARGUMENT"));
    assert!(refusal.message().contains(SUBNETWORK));

    cloud.gcp().has(&url(SUBNETWORK), json!({}));
    write(&net, "POST", CLUSTERS, cluster).await;
    let (cluster, pool) = (format!("{CLUSTERS}/c"), format!("{CLUSTERS}/c/nodePools/x"));
    cloud.ledger().assert_state(&pool, State::Live);
    assert_eq!(
        get(&net, &cluster).await.text("/nodePools/0/status"),
        "RUNNING"
    );
    assert!(
        delete(&net, &url(SUBNETWORK))
            .await
            .message()
            .contains("/clusters/c")
    );
    write(&net, "DELETE", &pool, Value::Null).await;
    assert_eq!(get(&net, &cluster).await.json.get("nodePools"), None);
}

#[tokio::test(start_paused = true)]
async fn scrambled_refusal_loses_its_canonical_code_too() {
    let (cloud, net) = cloud();
    cloud
        .scramble_errors()
        .gcp()
        .has(&format!("{CLUSTERS}/c/nodePools/x"), json!({}));
    let blocker = delete(&net, &format!("{CLUSTERS}/c/nodePools/x")).await;
    let refusal = delete(&net, &format!("{CLUSTERS}/c")).await;
    assert_eq!(refusal.error(), (400, "UNKNOWN"));
    assert!(refusal.message().contains(blocker.text("/name")));
    let text = String::from_utf8_lossy(&refusal.bytes).to_lowercase();
    assert!(
        !text.contains("precondition") && !text.contains("try again"),
        "{text}"
    );
}
