//! The self-contained HTML report.
//!
//! This crate packs a run's results into a page. The scripts in `page/` draw them.

mod checks;
mod content;
mod document;
mod selection;
mod series;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use stan_diagnostics::{Diagnostic, Sources};
use stan_fit::{Fit, RunOutcome};
use stan_model_graph::{Format, Graph};
use stan_program::Program;

pub use checks::Checks;

pub struct Page<'a> {
    fit: &'a Fit,
    diagnostics: &'a [Diagnostic],
    sources: &'a Sources,
    model: Option<SampledProgram<'a>>,
    choices: &'a [String],
    checks: Option<Checks<'a>>,
}

/// The program that was run, which saved draws lack.
#[derive(Clone, Copy)]
pub struct SampledProgram<'a> {
    path: &'a Path,
    program: &'a Program,
    data_path: Option<&'a Path>,
}

impl<'a> SampledProgram<'a> {
    pub fn of(
        path: &'a Path,
        program: &'a Option<Arc<Program>>,
        data_path: &'a Option<PathBuf>,
    ) -> Option<Self> {
        Some(SampledProgram { path, program: program.as_deref()?, data_path: data_path.as_deref() })
    }
}

impl<'a> Page<'a> {
    /// A run without draws has no page. `choices` are the variables or elements that come first
    /// where the page cannot hold everything.
    pub fn of(
        report: &'a RunOutcome,
        sources: &'a Sources,
        model: Option<SampledProgram<'a>>,
        choices: &'a [String],
    ) -> Option<Self> {
        let fit = report.fit.as_ref()?;
        Some(Page { fit, diagnostics: &report.diagnostics, sources, model, choices, checks: None })
    }

    pub fn with_checks(self, checks: Option<Checks<'a>>) -> Self {
        Page { checks, ..self }
    }

    pub fn html(self) -> String {
        let graph = self.model.map(|model| Graph::of(model.program, self.sources));
        let picture = graph.and_then(|graph| graph.write(Format::Svg).ok());
        document::assemble(
            &content::of(&self),
            &content::findings(&self),
            &picture.unwrap_or_default(),
        )
    }
}
