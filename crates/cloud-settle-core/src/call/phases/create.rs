//! The reads that give a create a known outcome: before an attempt, and after the last one.

use std::time::Duration;

use http::Method;

use crate::call::decide::evidence::{self, Owner, Read};
use crate::call::decide::refusal;
use crate::call::event::EarlierWrite;
use crate::call::state::{Delay, Effect, Invocation, Leftover, Seen, Transition};
use crate::clouds::Idempotence;
use crate::http::Response;
use crate::model::{Class, Reason, times};
use crate::readiness::ResourceState;

const FOREIGN: &str =
    "the write may have taken effect, but the resource that is there may be someone else's";

pub(super) fn before_attempt(
    call: &mut Invocation<'_>,
    found: Read,
    read: Box<Response>,
) -> Transition {
    let has_effect = call.retries.effect() != Effect::No;
    // Only a read keeps a PUT from replacing someone else's resource.
    let needs_read = call.is_create() && call.cx.call.method == Method::PUT;
    let earlier = call.timer.hints().earlier;
    match found {
        // Google denies a read of some resources until they exist, so a later one may work.
        Read::Unavailable if !has_effect && !needs_read => call.send_now(),
        Read::Unavailable | Read::Transient | Read::Failed
            if !has_effect && !read.status().is_success() =>
        {
            let error = call.cx.parse_error(&read);
            refusal::on_refusal(call, &error, (None, Some(read)), false)
        }
        Read::Transient | Read::Failed => super::check::on_failed_read(call, found),
        Read::Unavailable => {
            call.retries.is_unreadable = true;
            super::check::without_read(call)
        }
        Read::Absent
            if !has_effect
                && matches!(earlier, Some(EarlierWrite::Written { age, .. }) if age < times::READ_LAG) =>
        {
            Transition::Stay(call.timer.next_poll(Reason::Awaiting))
        }
        Read::Absent if has_effect && call.idempotence == Idempotence::Guessed => {
            Transition::unknown(
                "the write may have taken effect, and its resource may be at another URL",
            )
        }
        Read::Absent => {
            call.retries.seen = Seen::Absent;
            call.send_now()
        }
        Read::Present if has_effect => after_attempt(call, read),
        // The URL is a guess, so the cloud is left to say whether the name is taken.
        Read::Present if call.idempotence == Idempotence::Guessed => {
            call.retries.seen = Seen::Present;
            call.send_now()
        }
        Read::Present => {
            let (_, status) = evidence::readiness(call, &read);
            let may_lag =
                matches!(earlier, Some(EarlierWrite::Deleted { age }) if age < times::READ_LAG);
            match call.cx.retained(&read) {
                Some(_) => {
                    call.history
                        .overrule_refusal(Class::NameHeld, None, &call.cx.call);
                    Transition::fail("a soft-deleted resource holds the name")
                }
                None if status.is_deleting() || may_lag => evidence::wait_for_work(call, status),
                None => existed(call, &read),
            }
        }
    }
}

/// A resource is there, after an attempt that was lost or whose operation failed.
fn after_attempt(call: &mut Invocation<'_>, read: Box<Response>) -> Transition {
    let (readiness, status) = evidence::readiness(call, &read);
    let is_being_made = readiness == ResourceState::Running && evidence::is_provisioning(&status);
    match (evidence::owner(call, &read), call.retries.is_in_doubt()) {
        _ if status.is_deleting() => evidence::wait_for_work(call, status),
        (Owner::Earlier, _) => existed(call, &read),
        (Owner::Us | Owner::ProbablyUs, _)
            if call.retries.has_failed_operation && call.cx.call.method == Method::PUT =>
        {
            call.retries.leftover = Effect::Yes;
            call.send_now()
        }
        (Owner::Us, true) => evidence::adopt(call, read),
        // Some fields are not shown until the resource has been made.
        (Owner::ProbablyUs | Owner::Other, true) if is_being_made => {
            evidence::wait_for_work(call, status)
        }
        // The cloud refuses the repeat of a POST whose name is taken, and its error says why.
        (_, false) if call.cx.call.method == Method::POST => call.send_now(),
        _ => Transition::unknown(FOREIGN),
    }
}

fn existed(call: &mut Invocation<'_>, read: &Response) -> Transition {
    call.retries.record_effect(Effect::No);
    call.history
        .overrule_refusal(Class::AlreadyExists, None, &call.cx.call);
    keep(call, read);
    Transition::work_failed("the resource exists already")
}

/// Lets the error say where the resource is, and in what state.
fn keep(call: &mut Invocation<'_>, read: &Response) {
    call.set_status(evidence::readiness(call, read).1);
    call.history.resource = call.target();
    call.kept.resource = Some(read.bytes.clone());
}

