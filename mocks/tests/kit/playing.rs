use cloud_settle_mock::{Ending, Fault, Outcome, Player, Scenario, Transport};
use http::StatusCode;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use crate::client::{get, is_connect, secs, try_send, wait};

const URL: &str = "https://example.com/a%3Bb?x=1&y=2";
const AUTH: (&str, &str) = ("authorization", "Bearer test-token");

fn reading(replies: Value) -> Scenario {
    let call = json!({"method": "GET", "url": URL, "deadline_s": 600});
    let routes = json!([{"method": "GET", "url": URL, "replies": replies}]);
    json!({"name": "read", "call": call, "routes": routes})
        .to_string()
        .parse()
        .unwrap()
}

fn faulty() -> Player {
    let text = json!({"status": 200, "text": "ok"});
    Player::new(&reading(
        json!([{"fault": "connect"}, {"fault": "reset"}, {"fault": "hang"}, text]),
    ))
}

async fn meets_each_fault(player: &Player, transport: &Transport) {
    let attempt = || try_send(transport, "GET", URL, &[], Value::Null);
    assert!(is_connect(&attempt().await.unwrap_err()));
    assert!(!is_connect(&attempt().await.unwrap_err()));
    assert!(timeout(secs(100), attempt()).await.is_err());
    let reply = timeout(secs(100), attempt()).await.unwrap().unwrap();
    assert_eq!(reply.bytes, "ok");
    assert!(!reply.headers.contains_key("content-type") && !reply.headers.contains_key("date"));
    let seen: Vec<_> = player
        .timeline()
        .iter()
        .map(|one| (one.at().as_secs(), one.fault()))
        .collect();
    let faults = [Fault::Connect, Fault::Reset, Fault::Hang].map(|fault| (0, Some(fault)));
    assert_eq!(seen, [&faults[..], &[(100, None)]].concat());
}

#[tokio::test(start_paused = true)]
async fn replies_are_served_by_count_then_by_time_then_for_ever() {
    let replies = json!([{"status": 500, "times": 2}, {"status": 202, "until_s": 30}, {"status": 200, "body": {}}]);
    let transport = Player::new(&reading(replies)).in_memory();
    let mut statuses = Vec::new();
    for _ in 0..5 {
        statuses.push(get(&transport, URL).await.status);
        wait(10).await;
    }
    assert_eq!(statuses, [500, 500, 202, 200, 200]);
    assert_eq!(
        get(&transport, URL).await.header("content-type"),
        "application/json"
    );
}

#[tokio::test(start_paused = true)]
async fn spelling_of_a_url_does_not_count() {
    let transport = Player::new(&reading(json!([{"status": 200}]))).in_memory();
    assert_eq!(
        get(&transport, "https://EXAMPLE.com:443/a;b?y=2&x=%31")
            .await
            .status,
        200
    );
    assert_eq!(
        get(&transport, "https://example.com/a;b?x=1").await.status,
        501
    );
}

#[tokio::test(start_paused = true)]
async fn faults_play_in_memory() {
    let player = faulty();
    meets_each_fault(&player, &player.in_memory()).await;
}

#[cfg(feature = "wiremock")]
#[tokio::test(start_paused = true)]
async fn faults_play_on_wiremock_and_a_refusal_never_reaches_it() {
    let server = wiremock::MockServer::start().await;
    let player = faulty();
    meets_each_fault(&player, &player.mount(&server).await).await;
    assert_eq!(server.received_requests().await.unwrap().len(), 3);
}

#[cfg(feature = "wiremock")]
#[tokio::test(start_paused = true)]
async fn one_server_carries_many_players_on_exact_virtual_time() {
    let server = wiremock::MockServer::start().await;
    let scenario = reading(json!([{"status": 202, "until_s": 500}, {"status": 200}]));
    for _ in 0..100 {
        let player = Player::new(&scenario);
        let transport = player.mount(&server).await;
        while timeout(secs(100), get(&transport, URL))
            .await
            .unwrap()
            .status
            == 202
        {
            wait(250).await;
        }
        assert_eq!(
            player.transcript(Ending::new(Outcome::Succeeded)).elapsed(),
            secs(500)
        );
    }
}

