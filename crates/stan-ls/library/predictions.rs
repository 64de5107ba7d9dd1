//! Generated quantities, log likelihoods and replicates for the draws of an earlier fit.

use rand::SeedableRng;
use stan_diagnostics::Diagnostic;
use stan_engine::{Gap, Lack, Observations, Predictor, Rng, Stop, Wanted, Worker, in_parallel};
use stan_posterior::Fingerprints;
use stan_program::BlockKind;

use crate::stack::{Deep, DeepStack};
use crate::{Error, Findings, Model};

/// Streams of random numbers start here, past those that the chains of a run with this seed took.
const FIRST_STREAM: u64 = 1 << 48;

/// A table with a row for each draw: the generated quantities, and `y_log_lik` and `y_rep` for each
/// observed variable `y` unless the program has its own.
pub struct Predictions<'a> {
    model: &'a Model,
    parts: Deep<Parts>,
    names: Vec<String>,
    /// The columns of a draw, the observations and the elements that are in the table.
    generated: Vec<usize>,
    likelihoods: Vec<usize>,
    replicates: Vec<usize>,
    warnings: Vec<Diagnostic>,
}

struct Parts {
    compiled: stan_engine::Model,
    observations: Observations,
}

fn column_name(variable: &str, indices: &[usize]) -> String {
    let list = Vec::from_iter(indices.iter().map(usize::to_string)).join(",");
    if list.is_empty() { variable.to_owned() } else { format!("{variable}[{list}]") }
}

impl Model {
    /// `point` is that of one of the draws.
    pub fn predictions(&self, point: Option<&[f64]>) -> Result<Predictions<'_>, Error> {
        let observations = self.observations(point)?;
        let engine = &self.0.engine;
        let parts =
            Parts { compiled: engine.with_settings(engine.settings().clone()), observations };
        DeepStack::new()?.run(|| Ok(Predictions::new(self, parts, point)))
    }
}

impl<'a> Predictions<'a> {
    fn new(model: &'a Model, mut parts: Parts, point: Option<&[f64]>) -> Predictions<'a> {
        let Parts { compiled, observations } = &mut parts;
        let (columns, mut names) = (compiled.columns(), Vec::new());
        let meaningless = compiled.columns_from_placeholders();
        let own =
            |name: &str| compiled.columns_of(name).filter(|range| !meaningless.contains(range));
        let mut is_kept =
            Vec::from_iter(columns.iter().map(|it| it.block == BlockKind::GeneratedQuantities));
        observations.own_log_lik().into_iter().for_each(|range| is_kept[range].fill(true));
        meaningless.iter().for_each(|range| is_kept[range.clone()].fill(false));

        let (mut likelihoods, mut replicates) = (Vec::new(), Vec::new());
        let (mut replicate_names, mut gaps) = (Vec::new(), observations.gaps().to_vec());
        for (position, observed) in observations.variables().iter().enumerate() {
            let all = observations.all();
            let mut members =
                Vec::from_iter((0..all.len()).filter(|&each| all[each].variable == position));
            members.sort_by(|&a, &b| all[a].indices.iter().rev().cmp(all[b].indices.iter().rev()));
            let name = format!("{}_log_lik", observed.name);
            match own(&name) {
                Some(range) => is_kept[range].fill(true),
                None => {
                    for &each in
                        members.iter().filter(|&&each| observations.has_log_likelihood(each))
                    {
                        names.push(column_name(&name, &all[each].indices));
                        likelihoods.push(each);
                    }
                }
            }
            let name = format!("{}_rep", observed.name);
            if let Some(range) = own(&name) {
                is_kept[range].fill(true);
                continue;
            }
            let is_about =
                |gap: &&Gap| members.iter().any(|&each| all[each].statement == gap.statement);
            gaps.extend(observations.replicate_gaps().iter().filter(is_about).cloned());
            let holds_elements =
                |each: &usize| all[*each].elements.iter().any(|it| observed.elements.contains(it));
            if (0..all.len()).filter(holds_elements).any(|each| observations.has_replicate(each)) {
                for element in observed.in_column_order() {
                    replicate_names.push(column_name(&name, &observed.indices(element)));
                    replicates.push(element);
                }
            }
        }
        if own("log_lik").is_some() {
            gaps.retain(|gap| gap.lacks != Lack::LogLikelihood);
        }
        let generated = Vec::from_iter((0..columns.len()).filter(|&column| is_kept[column]));
        let generated_names = generated.iter().map(|&column| columns[column].name.clone());
        let names = generated_names.chain(names).chain(replicate_names).collect();
        if !generated.is_empty() {
            compiled.accelerate(point);
        }
        let warnings = gaps.iter().map(Gap::diagnostic).collect();
        Predictions {
            model,
            parts: Deep::new(parts),
            names,
            generated,
            likelihoods,
            replicates,
            warnings,
        }
    }

    /// Warns of statistics such as `mean(x)` that have changed since the fit to these data. Where
    /// they are not known, data without an outcome are taken to be new.
    pub fn compare_with_fitted(&mut self, fitted: &Fingerprints) -> Result<(), Error> {
        let engine = &self.model.0.engine;
        let lacks_outcome = self.observations().variables().iter().any(|it| it.is_absent);
        let has_changed = |variable| match fitted.is_empty() {
            true => lacks_outcome,
            false => stan_fit::fingerprints(engine, [variable]).is_disjoint(fitted),
        };
        self.warnings.extend(DeepStack::new()?.run(|| engine.recomputed_statistics(has_changed)));
        Ok(())
    }

    /// Such as `y_rep[1,2]`.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn observations(&self) -> &Observations {
        &self.parts.observations
    }

