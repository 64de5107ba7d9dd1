//! Continuous distributions with a lower bound.

use stan_autodiff::{Domain, Real};
use stan_functions::elementwise::{log_gamma_tail, log_inv_logit, times};
use stan_special::Tail;

use crate::declared::declared;
use crate::family::{
    Family, Shaping, TINIEST, Tails, USUAL, certain, mirrored, ordered_in_support, standardised,
    tail_from, unrelated, usually_ordered,
};
use crate::unbounded::{add_normal, add_scale, add_standard_logistic};
use crate::{Terms, variate};

const HALF: Real = Real::constant(0.5);

pub static FAMILIES: &[Family] = &[
    Family {
        declared: declared("lognormal"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, mu, sigma, _]| {
            if !y.within_support(TINIEST, f64::INFINITY) {
                return terms.rule_out();
            }
            let log_y = y.ln();
            add_normal(terms, log_y, mu, sigma);
            terms.add(-log_y);
        },
        tails: Tails::on_half_line(|tail, [y, mu, sigma, _]| {
            mirrored(tail, standardised(y.ln(), mu, sigma)).log_normal_cdf()
        }),
        shaping: Some(Shaping {
            noise: variate::normal,
            formula: |z, [mu, sigma, _]| (mu + sigma * z).exp(),
        }),
        ..USUAL
    },
    Family {
        declared: declared("exponential"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, beta, ..]| {
            terms.add(-beta * y);
            terms.add_of([beta], || beta.ln());
        },
        tails: Tails::on_half_line(|tail, [y, beta, ..]| tail_from(tail, Tail::Upper, -beta * y)),
        shaping: Some(Shaping { noise: variate::exponential, formula: |x, [beta, ..]| x / beta }),
        ..USUAL
    },
    Family {
        declared: declared("gamma"),
        outcomes: Domain::POSITIVE_FINITE,
        log_density: |terms, [y, alpha, beta, _]| add_gamma(terms, y, alpha, beta),
        tails: Tails::on_half_line(|tail, [y, alpha, beta, _]| {
            log_gamma_tail(tail, alpha, beta * y)
        }),
        draw: Some(|rng, [alpha, beta, _]| Ok(variate::gamma(rng, alpha) / beta)),
        ..USUAL
    },
    Family {
        declared: declared("chi_square"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, nu, ..]| add_gamma(terms, y, 0.5 * nu, HALF),
        tails: Tails::on_half_line(|tail, [y, nu, ..]| log_gamma_tail(tail, 0.5 * nu, 0.5 * y)),
        draw: Some(|rng, [nu, ..]| Ok(2.0 * variate::gamma(rng, 0.5 * nu))),
        ..USUAL
    },
    Family {
        declared: declared("inv_gamma"),
        log_density: |terms, [y, alpha, beta, _]| add_inverse_gamma(terms, y, alpha, beta),
        tails: Tails::on_half_line(|tail, [y, alpha, beta, _]| {
            log_gamma_tail(tail.opposite(), alpha, beta / y)
        }),
        draw: Some(|rng, [alpha, beta, _]| Ok(beta / variate::gamma(rng, alpha))),
        ..USUAL
    },
    Family {
        declared: declared("inv_chi_square"),
        log_density: |terms, [y, nu, ..]| add_inverse_gamma(terms, y, 0.5 * nu, HALF),
        tails: Tails::on_half_line(|tail, [y, nu, ..]| {
            log_gamma_tail(tail.opposite(), 0.5 * nu, 0.5 / y)
        }),
        draw: Some(|rng, [nu, ..]| Ok(0.5 / variate::gamma(rng, 0.5 * nu))),
        ..USUAL
    },
    Family {
        declared: declared("scaled_inv_chi_square"),
        log_density: |terms, [y, nu, s, _]| {
            add_inverse_gamma(terms, y, 0.5 * nu, 0.5 * nu * s.square());
        },
        tails: Tails::on_half_line(|tail, [y, nu, s, _]| {
            log_gamma_tail(tail.opposite(), 0.5 * nu, 0.5 * nu * s.square() / y)
        }),
        draw: Some(|rng, [nu, s, _]| Ok(0.5 * nu * s * s / variate::gamma(rng, 0.5 * nu))),
        ..USUAL
    },
    Family {
        declared: declared("weibull"),
        outcomes: Domain::FINITE,
        log_density: |terms, [y, alpha, sigma, _]| {
            if !y.within_support(0.0, f64::INFINITY) {
                terms.rule_out();
            } else if y.usually_within(TINIEST, f64::INFINITY) {
                add_extreme_value(terms, y, alpha, log_power(y, alpha, sigma));
            } else {
                terms.add(times(alpha - 1.0, || y.ln()) + alpha.ln() - alpha * sigma.ln());
            }
        },
        tails: Tails::on_half_line(|tail, [y, alpha, sigma, _]| {
            tail_from(tail, Tail::Upper, -log_power(y, alpha, sigma).exp())
        }),
        draw: Some(
            |rng, [alpha, sigma, _]| Ok(sigma * variate::exponential(rng).powf(1.0 / alpha)),
        ),
        ..USUAL
    },
    Family {
        declared: declared("frechet"),
        outcomes: Domain::POSITIVE,
        log_density: |terms, [y, alpha, sigma, _]| {
            add_extreme_value(terms, y, alpha, log_power(sigma, alpha, y));
        },
        tails: Some(Tails {
            outcomes: Domain::POSITIVE,
            ends: (0.0, f64::INFINITY),
            log_tail: |tail, [y, alpha, sigma, _]| {
                tail_from(tail, Tail::Lower, -log_power(sigma, alpha, y).exp())
            },
        }),
        draw: Some(|rng, [alpha, sigma, _]| {
            Ok(sigma * variate::exponential(rng).powf(-1.0 / alpha))
        }),
        ..USUAL
    },
    Family {
        declared: declared("rayleigh"),
        outcomes: Domain::POSITIVE,
        log_density: |terms, [y, sigma, ..]| {
            terms.add(-0.5 * (y * (1.0 / sigma)).square());
            terms.add_of([sigma], || -2.0 * sigma.ln());
            terms.add_of([y], || y.ln());
        },
        tails: Tails::on_half_line(|tail, [y, sigma, ..]| {
            tail_from(tail, Tail::Upper, -0.5 * (y * (1.0 / sigma)).square())
        }),
        draw: Some(|rng, [sigma, ..]| Ok(sigma * (2.0 * variate::exponential(rng)).sqrt())),
        ..USUAL
    },
    Family {
        declared: declared("loglogistic"),
        outcomes: Domain::POSITIVE_FINITE,
        log_density: |terms, [y, alpha, beta, _]| {
            add_standard_logistic(terms, log_power(y, beta, alpha));
            terms.add_of([beta], || beta.ln());
            add_scale(terms, y);
        },
        tails: Tails::on_half_line(|tail, [y, alpha, beta, _]| {
            log_inv_logit(mirrored(tail, log_power(y, beta, alpha)))
        }),
        draw: Some(|rng, [alpha, beta, _]| Ok(alpha * (variate::logistic(rng) / beta).exp())),
        ..USUAL
    },
    Family {
        declared: declared("pareto"),
        log_density: |terms, [y, minimum, alpha, _]| {
            if !ordered_in_support(minimum, y) {
                return terms.rule_out();
            }
            terms.add(log_power(minimum, alpha, y));
            terms.add_of([alpha], || alpha.ln());
            add_scale(terms, y);
        },
        tails: Tails::on_half_line(|tail, [y, minimum, alpha, _]| {
            if !usually_ordered(minimum, y) {
                return certain(tail, Tail::Upper);
            }
            tail_from(tail, Tail::Upper, alpha * (minimum / y).ln())
        }),
        draw: Some(|rng, [minimum, alpha, _]| {
            Ok(minimum * (variate::exponential(rng) / alpha).exp())
        }),
        ..USUAL
    },
    Family {
        declared: declared("pareto_type_2"),
        outcome_relation: Some(|point @ [y, mu, ..]| {
            if (y - mu).must_lie_within(0.0, f64::INFINITY) {
                return Ok(());
            }
            Err(unrelated(&point, 0, "outcome", "at least the location", mu))
        }),
        log_density: |terms, [y, mu, lambda, alpha]| {
            terms.add(-(alpha + 1.0) * standardised(y, mu, lambda).ln_1p());
            terms.add_of([alpha], || alpha.ln());
            add_scale(terms, lambda);
        },
        tails: Tails::on_line(|tail, [y, mu, lambda, alpha]| {
            tail_from(tail, Tail::Upper, -alpha * standardised(y, mu, lambda).ln_1p())
        }),
        draw: Some(|rng, [mu, lambda, alpha]| {
            Ok(mu + lambda * (variate::exponential(rng) / alpha).exp_m1())
        }),
        ..USUAL
    },
];

