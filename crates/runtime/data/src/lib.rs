//! Stan JSON, R dump and WinBUGS files, with source spans.
//!
//! A file is parsed once into tables of numbers, and each variable is then read against the shape
//! that the program declares. The place of a number is not stored: it is found again on demand.

mod bugs;
mod cursor;
mod dump;
mod elements;
mod file;
mod joined;
mod json;
mod layout;
mod memory;
mod other_format;
mod read;
#[cfg(test)]
mod tests;
mod tree;
mod write;

use stan_diagnostics::Code;

pub use cursor::{DATA_LIMIT, DATA_SYNTAX, MOST_BYTES, MOST_NUMBERS};
pub use file::{DATA_MISSING, DATA_REPEATED, DataFile, Summary};
pub use joined::{Block, FromTables, Levels};
pub use memory::{Data, Datum};
pub use write::to_json;

pub static CODES: &[&Code] = &[
    &DATA_SYNTAX,
    &DATA_LIMIT,
    &DATA_MISSING,
    &DATA_REPEATED,
    &layout::DATA_SHAPE,
    &elements::DATA_VALUE,
    &read::DATA_NOT_PORTABLE,
];
