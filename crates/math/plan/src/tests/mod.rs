//! Plans are held to the tape, on every back end that this processor offers.

use pulp::Arch;
use rand::{RngExt, SeedableRng};
use stan_autodiff::{
    Domain, Fault, Graph, Op, Real, Rng, ScalarFunction, input, value_and_gradient,
};

mod shapes;

use crate::{Backend, Plan, Refusal, Routine};

fn backends() -> Vec<Backend> {
    let widths = vec![Arch::Scalar, Arch::new()];
    #[cfg(target_arch = "x86_64")]
    let widths = [widths, Vec::from_iter(pulp::x86::V3::try_new().map(Arch::V3))].concat();
    let mut backends: Vec<Backend> =
        widths.into_iter().map(|vectors| Backend { vectors, native_code: false }).collect();
    backends.push(Backend::default());
    backends
}

fn trace<T>(at: &[f64], function: impl Fn(&[Real]) -> T) -> (Graph, T) {
    let mut graph = Graph::trace();
    let result = graph.record(|| function(&at.iter().map(|&x| input(x)).collect::<Vec<Real>>()));
    (graph, result)
}

fn is_close(got: f64, want: f64, tolerance: f64) -> bool {
    got == want
        || (got.is_nan() && want.is_nan())
        || (want.is_finite() && (got - want).abs() <= tolerance)
}

/// Gives the plan's description.
fn assert_agrees(dimension: usize, function: impl Fn(&[Real]) -> Result<Real, Fault>) -> String {
    let mut rng = Rng::seed_from_u64(1);
    let mut description = String::new();
    for backend in backends() {
        let (graph, target) = trace(&vec![0.1; dimension], &function);
        let plan = Plan::for_gradient(graph, dimension, target.unwrap(), backend).unwrap();
        let (mut workspace, mut gradient) = (plan.workspace(), vec![0.0; dimension]);
        for _ in 0..3 {
            let point: Vec<f64> = (0..dimension).map(|_| rng.random_range(-1.0..1.0)).collect();
            match (
                plan.gradient(&mut workspace, &point, &mut gradient),
                value_and_gradient(&point, &function),
            ) {
                (Ok(got), Ok((want, slopes))) => {
                    assert!(
                        is_close(got, want, 1e-10 * want.abs().max(1.0)),
                        "{got} for {want}\n{plan:?}"
                    );
                    let scale = slopes.iter().fold(1.0, |most, slope| slope.abs().max(most));
                    assert!(
                        gradient.iter().zip(&slopes).all(|(&got, &want)| is_close(
                            got,
                            want,
                            1e-9 * scale
                        )),
                        "{gradient:?}\n{slopes:?}\n{plan:?}"
                    );
                }
                (Err(Refusal::Rejected { .. }), Err(_)) => {}
                (got, want) => panic!("{got:?} for {want:?}\n{plan:?}"),
            }
        }
        description = format!("{plan:?}");
    }
    description
}

fn data(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = Rng::seed_from_u64(seed);
    (0..count).map(|_| rng.random_range(-2.0..2.0)).collect()
}

fn normal(y: Real, mean: Real, scale: Real) -> Real {
    -0.5 * ((y - mean) * (1.0 / scale)).square() - scale.ln()
}

