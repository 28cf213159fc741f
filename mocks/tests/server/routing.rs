use cloud_settle_mock::State;
use serde_json::{Value, json};

use crate::Port;

#[tokio::test]
async fn arm_links_lead_back_to_the_port() {
    const APPS: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.App/containerApps";
    let port = Port::open().await;
    port.cloud
        .page_size(1)
        .arm()
        .has(&format!("{APPS}/a"), json!({}));
    let accepted = port
        .request("PUT", &format!("{APPS}/b?api-version=1"), &Value::Null)
        .send()
        .await
        .unwrap();
    let monitor = accepted.headers()["azure-asyncoperation"].to_str().unwrap();
    assert_eq!(port.follow(monitor).await["status"], "Succeeded");
    let first = port.get(&format!("{APPS}?api-version=1")).await;
    assert_eq!(
        port.follow(first["nextLink"].as_str().unwrap()).await["value"][0]["name"],
        "b"
    );
}

#[tokio::test]
async fn gcp_service_is_chosen_by_the_shape_of_the_path() {
    let port = Port::open().await;
    for (service, collection) in [
        ("compute", "/compute/v1/projects/p/global/networks"),
        ("container", "/v1/projects/p/locations/us-east1-b/clusters"),
        ("sqladmin", "/v1/projects/p/instances"),
        ("sqladmin", "/sql/v1beta4/projects/q/instances"),
        ("redis", "/v1/projects/p/locations/us-east1-b/instances"),
        (
            "iam",
            "/v1/projects/p/locations/global/workloadIdentityPools",
        ),
        ("cloudresourcemanager", "/v3/folders"),
        ("cloudfunctions", "/v2/projects/p/locations/l/functions"),
        ("other", "/v2/projects/p/locations/l/things"),
    ] {
        let body = match service {
            "container" => json!({"cluster": {"name": "a"}}),
            _ => json!({"name": "a"}),
        };
        let (_, operation) = port.send("POST", collection, body).await;
        let ended = match operation["selfLink"].as_str() {
            Some(link) => port.follow(link).await,
            None => {
                port.get(&format!(
                    "{}/{}",
                    &collection[..3],
                    operation["name"].as_str().unwrap()
                ))
                .await
            }
        };
        assert!(
            ended["status"] == "DONE" || ended["done"] == true,
            "{ended}"
        );
        let url = format!("https://{service}.googleapis.com{collection}/a");
        port.cloud.ledger().assert_state(&url, State::Live);
    }
}

#[tokio::test]
async fn seeding_a_url_gives_its_shape_to_its_service() {
    const SHARE: &str = "/v1/projects/p/locations/l/instances/a";
    let port = Port::open().await;
    port.cloud.gcp().has(
        &format!("https://file.googleapis.com{SHARE}"),
        json!({"tier": "ZONAL"}),
    );
    assert_eq!(port.get(SHARE).await["tier"], "ZONAL");
}

#[tokio::test]
async fn dropping_the_server_closes_its_connections() {
    let port = Port::open().await;
    port.get("/_mock/ledger").await;
    let request = port.request("GET", "/_mock/ledger", &Value::Null);
    drop(port.server);
    tokio::task::yield_now().await;
    assert!(request.send().await.is_err());
}

#[tokio::test]
async fn request_can_name_its_service_by_host_or_by_prefix() {
    const SHARE: &str = "/v1/projects/p/locations/l/instances/a";
    let port = Port::open().await;
    let shares = "/file.googleapis.com/v1/projects/p/locations/l/instances?instanceId=a";
    port.send("POST", shares, json!({"tier": "ZONAL"})).await;

    assert_eq!(port.get(&format!("/file{SHARE}")).await["tier"], "ZONAL");
    let by_host = port
        .request("GET", SHARE, &Value::Null)
        .header("host", "file.googleapis.com");
    assert_eq!(by_host.send().await.unwrap().status(), 200);
    assert_eq!(
        port.send("GET", SHARE, Value::Null).await.0,
        404,
        "it is Redis's by default"
    );
}

#[tokio::test]
async fn links_lead_back_to_the_port_whatever_host_was_named() {
    let port = Port::open().await;
    for (host, method, path, link) in [
        (
            "compute.googleapis.com",
            "POST",
            "/compute/v1/projects/p/global/networks",
            "selfLink",
        ),
        (
            "main.vault.azure.net",
            "PUT",
            "/secrets/a?api-version=7.5",
            "id",
        ),
    ] {
        let request = port.request(method, path, &json!({"name": "a", "value": "v"}));
        let body = request
            .header("host", host)
            .send()
            .await
            .unwrap()
            .bytes()
            .await
            .unwrap();
        let body: Value = serde_json::from_slice(&body).unwrap();
        let query = path.find('?').map_or("", |at| &path[at..]);
        let read = port
            .follow(&format!("{}{query}", body[link].as_str().unwrap()))
            .await;
        assert_eq!(read[link], body[link]);
    }
}
