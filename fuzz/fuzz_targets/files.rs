//! The files that users type: policies and scenarios.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| {
    let _ = serde_json::from_str::<cloud_settle_core::Policy>(input).map_err(|it| it.to_string());
    match input.parse::<cloud_settle_mock::Scenario>() {
        Ok(scenario) => drop(scenario.request()),
        Err(error) => drop(error.to_string()),
    }
});
