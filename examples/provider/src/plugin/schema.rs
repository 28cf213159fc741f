//! The attributes of the provider and of its two resources.

use super::messages::{Attribute, Block, Schema, Schemas};
use crate::address::Cloud;

const AZURE: &str = "settle_azure_resource";
const GOOGLE: &str = "settle_google_resource";

pub fn cloud_of(type_name: &str) -> Cloud {
    if type_name == AZURE {
        Cloud::Azure
    } else {
        Cloud::Google
    }
}

pub fn all() -> Schemas {
    let provider = vec![
        optional("azure_endpoint"),
        sensitive(optional("azure_token")),
        map(optional("google_endpoints")),
        sensitive(optional("google_token")),
        optional("request_timeout"),
    ];
    let azure = vec![
        required("type"),
        required("parent"),
        required("name"),
        required("body"),
        optional("on_soft_deleted"),
        map(optional("timeouts")),
        computed("id"),
        computed("status"),
        sensitive(computed("output")),
        sensitive(computed("resume_token")),
    ];
    let google = [
        &azure[..],
        &[optional("name_parameter"), optional("body_field")],
    ]
    .concat();
    let schema = |attributes| Schema {
        block: Block { attributes },
    };
    Schemas {
        provider: schema(provider),
        resources: [
            (AZURE.into(), schema(azure)),
            (GOOGLE.into(), schema(google)),
        ]
        .into(),
    }
}

fn string(name: &str) -> Attribute {
    Attribute {
        name: name.into(),
        kind: r#""string""#.into(),
        ..Attribute::default()
    }
}

fn required(name: &str) -> Attribute {
    Attribute {
        required: true,
        ..string(name)
    }
}

fn optional(name: &str) -> Attribute {
    Attribute {
        optional: true,
        ..string(name)
    }
}

fn computed(name: &str) -> Attribute {
    Attribute {
        computed: true,
        ..string(name)
    }
}

fn sensitive(attribute: Attribute) -> Attribute {
    Attribute {
        sensitive: true,
        ..attribute
    }
}

fn map(attribute: Attribute) -> Attribute {
    Attribute {
        kind: r#"["map","string"]"#.into(),
        ..attribute
    }
}
