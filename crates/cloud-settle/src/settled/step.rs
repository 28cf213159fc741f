//! What `.step()` and `.reconcile()` give.

use std::time::Duration;

use cloud_settle_core::{Class, Reason, Report, ResumeToken};

use super::Settled;
use crate::error::Error;

/// How far a call has come without sleeping.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// let (_, client) = fake_cloud(Settle::new());
///
/// let mut slot = Slot::default();
/// let settled = loop {
///     match client.delete(VM).reconcile(&mut slot).await? {
///         Step::Settled(settled) => break settled,
///         // A controller stores the slot here, and requeues.
///         Step::Pending(pending) => tokio::time::sleep(pending.come_back_in()).await,
///     }
/// };
/// assert_eq!(settled.outcome(), Outcome::Succeeded);
/// # Ok(()) }
/// ```
#[must_use = "a pending step holds the only token for its operation"]
#[derive(derive_more::Debug)]
pub enum Step<R> {
    /// It has ended well.
    #[debug("{_0:?}")]
    Settled(Settled<R>),
    /// It has more to do. Store the token or the slot, and make the same call with it later.
    #[debug("{_0:?}")]
    Pending(Pending),
}

impl<R> Step<R> {
    pub(crate) fn of(result: Result<Settled<R>, Error>) -> Result<Self, Error> {
        let error = match result {
            Ok(settled) => return Ok(Self::Settled(settled)),
            Err(error) => error,
        };
        match (error.resume_token().cloned(), error.failure().pending) {
            (Some(token), Some((reason, wait))) => Ok(Self::Pending(Pending {
                token,
                reason,
                wait,
                error,
            })),
            _ => Err(error),
        }
    }
}

/// A call that has not finished.
///
/// A step that comes early gives the same token and the same text as the step before it. So
/// storing them in an object's status does not wake its controller again.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// let (_, client) = fake_cloud(Settle::new());
///
/// let Step::Pending(first) = client.delete(VM).step().await? else { panic!() };
/// assert_eq!(first.reason().as_str(), "Running");
///
/// let token = first.resume_token().clone();
/// let Step::Pending(early) = client.delete(VM).resume(token).step().await? else { panic!() };
/// assert_eq!(early.resume_token(), first.resume_token());
/// assert_eq!(early.message(), first.message());
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, derive_more::Display)]
#[display("pending: {}: {}", error.failure().call, self.message())]
pub struct Pending {
    token: ResumeToken,
    reason: Reason,
    wait: Duration,
    error: Error,
}

impl Pending {
    /// The token for the next step. It replaces any earlier one.
    pub fn resume_token(&self) -> &ResumeToken {
        &self.token
    }

    /// When there is something to do next, as kube's `Action::requeue` takes it. A step that comes
    /// sooner sends nothing.
    pub fn come_back_in(&self) -> Duration {
        self.wait
    }

    /// What the call waits for. [`Reason::as_str`] gives it as a condition's `reason`.
    pub fn reason(&self) -> Reason {
        self.reason
    }

    /// The class of the error that causes the wait, if one does.
    pub fn class(&self) -> Option<Class> {
        self.error.class()
    }

    /// A line for a condition's `message`. It has no time, count or percentage, so it changes
    /// only when the cloud says something new. `Display` gives the call, and then this.
    pub fn message(&self) -> String {
        self.error.failure().status_message()
    }

    /// The URL of the operation that is being followed, without its query.
    pub fn operation(&self) -> Option<&str> {
        self.error.operation()
    }

    /// How far the operation has come, from 0 to 100, if the cloud says.
    pub fn percent(&self) -> Option<f32> {
        self.error.failure().percent
    }

    /// The cloud's last word for the state of the operation or the resource, such as `InProgress`.
    pub fn last_state(&self) -> Option<&str> {
        self.error.last_state()
    }

    /// The name of the rule that decided on the wait, if an error causes it.
    pub fn rule(&self) -> Option<&str> {
        self.error.rule()
    }

    /// The cloud's codes for the error that causes the wait, outermost first.
    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.error.codes()
    }

    /// The body of the write's own response, if this step got it and it holds something that no
    /// later read shows, such as a new key. A resume token never holds it, so store it now.
    pub fn write_response(&self) -> Option<&[u8]> {
        self.error.write_response()
    }

    /// What the call has taken, over all its steps.
    pub fn report(&self) -> &Report {
        self.error.report()
    }
}
