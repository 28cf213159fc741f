//! Telling a GCP URL from any other.

use crate::catalogue::{Route, is_version};
use crate::http::{Call, text::is_under, without_verb};
use crate::model::Cloud;

pub(crate) fn by_host(host: &str) -> Option<Cloud> {
    is_under(host, "googleapis.com").then_some(Cloud::Gcp)
}

pub(crate) fn by_shape(call: &Call<'_>) -> Option<Cloud> {
    let mut pairs = call.segments().zip(call.segments().skip(1));
    pairs
        .any(|(first, second)| {
            is_version(first) && Route::CONTAINERS.contains(&without_verb(second))
        })
        .then_some(Cloud::Gcp)
}
