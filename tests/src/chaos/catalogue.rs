//! The calls that chaos draws from. Each draw has resources of its own, which it seeds.

use std::time::Duration;

use cloud_settle::Until;
use cloud_settle::prelude::*;
use cloud_settle_mock::{CloudError, Leftover};
use fastrand::Rng;
use serde_json::{Value, json};

use super::job::Job;
use super::rival::Rival;
use super::world::{PROTOCOLS, World};
use crate::{CLUSTER, arm, pool};

const COMPUTE: &str = "https://compute.googleapis.com/compute/v1/projects/p";
const CACHES: &str = "https://redis.googleapis.com/v1/projects/p/locations/l/instances";
const PROJECTS: &str = "https://cloudresourcemanager.googleapis.com/v3/projects";
const BACKUPS: &str =
    "Microsoft.RecoveryServices/vaults/v/backupFabrics/Azure/protectionContainers/c/protectedItems";

/// One call, or two that race.
pub(super) fn calls(rng: &mut Rng, world: &World, name: &str) -> Vec<Job> {
    let mut jobs = match rng.u8(..32) {
        0..=2 => race(rng, world, name),
        3 | 4 => twice_at_once(rng, world, name),
        // A read that lags can hide a rival from any client.
        5 | 6 if !world.reads_lag => vec![with_rival(rng, world, name)],
        7..=11 => return vec![create(rng, world, name)],
        _ => vec![single(rng, world, name)],
    };
    for job in &mut jobs {
        let until = match job.request.method().as_str() {
            "DELETE" => Until::gone(),
            "PUT" | "PATCH" => Until::ready(),
            _ => continue,
        };
        if rng.u8(..3) == 0 {
            job.request = job.request.clone().until(until);
        }
    }
    jobs
}

fn single(rng: &mut Rng, world: &World, name: &str) -> Job {
    let (path, key) = (any_type(rng, name), key(rng));
    let (thing, vm, cache) = (arm(&path), vm(name), format!("{CACHES}/{name}"));
    let vms = format!("{COMPUTE}/zones/z/instances");
    let subnet = format!("Microsoft.Network/virtualNetworks/shared/subnets/{name}");
    let get = |url| Job::new("GET", url, Value::Null);
    let post = |url: &str, subject, body| Job::new("POST", url, body).about(subject);
    #[rustfmt::skip]
    let (job, exists) = match rng.u8(..20) {
        0 => (tag("PUT", &thing, 0), false),
        1 => (tag("PUT", &thing, 0), true),
        2 => (tag("PATCH", &thing, 0), true),
        3 => (delete(&thing), true),
        4 => (delete(&thing), rng.bool()),
        5 => (post(&arm(&format!("{path}/restart")), &thing, Value::Null), true),
        6 => (get(&thing), rng.bool()),
        7 => (delete(&arm(&format!("{BACKUPS}/{name}"))), true),
        8 => (tag("PUT", &arm(&subnet), 0), true),
        9 => (delete(&pool(name)), true),
        10 => (create_pool(name), false),
        11 => (post(&vms, &vm, json!({"name": name})), false),
        12 => (post(&format!("{vms}?{key}"), &vm, json!({"name": name})), false),
        13 => (post(&format!("{vm}/reset?{}", maybe_key(rng)), &vm, Value::Null), true),
        14 => (delete(&vm), rng.u8(..4) > 0),
        15 => (post(&format!("{CACHES}?instanceId={name}"), &cache, json!({})), false),
        16 => (label(rng, &cache, 0), true),
        17 => (delete(&cache), true),
        18 => (get(&cache), rng.bool()),
        _ => (delete(&format!("{PROJECTS}/{name}")), true),
    };
    if exists {
        world.seed(&job.subject, json!({}));
    }
    job
}

