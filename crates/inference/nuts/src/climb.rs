//! A few iterations of L-BFGS, which reach the bulk of the density far sooner than NUTS does.

use std::collections::VecDeque;

use stan_linalg::{add_multiple, dot};

use crate::{Density, Stopped, evaluate};

const MOST_ITERATIONS: usize = 40;
const MEMORY: usize = 6;
const MOST_BACKTRACKS: usize = 20;
/// Iterations over which progress is judged.
const PATIENCE: usize = 4;

#[derive(Clone)]
pub struct Point {
    pub position: Vec<f64>,
    pub gradient: Vec<f64>,
    pub log_density: f64,
}

/// A move, and the fall in the gradient along it.
struct Secant {
    moved: Vec<f64>,
    fall: Vec<f64>,
    curvature: f64,
}

/// A place to start from.
pub struct Summit {
    pub point: Point,
    /// A first guess at each coordinate's standard deviation.
    pub scale: Vec<f64>,
    /// The logarithm of the height times the volume.
    pub log_mass: f64,
}

pub struct Climb {
    pub gradients: u64,
    point: Point,
    secants: VecDeque<Secant>,
}

impl Climb {
    pub fn from(point: Point) -> Climb {
        Climb { point, gradients: 0, secants: VecDeque::new() }
    }

    pub fn here(&self) -> Summit {
        let scale = self.scale();
        let volume: f64 = scale.iter().map(|scale| scale.ln()).sum();
        Summit { point: self.point.clone(), scale, log_mass: self.point.log_density + volume }
    }

    /// Seeks mass and not height: down a hierarchy's funnel the density rises without end, but the
    /// volume shrinks as fast.
    pub fn ascend(&mut self, density: &mut dyn Density) -> Result<Summit, Stopped> {
        // Draws lie about half the dimension below the mode.
        let worthwhile = 1.0 + 0.5 * self.point.position.len() as f64;
        let mut best = Summit { log_mass: f64::NEG_INFINITY, ..self.here() };
        let (mut records, mut trial) = (Vec::new(), self.point.clone());
        while records.len() < MOST_ITERATIONS && self.search_line(density, &mut trial)? {
            self.remember(&trial);
            std::mem::swap(&mut self.point, &mut trial);
            let here = self.here();
            if here.log_mass > best.log_mass {
                best = here;
            }
            records.push(best.log_mass);
            let earlier = records.iter().nth_back(PATIENCE);
            if earlier.is_some_and(|earlier| best.log_mass - earlier < worthwhile) {
                break;
            }
        }
        Ok(best)
    }

    fn scale(&self) -> Vec<f64> {
        let guess = |index: usize| {
            let (mut moved, mut fall) = (0.0, 0.0);
            for secant in &self.secants {
                moved += secant.moved[index].powi(2) / secant.curvature;
                fall += secant.fall[index].powi(2) / secant.curvature;
            }
            let scale = (moved / fall).sqrt().sqrt();
            if scale.is_normal() { scale } else { 1.0 }
        };
        (0..self.point.position.len()).map(guess).collect()
    }

    fn remember(&mut self, next: &Point) {
        let difference = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect();
        let moved: Vec<f64> = difference(&next.position, &self.point.position);
        let fall: Vec<f64> = difference(&self.point.gradient, &next.gradient);
        let curvature = dot(&moved, &fall);
        if curvature > 0.0 {
            self.secants.truncate(MEMORY - 1);
            self.secants.push_front(Secant { moved, fall, curvature });
        }
    }

    fn direction(&self) -> Vec<f64> {
        let mut direction = self.point.gradient.clone();
        let mut weights = [0.0; MEMORY];
        for (secant, weight) in self.secants.iter().zip(&mut weights) {
            *weight = dot(&secant.moved, &direction) / secant.curvature;
            add_multiple(&mut direction, -*weight, &secant.fall);
        }
        let length = match self.secants.front() {
            Some(secant) => secant.curvature / dot(&secant.fall, &secant.fall),
            None => dot(&direction, &direction).sqrt().recip(),
        };
        direction.iter_mut().for_each(|coordinate| *coordinate *= length);
        for (secant, weight) in self.secants.iter().zip(weights).rev() {
            let excess = weight - dot(&secant.fall, &direction) / secant.curvature;
            add_multiple(&mut direction, excess, &secant.moved);
        }
        direction
    }

    /// Backtracks until `trial` is higher by a share of what the slope promises.
    fn search_line(
        &mut self,
        density: &mut dyn Density,
        trial: &mut Point,
    ) -> Result<bool, Stopped> {
        let direction = self.direction();
        let slope = dot(&direction, &self.point.gradient);
        if !(slope > 0.0 && slope.is_finite()) {
            return Ok(false);
        }
        let mut length = 1.0;
        for _ in 0..MOST_BACKTRACKS {
            for index in 0..direction.len() {
                trial.position[index] = self.point.position[index] + length * direction[index];
            }
            trial.log_density = evaluate(density, &trial.position, &mut trial.gradient)?;
            self.gradients += 1;
            let gain = trial.log_density - self.point.log_density;
            let is_finite =
                gain.is_finite() && trial.gradient.iter().all(|slope| slope.is_finite());
            if is_finite && gain >= 0.01 * length * slope {
                return Ok(true);
            }
            length *= 0.3;
        }
        Ok(false)
    }
}
