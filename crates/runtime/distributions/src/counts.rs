//! Discrete distributions with no upper bound.

use stan_autodiff::{Domain, Fault, Real, Rng};
use stan_functions::elementwise::{
    lbeta, log_beta_tail, log_gamma_tail, log_rising_factorial, times,
};
use stan_functions::opaque;
use stan_special::{Tail, log_beta_negative_binomial_tail, log_yule_simon_upper_tail};

use crate::declared::declared;
use crate::family::{Family, Tails, USUAL, tail_from};
use crate::{Terms, variate};

pub static FAMILIES: &[Family] = &[
    Family {
        declared: declared("poisson"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, lambda, ..]| {
            if !lambda.within_support(0.0, f64::MAX) {
                return terms.rule_out();
            }
            terms.add(times(y, || lambda.ln()));
            terms.add(-lambda);
            add_factorial(terms, y);
        },
        tails: Tails::on_counts(|tail, [y, lambda, ..]| {
            log_gamma_tail(tail.opposite(), y + 1.0, lambda)
        }),
        draw: Some(|rng, [lambda, ..]| {
            Real::from(lambda)
                .require(Domain::POSITIVE, "rate")
                .map_err(|fault| fault.at_argument(0))?;
            variate::poisson(rng, lambda).map_err(|fault| fault.at_argument(0))
        }),
        ..USUAL
    },
    Family {
        declared: declared("poisson_log"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, alpha, ..]| {
            if alpha.usually_within(f64::MIN, f64::MAX) {
                terms.add(y * alpha);
                terms.add(-alpha.exp());
                add_factorial(terms, y);
            } else if alpha.value() > 0.0 || y.value() > 0.0 {
                terms.rule_out();
            }
        },
        draw: Some(|rng, [alpha, ..]| {
            variate::poisson(rng, alpha.exp()).map_err(|fault| fault.at_argument(0))
        }),
        ..USUAL
    },
    Family {
        declared: declared("neg_binomial"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, alpha, beta, _]| {
            add_arrangements(terms, y, alpha);
            terms.add(-alpha * (1.0 / beta).ln_1p());
            terms.add(-y * beta.ln_1p());
        },
        tails: Tails::on_counts(|tail, [y, alpha, beta, _]| {
            log_beta_tail(tail, alpha, y + 1.0, beta.ln())
        }),
        draw: Some(|rng, [alpha, beta, _]| gamma_poisson(rng, alpha, 1.0 / beta)),
        ..USUAL
    },
    Family {
        declared: declared("neg_binomial_2"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, mu, phi, _]| {
            add_arrangements(terms, y, phi);
            terms.add_of([mu], || y * mu.ln());
            terms.add_of([phi], || -y * phi.ln());
            terms.add((-y - phi) * (mu * (1.0 / phi)).ln_1p());
        },
        tails: Tails::on_counts(|tail, [y, mu, phi, _]| {
            log_beta_tail(tail, phi, y + 1.0, (phi / mu).ln())
        }),
        draw: Some(|rng, [mu, phi, _]| gamma_poisson(rng, phi, mu / phi)),
        ..USUAL
    },
    Family {
        declared: declared("neg_binomial_2_log"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, eta, phi, _]| {
            let log_odds = eta - phi.ln();
            add_arrangements(terms, y, phi);
            terms.add(y * log_odds);
            terms.add((-y - phi) * log_odds.log1p_exp());
        },
        draw: Some(|rng, [eta, phi, _]| gamma_poisson(rng, phi, eta.exp() / phi)),
        ..USUAL
    },
    Family {
        declared: declared("beta_neg_binomial"),
        outcomes: Domain::NON_NEGATIVE,
        log_density: |terms, [y, r, a, b]| {
            add_arrangements(terms, y, r);
            terms.add(lbeta(a + r, b + y));
            terms.add_of([a, b], || -lbeta(a, b));
        },
        tails: Tails::on_counts(|tail, [y, r, a, b]| match tail {
            Tail::Lower => {
                opaque!([y, r, a, b], _ => log_beta_negative_binomial_tail(Tail::Lower, y, r, a, b))
            }
            Tail::Upper => {
                opaque!([y, r, a, b], _ => log_beta_negative_binomial_tail(Tail::Upper, y, r, a, b))
            }
        }),
        draw: Some(|rng, [r, a, b]| {
            let theta = variate::beta(rng, a, b);
            gamma_poisson(rng, r, (1.0 - theta) / theta)
        }),
        ..USUAL
    },
    Family {
        declared: declared("yule_simon"),
        outcomes: Domain::new(1.0, f64::INFINITY, "1 or more"),
        log_density: |terms, [y, alpha, ..]| terms.add(alpha.ln() + lbeta(y, alpha + 1.0)),
        tails: Some(Tails {
            outcomes: Domain::NOT_NAN,
            ends: (0.0, i32::MAX as f64),
            log_tail: |tail, [y, alpha, ..]| {
                let upper = opaque!([y, alpha], _ => log_yule_simon_upper_tail(y, alpha));
                tail_from(tail, Tail::Upper, upper)
            },
        }),
        draw: Some(|rng, [alpha, ..]| {
            let odds = (variate::exponential(rng) / alpha).exp_m1();
            Ok(1.0 + gamma_poisson(rng, 1.0, odds)?)
        }),
        ..USUAL
    },
];

fn add_factorial(terms: &mut Terms, y: Real) {
    terms.add_of([y], || -(y + 1.0).lgamma());
}

/// The negative binomial coefficient.
fn add_arrangements(terms: &mut Terms, y: Real, shape: Real) {
    terms.add_of([shape], || log_rising_factorial(shape, y));
    add_factorial(terms, y);
}

fn gamma_poisson(rng: &mut Rng, shape: f64, scale: f64) -> Result<f64, Fault> {
    let rate = scale * variate::gamma(rng, shape);
    variate::poisson(rng, rate)
}
