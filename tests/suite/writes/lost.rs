//! Plain calls whose response is lost, or whose operation fails or vanishes.

use super::*;
use crate::play_with;

fn keys(script: &Script) -> Vec<String> {
    let writes = script.seen().into_iter().filter(|it| it.method == "POST");
    writes
        .filter_map(|it| Some(it.url.split_once("requestId=")?.1.to_owned()))
        .collect()
}

fn new_network() -> Request<Bytes> {
    request("POST", NETWORKS, json!({"name": "n"}))
}

fn operation(fields: Value) -> Reply {
    let mut body = json!({"name": "projects/p/locations/l/operations/1"});
    body.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    ok(body)
}

#[tokio::test(start_paused = true)]
async fn a_method_that_documents_a_key_is_repeated_with_the_same_one() {
    let (first, second) = (
        play(new_network(), [Reply::Lost, reply(200)]).await,
        play(new_network(), [reply(200)]).await,
    );
    let (repeated, other) = (
        keys(&first.assert(SUCCEEDED, "POST POST").script),
        keys(&second.script),
    );
    // Both calls have the same jitter seed.
    assert!(repeated[0].len() == 36 && repeated[0] == repeated[1] && repeated[0] != other[0]);
    assert!(keys(&play(new_instance(), [reply(200)]).await.script).is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_key_survives_a_crash() {
    let (stored, token) = std::sync::mpsc::channel();
    let store = move |it| std::future::ready(stored.send(it));
    let script = Script::new([Reply::Hang, reply(200)]);
    let call = new_network().before_write(store);
    tokio::time::timeout(secs(1), after(0, &Settle::new(), &script, call))
        .await
        .unwrap_err();

    let resumed = new_network().resume(token.try_recv().unwrap());
    after(60, &Settle::new(), &script, resumed).await.unwrap();
    let sent = keys(&script);
    assert!(sent.len() == 2 && sent[0] == sent[1]);
}

#[tokio::test(start_paused = true)]
async fn a_repeat_after_a_failed_operation_has_a_new_key() {
    let failed = ok(json!({
        "kind": "compute#operation", "status": "DONE", "selfLink": NETWORKS.replace("networks", "operations/1"),
        "error": {"errors": [{"code": "RESOURCE_NOT_READY", "message": "The resource is not ready"}]},
    }));
    let played = play(new_network(), [failed, reply(200)]).await;
    let sent = keys(&played.assert(SUCCEEDED, "POST POST").script);
    assert_ne!(sent[0], sent[1]);
}

#[tokio::test(start_paused = true)]
async fn a_lost_create_takes_only_a_new_resource_that_shows_what_was_sent() {
    let found = |size: u32, age| {
        dated(
            json!({"memorySizeGb": size, "state": "READY"}),
            "createTime",
            age,
        )
    };
    let after_loss = async |read| play(new_instance(), [Reply::Hang, read, reply(200)]).await;
    after_loss(found(1, 99)).await.assert(SUCCEEDED, "POST GET");
    after_loss(reply(404))
        .await
        .assert(SUCCEEDED, "POST GET POST");
    after_loss(found(2, 99))
        .await
        .assert(Err(ErrorKind::Unknown), "POST GET");
    after_loss(ok(json!({"memorySizeGb": 1})))
        .await
        .assert(Err(ErrorKind::Unknown), "POST GET");

    let older = after_loss(found(1, 500)).await;
    let error = older.assert(Err(ErrorKind::Failed), "POST GET").error();
    assert!(error.class() == Some(Class::AlreadyExists) && !error.may_have_taken_effect());
}

#[tokio::test(start_paused = true)]
async fn a_lost_patch_is_done_if_a_read_shows_it_and_is_otherwise_repeated_under_the_etag() {
    let patch = || request("PATCH", &arm(VM), json!({"tags": {"a": "1"}}));
    let read = |tag: &str, state: &str| {
        ok(json!({"etag": "e", "tags": {"a": tag}, "properties": {"provisioningState": state}}))
    };
    let shown = [Reply::Lost, read("0", "Updating"), read("1", "Succeeded")];
    play(patch(), shown)
        .await
        .assert(SUCCEEDED, "PATCH GET GET");

    let clear = request(
        "PATCH",
        &format!("{INSTANCES}/a?updateMask=redisConfigs.a,redisConfigs.b"),
        json!({"redisConfigs": {"a": "1"}}),
    );
    let uncleared = ok(json!({"redisConfigs": {"a": "1", "b": "1"}}));
    play(clear, [Reply::Lost, uncleared])
        .await
        .assert(SUCCEEDED, "PATCH GET PATCH");

    let repeated = play(patch(), [Reply::Lost, read("0", "Succeeded"), reply(200)]).await;
    let seen = repeated.assert(SUCCEEDED, "PATCH GET PATCH").script.seen();
    assert!(seen[2].headers["if-match"].to_str().unwrap().contains('e'));
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_precondition_counts_only_if_the_write_changes_it() {
    let (upload, object) = ("https://storage.googleapis.com/upload/storage/v1/b/b/o?name=o&", "https://storage.googleapis.com/storage/v1/b/b/o/o?");
    for (method, url, condition, methods) in [
        ("POST", upload, "ifGenerationMatch=0", "POST POST"),
        ("POST", upload, "ifMetagenerationMatch=1", "POST"),
        ("PATCH", object, "ifMetagenerationMatch=1", "PATCH PATCH"),
        ("PATCH", object, "ifGenerationMatch=1", "PATCH GET PATCH"),
    ] {
        let call = request(method, &format!("{url}{condition}"), json!({"contentType": "a"}));
        assert_eq!(play(call, [Reply::Lost, ok(json!({}))]).await.script.methods(), methods, "{condition}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_that_takes_or_adds_one_is_not_repeated() {
    let mut increment = request(
        "PUT",
        "https://a.blob.core.windows.net/c/b?comp=properties",
        Value::Null,
    );
    increment
        .headers_mut()
        .insert("x-ms-sequence-number-action", "increment".parse().unwrap());
    let get = |query| {
        request(
            "GET",
            &format!("https://a.queue.core.windows.net/q/messages{query}"),
            Value::Null,
        )
    };
    let replies = || [Reply::Lost, reply(200)];
    play(increment, replies())
        .await
        .assert(Err(ErrorKind::Unknown), "PUT");
    play(get(""), replies())
        .await
        .assert(Err(ErrorKind::Unknown), "GET");
    play(get(""), [reply(404)])
        .await
        .assert(Ok(Outcome::Gone), "GET");
    play(get("?peekonly=true"), replies())
        .await
        .assert(SUCCEEDED, "GET GET");
}

#[tokio::test(start_paused = true)]
async fn a_failed_create_is_repeated_only_if_it_left_nothing() {
    let failed = || {
        operation(
            json!({"done": true, "error": {"code": 10, "message": "Another operation is in progress."}}),
        )
    };
    play(new_instance(), [failed(), reply(404), reply(200)])
        .await
        .assert(SUCCEEDED, "POST GET POST");

    let left = play(new_instance(), [failed(), ok(json!({"memorySizeGb": 1}))]).await;
    assert!(
        left.assert(Err(ErrorKind::Failed), "POST GET")
            .error()
            .may_have_taken_effect()
    );
}

#[tokio::test(start_paused = true)]
async fn a_repeat_that_fails_does_not_deny_the_delivery_that_was_lost() {
    let found = || ok(json!({"properties": {"provisioningState": "Succeeded"}}));
    let failed =
        || ok(json!({"status": "Failed", "error": {"code": "InvalidParameter", "message": "No."}}));
    let repeated = play(vm("PATCH"), [Reply::Lost, found(), accepted(), failed()]).await;
    let repeated = repeated.assert(Err(ErrorKind::Failed), "PATCH GET PATCH GET");
    assert!(repeated.error().may_have_taken_effect());

    let once = play(vm("PATCH"), [accepted(), failed()]).await;
    let once = once.assert(Err(ErrorKind::Failed), "PATCH GET");
    assert!(!once.error().may_have_taken_effect());
}

#[tokio::test(start_paused = true)]
async fn an_earlier_error_is_not_lost_behind_the_conflict_that_it_caused() {
    let mut create = vm("PUT");
    create
        .headers_mut()
        .insert("if-none-match", "*".parse().unwrap());
    let failed = ok(
        json!({"status": "Failed", "error": {"code": "RetryableError", "message": "Try later."}}),
    );
    let played = play(
        create,
        [
            accepted(),
            failed,
            reply(429),
            refusal(412, "PreconditionFailed", ""),
        ],
    )
    .await;
    let error = played
        .assert(Err(ErrorKind::Failed), "PUT GET PUT PUT")
        .error();
    assert_eq!(
        Vec::from_iter(error.codes()),
        ["RetryableError", "PreconditionFailed"]
    );
    assert!(error.message() == Some("Try later.") && error.may_have_taken_effect());
}

#[tokio::test(start_paused = true)]
async fn an_operation_that_vanishes_is_settled_by_its_target_and_never_sent_again() {
    let url = format!("{INSTANCES}/a");
    let patch = || {
        request(
            "PATCH",
            &format!("{url}?updateMask=memorySizeGb"),
            json!({"memorySizeGb": 1}),
        )
    };
    let sized = |size: u32| ok(json!({"memorySizeGb": size, "state": "READY"}));
    for (call, target, ending) in [
        (new_instance(), sized(1), SUCCEEDED),
        (
            new_instance(),
            google_error(404, "NOT_FOUND"),
            Err(ErrorKind::Unknown),
        ),
        (patch(), sized(1), SUCCEEDED),
        (patch(), sized(2), Err(ErrorKind::Unknown)),
        (
            request("PATCH", &url, json!({"rules": [{"a": 1}]})),
            ok(json!({"rules": [{"a": 1, "b": 1}]})),
            Err(ErrorKind::Unknown),
        ),
        (
            request("PUT", &url, json!({"memorySizeGb": 1})),
            sized(1),
            SUCCEEDED,
        ),
        (
            request("PUT", &url, json!({"memorySizeGb": 1})),
            ok(json!({"memorySizeGb": 1, "labels": {"dropped": "yes"}})),
            Err(ErrorKind::Unknown),
        ),
        (
            request("DELETE", &url, Value::Null),
            google_error(404, "NOT_FOUND"),
            Ok(Outcome::Gone),
        ),
        (
            request("DELETE", &url, Value::Null),
            sized(1),
            Err(ErrorKind::Unknown),
        ),
    ] {
        // A poll that is refused so is not tried again.
        let replies = [
            operation(json!({"done": false})),
            google_error(400, "INVALID_ARGUMENT"),
            target,
        ];
        let methods = format!("{} GET GET", call.method());
        play(call, replies).await.assert(ending, &methods);
    }
}

#[tokio::test(start_paused = true)]
async fn in_an_outage_the_reads_before_a_repeat_back_off_as_attempts_do() {
    for outage in [reply(503), Reply::Lost] {
        let read = play(vm("GET").deadline(secs(280)), [outage.clone()]).await;
        let delete = play(vm("DELETE").deadline(secs(280)), [outage]).await;

        let (usual, requests) = (read.script.seen().len(), delete.script.seen().len());
        assert!(
            requests <= usual * 5 / 2,
            "{requests}, and {usual} for a read"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_patch_is_repeated_if_a_read_has_more_in_a_replaced_field_or_another_kind() {
    let variables = |it| json!({"config": {"variables": it}});
    let masked = |mask| format!("{INSTANCES}/a?updateMask={mask}");
    let (one, two) = (
        variables(json!({"a": "1"})),
        variables(json!({"a": "1", "b": "1"})),
    );
    let account = |kind| json!({"kind": kind, "sku": {"name": "S"}});
    let (bare, aged) = (
        json!({"cors": [{"origin": "a"}]}),
        json!({"cors": [{"origin": "a", "maxAge": 1}]}),
    );
    for (url, written, old) in [
        (masked("config.variables"), one.clone(), two.clone()),
        (masked("config"), one.clone(), two.clone()),
        (masked("*"), one, two),
        (masked("cors"), bare.clone(), aged.clone()),
        (
            "https://storage.googleapis.com/storage/v1/b/b".into(),
            bare,
            aged,
        ),
        (arm(VM), account("StorageV2"), account("Storage")),
    ] {
        let patch = request("PATCH", &url, written.clone());
        (play(patch.clone(), [Reply::Lost, ok(old)]).await).assert(SUCCEEDED, "PATCH GET PATCH");
        (play(patch, [Reply::Lost, ok(written)]).await).assert(SUCCEEDED, "PATCH GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_patch_that_waits_until_ready_outwaits_a_lagging_read_before_it_is_repeated() {
    let labels = |it| json!({"labels": {"n": it}});
    let url = format!("{INSTANCES}/a?updateMask=labels");
    let patch = request("PATCH", &url, labels("new")).until(cloud_settle::Until::ready());
    let (old, new) = (ok(labels("old")), ok(labels("new")));
    let lagged = play(patch.clone(), [Reply::Lost, old.clone(), new]).await;
    lagged.assert(SUCCEEDED, "PATCH GET GET GET GET GET");

    // Each loss is outwaited, and not only the first.
    let script = Script::from_fn(move |_, method| match method.is_safe() {
        true => old.clone(),
        false => Reply::Lost,
    });
    after(0, &Settle::new(), &script, patch).await.unwrap_err();
    let writes = script.seen().into_iter().filter(|it| it.method == "PATCH");
    let times = Vec::from_iter(writes.map(|it| it.at).take(3));
    for gap in [times[1] - times[0], times[2] - times[1]] {
        assert!((secs(60)..secs(80)).contains(&gap), "{times:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_shows_no_state_does_not_end_the_work_that_an_earlier_one_showed() {
    let creating = dated(
        json!({"memorySizeGb": 1, "state": "CREATING"}),
        "createTime",
        0,
    );
    let cut_off = (reply(200).json(json!({}))).text(r#"{"state": "CR"#);
    for last in [cut_off, google_error(404, "NOT_FOUND")] {
        for shown in 1..3 {
            let replies = [
                vec![Reply::Lost],
                vec![creating.clone(); shown],
                vec![last.clone()],
            ];
            let (settle, call) = (
                Settle::new().verify_writes(),
                new_instance().deadline(secs(50)),
            );
            let played = play_with(&settle, call, replies.concat()).await;
            assert!(played.error().may_have_taken_effect());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_still_has_what_a_write_removes_does_not_stand_in_for_its_operation() {
    let with_tags =
        |tags| ok(json!({"tags": tags, "properties": {"provisioningState": "Succeeded"}}));
    let (a, b) = (json!({"a": "1"}), json!({"a": "1", "b": "1"}));
    for (method, body) in [
        ("PUT", json!({"tags": a})),
        ("PATCH", json!({"tags": a})),
        ("PATCH", json!({"tags": null})),
    ] {
        let written = body["tags"].clone();
        for (tags, ending) in [(written, SUCCEEDED), (b.clone(), Err(ErrorKind::Unknown))] {
            let write = request(method, &arm(VM), body.clone());
            let played = play(
                write,
                [accepted(), reply(400), state("Updating"), with_tags(tags)],
            )
            .await;
            assert_eq!(played.ending(), ending, "{method}");
        }
    }
}
