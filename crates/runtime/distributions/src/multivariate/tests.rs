//! Draws against their known moments, far tails, and the faults for bad arguments.

use rand::{RngExt, SeedableRng};
use stan_autodiff::{Fault, FaultKind, Graph, Real, Rng, input, value_and_gradient};
use stan_program::Type;
use stan_special::LOG_SQRT_TWO_PI;
use stan_value::matrix::Matrix;
use stan_value::{Context, Registry, Value};

fn caller(name: &str) -> impl FnMut(&[Value]) -> Result<Value, Fault> {
    let (mut registry, mut rng) = (Registry::default(), Rng::seed_from_u64(3));
    crate::multivariate::register(&mut registry);
    let builtin = registry.get(name).unwrap().clone();
    move |arguments| {
        let rng = &mut rng;
        builtin(
            arguments,
            &mut Context {
                result: &Type::Real,
                drop_constants: false,
                log_jacobian: Real::ZERO,
                rng,
            },
        )
    }
}

fn vector<const N: usize>(items: [f64; N]) -> Value {
    Value::vector(items.map(Real::from).to_vec())
}

fn matrix<const R: usize, const C: usize>(rows: [[f64; C]; R]) -> Value {
    Value::matrix(Matrix::from_fn(R, C, |i, j| rows[i][j].into()))
}

/// Each statistic's mean must lie within four standard errors of the wanted one.
fn expect<const N: usize>(
    name: &str,
    arguments: &[Value],
    statistics: impl Fn(&[f64]) -> [f64; N],
    wanted: [f64; N],
) {
    const DRAWS: f64 = 3000.0;
    let (mut draw, mut sums) = (caller(name), [(0.0, 0.0); N]);
    for _ in 0..DRAWS as usize {
        let found = statistics(&crate::multivariate::values(&draw(arguments).unwrap().numbers()));
        for k in 0..N {
            let error = found[k] - wanted[k];
            sums[k] = (sums[k].0 + error, sums[k].1 + error * error);
        }
    }
    for (k, (sum, squares)) in sums.into_iter().enumerate() {
        assert!(
            sum.abs() <= 4.0 * squares.sqrt() + 1e-9,
            "{name}, statistic {k}: off by {}",
            sum / DRAWS
        );
    }
}

fn shares(draw: &[f64]) -> [f64; 3] {
    [1.0, 2.0, 3.0].map(|category| f64::from(draw[0] == category))
}

#[test]
fn categories_are_drawn_with_their_probabilities() {
    let chances = [0.2, 0.5, 0.3];
    let log_odds = vector(chances.map(|chance: f64| chance.ln() + 800.0));
    expect("categorical_rng", &[vector([0.4, 0.0, 0.6])], shares, [0.4, 0.0, 0.6]);
    expect("categorical_logit_rng", std::slice::from_ref(&log_odds), shares, chances);
    let cuts = vector([1.0 + 0.25_f64.ln(), 1.0 + (7.0_f64 / 3.0).ln()]);
    expect("ordered_logistic_rng", &[1.0.into(), cuts], shares, chances);
    expect(
        "ordered_probit_rng",
        &[1.0.into(), vector([0.158_378_8, 1.524_400_5])],
        shares,
        chances,
    );

    let counts = |x: &[f64]| [x[0], x[2], x[0] * x[1], x.iter().sum()];
    expect("multinomial_rng", &[vector(chances), 10.into()], counts, [2.0, 3.0, 9.0, 10.0]);
    expect("multinomial_logit_rng", &[log_odds, 10.into()], counts, [2.0, 3.0, 9.0, 10.0]);
    expect(
        "dirichlet_multinomial_rng",
        &[vector(chances), 10.into()],
        counts,
        [2.0, 3.0, 4.5, 10.0],
    );
    expect("dirichlet_rng", &[vector([2.0, 5.0, 3.0])], counts, [0.2, 0.3, 1.0 / 11.0, 1.0]);
    expect("dirichlet_rng", &[vector([2e-5, 5e-5, 3e-5])], |x| [x[0], x[2]], [0.2, 0.3]);

    let regression = [matrix([[1.0, 2.0], [0.0, -1.0]]), vector([-1.0, 0.0]), vector([-1.0, 1.0])];
    expect("bernoulli_logit_glm_rng", &regression, |x| [x[0], x[1]], [0.5, 0.268_941]);
}

#[test]
fn a_trace_follows_small_draws_and_gives_up_on_large_ones() {
    for (size, holds) in [(3, true), (1000, false)] {
        let mut trace = Graph::trace();
        let drawn = trace.record(|| {
            let log_odds = Value::vector((0..size).map(|_| input(0.0)).collect());
            caller("categorical_logit_rng")(&[log_odds])
        });
        assert_eq!((matches!(drawn, Ok(Value::TracedInt(_))), !trace.peeked), (holds, holds));
    }
}

