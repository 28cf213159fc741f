//! Requests and answers, and the parsing that every cloud shares.

mod answer;
mod call;
mod complaint;
mod held;
mod link;
mod redact;
mod request_ids;
mod retry_after;

pub(crate) mod json;
pub(crate) mod text;

pub use self::answer::{Answer, Content};
pub use self::call::{Call, Payload, poll_headers};
pub(crate) use self::{
    answer::{Document, may_be_json},
    complaint::Complaint,
    held::Held,
    link::{Link, has_dot_segment},
    redact::{Redactor, one_line},
    request_ids::RequestIds,
    retry_after::{seconds, server_wait, time_span},
};
