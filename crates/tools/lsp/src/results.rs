//! What runs have found out about a program, and whether that still holds.

use std::path::PathBuf;
use std::sync::Arc;

use stan_diagnostics::Diagnostic;
use stan_ide::{Estimates, Posterior};

use crate::roots::Root;
use crate::run::wire::Finding;

/// All that a result rests on. It is out of date while this differs, so an undo brings it back.
#[derive(Clone, Default, PartialEq)]
pub struct Inputs {
    /// Of the program, its includes and its settings.
    texts: Vec<(PathBuf, Arc<str>)>,
    data_paths: Vec<PathBuf>,
    data_changes: u64,
}

impl Inputs {
    pub fn without_data(self) -> Inputs {
        Inputs { texts: self.texts, ..Inputs::default() }
    }
}

/// Kept from one analysis of a program to the next.
#[derive(Default)]
pub struct Results {
    /// Data files are too large to compare, so their changes are counted.
    pub data_changes: u64,
    /// The files that runs were given in place of the program's own.
    pub other_data: Vec<PathBuf>,
    findings: (Inputs, Vec<Finding>),
    /// The findings, while they hold.
    pub diagnostics: Vec<Diagnostic>,
    fit: Option<Fit>,
}

struct Fit {
    inputs: Inputs,
    is_outdated: bool,
    posterior: Arc<Posterior>,
    /// Where this is a live run's, that of the last run which the user asked for.
    earlier: Option<Arc<Posterior>>,
}

impl Results {
    pub fn estimates(&self) -> Option<Estimates<'_>> {
        let Fit { is_outdated, posterior, earlier, .. } = self.fit.as_ref()?;
        Some(Estimates { posterior, earlier: earlier.as_deref(), is_outdated: *is_outdated })
    }
}

impl Root {
    pub fn inputs(&self) -> Inputs {
        let sources = self.analysis.sources.iter();
        let mut texts = Vec::from_iter(sources.map(|(_, it)| (it.path.clone(), it.text.clone())));
        // The sources come in the order of the files' numbers, which may change.
        texts.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        let (data_paths, data_changes) = (self.data_paths.clone(), self.results.data_changes);
        Inputs { texts, data_paths, data_changes }
    }

    /// A run that failed has no posterior, and leaves the last one in view.
    pub fn record_run(
        &mut self,
        inputs: &Inputs,
        findings: Vec<Finding>,
        posterior: Option<Posterior>,
        is_live: bool,
    ) {
        self.results.findings = (inputs.clone(), findings);
        if let Some(posterior) = posterior.map(Arc::new) {
            let last = self.results.fit.take().filter(|_| is_live);
            let earlier = last.map(|last| last.earlier.unwrap_or(last.posterior));
            let inputs = inputs.clone();
            self.results.fit = Some(Fit { inputs, is_outdated: false, posterior, earlier });
        }
        self.review_results();
    }

    /// More about the run that was last recorded.
    pub fn add_findings(&mut self, findings: Vec<Finding>) {
        self.results.findings.1.extend(findings);
        self.review_results();
    }

    /// Follows each change to the analysis or its sources.
    pub fn review_results(&mut self) {
        self.results.diagnostics.clear();
        let (inputs, findings) = &self.results.findings;
        if findings.is_empty() && self.results.fit.is_none() {
            return;
        }
        let now = self.inputs();
        if *inputs == now {
            let placed = findings.iter().filter_map(|it| it.clone().diagnostic(self.sources()));
            self.results.diagnostics = placed.collect();
        }
        if let Some(fit) = &mut self.results.fit {
            fit.is_outdated = fit.inputs != now;
        }
    }
}
