//! Carrying an edit of the caller's type over to the JSON that the type was read from.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::fields::{self, changed};

/// Makes in `read` the changes that lead from `before` to `after`.
///
/// `before` is what the caller's type has kept of `read`, so whatever the type does not know is
/// left as it is, in the items of lists too.
pub fn keep_unknown(read: &Value, before: &Value, after: &Value) -> Value {
    match (read, before, after) {
        _ if before == after => read.clone(),
        _ if before == read => after.clone(),
        (Value::Object(fields), Value::Object(_), Value::Object(_)) => {
            let mut fields = fields.clone();
            for name in changed(before, after) {
                match keep_unknown(&read[name], &before[name], &after[name]) {
                    Value::Null => fields.remove(name),
                    value => fields.insert(name.to_owned(), value),
                };
            }
            fields.into()
        }
        (Value::Array(read), Value::Array(before), Value::Array(after))
            if read.iter().any(Value::is_object) =>
        {
            let (sources, origins) = (sources(read, before), origins(before, after));
            let merge = |(item, origin): (&Value, Option<usize>)| {
                let known =
                    origin.and_then(|at| Some((read.get((*sources.get(at)?)?)?, before.get(at)?)));
                known.map_or_else(
                    || item.clone(),
                    |(read, before)| keep_unknown(read, before, item),
                )
            };
            after.iter().zip(origins).map(merge).collect()
        }
        _ => after.clone(),
    }
}

/// A way to tell that two items go together.
enum PairTest<'a> {
    Equal,
    /// They have the same index, and pass this.
    InPlace(&'a dyn Fn(&Value, &Value) -> bool),
    /// They pass this, and have the same name if the item that is looked for has one.
    Anywhere(&'a dyn Fn(&Value, &Value) -> bool),
}

/// For each item of the type's, where it is in the read. A set has them in another order.
fn sources(read: &[Value], before: &[Value]) -> Vec<Option<usize>> {
    let tests = [
        PairTest::InPlace(&agrees),
        PairTest::Anywhere(&agrees),
        PairTest::InPlace(&|_, _| true),
    ];
    pair(read, before, &tests)
}

/// For each item after the edit, which one it was before, unless it is new.
fn origins(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    let is_same_length = before.len() == after.len();
    let is_namesake =
        |a: &Value, b: &Value| fields::name(a).is_some() && fields::name(a) == fields::name(b);
    let are_unnamed = |a: &Value, b: &Value| fields::name(a).or(fields::name(b)).is_none();
    let is_renamed = |a: &Value, b: &Value| changed(a, b).count() == 1 && overlaps(a, b);
    let mut found = pair(
        before,
        after,
        &[
            PairTest::InPlace(&|a, b| is_same_length && a == b),
            PairTest::Equal,
            PairTest::InPlace(&|a, b| is_namesake(a, b) && overlaps(a, b)),
            PairTest::Anywhere(&|a, b| is_namesake(a, b) && overlaps(a, b)),
            PairTest::InPlace(&is_namesake),
            PairTest::Anywhere(&is_namesake),
            PairTest::InPlace(&|a, b| is_same_length && (are_unnamed(a, b) || is_renamed(a, b))),
            PairTest::Anywhere(&|a, b| are_unnamed(a, b) && overlaps(a, b)),
        ],
    );
    // Items that the type cannot tell apart stay in their order.
    let mut taken = by_value(before, found.iter().flatten().copied());
    for origin in found.iter_mut() {
        *origin = origin.and_then(|at| taken.get_mut(&before[at])?.pop_first());
    }
    found
}

/// Gives each item of `to` an index in `from`, by the first of the tests that finds one free.
fn pair(from: &[Value], to: &[Value], tests: &[PairTest<'_>]) -> Vec<Option<usize>> {
    let (mut found, mut free) = (vec![None; to.len()], BTreeSet::from_iter(0..from.len()));
    let mut namesakes = HashMap::<_, Vec<_>>::new();
    for (index, item) in from.iter().enumerate() {
        namesakes.entry(fields::name(item)).or_default().push(index);
    }
    for test in tests {
        let mut equal = by_value(
            from,
            free.iter()
                .copied()
                .filter(|_| matches!(test, PairTest::Equal)),
        );
        let unpaired = to.iter().zip(&mut found).enumerate();
        for (index, (item, slot)) in unpaired.filter(|(_, (_, slot))| slot.is_none()) {
            *slot = match test {
                PairTest::Equal => equal.get_mut(item).and_then(BTreeSet::pop_first),
                PairTest::InPlace(test) => free
                    .get(&index)
                    .copied()
                    .filter(|at| test(&from[*at], item)),
                PairTest::Anywhere(test) if fields::name(item).is_some() => {
                    let mut found = namesakes
                        .get(&fields::name(item))
                        .into_iter()
                        .flatten()
                        .copied();
                    found.find(|at| free.contains(at) && test(&from[*at], item))
                }
                PairTest::Anywhere(test) => free.iter().copied().find(|at| test(&from[*at], item)),
            };
            if let Some(at) = slot {
                free.remove(at);
            }
        }
    }
    found
}

fn by_value(
    items: &[Value],
    indices: impl Iterator<Item = usize>,
) -> HashMap<&Value, BTreeSet<usize>> {
    let mut groups = HashMap::<_, BTreeSet<_>>::new();
    for index in indices {
        groups.entry(&items[index]).or_default().insert(index);
    }
    groups
}

/// Whether no field that both have differs.
fn agrees(read: &Value, kept: &Value) -> bool {
    match (read, kept) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, it)| agrees(&read[name], it))
        }
        (Value::Null, _) | (_, Value::Null) | (Value::Array(_), Value::Array(_)) => true,
        _ => read == kept,
    }
}

