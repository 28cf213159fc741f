//! Extending the rules, in code and from configuration.

use cloud_settle::ErrorKind::{Failed, TimedOut};
use cloud_settle::prelude::*;
use cloud_settle::{Class, Cloud, Marker, Meaning, Outcome, Policy, Rule, Settle, Verdict};
use cloud_settle_tests::script::{accepted, monitor, ok, refusal, reply};
use cloud_settle_tests::{arm, request, secs};
use serde_json::{Value, json};

use crate::{SUCCEEDED, play, play_with, vm};

/// Stored by users, so these files never change; a new key gets a new file.
const TOML: &str = include_str!("../golden/policy-v1.toml");
const YAML: &str = include_str!("../golden/policy-v1.yaml");
const JSON: &str = include_str!("../golden/policy-v1.json");

fn in_code() -> Result<Settle, cloud_settle::PolicyError> {
    let marker = Marker::new("properties.phase")
        .values(["Retained"])
        .confirm_deletes_of(["widgets/*"])
        .purge_at("properties.purgeOn");
    Settle::new()
        .deadline(secs(45 * 60))
        .attempt_timeout(secs(90))
        .poll_schedule(cloud_settle::Schedule::fixed(secs(7)))
        .rule(Rule::new("wait-for-quota", Verdict::Patient(secs(600))).when_class([Class::Quota]))
        .rule(
            Rule::new("warming", Verdict::Wait)
                .with_class(Class::Busy)
                .when_code(["Warm*"])
                .unless_message(["for good"]),
        )
        .status_word("Provisioned", Meaning::Succeeded)
        .marker(marker)
        .host("*.private.test", Cloud::Gcp)?
        .trust_origin("https://westeurope.management.azure.com")?
        .disable_rule("http.unavailable")
}

#[tokio::test(start_paused = true)]
async fn a_policy_does_the_same_in_code_toml_yaml_and_json() {
    let policies = [
        toml::from_str(TOML).unwrap(),
        serde_yaml_ng::from_str(YAML).unwrap(),
        serde_json::from_str(JSON).unwrap(),
    ];
    for settle in policies
        .map(|it| Settle::new().policy(it))
        .iter()
        .chain([&in_code().unwrap()])
    {
        let played = play_with(settle, vm("PUT"), [refusal(409, "QuotaExceeded", "")]).await;
        assert_eq!(
            (
                played.ending(),
                played.error().rule(),
                played.elapsed.as_secs()
            ),
            (Err(Failed), Some("wait-for-quota"), 600)
        );

        let played = play_with(settle, vm("PUT"), [refusal(400, "WarmingUp", "")]).await;
        assert_eq!(
            (played.ending(), played.error().class(), played.elapsed),
            (Err(TimedOut), Some(Class::Busy), secs(45 * 60 - 1))
        );
        play_with(
            settle,
            vm("PUT"),
            [refusal(400, "WarmingUp", "Off for good.")],
        )
        .await
        .assert(Err(Failed), "PUT");
        play_with(settle, vm("GET"), [reply(503)])
            .await
            .assert(Err(Failed), "GET");

        let regional = reply(202).header(
            "azure-asyncoperation",
            "https://westeurope.management.azure.com/op",
        );
        let played = play_with(settle, vm("POST"), [regional, monitor("provisioned")]).await;
        assert_eq!(played.assert(SUCCEEDED, "POST GET").elapsed, secs(7));

        let operation = |done| reply(200).json(json!({"name": "operations/1", "done": done}));
        let create = request("POST", "https://a.private.test/v1/things", Value::Null);
        play_with(settle, create, [operation(false), operation(true)])
            .await
            .assert(SUCCEEDED, "POST GET");

        let retained = reply(200)
            .json(json!({"properties": {"phase": "retained", "purgeOn": "2030-01-02T00:00:00Z"}}));
        let played = play_with(
            settle,
            request("DELETE", &arm("Contoso.Shop/widgets/w"), Value::Null),
            [reply(200), retained],
        )
        .await;
        assert_eq!(
            played.ending().unwrap().to_string(),
            "soft-deleted until 2030-01-02T00:00:00Z"
        );
    }
}

