//! `create()`, and each of its endings.

use cloud_settle::CreateEnding::*;
use cloud_settle::{Slot, Step};
use cloud_settle_mock::Leftover;
use cloud_settle_tests::script::{Tail, Unruly};
use reqwest_middleware::{ClientWithMiddleware, RequestBuilder};

use super::*;

/// A fake cloud with a client, a create on it, and the URL of what that makes.
struct Case {
    cloud: FakeCloud,
    client: ClientWithMiddleware,
    call: Request<Bytes>,
    url: String,
}

impl Case {
    /// A PUT, a POST without a key, and a POST with one.
    fn all() -> [Self; 3] {
        let disk = arm("Microsoft.Compute/disks/d");
        let body = json!({"location": "westeurope", "properties": {"diskSizeGB": 1}});
        [
            (request("PUT", &disk, body), disk),
            (new_instance(), format!("{INSTANCES}/a")),
            (
                request("POST", NETWORKS, json!({"name": "n", "mtu": 1460})),
                format!("{NETWORKS}/n"),
            ),
        ]
        .map(|(call, url)| {
            let cloud = FakeCloud::new();
            cloud.arm().has(GROUP, json!({"location": "westeurope"}));
            cloud.operations_take(None, secs(60));
            let client = client(Settle::new(), cloud.in_memory());
            Self {
                cloud,
                client,
                call,
                url,
            }
        })
    }

    fn without_body(&self) -> RequestBuilder {
        self.client
            .request(self.call.method().clone(), self.call.uri().to_string())
    }

    fn request(&self) -> RequestBuilder {
        self.without_body()
            .headers(self.call.headers().clone())
            .body(self.call.body().clone())
    }

