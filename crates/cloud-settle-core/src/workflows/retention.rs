//! The requests that find, restore and purge a soft-deleted resource.

use http::{HeaderValue, Method};
use serde_json::{Value, json};

use super::target::{protocol, refused, usage};
use super::update::set_field;
use super::{Request, WorkflowTarget};
use crate::call::Failure;
use crate::clouds::ArmPath;
use crate::clouds::records::{self, MAX_PAGES};
use crate::http::json;
use crate::model::{Class, Retained};
use crate::readiness::retention::{Put, RecordPlace, RecordRequest, Restore, Retention};

/// The version of Resource Manager's own API in which a subscription is read.
const SUBSCRIPTIONS: &str = "api-version=2022-12-01";

/// How the caller's resource is found, restored and purged.
#[derive(Debug)]
pub struct Recovery<'a> {
    target: WorkflowTarget<'a>,
    /// A type that is not in the table may still show a marker.
    row: Retention,
    is_in_table: bool,
}

/// A search of the records of deleted resources, between its requests.
#[derive(Debug)]
pub struct Search<'a> {
    target: WorkflowTarget<'a>,
    record: RecordPlace,
    pages: u32,
    /// The next request, if there is one.
    pub next: Option<Request>,
    /// Whether the pages so far have had a record of the name, which may be another resource's.
    pub has_name: bool,
}

/// A resource that is retained, and the cloud's record of it.
#[derive(derive_more::Debug)]
#[debug("Deleted({retained:?})")]
pub struct Deleted {
    /// What the record says of the purge.
    pub retained: Retained,
    /// The record, or for a marked resource, the resource.
    pub record: Value,
}

impl Deleted {
    /// Whether a `live` object has this one's content, as it does after a restore.
    pub fn has_content_of(&self, live: &Value) -> bool {
        live["crc32c"].is_string() && live["crc32c"] == self.record["crc32c"]
    }

    /// Whether both are records of one deletion, and not of two resources with the same name.
    pub fn is_same_as(&self, other: &Self) -> bool {
        records::deleted_at(&self.record) == records::deleted_at(&other.record)
    }
}

impl Search<'_> {
    /// Whether a 404 says that there is no record. From a list it is an error.
    pub fn is_of_one_record(&self) -> bool {
        !self.record.is_listed()
    }

    /// Reads the body of a response, and gives the resource's record if that is there.
    pub fn on_page(&mut self, body: &Value) -> Result<Option<Deleted>, Box<Failure>> {
        let WorkflowTarget { cx, .. } = &self.target;
        let searched = self.record.search(cx, body);
        if let Some(record) = searched.record {
            let (retained, record) = (records::retained(record), record.clone());
            return Ok(Some(Deleted { retained, record }));
        }
        self.has_name |= searched.has_name;
        self.pages += 1;
        if self.pages >= MAX_PAGES {
            return Err(protocol("the list of deleted resources does not end"));
        }
        let next = (searched.next).map(|it| it?.url(&cx.call, &cx.settings.trusted));
        let next = next.transpose().map_err(|it| protocol(it.explain()))?;
        self.next = next.map(|url| Request::beside(&cx.call, Method::GET, url));
        Ok(None)
    }
}

impl<'a> Recovery<'a> {
    /// Finds the row for the target's type.
    pub fn new(target: WorkflowTarget<'a>) -> Self {
        let found = target.cx.retention();
        let is_in_table = found.is_some();
        let row = found.unwrap_or(Retention {
            restore: Err("this type cannot be restored: it is not known to be retained"),
            purge: Err("this type cannot be purged: it is not known to be retained"),
            ..Retention::MARKED
        });
        Self {
            target,
            row,
            is_in_table,
        }
    }

    /// Fails unless the type can be restored, and the caller's request is fit for that.
    pub fn check_restore(&self) -> Result<(), Box<Failure>> {
        self.row.restore.as_ref().map_err(|why| usage(why))?;
        self.own_body()?;
        self.lack().map_or(Ok(()), |why| Err(usage(why)))
    }

