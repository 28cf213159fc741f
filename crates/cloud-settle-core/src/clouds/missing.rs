//! Telling that an error other than a 404 means that the call's own resource is not there.
//!
//! A false "gone" drops a resource from someone's state, so the error must be about this very
//! resource, and not about something that it refers to.

use crate::classify::Case;
use crate::http::text::{self, canonical_path};

const CODE_ENDINGS: [&str; 3] = ["notfound", "doesnotexist", "notexist"];
/// What follows the thing that is missing.
const PREDICATES: [&str; 6] = [
    "not found",
    "does not exist",
    "doesn't exist",
    "no longer exists",
    "could not be found",
    "cannot be found",
];
/// Words that do not change which thing a subject means, as in "a rule with that name".
#[rustfmt::skip]
const FILLERS: [&str; 13] = [
    "a", "an", "the", "this", "that", "given", "specified", "requested", "with", "name", "id", "is", "was",
];

/// Whether a code names the resource's own type as missing, as `RoleAssignmentDoesNotExist` does.
pub(super) fn code_says_so(case: &Case<'_>) -> bool {
    let own = case.codes.iter().take(case.error.own_codes);
    let mut nouns = own.filter_map(|code| CODE_ENDINGS.iter().find_map(|it| code.strip_suffix(it)));
    nouns.any(|noun| match noun {
        "" | "resource" | "entity" | "item" => case.messages.is_empty() || message_says_so(case),
        _ => is_own_type(case, noun),
    })
}

/// Whether a sentence says that the resource is missing, by its name or by its type alone.
pub(super) fn message_says_so(case: &Case<'_>) -> bool {
    let last = case.call.resource_path().segments_back().next();
    let name = canonical_path(last.unwrap_or_default());
    let is_own = |subject: &str| {
        let words = subject.split_whitespace();
        let words: Vec<_> = words.map(bare).collect();
        let named = words.iter().rfind(|it| !matches!(**it, "is" | "was"));
        let nouns = words.iter().copied().filter(|it| !FILLERS.contains(it));
        // A quoted word is a name, and another resource may have this one's type for its name.
        named.and_then(|it| it.rsplit('/').next()) == Some(&name)
            || (!subject.contains(['\'', '"']) && is_own_type(case, &nouns.collect::<String>()))
    };
    let mut sentences = case.messages.iter().flat_map(|it| it.split(". "));
    sentences.any(|sentence| {
        let lacked = sentence.split_once(" has no ");
        lacked.is_some_and(|(_, thing)| is_own_type(case, bare(thing)))
            || (PREDICATES.iter()).any(|it| sentence.split_once(it).is_some_and(|it| is_own(it.0)))
    })
}

/// Whether `noun`, in lower case and without spaces, is what the URL reads: a member of its
/// collection, or the part that `getAssociation` or `replicationStatus` names.
fn is_own_type(case: &Case<'_>, noun: &str) -> bool {
    let path = case.call.resource_path();
    let last = path.segments_back().next().unwrap_or_default();
    match text::words(last).collect::<Vec<_>>()[..] {
        _ if noun.len() < 3 => false,
        ["get", part] | [part, "Status"] if !last.contains(['-', '_']) => {
            part.eq_ignore_ascii_case(noun)
        }
        _ => {
            let collection = path.collection().to_ascii_lowercase();
            (["s", "es"].iter()).any(|plural| collection.ends_with(&format!("{noun}{plural}")))
        }
    }
}

fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}
