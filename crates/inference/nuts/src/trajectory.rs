//! One transition of multinomial NUTS, without recursion, allocation or copies of states.
//!
//! Momenta are whitened. A leaf's number in binary says which subtrees it completes, and so in which
//! row its momentum must wait. Positions take turns in a few slots, and choosing one moves an index.

use std::hint::select_unpredictable;

use pulp::{Arch, Simd, WithSimd};
use rand::{Rng, RngExt};
use stan_density::{Density, Random, Stopped};

use crate::metric::Metric;
use crate::passes::{
    GRADIENT, Leaf, POSITION, Passes, SLOT_ROWS, SLOTS, SPARE_SLOTS, Subtree, TOTAL,
};
use crate::rows::{LINE, Rows};
use crate::split::{Retaken, Splitter, WHOLE_TOLERANCE};

/// An energy error beyond this is a divergence, as in Stan.
const DIVERGENCE: f64 = 1000.0;
/// Weights are not logarithms, so their sum must not overflow.
const LARGEST_LOG_WEIGHT: f64 = 600.0;
/// Bounds the time of a transition: a tree whose split steps have more parts than this is treated
/// as one that has turned.
const MOST_PARTS: u32 = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Transition {
    pub log_density: f64,
    pub acceptance: f64,
    pub depth: u32,
    /// Gradients, those of split steps included.
    pub steps: u32,
    pub divergent: bool,
    pub energy: f64,
    /// The most that the energy rose, in whole steps too where they were then split.
    pub energy_error: f64,
    /// The most times that a step was halved.
    pub halvings: u32,
}

impl Transition {
    /// Stan's columns from `stepsize__` to `energy__`.
    pub fn dynamics(&self, step_size: f64) -> [f64; 5] {
        let Transition { depth, steps, divergent, energy, halvings, .. } = *self;
        let smallest_step = step_size / f64::from(1 << halvings);
        [smallest_step, depth.into(), steps.into(), divergent.into(), energy]
    }
}

pub struct Trajectory {
    pub arch: Arch,
    /// Whether a step is split where the density is too sharp for it.
    pub splits: bool,
    points: Rows,
    momenta: Rows,
    /// The momentum in each slot, for a caller who asks for that of the draws.
    kept_momenta: Option<Rows>,
    metric: Metric,
    /// The slot of the chain's state.
    current: usize,
    log_density: f64,
    force_is_stale: bool,
}

impl Trajectory {
    pub fn new(dimension: usize, max_depth: u32) -> Trajectory {
        Trajectory {
            arch: Arch::new(),
            splits: false,
            points: Rows::zeros((SLOTS + SPARE_SLOTS) * SLOT_ROWS, dimension),
            momenta: Rows::zeros(4 + 3 * max_depth as usize, dimension),
            kept_momenta: None,
            metric: Metric::diagonal(&vec![1.0; dimension]),
            current: 0,
            log_density: f64::NAN,
            force_is_stale: true,
        }
    }

    pub fn position(&self) -> &[f64] {
        self.points.row(self.current * SLOT_ROWS + POSITION)
    }

    pub fn gradient(&self) -> &[f64] {
        self.points.row(self.current * SLOT_ROWS + GRADIENT)
    }

    pub fn keep_momenta(&mut self) {
        self.kept_momenta = Some(Rows::zeros(SLOTS, self.points.width()));
    }

    pub fn momentum(&self) -> Option<Vec<f64>> {
        let mut momentum = self.kept_momenta.as_ref()?.row(self.current).to_vec();
        self.metric.unwhiten_gradient(&mut momentum);
        Some(momentum)
    }

    pub fn metric(&self) -> &Metric {
        &self.metric
    }

    pub fn set_metric(&mut self, metric: Metric) {
        self.metric = metric;
        self.force_is_stale = true;
    }

    pub fn move_to(&mut self, position: &[f64], gradient: &[f64], log_density: f64) {
        self.points.row_mut(self.current * SLOT_ROWS + POSITION).copy_from_slice(position);
        self.points.row_mut(self.current * SLOT_ROWS + GRADIENT).copy_from_slice(gradient);
        self.log_density = log_density;
        self.force_is_stale = true;
    }

    pub fn advance(
        &mut self,
        density: &mut dyn Density,
        random: &mut Random,
        step_size: f64,
        max_depth: u32,
    ) -> Result<Transition, Stopped> {
        self.arch.dispatch(Advance { trajectory: self, density, random, step_size, max_depth })
    }
}

struct Advance<'a> {
    trajectory: &'a mut Trajectory,
    density: &'a mut dyn Density,
    random: &'a mut Random,
    step_size: f64,
    max_depth: u32,
}

impl WithSimd for Advance<'_> {
    type Output = Result<Transition, Stopped>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Self::Output {
        // A length known at compile time removes the loops from the smallest models.
        match self.trajectory.points.stride() {
            LINE => self.grow(simd, LINE / S::F64_LANES),
            stride => self.grow(simd, stride / S::F64_LANES),
        }
    }
}

