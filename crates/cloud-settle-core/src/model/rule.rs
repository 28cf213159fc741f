//! A rule: the conditions that an error must meet, and what to do about it.

use http::Method;
use serde::Deserialize;

use super::{Class, Cloud, Phrase, Verdict};

/// Whether an error came as a response or from inside an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Arrival {
    /// As a response with an error status.
    AtOnce,
    /// Inside an operation that had been accepted.
    InOperation,
}

/// Says which errors to retry, and for how long.
///
/// Your rules are tried before the built-in ones, and the first that matches decides. An error must
/// meet every condition that is set. It meets a list by matching any item, so an empty list is
/// never met. Setting a list again adds to it.
///
/// ```
#[doc = include_str!("../doctest_prelude.txt")]
/// use cloud_settle::{Class, Rule, Verdict};
///
/// let rule = Rule::new("wait-for-quota", Verdict::PATIENT).when_class([Class::Quota]);
/// let (cloud, client) = fake_cloud(Settle::new().rule(rule));
/// cloud.next_write().times(2).is_refused(CloudError::new(409, "QuotaExceeded", ""));
///
/// let updated = client.patch(VM).json(&json!({})).settle().await?;
/// assert_eq!(updated.report().attempts(), 3);
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "a rule does nothing until it is given to `Settle::rule`"]
pub struct Rule {
    pub(crate) name: String,
    pub(crate) verdict: Verdict,
    pub(crate) class: Option<Class>,
    pub(crate) cloud: Option<Cloud>,
    pub(crate) arrival: Option<Arrival>,
    pub(crate) methods: Option<Vec<Method>>,
    pub(crate) statuses: Option<Vec<u16>>,
    pub(crate) classes: Option<Vec<Class>>,
    pub(crate) codes: Option<Vec<Pattern>>,
    pub(crate) messages: Option<Vec<Pattern>>,
    pub(crate) unless_messages: Vec<Pattern>,
    pub(crate) phrases: Option<Vec<Phrase>>,
    pub(crate) unless_phrases: Vec<Phrase>,
    pub(crate) hosts: Option<Vec<String>>,
    pub(crate) types: Option<Vec<String>>,
}

/// A code or a part of a message, as it was written and as it is compared.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    pub(crate) written: String,
    pub(crate) folded: String,
}

pub(super) fn patterns(
    items: impl IntoIterator<Item = impl Into<String>>,
    fold: fn(&str) -> String,
) -> impl Iterator<Item = Pattern> {
    items
        .into_iter()
        .map(Into::into)
        .map(move |written| Pattern {
            folded: fold(&written),
            written,
        })
}

pub(super) fn lower_case(
    items: impl IntoIterator<Item = impl Into<String>>,
) -> impl Iterator<Item = String> {
    (items.into_iter()).map(|it| it.into().trim().to_ascii_lowercase())
}

impl Rule {
    /// A rule that matches every error until you add conditions. Its name appears in errors,
    /// progress and traces.
    pub fn new(name: impl Into<String>, verdict: Verdict) -> Self {
        Self {
            name: name.into(),
            verdict,
            class: None,
            cloud: None,
            arrival: None,
            methods: None,
            statuses: None,
            classes: None,
            codes: None,
            messages: None,
            unless_messages: Vec::new(),
            phrases: None,
            unless_phrases: Vec::new(),
            hosts: None,
            types: None,
        }
    }

    /// Gives matching errors this class, in place of the one that the built-in rules give.
    ///
    /// A rule that names a code and sets `Busy`, `Throttled`, `Quota` or `Capacity` declares that a
    /// write with that code was refused. The write may then be sent again even after a 5xx.
    pub fn with_class(mut self, class: Class) -> Self {
        self.class = Some(class);
        self
    }

    /// Only on this cloud. [`Cloud::Azure`] includes the data plane.
    pub fn when_cloud(mut self, cloud: Cloud) -> Self {
        self.cloud = Some(cloud);
        self
    }

    /// Only calls to one of these hosts, such as `sqladmin.googleapis.com` or `*.vault.azure.net`.
    pub fn when_host(mut self, hosts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.hosts.get_or_insert_default().extend(lower_case(hosts));
        self
    }