    /// Makes the create through a slot, with a new client for each step.
    async fn reconcile(&mut self) -> Result<Option<String>, Error> {
        let mut slot = Slot::default();
        loop {
            self.client = client(Settle::new(), self.cloud.in_memory());
            match self
                .request()
                .creates_resource()
                .reconcile(&mut slot)
                .await?
            {
                Step::Settled(it) => return Ok(it.report().resource_url().map(String::from)),
                Step::Pending(pending) => sleep(pending.come_back_in()).await,
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_gives_the_ready_resource_and_its_url() {
    for it in Case::all() {
        let made = it.request().create().await.unwrap();
        assert_eq!(made.report().resource_url(), Some(&*it.url));
        let resource: Value = made.json().await.unwrap();
        let name = resource["name"].as_str().unwrap();
        assert!(
            it.url.split('?').next().unwrap().ends_with(name),
            "{resource}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_exists_is_not_written() {
    for it in Case::all() {
        it.request().settle().await.unwrap();
        let error = it.request().create().await.unwrap_err();
        assert_eq!(
            (error.create_ending(), error.resource_url()),
            (Existed, Some(&*it.url))
        );
        assert!(it.cloud.ledger().writes().len() == 1 && !error.may_have_taken_effect());
    }
}

#[tokio::test(start_paused = true)]
async fn of_two_creates_of_one_name_the_second_finds_that_it_exists() {
    for it in Case::all() {
        let (first, second) = tokio::join!(biased; it.request().create(), it.request().create());
        assert!(first.is_ok() && it.cloud.ledger().writes().len() == 1);
        assert_eq!(second.unwrap_err().create_ending(), Existed);
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_create_says_what_it_left() {
    for (leftover, ending) in [
        (Leftover::Nothing, LeftNothing),
        (Leftover::Broken, LeftResource),
    ] {
        for in_slot in [false, true] {
            for mut it in Case::all() {
                let quota = CloudError::new(400, "QuotaExceeded", "No room.");
                it.cloud
                    .next_write()
                    .leaving(leftover)
                    .fails_in_its_operation(quota);
                let error = match in_slot {
                    true => it.reconcile().await.unwrap_err(),
                    false => it.request().create().await.unwrap_err(),
                };
                let is_left = ending == LeftResource;
                assert_eq!(
                    (error.create_ending(), error.may_have_taken_effect()),
                    (ending, is_left),
                    "{error}"
                );
                assert_eq!(error.resource_url(), is_left.then_some(&*it.url));
                assert!(
                    error.resource().is_some() == is_left
                        && error.message().unwrap().contains("No room.")
                );
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_whose_response_is_lost_is_made_once() {
    for in_slot in [false, true] {
        for mut it in Case::all() {
            it.cloud
                .next_write()
                .is_refused(CloudError::new(503, "Unavailable", ""));
            it.cloud.next_write().loses_its_answer();
            let url = match in_slot {
                true => it.reconcile().await.unwrap(),
                false => it
                    .request()
                    .create()
                    .await
                    .unwrap()
                    .report()
                    .resource_url()
                    .map(String::from),
            };
            assert_eq!(url.as_ref(), Some(&it.url));
            it.cloud.ledger().assert_applied_once(&it.url);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_that_is_still_running_is_followed_without_its_body() {
    for fails in [false, true] {
        for it in Case::all() {
            if fails {
                let error = CloudError::new(400, "QuotaExceeded", "");
                it.cloud
                    .next_write()
                    .leaving(Leftover::Broken)
                    .fails_in_its_operation(error);
            }
            let error = it
                .request()
                .cancel_on(sleep(secs(5)))
                .create()
                .await
                .unwrap_err();
            assert_eq!(
                (error.create_ending(), error.resource_url()),
                (Running, Some(&*it.url))
            );

            let follow =
                |token: &cloud_settle::ResumeToken| it.without_body().follow(token.clone());
            let Ok(Step::Pending(pending)) = follow(error.resume_token().unwrap()).step().await
            else {
                panic!("it takes a minute");
            };
            let ending = follow(pending.resume_token()).settle().await;
            assert_eq!(
                ending.err().map(|it| it.create_ending()),
                fails.then_some(LeftResource)
            );
            // The token that a look gave is still the create's own.
            let resumed = it
                .request()
                .resume(pending.resume_token().clone())
                .create()
                .await;
            assert!(resumed.is_err() == fails && it.cloud.ledger().writes().len() == 1);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn following_a_token_never_writes_and_refuses_another_url() {
    let pending = play(vm("PUT").no_wait(), [reply(429)]).await;
    let token = || pending.error().resume_token().unwrap().clone();
    let follow = |url: &str| request("PUT", url, Value::Null).follow(token());
    play(follow(&arm(VM)), [reply(200)])
        .await
        .assert(Err(ErrorKind::Failed), "");
    play(follow(&arm("A.B/c/d")), [reply(200)])
        .await
        .assert(Err(ErrorKind::Token), "");
}

#[tokio::test(start_paused = true)]
async fn a_rival_that_takes_the_name_in_mid_call_keeps_its_resource() {
    let rivals = || ok(json!({"location": "eastus"}));
    let create = || vm("PUT").creates_resource();
    for (replies, methods, ending) in [
        (
            vec![reply(404), reply(412), rivals()],
            "GET PUT GET",
            Existed,
        ),
        (vec![reply(404), busy(), rivals()], "GET PUT GET", Existed),
        (
            vec![reply(404), Reply::Lost, rivals()],
            "GET PUT GET",
            Unknown,
        ),
    ] {
        let played = play(create(), replies).await;
        assert_eq!(
            (played.error().create_ending(), &*played.script.methods()),
            (ending, methods)
        );
        assert_eq!(played.script.seen()[1].headers["if-none-match"], "*");
    }
}

#[tokio::test(start_paused = true)]
async fn a_name_that_another_tenant_has_leaves_nothing_to_import() {
    let taken = refusal(
        409,
        "StorageAccountAlreadyTaken",
        "The name is already taken.",
    );
    let played = play(
        vm("PUT").creates_resource(),
        [reply(404), taken, reply(404)],
    )
    .await;
    assert_eq!(
        (
            played.error().create_ending(),
            played.error().resource_url()
        ),
        (LeftNothing, None)
    );
}

#[tokio::test(start_paused = true)]
async fn a_put_that_cannot_read_first_is_sent_only_if_the_caller_says_so() {
    let denied = || refusal(403, "AuthorizationFailed", "");
    let checked = play(vm("PUT").creates_resource(), [denied()]).await;
    assert_eq!(
        checked
            .assert(Err(ErrorKind::Failed), "GET")
            .error()
            .create_ending(),
        LeftNothing
    );

    let create = vm("PUT").creates_resource().without_existence_check();
    let played = play(create, [state("Succeeded"), denied()]).await;
    let report = played
        .assert(SUCCEEDED, "PUT GET")
        .result
        .as_ref()
        .unwrap()
        .report();
    assert_eq!(
        (report.resource_url(), report.caveats()),
        (Some(&*arm(VM)), &[Caveat::Unconfirmed][..])
    );
}

#[tokio::test(start_paused = true)]
async fn a_resource_that_the_server_names_has_the_url_in_its_response() {
    let create = || {
        request(
            "POST",
            "https://monitoring.googleapis.com/v3/projects/p/alertPolicies?key=AIzaSECRET",
            json!({}),
        )
        .creates_resource()
    };
    let played = play(
        create(),
        [ok(json!({"name": "projects/p/alertPolicies/7"}))],
    )
    .await;
    let report = played
        .assert(SUCCEEDED, "POST GET GET GET")
        .result
        .as_ref()
        .unwrap()
        .report();
    assert_eq!(
        report.resource_url(),
        Some("https://monitoring.googleapis.com/v3/projects/p/alertPolicies/7")
    );

    let lost = play(create(), [Reply::Lost]).await;
    assert_eq!(
        lost.assert(Err(ErrorKind::Unknown), "POST")
            .error()
            .create_ending(),
        Unknown
    );
}

#[tokio::test(start_paused = true)]
async fn a_soft_deleted_resource_holds_its_name() {
    let pools = "https://iam.googleapis.com/v1/projects/p/locations/global/workloadIdentityPools";
    let create = request(
        "POST",
        &format!("{pools}?workloadIdentityPoolId=a"),
        json!({}),
    );
    let played = play(create.creates_resource(), [ok(json!({"state": "DELETED"}))]).await;
    let error = played.assert(Err(ErrorKind::Failed), "GET").error();
    assert_eq!(
        (error.class(), error.create_ending()),
        (Some(Class::NameHeld), LeftNothing)
    );
    assert!(error.can_restore());
}

#[tokio::test(start_paused = true)]
async fn only_a_put_or_a_post_can_be_a_create() {
    for method in ["GET", "PATCH", "DELETE"] {
        play(vm(method).creates_resource(), [reply(200)])
            .await
            .assert(Err(ErrorKind::Usage), "");
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_that_was_cut_short_in_flight_is_not_said_to_have_left_nothing() {
    let no_group = refusal(404, "ResourceGroupNotFound", "");
    let create = vm("PUT").creates_resource().cancel_on(sleep(secs(30)));
    let script = Script::new([reply(404), no_group, reply(404), Reply::Hang]);
    let cancelled = after(0, &Settle::new(), &script, create).await.unwrap_err();

    let follow = vm("PUT").follow(cancelled.resume_token().unwrap().clone());
    assert_eq!(
        play(follow, [reply(404)]).await.error().create_ending(),
        Unknown
    );
}

#[tokio::test(start_paused = true)]
async fn a_file_that_a_lost_stream_may_not_have_made_is_not_taken_for_ours() {
    let date = "Fri, 14 Jul 2017 02:40:00 GMT";
    let file = (reply(200).text("theirs").header("date", date)).header("last-modified", date);
    let script = Script::new([reply(404), Reply::Lost, file]);
    let create = client(Settle::new(), script)
        .put("https://a.blob.core.windows.net/c/b")
        .body(reqwest::Body::wrap(Unruly::new("ours", Tail::End)))
        .create();
    assert_eq!(create.await.unwrap_err().kind(), ErrorKind::Unknown);
}

#[tokio::test(start_paused = true)]
async fn a_read_that_may_lag_does_not_show_that_a_create_left_nothing() {
    let creating = json!({"properties": {"provisioningState": "Creating"}});
    for (deadline, is_nothing) in [(20, false), (1800, true)] {
        let replies = [
            reply(404),
            reply(201).json(creating.clone()),
            ok(creating.clone()),
            reply(404),
        ];
        let played = play(
            vm("PUT").creates_resource().deadline(secs(deadline)),
            replies,
        )
        .await;
        assert_eq!(played.error().may_have_taken_effect(), !is_nothing);
    }
}
