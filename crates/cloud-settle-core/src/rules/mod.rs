//! Classifying errors: named rows in tables, where the first match wins.

mod class;
mod general;
mod page;
mod rule;
mod said;

pub use self::class::{Class, Verdict};
pub use self::page::rules_page;
pub use self::rule::{Arrival, Rule};
pub use self::said::Said;

use crate::cloud::Context;
use crate::wire::{Answer, Complaint};
use crate::{Fault, azure, gcp};

/// An error, ready to be matched.
pub(crate) struct Case<'a> {
    pub(crate) cx: &'a Context<'a>,
    pub(crate) complaint: &'a Complaint,
    /// Set if there was no answer to complain.
    pub(crate) fault: Option<Fault>,
    /// In lower case.
    pub(crate) messages: Vec<String>,
    /// As [`fold_code`] gives them.
    codes: Vec<String>,
}

/// What the tables make of an error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruling<'a> {
    pub(crate) rule: Option<&'a str>,
    pub(crate) class: Class,
    pub(crate) verdict: Verdict,
    /// A code says that the request was turned away before any work began. Prose does not count:
    /// this is all that lets an unsafe write be sent again after a 5xx.
    pub(crate) turned_away: bool,
}

pub(crate) fn classify<'a>(
    cx: &Context<'a>,
    complaint: &Complaint,
    fault: Option<Fault>,
) -> Ruling<'a> {
    let messages = complaint.messages.iter().map(|it| it.to_lowercase());
    let case = Case {
        cx,
        complaint,
        fault,
        messages: messages.collect(),
        codes: complaint.codes.iter().map(|it| fold_code(it)).collect(),
    };
    let mut ours = (cx.dialect.rules().iter().chain(general::rules()))
        .filter(|rule| !cx.settings.disabled.contains(&rule.name));
    let ours = ours.find(|rule| rule.matches(&case, Class::Other));
    let our_class = ours.and_then(|rule| rule.class).unwrap_or(Class::Other);

    let mut theirs = cx.settings.rules.iter();
    let theirs = theirs.find(|rule| rule.matches(&case, our_class));
    let rule = theirs.or(ours);
    Ruling {
        rule: rule.map(|rule| &*rule.name),
        class: rule.and_then(|rule| rule.class).unwrap_or(our_class),
        verdict: rule.map_or(Verdict::Fail, |rule| rule.verdict),
        turned_away: theirs.into_iter().chain(ours).any(Rule::proves_refusal),
    }
}

/// Whether an answer to a read says that the resource is not there, and not that the URL is wrong.
pub(crate) fn is_absent(cx: &Context<'_>, read: &Answer) -> bool {
    read.status() == http::StatusCode::NOT_FOUND
        && classify(cx, &cx.dialect.complaint(read), None).class != Class::Invalid
}

/// Our tables, in the order in which they are documented.
fn tables() -> [(&'static str, &'static [Rule]); 3] {
    [
        ("Azure", azure::rules()),
        ("GCP", gcp::rules()),
        ("Any server", general::rules()),
    ]
}

pub(crate) fn exists(name: &str) -> bool {
    let mut rules = tables().into_iter().flat_map(|(_, rules)| rules);
    rules.any(|rule| rule.name == name)
}

/// Compute spells one error `resourceNotReady` at once and `RESOURCE_NOT_READY` in an operation.
fn fold_code(code: &str) -> String {
    code.replace('_', "").to_lowercase()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn every_row_has_its_own_name_a_class_and_evidence() {
        let mut names = HashSet::new();
        for rule in super::tables().into_iter().flat_map(|(_, rules)| rules) {
            assert!(names.insert(&rule.name), "{} is taken", rule.name);
            assert!(rule.class.is_some(), "{} has no class", rule.name);
            assert!(!rule.evidence.is_empty(), "{} has no evidence", rule.name);
        }
    }
}