fn covariance() -> Value {
    matrix([[4.0, 2.0], [2.0, 10.0]])
}

fn factor() -> Value {
    matrix([[2.0, 0.0], [1.0, 3.0]])
}

#[test]
fn vectors_are_drawn_with_their_means_and_covariances() {
    let moments = |x: &[f64]| [x[2], x[3], x[0] * x[0], x[0] * x[1], x[1] * x[1], x[0] * x[2]];
    let locations = Value::array([vector([0.0, 0.0]), vector([1.0, -2.0])]);
    for (suffix, spread) in [("", covariance()), ("_cholesky", factor())] {
        let arguments = [10.0.into(), locations.clone(), spread];
        expect(
            &format!("multi_normal{suffix}_rng"),
            &arguments[1..],
            moments,
            [1.0, -2.0, 4.0, 2.0, 10.0, 0.0],
        );
        expect(
            &format!("multi_student_t{suffix}_rng"),
            &arguments,
            moments,
            [1.0, -2.0, 5.0, 2.5, 12.5, 0.0],
        );
    }
}

#[test]
fn matrices_are_drawn_with_their_moments() {
    let moments = |[a, b, c]: [f64; 3]| [a, b, c, a * a];
    let full = |x: &[f64]| moments([x[0], x[2], x[3]]);
    let squared = |x: &[f64]| moments([x[0] * x[0], x[0] * x[1], x[1] * x[1] + x[3] * x[3]]);
    for (prefix, wanted) in [("", [52.0, 26.0, 130.0, 3120.0]), ("inv_", [0.4, 0.2, 1.0, 0.2])] {
        expect(&format!("{prefix}wishart_rng"), &[13.0.into(), covariance()], full, wanted);
        expect(&format!("{prefix}wishart_cholesky_rng"), &[13.0.into(), factor()], squared, wanted);
    }
    // Every correlation has the variance 1 / (2 shape + size - 1).
    let (arguments, wanted) = ([3.into(), 1.5.into()], [0.0, 0.2, 0.2, 1.0]);
    expect("lkj_corr_rng", &arguments, |x| [x[2], x[1] * x[1], x[5] * x[5], x[8]], wanted);
    let of_factor = |x: &[f64]| {
        [x[2], x[1] * x[1], (x[1] * x[2] + x[4] * x[5]).powi(2), x[1] * x[1] + x[4] * x[4]]
    };
    expect("lkj_corr_cholesky_rng", &arguments, of_factor, wanted);
}

#[test]
fn hidden_paths_are_drawn_with_their_posterior_probabilities() {
    let log_densities =
        matrix([[1.0, 2.0], [3.0, 1.0]].map(|row| row.map(|x: f64| x.ln() - 900.0)));
    let arguments = [log_densities, matrix([[0.9, 0.1], [0.3, 0.7]]), vector([0.5, 0.5])];
    let paths = |x: &[f64]| {
        [[1.0, 1.0], [1.0, 2.0], [2.0, 1.0], [2.0, 2.0]].map(|path| f64::from(x == path))
    };
    expect("hmm_latent_rng", &arguments, paths, [1.8, 0.1, 1.8, 2.1].map(|weight| weight / 5.8));
}

#[test]
fn densities_keep_their_digits_far_in_the_tails() {
    let density = |name, arguments: &[Value]| caller(name)(arguments).unwrap().as_real().value();
    for (location, wanted) in [(-10.0, -53.231_285_150_512_47), (45.0, -804.608_442_013_753_8)] {
        let found =
            density("ordered_probit_lpmf", &[2.into(), location.into(), vector([0.0, 5.0])]);
        assert!((found - wanted).abs() < 1e-10, "{found}");
    }
    let stuck = [matrix([[-2000.0], [0.0]]), matrix([[1.0, 0.0], [0.0, 1.0]]), vector([1.0, 0.0])];
    assert_eq!(density("hmm_marginal", &stuck), -2000.0);
}

#[test]
fn the_probit_gradient_is_a_difference_of_normal_densities() {
    for location in [-2.0, 0.0, 0.4] {
        let (log, gradient) = value_and_gradient(&[location, -1.0, 1.0], |x| {
            let arguments = [2.into(), x[0].into(), Value::vector(x[1..].to_vec())];
            Ok(caller("ordered_probit_lpmf")(&arguments)?.as_real())
        })
        .unwrap();
        let [below, above] = [-1.0, 1.0]
            .map(|cut: f64| (-0.5 * (cut - location).powi(2) - LOG_SQRT_TWO_PI - log).exp());
        for (found, wanted) in gradient.iter().zip([below - above, -below, above]) {
            assert!((found - wanted).abs() < 1e-14, "{gradient:?}");
        }
    }
}

