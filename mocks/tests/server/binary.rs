use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::client;

fn binary() -> Command {
    Command::new(env!("CARGO_BIN_EXE_cloud-settle-mock"))
}

struct KillOnDrop(Child);

impl Drop for KillOnDrop {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[tokio::test]
async fn binary_listens_on_loopback_and_prints_where() {
    let flags = [
        "--operation-time=Microsoft.Resources/resourceGroups=1h",
        "--operation-time=0s",
        "--retry-after=7s",
    ];
    let mut process = KillOnDrop(binary().args(flags).stdout(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines();
    let line = lines.next().unwrap().unwrap();
    let address = line.strip_prefix("listening on http://").unwrap();
    assert!(address.starts_with("127.0.0.1:"));

    let group = format!("http://{address}/subscriptions/s/resourceGroups/g?api-version=1");
    client().put(&group).send().await.unwrap();
    let accepted = client().delete(&group).send().await.unwrap();
    let poll = client()
        .get(accepted.headers()["location"].to_str().unwrap())
        .send()
        .await
        .unwrap();
    assert_eq!(
        (
            poll.status().as_u16(),
            poll.headers()["retry-after"].to_str().unwrap()
        ),
        (202, "7")
    );

    let second = binary().args(["--listen", address]).output().unwrap();
    assert_eq!(second.status.code(), Some(1));
    assert!(
        String::from_utf8_lossy(&second.stderr).contains(&format!("cannot serve on {address}"))
    );
}

#[test]
fn bad_flag_is_a_usage_error() {
    for flag in [
        "--chaos=2",
        "--page-size=0",
        "--operation-time=soon",
        "--listen=here",
    ] {
        assert_eq!(
            binary().arg(flag).output().unwrap().status.code(),
            Some(2),
            "{flag}"
        );
    }
}
