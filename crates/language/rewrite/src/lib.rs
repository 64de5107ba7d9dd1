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

use stan_diagnostics::{Diagnostic, Edit};

pub use codes::CODES;
pub use marginal::marginalize;
pub use non_centre::non_centre;

pub struct Rewrite {
    /// For a menu.
    pub title: String,
    /// The changes to one file, or why the model cannot be rewritten.
    pub edits: Result<Vec<Edit>, Box<Diagnostic>>,
}
