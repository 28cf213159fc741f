//! Creates, reads, lists and deletes one resource of every stable Google type in the test kit,
//! through the library. Exits with 1 if under 95% work, or if any fails without the kit saying that
//! it does not understand the request.
//!
//! `.ci/kit-tables --sweep` makes the file of cases, and runs this on it.

use std::error::Error;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use cloud_settle::Settle;
use cloud_settle::prelude::*;
use cloud_settle_mock::{FakeCloud, State};
use cloud_settle_tests::{client, on_virtual_time};
use serde_json::Value;

/// The id that a case offers to its create.
const ID: &str = "sweep";

fn text<'a>(case: &'a Value, field: &str) -> &'a str {
    case[field].as_str().unwrap_or_default()
}

async fn play(case: &Value) -> Result<(), Box<dyn Error>> {
    let cloud = FakeCloud::new();
    for parent in case["parents"].as_array().into_iter().flatten() {
        // Some levels of a path, such as a location, are not resources.
        let seed = || {
            cloud
                .gcp()
                .has(parent.as_str().unwrap_or_default(), serde_json::json!({}));
        };
        let _ = panic::catch_unwind(AssertUnwindSafe(seed));
    }
    let client = client(Settle::new(), cloud.in_memory());
    let collection = text(case, "collection");
    let list = async || client.get(collection).list::<Value>().into_vec().await;

    let create = client.request(text(case, "method").parse()?, text(case, "create"));
    create.json(&case["body"]).settle().await?;
    let [item] = &list().await?[..] else {
        return Err("the list does not have exactly the new resource".into());
    };
    // The id is the one that was offered, or else one that the listed item shows.
    let shown = item.as_object().into_iter().flat_map(|it| it.values());
    let ids = shown.filter_map(|it| it.as_str()?.rsplit('/').next());
    let ids = [ID, "sweep/sweep"].into_iter().chain(ids);
    let exists = |url: &String| {
        panic::catch_unwind(AssertUnwindSafe(|| cloud.state(url))).is_ok_and(|it| it == State::Live)
    };
    let mut urls = ids.map(|id| format!("{collection}/{id}"));
    let url = urls
        .find(exists)
        .ok_or("the listed item does not show its id")?;

    let read: Value = client.get(&url).settle().await?.json().await?;
    if read != *item {
        return Err("a read differs from the listed item".into());
    }
    client.delete(&url).settle().await?;
    if !matches!(cloud.state(&url), State::Absent | State::SoftDeleted) || !list().await?.is_empty()
    {
        return Err("the resource is still there after its delete".into());
    }
    Ok(())
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let Some(file) = std::env::args().skip(1).find(|it| !it.starts_with("--")) else {
        println!("skipped: run .ci/kit-tables --sweep");
        return Ok(ExitCode::SUCCESS);
    };
    // In memory, the kit panics where on a port it answers 501.
    panic::set_hook(Box::new(|_| {}));
    let (mut worked, mut not_understood, mut wrong) = (0, 0, 0);
    for line in std::fs::read_to_string(file)?.lines() {
        let case: Value = serde_json::from_str(line)?;
        let result =
            panic::catch_unwind(|| on_virtual_time(play(&case)).map_err(|it| it.to_string()));
        let why = match result {
            Ok(Ok(())) => {
                worked += 1;
                continue;
            }
            Ok(Err(why)) => why,
            Err(panic) => panic
                .downcast::<String>()
                .map_or_else(|_| "a panic".to_owned(), |it| *it),
        };
        match why.starts_with("no fake understands") {
            true => not_understood += 1,
            false => wrong += 1,
        }
        println!(
            "{}: {}",
            text(&case, "type"),
            why.lines().next().unwrap_or_default()
        );
    }
    let all = worked + not_understood + wrong;
    println!("{all} types: {worked} work, {not_understood} are not understood, {wrong} are wrong");
    let passes = all > 0 && wrong == 0 && worked * 100 >= all * 95;
    Ok(ExitCode::from(u8::from(!passes)))
}
