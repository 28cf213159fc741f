//! The simple forms of a list's `$filter`: `field eq 'value'`, joined by `and`.

use serde_json::Value;

use super::id::{GROUP, Id};

#[derive(Default)]
pub(super) struct ODataFilter {
    terms: Vec<(String, String)>,
    /// Whether `atScope()` leaves out the assignments below the scope.
    pub(super) is_at_scope: bool,
}

impl ODataFilter {
    /// # Errors
    ///
    /// If the filter is not modelled.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut filter = Self::default();
        for term in text
            .split(" and ")
            .map(str::trim)
            .filter(|it| !it.is_empty())
        {
            let comparison = term
                .split_once(" eq '")
                .and_then(|(field, value)| Some((field, value.strip_suffix('\'')?)));
            match comparison
                .filter(|(field, value)| !field.contains([' ', '(']) && !value.contains('\''))
            {
                Some((field, value)) => filter.terms.push((field.to_owned(), value.to_owned())),
                None if term.eq_ignore_ascii_case("atScope()") => filter.is_at_scope = true,
                None if term.eq_ignore_ascii_case("atScopeAndBelow()") => {}
                None => {
                    return Err(
                        "the only $filter that is modelled is field eq '…', joined by and"
                            .to_owned(),
                    );
                }
            }
        }
        Ok(filter)
    }

    /// The value that the filter wants for a field.
    pub(super) fn wanted(&self, field: &str) -> Option<&str> {
        let (_, value) = self
            .terms
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(field))?;
        Some(value)
    }

    pub(super) fn accepts(&self, item: &Value) -> bool {
        self.terms.iter().all(|(field, wanted)| {
            let is_wanted = |own: &Value| {
                own.as_str()
                    .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
            };
            match &*field.to_lowercase() {
                "resourcetype" => is_wanted(&item["type"]),
                "resourcegroup" => {
                    let id = item["id"].as_str().and_then(|it| Id::parse(it).ok());
                    let group = id.and_then(|it| it.lineage().find(|it| it.is(GROUP)));
                    group.is_some_and(|it| it.name().eq_ignore_ascii_case(wanted))
                }
                "tagname" => item["tags"].get(wanted).is_some(),
                "tagvalue" => self
                    .wanted("tagName")
                    .is_some_and(|tag| is_wanted(&item["tags"][tag])),
                _ => is_wanted(&item[field]) || is_wanted(&item["properties"][field]),
            }
        })
    }
}
