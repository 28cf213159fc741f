//! The settings that every fake shares.

use std::collections::HashSet;

#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub(crate) scrambles_errors: bool,
    pub(crate) page_size: Option<usize>,
    /// The actions that the user has allowed although no fake models them, in lower case.
    pub(crate) allowed_actions: HashSet<String>,
}

impl Settings {
    /// Checks that an action which no fake models may be accepted, and change nothing.
    pub(crate) fn check_unmodelled_action(&self, action: &str) -> Result<(), String> {
        if self.allowed_actions.contains(&action.to_lowercase()) {
            return Ok(());
        }
        Err(format!(
            "the action {action:?} is not modelled; `allow_action` makes it one that changes nothing"
        ))
    }

    /// How many items a page has, given the size that the client asked for.
    pub(crate) fn items_per_page(&self, requested: Option<String>) -> usize {
        let requested = requested.and_then(|size| size.parse().ok());
        let requested = requested.filter(|&size| size > 0);
        (requested.unwrap_or(usize::MAX)).min(self.page_size.unwrap_or(usize::MAX))
    }
}
