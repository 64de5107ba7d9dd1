//! Scoring a model's predictions of observations that it was not fitted to.

use stan_assess::{Fitted, doubts_draws};
use stan_diagnostics::Diagnostic;
use stan_engine::{Gap, Observations};
use stan_posterior::{Fingerprints, Loo, Pointwise};
use stan_program::BlockKind;
use stan_run_options::codes::{HIGH_PARETO_K, POOR_REFITS};

use crate::{Error, Findings, Model, RunOptions, Sample};

#[derive(Clone, Debug)]
pub enum Scheme {
    /// By importance sampling, and by refitting where its Pareto k is too high, the worst first.
    LeaveOneOut { most_refits: usize },
    /// One refit for each fold. Models that are compared need the same seed.
    Folds {
        count: usize,
        /// Rows of the observed variables with one key are left out together.
        groups: Option<Vec<i32>>,
        seed: u64,
    },
}

pub struct Validation {
    /// An observation that was refitted has a Pareto k of 0.
    pub loo: Loo,
    pub refits: usize,
    /// Of the observed variables.
    pub fingerprints: Fingerprints,
    pub findings: Findings,
}

impl Model {
    /// The values of an `array[N] int` of the data or transformed data, as [`Scheme::Folds`] takes them.
    pub fn groups(&self, name: &str) -> Option<Vec<i32>> {
        let (engine, program) = (&self.0.engine, self.0.engine.program());
        let blocks = [BlockKind::Data, BlockKind::TransformedData].into_iter();
        let mut declarations = blocks.flat_map(|block| program.declarations(block));
        let declaration = declarations.find(|it| &*program[it.variable].name == name)?;
        stan_assess::integers(engine, declaration.variable)
    }

