//! A fault as `POST /_mock/faults` describes it. The names are those of `Upcoming`'s methods.

use std::time::Duration;

use serde::Deserialize;

use crate::cloud::FakeCloud;
use crate::error::CloudError;
use crate::store::Leftover;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FaultSpec {
    next: Next,
    fault: Kind,
    #[serde(default)]
    to: String,
    times: Option<u64>,
    during_s: Option<f64>,
    error: Option<ErrorSpec>,
    lag_s: Option<f64>,
    leaving: Option<Leftover>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Next {
    Request,
    Read,
    Write,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    CannotConnect,
    IsRefused,
    LosesItsAnswer,
    Hangs,
    HasItsAnswerReplaced,
    HasItsAnswerCutOff,
    FailsInItsOperation,
    IsStaleBy,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ErrorSpec {
    status: u16,
    code: String,
    message: String,
    retry_after_s: Option<f64>,
}

impl FaultSpec {
    /// # Errors
    ///
    /// What is wrong with the description. Nothing is injected then.
    pub(super) fn inject(self, cloud: &FakeCloud) -> Result<(), String> {
        let mut upcoming = match self.next {
            Next::Request => cloud.next_request(),
            Next::Read => cloud.next_read(),
            Next::Write => cloud.next_write(),
        };
        upcoming = upcoming.to(&self.to);
        if let Some(times) = self.times {
            upcoming = upcoming.times(times);
        }
        if let Some(seconds) = self.during_s {
            upcoming = upcoming.during(duration(seconds)?);
        }
        if let Some(leftover) = self.leaving {
            upcoming = upcoming.leaving(leftover);
        }
        let error = || self.error.ok_or("this fault needs an `error`")?.build();
        match self.fault {
            Kind::CannotConnect => upcoming.cannot_connect(),
            Kind::IsRefused => upcoming.is_refused(error()?),
            Kind::LosesItsAnswer => upcoming.loses_its_answer(),
            Kind::Hangs => upcoming.hangs(),
            Kind::HasItsAnswerReplaced => upcoming.has_its_answer_replaced(error()?),
            Kind::HasItsAnswerCutOff => upcoming.has_its_answer_cut_off(),
            Kind::FailsInItsOperation => upcoming.fails_in_its_operation(error()?),
            Kind::IsStaleBy => {
                upcoming.is_stale_by(duration(self.lag_s.ok_or("this fault needs a `lag_s`")?)?);
            }
        }
        Ok(())
    }
}

impl ErrorSpec {
    fn build(self) -> Result<CloudError, String> {
        if !(400..600).contains(&self.status) {
            return Err(format!(
                "an error's status is from 400 to 599, not {}",
                self.status
            ));
        }
        let error = CloudError::new(self.status, self.code, self.message);
        Ok(match self.retry_after_s {
            Some(seconds) => error.retry_after(duration(seconds)?),
            None => error,
        })
    }
}

pub(super) fn duration(seconds: f64) -> Result<Duration, String> {
    Duration::try_from_secs_f64(seconds)
        .map_err(|_| format!("{seconds} is negative or too large for a time in seconds"))
}
