//! IAM's service accounts, which are created by id and then named by email or by number.

use serde_json::{Value, json};

use crate::gcp::name::Name;
use crate::gcp::render::unique_number;
use crate::store::{Resource, View};

const DOMAIN: &str = ".iam.gserviceaccount.com";

pub(super) fn email(id: &str, project: &str) -> String {
    format!("{id}@{project}{DOMAIN}")
}

fn unique_id(account: &Resource) -> String {
    format!("1{:020}", unique_number(account))
}

pub(super) fn fields(name: &Name, account: &Resource) -> Value {
    json!({"email": name.id(), "projectId": name.project(), "uniqueId": unique_id(account)})
}

/// Spells out a name that has `-` for the project, or an account's number for its email.
pub(super) fn resolve(name: &Name, view: View<'_>) -> Option<Name> {
    let [_, project, word, id, rest @ ..] = &name.segments[..] else {
        return None;
    };
    let account = match id.strip_suffix(DOMAIN).and_then(|it| it.split_once('@')) {
        _ if word != "serviceAccounts" => return None,
        Some((_, owner)) if project == "-" => format!("projects/{owner}/serviceAccounts/{id}"),
        None if id.bytes().all(|it| it.is_ascii_digit()) => {
            let mut accounts = view.below("iam:projects").map(|(_, it)| it);
            accounts.find(|it| unique_id(it) == *id)?.name.to_string()
        }
        _ => return None,
    };
    Some(
        rest.iter()
            .fold(name.with_path(&account), |name, id| name.child(id)),
    )
}
