//! Finds the cloud URL that a path on the local port stands for.

use url::Url;

use crate::engine::{Engine, Target};
use crate::{arm, gcp, secrets};

/// The host of the vault whose secrets are meant, if a request names none.
const VAULT_HOST: &str = "default.vault.azure.net";

pub(super) struct CloudUrl {
    pub(super) url: Url,
    /// What the paths of links must start with, to lead back to the same service.
    pub(super) prefix: String,
}

/// `target` is a path, perhaps with a query, and `host` is from the `Host` header.
pub(super) fn cloud_url(
    target: &str,
    host: Option<&str>,
    engine: &Engine,
) -> Result<CloudUrl, String> {
    let at = |host: &str, target: &str| {
        let is_host = host
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || b".-".contains(&it));
        let url = (is_host && target.starts_with('/'))
            .then(|| Url::parse(&format!("https://{host}{target}")));
        url?.ok()
            .filter(|url| arm::serves(url) || gcp::serves(url) || secrets::serves(url))
    };
    let path = target.split('?').next().unwrap_or_default();
    let first = path.split('/').nth(1).unwrap_or_default();
    let rest = target.get(first.len() + 1..).unwrap_or_default();
    let by_service = || at(&format!("{first}.googleapis.com"), rest).filter(gcp::is_documented_url);
    if let Some(url) = at(first, rest).or_else(by_service) {
        return Ok(CloudUrl {
            url,
            prefix: format!("/{first}"),
        });
    }
    if let Some((host, url)) = host.and_then(|host| Some((host, at(host, target)?))) {
        // Only a vault's links would be taken for another's without the host.
        let prefix = secrets::serves(&url).then(|| format!("/{host}"));
        return Ok(CloudUrl {
            url,
            prefix: prefix.unwrap_or_default(),
        });
    }
    let host = match &*path
        .trim_start_matches('/')
        .split('/')
        .next()
        .unwrap_or_default()
        .to_lowercase()
    {
        "subscriptions" | "providers" => "management.azure.com".to_owned(),
        "secrets" | "deletedsecrets" => VAULT_HOST.to_owned(),
        _ => {
            let service = (engine.fakes.gcp.services).of_path(path, engine.store.view())?;
            format!("{service}.googleapis.com")
        }
    };
    let url = at(&host, target).ok_or("its path is not valid")?;
    Ok(CloudUrl {
        url,
        prefix: String::new(),
    })
}

/// Parses a resource's name, which is its path on the port or its URL on the cloud.
pub(super) fn locate(resource: &str, engine: &Engine) -> Result<Target, String> {
    if !resource.starts_with('/') {
        return engine.fakes.locate(resource);
    }
    match cloud_url(resource, None, engine) {
        Ok(routed) => engine.fakes.locate(routed.url.as_str()),
        Err(why) => Err(format!("{resource:?} names no resource: {why}")),
    }
}
