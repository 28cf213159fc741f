//! The simple filters of lists: comparisons of a field with a value, all of which must hold.

use serde_json::Value;

use super::envelope::camel_case;
use super::request::GcpRequest;
use crate::json;

/// Parameters of a list that pick the items whose field of the same name has that value.
const FIELD_PARAMETERS: [&str; 3] = ["dnsName", "network", "parent"];

#[derive(Default)]
pub(super) struct Filter(Vec<Term>);

struct Term {
    field: String,
    value: String,
    is_negated: bool,
}

impl Filter {
    /// # Errors
    ///
    /// If the request has a filter that is not modelled.
    pub(super) fn of(request: &GcpRequest<'_>) -> Result<Self, String> {
        let mut terms = Vec::new();
        let of_records = ["name", "type"]
            .into_iter()
            .filter(|_| request.name.id() == "rrsets");
        for field in FIELD_PARAMETERS.into_iter().chain(of_records) {
            terms.extend(request.query(field).map(|value| Term::equal(field, &value)));
        }
        if let Some(project) = request
            .query("project")
            .filter(|_| request.name.id() == "b")
        {
            terms.push(Term::equal(
                "projectNumber",
                &super::name::project_number(&project),
            ));
        }
        for text in ["filter", "query"]
            .iter()
            .filter_map(|it| request.query(it))
        {
            for term in text.split(" AND ").flat_map(|it| it.split(") (")) {
                terms.push(Term::parse(term).ok_or(
                    "this filter is not modelled: only field=value, field!=value and field:value are, joined by AND",
                )?);
            }
        }
        Ok(Self(terms))
    }

    pub(super) fn accepts(&self, item: &Value) -> bool {
        self.0
            .iter()
            .all(|term| term.holds(item) != term.is_negated)
    }
}

impl Term {
    fn equal(field: &str, value: &str) -> Self {
        Self {
            field: field.to_owned(),
            value: value.to_owned(),
            is_negated: false,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.trim_matches([' ', '(', ')']);
        let operators = ["!=", "=", ":", " eq ", " ne "].into_iter();
        let (at, operator) = operators
            .filter_map(|it| Some((text.find(it)?, it)))
            .min()?;
        let (field, value) = (text[..at].trim(), text[at + operator.len()..].trim());
        let quoted = ['"', '\'']
            .iter()
            .find_map(|&it| value.strip_prefix(it)?.strip_suffix(it));
        let is_plain = field
            .chars()
            .all(|it| it.is_alphanumeric() || "._-".contains(it))
            && (quoted.is_some() || !value.contains(' '))
            && (value == "*"
                || !quoted
                    .unwrap_or(value)
                    .contains(['*', '"', '\'', '|', '[', '^']));
        is_plain.then(|| Self {
            is_negated: matches!(operator, "!=" | " ne "),
            ..Self::equal(field, quoted.unwrap_or(value))
        })
    }

    fn holds(&self, item: &Value) -> bool {
        let spellings = [&self.field, &camel_case(&self.field)];
        let Some(own) = spellings
            .iter()
            .map(|it| json::at(item, it))
            .find(|it| !it.is_null())
        else {
            return false;
        };
        // An id matches a whole name or a link that ends with it.
        let is_match = |own: &Value| {
            let own = json::text(own);
            let start = own.strip_suffix(&self.value);
            self.value == "*" || start.is_some_and(|it| it.is_empty() || it.ends_with('/'))
        };
        is_match(own) || json::items(own).iter().any(is_match)
    }
}
