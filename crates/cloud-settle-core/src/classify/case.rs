//! An error in the form in which rules are matched against it.

use std::cell::OnceCell;

use super::prose;
use crate::http::{Call, CloudError, TransportError, text};
use crate::model::{Arrival, Class, Cloud, Pattern, Phrase, Rule, Settings, Verdict, fold_code};

/// Codes that only repeat a status, so that their words are no evidence.
#[rustfmt::skip]
const BARE_CODES: [&str; 22] = [
    "aborted", "badrequest", "conflict", "conflicterror", "failedprecondition", "forbidden", "invalid",
    "invalidargument", "invalidinput", "invalidoperation", "invalidparameter", "invalidparametervalue",
    "invalidrequest", "notfound", "operationfailed", "operationnotallowed", "permissiondenied",
    "preconditionfailed", "requestbadrequest", "resourceexhausted", "validationerror", "validationfailed",
];

/// The text that a rule's messages and phrases are matched against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Text {
    /// The messages as they came.
    Verbatim,
    /// The messages without their names.
    Prose,
    /// Only the codes, read as words.
    Codes,
}

/// One error of one call.
pub(crate) struct Case<'a> {
    pub(crate) call: &'a Call<'a>,
    pub(crate) settings: &'a Settings,
    pub(crate) error: &'a CloudError,
    /// Set if there was no response.
    pub(crate) transport_error: Option<TransportError>,
    /// As they came, in lower case.
    pub(crate) messages: Vec<String>,
    /// Without case or underscores.
    pub(crate) codes: Vec<String>,
    /// The call reads or deletes, so that an error can mean "gone".
    may_be_gone: bool,
    cloud: Cloud,
    prose: OnceCell<Prose>,
}

/// This is made only if a rule gets as far as its words.
struct Prose {
    messages: Vec<String>,
    sentences: Vec<Vec<String>>,
    code_sentences: Vec<Vec<String>>,
}

impl<'a> Case<'a> {
    pub(crate) fn new(
        call: &'a Call<'a>,
        settings: &'a Settings,
        cloud: Cloud,
        may_be_gone: bool,
        error: &'a CloudError,
        transport_error: Option<TransportError>,
    ) -> Self {
        Self {
            call,
            settings,
            error,
            transport_error,
            messages: error.messages.iter().map(|it| it.to_lowercase()).collect(),
            codes: error.codes.iter().map(|it| fold_code(it)).collect(),
            may_be_gone,
            cloud,
            prose: OnceCell::new(),
        }
    }

    /// Whether the error meets every condition of `rule`, given its built-in `class`.
    pub(super) fn meets(&self, rule: &Rule, class: Class, text: Text) -> bool {
        let status = self.error.status.map(|status| status.as_u16());
        let has_code = |it: &Pattern| self.codes.iter().any(|c| text::matches(&it.folded, c));
        let says = |it: &Pattern| {
            let messages = match text {
                Text::Verbatim => &self.messages,
                Text::Prose | Text::Codes => &self.prose().messages,
            };
            messages
                .iter()
                .any(|message| text::occurs(&it.folded, message))
        };
        let has_phrase = |phrase: &Phrase| {
            let prose = self.prose();
            let messages = prose.sentences.iter().filter(|_| text != Text::Codes);
            (prose.code_sentences.iter().chain(messages)).any(|it| phrase.occurs_in(it))
        };

        rule.cloud.is_none_or(|it| it.includes(self.cloud))
            && (rule.verdict != Verdict::Gone || self.may_be_gone || rule.methods.is_some())
            && rule.arrival.is_none_or(|it| Some(it) == self.arrival())
            && none_or_any(&rule.methods, |it| it == self.call.method)
            && none_or_any(&rule.statuses, |it| Some(*it) == status)
            && none_or_any(&rule.classes, |it| *it == class)
            && none_or_any(&rule.hosts, |it| text::matches(it, self.call.host()))
            && none_or_any(&rule.types, |it| self.call.resource_path().has_type(it))
            && none_or_any(&rule.codes, has_code)
            && none_or_any(&rule.messages, says)
            && none_or_any(&rule.phrases, has_phrase)
            && !rule.unless_messages.iter().any(says)
            && !rule.unless_phrases.iter().any(has_phrase)
    }

    /// Whether the error has this code in this very spelling.
    pub(crate) fn has_exact_code(&self, code: &str) -> bool {
        self.error.codes.iter().any(|it| it == code)
    }

    pub(crate) fn arrival(&self) -> Option<Arrival> {
        match (self.transport_error, self.error.is_in_operation) {
            (Some(_), _) => None,
            (None, false) => Some(Arrival::AtOnce),
            (None, true) => Some(Arrival::InOperation),
        }
    }

    /// Whether the request rests on an earlier read, by a header, a parameter or a field.
    pub(crate) fn is_conditional(&self) -> bool {
        const GUARDS: [&str; 3] = ["etag", "resourceVersion", "transaction"];
        let mut found = self
            .call
            .headers
            .keys()
            .any(|it| it.as_str().contains("if-"))
            || (self.call.pairs()).any(|it| it.starts_with("if") && it.contains("Match="))
            || GUARDS.iter().any(|it| self.call.parameter(it).is_some());
        (self.call).visit_strings(|key, _| found |= GUARDS.contains(&key));
        found
    }

    fn prose(&self) -> &Prose {
        self.prose.get_or_init(|| {
            let messages: Vec<_> = self
                .error
                .messages
                .iter()
                .map(|it| prose::without_names(it))
                .collect();
            let codes = self.error.codes.iter().zip(&self.codes);
            let codes = codes.filter(|(_, folded)| !BARE_CODES.contains(&folded.as_str()));
            Prose {
                sentences: prose::sentences(messages.iter().map(String::as_str)),
                code_sentences: prose::sentences(codes.map(|(code, _)| code.as_str())),
                messages: messages.iter().map(|it| it.to_lowercase()).collect(),
            }
        })
    }
}

fn none_or_any<T>(items: &Option<Vec<T>>, test: impl FnMut(&T) -> bool) -> bool {
    items.as_ref().is_none_or(|items| items.iter().any(test))
}