    /// Fails unless the type can be purged, and the caller's request is a DELETE.
    pub fn check_purge(&self) -> Result<(), Box<Failure>> {
        match self.row.purge {
            _ if self.target.request.method != Method::DELETE => Err(usage(
                "a purge destroys data, so its request must be a DELETE",
            )),
            Err(why) => Err(usage(why)),
            Ok(_) => Ok(()),
        }
    }

    /// Why no request can show whether a resource that reads as 404 is retained, if none can.
    pub fn why_hidden(&self) -> Option<&'static str> {
        match self.row.record {
            RecordPlace::Hidden | RecordPlace::Unreadable => {
                Some("this API does not show whether a resource that cannot be read is retained")
            }
            _ => self.lack(),
        }
    }

    /// Whether the type is known to be retained, and a read or a search will show that.
    pub fn shows_deletion(&self) -> bool {
        self.is_in_table && self.why_hidden().is_none()
    }

    /// What the caller has yet to say before the record can be found.
    fn lack(&self) -> Option<&'static str> {
        let why = match self.row.record {
            RecordPlace::Versioned(_) => {
                "a deleted one is found by its generation: add `?generation=` to the URL"
            }
            RecordPlace::InLocation(..) => {
                "a deleted one is listed by its location: give `location` in a JSON body"
            }
            _ => return None,
        };
        self.search().next.is_none().then_some(why)
    }

    /// The request that reads the live resource, unless the type has none.
    pub fn read(&self) -> Option<Request> {
        let mut read = self.target.request.as_get();
        // A restored resource has a new version.
        if let RecordPlace::Versioned(version) = self.row.record {
            read.remove_parameter(version);
        }
        (self.row.record != RecordPlace::Unreadable).then_some(read)
    }

    /// Whether the URL names another version than the one that is `live`.
    pub fn names_another_version(&self, live: &Value) -> bool {
        let RecordPlace::Versioned(version) = self.row.record else {
            return false;
        };
        let versions = self
            .target
            .call()
            .parameter(version)
            .zip(json::scalar(&live[version]));
        versions.is_some_and(|(named, live)| named != live)
    }

    /// Names the resource, as [`Update::key`](super::Update::key) does.
    pub fn key(&self) -> String {
        self.target.key(self.target.request.url.path())
    }

    /// The search for the resource's record. It has no request if there is nowhere to look.
    pub fn search(&self) -> Search<'a> {
        let (call, record) = (self.target.call(), self.row.record);
        Search {
            target: self.target,
            record,
            pages: 0,
            next: (record.first_url(call)).map(|url| Request::beside(call, Method::GET, url)),
            has_name: false,
        }
    }

    /// Whether the record is looked for before the resource, which may be a secret.
    pub fn searches_first(&self) -> bool {
        matches!(self.row.record, RecordPlace::Beside(_))
    }

    /// Whether a restore or a purge can be sent although no record shows. That is safe where its
    /// URL names the very resource, and its response tells a delete under way from nothing at all.
    pub fn needs_no_record(&self) -> bool {
        let is_named = matches!(
            self.row.record,
            RecordPlace::Beside(_) | RecordPlace::Hidden | RecordPlace::Unreadable
        );
        is_named && !matches!(self.row.restore, Ok(Restore::Put(_)))
    }

    /// The read of the subscription, if a restore needs its tenant and the caller has given none.
    pub fn tenant_read(&self) -> Option<Request> {
        let Ok(Restore::Put(put)) = &self.row.restore else {
            return None;
        };
        let mut request = self.read()?;
        let subscription = ArmPath::of(self.target.call()).subscription()?;
        (request.url).set_path(&format!("/subscriptions/{subscription}"));
        request.url.set_query(Some(SUBSCRIPTIONS));
        let has_tenant = json::at(&self.own_body().ok()?, put.tenant?).is_some();
        (!has_tenant).then_some(request)
    }

    /// The request that restores the resource. `subscription` is the response to
    /// [`tenant_read`](Self::tenant_read), and either it or `record` may be null.
    pub fn restore(&self, record: &Value, subscription: &Value) -> Result<Request, Box<Failure>> {
        let (action, body) = match self.row.restore.as_ref().map_err(|why| usage(why))? {
            Restore::Put(put) => return self.put(put, record, subscription),
            Restore::Action(action) if self.target.request.body.is_empty() => {
                return self.act(action, record);
            }
            Restore::Action(action) => (action, self.own_body()?),
            Restore::ActionInGroup(action, field) => {
                let segments = self.target.call().segments().take(4);
                let (group, mut body) = (segments.map(|it| format!("/{it}")), Value::Null);
                set_field(&mut body, field, group.collect::<String>().into());
                (action, body)
            }
        };
        let mut request = self.act(action, record)?;
        request.set_json(&body);
        Ok(request)
    }

    /// The request that purges the resource, unless its record shows that it is protected.
    pub fn purge(&self, record: &Value) -> Result<Request, Box<Failure>> {
        if records::is_purge_protected(record) {
            let why = "the resource has purge protection, so it stays until its purge date";
            return Err(refused(Class::WrongState, why));
        }
        self.act(self.row.purge.as_ref().map_err(|why| usage(why))?, record)
    }

    fn put(
        &self,
        put: &Put,
        record: &Value,
        subscription: &Value,
    ) -> Result<Request, Box<Failure>> {
        let mut body = serde_json::from_str(put.defaults).unwrap_or_default();
        let copied = put.copied.iter().map(|it| (*it, json::at(record, it)));
        for (field, value) in copied.chain(put.tenant.map(|it| (it, subscription.get("tenantId"))))
        {
            if let Some(value) = value {
                set_field(&mut body, field, value.clone());
            }
        }
        overlay(&mut body, self.own_body()?);
        overlay(
            &mut body,
            serde_json::from_str(put.flags).unwrap_or_default(),
        );
        // In any other location, the PUT could make a new resource.
        match records::location(record).filter(|_| self.row.record != RecordPlace::Marked) {
            Some(location) => set_field(&mut body, "location", location.into()),
            None if self.row.record.is_listed() => return Err(protocol(UNUSABLE)),
            None => {}
        }
        let url = self.target.request.url.clone();
        let mut request = Request::beside(self.target.call(), Method::PUT, url);
        if let Some(header) = put.id_header {
            let id = json::text(record, "id").and_then(|it| HeaderValue::from_str(it).ok());
            (request.headers).insert(header, id.ok_or_else(|| protocol(UNUSABLE))?);
        }
        request.set_json(&body);
        Ok(request)
    }

    fn act(
        &self,
        RecordRequest(method, end): &RecordRequest,
        record: &Value,
    ) -> Result<Request, Box<Failure>> {
        let (call, mut url) = (self.target.call(), self.target.request.url.clone());
        let path = (self.row.record.path(call, record)).ok_or_else(|| protocol(UNUSABLE))?;
        let (suffix, query) = end.split_once('?').unwrap_or((end, ""));
        url.set_path(&(path + suffix));
        let mut request = Request::beside(call, method.clone(), url);
        if let Some((name, value)) = query.split_once('=') {
            request.set_parameter(name, value);
        }
        // Google's custom methods take an object. Storage's `/restore` takes no body.
        if suffix.starts_with(':') {
            request.set_json(&json!({}));
        }
        Ok(request)
    }

    fn own_body(&self) -> Result<Value, Box<Failure>> {
        let body = match &*self.target.request.body {
            [] => b"{}",
            body => body,
        };
        let body = serde_json::from_slice(body).ok().filter(Value::is_object);
        body.ok_or_else(|| usage("the body of a restore must be a JSON object"))
    }
}

const UNUSABLE: &str = "the record of the deleted resource has no usable location or name";

fn overlay(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            for (name, value) in top {
                overlay(base.entry(name).or_insert(Value::Null), value);
            }
        }
        (base, top) => *base = top,
    }
}
