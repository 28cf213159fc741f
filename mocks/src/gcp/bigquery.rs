//! How BigQuery shows its resources. A job has no operation: its own `status` shows the end.

use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use super::name::Name;
use super::request::GcpRequest;
use crate::error::CloudError;
use crate::store::{Resource, State};

/// The job that a `POST …/queries` creates.
pub(super) fn job_of_query(query: &Value) -> Value {
    json!({
        "configuration": {"query": {"query": query["query"]}},
        "jobReference": {"location": query["location"]},
    })
}

fn location(job: &Resource) -> &str {
    job.json()["jobReference"]["location"]
        .as_str()
        .unwrap_or("US")
}

fn reference(name: &Name, job: &Resource) -> Value {
    json!({"projectId": name.project(), "jobId": job.short_name(), "location": location(job)})
}

/// What a read adds beside the fields in the table, as a merge patch.
pub(super) fn fields(request: &GcpRequest<'_>, name: &Name, stored: &Resource) -> Value {
    let (project, id) = (name.project(), name.id());
    match name.collection() {
        "jobs" => job_fields(request, name, stored),
        "datasets" => {
            json!({"id": format!("{project}:{id}"), "datasetReference": {"projectId": project}})
        }
        "tables" => {
            let dataset = name.top();
            json!({
                "id": format!("{project}:{}.{id}", dataset.id()),
                "tableReference": {"projectId": project, "datasetId": dataset.id()},
                "type": if stored.json()["view"].is_null() { "TABLE" } else { "VIEW" },
            })
        }
        _ => json!({}),
    }
}

fn job_fields(request: &GcpRequest<'_>, name: &Name, job: &Resource) -> Value {
    let error = (job.failure.as_ref()).map(|it| json!({"reason": it.code, "message": it.message}));
    let (origin, location) = (request.http.origin(), location(job));
    json!({
        "id": format!("{}:{location}.{}", name.project(), name.id()),
        "jobReference": reference(name, job),
        "selfLink": format!("{origin}/{}/{name}?location={location}", name.root),
        "statistics": {"creationTime": job.created.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis().to_string()},
        "status": {
            "state": if job.state == State::Creating { "RUNNING" } else { "DONE" },
            "errors": error.as_ref().map(|error| [error]),
            "errorResult": error,
        },
    })
}

/// The response under `/queries`, which has no rows. A failed job's error is the request's.
pub(super) fn query_response(name: &Name, job: &Resource) -> Result<Value, CloudError> {
    if let Some(error) = &job.failure {
        return Err(CloudError::clone(error));
    }
    Ok(json!({
        "kind": "bigquery#queryResponse",
        "jobReference": reference(name, job),
        "jobComplete": job.state != State::Creating,
    }))
}
