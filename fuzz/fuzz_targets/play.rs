//! Runs the core's machine on answers written as text.

use std::time::{Duration, SystemTime};

use cloud_settle_core::{
    Action, Answer, Call, Content, Fault, Machine, Options, ResumeToken, Settings,
};
use http::{HeaderName, HeaderValue, Response, StatusCode};

/// Separates the messages of an input.
pub const SEPARATOR: char = '\u{1e}';
const DEADLINE: Duration = Duration::from_secs(600);

/// Panics if the machine is late, polls another origin, prints a control character, or makes a
/// token that it cannot read.
pub fn play<'a>(call: Call<'_>, options: &Options, mut answers: impl Iterator<Item = &'a str>) {
    let mut settings = Settings::new(|| SystemTime::UNIX_EPOCH);
    settings.deadline = DEADLINE;
    let mut machine = Machine::new(call, &settings, options, 0);
    let mut action = machine.start(Duration::ZERO);
    loop {
        let now = machine.now();
        assert!(now - machine.began() <= DEADLINE);
        action = match action {
            Action::Finish(ending) => {
                let failure = ending.map_or_else(Some, |finished| finished.refusal);
                return failure
                    .iter()
                    .for_each(|it| assert_one_line(&it.to_string()));
            }
            Action::Wait(due) => {
                assert!(due > now);
                let progress = machine.progress(None, due);
                assert_one_line(&progress.to_string());
                progress
                    .resume_token()
                    .to_string()
                    .parse::<ResumeToken>()
                    .unwrap();
                machine.wake(due)
            }
            request => {
                assert!(!matches!(request, Action::Read(url) if url.origin() != call.url.origin()));
                let Some(text) = answers.next() else { return };
                machine.on_sent(now);
                match answer(text) {
                    Some(answer) => machine.on_answer(answer, now),
                    None => machine.on_fault(Fault::Lost, now),
                }
            }
        };
    }
}

/// A status, lines of `name: value`, an empty line, and a body.
fn answer(text: &str) -> Option<Box<Answer>> {
    let (lines, body) = text.split_once("\n\n")?;
    let (mut lines, (mut head, ())) = (lines.lines(), Response::new(()).into_parts());
    head.status = lines.next()?.parse::<StatusCode>().ok()?;
    for (name, value) in lines.filter_map(|line| line.split_once(':')).take(100) {
        if let (Ok(name), Ok(value)) = (
            name.parse::<HeaderName>(),
            HeaderValue::from_bytes(value.as_bytes()),
        ) {
            head.headers.append(name, value);
        }
    }
    Some(Answer::new(head, body.to_owned().into(), Content::Whole))
}

fn assert_one_line(text: &str) {
    assert!(!text.contains(char::is_control), "{text:?}");
}
