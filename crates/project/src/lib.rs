//! Settings, data files and the checks that need them.

mod disk;
mod edits;
mod skeleton;

pub use disk::{SourceText, read_source, replace_file, stan_files};
pub use edits::{apply_edits, safe_edits};
pub use skeleton::data_skeleton;
