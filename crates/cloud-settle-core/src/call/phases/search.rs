//! The last step of a verified delete, for the types that read as 404 while they are retained: a
//! search of the cloud's records of deleted resources.

use http::StatusCode;

use crate::call::decide::completion::{first_page, retention};
use crate::call::state::{Confirm, Delay, Invocation, Phase, Returns, Transition};
use crate::clouds::retention::{Record, Retention, Search, retained};
use crate::http::{Link, Response, json};
use crate::model::{Outcome, Reason, times};

/// Ends a list whose links go round in a circle.
const MAX_POLLS: u32 = 5_000;

/// A page that cannot be read is treated like a resource that cannot be read.
pub(in crate::call) fn as_confirm(page: &Link) -> Confirm {
    Confirm::new(page.clone(), Returns::Held)
}

pub(super) fn on_response(link: &Link, call: &mut Invocation<'_>, page: &Response) -> Transition {
    call.timer.record_retry_after(page);
    let confirm = as_confirm(link);
    let Some(retention) = retention(call) else {
        return Transition::succeed_with_held(Outcome::Gone);
    };
    if !page.status().is_success() {
        let is_one_record = matches!(retention.record, Record::Beside(_));
        return if is_one_record && call.cx.is_absent(page) {
            not_found(call, retention)
        } else if call.is_transient(page) {
            confirm.retry(call)
        } else {
            confirm.on_refused(call, page.status())
        };
    }
    call.history.clear_read_error();
    let Some(body) = page.whole_json() else {
        return confirm.within_grace(call, Reason::ReadFailed);
    };
    if let Search::Found(record) = retention.search(&call.cx.call, &body) {
        return Transition::succeed_with_held(Outcome::SoftDeleted(retained(record)));
    }
    match json::text(&body, "nextLink").map(|next| call.cx.link(next)) {
        None => not_found(call, retention),
        Some(Ok(next)) if next != *link && call.history.state().polls < MAX_POLLS => {
            read(next, Delay::none(Reason::Awaiting))
        }
        Some(_) => confirm.give_up(call),
    }
}

/// Searches again while the record may yet appear.
fn not_found(call: &mut Invocation<'_>, retention: &Retention) -> Transition {
    // These statuses say that there was nothing to delete.
    let was_absent = matches!(
        call.history.state().held_status,
        Some(StatusCode::NO_CONTENT | StatusCode::NOT_FOUND)
    );
    let may_lag = !was_absent
        && call.timer.now() < call.timer.state().since + times::RECORD_LAG
        && !call.is_final_request();
    match first_page(call, retention).filter(|_| may_lag) {
        Some(page) => read(page, call.timer.next_poll(Reason::Awaiting)),
        None => Transition::succeed_with_held(Outcome::Gone),
    }
}

fn read(page: Link, delay: Delay) -> Transition {
    Transition::Enter(Phase::Search(Box::new(page)), delay)
}