#[rustfmt::skip]
#[tokio::test(start_paused = true)]
async fn the_keys_for_readiness_and_narrow_rules_do_the_same_in_each_format() {
    for policy in [
        toml::from_str(include_str!("../golden/policy-v1-readiness.toml")).unwrap(),
        serde_yaml_ng::from_str(include_str!("../golden/policy-v1-readiness.yaml")).unwrap(),
        serde_json::from_str(include_str!("../golden/policy-v1-readiness.json")).unwrap(),
    ] {
        let phase = |phase: Value| ok(json!({"properties": {"phase": phase}}));
        let (says, disk) = (|message| refusal(400, "Odd", message), arm("Microsoft.Compute/disks/d"));
        let settle = Settle::new().policy(policy);
        for (call, replies, ending, methods) in [
            (vm("PUT"), vec![reply(200), phase("amber".into()), phase(100.into())], SUCCEEDED, "PUT GET GET GET"),
            (vm("PUT"), vec![reply(200), phase("Reddish".into())], Err(Failed), "PUT GET"),
            (vm("GET"), vec![says("VM 'a' is still slowly cooling."), reply(200)], SUCCEEDED, "GET GET"),
            (vm("GET"), vec![says("It is still cooling, for good.")], Err(Failed), "GET"),
            (request("GET", &disk, Value::Null), vec![says("It is still cooling.")], Err(Failed), "GET"),
            (vm("GET"), vec![says("It is currently being moved.")], Err(Failed), "GET"),
            (vm("GET"), vec![refusal(400, "NoSuchWidget", "")], Ok(Outcome::Gone), "GET"),
        ] {
            play_with(&settle, call, replies).await.assert(ending, methods);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_condition_with_an_empty_list_matches_nothing() {
    let written =
        r#"rules = [{ name = "r", verdict = "wait", when = { status = [400], code = [] } }]"#;
    let in_code = Rule::new("r", Verdict::Wait).when_code([""; 0]);
    for settle in [
        Settle::new().rule(in_code),
        Settle::new().policy(toml::from_str(written).unwrap()),
    ] {
        let played = play_with(&settle, vm("PUT"), [refusal(400, "INVALID_ARGUMENT", "")]).await;
        assert!(
            played
                .assert(Err(Failed), "PUT")
                .error()
                .has_code("invalidArgument")
        );
    }
}

#[test]
fn a_mistake_in_a_policy_is_named() {
    for (text, named) in [
        (r#"dedline = "1m""#, "dedline"),
        (r#"deadline = "90""#, "\"90\""),
        (r#"deadline = "30M""#, "30M"),
        (r#"deadline = 90"#, "with a unit"),
        (r#"version = 2"#, "version 2"),
        (r#"disabled_rules = ["azure.bussy"]"#, "azure.bussy"),
        (
            r#"trusted_origins = ["https://a.test/path"]"#,
            "a.test/path",
        ),
        (r#"hosts = { "https://a.test" = "gcp" }"#, "https://a.test"),
        (r#"hosts = { "a.test" = "aws" }"#, "aws"),
        (
            r#"rules = [{ name = "r", verdict = "retry", when = { status = [409] } }]"#,
            "retry",
        ),
        (
            r#"rules = [{ name = "r", verdict = "wait", when = { codes = ["X"] } }]"#,
            "codes",
        ),
        (
            r#"rules = [{ name = "r", verdict = "wait", when = {} }]"#,
            "no condition",
        ),
        (
            r#"rules = [{ name = "r", verdict = "wait", when = { phrase = ["isn't ready"] } }]"#,
            "isn't ready",
        ),
        (
            r#"rules = [{ name = "r", verdict = "wait", when = { phrase = ["NotReady"] } }]"#,
            "NotReady",
        ),
        (
            r#"rules = [{ name = "r", verdict = "wait", when = { host = ["https://a.test"] } }]"#,
            "https://a.test",
        ),
        (
            r#"state_fields = [{ field = "properties." }]"#,
            "properties.",
        ),
        (
            r#"state_fields = [{ field = "a", succeeded = ["b"] }]"#,
            "succeeded",
        ),
        (r#"agreeing_reads = 0"#, "nonzero"),
        (r#"markers = [{ field = "a", value = ["b"] }]"#, "value"),
    ] {
        let error = toml::from_str::<Policy>(text).unwrap_err();
        assert!(error.message().contains(named), "{text}: {error}");
    }
    assert!(
        Settle::new()
            .disable_rule("nope")
            .unwrap_err()
            .to_string()
            .contains("nope")
    );
}

#[tokio::test(start_paused = true)]
async fn the_cloud_is_told_by_the_urls_shape_unless_the_caller_names_it() {
    let replies = || [accepted(), monitor("Succeeded")];
    let post = |url| request("POST", url, Value::Null);
    play(
        post("https://stack.test/subscriptions/s/x?api-version=1"),
        replies(),
    )
    .await
    .assert(SUCCEEDED, "POST GET");
    play(post("https://stack.test/x"), replies())
        .await
        .assert(SUCCEEDED, "POST");
    play(post("https://stack.test/x").cloud(Cloud::Azure), replies())
        .await
        .assert(SUCCEEDED, "POST GET");
    let played = play_with(
        &Settle::new().cloud(Cloud::Azure),
        post("https://stack.test/x"),
        replies(),
    )
    .await;
    played.assert(Ok(Outcome::Succeeded), "POST GET");
}

/// `UPDATE_DOCS=1 cargo test` rewrites it.
#[test]
fn the_manuals_table_of_rules_is_current() {
    const MARK: &str = "<!-- The rest of this page is generated. -->\n\n";
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/rules.md");
    let page = std::fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    let current = [
        page.split_once(MARK).unwrap().0,
        MARK,
        &cloud_settle_core::rules_page(),
    ]
    .concat();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(file, &current).unwrap();
    } else {
        assert!(
            page == current,
            "docs/rules.md is out of date: run the tests with UPDATE_DOCS=1"
        );
    }
}

#[test]
fn a_policys_words_may_be_in_any_letter_case() {
    let read = |text: &str| format!("{:?}", toml::from_str::<Policy>(text).unwrap());
    let mut typed = TOML.to_owned();
    for word in [
        "90s",
        "http.unavailable",
        "gcp",
        "succeeded",
        "quota",
        "wait",
        "busy",
        "azure",
    ] {
        typed = typed.replace(
            &format!("\"{word}\""),
            &format!("\"{}\"", word.to_uppercase()),
        );
    }
    let typed = typed
        .replace("at-once", "AtOnce")
        .replace("patient", "Patient");
    assert_eq!(read(&typed), read(TOML));
}
