//! A report as it is serialised. Users keep these, so no name here ever changes.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Caveat, Moment, Outcome, Report};

#[derive(Default, Serialize, Deserialize)]
#[serde(rename = "Report", default)]
pub(super) struct StoredReport {
    outcome: Option<Outcome>,
    attempts: u32,
    polls: u32,
    elapsed_ms: u64,
    operation: Option<Box<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_url: Option<Box<str>>,
    request_ids: Vec<String>,
    caveats: Vec<Caveat>,
}

impl From<Report> for StoredReport {
    fn from(report: Report) -> Self {
        Self {
            request_ids: report.request_ids().map(String::from).collect(),
            outcome: report.outcome,
            attempts: report.attempts,
            polls: report.polls,
            elapsed_ms: (Moment::START + report.elapsed).as_millis(),
            operation: report.operation,
            resource_url: report.resource,
            caveats: report.caveats,
        }
    }
}

impl From<StoredReport> for Report {
    fn from(stored: StoredReport) -> Self {
        Self {
            outcome: stored.outcome,
            attempts: stored.attempts,
            polls: stored.polls,
            elapsed: Duration::from_millis(stored.elapsed_ms),
            operation: stored.operation,
            resource: stored.resource_url,
            request_ids: stored.request_ids.into_iter().collect(),
            caveats: stored.caveats,
        }
    }
}

/// An optional date, as in `2027-01-08T10:00:00Z`.
pub(super) mod rfc3339 {
    use std::time::SystemTime;

    use serde::de::Error as _;
    use serde::{Deserialize, Deserializer, Serializer};

    pub(crate) fn serialize<S: Serializer>(
        date: &Option<SystemTime>,
        output: S,
    ) -> Result<S::Ok, S::Error> {
        match date {
            Some(date) => output.serialize_some(&humantime::format_rfc3339(*date).to_string()),
            None => output.serialize_none(),
        }
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(
        input: D,
    ) -> Result<Option<SystemTime>, D::Error> {
        let date = Option::<String>::deserialize(input)?.map(|it| humantime::parse_rfc3339(&it));
        date.transpose().map_err(D::Error::custom)
    }
}
