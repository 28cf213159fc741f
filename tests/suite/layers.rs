//! The libraries' imports go one way.

use std::fs;
use std::path::{Path, PathBuf};

const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates");

/// The files of a module, each with its code: no comments, and nothing from its tests on.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if let Ok(folder) = fs::read_dir(path) {
        let files = folder.map(|entry| entry.unwrap().path());
        let is_code = |it: &PathBuf| it.is_dir() || it.extension().is_some_and(|it| it == "rs");
        return (files.filter(|it| is_code(it) && !it.ends_with("tests.rs")))
            .flat_map(|it| sources(&it))
            .collect();
    }
    let text = fs::read_to_string(path.with_extension("rs")).unwrap();
    let code = (text.lines().map(str::trim))
        .take_while(|line| *line != "mod tests {")
        .filter(|line| !line.starts_with("//"));
    vec![(path.to_owned(), code.collect::<Vec<_>>().join("\n"))]
}

#[test]
fn a_module_imports_only_from_those_that_are_declared_before_it() {
    for (parent, prefix) in [
        ("cloud-settle-core/src/lib.rs", "crate::"),
        ("cloud-settle-core/src/call/mod.rs", "crate::call::"),
        ("cloud-settle/src/lib.rs", "crate::"),
    ] {
        let parent = Path::new(CRATES).join(parent);
        let (root, lib) = (
            parent.parent().unwrap(),
            fs::read_to_string(&parent).unwrap(),
        );
        let modules: Vec<_> = (lib.lines())
            .filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';'))
            .collect();
        assert!(modules.len() >= 7);
        for (index, module) in modules.iter().enumerate() {
            for (file, code) in sources(&root.join(module)) {
                for path in code.split(prefix).skip(1) {
                    let is_gap = |c: char| !c.is_alphanumeric() && c != '_';
                    let imported = path.split(is_gap).next().unwrap();
                    assert!(
                        modules[..=index].contains(&imported),
                        "{file:?} imports {imported:?}"
                    );
                }
            }
        }
    }
}

#[test]
fn the_state_machine_and_the_layers_beneath_the_protocols_name_no_cloud() {
    for module in ["http", "classify", "readiness", "call"] {
        let root = Path::new(CRATES).join("cloud-settle-core/src");
        for (file, code) in sources(&root.join(module)) {
            let code = code.to_lowercase();
            assert!(!code.contains("azure") && !code.contains("gcp"), "{file:?}");
        }
    }
}

#[test]
fn no_two_types_in_a_crate_share_a_name() {
    for name in ["cloud-settle-core", "cloud-settle"] {
        let mut seen = std::collections::HashMap::new();
        for (file, code) in sources(&Path::new(CRATES).join(name).join("src")) {
            let words: Vec<_> = code.split([' ', '\n', '<', '(', ';', ':']).collect();
            for pair in words.windows(2) {
                if matches!(pair[0], "struct" | "enum" | "trait") {
                    let other = seen.insert(pair[1].to_owned(), file.clone());
                    assert_eq!(other, None, "{file:?} has {} too", pair[1]);
                }
            }
        }
    }
}
