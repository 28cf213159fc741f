//! Which kind of recent change could explain an error.
//!
//! Many errors read the same whether the caller has made a mistake or a change has yet to spread.
//! Only a client that knows its own recent writes can tell, and this says which writes to look for.

use std::sync::LazyLock;

use http::{Method, StatusCode};

use super::case::{Case, Text};
use crate::model::{Class, Rule, Verdict};

/// What an error complains of, if a recent change that has yet to spread could be the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// The name is taken. A delete or a purge may have yet to free it.
    NameTaken,
    /// A provider, a feature or an API is switched off. It may have just been switched on.
    SwitchedOff,
    /// Something is missing or not ready. It may have just been made.
    Missing,
    /// A permission is denied. The role, or the thing that it is on, may be new.
    Denied,
    /// Something still uses the resource. It may have just been deleted.
    InUse,
}

/// The first that an error's codes or messages have decides. A denial often adds "or it may not
/// exist", so it comes before that.
#[rustfmt::skip]
static PHRASES: LazyLock<[(Symptom, Rule); 3]> = LazyLock::new(|| {
    let says = |phrases: &[&str]| Rule::new("", Verdict::Fail).when_phrase(phrases.iter().copied());
    [
        (Symptom::SwitchedOff, says(&[
            "not .. registered", "missing .. registration", "service disabled", "access not configured", "api .. not .. used/enabled", "api .. disabled",
        ])),
        (Symptom::Denied, says(&[
            "permission/permissions/denied/unauthorized", "not .. authorized/authorization/access", "authorization failed/failure", "insufficient access/privileges",
        ])),
        (Symptom::Missing, says(&["not .. found/find/exist/exists/resolve/resolved", "unable/failed to find/resolve", "no such"])),
    ]
});

/// The symptom of an error that the rules gave this `class`. A request that is wrong in itself has
/// none, and nor has a limit or an outage.
pub(super) fn of(case: &Case<'_>, class: Class) -> Option<Symptom> {
    let has_status = |status| case.error.status == Some(status);
    let by_words = || {
        let mut phrases = PHRASES.iter();
        Some(phrases.find(|it| case.meets(&it.1, class, Text::Prose))?.0)
    };
    match class {
        // A resource that is being deleted still has its name.
        Class::Deleting if matches!(*case.call.method, Method::PUT | Method::POST) => {
            Some(Symptom::NameTaken)
        }
        Class::AlreadyExists => Some(Symptom::NameTaken),
        // An error that names soft deletion lasts for days. A name that is only said to be
        // unavailable may be one that a delete or a purge has yet to free.
        Class::NameHeld => {
            let mut texts = case.codes.iter().chain(&case.messages);
            (!texts.any(|it| it.contains("delet"))).then_some(Symptom::NameTaken)
        }
        Class::InUse => Some(Symptom::InUse),
        Class::NotFound => Some(Symptom::Missing),
        // A 401 is about the token, which no write of ours changes.
        Class::Denied if has_status(StatusCode::UNAUTHORIZED) => None,
        Class::Denied | Class::Propagation if has_status(StatusCode::FORBIDDEN) => by_words()
            .filter(|it| *it == Symptom::SwitchedOff)
            .or(Some(Symptom::Denied)),
        Class::Propagation => by_words().or(Some(Symptom::Missing)),
        // These 404s fault the URL.
        Class::Invalid if has_status(StatusCode::NOT_FOUND) => None,
        Class::Denied | Class::Invalid | Class::WrongState | Class::Other => by_words(),
        _ => None,
    }
}
