//! The cut-offs at which the sums over counts with no upper bound end.

use std::sync::Arc;

use stan_data::DataFile;
use stan_diagnostics::{Diagnostic, Span};
use stan_engine::{Model, Settings};
use stan_program::{BlockKind, ExprKind, Program, StmtKind};
use stan_rewrite::{BOUND_CUTS_POSTERIOR, CANNOT_REWRITE, Endless};

use crate::Loaded;

/// A count with no upper bound, in one model.
#[derive(Clone)]
pub struct Cutoff {
    pub count: String,
    pub value: i32,
    span: Span,
    names: Endless,
}

impl Cutoff {
    pub(crate) fn of(names: &Endless, written: &Program, model: &Model) -> Option<Cutoff> {
        let program = model.program();
        let mut declared = program.declarations(BlockKind::TransformedData).map(|it| it.variable);
        let variable = declared.find(|&variable| *program[variable].name == names.cutoff)?;
        let (count, value) = (&written[names.variable], model.data(variable)?.as_int());
        Some(Cutoff {
            count: count.name.to_string(),
            value,
            span: count.span,
            names: names.clone(),
        })
    }

    /// How probable it is against the likeliest value, from the posterior means of a run's columns.
    pub fn weight(&self, means: &[(&str, f64)]) -> f64 {
        means.iter().find(|(name, _)| *name == self.names.at_cutoff).map_or(0.0, |&(_, mean)| mean)
    }

    /// The error where the count has no cut-off, `reason` being why.
    pub fn refusal(&self, reason: &str) -> Diagnostic {
        let message = format!("`{}` needs an upper bound, since {reason}", self.count);
        Diagnostic::error(&CANNOT_REWRITE, self.span, message)
            .with_help("declare one far above any plausible value")
    }

    pub(crate) fn warning(&self) -> Diagnostic {
        let Cutoff { count, value, .. } = self;
        let message =
            format!("the sum over `{count}` ends at {value}, which cuts off its posterior");
        Diagnostic::warning(&BOUND_CUTS_POSTERIOR, self.span, message).with_help(
            "the estimates are biased; declare an upper bound far above any plausible value",
        )
    }
}

/// The program with other constants for its cut-offs.
pub(crate) fn with_cutoffs(program: &Program, cutoffs: &[Cutoff]) -> Arc<Program> {
    let mut changed = program.clone();
    for stmt in changed.blocks.iter_mut().flat_map(|block| &mut block.body) {
        if let StmtKind::Declare(declaration) = &mut stmt.kind
            && let name = &*program[declaration.variable].name
            && let Some(cutoff) = cutoffs.iter().find(|cutoff| cutoff.names.cutoff == name)
            && let Some(initial) = &mut declaration.initial
        {
            initial.kind = ExprKind::Int(cutoff.value);
        }
    }
    Arc::new(changed)
}

impl Loaded {
    /// The same model with other cut-offs, or why there is none. It prints nothing as it loads.
    pub fn with_cutoffs(
        &self,
        model: &Model,
        cutoffs: &[Cutoff],
    ) -> Result<Model, Vec<Diagnostic>> {
        let (program, mut found) = (with_cutoffs(model.program(), cutoffs), Vec::new());
        let data: Arc<DataFile> = self.summed_out().map(|it| it.data.clone()).unwrap_or_default();
        let quiet = Settings { print: Arc::new(|_| {}), ..model.settings().clone() };
        let changed = Model::new(program, self.sources.clone(), &data, quiet, &mut found);
        Ok(changed.ok_or(found)?.with_settings(model.settings().clone()))
    }

    pub fn cutoffs(&self, model: &Model) -> Vec<Cutoff> {
        self.summed_out().map_or(Vec::new(), |summed_out| summed_out.cutoffs(model))
    }
}
