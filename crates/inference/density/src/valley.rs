//! Whether two points are on one hill.

use crate::{Density, Point, Stopped, evaluate};

/// A sampler crosses a shallower dip in the log density within a few transitions.
const DEPTH: f64 = 2.0;
/// The line is probed at these shares of its length, closely near the ends, where the valley
/// beside a narrow hill lies.
const SHARES: [f64; 9] = [0.02, 0.08, 0.2, 0.35, 0.5, 0.65, 0.8, 0.92, 0.98];
/// The middle comes first, since most valleys show there.
const ORDER: [usize; 9] = [4, 2, 6, 1, 7, 3, 5, 0, 8];

/// Whether the density falls and rises again on the straight line between two points.
pub fn has_valley(density: &mut dyn Density, from: &Point, to: &Point) -> Result<bool, Stopped> {
    let mut heights = [None; SHARES.len() + 2];
    (heights[0], heights[SHARES.len() + 1]) = (Some(from.log_density), Some(to.log_density));
    let mut probe = from.clone();
    for index in ORDER {
        for ((probe, from), to) in probe.position.iter_mut().zip(&from.position).zip(&to.position) {
            *probe = from + SHARES[index] * (to - from);
        }
        let height = evaluate(density, &probe.position, &mut probe.gradient)?;
        heights[index + 1] = Some(if height.is_nan() { f64::NEG_INFINITY } else { height });
        if dips(heights.into_iter().flatten()) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn dips(heights: impl Iterator<Item = f64>) -> bool {
    let (mut highest, mut floor) = (f64::NEG_INFINITY, f64::INFINITY);
    for height in heights {
        if height > floor + DEPTH {
            return true;
        }
        highest = highest.max(height);
        if height < highest - DEPTH {
            floor = floor.min(height);
        }
    }
    false
}
