//! A stored resource.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::CloudError;

/// The one spelling of a resource's name. A child's key is its parent's, then `/`, then more.
pub(crate) type Key = String;
pub(crate) type OperationId = usize;

/// The true state of a resource at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum State {
    /// It never existed, or is deleted for good.
    Absent,
    /// Its creation is running.
    Creating,
    /// It exists, and nothing is running on it.
    Live,
    /// An update, an action or a recovery is running.
    Updating,
    /// Its deletion or its purge is running.
    Deleting,
    /// It is deleted, but retained until it is purged.
    SoftDeleted,
    /// Its creation failed and left it behind, holding its name.
    Broken,
}

/// What a failed create leaves behind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Leftover {
    /// A [`Broken`](State::Broken) resource, which holds its name until it is deleted.
    Broken,
    /// Nothing: the resource is [`Absent`](State::Absent).
    Nothing,
}

/// A virtual machine's power state. Other resources stay `Running`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Power {
    Running,
    Stopped,
    Deallocated,
}

/// A place where one resource's JSON names another resource.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    /// The key of the resource that has to exist.
    pub(crate) target: Key,
    /// The target as error messages spell it.
    pub(crate) name: String,
    /// The part of the referring resource that has the reference, as error messages spell it.
    pub(crate) source: String,
}

/// A resource's JSON, with what its fake has worked out from it.
#[derive(Debug, Default)]
pub(crate) struct Document {
    pub(crate) json: Value,
    pub(crate) references: Vec<Reference>,
    /// The parent whose JSON shows this resource inline. Its version changes when this one's does.
    pub(crate) inline_in: Option<Key>,
    /// If set, deleting a parent soft-deletes this resource for so long instead of removing it.
    pub(crate) retained_for: Option<Duration>,
}

impl From<Value> for Document {
    fn from(json: Value) -> Self {
        Self {
            json,
            ..Self::default()
        }
    }
}

/// When a resource was soft-deleted, and when it will be purged.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Retention {
    pub(crate) deleted: Duration,
    pub(crate) purge: Duration,
}

/// The operation that is running on a resource.
#[derive(Clone, Debug)]
pub(crate) struct Running {
    pub(crate) id: OperationId,
    /// The state to return to if the operation fails.
    pub(super) state_before: State,
    /// What an update will store when it ends.
    pub(crate) pending: Option<Arc<Document>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Resource {
    /// The ARM id or GCP relative name, as first spelt.
    pub(crate) name: Arc<str>,
    pub(crate) document: Arc<Document>,
    pub(crate) state: State,
    pub(crate) power: Power,
    /// Changes with the document. No number is used twice, even after a delete and a new create.
    pub(crate) version: u64,
    /// The version that it was created with, which tells it from others that have had its name.
    pub(crate) incarnation: u64,
    /// How many documents it has had.
    pub(crate) revision: u64,
    /// When its create was accepted.
    pub(crate) created: SystemTime,
    /// When its document last changed.
    pub(crate) modified: SystemTime,
    pub(crate) running: Option<Running>,
    /// The error of the last operation, if it failed.
    pub(crate) failure: Option<Arc<CloudError>>,
    pub(crate) retention: Option<Retention>,
}

impl Resource {
    pub(super) fn new(
        name: Arc<str>,
        document: Arc<Document>,
        version: u64,
        at: SystemTime,
    ) -> Self {
        Self {
            name,
            document,
            state: State::Live,
            power: Power::Running,
            version,
            incarnation: version,
            revision: 1,
            created: at,
            modified: at,
            running: None,
            failure: None,
            retention: None,
        }
    }

    /// This resource, with the document of `newer`.
    pub(super) fn revised(self, newer: Self) -> Self {
        Self {
            document: newer.document,
            version: newer.version,
            revision: self.revision + 1,
            modified: newer.modified,
            ..self
        }
    }

    /// This resource, live and with nothing running.
    pub(super) fn at_rest(self) -> Self {
        Self {
            state: State::Live,
            running: None,
            failure: None,
            retention: None,
            ..self
        }
    }

    pub(crate) fn json(&self) -> &Value {
        &self.document.json
    }

    /// The JSON that a running update will store, or else the stored JSON.
    pub(crate) fn pending_json(&self) -> &Value {
        &self.pending().unwrap_or(&self.document).json
    }

    /// The last segment of the name.
    pub(crate) fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or_default()
    }

    /// What the resource refers to now, and what it will once a running update has ended.
    pub(crate) fn references(&self) -> impl Iterator<Item = &Reference> {
        let documents = [Some(&self.document), self.pending()];
        documents
            .into_iter()
            .flatten()
            .flat_map(|it| &it.references)
    }

    fn pending(&self) -> Option<&Arc<Document>> {
        self.running.as_ref()?.pending.as_ref()
    }
}
