use std::time::Duration;

use serde_json::{Value, json};

use crate::Port;

const POOL: &str = "/v1/projects/p/locations/l/clusters/c/nodePools/a";

#[tokio::test]
async fn script_can_seed_inject_faults_and_read_the_ledger() {
    let port = Port::open().await;
    let seed = json!({"resource": POOL, "json": {"initialNodeCount": 1}});
    assert_eq!(port.send("POST", "/_mock/resources", seed).await.0, 204);
    let error = json!({"status": 503, "code": "UNAVAILABLE", "message": "Down."});
    for fault in [
        json!({"next": "write", "fault": "is_refused", "error": error}),
        json!({"next": "write", "fault": "cannot_connect"}),
        json!({"next": "write", "fault": "loses_its_answer", "to": ":setSize"}),
    ] {
        assert_eq!(port.send("POST", "/_mock/faults", fault).await.0, 204);
    }
    let mut statuses = Vec::new();
    for _ in 0..4 {
        let resize = port.request("POST", &format!("{POOL}:setSize"), &json!({"nodeCount": 3}));
        statuses.push(resize.send().await.ok().map(|it| it.status().as_u16()));
    }
    assert_eq!(statuses, [Some(503), None, None, Some(200)]);

    let ledger = port.get(&format!("/_mock/ledger?resource={POOL}")).await;
    let fates = ledger["writes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["fate"]);
    assert_eq!(
        Vec::from_iter(fates),
        ["refused", "took_effect", "took_effect"]
    );
    assert_eq!(ledger["duplicates"], json!([ledger["writes"][2]]));
    assert_eq!(
        ledger["writes"][0]["url"],
        format!("https://container.googleapis.com{POOL}:setSize")
    );
    let found = port.get(&format!("/_mock/resources?resource={POOL}")).await;
    assert_eq!(
        (&found["state"], &found["json"]),
        (&json!("live"), &json!({"initialNodeCount": 3}))
    );
    let timeline = port
        .request("GET", "/_mock/timeline", &Value::Null)
        .send()
        .await
        .unwrap();
    assert!(timeline.text().await.unwrap().contains("503 UNAVAILABLE"));
}

#[tokio::test]
async fn hanging_request_does_not_hold_up_the_next() {
    let port = Port::open().await;
    port.send(
        "POST",
        "/_mock/faults",
        json!({"next": "read", "fault": "hangs"}),
    )
    .await;
    let mut hanging = Box::pin(port.request("GET", POOL, &Value::Null).send());
    while port.cloud.ledger().faults() == 0 {
        assert!(
            tokio::time::timeout(Duration::from_millis(10), &mut hanging)
                .await
                .is_err()
        );
    }
    assert_eq!(port.send("GET", POOL, Value::Null).await.0, 404);
}

#[tokio::test]
async fn bad_control_request_says_what_is_wrong() {
    let port = Port::open().await;
    let success = json!({"status": 200, "code": "", "message": ""});
    for (endpoint, body, expected) in [
        ("resources", json!({"resource": "vm"}), "names no resource"),
        (
            "resources",
            json!({"resource": "/v3/folders"}),
            "names a collection",
        ),
        (
            "resources",
            json!({"resource": POOL, "json": 7}),
            "invalid type",
        ),
        (
            "faults",
            json!({"next": "write", "fault": "explodes"}),
            "unknown variant",
        ),
        (
            "faults",
            json!({"next": "write", "fault": "is_refused"}),
            "needs an `error`",
        ),
        (
            "faults",
            json!({"next": "write", "fault": "is_refused", "error": success}),
            "400 to 599",
        ),
        (
            "faults",
            json!({"next": "read", "fault": "is_stale_by", "lag_s": -1}),
            "negative",
        ),
        ("nothing", json!({}), "the control endpoints are"),
    ] {
        let (status, json) = port.send("POST", &format!("/_mock/{endpoint}"), body).await;
        let message = json["error"]["message"].as_str().unwrap();
        assert!(
            (400..500).contains(&status) && message.contains(expected),
            "{json}"
        );
    }
}

#[tokio::test]
async fn script_can_slow_one_type_and_choose_what_a_failed_create_leaves() {
    const CACHES: &str = "/v1/projects/p/locations/l/instances";
    let port = Port::open().await;
    let state = async |path: &str| {
        port.get(&format!("/_mock/resources?resource={path}")).await["state"].clone()
    };
    let slow = json!({"type": "nodePools", "take_s": 3600});
    assert_eq!(port.send("POST", "/_mock/operations", slow).await.0, 204);
    port.send("POST", "/_mock/resources", json!({"resource": POOL}))
        .await;
    port.send("DELETE", POOL, Value::Null).await;
    assert_eq!(state(POOL).await, "deleting");

    let error = json!({"status": 400, "code": "INVALID_ARGUMENT", "message": "No."});
    for (leaving, left) in [("nothing", "absent"), ("broken", "broken")] {
        let fault = json!({"next": "write", "fault": "fails_in_its_operation", "error": error, "leaving": leaving});
        port.send("POST", "/_mock/faults", fault).await;
        port.send("POST", &format!("{CACHES}?instanceId=a"), json!({}))
            .await;
        assert_eq!(state(&format!("{CACHES}/a")).await, left);
    }
}
