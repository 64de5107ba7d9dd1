//! Likelihoods that are written as formulas, in which no density names the outcome.

use stan_autodiff::{Fault, FaultKind};
use stan_diagnostics::Span;
use stan_program::{Type, VariableId};

use super::gaps::{Gap, Lack};
use super::outcomes::series_behind;
use super::{Observations, Surveyor};

/// Each one that is tried costs a survey.
const MOST_CANDIDATES: usize = 8;

impl Surveyor<'_> {
    /// The statements that belong to no density and no observation, with the data that they read.
    fn formulas(&self, found: &Observations) -> Vec<(Span, Vec<VariableId>)> {
        let formulas = found.priors().iter().filter(|prior| !prior.is_density);
        let unassigned = found.layout.doubts.iter().map(|(statement, _)| *statement);
        let statements = formulas.map(|formula| formula.statement).chain(unassigned);
        let with_series =
            statements.map(|statement| (statement, series_behind(&self.flow, statement)));
        with_series.filter(|(_, series)| !series.is_empty()).collect()
    }

    /// Data that a formula reads are its outcome if it gives them probabilities that add up to 1,
    /// or if the program has nothing else that could be one.
    pub(super) fn with_formulas(&self, mut found: Observations) -> Result<Observations, Fault> {
        let observed =
            |found: &Observations| Vec::from_iter(found.variables().iter().map(|it| it.variable));
        let mut candidates = Vec::from_iter(self.formulas(&found).into_iter().flat_map(|it| it.1));
        candidates.retain(|each| !observed(&found).contains(each));
        candidates.sort_unstable();
        candidates.dedup();
        // Integers are the likelier outcomes, and the quicker to try.
        candidates
            .sort_by_key(|&each| *self.model.program()[each].ty.without_arrays().1 != Type::Int);
        let is_sole = candidates.len() == 1 && found.all().is_empty();
        for candidate in candidates.into_iter().take(MOST_CANDIDATES) {
            if self.formulas(&found).is_empty() {
                break;
            }
            let tried = match self.survey([observed(&found), vec![candidate]].concat()) {
                Err(fault) if fault.kind == FaultKind::Interrupted => return Err(fault),
                Err(_) => continue,
                Ok(tried) => tried,
            };
            let is_own =
                |each: &usize| tried.variables()[tried.all()[*each].variable].variable == candidate;
            let own = Vec::from_iter((0..tried.all().len()).filter(is_own));
            let leaves_nothing = tried.layout.doubts.is_empty()
                && tried.priors().iter().all(|prior| prior.is_density);
            if !own.is_empty()
                && tried.all().len() - own.len() == found.all().len()
                && (is_sole && leaves_nothing || own.iter().all(|&each| tried.has_replicate(each)))
            {
                found = tried;
            }
        }
        for (statement, series) in self.formulas(&found) {
            if found.gaps.iter().all(|gap| gap.statement != statement) {
                let name = &self.model.program()[series[0]].name;
                let reason = format!(
                    "this formula reads data such as `{name}`, but is no distribution of any, so it counts as a prior"
                );
                found.gaps.push(Gap::new(statement, Lack::LogLikelihood, reason));
            }
        }
        Ok(found)
    }
}
