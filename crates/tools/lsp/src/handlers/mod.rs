//! Requests about a document: from the protocol's types to `stan_ide` and back.

mod actions;
mod information;
mod navigation;
mod structure;
mod tokens;

pub use actions::FIX_ALL;
pub use tokens::token_legend;
