//! The parts of a Google API's URL: `{host}{prefix}/{version}/{collection}/{id}…[:verb]`.

use http::Method;

use super::Facts;
use crate::http::Call;
use crate::model::Settings;

const DOMAIN: &str = ".googleapis.com";
const PLACES: [&str; 3] = ["locations", "regions", "zones"];

/// The services that have a path of their own, under which a shared host serves them.
const PREFIXES: [(&str, &str); 7] = [
    ("bigquery", "bigquery"),
    ("compute", "compute"),
    ("deploymentmanager", "deploymentmanager"),
    ("dns", "dns"),
    ("identitytoolkit", "identitytoolkit"),
    ("sql", "sqladmin"),
    ("storage", "storage"),
];

/// A request's method and URL, taken apart.
#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    method: &'a Method,
    /// The service, as in `sqladmin`. It may be one that the catalogue lacks.
    pub(crate) service: &'a str,
    /// As in `v1beta1`. It is empty if the path has none.
    pub(crate) version: &'a str,
    path: &'a str,
    /// Where the version ends in `path`.
    start: usize,
    /// Where the verb's colon is in `path`, or else the length of that.
    end: usize,
}

impl<'a> Route<'a> {
    /// The route of a call, under the service that the caller has named for its host, if any.
    pub(crate) fn of(call: &Call<'a>, settings: &Settings) -> Self {
        let service = settings.service_of(call.url);
        let path = call.url.path();
        Self::new(
            call.method,
            service.unwrap_or_else(|| service_at(call.host(), path)),
            path,
        )
    }

    /// The route that a URL shows by itself.
    #[cfg(test)]
    pub(super) fn parse(method: &'a Method, host: &'a str, path: &'a str) -> Self {
        Self::new(method, service_at(host, path), path)
    }

    /// Another method of the same service.
    pub(crate) fn to<'b>(self, method: &'b Method, path: &'b str) -> Route<'b>
    where
        'a: 'b,
    {
        Route::new(method, self.service, path)
    }

    /// The same method and path in another service.
    pub(crate) fn in_service(self, service: &'a str) -> Self {
        Self { service, ..self }
    }

    fn new(method: &'a Method, service: &'a str, path: &'a str) -> Self {
        let mut offset = 0;
        let found = path.split('/').find_map(|segment| {
            let (word, at) = (segment.split(':').next()?, offset);
            offset += segment.len() + 1;
            is_version(word).then_some((word, at + word.len()))
        });
        let (version, start) = found.unwrap_or_default();
        let whole = Self {
            method,
            service,
            version,
            path,
            start,
            end: path.len(),
        };
        let is_word = |it: &str| {
            it.starts_with(|c: char| c.is_ascii_alphabetic())
                && it
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || it == b'_')
        };
        let colon = path.rsplit_once(':').filter(|(_, verb)| is_word(verb));
        let with_verb = colon.map(|(before, _)| Self {
            end: before.len(),
            ..whole
        });
        // Outside a POST a colon may be part of an id, as in `image:latest`.
        let with_verb = with_verb.filter(|it| method == Method::POST || it.facts().is_known());
        with_verb.unwrap_or(whole)
    }

    /// What the catalogue says of the method. The first look at a service parses its rows.
    pub(crate) fn facts(&self) -> Facts {
        Facts::of(self, self.method)
    }

    /// The name of a custom method, as in `…:start`.
    pub(crate) fn verb(&self) -> Option<&'a str> {
        self.path.get(self.end + 1..)
    }

    pub(super) fn verb_with_colon(&self) -> Option<&'a str> {
        self.verb().map(|_| &self.path[self.end..])
    }

    /// The verb, or in Compute's style the last segment.
    pub(crate) fn action(&self) -> &'a str {
        (self.verb().or(self.segments().next_back())).unwrap_or_default()
    }

    /// The path without its verb: that of a resource, or of a collection.
    pub(crate) fn resource(&self) -> &'a str {
        &self.path[..self.end]
    }

    /// The path without its action: that of the resource that a POST acts on.
    pub(crate) fn acted_on(&self) -> &'a str {
        match self.verb() {
            Some(_) => self.resource(),
            None => self.path.rsplit_once('/').unwrap_or_default().0,
        }
    }

    /// The segments after the version, without the verb.
    pub(crate) fn segments(&self) -> impl DoubleEndedIterator<Item = &'a str> + Clone + use<'a> {
        let path = self.path.get(self.start..self.end).unwrap_or_default();
        path.split('/').filter(|it| !it.is_empty())
    }

    /// The collections after the version, each with its id if it has one.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> + use<'a> {
        let mut rest = self.segments();
        // Compute's `global` stands alone.
        std::iter::from_fn(move || Some((rest.find(|it| *it != "global")?, rest.next())))
    }

    /// The id that follows a collection, as the project's follows `projects`.
    pub(crate) fn id_in(&self, collection: &str) -> Option<&'a str> {
        self.pairs().find(|it| it.0 == collection)?.1
    }

    /// The location, the region or the zone.
    pub(crate) fn place(&self) -> Option<&'a str> {
        self.pairs().find(|it| PLACES.contains(&it.0))?.1
    }

    /// The pairs through the outermost resource that is no project or place, such as a cluster.
    pub(crate) fn parent(&self) -> Option<impl Iterator<Item = (&'a str, &'a str)> + use<'a>> {
        let is_own = |it: &str| !Self::CONTAINERS.contains(&it) && !PLACES.contains(&it);
        let last = self.pairs().position(|it| is_own(it.0) && it.1.is_some())?;
        Some((self.pairs().take(last + 1)).filter_map(|(collection, id)| Some((collection, id?))))
    }

    /// Whether the request's body is the user's own data.
    pub(crate) fn is_upload(&self) -> bool {
        (self.path[..self.start].split('/')).any(|it| it == "upload")
    }

    /// The collections that hold resources of every service.
    pub(crate) const CONTAINERS: [&'static str; 3] = ["projects", "folders", "organizations"];
}