#[cfg(feature = "wiremock")]
#[tokio::test(start_paused = true)]
async fn own_mocks_win_and_are_recorded() {
    use wiremock::matchers::{path, query_param};

    let server = wiremock::MockServer::start().await;
    let player = Player::new(&reading(json!([{"status": 200}])));
    let transport = player.mount(&server).await;
    let own = wiremock::Mock::given(path("/a%3Bb")).and(query_param("x", "1"));
    own.respond_with(wiremock::ResponseTemplate::new(418))
        .up_to_n_times(1)
        .mount(&server)
        .await;
    assert_eq!(get(&transport, URL).await.status, 418);
    assert_eq!(get(&transport, URL).await.status, 200);
    assert_eq!(player.timeline().len(), 2);
}

#[cfg(feature = "reqwest")]
#[tokio::test(start_paused = true)]
async fn middleware_gives_real_connect_errors_and_keeps_the_url() {
    let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
        .with(faulty().in_memory())
        .build();
    assert!(client.get(URL).send().await.unwrap_err().is_connect());
    assert!(!client.get(URL).send().await.unwrap_err().is_connect());
    assert!(client.get(URL).timeout(secs(5)).send().await.is_err());
    assert_eq!(client.get(URL).send().await.unwrap().url().as_str(), URL);
}

#[tokio::test(start_paused = true)]
async fn request_arrives_half_way_through_the_round_trip() {
    let (player, start) = (
        Player::new(&reading(json!([{"status": 200}]))),
        Instant::now(),
    );
    get(&player.in_memory().round_trip(secs(2)), URL).await;
    assert_eq!(player.timeline().iter().next().unwrap().at(), secs(1));
    assert_eq!(start.elapsed(), secs(2));
}

#[tokio::test(start_paused = true)]
async fn timeline_folds_identical_polls() {
    let running = json!({"status": 200, "body": {"status": "InProgress"}, "times": 3});
    let failed =
        json!({"status": 200, "body": {"status": "Failed", "error": {"code": "Conflict"}}});
    let player = Player::new(&reading(json!([running, failed])));
    for _ in 0..4 {
        get(&player.in_memory(), URL).await;
        wait(5).await;
    }
    assert_eq!(
        player.timeline().to_string(),
        "    0.0s  GET     example.com/a;b  200 InProgress  ×3 until 10.0s\n   \
            15.0s  GET     example.com/a;b  200 Failed Conflict\n"
    );
}

#[tokio::test(start_paused = true)]
async fn transcript_is_one_json_line() {
    let player = Player::new(&reading(json!([{"status": 409}])));
    try_send(&player.in_memory(), "GET", URL, &[AUTH], Value::Null)
        .await
        .unwrap();
    let ending = Ending::new(Outcome::TimedOut)
        .status(StatusCode::CONFLICT)
        .codes(["Busy"])
        .body("[1]");
    let line = player.transcript(ending.resumable(true)).to_string();
    let request = json!({"at_s": 0.0, "method": "GET", "url": URL, "headers": {AUTH.0: AUTH.1}, "body": null});
    assert_eq!(
        serde_json::from_str::<Value>(&line).unwrap(),
        json!({"name": "read", "outcome": "timed_out", "status": 409, "codes": ["Busy"], "body": [1],
               "elapsed_s": 0.0, "resumable": true, "requests": [request]})
    );
}

const POLL: &str = "https://example.com/operation";

fn deleting() -> Scenario {
    let accepted = json!({"status": 202, "headers": {"Location": POLL, "Retry-After": "10"}});
    let scenario = json!({
        "name": "delete",
        "call": {"method": "DELETE", "url": URL, "deadline_s": 60},
        "routes": [
            {"method": "DELETE", "url": URL, "max_calls": 1, "replies": [accepted]},
            {"method": "GET", "url": POLL, "min_calls": 1, "replies": [{"status": 200}]},
        ],
        "expect": {"outcome": ["gone", "succeeded"], "body": {"a": {"b": 1}}, "max_elapsed_s": 20},
    });
    scenario.to_string().parse().unwrap()
}