#[test]
fn vector_primitives_equal_scalar_ones() {
    use Op::*;
    let special = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        2.0,
        1e-310,
        -1e-310,
        1e-20,
        1e300,
        -1e300,
        709.5,
        -730.0,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];
    let mut rng = Rng::seed_from_u64(2);
    let usual =
        (0..600).map(|k| rng.random_range(-1.0..1.0) * [1e-3, 1.0, 8.0, 45.0, 700.0][k % 5]);
    let firsts: Vec<f64> = special.iter().flat_map(|&x| [x; 15]).chain(usual).collect();
    let seconds: Vec<f64> = special.into_iter().cycle().take(225).chain(data(600, 3)).collect();
    let point = [firsts.clone(), seconds.clone()].concat();
    let ops = [
        Add,
        Sub,
        Mul,
        Div,
        Scale,
        Pow,
        Min,
        Max,
        Less,
        LessOrEqual,
        Equal,
        When,
        Unless,
        LogSumExp,
        Neg,
        Abs,
        Sign,
        Floor,
        Square,
        Sqrt,
        Exp,
        Expm1,
        Log,
        Log1p,
        Log1pExp,
        Log1mExp,
        InvLogit,
        Lgamma,
        Digamma,
        Erfc,
        LogNormalCdf,
        NormalHazard,
        Tanh,
        Sin,
    ];
    for (op, backend) in
        ops.into_iter().flat_map(|op| backends().into_iter().map(move |backend| (op, backend)))
    {
        // Sums near a zero keep their absolute accuracy only.
        let floor =
            if matches!(op, Lgamma | Digamma | LogSumExp) { 1.0 } else { f64::MIN_POSITIVE };
        // Three rows are scalar code, and all of them a tile.
        for rows in [(0..firsts.len()).collect(), vec![13 * 15 + 13, 14, 300]] {
            let (graph, outputs) = trace(&point, |x| {
                rows.iter()
                    .map(|&k| Real::apply(op, x[k], x[firsts.len() + k]))
                    .collect::<Vec<Real>>()
            });
            let plan = Plan::for_values(graph, point.len(), &outputs, backend).unwrap();
            let mut got = vec![0.0; rows.len()];
            plan.values(&mut plan.workspace(), &point, &mut rng, &mut got).unwrap();
            for (&k, got) in rows.iter().zip(got) {
                let want = op.value(firsts[k], seconds[k]);
                let tolerance =
                    if matches!(op, LogNormalCdf | NormalHazard | Erfc) { 5e-13 } else { 3e-14 };
                assert!(
                    is_close(got, want, tolerance * want.abs().max(floor)),
                    "{op:?}({:e}, {:e}) is {got:e}, not {want:e}",
                    firsts[k],
                    seconds[k]
                );
            }
        }
    }
}

#[test]
fn a_regression_shrinks_to_its_triangle_even_far_from_zero() {
    for predictors in [2, 7, 30] {
        let (x, noise) = (data(400 * predictors, 4), data(400, 5));
        let plan = assert_agrees(predictors + 2, |p| {
            let row = |(x, noise): (&[f64], &f64)| {
                let x: Vec<Real> = x.iter().map(|&x| x.into()).collect();
                normal((1e6 + noise).into(), 1e6 + p[1] + Real::dot(&x, &p[2..]), p[0].exp())
            };
            Ok(x.chunks(predictors).zip(&noise).map(row).sum::<Real>() * 1e-3)
        });
        assert!(!plan.contains("400 rows"), "{plan}");
    }
}

#[test]
fn grouped_and_crossed_gaussians_shrink() {
    let y = data(900, 6);
    for crossed in [1, 7] {
        let plan = assert_agrees(60, |p| {
            let mean = |n: usize| {
                p[1] + p[2].exp() * p[10 + n % 50] + p[3 + n / 3 % crossed] * (n % 4) as f64
            };
            Ok(y.iter().enumerate().map(|(n, &y)| normal(y.into(), mean(n), p[0].exp())).sum())
        });
        assert!(!plan.contains("900 rows"), "{plan}");
    }
}

#[test]
fn a_logistic_regression_runs_on_tiles_with_any_order_of_groups() {
    let x = data(701 * 6, 7);
    for group in [|n: usize| n % 23, |n| n / 31, |n| n * n % 23] {
        let plan = assert_agrees(30, |p| {
            let row = |(n, x): (usize, &[f64])| {
                let x: Vec<Real> = x.iter().map(|&x| x.into()).collect();
                -(x[0].sign() * (Real::dot(&x, &p[..6]) + p[6].exp() * p[7 + group(n)])).log1p_exp()
            };
            Ok(x.chunks(6).enumerate().map(row).sum())
        });
        assert!(plan.contains("701 rows") && plan.contains("dense"), "{plan}");
    }
}

