//! `gcloud-storage`, which takes a `ClientWithMiddleware`.

use cloud_settle::ErrorKind;
use cloud_settle_mock::Player;
use gcloud_storage::client::{Client, ClientConfig};
use gcloud_storage::http::Error;
use gcloud_storage::http::buckets::Bucket;
use gcloud_storage::http::buckets::insert::{InsertBucketParam, InsertBucketRequest};
use serde_json::{Value, json};

/// Creates a bucket on a service that gives these replies.
async fn create(replies: Value) -> (Result<Bucket, Error>, Player) {
    let url = "https://storage.googleapis.com/storage/v1/b?project=p";
    let scenario = json!({
        "name": "A bucket is created",
        "call": {"method": "POST", "url": url, "deadline_s": 1800},
        "routes": [{"method": "POST", "url": url, "replies": replies}],
    });
    let player = Player::new(&scenario.to_string().parse().unwrap());
    let storage = Client::new(ClientConfig {
        http: Some(cloud_settle_sdks::client(player.in_memory()).unwrap()),
        ..ClientConfig::default().anonymous()
    });
    let request = InsertBucketRequest {
        name: "a".into(),
        param: InsertBucketParam {
            project: "p".into(),
            ..InsertBucketParam::default()
        },
        ..InsertBucketRequest::default()
    };
    (storage.insert_bucket(&request).await, player)
}

#[tokio::test(start_paused = true)]
async fn a_throttled_create_is_sent_again() {
    let bucket = Bucket {
        name: "a".into(),
        ..Bucket::default()
    };
    let mut bucket = json!(bucket);
    (bucket["projectNumber"], bucket["metageneration"]) = (json!("1"), json!("1"));
    let replies = json!([{"status": 429, "times": 2}, {"status": 200, "body": bucket}]);
    let (result, player) = create(replies).await;

    assert_eq!(result.unwrap().name, "a");
    let is_signed = |it: &cloud_settle_mock::Exchange| it.headers().contains_key("authorization");
    assert_eq!(player.timeline().filter(is_signed).len(), 3);
}

#[tokio::test(start_paused = true)]
async fn a_lost_create_whose_bucket_cannot_be_read_and_whose_name_is_taken_is_unknown() {
    let taken = json!({"error": {"code": 409, "errors": [{"reason": "conflict"}]}});
    let replies = json!([{"fault": "reset"}, {"status": 409, "body": taken}]);
    let (result, player) = create(replies).await;
    let Err(Error::HttpMiddleware(error)) = result else {
        panic!("{result:?}");
    };
    let error: cloud_settle::Error = error.downcast().unwrap();
    assert_eq!(error.kind(), ErrorKind::Unknown);
    let posts = player.timeline().filter(|it| it.method() == "POST");
    assert_eq!(posts.len(), 2);
}
