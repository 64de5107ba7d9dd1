//! Each coordinate's scale from a few gradients, however many coordinates there are.
//!
//! An optimiser learns the curvature only where it has moved. A coordinate on a scale of millions
//! has so slight a slope that it never moves, and every tolerance is met all the same.

use std::hash::{DefaultHasher, Hash, Hasher};

use stan_density::{Density, Point, Stopped};

/// Each halves the error of a scale's logarithm.
const ROUNDS: u8 = 8;
/// As a share of the scales.
const STEP: f64 = 1e-4;

/// Scales the Hessian until its products with random signs are all of about one size.
pub fn scales(density: &mut dyn Density, at: &Point) -> Result<Vec<f64>, Stopped> {
    let (mut scales, mut probe) = (vec![1.0; at.position.len()], at.clone());
    for round in 0..ROUNDS {
        let mut changes = vec![0.0f64; scales.len()];
        for repeat in [false, true] {
            let signed = |(index, scale): (usize, &f64)| {
                let mut hasher = DefaultHasher::new();
                (round, repeat, index as u64).hash(&mut hasher);
                if hasher.finish() & 1 == 0 { *scale } else { -scale }
            };
            let direction: Vec<f64> = scales.iter().enumerate().map(signed).collect();
            probe.step_from(density, &at.position, STEP, &direction)?;
            if !probe.is_finite() {
                return Ok(scales);
            }
            for ((change, there), here) in changes.iter_mut().zip(&probe.gradient).zip(&at.gradient)
            {
                *change = change.max((there - here).abs() / STEP);
            }
        }
        for (scale, change) in scales.iter_mut().zip(changes) {
            // A change that is lost in rounding only says that the scale is far too small.
            *scale *= (*scale * change).sqrt().recip().min(1e4);
        }
    }
    Ok(scales)
}