/// Two calls of which one's resource refers to the other's.
fn race(rng: &mut Rng, world: &World, name: &str) -> Vec<Job> {
    let subnet = arm(&format!(
        "Microsoft.Network/virtualNetworks/{name}/subnets/a"
    ));
    let id = http::Uri::try_from(&subnet).unwrap().path().to_owned();
    let nic = arm(&format!("Microsoft.Network/networkInterfaces/{name}"));
    let configuration = json!({"name": "primary", "properties": {"subnet": {"id": id}}});
    let uses_subnet = json!({"properties": {"ipConfigurations": [configuration]}});
    match rng.u8(..3) {
        0 => {
            world.seed(&subnet, json!({}));
            vec![tag("PUT", &subnet, 0), Job::new("PUT", &nic, uses_subnet)]
        }
        1 => {
            world.seed(&subnet, json!({}));
            world.seed(&nic, uses_subnet);
            vec![delete(&nic), delete(&subnet)]
        }
        _ => {
            let network = format!("{COMPUTE}/global/networks/{name}");
            let uses_network = json!({"networkInterfaces": [{"network": network}]});
            world.seed(&network, json!({}));
            world.seed(&vm(name), uses_network);
            vec![delete(&vm(name)), delete(&network)]
        }
    }
}

/// Two different writes of the whole of one resource, a moment apart.
fn twice_at_once(rng: &mut Rng, world: &World, name: &str) -> Vec<Job> {
    let thing = arm(&any_type(rng, name));
    world.seed(&thing, json!({}));
    let (mut older, mut newer) = match rng.u8(..3) {
        0 => (tag("PUT", &thing, 0), tag("PUT", &thing, 1)),
        1 => (tag("PUT", &thing, 0), delete(&thing)),
        _ => (delete(&thing), tag("PUT", &thing, 1)),
    };
    if rng.bool() {
        let error = CloudError::new(503, "ServiceUnavailable", "");
        world.cloud.next_write().to(name).is_refused(error);
    }
    newer.delay = Duration::from_millis(rng.u64(1..3_000));
    older.newer = Some(Box::new(newer.clone()));
    vec![older, newer]
}

/// A write whose response never comes, and whose work a rival replaces in the meantime.
fn with_rival(rng: &mut Rng, world: &World, name: &str) -> Job {
    let thing = arm(&any_type(rng, name));
    world.seed(&thing, json!({}));
    world.cloud.next_write().to(name).hangs();
    let mut job = match rng.u8(..3) {
        0 => tag("PUT", &thing, 0),
        1 => tag("PATCH", &thing, 0),
        _ => delete(&thing),
    };
    let write = tag("PUT", &thing, 1);
    job.rival = Some(Box::new(Rival { write, delay: None }));
    job
}

/// A `create()`, whose name may be taken, now or in mid-call, or whose operation may fail.
fn create(rng: &mut Rng, world: &World, name: &str) -> Job {
    let (kind, thing) = (rng.u8(..5), arm(&any_type(rng, name)));
    // Gives the call, and the resource that it makes.
    let of = |owner: &str| {
        let resource = json!({"name": name, "labels": {"owner": owner}});
        let post = |url: &str, subject: &str, body| Job::new("POST", url, body).about(subject);
        let job = match kind {
            0 => post(
                &format!("{COMPUTE}/zones/z/instances"),
                &vm(name),
                resource.clone(),
            ),
            1 => post(
                &format!("{CACHES}?instanceId={name}"),
                &format!("{CACHES}/{name}"),
                json!({"labels": resource["labels"]}),
            ),
            2 => {
                let resource = json!({"name": name, "config": {"machineType": owner}});
                let body = json!({"nodePool": resource});
                return (
                    post(&format!("{CLUSTER}/nodePools"), &pool(name), body),
                    resource,
                );
            }
            _ => {
                let resource = json!({"tags": {"owner": owner}});
                return (Job::new("PUT", &thing, resource.clone()), resource);
            }
        };
        (job, resource)
    };
    let (mut job, resource) = of("us");
    job.is_create = true;
    match rng.u8(..6) {
        0 => {
            world.seed(&job.subject, resource);
            job.is_name_taken = true;
        }
        1 => {
            let (mut write, _) = of("rival");
            if write.request.method() == "PUT" {
                (write.request.headers_mut()).insert("if-none-match", "*".parse().unwrap());
            }
            let delay = Some(Duration::from_millis(rng.u64(..1_000)));
            job.rival = Some(Box::new(Rival { write, delay }));
        }
        2 => {
            // A type that is polled by reading its resource has nowhere else to show the error.
            let must_stay = job
                .subject
                .contains(&format!("type{}/", PROTOCOLS.len() - 1));
            let leftover = if must_stay || rng.bool() {
                Leftover::Broken
            } else {
                Leftover::Nothing
            };
            let error = CloudError::new(400, "InvalidParameter", "The size is not offered.");
            world
                .cloud
                .next_write()
                .to(name)
                .leaving(leftover)
                .fails_in_its_operation(error);
        }
        _ => {}
    }
    job
}

