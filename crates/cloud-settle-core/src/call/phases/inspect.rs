//! The phase in which the target of a PUT is read while another operation keeps it busy.
//!
//! Once that operation has ended, no read can show that it was deleting the target, or which of its
//! children it was changing.

use super::check;
use crate::call::decide::evidence::{self, Read};
use crate::call::state::{Inspect, Invocation, Seen, Transition};
use crate::http::Response;
use crate::model::{Caveat, Class, Reason};

impl Inspect {
    pub(super) fn on_response(
        &mut self,
        call: &mut Invocation<'_>,
        read: Option<&Response>,
    ) -> Transition {
        // The wait that the refusal asked for still holds for the write.
        let asked_for = call.timer.state().not_before - call.timer.now();
        let found = read.map(|it| (evidence::classify(call, it), it));
        call.timer.record_retry_delay(Some(asked_for));
        let read_class = call.history.read_error.as_ref().map(|it| it.class);
        match found {
            Some((Read::Present, read)) => {
                let (written, resource) = evidence::written_and_read(call, read);
                let children = check::changed_children(call, &written, &resource);
                if let Some(stop) = check::find_conflict(call, read, children) {
                    return stop;
                }
            }
            Some((Read::Absent, _)) => call.retries.seen = Seen::Absent,
            Some((Read::Unavailable, _)) => {
                call.retries.is_unreadable = true;
                call.history.add_caveat(Caveat::Unguarded);
            }
            // It cannot be read until the other operation ends. The next refusal brings another try.
            Some((Read::Transient, _)) if read_class == Some(Class::Busy) => {}
            Some((Read::Transient | Read::Failed, _)) | None => {
                match call.timer.within_grace(Reason::ReadFailed) {
                    Some(delay) => return Transition::Stay(delay),
                    None => call.history.add_caveat(Caveat::Unguarded),
                }
            }
        }
        call.timer.end_grace();
        call.history.read_error = None;
        call.back_off(self.delay, self.blocker.take())
    }
}