/// The logarithm of (y / scale) to the power of `shape`.
fn log_power(y: Real, shape: Real, scale: Real) -> Real {
    shape * (y.ln() - scale.ln())
}

fn add_extreme_value(terms: &mut Terms, y: Real, shape: Real, log_power: Real) {
    terms.add(log_power - log_power.exp());
    terms.add_of([shape], || shape.ln());
    add_scale(terms, y);
}

fn add_gamma_normaliser(terms: &mut Terms, alpha: Real, beta: Real) {
    terms.add_of([alpha, beta], || alpha * beta.ln());
    terms.add_of([alpha], || -alpha.lgamma());
}

fn add_gamma(terms: &mut Terms, y: Real, alpha: Real, beta: Real) {
    terms.add_of([y, alpha], || times(alpha - 1.0, || y.ln()));
    terms.add(-beta * y);
    add_gamma_normaliser(terms, alpha, beta);
}

fn add_inverse_gamma(terms: &mut Terms, y: Real, alpha: Real, beta: Real) {
    if !y.within_support(TINIEST, f64::INFINITY) {
        return terms.rule_out();
    }
    terms.add_of([y, alpha], || -(alpha + 1.0) * y.ln());
    terms.add(-beta * (1.0 / y));
    add_gamma_normaliser(terms, alpha, beta);
}
