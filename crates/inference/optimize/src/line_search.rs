//! Finding a step along a direction that meets the strong Wolfe conditions.

use stan_density::{Density, Point, Stopped};
use stan_linalg::dot;

/// A step must gain this share of what the first slope promises, and leave at most this share of it.
const SUFFICIENT_GAIN: f64 = 1e-4;
const REMAINING_SLOPE: f64 = 0.9;
const MOST_TRIALS: usize = 60;
/// Beside a wall or a kink the slope never flattens, so a gain alone must do after this many.
const MOST_REFINEMENTS: usize = 12;

pub enum Outcome {
    /// To this point, by this multiple of the direction.
    Moved(Point, f64),
    /// The line has its top here, as far as rounding lets one tell.
    AtTop,
    Failed,
}

#[derive(Clone, Copy)]
struct Probe {
    length: f64,
    /// Minus infinity at a rejected point.
    gain: f64,
    slope: f64,
}

pub fn search_line(
    density: &mut dyn Density,
    from: &Point,
    direction: &[f64],
    mut length: f64,
) -> Result<Outcome, Stopped> {
    let first_slope = dot(direction, &from.gradient);
    if !(first_slope > 0.0 && first_slope.is_finite()) {
        return Ok(Outcome::Failed);
    }
    let rounding = f64::EPSILON * from.log_density.abs();
    // The top lies between the best probe and the other.
    let (mut best, mut other) = (Probe { length: 0.0, gain: 0.0, slope: first_slope }, None);
    let (mut trial, mut best_point) = (from.clone(), None);
    let (mut refinements, mut has_turned) = (0, false);
    for _ in 0..MOST_TRIALS {
        trial.step_from(density, &from.position, length, direction)?;
        let height = if trial.is_finite() { trial.log_density } else { f64::NEG_INFINITY };
        let (gain, slope) = (height - from.log_density, dot(direction, &trial.gradient));
        let probe = Probe { length, gain, slope };
        has_turned |= gain.is_finite() && slope <= 0.0;
        if other.is_none() && best_point.is_none() && is_lost_in_rounding(probe, rounding) {
            length *= 100.0;
            continue;
        } else if gain < SUFFICIENT_GAIN * length * first_slope || gain <= best.gain {
            other = Some(probe);
        } else if slope.abs() <= REMAINING_SLOPE * first_slope {
            return Ok(Outcome::Moved(trial, length));
        } else {
            if slope * other.map_or(1.0, |other: Probe| other.length - length) < 0.0 {
                other = Some(best);
            }
            (best, best_point) = (probe, Some(trial.clone()));
        }
        let Some(other) = other else {
            length *= 5.0;
            continue;
        };
        refinements += usize::from(best_point.is_some());
        let promise = (other.length - best.length).abs() * first_slope;
        if refinements > MOST_REFINEMENTS || promise <= rounding {
            break;
        }
        length = between(best, other);
    }
    Ok(match best_point {
        Some(point) => Outcome::Moved(point, best.length),
        None if has_turned => Outcome::AtTop,
        None => Outcome::Failed,
    })
}

/// Whether the step was too short for its gain to show.
fn is_lost_in_rounding(probe: Probe, rounding: f64) -> bool {
    let is_slight = |gain: f64| gain.abs() <= 16.0 * rounding;
    probe.slope > 0.0 && is_slight(probe.gain) && is_slight(probe.length * probe.slope)
}

/// The top of the cubic through two probes, kept away from both.
fn between(best: Probe, other: Probe) -> f64 {
    let width = other.length - best.length;
    let (near, far, rise) = (best.slope * width, other.slope * width, other.gain - best.gain);
    let (square, cube) = (3.0 * rise - 2.0 * near - far, near + far - 2.0 * rise);
    let share = near / ((square * square - 3.0 * cube * near).sqrt() - square);
    best.length + width * if share > 0.0 { share.clamp(0.05, 0.9) } else { 0.2 }
}
