//! A stack on both clouds, which is created and destroyed with every call started at once.

use std::time::Duration;

use cloud_settle::Error;
use cloud_settle::prelude::*;
use reqwest_middleware::{ClientWithMiddleware, RequestBuilder};
use serde_json::{Value, json};
use tokio::task::JoinSet;

const ARM: &str = "https://management.azure.com";
const GROUP: &str = "/subscriptions/0000/resourceGroups/demo";
const COMPUTE: &str = "https://compute.googleapis.com/compute/v1/projects/demo";
const CLUSTERS: &str =
    "https://container.googleapis.com/v1/projects/demo/locations/us-east1-b/clusters";
const DEADLINE: Duration = Duration::from_secs(3 * 60 * 60);

pub(crate) struct Resource {
    pub(crate) url: String,
    body: Value,
    /// The indices of its parent and of the resources that it refers to. The client is not told.
    #[allow(dead_code, reason = "the any_order benchmark reads it")]
    pub(crate) needs: Vec<usize>,
}

/// The resource group is first, and each resource comes after those that it needs.
pub(crate) struct Stack(pub(crate) Vec<Resource>);

impl Stack {
    pub(crate) fn new() -> Self {
        let mut stack = Self(Vec::new());
        stack.add_azure();
        stack.add_gcp();
        stack
    }

    /// Gives the errors of the calls that did not settle.
    pub(crate) async fn create(&self, client: &ClientWithMiddleware, seed: u64) -> Vec<Error> {
        let create = |it: &Resource| match it.url.rsplit_once('/') {
            Some((collection, _)) if !it.url.starts_with(ARM) => {
                client.post(collection).json(&it.body)
            }
            _ => client.put(&it.url).json(&it.body),
        };
        all_at_once(self.0.iter().map(create).collect(), seed).await
    }

    /// The group goes last, since its delete would take everything in it along in one operation.
    pub(crate) async fn destroy(&self, client: &ClientWithMiddleware, seed: u64) -> Vec<Error> {
        let mut deletes: Vec<_> = self.0.iter().map(|it| client.delete(&it.url)).collect();
        let mut errors = all_at_once(deletes.split_off(1), !seed).await;
        errors.extend(all_at_once(deletes, seed).await);
        errors
    }

    fn add(&mut self, url: String, body: Value, needs: &[usize]) -> usize {
        let needs = needs.to_vec();
        self.0.push(Resource { url, body, needs });
        self.0.len() - 1
    }

    fn add_azure(&mut self) {
        let url = |id: &str| format!("{ARM}{id}?api-version=2024-07-01");
        let id = |name: &str| format!("{GROUP}/providers/Microsoft.{name}");
        let link = |name: &str| json!({"id": id(name)});
        let group = self.add(url(GROUP), json!({"location": "westeurope"}), &[]);
        let mut add = |name: &str, properties: Value, needs: &[usize]| {
            let body = json!({"location": "westeurope", "properties": properties});
            self.add(url(&id(name)), body, &[needs, &[group]].concat())
        };

        let network = add("Network/virtualNetworks/net", json!({}), &[]);
        let rules = add("Network/networkSecurityGroups/nsg", json!({}), &[]);
        let address = add("Network/publicIPAddresses/front", json!({}), &[]);
        let frontend = json!({"publicIPAddress": link("Network/publicIPAddresses/front")});
        let properties = json!({
            "frontendIPConfigurations": [{"name": "front", "properties": frontend}],
            "backendAddressPools": [{"name": "pool"}],
        });
        let balancer = add("Network/loadBalancers/lb", properties, &[address]);
        for index in 0..4 {
            let subnet = format!("Network/virtualNetworks/net/subnets/subnet{index}");
            let address = format!("Network/publicIPAddresses/ip{index}");
            let nic = format!("Network/networkInterfaces/nic{index}");
            let vm = format!("Compute/virtualMachines/vm{index}");

            let properties =
                json!({"networkSecurityGroup": link("Network/networkSecurityGroups/nsg")});
            let needs = [
                add(&subnet, properties, &[network, rules]),
                add(&address, json!({}), &[]),
                balancer,
            ];
            let configuration = json!({
                "subnet": link(&subnet),
                "publicIPAddress": link(&address),
                "loadBalancerBackendAddressPools": [link("Network/loadBalancers/lb/backendAddressPools/pool")],
            });
            let properties =
                json!({"ipConfigurations": [{"name": "primary", "properties": configuration}]});
            let needs = [add(&nic, properties, &needs)];
            let needs = [add(
                &vm,
                json!({"networkProfile": {"networkInterfaces": [link(&nic)]}}),
                &needs,
            )];
            add(
                &format!("{vm}/providers/Microsoft.Authorization/roleAssignments/role{index}"),
                json!({}),
                &needs,
            );
        }
    }

    fn add_gcp(&mut self) {
        let mut add = |url: String, mut body: Value, needs: &[usize]| {
            body["name"] = json!(url.rsplit('/').next());
            // GKE wraps the resource in a request.
            let body = match url.strip_prefix(CLUSTERS) {
                Some(path) if path.contains("/nodePools/") => json!({"nodePool": body}),
                Some(_) => json!({"cluster": body}),
                None => body,
            };
            self.add(url, body, needs)
        };
        let network_url = format!("{COMPUTE}/global/networks/vpc");
        let network = add(network_url.clone(), json!({}), &[]);
        let subnetworks = [0, 1].map(|index| {
            let url = format!("{COMPUTE}/regions/us-east1/subnetworks/range{index}");
            let subnetwork = add(url.clone(), json!({"network": network_url}), &[network]);
            let body = json!({"networkInterfaces": [{"subnetwork": url}]});
            add(
                format!("{COMPUTE}/zones/us-east1-b/instances/gce{index}"),
                body,
                &[subnetwork],
            );
            subnetwork
        });
        let body = json!({"network": "vpc", "subnetwork": "range0"});
        let cluster = add(format!("{CLUSTERS}/gke"), body, &[network, subnetworks[0]]);
        for pool in ["blue", "green"] {
            add(
                format!("{CLUSTERS}/gke/nodePools/{pool}"),
                json!({}),
                &[cluster],
            );
        }
    }
}

async fn all_at_once(mut calls: Vec<RequestBuilder>, seed: u64) -> Vec<Error> {
    fastrand::Rng::with_seed(seed).shuffle(&mut calls);
    let calls = calls
        .into_iter()
        .map(|call| call.deadline(DEADLINE).settle());
    let results = calls.collect::<JoinSet<_>>().join_all().await;
    results.into_iter().filter_map(Result::err).collect()
}
