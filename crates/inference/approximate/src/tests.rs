//! Each approximation of a correlated normal distribution, whose answers are known.

use rand::SeedableRng;
use stan_density::{Density, Failure, Point, Random, Stopped};
use stan_optimize::hessian;

use crate::*;

const MEANS: [f64; 2] = [30.0, -2.0];
const SCALES: [f64; 2] = [10.0, 0.1];
const CORRELATION: f64 = 0.8;
const UNEXPLAINED: f64 = 1.0 - CORRELATION * CORRELATION;

/// It rejects whatever lies above this in the first coordinate.
struct Gaussian(f64);

impl Density for Gaussian {
    fn dimension(&self) -> usize {
        2
    }

    fn nanoseconds(&self) -> f64 {
        1.0
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        let [x, y] = [0, 1].map(|index| (position[index] - MEANS[index]) / SCALES[index]);
        gradient[0] = (CORRELATION * y - x) / UNEXPLAINED / SCALES[0];
        gradient[1] = (CORRELATION * x - y) / UNEXPLAINED / SCALES[1];
        let peak = -(std::f64::consts::TAU * SCALES[0] * SCALES[1] * UNEXPLAINED.sqrt()).ln();
        let height = peak - (x * x - 2.0 * CORRELATION * x * y + y * y) / (2.0 * UNEXPLAINED);
        if position[0] > self.0 { Err(Failure::Rejected) } else { Ok(height) }
    }

    fn start(&mut self, _: &mut Random, position: &mut [f64]) -> Result<(), Stopped> {
        position.fill(1.0);
        Ok(())
    }
}

const WHOLE: Gaussian = Gaussian(f64::INFINITY);

/// Also holds the determinant to the map that makes the draws.
fn assert_shape(normal: &Normal, scales: [f64; 2], correlation: f64, tolerance: f64) {
    let [first, second] = [[1.0, 0.0], [0.0, 1.0]].map(|mut axis| {
        normal.transform(&mut axis);
        [0, 1].map(|index| axis[index] - normal.centre[index])
    });
    let determinant = first[0] * second[1] - first[1] * second[0];
    assert!((determinant.ln() - normal.log_determinant()).abs() < 1e-8);
    let found = [0, 1].map(|index| first[index].hypot(second[index]));
    for index in 0..2 {
        assert!(
            (normal.centre[index] - MEANS[index]).abs() < tolerance * SCALES[index],
            "{:?}",
            normal.centre
        );
        assert!((found[index] / scales[index] - 1.0).abs() < tolerance, "{found:?}");
    }
    let found = (first[0] * first[1] + second[0] * second[1]) / (found[0] * found[1]);
    assert!((found - correlation).abs() < tolerance, "{found}");
}

fn laplace() -> Normal {
    Normal::at_mode(MEANS.to_vec(), &hessian(&mut { WHOLE }, &MEANS).unwrap()).unwrap()
}

#[test]
fn laplace_is_exact_and_needs_curvature_in_every_direction() {
    assert_shape(&laplace(), SCALES, CORRELATION, 1e-6);
    assert!(laplace().elbo(&mut { WHOLE }, 1, 10).unwrap().abs() < 1e-6);
    let ridge = stan_linalg::Matrix::filled(2, 2, -1.0);
    assert!(matches!(Normal::at_mode(vec![0.0; 2], &ridge), Err(Unfit::Flat(_))));
}

#[test]
fn rejected_draws_are_made_again_and_counted() {
    let random = &mut Random::seed_from_u64(1);
    let (draws, accepted) = laplace().draws(&mut Gaussian(MEANS[0]), random, 1000).unwrap();
    assert!((accepted - 0.5).abs() < 0.05);
    assert!(draws.iter().all(|draw| laplace().position(draw)[0] <= MEANS[0]));
    assert_eq!(laplace().draws(&mut Gaussian(-1e3), random, 1).err(), Some(Unfit::Rejected));
}

#[test]
fn a_path_finds_the_covariance() {
    let (density, random) = (&mut { WHOLE }, &mut Random::seed_from_u64(1));
    let start = Point::start(density, random).unwrap();
    let settings = Pathfinder { elbo_draws: 1000, ..Pathfinder::default() };
    let path = settings.follow(density, start, random, &|| {}).unwrap();
    let (best, normal) = path.best.unwrap();
    assert_shape(&normal, SCALES, CORRELATION, 0.1);
    assert!(path.steps[best].elbo.abs() < 0.05 && path.steps[0].elbo < -10.0);
}

#[test]
fn mean_field_has_the_conditional_scales_and_full_rank_the_whole_shape() {
    let conditional = SCALES.map(|scale| scale * UNEXPLAINED.sqrt());
    for (family, scales, correlation) in
        [(Family::MeanField, conditional, 0.0), (Family::FullRank, SCALES, CORRELATION)]
    {
        let settings = Variational { family, grad_samples: 10, ..Variational::default() };
        let (normal, ascent) =
            settings.fit(&mut { WHOLE }, &mut Random::seed_from_u64(1), &|| {}).unwrap();
        assert!(ascent.has_converged);
        assert_shape(&normal, scales, correlation, 0.07);
    }
}

#[test]
fn resampling_keeps_to_the_weights() {
    let chosen = resample(&[0.0, 3.0, 0.0, 1.0, 0.0], 100, &mut Random::seed_from_u64(1));
    let counts = [0, 1, 2, 3, 4].map(|index| chosen.iter().filter(|&&it| it == index).count());
    assert!(counts == [0, 75, 0, 25, 0] && !chosen.is_sorted());
}
