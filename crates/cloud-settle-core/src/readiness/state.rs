//! Whether a resource or a job is ready, from all of its state fields.

use serde_json::Value;

use super::conditions;
use super::words::{WordKind, callers_meaning, parts, word_kind};
use crate::http::{ResourcePath, json, text};
use crate::model::{Meaning, Settings, StateField, Status};

/// How ready a resource is. Of two fields, the one that is later in this order decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ResourceState {
    Ready,
    /// It says `Created`, where some types rest and others pass through.
    PerhapsReady,
    /// It is stopped, paused or the like.
    AtRest,
    /// Its state is a word that we do not understand.
    UnknownWord,
    /// Its state is a number whose name we do not know.
    UnknownNumber,
    Running,
    Failed,
}

impl From<Meaning> for ResourceState {
    fn from(meaning: Meaning) -> Self {
        match meaning {
            Meaning::Succeeded => Self::Ready,
            Meaning::Running => Self::Running,
            Meaning::Failed => Self::Failed,
        }
    }
}

/// What a cloud knows about the states of one resource's type.
#[derive(Default)]
pub(crate) struct TypeInfo {
    /// Where the main state may be, likeliest first.
    pub(crate) fields: Vec<&'static str>,
    /// The numbers that stand for words in the main state.
    pub(crate) numbers: Vec<(u64, &'static str)>,
    /// What every word of the main state begins with, as `PREVIEW_` in `PREVIEW_SUCCEEDED`.
    pub(crate) prefix: &'static str,
    /// It runs to an end, so at rest it has failed.
    pub(crate) is_job: bool,
    /// `Running` is not ready.
    pub(crate) is_running_unfinished: bool,
    /// `Active` is not ready either.
    pub(crate) is_active_unfinished: bool,
    /// What `Created` means, if that is known.
    pub(crate) created: Option<Meaning>,
}

impl TypeInfo {
    /// The word that a number in the main state stands for.
    pub(crate) fn word_for(&self, number: &Value) -> Option<&'static str> {
        let mut known = self.numbers.iter();
        Some(known.find(|(it, _)| Some(*it) == number.as_u64())?.1)
    }
}

/// Words in which a resource is usable, but a job has yet to run.
const BEFORE_A_JOB_RUNS: [&str; 3] = ["assigned", "approved", "validated"];

/// Fields that name a past or a wished-for state, by the first word of their name.
const NOT_CURRENT: [&str; 9] = [
    "last",
    "latest",
    "previous",
    "prior",
    "desired",
    "requested",
    "target",
    "default",
    "initial",
];

/// Reads resources of one type.
pub(crate) struct Reader<'a> {
    pub(crate) settings: &'a Settings,
    pub(crate) built_in: &'a [StateField],
    pub(crate) path: ResourcePath<'a>,
    pub(crate) info: TypeInfo,
}

type StateAndWord = (ResourceState, Option<String>);

