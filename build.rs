//! Generates the parser from `grammar/`, and lists the built-in scripts for embedding.
//!
//! The list is `builtin.rs` in `OUT_DIR`: a slice with the package, the class and the text of each
//! script in `scripts/builtin/`.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    lalrpop::Configuration::new().set_in_dir("grammar").emit_rerun_directives(true).process()?;

    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("scripts/builtin");
    println!("cargo:rerun-if-changed=scripts/builtin");
    let mut list = String::from("&[\n");
    for package in entries(&root)?.iter().filter(|path| path.is_dir()) {
        let package_name = package.file_name().unwrap_or_default();
        for file in entries(package)? {
            if file.extension().is_none_or(|extension| extension != "uc") {
                continue;
            }
            let class = file.file_stem().unwrap_or_default();
            writeln!(list, "({package_name:?}, {class:?}, include_str!({file:?})),")?;
        }
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("builtin.rs"), list + "]")?;
    Ok(())
}

/// The paths in `folder`, sorted so that the build does not depend on the file system's order.
fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}
