//! Log likelihoods and replicates at the draws of a fit.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};

use rand::SeedableRng;
use stan_autodiff::{Fault, Rng};
use stan_diagnostics::Severity;
use stan_distributions::variate::uniform;
use stan_program::STACK_BYTES;

use super::gaps::{Gap, Lack};
use super::layout::Method;
use super::route::Splitter;
use super::search::{Goal, Search};
use super::split::{FIRST_OBSERVATION, UNASSIGNED};
use super::{Observations, failure};
use crate::worker::Stop;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wanted {
    Terms,
    TermsAndReplicates,
}

/// All terms have their constants.
#[derive(Clone, Debug, Default)]
pub struct Prediction {
    /// By observation.
    pub log_likelihoods: Vec<f64>,
    /// By prior statement. They leave out the Jacobian of the constraints.
    pub log_priors: Vec<f64>,
    /// The terms of the likelihood that belong to no observation.
    pub log_unassigned: f64,
    /// By element, and NaN where there is none.
    pub replicates: Vec<f64>,
}

/// One thread's way to predict.
pub struct Predictor<'a> {
    observations: &'a Observations,
    as_observed: Splitter<'a>,
    trials: Option<Splitter<'a>>,
    as_simulated: Splitter<'a>,
    prediction: Prediction,
}

impl Observations {
    pub fn worker(&self) -> Predictor<'_> {
        Predictor {
            observations: self,
            as_observed: self.as_observed.splitter(&self.model, &self.layout),
            trials: None,
            as_simulated: self.as_simulated.splitter(&self.model, &self.layout),
            prediction: Prediction::default(),
        }
    }

    /// Predicts at many points on all cores, and keeps what `each` makes of a point's position and
    /// prediction. Each point has its own stream of the seed, so the threads change nothing.
    pub fn map<T: Send>(
        &self,
        points: &[Vec<f64>],
        wanted: Wanted,
        seed: u64,
        each: impl Fn(usize, &Prediction) -> T + Sync,
    ) -> Result<Vec<T>, Stop> {
        let start = || self.worker();
        in_parallel(points.len(), start, |predictor, position| {
            let mut rng = Rng::seed_from_u64(seed);
            rng.set_stream(position as u64);
            Ok(each(position, predictor.predict(&points[position], wanted, &mut rng)?))
        })
    }

    /// The replicates of these observations, of which those without a generator come in `rounds`.
    fn draw<'r>(
        &self,
        split: &[f64],
        with_generators: impl Iterator<Item = usize>,
        rounds: impl Iterator<Item = &'r Vec<usize>>,
        mut run: impl FnMut(Vec<(usize, Search)>) -> Result<Vec<(usize, Search)>, Fault>,
        rng: &mut Rng,
        replicates: &mut [f64],
    ) -> Result<(), Fault> {
        let (layout, recipes) = (&*self.layout, self.recipes());
        for observation in with_generators {
            let Method::Generator(generator, elements) = &layout.methods[observation] else {
                continue;
            };
            let source =
                &split[recipes.sources[observation]..][..layout.source_length(observation)];
            let (shifts, arguments) = source[2..].split_at(elements.len());
            let mut places = elements.iter().zip(shifts);
            // Arguments that no outcome can be drawn for, such as a mean count of 10^30, leave NaN.
            _ = generator.draw(arguments, [source[0], source[1]], rng, |drawn| {
                places.next().into_iter().for_each(|(&at, shift)| replicates[at] = drawn - shift)
            });
        }
        for round in rounds {
            let searches = round.iter().filter_map(|&each| {
                let Method::Terms { .. } = layout.methods[each] else { return None };
                let extent = recipes.extents[layout.observations[each].variable]?;
                let (truncation, goal) =
                    (&split[recipes.sources[each]..], Goal::Quantile(uniform(rng)));
                Some((each, layout.search(each, extent, truncation, goal)?))
            });
            for (each, search) in run(searches.collect())? {
                let elements = layout.observations[each].elements.iter();
                elements.zip(search.values()).for_each(|(&at, &value)| replicates[at] = value);
            }
        }
        Ok(())
    }
}

