//! Four destroys that fail with a plain client, and end well with cloud-settle.
//!
//! Each runs twice over real HTTP, against a fake cloud on a wiremock server. The clock is
//! virtual, so half an hour passes in a moment.

mod incidents;
mod plain;

use std::process::ExitCode;

use cloud_settle::Settle;
use cloud_settle_mock::FakeCloud;
use reqwest_middleware::ClientBuilder;
use tower::BoxError;
use wiremock::MockServer;

use self::incidents::Incident;

#[tokio::main(flavor = "current_thread", start_paused = true)]
async fn main() -> Result<ExitCode, BoxError> {
    let wrong = run().await?;
    Ok(u8::from(wrong > 0).into())
}

/// Gives the number of incidents that ended wrong with cloud-settle.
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
    let all = Incident::ALL.len();
    println!(
        "Ended well: {} of {all} with plain reqwest, {} of {all} with cloud-settle.",
        all - plain_wrong,
        all - wrong
    );
    Ok(wrong)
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
