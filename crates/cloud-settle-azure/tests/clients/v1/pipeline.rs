//! What Key Vault's secrets do not have: operations, streams and the SDK's own transport.

use std::sync::Arc;

use azure_core::http::policies::auth::BearerTokenAuthorizationPolicy;
use azure_core::http::{Body, ClientOptions, Context, Method, Pipeline, RawResponse, Request};
use azure_core::stream::BytesStream;
use cloud_settle::prelude::*;
use cloud_settle::{Caveat, Class, ErrorKind, Schedule, Settle};
use cloud_settle_azure::{Options, find_error, v1};
use cloud_settle_mock::{CloudError, FakeCloud, Protocol};
use serde_json::Value;
use wiremock::matchers::body_string;
use wiremock::{Mock, MockServer, ResponseTemplate};

use crate::credential::Credential;
use crate::{GROUP, cloud, printed, revoking_after, secs, sent, writes};

/// A create, through a pipeline that is built as a generated client builds its own.
async fn put_site(cloud: &FakeCloud, options: Options) -> azure_core::Result<RawResponse> {
    let client_options = ClientOptions {
        transport: Some(v1::transport(cloud.in_memory())),
        ..ClientOptions::default()
    };
    let client_options = v1::install(Settle::new(), client_options);
    let auth = Arc::new(BearerTokenAuthorizationPolicy::new(
        Credential::new(),
        ["scope"],
    ));
    let pipeline = Pipeline::new(None, None, client_options, Vec::new(), vec![auth], None);

    let path = format!("{GROUP}/providers/Microsoft.Web/sites/a?api-version=2024-04-01");
    let url = format!("https://management.azure.com{path}");
    let mut request = Request::new(url.parse()?, Method::Put);
    request.set_body(r#"{"location": "westeurope"}"#);
    let context = Context::new().with_value(options);
    pipeline.send(&context, &mut request, None).await
}

/// A pipeline with the SDK's reqwest client, which makes three attempts with no delay.
fn over_loopback() -> Pipeline {
    let settle = Settle::new().retry_schedule(Schedule::new(|| [secs(0); 2]));
    let options = v1::install(settle, ClientOptions::default());
    Pipeline::new(None, None, options, Vec::new(), Vec::new(), None)
}

#[tokio::test(start_paused = true)]
async fn an_empty_202_is_followed_while_the_token_expires() {
    let cloud = cloud();
    cloud
        .arm()
        .operations_on(crate::SITES)
        .speak(Protocol::Location);
    let put = put_site(&cloud, Options::default());
    let response = revoking_after(&cloud, secs(100), put).await.unwrap();

    let site: Value = response.body().json().unwrap();
    assert_eq!(site["properties"]["provisioningState"], "Succeeded");
    let timeline = cloud.timeline();
    let last = timeline.iter().next_back().unwrap();
    assert_eq!(last.headers()["authorization"], "Bearer token-2");
    assert_eq!(writes(&cloud), (1, 1));
}

#[tokio::test(start_paused = true)]
async fn a_failed_operation_is_an_error_with_its_class() {
    let cloud = cloud();
    let quota = CloudError::new(409, "QuotaExceeded", "The quota is used up.");
    cloud.next_write().fails_in_its_operation(quota);
    let error = put_site(&cloud, Options::default()).await.unwrap_err();
    assert_eq!(find_error(&error).unwrap().class(), Some(Class::Quota));
    assert_eq!(sent(&cloud, "PUT"), 1);
}

#[tokio::test(start_paused = true)]
async fn a_call_that_timed_out_is_resumed_without_a_second_write() {
    let cloud = cloud();
    let brief = Options::new(|call| call.deadline(secs(60)));
    let error = put_site(&cloud, brief).await.unwrap_err();
    let token = find_error(&error).unwrap().resume_token().cloned();

    let resumed = put_site(&cloud, Options::new(|call| call.resume(token))).await;
    assert_eq!(resumed.unwrap().status(), 200);
    assert_eq!(writes(&cloud), (1, 1));
}

#[tokio::test]
async fn a_streaming_body_is_sent_once() {
    let server = MockServer::start().await;
    let upload = Mock::given(body_string("data")).respond_with(ResponseTemplate::new(429));
    upload.expect(1).mount(&server).await;

    let mut request = Request::new(server.uri().parse().unwrap(), Method::Put);
    request.set_body(Body::SeekableStream(Box::new(BytesStream::new("data"))));
    let result = (over_loopback().send(&Context::new(), &mut request, None)).await;
    let error = result.unwrap_err();
    let report = find_error(&error).unwrap().report();
    assert_eq!(report.caveats(), [Caveat::SentOnce]);
}

#[tokio::test]
async fn a_refused_connection_is_tried_again_and_its_error_has_no_query() {
    // The socket is bound but does not listen.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/a?sig=hunter2", socket.local_addr().unwrap());

    let mut request = Request::new(url.parse().unwrap(), Method::Post);
    let result = (over_loopback().send(&Context::new(), &mut request, None)).await;
    let error = result.unwrap_err();
    let ours = find_error(&error).unwrap();
    assert_eq!(
        (ours.kind(), ours.report().attempts()),
        (ErrorKind::Failed, 3)
    );
    assert!(!printed(&error).contains("hunter2"), "{}", printed(&error));
}
