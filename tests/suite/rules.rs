//! Where a rule applies, and which built-in rules a caller can turn off.

use cloud_settle::ErrorKind::Failed;
use cloud_settle::prelude::*;
use cloud_settle::{Outcome, Policy, Rule, Settle, Until, Verdict};
use cloud_settle_tests::script::{refusal, reply, state};
use cloud_settle_tests::{arm, request};
use http::Method;
use serde_json::{Value, json};

use crate::{SUCCEEDED, play, play_with, vm};

fn odd(verdict: Verdict) -> Rule {
    Rule::new("odd", verdict).when_code(["Odd"])
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_rule_can_be_limited_to_a_host_a_type_or_one_call() {
    let (wait, replies) = (|| odd(Verdict::Wait), || [refusal(400, "Odd", ""), reply(200)]);
    for (rule, applies) in [
        (wait().when_host(["Management.Azure.com"]), true),
        (wait().when_host(["*.azure.com"]), true),
        (wait().when_host(["azure.com"]), false),
        (wait().when_type(["Microsoft.Compute/virtualMachines"]), true),
        (wait().when_type([" virtualmachines "]), true),
        (Rule::new("padded", Verdict::Wait).when_code([" Odd "]), true),
        (wait().when_type(["Microsoft.Other/virtualMachines", "resourceGroups"]), false),
    ] {
        for method in ["DELETE", "POST"] {
            let played = play_with(&Settle::new().rule(rule.clone()), vm(method), replies()).await;
            assert_eq!(played.result.is_ok(), applies, "{method} {rule:?}");
        }
    }

    let settle = Settle::new().rule(odd(Verdict::Fail));
    play_with(&settle, vm("POST").rule(wait()), replies()).await.assert(SUCCEEDED, "POST POST");
    play_with(&settle, vm("POST"), replies()).await.assert(Err(Failed), "POST");
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn gone_applies_to_reads_and_deletes_unless_the_rule_names_a_method() {
    let (gone, odd_error) = (Ok(Outcome::Gone), || refusal(400, "Odd", ""));
    let settle = Settle::new().rule(odd(Verdict::Gone));
    for (method, ending) in [("GET", gone), ("DELETE", gone), ("PUT", Err(Failed)), ("POST", Err(Failed))] {
        play_with(&settle, vm(method), [odd_error()]).await.assert(ending, method);
    }
    play_with(&settle, vm("DELETE").until(Until::gone()), [reply(200), odd_error()]).await.assert(gone, "DELETE GET GET GET");
    play_with(&settle, vm("GET").until(Until::ready()), [odd_error(), state("Succeeded")]).await.assert(SUCCEEDED, "GET GET");
    play(vm("POST").rule(odd(Verdict::Gone).when_method([Method::POST])), [odd_error()]).await.assert(gone, "POST");
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn only_the_apis_own_word_about_this_resource_means_gone() {
    let read = || request("GET", &arm("Microsoft.Authorization/roleAssignments/a"), Value::Null);
    for (error, ending) in [
        (refusal(400, "RoleAssignmentDoesNotExist", ""), Ok(Outcome::Gone)),
        (refusal(400, "WorkspaceDoesNotExist", ""), Err(Failed)),
        (refusal(404, "InvalidResourceType", ""), Err(Failed)),
        (reply(404).header("content-type", "text/html").text("<html>Not Found</html>"), Err(Failed)),
    ] {
        assert_eq!(play(read(), [error.clone()]).await.ending(), ending, "{error:?}");
    }

    let remove = request("DELETE", "https://graph.microsoft.com/v1.0/groups/1/members/2/$ref", Value::Null);
    let absent = refusal(400, "Request_BadRequest", "One or more removed object references do not exist for the following modified properties: 'members'.");
    play(remove, [absent]).await.assert(Ok(Outcome::Gone), "DELETE");
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn without_guesses_only_errors_that_are_on_record_are_retried() {
    let unseen = || [refusal(400, "WidgetError", "The widget is currently being moved."), reply(200)];
    let known = [refusal(409, "AnotherOperationInProgress", ""), reply(200)];
    let strict = Settle::new().without_guesses();

    play(vm("POST"), unseen()).await.assert(SUCCEEDED, "POST POST");
    play_with(&strict, vm("POST"), unseen()).await.assert(Err(Failed), "POST");
    play_with(&strict, vm("POST"), known).await.assert(SUCCEEDED, "POST POST");
}

/// A name is added to the last of these files with its rule, and is never taken out.
fn released_names() -> Vec<&'static str> {
    let files = [
        include_str!("../golden/rule-names-v1.txt"),
        include_str!("../golden/rule-names-v2.txt"),
    ];
    files.into_iter().flat_map(str::lines).collect()
}

#[test]
fn every_rule_name_is_on_record() {
    let (names, page) = (released_names(), cloud_settle_core::rules_page());
    let rows = page.lines().filter_map(|row| row.strip_prefix("| `"));
    for (name, _) in rows.filter_map(|row| row.split_once('`')) {
        assert!(names.contains(&name), "add {name} to rule-names-v2.txt");
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn a_stored_policy_turns_off_the_rules_that_were_split_from_the_one_it_names() {
    let policy: Policy = toml::from_str(r#"disabled_rules = ["azure.busy-message"]"#).unwrap();
    let delete = || request("DELETE", &arm("Microsoft.ContainerService/managedClusters/c"), Value::Null);
    let busy = [refusal(409, "OperationNotAllowed", "An upgrade is in progress."), reply(200)];

    play(delete(), busy.clone()).await.assert(SUCCEEDED, "DELETE DELETE");
    play_with(&Settle::new().policy(policy), delete(), busy).await.assert(Err(Failed), "DELETE");
}

#[test]
fn every_released_rule_name_can_still_be_disabled() {
    let names = released_names();
    for name in &names {
        assert!(Settle::new().disable_rule(name).is_ok(), "{name}");
    }
    assert!(serde_json::from_value::<Policy>(json!({"disabled_rules": names})).is_ok());
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn no_guess_brings_back_a_wait_that_was_disabled() {
    let in_use = [refusal(400, "CannotDeleteResource", "It is still in use. Try again later."), reply(200)];
    play(vm("DELETE"), in_use.clone()).await.assert(SUCCEEDED, "DELETE DELETE");
    play_with(&Settle::new().disable_rule("azure.in-use").unwrap(), vm("DELETE"), in_use).await.assert(Err(Failed), "DELETE");
}
