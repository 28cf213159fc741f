//! Finding which item of one version of a list is which item of another, in linear time.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use serde_json::Value;

use super::fields::{changed, name};

/// The most items that one item is compared with.
const MAX_CANDIDATES: usize = 256;

/// For each item of the caller's type, where it is in the read. A set has them in another order.
pub(super) fn sources(read: &[Value], before: &[Value]) -> Vec<Option<usize>> {
    let mut pairs = Pairs::new(read, before);
    pairs.by_likeness(scalars);
    pairs.in_place(|_, _| true);
    pairs.found
}

/// For each item after the edit, which one it was before, unless it is new.
pub(super) fn origins(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    let mut pairs = Pairs::new(before, after);
    pairs.by_likeness(|item| vec![item]);
    pairs.by_likeness(|item| Vec::from_iter(scalars(item).into_iter().map(|it| (name(item), it))));
    if before.len() == after.len() {
        let is_renamed = |a: &Value, b: &Value| changed(a, b).count() == 1 && scalars(a).len() > 1;
        pairs.in_place(|a, b| name(a).or(name(b)).is_none() || is_renamed(a, b));
    }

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

/// For each key, the indices of the free items that have it.
type Index<K> = HashMap<K, BTreeSet<usize>>;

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
            if self.found[at].is_none() && test(from, to) {
                self.found[at] = self.free.take(&at);
            }
        }
    }

    /// Pairs the items that have keys in common. Those that have the most go first.
    fn by_likeness<K: Hash + Eq>(&mut self, keys: impl Fn(&'v Value) -> Vec<K>) {
        let mut index = Index::new();
        for at in &self.free {
            for key in keys(&self.from[*at]) {
                index.entry(key).or_default().insert(*at);
            }
        }
        let best =
            |index: &Index<K>, place: usize| best_match(index, &keys(&self.to[place]), place);
        let mut open = Vec::from_iter((0..self.to.len()).filter(|it| self.found[*it].is_none()));
        open.sort_by_cached_key(|place| Reverse(best(&index, *place).map(|it| it.0)));
        for place in open {
            if let Some((_, at)) = best(&index, place) {
                self.found[place] = self.free.take(&at);
                for key in keys(&self.from[at]) {
                    index.entry(key).or_default().remove(&at);
                }
            }
        }
    }
}

/// The item that has the most of `keys`, with its rank. In a tie, the item at `place` wins, and else
/// the first. In a long list, only the items with the rarest keys are looked at.
fn best_match<K: Hash + Eq>(
    index: &Index<K>,
    keys: &[K],
    place: usize,
) -> Option<((usize, bool), usize)> {
    let mut sets = Vec::from_iter(
        keys.iter()
            .filter_map(|it| index.get(it))
            .filter(|it| !it.is_empty()),
    );
    sets.sort_by_key(|it| it.len());
    let rare = sets
        .iter()
        .skip(1)
        .take_while(|it| it.len() <= MAX_CANDIDATES);
    let candidates = sets
        .first()
        .into_iter()
        .chain(rare)
        .copied()
        .flatten()
        .copied();
    let candidates = BTreeSet::from_iter(candidates.take(MAX_CANDIDATES).chain([place]));
    let rank = |at: usize| {
        (
            sets.iter().filter(|it| it.contains(&at)).count(),
            at == place,
        )
    };
    let ranked = candidates.into_iter().map(|at| (rank(at), at));
    ranked
        .filter(|((shared, _), _)| *shared > 0)
        .max_by_key(|(rank, at)| (*rank, Reverse(*at)))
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
