//! A program with its settings and data, as the commands and the editor see it.
//!
//! A [`Workspace`] reads the files. [`Workspace::analyse`] finds what the source alone shows, and
//! a [`DataCheck`] then adds what the data shows. Call both on a thread with
//! [`stan_program::STACK_BYTES`] of stack.

mod analysis;
mod bugs;
pub mod catalogue;
mod cutoffs;
mod data;
mod data_block;
mod data_check;
mod data_settings;
mod disk;
mod edits;
mod embedded;
mod files;
mod fixing;
mod includers;
mod loading;
mod policy;
mod settings;
mod silence;
mod skeleton;
mod summed_out;
mod table_columns;
mod workspace;

pub use analysis::Analysis;
pub use bugs::{Import, Imported};
pub use cutoffs::Cutoff;
pub use data::{DATA_FILE, DataOptions, is_data_file, read_data};
pub use data_check::{DataCheck, DataFindings, DataValues};
pub use disk::{
    SourceText, failure, read_source, replace_file, stan_files, stan_files_under, write_file,
    write_file_with,
};
pub use edits::{apply_edits, safe_edits};
pub use embedded::{
    Embedded, beside_model, host_path, model_name, program_path, split_program_path,
};
pub use includers::Includers;
pub use loading::{Loaded, Loading};
pub use policy::{Policy, Selector};
pub use settings::Settings;
pub use skeleton::data_skeleton;
pub use stan_bugs::is_bugs;
pub use stan_tables::TableFormat;
pub use stan_typecheck::absolute;
pub use table_columns::{ColumnVariable, TableColumns, TableRequest};
pub use workspace::{Options, Workspace};
