//! Draws from densities whose moments are known.

use pulp::Arch;
use rand::RngExt;
use stan_density::{Density, Failure, Random, Stopped};

use crate::history::Moments;
use crate::metric::{Metric, Shape};
use crate::rows::{LINE, Rows};
use crate::*;

struct Formula<F>(usize, F);

impl<F: FnMut(&[f64], &mut [f64]) -> Result<f64, Failure>> Density for Formula<F> {
    fn dimension(&self) -> usize {
        self.0
    }

    fn nanoseconds(&self) -> f64 {
        1000.0
    }

    fn evaluate(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, Failure> {
        self.1(position, gradient)
    }

    fn start(&mut self, random: &mut Random, position: &mut [f64]) -> Result<(), Stopped> {
        position.fill_with(|| random.random_range(-2.0..2.0));
        Ok(())
    }
}

fn formula(
    dimension: usize,
    evaluate: impl FnMut(&[f64], &mut [f64]) -> Result<f64, Failure>,
) -> impl Density {
    Formula(dimension, evaluate)
}

/// A normal around 3 with scales 1, 2, 3, …, whose correlations are all `correlation`.
fn normal(dimension: usize, correlation: f64) -> impl Density {
    formula(dimension, move |position, gradient| {
        let standard = |index: usize| (position[index] - 3.0) / (index + 1) as f64;
        let common = correlation / (1.0 + (dimension - 1) as f64 * correlation);
        let pull = common * (0..dimension).map(standard).sum::<f64>();
        let mut log_density = 0.0;
        for index in 0..dimension {
            let slope = (pull - standard(index)) / (1.0 - correlation);
            gradient[index] = slope / (index + 1) as f64;
            log_density += 0.5 * slope * standard(index);
        }
        Ok(log_density)
    })
}

fn warmed(density: &mut dyn Density, settings: NutsSettings, count: u64) -> Vec<Chain> {
    let new = |stream| Chain::new(density.dimension(), settings, 7, stream);
    let mut chains: Vec<Chain> = (0..count).map(new).collect();
    loop {
        chains.iter_mut().for_each(|chain| chain.warm_up(density, &mut |_, _| {}).unwrap());
        if !review(&mut chains.iter_mut().collect::<Vec<_>>()) {
            return chains;
        }
    }
}

/// The moments of the draws, and the mean number of steps.
fn sample(chain: &mut Chain, density: &mut dyn Density, draws: usize) -> (Moments, f64) {
    let (mut positions, before) = (Vec::new(), chain.gradient_evaluations());
    for _ in 0..draws {
        chain.draw(density).unwrap();
        positions.extend_from_slice(chain.position());
    }
    let steps = (chain.gradient_evaluations() - before) as f64 / draws as f64;
    (Moments::of(&positions, density.dimension()), steps)
}

fn assert_normal(moments: &Moments, tolerance: f64) {
    for (index, (mean, variance)) in moments.means.iter().zip(&moments.variances).enumerate() {
        let scale = (index + 1) as f64;
        assert!((mean - 3.0).abs() < tolerance * scale, "mean {index} is {mean}");
        assert!(
            (variance.sqrt() / scale - 1.0).abs() < tolerance,
            "variance {index} is {variance}"
        );
    }
}

fn instruction_sets() -> Vec<Arch> {
    let sets = [Arch::Scalar, Arch::new()].into_iter();
    #[cfg(target_arch = "x86_64")]
    let sets = sets.chain(pulp::x86::V3::try_new().map(Arch::V3));
    sets.collect()
}

#[test]
fn every_metric_gives_the_right_moments_with_every_instruction_set() {
    let cases =
        [(3, 0.0, "diagonal"), (3, 0.999, "dense"), (11, 0.9, "dense"), (70, 0.9, "low_rank")];
    for (dimension, correlation, expected) in cases {
        let mut density = normal(dimension, correlation);
        let mut chain = warmed(&mut density, NutsSettings::default(), 1).remove(0);
        assert_eq!(chain.metric_shape(), expected);
        for arch in instruction_sets() {
            chain.trajectory.arch = arch;
            let (moments, steps) = sample(&mut chain, &mut density, 600);
            assert_normal(&moments, 0.2);
            assert!(steps < 16.0, "{steps} steps a draw in {dimension} dimensions");
        }
    }
}

#[test]
fn deep_trees_keep_the_distribution() {
    let settings = NutsSettings { adaptation: Adaptation::Stan, ..NutsSettings::default() };
    let mut density = normal(2, 0.98);
    let mut chain = warmed(&mut density, settings, 1).remove(0);
    let (moments, steps) = sample(&mut chain, &mut density, 20_000);
    assert_normal(&moments, 0.04);
    assert!(steps > 10.0);
}

#[test]
fn a_skewed_density_has_its_moments() {
    // The logarithm of an exponential variable.
    let mut density = formula(1, |position, gradient| {
        gradient[0] = 1.0 - position[0].exp();
        Ok(position[0] - position[0].exp())
    });
    let mut chain = warmed(&mut density, NutsSettings::default(), 1).remove(0);
    let (moments, _) = sample(&mut chain, &mut density, 40_000);
    assert!((moments.means[0] + 0.5772).abs() < 0.04, "{}", moments.means[0]);
    assert!((moments.variances[0] - 1.6449).abs() < 0.12, "{}", moments.variances[0]);
}

#[test]
fn rejections_bound_the_draws_and_a_fatal_error_stops_the_chain() {
    let walled = |failure| {
        formula(1, move |position, gradient| {
            gradient[0] = -position[0] / 9.0;
            if position[0].abs() < 2.0 { Ok(-position[0].powi(2) / 18.0) } else { Err(failure) }
        })
    };
    let mut density = walled(Failure::Rejected);
    let mut chain = warmed(&mut density, NutsSettings::default(), 1).remove(0);
    let (moments, _) = sample(&mut chain, &mut density, 4000);
    assert!((moments.variances[0] - 1.256).abs() < 0.15, "{}", moments.variances[0]);
    let mut chain = Chain::new(1, NutsSettings::default(), 1, 1);
    assert_eq!(chain.warm_up(&mut walled(Failure::Fatal), &mut |_, _| {}), Err(Stopped));
}

#[test]
fn a_chain_in_a_negligible_mode_starts_again() {
    let mut density = formula(1, |position, gradient| {
        let (centre, height) = if position[0] > 0.0 { (50.0, 0.0) } else { (-50.0, -60.0) };
        gradient[0] = -(position[0] - centre) * 400.0;
        Ok(height + 0.5 * gradient[0] * (position[0] - centre))
    });
    let placed = |(stream, mode): (u64, f64)| {
        let mut chain = Chain::new(1, NutsSettings::default(), 3, stream);
        chain.needs_start = false;
        chain.trajectory.set_metric(Metric::diagonal(&[0.05]));
        chain.trajectory.move_to(&[mode], &[0.0], density.evaluate(&[mode], &mut [0.0]).unwrap());
        chain
    };
    let mut chains: Vec<Chain> = (0..).zip([50.0, 50.0, -50.0, 50.0]).map(placed).collect();
    chains.iter_mut().for_each(|chain| chain.warm_up(&mut density, &mut |_, _| {}).unwrap());
    assert!(review(&mut chains.iter_mut().collect::<Vec<_>>()));
    assert_eq!(chains.iter().map(Chain::restarts).collect::<Vec<_>>(), [0, 0, 1, 0]);
}

#[test]
fn a_chain_in_a_long_neck_without_mass_starts_again() {
    // Above `log τ = -3` a normal bump, and below it the funnel of a far vaguer prior.
    let mut density = formula(4, |position, gradient| {
        let (log_scale, mut neck) = (position[0], funnel(4));
        if log_scale > -3.0 {
            gradient.iter_mut().zip(position).for_each(|(slope, value)| *slope = -25.0 * value);
            return Ok(-12.5 * stan_linalg::dot(position, position));
        }
        let (centred, height) = (log_scale + 15.0, neck.evaluate(position, gradient)?);
        gradient[0] += log_scale - centred / 9.0;
        Ok(height + 0.5 * log_scale * log_scale - centred * centred / 18.0 - 24.0)
    });
    let placed = |(stream, log_scale): (u64, f64)| {
        let mut chain =
            Chain::new(4, NutsSettings { max_depth: 5, ..NutsSettings::default() }, 3, stream);
        let (start, mut gradient) = ([log_scale, 0.0, 0.0, 0.0], [0.0; 4]);
        let (height, scale) = (density.evaluate(&start, &mut gradient).unwrap(), log_scale.exp());
        (chain.needs_start, chain.step_size) = (false, 0.1);
        chain.trajectory.set_metric(Metric::diagonal(&[1.0, scale, scale, scale]));
        chain.trajectory.move_to(&start, &gradient, height);
        chain
    };
    let mut chains: Vec<Chain> = (0..).zip([0.0, -15.0]).map(placed).collect();
    chains.iter_mut().for_each(|chain| chain.warm_up(&mut density, &mut |_, _| {}).unwrap());
    assert!(review(&mut chains.iter_mut().collect::<Vec<_>>()));
    assert_eq!(chains.iter().map(Chain::restarts).collect::<Vec<_>>(), [0, 1]);
}

#[test]
fn a_flat_density_ends() {
    let mut density = formula(2, |_, gradient| {
        gradient.fill(0.0);
        Ok(0.0)
    });
    let settings = NutsSettings { max_depth: 3, ..NutsSettings::default() };
    let mut chain = warmed(&mut density, settings, 2).remove(0);
    let (moments, _) = sample(&mut chain, &mut density, 10);
    assert!(moments.means.iter().all(|mean| mean.is_finite() && mean.abs() > 1e6));
}

/// `log τ` is standard normal, and the other coordinates are normal with scale `τ`.
fn funnel(dimension: usize) -> impl Density {
    formula(dimension, |position, gradient| {
        let (log_scale, effects) = (position[0], &position[1..]);
        let precision = (-2.0 * log_scale).exp();
        let squares = precision * stan_linalg::dot(effects, effects);
        gradient[0] = squares - effects.len() as f64 - log_scale;
        gradient[1..]
            .iter_mut()
            .zip(effects)
            .for_each(|(slope, effect)| *slope = -effect * precision);
        Ok(-0.5 * (log_scale * log_scale + squares) - effects.len() as f64 * log_scale)
    })
}

/// A chain at the origin whose steps are far too long for the neck of a funnel.
fn striding(density: &mut dyn Density, shape: Shape, splits: bool) -> Chain {
    let dimension = density.dimension();
    let mut chain =
        Chain::new(dimension, NutsSettings { max_depth: 4, ..NutsSettings::default() }, 1, 1);
    let (start, mut gradient) = (vec![0.0; dimension], vec![0.0; dimension]);
    let height = density.evaluate(&start, &mut gradient).unwrap();
    chain.trajectory.move_to(&start, &gradient, height);
    chain.trajectory.set_metric(Metric::new(&vec![1.0; dimension], shape));
    (chain.step_size, chain.trajectory.splits) = (1.2, splits);
    chain
}

/// The share of the draws whose first coordinate is below the bound, and the divergences.
fn share_below(bound: f64, mut chain: Chain, density: &mut dyn Density) -> (f64, usize) {
    const DRAWS: u32 = 10_000;
    let (mut below, mut divergences) = (0, 0);
    for _ in 0..DRAWS {
        divergences += usize::from(chain.draw(density).unwrap().divergent);
        below += u32::from(chain.position()[0] < bound);
    }
    (f64::from(below) / f64::from(DRAWS), divergences)
}

#[test]
fn split_steps_enter_the_neck_of_a_funnel_as_often_as_they_should() {
    let mut density = funnel(3);
    let mut explore =
        |shape, splits| share_below(-1.2816, striding(&mut density, shape, splits), &mut density);
    assert!(explore(Shape::Diagonal, false).1 > 1000);
    let lower = |row: usize, column: usize| match row {
        0..3 if row == column => 1.0,
        0..3 if row > column => 0.3,
        _ => 0.0,
    };
    let dense = Shape::Dense {
        columns: Rows::from_fn(LINE, 3, |column, row| lower(row, column)),
        rows: Rows::from_fn(LINE, 3, lower),
    };
    for shape in [Shape::Diagonal, dense] {
        let (share, divergences) = explore(shape, true);
        assert!((share - 0.1).abs() < 0.025 && divergences < 5, "{share}, {divergences}");
    }
}

#[test]
fn split_steps_cross_a_jump_in_the_density() {
    // A standard normal, 60 times lower below -0.5.
    let mut density = formula(1, |position, gradient| {
        gradient[0] = -position[0];
        Ok(-0.5 * position[0].powi(2) - if position[0] < -0.5 { 60f64.ln() } else { 0.0 })
    });
    let (share, _) = share_below(-0.5, striding(&mut density, Shape::Diagonal, true), &mut density);
    assert!((share - 0.00738).abs() < 0.003, "{share}");
}

#[test]
fn a_density_that_no_split_steadies_takes_bounded_time() {
    let mut noisy = formula(1, |position, gradient| {
        gradient[0] = 0.0;
        Ok(100.0 * (1e9 * position[0]).sin())
    });
    let mut chain = striding(&mut noisy, Shape::Diagonal, true);
    assert!((0..20).all(|_| chain.draw(&mut noisy).unwrap().steps < 3000));
}

#[test]
fn the_start_does_not_slide_down_a_funnel() {
    // The mode has `log τ = -29`.
    for stream in 0..10 {
        let settings = NutsSettings { warmup: Some(1), ..NutsSettings::default() };
        let mut chain = Chain::new(30, settings, 1, stream);
        chain.warm_up(&mut funnel(30), &mut |_, _| {}).unwrap();
        assert!(chain.position()[0] > -10.0, "{}", chain.position()[0]);
    }
}

#[test]
fn only_a_hard_density_gets_smaller_steps_and_more_transitions() {
    let effort = |density: &mut dyn Density, settings| {
        let chain = warmed(density, settings, 2).remove(0);
        (chain.warmup() > 400, chain.acceptance() > 0.9, chain.transitions() > 1)
    };
    let usual = NutsSettings { max_depth: 5, ..NutsSettings::default() };
    assert_eq!(effort(&mut normal(5, 0.5), usual), (false, false, false));
    assert_eq!(effort(&mut funnel(5), usual), (true, true, true));
    assert_eq!(
        effort(&mut funnel(5), NutsSettings { warmup: Some(400), ..usual }),
        (false, false, false)
    );
}

#[test]
fn a_rich_metric_is_kept_once_it_has_made_steps_few() {
    let mut density = normal(6, 0.99999);
    for chain in warmed(&mut density, NutsSettings::default(), 4) {
        assert!(chain.gradient_evaluations() < 5000, "{}", chain.gradient_evaluations());
    }
}

#[test]
fn a_given_metric_is_kept_and_the_momentum_accounts_for_the_energy() {
    let settings =
        NutsSettings { adaptation: Adaptation::Stan, warmup: Some(30), ..NutsSettings::default() };
    let covariance = vec![1.0, 1.8, 1.8, 4.0];
    let (mut density, mut chain) = (normal(2, 0.9), Chain::new(2, settings, 1, 1));
    chain.follow(StanTuning {
        is_engaged: false,
        metric: MetricKind::Dense,
        inverse_metric: Some(covariance.clone()),
        step_size: 0.7,
        ..StanTuning::default()
    });
    chain.keep_momenta();
    let mut check = |chain: &Chain, transition: &Transition| {
        let [a, b] = chain.momentum().unwrap()[..] else { panic!("there are two coordinates") };
        let kinetic = 0.5 * (a * a + 3.6 * a * b + 4.0 * b * b);
        assert!((kinetic - transition.log_density - transition.energy).abs() < 1e-9);
        assert_eq!(chain.step_size(), 0.7);
    };
    chain.warm_up(&mut density, &mut check).unwrap();
    assert_eq!(chain.warmup(), 30);
    assert!(chain.inverse_metric().iter().zip(covariance).all(|(a, b)| (a - b).abs() < 1e-12));
    assert_normal(&sample(&mut chain, &mut density, 1000).0, 0.15);
}

#[test]
fn stans_dense_adaptation_finds_the_covariance() {
    let settings = NutsSettings { adaptation: Adaptation::Stan, ..NutsSettings::default() };
    let mut chain = Chain::new(2, settings, 1, 1);
    chain.follow(StanTuning { metric: MetricKind::Dense, ..StanTuning::default() });
    chain.warm_up(&mut normal(2, 0.9), &mut |_, _| {}).unwrap();
    for (found, wanted) in chain.inverse_metric().into_iter().zip([1.0, 1.8, 1.8, 4.0]) {
        assert!((found / wanted - 1.0).abs() < 0.3, "{found} for {wanted}");
    }
}
