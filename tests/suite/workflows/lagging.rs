//! Reads that lag behind the client's own writes.

use cloud_settle_tests::script::refusal;

use super::*;

fn set_marks(marks: Value) -> impl FnMut(&mut Value) {
    move |it| it["marks"] = marks.clone()
}

#[tokio::test(start_paused = true)]
async fn an_edit_is_taken_back_although_reads_do_not_show_it_yet() {
    for (etags, lagging_reads) in [(json!(["0", "1", "2"]), 50), (Value::Null, 5)] {
        let version = |n: usize, marks| ok(json!({"etag": etags[n], "marks": marks}));
        let (old, granted) = (version(0, json!([])), version(1, json!(["ours"])));
        let replies = [
            vec![old.clone(), granted.clone()],
            vec![old; lagging_reads],
            vec![granted, version(2, json!([]))],
        ];
        for stack in scripts(replies.concat()) {
            stack.update(bare("PUT", &group()), append).await.unwrap();

            let revoked = stack
                .update(bare("PUT", &group()), set_marks(json!([])))
                .await;

            assert!(revoked.unwrap().is_changed());
            assert_eq!(
                sent(&stack.network, lagging_reads + 3).1["marks"],
                json!([])
            );
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_update_waits_to_see_a_plain_write() {
    let version = |etag, marks| ok(json!({"etag": etag, "marks": marks}));
    let (old, new) = (version("0", json!([])), version("1", json!(["plain"])));
    for stack in scripts([
        new.clone(),
        old,
        new,
        version("2", json!(["plain", "ours"])),
    ]) {
        let body = json!({"etag": "0", "marks": ["plain"]});
        stack.call(request("PUT", &group(), body)).await.unwrap();

        stack.update(bare("PUT", &group()), append).await.unwrap();

        assert_eq!(stack.network.methods(), "PUT GET GET PUT");
        assert_eq!(sent(&stack.network, 3).1["marks"], json!(["plain", "ours"]));
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_that_a_rival_has_undone_is_made_again_in_the_end() {
    let script = Script::from_fn(|_, method| match method.as_str() {
        "GET" => ok(json!({"marks": []})),
        _ => ok(json!({"marks": ["ours"]})),
    });
    let stack = Stack::new(Front::Tower, script);
    stack.update(bare("PUT", &group()), append).await.unwrap();

    let again = stack.update(bare("PUT", &group()), append).await;

    assert!(again.unwrap().is_changed());
    assert!((120..140).contains(&stack.network.elapsed().as_secs()));
}

#[tokio::test(start_paused = true)]
async fn a_restore_does_not_take_a_lagging_read_for_a_live_resource() {
    let state = |state| ok(json!({"state": state}));
    let (live, deleted) = (state("ACTIVE"), state("DELETE_REQUESTED"));
    for stack in scripts([deleted.clone(), live.clone(), deleted, live]) {
        stack.call(bare("DELETE", PROJECT)).await.unwrap();

        assert!(stack.restore(PROJECT).await.unwrap().is_changed());
        assert_eq!(stack.network.methods(), "DELETE GET GET POST GET");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lease_is_not_waited_out_as_a_stale_etag() {
    let blob = ok(json!({})).header("etag", "\"1\"");
    for stack in scripts([blob, refusal(412, "LeaseIdMissing", "")]) {
        let put = bare("PUT", "https://a.blob.core.windows.net/c/b");

        assert_eq!(ending(stack.update(put, append).await).0, ErrorKind::Failed);
        assert_eq!(stack.network.methods(), "GET PUT");
    }
}
