//! From changed statements back to text.

mod comments;
mod expression;
mod layout;
mod statement;

pub use layout::{Layout, comment_lines};
pub use statement::Printer;