/// What one object's spec asks for at first, and after each edit.
///
/// An edit may go back to an earlier PUT. It never goes back to an earlier POST or PATCH, which the
/// ledger could not tell from a duplicate.
pub(super) fn specs(rng: &mut Rng, world: &World, name: &str) -> Vec<Job> {
    let (thing, cache) = (arm(&any_type(rng, name)), format!("{CACHES}/{name}"));
    let versions = 0..rng.u8(1..=4);
    let (mut specs, exists): (Vec<_>, _) = match rng.u8(..6) {
        0 | 1 => {
            let puts = versions.map(|_| tag("PUT", &thing, rng.u8(..2)));
            (puts.collect(), rng.bool())
        }
        2 => (versions.map(|it| tag("PATCH", &thing, it)).collect(), true),
        3 => (versions.map(|it| label(rng, &cache, it)).collect(), true),
        4 => (versions.map(|it| resize(rng, name, it)).collect(), true),
        _ => (vec![create_pool(name)], false),
    };
    let subject = specs[0].subject.clone();
    if exists {
        world.seed(&subject, json!({}));
    }
    if rng.u8(..3) == 0 {
        specs.push(delete(&subject));
    }
    specs
}

fn any_type(rng: &mut Rng, name: &str) -> String {
    format!("Contoso.Chaos/type{}/{name}", rng.usize(..PROTOCOLS.len()))
}

fn vm(name: &str) -> String {
    format!("{COMPUTE}/zones/z/instances/{name}")
}

fn key(rng: &mut Rng) -> String {
    let end = rng.u64(1..1 << 48);
    format!("requestId=00000000-0000-4000-8000-{end:012x}")
}

fn maybe_key(rng: &mut Rng) -> String {
    if rng.bool() { key(rng) } else { String::new() }
}

fn delete(url: &str) -> Job {
    Job::new("DELETE", url, Value::Null)
}

fn tag(method: &str, url: &str, version: u8) -> Job {
    let value = format!("v{version}");
    Job::new(method, url, json!({"tags": {"n": value}})).setting("/tags/n", value)
}

fn label(rng: &mut Rng, cache: &str, version: u8) -> Job {
    let url = format!("{cache}?updateMask=labels&{}", maybe_key(rng));
    let value = format!("v{version}");
    let job = Job::new("PATCH", &url, json!({"labels": {"n": value}}));
    job.about(cache).setting("/labels/n", value)
}

fn resize(rng: &mut Rng, name: &str, version: u8) -> Job {
    let url = format!("{}/setMachineType?{}", vm(name), maybe_key(rng));
    let value = format!("zones/z/machineTypes/v{version}");
    let job = Job::new("POST", &url, json!({"machineType": value}));
    job.about(&vm(name)).setting("/machineType", value)
}

fn create_pool(name: &str) -> Job {
    let body = json!({"nodePool": {"name": name}});
    Job::new("POST", &format!("{CLUSTER}/nodePools"), body).about(&pool(name))
}