/// Whether two items have a value in common besides their name, in a field or in one of its lists.
fn overlaps(a: &Value, b: &Value) -> bool {
    let naming = fields::name(a).map(|(field, _)| field);
    let mut fields = a.as_object().into_iter().flatten();
    fields.any(|(name, value)| match (value, &b[name]) {
        (Value::Array(a), Value::Array(b)) => a.iter().any(|it| b.contains(it)),
        (a, b) => !a.is_null() && a == b && naming != Some(name),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::keep_unknown;

    #[test]
    #[rustfmt::skip]
    fn an_item_keeps_its_own_unknown_fields_and_gets_no_others() {
        let read = json!([{"name": "a", "n": 1, "x": "A"}, {"name": "b", "n": 1, "x": "B"}]);
        let before = json!([{"name": "a", "n": 1}, {"name": "b", "n": 1}]);
        let cases = [
            (json!([{"name": "b", "n": 2}]), json!([{"name": "b", "n": 2, "x": "B"}])),
            (json!([{"name": "c", "n": 3}, {"name": "a", "n": 1}]), json!([{"name": "c", "n": 3}, read[0]])),
            (json!([{"name": "c", "n": 3}, {"name": "b", "n": 1}]), json!([{"name": "c", "n": 3}, read[1]])),
            (json!([{"name": "z", "n": 1}, {"name": "b", "n": 1}]), json!([{"name": "z", "n": 1, "x": "A"}, read[1]])),
        ];
        for (after, expected) in cases {
            assert_eq!(keep_unknown(&read, &before, &after), expected);
        }
    }

    #[test]
    #[rustfmt::skip]
    fn a_condition_stays_with_its_own_binding() {
        let plain = |members: &[&str]| json!({"role": "r", "members": members});
        let conditional = |members: &[&str]| json!({"role": "r", "members": members, "condition": 1});

        // A member is removed everywhere, and the binding that is left empty with it.
        let (read, before) = (json!([plain(&["a"]), conditional(&["a", "b"])]), json!([plain(&["a"]), plain(&["a", "b"])]));
        assert_eq!(keep_unknown(&read, &before, &json!([plain(&["b"])])), json!([conditional(&["b"])]));

        // The first of two that look the same is edited, and a third is added.
        let (read, before) = (json!([conditional(&["a"]), plain(&["a"])]), json!([plain(&["a"]), plain(&["a"])]));
        let after = json!([plain(&["a", "b"]), plain(&["a"]), plain(&["c"])]);
        assert_eq!(keep_unknown(&read, &before, &after), json!([conditional(&["a", "b"]), plain(&["a"]), plain(&["c"])]));
    }

    #[test]
    fn the_items_of_a_set_are_matched_by_content() {
        let read = json!([{"name": "b", "x": "B"}, {"name": "a", "x": "A"}]);
        let (before, after) = (
            json!([{"name": "a"}, {"name": "b"}]),
            json!([{"name": "a"}]),
        );
        assert_eq!(keep_unknown(&read, &before, &after), json!([read[1]]));
    }
}