#[tokio::test(start_paused = true)]
async fn judge_passes_a_careful_client() {
    let (scenario, ending) = (
        deleting(),
        Ending::new(Outcome::Gone).status(StatusCode::OK),
    );
    let player = Player::new(&scenario);
    try_send(&player.in_memory(), "DELETE", URL, &[AUTH], Value::Null)
        .await
        .unwrap();
    wait(10).await;
    try_send(&player.in_memory(), "GET", POLL, &[AUTH], Value::Null)
        .await
        .unwrap();
    let transcript = player.transcript(ending.body(r#"{"a": {"b": 1, "c": 2}}"#));
    assert_eq!(scenario.judge(&transcript), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn judge_lists_each_fault_of_a_careless_client() {
    let scenario = deleting();
    let player = Player::new(&scenario);
    let transport = player.in_memory();
    try_send(&transport, "DELETE", URL, &[AUTH], Value::Null)
        .await
        .unwrap();
    try_send(&transport, "GET", POLL, &[("if-match", "1")], json!({}))
        .await
        .unwrap();
    wait(61).await;
    try_send(&transport, "DELETE", URL, &[AUTH], json!(1))
        .await
        .unwrap();
    get(&transport, "https://example.com/other").await;
    let ending = Ending::new(Outcome::SoftDeleted).status(StatusCode::NOT_FOUND);
    let faults = scenario.judge(&player.transcript(ending)).join("\n");
    for fault in [
        "ended soft_deleted, not gone or succeeded",
        "a body without",
        "more than 20s",
        "past the deadline",
        "sent after the deadline",
        "has no route",
        "lacks the call's Authorization",
        "does not have the call's body",
        "poll with a body",
        "poll with a precondition",
        "before Retry-After",
        "not the delete's own 2xx",
        "routes[0] got 2 calls",
    ] {
        assert!(faults.contains(fault), "no {fault:?} in:\n{faults}");
    }
}

/// What the judge says of a client that sends these requests to a create whose first response is lost.
async fn judged(requests: &[(&str, &str, Value)]) -> String {
    let replies = json!([{"fault": "reset"}, {"status": 200}]);
    let scenario = json!({
        "name": "create",
        "call": {"method": "POST", "url": "https://example.com/a", "deadline_s": 60},
        "routes": [{"method": "POST", "url": "https://example.com/a", "replies": replies}],
    });
    let scenario: Scenario = scenario.to_string().parse().unwrap();
    let player = Player::new(&scenario);
    for (method, url, body) in requests {
        let url = format!("https://{url}");
        let _ = try_send(&player.in_memory(), method, &url, &[AUTH], body.clone()).await;
    }
    let transcript = player.transcript(Ending::new(Outcome::Succeeded));
    scenario.judge(&transcript).join("\n")
}

#[tokio::test(start_paused = true)]
async fn a_write_may_add_a_request_id_but_not_change_it_after_a_lost_response() {
    let in_query = |url| ("POST", url, Value::Null);
    let (one, two) = ("example.com/a?requestId=1", "example.com/a?requestId=2");
    assert_eq!(judged(&[one, one].map(in_query)).await, "");
    assert!(
        judged(&[one, two].map(in_query))
            .await
            .contains("changed its requestId")
    );

    let in_body = |id| ("POST", "example.com/a", json!({"requestId": id}));
    assert_eq!(judged(&["1", "1"].map(in_body)).await, "");
    assert!(
        judged(&["1", "2"].map(in_body))
            .await
            .contains("changed its requestId")
    );
}

#[tokio::test(start_paused = true)]
async fn a_few_requests_of_three_kinds_need_no_route() {
    let create = || ("POST", "example.com/a", Value::Null);
    let read = |url| ("GET", url, Value::Null);
    let wait = ("POST", "example.com/operations/1:wait", Value::Null);
    let fine = [
        read("example.com/deletedVaults"),
        wait,
        create(),
        read("example.com/a/b"),
    ];
    assert_eq!(judged(&fine).await, "");

    let reads = |count| [vec![create()], vec![read("example.com/a/b"); count]].concat();
    assert_eq!(judged(&reads(12)).await, "");
    for requests in [
        reads(13),
        vec![read("example.com/a/b"), create()],
        vec![create(), read("other.example.com/a/b")],
        vec![create(), ("DELETE", "example.com/a/b", Value::Null)],
    ] {
        assert!(
            judged(&requests).await.contains("has no route"),
            "{requests:?}"
        );
    }
}
