//! Parses and routes a request to Key Vault's data plane.

use serde_json::Value;

use super::name::{SecretName, vault_and_domain};
use crate::error::CloudError;
use crate::json;
use crate::wire::Request;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SecretRoute {
    Get,
    List,
    ListVersions,
    GetDeleted,
    ListDeleted,
    Set,
    Delete,
    Recover,
    Purge,
}

pub(super) struct SecretRequest<'a> {
    pub(super) http: &'a Request,
    pub(super) name: SecretName,
    /// The version that a read asks for, if not the latest.
    pub(super) version: Option<&'a str>,
    pub(super) route: SecretRoute,
    pub(super) body: Value,
}

impl<'a> SecretRequest<'a> {
    /// # Errors
    ///
    /// Why the fake does not understand the request.
    pub(super) fn parse(http: &'a Request) -> Result<Self, String> {
        http.query("api-version").ok_or("it has no api-version")?;
        let segments: Vec<_> = http.url.path().trim_matches('/').split('/').collect();
        let route = match (http.method.as_str(), &segments[..]) {
            ("GET", ["secrets"]) => SecretRoute::List,
            ("GET", ["secrets", _, "versions"]) => SecretRoute::ListVersions,
            ("GET", ["secrets", _] | ["secrets", _, _]) => SecretRoute::Get,
            ("PUT", ["secrets", _]) => SecretRoute::Set,
            ("DELETE", ["secrets", _]) => SecretRoute::Delete,
            ("GET", ["deletedsecrets"]) => SecretRoute::ListDeleted,
            ("GET", ["deletedsecrets", _]) => SecretRoute::GetDeleted,
            ("POST", ["deletedsecrets", _, "recover"]) => SecretRoute::Recover,
            ("DELETE", ["deletedsecrets", _]) => SecretRoute::Purge,
            _ => return Err(
                "Key Vault's fake only sets, reads, lists, deletes, recovers and purges secrets"
                    .into(),
            ),
        };
        let (vault, _) = vault_and_domain(&http.url).unwrap_or_default();
        Ok(Self {
            http,
            name: SecretName {
                vault: vault.to_owned(),
                secret: segments.get(1).copied().unwrap_or_default().to_owned(),
            },
            version: segments
                .get(2)
                .copied()
                .filter(|_| route == SecretRoute::Get),
            route,
            body: json::object(&http.body)?,
        })
    }

    pub(super) fn not_found(&self) -> CloudError {
        let secret = &self.name.secret;
        let message = match self.route {
            SecretRoute::GetDeleted | SecretRoute::Recover | SecretRoute::Purge => {
                format!("Deleted Secret not found: {secret}")
            }
            _ => format!("A secret with (name/id) {secret} was not found in this key vault."),
        };
        CloudError::new(404, "SecretNotFound", message)
    }
}
