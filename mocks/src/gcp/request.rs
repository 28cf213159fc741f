//! A request to GCP, with its method and the name of its resource.

use serde_json::Value;

use super::envelope::camel_case;
use super::fake::GcpFake;
use super::name::Name;
use super::table::{Method, Role};
use super::{errors, parse, special};
use crate::error::CloudError;
use crate::settings::Settings;
use crate::store::View;
use crate::wire::Request;
use crate::{json, limits};

/// The query parameters that every method takes. Each may also start with `$`.
#[rustfmt::skip]
const STANDARD_PARAMETERS: [&str; 13] = [
    ".xgafv", "accessToken", "alt", "callback", "fields", "key", "oauthToken", "prettyPrint",
    "quotaUser", "uploadProtocol", "uploadType", "userIp", "userProject",
];

pub(super) struct GcpRequest<'a> {
    pub(super) http: &'a Request,
    pub(super) settings: &'a Settings,
    pub(super) method: &'static Method,
    /// For a create, the name of the new resource. It stays the collection's if the id is missing.
    pub(super) name: Name,
    pub(super) body: Value,
}

impl<'a> GcpRequest<'a> {
    /// # Errors
    ///
    /// Why the fake does not understand the request.
    pub(super) fn parse(
        http: &'a Request,
        fake: &mut GcpFake,
        settings: &'a Settings,
        view: View<'_>,
    ) -> Result<Self, String> {
        let (method, name) = parse::route(Some(http.method.as_str()), &http.url, &fake.projects)?;
        if matches!(method.role, Role::Unmodelled | Role::UnmodelledRead) {
            settings.check_unmodelled_action(name.verb.as_deref().unwrap_or(name.collection()))?;
        }
        if http.query("uploadType").is_some() || http.query("alt").as_deref() == Some("media") {
            return Err("uploads and downloads are not modelled".to_owned());
        }
        fake.projects.note(&name);
        let mut request = Self {
            body: json::object(&http.body)?,
            name: special::resolve_alias(name, view),
            http,
            settings,
            method,
        };
        if !method.id.is_empty() {
            request.append_id(fake, view)?;
        }
        Ok(request)
    }

    /// Turns the name of the collection into that of the resource.
    fn append_id(&mut self, fake: &mut GcpFake, view: View<'_>) -> Result<(), String> {
        if !self.method.at.is_empty() {
            self.name = self.name.child(self.method.at);
        } else if self.name.id() == "-" {
            self.name = self.name.parent();
        }
        let given = self.method.id.iter().find_map(|place| self.id_at(place));
        given.as_deref().map(limits::check_path).transpose()?;
        if let Some(name) = special::new_name(self, given.as_deref(), view) {
            self.name = name;
        } else if let Some(id) = given {
            self.name = self.name.child(&id);
            if self.name.is_collection() {
                return Err("the name of its resource has a form that is not modelled".to_owned());
            }
        } else if self.role() == Role::Create && !self.method.needs_id {
            self.name = self.name.child(&fake.assign_id());
        }
        Ok(())
    }

    fn id_at(&self, place: &str) -> Option<String> {
        let id = match self.value_at(place) {
            _ if place == "?*" => self.name.id_in_query(&self.http.url, self.method)?,
            Value::Number(number) => number.to_string(),
            value => value.as_str()?.to_owned(),
        };
        // A field may have the whole name.
        let collection = format!("{}/", self.name.id());
        let id = id.rsplit_once(&collection).map_or(&*id, |(_, id)| id);
        (!id.is_empty()).then(|| id.to_owned())
    }

    pub(super) fn role(&self) -> Role {
        self.method.role
    }

    /// Refuses a query parameter that the method lacks, and a write that names no resource.
    pub(super) fn check(&self, allows_request_id: bool) -> Result<(), CloudError> {
        let is_known = |sent: &str| {
            let name = camel_case(sent.trim_start_matches('$'));
            let is_same =
                |own: &&str| *own == "*" || camel_case(own) == name.trim_end_matches(".paths");
            self.method
                .query
                .iter()
                .chain(&STANDARD_PARAMETERS)
                .any(is_same)
                || (allows_request_id && name == "requestId")
        };
        if let Some((name, _)) = self.http.url.query_pairs().find(|(it, _)| !is_known(it)) {
            return Err(errors::invalid(format!(
                "Invalid JSON payload received. Unknown name \"{name}\": Cannot bind query \
                 parameter. Field '{name}' could not be found in request message."
            )));
        }
        match self.method.id.first() {
            Some(place) if self.name.is_collection() => {
                let field = place.trim_start_matches('?');
                Err(errors::invalid(format!(
                    "Required field '{field}' not specified"
                )))
            }
            _ => Ok(()),
        }
    }

    /// The resource that a create or an update sends, without any message that wraps it.
    pub(super) fn sent_resource(&self) -> &Value {
        json::at(&self.body, self.method.body)
    }

    /// The value of `?parameter`, or of a dotted path in the body.
    pub(super) fn value_at(&self, place: &str) -> Value {
        match place.strip_prefix('?') {
            Some(name) => self.query(name).into(),
            None => json::at(&self.body, place).clone(),
        }
    }

    /// A query parameter, which may be spelt in snake case.
    pub(super) fn query(&self, name: &str) -> Option<String> {
        let name = camel_case(name);
        let mut pairs = self.http.url.query_pairs();
        let found = pairs.find(|(own, value)| camel_case(own) == name && !value.is_empty());
        found.map(|(_, value)| value.into_owned())
    }

    /// A string parameter, from the query or else from the body.
    pub(super) fn parameter(&self, name: &str) -> Option<String> {
        let in_body = || self.body[name].as_str().filter(|it| !it.is_empty());
        self.query(name).or_else(|| Some(in_body()?.to_owned()))
    }

    /// Whether a boolean parameter is true, in the query or in the body.
    pub(super) fn flag(&self, name: &str) -> bool {
        self.body[name] == true
            || self
                .query(name)
                .is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    /// Where links in the response start: the local port if there is one, or else `cloud`.
    pub(super) fn origin_or(&self, cloud: &'a str) -> &'a str {
        self.http.local_origin.as_deref().unwrap_or(cloud)
    }
}
