//! The name of a secret, and the hosts that serve it.

use url::Url;

use crate::store::Key;

const DOMAINS: [&str; 3] = [
    "vault.azure.net",
    "vault.usgovcloudapi.net",
    "vault.azure.cn",
];

pub(crate) fn serves(url: &Url) -> bool {
    vault_and_domain(url).is_some()
}

pub(super) fn vault_and_domain(url: &Url) -> Option<(&str, &str)> {
    let parts = url.host_str()?.split_once('.');
    parts.filter(|(_, domain)| DOMAINS.contains(domain))
}

#[derive(Clone, Debug)]
pub(crate) struct SecretName {
    pub(super) vault: String,
    /// Empty in a request that lists a vault's secrets.
    pub(super) secret: String,
}

impl SecretName {
    /// The secret that a URL under `/secrets` or `/deletedsecrets` is about.
    pub(crate) fn of(url: &Url) -> Result<Self, String> {
        let mut segments = url.path().trim_matches('/').split('/');
        match (vault_and_domain(url), segments.next(), segments.next()) {
            (Some((vault, _)), Some("secrets" | "deletedsecrets"), Some(secret)) => Ok(Self {
                vault: vault.to_owned(),
                secret: secret.to_owned(),
            }),
            _ => Err("Key Vault's fake has only secrets".to_owned()),
        }
    }

    pub(crate) fn key(&self) -> Key {
        format!("{}/{}", self.collection_key(), self.secret.to_lowercase())
    }

    pub(super) fn collection_key(&self) -> Key {
        format!("key-vault:{}/secrets", self.vault)
    }
}
