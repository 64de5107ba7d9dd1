//! From changed statements back to text.

mod comments;
mod expression;
mod file_edits;
mod statement;

pub use file_edits::{FileEdits, comment_lines};
pub use statement::Printer;
