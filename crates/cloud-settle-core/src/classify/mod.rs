//! Giving an error a class and a verdict. The rule tables are passed in.

mod case;
mod prose;
mod row;
mod summary;
mod symptom;

pub(crate) use self::{
    case::{Case, Text},
    row::{Confidence, Row, rule},
};
pub use self::{summary::ErrorSummary, symptom::Symptom};
use crate::model::{Class, Options, Rule, Settings, Verdict};

/// What the rules make of an error.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Classification<'a> {
    pub(crate) rule: Option<&'a str>,
    pub(crate) class: Class,
    pub(crate) verdict: Verdict,
    pub(crate) confidence: Confidence,
    /// A code says that the request was refused before any work began. Only this lets an unsafe
    /// write be sent again after a 5xx, so a message does not count.
    pub(crate) proves_refusal: bool,
    /// The error is no failed precondition, but says that a newer write has replaced the call's.
    pub(crate) is_superseded: bool,
    /// Which of the client's recent writes could explain the error.
    pub(crate) symptom: Option<Symptom>,
}

impl Classification<'_> {
    /// Whether a poll or another read that gets this error is simply tried again.
    pub(crate) fn is_transient(&self) -> bool {
        let is_busy = matches!(self.class, Class::Busy | Class::Throttled)
            && self.confidence == Confidence::Known;
        self.verdict == Verdict::Wait || (is_busy && matches!(self.verdict, Verdict::Patient(_)))
    }
}

/// Applies the call's rules, then the client's, then the built-in `rows`. The first that matches
/// decides.
pub(crate) fn classify<'a>(
    case: &Case<'_>,
    settings: &'a Settings,
    options: &'a Options,
    rows: &'a [Row],
) -> Classification<'a> {
    let row = built_in(case, settings, rows);
    let built_in_class = row.and_then(|it| it.rule.class).unwrap_or(Class::Other);
    let mut callers = options.rules.iter().chain(&settings.rules);
    let callers = callers.find(|rule| case.meets(rule, built_in_class, Text::Verbatim));
    let rule = callers.or(row.map(|it| &it.rule));
    let class = match rule {
        Some(rule) if rule.verdict == Verdict::Gone => Class::NotFound,
        _ => rule.and_then(|rule| rule.class).unwrap_or(built_in_class),
    };
    // What the caller's own rule says is final, and a script's output is not the cloud's word.
    let is_final = callers.is_some() || row.is_some_and(|it| it.is_final);
    Classification {
        rule: rule.map(|rule| &*rule.name),
        class,
        symptom: symptom::of(case, class).filter(|_| !is_final),
        verdict: rule.map_or(Verdict::Fail, |rule| rule.verdict),
        confidence: match callers {
            Some(_) => Confidence::Known,
            None => row.map_or(Confidence::Default, |it| it.confidence),
        },
        is_superseded: row.is_some_and(|it| it.is_superseded),
        proves_refusal: callers.is_some_and(vouches_for_refusal)
            || row.is_some_and(|it| it.has_proof(case)),
    }
}

fn built_in<'a>(case: &Case<'_>, settings: &Settings, rows: &'a [Row]) -> Option<&'a Row> {
    let mut may_guess = settings.guesses;
    rows.iter().find(|row| {
        if (row.confidence == Confidence::Guess && !may_guess) || !row.matches(case) {
            return false;
        }
        // A guess must not bring back the wait that the caller has just turned off.
        let is_disabled = settings.disabled.contains(&row.rule.name);
        may_guess &= !is_disabled;
        !is_disabled
    })
}

/// A caller who gives a code one of these classes says that it means a refusal.
fn vouches_for_refusal(rule: &Rule) -> bool {
    rule.codes.is_some()
        && matches!(
            rule.class,
            Some(Class::Busy | Class::Throttled | Class::Quota | Class::Capacity)
        )
}
