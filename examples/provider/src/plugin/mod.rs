//! Version 6 of OpenTofu's plugin protocol: a line on stdout, and then gRPC over mutual TLS.

mod messages;
mod provider;
mod schema;
mod tls;
mod values;

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper_util::rt::{TokioExecutor, TokioIo};
use prost::Message;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tonic_prost::ProstCodec;

use self::provider::Provider;

type Request = http::Request<Incoming>;
type Response = http::Response<tonic::body::Body>;

pub async fn serve() -> Result<()> {
    let client =
        std::env::var("PLUGIN_CLIENT_CERT").context("this is a plugin, which OpenTofu starts")?;
    let (acceptor, certificate) = tls::acceptor(&client)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
    let (address, certificate) = (
        listener.local_addr()?,
        BASE64_STANDARD_NO_PAD.encode(certificate),
    );
    println!("1|6|tcp|{address}|grpc|{certificate}");

    let provider = Arc::new(Provider::default());
    loop {
        tokio::select! {
            accepted = listener.accept() => {
                tokio::spawn(serve_connection(accepted?.0, acceptor.clone(), provider.clone()));
            }
            // A terminal sends Ctrl-C here too. OpenTofu asks for a stop, and waits for what to save.
            signal = tokio::signal::ctrl_c() => signal?,
            () = provider.exit.cancelled() => return Ok(()),
        }
    }
}

async fn serve_connection(
    stream: TcpStream,
    acceptor: TlsAcceptor,
    provider: Arc<Provider>,
) -> Result<()> {
    stream.set_nodelay(true)?;
    let stream = TokioIo::new(acceptor.accept(stream).await?);
    let service = hyper::service::service_fn(move |request| {
        let provider = provider.clone();
        async move { Ok::<_, Infallible>(route(&provider, request).await) }
    });
    Ok(http2::Builder::new(TokioExecutor::new())
        .serve_connection(stream, service)
        .await?)
}

async fn route(provider: &Provider, request: Request) -> Response {
    let path = request.uri().path().to_owned();
    match path.trim_start_matches("/tfplugin6.Provider/") {
        "GetProviderSchema" => unary(request, |()| async { schema::all() }).await,
        "ValidateProviderConfig" => unary(request, |()| async {}).await,
        "ConfigureProvider" => unary(request, |it| async { provider.configure(it) }).await,
        "ValidateResourceConfig" => unary(request, |it| async { provider::validate(it) }).await,
        "UpgradeResourceState" => unary(request, |it| async { provider::upgrade(it) }).await,
        "ImportResourceState" => unary(request, |it| async { provider::import(it) }).await,
        "PlanResourceChange" => unary(request, |it| async { provider::plan(it) }).await,
        "ReadResource" => unary(request, |it| provider.read(it)).await,
        "ApplyResourceChange" => unary(request, |it| provider.apply(it)).await,
        "StopProvider" => unary(request, |()| async { provider.stop.cancel() }).await,
        "/plugin.GRPCController/Shutdown" => {
            unary(request, |()| async { provider.exit.cancel() }).await
        }
        _ => tonic::Status::unimplemented(path).into_http(),
    }
}

async fn unary<In, Out, F>(request: Request, handle: impl Fn(In) -> F) -> Response
where
    In: Message + Default + 'static,
    Out: Message + 'static,
    F: Future<Output = Out>,
{
    let service = tower::service_fn(|request: tonic::Request<In>| {
        let reply = handle(request.into_inner());
        async { Ok(tonic::Response::new(reply.await)) }
    });
    // A request holds a resource three times over, and tonic's own limit is 4 MiB.
    let mut grpc =
        tonic::server::Grpc::new(ProstCodec::default()).max_decoding_message_size(256 << 20);
    grpc.unary(service, request).await
}
