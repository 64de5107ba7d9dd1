//! Automatic differentiation variational inference (Kucukelbir and others, 2017).
//!
//! It starts from a path of Pathfinder, whose covariance also scales the steps, and it answers with
//! an average of its iterates. Both spare it most of the iterations that a cold start needs.

use std::time::Instant;

use rand::RngExt;
use stan_density::{Density, Point, Random, Stopped, evaluate};
use stan_linalg::{add_multiple, solve_lower_transposed};
use stan_optimize::Optimizer;

use crate::normal::{Factor, noise};
use crate::{Normal, Pathfinder, Unfit};

const STEP_SIZES: [f64; 3] = [1.0, 0.1, 0.01];
/// A larger step size gets further later on, so it may end its trial this far behind the best.
const HANDICAP: f64 = 0.5;
/// One step is at most this many times as long as is usual.
const LONGEST_STEP: f64 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Family {
    /// Independent coordinates.
    #[default]
    MeanField,
    FullRank,
}

/// The defaults are CmdStan's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variational {
    pub family: Family,
    pub iterations: usize,
    pub grad_samples: usize,
    pub elbo_samples: usize,
    /// The step size, where it is not adapted.
    pub eta: f64,
    /// How long each step size is tried.
    pub adapt_iterations: Option<usize>,
    /// It stops once the mean or median of the ELBO's latest relative changes is below this.
    pub tol_rel_obj: f64,
    /// The iterations between two estimates of the ELBO.
    pub eval_elbo: usize,
    pub draws: usize,
}

impl Default for Variational {
    fn default() -> Variational {
        Variational {
            family: Family::MeanField,
            iterations: 10_000,
            grad_samples: 1,
            elbo_samples: 100,
            eta: 1.0,
            adapt_iterations: Some(50),
            tol_rel_obj: 0.01,
            eval_elbo: 100,
            draws: 1000,
        }
    }
}

/// How the evidence lower bound rose.
#[derive(Clone, Debug, PartialEq)]
pub struct Ascent {
    pub eta: f64,
    pub checks: Vec<ElboCheck>,
    pub has_converged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ElboCheck {
    pub iteration: usize,
    pub seconds: f64,
    pub elbo: f64,
    /// Of the latest relative changes.
    pub mean_change: f64,
    pub median_change: f64,
}

impl Variational {
    /// Calls `advance` at each iteration.
    pub fn fit(
        &self,
        density: &mut dyn Density,
        random: &mut Random,
        advance: &dyn Fn(),
    ) -> Result<(Normal, Ascent), Unfit> {
        let started = Instant::now();
        let start = Point::start(density, random)?;
        let optimizer = Optimizer { history_size: 16, ..Pathfinder::default().optimizer };
        let path = Pathfinder { optimizer, ..Pathfinder::default() }.follow(
            density,
            start,
            random,
            &|| {},
        )?;
        let frame = Frame { family: self.family, base: path.best.ok_or(Unfit::Rejected)?.1 };
        let seed = random.random();
        let eta = self.step_size(&frame, density, random, seed)?;
        let mut ascent = Ascent { eta, checks: Vec::new(), has_converged: false };
        let (mut iterate, mut changes) = (Iterate::new(&frame), Vec::new());
        let window = (self.iterations / self.eval_elbo.max(1) / 10).max(2);
        while iterate.number < self.iterations && !ascent.has_converged {
            iterate.step(&frame, density, random, eta, self.grad_samples)?;
            advance();
            if !iterate.number.is_multiple_of(self.eval_elbo) {
                continue;
            }
            let elbo = frame.normal(&iterate.average).elbo(density, seed, self.elbo_samples)?;
            let change = |last: &ElboCheck| (elbo - last.elbo).abs() / elbo.abs().max(1.0);
            changes.push(ascent.checks.last().map_or(1.0, change));
            let mut latest = changes[changes.len().saturating_sub(window)..].to_vec();
            latest.sort_by(f64::total_cmp);
            let mean_change = latest.iter().sum::<f64>() / latest.len() as f64;
            let median_change = latest[latest.len() / 2];
            let (iteration, seconds) = (iterate.number, started.elapsed().as_secs_f64());
            ascent.checks.push(ElboCheck { iteration, seconds, elbo, mean_change, median_change });
            ascent.has_converged = mean_change.min(median_change) < self.tol_rel_obj;
        }
        Ok((frame.normal(&iterate.average), ascent))
    }

    fn step_size(
        &self,
        frame: &Frame,
        density: &mut dyn Density,
        random: &mut Random,
        seed: u64,
    ) -> Result<f64, Unfit> {
        let Some(iterations) = self.adapt_iterations else { return Ok(self.eta) };
        let mut elbos = Vec::new();
        for eta in STEP_SIZES {
            let mut iterate = Iterate::new(frame);
            for _ in 0..iterations {
                iterate.step(frame, density, random, eta, self.grad_samples)?;
            }
            elbos.push(frame.normal(&iterate.average).elbo(density, seed, self.elbo_samples)?);
        }
        let best = elbos.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let chosen = elbos.iter().position(|elbo| best - elbo < HANDICAP);
        chosen.map(|index| STEP_SIZES[index]).ok_or(Unfit::Rejected)
    }
}

/// Gives the family's parameters their meaning. All are 0 at the start, and of about unit scale.
///
/// First come those of the centre. Then mean-field has the logarithm of each scale, and full-rank
/// a lower triangle by columns, with logarithms on its diagonal.
struct Frame {
    family: Family,
    base: Normal,
}

impl Frame {
    fn parameter_count(&self) -> usize {
        let order = self.base.centre.len();
        order + if self.family == Family::MeanField { order } else { order * (order + 1) / 2 }
    }

