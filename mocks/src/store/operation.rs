//! A write that is planned, running or finished.

use std::sync::Arc;
use std::time::Duration;

use super::resource::{Document, Key, Leftover, OperationId, Power, Resource};
use crate::error::CloudError;
use crate::timing::Timing;

#[derive(Clone, Debug)]
pub(crate) enum Change {
    Create {
        document: Arc<Document>,
        /// What is left if the create fails.
        leftover: Leftover,
    },
    /// Replaces the document. It also restores a soft-deleted resource.
    Update(Arc<Document>),
    /// An action, which leaves the document as it is and may set the power state.
    Act(Option<Power>),
    /// With `retain`, a soft delete. Without, it also purges a soft-deleted resource.
    Delete { retain: Option<Duration> },
}

impl Change {
    pub(crate) fn update(document: impl Into<Document>) -> Self {
        Self::Update(Arc::new(document.into()))
    }

    /// An update if the resource exists, and otherwise a create.
    pub(crate) fn put(document: Document, exists: bool, leftover: Leftover) -> Self {
        if exists {
            return Self::update(document);
        }
        Self::Create {
            document: Arc::new(document),
            leftover,
        }
    }

    pub(crate) fn document(&self) -> Option<&Arc<Document>> {
        match self {
            Self::Create { document, .. } | Self::Update(document) => Some(document),
            Self::Act(_) | Self::Delete { .. } => None,
        }
    }
}

/// A change to one resource.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) key: Key,
    pub(crate) name: Arc<str>,
    pub(crate) change: Change,
}

/// The changes that one write makes, all of which begin and end together.
#[derive(Clone, Debug)]
pub(crate) struct Steps {
    pub(crate) target: Step,
    /// Changes to the children that the write lists inline, such as a network's subnets.
    pub(crate) children: Vec<Step>,
}

impl Steps {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &Step> {
        [&self.target].into_iter().chain(&self.children)
    }
}

impl From<Step> for Steps {
    fn from(target: Step) -> Self {
        Self {
            target,
            children: Vec::new(),
        }
    }
}

/// A write that a fake is willing to accept.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(crate) steps: Steps,
    /// The key under which the fake looks for operations that block each other.
    pub(crate) scope: Key,
    /// The cloud's name for the type of operation, such as `CREATE_NODE_POOL`.
    pub(crate) label: String,
    pub(crate) timing: Timing,
    /// The error that the operation will end with.
    pub(crate) failure: Option<CloudError>,
    /// Whether an update is stored even if its operation fails.
    pub(crate) keeps_failed_edit: bool,
}

impl Plan {
    /// A plan that succeeds, has no label, and blocks only writes to its own target.
    pub(crate) fn new(steps: impl Into<Steps>, timing: Timing) -> Self {
        let steps = steps.into();
        Self {
            scope: steps.target.key.clone(),
            steps,
            label: String::new(),
            timing,
            failure: None,
            keeps_failed_edit: false,
        }
    }

    /// Sets what is left if the write is a create, and fails.
    pub(crate) fn leave(&mut self, chosen: Leftover) {
        if let Change::Create { leftover, .. } = &mut self.steps.target.change {
            *leftover = chosen;
        }
    }
}

#[derive(Debug)]
pub(crate) struct Operation {
    pub(crate) id: OperationId,
    pub(crate) plan: Plan,
    pub(crate) started: Duration,
    pub(crate) ended: Option<Duration>,
    /// The target as this operation left it. A later operation may have changed it since.
    pub(crate) resource: Resource,
}

impl Operation {
    pub(crate) fn target(&self) -> &Step {
        &self.plan.steps.target
    }

    /// The error, once the operation has ended with one.
    pub(crate) fn error(&self) -> Option<&CloudError> {
        self.ended.and(self.plan.failure.as_ref())
    }

    pub(crate) fn deletes(&self) -> bool {
        matches!(self.target().change, Change::Delete { .. })
    }
}
