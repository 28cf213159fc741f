//! Each cloud's usual credentials. Nothing is looked for until a request needs a token.

use std::env::var;
use std::future::ready;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use azure_core::credentials::TokenCredential;
use azure_identity::{
    ClientSecretCredential, DeveloperToolsCredential, ManagedIdentityCredential,
    WorkloadIdentityCredential,
};
use cloud_settle::NotSent;
use cloud_settle::auth::{Bearer, Token};
use tokio::sync::OnceCell;

pub fn fixed(origins: Vec<String>, token: String) -> Result<Bearer> {
    Ok(Bearer::new(origins, move || ready(Ok(Token::new(&token))))?)
}

pub fn azure(origin: String) -> Result<Bearer> {
    let secret = (
        var("AZURE_TENANT_ID"),
        var("AZURE_CLIENT_ID"),
        var("AZURE_CLIENT_SECRET"),
    );
    let credential: Arc<dyn TokenCredential> = match secret {
        (Ok(tenant), Ok(client), Ok(secret)) => {
            ClientSecretCredential::new(&tenant, client, secret.into(), None)?
        }
        _ if var("AZURE_FEDERATED_TOKEN_FILE").is_ok() => WorkloadIdentityCredential::new(None)?,
        _ if var("ARM_USE_MSI").is_ok_and(|it| it == "true") => {
            ManagedIdentityCredential::new(None)?
        }
        _ => DeveloperToolsCredential::new(None)?,
    };
    let scope = format!("{origin}/.default");
    Ok(cloud_settle_azure::v1::bearer(
        [origin],
        credential,
        &scope,
    )?)
}

/// Application Default Credentials.
pub fn google(origins: Vec<String>) -> Result<Bearer> {
    let source = Arc::new(OnceCell::new());
    Ok(Bearer::new(origins, move || {
        let source = source.clone();
        async move {
            let source = source
                .get_or_try_init(gcp_auth::provider)
                .await
                .map_err(NotSent::permanent)?;
            let scopes = ["https://www.googleapis.com/auth/cloud-platform"];
            let token = source.token(&scopes).await.map_err(NotSent::new)?;
            let expiry = Duration::from_secs(token.expires_at().as_second().unsigned_abs());
            Ok(Token::new(token.as_str()).expires_at(UNIX_EPOCH + expiry))
        }
    })?)
}
