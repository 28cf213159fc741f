//! Makes a module of each page's Rust snippets, in order. Doctests would leave out the snippets
//! that are tests, and would need hidden lines that a Markdown viewer shows.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut pages = Vec::new();
    // None of them is there when this package is built on its own.
    for path in ["../../README.md", "../../mocks/README.md", "../../docs"].map(PathBuf::from) {
        println!("cargo::rerun-if-changed={}", path.display());
        match fs::read_dir(&path) {
            Ok(entries) => pages.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => pages.extend(path.exists().then_some(path)),
        }
    }
    let set_up = snippets(&fs::read_to_string("../../docs/README.md").unwrap_or_default());
    let mut modules = String::new();
    for page in pages
        .iter()
        .filter(|it| it.extension().is_some_and(|it| it == "md"))
    {
        let name = page.with_extension("").to_string_lossy().to_lowercase();
        let name = name
            .trim_start_matches(['.', '/'])
            .replace(['/', '\\', '-'], "_");
        let mut code = snippets(&fs::read_to_string(page)?);
        // The manual's first page has the imports and the set-up that other pages share.
        if !code.contains("use cloud_settle::") || code.contains("fake_cloud(") && code != set_up {
            code += &set_up;
        }
        modules += &format!("#[allow(dead_code, unused_imports)]\nmod {name} {{{code}}}\n");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("snippets.rs"), modules)
}

/// The blocks that are marked `rust`, and so not those marked `rust,ignore`.
fn snippets(page: &str) -> String {
    let blocks = page.split("```").filter_map(|it| it.strip_prefix("rust"));
    blocks.filter(|it| !it.starts_with(',')).collect()
}
