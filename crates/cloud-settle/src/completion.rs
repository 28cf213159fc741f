//! What the finish hook is told.

use std::sync::Arc;

use cloud_settle_core::{Call, Class, ErrorSummary, Outcome, Report};
use http::Method;

use crate::error::Error;

pub(crate) type FinishHook = Arc<dyn Fn(&Completion<'_>) + Send + Sync>;

/// How a call ended, as [`Settle::on_finish`](crate::Settle::on_finish) is told.
///
/// ```
/// # #[cfg(feature = "reqwest")]
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), tower::BoxError> {
/// use std::sync::mpsc;
///
/// use cloud_settle::{Outcome, Settle};
/// use cloud_settle_mock::FakeCloud;
///
/// let (metrics, recorded) = mpsc::channel();
/// let settle = Settle::new().on_finish(move |call| {
///     let _ = metrics.send((call.result().ok(), call.report().attempts()));
/// });
/// let client = reqwest_middleware::ClientBuilder::new(cloud_settle::client_builder().build()?)
///     .with(settle)
///     .with(FakeCloud::new().in_memory())
///     .build();
///
/// client.get("https://management.azure.com/subscriptions/s/resourceGroups/g?api-version=1").send().await?;
/// assert_eq!(recorded.try_recv()?, (Some(Outcome::Gone), 1));
/// # Ok(())
/// # }
/// # #[cfg(not(feature = "reqwest"))] fn main() {}
/// ```
#[derive(derive_more::Debug)]
pub struct Completion<'a> {
    pub(crate) call: &'a Call<'a>,
    pub(crate) result: Result<Outcome, &'a Error>,
    pub(crate) report: &'a Report,
    #[debug(skip)]
    pub(crate) last_refusal: Option<&'a ErrorSummary>,
}

impl Completion<'_> {
    /// The call's method.
    pub fn method(&self) -> &Method {
        self.call.method
    }

    /// The host of the call's URL.
    pub fn host(&self) -> &str {
        self.call.url.host_str().unwrap_or_default()
    }

    /// The path of the call's URL.
    pub fn path(&self) -> &str {
        self.call.url.path()
    }

    /// The outcome, or the error. A refusal is an error here, even if `.send()` returns it as a
    /// response.
    pub fn result(&self) -> Result<Outcome, &Error> {
        self.result
    }

    /// The attempts, the polls and the time, over all the call's steps.
    pub fn report(&self) -> &Report {
        self.report
    }

    /// The class of the call's last error. A call that succeeded has one if it was refused first.
    pub fn class(&self) -> Option<Class> {
        match self.result {
            Ok(_) => self.last_refusal.map(ErrorSummary::class),
            Err(error) => error.class(),
        }
    }

    /// The name of the rule that matched that error.
    pub fn rule(&self) -> Option<&str> {
        match self.result {
            Ok(_) => self.last_refusal?.rule(),
            Err(error) => error.rule(),
        }
    }
}
