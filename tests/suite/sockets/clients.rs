//! What a real client adds: redirects, refused connections, compression and its own set-up.

use std::error::Error as _;
use std::time::Duration;

use cloud_settle::prelude::*;
use cloud_settle::{Error, ErrorKind, ReqwestService, Schedule, Settle, SettleLayer, Until};
use cloud_settle_tests::request;
use http_body_util::{BodyExt, Full};
use reqwest_middleware::ClientBuilder;
use serde_json::{Value, json};
use tower::{BoxError, Layer, ServiceExt};
use wiremock::matchers::{method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::{PATH, answer, call, http, quick, serve, stacks, word};

#[tokio::test]
async fn a_response_keeps_its_url_version_headers_and_extensions() {
    let (server, client) = (
        MockServer::start().await,
        ClientBuilder::new(http()).with(quick()).build(),
    );
    let url = call(&server, "GET").uri().to_string();
    let held = || {
        answer(200, json!({"id": 1}))
            .append_header("x-twice", "a")
            .append_header("x-twice", "b: c")
            .insert_header("x-ms-request-id", "r1")
    };
    let reads = (client.get(&url), vec![held()], url.clone());
    let confirms = (
        client.delete(&url).until(Until::gone()),
        vec![held(), ResponseTemplate::new(404)],
        url.clone(),
    );
    let location = ResponseTemplate::new(202).insert_header("location", "/op");
    let polls = (
        client.post(&url),
        vec![location, held()],
        format!("{}/op?api-version=1", server.uri()),
    );
    for (request, answers, url) in [reads, confirms, polls] {
        serve(&server, &answers).await;
        let settled = request.settle().await.unwrap();
        assert_eq!(Vec::from_iter(settled.report().request_ids()), ["r1"]);
        let response = settled.into_response();
        assert_eq!(
            (response.url().as_str(), response.version()),
            (&*url, http::Version::HTTP_11)
        );
        assert_eq!(
            Vec::from_iter(response.headers().get_all("x-twice")),
            ["a", "b: c"]
        );
        assert_eq!(
            (response.remote_addr(), response.content_length()),
            (Some(*server.address()), Some(8))
        );
        assert_eq!(response.text().await.unwrap(), r#"{"id":1}"#);
    }
}

#[tokio::test]
async fn no_outcome_is_taken_from_an_answer_that_was_redirected() {
    let server = MockServer::start().await;
    Mock::given(path(PATH))
        .respond_with(ResponseTemplate::new(303).insert_header("location", "/login"))
        .mount(&server)
        .await;
    Mock::given(method("GET"))
        .respond_with(answer(200, json!({})))
        .mount(&server)
        .await;
    let follows = reqwest::Client::builder().no_proxy().build().unwrap();
    let (client, url) = (
        ClientBuilder::new(follows.clone()).with(quick()).build(),
        call(&server, "GET").uri().to_string(),
    );

    assert_eq!(word(client.delete(&url).settle().await), "outcome unknown");
    let mut service = SettleLayer::new(quick()).layer(ReqwestService::new(follows));
    assert_eq!(
        word(service.settle(call(&server, "POST").map(Full::new)).await),
        "outcome unknown"
    );
    // A reader may still want the answer.
    assert_eq!(
        client.get(&url).send().await.unwrap().url().path(),
        "/login"
    );
    assert_eq!(word(client.get(&url).settle().await), "protocol error");
    // With redirects off, the 303 must not pass `error_for_status` as a success.
    let error = ClientBuilder::new(http())
        .with(quick())
        .build()
        .delete(&url)
        .send()
        .await
        .unwrap_err();
    assert_eq!(Error::from(error).kind(), ErrorKind::Protocol);
}

#[tokio::test]
async fn a_refused_connection_never_left_so_even_a_post_is_tried_again() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/things?sig=SECRET", socket.local_addr().unwrap());
    let settle = Settle::new().retry_schedule(Schedule::new(|| [Duration::ZERO; 2]));

    let mut errors = vec![
        ClientBuilder::new(http())
            .with(settle.clone())
            .build()
            .post(&url)
            .settle()
            .await
            .unwrap_err(),
    ];
    for mut stack in stacks(&SettleLayer::new(settle)) {
        errors.push(
            stack
                .settle(request("POST", &url, Value::Null).map(Full::new))
                .await
                .unwrap_err(),
        );
    }
    for error in &errors {
        assert_eq!(
            (error.kind(), error.report().attempts()),
            (ErrorKind::Failed, 3)
        );
        assert!(
            !format!("{error} {error:?} {0} {0:?}", error.source().unwrap()).contains("SECRET")
        );
    }
    assert!(
        errors[0]
            .source()
            .unwrap()
            .downcast_ref()
            .is_some_and(reqwest::Error::is_connect)
    );
}

#[tokio::test]
async fn a_client_that_is_not_set_up_says_so_at_once() {
    let server = MockServer::start().await;
    assert_eq!(
        word(
            ClientBuilder::new(http())
                .build()
                .get(server.uri())
                .settle()
                .await
        ),
        "usage error"
    );
    let client = ClientBuilder::new(http()).with(Settle::new()).build();
    assert_eq!(word(client.get("no URL").settle().await), "usage error");
    assert_eq!(
        word(client.get("ftp://127.0.0.1/").settle().await),
        "usage error"
    );

    let [mut without_tls, _] = stacks(&SettleLayer::default());
    for url in [
        "/relative".to_owned(),
        server.uri().replace("http", "https"),
    ] {
        let result = without_tls
            .settle(request("PUT", &url, Value::Null).map(Full::new))
            .await;
        assert_eq!(word(result), "usage error");
    }
}

#[tokio::test]
async fn the_cap_counts_a_compressed_answer_as_it_unpacks() -> Result<(), BoxError> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let json = format!(
        r#"{{"padding": "{}", "properties": {{"provisioningState": "Failed"}}}}"#,
        " ".repeat(4 << 20)
    );
    std::io::Write::write_all(&mut packer, json.as_bytes())?;
    let bomb = ResponseTemplate::new(200)
        .set_body_raw(packer.finish()?, "application/json")
        .insert_header("content-encoding", "gzip");
    let server = MockServer::start().await;
    serve(&server, &[bomb]).await;

    // hyper does not unpack it at all, and reqwest unpacks it past the cap.
    let [mut hyper, mut reqwest] = stacks(&SettleLayer::new(quick().max_body(1 << 20)));
    assert_eq!(
        word(hyper.settle(call(&server, "PUT").map(Full::new)).await),
        "protocol error"
    );
    assert_eq!(
        word(reqwest.settle(call(&server, "PUT").map(Full::new)).await),
        "protocol error"
    );
    let read = reqwest.oneshot(call(&server, "GET").map(Full::new)).await?;
    assert_eq!(read.collect().await?.to_bytes(), json);
    Ok(())
}

