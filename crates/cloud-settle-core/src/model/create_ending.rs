//! The ways in which a create can end without a ready resource.

/// What a create that did not end well has left, as `Error::create_ending` gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CreateEnding {
    /// The resource existed already, and nothing was written. The error has the URL to import.
    Existed,
    /// There is no resource of this call's, so there is nothing to save.
    LeftNothing,
    /// The create failed, and left a resource. Save the error's URL as tainted.
    LeftResource,
    /// The create may still be running. Save the error's token, and its URL if it has one.
    Running,
    /// Not even a read could tell whether there is a resource of this call's.
    Unknown,
}
