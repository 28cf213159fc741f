//! The parts of a Resource Manager URL: `/subscriptions/{id}/…/providers/{namespace}/{type}/{name}…`.

use crate::http::Call;

/// A URL's path, in which types and names alternate. An action or a collection may follow them.
#[derive(Clone, Copy)]
pub(super) struct ArmPath<'a>(Call<'a>);

impl<'a> ArmPath<'a> {
    pub(super) fn of(call: &Call<'a>) -> Self {
        Self(*call)
    }

    /// Each type, with its name if it has one. The name after `providers` is a namespace.
    fn pairs(self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        let mut segments = self.0.segments();
        std::iter::from_fn(move || Some((segments.next()?, segments.next())))
    }

    fn name_in(self, kind: &str) -> Option<&'a str> {
        self.pairs().find(|it| it.0.eq_ignore_ascii_case(kind))?.1
    }

    /// There is none in the URL of something that belongs to the tenant.
    pub(super) fn subscription(self) -> Option<&'a str> {
        let (root, id) = self.pairs().next()?;
        id.filter(|_| root.eq_ignore_ascii_case("subscriptions"))
    }

    /// The provider, as in `Microsoft.Network`.
    pub(super) fn namespace(self) -> Option<&'a str> {
        self.name_in("providers")
    }

    pub(super) fn location(self) -> Option<&'a str> {
        self.name_in("locations")
    }

    /// The segments through the top-level resource: `…/providers/{namespace}/{type}/{name}`.
    pub(super) fn parent(self) -> Option<impl Iterator<Item = &'a str>> {
        let length = 2 * self.pairs().position(|it| is_providers(it.0))? + 4;
        self.0.segments().nth(length - 1)?;
        Some(self.0.segments().take(length))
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
