//! Finding a random point at which the density and its gradient are finite.

use rand::RngExt;

use crate::{Density, Point, Random, Stopped};

/// Stan's radius on the unconstrained scale.
pub const USUAL_RADIUS: f64 = 2.0;
const ATTEMPTS: usize = 100;

/// Every point that was tried failed.
#[derive(Debug)]
pub struct NoStart {
    pub first: Vec<f64>,
    /// It is 1 where nothing about the point was random.
    pub attempts: usize,
}

/// Tries points within `radius` of zero. Without one it takes [`USUAL_RADIUS`], and comes ever
/// nearer to zero in the later attempts. `impose` sets the coordinates that the user has given.
pub fn find_start(
    density: &mut dyn Density,
    random: &mut Random,
    radius: Option<f64>,
    impose: &mut dyn FnMut(&mut [f64]) -> Result<(), Stopped>,
) -> Result<Result<Point, NoStart>, Stopped> {
    let mut failed = NoStart { first: Vec::new(), attempts: 0 };
    while failed.attempts < ATTEMPTS {
        let shrinking = 0.9f64.powi(failed.attempts.saturating_sub(ATTEMPTS / 2) as i32);
        let radius = radius.unwrap_or(USUAL_RADIUS * shrinking);
        let coordinate = |_| radius * random.random_range(-1.0..1.0);
        let mut position: Vec<f64> = (0..density.dimension()).map(coordinate).collect();
        impose(&mut position)?;
        if failed.attempts > 0 && position == failed.first {
            break;
        }
        let point = Point::at(density, position)?;
        if point.is_finite() {
            return Ok(Ok(point));
        }
        if failed.attempts == 0 {
            failed.first = point.position;
        }
        failed.attempts += 1;
    }
    Ok(Err(failed))
}
