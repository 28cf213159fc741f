//! What each method of Google's APIs takes and returns, and the parser of their URLs.
//!
//! `data/generated.txt` is made from the discovery documents by `scripts/gcp_catalogue`, and
//! `data/manual.txt` adds what they do not show. Both have this form:
//!
//! ```text
//! redis versions=v1,v1beta1
//!  /projects/*/locations/*/clusters GET list|POST key create id=?clusterId
//!   /* DELETE key|PATCH@v1 key mask
//!  =clusters state CREATING=1 ACTIVE=2
//! ```
//!
//! A line at the margin names a service, with facts for all its methods. An indented line continues
//! the path of the line that it is under, from the version on. `*` is an id, and `**` one that may
//! have slashes. Each method has the versions that it is in, unless it is in all, and then its
//! facts. A line with `=` gives a collection's state field, and that field's words and numbers.
//!
//! In a fact, `?name` is a query parameter, and any other name is a path in the body.
//!
//! | fact | meaning |
//! | --- | --- |
//! | `reads` | The POST changes nothing. |
//! | `key`, `minutes`, `anyKey` | Its idempotency key, by default `?requestId`; how long that is kept, if not an hour; it need not be a UUID. |
//! | `create`, `id`, `guess`, `named` | It makes a resource; where the request has that resource's id, surely or perhaps; where the response has it. Braces make an id from several places, and `/projects` is an id in the URL. |
//! | `in`, `copy` | The body's field that holds the resource; a field of the resource that the body always needs. |
//! | `mask`, `clears`, `path`, `maskPrefix` | Its field mask, by default `?updateMask`; a mask of fields to clear; a nested path that it takes; what precedes each path. |
//! | `merge` | A PATCH without a mask merges its body. |
//! | `guard`, `ifMatch`, `if` | The field with the resource's version, which goes back in the body, in `If-Match`, or in the parameter before the colon. |
//! | `read`, `both`, `needs`, `view` | A parameter of the resource's read alone, or of the write too; a required one; the one that shows every field. |
//! | `byPost`, `version` | An IAM policy is read with a POST; where that read names the version, if not in the usual place. |
//! | `opaque` | The write cannot be made from a read. |
//! | `list`, `next`, `page` | The field with the items, by default the path's last word, or `?` if unclear; the field with the token, by default `nextPageToken`; where that goes back, by default `?pageToken`. |
//! | `beside`, `gap`, `limit` | Another list in a page; a field in which a page says that it is incomplete; the most items of a list that has no token. |
//! | `undelete`, `marked`, `unread` | It restores a deleted resource; a read of that shows that it is deleted; the resource has no read. |
//! | `undocumented` | The method is in no discovery document. |
//! | `timeout` | Where an operation's `wait` takes its time limit. |

mod route;
mod table;

pub(crate) use self::route::{Route, is_version};
pub(crate) use self::table::{Facts, service_named, services_with_undelete, states};
