//! Finds the fake that a request or a resource's name belongs to.

use serde_json::Value;
use url::Url;

use crate::call::Call;
use crate::settings::Settings;
use crate::store::{Key, Steps, View};
use crate::wire::Request;
use crate::{arm, gcp, secrets};

/// Something that a test has named.
#[derive(Clone, Debug)]
pub(crate) enum Target {
    Arm(arm::Id),
    Gcp(gcp::Name),
    /// The IAM policy of a GCP resource.
    IamPolicy(gcp::Name),
    Secret(secrets::SecretName),
}

impl Target {
    pub(crate) fn key(&self) -> Key {
        match self {
            Self::Arm(id) => id.key(),
            Self::Gcp(name) => name.key(),
            Self::IamPolicy(name) => gcp::policy_key(name),
            Self::Secret(name) => name.key(),
        }
    }
}

/// The settings and the state that each fake keeps outside the store.
#[derive(Debug, Default)]
pub(crate) struct Fakes {
    pub(crate) arm: arm::ArmFake,
    pub(crate) gcp: gcp::GcpFake,
    pub(crate) secrets: secrets::SecretFake,
}

impl Fakes {
    /// # Errors
    ///
    /// Why no fake understands the request.
    pub(super) fn route<'a>(
        &'a mut self,
        request: &'a Request,
        settings: &'a Settings,
        view: View<'_>,
    ) -> Result<Box<dyn Call + 'a>, String> {
        let url = &request.url;
        if arm::serves(url) {
            Ok(Box::new(arm::ArmCall::parse(
                request,
                &mut self.arm,
                settings,
            )?))
        } else if gcp::serves(url) {
            Ok(Box::new(gcp::GcpCall::parse(
                request,
                &mut self.gcp,
                settings,
                view,
            )?))
        } else if secrets::serves(url) {
            let call = secrets::SecretCall::parse(request, &mut self.secrets, &self.arm, settings);
            Ok(Box::new(call?))
        } else {
            Err("its host is not Resource Manager's, a key vault's or under googleapis.com".into())
        }
    }

    /// Parses a URL of either cloud, or an ARM id.
    pub(crate) fn locate(&self, resource: &str) -> Result<Target, String> {
        let target = match Url::parse(resource) {
            Ok(url) if gcp::serves(&url) => self.gcp.locate(&url).map(Target::Gcp),
            Ok(url) if secrets::serves(&url) => secrets::SecretName::of(&url).map(Target::Secret),
            _ => arm::Id::named(resource).map(Target::Arm),
        };
        target.map_err(|why| format!("{resource:?} names no resource: {why}"))
    }

    /// The stored JSON, with any inline children and without the fields that a read adds.
    pub(crate) fn json(&self, target: &Target, view: View<'_>) -> Option<Value> {
        match target {
            Target::Arm(id) => arm::stored_json(id, view),
            Target::Gcp(name) => gcp::stored_json(name, view),
            Target::IamPolicy(name) => gcp::stored_policy(name, view),
            Target::Secret(name) => Some(view.get(&name.key())?.json().clone()),
        }
    }

    /// The changes that give `target` this JSON.
    pub(super) fn steps(&mut self, target: &Target, json: Value, view: View<'_>) -> Steps {
        match target {
            Target::Arm(id) => self.arm.put_steps(id, json, view),
            Target::Gcp(name) => gcp::put_steps(name, json, view),
            Target::IamPolicy(name) => gcp::policy_steps(name, &json, view),
            Target::Secret(name) => self.secrets.set_steps(name, json, view),
        }
    }
}
