//! A PUT of a parent that holds its children inline, and the same client's writes of those.

use super::*;

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_put_is_not_repeated_over_our_write_of_its_child() {
    let network = |names: &[&str]| json!({"properties": {"subnets": Value::from_iter(names.iter().map(|it| json!({"name": it})))}});
    let throttled = || reply(429).header("retry-after", "10");
    for fault in [throttled, || reply(500), || reply(503), || Reply::Lost] {
        for (method, child, left, conflicts) in [
            ("PUT", "subnets/b", &["a", "b"][..], true),
            ("DELETE", "subnets/a", &[], true),
            ("PUT", "subnets/a", &["a", "old"], false),
            ("DELETE", "subnets/b", &["a", "old"], false),
            ("PUT", "providers/Microsoft.Authorization/locks/b", &["a", "old"], false),
        ] {
            let (settle, done) = (Settle::new(), Script::new([ok(json!({}))]));
            let script = Script::new([fault(), ok(network(left))]);
            let (parent, _) = tokio::join!(
                after(0, &settle, &script, request("PUT", &arm(NETWORK), network(&["a"]))),
                async {
                    sleep(secs(1) / 4).await;
                    after(0, &settle, &done, request(method, &arm(&format!("{NETWORK}/{child}")), Value::Null)).await.unwrap()
                }
            );
            let puts = script.methods().matches("PUT").count();
            match parent {
                Ok(_) => assert_eq!((conflicts, puts), (false, 2), "{method} {child}"),
                Err(error) => {
                    assert_eq!((conflicts, puts, error.class()), (true, 1, Some(Class::Stale)), "{error}");
                    assert!(error.to_string().contains(child), "{error}");
                }
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_resumed_put_is_not_repeated_over_our_write_of_its_child() {
    let network = ok(json!({"properties": {"subnets": [{"name": "a"}]}}));
    let (settle, script) = (
        Settle::new(),
        Script::new([reply(429), ok(json!({})), network]),
    );
    let put = |part: &str| request("PUT", &arm(&format!("{NETWORK}{part}")), json!({}));
    let pending = after(0, &Settle::new(), &script, put("").no_wait()).await;
    after(5, &settle, &script, put("/subnets/a")).await.unwrap();

    let token = pending.unwrap_err().resume_token().cloned();
    let error = after(5, &settle, &script, put("").resume(token))
        .await
        .unwrap_err();
    assert_eq!(
        (error.class(), &*script.methods()),
        (Some(Class::Stale), "PUT PUT GET")
    );
}

/// Whether a PUT of `body`, which meets `fault` and then reads `read`, is sent again after `child`.
async fn is_repeated(
    parent: &str,
    [body, read]: [Value; 2],
    fault: Vec<Reply>,
    child: (Request<Bytes>, Vec<Reply>),
) -> bool {
    let (settle, script) = (Settle::new(), Script::new([fault, vec![ok(read)]].concat()));
    let of_child = Script::new(child.1);
    let (parent, _) = tokio::join!(biased;
        after(0, &settle, &script, request("PUT", &arm(parent), body)),
        after(0, &settle, &of_child, child.0)
    );
    assert_eq!(script.methods().matches("PUT").count() == 2, parent.is_ok());
    parent.is_ok()
}

fn throttled() -> Vec<Reply> {
    vec![reply(429).header("retry-after", "10")]
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_put_spares_a_child_that_we_have_edited_or_may_have_added() {
    let subnet = |name, size| json!({"name": name, "properties": {"size": size}});
    let network = |subnets: &[Value]| json!({"properties": {"subnets": subnets}});
    let put = |name| sized("PUT", &arm(&format!("{NETWORK}/subnets/{name}")), 2);
    let (one, two) = (network(&[subnet("a", 1)]), network(&[subnet("a", 1), subnet("b", 2)]));
    for (read, child) in [
        (network(&[subnet("a", 2)]), (put("a"), vec![reply(200)])),
        (two.clone(), (put("b").deadline(secs(5)), vec![accepted(), ok(json!({"status": "InProgress"}))])),
        (two, (put("b"), vec![Reply::Hang, reply(404), reply(200)])),
    ] {
        assert!(!is_repeated(NETWORK, [one.clone(), read], throttled(), child).await);
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_vaults_policies_are_known_by_their_principals() {
    let (vault, body) = ("Microsoft.KeyVault/vaults/v", |ids: &[&str]| json!({"properties": {"accessPolicies": Value::from_iter(ids.iter().map(|it| json!({"objectId": it})))}}));
    let add_b = || (request("PUT", &arm(&format!("{vault}/accessPolicies/add")), body(&["b"])), vec![reply(200)]);
    // The first read fails, so that the policy is there by the time of the first that works.
    for fault in [throttled(), vec![busy(), reply(503)]] {
        assert!(!is_repeated(vault, [body(&["a"]), body(&["a", "b"])], fault.clone(), add_b()).await);
        assert!(is_repeated(vault, [body(&["a", "b", "c"]), body(&["a", "b"])], fault, add_b()).await);
    }
}

#[tokio::test(start_paused = true)]
async fn a_list_of_the_resources_that_use_a_parent_is_not_its_children() {
    let used_by = |subnets: Value| ok(json!({"properties": {"subnets": subnets}}));
    let put = request(
        "PUT",
        &arm("Microsoft.Network/networkSecurityGroups/g"),
        json!({}),
    );
    let replies = [
        busy(),
        used_by(json!([])),
        used_by(json!([{"id": "/subnets/a"}])),
    ];
    play(put, replies)
        .await
        .assert(SUCCEEDED, "PUT GET GET PUT");
}

#[tokio::test(start_paused = true)]
async fn a_put_has_not_succeeded_while_what_it_drops_is_there() {
    let read = |state| {
        ok(
            json!({"etag": "2", "properties": {"provisioningState": state, "size": 1, "subnets": [{"name": "a"}]}}),
        )
    };
    let vanished = [accepted(), reply(400), read("Updating"), read("Succeeded")];
    let played = play(sized("PUT", &arm(NETWORK), 1), vanished).await;
    assert_eq!(played.ending(), Err(ErrorKind::Unknown));

    // A write to a neighbour has changed the etag, and the PUT was to detach the group.
    let mut put = sized("PUT", &arm(&format!("{NETWORK}/subnets/a")), 1);
    put.headers_mut().insert("if-match", "1".parse().unwrap());
    let read =
        ok(json!({"etag": "2", "properties": {"size": 1, "networkSecurityGroup": {"id": "/g"}}}));
    play(put, [Reply::Lost, read])
        .await
        .assert(Err(ErrorKind::Unknown), "PUT GET");
}