#[test]
fn a_long_likelihood_is_shared_among_threads_without_changing_a_bit() {
    let x = data(33_000 * 5, 9);
    let density = |p: &[Real]| {
        let row = |(n, x): (usize, &[f64])| {
            let x: Vec<Real> = x.iter().map(|&x| x.into()).collect();
            -(Real::dot(&x, &p[..5]) + p[5 + n % 40]).exp()
        };
        Ok::<Real, Fault>(x.chunks(5).enumerate().map(row).sum())
    };
    let point = data(45, 10);
    let (graph, target) = trace(&point, density);
    let plan = Plan::for_gradient(graph, 45, target.unwrap(), Backend::default()).unwrap();
    let [alone, shared] = [1, 3].map(|threads| {
        let (pool, mut gradient) =
            (rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap(), vec![0.0; 45]);
        (
            pool.install(|| plan.gradient(&mut plan.workspace(), &point, &mut gradient).unwrap()),
            gradient,
        )
    });
    assert_eq!(alone, shared);
    let (value, slopes) = value_and_gradient(&point, density).unwrap();
    assert!(is_close(alone.0, value, 1e-11 * value.abs()));
    assert!(alone.1.iter().zip(slopes).all(|(&got, want)| is_close(
        got,
        want,
        1e-11 * value.abs()
    )));
}

#[test]
fn recurrences_agree_written_out_and_as_loops() {
    for (length, is_loop) in [(40, false), (2500, true)] {
        let y = data(length, 8);
        let plan = assert_agrees(4, |p| {
            let (mut scale, mut states, mut total) = (Real::ONE, [p[0], p[1]], Real::ZERO);
            for &y in &y {
                total += normal(y.into(), p[0], scale);
                scale = (p[1].exp()
                    + p[2].inv_logit() * (y - p[0]).square()
                    + p[3].inv_logit() * scale.square())
                .sqrt();
                scale.require(Domain::POSITIVE, "scale")?;
                states = [0, 1].map(|k| {
                    (states[0] + p[2 + k]).log_sum_exp(states[1] - p[k])
                        + normal(y.into(), p[k], Real::ONE)
                });
            }
            Ok(total + states[0].log_sum_exp(states[1]))
        });
        assert_eq!(plan.contains("scan"), is_loop, "{plan}");
    }
}

#[test]
fn an_arm_not_taken_leaks_no_nan_and_checks_still_reject() {
    for rows in [3, 50] {
        assert_agrees(rows, |p| {
            Ok(p.iter().map(|&x| Real::ZERO.less(x).select(x.sqrt().ln(), x.square())).sum())
        });
        assert_agrees(rows, |p| {
            p.iter().map(|&x| (x + 0.9).require(Domain::POSITIVE, "scale").map(|()| x.exp())).sum()
        });
    }
}

