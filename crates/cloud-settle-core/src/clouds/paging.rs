//! What is known of a list's pages before the first is read.

use crate::http::Place;

/// The default knows nothing, so that the pages are read by their shape alone.
#[derive(Clone, Debug, Default)]
pub(crate) struct Paging {
    /// The field that has the items.
    pub(crate) items: Option<String>,
    /// The fields that have other lists.
    pub(crate) other_lists: Vec<&'static str>,
    /// The field that has the next page's token, and where the request takes that, if it does.
    pub(crate) token: Option<(&'static str, Option<Place>)>,
    /// The most items that a page has, where nothing says whether there are more.
    pub(crate) limit: Option<usize>,
    /// A link to the next page takes a POST.
    pub(crate) posts_to_links: bool,
    /// Values to put in the first request, so that its pages are not cut short.
    pub(crate) additions: Vec<(Place, String)>,
}
