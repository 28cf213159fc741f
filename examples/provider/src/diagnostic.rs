//! What OpenTofu shows its user when something is wrong.

/// This is also the protocol's message of that name.
#[derive(Clone, PartialEq, prost::Message)]
pub struct Diagnostic {
    #[prost(int32, tag = "1")]
    severity: i32,
    #[prost(string, tag = "2")]
    summary: String,
    #[prost(string, tag = "3")]
    detail: String,
}

impl Diagnostic {
    pub fn error(summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            severity: 1,
            summary: summary.into(),
            detail: detail.into(),
        }
    }

    /// A warning does not fail the run, and does not taint a new resource.
    pub fn into_warning(self) -> Self {
        Self {
            severity: 2,
            ..self
        }
    }

    pub fn with_advice(self, advice: &str) -> Self {
        Self {
            detail: format!("{advice}\n\n{}", self.detail),
            ..self
        }
    }
}

impl From<cloud_settle::Error> for Diagnostic {
    fn from(error: cloud_settle::Error) -> Self {
        Self::error(error.summary(), error.detail())
    }
}

impl From<anyhow::Error> for Diagnostic {
    fn from(error: anyhow::Error) -> Self {
        Self::error(format!("{error:#}"), "")
    }
}
