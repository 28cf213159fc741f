//! What each ending returns, on real clients against a plain wiremock server.

use std::error::Error as _;
use std::time::Duration;

use bytes::Bytes;
use cloud_settle::prelude::*;
use cloud_settle::{
    Error, ErrorKind, Outcome, Report, ReqwestService, Schedule, Settle, SettleLayer, Settled,
    Until,
};
use cloud_settle_tests::{request, secs};
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use reqwest_middleware::ClientBuilder;
use serde_json::{Value, json};
use tower::util::BoxCloneService;
use tower::{BoxError, Layer, ServiceExt};
use wiremock::matchers::{any, method, path};
use wiremock::{Mock, MockServer, ResponseTemplate};

const PATH: &str = "/subscriptions/s/providers/Microsoft.RecoveryServices/vaults/v";

type Stack = BoxCloneService<Request<Full<Bytes>>, Response<cloud_settle::Body>, Error>;

fn quick() -> Settle {
    let instantly = Schedule::fixed(Duration::from_millis(1));
    Settle::new()
        .retry_schedule(instantly.clone())
        .poll_schedule(instantly)
}

fn http() -> reqwest::Client {
    cloud_settle::client_builder().no_proxy().build().unwrap()
}

/// A layer on hyper, and on reqwest.
fn stacks(layer: &SettleLayer) -> [Stack; 2] {
    let hyper = Client::builder(TokioExecutor::new()).build_http();
    [
        layer.layer(hyper).boxed_clone(),
        layer.layer(ReqwestService::new(http())).boxed_clone(),
    ]
}

fn call(server: &MockServer, method: &str) -> Request<Bytes> {
    let body = if method == "PUT" {
        json!({"a": 1})
    } else {
        Value::Null
    };
    request(
        method,
        &format!("{}{PATH}?api-version=1", server.uri()),
        body,
    )
}

