//! Replicates from an observation's own terms, as a function of its value.
//!
//! Each evaluation of the model tries one value of every observation that is still searching.

use std::collections::BTreeSet;

use stan_autodiff::{Fault, FaultKind};

use super::counting::Counting;
use super::layout::{Layout, Method};
use super::quadrature::{Quadrature, Support};
use super::route::Splitter;
use super::split::FIRST_OBSERVATION;

/// The most combinations of values that the elements of one observation may have.
pub(super) const MOST_COMBINATIONS: f64 = 1024.0;
/// Where the declaration gives them no upper bound, the largest observed value is tried as one if
/// it is no more than this.
const MOST_CATEGORIES: f64 = 4.0;
/// The most turns that observations may need because they are conditioned on each other.
const MOST_ROUNDS: usize = 16;
/// The replicates of one draw may take this many evaluations of the model, or else this many of
/// single observations. Beyond both, those of a whole fit would take hours.
const MOST_EVALUATIONS: usize = 200;
const MOST_WORK: usize = 20_000_000;
/// How many times as long the evaluator takes as a plan.
const EVALUATOR_COST: usize = 50;

#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// To see that the probabilities add up to 1.
    Check,
    Quantile(f64),
}

pub(super) enum Progress {
    Going,
    Done,
    Failed,
}

/// Where the values of a variable lie, besides within its declared bounds and its truncations.
#[derive(Clone, Copy)]
pub(super) enum Extent {
    /// `most` ends the elements of a joint observation that have no upper bound.
    Integers {
        least: f64,
        most: f64,
    },
    Reals {
        support: Support,
        spread: f64,
    },
}

pub(super) enum Search {
    Integers(Counting),
    Real(Box<Quadrature>),
}

impl Search {
    pub fn values(&self) -> &[f64] {
        match self {
            Search::Integers(counting) => &counting.values,
            Search::Real(quadrature) => &quadrature.value,
        }
    }

    fn take(&mut self, log_density: f64) -> Progress {
        match self {
            Search::Integers(counting) => counting.take(log_density),
            Search::Real(quadrature) => quadrature.take(log_density),
        }
    }
}

impl Layout {
    /// The extents to try for these observations of one variable, the widest first. A narrower one
    /// is right where the program's formula holds only there.
    pub(super) fn extents(&self, observations: &[usize]) -> Vec<Extent> {
        const INFINITY: f64 = f64::INFINITY;
        let elements = observations.iter().flat_map(|&each| &self.observations[each].elements);
        let mut values = Vec::from_iter(elements.map(|&element| self.elements.values[element]));
        values.sort_by(f64::total_cmp);
        let (least, most) = (values[0], values[values.len() - 1]);
        let observed = &self.elements.variables[self.observations[observations[0]].variable];
        if observed.is_integer {
            let starts = [-INFINITY, 0.0, 1.0].into_iter().filter(|&start| start <= least);
            let most = if most <= MOST_CATEGORIES { most.max(1.0) } else { INFINITY };
            return starts.map(|least| Extent::Integers { least, most }).collect();
        }
        let middle = values[values.len() * 3 / 4] - values[values.len() / 4];
        let spread = [middle, most - least, most.abs()].into_iter().find(|&size| size > 0.0);
        let spread = spread.unwrap_or(1.0);
        let intervals = [[-INFINITY, INFINITY], [0.0, INFINITY], [0.0, 1.0]].into_iter();
        let intervals = intervals.filter(|&[lower, upper]| lower <= least && most <= upper);
        let atoms = [[false, false], [true, false], [false, true], [true, true]];
        // A bound with a probability of its own shows as a value that is repeated, or is round.
        let may_be_atom = |end: f64| {
            observed.is_absent
                || end.fract() == 0.0
                || values.iter().filter(|&&it| it == end).count() > 1
        };
        let is_possible = |support: &Support| {
            [least, most]
                .into_iter()
                .zip(support.atoms)
                .all(|(end, is_atom)| !is_atom || may_be_atom(end))
        };
        let supports = intervals.flat_map(|bounds| atoms.map(|atoms| Support { bounds, atoms }));
        let supports = supports.filter(is_possible);
        supports.map(|support| Extent::Reals { support, spread }).collect()
    }

