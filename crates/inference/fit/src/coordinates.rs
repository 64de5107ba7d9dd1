//! Trying standardised coordinates on a posterior that warm-up finds hard.

use std::time::Instant;

use rayon::prelude::*;
use stan_coordinates::{Hierarchy, Layout, Mapped, Mapping};
use stan_density::{Counted, Density, Stopped};
use stan_nuts::{Chain, Pace, pilot_draws};

use crate::chains::{Runner, Setup};
use crate::search::Search;

/// A posterior is easy if an effective draw takes fewer steps than this.
const EASY_STEPS: f64 = 60.0;
/// The same for a pilot, whose metric is still poor.
const HARD_PILOT_STEPS: f64 = 100.0;
/// Coordinates that did not pay are tried again on chains this much slower than their pilots.
const SURPRISE: f64 = 2.0;
/// What an effective draw takes in coordinates that suit the posterior.
const HOPED_STEPS: f64 = 20.0;
/// Coordinates that take more are fitted again.
const SETTLED_STEPS: f64 = 18.0;
/// Each trial is fitted to the draws of the last.
const MOST_TRIALS: usize = 3;
/// Standardised effects leave no funnel to be found later, so the first change may seem this much slower.
const ALLOWANCE: f64 = 1.3;
/// A second trial follows any gain above the first of these, and a third one above the second.
const HOPELESS_GAIN: f64 = 0.2;
const CLEAR_GAIN: f64 = 1.5;

/// Lends the density in the coordinates that the chains move in.
pub fn in_coordinates<T>(
    mapping: &mut Option<Mapping>,
    density: &mut dyn Density,
    work: impl FnOnce(&mut dyn Density) -> T,
) -> T {
    match mapping {
        Some(mapping) => work(&mut Mapped { density, mapping }),
        None => work(density),
    }
}

/// A chain's position in the model's own coordinates, and the log determinant of the way there.
pub fn own_position<'a>(mapping: &'a mut Option<Mapping>, position: &'a [f64]) -> (&'a [f64], f64) {
    mapping.as_mut().map_or((position, 0.0), |mapping| mapping.leave(position))
}

/// Gives chains that have paused after their pilots the coordinates in which they move fastest, and
/// finishes their warm-up. A pilot can miss a funnel, so chains that then prove slow choose again.
pub fn choose(
    setup: &Setup,
    runners: &mut [Runner],
    warm_up: impl Fn(&mut [Runner]),
) -> Result<(), Stopped> {
    let pace = |runners: &[Runner]| Pace::of(&chains(runners), setup.model.gradient_cost());
    let pilot = pace(runners);
    let is_hard = pilot.steps > HARD_PILOT_STEPS;
    if is_hard {
        try_coordinates(setup, runners, pilot)?;
    }
    warm_up(runners);
    if setup.halt.is_set() || runners[0].mapping.is_some() {
        return Ok(());
    }
    let later = pace(runners);
    if later.steps > EASY_STEPS && (!is_hard || later.time() > SURPRISE * pilot.time()) {
        try_coordinates(setup, runners, later)?;
        if runners[0].mapping.is_some() {
            warm_up(runners);
        }
    }
    Ok(())
}

/// Chains that take over are paused after their own pilots.
fn try_coordinates(setup: &Setup, runners: &mut [Runner], mut pace: Pace) -> Result<(), Stopped> {
    let (mut layout, mut draws) = (None, positions(&chains(runners), None));
    for trial in 0..MOST_TRIALS {
        let started = Instant::now();
        let Some(mapping) = fit(setup, &mut runners[0], &draws, pace, &mut layout)? else { break };
        let seconds = started.elapsed().as_secs_f64();
        let attempts = runners.par_iter_mut().with_max_len(1);
        let successors = attempts.map(|runner| runner.try_out(&mapping, seconds));
        let successors: Option<Vec<Chain>> = successors.collect::<Result<_, Stopped>>()?;
        let Some(successors) = successors else { break };
        let tried: Vec<&Chain> = successors.iter().collect();
        let new_pace =
            Pace::of(&tried, setup.model.gradient_cost() + mapping.coordinates().nanoseconds());
        let gain = pace.time() / new_pace.time();
        draws = positions(&tried, Some(mapping.clone()));
        let allowance = if runners[0].mapping.is_none() { ALLOWANCE } else { 1.0 };
        if gain * allowance > 1.0 {
            for (runner, successor) in runners.iter_mut().zip(successors) {
                (runner.chain, runner.mapping) = (Some(successor), Some(mapping.clone()));
            }
            pace = new_pace;
        }
        let is_promising = gain > if trial == 0 { HOPELESS_GAIN } else { CLEAR_GAIN };
        if new_pace.steps < SETTLED_STEPS || !is_promising {
            break;
        }
    }
    Ok(())
}

