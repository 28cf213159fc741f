//! Repeats that would undo another write.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_token_from_a_refusal_is_not_sent_under_never_resend() {
    let pending = play(vm("POST").no_wait(), [busy()]).await;
    let resumed = vm("POST")
        .resume(pending.error().resume_token().cloned())
        .never_resend();
    play(resumed, [reply(200)])
        .await
        .assert(Err(ErrorKind::Failed), "");
}

#[tokio::test(start_paused = true)]
async fn a_put_that_waits_out_a_delete_does_not_make_the_resource_again() {
    for (reads, methods) in [
        (vec![state("Deleting")], "PUT GET"),
        (
            vec![reply(503), Reply::Lost, state("Deleting")],
            "PUT GET GET GET",
        ),
        (vec![state("Succeeded"), reply(404)], "PUT GET GET"),
    ] {
        let played = play(vm("PUT"), [vec![busy()], reads].concat()).await;
        let error = played.assert(Err(ErrorKind::Failed), methods).error();
        assert_eq!(error.class(), Some(Class::Deleting));
    }
    let create = play(vm("PUT"), [busy(), reply(404), state("Succeeded")]).await;
    create.assert(SUCCEEDED, "PUT GET PUT");
}

#[tokio::test(start_paused = true)]
async fn a_put_that_follows_our_own_delete_makes_the_resource_again() {
    let cloud = FakeCloud::new();
    cloud.arm().has(&arm(VM), json!({"location": "westeurope"}));
    let client = client(Settle::new(), cloud.in_memory());
    let put = client
        .put(arm(VM))
        .json(&json!({"location": "westeurope", "tags": {"new": "1"}}));

    tokio::try_join!(biased; client.delete(arm(VM)).settle(), put.settle()).unwrap();
    assert_eq!(cloud.json(&arm(VM)).unwrap()["tags"]["new"], "1");
}

#[tokio::test(start_paused = true)]
async fn a_put_that_waits_leaves_the_other_operations_child_alone() {
    let network = |subnets: &[(&str, &str)]| {
        let subnet = |(name, state): &(_, _)| json!({"name": name, "properties": {"provisioningState": state}});
        ok(json!({"properties": {"subnets": Vec::from_iter(subnets.iter().map(subnet))}}))
    };
    let put = || {
        request(
            "PUT",
            &arm(NETWORK),
            json!({"properties": {"subnets": [{"name": "a"}]}}),
        )
    };
    let (a, b) = (("a", "Succeeded"), ("b", "Succeeded"));
    for (reads, child) in [
        (vec![network(&[a, ("b", "Updating")])], "subnets/b"),
        (vec![network(&[("a", "Deleting")])], "subnets/a"),
        (vec![network(&[a]), network(&[a, b])], "subnets/b"),
        (vec![network(&[a]), network(&[])], "subnets/a"),
    ] {
        let played = play(put(), [vec![busy()], reads].concat()).await;
        assert_eq!(played.error().class(), Some(Class::Stale));
        assert!(played.error().to_string().contains(child));
        assert_eq!(played.script.methods().matches("PUT").count(), 1);
    }
    // The caller means to drop `b`, which nobody else is changing.
    play(put(), [busy(), network(&[a, b])])
        .await
        .assert(SUCCEEDED, "PUT GET GET PUT");
}

#[tokio::test(start_paused = true)]
async fn a_lost_put_that_made_a_parent_has_succeeded_and_spares_its_new_child() {
    for state in ["Updating", "Succeeded"] {
        let subnets = json!([{"name": "a", "properties": {"provisioningState": state}}]);
        let properties = json!({"provisioningState": "Succeeded", "subnets": subnets});
        let network = json!({"location": "l", "properties": properties});
        let put = request(
            "PUT",
            &arm("Microsoft.Network/virtualNetworks/n"),
            json!({"location": "l"}),
        );
        play(
            put,
            [Reply::Lost, dated(network, "systemData.createdAt", 0)],
        )
        .await
        .assert(SUCCEEDED, "PUT GET");
    }
}

fn in_state(state: &str, size: u32) -> Reply {
    ok(json!({"properties": {"provisioningState": state, "size": size}}))
}

