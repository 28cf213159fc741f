//! Requests and responses, and the parsing that every cloud shares.

mod call;
mod cloud_error;
mod content_digest;
mod date;
mod error;
mod held;
mod link;
mod outline;
mod owned_request;
mod path;
mod place;
mod redact;
mod request_ids;
mod response;
mod retry_after;
mod secrets;
mod signed_url;

pub(crate) mod json;
pub(crate) mod text;

pub(crate) use self::{
    call::name_of,
    cloud_error::CloudError,
    content_digest::content_digest,
    date::{date, unix_seconds},
    error::ProtocolError,
    held::HeldResponse,
    link::{Link, has_dot_segment},
    outline::outline,
    path::{ResourcePath, without_verb},
    place::Place,
    redact::{MAX_SHOWN_URL, Redactor, one_line},
    request_ids::RequestIds,
    response::Document,
    retry_after::{retry_after, seconds, time_span},
    secrets::{copy_secrets, has_secret, is_secret},
    signed_url::without_credentials,
};
pub use self::{
    call::{Call, Payload},
    error::TransportError,
    owned_request::OwnedRequest,
    redact::SentCredential,
    response::{Buffering, Content, Response},
};
