//! One path of Pathfinder (Zhang, Carpenter, Gelman and Vehtari, 2022): of the normal distributions
//! that L-BFGS implies on its way to the mode, the one with the highest evidence lower bound.

use rand::RngExt;
use rand_distr::Exp1;
use stan_density::{Density, Point, Random, Secant, Stopped};
use stan_linalg::{add_multiple, dot};
use stan_optimize::{Algorithm, Ending, Iteration, LimitedMemory, Optimization, Optimizer};

use crate::normal::Factor;
use crate::{Draw, Normal, Unfit};

/// How many draws a start is chosen from.
const CANDIDATES: usize = 100;

/// The defaults are CmdStan's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pathfinder {
    /// Its algorithm is always L-BFGS.
    pub optimizer: Optimizer,
    pub paths: usize,
    /// From each path.
    pub path_draws: usize,
    /// After resampling.
    pub draws: usize,
    pub elbo_draws: usize,
    pub psis_resample: bool,
    /// Without the log density at the draws there is no resampling, and no Pareto k.
    pub calculate_lp: bool,
    /// Whether to keep the vectors of each step, and each path's own draws.
    pub save_single_paths: bool,
}

impl Default for Pathfinder {
    fn default() -> Pathfinder {
        Pathfinder {
            optimizer: Optimizer { iterations: 1000, ..Optimizer::default() },
            paths: 4,
            path_draws: 1000,
            draws: 1000,
            elbo_draws: 25,
            psis_resample: true,
            calculate_lp: true,
            save_single_paths: false,
        }
    }
}

/// The vectors are empty unless single paths are saved.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PathStep {
    pub iteration: Iteration,
    pub elbo: f64,
    pub history_size: usize,
    /// Half that of the covariance.
    pub log_determinant: f64,
    pub position: Vec<f64>,
    pub gradient: Vec<f64>,
    pub centre: Vec<f64>,
    /// The covariance before its corrections of low rank.
    pub diagonal: Vec<f64>,
}

pub struct Path {
    /// From the start.
    pub steps: Vec<PathStep>,
    /// The best step and its approximation. Absent where the density rejected every draw.
    pub best: Option<(usize, Normal)>,
    pub ending: Ending,
}

impl Pathfinder {
    pub fn resamples(&self) -> bool {
        self.paths > 1 && self.psis_resample && self.calculate_lp
    }

    /// A start for a sampler: one of a path's draws, chosen by its importance. Where the path gives
    /// none that is valid, it is the path's own start.
    pub fn one_draw(
        &self,
        density: &mut dyn Density,
        start: Point,
        random: &mut Random,
    ) -> Result<Vec<f64>, Stopped> {
        let position = start.position.clone();
        let Some((_, normal)) = self.follow(density, start, random, &|| {})?.best else {
            return Ok(position);
        };
        let draws = match normal.draws(density, random, CANDIDATES) {
            Ok((draws, _)) => draws,
            Err(Unfit::Stopped) => return Err(Stopped),
            Err(_) => return Ok(position),
        };
        // The first of several clocks to ring is chosen in proportion to its rate.
        let wait =
            |draw: &Draw| random.sample::<f64, _>(Exp1).ln() + draw.log_kernel - draw.log_density;
        let first = draws.iter().map(wait).zip(&draws).min_by(|a, b| a.0.total_cmp(&b.0));
        let chosen =
            first.map(|(_, draw)| Point::at(density, normal.position(draw))).transpose()?;
        Ok(chosen.filter(Point::is_finite).map_or(position, |point| point.position))
    }

    /// Calls `advance` at each step.
    pub fn follow(
        &self,
        density: &mut dyn Density,
        start: Point,
        random: &mut Random,
        advance: &dyn Fn(),
    ) -> Result<Path, Stopped> {
        let settings = Optimizer { algorithm: Algorithm::Lbfgs, ..self.optimizer };
        let mut optimization = Optimization::new(settings, start);
        let seed = random.random();
        let (mut steps, mut best, mut highest) = (Vec::new(), None, f64::NEG_INFINITY);
        let mut score = |now: &Optimization, density: &mut dyn Density| {
            let memory = now.memory().expect("the algorithm is L-BFGS");
            let normal = implied_normal(&now.point, memory);
            let elbo = normal.elbo(density, seed, self.elbo_draws)?;
            let saved =
                |vector: &[f64]| if self.save_single_paths { vector.to_vec() } else { Vec::new() };
            steps.push(PathStep {
                iteration: now.iteration,
                elbo,
                history_size: memory.secants.newest_first().len(),
                log_determinant: normal.log_determinant(),
                position: saved(&now.point.position),
                gradient: saved(&now.point.gradient),
                centre: saved(&normal.centre),
                diagonal: saved(&memory.variances),
            });
            if elbo > highest {
                (highest, best) = (elbo, Some((now.iteration.number, normal)));
            }
            advance();
            Ok(())
        };
        score(&optimization, density)?;
        let ending = optimization.run(density, &mut score)?;
        Ok(Path { steps, best, ending })
    }
}

/// Each update of BFGS multiplies a square root of the covariance by a matrix that differs from
/// the identity by rank one (Brodlie, Gourlay and Greenstadt, 1973), so nothing is decomposed.
fn implied_normal(point: &Point, memory: &LimitedMemory) -> Normal {
    let (variances, secants) = (&memory.variances, memory.secants.newest_first());
    let mut factors = vec![Factor::Diagonal(variances.iter().map(|x| x.sqrt()).collect())];
    // For each earlier secant, the precision before it times its move, and that times its move.
    let mut earlier: Vec<(&Secant, Vec<f64>, f64)> = Vec::new();
    for secant in secants.iter().rev() {
        let Secant { moved, fall, curvature } = secant;
        let mut expected: Vec<f64> = moved.iter().zip(variances).map(|(x, by)| x / by).collect();
        for (other, its_expected, its_length) in &earlier {
            add_multiple(&mut expected, dot(&other.fall, moved) / other.curvature, &other.fall);
            add_multiple(&mut expected, -dot(its_expected, moved) / its_length, its_expected);
        }
        let length = dot(&expected, moved);
        let mut right: Vec<f64> = fall.iter().map(|fall| -fall / curvature).collect();
        add_multiple(&mut right, (curvature * length).sqrt().recip(), &expected);
        factors.push(Factor::RankOne { left: moved.clone(), right });
        earlier.push((secant, expected, length));
    }
    let mut centre = point.position.clone();
    if !secants.is_empty() {
        add_multiple(&mut centre, 1.0, &memory.solve(&point.gradient));
    }
    Normal { centre, factors }
}
