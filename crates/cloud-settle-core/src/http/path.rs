//! Matching a URL against the resource types that rules, markers and state fields name.

use super::text;

/// The host and the path of a resource's URL.
#[derive(Clone, Copy)]
pub(crate) struct ResourcePath<'a> {
    pub(crate) host: &'a str,
    pub(crate) path: &'a str,
}

impl<'a> ResourcePath<'a> {
    /// The segments from last to first, without a custom method such as `:destroy`.
    pub(crate) fn segments_back(self) -> impl Iterator<Item = &'a str> + Clone {
        without_verb(self.path)
            .rsplit('/')
            .filter(|segment| !segment.is_empty())
    }

    /// The collection that the resource is in, such as `subnets`.
    pub(crate) fn collection(self) -> &'a str {
        self.segments_back().nth(1).unwrap_or_default()
    }

    /// Whether the path has one of the fixed names of a resource that always exists, such as a
    /// service's settings. A delete only resets one of those.
    pub(crate) fn is_singleton(self) -> bool {
        let name = self.segments_back().next().unwrap_or_default();
        ["default", "current"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    }

    /// Whether the path ends in `pattern`, as in `vaults/*/items/*`, which is in lower case. The
    /// host counts as a first segment.
    pub(crate) fn ends_with(self, pattern: &str) -> bool {
        let mut segments = self.segments_back().chain([self.host]);
        let mut parts = pattern.trim_matches('/').rsplit('/');
        parts.all(|part| segments.next().is_some_and(|it| is_like(part, it)))
    }

    /// Whether the path names a resource of this type, its collection, or an action on it. A type
    /// is in lower case, as in `microsoft.network/virtualnetworks/subnets` or just `subnets`.
    pub(crate) fn has_type(self, kind: &str) -> bool {
        (0..3).any(|skipped| {
            let mut segments = self.segments_back().skip(skipped);
            kind.trim_matches('/')
                .rsplit('/')
                .enumerate()
                .all(|(index, part)| {
                    // A name lies between two collections, but not after a provider's namespace.
                    let has_name = index > 0 && !part.contains('.');
                    segments
                        .nth(has_name.into())
                        .is_some_and(|it| is_like(part, it))
                })
        })
    }
}

/// A path or a segment without a custom method such as `:start`. It goes by shape alone, so a name
/// such as `image:latest` loses its tag too. A request's own URL is read by `catalogue::Route`.
pub(crate) fn without_verb(path: &str) -> &str {
    match path.rsplit_once(':') {
        Some((path, verb)) if verb.bytes().all(|it| it.is_ascii_alphabetic()) => path,
        _ => path,
    }
}

fn is_like(pattern: &str, segment: &str) -> bool {
    pattern == "*" || text::matches(pattern, &segment.to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_matches_its_resources_its_collection_and_their_actions() {
        let has_type = |path, kind| ResourcePath { host: "h", path }.has_type(kind);
        let subnet = "/g/providers/Microsoft.Network/virtualNetworks/v/subnets/s";
        assert!(has_type(
            subnet,
            "microsoft.network/virtualnetworks/subnets"
        ));
        assert!(has_type(subnet, "subnets"));
        assert!(!has_type(subnet, "virtualnetworks"));
        assert!(!has_type(
            subnet,
            "microsoft.compute/virtualnetworks/subnets"
        ));
        for path in [
            "/clusters/c/nodePools",
            "/clusters/c/nodePools/n:setSize",
            "/clusters/c/nodePools/n/x",
        ] {
            assert!(has_type(path, "clusters/nodepools"), "{path}");
        }
    }
}