    /// Fits the model with its own options, saving nothing, and scores it. `progress` is told the
    /// number of each refit as it starts, and how many there are.
    pub fn cross_validate(
        &self,
        scheme: &Scheme,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Validation, Error> {
        let options = RunOptions { save: None, output_dir: None, ..self.0.loaded.run.clone() };
        let Sample { fit, mut findings } = self.sample_whole(&self.0.engine, &options)?;
        self.with_fitted(&fit.draws, |fitted| {
            let observations = fitted.observations;
            let derived = stan_assess::leave_one_out(fitted).map_err(|stop| self.stopped(stop))?;
            let gaps = observations.gaps().iter().map(Gap::diagnostic);
            let (mut loo, can_refit) = match (fit.summary.loo.clone(), derived) {
                (Some(own), Some(derived)) if are_alike(&own, &derived, scheme) => (derived, true),
                (Some(own), _) => (own, false),
                (None, Some(derived)) => {
                    findings.diagnostics.extend(self.findings(gaps.collect()).diagnostics);
                    (derived, true)
                }
                (None, None) => {
                    let reasons: String = gaps.map(|gap| format!("{}; ", gap.message)).collect();
                    return Err(self.refusal(&format!(
                        "{reasons}it has no observations with a finite log likelihood of their own; \
                         compute them as `log_lik` in generated quantities"
                    )));
                }
            };
            let (mut refits, mut found) = (0, Vec::new());
            if can_refit {
                // Models may declare their variables in any order, and are compared term by term.
                let variable = |it: &Pointwise| observations.all()[it.column].variable;
                if fit.summary.loo.is_none() || matches!(scheme, Scheme::Folds { .. }) {
                    loo.pointwise.sort_by_key(|it| &observations.variables()[variable(it)].name);
                }
                let folds = self.folds(observations, &loo, scheme)?;
                found.extend(self.refit(fitted, &options, &folds, &mut loo.pointwise, progress)?);
                let finite = Loo::of(loo.pointwise, fitted.points.len());
                loo = finite.ok_or_else(|| self.refusal("a refit makes an observation impossible"))?;
                findings.diagnostics.retain(|found| found.code != &HIGH_PARETO_K);
                found.extend(unreliable(fitted, &loo));
                refits = folds.len();
            } else if matches!(scheme, Scheme::Folds { .. }) {
                return Err(self.refusal(
                    "its `log_lik` differs from the likelihood in `model`, so no fold can be left out",
                ));
            }
            findings.diagnostics.extend(self.findings(found).diagnostics);
            let fingerprints = match can_refit {
                true => stan_fit::fingerprints(fitted.model, observations.variables().iter().map(|it| it.variable)),
                false => stan_fit::observations(fitted.model),
            };
            Ok(Validation { loo, refits, fingerprints, findings })
        })
    }

    /// An interrupted run is an error, since a score must not rest on a part of the draws.
    fn sample_whole(
        &self,
        model: &stan_engine::Model,
        options: &RunOptions,
    ) -> Result<Sample, Error> {
        let sample = self.sample_from(model, options, &[], &mut |_| {})?;
        match sample.findings.diagnostics.iter().any(Diagnostic::is_error) {
            true => Err(Error::Model(sample.findings)),
            false => Ok(sample),
        }
    }

    fn refusal(&self, reason: &str) -> Error {
        Error::Call(format!("{} cannot be compared: {reason}", self.path().display()))
    }

    /// What each refit leaves out, as positions in `loo.pointwise`.
    fn folds(
        &self,
        observations: &Observations,
        loo: &Loo,
        scheme: &Scheme,
    ) -> Result<Vec<Vec<usize>>, Error> {
        let points = &loo.pointwise;
        let (count, groups, seed) = match scheme {
            Scheme::Folds { count, groups, seed } => (*count, groups, *seed),
            Scheme::LeaveOneOut { most_refits } => {
                let is_high = |&it: &usize| points[it].pareto_k > loo.reliable_k;
                let mut high: Vec<usize> = (0..points.len()).filter(is_high).collect();
                high.sort_by(|&a, &b| points[b].pareto_k.total_cmp(&points[a].pareto_k));
                return Ok(high.into_iter().take(*most_refits).map(|it| vec![it]).collect());
            }
        };
        let key = |(position, point): (i32, &Pointwise)| {
            let Some(groups) = groups else { return Ok(position) };
            let observation = &observations.all()[point.column];
            let observed = &observations.variables()[observation.variable];
            match (observed.sizes.first(), observation.indices.first()) {
                (Some(&rows), Some(row)) if rows == groups.len() => Ok(groups[row - 1]),
                _ => Err(self.refusal(&format!(
                    "the groups are of {} rows, which are not those of the observations of `{}`",
                    groups.len(),
                    observed.name
                ))),
            }
        };
        let keys: Vec<i32> = (0..).zip(points).map(key).collect::<Result<_, _>>()?;
        let folds = stan_assess::folds(&keys, count, seed);
        match folds.len() {
            0 | 1 => Err(self.refusal("its observations make only one fold")),
            _ => Ok(folds),
        }
    }

    /// Scores each fold by a fit without it, and warns where the sampler had trouble.
    fn refit(
        &self,
        Fitted { observations, labels, .. }: Fitted,
        options: &RunOptions,
        folds: &[Vec<usize>],
        pointwise: &mut [Pointwise],
        progress: &dyn Fn(usize, usize),
    ) -> Result<Option<Diagnostic>, Error> {
        let mut troubles = Vec::new();
        for (number, fold) in (1..).zip(folds) {
            progress(number, folds.len());
            let left_out: Vec<usize> = fold.iter().map(|&it| pointwise[it].column).collect();
            let Sample { fit, findings } =
                self.sample_whole(&observations.without(&left_out), options)?;
            let scores =
                stan_assess::held_out(observations, &left_out, &self.points(&fit.draws)?.concat());
            for (&position, elpd) in fold.iter().zip(scores.map_err(|stop| self.stopped(stop))?) {
                pointwise[position] = Pointwise { elpd, pareto_k: 0.0, ..pointwise[position] };
            }
            troubles.extend(
                findings.diagnostics.into_iter().find(doubts_draws).map(|it| (left_out[0], it)),
            );
        }
        Ok(troubles.first().map(|(observation, first)| {
            let message = format!(
                "the sampler warned in {} of {} refits; in the one without `{}`: {}",
                troubles.len(),
                folds.len(),
                stan_assess::observation_name(observations, *observation, labels),
                first.message
            );
            Diagnostic {
                help: first.help.clone(),
                ..Diagnostic::warning(&POOR_REFITS, first.span, message)
            }
        }))
    }
}

/// Whether a program's own `log_lik` holds the terms of its model. Folds do not need their order.
fn are_alike(own: &Loo, derived: &Loo, scheme: &Scheme) -> bool {
    let [own, derived] = [own, derived].map(|loo| {
        let mut terms: Vec<f64> = loo.pointwise.iter().map(|point| point.fitted).collect();
        if matches!(scheme, Scheme::Folds { .. }) {
            terms.sort_by(f64::total_cmp);
        }
        terms
    });
    own.len() == derived.len() && own.iter().zip(derived).all(|(a, b)| (a - b).abs() < 1e-6)
}

fn unreliable(Fitted { observations, .. }: Fitted, loo: &Loo) -> Option<Diagnostic> {
    let statement = observations.all()[loo.unreliable().next()?.column].statement;
    let message = format!(
        "the leave-one-out estimate is still unreliable for {} of {} observations",
        loo.unreliable().count(),
        loo.pointwise.len()
    );
    let help = "allow more refits with `--max-refits`, or use `--folds 10`";
    Some(Diagnostic::warning(&HIGH_PARETO_K, statement, message).with_help(help))
}
