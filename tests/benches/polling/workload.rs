//! The operations to wait for.

use std::time::Duration;

const RECORDED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../shared/facts/durations.csv"
);

pub(crate) struct Operation {
    pub(crate) method: String,
    /// `Namespace/type/name`, with a name of its own.
    pub(crate) path: String,
    pub(crate) duration: Duration,
}

pub(crate) fn load() -> (&'static str, Vec<Operation>) {
    match std::fs::read_to_string(RECORDED) {
        Ok(csv) => (
            "recorded durations",
            csv.lines().skip(1).enumerate().map(parse).collect(),
        ),
        Err(_) => (
            "a seeded synthetic set, as the recorded one is absent",
            synthetic(),
        ),
    }
}

fn parse((index, line): (usize, &str)) -> Operation {
    let [_cloud, service, kind, method, seconds, ..] = line.split(',').collect::<Vec<_>>()[..]
    else {
        panic!("too few columns: {line}");
    };
    Operation {
        method: method.to_owned(),
        path: format!("{service}/{}/r{index}", kind.replace('/', "-")),
        duration: Duration::from_secs_f64(seconds.parse().unwrap()),
    }
}

/// Log-normal, as the recorded ones roughly are, in runs of one to five of a kind.
fn synthetic() -> Vec<Operation> {
    let mut rng = fastrand::Rng::with_seed(1);
    let normal = |rng: &mut fastrand::Rng| (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
    let mut operations = Vec::new();
    for kind in 0.. {
        let typical = 2.9 + 2.1 * normal(&mut rng);
        for _ in 0..rng.u8(1..=5) {
            let seconds = (typical + 0.3 * normal(&mut rng)).exp().min(15_000.0);
            let path = format!("Contoso.Bench/type{kind}/r{}", operations.len());
            operations.push(Operation {
                method: "PUT".to_owned(),
                path,
                duration: Duration::from_secs_f64(seconds),
            });
        }
        if operations.len() >= 3_000 {
            break;
        }
    }
    operations.truncate(3_000);
    operations
}
