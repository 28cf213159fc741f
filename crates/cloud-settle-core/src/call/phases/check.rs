//! The phase in which an update's target is read before the update is sent again.
//!
//! If the target was deleted meanwhile, the update would create it anew.

use http::StatusCode;

use crate::call::state::{Delay, Invocation, Phase, TargetCheck, Transition};
use crate::http::{Link, Response};
use crate::model::Reason;
use crate::protocols::Resend;

pub(super) fn on_response(call: &mut Invocation<'_>, read: &Response) -> Transition {
    let status = read.status();
    if !status.is_success() && call.is_transient(read) {
        return Transition::Stay(call.timer.retry_read());
    }
    let is_readable = match status {
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => true,
        _ => status.is_success() && read.damage().is_none(),
    };
    if !is_readable && let Some(delay) = call.timer.within_grace(Reason::ReadFailed) {
        return Transition::Stay(delay);
    }
    call.history.clear_read_error();
    call.timer.end_grace();
    if !is_readable {
        let why = "the operation failed and its target cannot be read, so it is not sent again";
        return Transition::fail(why);
    }
    let is_deleted = if status == StatusCode::NOT_FOUND {
        call.retries.state().target_check == TargetCheck::Exists
    } else {
        call.retries.require_target(Resend::IfTargetExists);
        let (_, state) = call.conventions.readiness(&call.cx, &Link::SAME_PATH, read);
        state.is_deleting() || call.cx.retained(read).is_some()
    };
    if is_deleted {
        let why = "the operation failed and its target is deleted, so it is not sent again";
        return Transition::fail(why);
    }
    call.timer.clear_retry_after();
    Transition::Enter(Phase::Send, Delay::none(Reason::Retrying))
}