fn answer(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

fn accepted() -> ResponseTemplate {
    ResponseTemplate::new(202).insert_header("azure-asyncoperation", "/op")
}

/// Gives the answers in order, and the last for ever.
async fn serve(server: &MockServer, answers: &[ResponseTemplate]) {
    server.reset().await;
    for (index, answer) in answers.iter().enumerate() {
        let times = if index + 1 < answers.len() {
            1
        } else {
            u64::MAX
        };
        Mock::given(any())
            .respond_with(answer.clone())
            .up_to_n_times(times)
            .mount(server)
            .await;
    }
}

async fn methods(server: &MockServer) -> String {
    let requests = server.received_requests().await.unwrap();
    requests
        .iter()
        .map(|it| it.method.as_str())
        .collect::<Vec<_>>()
        .join(" ")
}

fn word<R>(result: Result<Settled<R>, Error>) -> String {
    result.map_or_else(
        |error| error.kind().to_string(),
        |it| it.outcome().to_string(),
    )
}

#[tokio::test]
async fn send_and_settle_agree_with_the_table_on_every_front() {
    let server = MockServer::start().await;
    let done = || answer(200, json!({"status": "Succeeded"}));
    let marked = || {
        answer(
            200,
            json!({"properties": {"isScheduledForDeferredDelete": true}}),
        )
    };
    let missing = || answer(404, json!({"error": {"code": "ResourceNotFound"}}));
    let failed = answer(
        200,
        json!({"status": "Failed", "error": {"code": "Broken"}}),
    );
    let foreign = ResponseTemplate::new(202).insert_header("location", "http://localhost:9/op");
    let slow = || accepted().insert_header("retry-after", "600");
    let (put, delete) = (|| call(&server, "PUT"), || call(&server, "DELETE"));
    // The call, the answers, the requests, what `.send()` gives, and what `.settle()` gives.
    let rows = [
        (
            put(),
            vec![accepted(), done(), answer(200, json!({}))],
            "PUT GET GET",
            Ok(200),
            "succeeded",
        ),
        (
            delete().until(Until::gone()),
            vec![ResponseTemplate::new(204), missing()],
            "DELETE GET",
            Ok(204),
            "gone",
        ),
        (
            delete().until(Until::gone()),
            vec![accepted(), done(), marked()],
            "DELETE GET GET",
            Ok(200),
            "soft-deleted",
        ),
        (
            call(&server, "GET"),
            vec![missing()],
            "GET",
            Ok(404),
            "gone",
        ),
        (delete(), vec![missing()], "DELETE", Ok(404), "gone"),
        (
            call(&server, "GET"),
            vec![marked()],
            "GET",
            Ok(200),
            "soft-deleted",
        ),
        (
            put(),
            vec![answer(400, json!({"error": {"code": "InvalidParameter"}}))],
            "PUT",
            Ok(400),
            "failed",
        ),
        (
            put().never_resend(),
            vec![ResponseTemplate::new(429)],
            "PUT",
            Ok(429),
            "failed",
        ),
        (
            put(),
            vec![accepted(), failed],
            "PUT GET",
            Err(ErrorKind::Failed),
            "failed",
        ),
        (
            put().deadline(secs(60)),
            vec![slow()],
            "PUT",
            Err(ErrorKind::TimedOut),
            "timed out",
        ),
        (
            put(),
            vec![foreign],
            "PUT",
            Err(ErrorKind::Protocol),
            "protocol error",
        ),
        (
            call(&server, "POST"),
            vec![ResponseTemplate::new(504)],
            "POST",
            Err(ErrorKind::Unknown),
            "outcome unknown",
        ),
        (
            put().no_wait(),
            vec![slow()],
            "PUT",
            Err(ErrorKind::Pending),
            "pending",
        ),
    ];

    let (client, stacks) = (
        ClientBuilder::new(http()).with(quick()).build(),
        stacks(&SettleLayer::new(quick())),
    );
    for (call, answers, requests, sent, settled) in rows {
        let builder = || {
            let mut builder = client.request(call.method().clone(), call.uri().to_string());
            builder.extensions().clone_from(call.extensions());
            builder.body(call.body().clone())
        };
        serve(&server, &answers).await;
        let response = builder()
            .send()
            .await
            .map_err(|error| Error::from(error).kind());
        assert!(
            response
                .iter()
                .all(|it| it.extensions().get::<Report>().is_some())
        );
        assert_eq!(
            (
                response.map(|it| it.status().as_u16()),
                &*methods(&server).await
            ),
            (sent, requests)
        );
        serve(&server, &answers).await;
        assert_eq!(word(builder().settle().await), settled);

        for mut stack in stacks.clone() {
            serve(&server, &answers).await;
            let response = stack.clone().oneshot(call.clone().map(Full::new)).await;
            let response = response
                .map(|it| it.status().as_u16())
                .map_err(|error| error.kind());
            assert_eq!((response, &*methods(&server).await), (sent, requests));
            serve(&server, &answers).await;
            assert_eq!(
                word(stack.settle(call.clone().map(Full::new)).await),
                settled
            );
        }
    }
}

#[tokio::test]
async fn each_preset_does_its_half_and_the_two_stack() {
    let server = MockServer::start().await;
    let answers = [
        ResponseTemplate::new(429),
        accepted(),
        ResponseTemplate::new(503),
        answer(200, json!({"status": "Succeeded"})),
    ];
    let delete = || call(&server, "DELETE").map(Full::new);
    for (mut retries, mut polls) in stacks(&SettleLayer::retry_only(quick()))
        .into_iter()
        .zip(stacks(&SettleLayer::poll_only(quick())))
    {
        serve(&server, &answers).await;
        let handed_back = retries.settle(delete()).await.unwrap();
        assert_eq!(
            (handed_back.outcome(), &*methods(&server).await),
            (Outcome::Accepted, "DELETE DELETE")
        );
        assert_eq!(
            handed_back.response().headers()["azure-asyncoperation"],
            "/op"
        );

        serve(&server, &answers).await;
        assert_eq!(
            (
                &*word(polls.settle(delete()).await),
                &*methods(&server).await
            ),
            ("failed", "DELETE")
        );
        assert_eq!(
            (
                &*word(polls.settle(delete()).await),
                &*methods(&server).await
            ),
            ("succeeded", "DELETE DELETE GET GET")
        );

        let mut both = SettleLayer::poll_only(quick()).layer(retries);
        serve(&server, &answers).await;
        assert_eq!(
            (
                &*word(both.settle(delete()).await),
                &*methods(&server).await
            ),
            ("succeeded", "DELETE DELETE GET GET")
        );
        serve(&server, &answers).await;
        assert_eq!(
            (
                &*word(both.settle(delete().never_resend()).await),
                &*methods(&server).await
            ),
            ("failed", "DELETE")
        );
        serve(&server, &[ResponseTemplate::new(504)]).await;
        let lost = both.settle(call(&server, "POST").map(Full::new)).await;
        assert_eq!(
            (&*word(lost), &*methods(&server).await),
            ("outcome unknown", "POST")
        );
    }
}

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
