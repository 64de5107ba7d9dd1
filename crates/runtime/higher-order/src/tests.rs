//! The built-ins against closed forms.

use std::sync::Arc;

use rand::SeedableRng;
use stan_autodiff::{Domain, Fault, FaultKind, Real, Rng, ScalarFunction, value_and_gradient};
use stan_distributions::variate;
use stan_linalg::Matrix;
use stan_program::Type;
use stan_value::{Callable, Context, Registry, Value};

fn function(body: fn(&[Value]) -> Value) -> Value {
    struct Body(fn(&[Value]) -> Value);
    impl Callable for Body {
        fn call(&self, arguments: &[Value], _: bool) -> Result<Value, Fault> {
            Ok(self.0(arguments))
        }
    }
    Value::Function(Arc::new(Arc::new(Body(body))))
}

fn call_seeded(name: &str, arguments: &[Value], rng: &mut Rng) -> Result<Value, Fault> {
    let mut registry = Registry::default();
    crate::register(&mut registry);
    let mut context =
        Context { result: &Type::Real, drop_constants: false, log_jacobian: Real::ZERO, rng };
    registry.get(name).unwrap()(arguments, &mut context)
}

fn call(name: &str, arguments: &[Value]) -> Result<Value, Fault> {
    call_seeded(name, arguments, &mut Rng::seed_from_u64(1))
}

/// Compares the value and the gradient of the sum of a call's results.
fn agree(
    name: &str,
    at: &[f64],
    tolerance: f64,
    arguments: impl Fn(&[Real]) -> Vec<Value>,
    exact: impl Fn(&[Real]) -> Real,
) {
    let flat = |(value, gradient)| [vec![value], gradient].concat();
    let found = value_and_gradient(at, |x| Ok(Real::total(&call(name, &arguments(x))?.numbers())));
    let (found, wanted) =
        (flat(found.unwrap()), flat(value_and_gradient(at, |x| Ok(exact(x))).unwrap()));
    let is_close = found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < tolerance);
    assert!(is_close, "{name}: {found:?}, not {wanted:?}");
}

/// y' = -k t y
fn decay(arguments: &[Value]) -> Value {
    let rate = arguments[2].as_real() * arguments[0].as_real();
    Value::vector(arguments[1].numbers().iter().map(|&y| -rate * y).collect())
}

#[test]
fn the_adjoint_gives_those_gradients_with_either_solver_in_either_pass() {
    for (forward, backward) in [(1, 1), (1, 2), (2, 1), (2, 2)] {
        let arguments = |x: &[Real]| {
            let state = Value::vector(vec![x[0], Real::ONE]);
            let problem = [function(decay), state, x[1].into(), Value::array([x[2], x[2], x[3]])];
            let (one, each) = (Value::from(1e-10), Value::vector(vec![1e-10.into(); 2]));
            let tolerances = [&one, &each, &one, &each, &one, &one].map(Value::clone);
            let choices = [9999, 150, 1, forward, backward].map(Value::Int);
            [&problem[..], &tolerances, &choices, &[x[4].into()]].concat()
        };
        agree("ode_adjoint_tol_ctl", &[2.0, 0.3, 0.8, 1.5, 0.7], 1e-6, arguments, |x| {
            let at = |t: Real| (x[0] + 1.0) * (0.5 * x[4] * (x[1].square() - t.square())).exp();
            2.0 * at(x[2]) + at(x[3])
        });
    }
}

#[test]
fn ordinary_equations_have_gradients_by_state_times_and_parameters() {
    for name in ["ode_rk45_tol", "ode_ckrk_tol", "ode_adams_tol", "ode_bdf_tol"] {
        let arguments = |x: &[Real]| {
            let (state, times) = (Value::vector(vec![x[0], Real::ONE]), Value::array([x[2], x[3]]));
            vec![
                function(decay),
                state,
                x[1].into(),
                times,
                1e-9.into(),
                1e-9.into(),
                9999.into(),
                x[4].into(),
            ]
        };
        agree(name, &[2.0, 0.3, 0.8, 1.5, 0.7], 1e-6, arguments, |x| {
            let at = |t: Real| (x[0] + 1.0) * (0.5 * x[4] * (x[1].square() - t.square())).exp();
            at(x[2]) + at(x[3])
        });
    }
}