/// Does `work` for each position up to `count` on all cores, with a state for each thread. The
/// results are in order, and a failure is that at the first position that has one.
pub fn in_parallel<S, T: Send>(
    count: usize,
    start: impl Fn() -> S + Sync,
    work: impl Fn(&mut S, usize) -> Result<T, Stop> + Sync,
) -> Result<Vec<T>, Stop> {
    let next = AtomicUsize::new(0);
    let share = || {
        let (mut state, mut results) = (start(), Vec::new());
        while let position = next.fetch_add(1, Ordering::Relaxed)
            && position < count
        {
            if results.push_mut((position, work(&mut state, position))).1.is_err() {
                next.fetch_max(count, Ordering::Relaxed);
            }
        }
        results
    };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let mut results = std::thread::scope(|scope| {
        let spawn =
            |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, share);
        let threads = Vec::from_iter((1..cores.min(count)).flat_map(spawn));
        let mut results = share();
        for thread in threads {
            results.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

impl Predictor<'_> {
    /// Each replicate is drawn given the observed values that the program conditions it on. It fails
    /// at an invalid point, and if the terms do not add up to the log density.
    pub fn predict(
        &mut self,
        point: &[f64],
        wanted: Wanted,
        rng: &mut Rng,
    ) -> Result<&Prediction, Stop> {
        let Predictor { observations, as_observed, trials, prediction, .. } = self;
        let (layout, values) = (&*observations.layout, observations.values());
        observations.require_point(point)?;
        as_observed.split_at(point, values).map_err(failure)?;
        let split = &as_observed.split;
        let known = layout.observations.iter().zip(&split[FIRST_OBSERVATION..]);
        prediction.log_likelihoods.clear();
        prediction
            .log_likelihoods
            .extend(known.map(|(it, &x)| if it.is_complete { x } else { f64::NAN }));
        split[layout.first_prior()..layout.first_source()].clone_into(&mut prediction.log_priors);
        prediction.log_unassigned = split[UNASSIGNED];
        prediction.replicates.clear();
        if wanted == Wanted::TermsAndReplicates {
            let recipes = observations.recipes();
            let trials =
                trials.get_or_insert_with(|| recipes.route.splitter(&observations.model, layout));
            let run = |searches| layout.run_searches(trials, point, values, searches, false);
            let (all, replicates) = (0..layout.observations.len(), &mut prediction.replicates);
            replicates.resize(values.len(), f64::NAN);
            observations
                .draw(split, all, recipes.rounds.iter(), run, rng, replicates)
                .map_err(failure)?;
        }
        Ok(prediction)
    }

    /// New values for all elements, each drawn given the new values that it is conditioned on.
    /// Elements without a term keep theirs.
    pub fn simulate(&mut self, point: &[f64], rng: &mut Rng) -> Result<Vec<f64>, Stop> {
        let (observations, layout) = (self.observations, &*self.observations.layout);
        let refuse = |gap: &Gap| {
            let mut error = gap.diagnostic();
            error.severity = Severity::Error;
            Stop::Failed(Box::new(error))
        };
        let generations = observations.generations().map_err(|gap| refuse(&gap))?;
        let mut values = observations.values().to_vec();
        let mut drawn = vec![f64::NAN; values.len()];
        for generation in generations {
            if generations.len() == 1 {
                drawn.clone_from(&self.predict(point, Wanted::TermsAndReplicates, rng)?.replicates);
            } else {
                let splitter = &mut self.as_simulated;
                observations.require_point(point)?;
                splitter.split_at(point, &values).map_err(failure)?;
                let split = splitter.split.clone();
                let run = |searches| layout.run_searches(splitter, point, &values, searches, false);
                let (all, rounds) = (generation.iter().copied(), std::iter::once(generation));
                observations.draw(&split, all, rounds, run, rng, &mut drawn).map_err(failure)?;
            }
            for observation in generation.iter().map(|&each| &layout.observations[each]) {
                if observation.elements.iter().any(|&at| !drawn[at].is_finite()) {
                    let name = &layout.elements.variables[observation.variable].name;
                    let reason =
                        format!("`{name}` cannot be drawn at these values of the parameters");
                    let error = refuse(&Gap::new(observation.statement, Lack::Replicates, reason));
                    return Err(error);
                }
                observation.elements.iter().for_each(|&at| values[at] = drawn[at]);
            }
        }
        Ok(values)
    }
}
