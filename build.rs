//! Lists `models/LANG/model.json` for compiling in, which leaves the corpora beside them out.

use std::{env, fmt::Write, fs, io, path::Path};

fn main() -> io::Result<()> {
    // Cargo does not otherwise notice a new language.
    println!("cargo::rerun-if-changed=models");
    println!("cargo::rerun-if-changed=lexicons");

    let mut languages = fs::read_dir("models")?.collect::<io::Result<Vec<_>>>()?;
    languages.sort_by_key(fs::DirEntry::file_name);
    let mut entries = String::new();
    for language in languages {
        let file = std::path::absolute(language.path().join("model.json"))?;
        if file.is_file() {
            let _ = writeln!(entries, "({:?}, include_str!({file:?})),", language.file_name());
        }
    }
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&out_dir).join("shipped_models.rs"), format!("&[{entries}]"))
}
