//! Applies an update that has an `updateMask` (AIP-134 and AIP-161).

use serde_json::Value;

use super::envelope::camel_case;
use crate::error::CloudError;
use crate::json;

const MAX_PATHS: usize = 256;
const MAX_DEPTH: usize = 32;

/// Replaces each field that `mask` names by the one in `sent`, or clears it if `sent` has none.
///
/// A few services start each path with the type, which is `singular`, as in `policy.spec`.
pub(super) fn apply(
    old: &Value,
    sent: &Value,
    mask: &str,
    singular: &str,
) -> Result<Value, CloudError> {
    if mask == "*" {
        return Ok(sent.clone());
    }
    if mask.split(',').count() > MAX_PATHS {
        let message = format!("updateMask has over {MAX_PATHS} paths.");
        return Err(CloudError::new(400, "INVALID_ARGUMENT", message));
    }
    let mut result = old.clone();
    for path in mask.split(',') {
        let mut fields: Vec<_> = path
            .trim()
            .split('.')
            .map(|it| it.trim_matches('`'))
            .collect();
        if fields.len() > MAX_DEPTH || fields.contains(&"") {
            let message = format!("A path in updateMask is empty or has over {MAX_DEPTH} fields.");
            return Err(CloudError::new(400, "INVALID_ARGUMENT", message));
        }
        if fields.len() > 1
            && camel_case(fields[0]) == singular
            && old.get(singular).or(sent.get(singular)).is_none()
        {
            fields.remove(0);
        }
        let fields = json_names(&fields, old, sent);
        let fields: Vec<_> = fields.iter().map(String::as_str).collect();
        json::set(&mut result, &fields, json::get(sent, &fields).clone());
    }
    Ok(result)
}

/// A mask may spell a field in snake case. A map's key, such as a label's, has to stay as it is.
fn json_names(fields: &[&str], mut old: &Value, mut sent: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for &field in fields {
        let is_exact = !field.contains('_') || old.get(field).or(sent.get(field)).is_some();
        let name = if is_exact {
            field.to_owned()
        } else {
            camel_case(field)
        };
        (old, sent) = (&old[&name], &sent[&name]);
        names.push(name);
    }
    names
}