#[test]
fn an_algebraic_state_has_the_sensitivity_that_its_equation_implies() {
    let residual = function(|arguments| {
        let (y, slope, k) =
            (arguments[1].numbers(), arguments[2].numbers(), arguments[3].as_real());
        Value::vector(vec![slope[0] + y[1], y[1] - k * y[0].square()])
    });
    let arguments = |x: &[Real]| {
        // The solver is not told how the second state depends on the parameters.
        let flow = Real::from((x[1] * x[0].square()).current());
        let (state, slope) =
            (Value::vector(vec![x[0], flow]), Value::vector(vec![-flow, Real::ZERO]));
        vec![residual.clone(), state, slope, 2000.0.into(), Value::array([2002.0]), x[1].into()]
    };
    agree("dae", &[1.5, 0.6], 1e-7, arguments, |x| {
        let y = x[0] / (1.0 + 2.0 * x[0] * x[1]);
        y + x[1] * y.square()
    });
}

#[test]
fn bad_times_and_sizes_are_named() {
    let failure = |f, times: [f64; 2]| {
        let arguments = [
            function(f),
            Value::vector(vec![Real::ONE]),
            0.0.into(),
            Value::array(times),
            1.0.into(),
        ];
        call("ode_rk45", &arguments).unwrap_err()
    };
    assert!(failure(decay, [0.0, 1.0]).message.contains("after the initial time"));
    assert_eq!(failure(decay, [2.0, 1.0]).element, Some(1));
    assert_eq!(failure(|_| Value::vector(Vec::new()), [1.0, 2.0]).kind, FaultKind::Size);
}

#[test]
fn roots_move_with_their_parameters_and_not_with_the_guess() {
    let system = function(|arguments| {
        let (y, a) = (arguments[0].numbers(), arguments[1].numbers());
        Value::vector(vec![y[0].square() - a[0], y[0] * y[1] - a[1]])
    });
    for name in ["solve_newton", "solve_powell"] {
        let arguments = |x: &[Real]| {
            vec![system.clone(), Value::vector(vec![x[0]; 2]), Value::vector(x.to_vec())]
        };
        agree(name, &[3.0, 0.4], 1e-12, arguments, |x| x[0].sqrt() + x[1] / x[0].sqrt());
    }
}

#[test]
fn integrals_have_gradients_by_limits_and_parameters() {
    let integrand =
        function(|arguments| (-arguments[2].as_real() * arguments[0].as_real()).exp().into());
    for name in ["integrate_1d_double_exponential", "integrate_1d_gauss_kronrod"] {
        let tail = |x: &[Real], from: Real| (-x[2] * from).exp() / x[2];
        let between = |x: &[Real]| vec![integrand.clone(), x[0].into(), x[1].into(), x[2].into()];
        agree(name, &[-0.5, 2.0, 1.3], 1e-9, between, |x| tail(x, x[0]) - tail(x, x[1]));
        let beyond = |x: &[Real]| {
            let settings = [f64::INFINITY.into(), 1e-10.into(), 0.0.into(), 12.into()];
            [&[integrand.clone(), x[0].into()][..], &settings, &[x[2].into()]].concat()
        };
        agree(&format!("{name}_tol"), &[-0.5, 2.0, 1.3], 1e-9, beyond, |x| tail(x, x[0]));
        assert!(call(name, &between(&[Real::ONE, Real::ZERO, Real::ONE])).is_err());
    }
}

