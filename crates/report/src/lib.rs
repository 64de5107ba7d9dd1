//! The self-contained HTML report.
//!
//! This crate packs a run's results into a page. The scripts in `page/` draw them.

mod content;
mod destination;
mod document;
mod selection;
mod series;

use stan_diagnostics::{Diagnostic, Sources};
use stan_program::Program;
use stan_run::Fit;

pub use destination::Destination;

pub struct Page<'a> {
    pub fit: &'a Fit,
    pub diagnostics: &'a [Diagnostic],
    pub sources: &'a Sources,
    /// Absent for saved draws.
    pub model: Option<Model<'a>>,
    /// The variables or elements that come first where the page cannot hold everything.
    pub choices: &'a [String],
}

#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub path: &'a std::path::Path,
    pub program: &'a Program,
}

impl Page<'_> {
    pub fn html(&self) -> String {
        document::assemble(&content::of(self), "")
    }
}
