//! Diagnostics as text, JSON, GitHub annotations and SARIF.

mod condense;
mod excerpt;
mod github;
mod json;
mod places;
mod sarif;
#[cfg(test)]
mod tests;
mod text;

pub use condense::condense;
pub use github::github;
pub use json::{json, number};
pub use places::Places;
pub use sarif::sarif;
pub use text::{printable, text, wants_colour};