#[tokio::test(start_paused = true)]
async fn the_state_that_our_later_write_left_is_not_taken_for_this_ones_end() {
    let (settle, put) = (Settle::new(), |size| sized("PUT", &arm(VM), size));
    let accepted = in_state("Updating", 1).header("retry-after", "30");
    let (older, newer) = (
        Script::new([accepted, in_state("Succeeded", 2)]),
        Script::new([in_state("Succeeded", 2)]),
    );
    let (older, newer) = tokio::join!(
        after(0, &settle, &older, put(1)),
        after(5, &settle, &newer, put(2))
    );
    assert_eq!(older.unwrap_err().kind(), ErrorKind::Unknown);
    assert_eq!(newer.unwrap(), Outcome::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn a_read_that_lags_does_not_end_a_write_that_is_polled_by_its_resource() {
    let settle = Settle::new().verify_writes();
    let replies = [
        in_state("Updating", 1),
        in_state("Succeeded", 0),
        reply(404),
    ];
    let script = Script::new(replies);
    let result = after(0, &settle, &script, sized("PUT", &arm(VM), 1)).await;
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Unknown);
}

#[tokio::test(start_paused = true)]
async fn reads_that_hang_do_not_let_a_lost_put_be_repeated_unguarded() {
    let replies = [Reply::Lost, Reply::Hang, Reply::Hang, Reply::Hang];
    let replies = Vec::from_iter(replies.into_iter().chain([reply(404), reply(200)]));
    play(vm("PUT"), replies)
        .await
        .assert(SUCCEEDED, "PUT GET GET GET GET PUT");
}

#[tokio::test(start_paused = true)]
async fn a_target_that_cannot_be_read_is_tried_once_and_the_write_is_repeated() {
    for status in [403, 405, 501] {
        let played = play(
            vm("PUT"),
            [Reply::Lost, reply(status), Reply::Lost, reply(200)],
        )
        .await;
        let settled = played.assert(SUCCEEDED, "PUT GET PUT PUT").result.as_ref();
        assert_eq!(
            settled.unwrap().report().caveats(),
            [Caveat::AnswerLost, Caveat::Unguarded]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_is_repeated_unread_only_if_many_reads_fail_and_none_has_worked() {
    let write = || request("PUT", &arm(VM), json!({"properties": {"size": 1}}));
    let busy = ok(json!({"properties": {"provisioningState": "Updating", "size": 2}}));
    for (first, reads) in [(reply(500), 10..20), (busy, 20..100)] {
        let played = play(write(), [Reply::Lost, first, reply(500)]).await;
        let seen = played.script.seen();
        let before_repeat = seen[1..].iter().take_while(|it| it.method == "GET").count();
        assert!(reads.contains(&before_repeat), "{before_repeat}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_put_spares_what_someone_has_written_since() {
    let put = || sized("PUT", &arm(VM), 1);
    let changed = |size: u32, age| {
        dated(
            json!({"properties": {"size": size}}),
            "systemData.lastModifiedAt",
            age,
        )
    };
    let unknown = Err(ErrorKind::Unknown);
    play(put(), [Reply::Hang, changed(2, 70)])
        .await
        .assert(unknown, "PUT GET");
    play(put(), [Reply::Hang, changed(2, 500)])
        .await
        .assert(SUCCEEDED, "PUT GET PUT");
    play(put(), [Reply::Hang, changed(1, 70)])
        .await
        .assert(SUCCEEDED, "PUT GET");
    let tagged = dated(
        json!({"tags": {"a": "1"}, "properties": {"size": 1}}),
        "systemData.lastModifiedAt",
        70,
    );
    play(put(), [Reply::Hang, tagged])
        .await
        .assert(unknown, "PUT GET");

    let old_etag = request(
        "PUT",
        &arm(VM),
        json!({"etag": "1", "properties": {"size": 1}}),
    );
    let untouched = dated(
        json!({"etag": "2", "properties": {"size": 2}}),
        "systemData.lastModifiedAt",
        500,
    );
    play(old_etag, [Reply::Hang, untouched])
        .await
        .assert(SUCCEEDED, "PUT GET PUT");

    let from_a_read = request("PUT", &arm(VM), json!({"etag": "1"}));
    play(from_a_read, [Reply::Hang, reply(404)])
        .await
        .assert(unknown, "PUT GET");
}

#[tokio::test(start_paused = true)]
async fn a_lost_delete_spares_a_newer_resource() {
    let object = || {
        request(
            "DELETE",
            "https://storage.googleapis.com/storage/v1/b/b/o/o",
            Value::Null,
        )
    };
    let made = |age| dated(json!({}), "timeCreated", age);
    play(object(), [Reply::Hang, made(70)])
        .await
        .assert(SUCCEEDED, "DELETE GET");
    play(object(), [Reply::Hang, made(500)])
        .await
        .assert(SUCCEEDED, "DELETE GET DELETE");
}

#[tokio::test(start_paused = true)]
async fn a_slot_does_not_make_afresh_a_write_that_would_undo_another() {
    let script = Script::new([busy(), state("Deleting"), reply(200)]);
    let (client, mut slot) = (
        client(Settle::new(), script.clone()),
        cloud_settle::Slot::default(),
    );
    for _ in 0..2 {
        let error = client
            .put(arm(VM))
            .json(&json!({}))
            .reconcile(&mut slot)
            .await
            .unwrap_err();
        assert_eq!(
            (error.class(), error.come_back_in()),
            (Some(Class::Deleting), None)
        );
        sleep(secs(600)).await;
    }
    assert_eq!(script.methods(), "PUT GET");
}

#[tokio::test(start_paused = true)]
async fn a_write_that_is_overtaken_while_its_token_is_stored_does_not_leave() {
    let (settle, script) = (Settle::new(), Script::new([ok(json!({}))]));
    let older = sized("PATCH", &arm(VM), 1).before_write(|_| async {
        sleep(secs(10)).await;
        Ok::<_, Error>(())
    });
    let (older, _) = tokio::join!(
        after(0, &settle, &script, older),
        after(1, &settle, &script, vm("DELETE"))
    );
    assert_eq!(
        (older.unwrap_err().class(), &*script.methods()),
        (Some(Class::Stale), "DELETE")
    );
}

#[tokio::test(start_paused = true)]
async fn a_lost_patch_is_not_repeated_over_a_tag_that_was_added_since() {
    let masked = |mask| format!("{INSTANCES}/a?updateMask={mask}");
    let bucket = "https://storage.googleapis.com/storage/v1/b/b";
    let unknown = (Err(ErrorKind::Unknown), "PATCH GET");
    for (url, map, (ending, methods)) in [
        (arm(VM), "tags", unknown),
        (masked("labels"), "labels", unknown),
        (masked("*"), "labels", unknown),
        // These leave the other labels as they are.
        (masked("labels.ours"), "labels", (SUCCEEDED, "PATCH GET")),
        (bucket.into(), "labels", (SUCCEEDED, "PATCH GET PATCH")),
    ] {
        let read = json!({map: {"ours": "1", "theirs": "1"}, "updateTime": "2017-07-14T02:40:30Z"});
        let read = ok(read).header("date", "Fri, 14 Jul 2017 02:40:00 GMT");
        let patch = request("PATCH", &url, json!({map: {"ours": "1"}}));
        (play(patch, [Reply::Lost, read]).await).assert(ending, methods);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_patch_is_not_repeated_over_a_field_that_was_added_to_what_it_replaces() {
    let (ours, more) = (json!({"a": 1}), json!({"a": 1, "b": 1}));
    for (written, read) in [(json!([ours]), json!([more])), (ours, more)] {
        let read = ok(json!({"config": read, "updateTime": "2017-07-14T02:40:30Z"}));
        let read = read.header("date", "Fri, 14 Jul 2017 02:40:00 GMT");
        let url = format!("{INSTANCES}/a?updateMask=config");
        let patch = request("PATCH", &url, json!({"config": written}));
        (play(patch, [Reply::Lost, read]).await).assert(Err(ErrorKind::Unknown), "PATCH GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_lags_does_not_fail_the_repeat_of_a_delete_whose_operation_failed() {
    let error = json!({"code": "AnotherOperationInProgress"});
    let failed = || ok(json!({"properties": {"provisioningState": "Failed", "error": error}}));
    let first = [reply(202), state("Deleting"), failed()];
    let second = [reply(202), state("Deleting"), state("Failed"), reply(404)];
    let delete = vm("DELETE").until(cloud_settle::Until::gone());
    let played = play(delete, [&first[..], &second].concat()).await;
    assert_eq!(played.ending(), Ok(Outcome::Gone));
}
