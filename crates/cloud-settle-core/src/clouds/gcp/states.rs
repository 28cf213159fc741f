//! Google's fields and words for the state of a resource.

use serde_json::Value;

use crate::catalogue;
use crate::http::ResourcePath;
use crate::model::{Meaning, StateField};
use crate::readiness::TypeInfo;
use crate::readiness::words::{WordKind, parts, word_kind};

/// Where the APIs put a resource's state.
const FIELDS: [&str; 12] = [
    "state",
    "state.code",
    "state.state",
    "lifecycleState",
    "lifecycleState.state",
    "status",
    "status.state",
    "currentState",
    "terminalCondition.state",
    "resourceState.state",
    "operationalState.state",
    "rolloutState",
];

/// For a type that the table lacks, `RUNNING` means ready only in a collection that ends so.
#[rustfmt::skip]
const MACHINES: [&str; 14] = [
    "instances", "clusters", "pools", "nodes", "environments", "runtimes", "workstations", "gateways",
    "streams", "queues", "connectors", "servers", "services", "machines",
];

/// A row of the catalogue: a type's state field, and its words.
struct Enum {
    field: &'static str,
    words: &'static str,
}

pub(super) fn describe(path: ResourcePath<'_>, resource: &Value) -> TypeInfo {
    // The `status` of a health record is the user's own.
    if path.path.contains("/fhir/") {
        return TypeInfo::default();
    }
    let collection = path.collection();
    // The API's name is a label of the host, or on a shared host the first segment of the path.
    let names = (path.host.split(['.', '-'])).chain(path.segments_back().last());
    let rows = names.flat_map(catalogue::states);
    let mut candidates = rows
        .filter(|it| it[0] == collection)
        .map(|[_, field, words]| Enum { field, words });
    let has_field = |it: &Enum| {
        resource
            .get(it.field.split('.').next().unwrap_or_default())
            .is_some()
    };
    let mut info = candidates
        .find(has_field)
        .map_or_else(|| guess(collection), |it| it.describe());
    info.fields.extend(FIELDS);
    // A streaming Dataflow job never ends by itself.
    info.is_running_unfinished &= resource["type"] != "JOB_TYPE_STREAMING";
    info
}

fn guess(collection: &str) -> TypeInfo {
    let collection = collection.to_ascii_lowercase();
    TypeInfo {
        is_job: is_job_like(&collection),
        is_running_unfinished: !MACHINES.iter().any(|it| collection.ends_with(it)),
        created: Some(Meaning::Succeeded),
        ..TypeInfo::default()
    }
}

fn is_job_like(collection: &str) -> bool {
    ["jobs", "runs", "executions", "builds", "batches", "tasks"]
        .iter()
        .any(|it| collection.ends_with(it))
}

impl Enum {
    /// The first part of the words, if there are several and they all share it.
    fn prefix(&self) -> &'static str {
        let first = self.words.split_inclusive('_').next().unwrap_or_default();
        let mut words = self.words.split(' ');
        let is_shared = self.words.contains(' ') && words.all(|it| it.starts_with(first));
        if is_shared { first } else { "" }
    }

    /// What a word means depends on the others: `RUNNING` is not ready where `DONE` can follow.
    fn describe(&self) -> TypeInfo {
        let entries = self
            .words
            .split(' ')
            .map(|it| it.split_once('=').unwrap_or((it, "")));
        let prefix = self.prefix();
        let words = || {
            entries
                .clone()
                .filter_map(|(it, _)| it.strip_prefix(prefix))
        };
        let has = |wanted| words().any(|word| word_kind(word) == wanted);
        let has_word = |wanted| words().any(|word| parts(word) == [wanted]);
        let is_job = has(WordKind::Finished)
            && !(has(WordKind::Active) && !has_word("succeeded") && !has(WordKind::Running));
        let has_plainer =
            is_job || has(WordKind::Active) || has(WordKind::Running) || has_word("ready");
        let numbered = entries
            .clone()
            .filter_map(|(word, it)| Some((it.parse().ok()?, word)));
        TypeInfo {
            fields: vec![self.field],
            numbers: numbered.collect(),
            prefix,
            is_job,
            is_running_unfinished: is_job || has_word("ready"),
            is_active_unfinished: has_word("succeeded") && !has(WordKind::Running),
            created: Some(if has_plainer && !has_word("finalized") {
                Meaning::Running
            } else {
                Meaning::Succeeded
            }),
        }
    }
}

/// States that the general rules cannot find.
pub(super) fn fields() -> Vec<StateField> {
    vec![
        // A BigQuery job is `DONE` whether it worked or not.
        StateField::new("status.errorResult").failed(["*"]),
        StateField::new("jobComplete").ready(["true"]),
        // A managed instance group's operation ends before its instances have been made.
        StateField::new("status.isStable")
            .when_type(["instanceGroupManagers"])
            .ready(["true"]),
        // A managed certificate is issued long after its operation has ended.
        StateField::new("managed.status").when_type(["sslCertificates"]),
        StateField::new("managed.state").when_type(["certificates"]),
    ]
}
