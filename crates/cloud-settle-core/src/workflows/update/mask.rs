//! The field mask of a write.

use serde_json::Value;

use super::fields::{are_objects, changed};
use crate::call::Failure;
use crate::clouds::editing::{Mask, MaskKind};
use crate::http::{Place, text};
use crate::workflows::Request;
use crate::workflows::target::usage;

/// Gives a write its mask, or checks the edit against the caller's own. The result is the paths
/// that the write is limited to, if it is limited.
pub(super) fn add(
    mask: Option<&Mask>,
    before: &Value,
    after: &Value,
    request: &mut Request,
) -> Result<Option<Vec<String>>, Box<Failure>> {
    let own = mask.unwrap_or(&Mask::usual()).own_paths(&request.call());
    if let Some(own) = own.as_ref().filter(|it| !it.is_empty())
        && !is_within(own, "", before, after)
    {
        return Err(usage(
            "the edit changes a field that the URL's `updateMask` leaves out",
        ));
    }
    let is_in_query = mask.is_some_and(|it| matches!(it.place, Place::Query(_)));
    let paths = match (mask, own) {
        (Some(_), Some(own)) if is_in_query && !own.is_empty() => return Ok(Some(own)),
        (Some(_), Some(own)) if !own.is_empty() => own,
        (None, Some(own)) if !own.is_empty() => return Ok(None),
        // An empty mask says that the API takes none.
        (Some(mask), own) if own.is_none() || !is_in_query => paths(mask, before, after)?,
        _ => Vec::new(),
    };
    if mask.is_none_or(|it| it.kind != MaskKind::Removed) {
        request.remove_parameter("updateMask");
    }
    let Some(mask) = mask.filter(|_| !paths.is_empty()) else {
        return Ok(None);
    };
    if let (MaskKind::DocumentFields, Place::Query(name)) = (mask.kind, &mask.place) {
        for key in &paths {
            let quoted = format!("`{}`", key.replace('\\', r"\\").replace('`', r"\`"));
            request.url.query_pairs_mut().append_pair(name, &quoted);
        }
        return Ok(Some(
            paths.iter().map(|it| format!("fields.{it}")).collect(),
        ));
    }
    let text: Vec<_> = paths
        .iter()
        .map(|it| format!("{}{it}", mask.prefix))
        .collect();
    mask.place.set(request, &text.join(",").into());
    let paths = paths.iter().map(|it| text::camel_case(it));
    Ok((mask.kind == MaskKind::Changed).then(|| paths.collect()))
}

/// The paths of a mask for an edit, in the method's own spelling.
fn paths(mask: &Mask, before: &Value, after: &Value) -> Result<Vec<String>, Box<Failure>> {
    Ok(match mask.kind {
        MaskKind::Changed => changed_paths(&mask.nested, "", before, after),
        MaskKind::Removed => {
            let removed = changed(before, after).filter(|it| after[it].is_null());
            removed.map(str::to_owned).collect()
        }
        MaskKind::DocumentFields if !is_within(&["fields"], "", before, after) => {
            return Err(usage("the edit changes more than the document's `fields`"));
        }
        MaskKind::DocumentFields => {
            (changed(&before["fields"], &after["fields"]).map(str::to_owned)).collect()
        }
    })
}

/// Only a schema tells a message, whose fields a mask can name, from a map. So this goes below a
/// field only on the way to one of the `nested` paths.
fn changed_paths(nested: &[&str], parent: &str, before: &Value, after: &Value) -> Vec<String> {
    let paths_of = |name: &str| {
        let (path, before, after) = (join(parent, name), &before[name], &after[name]);
        let below = format!("{path}.");
        let has_nested = (nested.iter()).any(|it| text::camel_case(it).starts_with(&below));
        let is_entered =
            are_objects(before, after) || (!parent.is_empty() && are_objects(after, before));
        let inner = match nested.iter().find(|it| text::is_same_name(it, &path)) {
            Some(listed) => vec![(*listed).to_owned()],
            None if has_nested && is_entered => changed_paths(nested, &path, before, after),
            None => Vec::new(),
        };
        if inner.is_empty() { vec![path] } else { inner }
    };
    changed(before, after).flat_map(paths_of).collect()
}

pub(super) fn join(parent: &str, name: &str) -> String {
    match parent {
        "" => name.to_owned(),
        parent => format!("{parent}.{name}"),
    }
}

/// Whether `mask` names the field at `path` as a whole.
pub(super) fn names(mask: &[impl AsRef<str>], path: &str) -> bool {
    let mut paths = mask.iter().map(AsRef::as_ref);
    paths.any(|it| it == "*" || text::is_same_name(&it.replace('`', ""), path))
}

/// Whether every change at or below `path` is one that `mask` names.
pub(super) fn is_within(
    mask: &[impl AsRef<str>],
    path: &str,
    before: &Value,
    after: &Value,
) -> bool {
    let has_fields = are_objects(before, after) || are_objects(after, before);
    let is_masked = |name| is_within(mask, &join(path, name), &before[name], &after[name]);
    names(mask, path) || (has_fields && changed(before, after).all(is_masked))
}
