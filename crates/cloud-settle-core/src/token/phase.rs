//! Between a call's phase and its stored form.

use std::time::{Duration, SystemTime};

use super::{format, v1};
use crate::call::{Confirm, Fetch, Inspect, Leftover, Phase, Poll, Returns, Watch};
use crate::clouds;
use crate::http::{Call, Link, date};
use crate::model::{Moment, Retained};
use crate::protocols::{Operation, Probe};

pub(super) fn store(phase: &Phase) -> format::Phase {
    match phase {
        Phase::Send => format::Phase::Send,
        Phase::Inspect(inspect) => format::Phase::Inspect {
            blocker: inspect.blocker.as_ref().map(store_operation),
            delay: (Moment::START + inspect.delay).as_millis(),
        },
        Phase::Leftover(leftover) => format::Phase::Leftover {
            resend: leftover.resend.map(|it| (Moment::START + it).as_millis()),
            absent_reads: leftover.absent_reads,
        },
        Phase::CheckTarget => format::Phase::Check,
        Phase::Watch(watch) => format::Phase::Watch {
            blocker: store_operation(&watch.blocker),
            resend_at: watch.resend_at.as_millis(),
        },
        Phase::Poll(poll) | Phase::Vanished(poll) => {
            format::Phase::Poll(store_operation(&poll.operation))
        }
        Phase::Fetch(fetch) => format::Phase::Fetch(store_fetch(fetch)),
        Phase::Confirm(confirm) => format::Phase::Await(format::Await {
            resource: text(&confirm.resource),
            returns: match &confirm.returns {
                Returns::Read => format::Returns::Read,
                Returns::Held => format::Returns::Held,
                Returns::Fetched(fetch) => format::Returns::Fetched(store_fetch(fetch)),
            },
            agreeing_reads: confirm.agreeing_reads,
            follows_operation: confirm.follows_operation,
            retained: confirm.retained.map(|retained| {
                let since_epoch = |it: SystemTime| it.duration_since(SystemTime::UNIX_EPOCH).ok();
                let purge_at = retained
                    .purge_at
                    .and_then(since_epoch)
                    .map(|it| it.as_secs());
                format::Retained { purge_at }
            }),
        }),
        Phase::Search(page) => format::Phase::Search(text(page)),
    }
}

pub(super) fn restore(phase: format::Phase, call: &Call<'_>) -> Option<Phase> {
    Some(match phase {
        format::Phase::Send => Phase::Send,
        format::Phase::Leftover {
            resend,
            absent_reads,
        } => {
            let resend = resend.map(Duration::from_millis);
            Phase::Leftover(Box::new(Leftover {
                resend,
                absent_reads,
            }))
        }
        format::Phase::Inspect { blocker, delay } => Phase::Inspect(Box::new(Inspect {
            blocker: blocker.and_then(|it| restore_operation(it, call)),
            delay: Duration::from_millis(delay),
        })),
        format::Phase::Check => Phase::CheckTarget,
        format::Phase::Watch { blocker, resend_at } => Phase::Watch(Box::new(Watch {
            blocker: restore_operation(blocker, call)?,
            resend_at: Moment::from_millis(resend_at),
        })),
        format::Phase::Poll(operation) => {
            let operation = restore_operation(operation, call)?;
            Phase::Poll(Box::new(Poll::new(operation, Moment::START)))
        }
        format::Phase::Fetch(fetch) => Phase::Fetch(restore_fetch(fetch)),
        format::Phase::Confirm(resource) => Phase::Confirm(Box::new(Confirm::new(
            Link::from_stored(resource),
            Returns::Read,
        ))),
        format::Phase::Search(page) => Phase::Search(Box::new(Link::from_stored(page))),
        // Version 2 stored a search as a wait on another path than the delete's own.
        format::Phase::Await(stored)
            if call.is_delete()
                && !Link::from_stored(stored.resource.clone()).has_path_of(call) =>
        {
            Phase::Search(Box::new(Link::from_stored(stored.resource)))
        }
        format::Phase::Await(stored) => Phase::Confirm(Box::new(Confirm {
            resource: Link::from_stored(stored.resource),
            returns: match stored.returns {
                format::Returns::Read => Returns::Read,
                format::Returns::Held => Returns::Held,
                format::Returns::Fetched(fetch) => Returns::Fetched(restore_fetch(fetch)),
            },
            agreeing_reads: stored.agreeing_reads,
            follows_operation: stored.follows_operation,
            retained: stored.retained.map(|retained| Retained {
                purge_at: retained.purge_at.and_then(|seconds| date(&seconds.into())),
            }),
        })),
    })
}

fn text(link: &Link) -> String {
    link.as_str().to_owned()
}

fn store_fetch(fetch: &Fetch) -> format::Fetch {
    format::Fetch {
        result: text(&fetch.result),
        may_lag: fetch.is_resource,
        fallback: fetch.fallback.as_ref().map(text),
    }
}

fn restore_fetch(fetch: format::Fetch) -> Box<Fetch> {
    Box::new(Fetch {
        result: Link::from_stored(fetch.result),
        is_resource: fetch.may_lag,
        fallback: fetch.fallback.map(Link::from_stored),
    })
}

fn store_operation(operation: &Operation) -> format::Operation {
    let sources = operation.sources().iter();
    let current = operation.source().protocol.name();
    format::Operation::Any(format::AnyOperation {
        current: (sources.clone().position(|it| it.protocol.name() == current)).unwrap_or_default(),
        sources: sources
            .map(|it| (it.protocol.name().to_owned(), text(&it.link)))
            .collect(),
        accepted: operation.accepted,
        seen_running: operation.seen_running,
        nested: operation.is_nested,
        id: operation.id.clone(),
        probe: operation.probe.map(Into::into),
    })
}

fn restore_operation(operation: format::Operation, call: &Call<'_>) -> Option<Operation> {
    let stored = match operation {
        format::Operation::Any(stored) => stored,
        format::Operation::Azure(operation) => return Some(operation.restore(call)),
        format::Operation::Gcp { family, link } => return Some(family.restore(link)),
        format::Operation::Http { location } => return Some(v1::restore_http(location)),
    };
    let source =
        |(name, link): (String, String)| Some((clouds::protocol(&name)?, Link::from_stored(link)));
    let sources: Vec<_> = stored
        .sources
        .into_iter()
        .map(source)
        .collect::<Option<_>>()?;
    let (first, current) = (
        sources.first()?.clone(),
        sources.get(stored.current)?.clone(),
    );
    let mut operation = Operation::new(first.0, first.1);
    for (protocol, link) in sources.into_iter().skip(1).chain([current]) {
        operation.switch_to(protocol, link);
    }
    operation.accepted = stored.accepted;
    operation.seen_running = stored.seen_running;
    operation.is_nested = stored.nested;
    operation.id = stored.id;
    operation.probe = stored.probe.map(Into::into);
    Some(operation)
}

impl From<Probe> for format::Probe {
    fn from(probe: Probe) -> Self {
        match probe {
            Probe::Running => Self::Running,
            Probe::Unreadable => Self::Unreadable,
        }
    }
}

impl From<format::Probe> for Probe {
    fn from(probe: format::Probe) -> Self {
        match probe {
            format::Probe::Running => Self::Running,
            format::Probe::Unreadable => Self::Unreadable,
        }
    }
}