impl Reader<'_> {
    /// The main state decides unless it says ready. Other fields can then delay or overturn that.
    pub(crate) fn read(&self, resource: &Value) -> (ResourceState, Status) {
        let rows = self.rows();
        let has_row = |path: &str| rows.iter().any(|it| it.field.eq_ignore_ascii_case(path));
        let (main_field, main) = self.main_state(resource).unzip();
        let main = main.filter(|_| !main_field.is_some_and(has_row));
        let (mut readiness, mut word) = (self.info.fields.first())
            .and_then(|_| conditions::read(resource))
            .or(main)
            .unwrap_or((ResourceState::Ready, None));
        if !matches!(readiness, ResourceState::Running | ResourceState::Failed) {
            let by_rows = rows.iter().flat_map(|row| self.read_row(row, resource));
            let others = other_states(resource)
                .filter(|_| !self.info.fields.is_empty())
                .filter(|(path, _)| Some(&**path) != main_field && !has_row(path))
                .map(|(path, word)| (self.read_other(&path, word), Some(word.to_owned())));
            for (other, its_word) in by_rows.chain(others) {
                if other > readiness {
                    (readiness, word) = (other, its_word);
                }
            }
        }
        (readiness, Status::word(word.as_deref()))
    }

    /// The rows for this type. A caller's row replaces ours for the same field.
    fn rows(&self) -> Vec<&StateField> {
        let mut rows = Vec::<&StateField>::new();
        for row in self.settings.state_fields.iter().chain(self.built_in) {
            let applies = row.types.is_empty() || row.types.iter().any(|it| self.path.has_type(it));
            if applies
                && !rows
                    .iter()
                    .any(|it| it.field.eq_ignore_ascii_case(&row.field))
            {
                rows.push(row);
            }
        }
        rows
    }

    fn main_state(&self, resource: &Value) -> Option<(&'static str, StateAndWord)> {
        self.info.fields.iter().find_map(|field| {
            let word = match json::at(resource, field)? {
                Value::String(word) if !word.trim().is_empty() => word.trim(),
                number @ Value::Number(_) => match self.info.word_for(number) {
                    Some(word) => word,
                    None => {
                        let word = number.to_string();
                        let meaning = callers_meaning(&self.settings.words, &word);
                        let readiness = meaning.map_or(ResourceState::UnknownNumber, Into::into);
                        return Some((*field, (readiness, Some(word))));
                    }
                },
                _ => return None,
            };
            Some((*field, (self.read_main(field, word), Some(word.to_owned()))))
        })
    }

    fn read_main(&self, field: &str, word: &str) -> ResourceState {
        if let Some(meaning) = callers_meaning(&self.settings.words, word) {
            return meaning.into();
        }
        let is_job = self.info.is_job;
        // Provisioning is a job too, although a few types rest in `Active`.
        let is_provisioning_state = field.ends_with("provisioningState");
        let word = word.strip_prefix(self.info.prefix).unwrap_or(word);
        let is_any = |words: &[&str]| words.contains(&&*parts(word).concat());
        match word_kind(word) {
            WordKind::Usable if is_job && is_any(&BEFORE_A_JOB_RUNS) => ResourceState::Running,
            WordKind::Running | WordKind::NotStarted if is_provisioning_state => {
                ResourceState::Running
            }
            WordKind::NotStarted if is_job => ResourceState::Running,
            WordKind::Running if self.info.is_running_unfinished => ResourceState::Running,
            WordKind::Active if self.info.is_active_unfinished => ResourceState::Running,
            WordKind::Active if is_provisioning_state => ResourceState::PerhapsReady,
            WordKind::Created => self
                .info
                .created
                .map_or(ResourceState::PerhapsReady, Into::into),
            WordKind::Finished
            | WordKind::Usable
            | WordKind::Running
            | WordKind::Active
            | WordKind::NotStarted => ResourceState::Ready,
            WordKind::InProgress | WordKind::Waiting => ResourceState::Running,
            // Only the definition of a job can be disabled.
            WordKind::AtRest if is_job && !is_any(&["disabled"]) => ResourceState::Failed,
            WordKind::AtRest => ResourceState::AtRest,
            WordKind::Failed => ResourceState::Failed,
            WordKind::Unknown => ResourceState::UnknownWord,
        }
    }

    /// A second field counts only if it plainly says that work is under way or has failed.
    fn read_other(&self, path: &str, word: &str) -> ResourceState {
        // A job's own provisioning ends long before the job does.
        if self.info.is_job && self.info.fields.contains(&path) {
            return self.read_main(path, word);
        }
        let has_any = |words: &[&str]| parts(word).iter().any(|it| words.contains(&&**it));
        // A plain `status` is about the resource itself. Poor health there may pass.
        let says_failed = has_any(&["failed", "failure", "error", "errors"])
            || (self.info.fields.contains(&path) && !has_any(&["degraded", "unhealthy"]));
        match (callers_meaning(&self.settings.words, word), word_kind(word)) {
            (Some(Meaning::Succeeded), _) => ResourceState::Ready,
            (_, WordKind::InProgress) => ResourceState::Running,
            (_, WordKind::Failed) if says_failed => ResourceState::Failed,
            _ => ResourceState::Ready,
        }
    }

    fn read_row(&self, row: &StateField, resource: &Value) -> Vec<StateAndWord> {
        let read = |value: &Value| {
            let word = json::scalar(value).filter(|it| !it.is_empty() || value.is_object());
            // An object, such as an error, has no word, and only `*` matches it.
            let text = word.as_deref().or(value.is_object().then_some("{}"))?;
            let readiness = row
                .meaning(text)
                .map_or_else(|| self.read_main(&row.field, text), Into::into);
            Some((readiness, word))
        };
        json::all_at(resource, &row.field)
            .into_iter()
            .filter_map(read)
            .collect()
    }
}

/// The path and the word of each field whose name ends in `State`, `Status` or `Lifecycle`, at the
/// top of the resource or of its `properties`.
fn other_states(resource: &Value) -> impl Iterator<Item = (String, &str)> {
    let levels = [
        ("", Some(resource)),
        ("properties.", json::field(resource, "properties")),
    ];
    levels.into_iter().flat_map(|(prefix, level)| {
        let fields = level.and_then(Value::as_object).into_iter().flatten();
        fields.filter_map(move |(name, value)| {
            let words: Vec<_> = text::words(name).map(str::to_lowercase).collect();
            let is_state = matches!(&**words.last()?, "state" | "status" | "lifecycle");
            if !is_state || NOT_CURRENT.contains(&&**words.first()?) {
                return None;
            }
            let nested = ["state", "status"]
                .into_iter()
                .find_map(|key| Some((format!("{prefix}{name}.{key}"), json::text(value, key)?)));
            nested.or_else(|| Some((format!("{prefix}{name}"), value.as_str()?)))
        })
    })
}
