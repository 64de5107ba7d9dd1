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
    /// The program, its data and whether that was chosen, as the client was last told.
    pub told_data: Option<(PathBuf, Vec<PathBuf>, bool)>,
}

pub type Documents = BTreeMap<PathBuf, Document>;

pub fn is_stan(path: &Path, language: &str) -> bool {
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    match ending.to_str() {
        Some("stan" | "stanfunctions") => true,
        _ if stan_project::is_bugs(path) => true,
        Some("json" | "r" | "rdump" | "toml") => false,
        _ if TableFormat::of(path).is_some() => false,
        _ => !matches!(language, "json" | "r" | "toml" | "csv" | "tsv" | "plaintext" | "bugs"),
    }
}
