//! Resource Manager's methods, as Microsoft's Python SDKs give them.
//!
//! Each line of `methods.txt` has a path from the provider onwards, in lower case and with `*` for
//! a name. Then come its HTTP methods, `slow-METHOD` for each that is long-running, and `201` if a
//! PUT can answer with that. A provider that is not in the table is taken to be long-running in all.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::id::Id;

static ROWS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("methods.txt").lines();
    lines.filter_map(|line| line.split_once(' ')).collect()
});

#[derive(Clone, Copy)]
pub(super) struct SdkPath {
    words: &'static str,
    /// Whether the path ends with a fixed name, as `config/web` does.
    has_fixed_name: bool,
}

impl SdkPath {
    /// The row of a resource, or of the action or the collection after it.
    pub(super) fn of(id: &Id) -> Option<Self> {
        let mut path = id.path_from_provider();
        let last = path.len().checked_sub(1)?;
        let find = |path: &[String], has_fixed_name| {
            let words = ROWS.get(&*path.join("/"))?;
            Some(Self {
                words,
                has_fixed_name,
            })
        };
        (2..last)
            .step_by(2)
            .for_each(|name| path[name] = "*".to_owned());
        if id.tail().is_some() {
            return find(&path, false);
        }
        find(&path, true).or_else(|| {
            path[last] = "*".to_owned();
            find(&path, false).or_else(|| {
                // In a DNS zone, the collection is a record's type.
                path[last.saturating_sub(1)] = "*".to_owned();
                find(&path, false)
            })
        })
    }

    pub(super) fn has(self, word: &str) -> bool {
        self.words
            .split(' ')
            .any(|it| it.eq_ignore_ascii_case(word))
    }

    pub(super) fn answers_at_once(self, method: &str) -> bool {
        self.has(method) && !self.has(&format!("slow-{method}"))
    }
}

/// Whether this is a child that exists as soon as its parent does, as `blobServices/default` is.
pub(super) fn is_singleton(id: &Id) -> bool {
    let has_usual_name = matches!(&*id.name().to_lowercase(), "default" | "current");
    id.kind().matches('/').count() > 1
        && SdkPath::of(id)
            .is_some_and(|row| !row.has("delete") && (row.has_fixed_name || has_usual_name))
}

/// Whether a level of an id is a resource that someone has to create before its children.
pub(super) fn must_be_created(level: &Id) -> bool {
    /// These are levels in the ids of other resources, and need nothing of their own.
    const NOT_RESOURCES: [&str; 3] = ["backupfabrics", "locations", "protectioncontainers"];
    let word = level.kind().rsplit('/').next().unwrap_or_default();
    !NOT_RESOURCES.contains(&&*word.to_lowercase())
        && !is_singleton(level)
        && SdkPath::of(level).is_none_or(|row| row.has("put") || row.has("delete"))
}
