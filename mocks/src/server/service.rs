//! Turns an HTTP request on the port into a request to the fakes, and their reply into a response.

use std::net::SocketAddr;
use std::{future, io};

use bytes::Bytes;
use http::StatusCode;
use http::header::HOST;
use http::request::Parts;
use http::uri::Authority;
use http_body::Body;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Incoming;
use tokio::time::Instant;

use super::control::{self, error};
use super::route;
use crate::backend::Backend;
use crate::cloud::FakeCloud;
use crate::wire::{Fault, Reply, Request, Response};

/// The greatest size of a request's body. Resource Manager's own limit is 4 MB.
const MAX_BODY: usize = 4 << 20;

/// An error closes the connection without a response.
pub(super) async fn respond(
    cloud: &FakeCloud,
    address: SocketAddr,
    request: http::Request<Incoming>,
) -> io::Result<http::Response<Full<Bytes>>> {
    let (parts, body) = request.into_parts();
    let response = match read_body(body).await? {
        None => {
            let message = format!("the request's body is over the limit of {MAX_BODY} bytes");
            error(StatusCode::PAYLOAD_TOO_LARGE, &message)
        }
        Some(body) if parts.uri.path().starts_with(control::PREFIX) => {
            control::respond(cloud, &parts, &body)
        }
        Some(body) => forward(cloud, address, parts, body).await?,
    };
    Ok(response.map(Full::new))
}

/// Returns `None` as soon as the body is known to be over the limit.
async fn read_body(mut body: Incoming) -> io::Result<Option<Bytes>> {
    if body.size_hint().lower() <= MAX_BODY as u64 {
        match Limited::new(&mut body, MAX_BODY).collect().await {
            Ok(collected) => return Ok(Some(collected.to_bytes())),
            Err(error) if error.is::<LengthLimitError>() => {}
            Err(error) => return Err(io::Error::other(error)),
        }
    }
    // Discard the rest. Most clients read the response only once they have sent the whole body.
    tokio::spawn(async move { while let Some(Ok(_)) = body.frame().await {} });
    Ok(None)
}

async fn forward(
    cloud: &FakeCloud,
    address: SocketAddr,
    parts: Parts,
    body: Bytes,
) -> io::Result<Response> {
    let target = parts.uri.path_and_query().map_or("", |it| it.as_str());
    let host = parts.headers.get(HOST);
    let host = host.and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let routed = route::cloud_url(target, host.as_ref().map(Authority::host), &cloud.0.lock());
    let reply = match routed {
        Err(why) => Reply::Unsupported(why),
        Ok(route::CloudUrl { url, prefix }) => {
            // The client may know the port as `localhost`, or by a forwarded address.
            let own = host.filter(|it| {
                !url.host_str()
                    .is_some_and(|cloud| it.host().eq_ignore_ascii_case(cloud))
            });
            let authority = own.map_or_else(|| address.to_string(), |it| it.to_string());
            let request = Request {
                at: Instant::now(),
                method: parts.method.clone(),
                url,
                local_origin: Some(format!("http://{authority}{prefix}").into()),
                headers: parts.headers,
                body,
            };
            (cloud.0.connect_fault(&request)).unwrap_or_else(|| cloud.0.reply_and_record(&request))
        }
    };
    match reply {
        Reply::Response(response) => Ok(response),
        Reply::Unsupported(why) => {
            let message = format!(
                "no fake understands {} {}: {why}",
                parts.method,
                parts.uri.path()
            );
            Ok(error(StatusCode::NOT_IMPLEMENTED, &message))
        }
        Reply::Fault(Fault::Hang) => future::pending().await,
        // The connection is already open, so a refused one is closed too, with the request unhandled.
        Reply::Fault(_) => Err(io::ErrorKind::ConnectionReset.into()),
    }
}
