#![doc = include_str!("../docs/README.md")]
#![doc = include_str!("manual_links.html")]
// `tests/manual` runs the pages' examples, some of which need crates that this one does not.
#![cfg(all(doc, not(doctest)))]

macro_rules! pages {
    ($($module:ident: $file:literal,)*) => {$(
        #[doc = include_str!(concat!("../docs/", $file))]
        #[doc = include_str!("manual_links.html")]
        pub mod $module {}
    )*};
}

// A module has its file's name, with underscores for hyphens.
pages! {
    architecture: "architecture.md",
    auth: "auth.md",
    clients: "clients.md",
    errors: "errors.md",
    fleets: "fleets.md",
    from_reqwest_retry: "from-reqwest-retry.md",
    google_methods: "google-methods.md",
    limits: "limits.md",
    listing: "listing.md",
    operations: "operations.md",
    performance: "performance.md",
    providers: "providers.md",
    readiness: "readiness.md",
    resuming: "resuming.md",
    retries: "retries.md",
    rules: "rules.md",
    runtime: "runtime.md",
    sdks: "sdks.md",
    slots: "slots.md",
    soft_delete: "soft-delete.md",
    testing: "testing.md",
    updating: "updating.md",
}
