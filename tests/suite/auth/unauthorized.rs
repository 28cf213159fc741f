//! What follows a 401.

use cloud_settle::auth::{Bearer, Token};
use cloud_settle::prelude::*;
use cloud_settle::{Class, ErrorKind, NotSent, ReqwestService};
use cloud_settle_mock::FakeCloud;
use cloud_settle_tests::script::{Reply, Script, Tail, Unruly, refusal, reply};
use cloud_settle_tests::{Front, arm, builder, secs};
use futures_util::future::try_join_all;
use reqwest::Body;
use serde_json::json;
use tower::limit::ConcurrencyLimit;
use tower::{Layer, ServiceExt};
use wiremock::matchers::method;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{ARM, Client, hourly, tokens};
use crate::{VM, vm};

#[tokio::test(start_paused = true)]
async fn a_refused_write_is_sent_again_with_a_new_token() {
    for front in Front::BOTH {
        let client = Client::new(front, Script::new([reply(401), reply(200)]));
        client.settle(vm("PATCH")).await.unwrap();
        assert_eq!(tokens(&client.network), "t1 t2");
        assert_eq!(client.network.seen()[1].body, vm("PATCH").body());
    }
}

#[tokio::test(start_paused = true)]
async fn a_second_401_ends_the_call() {
    for front in Front::BOTH {
        let client = Client::new(front, Script::new([reply(401)]));
        let error = client.settle(vm("POST")).await.unwrap_err();
        assert_eq!(error.class(), Some(Class::Denied));
        assert_eq!(tokens(&client.network), "t1 t2");
    }
}

