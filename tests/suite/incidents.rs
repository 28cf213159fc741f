//! The four incidents, over real HTTP to the fakes on wiremock.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::SystemTime;

use cloud_settle::prelude::*;
use cloud_settle::{Class, ErrorKind, Outcome, Settle};
use cloud_settle_mock::{CloudError, FakeCloud, Protocol, State, Transport};
use cloud_settle_tests::{Front, GROUP, arm, builder, pool, request, secs};
use reqwest_middleware::{Middleware, Next};
use serde_json::{Value, json};
use wiremock::MockServer;

use crate::{VM, vm};

const NIC: &str = "Microsoft.Network/networkInterfaces/nic";

async fn stage() -> (FakeCloud, MockServer, Transport) {
    let (cloud, server) = (FakeCloud::new(), MockServer::start().await);
    let network = cloud.mount(&server).await;
    (cloud, server, network)
}

/// The methods of the requests received whose path has `part`, without repeats.
async fn received(server: &MockServer, part: &str) -> String {
    let requests = server.received_requests().await.unwrap();
    let mut methods: Vec<_> = requests
        .iter()
        .filter(|it| it.url.path().contains(part))
        .map(|it| it.method.as_str())
        .collect();
    methods.dedup();
    methods.join(" ")
}

#[tokio::test(start_paused = true)]
async fn a_nic_update_is_sent_again_until_its_vm_is_gone() {
    for front in Front::BOTH {
        let ((cloud, server, network), settle) = (stage().await, Settle::new());
        let nics = json!([{"id": format!("/subscriptions/s/resourceGroups/g/providers/{NIC}")}]);
        cloud.arm().has(&arm(NIC), json!({})).has(
            &arm(VM),
            json!({"properties": {"networkProfile": {"networkInterfaces": nics}}}),
        );
        cloud
            .arm()
            .deletes_of("Microsoft.Compute/virtualMachines")
            .take(secs(20));
        front
            .send(&settle, &network, vm("DELETE").bypass())
            .await
            .unwrap();

        let update = front
            .settle(
                &settle,
                &network,
                request("PUT", &arm(NIC), json!({"tags": {"a": "b"}})),
            )
            .await
            .unwrap();
        assert_eq!(
            (update.outcome(), update.report().attempts()),
            (Outcome::Succeeded, 3)
        );
        // Each new attempt follows a look at the NIC, and the last read is the result.
        assert_eq!(received(&server, NIC).await, "PUT GET PUT GET PUT GET");
        cloud.ledger().assert_applied_once(&arm(NIC));

        front
            .settle(
                &settle,
                &network,
                request("DELETE", &format!("{GROUP}?api-version=1"), Value::Null),
            )
            .await
            .unwrap();
        let refresh = front
            .settle(&settle, &network, request("GET", &arm(NIC), Value::Null))
            .await;
        assert_eq!(refresh.unwrap().outcome(), Outcome::Gone);
    }
}

#[tokio::test(start_paused = true)]
async fn the_same_code_fails_at_once_when_it_means_quota() {
    for front in Front::BOTH {
        let (cloud, server, network) = stage().await;
        let message = "Operation could not be completed as it results in exceeding approved Total Regional Cores quota.";
        cloud.arm().has(GROUP, json!({}));
        cloud.next_write().fails_in_its_operation(CloudError::new(
            409,
            "OperationNotAllowed",
            message,
        ));

        let error = front
            .settle(&Settle::new(), &network, vm("PUT"))
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), error.class()),
            (ErrorKind::Failed, Some(Class::Quota))
        );
        assert!(error.has_code("operationnotallowed") && error.message() == Some(message));
        assert_eq!(received(&server, "").await, "PUT GET");
    }
}

/// Signs each request, and takes a new token after a 401.
#[derive(Default)]
struct Auth(AtomicU32);

#[async_trait::async_trait]
impl Middleware for Auth {
    async fn handle(
        &self,
        mut request: reqwest::Request,
        extensions: &mut http::Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        let token = format!("Bearer {}", self.0.load(Relaxed));
        request
            .headers_mut()
            .insert("authorization", token.parse().unwrap());
        let response = next.run(request, extensions).await?;
        self.0.fetch_add((response.status() == 401).into(), Relaxed);
        Ok(response)
    }
}

#[tokio::test(start_paused = true)]
async fn an_empty_202_is_followed_through_a_token_that_expires() {
    let (cloud, server, network) = stage().await;
    let workspace = arm("Microsoft.MachineLearningServices/workspaces/ml");
    cloud
        .arm()
        .has(&workspace, json!({}))
        .operations()
        .take(secs(600))
        .speak(Protocol::Location);
    let client = builder()
        .with(Settle::new())
        .with(Auth::default())
        .with(network)
        .build();

    let expiry = async {
        tokio::time::sleep(secs(300)).await;
        cloud.expire_token();
    };
    let (response, ()) = tokio::join!(client.delete(&workspace).send(), expiry);
    assert_eq!(response.unwrap().status(), 200);
    cloud.ledger().assert_gone(&workspace);

    assert_eq!(received(&server, "").await, "DELETE GET");
    let requests = server.received_requests().await.unwrap();
    let mut tokens: Vec<_> = requests
        .iter()
        .map(|it| &it.headers["authorization"])
        .collect();
    tokens.dedup();
    assert_eq!(tokens, ["Bearer 0", "Bearer 1"]);
}

#[tokio::test(start_paused = true)]
async fn a_deleted_backup_item_is_soft_deleted_with_its_purge_date() {
    for front in Front::BOTH {
        let (cloud, server, network) = stage().await;
        let item = arm(
            "Microsoft.RecoveryServices/vaults/v/backupFabrics/Azure/protectionContainers/c/protectedItems/i",
        );
        cloud.arm().has(&item, json!({}));
        let settle = Settle::new().wall_clock(|| SystemTime::UNIX_EPOCH);

        let deleted = front
            .settle(&settle, &network, request("DELETE", &item, Value::Null))
            .await
            .unwrap();
        let Outcome::SoftDeleted(retained) = deleted.outcome() else {
            panic!("{deleted:?}")
        };
        let kept_for = retained
            .purge_at()
            .unwrap()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap();
        assert_eq!(kept_for.as_secs().div_ceil(3600), 14 * 24);
        assert_eq!(received(&server, "protectedItems").await, "DELETE GET");
        cloud.ledger().assert_state(&item, State::SoftDeleted);
    }
}

#[tokio::test(start_paused = true)]
async fn a_node_pool_delete_watches_its_blocker_rather_than_try_blindly() {
    for front in Front::BOTH {
        let (cloud, server, network) = stage().await;
        cloud
            .gcp()
            .has(&pool("a"), json!({}))
            .has(&pool("b"), json!({}))
            .operations()
            .take(secs(80));
        let delete = |name| request("DELETE", &pool(name), Value::Null);
        front
            .send(&Settle::new(), &network, delete("a").bypass())
            .await
            .unwrap();

        let deleted = front
            .settle(&Settle::new(), &network, delete("b"))
            .await
            .unwrap();
        assert_eq!(
            (deleted.outcome(), deleted.report().attempts()),
            (Outcome::Succeeded, 2)
        );
        assert_eq!(received(&server, "").await, "DELETE GET DELETE GET");
        assert_eq!(received(&server, "/locations/l/operations/").await, "GET");
        cloud.ledger().assert_gone(&pool("b"));
    }
}