impl Advance<'_> {
    #[inline(always)]
    fn grow<S: Simd>(self, simd: S, length: usize) -> Result<Transition, Stopped> {
        let Advance { trajectory, density, random, step_size, max_depth } = self;
        let dimension = trajectory.points.width();
        let mut passes = Passes {
            simd,
            length,
            dimension,
            metric: &trajectory.metric,
            scale: &trajectory.metric.scale.vectors::<S>()[..length],
            points: trajectory.points.vectors_mut::<S>(),
            momenta: trajectory.momenta.vectors_mut::<S>(),
        };
        let mut chosen = trajectory.current;
        if std::mem::take(&mut trajectory.force_is_stale) {
            passes.whiten_gradient(chosen);
        }
        let initial_energy = passes.draw_momentum(random) - trajectory.log_density;
        let mut kept_momenta = trajectory.kept_momenta.as_mut();
        if let Some(kept) = &mut kept_momenta {
            kept.row_mut(chosen).copy_from_slice(passes.momentum(0));
        }

        let mut log_densities = [trajectory.log_density; SLOTS];
        let mut energies = [initial_energy; SLOTS];
        let mut ends = [chosen; 2];
        let (mut total_weight, mut leaves) = (1.0, 0);
        // Of split steps, which are counted apart from the leaves.
        let (mut total_parts, mut split_steps) = (0, 0);
        let mut result = Transition::default();
        let directions = random.next_u64();
        'doubling: while result.depth < max_depth && total_parts <= MOST_PARTS {
            let side = (directions >> result.depth & 1) as usize;
            let step = [-step_size, step_size][side];
            let (mut momentum, mut candidate, mut weight, mut parts) = (side, chosen, 0.0, 0);
            for leaf in 0..1u32 << result.depth {
                let taken: u32 = 1 << ends[0] | 1 << ends[1] | 1 << chosen | 1 << candidate;
                let slot = taken.trailing_ones() as usize;
                let level = leaf.trailing_ones();
                let completed = Subtree::at(leaf & (leaf + 1), level);
                let from = Leaf {
                    place: (ends[side], momentum),
                    log_density: log_densities[ends[side]],
                    energy: energies[ends[side]],
                };
                let mut end = passes.leapfrog(density, step, from.place, (slot, completed.last))?;
                (ends[side], momentum) = end.place;
                leaves += 1;
                if trajectory.splits && !((end.energy - from.energy).abs() <= WHOLE_TOLERANCE) {
                    result.energy_error =
                        result.energy_error.max((end.energy - initial_energy).min(DIVERGENCE));
                    let splitter =
                        Splitter { passes: passes.reborrow(), density, steps: &mut split_steps };
                    let (retaken, halvings) = splitter.retake(step, from, end.place)?;
                    result.halvings = result.halvings.max(halvings);
                    total_parts += 1 << halvings;
                    // The step to a subtree's first leaf lies outside it.
                    parts += u32::from(leaf > 0) << halvings;
                    match retaken {
                        Retaken::Rejected => end.energy = f64::INFINITY,
                        Retaken::Reached(split) if parts <= MOST_PARTS => end = split,
                        _ => break 'doubling,
                    }
                }
                let Leaf { log_density, energy, .. } = end;

                let error = energy - initial_energy;
                if !(error <= DIVERGENCE && error > f64::NEG_INFINITY) {
                    (result.divergent, result.energy_error) = (true, DIVERGENCE);
                    break 'doubling;
                }
                let leaf_weight = (-error).min(LARGEST_LOG_WEIGHT).exp();
                weight += leaf_weight;
                result.acceptance += leaf_weight.min(1.0);
                result.energy_error = result.energy_error.max(error);
                (log_densities[slot], energies[slot]) = (log_density, energy);
                if let Some(kept) = &mut kept_momenta {
                    kept.row_mut(slot).copy_from_slice(passes.momentum(momentum));
                }
                let is_better = random.random::<f64>() * weight < leaf_weight;
                candidate = select_unpredictable(is_better, slot, candidate);

                if level > 0 && passes.completed_subtrees_turn(leaf, level, completed) {
                    break 'doubling;
                }
            }
            let is_better = random.random::<f64>() * total_weight < weight;
            chosen = select_unpredictable(is_better, candidate, chosen);
            total_weight += weight;

            let old = Subtree { first: 1 - side, last: side, sum: TOTAL };
            let new = Subtree::at(0, result.depth);
            result.depth += 1;
            if passes.joined_turns(old, new, TOTAL) {
                break;
            }
            passes.copy_momentum(new.last, side);
        }
        (trajectory.current, trajectory.log_density) = (chosen, log_densities[chosen]);
        result.acceptance /= f64::from(leaves);
        result.steps = leaves + split_steps;
        Ok(Transition { log_density: log_densities[chosen], energy: energies[chosen], ..result })
    }
}
