//! Finding which item of one version of a list is which item of another, in linear time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use serde_json::Value;

use super::fields::{changed, name};
use crate::readiness::compare::{Shown, shows_value};

/// The most items that are tested against one, from among those that have a value in common with it.
const MAX_CANDIDATES: usize = 256;

/// For each item of the type's, where it is in the read. A set has them in another order.
pub(super) fn sources(read: &[Value], before: &[Value]) -> Vec<Option<usize>> {
    let mut pairs = Pairs::new(read, before);
    pairs.in_place(agrees);
    pairs.anywhere(scalars, agrees);
    pairs.in_place(|_, _| true);
    pairs.found
}

/// For each item after the edit, which one it was before, unless it is new.
pub(super) fn origins(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    let is_same_length = before.len() == after.len();
    let is_namesake = |a: &Value, b: &Value| name(a).is_some() && name(a) == name(b);
    let is_unnamed = |it: &Value| name(it).is_none();
    let is_renamed = |a: &Value, b: &Value| changed(a, b).count() == 1 && overlaps(a, b);
    let named_content = |item| Vec::from_iter(content(item).map(|it| (name(item), it)));

    let mut pairs = Pairs::new(before, after);
    pairs.in_place(|a, b| is_same_length && a == b);
    pairs.anywhere(|it| vec![it], |_, _| true);
    pairs.in_place(|a, b| is_namesake(a, b) && overlaps(a, b));
    pairs.anywhere(named_content, is_namesake);
    pairs.in_place(is_namesake);
    pairs.anywhere(|it| Vec::from_iter(name(it)), is_namesake);
    pairs.in_place(|a, b| is_same_length && ((is_unnamed(a) && is_unnamed(b)) || is_renamed(a, b)));
    pairs.anywhere(named_content, |_, _| true);

    // Items that the type cannot tell apart stay in their order.
    let mut taken = HashMap::<_, BTreeSet<_>>::new();
    for at in pairs.found.iter().flatten() {
        taken.entry(&before[*at]).or_default().insert(*at);
    }
    let in_order = |at: Option<usize>| taken.get_mut(&before[at?])?.pop_first();
    pairs.found.into_iter().map(in_order).collect()
}

/// Gives each item of `to` an index in `from`. Each pass pairs only what the earlier ones have left.
struct Pairs<'v> {
    from: &'v [Value],
    to: &'v [Value],
    found: Vec<Option<usize>>,
    free: BTreeSet<usize>,
}

impl<'v> Pairs<'v> {
    fn new(from: &'v [Value], to: &'v [Value]) -> Self {
        let (found, free) = (vec![None; to.len()], (0..from.len()).collect());
        Self {
            from,
            to,
            found,
            free,
        }
    }

    /// Pairs the items that have the same index and pass `test`.
    fn in_place(&mut self, test: impl Fn(&Value, &Value) -> bool) {
        for (at, (from, to)) in self.from.iter().zip(self.to).enumerate() {
            if self.found[at].is_none() && self.free.contains(&at) && test(from, to) {
                self.found[at] = self.free.take(&at);
            }
        }
    }

    /// Pairs the items that have a key in common and pass `test`. The rarest key is tried first.
    fn anywhere<K: Hash + Eq>(
        &mut self,
        keys: impl Fn(&'v Value) -> Vec<K>,
        test: impl Fn(&Value, &Value) -> bool,
    ) {
        let mut index = HashMap::<K, BTreeSet<usize>>::new();
        for at in &self.free {
            for key in keys(&self.from[*at]) {
                index.entry(key).or_default().insert(*at);
            }
        }
        for (item, found) in self
            .to
            .iter()
            .zip(&mut self.found)
            .filter(|it| it.1.is_none())
        {
            let mut sharing = Vec::from_iter(keys(item).iter().filter_map(|it| index.get(it)));
            sharing.sort_by_key(|it| it.len());
            let mut candidates = sharing.into_iter().flatten().copied().take(MAX_CANDIDATES);
            let Some(at) = candidates.find(|at| test(&self.from[*at], item)) else {
                continue;
            };
            *found = self.free.take(&at);
            for key in keys(&self.from[at]) {
                index.entry(key).or_default().remove(&at);
            }
        }
    }
}

/// Whether no field that both have differs.
fn agrees(read: &Value, kept: &Value) -> bool {
    match (read, kept) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().all(|(name, it)| agrees(&read[name], it))
        }
        (Value::Null, _) | (_, Value::Null) => true,
        (Value::Array(_), Value::Array(_)) => shows_value(kept, read) != Shown::Differs,
        _ => read == kept,
    }
}

/// Whether two items have a value in common besides their name.
fn overlaps(a: &Value, b: &Value) -> bool {
    let values = HashSet::<_>::from_iter(content(a));
    content(b).any(|it| values.contains(&it))
}

/// An item's scalars other than its name.
fn content(item: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let own = name(item);
    (scalars(item).into_iter())
        .filter(move |(field, it)| it.as_str().is_none_or(|it| own != Some((field, it))))
}

/// Each scalar in an item, with the name of the field that holds it or holds its list.
fn scalars(item: &Value) -> Vec<(&str, &Value)> {
    let (mut found, mut open) = (Vec::new(), vec![("", item)]);
    while let Some((field, value)) = open.pop() {
        match value {
            Value::Object(fields) => open.extend(fields.iter().map(|(name, it)| (&**name, it))),
            Value::Array(items) => open.extend(items.iter().map(|it| (field, it))),
            Value::Null => {}
            _ => found.push((field, value)),
        }
    }
    found
}
