//! The protocols of long-running operations, one to a file.

pub(crate) mod azure;
pub(crate) mod gcp;
pub(crate) mod location;

mod context;
mod operation;
mod poll_result;

use http::Method;
use serde_json::Value;

pub(crate) use self::{
    context::{Access, Context, Tables},
    operation::{Operation, Probe, WaitMethod},
    poll_result::{End, FinalResult, PollResult, Resend, Start},
};
use crate::http::{Link, Response, json};

/// One way in which a cloud reports a long-running operation.
pub(crate) trait Protocol: Sync {
    /// The name that resume tokens store. It never changes.
    fn name(&self) -> &'static str;

    /// Reads the call's first 2xx response, if that is in this protocol.
    fn recognise(&self, cx: &Context<'_>, first: &Response) -> Option<Start>;

    /// Reads the response to a poll. To poll another URL next, it changes `operation`.
    fn read(&self, cx: &Context<'_>, operation: &mut Operation, poll: &Response) -> PollResult;

    /// Where to read the job or the resource that a POST has made, if its `last` response names
    /// one in this protocol's way.
    fn created(&self, _cx: &Context<'_>, _last: &Response) -> Option<Link> {
        None
    }

    /// The method that waits for the end of the operation at `link`, if its API has one.
    fn wait_method(&self, _cx: &Context<'_>, _link: &Link) -> Option<WaitMethod> {
        None
    }

    /// The method of a poll.
    fn method(&self) -> Method {
        Method::GET
    }

    /// Whether a poll's 5xx may be the operation's own result, and so may never pass.
    fn may_end_in_server_error(&self) -> bool {
        false
    }

    /// Whether the work stands still between polls, so that they should follow each other at once.
    fn polls_do_the_work(&self) -> bool {
        false
    }
}

/// Whether a body is an error envelope and nothing else, which is no result whatever its status.
fn is_only_an_error(body: &Value) -> bool {
    let fields = body.as_object().into_iter().flatten();
    let mut others = fields.filter(|(name, _)| !name.eq_ignore_ascii_case("error"));
    let says = |path| json::text(body, path).is_some();
    others.all(|(_, value)| value.is_null()) && (says("error.code") || says("error.message"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_body_is_only_an_error_if_it_says_something_and_has_no_result_beside_it() {
        for (body, expected) in [
            (json!({"error": {"code": "Bad"}}), true),
            (json!({"Error": {"Message": "Bad."}, "value": null}), true),
            (json!({"error": {"code": "Bad"}, "value": []}), false),
            (json!({"error": {"code": "", "message": " "}}), false),
            (json!({"error": null}), false),
            (json!([{"error": {"code": "Bad"}}]), false),
        ] {
            assert_eq!(is_only_an_error(&body), expected, "{body}");
        }
    }
}
