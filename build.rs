//! Generates the parser from `grammar/`, and lists the built-in scripts for embedding.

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
        for file in entries(package)?
            .iter()
            .filter(|path| path.extension().is_some_and(|ending| ending == "uc"))
        {
            let (package, class) =
                (package.file_name().unwrap_or_default(), file.file_stem().unwrap_or_default());
            writeln!(list, "({package:?}, {class:?}, include_str!({file:?})),")?;
        }
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("builtin.rs"), list + "]")?;
    Ok(())
}

fn entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