/// Two latent variables with variance 1 and the given covariance.
fn correlated(covariance: Real) -> [Value; 2] {
    let prior = |x: &[Value]| {
        Value::matrix(Matrix::from_fn(2, 2, |i, j| if i == j { Real::ONE } else { x[0].as_real() }))
    };
    [function(prior), Value::tuple([covariance.into()])]
}

/// The sum of the latent variables is measured as 1, with the given precision.
fn measured_sum(x: &[Real]) -> Vec<Value> {
    let likelihood = |x: &[Value]| {
        (-0.5 * x[1].as_real() * (Real::total(&x[0].numbers()) - 1.0).square()).into()
    };
    [&[function(likelihood), Value::tuple([x[0].into()]), 2.into()][..], &correlated(x[1])].concat()
}

#[test]
fn the_approximation_is_exact_for_a_normal_likelihood() {
    agree("laplace_marginal", &[3.0, 0.4], 1e-12, measured_sum, |x| {
        let spread = 1.0 + x[0] * (2.0 + 2.0 * x[1]);
        -0.5 * (spread.ln() + x[0] / spread)
    });
    // The mean is 3/7 each, the variance 5/14, and the covariance -1/7.
    let arguments = measured_sum(&[2.0.into(), 0.5.into()]);
    let moments = call("laplace_latent_solve", &arguments).unwrap();
    let moments: Vec<f64> = moments.numbers().iter().map(|x| x.value()).collect();
    let root = (5.0_f64 / 14.0).sqrt();
    let wanted = [3.0 / 7.0, 3.0 / 7.0, root, -1.0 / 7.0 / root, 0.0, 0.3_f64.sqrt()];
    assert!(moments.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-12), "{moments:?}");

    let (mut rng, mut means) = (Rng::seed_from_u64(1), [0.0; 3]);
    for _ in 0..1000 {
        let draw = call_seeded("laplace_latent_rng", &arguments, &mut rng).unwrap();
        let [a, b] = [0, 1].map(|i| draw.numbers()[i].value() - 3.0 / 7.0);
        stan_linalg::add_multiple(&mut means, 1e-3, &[a, b * b, a * b]);
    }
    let wanted = [0.0, 5.0 / 14.0, -1.0 / 7.0];
    assert!(means.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 0.05), "{means:?}");
}

/// One group with the counts 2 and 5 and an offset, beside a group without observations.
fn poisson_marginal(x: &[Real]) -> Real {
    let mut mode = Real::ONE;
    for _ in 0..30 {
        let rate = 2.0 * (mode + x[0]).exp();
        mode += (7.0 - rate - mode) / (rate + 1.0);
    }
    let rate = 2.0 * (mode + x[0]).exp();
    7.0 * (mode + x[0]) - rate - 240.0_f64.ln() - 0.5 * (mode.square() + rate.ln_1p())
}

#[test]
fn a_built_in_likelihood_groups_its_observations() {
    let arguments = |x: &[Real]| {
        let data =
            [Value::array([2, 5]), Value::array([2, 2]), Value::vector(vec![x[0]; 2]), 1.into()];
        [&data[..], &correlated(x[1])].concat()
    };
    agree("laplace_marginal_poisson_log_lpmf", &[0.3, 0.5], 1e-7, arguments, poisson_marginal);
}

