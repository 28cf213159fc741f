//! Scripted exchanges: one call, what the cloud answers over time, and what must come of it.

mod allowed;
mod error;
mod format;
mod judge;
mod load;
mod player;
mod script;
mod transcript;

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Request};
use serde::Deserialize;

pub use error::ScenarioError;
pub use player::Player;
pub use transcript::{Ending, Outcome, Transcript};

const TOKEN: &str = "Bearer test-token";
const JSON: HeaderValue = HeaderValue::from_static("application/json");

/// One call, the cloud's scripted replies, and the expected result. Cheap to clone.
///
/// The crate's README describes the file format. A [`Player`] serves the replies.
///
/// ```
/// let scenario: cloud_settle_mock::Scenario = r#"{
///     "name": "a read finds nothing",
///     "call": {"method": "GET", "url": "https://example.com/a", "deadline_s": 60},
///     "routes": [{"method": "GET", "url": "https://example.com/a", "replies": [{"status": 404}]}]
/// }"#.parse()?;
///
/// assert_eq!(scenario.request().uri(), "https://example.com/a");
/// # Ok::<(), cloud_settle_mock::ScenarioError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scenario(Arc<format::ScenarioFile>);

/// What a scenario's call waits for, once its operation has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Until {
    /// The resource can no longer be read.
    Gone,
    /// The resource can be read, and is at rest.
    Ready,
}

impl Scenario {
    /// Reads a `.json` file (one scenario), a `.jsonl` file (one a line), or a folder of them at
    /// any depth, in order of path.
    ///
    /// # Errors
    ///
    /// The first mistake, with its file, line and key. Finding no scenario is an error too.
    pub fn load(path: impl AsRef<Path>) -> Result<Vec<Self>, ScenarioError> {
        load::path(path.as_ref())
    }

    /// The scenario's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The sentence that says what happens, if there is one.
    pub fn about(&self) -> Option<&str> {
        self.0.about.as_deref()
    }

    /// The call to make, with its headers, its JSON body and `Authorization: Bearer test-token`.
    pub fn request(&self) -> Request<Bytes> {
        let call = &self.0.call;
        let mut request = Request::new(
            call.body
                .as_ref()
                .map(format::Json::bytes)
                .unwrap_or_default(),
        );
        *request.method_mut() = call.method.0.clone();
        *request.uri_mut() = call.url.uri.clone();
        let headers = request.headers_mut();
        *headers = format::header_map(&call.headers);
        headers.insert(AUTHORIZATION, HeaderValue::from_static(TOKEN));
        if call.body.is_some() {
            headers.entry(CONTENT_TYPE).or_insert(JSON);
        }
        request
    }

    /// How long the call may take.
    pub fn deadline(&self) -> Duration {
        self.0.call.deadline_s.0
    }

    /// What the call waits for, if the scenario says.
    pub fn until(&self) -> Option<Until> {
        self.0.call.until
    }

    /// Lists what is wrong with a transcript. An empty list is a pass.
    ///
    /// Beside the scenario's own `expect`, `min_calls` and `max_calls`, every transcript must keep
    /// to the deadline and to `Retry-After`, ask only for routes that exist, authorise each request,
    /// repeat a write unchanged, poll without the call's body or preconditions, and hand back an
    /// accepted delete's own 2xx.
    ///
    /// A write may have a `requestId` that its route lacks, which must stay the same after a lost
    /// response or a 5xx. A client may also try up to 12 requests to the call's origin that have no
    /// route: a GET after something has gone wrong, a GET of deleted resources, and a POST to an
    /// operation's `wait`.
    #[must_use = "the faults are returned, not asserted"]
    pub fn judge(&self, transcript: &Transcript) -> Vec<String> {
        judge::faults(&self.0, transcript)
    }
}

impl FromStr for Scenario {
    type Err = ScenarioError;

    fn from_str(text: &str) -> Result<Self, ScenarioError> {
        load::document(&load::normalise(text))
    }
}