#[tokio::test]
async fn a_connect_error_proves_nothing_on_a_client_that_may_follow_redirects() {
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let port = closed.local_addr().unwrap().port();
    let (by_address, by_name) = (
        format!("http://127.0.0.1:{port}/"),
        format!("http://localhost:{port}/"),
    );
    let settle = Settle::new().retry_schedule(Schedule::new(|| [Duration::ZERO; 2]));
    let follows = reqwest::Client::builder().no_proxy().build().unwrap();
    let post = async |http: &reqwest::Client, url: &str| {
        let client = ClientBuilder::new(http.clone())
            .with(settle.clone())
            .build();
        let mut service = SettleLayer::new(settle.clone()).layer(ReqwestService::new(http.clone()));
        let errors = [
            client.post(url).body("{}").settle().await.unwrap_err(),
            service
                .settle(request("POST", url, json!({})).map(Full::new))
                .await
                .unwrap_err(),
        ];
        errors.map(|it| (it.kind(), it.report().attempts()))
    };

    let server = MockServer::start().await;
    serve(
        &server,
        &[ResponseTemplate::new(303).insert_header("location", &by_address)],
    )
    .await;
    assert_eq!(
        post(&follows, &server.uri()).await,
        [(ErrorKind::Unknown, 1); 2]
    );
    assert_eq!(server.received_requests().await.unwrap().len(), 2);

    // It is still tried again where no redirect can have come first.
    assert_eq!(
        post(&follows, &by_address).await,
        [(ErrorKind::Failed, 3); 2]
    );
    assert_eq!(post(&http(), &by_name).await, [(ErrorKind::Failed, 3); 2]);
}