#[test]
fn random_graphs_agree() {
    const HYPOT: ScalarFunction = ScalarFunction(|x, _, partials| {
        let length = (1.0 + x[0] * x[0] + x[1] * x[1]).sqrt();
        partials.copy_from_slice(&[x[0] / length, x[1] / length]);
        length
    });
    for seed in 0..40 {
        assert_agrees(20, |p| {
            let mut rng = Rng::seed_from_u64(seed);
            let (mut layers, mut total) = (vec![p.to_vec()], Real::ZERO);
            for _ in 0..8 {
                let [left, right] =
                    [0, 1].map(|_| layers[rng.random_range(0..layers.len())].clone());
                let (width, kind, stride) = (
                    [1, 3, 9, 37, 300][rng.random_range(0..5)],
                    rng.random_range(0..9),
                    rng.random_range(0..3),
                );
                let mut previous = left[0];
                let row = |k: usize| {
                    let (a, b, x) = (
                        left[k % left.len()],
                        right[k * stride % right.len()],
                        f64::from(rng.random_range(-3..4)) / 2.0,
                    );
                    previous = match kind {
                        0 => a * x + b,
                        1 => (a * b).tanh(),
                        2 => a.log_sum_exp(b - x),
                        3 => (previous * 0.5 + a).inv_logit(),
                        4 => a.less(b).select(a / (1.0 + b.square()), x),
                        5 => Real::dot(
                            &right,
                            &right
                                .iter()
                                .map(|_| rng.random_range(-0.2..0.2).into())
                                .collect::<Vec<Real>>(),
                        ),
                        6 => HYPOT.of([a, x.into()]),
                        7 => -(a - x).square(),
                        _ => Real::total(&left) * 0.01 - (1.5 + b.sin()).lgamma(),
                    };
                    previous
                };
                let layer: Vec<Real> = (0..width).map(row).collect();
                total += Real::total(&layer) * f64::from(rng.random_range(0..3));
                layers.push(layer);
            }
            Ok(total + p[0])
        });
    }
}

#[test]
fn a_routine_computes_its_results_and_reports_failed_checks() {
    let function = |x: &[Real]| {
        x[0].require(Domain::POSITIVE, "rate").map(|()| vec![x[0].ln() * x[1], Real::ONE, x[1]])
    };
    let routine = Routine::compile(&[1.0, 1.0], function).unwrap();
    let mut numbers = [2.0, 3.0, 0.0, 0.0, 0.0];
    assert!(routine.run(&mut numbers));
    assert_eq!(numbers[2..], [3.0 * std::f64::consts::LN_2, 1.0, 3.0]);
    assert!(!routine.run(&mut [-2.0, 3.0, 0.0, 0.0, 0.0]));
    assert!(Routine::compile(&[1.0], |x| Ok(vec![x[0].value().into()])).is_none());
}

#[test]
fn the_address_check_sees_memory_that_is_too_short() {
    // Scalar code, a tile and a loop.
    for (rows, carry) in [(2, 0.0), (300, 0.0), (9000, 0.5)] {
        let (graph, target) = trace(&[0.1], |p| {
            let step = |state: &mut Real, x: f64| {
                let carried = if carry == 0.0 { Real::ZERO } else { *state * carry };
                *state = (carried + p[0] * x).sin();
                Some(*state)
            };
            data(rows, 11).into_iter().scan(p[0], step).sum::<Real>()
        });
        let mut parts = Plan::for_gradient(graph, 1, target, Backend::default()).unwrap().parts;
        assert!(parts.stays_in_bounds());
        parts.memory_size = parts.target;
        assert!(!parts.stays_in_bounds());
    }
}

#[test]
fn an_exact_trace_gives_the_bits_of_plain_arithmetic() {
    let (x, point) = (data(40 * 20, 12), data(20, 13));
    let function = |p: &[Real]| {
        let row = |x: &[f64]| {
            let mean = Real::dot(&Real::constants(x), p);
            let all: Vec<Real> = p.iter().zip(x).flat_map(|(&p, &x)| [p * x, x.into()]).collect();
            (mean / 10.0 * 3.0 + p[0] * x[0]).exp().log1p_exp() + Real::total(&all)
        };
        x.chunks(20).map(row).collect::<Vec<Real>>()
    };
    for backend in backends() {
        let (mut graph, outputs) = trace(&[0.1; 20], function);
        graph.is_exact = true;
        let plan = Plan::for_values(graph, 20, &outputs, backend).unwrap();
        let mut got = vec![0.0; 40];
        plan.values(&mut plan.workspace(), &point, &mut Rng::seed_from_u64(1), &mut got).unwrap();
        assert_eq!(Real::constants(&got), function(&Real::constants(&point)));
    }
}
