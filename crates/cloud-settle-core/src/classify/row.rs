//! One row of a built-in rule table.

use http::StatusCode;

use super::case::{Case, Text};
use crate::model::{Class, Rule, Verdict, fold_code};

type Test = fn(&Case<'_>) -> bool;

/// How much a row's verdict is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Confidence {
    /// The row is for an error that is on record.
    Known,
    /// The row goes by cues in the wording, which no service promises.
    Guess,
    /// The row goes only by a status or a code that covers many errors.
    Default,
}

/// A built-in rule, with the evidence for it.
pub(crate) struct Row {
    pub(crate) rule: Rule,
    pub(crate) evidence: &'static str,
    pub(crate) confidence: Confidence,
    pub(crate) text: Text,
    /// A condition that a [`Rule`] cannot express, and how the manual words it.
    pub(crate) test: Option<(&'static str, Test)>,
    /// The codes that show, even beside a 5xx, that the request was refused before work began.
    pub(crate) refusal_codes: &'static [&'static str],
    /// No recent write of the client's can explain the error, whatever its words suggest.
    pub(crate) is_final: bool,
    /// A newer write has replaced the call's, and may have been made from it.
    pub(crate) is_superseded: bool,
}

/// Starts a row. Its conditions follow, and [`Rule::because`] ends it.
pub(crate) fn rule(name: &str, class: Class, verdict: Verdict) -> Rule {
    Rule::new(name, verdict).with_class(class)
}

impl Rule {
    pub(crate) fn because(self, evidence: &'static str) -> Row {
        Row {
            rule: self,
            evidence,
            confidence: Confidence::Known,
            text: Text::Prose,
            test: None,
            refusal_codes: &[],
            is_final: false,
            is_superseded: false,
        }
    }
}

impl Row {
    pub(crate) fn only_if(self, wording: &'static str, test: Test) -> Self {
        let test = Some((wording, test));
        Self { test, ..self }
    }

    pub(crate) fn on(self, text: Text) -> Self {
        Self { text, ..self }
    }

    pub(crate) fn with_confidence(self, confidence: Confidence) -> Self {
        Self { confidence, ..self }
    }

    pub(crate) fn proves_refusal(self, refusal_codes: &'static [&'static str]) -> Self {
        Self {
            refusal_codes,
            ..self
        }
    }

    pub(crate) fn superseded(self) -> Self {
        let is_superseded = true;
        Self {
            is_superseded,
            ..self
        }
    }

    pub(crate) fn never_caused_by_own_writes(self) -> Self {
        let is_final = true;
        Self { is_final, ..self }
    }

    pub(super) fn matches(&self, case: &Case<'_>) -> bool {
        (self.confidence != Confidence::Guess || self.may_guess_at(case))
            && case.meets(&self.rule, Class::Other, self.text)
            && self.test.is_none_or(|(_, test)| test(case))
    }

    /// A code among an error's causes does not count: the work may have begun before it.
    pub(super) fn has_proof(&self, case: &Case<'_>) -> bool {
        let mut own = case.codes.iter().take(case.error.own_codes);
        own.any(|code| self.refusal_codes.iter().any(|it| fold_code(it) == *code))
    }

    /// Unless it names other statuses, a guess is for a 4xx or a failed operation. It never sets
    /// aside a failed condition.
    fn may_guess_at(&self, case: &Case<'_>) -> bool {
        let status = case.error.status;
        let has_failed_condition = status == Some(StatusCode::PRECONDITION_FAILED)
            || (case.codes.iter()).any(|it| it == "preconditionfailed" || it == "conditionnotmet");
        let is_refusal =
            |it: StatusCode| it.is_client_error() && !matches!(it.as_u16(), 401 | 408 | 429);
        case.transport_error.is_none()
            && (self.rule.statuses.is_some() || status.is_none_or(is_refusal))
            && !(has_failed_condition && case.is_conditional())
    }
}