    /// None where the extent does not fit the observation.
    pub(super) fn search(
        &self,
        observation: usize,
        extent: Extent,
        truncation: &[f64],
        goal: Goal,
    ) -> Option<Search> {
        let (elements, values) = (&self.observations[observation].elements, &self.elements.values);
        let within = |element: usize, [lower, upper]: [f64; 2]| {
            let declared = self.elements.bounds[element];
            [lower.max(declared[0]).max(truncation[0]), upper.min(declared[1]).min(truncation[1])]
        };
        match extent {
            Extent::Integers { least, most } => {
                let ranges = Vec::from_iter(elements.iter().map(|&element| {
                    let [first, last] = within(element, [least, f64::INFINITY]);
                    [
                        first.ceil(),
                        if last.is_infinite() && elements.len() > 1 { most } else { last },
                    ]
                }));
                let combinations: f64 =
                    ranges.iter().map(|[first, last]| last - first + 1.0).product();
                let fits = ranges.iter().all(|range| range[0].is_finite())
                    && (elements.len() == 1 || combinations <= MOST_COMBINATIONS);
                let observed = elements.iter().map(|&element| values[element]).collect();
                fits.then(|| Search::Integers(Counting::new(ranges, observed, goal)))
            }
            Extent::Reals { support: Support { bounds, atoms }, spread } => {
                let support = Support { bounds: within(elements[0], bounds), atoms };
                let fits = (0..2).all(|side| !atoms[side] || support.bounds[side].is_finite());
                let quadrature = || Quadrature::new(support, values[elements[0]], spread, goal);
                fits.then(|| Search::Real(Box::new(quadrature())))
            }
        }
    }

    /// Whether an observation reads one of these elements, other than its own.
    pub(super) fn reads_any(&self, observation: usize, elements: &BTreeSet<usize>) -> bool {
        let mut read = self.reads[observation].ranges().flat_map(|range| elements.range(range));
        read.any(|&element| self.observation_of[element] != Some(observation))
    }

    /// Sets of the observations in which none is conditioned on another.
    pub(super) fn rounds(&self, observations: &[usize]) -> Option<Vec<Vec<usize>>> {
        let (mut rounds, mut pending) = (Vec::new(), observations.to_vec());
        while !pending.is_empty() {
            let mut varied = BTreeSet::new();
            let mut round = Vec::from_iter(pending.extract_if(.., |&mut each| {
                let is_free = !self.reads_any(each, &varied);
                varied.extend(self.observations[each].elements.iter().filter(|_| is_free));
                is_free
            }));
            pending.extend(round.extract_if(.., |&mut each| self.reads_any(each, &varied)));
            rounds.push(round);
            if rounds.len() > MOST_ROUNDS {
                return None;
            }
        }
        Some(rounds)
    }

    /// Runs the searches of one round, and gives those that succeed. A check ends at its first failure.
    pub(super) fn run_searches(
        &self,
        splitter: &mut Splitter<'_>,
        point: &[f64],
        values: &[f64],
        mut going: Vec<(usize, Search)>,
        is_check: bool,
    ) -> Result<Vec<(usize, Search)>, Fault> {
        let (mut tried, mut done) = (values.to_vec(), Vec::new());
        let cost = self.observations.len() * splitter.plan().map_or(EVALUATOR_COST, |_| 1);
        let mut affordable = 0..MOST_EVALUATIONS.max(MOST_WORK / cost);
        while !going.is_empty() {
            if is_check && affordable.next().is_none() {
                return Err(Fault::fatal(
                    "it has no generator, and too many values to try them all",
                ));
            }
            for (observation, search) in &going {
                let elements = self.observations[*observation].elements.iter();
                elements.zip(search.values()).for_each(|(&element, &value)| tried[element] = value);
            }
            match splitter.split_at(point, &tried) {
                Err(fault) if fault.kind == FaultKind::Interrupted => return Err(fault),
                Err(_) => break,
                Ok(()) => {}
            }
            let (mut has_failed, mut position) = (false, 0);
            while let Some((observation, search)) = going.get_mut(position) {
                let Method::Terms { weight } = self.methods[*observation] else { break };
                let progress =
                    search.take(splitter.split[FIRST_OBSERVATION + *observation] / weight);
                if let Progress::Going = progress {
                    position += 1;
                    continue;
                }
                self.observations[*observation]
                    .elements
                    .iter()
                    .for_each(|&at| tried[at] = values[at]);
                let ended = going.swap_remove(position);
                match progress {
                    Progress::Done => done.push(ended),
                    _ => has_failed = true,
                }
            }
            if has_failed && is_check {
                break;
            }
        }
        Ok(done)
    }
}