    fn normal(&self, parameters: &[f64]) -> Normal {
        let order = self.base.centre.len();
        let (shift, mut spread) = parameters.split_at(order);
        let mut centre = shift.to_vec();
        self.base.transform(&mut centre);
        let factors = if self.family == Family::MeanField {
            // The diagonal that L-BFGS starts from has the conditional scales, as mean-field does.
            let mut scales: Vec<f64> = spread.iter().map(|x| x.exp()).collect();
            self.base.factors[0].multiply(&mut scales);
            vec![Factor::Diagonal(scales)]
        } else {
            let mut lower = vec![0.0; order * order];
            for column in 0..order {
                let (entries, given) = (&mut lower[column * order..][column..order], spread);
                entries.copy_from_slice(&given[..entries.len()]);
                entries[0] = entries[0].exp();
                spread = &given[entries.len()..];
            }
            [Factor::Lower(lower)].into_iter().chain(self.base.factors.iter().cloned()).collect()
        };
        Normal { centre, factors }
    }

    /// Adds one draw's estimate of the ELBO's gradient, and says whether the density accepted it.
    /// The entropy's part is taken at the same draw, which cancels the noise where the fit is good.
    fn add_gradient(
        &self,
        normal: &Normal,
        density: &mut dyn Density,
        random: &mut Random,
        sum: &mut [f64],
    ) -> Result<bool, Stopped> {
        let order = normal.centre.len();
        let noise = noise(random, order);
        let (mut position, mut gradient) = (noise.clone(), vec![0.0; order]);
        normal.transform(&mut position);
        let log_density = evaluate(density, &position, &mut gradient)?;
        if !(log_density.is_finite() && gradient.iter().all(|slope| slope.is_finite())) {
            return Ok(false);
        }
        let (by_shift, mut by_spread) = sum.split_at_mut(order);
        let mut whitened = self.base.whiten(&gradient);
        if let Factor::Lower(lower) = &normal.factors[0] {
            let mut own = noise.clone();
            solve_lower_transposed(lower, order, &mut own);
            add_multiple(&mut whitened, 1.0, &own);
            for column in 0..order {
                let entries;
                (entries, by_spread) = by_spread.split_at_mut(order - column);
                entries[0] += noise[column] * whitened[column] * lower[column * (order + 1)];
                add_multiple(&mut entries[1..], noise[column], &whitened[column + 1..]);
            }
        } else {
            normal.factors[0].multiply(&mut gradient);
            for ((sum, slope), noise) in by_spread.iter_mut().zip(gradient).zip(noise) {
                *sum += (slope + noise) * noise;
            }
        }
        add_multiple(by_shift, 1.0, &whitened);
        Ok(true)
    }
}

struct Iterate {
    number: usize,
    parameters: Vec<f64>,
    /// Of the iterates, weighted towards the latest.
    average: Vec<f64>,
    /// The running mean of each gradient's square.
    squares: Vec<f64>,
}

impl Iterate {
    fn new(frame: &Frame) -> Iterate {
        let zeros = vec![0.0; frame.parameter_count()];
        Iterate { number: 0, parameters: zeros.clone(), average: zeros.clone(), squares: zeros }
    }

    fn step(
        &mut self,
        frame: &Frame,
        density: &mut dyn Density,
        random: &mut Random,
        eta: f64,
        samples: usize,
    ) -> Result<(), Stopped> {
        let (normal, mut sum) = (frame.normal(&self.parameters), vec![0.0; self.parameters.len()]);
        let mut accepted = 0;
        for _ in 0..samples {
            accepted += usize::from(frame.add_gradient(&normal, density, random, &mut sum)?);
        }
        self.number += 1;
        let (rate, weight) = (eta / (self.number as f64).sqrt(), 4.0 / (self.number as f64 + 3.0));
        for (index, sum) in sum.into_iter().enumerate() {
            let (slope, squares) = (sum / accepted.max(1) as f64, &mut self.squares[index]);
            if self.number == 1 {
                *squares = slope * slope;
            }
            // Dividing by a mean that holds this gradient too would bias a skewed one.
            let step = (slope / (1.0 + squares.sqrt())).clamp(-LONGEST_STEP, LONGEST_STEP);
            *squares = 0.9 * *squares + 0.1 * slope * slope;
            self.parameters[index] += rate * step;
            self.average[index] += weight * (self.parameters[index] - self.average[index]);
        }
        Ok(())
    }
}
