//! Any other HTTP server: safe retries, `Retry-After`, and 202 with `Location`.

mod rules;

use std::sync::LazyLock;

use crate::model::times;
use http::{HeaderName, StatusCode};

pub(super) use self::rules::{first, last};
use super::{Conventions, Idempotence, azure};
use crate::protocols::{Context, Protocol, Tables, location::PlainLocation};
use crate::readiness::{TypeInfo, WrittenFields};

static REQUEST_IDS: [HeaderName; 1] = [HeaderName::from_static("x-request-id")];

static TABLES: Tables = Tables {
    // `code` and `message`, bare or under `error`, are as common elsewhere as on Azure.
    parse_error: azure::parse_error,
    rules: LazyLock::new(|| first().into_iter().chain(last()).collect()),
    markers: LazyLock::new(Default::default),
    retention: |_, _| None,
    written_fields: |_, body| WrittenFields::whole(body),
    state_fields: LazyLock::new(Vec::new),
    describe: |_, _| TypeInfo::default(),
    operation_meaning: |_| None,
    provisioning_state: None,
    request_ids: &REQUEST_IDS,
    unprocessed_statuses: &[StatusCode::NOT_IMPLEMENTED],
    is_download: |_| false,
    is_management_api: false,
    hides_absence: |_| false,
};

pub(super) struct Plain;

impl Conventions for Plain {
    fn tables(&self) -> &'static Tables {
        &TABLES
    }

    fn protocols(&self) -> &'static [&'static dyn Protocol] {
        &[&PlainLocation]
    }

    fn idempotence(&self, cx: &Context<'_>) -> Idempotence {
        let call = &cx.call;
        let has_key = call.has_header("idempotency-key") || azure::is_repeatable(call);
        match Idempotence::of_method(call.method) {
            Idempotence::Unsafe if has_key => Idempotence::Keyed(times::HEADER_KEY_LIFE),
            by_method => by_method,
        }
    }
}
