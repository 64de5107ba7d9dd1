//! CSV files and spreadsheets as the data of a program.
//!
//! A file becomes [`Sheet`]s of delimited text, whatever its format. A [`Table`] knows where its
//! header is. [`fill`] then gives each variable of the `data` block its columns, numbers the
//! groups, and infers the sizes.

mod cells;
mod codes;
mod columns;
mod fill;
mod indices;
mod levels;
mod matching;
mod options;
mod sheet;
mod table;

pub use codes::{CODES, TABLE_FORM};
pub use columns::{ColumnKind, ColumnSummary};
pub use fill::fill;
pub use matching::numbered;
pub use options::{Columns, Decimal, Label, Missing, TableOptions};
pub use sheet::{Sheet, TableFormat};
pub use table::Table;

/// Boxed, since a diagnostic is large and most reading succeeds.
type Outcome<T> = Result<T, Box<stan_diagnostics::Diagnostic>>;

/// A few names in backticks, for a message.
fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const MOST: usize = 12;
    let more = if names.len() > MOST { ", …" } else { "" };
    names.take(MOST).map(quoted).collect::<Vec<_>>().join(", ") + more
}

/// A cell's text in backticks, on one line and cut short.
fn quoted(text: &str) -> String {
    const MOST: usize = 40;
    let more = if text.chars().nth(MOST).is_some() { "…" } else { "" };
    let plain =
        text.chars().take(MOST).map(|letter| if letter.is_control() { ' ' } else { letter });
    format!("`{}{more}`", String::from_iter(plain))
}
