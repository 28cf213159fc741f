//! What a slot does after its call has failed.

use super::*;

#[tokio::test(start_paused = true)]
async fn a_failure_is_repeated_word_for_word_until_its_back_off_is_over() {
    let mut it = Controller::new([refusal(
        400,
        "InvalidParameter",
        &"No such size. ".repeat(90),
    )]);
    for (tries, back_off) in [10, 20, 40, 80, 160, 300, 300].into_iter().enumerate() {
        let first = it.step(put(1)).await.unwrap_err();
        let slot = it.slot.clone();
        sleep(secs(1)).await;
        let again = it.step(put(1)).await.unwrap_err();
        assert_eq!(
            (again.to_string(), again.class(), &it.slot),
            (first.to_string(), first.class(), &slot)
        );
        assert_eq!(
            (first.come_back_in(), again.come_back_in()),
            (Some(secs(back_off)), Some(secs(back_off - 1)))
        );
        assert_eq!(it.writes().len(), tries + 1);
        sleep(secs(back_off - 1)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_mended_spec_does_not_wait_for_the_back_off() {
    let mut it = Controller::new([refusal(400, "InvalidParameter", ""), reply(200)]);
    it.step(put(1)).await.unwrap_err();
    assert_eq!(it.step(put(2)).await.unwrap().unwrap(), Outcome::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn a_post_that_may_have_taken_effect_is_never_tried_again() {
    for replies in [vec![Reply::Lost], vec![accepted(), reply(400)]] {
        let mut it = Controller::new(replies);
        for _ in 0..3 {
            assert_eq!(
                it.finish(vm("POST")).await.unwrap_err().kind(),
                ErrorKind::Unknown
            );
            sleep(secs(3600)).await;
        }
        assert_eq!(it.writes().len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_total_deadline_is_reported_and_the_operation_is_still_followed() {
    let mut it = Controller::new([]);
    let began = tokio::time::Instant::now();
    it.script = Script::from_fn(move |index, _| match index {
        0 => accepted(),
        _ if began.elapsed() < secs(200) => monitor("InProgress"),
        _ => monitor("Succeeded"),
    });
    let call = || put(1).total_deadline(secs(90));
    let error = it.finish(call()).await.unwrap_err();
    assert_eq!(
        (error.kind(), began.elapsed()),
        (ErrorKind::TimedOut, secs(90))
    );
    assert!(it.slot.is_pending());
    sleep(secs(120)).await;
    assert_eq!(it.finish(call()).await.unwrap(), Outcome::Succeeded);
    assert_eq!(it.writes().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_step_after_the_total_deadline_sends_no_write() {
    let mut it = Controller::new([refusal(409, "AnotherOperationInProgress", "")]);
    it.pending(put(1).total_deadline(secs(60))).await;
    sleep(secs(61)).await;
    let error = it.step(put(1).total_deadline(secs(60))).await.unwrap_err();
    assert_eq!((error.kind(), it.writes().len()), (ErrorKind::TimedOut, 1));
}

#[tokio::test(start_paused = true)]
async fn a_delete_that_is_in_doubt_spares_a_newer_resource_when_it_is_tried_again() {
    let made_at = |created: &str, date| {
        (reply(200).json(json!({"systemData": {"createdAt": created}}))).header("date", date)
    };
    let old = made_at("2017-07-14T01:00:00Z", "Fri, 14 Jul 2017 02:40:01 GMT");
    let new = made_at("2017-07-14T02:40:30Z", "Fri, 14 Jul 2017 02:41:01 GMT");
    let lost = vec![Reply::Lost, old, refusal(403, "Denied", "")];
    let vanished = vec![accepted(), reply(400), reply(400)];
    for replies in [lost, vanished] {
        let mut it = Controller::new(replies);
        let error = it.finish(vm("DELETE")).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unknown);

        sleep(secs(60)).await;
        it.script = Script::new([new.clone()]);
        assert_eq!(it.finish(vm("DELETE")).await.unwrap(), Outcome::Succeeded);
        assert_eq!(it.script.methods(), "GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lagging_read_of_the_last_failure_does_not_fail_the_next_try() {
    let states = ["Updating", "Failed", "Updating", "Failed", "Succeeded"];
    let mut it = Controller::new(states.map(|state| {
        reply(200).json(json!({"size": 1, "properties": {"provisioningState": state}}))
    }));
    let write = || put(1).until(cloud_settle::Until::ready());
    it.finish(write()).await.unwrap_err();

    // As after a restart, only the slot knows of the failure.
    sleep(secs(10)).await;
    it.settle = it.settle.without_shared_state();
    assert_eq!(it.finish(write()).await.unwrap(), Outcome::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn each_try_of_a_write_that_is_in_doubt_has_the_whole_total_deadline() {
    let network = "https://compute.googleapis.com/compute/v1/projects/p/global/networks/n";
    // The second has an idempotency key.
    for write in [put(1), request("DELETE", network, json!(null))] {
        let (mut it, write) = (
            Controller::new([Reply::Lost]),
            write.total_deadline(secs(60)),
        );
        let error = it.finish(write.clone()).await.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::TimedOut);

        sleep(secs(3600)).await;
        it.script = Script::new([reply(503), reply(404), reply(200)]);
        it.finish(write).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_script_is_not_run_again_and_a_failed_restart_is() {
    let on_vm = |part| arm(&format!("{VM}/{part}"));
    let failed = |code| reply(200).json(json!({"status": "Failed", "error": {"code": code}}));
    let job = "https://run.googleapis.com/v2/projects/p/locations/l/jobs/j:run";
    let name = "projects/p/locations/l/operations/1";
    let of_job = [
        reply(200).json(json!({"name": name, "done": false})),
        reply(200).json(json!({"name": name, "done": true, "error": {"code": 10}})),
    ];
    for (method, url, [start, end], runs) in [
        ("POST", on_vm("runCommand"), [accepted(), failed("Any")], 1),
        (
            "PUT",
            on_vm("runCommands/c"),
            [accepted(), failed("Any")],
            1,
        ),
        ("POST", job.into(), of_job, 1),
        (
            "PUT",
            arm("A.B/things/runcommands"),
            [accepted(), failed("Any")],
            2,
        ),
        ("POST", on_vm("restart"), [accepted(), failed("Any")], 2),
        (
            "POST",
            on_vm("start"),
            [accepted(), failed("VMExtensionProvisioningTimeout")],
            2,
        ),
    ] {
        let post = || request(method, &url, json!({}));
        let mut it = Controller::new([start, end, reply(200)]);
        let error = it.finish(post()).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.may_have_taken_effect()),
            (ErrorKind::Failed, runs == 1 || method == "PUT"),
            "{url}"
        );

        sleep(secs(3600)).await;
        assert_eq!(it.finish(post()).await.is_ok(), runs == 2, "{url}");
        assert_eq!(it.writes().len(), runs);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_update_is_not_sent_again_if_a_read_of_its_target_is_forbidden() {
    let failed = reply(200).json(json!({"status": "Failed", "error": {"code": "RetryableError"}}));
    // An expired token says nothing of the next try.
    for (status, writes) in [(403, 1), (401, 2)] {
        let mut it = Controller::new([accepted(), failed.clone(), reply(status)]);
        for _ in 0..2 {
            assert_eq!(
                it.finish(put(1)).await.unwrap_err().kind(),
                ErrorKind::Failed
            );
            sleep(secs(3600)).await;
        }
        assert_eq!(it.writes().len(), writes);
    }
}

#[tokio::test(start_paused = true)]
async fn a_target_that_could_not_be_read_is_read_at_the_next_try() {
    let mut it = Controller::new([Reply::Lost, refusal(403, "Denied", ""), Reply::Lost]);
    it.finish(vm("DELETE").total_deadline(secs(60)))
        .await
        .unwrap_err();

    sleep(secs(60)).await;
    it.script = Script::new([reply(404)]);
    it.finish(vm("DELETE")).await.unwrap();
    assert_eq!(it.script.methods(), "GET DELETE");
}

#[tokio::test(start_paused = true)]
async fn a_crash_in_the_repeat_of_a_lost_patch_is_followed_by_the_whole_wait_for_a_lagging_read() {
    let old = || reply(200).json(json!({"size": 1}));
    let patch =
        || request("PATCH", &arm(VM), json!({"size": 2})).until(cloud_settle::Until::ready());
    let mut it = Controller::new([]);
    it.script =
        Script::from_fn(move |_, method| if method.is_safe() { old() } else { Reply::Lost });
    while it.writes().len() < 2 {
        it.stored.lock().unwrap().clear();
        sleep(it.pending(patch()).await.come_back_in()).await;
    }

    it.slot = it.stored.lock().unwrap().pop().unwrap();
    it.script = Script::new([old()]);
    it.pending(patch()).await;
    assert_eq!(it.script.methods(), "GET");
}
