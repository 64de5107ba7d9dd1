//! Continuous distributions on an interval or a circle.

use std::f64::consts::{PI, TAU};

use stan_autodiff::{Domain, Real, Rng};
use stan_functions::elementwise::{log_bessel_i, log_beta_tail_at, times};
use stan_functions::opaque;
use stan_special::Tail;

use crate::declared::declared;
use crate::family::{
    Family, TINIEST, Tails, USUAL, certain, ordered_in_support, unrelated, usually_ordered,
};
use crate::{Terms, variate};

pub static FAMILIES: &[Family] = &[
    Family {
        declared: declared("uniform"),
        parameter_relation: Some(|point @ [_, lower, upper, _]| {
            if (upper - lower).must_lie_within(TINIEST, f64::INFINITY) {
                return Ok(());
            }
            Err(unrelated(&point, 2, "upper bound", "greater than the lower bound", lower))
        }),
        log_density: |terms, [y, lower, upper, _]| {
            if ordered_in_support(lower, y) && ordered_in_support(y, upper) {
                terms.add_of([lower, upper], || -(upper - lower).ln());
            } else {
                terms.rule_out();
            }
        },
        tails: Tails::on_line(|tail, [y, lower, upper, _]| match tail {
            _ if !usually_ordered(lower, y) => certain(tail, Tail::Upper),
            _ if !usually_ordered(y, upper) => certain(tail, Tail::Lower),
            Tail::Lower => ((y - lower) / (upper - lower)).ln(),
            Tail::Upper => ((upper - y) / (upper - lower)).ln(),
        }),
        draw: Some(|rng, [lower, upper, _]| {
            let share = variate::uniform(rng);
            Ok((lower * (1.0 - share) + upper * share).clamp(lower, upper))
        }),
        ..USUAL
    },
    Family {
        declared: declared("beta"),
        outcomes: Domain::PROBABILITY,
        log_density: |terms, [y, a, b, _]| add_beta(terms, y, a, b, a + b),
        tails: Some(Tails {
            outcomes: Domain::PROBABILITY,
            ends: (0.0, 1.0),
            log_tail: |tail, [y, a, b, _]| log_beta_tail_at(tail, a, b, y),
        }),
        draw: Some(|rng, [a, b, _]| Ok(variate::beta(rng, a, b))),
        ..USUAL
    },
    Family {
        declared: declared("beta_proportion"),
        outcomes: Domain::PROBABILITY,
        log_density: |terms, [y, mu, kappa, _]| {
            add_beta(terms, y, mu * kappa, (1.0 - mu) * kappa, kappa);
        },
        tails: Some(Tails {
            outcomes: Domain::PROBABILITY,
            ends: (0.0, 1.0),
            log_tail: |tail, [y, mu, kappa, _]| {
                log_beta_tail_at(tail, mu * kappa, (1.0 - mu) * kappa, y)
            },
        }),
        draw: Some(|rng, [mu, kappa, _]| Ok(variate::beta(rng, mu * kappa, (1.0 - mu) * kappa))),
        ..USUAL
    },
    Family {
        declared: declared("von_mises"),
        outcomes: Domain::FINITE,
        log_density: |terms, [y, mu, kappa, _]| {
            terms.add(kappa * (y - mu).cos());
            terms.add_of([kappa], || -log_bessel_i(Real::ZERO, kappa));
            terms.add(-TAU.ln());
        },
        tails: Some(Tails {
            outcomes: Domain::new(-PI, PI, "between -pi and pi"),
            ends: (-PI, PI),
            log_tail: |tail, [y, mu, kappa, _]| {
                let (from, to) =
                    if tail == Tail::Lower { (-PI - mu, y - mu) } else { (y - mu, PI - mu) };
                opaque!([from, to, kappa], _ => stan_special::log_von_mises_mass(from, to, kappa))
            },
        }),
        draw: Some(|rng, [mu, kappa, _]| Ok(mu + von_mises_offset(rng, kappa))),
        ..USUAL
    },
];

fn add_beta(terms: &mut Terms, y: Real, a: Real, b: Real, total: Real) {
    terms.add_of([y, a], || times(a - 1.0, || y.ln()));
    terms.add_of([y, b], || times(b - 1.0, || (-y).ln_1p()));
    terms.add_of([a], || -a.lgamma());
    terms.add_of([b], || -b.lgamma());
    terms.add_of([total], || total.lgamma());
}

/// Best and Fisher's rejection from a wrapped Cauchy distribution, in terms of half the angle so
/// that it holds at any concentration.
fn von_mises_offset(rng: &mut Rng, kappa: f64) -> f64 {
    let root = 0.5_f64.hypot(kappa);
    // κ times their r, and κ (r − 1).
    let (reach, slack) = (0.5 + root, 0.5 + 0.25 / (root + kappa));
    let narrowing = (0.5 * slack / (0.5 * reach + 0.5 * kappa)).sqrt();
    loop {
        let half = (narrowing * (PI * (variate::uniform(rng) - 0.5)).tan()).atan();
        let c = slack + kappa * half.sin() * half.sin() * 2.0;
        if variate::uniform(rng) <= c * (1.0 - c).exp() {
            return 2.0 * half;
        }
    }
}