impl Leftover {
    pub(super) fn on_response(
        &mut self,
        call: &mut Invocation<'_>,
        read: Box<Response>,
    ) -> Transition {
        let (effect, is_in_doubt) = (call.retries.effect(), call.retries.is_in_doubt());
        let class = call.history.refusal_class();
        let is_taken = is_name_taken(call);
        match evidence::classify(call, &read) {
            found @ (Read::Transient | Read::Failed) => self.on_failed_read(call, found),
            Read::Unavailable => give_up(call),
            // The attempt that is in doubt may have taken the name, and not be visible yet.
            Read::Absent if is_taken && is_in_doubt => {
                match call.timer.within_grace(Reason::Awaiting) {
                    Some(delay) => Transition::Stay(delay),
                    None => Transition::unknown(FOREIGN),
                }
            }
            Read::Absent => self.on_absent(call),
            Read::Present if class == Some(Class::NameHeld) && effect == Effect::No => {
                left_nothing(call)
            }
            Read::Present if is_taken && effect == Effect::No => existed(call, &read),
            Read::Present => {
                self.absent_reads = 0;
                let (readiness, status) = evidence::readiness(call, &read);
                // The operation has failed, so a read that shows it at work may be a stale one.
                if readiness == ResourceState::Running
                    && (effect, is_in_doubt) == (Effect::Maybe, false)
                    && let Some(delay) = call.timer.within_grace(Reason::Awaiting)
                {
                    return Transition::Stay(delay);
                }
                match evidence::owner(call, &read) {
                    // Google removes what some failed creates have made.
                    _ if status.is_deleting() && effect != Effect::No => {
                        evidence::wait_for_work(call, status)
                    }
                    Owner::Earlier if is_taken => existed(call, &read),
                    Owner::Earlier => left_nothing(call),
                    Owner::Us if is_in_doubt => evidence::adopt(call, read),
                    // A broken resource may lack some of what was sent.
                    Owner::Us => left_resource(call, &read),
                    Owner::ProbablyUs if !is_in_doubt && effect != Effect::No => {
                        left_resource(call, &read)
                    }
                    _ if effect == Effect::No => left_nothing(call),
                    _ if is_in_doubt || call.is_create() => Transition::unknown(FOREIGN),
                    _ => give_up(call),
                }
            }
        }
    }

    pub(super) fn on_failed_read(&mut self, call: &mut Invocation<'_>, found: Read) -> Transition {
        match call.timer.within_grace(Reason::ReadFailed) {
            Some(delay) => Transition::Stay(delay),
            None if found == Read::Transient
                && call.is_create()
                && call.retries.effect() != Effect::No =>
            {
                Transition::Stay(call.timer.retry_read())
            }
            None => give_up(call),
        }
    }

    fn on_absent(&mut self, call: &mut Invocation<'_>) -> Transition {
        self.absent_reads = self.absent_reads.saturating_add(1);
        let is_doubtful = call.retries.effect() != Effect::No;
        let is_guess = call.idempotence == Idempotence::Guessed && call.history.resource.is_none();
        // An attempt that is in doubt may still be at work, unless its repeat was refused for good.
        let is_refused = (call.history.refusal.as_ref()).is_some_and(|it| {
            !matches!(
                it.class,
                Class::Transport | Class::Unavailable | Class::Throttled | Class::Busy
            )
        });
        if (is_doubtful && is_guess) || (call.retries.is_in_doubt() && !is_refused) {
            return give_up(call);
        }
        // A read may lag, and a caller who is told that nothing is left forgets the resource. So
        // several must agree, unless a repeat follows, which would meet whatever is there.
        if is_doubtful
            && self.resend.is_none()
            && call.is_create()
            && self.absent_reads < call.cx.settings.agreeing_reads
        {
            // A token does not hold the cloud's message, so a step does not end between these reads.
            let gap = if call.cx.options.no_wait {
                Duration::ZERO
            } else {
                times::AGREEMENT_GAP
            };
            return Transition::Stay(Delay(gap, Reason::Awaiting));
        }
        let ending = left_nothing(call);
        call.retries.seen = Seen::Absent;
        self.resend
            .map_or(ending, |delay| call.back_off(delay, None))
    }
}

pub(super) fn left_nothing(call: &mut Invocation<'_>) -> Transition {
    call.retries.record_effect(Effect::No);
    call.history.resource = None;
    Transition::work_failed("the create failed, and left nothing")
}

fn left_resource(call: &mut Invocation<'_>, read: &Response) -> Transition {
    call.retries.leftover = Effect::Yes;
    keep(call, read);
    Transition::work_failed("the create failed, and left a resource")
}

/// No read will say more than the cloud's error has.
pub(in crate::call) fn give_up(call: &mut Invocation<'_>) -> Transition {
    call.history.read_error = None;
    let is_taken = is_name_taken(call);
    match call.retries.effect() {
        Effect::No if is_taken => {
            call.history
                .overrule_refusal(Class::AlreadyExists, None, &call.cx.call);
            call.history.resource = call.target();
            Transition::work_failed("the resource exists already")
        }
        Effect::No => Transition::work_failed("the cloud refused the call"),
        _ if call.retries.is_in_doubt() => {
            Transition::unknown("the write may have taken effect, and no read can tell")
        }
        _ => Transition::work_failed("the create failed, and may have left a resource"),
    }
}

/// Whether the last error was "already exists", or a failed `If-None-Match`.
fn is_name_taken(call: &Invocation<'_>) -> bool {
    matches!(
        call.history.refusal_class(),
        Some(Class::AlreadyExists | Class::Stale)
    )
}
