//! One run of the `teardown` example's stack on the fakes, measured against the best plan.

#[path = "../../examples/teardown/stack.rs"]
mod stack;

use std::time::Duration;

use cloud_settle::{Error, Settle};
use cloud_settle_mock::{FakeCloud, Recording, State};

use self::stack::Stack;
use crate::{client, secs};

/// A network runs one operation on its subnets at a time, and so does a cluster on its pools.
const SERIAL: [&str; 2] = ["/subnets/", "/nodePools/"];

#[derive(Debug)]
pub struct Run {
    pub errors: Vec<Error>,
    /// Every call settled, and the cloud had the whole stack and then none of it.
    pub is_settled: bool,
    /// The time for both halves, over their critical paths.
    pub time_ratio: f64,
    /// The refused writes of both halves, over the number of resources.
    pub refused_per_resource: f64,
}

/// The seed picks the order and the durations. An odd one makes nonsense of the errors' wording.
pub async fn run(settle: Settle, round_trip: Duration, seed: u64) -> Run {
    let (cloud, stack) = (FakeCloud::seeded(seed), Stack::new());
    cloud.record(Recording::Off);
    if seed % 2 == 1 {
        cloud.scramble_errors();
    }
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut draw = || Vec::from_iter(stack.0.iter().map(|_| secs(rng.u64(5..=600))));
    let client = client(
        settle.jitter_seed(seed),
        cloud.in_memory().round_trip(round_trip),
    );
    let all_are = |state| stack.0.iter().all(|it| cloud.state(&it.url) == state);

    set_durations(&cloud, &stack, &draw());
    let mut errors = stack.create(&client, seed).await;
    let was_whole = all_are(State::Live);
    set_durations(&cloud, &stack, &draw());
    errors.extend(stack.destroy(&client, seed).await);

    let (creates, deletes) = (
        durations_of(&cloud, &stack, false),
        durations_of(&cloud, &stack, true),
    );
    let best = critical_path(&stack, &creates, false) + critical_path(&stack, &deletes, true);
    Run {
        is_settled: errors.is_empty() && was_whole && all_are(State::Absent),
        errors,
        time_ratio: cloud.elapsed().div_duration_f64(best),
        refused_per_resource: cloud.ledger().refused() as f64 / stack.0.len() as f64,
    }
}

fn set_durations(cloud: &FakeCloud, stack: &Stack, durations: &[Duration]) {
    for (resource, duration) in stack.0.iter().zip(durations) {
        if resource.url.contains("googleapis") {
            cloud
                .gcp()
                .operations_on_resource(&resource.url)
                .take(*duration);
        } else {
            cloud
                .arm()
                .operations_on_resource(&resource.url)
                .take(*duration);
        }
    }
}

/// How long each resource's operation ran. A child that went with its parent had none.
fn durations_of(cloud: &FakeCloud, stack: &Stack, is_delete: bool) -> Vec<Duration> {
    let duration = |url| {
        let mut writes = cloud.ledger().writes_to(url).into_iter();
        let write = writes.find(|it| it.is_applied() && (it.method() == "DELETE") == is_delete)?;
        Some(write.ended_at()? - write.at())
    };
    Vec::from_iter(
        stack
            .0
            .iter()
            .map(|it| duration(&it.url).unwrap_or_default()),
    )
}

/// The time that the best plan takes. It knows every dependency and duration, notices each end at
/// once, and puts the operations that cannot overlap in their best order.
fn critical_path(stack: &Stack, durations: &[Duration], is_reversed: bool) -> Duration {
    let mut edges = Vec::new();
    for (index, resource) in stack.0.iter().enumerate() {
        // A role assignment's delete does not hold up that of its machine.
        if is_reversed && resource.url.contains("/roleAssignments/") {
            continue;
        }
        let edge = |&need| {
            if is_reversed {
                (index, need)
            } else {
                (need, index)
            }
        };
        edges.extend(resource.needs.iter().map(edge));
    }
    // The group is deleted after the resources of both clouds.
    edges.extend(
        (1..durations.len())
            .filter(|_| is_reversed)
            .map(|index| (index, 0)),
    );

    let [subnets, pools] = SERIAL.map(|collection| {
        let members = (0..stack.0.len()).filter(|it| stack.0[*it].url.contains(collection));
        permutations(&members.collect::<Vec<_>>())
    });
    let plans = subnets
        .iter()
        .flat_map(|a| pools.iter().map(move |b| [a, b]));
    let time = |orders: [&Vec<usize>; 2]| {
        let in_turn = orders
            .iter()
            .flat_map(|it| it.windows(2))
            .map(|it| (it[0], it[1]));
        longest_path(
            &edges.iter().copied().chain(in_turn).collect::<Vec<_>>(),
            durations,
        )
    };
    plans.map(time).min().unwrap()
}

fn longest_path(edges: &[(usize, usize)], durations: &[Duration]) -> Duration {
    let mut ends = durations.to_vec();
    let is_early =
        |ends: &[Duration], &(from, to): &(usize, usize)| ends[to] < ends[from] + durations[to];
    while let Some(&(from, to)) = edges.iter().find(|edge| is_early(&ends, edge)) {
        ends[to] = ends[from] + durations[to];
    }
    ends.into_iter().max().unwrap()
}

fn permutations(items: &[usize]) -> Vec<Vec<usize>> {
    let Some((first, rest)) = items.split_first() else {
        return vec![Vec::new()];
    };
    let insert_anywhere = |order: Vec<usize>| {
        (0..=order.len()).map(move |at| [&order[..at], &[*first], &order[at..]].concat())
    };
    permutations(rest)
        .into_iter()
        .flat_map(insert_anywhere)
        .collect()
}
