//! The faults that can be injected into a request.

use std::time::Duration;

use crate::error::CloudError;
use crate::store::Leftover;
use crate::wire::Fault;

#[derive(Clone, Debug)]
pub(crate) enum Injection {
    /// The client gets no response.
    Fault(Fault),
    /// The request is not handled, and gets this error.
    Refuse(CloudError),
    /// The request is handled, and gets this error all the same.
    ReplaceResponse(CloudError),
    /// The operation ends with this error. A create leaves what is chosen, or else what is usual.
    FailOperation(CloudError, Option<Leftover>),
    /// A 2xx response loses the second half of its body.
    CutOff,
    /// A 2xx response gets an HTML page for its body.
    Html,
    /// A read shows the resources as they were this long ago.
    Stale(Duration),
}
