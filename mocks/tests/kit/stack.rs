//! A whole stack on both clouds, with every call started at once.

use std::time::Duration;

use cloud_settle_mock::{FakeCloud, Fate, Recording, State};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::client::{GROUP, arm, arm_url, secs, send, wait};
use crate::{CLUSTERS, COMPUTE, id};

struct Resource {
    url: String,
    body: Value,
    /// The URLs of the resources that it refers to.
    needs: Vec<String>,
}

fn azure() -> Vec<Resource> {
    let network = |name: &str| format!("Microsoft.Network/{name}");
    let link = |name: &str| json!({"id": id(name)});
    let mut stack = vec![Resource {
        url: arm_url(GROUP),
        body: json!({}),
        needs: Vec::new(),
    }];
    let mut add = |name: &str, properties: Value, needs: &[&str]| {
        let needs = needs.iter().map(|it| arm(it)).collect();
        stack.push(Resource {
            url: arm(name),
            body: json!({"properties": properties}),
            needs,
        });
    };
    let [net, nsg, front, balancer] = [
        "virtualNetworks/net",
        "networkSecurityGroups/nsg",
        "publicIPAddresses/front",
        "loadBalancers/lb",
    ]
    .map(network);
    for name in [&net, &nsg, &front] {
        add(name, json!({}), &[]);
    }
    let frontend = json!({"name": "f", "properties": {"publicIPAddress": link(&front)}});
    add(
        &balancer,
        json!({"frontendIPConfigurations": [frontend], "backendAddressPools": [{"name": "pool"}]}),
        &[&front],
    );
    for index in 0..4 {
        let subnet = format!("{net}/subnets/s{index}");
        let [ip, nic] =
            ["publicIPAddresses", "networkInterfaces"].map(|it| network(&format!("{it}/n{index}")));
        let vm = format!("Microsoft.Compute/virtualMachines/vm{index}");
        let configuration = json!({
            "subnet": link(&subnet),
            "publicIPAddress": link(&ip),
            "loadBalancerBackendAddressPools": [link(&format!("{balancer}/backendAddressPools/pool"))],
        });
        add(
            &subnet,
            json!({"networkSecurityGroup": link(&nsg)}),
            &[&nsg],
        );
        add(&ip, json!({}), &[]);
        add(
            &nic,
            json!({"ipConfigurations": [{"name": "c", "properties": configuration}]}),
            &[&subnet, &ip, &balancer],
        );
        add(
            &vm,
            json!({"networkProfile": {"networkInterfaces": [link(&nic)]}}),
            &[&nic],
        );
        add(
            &format!("{vm}/providers/Microsoft.Authorization/roleAssignments/r"),
            json!({}),
            &[],
        );
    }
    stack
}

fn gcp() -> Vec<Resource> {
    let mut stack = Vec::new();
    let mut add = |url: &str, mut body: Value, needs: &[&str]| {
        body["name"] = json!(url.rsplit('/').next());
        if url.starts_with(CLUSTERS) {
            let wrapper = if url.contains("nodePools") {
                "nodePool"
            } else {
                "cluster"
            };
            body = json!({wrapper: body});
        }
        let needs = needs.iter().map(|&it| it.to_owned()).collect();
        stack.push(Resource {
            url: url.to_owned(),
            body,
            needs,
        });
    };
    let network = format!("{COMPUTE}/global/networks/net");
    let subnetwork = |index| format!("{COMPUTE}/regions/us-east1/subnetworks/s{index}");
    add(&network, json!({}), &[]);
    add(
        &format!("{CLUSTERS}/c"),
        json!({"network": "net", "subnetwork": "s0"}),
        &[&network, &subnetwork(0)],
    );
    for index in 0..2 {
        let interfaces = json!({"networkInterfaces": [{"subnetwork": subnetwork(index)}]});
        add(&subnetwork(index), json!({"network": network}), &[&network]);
        add(
            &format!("{COMPUTE}/zones/us-east1-b/instances/vm{index}"),
            interfaces,
            &[&subnetwork(index)],
        );
        add(&format!("{CLUSTERS}/c/nodePools/p{index}"), json!({}), &[]);
    }
    stack
}

/// Sends each request every 30 s until it is accepted, and waits for the operations.
async fn send_all(cloud: &FakeCloud, mut requests: Vec<(&'static str, String, Value)>, seed: u64) {
    fastrand::Rng::with_seed(seed).shuffle(&mut requests);
    let mut calls = JoinSet::new();
    for (method, url, body) in requests {
        let net = cloud.in_memory();
        calls.spawn(async move {
            for _ in 0..400 {
                match send(&net, method, &url, body.clone()).await.status {
                    404 if method == "DELETE" => return,
                    400.. => wait(30).await,
                    _ => return,
                }
            }
            panic!("{method} {url} was never accepted");
        });
    }
    calls.join_all().await;
    wait(600).await;
}

/// When the `index`th write to take effect on a resource started and ended.
fn period(cloud: &FakeCloud, url: &str, index: usize) -> (Duration, Duration) {
    let mut writes = cloud.ledger().writes_to(url).into_iter();
    let write = writes
        .by_ref()
        .filter(|it| it.fate() == Fate::TookEffect)
        .nth(index)
        .unwrap();
    (write.at(), write.ended_at().unwrap())
}

async fn create_and_destroy(seed: u64) {
    let cloud = FakeCloud::seeded(seed);
    cloud
        .record(Recording::Last(50))
        .arm()
        .operations()
        .take_between(secs(5), secs(600));
    cloud.gcp().operations().take_between(secs(5), secs(600));
    if seed % 2 == 1 {
        cloud.scramble_errors();
    }
    let stack: Vec<_> = azure().into_iter().chain(gcp()).collect();
    assert!(stack.len() > 30);
    let create = |it: &Resource| match it.url.rsplit_once('/') {
        Some((collection, _)) if it.url.contains("googleapis") => {
            ("POST", collection.to_owned(), it.body.clone())
        }
        _ => ("PUT", it.url.clone(), it.body.clone()),
    };
    send_all(&cloud, stack.iter().map(create).collect(), seed).await;
    stack
        .iter()
        .for_each(|it| cloud.ledger().assert_state(&it.url, State::Live));

    // The group goes last, since its delete would take its resources with it in any order.
    let delete = |it: &Resource| ("DELETE", it.url.clone(), Value::Null);
    send_all(&cloud, stack[1..].iter().map(delete).collect(), seed).await;
    send_all(&cloud, vec![delete(&stack[0])], seed).await;
    for Resource { url, needs, .. } in &stack {
        cloud.ledger().assert_gone(url);
        for need in needs {
            assert!(
                period(&cloud, need, 0).1 <= period(&cloud, url, 0).0,
                "{url} was created before {need}"
            );
            // A subnet can go with its network, and then has no delete of its own.
            if [url, need].iter().all(|it| !it.contains("/subnets/")) {
                assert!(
                    period(&cloud, url, 1).1 <= period(&cloud, need, 1).0,
                    "{url} outlived {need}"
                );
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn stack_is_created_and_destroyed_in_the_order_of_its_references() {
    for seed in 0..6 {
        create_and_destroy(seed).await;
    }
}
