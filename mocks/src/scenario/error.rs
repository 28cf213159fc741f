//! A mistake in a scenario file.

use std::fmt;
use std::path::{Path, PathBuf};

/// Why a scenario could not be read, and where the mistake is.
#[derive(Clone, Debug)]
pub struct ScenarioError {
    pub(super) file: Option<PathBuf>,
    pub(super) line: Option<usize>,
    pub(super) key: Option<String>,
    pub(super) message: String,
}

impl ScenarioError {
    pub(super) fn in_file(file: &Path, message: impl fmt::Display) -> Self {
        Self {
            file: Some(file.to_owned()),
            line: None,
            key: None,
            message: message.to_string(),
        }
    }

    /// The file, unless the scenario was parsed from a string.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The line, counted from 1, unless the file could not be read at all.
    pub fn line(&self) -> Option<usize> {
        self.line
    }

    /// The path to the key at fault, such as `routes[0].replies[1].status`.
    pub fn key(&self) -> Option<&str> {
        self.key.as_deref()
    }
}

impl fmt::Display for ScenarioError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{}:{line}: ", file.display())?,
            (Some(file), None) => write!(f, "{}: ", file.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        if let Some(key) = &self.key {
            write!(f, "{key}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ScenarioError {}