#[tokio::test(start_paused = true)]
async fn the_same_token_is_not_tried_twice() {
    for front in Front::BOTH {
        let script = Script::new([reply(401)]);
        let client = Client::with_source(front, script, secs(0), |_| Ok(Token::new("t")));
        assert!(client.settle(vm("POST")).await.is_err());
        assert_eq!(tokens(&client.network), "t");
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_but_a_401_renews_a_token() {
    for front in Front::BOTH {
        let script = Script::new([reply(403), reply(500), Reply::Lost, reply(200)]);
        let client = Client::new(front, script);
        for kind in [ErrorKind::Failed, ErrorKind::Unknown, ErrorKind::Unknown] {
            assert_eq!(client.settle(vm("POST")).await.unwrap_err().kind(), kind);
        }
        assert_eq!(tokens(&client.network), "t1 t1 t1");
    }
}

#[tokio::test(start_paused = true)]
async fn a_passing_failure_to_renew_is_waited_out() {
    for front in Front::BOTH {
        let source = |n| match n {
            2 => Err(NotSent::new("the token service is down")),
            n => Ok(hourly(n)),
        };
        let script = Script::new([reply(401), reply(200)]);
        let client = Client::with_source(front, script, secs(0), source);
        client.settle(vm("POST")).await.unwrap();
        assert_eq!(tokens(&client.network), "t1 t3");
    }
}

#[tokio::test(start_paused = true)]
async fn many_401s_cause_one_fetch() {
    for front in Front::BOTH {
        let cloud = FakeCloud::new();
        cloud.arm().has(&arm(VM), json!({}));
        let client = Client::with_source(front, cloud.in_memory(), secs(1), |n| Ok(hourly(n)));
        client.settle(vm("GET")).await.unwrap();
        cloud.expire_token();
        let reads = (0..20).map(|_| client.settle(vm("GET")));
        try_join_all(reads).await.unwrap();
        assert_eq!(client.fetches(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_that_is_revoked_in_mid_wait_is_replaced() {
    for front in Front::BOTH {
        let cloud = FakeCloud::new();
        cloud.arm().has(&arm(VM), json!({}));
        cloud.arm().operations().take(secs(600));
        let client = Client::new(front, cloud.in_memory());
        let revoke = async {
            tokio::time::sleep(secs(300)).await;
            cloud.expire_token();
        };
        tokio::join!(client.settle(vm("DELETE")), revoke).0.unwrap();
        cloud.ledger().assert_gone(&arm(VM));
        assert_eq!((cloud.ledger().writes().len(), client.fetches()), (1, 2));
    }
}

#[tokio::test(start_paused = true)]
async fn a_stream_is_sent_once_and_the_next_request_has_a_new_token() {
    let Client {
        bearer, network, ..
    } = Client::new(Front::Tower, Script::new([reply(401)]));
    let stream = || Body::wrap(Unruly::new("data", Tail::End));

    let client = builder().with(bearer.clone()).with(network.clone()).build();
    let response = client.put(ARM).body(stream()).send().await.unwrap();
    assert_eq!(response.status(), 401);

    let request = http::Request::put(ARM).body(stream()).unwrap();
    let response = bearer.layer(network.clone()).oneshot(request).await;
    assert_eq!(response.unwrap().status(), 401);
    assert_eq!(tokens(&network), "t1 t2");
}

#[tokio::test(start_paused = true)]
async fn the_inner_service_is_made_ready_before_each_request() {
    let client = Client::new(Front::Tower, Script::new([reply(401), reply(200)]));
    let limited = ConcurrencyLimit::new(client.network.clone(), 1);
    let mut service = cloud_settle::SettleLayer::default().layer(client.bearer.layer(limited));
    service.settle(vm("POST").map(Body::from)).await.unwrap();
    assert_eq!(tokens(&client.network), "t1 t2");
}

#[tokio::test]
async fn a_401_after_a_redirect_does_not_repeat_the_write() {
    let server = MockServer::start().await;
    let done = ResponseTemplate::new(303).insert_header("location", "/result");
    let (write, read) = (Mock::given(method("POST")), Mock::given(method("GET")));
    write.respond_with(done).expect(2).mount(&server).await;
    let refused = ResponseTemplate::new(401);
    read.respond_with(refused).mount(&server).await;
    let source = || async { Ok(hourly(fastrand::u32(..))) };
    let bearer = Bearer::new([server.uri()], source).unwrap();
    let follows = reqwest::Client::builder().no_proxy().build().unwrap();

    let client = reqwest_middleware::ClientBuilder::new(follows.clone()).with(bearer.clone());
    let response = client.build().post(server.uri()).send().await.unwrap();
    assert_eq!(response.status(), 401);

    let request = http::Request::post(server.uri()).body(Body::from(""));
    let service = bearer.layer(ReqwestService::new(follows));
    let response = service.oneshot(request.unwrap()).await.unwrap();
    assert_eq!(response.status(), 401);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_never_resent_is_not_resent_with_a_new_token() {
    for front in Front::BOTH {
        let client = Client::new(front, Script::new([reply(401), reply(200)]));
        assert!(client.settle(vm("POST").never_resend()).await.is_err());
        client.settle(vm("POST").never_resend()).await.unwrap();
        assert_eq!(tokens(&client.network), "t1 t2");
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_that_the_cloud_echoes_is_masked() {
    const OURS: &str = "an-opaque-token";
    let others =
        "Bearer 0123456789abcdefghij, 'eyJhbGciOiJub25lIn0.e30.' or ya29.abcdefghijklmnopqrst";
    let echo = refusal(
        401,
        "Invalid",
        &format!("Not {OURS}; nor {others}. See Bearer authentication."),
    );
    for front in Front::BOTH {
        let script = Script::new([echo.clone()]);
        let client = Client::with_source(front, script, secs(0), |_| Ok(Token::new(OURS)));
        assert_eq!(
            client
                .settle(vm("POST"))
                .await
                .unwrap_err()
                .message()
                .unwrap(),
            "Not [redacted]; nor Bearer [redacted], '[redacted]' or [redacted] See Bearer authentication."
        );
    }
}
