//! Clients and requests that are put together wrongly, in ways that are easy to write.

use cloud_settle::ErrorKind::Usage;
use cloud_settle::prelude::*;
use cloud_settle::{Error, ResumeToken, Settle, Slot};
use cloud_settle_tests::script::{Script, accepted, reply};
use cloud_settle_tests::{Front, builder, client, secs};
use http::Version;
use http_body_util::Full;
use wiremock::MockServer;

use crate::vm;

async fn token() -> ResumeToken {
    let (settle, script) = (Settle::new(), Script::new([accepted()]));
    let pending = Front::Tower
        .settle(&settle, &script, vm("POST").no_wait())
        .await;
    pending.unwrap_err().resume_token().unwrap().clone()
}

#[tokio::test(start_paused = true)]
async fn without_settle_a_token_or_a_slot_sends_no_write() {
    let (mut script, slot) = (Script::new([reply(200)]), &mut Slot::default());
    let client = builder().with(script.clone()).build();
    let (post, request) = (
        || client.post(vm("POST").uri().to_string()),
        || vm("POST").map(Full::new),
    );
    for error in [
        post().resume(token().await).settle().await.err(),
        post().reconcile(slot).await.err(),
        script.settle(request().resume(token().await)).await.err(),
        script.reconcile(request(), slot).await.err(),
    ] {
        let error = error.unwrap();
        assert_eq!(
            (error.kind(), error.may_have_taken_effect()),
            (Usage, false)
        );
    }
    assert!(!script.methods().contains("POST") && slot.is_empty());
}

#[tokio::test]
async fn without_settle_a_real_client_sends_no_request_that_has_options() {
    let server = MockServer::start().await;
    let http = cloud_settle::client_builder().no_proxy().build().unwrap();
    let post = || reqwest_middleware::ClientWithMiddleware::from(http.clone()).post(server.uri());

    assert!(post().resume(token().await).send().await.is_err());
    let error = post().reconcile(&mut Slot::default()).await.unwrap_err();
    assert!(error.to_string().contains("no `Settle`"), "{error}");
    assert_eq!(
        post().deadline(secs(1)).settle().await.unwrap_err().kind(),
        Usage
    );
    assert_eq!(server.received_requests().await.unwrap().len(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_request_whose_options_were_dropped_by_build_is_not_sent() {
    let script = Script::new([reply(200)]);
    let client = client(Settle::new(), script.clone());
    let post = || client.post(vm("POST").uri().to_string());
    for request in [
        post().resume(token().await).body("{}"),
        post().never_resend(),
    ] {
        let error = Error::from(client.execute(request.build().unwrap()).await.unwrap_err());
        assert!(
            error.kind() == Usage && error.to_string().contains("build()"),
            "{error}"
        );
    }
    assert_eq!(script.methods(), "");

    client.execute(post().build().unwrap()).await.unwrap();
    assert_eq!(script.methods(), "POST");
}

#[tokio::test]
async fn options_leave_the_version_of_http_as_it_was_set() {
    let server = MockServer::start().await;
    let http = cloud_settle::client_builder().no_proxy().build().unwrap();
    let client = reqwest_middleware::ClientBuilder::new(http)
        .with(Settle::new())
        .build();
    let get = client.get(server.uri()).version(Version::HTTP_10);
    let response = get.deadline(secs(60)).never_resend().send().await.unwrap();
    assert_eq!(response.version(), Version::HTTP_10);
}
