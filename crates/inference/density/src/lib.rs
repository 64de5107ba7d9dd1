//! The log density that inference methods work on: its starting points and its summits.

mod climb;
mod secants;
mod start;
mod valley;

#[cfg(test)]
mod tests;

pub use climb::{Climb, Persistence, Summit};
pub use secants::{Secant, Secants};
pub use start::{NoStart, USUAL_RADIUS, find_start};
pub use valley::has_valley;

pub type Random = rand::rngs::Xoshiro256PlusPlus;

/// A log density on all of real space.
pub trait Density {
    fn dimension(&self) -> usize;

    /// A rough cost of `evaluate`. It decides the metric and so the draws: never measure it.
    fn nanoseconds(&self) -> f64;

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure>;

    /// Finds a position at which the density and its gradient are finite, as [`find_start`] does.
    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The density is zero here, and the method goes on.
    Rejected,
    Fatal,
}

/// The method cannot go on. The density knows why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stopped;

/// The log density, which is minus infinity at a rejected position.
#[inline(always)]
pub fn evaluate(
    density: &mut dyn Density,
    position: &[f64],
    gradient: &mut [f64],
) -> Result<f64, Stopped> {
    match density.evaluate(position, gradient) {
        Ok(log_density) => Ok(log_density),
        Err(Failure::Rejected) => Ok(f64::NEG_INFINITY),
        Err(Failure::Fatal) => Err(Stopped),
    }
}

#[derive(Clone, Debug)]
pub struct Point {
    pub position: Vec<f64>,
    pub gradient: Vec<f64>,
    pub log_density: f64,
}

impl Point {
    pub fn at(density: &mut dyn Density, position: Vec<f64>) -> Result<Point, Stopped> {
        let mut gradient = vec![0.0; position.len()];
        let log_density = evaluate(density, &position, &mut gradient)?;
        Ok(Point { position, gradient, log_density })
    }

    /// Where a start of the density's own kind lands.
    pub fn start(density: &mut dyn Density, random: &mut Random) -> Result<Point, Stopped> {
        let mut position = vec![0.0; density.dimension()];
        density.start(random, &mut position)?;
        Point::at(density, position)
    }

    /// Becomes the point that lies `length` times the direction away from another.
    pub fn step_from(
        &mut self,
        density: &mut dyn Density,
        origin: &[f64],
        length: f64,
        direction: &[f64],
    ) -> Result<(), Stopped> {
        self.position.copy_from_slice(origin);
        stan_linalg::add_multiple(&mut self.position, length, direction);
        self.log_density = evaluate(density, &self.position, &mut self.gradient)?;
        Ok(())
    }

    pub fn is_finite(&self) -> bool {
        self.log_density.is_finite() && self.gradient.iter().all(|slope| slope.is_finite())
    }

    fn copy_from(&mut self, other: &Point) {
        self.position.copy_from_slice(&other.position);
        self.gradient.copy_from_slice(&other.gradient);
        self.log_density = other.log_density;
    }
}

/// Counts the gradients that are taken through it.
pub struct Counted<'a> {
    pub density: &'a mut dyn Density,
    pub gradients: &'a mut u64,
}

impl Density for Counted<'_> {
    fn dimension(&self) -> usize {
        self.density.dimension()
    }

    fn nanoseconds(&self) -> f64 {
        self.density.nanoseconds()
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        *self.gradients += 1;
        self.density.evaluate(position, gradient)
    }

    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped> {
        self.density.start(random, position)
    }
}