/// Replaces chains that have other coordinates by their like in the model's own, and returns them.
/// The search for modes goes far from where the coordinates were fitted, and they would mislead it.
pub fn set_aside(runners: &mut [Runner]) -> Result<Vec<(Chain, Mapping)>, Stopped> {
    let replace = |runner: &mut Runner| {
        let (mut mapping, chain) = (runner.mapping.take()?, runner.chain.as_mut()?);
        let mut convert = |position: &mut [f64]| mapping.restore(position);
        let converted = chain.converted(&mut Search::new(&mut runner.target), &mut convert);
        Some(converted.map(|converted| (std::mem::replace(chain, converted), mapping)))
    };
    runners.par_iter_mut().with_max_len(1).filter_map(replace).collect()
}

/// Undoes [`set_aside`].
pub fn take_up(runners: &mut [Runner], aside: Vec<(Chain, Mapping)>) {
    for (runner, (mut chain, mapping)) in runners.iter_mut().zip(aside) {
        let searched = runner.chain.as_ref().map_or(0, Chain::gradient_evaluations);
        chain.add_gradients(searched - chain.gradient_evaluations());
        (runner.chain, runner.mapping) = (Some(chain), Some(mapping));
    }
}

fn chains<'a>(runners: &'a [Runner]) -> Vec<&'a Chain> {
    runners.iter().filter_map(|runner| runner.chain.as_ref()).collect()
}

/// The recent draws, in the model's own coordinates.
fn positions(chains: &[&Chain], mut mapping: Option<Mapping>) -> Vec<Vec<f64>> {
    let draws = pilot_draws(chains);
    draws.into_iter().map(|position| own_position(&mut mapping, position).0.to_vec()).collect()
}

/// `None` where the program has no effects that it could pay to standardise.
fn fit(
    setup: &Setup,
    first: &mut Runner,
    draws: &[Vec<f64>],
    pace: Pace,
    layout: &mut Option<Layout>,
) -> Result<Option<Mapping>, Stopped> {
    let mut gradients = 0;
    let mut search = Search::new(&mut first.target);
    let density = &mut Counted { density: &mut search, gradients: &mut gradients };
    if layout.is_none()
        && let Some(graph) = draws.last().and_then(|it| setup.model.prior_graph(it))
    {
        let nanoseconds = pace.time() / HOPED_STEPS - setup.model.gradient_cost();
        *layout = Layout::find(Hierarchy::new(graph), density, draws, nanoseconds)?;
    }
    let mapping = layout.as_ref().map(|layout| layout.fit(density, draws)).transpose()?;
    first.chain.iter_mut().for_each(|chain| chain.add_gradients(gradients));
    Ok(mapping)
}

impl Runner<'_> {
    /// `seconds` have gone into fitting the coordinates.
    fn try_out(&mut self, mapping: &Mapping, seconds: f64) -> Result<Option<Chain>, Stopped> {
        let Some(chain) = &mut self.chain else { return Ok(None) };
        let (started, mut entry) = (Instant::now(), mapping.clone());
        if !entry.is_precise_at(own_position(&mut self.mapping, chain.position()).0) {
            return Ok(None);
        }
        let mut convert = |position: &mut [f64]| {
            self.mapping.iter_mut().for_each(|present| present.restore(position));
            entry.enter(position);
        };
        // Poor coordinates may lead where no chain would go, which must not end the run.
        let density = &mut Search::new(&mut self.target);
        let density = &mut Mapped { density, mapping: &mut mapping.clone() };
        let successor = chain.successor(density, &mut convert, mapping.coordinates().scale());
        self.warmup_seconds += seconds + started.elapsed().as_secs_f64();
        successor
    }
}
