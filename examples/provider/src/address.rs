//! Types, ids and URLs, built so that no text of a user's can name another resource.

use anyhow::{Context, Result, ensure};
use url::Url;

#[derive(Clone, Copy, PartialEq)]
pub enum Cloud {
    Azure,
    Google,
}

/// A type such as `Microsoft.Network/virtualNetworks/subnets@2024-05-01` or `redis/instances@v1`.
pub struct Type<'a> {
    /// Azure's namespace, or Google's service.
    pub service: &'a str,
    path: &'a str,
    pub version: &'a str,
}

impl<'a> Type<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let form = || format!("the type {text:?} is not of the form SERVICE/COLLECTION@VERSION");
        let (name, version) = text.split_once('@').with_context(form)?;
        let (service, path) = name.split_once('/').with_context(form)?;
        // A Google service becomes part of a host name.
        let is_plain = |it: char| it.is_ascii_alphanumeric() || "-._/".contains(it);
        ensure!(name.chars().all(is_plain), form());
        (name.split('/').chain(version.split('/'))).try_for_each(check_segment)?;
        Ok(Self {
            service,
            path,
            version,
        })
    }

    /// What stands between the parent's id and the name.
    pub fn collection(&self, cloud: Cloud) -> String {
        let Self { service, path, .. } = *self;
        let is_group = service.eq_ignore_ascii_case("Microsoft.Resources")
            && path.eq_ignore_ascii_case("resourceGroups");
        match path.rsplit_once('/') {
            Some((_, child)) => child.to_owned(),
            None if cloud == Cloud::Google || is_group => path.to_owned(),
            None => format!("providers/{service}/{path}"),
        }
    }

    pub fn id(&self, cloud: Cloud, parent: &str, name: &str) -> Result<String> {
        check_name(name)?;
        Ok(format!("{parent}/{}/{name}", self.collection(cloud)))
    }

    /// The parent and the name in an id of this type.
    pub fn split<'i>(&self, cloud: Cloud, id: &'i str) -> Result<(&'i str, &'i str)> {
        let collection = format!("/{}", self.collection(cloud));
        let parts = id.rsplit_once('/').and_then(|(rest, name)| {
            let (parent, end) = rest.split_at_checked(rest.len().checked_sub(collection.len())?)?;
            end.eq_ignore_ascii_case(&collection)
                .then_some((parent, name))
        });
        let (parent, name) =
            parts.with_context(|| format!("the id {id:?} does not end in {collection}/NAME"))?;
        check_name(name)?;
        Ok((parent, name))
    }
}

/// A slash would name a child, and a colon one of Google's custom methods.
pub fn check_name(name: &str) -> Result<()> {
    ensure!(
        !name.contains(['/', ':']),
        "the name {name:?} has a slash or a colon"
    );
    check_segment(name)
}

/// `Url` escapes most text, but it drops `.`, `..`, tabs and line ends. Some servers trim spaces,
/// or read a backslash as a slash. A subnet's URL would then be its network's.
fn check_segment(segment: &str) -> Result<()> {
    let is_unsafe = matches!(segment, "" | "." | "..")
        || segment != segment.trim()
        || segment.contains(|it: char| it.is_control() || it == '\\');
    ensure!(!is_unsafe, "{segment:?} cannot be part of a resource's id");
    Ok(())
}

/// Appends a path to a URL, with each segment checked and escaped.
pub fn join(mut url: Url, path: &str) -> Result<Url> {
    let segments = path.strip_prefix('/').unwrap_or(path).split('/');
    segments.clone().try_for_each(check_segment)?;
    (url.path_segments_mut()
        .ok()
        .context("the endpoint cannot have a path")?)
    .pop_if_empty()
    .extend(segments);
    Ok(url)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NETWORK: &str =
        "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualNetworks/n";
    const SUBNETS: &str = "Microsoft.Network/virtualNetworks/subnets@2024-05-01";

    fn subnet(parent: &str, name: &str) -> Result<Url> {
        let id = Type::parse(SUBNETS)?.id(Cloud::Azure, parent, name)?;
        join("https://management.azure.com".parse()?, &id)
    }

    #[test]
    fn text_that_would_name_another_resource_is_refused() {
        for name in [
            "..",
            ".",
            "",
            ".\t.",
            " ",
            ".. ",
            "a/b",
            "..\\a",
            "a:undelete",
        ] {
            assert!(subnet(NETWORK, name).is_err(), "{name:?}");
        }
        for end in ["/..", "/", "//a"] {
            assert!(subnet(&format!("{NETWORK}{end}"), "a").is_err(), "{end:?}");
        }
        for kind in [
            "example.com#/a@v1",
            "redis/..@v1",
            "redis/instances@..",
            "redis@v1",
        ] {
            assert!(Type::parse(kind).is_err(), "{kind:?}");
        }
    }

    #[test]
    fn other_text_stays_in_its_segment() {
        for (name, escaped) in [
            ("%2e%2e", "%252e%252e"),
            ("a?b#c", "a%3Fb%23c"),
            ("é", "%C3%A9"),
        ] {
            assert_eq!(
                subnet(NETWORK, name).unwrap().path(),
                format!("{NETWORK}/subnets/{escaped}")
            );
        }
    }

    #[test]
    fn an_id_splits_only_by_its_own_type() {
        let networks = Type::parse("microsoft.network/virtualnetworks@1").unwrap();
        assert_eq!(
            networks.split(Cloud::Azure, NETWORK).unwrap(),
            ("/subscriptions/s/resourceGroups/g", "n")
        );
        assert!(
            Type::parse(SUBNETS)
                .unwrap()
                .split(Cloud::Azure, NETWORK)
                .is_err()
        );
    }
}