    /// Only calls to a resource of one of these types, to its collection, or to an action on it.
    ///
    /// A type is the end of a URL's path without the names, as in
    /// `Microsoft.Network/virtualNetworks/subnets`, `clusters/nodePools` or just `subnets`.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let rule = Rule::new("vm-is-warming", Verdict::Wait)
    ///     .when_type(["Microsoft.Compute/virtualMachines"])
    ///     .when_status([418]);
    /// let (cloud, client) = fake_cloud(Settle::new().rule(rule));
    /// cloud.next_read().is_refused(CloudError::new(418, "Cold", ""));
    ///
    /// assert_eq!(client.get(VM).settle().await?.report().attempts(), 2);
    /// # Ok(()) }
    /// ```
    pub fn when_type(mut self, types: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.types.get_or_insert_default().extend(lower_case(types));
        self
    }

    /// Only errors that come as a response, or only those inside an operation.
    pub fn when_arrival(mut self, arrival: Arrival) -> Self {
        self.arrival = Some(arrival);
        self
    }

    /// Only calls with one of these methods.
    pub fn when_method(mut self, methods: impl IntoIterator<Item = Method>) -> Self {
        self.methods.get_or_insert_default().extend(methods);
        self
    }

    /// Only responses with one of these statuses. An error inside an operation has none,
    /// unless the operation's `Location` answered with it.
    pub fn when_status(mut self, statuses: impl IntoIterator<Item = u16>) -> Self {
        self.statuses.get_or_insert_default().extend(statuses);
        self
    }

    /// Only errors to which the built-in rules give one of these classes.
    pub fn when_class(mut self, classes: impl IntoIterator<Item = Class>) -> Self {
        self.classes.get_or_insert_default().extend(classes);
        self
    }

    /// Only errors with one of these codes, at any depth of the error.
    ///
    /// A code must match as a whole. Case and underscores are ignored, and `*` stands for any text.
    pub fn when_code(mut self, codes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.codes
            .get_or_insert_default()
            .extend(patterns(codes, fold_code));
        self
    }

    /// Only errors whose message contains one of these. Case is ignored, and `*` stands for any
    /// text.
    pub fn when_message(mut self, parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.messages
            .get_or_insert_default()
            .extend(patterns(parts, str::to_lowercase));
        self
    }

    /// Only errors that have one of these phrases in a sentence of their message, or in a code.
    ///
    /// Names, ids, URLs and punctuation are taken out of the error first, and camel case is split.
    /// So write a phrase as plain, separate words. `a/b` is either word, `*` is any part of a word,
    /// and `..` is up to four words.
    ///
    /// ```
    #[doc = include_str!("../doctest_prelude.txt")]
    /// let rule = Rule::new("cooling", Verdict::Wait).when_phrase(["still .. cooling/warming"]);
    /// let (cloud, client) = fake_cloud(Settle::new().rule(rule));
    /// cloud.next_read().is_refused(CloudError::new(400, "BadRequest", "VM 'a' is still slowly cooling."));
    ///
    /// assert_eq!(client.get(VM).settle().await?.report().attempts(), 2);
    /// # Ok(()) }
    /// ```
    pub fn when_phrase(mut self, phrases: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let phrases = phrases.into_iter().map(|it| Phrase::new(it.into()));
        self.phrases.get_or_insert_default().extend(phrases);
        self
    }

    /// Not errors that have one of these phrases.
    pub fn unless_phrase(mut self, phrases: impl IntoIterator<Item = impl Into<String>>) -> Self {
        (self.unless_phrases).extend(phrases.into_iter().map(|it| Phrase::new(it.into())));
        self
    }

    /// Not errors whose message contains one of these.
    pub fn unless_message(mut self, parts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.unless_messages
            .extend(patterns(parts, str::to_lowercase));
        self
    }
}

/// A code in the form in which it is compared. Some services spell one error `resourceNotReady`
/// in a response and `RESOURCE_NOT_READY` in an operation.
pub(crate) fn fold_code(code: &str) -> String {
    code.trim().replace('_', "").to_lowercase()
}