    /// What cannot be given, and where generated quantities have failed so far.
    pub fn warnings(&self) -> Findings {
        self.model.findings(self.warnings.clone())
    }

    /// A row for each point, on all cores. The seed and a draw's number, which `first_draw` gives
    /// for the first point, decide its random numbers.
    pub fn rows(
        &mut self,
        points: &[Vec<f64>],
        seed: u64,
        first_draw: u64,
    ) -> Result<Vec<Vec<f64>>, Error> {
        points.iter().try_for_each(|point| self.model.require_point(point))?;
        let Parts { compiled, observations } = &*self.parts;
        let simulates = observations.needs_simulation();
        let start = || (compiled.worker(), observations.worker());
        let row = |(worker, predictor): &mut (Worker<'_>, Predictor<'_>), draw: usize| {
            let mut rng = Rng::seed_from_u64(seed);
            rng.set_stream(FIRST_STREAM + first_draw + draw as u64);
            let mut row = self.generate(worker, &points[draw], &mut rng)?;
            let has_failed = row.iter().any(|x| x.is_nan());
            self.derive(predictor, &points[draw], simulates, &mut rng, &mut row)?;
            Ok((row, if has_failed { worker.failures() } else { Vec::new() }))
        };
        let rows = DeepStack::new()?.run(|| in_parallel(points.len(), start, row));
        let (rows, failures): (Vec<_>, Vec<_>) =
            rows.map_err(|stop| self.model.stopped(stop))?.into_iter().unzip();
        for (failure, _) in failures.into_iter().flatten() {
            if self.warnings.iter().all(|known| known.span != failure.span) {
                self.warnings
                    .push(failure.with_help("where generated quantities fail, they are NaN"));
            }
        }
        Ok(rows)
    }

    fn generate(
        &self,
        worker: &mut Worker<'_>,
        point: &[f64],
        rng: &mut Rng,
    ) -> Result<Vec<f64>, Stop> {
        if self.generated.is_empty() {
            return Ok(Vec::new());
        }
        let mut draw = vec![0.0; self.parts.compiled.column_count()];
        worker.values(point, rng, &mut draw)?;
        Ok(self.generated.iter().map(|&column| draw[column]).collect())
    }

    fn derive(
        &self,
        predictor: &mut Predictor<'_>,
        point: &[f64],
        simulates: bool,
        rng: &mut Rng,
        row: &mut Vec<f64>,
    ) -> Result<(), Stop> {
        if self.likelihoods.is_empty() && self.replicates.is_empty() {
            return Ok(());
        }
        let wants_replicates = !self.replicates.is_empty();
        let simulated =
            (simulates && wants_replicates).then(|| predictor.simulate(point, rng)).transpose()?;
        let wanted =
            if wants_replicates && !simulates { Wanted::TermsAndReplicates } else { Wanted::Terms };
        let prediction = predictor.predict(point, wanted, rng)?;
        row.extend(self.likelihoods.iter().map(|&each| prediction.log_likelihoods[each]));
        let replicates = simulated.as_ref().unwrap_or(&prediction.replicates);
        row.extend(self.replicates.iter().map(|&element| replicates[element]));
        Ok(())
    }
}
