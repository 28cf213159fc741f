//! Between a call's phase and its stored form.

use std::time::Duration;

use super::format::{
    AnyOperation, StoredAwait, StoredFetch, StoredOperation, StoredPhase, StoredRetained,
    StoredReturns,
};
use super::v1;
use crate::call::{Confirm, Fetch, Inspect, Leftover, Phase, Poll, Returns, Watch};
use crate::clouds;
use crate::http::{Call, Link, date, unix_seconds};
use crate::model::{Moment, Retained};
use crate::protocols::Operation;

pub(super) fn store(phase: &Phase) -> StoredPhase {
    match phase {
        Phase::Send => StoredPhase::Send,
        Phase::Inspect(inspect) => StoredPhase::Inspect {
            blocker: inspect.blocker.as_ref().map(store_operation),
            delay: (Moment::START + inspect.delay).as_millis(),
        },
        Phase::Leftover(leftover) => StoredPhase::Leftover {
            resend: leftover.resend.map(|it| (Moment::START + it).as_millis()),
            absent_reads: leftover.absent_reads,
        },
        Phase::CheckTarget => StoredPhase::Check,
        Phase::Watch(watch) => StoredPhase::Watch {
            blocker: store_operation(&watch.blocker),
            resend_at: watch.resend_at.as_millis(),
        },
        Phase::Poll(poll) | Phase::Vanished(poll) => {
            StoredPhase::Poll(store_operation(&poll.operation))
        }
        Phase::Fetch(fetch) => StoredPhase::Fetch(store_fetch(fetch)),
        Phase::Confirm(confirm) => StoredPhase::Await(StoredAwait {
            resource: text(&confirm.resource),
            returns: match &confirm.returns {
                Returns::Read => StoredReturns::Read,
                Returns::Held => StoredReturns::Held,
                Returns::Fetched(fetch) => StoredReturns::Fetched(store_fetch(fetch)),
            },
            agreeing_reads: confirm.agreeing_reads,
            follows_operation: confirm.follows_operation,
            retained: confirm.retained.map(|it| StoredRetained {
                purge_at: it.purge_at.and_then(unix_seconds),
            }),
        }),
        Phase::Search(page) => StoredPhase::Search(text(page)),
    }
}

pub(super) fn restore(phase: StoredPhase, call: &Call<'_>) -> Option<Phase> {
    Some(match phase {
        StoredPhase::Send => Phase::Send,
        StoredPhase::Leftover {
            resend,
            absent_reads,
        } => {
            let resend = resend.map(Duration::from_millis);
            Phase::Leftover(Box::new(Leftover {
                resend,
                absent_reads,
            }))
        }
        StoredPhase::Inspect { blocker, delay } => Phase::Inspect(Box::new(Inspect {
            blocker: blocker.and_then(|it| restore_operation(it, call)),
            delay: Duration::from_millis(delay),
        })),
        StoredPhase::Check => Phase::CheckTarget,
        StoredPhase::Watch { blocker, resend_at } => Phase::Watch(Box::new(Watch {
            blocker: restore_operation(blocker, call)?,
            resend_at: Moment::from_millis(resend_at),
        })),
        StoredPhase::Poll(operation) => {
            let operation = restore_operation(operation, call)?;
            Phase::Poll(Box::new(Poll::new(operation, Moment::START)))
        }
        StoredPhase::Fetch(fetch) => Phase::Fetch(restore_fetch(fetch)),
        StoredPhase::Confirm(resource) => Phase::Confirm(Box::new(Confirm::new(
            Link::from_stored(resource),
            Returns::Read,
        ))),
        StoredPhase::Search(page) => Phase::Search(Box::new(Link::from_stored(page))),
        // Version 2 stored a search as a wait on another path than the delete's own.
        StoredPhase::Await(stored)
            if call.is_delete()
                && !Link::from_stored(stored.resource.clone()).has_path_of(call) =>
        {
            Phase::Search(Box::new(Link::from_stored(stored.resource)))
        }
        StoredPhase::Await(stored) => Phase::Confirm(Box::new(Confirm {
            resource: Link::from_stored(stored.resource),
            returns: match stored.returns {
                StoredReturns::Read => Returns::Read,
                StoredReturns::Held => Returns::Held,
                StoredReturns::Fetched(fetch) => Returns::Fetched(restore_fetch(fetch)),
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

fn store_fetch(fetch: &Fetch) -> StoredFetch {
    StoredFetch {
        result: text(&fetch.result),
        may_lag: fetch.is_resource,
        fallback: fetch.fallback.as_ref().map(text),
    }
}

fn restore_fetch(fetch: StoredFetch) -> Box<Fetch> {
    Box::new(Fetch {
        result: Link::from_stored(fetch.result),
        is_resource: fetch.may_lag,
        fallback: fetch.fallback.map(Link::from_stored),
    })
}

fn store_operation(operation: &Operation) -> StoredOperation {
    let sources = operation.sources().iter();
    let current = operation.source().protocol.name();
    StoredOperation::Any(AnyOperation {
        current: (sources.clone().position(|it| it.protocol.name() == current)).unwrap_or_default(),
        sources: sources
            .map(|it| (it.protocol.name().to_owned(), text(&it.link)))
            .collect(),
        accepted: operation.accepted,
        seen_running: operation.seen_running,
        nested: operation.is_nested,
        id: operation.id.clone(),
        probe: operation.probe,
    })
}

fn restore_operation(operation: StoredOperation, call: &Call<'_>) -> Option<Operation> {
    let stored = match operation {
        StoredOperation::Any(stored) => stored,
        StoredOperation::Azure(operation) => return Some(operation.restore(call)),
        StoredOperation::Gcp { family, link } => return Some(family.restore(link)),
        StoredOperation::Http { location } => return Some(v1::restore_http(location)),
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
    operation.probe = stored.probe;
    Some(operation)
}
