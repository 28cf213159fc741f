//! Keeping a reqwest request from being sent without its options.
//!
//! The options are in the builder's extensions, which `build()` drops, and only a `Settle` reads
//! them. So a request with options is given a version of HTTP that no client will send, and
//! `Settle` puts the real one back.

use http::{Extensions, Version};
use reqwest_middleware::RequestBuilder;

use crate::error::Error;

#[derive(Clone, Copy)]
struct RealVersion(Version);

pub(super) fn lock(mut builder: RequestBuilder) -> RequestBuilder {
    if builder.extensions().get::<RealVersion>().is_some() {
        return builder;
    }
    let request = builder.try_clone().and_then(|it| it.build().ok());
    let version = request.map(|it| it.version()).unwrap_or_default();
    (builder.with_extension(RealVersion(version))).version(super::UNSENDABLE)
}

pub(crate) fn unlock(request: &mut reqwest::Request, extensions: &Extensions) -> Result<(), Error> {
    if request.version() == super::UNSENDABLE {
        let why = "`build()` has dropped the request's options, so nothing was sent; \
                   finish it with `send()` or `settle()`";
        let RealVersion(version) = extensions.get().ok_or_else(|| Error::usage(why, None))?;
        *request.version_mut() = *version;
    }
    Ok(())
}
