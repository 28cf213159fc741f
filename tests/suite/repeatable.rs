//! Which POSTs are sent again after a lost response: those that read, and those with a real key.

use cloud_settle::Settle;
use cloud_settle_tests::script::{Reply, Script, ok};
use cloud_settle_tests::{Front, arm, request};
use serde_json::{Value, json};

const KEY: &str = "5d0c8f0e-7a1b-4c52-9e63-2b8f4a7d1c90";

async fn is_repeated(url: &str, body: Value) -> bool {
    let script = Script::new([Reply::Lost, ok(json!({}))]);
    let _ = (Front::Tower.settle(&Settle::new(), &script, request("POST", url, body))).await;
    script.methods().matches("POST").count() > 1
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn a_request_id_is_believed_only_where_it_is_a_key() {
    let group = "compute.googleapis.com/compute/v1/projects/p/zones/z/instanceGroupManagers/m";
    let jobs = "dataproc.googleapis.com/v1/projects/p/regions/r/jobs:submit";
    let (none, keyed) = (json!({}), json!({"requestId": KEY}));
    for (url, body, expected) in [
        (format!("{group}/recreateInstances?requestId={KEY}"), &none, true),
        (format!("{group}/recreateInstances?requestId=undefined"), &none, false),
        (format!("{group}/applyUpdatesToInstances?requestId={KEY}"), &none, false),
        (jobs.to_owned(), &json!({"request_id": "nightly-7"}), true),
        (format!("new.googleapis.com/v1/things/t:run?requestId={KEY}"), &none, true),
        ("new.googleapis.com/v1/things/t:run".to_owned(), &keyed, false),
        ("storage.googleapis.com/upload/storage/v1/b/b/o?uploadType=media&name=o".to_owned(), &keyed, false),
    ] {
        assert_eq!(is_repeated(&format!("https://{url}"), body.clone()).await, expected, "{url}");
    }
}

#[tokio::test(start_paused = true)]
#[rustfmt::skip]
async fn an_azure_post_is_a_read_by_the_first_word_of_its_action() {
    for (action, expected) in [
        ("checkNameAvailability", true), ("checknameavailability", true), ("queryInboundNatRulePortMapping", true),
        ("listEnvSecrets", true), ("getOrganizationApiKey", true), ("listkeys", true),
        ("getOrCreate", false), ("checkIn", false), ("checkpoint", false), ("listen", false), ("resources", false),
    ] {
        assert_eq!(is_repeated(&arm(&format!("A.B/c/d/{action}")), json!({})).await, expected, "{action}");
    }
}
