//! The data plane's settings, and how a secret is stored.
//!
//! Each version is a child of its secret, and the secret has the JSON of its latest version.

use serde_json::Value;

use super::name::SecretName;
use crate::json;
use crate::store::{Change, Leftover, Resource, Step, Steps, View};
use crate::timing::Timing;

#[derive(Debug, Default)]
pub(crate) struct SecretFake {
    /// How long deletes and recoveries take.
    pub(crate) timing: Timing,
    pub(crate) requires_token: bool,
    versions: u64,
}

impl SecretFake {
    /// The changes that add a version to a secret.
    pub(crate) fn set_steps(
        &mut self,
        name: &SecretName,
        mut json: Value,
        view: View<'_>,
    ) -> Steps {
        self.versions += 1;
        let version = format!("{:032x}", self.versions);
        json::set(&mut json, &["version"], version.clone().into());
        let step = |key: String| Step {
            change: Change::put(
                json.clone().into(),
                view.get(&key).is_some(),
                Leftover::Nothing,
            ),
            name: name.secret.as_str().into(),
            key,
        };
        Steps {
            target: step(name.key()),
            children: vec![step(format!("{}/{version}", name.key()))],
        }
    }
}

/// Whether a secret can be read under `/secrets`.
pub(super) fn is_active(secret: &Resource) -> bool {
    secret.running.is_none() && secret.retention.is_none()
}

/// Whether a secret can be read under `/deletedsecrets`.
pub(super) fn is_deleted(secret: &Resource) -> bool {
    secret.running.is_none() && secret.retention.is_some()
}
