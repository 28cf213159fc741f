//! Refusals that one of the client's own recent writes explains.

use super::*;

const MANAGEMENT_GROUP: &str =
    "https://management.azure.com/providers/Microsoft.Management/managementGroups/m";

fn put(url: &str) -> Request<Bytes> {
    request("PUT", url, json!({}))
}

fn assignment(scope: &str) -> Request<Bytes> {
    put(&format!(
        "{scope}/providers/Microsoft.Authorization/roleAssignments/r?api-version=1"
    ))
}

/// For how many whole minutes `call` is retried against `error`, after `earlier` got `response`.
async fn minutes(
    (earlier, response): (Request<Bytes>, Value),
    call: Request<Bytes>,
    error: Reply,
) -> u64 {
    let settle = Settle::new().jitter_seed(1);
    after(0, &settle, &Script::new([ok(response)]), earlier)
        .await
        .unwrap();
    let script = Script::new([error]);
    let _ = after(0, &settle, &script, call).await;
    script.elapsed().as_secs() / 60
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_refusal_is_retried_for_as_long_as_our_own_change_takes_to_spread() {
    let (taken, denied) = (refusal(409, "NameUnavailable", "The name is already in use."), refusal(403, "AuthorizationFailed", ""));
    let unregistered = refusal(409, "MissingSubscriptionRegistration", "Not registered to use namespace 'Microsoft.Compute'.");
    let register = |name: &str| request("POST", &format!("https://management.azure.com/subscriptions/s/providers/{name}/register?api-version=1"), Value::Null);
    let policy = |project: &str| request("POST", &format!("https://cloudresourcemanager.googleapis.com/v3/projects/{project}:setIamPolicy"), json!({}));
    let other_disk = request("DELETE", &arm("Microsoft.Compute/disks/vm"), Value::Null);
    for (earlier, call, error, expected) in [
        (vm("DELETE"), vm("PUT"), &taken, 5),
        (other_disk, vm("PUT"), &taken, 0),
        (register("Microsoft.Compute"), vm("PUT"), &unregistered, 10),
        (register("Microsoft.Web"), vm("PUT"), &unregistered, 0),
        (assignment(MANAGEMENT_GROUP), vm("PUT"), &denied, 15),
        (assignment(GROUP), vm("PUT"), &denied, 10),
        (assignment(GROUP), vm("GET"), &denied, 10),
        (assignment(&format!("{GROUP}2")), vm("PUT"), &denied, 0),
        (policy("p"), new_instance(), &google_error(403, "PERMISSION_DENIED"), 10),
        (policy("q"), new_instance(), &google_error(403, "PERMISSION_DENIED"), 0),
        (put(&format!("{GROUP}?api-version=1")), vm("PUT"), &denied, 5),
        (put(&format!("{GROUP}?api-version=1")), vm("PUT"), &refusal(400, "InvalidParameter", "The value of sku is invalid."), 0),
        (vm("POST"), vm("PUT"), &denied, 0),
    ] {
        let case = format!("{earlier:?} {call:?}");
        let took = minutes((earlier, json!({})), call, error.clone()).await;
        // The last attempt comes up to one back-off after the time is over.
        assert!(took == expected || (expected > 0 && took == expected + 1), "{took}: {case}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_principal_is_known_by_the_id_that_the_server_gave_it() {
    const ID: &str = "0b0e7d3c-7f5b-4b8e-9d55-0d1e4c1b2a3f";
    let identity = put(&arm("Microsoft.ManagedIdentity/userAssignedIdentities/i"));
    let made = json!({"properties": {"principalId": ID}});
    let error = refusal(
        403,
        "Forbidden",
        &format!("Caller {} is not authorized.", ID.replace('-', "")),
    );
    assert!(minutes((identity, made), vm("PUT"), error).await >= 5);
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_we_have_just_made_is_not_gone() {
    let accounts = "https://iam.googleapis.com/v1/projects/p/serviceAccounts";
    let made = || ok(json!({"name": "projects/p/serviceAccounts/a@p.iam.gserviceaccount.com"}));
    for method in ["GET", "DELETE"] {
        let (settle, script) = (
            Settle::new(),
            Script::new([made(), reply(404), reply(404), made()]),
        );
        let create = request("POST", accounts, json!({"accountId": "a"}));
        after(0, &settle, &script, create).await.unwrap();
        let call = request(
            method,
            &format!("{accounts}/a@p.iam.gserviceaccount.com"),
            Value::Null,
        );
        assert_ne!(
            after(0, &settle, &script, call).await.unwrap(),
            Outcome::Gone
        );
        assert_eq!(script.methods().matches(method).count(), 3);
    }
}

#[tokio::test(start_paused = true)]
async fn it_is_gone_after_a_minute_or_at_once_if_we_have_deleted_it_or_its_parent() {
    let group = request("DELETE", &format!("{GROUP}?api-version=1"), Value::Null);
    for (delete, seconds) in [(None, 60), (Some(vm("DELETE")), 0), (Some(group), 0)] {
        let (settle, done) = (Settle::new(), Script::new([reply(200)]));
        for call in [vm("PUT")].into_iter().chain(delete) {
            after(0, &settle, &done, call).await.unwrap();
        }
        let script = Script::new([reply(404)]);
        assert_eq!(
            after(0, &settle, &script, vm("GET")).await.unwrap(),
            Outcome::Gone
        );
        assert_eq!(script.elapsed().as_secs(), seconds);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lagging_read_of_our_last_failure_does_not_fail_the_same_write_again() {
    let write = || request("PATCH", &arm(VM), json!({})).until(cloud_settle::Until::ready());
    let by_resource = vec![state("Updating")];
    let by_operation = vec![accepted(), ok(json!({"status": "Succeeded"}))];
    for start in [by_resource, by_operation] {
        let script = |rest: &[Reply]| Script::new([&start, rest].concat());
        let (settle, failed) = (Settle::new(), state("Failed"));
        let first = script(&[failed.clone(), state("Succeeded")]);
        after(0, &settle, &first, write()).await.unwrap_err();

        let second = script(&[failed.clone(), state("Succeeded")]);
        assert_eq!(
            after(5, &settle, &second, write()).await.unwrap(),
            Outcome::Succeeded
        );
        let error = after(5, &settle, &script(&[failed]), write())
            .await
            .unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Failed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_has_failed_does_not_hide_our_earlier_write() {
    let settle = Settle::new();
    after(0, &settle, &Script::new([state("Succeeded")]), vm("PUT"))
        .await
        .unwrap();
    let failing = Script::new([accepted(), ok(json!({"status": "Failed"}))]);
    after(40, &settle, &failing, vm("DELETE"))
        .await
        .unwrap_err();

    let lagging = Script::new([reply(404), state("Succeeded")]);
    assert_eq!(
        after(0, &settle, &lagging, vm("GET")).await.unwrap(),
        Outcome::Succeeded
    );
}
