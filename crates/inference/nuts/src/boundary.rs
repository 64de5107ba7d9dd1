//! Telling apart the regions that two chains explore.

use std::ops::RangeInclusive;

use stan_linalg::dot;

use crate::Chain;
use crate::history::History;

/// A direction along which two chains' warm-up draws do not overlap.
pub struct Boundary {
    direction: Vec<f64>,
    /// Where each chain's draws lie along it.
    ranges: [RangeInclusive<f64>; 2],
}

impl Boundary {
    pub fn between(first: &Chain, second: &Chain) -> Option<Boundary> {
        Boundary::along_a_coordinate(&first.history, &second.history)
            .or_else(|| Boundary::along_the_discriminant(first, second))
    }

    /// In which of the two regions a position lies, if in either.
    pub fn side(&self, position: &[f64]) -> Option<usize> {
        let along = dot(&self.direction, position);
        self.ranges.iter().position(|range| range.contains(&along))
    }

    fn along_a_coordinate(first: &History, second: &History) -> Option<Boundary> {
        let pairs = first.ranges().into_iter().zip(second.ranges()).map(<[_; 2]>::from);
        let apart = pairs.enumerate().filter(|(_, ranges)| separation(ranges) > 0.0);
        let (index, ranges) = apart.max_by(|a, b| separation(&a.1).total_cmp(&separation(&b.1)))?;
        let direction = (0..first.dimension).map(|other| f64::from(other == index)).collect();
        Some(Boundary { direction, ranges })
    }

    /// For regions such as parallel ridges. In many dimensions some direction parts any two sets of
    /// draws, so it is fitted to the earlier half of them, and must hold for all.
    fn along_the_discriminant(first: &Chain, second: &Chain) -> Option<Boundary> {
        let histories = [&first.history, &second.history];
        let [from, to] = histories.map(|all| all.position_moments(0..all.count() / 2).means);
        let mut direction: Vec<f64> = to.iter().zip(from).map(|(to, from)| to - from).collect();
        first.trajectory.metric().whiten(&mut direction);
        first.trajectory.metric().unwhiten_gradient(&mut direction);
        let ranges = histories.map(|history| {
            let along = history.draws().map(|draw| dot(&direction, draw));
            along.clone().fold(f64::INFINITY, f64::min)..=along.fold(f64::NEG_INFINITY, f64::max)
        });
        (separation(&ranges) > 0.0).then_some(Boundary { direction, ranges })
    }
}

/// The gap between two ranges, as a share of their whole span. It is negative where they overlap.
fn separation([a, b]: &[RangeInclusive<f64>; 2]) -> f64 {
    let gap = (a.start() - b.end()).max(b.start() - a.end());
    gap / (a.end().max(*b.end()) - a.start().min(*b.start()))
}
