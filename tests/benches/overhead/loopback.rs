//! An HTTP/1.1 server on a thread of its own.

use std::convert::Infallible;
use std::net::SocketAddr;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::BoxBody;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;

/// A client that finds Resource Manager's host at `server`, and a resource's URL there.
pub(crate) fn client(server: SocketAddr) -> (reqwest::Client, String) {
    const HOST: &str = "management.azure.com";
    let client = cloud_settle::client_builder()
        .no_proxy()
        .resolve(HOST, server);
    (
        client.build().unwrap(),
        format!("http://{HOST}:{}{}", server.port(), crate::stacks::PATH),
    )
}

pub(crate) fn serve(
    answer: fn(&Request<Incoming>) -> Response<BoxBody<Bytes, Infallible>>,
) -> SocketAddr {
    let runtime = crate::runtime();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let address = listener.local_addr().unwrap();
    let service = hyper::service::service_fn(move |request| {
        std::future::ready(Ok::<_, Infallible>(answer(&request)))
    });
    std::thread::spawn(move || {
        runtime.block_on(async {
            while let Ok((socket, _)) = listener.accept().await {
                socket.set_nodelay(true).unwrap();
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
            }
        });
    });
    address
}
