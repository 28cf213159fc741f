//! The names by which callers turn rules off. Policy files store them, so a name that has been
//! released must stay valid, and must go on turning off the same waits.

use super::rule_tables;

/// A released name, and other rules that now do all or part of its job. Add a line when a rule is
/// renamed or split, and a line with no successor when one is retired.
type Successors = (&'static str, &'static [&'static str]);

const SUCCESSORS: &[Successors] = &[
    ("azure.busy-message", &["azure.cluster-busy"]),
    ("guess.internal-error", &["guess.no-connection"]),
    ("guess.service-grant", &["guess.inner-denial"]),
    ("guess.missing-reference", &["guess.not-found"]),
];

/// The rules that `name` turns off, unless no release has had that name.
pub(crate) fn rules_named(name: &str) -> Option<Vec<String>> {
    resolve(name, SUCCESSORS)
}

fn resolve(name: &str, successors: &[Successors]) -> Option<Vec<String>> {
    let mut rows = rule_tables().into_iter().flat_map(|(_, rows)| rows);
    let current = rows.any(|row| row.rule.name == name).then_some(name);
    let successors = successors.iter().find(|(former, _)| *former == name);
    let others = successors.map_or(&[][..], |(_, others)| others);
    let names = current.into_iter().chain(others.iter().copied());
    (current.is_some() || successors.is_some()).then(|| names.map(str::to_owned).collect())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_row_has_its_own_name_a_class_and_evidence() {
        let mut names = HashSet::new();
        for row in rule_tables().into_iter().flat_map(|(_, rows)| rows) {
            let name = row.rule.name;
            assert!(row.rule.class.is_some(), "{name} has no class");
            assert!(!row.evidence.is_empty(), "{name} has no evidence");
            assert!(names.insert(name.clone()), "{name} is taken");
        }
        for successor in SUCCESSORS.iter().flat_map(|(_, others)| *others) {
            assert!(names.contains(*successor), "{successor} is no rule");
        }
    }

    #[test]
    fn a_former_name_turns_off_the_rules_that_took_its_place() {
        let history: &[Successors] = &[
            ("renamed", &["azure.in-use"]),
            ("gcp.busy", &["gcp.aborted"]),
            ("retired", &[]),
        ];
        let named = |name| resolve(name, history).map(|it| it.join(" "));
        assert_eq!(named("renamed").unwrap(), "azure.in-use");
        assert_eq!(named("gcp.busy").unwrap(), "gcp.busy gcp.aborted");
        assert_eq!(named("retired").unwrap(), "");
        assert_eq!(named("misspelt"), None);
    }
}
