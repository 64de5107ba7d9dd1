//! A few iterations of L-BFGS, which reach the bulk of the density far sooner than a sampler does.

use stan_linalg::dot;

use crate::{Density, Point, Secant, Secants, Stopped};

const MOST_SECANTS: usize = 6;
const MOST_BACKTRACKS: usize = 20;

/// A climb ends once it has gained less than `gain` in its last `patience` iterations.
#[derive(Clone, Copy)]
pub struct Persistence {
    pub gain: f64,
    pub patience: usize,
    pub most_iterations: usize,
}

impl Persistence {
    /// Enough to reach the draws, which lie about half the dimension below the mode.
    pub fn to_bulk(dimension: usize) -> Persistence {
        Persistence { gain: 1.0 + 0.5 * dimension as f64, patience: 4, most_iterations: 40 }
    }

    /// Enough to tell which hill the climb is on.
    pub fn to_hilltop(dimension: usize) -> Persistence {
        Persistence { gain: 1.0 + 0.05 * dimension as f64, patience: 4, most_iterations: 60 }
    }

    /// Enough to follow a long and narrow ridge.
    pub const ALONG_RIDGES: Persistence =
        Persistence { gain: 0.5, patience: 12, most_iterations: 400 };
}

/// The best point of a climb.
pub struct Summit {
    pub point: Point,
    /// A first guess at each coordinate's standard deviation.
    pub scale: Vec<f64>,
    /// The logarithm of the height times the volume. It assumes a normal shape, so it can rank
    /// starting points, but never shows that a mode has little mass.
    pub log_mass: f64,
}

impl Summit {
    /// A point that was not climbed from.
    pub fn at(point: Point) -> Summit {
        Summit { scale: vec![1.0; point.position.len()], log_mass: point.log_density, point }
    }
}

pub struct Climb {
    point: Point,
    secants: Secants,
    /// The length of a step while no curvature is known.
    first_step: f64,
    /// Lengthens the steps where the density curves upwards, as in a heavy tail.
    stretch: f64,
}

impl Climb {
    pub fn new(point: Point, first_step: f64) -> Climb {
        Climb { point, secants: Secants::new(MOST_SECANTS), first_step, stretch: 1.0 }
    }

    /// Seeks mass and not height: down a hierarchy's funnel the density rises without end, but the
    /// volume shrinks as fast. It ends early at a position that `is_known`.
    pub fn ascend(
        mut self,
        density: &mut dyn Density,
        persistence: Persistence,
        is_known: &dyn Fn(&[f64]) -> bool,
    ) -> Result<Summit, Stopped> {
        if is_known(&self.point.position) {
            return Ok(Summit::at(self.point));
        }
        let mut best = Summit::at(self.point.clone());
        let (mut records, mut trial) = (Vec::new(), self.point.clone());
        let (mut scale, mut scratch) = (best.scale.clone(), best.scale.clone());
        while records.len() < persistence.most_iterations
            && self.search_line(density, &mut trial, &mut scratch)?
        {
            if is_known(&trial.position) {
                return Ok(Summit::at(trial));
            }
            self.remember(&trial);
            std::mem::swap(&mut self.point, &mut trial);
            let log_mass = self.point.log_density + self.guess_scale(&mut scale, &mut scratch);
            if records.is_empty() || log_mass > best.log_mass {
                best.point.copy_from(&self.point);
                best.log_mass = log_mass;
                std::mem::swap(&mut best.scale, &mut scale);
            }
            records.push(best.log_mass);
            let earlier = records.iter().nth_back(persistence.patience);
            if earlier.is_some_and(|earlier| best.log_mass - earlier < persistence.gain) {
                break;
            }
        }
        Ok(best)
    }

    /// Fills in `scale`, and returns the logarithm of its product.
    fn guess_scale(&self, scale: &mut [f64], falls: &mut [f64]) -> f64 {
        scale.fill(0.0);
        falls.fill(0.0);
        for secant in self.secants.newest_first() {
            let weight = secant.curvature.recip();
            for (sums, terms) in [(&mut *scale, &secant.moved), (&mut *falls, &secant.fall)] {
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term * term);
            }
        }
        for (scale, fall) in scale.iter_mut().zip(falls) {
            let guess = (*scale / *fall).sqrt().sqrt();
            *scale = if (1e-30..1e30).contains(&guess) { guess } else { 1.0 };
        }
        // Logarithms are slow, and a product of so few cannot overflow.
        scale.chunks(8).map(|few| few.iter().product::<f64>().ln()).sum()
    }

    fn remember(&mut self, next: &Point) {
        if let Some(secant) = Secant::between(&self.point, next) {
            self.secants.push(secant);
            self.stretch = 1.0;
        } else {
            self.stretch *= 2.0;
        }
    }

    fn find_direction(&self, direction: &mut [f64]) {
        direction.copy_from_slice(&self.point.gradient);
        self.secants.solve(direction, |direction| {
            let length = match self.secants.newest_first().front() {
                Some(secant) => secant.curvature / dot(&secant.fall, &secant.fall),
                None => self.first_step / dot(direction, direction).sqrt(),
            };
            direction.iter_mut().for_each(|coordinate| *coordinate *= length);
        });
    }

    /// Backtracks until `trial` is higher by a share of what the slope promises.
    fn search_line(
        &self,
        density: &mut dyn Density,
        trial: &mut Point,
        direction: &mut [f64],
    ) -> Result<bool, Stopped> {
        self.find_direction(direction);
        let slope = dot(direction, &self.point.gradient);
        if !(slope > 0.0 && slope.is_finite()) {
            return Ok(false);
        }
        let mut length = self.stretch;
        for _ in 0..MOST_BACKTRACKS {
            trial.step_from(density, &self.point.position, length, direction)?;
            let gain = trial.log_density - self.point.log_density;
            if trial.is_finite() && gain >= 0.01 * length * slope {
                return Ok(true);
            }
            length *= 0.3;
        }
        Ok(false)
    }
}
