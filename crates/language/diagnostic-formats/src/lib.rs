//! Diagnostics as text, JSON, GitHub annotations and SARIF.

mod excerpt;
mod github;
mod json;
mod places;
mod sarif;
#[cfg(test)]
mod tests;
mod text;

pub use github::github;
pub use json::{json, number};
pub use sarif::sarif;
pub use text::{printable, text, wants_colour};
