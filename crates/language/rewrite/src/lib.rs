//! Rewrites: marginalising integer parameters, non-centring, and the editor's refactorings.
//!
//! Each works on a copy of the typed statements, and prints what it changed as edits to the text.
//! A run needs no edits, but a [`translation`] that leads back to the user's text.

mod codes;
mod draft;
mod elements;
mod inline;
mod linear;
mod marginal;
mod non_centre;
mod print;
mod refactor;
mod singly;
mod sites;
mod slice;
mod split;
pub mod translation;
mod tree;

use stan_diagnostics::{Diagnostic, Edit};

pub use codes::{BOUND_CUTS_POSTERIOR, CANNOT_REWRITE, CODES, UNUSED_STATE};
pub use marginal::{
    Count, Endless, PartlyUsed, Sum, marginalize, marginalize_up_to, needs_data, probe, sum_out,
};
pub use non_centre::non_centre;
pub use refactor::{Refactoring, refactorings};

pub struct Rewrite {
    /// For a menu.
    pub title: String,
    /// The changes to one file, or why the model cannot be rewritten.
    pub edits: Result<Vec<Edit>, Box<Diagnostic>>,
}
