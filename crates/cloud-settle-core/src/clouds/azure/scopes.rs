//! What Resource Manager calls share, read from their resource ids.

use http::{HeaderName, Method};

use super::id::ArmPath;
use crate::http::Call;
use crate::model::{Bucket, Scope, WriteScopes};

/// The buckets of a subscription or a tenant: for reads, for writes and for deletes.
macro_rules! buckets {
    ($owner:literal, $empty_code:literal) => {
        [
            buckets!($owner, $empty_code, "reads", 250.0, 25.0),
            buckets!($owner, $empty_code, "writes", 200.0, 10.0),
            buckets!($owner, $empty_code, "deletes", 200.0, 10.0),
        ]
    };
    ($owner:literal, $empty_code:literal, $kind:literal, $size:literal, $refill:literal) => {
        Bucket {
            size: $size,
            refill: $refill,
            remaining: HeaderName::from_static(concat!(
                "x-ms-ratelimit-remaining-",
                $owner,
                "-",
                $kind
            )),
            overridden: HeaderName::from_static(concat!(
                "x-ms-ratelimit-remaining-",
                $owner,
                "-resource-requests"
            )),
            empty_code: $empty_code,
        }
    };
}

static SUBSCRIPTION: [Bucket; 3] = buckets!("subscription", "SubscriptionRequestsThrottled");
static TENANT: [Bucket; 3] = buckets!("tenant", "TenantRequestsThrottled");

/// The name of a method's bucket, and its index.
fn kind_of(method: &Method) -> (&'static str, usize) {
    match *method {
        Method::DELETE => ("d", 2),
        _ if method.is_safe() => ("r", 0),
        _ => ("w", 1),
    }
}

/// A URL without a subscription draws on the tenant's bucket. It does not name the tenant, so all
/// of a client's tenants share one.
pub(super) fn bucket(call: &Call<'_>, method: &Method) -> (Scope, &'static Bucket) {
    let (subscription, (kind, index)) = (ArmPath::of(call).subscription(), kind_of(method));
    let buckets = subscription.map_or(&TENANT, |_| &SUBSCRIPTION);
    let scope = Scope::of([call.host(), subscription.unwrap_or_default(), kind]);
    (scope, &buckets[index])
}

/// Each provider has limits of its own, in each region.
pub(super) fn provider(call: &Call<'_>, method: &Method) -> Scope {
    let path = ArmPath::of(call);
    Scope::of([
        call.host(),
        path.subscription().unwrap_or_default(),
        path.namespace().unwrap_or_default(),
        (path.location().or_else(|| location_in_body(call))).unwrap_or_default(),
        kind_of(method).0,
    ])
}

/// The `location` near the start of the body.
fn location_in_body<'a>(call: &Call<'a>) -> Option<&'a str> {
    const FIELD: &[u8] = br#""location""#;
    const SEARCHED: usize = 1024;
    let body = &call.bytes()[..call.bytes().len().min(SEARCHED)];
    let after = &body[memchr::memmem::find(body, FIELD)? + FIELD.len()..];
    str::from_utf8(after.split(|it| *it == b'"').nth(1)?).ok()
}

pub(super) fn of_write(call: &Call<'_>) -> WriteScopes {
    let path = ArmPath::of(call);
    WriteScopes {
        parent: path.parent().map(|it| Scope::of(it.chain([call.host()]))),
        kind: Some(Scope::of(path.types().chain([call.method.as_str()]))),
    }
}