/// CmdStan 2.39 counts only the first.
#[test]
fn one_location_serves_every_ordered_outcome() {
    let arguments = [Value::array([1, 2, 2]), 0.5.into(), vector([0.5])];
    let found = caller("ordered_probit_lpmf")(&arguments).unwrap().as_real().exp().value();
    assert!((found - 0.125).abs() < 1e-15);
}

#[test]
fn a_bad_argument_is_named() {
    use FaultKind::{Domain, Size};
    let (half, none) = (vector([0.5, 0.5]), vector([]));
    let indefinite = matrix([[1.0, 2.0], [2.0, 1.0]]);
    let cases: [(&str, &[Value], _, _); 12] = [
        ("categorical_lpmf", &[3.into(), half.clone()], Domain, 0),
        ("categorical_lpmf", &[1.into(), vector([0.5, 0.6])], Domain, 1),
        ("categorical_logit_rng", std::slice::from_ref(&none), Size, 0),
        ("multinomial_lpmf", &[Value::array([1, 2, 3]), half.clone()], Size, 1),
        ("dirichlet_lpdf", &[half.clone(), vector([1.0, 0.0])], Domain, 1),
        ("ordered_logistic_lpmf", &[1.into(), 0.0.into(), half.clone()], Domain, 2),
        ("multi_normal_lpdf", &[half.clone(), half.clone(), indefinite], Domain, 2),
        ("multi_normal_lpdf", &[half.clone(), half.clone(), factor()], Domain, 2),
        ("multi_normal_cholesky_lpdf", &[half.clone(), half.clone(), covariance()], Domain, 2),
        ("wishart_lpdf", &[covariance(), 1.0.into(), covariance()], Domain, 1),
        (
            "normal_id_glm_lpdf",
            &[half.clone(), factor(), 0.0.into(), none.clone(), 1.0.into()],
            Size,
            3,
        ),
        (
            "normal_id_glm_lpdf",
            &[half.clone(), factor(), 0.0.into(), half.clone(), 0.0.into()],
            Domain,
            4,
        ),
    ];
    for (name, arguments, kind, position) in cases {
        let fault = caller(name)(arguments).unwrap_err();
        assert_eq!((fault.kind, fault.argument), (kind, Some(position)), "{name}: {fault}");
    }
}

/// Sizes are mostly `size`. Vectors are increasing simplexes and square matrices are identities, so
/// that a call gets past the checks of values.
fn plausible(ty: &Type, size: usize, rng: &mut Rng) -> Value {
    let mut some_size = || if rng.random_bool(0.85) { size } else { rng.random_range(0..4) };
    let (rows, columns) = (some_size(), some_size());
    let simplex =
        || (1..=rows).map(|k| (2.0 * k as f64 / (rows * rows + rows) as f64).into()).collect();
    match ty {
        Type::Int => rng.random_range(0..=size as i32).into(),
        Type::Real => 3.5.into(),
        Type::Vector => Value::vector(simplex()),
        Type::RowVector => Value::row_vector(simplex()),
        Type::Array(element) => Value::array((0..rows).map(|_| plausible(element, size, rng))),
        _ => Value::matrix(Matrix::identity(rows, columns)),
    }
}

#[test]
fn empty_and_unequal_sizes_give_a_number_or_a_fault() {
    let (mut registry, rng) = (Registry::default(), &mut Rng::seed_from_u64(5));
    crate::multivariate::register(&mut registry);
    for function in
        stan_signatures::functions().filter(|function| registry.get(function.name()).is_some())
    {
        let (mut call, mut answers) = (caller(function.name()), 0);
        for signature in function.signatures() {
            for size in [0, 1, 2, 3].repeat(20) {
                let arguments: Vec<Value> = signature
                    .parameters
                    .iter()
                    .map(|parameter| plausible(&parameter.ty, size, rng))
                    .collect();
                if let Ok(value) = call(&arguments) {
                    answers += 1;
                    assert!(
                        value.numbers().iter().all(|x| !x.value().is_nan()),
                        "{}{arguments:?}",
                        function.name()
                    );
                }
            }
        }
        assert!(answers > 0, "{}", function.name());
    }
}

#[test]
fn a_draw_too_large_for_memory_is_refused() {
    let fault = caller("lkj_corr_rng")(&[100_000.into(), 1.0.into()]).unwrap_err();
    assert!(fault.message.contains("the limit for one value"), "{fault}");
}
