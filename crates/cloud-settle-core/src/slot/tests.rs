use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};

use super::*;
use crate::call::Failure;
use crate::http::{Call, Payload};
use crate::model::{ErrorKind, Options, Report, Settings};

const BLOB: &str = "https://a.blob.core.windows.net/c/b?comp=tier";
const QUEUE: &str = "https://a.queue.core.windows.net/q/messages";

fn settings() -> Settings {
    Settings::new(|| SystemTime::UNIX_EPOCH)
}

/// The plan for a call that is written as its method, its URL and its `name=value` headers.
fn plan(slot: &mut Slot, call: &str) -> Plan {
    let words: Vec<_> = call.split_whitespace().collect();
    let headers = words[2..].iter().filter_map(|it| it.split_once('='));
    let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    let call = Call {
        method: &words[0].parse().unwrap(),
        url: &words[1].parse().unwrap(),
        headers: &HeaderMap::from_iter(headers),
        body: Payload::Bytes(&[]),
    };
    open_slot(slot, &call, &settings(), &Options::default()).unwrap()
}

fn writer(slot: &mut Slot, call: &str) -> SlotWriter {
    match plan(slot, call) {
        Plan::Run(writer, None) => writer,
        other => panic!("{other:?}"),
    }
}

fn settled(call: &str) -> Slot {
    writer(&mut Slot::default(), call).settled(StatusCode::OK, &Report::default())
}

fn holds(slot: &mut Slot, call: &str) -> bool {
    matches!(plan(slot, call), Plan::Settled(_))
}

#[test]
fn an_edit_in_a_header_makes_another_call() {
    for header in [
        "x-ms-access-tier",
        "x-ms-meta-request-id",
        "x-ms-immutability-policy-until-date",
        "x-goog-storage-class",
        "content-type",
        "cache-control",
        "x-colour",
    ] {
        let slot = &mut settled(&format!("PUT {BLOB} {header}=a"));
        assert!(holds(slot, &format!("PUT {BLOB} {header}=a")), "{header}");
        assert!(!holds(slot, &format!("PUT {BLOB} {header}=b")), "{header}");
        assert!(!holds(slot, &format!("PUT {BLOB}")), "{header}");
    }
}

#[test]
fn what_differs_in_each_delivery_makes_no_other_call() {
    for call in [
        format!("PUT {BLOB} authorization=# x-api-key=# x-ms-date=# date=# if-match=#"),
        format!("PUT {BLOB} traceparent=# x-ms-client-request-id=# x-request-id=# user-agent=#"),
        format!("PUT {BLOB} x-ms-copy-source=https://b.test/c?se=#&sig=#"),
        format!("POST {QUEUE}?sp=a&se=#&sig=# x-unknown=#"),
    ] {
        let slot = &mut settled(&call.replace('#', "1"));
        assert!(holds(slot, &call.replace('#', "2")), "{call}");
    }
}

#[test]
fn a_slot_without_a_digest_of_its_headers_gains_one() {
    let (cool, hot) = ["Cool", "Hot"]
        .map(|it| format!("PUT {BLOB} x-ms-access-tier={it}"))
        .into();
    let mut record = settled(&cool).record().unwrap().unwrap();
    record.call.headers = None;
    let slot = &mut Slot(ENVELOPE.seal(&record));
    assert!(holds(slot, &cool));
    assert!(!holds(slot, &hot));
}

#[test]
fn a_read_does_not_replace_a_write() {
    let plan = plan(&mut settled(&format!("PUT {BLOB}")), &format!("GET {BLOB}"));
    assert!(matches!(plan, Plan::WouldForgetWrite));
}

#[test]
fn the_wait_after_a_failure_doubles_up_to_five_minutes() {
    let mut writer = writer(&mut Slot::default(), &format!("PUT {BLOB}"));
    let waits = [0, 1, 4, 5, u32::MAX].map(|failures| {
        writer.call.failures = failures;
        let failure = Failure::new(ErrorKind::Failed, "");
        writer
            .failed(&Slot::default(), &failure, None, &settings())
            .1
    });
    assert_eq!(
        waits,
        [10, 20, 160, 300, 300].map(|it| Some(Duration::from_secs(it)))
    );
}
