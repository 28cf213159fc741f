//! What the rules make of one error, without making a call.

use crate::clouds;
use crate::http::{Call, Response};
use crate::model::{Class, Options, Settings, Verdict};

/// The class and the verdict that an error gets, and the rule that gives them. `Settle::explain`
/// returns it.
#[derive(Clone, Debug, PartialEq, Eq, derive_more::Display)]
#[display("class: {class}; verdict: {verdict}; rule: {}", self.rule().unwrap_or("none"))]
pub struct Explanation {
    class: Class,
    verdict: Verdict,
    rule: Option<String>,
}

/// Classifies `response` as an error of `call`. A 2xx is taken for a failed operation.
pub fn explain(
    call: Call<'_>,
    settings: &Settings,
    options: &Options,
    response: &Response,
) -> Explanation {
    let cx = clouds::context(call, settings, options);
    let found = cx.classify(&cx.parse_error(response), None);
    Explanation {
        class: found.class,
        verdict: found.verdict,
        rule: found.rule.map(str::to_owned),
    }
}

impl Explanation {
    /// What the error is about.
    pub fn class(&self) -> Class {
        self.class
    }

    /// What the rule says to do. A write that is not safe to repeat may still not be retried.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The name of the rule that matched, if any did.
    pub fn rule(&self) -> Option<&str> {
        self.rule.as_deref()
    }
}
