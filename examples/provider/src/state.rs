//! A resource as OpenTofu configures and stores it. The README describes each attribute.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result};
use cloud_settle::ResumeToken;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct State {
    #[serde(rename = "type")]
    pub kind: String,
    pub parent: String,
    pub name: String,
    pub body: String,
    pub on_soft_deleted: Option<OnSoftDeleted>,
    pub timeouts: Option<BTreeMap<Operation, String>>,

    // Only the GCP resource has these two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name_parameter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_field: Option<String>,

    pub id: String,
    pub output: Option<String>,
    /// `None` means that there is no resource to save.
    pub status: Option<Status>,
    /// The token of a create that has not been seen to end.
    pub resume_token: Option<ResumeToken>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Creating,
    Created,
    /// The create failed and left this resource, so the next apply replaces it.
    Failed,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OnSoftDeleted {
    Restore,
    Purge,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Operation {
    Create,
    Read,
    Update,
    Delete,
}

impl State {
    pub fn timeout(&self, operation: Operation) -> Result<Duration> {
        match (
            self.timeouts.as_ref().and_then(|it| it.get(&operation)),
            operation,
        ) {
            (Some(text), _) => parse_timeout(text),
            (None, Operation::Read) => Ok(Duration::from_secs(5 * 60)),
            (None, _) => Ok(Duration::from_secs(30 * 60)),
        }
    }
}

pub fn parse_timeout(text: &str) -> Result<Duration> {
    let timeout = humantime::parse_duration(text).ok();
    (timeout.filter(|it| (1..=7 * 24 * 3600).contains(&it.as_secs())))
        .with_context(|| format!("{text:?} is not a time-out between \"1s\" and \"7days\""))
}
