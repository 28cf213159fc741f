//! Every parser of what a server sends: waits, poll URLs, operations, envelopes and their prose,
//! states, markers, dates and large documents.
//!
//! The input is `METHOD URL [gone|ready|verify]`, the call's body on the next line, and then the
//! responses.

#![no_main]

mod input;
mod play;

use cloud_settle_core::{Call, Options, Payload, Until};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut messages = input.split(input::SEPARATOR);
    let first = messages.next().unwrap_or_default();
    let (line, body) = first.split_once('\n').unwrap_or((first, "{}"));
    let mut words = line.split(' ');
    let method = words.next().and_then(|it| it.parse().ok());
    let url = words.next().and_then(|it| it.parse::<url::Url>().ok());
    let (Some(method), Some(url)) = (method, url.filter(|it| it.origin().is_tuple())) else {
        return;
    };
    let (mut settings, wait) = (play::settings(), words.next());
    settings.verify_writes = wait == Some("verify");
    let until = match wait {
        Some("gone") => Some(Until::gone()),
        Some("ready") => Some(Until::ready()),
        _ => None,
    };
    let call = Call {
        method: &method,
        url: &url,
        headers: &Default::default(),
        body: Payload::Bytes(body.as_bytes()),
    };
    let options = Options {
        until,
        ..Options::default()
    };
    play::play(call, settings, &options, None, messages);
});
