//! What every subscription has: itself, its locations, and the basic roles.

use serde_json::{Value, json};

use super::id::Id;

pub(super) const ROLE_DEFINITION: &str = "Microsoft.Authorization/roleDefinitions";

const LOCATIONS: [&str; 8] = [
    "Central US",
    "East US",
    "East US 2",
    "North Europe",
    "Southeast Asia",
    "West Europe",
    "West US",
    "West US 2",
];
const ROLES: [(&str, &str, &str); 3] = [
    ("8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "Owner", "*"),
    ("acdd72a7-3385-48ef-bd42-f606fba81ae7", "Reader", "*/read"),
    ("b24988ac-6180-42a0-ab88-20f7382dd24c", "Contributor", "*"),
];

/// A location as a URL has it: `West Europe` becomes `westeurope`.
pub(super) fn location_name(given: &str) -> String {
    given.replace(' ', "").to_lowercase()
}

pub(super) fn subscription(id: &Id) -> Value {
    json!({"id": id.to_string(), "subscriptionId": id.name(), "displayName": id.name(), "state": "Enabled"})
}

pub(super) fn locations(subscription: &Id) -> Value {
    let location = |display| {
        let name = location_name(display);
        json!({"id": format!("{subscription}/locations/{name}"), "name": name, "displayName": display})
    };
    json!({"value": LOCATIONS.map(location)})
}

/// The built-in roles, as a request for `id` sees them.
pub(super) fn roles(id: &Id) -> [Value; 3] {
    let scope = id
        .subscription()
        .map(|it| format!("/subscriptions/{it}"))
        .unwrap_or_default();
    ROLES.map(|(name, role, action)| {
        json!({
            "id": format!("{scope}/providers/{ROLE_DEFINITION}/{name}"),
            "name": name,
            "type": ROLE_DEFINITION,
            "properties": {
                "roleName": role,
                "type": "BuiltInRole",
                "assignableScopes": ["/"],
                "permissions": [{"actions": [action], "notActions": []}],
            },
        })
    })
}
