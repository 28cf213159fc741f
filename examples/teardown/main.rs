//! Four destroys that fail with a plain client, and end well with cloud-settle. Then a whole
//! stack, which is created and destroyed with every call started at once.
//!
//! Each of the four runs twice over real HTTP, against a fake cloud on a wiremock server. The clock is
//! virtual, so half an hour passes in a moment.

mod incidents;
mod plain;
mod stack;

use std::process::ExitCode;
use std::time::Duration;

use cloud_settle::{Reason, Settle};
use cloud_settle_mock::{FakeCloud, State};
use reqwest_middleware::ClientBuilder;
use tower::BoxError;
use wiremock::MockServer;

use self::incidents::Incident;
use self::stack::Stack;

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<ExitCode, BoxError> {
    let wrong = run().await?;
    Ok(u8::from(wrong > 0).into())
}

/// Gives the number of runs that ended wrong with cloud-settle.
async fn run() -> Result<usize, BoxError> {
    let server = MockServer::start().await;
    let (mut plain_wrong, mut wrong) = (0, 0);
    for (number, incident) in (1..).zip(Incident::ALL) {
        println!("━━ {number}. {}\n", incident.story());

        let (cloud, client) = stage(incident, &server, None).await?;
        let result = plain::run(incident, &client).await;
        plain_wrong += show("plain reqwest", &cloud, result);

        let (cloud, client) = stage(incident, &server, Some(Settle::new())).await?;
        let result = incident.settle(&client, &cloud).await;
        wrong += show("with cloud-settle", &cloud, result);
    }
    let stack_wrong = usize::from(!whole_stack().await?);
    let all = Incident::ALL.len();
    println!(
        "Ended well: {} of {all} with plain reqwest, {} of {all} with cloud-settle.",
        all - plain_wrong,
        all - wrong
    );
    Ok(wrong + stack_wrong)
}

/// Says whether every call settled, and left the cloud as it should be.
async fn whole_stack() -> Result<bool, BoxError> {
    let (cloud, stack) = (FakeCloud::seeded(1), Stack::new());
    let (least, most) = (Duration::from_secs(5), Duration::from_secs(600));
    cloud.arm().operations().take_between(least, most);
    cloud.gcp().operations().take_between(least, most);
    cloud.scramble_errors();
    let count = stack.0.len();
    println!("━━ {count} resources on both clouds, in no order, with errors worded as nonsense.\n");

    let clock = cloud.clone();
    let settle = Settle::new().jitter_seed(1).on_progress(move |progress| {
        if let (Reason::Dependency, Some(other)) = (progress.reason(), progress.awaited_call()) {
            let (time, method) = (clock.elapsed().as_secs(), progress.method());
            let other_method = other.split(' ').next().unwrap_or_default();
            let [own, other] =
                [progress.path(), other].map(|it| it.rsplit('/').next().unwrap_or(it));
            println!("  {time:>5} s  {method} {own} waits for {other_method} {other}");
        }
    });
    let client = settle.client()?.with(cloud.in_memory()).build();
    let all_are = |state| stack.0.iter().all(|it| cloud.state(&it.url) == state);

    let mut errors = stack.create(&client, 1).await;
    let was_whole = all_are(State::Live);
    errors.extend(stack.destroy(&client, 1).await);
    errors.iter().for_each(|error| println!("  ✘ {error}"));
    let is_right = errors.is_empty() && was_whole && all_are(State::Absent);
    if is_right {
        let (minutes, refused) = (cloud.elapsed().as_secs() / 60, cloud.ledger().refused());
        println!("  ✔ created and destroyed in {minutes} minutes, with {refused} refused writes\n");
    }
    Ok(is_right)
}

/// A new cloud as the incident found it, and a client whose requests go there.
async fn stage(
    incident: Incident,
    server: &MockServer,
    settle: Option<Settle>,
) -> Result<(FakeCloud, reqwest_middleware::ClientWithMiddleware), BoxError> {
    let cloud = FakeCloud::new();
    incident.set_up(&cloud);
    let mut client = ClientBuilder::new(cloud_settle::client_builder().build()?);
    if let Some(settle) = settle {
        client = client.with(settle);
    }
    // An auth middleware would go here. The last one stands in for the network.
    let client = client.with(cloud.mount(server).await).build();
    Ok((cloud, client))
}

/// Gives 1 for a failure.
fn show(title: &str, cloud: &FakeCloud, result: Result<String, BoxError>) -> usize {
    println!("  {title}\n{}", cloud.timeline().to_string().trim_end());
    match &result {
        Ok(summary) => println!("  ✔ {summary}\n"),
        Err(error) => println!("  ✘ {error}\n"),
    }
    result.is_err().into()
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn every_incident_ends_well() {
    assert_eq!(run().await.unwrap(), 0);
}
