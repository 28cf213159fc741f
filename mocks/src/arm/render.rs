//! Shows a resource as a read returns it.

use serde_json::{Value, json};

use super::fake::ArmFake;
use super::id::Id;
use super::{backup, inline, key_vault};
use crate::json::{self, merged};
use crate::response::{self, set_header, set_retry_after};
use crate::store::{Resource, State, View, rfc3339};
use crate::timing::Protocol;
use crate::wire::Response;

#[derive(Clone, Copy)]
pub(super) struct Renderer<'a> {
    pub(super) fake: &'a ArmFake,
    pub(super) view: View<'a>,
}

impl Renderer<'_> {
    pub(super) fn resource(self, resource: &Resource) -> Value {
        self.with_fields(resource, Resource::json)
    }

    /// The resource as it will be once its update has ended, which is what the write returns.
    pub(super) fn pending(self, resource: &Resource) -> Value {
        self.with_fields(resource, Resource::pending_json)
    }

    /// A 200 with this body, which shows `resource`, and the headers that go with it.
    pub(super) fn response(self, resource: &Resource, body: &Value) -> Response {
        let mut response = response::ok(body);
        if let Some(etag) = body["etag"].as_str() {
            set_header(&mut response, "etag", etag);
        }
        let running = (resource.running.as_ref()).and_then(|it| self.view.operation(it.id));
        let timing = running.map(|operation| operation.plan.timing);
        let polled_here = timing.filter(|it| it.protocol == Some(Protocol::ProvisioningState));
        set_retry_after(&mut response, polled_here.and_then(|it| it.retry_after));
        response
    }

    fn with_fields(self, resource: &Resource, stored: fn(&Resource) -> &Value) -> Value {
        let Ok(id) = Id::parse(&resource.name) else {
            return stored(resource).clone();
        };
        let mut properties = if id.is(backup::ITEM) {
            backup::properties(resource, self.view)
        } else {
            json!({"provisioningState": provisioning_state(resource)})
        };
        if id.is(key_vault::VAULT) {
            json::set(&mut properties, &["vaultUri"], key_vault::uri(&id).into());
        }
        if let Some(property) = inline::property(&id) {
            let children = inline::children(&id, self.view).map(|it| self.with_fields(it, stored));
            json::set(&mut properties, &[property], children.collect());
        }
        let added = json!({
            "id": *resource.name,
            "name": id.name(),
            "type": id.kind(),
            "etag": self.fake.has_etag(&id).then(|| etag(resource)),
            "systemData": {
                "createdAt": rfc3339(resource.created),
                "lastModifiedAt": rfc3339(resource.modified),
            },
            "properties": properties,
        });
        let mut shown = merged(stored(resource), &added);
        // A site's settings have the user's own names, and are read back as they were written.
        if let Some(properties) = shown.get_mut("properties").filter(|_| !id.is_site_config()) {
            drop_secrets(properties);
        }
        shown
    }
}

/// Removes passwords and the like, which Azure stores but never returns.
fn drop_secrets(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_secrets),
        Value::Object(fields) => fields.retain(|name, value| {
            drop_secrets(value);
            let is_password = name == "password" || name.ends_with("Password");
            !(is_password && value.is_string() || name == "protectedSettings")
        }),
        _ => {}
    }
}

pub(super) fn etag(resource: &Resource) -> String {
    format!("W/\"{}\"", resource.version)
}

fn provisioning_state(resource: &Resource) -> &'static str {
    match resource.state {
        State::Creating => "Creating",
        State::Updating => "Updating",
        State::Deleting => "Deleting",
        _ if resource.failure.is_some() => "Failed",
        _ => "Succeeded",
    }
}
