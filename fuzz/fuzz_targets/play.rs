//! Runs the core's machine on responses written as text.

use std::time::{Duration, SystemTime};

use cloud_settle_core::{
    Action, Call, Checkpoint, Content, Hints, Input, InputKind, Machine, Options, Response,
    ResumeToken, Settings, TransportError, open_token, progress,
};

use crate::input::{assert_one_line, response};

const DEADLINE: Duration = Duration::from_secs(600);

pub fn settings() -> Settings {
    Settings::new(|| SystemTime::UNIX_EPOCH)
}

/// Panics if the machine is late, polls another origin, prints a control character, or makes a
/// token that it cannot read.
pub fn play<'a>(
    call: Call<'_>,
    mut settings: Settings,
    options: &Options,
    token: Option<&ResumeToken>,
    mut responses: impl Iterator<Item = &'a str>,
) {
    settings.deadline = DEADLINE;
    let from = match token.map(|token| open_token(token, &call, &settings, options)) {
        None => Checkpoint::default(),
        Some(Ok(checkpoint)) => checkpoint,
        Some(Err(_)) => return,
    };
    let mut machine = Machine::new(call, &settings, options, from, 0);
    let began = machine.now();
    let (mut now, mut kind) = (began, InputKind::Wake);
    loop {
        assert!(now - began <= DEADLINE);
        let hints = Hints::default();
        kind = match machine.handle(Input { now, hints, kind }).action {
            Action::Finish(ending) => {
                let failure = ending.map_or_else(Some, |finished| finished.refusal);
                return failure
                    .iter()
                    .for_each(|it| assert_one_line(&it.to_string()));
            }
            Action::Wait(wait) => {
                assert!(wait.until > now);
                let progress = progress(&machine, wait.reason, wait.until, None);
                assert_one_line(&progress.to_string());
                let token = progress.resume_token().to_string();
                token.parse::<ResumeToken>().unwrap();
                now = wait.until;
                InputKind::Wake
            }
            Action::Ask(_) => unreachable!("the hints name no other calls"),
            Action::Send(request) => {
                assert!((request.follow_up).is_none_or(|it| it.url.origin() == call.url.origin()));
                let Some(text) = responses.next() else { return };
                let (sent_at, error) = (now, TransportError::Lost);
                match response(text).map(http::Response::into_parts) {
                    Some((head, body)) => InputKind::Response {
                        sent_at,
                        response: Response::new(head, body.into(), Content::Whole),
                    },
                    None => InputKind::TransportError { sent_at, error },
                }
            }
        };
    }
}
