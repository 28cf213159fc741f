//! How an API's resources are read, guarded and written back.

use http::Method;
use serde_json::Value;

use super::writes::Guard;
use crate::http::{Call, OwnedRequest, Place, text};

/// How to make the write that a request names from a read of its resource.
#[derive(Debug)]
pub(crate) struct Editing {
    pub(crate) read: ReadRequest,
    /// The read to make instead if the server has no such method.
    pub(crate) other_read: Option<ReadRequest>,
    /// The caller's parameters that are meant for the read alone.
    pub(crate) read_parameters: Vec<&'static str>,
    /// The first that the read has a value for is used.
    pub(crate) guards: Vec<Guard>,
    /// A write without a guard has `If-Match: *`, so that it does not create the resource anew.
    pub(crate) must_exist: bool,
    pub(crate) body: Body,
    /// The body's field that holds the resource, unless the body is the resource.
    pub(crate) wrapper: Option<&'static str>,
    /// The resource's fields that the body always has, whether or not they have changed.
    pub(crate) copied: Vec<&'static str>,
    pub(crate) mask: Option<Mask>,
}

/// A request that reads, on the write's own origin.
#[derive(Debug)]
pub(crate) struct ReadRequest {
    pub(crate) method: Method,
    pub(crate) path: String,
    /// `name=value` pairs, already encoded.
    pub(crate) query: Vec<String>,
    pub(crate) body: Option<Value>,
}

/// What the write's body holds.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Body {
    /// The resource.
    Whole,
    /// What has changed, as in RFC 7386.
    MergePatch,
    /// Each changed field in full. The fields of `properties` count one by one.
    ChangedFields,
    /// The same, but with the fields of `properties` at the top.
    ChangedProperties,
    /// One field of the resource, and its guard.
    Setter(&'static Setter),
    /// An IAM policy.
    Policy,
}

/// The list of fields that a write changes.
#[derive(Clone, Debug)]
pub(crate) struct Mask {
    pub(crate) place: Place,
    pub(crate) kind: MaskKind,
    /// What precedes each path.
    pub(crate) prefix: &'static str,
    /// The paths below the top that the method is known to take.
    pub(crate) nested: Vec<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MaskKind {
    /// It names the changed fields, with commas between them.
    Changed,
    /// It names only the fields that are removed. The body is merged.
    Removed,
    /// It is a parameter for each changed key of a Firestore document's `fields`.
    DocumentFields,
}

/// An action that replaces one field of a resource. Its request has the field and the guard under
/// the last names of their paths.
#[derive(Debug)]
pub(crate) struct Setter {
    pub(crate) action: &'static str,
    pub(crate) field: &'static str,
    pub(crate) guard: &'static str,
    /// The field is a list rather than a map.
    pub(crate) is_list: bool,
}

impl Editing {
    pub(crate) fn new(read: ReadRequest, guards: Vec<Guard>, body: Body) -> Self {
        Self {
            read,
            other_read: None,
            read_parameters: Vec::new(),
            guards,
            must_exist: false,
            body,
            wrapper: None,
            copied: Vec::new(),
            mask: None,
        }
    }

    /// Plain HTTP: a PUT of the whole or a merge patch, under `If-Match`.
    pub(super) fn plain(call: &Call<'_>) -> Result<Self, &'static str> {
        let body = match *call.method {
            Method::PUT => Body::Whole,
            Method::PATCH => Body::MergePatch,
            _ => return Err(NOT_A_WRITE),
        };
        // A read that selects fields would make the write drop the others.
        let query = (call.pairs())
            .filter(|it| !it.starts_with("$select=") && !it.starts_with("%24select="));
        let guards = vec![
            Guard::HEADER,
            Guard::if_match("etag"),
            Guard::if_match("@odata.etag"),
            Guard::if_match("properties.etag"),
            Guard::in_body("metadata.resourceVersion"),
        ];
        Ok(Self {
            must_exist: call.method == Method::PUT,
            ..Self::new(ReadRequest::get(call.url.path(), query), guards, body)
        })
    }
}

pub(super) const NOT_A_WRITE: &str =
    "an update needs a PUT, a PATCH, or a POST to a setter that is known, such as `setIamPolicy`";
pub(super) const NOT_THE_RESOURCE: &str =
    "this method does not take what a read of its URL gives, so send it as a plain call";

impl ReadRequest {
    pub(crate) fn get<'a>(path: &str, query: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            method: Method::GET,
            path: path.to_owned(),
            query: query.into_iter().map(str::to_owned).collect(),
            body: None,
        }
    }

    pub(crate) fn request(&self, write: &Call<'_>) -> OwnedRequest {
        let mut url = write.url.clone();
        url.set_path(&self.path);
        let mut request = OwnedRequest::beside(write, self.method.clone(), url);
        request.set_query(&self.query);
        if let Some(body) = &self.body {
            request.set_json(body);
        }
        request
    }
}

impl Mask {
    pub(crate) fn new(place: &'static str, kind: MaskKind) -> Self {
        Self {
            place: Place::parse(place),
            kind,
            prefix: "",
            nested: Vec::new(),
        }
    }

    /// Where most methods take one. A caller may know of a mask that the catalogue does not.
    pub(crate) fn usual() -> Self {
        Self::new("?updateMask", MaskKind::Changed)
    }

    /// The paths in the call's own mask, as paths in the resource's JSON. A mask that belongs in
    /// the body may also be given as `?updateMask`.
    pub(crate) fn own_paths(&self, call: &Call<'_>) -> Option<Vec<String>> {
        let name = match (self.kind, &self.place) {
            (MaskKind::Removed, _) => return None,
            (_, Place::Query(name)) => name,
            _ => "updateMask",
        };
        let in_query = call.url.query_pairs();
        let in_query = in_query.filter(|it| text::is_same_name(&it.0, name));
        let mut masks: Vec<_> = in_query.map(|it| it.1.into_owned()).collect();
        if masks.is_empty() {
            masks.push(self.place.get(call)?);
        }
        if self.kind == MaskKind::DocumentFields {
            return Some(masks.iter().map(|it| document_path(it)).collect());
        }
        let paths = masks.iter().flat_map(|it| it.split(',')).map(str::trim);
        let paths = paths.filter(|it| !it.is_empty());
        Some(
            (paths.map(|it| text::camel_case(it.strip_prefix(self.prefix).unwrap_or(it))))
                .collect(),
        )
    }
}

/// Where a document's JSON has the field at one of Firestore's own paths, such as ``a.`b c` ``.
fn document_path(path: &str) -> String {
    // Bare and quoted parts alternate.
    let parts = path.split('`').enumerate();
    let parts = parts.map(|(index, part)| match index % 2 {
        0 => part.replace('.', ".mapValue.fields."),
        _ => part.to_owned(),
    });
    format!("fields.{}", parts.collect::<String>())
}
