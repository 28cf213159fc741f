//! What the library costs a call that needs no help, and a call that waits. Exits with 1 if
//! one of those is past its bound.

mod loopback;
mod memory;
mod stacks;
mod timing;

use std::process::ExitCode;

use serde_json::json;

fn main() -> ExitCode {
    let in_memory = timing::in_memory();
    let write = timing::write_in_memory();
    let loopback = timing::over_loopback();
    let (bytes_waiting, peer_bytes_waiting) = memory::waiting();
    memory::download();
    let result = json!({
        "vs_reqwest_retry": (in_memory * 1e3).round() / 1e3,
        "write_vs_reqwest_retry": (write * 1e3).round() / 1e3,
        "vs_bare_loopback": (loopback * 1e3).round() / 1e3,
        "bytes_waiting": bytes_waiting,
        "peer_bytes_waiting": peer_bytes_waiting,
    });
    let heap = bytes_waiting as f64 / peer_bytes_waiting as f64;
    let mut status = ExitCode::SUCCESS;
    for (what, ratio, bound) in [
        ("a read in memory", in_memory, 2.5),
        ("a read over loopback", loopback, 1.35),
        ("a waiting call's heap", heap, 1.5),
    ] {
        if ratio > bound {
            println!("{what} is {ratio:.2} times its peer's, and the bound is {bound}");
            status = ExitCode::FAILURE;
        }
    }
    println!("{result}");
    status
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
}
