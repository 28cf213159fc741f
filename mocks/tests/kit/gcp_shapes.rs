use cloud_settle_mock::CloudError;
use serde_json::{Value, json};

use crate::client::{delete, get, post, send, wait};
use crate::{CLUSTERS, COMPUTE, GCE_VM, cloud, write};

const SQL: &str = "https://sqladmin.googleapis.com/sql/v1beta4/projects/p/instances";
const BIGQUERY: &str = "https://bigquery.googleapis.com/bigquery/v2/projects/p";

#[tokio::test(start_paused = true)]
async fn each_compute_type_has_its_own_status_or_none() {
    let (cloud, net) = cloud();
    for (path, status) in [
        ("global/networks/a", Value::Null),
        ("regions/r/addresses/a", json!("RESERVED")),
        ("zones/z/disks/a", json!("READY")),
    ] {
        let url = format!("{COMPUTE}/{path}");
        cloud.gcp().has(&url, json!({}));
        assert_eq!(get(&net, &url).await.json["status"], status);
    }
    cloud.gcp().has(GCE_VM, json!({}));
    for (verb, status) in [
        ("stop", "TERMINATED"),
        ("start", "RUNNING"),
        ("suspend", "SUSPENDED"),
    ] {
        write(&net, "POST", &format!("{GCE_VM}/{verb}"), Value::Null).await;
        assert_eq!(get(&net, GCE_VM).await.text("/status"), status);
    }
}

#[tokio::test(start_paused = true)]
async fn node_pool_is_resized_and_updated_in_gkes_own_shapes() {
    let (cloud, net) = cloud();
    let pool = format!("{CLUSTERS}/c/nodePools/default-pool");
    write(
        &net,
        "POST",
        CLUSTERS,
        json!({"cluster": {"name": "c", "initialNodeCount": 1}}),
    )
    .await;
    write(
        &net,
        "POST",
        &format!("{pool}:setSize"),
        json!({"nodeCount": 3}),
    )
    .await;
    write(
        &net,
        "PUT",
        &pool,
        json!({"nodeVersion": "1.33", "labels": {"labels": {"a": "1"}}}),
    )
    .await;
    let expected = json!({"name": "default-pool", "initialNodeCount": 3, "version": "1.33", "config": {"labels": {"a": "1"}}});
    assert_eq!(cloud.json(&pool), Some(expected));
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "\"nodeCount\" is not a modelled field")]
async fn node_pool_update_with_an_unknown_field_fails_the_test() {
    let (cloud, net) = cloud();
    let pool = format!("{CLUSTERS}/c/nodePools/a");
    cloud.gcp().has(&pool, json!({}));
    send(&net, "PUT", &pool, json!({"nodeCount": 3})).await;
}

#[tokio::test(start_paused = true)]
#[should_panic(expected = "the action \"attachDisk\" is not modelled")]
async fn unmodelled_action_fails_the_test() {
    post(&cloud().1, &format!("{GCE_VM}/attachDisk")).await;
}

#[tokio::test(start_paused = true)]
async fn sql_instance_runs_one_operation_at_a_time() {
    let (cloud, net) = cloud();
    let (instance, users) = (format!("{SQL}/db"), format!("{SQL}/db/users"));
    let create = send(&net, "POST", SQL, json!({"name": "db"})).await;
    assert_eq!(
        (create.text("/kind"), create.text("/targetLink")),
        ("sql#operation", &*instance)
    );
    assert_eq!(get(&net, &instance).await.text("/state"), "PENDING_CREATE");
    let busy = send(&net, "POST", &users, json!({"name": "u"})).await;
    assert_eq!(busy.error(), (409, "operationInProgress"));
    wait(10).await;
    assert_eq!(
        get(&net, create.text("/selfLink")).await.text("/status"),
        "DONE"
    );

    let user = write(&net, "POST", &users, json!({"name": "u"})).await;
    assert_eq!(
        (user.text("/operationType"), user.text("/targetLink")),
        ("CREATE_USER", &*instance)
    );
    assert_eq!(get(&net, &users).await.text("/items/0/name"), "u");
    write(&net, "DELETE", &format!("{users}?name=u"), Value::Null).await;
    cloud.ledger().assert_gone(&format!("{users}/u"));

    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(500, "internalError", "No."));
    let restart = write(&net, "POST", &format!("{instance}/restart"), Value::Null).await;
    assert_eq!(
        get(&net, restart.text("/selfLink"))
            .await
            .text("/error/errors/0/code"),
        "INTERNAL_ERROR"
    );
    assert_eq!(
        delete(&net, &format!("{SQL}/none")).await.error(),
        (404, "instanceDoesNotExist")
    );
}

#[tokio::test(start_paused = true)]
async fn bigquery_job_shows_its_own_end() {
    let (cloud, net) = cloud();
    let (jobs, job) = (
        format!("{BIGQUERY}/jobs"),
        json!({"jobReference": {"jobId": "j", "location": "EU"}}),
    );
    cloud
        .next_write()
        .fails_in_its_operation(CloudError::new(400, "invalidQuery", "Syntax."));
    let started = write(&net, "POST", &jobs, job.clone()).await;
    assert_eq!(started.json["status"], json!({"state": "RUNNING"}));
    let ended = get(&net, started.text("/selfLink")).await;
    assert_eq!(
        (
            ended.text("/status/state"),
            ended.text("/status/errorResult/reason")
        ),
        ("DONE", "invalidQuery")
    );
    assert_eq!(
        send(&net, "POST", &jobs, job)
            .await
            .text("/error/errors/0/reason"),
        "duplicate"
    );

    let query = write(
        &net,
        "POST",
        &format!("{BIGQUERY}/queries"),
        json!({"query": "SELECT 1"}),
    )
    .await;
    let results = get(
        &net,
        &format!("{BIGQUERY}/queries/{}", query.text("/jobReference/jobId")),
    )
    .await;
    assert_eq!(
        [&query.json["jobComplete"], &results.json["jobComplete"]],
        [false, true]
    );
}
