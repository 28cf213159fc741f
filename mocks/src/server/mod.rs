//! Serves a fake cloud on a TCP port, for clients in other processes.

mod control;
mod fault_spec;
mod route;
mod service;

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{AbortHandle, JoinSet};

use crate::cloud::FakeCloud;

/// How long to wait after a failed `accept`, which usually means that no file descriptor is free.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(50);

/// A [`FakeCloud`] that is listening on a port. Dropping it closes the port and its connections.
#[derive(Debug)]
#[must_use = "the server stops when this is dropped"]
pub struct Server {
    address: SocketAddr,
    task: AbortHandle,
}

impl Server {
    /// The address that it listens on, with the port that the system chose for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The URL to give a client as its endpoint, such as `http://127.0.0.1:41234`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl FakeCloud {
    /// Serves both clouds over plain HTTP, on a task of the current runtime.
    ///
    /// A request has the cloud's usual path. It may name its service in `Host`, or by a prefix such as
    /// `/pubsub.googleapis.com`, and otherwise the path's shape decides. Poll URLs and other links lead back to the port. The ledger and the timeline show
    /// the cloud's own URLs. A request that no fake understands gets 501, and a body over 4 MiB
    /// gets 413. The crate's README lists the paths, and the control endpoints under `/_mock/`.
    ///
    /// Use a real clock, since a paused one leaps ahead while the runtime waits for a socket.
    /// There is no authentication, so keep to a loopback address.
    ///
    /// ```
    /// use cloud_settle_mock::{FakeCloud, State};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let cloud = FakeCloud::new();
    /// let server = cloud.serve("127.0.0.1:0").await?;
    ///
    /// let group = "/subscriptions/s/resourceGroups/g";
    /// let client = reqwest::Client::builder().no_proxy().build()?;
    /// client.put(format!("{}{group}?api-version=2024-03-01", server.url())).send().await?;
    ///
    /// assert_eq!(cloud.state(group), State::Live);
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// If the address cannot be bound.
    pub async fn serve(&self, address: impl ToSocketAddrs) -> io::Result<Server> {
        let addresses: Vec<_> = address.to_socket_addrs()?.collect();
        let listener = TcpListener::bind(&addresses[..]).await?;
        Ok(Server {
            address: listener.local_addr()?,
            task: tokio::spawn(accept(listener, self.clone())).abort_handle(),
        })
    }
}

async fn accept(listener: TcpListener, cloud: FakeCloud) {
    // The set owns the connections, so that aborting this task ends them too.
    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(serve_connection(stream, cloud.clone()))),
            Err(_) => tokio::time::sleep(ACCEPT_BACKOFF).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

/// An error ends only this connection. An injected reset is one.
async fn serve_connection(stream: TcpStream, cloud: FakeCloud) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let address = stream.local_addr()?;
    let service = service_fn(|request| service::respond(&cloud, address, request));
    let connection = http1::Builder::new().serve_connection(TokioIo::new(stream), service);
    connection.await.map_err(io::Error::other)
}
