//! From changed statements back to text.

mod comments;
mod expression;
mod file_edits;
mod in_place;
mod statement;

pub use expression::needs_parentheses;
pub use file_edits::{FileEdits, comment_lines};
pub use statement::Printer;