/// The first of two independent variables has three observations, and an offset of 0.5.
#[test]
fn each_built_in_likelihood_is_drawn_from_its_normal_approximation() {
    // The log likelihood's slope and its negative curvature, where the mean or the odds are m.
    type Derivatives = fn(f64) -> [f64; 2];
    let families: [(&str, Derivatives); 3] = [
        ("bernoulli_logit", |m| [1.0 - 3.0 * m / (1.0 + m), 3.0 * m / (1.0 + m).powi(2)]),
        ("poisson_log", |m| [1.0 - 3.0 * m, 3.0 * m]),
        ("neg_binomial_2_log", |m| [1.0 - 7.0 * m / (2.0 + m), 14.0 * m / (2.0 + m).powi(2)]),
    ];
    for ((family, derivatives), tol) in families.into_iter().flat_map(|x| [(x, ""), (x, "_tol")]) {
        let (mut mode, mut precision) = (0.0_f64, 1.0);
        for _ in 0..30 {
            let [slope, curvature] = derivatives((mode + 0.5).exp());
            precision = 1.0 + curvature;
            mode += (slope - mode) / precision;
        }
        let mut arguments = vec![Value::array([0, 1, 0]), Value::array([1, 1, 1])];
        arguments.extend(family.starts_with("neg").then(|| Value::vector(vec![2.0.into(); 2])));
        arguments.extend([Value::vector(vec![0.5.into(); 2]), 1.into()]);
        arguments.extend(correlated(Real::ZERO));
        arguments.extend(
            (tol == "_tol").then(|| call("generate_laplace_options", &[2.into()]).unwrap()),
        );

        let name = format!("laplace_latent{tol}_{family}_rng");
        let draw = call_seeded(&name, &arguments, &mut Rng::seed_from_u64(4)).unwrap();
        let rng = &mut Rng::seed_from_u64(4);
        let wanted = [mode + variate::normal(rng) / precision.sqrt(), variate::normal(rng)];
        let is_close = |(x, wanted): (&Real, f64)| (x.value() - wanted).abs() < 1e-7;
        assert!(draw.numbers().iter().zip(wanted).all(is_close), "{name}: {draw}, not {wanted:?}");
    }
}

#[test]
fn options_too_large_for_memory_are_refused() {
    let fault = call("generate_laplace_options", &[i32::MAX.into()]).unwrap_err();
    assert!(fault.message.contains("the limit for one value"), "{fault}");
}

#[test]
fn a_likelihood_with_only_a_gradient_is_differenced() {
    let likelihood = function(|x| {
        let exp = ScalarFunction(|x, _, partials| {
            partials[0] = x[0].exp();
            partials[0]
        });
        let log_rate = x[0].numbers()[1] + x[1].as_real();
        (7.0 * log_rate - 2.0 * exp.of([log_rate]) - 240.0_f64.ln()).into()
    });
    let arguments = |x: &[Real]| {
        let options =
            call("generate_laplace_options", &[Value::vector(vec![Real::ONE; 2])]).unwrap();
        let first = [likelihood.clone(), Value::tuple([x[0].into()]), 1.into()];
        [&first[..], &correlated(x[1]), &[options]].concat()
    };
    agree("laplace_marginal_tol", &[0.3, 0.5], 1e-7, arguments, poisson_marginal);
}

#[test]
fn a_function_that_decides_on_values_or_rejects_keeps_its_meaning() {
    let switched = |arguments: &[Value]| {
        let slope =
            if arguments[0].as_real().value() < 1.0 { arguments[2].as_real() } else { Real::ONE };
        Value::vector(vec![slope])
    };
    let arguments = |f: Value, x: Real| {
        vec![f, Value::vector(vec![Real::ZERO]), 0.0.into(), Value::array([3.0]), x.into()]
    };
    agree("ode_bdf", &[0.4], 1e-7, |x| arguments(function(switched), x[0]), |x| x[0] + 2.0);

    struct Bounded;
    impl Callable for Bounded {
        fn call(&self, arguments: &[Value], _: bool) -> Result<Value, Fault> {
            let time = arguments[0].as_real();
            time.require(Domain::new(0.0, 2.9, "early"), "time")?;
            Ok(Value::vector(vec![(9.0 * time).sin()]))
        }
    }
    let bounded = Value::Function(Arc::new(Arc::new(Bounded)));
    let fault = call("ode_adams", &arguments(bounded, Real::ONE)).unwrap_err();
    assert!(fault.message.contains("must be early"));
}
