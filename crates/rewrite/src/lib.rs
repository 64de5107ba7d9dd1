//! Whole-model rewrites: marginalising integer parameters, and non-centring.
//!
//! Each works on a copy of the typed statements, and prints what it changed as edits to the text.

mod codes;
mod draft;
mod elements;
mod inline;
mod linear;
mod marginal;
mod non_centre;
mod print;
mod sites;
mod slice;
mod split;
mod tree;

pub use codes::CODES;
pub use marginal::{integer_parameters, marginalize};
pub use non_centre::non_centre;
