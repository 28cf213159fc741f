use std::fs;

use cloud_settle_mock::{Scenario, Until};

use crate::client::secs;

const CLEAN: &str = r#"{
  "name": "put",
  "call": {"method": "PUT", "url": "https://example.com/a", "until": "ready",
           "deadline_s": 60, "headers": {"If-Match": "1"}, "body": {"b":
             1}},
  "routes": [
    {"method": "PUT",
     "url": ["https://example.com/a"],
     "replies": [
       {"status": 200,
        "headers": {"Retry-After": "5"}
       }
     ]}
  ]
}"#;

#[test]
fn bundled_scenarios_load() {
    let scenarios = Scenario::load(concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios")).unwrap();
    assert!(scenarios.len() >= 188);
}

#[test]
fn call_is_ready_to_send() {
    let scenario: Scenario = CLEAN.parse().unwrap();
    let request = scenario.request();
    assert_eq!(request.method(), "PUT");
    assert_eq!(request.headers()["authorization"], "Bearer test-token");
    assert_eq!(request.headers()["content-type"], "application/json");
    assert_eq!(request.headers()["if-match"], "1");
    assert_eq!(
        (scenario.deadline(), scenario.until()),
        (secs(60), Some(Until::Ready))
    );
}

#[test]
fn mistake_is_reported_with_its_line_and_key() {
    for (right, wrong, line, key) in [
        (
            r#""status""#,
            r#""stauts""#,
            10,
            "routes[0].replies[0].stauts",
        ),
        ("200", r#""200""#, 10, "routes[0].replies[0].status"),
        ("200", "99", 10, "routes[0].replies[0].status"),
        ("200", r#"200, "fault": "hang""#, 10, "routes[0].replies[0]"),
        (
            r#""5""#,
            "5",
            11,
            "routes[0].replies[0].headers.Retry-After",
        ),
        (
            "Retry-After",
            "Retry After",
            11,
            "routes[0].replies[0].headers.Retry After",
        ),
        ("60", "-1", 4, "call.deadline_s"),
        (r#""PUT", "url""#, r#""put", "url""#, 3, "call.method"),
        (r#"["https://"#, r#"[""#, 8, "routes[0].url"),
        (r#"/a"]"#, r#"/b"]"#, 3, "call.url"),
        (
            r#""replies": ["#,
            r#""replies": [], "x": ["#,
            9,
            "routes[0].replies",
        ),
    ] {
        let error = CLEAN.replace(right, wrong).parse::<Scenario>().unwrap_err();
        assert_eq!(
            (error.line(), error.key()),
            (Some(line), Some(key)),
            "{error}"
        );
    }
}

#[test]
fn mistake_in_jsonl_names_the_file_and_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let (file, line) = (folder.path().join("all.jsonl"), CLEAN.replace('\n', ""));
    fs::write(&file, format!("{line}\n\n{}\n", line.replace("60", "true"))).unwrap();
    let error = Scenario::load(folder.path()).unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("{}:3: call.deadline_s: ", file.display())),
        "{error}"
    );
}

#[test]
fn files_saved_on_windows_read_as_clean_ones() {
    let folder = tempfile::tempdir().unwrap();
    let windows = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(folder.path().join("a.json"), &windows).unwrap();
    fs::write(folder.path().join("b.json"), wide).unwrap();
    let bodies: Vec<_> = Scenario::load(folder.path())
        .unwrap()
        .iter()
        .map(|one| one.request().into_body())
        .collect();
    assert_eq!(
        bodies,
        vec![CLEAN.parse::<Scenario>().unwrap().request().into_body(); 2]
    );
}

#[test]
fn empty_folder_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        Scenario::load(folder.path()).unwrap_err().file(),
        Some(folder.path())
    );
}
