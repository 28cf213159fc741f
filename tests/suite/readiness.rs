//! What `Until::ready` makes of a resource, and the settings that change it.

use std::time::SystemTime;

use bytes::Bytes;
use cloud_settle::ErrorKind::{Failed, Protocol, TimedOut};
use cloud_settle::prelude::*;
use cloud_settle::{Caveat, ErrorKind, Meaning, Outcome, Settle, StateField, Until};
use cloud_settle_tests::script::{Reply, accepted, monitor, ok, reply, state};
use cloud_settle_tests::{GROUP, arm, request, secs};
use http::Request;
use serde_json::{Value, json};

use crate::{SUCCEEDED, VM, play, play_with, vm};

const WAITING: Result<Outcome, ErrorKind> = Err(TimedOut);
const GONE: Result<Outcome, ErrorKind> = Ok(Outcome::Gone);

fn gcp(service: &str, path: &str) -> String {
    format!("https://{service}.googleapis.com/v1/projects/p/locations/l/{path}")
}

fn wait(url: &str) -> Request<Bytes> {
    let read = request("GET", url, Value::Null);
    read.until(Until::ready()).deadline(secs(20))
}

fn properties(mut properties: Value) -> Reply {
    properties["provisioningState"] = "Succeeded".into();
    ok(json!({"properties": properties}))
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_word_is_read_by_its_shape_and_its_resources_type() {
    for (url, body, ending) in [
        (gcp("workstations", "workstations/w"), json!({"state": "STATE_RUNNING"}), SUCCEEDED),
        (gcp("aiplatform", "customJobs/j"), json!({"state": "JOB_STATE_RUNNING"}), WAITING),
        (gcp("policysimulator", "orgPolicyViolationsPreviews/p"), json!({"state": "PREVIEW_SUCCEEDED"}), SUCCEEDED),
        (gcp("policysimulator", "orgPolicyViolationsPreviews/p"), json!({"state": "PREVIEW_RUNNING"}), WAITING),
        (gcp("batch", "tasks/t"), json!({"status": {"state": "ASSIGNED"}}), WAITING),
        ("https://a.batch.azure.com/jobs/j/tasks/t".into(), json!({"state": "active"}), WAITING),
        ("https://a.batch.azure.com/jobs/j/tasks/t".into(), json!({"state": "completed", "executionInfo": {"result": "failure"}}), Err(Failed)),
        (gcp("compute", "instanceGroupManagers/m"), json!({"status": {"isStable": false}}), WAITING),
        ("https://v.vault.azure.net/certificates/c/pending".into(), json!({"status": "inProgress", "issuer": {"name": "Self"}}), WAITING),
        ("https://v.vault.azure.net/certificates/c/pending".into(), json!({"status": "inProgress", "issuer": {"name": "Unknown"}}), SUCCEEDED),
        (gcp("unlisted", "exportJobs/j"), json!({"state": "RUNNING"}), WAITING),
        (gcp("unlisted", "instances/i"), json!({"state": "RUNNING"}), SUCCEEDED),
        (gcp("unlisted", "things/t"), json!({"state": "PUZZLED"}), WAITING),
        (gcp("unlisted", "things/t"), json!({"state": "SUSPENDED"}), Err(Failed)),
        (gcp("unlisted", "things/t"), json!({}), SUCCEEDED),
        (arm("Microsoft.ContainerRegistry/registries/r/runs/1"), json!({"properties": {"provisioningState": "Succeeded", "status": "Running"}}), WAITING),
        (arm("Microsoft.Web/sites/s"), json!({"properties": {"state": "Running"}}), SUCCEEDED),
        (arm("Microsoft.Sql/servers/s/jobAgents/a/jobs/j/executions/1"), json!({"properties": {"provisioningState": "Succeeded", "lifecycle": "WaitingForChildJobExecutions"}}), WAITING),
        (arm("Microsoft.Sql/servers/s/jobAgents/a/jobs/j/executions/1"), json!({"properties": {"provisioningState": "Succeeded", "lifecycle": "TimedOut"}}), Err(Failed)),
        (arm("Microsoft.CertificateRegistration/certificateOrders/o"), json!({"properties": {"provisioningState": "Succeeded", "status": "Denied"}}), Err(Failed)),
        (arm("Microsoft.Unlisted/things/t"), json!({"properties": {"provisioningState": "Succeeded", "status": "Degraded"}}), SUCCEEDED),
        (arm("Microsoft.Compute/virtualMachines/v/runCommands/r"), json!({"properties": {"provisioningState": "Succeeded", "instanceView": {"executionState": "Failed"}}}), Err(Failed)),
        (arm("Microsoft.Network/privateEndpoints/e"), json!({"properties": {"manualPrivateLinkServiceConnections": [{"properties": {"privateLinkServiceConnectionState": {"status": "Rejected"}}}]}}), Err(Failed)),
        (arm("Microsoft.Network/networkManagers/m/listDeploymentStatus"), json!({"value": [{"deploymentStatus": "Deploying"}]}), WAITING),
        ("https://dev.azure.com/o/p/_apis/build/builds/1".into(), json!({"status": "completed", "result": "failed"}), Err(Failed)),
        ("https://dev.azure.com/o/p/_apis/build/builds/1".into(), json!({"status": "completed", "result": "succeeded"}), SUCCEEDED),
        ("https://w.dev.azuresynapse.net/livyApi/sparkPools/p/batches/1".into(), json!({"state": "running"}), WAITING),
        ("https://w.dev.azuresynapse.net/livyApi/sparkPools/p/batches/1".into(), json!({"state": "dead"}), Err(Failed)),
        ("https://api.fabric.microsoft.com/v1/workspaces/w/items/i/jobs/instances/1".into(), json!({"status": "NotStarted"}), WAITING),
        (gcp("run", "jobs/j/executions/1"), json!({"conditions": [{"type": "Started", "state": "CONDITION_SUCCEEDED"}, {"type": "Completed", "state": "CONDITION_PENDING"}]}), WAITING),
        (gcp("run", "jobs/j/executions/1"), json!({"conditions": [{"type": "Completed", "state": "CONDITION_FAILED"}]}), Err(Failed)),
        (gcp("run", "jobs/j/executions/1"), json!({"conditions": [{"type": "Completed", "state": 4}]}), SUCCEEDED),
        (gcp("compute", "sslCertificates/c"), json!({"managed": {"status": "PROVISIONING"}}), WAITING),
        (gcp("certificatemanager", "certificates/c"), json!({"managed": {"state": "FAILED"}}), Err(Failed)),
        (gcp("dataflow", "jobs/j"), json!({"type": "JOB_TYPE_STREAMING", "currentState": "JOB_STATE_RUNNING"}), SUCCEEDED),
        (gcp("dataflow", "jobs/j"), json!({"type": "JOB_TYPE_BATCH", "currentState": "JOB_STATE_RUNNING"}), WAITING),
    ] {
        assert_eq!(play(wait(&url), [ok(body.clone())]).await.ending(), ending, "{url} {body}");
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_number_is_read_by_googles_table_or_else_by_a_read_that_asks_for_names() {
    let numbered = |service, path| wait(&(gcp(service, path) + "?$alt=json;enum-encoding=int"));
    let state = |state: Value| ok(json!({"state": state}));

    play(numbered("redis", "instances/i"), [state(1.into()), state(2.into())]).await.assert(SUCCEEDED, "GET GET");
    play(numbered("aiplatform", "customJobs/j"), [state(3.into()), state(5.into())]).await.assert(Err(Failed), "GET GET");
    assert_eq!(play(numbered("unlisted", "things/t"), [state(2.into())]).await.ending(), WAITING);

    let played = play(numbered("unlisted", "things/t"), [state(2.into()), state("ACTIVE".into())]).await;
    assert!(played.assert(SUCCEEDED, "GET GET").script.seen()[1].url.ends_with("things/t"));
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_state_field_delays_fails_or_is_ignored() {
    let phase = || StateField::new("properties.phase");
    let listed = || phase().ready(["Green*"]).failed(["Red", "GreenButBroken"]);
    for (field, body, ending) in [
        (listed(), json!({"phase": "GREENER"}), SUCCEEDED),
        (listed(), json!({"phase": "Amber"}), WAITING),
        (listed(), json!({"phase": "GreenButBroken"}), Err(Failed)),
        (listed(), json!({}), SUCCEEDED),
        (listed().when_type(["Microsoft.Compute/virtualMachines"]), json!({"phase": "Red"}), Err(Failed)),
        (listed().when_type(["disks"]), json!({"phase": "Red"}), SUCCEEDED),
        (phase().running(["Amber"]), json!({"phase": "Blue"}), SUCCEEDED),
        (phase(), json!({"phase": "Scaling"}), WAITING),
        (StateField::new("properties.nodes.up").ready(["true"]), json!({"nodes": [{"up": true}, {"up": false}]}), WAITING),
        (phase(), json!({"syncState": "Failed"}), Err(Failed)),
        (StateField::new("properties.syncState").ready(["*"]), json!({"syncState": "Failed"}), SUCCEEDED),
    ] {
        let played = play_with(&Settle::new().state_field(field.clone()), wait(&arm(VM)), [properties(body.clone())]).await;
        assert_eq!(played.ending(), ending, "{field:?} {body}");
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_check_sees_the_status_and_the_headers_and_can_report_failure() {
    let until = Until::check(|read| match read.headers().get("x-tier") {
        _ if read.status() == 404 && read.json().is_none() => Meaning::Running,
        Some(tier) if tier == "hot" => Meaning::Succeeded,
        _ => Meaning::Failed,
    });
    for (tier, ending) in [("hot", SUCCEEDED), ("lost", Err(Failed))] {
        let last = || reply(200).header("x-tier", tier);
        play(vm("HEAD").until(until.clone()), [reply(404), last()]).await.assert(ending, "HEAD HEAD");
        play(vm("PUT").until(until.clone()), [reply(200), reply(404), last()]).await.assert(ending, "PUT GET GET");
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn the_job_that_a_post_starts_is_read_and_not_its_parent() {
    let projects = "https://cloudresourcemanager.googleapis.com/v1/projects";
    let namespace = "https://run.googleapis.com/apis/run.googleapis.com/v1/namespaces/p";
    let registry = "Microsoft.ContainerRegistry/registries/r";
    let id = format!("{}/providers/{registry}/runs/1", GROUP.split_once(".com").unwrap().1);
    let run = |status| ok(json!({"id": id, "properties": {"provisioningState": "Succeeded", "status": status}}));
    for (url, first, job, failed) in [
        (arm(&format!("{registry}/scheduleRun")), run("Queued"), arm(&format!("{registry}/runs/1")), run("Failed")),
        (arm("Microsoft.DataFactory/factories/f/pipelines/p/createRun"), ok(json!({"runId": "1"})), arm("Microsoft.DataFactory/factories/f/pipelineruns/1"), monitor("Failed")),
        (arm(&format!("{VM}/restart")), ok(json!({"id": id})), arm(VM), state("Failed")),
        ("https://graph.microsoft.com/v1.0/groups".into(), reply(201).json(json!({"id": "1"})), "https://graph.microsoft.com/v1.0/groups/1".into(), monitor("failed")),
        ("https://v.vault.azure.net/deletedkeys/k/recover".into(), ok(json!({"key": {"kid": "https://v.vault.azure.net/keys/k/1"}})), "https://v.vault.azure.net/keys/k/1".into(), monitor("failed")),
        (projects.into(), ok(json!({"done": true, "response": {"name": "A label", "projectId": "p"}})), format!("{projects}/p"), monitor("FAILED")),
        (format!("{namespace}/jobs/j:run"), ok(json!({"kind": "Execution", "metadata": {"name": "j-1"}})), format!("{namespace}/executions/j-1"), ok(json!({"status": {"conditions": [{"type": "Completed", "status": "False"}]}}))),
        (gcp("testing", "testMatrices"), ok(json!({"projectId": "p", "testMatrixId": "1"})), gcp("testing", "testMatrices/1"), ok(json!({"state": "INVALID"}))),
        (gcp("dataproc", "jobs:submit"), ok(json!({"reference": {"jobId": "1"}})), gcp("dataproc", "jobs/1"), ok(json!({"status": {"state": "ERROR"}}))),
        (gcp("bigquerydatatransfer", "transferConfigs/c:startManualRuns"), ok(json!({"runs": [{"name": "projects/p/locations/l/transferConfigs/c/runs/1"}]})), gcp("bigquerydatatransfer", "transferConfigs/c/runs/1"), ok(json!({"state": "FAILED"}))),
        ("https://dev.azure.com/o/p/_apis/build/builds".into(), ok(json!({"id": 7})), "https://dev.azure.com/o/p/_apis/build/builds/7".into(), monitor("failed")),
        ("https://graph.microsoft.com/v1.0/applications/1/addPassword".into(), ok(json!({"keyId": "k"})), "https://graph.microsoft.com/v1.0/applications/1".into(), monitor("failed")),
    ] {
        let played = play(request("POST", &url, json!({})).until(Until::ready()), [first, failed]).await;
        assert_eq!(played.assert(Err(Failed), "POST GET").script.seen()[1].url, job);
    }
    let nameless = request("POST", &gcp("unlisted", "jobs"), json!({})).until(Until::ready());
    play(nameless, [ok(json!({}))]).await.assert(Err(Protocol), "POST");
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_state_that_may_never_change_ends_the_wait_in_bounded_time() {
    let action = |name| request("POST", &arm(&format!("{VM}/{name}")), Value::Null);
    let stopped = || ok(json!({"properties": {"state": "Stopped"}}));
    let running = || ok(json!({"properties": {"state": "Running"}}));
    let register = request("POST", "https://management.azure.com/subscriptions/s/providers/Microsoft.Web/register?api-version=1", Value::Null);
    for (call, replies, ending, seconds) in [
        (action("stop"), vec![reply(200), stopped()], SUCCEEDED, 4..5),
        (action("start"), vec![reply(200), stopped()], Err(Failed), 300..330),
        (action("stop"), vec![reply(200), running(), running(), running(), running(), stopped()], SUCCEEDED, 8..20),
        (action("stop"), vec![reply(200), running()], SUCCEEDED, 300..330),
        (action("stopBackup"), vec![reply(200), running()], SUCCEEDED, 4..5),
        (register, vec![reply(200), ok(json!({"registrationState": "NotRegistered"}))], Err(Failed), 300..330),
        (vm("GET"), vec![stopped()], Err(Failed), 0..1),
        (vm("GET"), vec![state("Created")], SUCCEEDED, 300..330),
        (vm("PUT"), vec![accepted(), monitor("Succeeded"), state("Created")], SUCCEEDED, 4..10),
        (vm("GET"), vec![reply(403)], Err(Failed), 120..121),
        (vm("PUT"), vec![reply(200), reply(403)], Err(ErrorKind::Unknown), 300..370),
    ] {
        let played = play(call.until(Until::ready()), replies.clone()).await;
        assert_eq!(played.ending(), ending, "{replies:?}");
        assert!(seconds.contains(&played.elapsed.as_secs()), "{:?}: {replies:?}", played.elapsed);
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn reads_must_agree_as_often_as_the_setting_says() {
    let (ready, gone) = (|| state("Succeeded"), || reply(404));
    for (settle, reads) in [(Settle::new(), 5), (Settle::new().agreeing_reads(0), 1), (Settle::new().agreeing_reads(5), 7)] {
        let gets = " GET".repeat(reads);
        play_with(&settle, vm("PUT").until(Until::ready()), [ready(), ready(), gone(), ready()]).await.assert(SUCCEEDED, &format!("PUT{gets}"));
        play_with(&settle, vm("DELETE").until(Until::gone()), [reply(200), gone(), ready(), gone()]).await.assert(GONE, &format!("DELETE{gets}"));
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_read_that_never_shows_the_write_ends_as_unconfirmed_after_five_minutes() {
    let size = |size| properties(json!({"size": size}));
    let update = || request("PUT", &arm(VM), json!({"properties": {"size": 2}})).until(Until::ready());

    play(update(), [size(2), size(1), size(2)]).await.assert(SUCCEEDED, "PUT GET GET GET GET");
    // The write's own response shows that the server changes this value.
    play(update(), [size(4), size(4)]).await.assert(SUCCEEDED, "PUT GET GET GET");

    let tags = json!({"tags": {"team": "web"}});
    let tag = || request("PATCH", &arm(VM), tags.clone()).until(Until::ready());
    play(tag(), [reply(200), size(1), ok(tags.clone())]).await.assert(SUCCEEDED, "PATCH GET GET GET GET");
    // This type ignores tags, as its response to the write shows.
    play(tag(), [size(1)]).await.assert(SUCCEEDED, "PATCH GET GET GET");

    let played = play(update(), [size(2), size(1)]).await;
    assert!((300..330).contains(&played.elapsed.as_secs()));
    assert_eq!(played.result.unwrap().report().caveats(), [Caveat::Unconfirmed]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_state_without_the_written_values_is_believed_only_after_a_minute() {
    let body = |tag, state| json!({"tags": {"n": tag}, "properties": {"provisioningState": state}});
    let patch = request("PATCH", &arm(VM), json!({"tags": {"n": "new"}})).until(Until::ready());
    let by_resource = vec![ok(body("new", "Updating"))];
    let by_operation = vec![accepted(), monitor("Succeeded")];
    for start in [by_resource, by_operation] {
        let then = |reads: &[_]| {
            let reads = reads.iter().map(|&(tag, state)| ok(body(tag, state)));
            play(patch.clone(), [start.clone(), reads.collect()].concat())
        };
        let stale = then(&[("old", "Failed"), ("new", "Succeeded")]).await;
        assert_eq!(stale.ending(), SUCCEEDED);

        let rolled_back = then(&[("old", "Failed")]).await;
        assert_eq!(rolled_back.ending(), Err(Failed));
        assert!((secs(60)..secs(80)).contains(&rolled_back.elapsed));

        let own = then(&[("new", "Failed"), ("new", "Succeeded")]).await;
        assert_eq!(own.ending(), Err(Failed));
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_read_must_have_and_lack_the_same_fields_as_the_updated_resource() {
    let topic = |mut fields: Value| {
        fields["name"] = "projects/p/locations/l/topics/t".into();
        ok(fields)
    };
    let (set, unset) = (json!({"paused": true}), json!({}));
    let (one, two) = (json!({"labels": {"a": "1"}}), json!({"labels": {"a": "1", "b": "2"}}));
    for (query, body, before, after) in [
        ("?updateMask=paused", &set, &unset, &set),
        ("?updateMask=paused", &unset, &set, &unset),
        ("", &json!({"topic": set, "updateMask": "paused"}), &unset, &set),
        ("?updateMask=labels", &one, &two, &one),
    ] {
        let update = || request("PATCH", &(gcp("pubsub", "topics/t") + query), body.clone()).until(Until::ready());
        let (before, after) = (topic(before.clone()), topic(after.clone()));
        play(update(), [after.clone(), before.clone(), after]).await.assert(SUCCEEDED, "PATCH GET GET GET GET");
        // The response shows that the server has ignored this part of the write.
        play(update(), [before]).await.assert(SUCCEEDED, "PATCH GET GET GET");
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn verify_writes_gives_each_write_the_wait_that_fits() {
    let ready = || state("Succeeded");
    let blob = request("PUT", "https://a.blob.core.windows.net/c/b", json!({}));
    for (call, replies, ending, methods) in [
        (vm("PUT"), vec![ready(), reply(404), ready()], SUCCEEDED, "PUT GET GET GET GET"),
        (vm("PATCH"), vec![ready(), properties(json!({"routingState": "Failed"}))], Err(Failed), "PATCH GET"),
        (vm("DELETE"), vec![accepted(), monitor("Succeeded"), reply(404)], GONE, "DELETE GET GET GET GET"),
        (vm("GET"), vec![state("Updating")], SUCCEEDED, "GET"),
        (vm("PUT").until(Until::done()), vec![ready()], SUCCEEDED, "PUT"),
        (vm("PUT"), vec![ready(), reply(405)], SUCCEEDED, "PUT GET"),
        (request("POST", &arm(&format!("{VM}/listKeys")), Value::Null), vec![reply(200)], SUCCEEDED, "POST"),
        (blob, vec![reply(201)], SUCCEEDED, "PUT"),
    ] {
        play_with(&Settle::new().verify_writes(), call, replies).await.assert(ending, methods);
    }

    let played = play_with(&Settle::new().verify_writes(), vm("POST"), [ok(json!({"output": 1})), ready()]).await;
    assert_eq!(played.assert(SUCCEEDED, "POST GET GET GET").body(), json!({"output": 1}));
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_soft_delete_marker_may_be_a_number() {
    let url = "https://cloudresourcemanager.googleapis.com/v3/projects/p?%24alt=json%3Benum-encoding%3Dint";
    for (number, is_deleted) in [(1, false), (2, true)] {
        let played = play(request("GET", url, Value::Null), [ok(json!({"state": number}))]).await;
        assert_eq!(played.ending().unwrap().is_deleted(), is_deleted);
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_purge_date_may_have_an_offset() {
    let new_year = Some(SystemTime::UNIX_EPOCH + secs(1_893_456_000));
    for (date, expected) in [
        (json!("2030-01-01T00:00:00Z"), new_year),
        (json!("2030-01-01T05:30:00+05:30"), new_year),
        (json!("2029-12-31T16:00:00.000-08:00"), new_year),
        (json!("2030-01-01T00:00:00"), new_year),
        (json!(1_893_456_000), new_year),
        (json!("0001-01-01T00:00:00Z"), None),
        (json!("soon"), None),
    ] {
        let read = request("GET", &gcp("iam", "workloadIdentityPools/w"), Value::Null);
        let ending = play(read, [ok(json!({"state": "deleted", "expireTime": date}))]).await.ending();
        assert!(matches!(ending, Ok(Outcome::SoftDeleted(it)) if it.purge_at() == expected), "{date}: {ending:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_must_show_a_write_whose_body_wraps_the_resource() {
    let topic = |team| ok(json!({"labels": {"team": team}}));
    let body = json!({"topic": {"labels": {"team": "web"}}, "updateMask": "labels"});
    // The catalogue knows the first method, and not the second.
    for service in ["pubsub", "unlisted"] {
        let url = format!("https://{service}.googleapis.com/v1/projects/p/topics/t");
        let patch = request("PATCH", &url, body.clone()).until(Until::ready());
        let played = play(patch, [topic("web"), topic("db"), topic("web")]).await;
        played.assert(SUCCEEDED, "PATCH GET GET GET GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_for_a_change_is_not_ready_while_reads_show_the_old_values() {
    let url = gcp("container", "clusters/c/nodePools/n");
    let pool = |zones| ok(json!({"status": "RUNNING", "locations": zones}));
    let (old, new) = (pool(json!(["a"])), pool(json!(["a", "b"])));
    let done =
        ok(json!({"name": "operation-1", "operationType": "UPGRADE_NODES", "status": "DONE"}));
    let write = request("PUT", &url, json!({"locations": ["a", "b"]})).until(Until::ready());
    let replies = [done, old.clone(), old.clone(), old.clone(), old, new];
    let played = play(write, replies).await;
    assert_eq!(played.body()["locations"], json!(["a", "b"]));
}

#[tokio::test(start_paused = true)]
async fn a_write_that_worked_has_taken_effect_even_if_its_resource_then_fails() {
    for method in ["PATCH", "POST"] {
        let replies = [accepted(), monitor("Succeeded"), state("Failed")];
        let played = play(vm(method).until(Until::ready()), replies).await;
        assert_eq!(
            (played.ending(), played.error().may_have_taken_effect()),
            (Err(Failed), true)
        );
    }
}
