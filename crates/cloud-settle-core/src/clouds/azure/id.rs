//! The parts of a Resource Manager URL: `/subscriptions/{id}/…/providers/{namespace}/{type}/{name}…`.

use crate::http::Call;

/// A URL's path or a resource's id, in which types and names alternate. An action or a collection may follow them.
#[derive(Clone, Copy)]
pub(crate) struct ArmPath<'a>(pub(crate) &'a str);

impl<'a> ArmPath<'a> {
    pub(crate) fn of(call: &Call<'a>) -> Self {
        Self(call.url.path())
    }

    fn segments(self) -> impl Iterator<Item = &'a str> {
        self.0.split('/').filter(|it| !it.is_empty())
    }

    /// Each type, with its name if it has one. The name after `providers` is a namespace.
    fn pairs(self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let mut segments = self.segments();
        std::iter::from_fn(move || Some((segments.next()?, segments.next())))
    }

    fn name_in(self, kind: &str) -> Option<&'a str> {
        self.pairs().find(|it| it.0.eq_ignore_ascii_case(kind))?.1
    }

    /// There is none in the URL of something that belongs to the tenant.
    pub(crate) fn subscription(self) -> Option<&'a str> {
        let (root, id) = self.pairs().next()?;
        id.filter(|_| root.eq_ignore_ascii_case("subscriptions"))
    }

    pub(crate) fn group(self) -> Option<&'a str> {
        self.name_in("resourceGroups")
    }

    /// The provider, as in `Microsoft.Network`.
    pub(crate) fn namespace(self) -> Option<&'a str> {
        self.name_in("providers")
    }

    pub(crate) fn location(self) -> Option<&'a str> {
        self.name_in("locations")
    }

    /// The segments through the top-level resource: `…/providers/{namespace}/{type}/{name}`.
    pub(super) fn parent(self) -> Option<impl Iterator<Item = &'a str>> {
        let length = 2 * self.pairs().position(|it| is_providers(it.0))? + 4;
        self.segments().nth(length - 1)?;
        Some(self.segments().take(length))
    }

    /// The namespaces and the types, without the names.
    pub(super) fn types(self) -> impl Iterator<Item = &'a str> {
        (self.pairs()).map(|(kind, name)| name.filter(|_| is_providers(kind)).unwrap_or(kind))
    }

    /// The last segment, unless that is a name.
    pub(super) fn action(self) -> Option<&'a str> {
        let (last, name) = self.pairs().last()?;
        name.is_none().then_some(last)
    }
}

fn is_providers(segment: &str) -> bool {
    segment.eq_ignore_ascii_case("providers")
}
