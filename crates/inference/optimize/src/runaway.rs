//! Telling a summit from a slope that only levels off towards infinity.
//!
//! Both meet an optimiser's tolerances. But the density falls on both sides of a summit.

use stan_density::{Density, Point, Stopped};

/// How far a direction is followed, in multiples of itself.
const STRIDES: [f64; 4] = [0.5, 2.0, 8.0, 30.0];
/// The most that the log density may fall ahead, and the least that it must fall behind.
const LEVEL: f64 = 1e-6;
const FALL: f64 = 1e-2;
/// A coordinate is still on its way if it has lately grown by this factor.
const GROWTH: f64 = 1.02;
/// Beyond this size a coordinate is suspected even if it has come to rest, as it does once a
/// probability rounds to 1.
const FAR: f64 = 5.0;
const MOST_TRIED_ALONE: usize = 200;

/// The coordinates that go to infinity, each with its own sign, where the density is highest.
/// An optimiser met its tolerances at `earlier`, and went on from there to `top`.
pub fn runaways(
    density: &mut dyn Density,
    earlier: &[f64],
    top: &Point,
) -> Result<Vec<usize>, Stopped> {
    let at = &top.position;
    let growing = (0..at.len()).filter(|&index| at[index].abs() > GROWTH * earlier[index].abs());
    let lately: Vec<_> = growing.map(|index| (index, at[index] - earlier[index])).collect();
    let mut far: Vec<_> = at.iter().copied().enumerate().filter(|(_, x)| x.abs() > FAR).collect();
    far.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
    let outwards: Vec<_> = at.iter().copied().enumerate().collect();

    let mut found = vec![false; at.len()];
    let alone = far.chunks(1).take(MOST_TRIED_ALONE);
    // Several must move together where predictors separate the outcomes.
    let together = [&far[..], &outwards[..]];
    let directions = [&lately[..]].into_iter().chain(alone).map(|moves| (moves, false));
    for (moves, is_last_resort) in directions.chain(together.map(|moves| (moves, true))) {
        let is_known = moves.iter().all(|&(index, _)| found[index]);
        if !(is_known || is_last_resort && found.contains(&true))
            && levels_off(density, top, moves)?
        {
            moves.iter().for_each(|&(index, _)| found[index] = true);
        }
    }
    Ok((0..at.len()).filter(|&index| found[index]).collect())
}

fn levels_off(
    density: &mut dyn Density,
    top: &Point,
    moves: &[(usize, f64)],
) -> Result<bool, Stopped> {
    let (mut direction, mut probe) = (vec![0.0; top.position.len()], top.clone());
    moves.iter().for_each(|&(index, distance)| direction[index] = distance);
    let mut fall_at = |stride: f64| {
        probe.step_from(density, &top.position, stride, &direction)?;
        Ok(top.log_density - probe.log_density)
    };
    for stride in STRIDES {
        let fall = fall_at(stride)?;
        // Far out, a transform overflows.
        let is_overflow = !fall.is_finite() && stride > STRIDES[0];
        if !(is_overflow || fall <= LEVEL + 1e-13 * top.log_density.abs()) {
            return Ok(false);
        }
    }
    for stride in STRIDES {
        if !(fall_at(-stride)? <= FALL) {
            return Ok(true);
        }
    }
    Ok(false)
}