/// `v1`, `v1beta1`, `v2alpha`, and Compute's bare `alpha` and `beta`.
pub(crate) fn is_version(segment: &str) -> bool {
    match segment.as_bytes() {
        b"alpha" | b"beta" => true,
        [b'v', digit, rest @ ..] => {
            digit.is_ascii_digit() && rest.iter().all(u8::is_ascii_alphanumeric)
        }
        _ => false,
    }
}

fn service_at<'a>(host: &'a str, path: &'a str) -> &'a str {
    let mut segments = path.split('/');
    let first = segments.find(|it| !matches!(*it, "" | "upload" | "download"));
    let first = first.unwrap_or_default();
    if let Some((_, service)) = PREFIXES.iter().find(|it| it.0 == first) {
        return service;
    }
    // Firebase's emulators take the real host as the first segment.
    let host = if first.ends_with(DOMAIN) { first } else { host };
    let mut words = host.split('.').next().unwrap_or_default().split('-');
    // A region comes before the service, and a private endpoint's name after it.
    let is_public = (host.strip_suffix(DOMAIN)).is_some_and(|it| !it.ends_with(".p"));
    (if is_public {
        words.next_back()
    } else {
        words.next()
    })
    .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_service_is_found_in_every_form_of_its_host() {
        for (host, path, service) in [
            ("run.googleapis.com", "/v2/x", "run"),
            ("us-central1-run.googleapis.com", "/v2/x", "run"),
            ("run.europe-west3.rep.googleapis.com", "/v2/x", "run"),
            ("run.mtls.googleapis.com", "/v2/x", "run"),
            ("run-mine.p.googleapis.com", "/v2/x", "run"),
            ("www.googleapis.com", "/sql/v1beta4/x", "sqladmin"),
            ("127.0.0.1", "/upload/storage/v1/b", "storage"),
            ("localhost", "/firestore.googleapis.com/v1/x", "firestore"),
        ] {
            assert_eq!(Route::parse(&Method::GET, host, path).service, service);
        }
    }

    #[test]
    fn outside_a_post_only_a_documented_verb_is_cut() {
        let instance = "/v1/projects/p/locations/l/instances/i";
        for (method, end, verb) in [
            (Method::POST, ":anything", Some("anything")),
            (Method::POST, ":42", None),
            (Method::PATCH, ":setLabels", Some("setLabels")),
            (Method::PATCH, ":latest", None),
        ] {
            let path = format!("{instance}{end}");
            let route = Route::parse(&method, "notebooks.googleapis.com", &path);
            assert_eq!(route.verb(), verb);
            assert_eq!(
                route.resource(),
                if verb.is_some() { instance } else { &path }
            );
        }
    }

    #[test]
    fn the_parent_is_the_outermost_resource_under_a_place() {
        let parent = |path| {
            let route = Route::parse(&Method::POST, "h", path);
            route.parent().and_then(Iterator::last)
        };
        let pools = "/v1/projects/p/zones/z/clusters/c/nodePools";
        assert_eq!(parent(pools), Some(("clusters", "c")));
        assert_eq!(parent("/v1/projects/p/zones/z/clusters"), None);
    }
}
