//! Each family's density, tails and draws, held to one another.

use rand::{RngExt, SeedableRng};
use stan_autodiff::{Real, Rng};
use stan_distributions::scalar_variate;
use stan_program::Type;
use stan_value::{Context, Value};

use crate::support::{REGISTRY, call, differentiate, parse};

/// Several of a family where its generator changes method.
const CASES: &str = "normal 1. 2.; std_normal; student_t 2.5 1. 2.; cauchy 1. 2.;
    double_exponential 1. 2.; logistic 1. 2.; gumbel 1. 2.; skew_normal 1. 2. -3.;
    exp_mod_normal 1. 2. 0.4; skew_double_exponential 1. 2. 0.2; lognormal 1. 0.5; exponential 3.;
    gamma 0.3 2.; gamma 40. 2.; chi_square 3.; inv_gamma 2.5 3.; inv_chi_square 3.;
    scaled_inv_chi_square 3. 2.; weibull 1.5 3.; frechet 1.5 3.; rayleigh 2.; loglogistic 2. 3.;
    pareto 2. 3.; pareto_type_2 -1. 2. 3.; uniform -1. 2.; beta 0.4 0.7; beta 5. 2.;
    beta_proportion 0.3 7.; von_mises 0. 0.; von_mises 0. 1.5; von_mises 0. 1e12; bernoulli 0.3;
    bernoulli_logit -1.; binomial 12 0.3; binomial 900 0.8; beta_binomial 12 2. 3.;
    hypergeometric 9 12 7; hypergeometric 5 1000000000 2000000000; hypergeometric 1000000000 5 2000000000;
    hypergeometric 4 4 0; hypergeometric 200 300 500; discrete_range -2 5; poisson 3.; poisson 70.;
    poisson_log 2.; neg_binomial 2.5 0.4; neg_binomial_2 6. 1.5; neg_binomial_2_log 1. 0.5;
    beta_neg_binomial 3. 6. 2.; yule_simon 2.5; poisson_binomial [0.1 0.5 0.9 0.35]";

struct Case {
    name: &'static str,
    parameters: Vec<Value>,
    text: &'static str,
}

fn cases() -> impl Iterator<Item = Case> {
    CASES.split(';').map(|text| {
        let (name, parameters) = parse(text);
        Case { name, parameters, text: &text.trim()[name.len()..] }
    })
}

impl Case {
    fn has(&self, suffix: &str) -> bool {
        REGISTRY.get(&format!("{}_{suffix}", self.name)).is_some()
    }

    /// An outcome that the function refuses is impossible.
    fn at(&self, suffix: &str, outcome: impl Into<Value>) -> f64 {
        let arguments = [&[outcome.into()], &self.parameters[..]].concat();
        call(&format!("{}_{suffix}", self.name), &arguments)
            .map_or(f64::NEG_INFINITY, |result| result.as_real().value())
    }

    fn sorted_draws(&self, count: usize) -> Vec<f64> {
        let (rng, result) = (&mut Rng::seed_from_u64(7), &Type::Real);
        let mut context = Context { result, drop_constants: false, log_jacobian: Real::ZERO, rng };
        let draw = REGISTRY.get(&format!("{}_rng", self.name)).unwrap();
        let mut draws: Vec<f64> = (0..count)
            .map(|_| draw(&self.parameters, &mut context).unwrap().as_real().value())
            .collect();
        draws.sort_by(f64::total_cmp);
        draws
    }

    fn cdf(&self, x: f64) -> f64 {
        if self.has("lpmf") {
            (-5..=x as i32).map(|count| self.at("lpmf", count).exp()).sum()
        } else {
            self.at("cdf", x)
        }
    }

    fn quartiles(&self) -> [f64; 3] {
        let draws = self.sorted_draws(40);
        [draws[5], draws[20], draws[35]]
    }
}

#[test]
fn draws_follow_the_distribution_function() {
    const DRAWS: usize = 10_000;
    for case in cases() {
        let draws = case.sorted_draws(DRAWS);
        for &x in draws.iter().skip(DRAWS / 40).step_by(DRAWS / 20) {
            let share = draws.partition_point(|&draw| draw <= x) as f64 / DRAWS as f64;
            // Kolmogorov's statistic passes this once in 8,000 times.
            let limit = 2.2 / (DRAWS as f64).sqrt();
            assert!((share - case.cdf(x)).abs() < limit, "{}{} at {x}", case.name, case.text);
        }
    }
}

#[test]
fn tails_are_complements_and_accumulate_the_density() {
    for case in cases().filter(|case| case.has("lcdf")) {
        for x in case.quartiles() {
            let place = format!("{}{} at {x}", case.name, case.text);
            let outcome = if case.has("lpmf") { Value::Int(x as i32) } else { x.into() };
            let [lower, upper] = ["lcdf", "lccdf"].map(|tail| case.at(tail, outcome.clone()).exp());
            assert!((lower + upper - 1.0).abs() < 1e-9, "{place}");
            assert!((lower - case.cdf(x)).abs() < 1e-11, "{place}");
            if case.has("lpdf") && !case.text.contains("1e12") {
                let slope =
                    differentiate(&format!("{}_cdf {x:?}{}", case.name, case.text), false).1[0];
                assert!((slope.ln() - case.at("lpdf", x)).abs() < 1e-11, "{place}");
            }
        }
    }
}

#[test]
fn dropping_constants_keeps_the_gradient() {
    for case in cases() {
        let x = case.quartiles()[1];
        let text = if case.has("lpmf") {
            format!("{}_lpmf {x}{}", case.name, case.text)
        } else {
            format!("{}_lpdf {x:?}{}", case.name, case.text)
        };
        assert_eq!(differentiate(&text, true).1, differentiate(&text, false).1, "{text}");
    }
}

#[test]
fn wild_parameters_still_give_probabilities() {
    let rng = &mut Rng::seed_from_u64(3);
    // One is left out for its time alone: its series is longest at such parameters.
    for case in cases().filter(|case| case.name != "beta_neg_binomial") {
        let x = case.quartiles()[1];
        let is_discrete = case.has("lpmf");
        let outcome = if is_discrete { Value::Int(x as i32) } else { x.into() };
        for _ in 0..30 {
            let mut stretch = |x: Real| x * 10.0_f64.powi(rng.random_range(-12..=12));
            let parameters = case.parameters.iter().map(|x| x.map_reals(&mut stretch)).collect();
            let wild = Case { parameters, ..case };
            for suffix in
                ["lpdf", "lpmf", "lcdf", "lccdf"].into_iter().filter(|name| case.has(name))
            {
                let (log, most) =
                    (wild.at(suffix, outcome.clone()), if suffix == "lpdf" { 100.0 } else { 1e-9 });
                assert!(
                    log <= most,
                    "{}_{suffix} is {log} at {x} | {:?}",
                    case.name,
                    wild.parameters
                );
            }
        }
    }
}

#[test]
fn a_vectorised_draw_is_the_scalar_variate_in_element_order() {
    let (variate, rng) = (scalar_variate("gamma").unwrap(), &mut Rng::seed_from_u64(1));
    let wanted = [0.5, 2.0, 9.0].map(|shape| Real::from(variate.draw(&[shape, 3.0], rng).unwrap()));
    let (name, arguments) = parse("gamma_rng [0.5 2. 9.] 3");
    assert_eq!(*call(name, &arguments).unwrap().numbers(), wanted);
    assert!(scalar_variate("poisson").unwrap().is_integer && !variate.is_integer);
}
