//! Functions at the edges of their domains, and corners where Stan's manual and CmdStan part.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LN_10, SQRT_2};

use super::language::printed;
use super::log_density;
use crate::support::number;

/// An expression of the vector `x`, a point, the value there, and as much of the gradient as exists.
type Case<'a> = (&'a str, &'a [f64], f64, &'a [f64]);

/// Holds plan and evaluator to a relative tolerance, which is none at 0.
fn assert_cases(tolerance: f64, cases: &[Case<'_>]) {
    let mut failures = Vec::new();
    for (expression, point, value, gradient) in cases {
        let source = format!(
            "functions {{ int two_lp() {{ target += 10; return 2; }}
                          vector pair_lp() {{ target += 10; return [1, 2]'; }} }}
             parameters {{ vector[{}] x; }} model {{ target += {expression}; }}",
            point.len()
        );
        for flags in [&[][..], &["--evaluator"]] {
            let (status, report) = log_density(&source, "{}", &format!("[{point:?}]"), flags);
            assert_eq!(status, 0, "{expression}: {report}");
            let answer = &report["points"][0];
            let slopes = answer["gradient"].as_array().unwrap();
            let got: Vec<f64> =
                [&answer["log_density"]].into_iter().chain(slopes).map(number).collect();
            let is_close = |(got, want): (&f64, &f64)| {
                got.total_cmp(want).is_eq()
                    || (got.is_nan() && want.is_nan())
                    || (want.is_finite() && (got - want).abs() <= tolerance * want.abs())
            };
            if !got.iter().zip([value].into_iter().chain(*gradient)).all(is_close) {
                failures.push(format!("{expression} at {point:?} with {flags:?} gives {got:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn elementary_functions_are_as_exact_as_in_c() {
    assert_cases(
        0.0,
        &[
            ("fmod(x[1], 49)", &[98.0], 0.0, &[1.0]),
            ("fmod(x[1], x[2])", &[1.0, 0.1], 0.09999999999999995, &[]),
            ("fmod(x[1], x[2])", &[1e18, 7.0], 1.0, &[]),
            ("fmod(x[1], x[2])", &[-7.5, 2.0], -1.5, &[1.0, 3.0]),
            ("log2(x[1])", &[8.0], 3.0, &[]),
            ("log10(x[1])", &[1000.0], 3.0, &[]),
            ("exp2(x[1])", &[3.0], 8.0, &[8.0 * LN_2]),
            ("cbrt(x[1])", &[-64.0], -4.0, &[1.0 / 48.0]),
            ("sum(floor(log10(x)))", &[1000.0; 300], 900.0, &[]),
        ],
    );
    assert_cases(
        1e-15,
        &[
            ("log2(x[1]) + log10(x[2])", &[4.0, 10.0], 3.0, &[0.25 / LN_2, 0.1 / LN_10]),
            ("hypot(x[1], x[2])", &[1e200; 2], SQRT_2 * 1e200, &[FRAC_1_SQRT_2; 2]),
            ("abs(to_complex(x[1], x[2]))", &[3e-300, 4e-300], 5e-300, &[0.6, 0.8]),
        ],
    );
}

#[test]
fn limits_and_nan_are_stans() {
    assert_cases(
        1e-14,
        &[
            ("get_real(pow(to_complex(x[1], x[2]), x[3]))", &[0.0, 0.0, -1.0], f64::INFINITY, &[]),
            ("get_real(pow(to_complex(x[1], x[2]), x[3]))", &[0.0, 0.0, 2.0], 0.0, &[]),
            ("lbeta(x[1] + positive_infinity(), x[2])", &[0.0, 0.4], f64::NEG_INFINITY, &[]),
            ("max([not_a_number(), x[1], x[2]])", &[1.0, 2.0], f64::NAN, &[]),
            ("is_nan(min([sqrt(x[1]), x[2]]))", &[-1.0, 2.0], 1.0, &[]),
            ("max([x[1], not_a_number(), x[2]])", &[1.0, 2.0], 2.0, &[0.0, 1.0]),
            ("x[1] + falling_factorial(30, 15)", &[0.0], 202_843_204_931_727_360_000.0, &[1.0]),
            ("x[1] + log(rising_factorial(1, 20))", &[0.0], 42.335616460753485, &[1.0]),
            ("x[1] + falling_factorial(5, 2) %/% 3", &[0.0], 6.0, &[1.0]),
            ("dot_product([0.3, 0.9], log_softmax(x))", &[1e17; 2], -1.2 * LN_2, &[-0.3, 0.3]),
            ("log_softmax(x)[1]", &[1e17; 4], -2.0 * LN_2, &[0.75, -0.25, -0.25, -0.25]),
        ],
    );
    let body = r#"print(">", dirichlet_rng([0, 2.5, 0]'));"#;
    assert_eq!(printed("", body), "[0,1,0]");
}

#[test]
fn derivatives_hold_at_the_ends_of_a_domain() {
    let drop = (-3.0_f64).exp_m1();
    assert_cases(
        1e-14,
        &[
            ("log_mix(x[1], x[2], x[3])", &[0.0, -1.0, 2.0], 2.0, &[drop, 0.0, 1.0]),
            ("log_mix(x[1], x[2], x[3])", &[1.0, 2.0, -1.0], 2.0, &[-drop, 1.0, 0.0]),
            ("log_mix(0 * x[1], x[2], x[3])", &[0.0, 900.0, 2.0], 2.0, &[0.0, 0.0, 1.0]),
            ("log_mix(x[1:2], x[3:4])", &[0.0, 1.0, LN_2, 0.0], 0.0, &[2.0, 1.0, 0.0, 1.0]),
            ("exponential_lccdf(x[1] | 2)", &[0.0], 0.0, &[-2.0]),
            ("exponential_cdf(x | 2)", &[0.0, 0.5 * LN_2], 0.0, &[1.0, 0.0]),
            ("weibull_lccdf(0 * x[1] | 0.5, 1)", &[1.0], 0.0, &[0.0]),
            ("uniform_cdf(x[1] | 1, 5)", &[1.0], 0.0, &[0.25]),
            ("beta_lccdf(x[1] | 1, 2.5)", &[0.0], 0.0, &[-2.5]),
            ("beta_lcdf(x[1] | 2.5, 1)", &[1.0], 0.0, &[2.5]),
            ("poisson_cdf(0 | x[1])", &[0.0], 1.0, &[-1.0]),
            ("binomial_lcdf(0 | 10, x[1])", &[0.0], 0.0, &[-10.0]),
            ("binomial_cdf(9 | 10, x[1])", &[1.0], 0.0, &[-10.0]),
            ("inc_beta(1, 3, x[1]) + gamma_p(1, x[2])", &[0.0, 0.0], 0.0, &[3.0, 1.0]),
        ],
    );
}

/// The answers are mpmath's, at 330 digits.
#[test]
fn tails_and_their_derivatives_hold_at_tiny_shapes_and_scales() {
    #[rustfmt::skip]
    assert_cases(1e-10, &[
        ("beta_lcdf(x[1] | x[2], x[3])", &[0.85, 0.6, 1e-100], -229.229928076, &[2.54351334724, -1.24238313081, 1e100]),
        ("beta_lccdf(x[1] | x[2], x[3])", &[0.001, 1e-12, 30.0], -26.540810794, &[-326.532814454, 999999999999.0, -0.011062282429]),
        ("beta_lcdf(x[1] | x[2], x[3])", &[0.3, 0.009, 0.002], -1.7123825858, &[0.0426909556792, -91.7608176251, 409.102106288]),
        ("gamma_lcdf(x[1] | x[2], x[3])", &[0.6, 1e-100, 0.6], -7.74462217809e-101, &[1.16279387679e-100, -0.774462217809, 1.16279387679e-100]),
        ("chi_square_lccdf(x[1] | x[2])", &[1.0, 1e-10], -24.2992209825, &[-1.08352852895, 10000000000.3]),
        ("gamma_q(x[1], x[2])", &[0.009, 1.0], 0.00199259984617, &[0.223411774361, -0.00332793898457]),
        ("neg_binomial_2_lccdf(3 | x[1], x[2])", &[2.0, 1e-20], -42.2470076235, &[0.0111330021294, 9.77733995741e19]),
        ("yule_simon_cdf(3 | x[1])", &[1e-100], 1.83333333333e-100, &[1.83333333333]),
        ("beta_binomial_lccdf(0 | 5, x[1], x[2])", &[1e-30, 2.0], -68.7059892334, &[1e30, -0.338888888889]),
        ("exp_mod_normal_lpdf(x[1] | x[2], x[3], x[4])", &[2.1, 0.4, 1e-10, 2.0], -2.70685281944, &[-2.0, 2.0, 4e-10, -1.2]),
        ("exp_mod_normal_lpdf(x[1] | x[2], x[3], x[4])", &[0.4, -1.3, 1e-100, 1.7], -2.35937174894, &[-1.7, 1.7, 2.89e-100, -1.11176470588]),
    ]);
}

#[test]
fn a_loops_end_is_evaluated_before_every_pass_and_its_container_once() {
    assert_cases(
        0.0,
        &[
            ("0; for (i in 1:two_lp()) target += x[1]", &[1.0], 32.0, &[2.0]),
            ("0; for (y in pair_lp()) target += y * x[1]", &[1.0], 13.0, &[3.0]),
            ("0; for (i in 1:(target() < 2) * 9) target += x[1]", &[1.0], 2.0, &[2.0]),
        ],
    );
    let body = r#"
        vector[2] v = [1, 2]';
        for (y in v) { v[2] = 5; print(">", y); }
        for (y in 2 * v) { v[2] = 7; print(">", y); }
        for (z in [[1i, 2i, 3i], [4i, 5i, 6i]]) print(">", get_imag(z));"#;
    assert_eq!(printed("", body), "1;5;2;10;1;2;3;4;5;6");
}

#[test]
fn only_an_array_has_an_empty_open_range() {
    for (statement, is_allowed) in [
        ("target += sum(v[4:]);", false),
        ("target += sum(m[:, 3:]);", false),
        ("m[3:] = m[2:1];", false),
        ("target += sum(a[5:]);", false),
        ("target += sum(a[4:]) + sum(v[3:]) + sum(v[9:3]) + sum(v[4:3][:]);", true),
    ] {
        let source = format!(
            "parameters {{ vector[3] v; }}
             model {{ matrix[2, 2] m; array[3] real a = to_array_1d(v); {statement} }}"
        );
        let (status, report) = log_density(&source, "{}", "[[1, 2, 3]]", &[]);
        assert_eq!(status == 0, is_allowed, "{report}");
        assert_eq!(report.to_string().contains("the range reaches"), !is_allowed, "{report}");
    }
}
