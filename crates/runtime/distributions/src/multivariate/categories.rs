//! Unordered categories, their counts, and the simplexes of their probabilities.

use crate::{Terms, variate};
use stan_autodiff::{Domain, Fault, Real, Rng};
use stan_functions::elementwise::{log_rising_factorial, times};
use stan_value::matrix::{log_sum_exp, softmax};
use stan_value::{Registry, Value};

use crate::multivariate::{Arguments, add_density, add_generator, values};

/// How a family's vector gives the probabilities.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Identity,
    Logit,
}

pub fn register(registry: &mut Registry) {
    for (suffix, link) in [("", Link::Identity), ("_logit", Link::Logit)] {
        add_density(registry, &format!("categorical{suffix}_lpmf"), move |arguments, terms| {
            let mut counts = vec![Real::ZERO; arguments.vector(1).len()];
            arguments.categories(0, counts.len())?.into_iter().for_each(|k| counts[k] += 1.0);
            link.add_counts(arguments, &counts, terms)
        });
        add_density(registry, &format!("multinomial{suffix}_lpmf"), move |arguments, terms| {
            link.add_counts(arguments, &add_arrangements(arguments, terms)?, terms)
        });
        add_generator(registry, &format!("categorical{suffix}_rng"), move |arguments, rng| {
            Ok(Value::int_from(draw_category(link.weights(arguments)?, rng)))
        });
        add_generator(registry, &format!("multinomial{suffix}_rng"), move |arguments, rng| {
            draw_counts(arguments, &values(&link.weights(arguments)?), rng)
        });
    }
    add_density(registry, "dirichlet_lpdf", dirichlet);
    add_density(registry, "dirichlet_multinomial_lpmf", dirichlet_multinomial);
    add_generator(registry, "dirichlet_rng", |arguments, rng| {
        // As in Stan, a concentration of 0 beside a positive one gives a share of 0.
        arguments.require(0, Domain::NON_NEGATIVE_FINITE, "concentration")?;
        if Real::total(arguments.vector(0)).value() == 0.0 {
            arguments.require_declared_finite(0)?;
        }
        Ok(Value::vector(draw_simplex(arguments.vector(0), rng)))
    });
    add_generator(registry, "dirichlet_multinomial_rng", |arguments, rng| {
        arguments.require_declared_finite(0)?;
        draw_counts(arguments, &values(&draw_simplex(arguments.vector(0), rng)), rng)
    });
}

impl Link {
    fn check(self, arguments: Arguments<'_>, position: usize) -> Result<(), Fault> {
        arguments.require_elements(position)?;
        match self {
            Link::Identity => arguments.require_simplexes(position),
            Link::Logit => arguments.require_declared(position),
        }
    }

    fn add_counts(
        self,
        arguments: Arguments<'_>,
        counts: &[Real],
        terms: &mut Terms,
    ) -> Result<(), Fault> {
        self.check(arguments, 1)?;
        let vector = arguments.vector(1);
        for (&count, &x) in counts.iter().zip(vector) {
            terms.add(times(count, || if self == Link::Logit { x } else { x.ln() }));
        }
        if self == Link::Logit {
            terms.add(-Real::total(counts) * log_sum_exp(vector));
        }
        Ok(())
    }

    fn weights(self, arguments: Arguments<'_>) -> Result<Vec<Real>, Fault> {
        self.check(arguments, 0)?;
        let vector = arguments.vector(0);
        Ok(if self == Link::Logit { softmax(vector) } else { vector.to_vec() })
    }
}

/// Checks and returns the counts, and adds their multinomial coefficient.
fn add_arrangements(arguments: Arguments<'_>, terms: &mut Terms) -> Result<Vec<Real>, Fault> {
    let counts = arguments.0[0].numbers().into_owned();
    arguments.require_size(1, "elements", arguments.vector(1).len(), (counts.len(), "counts"))?;
    arguments.require(0, Domain::NON_NEGATIVE, "count")?;
    terms.add_of([], || {
        let log_factorial = |&n: &Real| (n + 1.0).lgamma();
        log_factorial(&Real::total(&counts)) - counts.iter().map(log_factorial).sum::<Real>()
    });
    Ok(counts)
}

fn dirichlet(arguments: Arguments<'_>, terms: &mut Terms) -> Result<(), Fault> {
    let pairs = arguments.paired_vectors(0, 1)?;
    arguments.require_declared(1)?;
    arguments.require_simplexes(0)?;
    for (simplex, concentrations) in pairs {
        let total = Real::total(concentrations);
        terms.add_of([total], || total.lgamma());
        for (&share, &concentration) in simplex.iter().zip(concentrations) {
            terms.add_of([concentration], || -concentration.lgamma());
            terms.add(times(concentration - 1.0, || share.ln()));
        }
    }
    Ok(())
}

fn dirichlet_multinomial(arguments: Arguments<'_>, terms: &mut Terms) -> Result<(), Fault> {
    let (counts, concentrations) = (add_arrangements(arguments, terms)?, arguments.vector(1));
    arguments.require_declared(1)?;
    for (&count, &concentration) in counts.iter().zip(concentrations) {
        terms.add(log_rising_factorial(concentration, count));
    }
    terms.add(-log_rising_factorial(Real::total(concentrations), Real::total(&counts)));
    Ok(())
}

/// From 1. A category of weight 0 is never drawn.
pub fn draw_category(mut weights: Vec<Real>, rng: &mut Rng) -> Real {
    (1..weights.len()).for_each(|k| weights[k] = weights[k - 1] + weights[k]);
    let total = weights.pop().unwrap_or_default();
    category_of(variate::noise(variate::uniform, rng) * total, &weights)
}

/// The interval that a point lies in, from 1. Each threshold belongs to the interval above it.
pub fn category_of(point: Real, thresholds: &[Real]) -> Real {
    thresholds
        .iter()
        .fold(Real::ONE, |category, threshold| category + threshold.less_or_equal(point))
}

fn draw_counts(arguments: Arguments<'_>, weights: &[f64], rng: &mut Rng) -> Result<Value, Fault> {
    arguments.require(1, Domain::NON_NEGATIVE, "number of trials")?;
    let mut tails = weights.to_vec();
    (1..tails.len()).rev().for_each(|k| tails[k - 1] += tails[k]);
    let mut left = f64::from(arguments.0[1].as_int());
    Ok(Value::array(weights.iter().zip(tails).map(|(weight, tail)| {
        let count = if left > 0.0 { variate::binomial(rng, left, weight / tail) } else { 0.0 };
        left -= count;
        count as i32
    })))
}

/// In logarithms, since gamma variates of a small shape underflow.
fn draw_simplex(concentrations: &[Real], rng: &mut Rng) -> Vec<Real> {
    let log_gamma = |shape: f64| match shape {
        0.0 => f64::NEG_INFINITY,
        _ => (variate::gamma(rng, shape + 1.0).ln() + variate::uniform(rng).ln() / shape)
            .max(f64::MIN),
    };
    softmax(
        &values(concentrations).into_iter().map(log_gamma).map(Real::from).collect::<Vec<Real>>(),
    )
}
