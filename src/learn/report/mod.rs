//! Results for people to read, in a terminal or on a page.

mod charts;
pub mod html;
mod tables;
pub mod text;

use std::path::PathBuf;

/// The input files, as a page's subtitle names them.
pub fn names(files: &[PathBuf]) -> String {
    let names = files.iter().map(|file| file.file_name().unwrap_or(file.as_os_str()).display());
    let names: Vec<String> = names.map(|name| name.to_string()).collect();
    if names.is_empty() { "standard input".to_owned() } else { names.join(", ") }
}
