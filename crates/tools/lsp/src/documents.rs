//! The buffers that the editor has open, by path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_project::TableFormat;
use tower_lsp_server::ls_types::{Diagnostic, Uri};

use crate::positions::Lines;

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub lines: Arc<Lines>,
    /// Other buffers are data files or settings.
    pub is_stan: bool,
    /// The program that it was last checked as a part of.
    pub root: Option<PathBuf>,
    /// What the client has for this version.
    pub published: Option<Vec<Diagnostic>>,
}

pub type Documents = BTreeMap<PathBuf, Document>;

/// `None` for other schemes, such as `untitled:`.
pub fn file_path(uri: &Uri) -> Option<PathBuf> {
    let path = uri.to_file_path().filter(|_| uri.scheme().as_str().eq_ignore_ascii_case("file"))?;
    Some(stan_project::absolute(&path))
}

/// A buffer with no file is placed in `folder`, from where it can include others.
pub fn buffer_path(uri: &Uri, folder: &Path) -> PathBuf {
    file_path(uri).unwrap_or_else(|| folder.join(uri.as_str().replace(['/', '\\', ':'], "-")))
}

pub fn is_stan(path: &Path, language: &str) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("stan" | "stanfunctions") => true,
        Some("json" | "R" | "r" | "toml") => false,
        _ if TableFormat::of(path).is_some() => false,
        _ => !matches!(language, "json" | "r" | "toml" | "csv" | "tsv"),
    }
}
