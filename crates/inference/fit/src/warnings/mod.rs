//! Judging a run, in plain words and on the declaration most involved.

mod chance;
mod dynamics;
mod events;
mod funnel;
mod hierarchy;
mod loo;
mod method;
mod mixing;
mod modes;
mod peak;

use std::collections::HashMap;

use stan_diagnostics::{Code, Diagnostic, Span, TextRange, TextSize};
use stan_posterior::{Draws, Method, Row, Summary, variable_of};
use stan_program::{BlockKind, Program};

pub use dynamics::GOOD_E_BFMI;
pub use events::{failures, rejections, restarts, unused_initial_values};
pub use method::approximation;
pub use mixing::{ESS_PER_CHAIN, GOOD_R_HAT, shortfall};
pub use modes::several_modes;
pub use peak::{limit_of, peak};

use crate::codes::FUNNEL;

/// Where a variable is declared, or where its first column is named.
pub struct Place {
    pub span: Span,
    /// A parameter. Saved draws do not say, so there all but `log_lik` count as one.
    pub is_sampled: bool,
}

pub struct Evidence<'a> {
    pub draws: &'a Draws,
    pub summary: &'a Summary,
    pub places: HashMap<&'a str, Place>,
    pub program: Option<&'a Program>,
    pub max_depth: Option<u32>,
    pub acceptance: Option<f64>,
    pub has_rejections: bool,
    pub restarts: Option<Diagnostic>,
    pub modes: Option<Diagnostic>,
}

/// The start of the `model` block, or of the last block where there is none.
pub fn whole_model(program: &Program) -> Span {
    let model = program.blocks.iter().find(|block| block.kind == BlockKind::Model);
    model.or(program.blocks.last()).map_or_else(Span::default, |block| {
        let keyword = TextSize::of(block.kind.name()).min(block.span.range.len());
        Span::new(block.span.file, TextRange::at(block.span.range.start(), keyword))
    })
}

impl Evidence<'_> {
    pub fn warnings(&self) -> Vec<Diagnostic> {
        if self.draws.method == Method::ExactPrior {
            return Vec::new();
        }
        if !self.draws.method.has_chains() {
            return self.unchecked_method().into_iter().chain(self.leave_one_out()).collect();
        }
        let is_sampled = |row: &&Row| self.place(&row.name).is_some_and(|place| place.is_sampled);
        let rows: Vec<&Row> = self.summary.rows.iter().filter(is_sampled).collect();
        // Every other symptom follows from this one, and their advice would mislead.
        let runaways = self.runaways(&rows);
        if !runaways.is_empty() {
            return runaways;
        }
        let divergences = self.divergences(&rows);
        let mixing =
            self.r_hat(&rows, divergences.is_some()).or_else(|| self.effective_size(&rows));
        let is_named = divergences.as_ref().is_some_and(|warning| warning.code == &FUNNEL);
        let funnel = if is_named { None } else { self.entered_funnel(mixing.is_none()) };
        let all = [
            self.modes.clone(),
            divergences,
            funnel,
            self.tree_depth(&rows),
            self.energy(&rows),
            mixing.or_else(|| self.standstill(&rows)),
            self.leave_one_out(),
        ];
        all.into_iter().chain([self.restarts.clone()]).flatten().collect()
    }

    fn place(&self, column: &str) -> Option<&Place> {
        self.places.get(variable_of(column))
    }

    fn warning(&self, code: &'static Code, column: &str, message: String) -> Diagnostic {
        Diagnostic::warning(
            code,
            self.place(column).map_or_else(Span::default, |place| place.span),
            message,
        )
    }
}

/// The item with the highest score that is not NaN.
fn highest<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f64) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item));
    let best = scored.filter(|(score, _)| !score.is_nan()).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, item)| item)
}
