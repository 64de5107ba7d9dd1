//! The ends of supports, refused arguments, and what a trace makes of a call.

use std::f64::consts::{E, TAU};

use stan_autodiff::{FaultKind, Graph, input, value_and_gradient};
use stan_program::Type;
use stan_value::Value;
use stan_value::matrix::Matrix;

use crate::support::{call, call_as, differentiate, parse, run};

#[test]
fn edges_have_their_limits() {
    let cases = "normal_lpdf [] 0 1 => 0; normal_cdf [] 0 1 => 1; normal_lcdf inf 0 1 => 0;
        normal_lccdf inf 0 1 => -inf; lognormal_lpdf 0 0 1 => -inf; gamma_cdf 0 2 1 => 0;
        inv_gamma_lpdf -1 2 1 => -inf; uniform_lpdf 3 0 2 => -inf; uniform_cdf 3 0 2 => 1;
        pareto_lpdf 1 2 3 => -inf; pareto_lccdf 1 2 3 => 0; weibull_lpdf 0 1 1 => 0;
        weibull_lpdf -1 2 1 => -inf; beta_lpdf 0 1 1 => 0; beta_lccdf 1 2 2 => -inf;
        bernoulli_lpmf [1 1] 1 => 0; bernoulli_lpmf 1 0 => -inf; bernoulli_logit_lpmf 1 inf => 0;
        binomial_lpmf 0 5 0 => 0; binomial_lpmf 5 5 1 => 0; binomial_lpmf 0 0 0.5 => 0;
        binomial_cdf 9 5 0.5 => 1; binomial_cdf 2 5 0 => 1; binomial_cdf 2 5 1 => 0;
        beta_binomial_lpmf 6 5 1 1 => -inf; poisson_lpmf 0 0 => 0; poisson_lpmf 1 0 => -inf;
        poisson_lpmf 1 inf => -inf; poisson_log_lpmf 0 -inf => 0; poisson_log_lpmf 2 inf => -inf;
        poisson_cdf -1 2 => 0; poisson_cdf 3 0 => 1; discrete_range_lpmf 7 1 6 => -inf;
        poisson_binomial_lpmf 2 [1 0 1] => 0; poisson_binomial_lpmf 0 [] => 0;
        log_diff_exp -inf -inf => -inf; log_diff_exp 1 1 => -inf; log_diff_exp 1 2 => nan;
        log_diff_exp inf inf => nan; lmultiply 0 0 => 0; log1p NaN => nan; log_mix 0 1 2 => 2;
        lchoose 5 6 => -inf; lchoose 5 -1 => -inf; lchoose 0 0 => 0; lchoose -1 0 => 0;
        inv_Phi [0 0.5 1] => [-inf,0,inf];
        round [-2.5 0.49999999999999994 1.5] => [-3,0,2]; fmax NaN 1 => 1; fdim NaN 1 => nan;
        sqrt [4 2] => [2,1.41421]; step 0 => 1; int_step 0 => 0; modulus -7 2 => -1; modulus -2147483648 -1 => 0;
        to_int [-1.9 2.9] => [-1,2]; choose [5 3] [2 4] => [10,0]; falling_factorial 300 350 => 0;
        rising_factorial -0.5 2000000000 => -inf; inc_beta 2 3 1 => 1; inv_inc_beta 2 3 0 => 0;
        student_t_qf [0 0.5 1] 3 1 2 => [-inf,1,inf]; hypergeometric_2F1 1 1 4 1 => 1.5;
        hypergeometric_3F2 [1 1 1] [2 2] 1 => 1.64493; hypergeometric_3F2 [1 1 1] [2 2] -1 => 0.822467;
        hypergeometric_2F1 -2 1 -3 6 => 17; hypergeometric_2F1 -1 1 -1 3 => 4; lambert_w0 0 => 0";
    let failures: Vec<String> = cases
        .split(';')
        .filter_map(|case| {
            let (text, wanted) = case.split_once(" => ").unwrap();
            let got = run(text).map_or_else(|fault| fault.to_string(), |value| value.to_string());
            (got.replace("-0", "0") != wanted).then(|| format!("{} is {got}", text.trim()))
        })
        .collect();
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_fault_names_the_argument_the_element_and_the_value() {
    for (text, argument, element, message) in [
        (
            "normal_lpdf 0 0 [1 -2]",
            2,
            Some(1),
            "the standard deviation is -2, but must be positive",
        ),
        ("normal_lpdf [0 1] NaN 1", 1, None, "the mean is NaN, but must be finite"),
        (
            "normal_rng [0 1] [1 inf]",
            1,
            Some(1),
            "the standard deviation is inf, but must be finite",
        ),
        ("bernoulli_lpmf [0 1 2] 0.5", 0, Some(2), "the outcome is 2, but must be 0 or 1"),
        (
            "binomial_lpmf [1 7] 5 0.5",
            0,
            Some(1),
            "is 7, but must be at most the number of trials (5)",
        ),
        ("uniform_rng 2 [3 1]", 1, Some(1), "is 1, but must be greater than the lower bound (2)"),
        ("poisson_log_rng 25", 0, None, "must be less than 2^30"),
        ("wiener_lpdf [1 0.1] 1 0.2 0.5 1", 0, Some(1), "greater than the non-decision time (0.2)"),
        ("log1m [[0 0] [0 2]]", 0, Some(3), "the argument is 2, but must be 1 or less"),
        ("lchoose 3 5", 1, None, "is 5, but must be at most 1 more than the first (3)"),
        ("modulus 3 0", 1, None, "the divisor is 0"),
        ("to_int 3e9", 0, None, "is 3000000000, but must be between -2147483648 and 2147483647"),
    ] {
        let fault = run(text).unwrap_err();
        let place = (fault.kind, fault.argument, fault.element);
        assert_eq!(place, (FaultKind::Domain, Some(argument), element), "{text}");
        assert!(fault.message.contains(message), "{text}: {fault}");
    }
}

#[test]
fn sizes_that_differ_are_both_given() {
    for text in [
        "normal_lpdf [1] [1 2 3] 1",
        "normal_rng [1] [1 2 3]",
        "pow [1] [1 2 3]",
        "log_mix [1] [1 2 3]",
    ] {
        let fault = run(text).unwrap_err();
        assert_eq!(fault.kind, FaultKind::Size);
        assert!(
            fault.message.starts_with("argument 1 has size 1 and argument 2 has size 3"),
            "{fault}"
        );
    }
    let matrix = |rows, columns| Value::matrix(Matrix::filled(rows, columns, 1.0.into()));
    let fault = call("fmax", &[matrix(2, 3), matrix(3, 2)]).unwrap_err();
    assert!(fault.message.starts_with("argument 1 is 2 by 3 and argument 2 is 3 by 2"), "{fault}");
}

#[test]
fn an_integer_result_that_overflows_is_a_fault() {
    for text in [
        "abs -2147483648",
        "choose 100 50",
        "choose 2000000000 1000000000",
        "rising_factorial 1 13",
    ] {
        let (name, arguments) = parse(text);
        let fault = call_as(name, &arguments, &Type::Int, false).unwrap_err();
        assert!(fault.message.contains("an integer must be between"), "{text}: {fault}");
    }
}

#[test]
fn equal_arguments_each_get_their_slope() {
    for text in ["lbeta 2. 2.", "hypot 1. 1.", "log_mix 0.5 1. 1."] {
        let gradient = differentiate(text, false).1;
        let [.., a, b] = gradient[..] else { panic!("{text} has two slopes") };
        assert!(a != 0.0 && (a - b).abs() < 1e-14, "{text}");
    }
}

#[test]
fn common_calls_hold_at_other_points() {
    let calls = "normal_lpdf 1. 0. 1.; student_t_lpdf 1. 3. 0. 1.; lognormal_lpdf 1. 0. 1.;
        gamma_lpdf 1. 2. 1.; inv_gamma_lpdf 1. 2. 1.; weibull_lpdf 1. 2. 1.; pareto_lpdf 3. 2. 1.;
        uniform_lpdf 1. 0. 2.; beta_lpdf 0.5 2. 1.; binomial_lpmf 1 3 0.5; binomial_logit_lpmf 1 3 0.5;
        beta_binomial_lpmf 1 3 2. 1.; poisson_lpmf 1 2.; poisson_log_lpmf 1 2.; cauchy_lccdf 0. 0. 1.;
        neg_binomial_2_lpmf 1 2. 3.; neg_binomial_2_log_lpmf 1 2. 3.; normal_lcdf 1. 0. 1.;
        log1m 0.5; lbeta 1. 2.; lchoose 5. 2.; log_diff_exp 2. 1.; log_mix 0.5 1. 2.; tgamma 2.;
        Phi 1.; lmultiply 1. 2.; round 1.2; fmod 5. 2.; asinh 1.; logical_lt 1. 2.; is_nan 1.";
    for text in calls.split(';') {
        let (name, arguments) = parse(text);
        let mut trace = Graph::trace();
        trace.record(|| {
            let recorded = Value::tuple(arguments).map_reals(&mut |x| input(x.value()));
            call(name, recorded.items()).unwrap();
        });
        assert!(!trace.peeked && trace.calls.is_empty(), "{text}");
    }
}

#[test]
fn each_quantile_in_a_container_gets_its_own_slope() {
    let (value, gradient) = value_and_gradient(&[0.0, 0.5, 0.841_344_746_068_542_9], |p| {
        let rows = Value::array([Value::array([p[0], p[1]]), Value::array([0.5.into(), p[2]])]);
        let quantiles = call("inv_Phi", &[rows])?;
        Ok(quantiles.numbers()[1] + 2.0 * quantiles.numbers()[3])
    })
    .unwrap();
    let wanted = [0.0, TAU.sqrt(), 2.0 * (TAU * E).sqrt()];
    assert!((value - 2.0).abs() < 1e-14, "{value}");
    assert!(gradient.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-13), "{gradient:?}");
}

/// The value is from mpmath, on panels that shrink towards the nearest start.
#[test]
fn a_very_early_passage_comes_from_the_nearest_starts() {
    let found = run("wiener_lpdf 0.0011538 5.949 0. 0.36058 -4.0908 0.88547 0.71755 0.1495");
    assert!((found.unwrap().as_real().value() + 1_224.624_660_177_759_5).abs() < 1e-10);
}
