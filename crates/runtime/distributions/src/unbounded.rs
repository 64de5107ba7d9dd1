//! Distributions on the whole line.

use std::f64::consts::{LN_2, PI};

use stan_autodiff::{Domain, Fault, Real};
use stan_functions::elementwise::{branch, log_diff_exp, log_inv_logit, log_rising_factorial};
use stan_functions::opaque;
use stan_special::{LOG_SQRT_TWO_PI, Tail};
use stan_value::{Context, Value};

use crate::declared::declared;
use crate::family::{Family, Point, Shaping, Tails, USUAL, mirrored, standardised, tail_from};
use crate::vectorised::Rows;
use crate::{Terms, variate};

const LOG_PI: f64 = 1.144_729_885_849_400_2;

pub static FAMILIES: &[Family] = &[
    Family {
        declared: declared("normal"),
        log_density: |terms, [y, mu, sigma, _]| add_normal(terms, y, mu, sigma),
        tails: Tails::on_line(|tail, [y, mu, sigma, _]| {
            mirrored(tail, standardised(y, mu, sigma)).log_normal_cdf()
        }),
        shaping: Some(Shaping {
            noise: variate::normal,
            formula: |z, [mu, sigma, _]| mu + sigma * z,
        }),
        ..USUAL
    },
    Family {
        declared: declared("std_normal"),
        log_density: |terms, [y, ..]| {
            terms.add(-0.5 * y.square());
            terms.add(-LOG_SQRT_TWO_PI);
        },
        tails: Tails::on_line(|tail, [y, ..]| mirrored(tail, y).log_normal_cdf()),
        draw: Some(|rng, _| Ok(variate::normal(rng))),
        ..USUAL
    },
    Family {
        declared: declared("student_t"),
        log_density: |terms, [y, nu, mu, sigma]| {
            terms.add(
                (-0.5 * (nu + 1.0)) * (standardised(y, mu, sigma).square() * (1.0 / nu)).ln_1p(),
            );
            terms.add_of([nu], || log_rising_factorial(0.5 * nu, 0.5.into()) - 0.5 * nu.ln());
            add_scale(terms, sigma);
            terms.add(-0.5 * LOG_PI);
        },
        tails: Tails::on_line(|tail, [y, nu, mu, sigma]| {
            let t = mirrored(tail, standardised(y, mu, sigma));
            opaque!([t, nu], active => stan_special::log_student_cdf(t, nu, active[1]))
        }),
        draw: Some(|rng, [nu, mu, sigma]| {
            Ok(mu
                + sigma * variate::normal(rng) * (0.5 * nu / variate::gamma(rng, 0.5 * nu)).sqrt())
        }),
        ..USUAL
    },
    Family {
        declared: declared("cauchy"),
        log_density: |terms, [y, mu, sigma, _]| {
            terms.add(-standardised(y, mu, sigma).square().ln_1p());
            add_scale(terms, sigma);
            terms.add(-LOG_PI);
        },
        tails: Tails::on_line(|tail, [y, mu, sigma, _]| {
            let z = mirrored(tail, standardised(y, mu, sigma));
            let below = |z: Real| Real::ONE.atan2(-z) / PI;
            branch(z.less(1.0), || below(z).ln(), || (-below(-z)).ln_1p())
        }),
        draw: Some(|rng, [mu, sigma, _]| {
            Ok(mu + sigma * (PI * (variate::uniform(rng) - 0.5)).tan())
        }),
        ..USUAL
    },
    Family {
        declared: declared("double_exponential"),
        outcomes: Domain::FINITE,
        log_density: |terms, [y, mu, sigma, _]| {
            terms.add(-standardised(y, mu, sigma).abs());
            add_scale(terms, sigma);
            terms.add(-LN_2);
        },
        tails: Tails::on_line(|tail, [y, mu, sigma, _]| {
            let z = mirrored(tail, standardised(y, mu, sigma));
            branch(z.less(0.0), || z - LN_2, || (-0.5 * (-z).exp()).ln_1p())
        }),
        draw: Some(|rng, [mu, sigma, _]| {
            Ok(mu + sigma * (variate::exponential(rng) - variate::exponential(rng)))
        }),
        ..USUAL
    },
    Family {
        declared: declared("logistic"),
        outcomes: Domain::FINITE,
        log_density: |terms, [y, mu, sigma, _]| {
            add_standard_logistic(terms, standardised(y, mu, sigma));
            add_scale(terms, sigma);
        },
        tails: Tails::on_line(|tail, [y, mu, sigma, _]| {
            log_inv_logit(mirrored(tail, standardised(y, mu, sigma)))
        }),
        shaping: Some(Shaping {
            noise: variate::logistic,
            formula: |x, [mu, sigma, _]| mu + sigma * x,
        }),
        ..USUAL
    },
    Family {
        declared: declared("gumbel"),
        log_density: |terms, [y, mu, beta, _]| {
            let minus_z = standardised(mu, y, beta);
            terms.add(minus_z - minus_z.exp());
            add_scale(terms, beta);
        },
        tails: Tails::on_line(|tail, [y, mu, beta, _]| {
            tail_from(tail, Tail::Lower, -standardised(mu, y, beta).exp())
        }),
        draw: Some(|rng, [mu, beta, _]| Ok(mu - beta * variate::exponential(rng).ln())),
        ..USUAL
    },
    Family {
        declared: declared("skew_normal"),
        log_density: |terms, [y, xi, omega, alpha]| {
            add_normal(terms, y, xi, omega);
            terms.add((alpha * standardised(y, xi, omega)).log_normal_cdf() + LN_2);
        },
        tails: Tails::on_line(|tail, [y, xi, omega, alpha]| {
            let (z, alpha) = (mirrored(tail, standardised(y, xi, omega)), mirrored(tail, alpha));
            opaque!([z, alpha], _ => stan_special::log_skew_normal_cdf(z, alpha))
        }),
        draw: Some(|rng, [xi, omega, alpha]| {
            let z = variate::normal(rng);
            Ok(xi + omega * if variate::normal(rng) < alpha * z { z } else { -z })
        }),
        ..USUAL
    },
    Family {
        declared: declared("exp_mod_normal"),
        log_density: |terms, [y, mu, sigma, lambda]| {
            terms.add(log_delayed([y, mu, sigma, lambda]));
            terms.add_of([lambda], || lambda.ln());
        },
        tails: Tails::on_line(|tail, [y, mu, sigma, lambda]| {
            let z = standardised(y, mu, sigma);
            let delayed = log_delayed([y, mu, sigma, lambda]);
            match tail {
                Tail::Lower => log_diff_exp(z.log_normal_cdf(), delayed.min(z.log_normal_cdf())),
                Tail::Upper => (-z).log_normal_cdf().log_sum_exp(delayed),
            }
        }),
        draw: Some(|rng, [mu, sigma, lambda]| {
            Ok(mu + sigma * variate::normal(rng) + variate::exponential(rng) / lambda)
        }),
        ..USUAL
    },
    Family {
        declared: declared("skew_double_exponential"),
        log_density: |terms, [y, mu, sigma, tau]| {
            let z = standardised(y, mu, sigma);
            terms.add(-2.0 * z.abs() * z.less(0.0).select(1.0 - tau, tau));
            terms.add_of([tau], || tau.ln() + (-tau).ln_1p());
            add_scale(terms, sigma);
            terms.add(LN_2);
        },
        tails: Tails::on_line(|tail, [y, mu, sigma, tau]| {
            let z = standardised(y, mu, sigma);
            branch(
                z.less_or_equal(0.0),
                || tail_from(tail, Tail::Lower, tau.ln() + 2.0 * (1.0 - tau) * z),
                || tail_from(tail, Tail::Upper, (-tau).ln_1p() - 2.0 * tau * z),
            )
        }),
        draw: Some(|rng, [mu, sigma, tau]| {
            let (right, left) = (variate::exponential(rng), variate::exponential(rng));
            Ok(mu + 0.5 * sigma * (right / tau - left / (1.0 - tau)))
        }),
        ..USUAL
    },
];

pub fn add_scale(terms: &mut Terms, scale: Real) {
    terms.add_of([scale], || -scale.ln());
}

/// A plan recognises the quadratic term in exactly this form.
pub fn add_normal(terms: &mut Terms, y: Real, mu: Real, sigma: Real) {
    terms.add(-0.5 * standardised(y, mu, sigma).square());
    add_scale(terms, sigma);
    terms.add(-LOG_SQRT_TWO_PI);
}

pub fn add_standard_logistic(terms: &mut Terms, z: Real) {
    terms.add(z - 2.0 * z.log1p_exp());
}

/// The log probability that a normal is below `y`, but no longer once an exponential is added.
fn log_delayed([y, mu, sigma, lambda]: Point) -> Real {
    let (z, rate) = (standardised(y, mu, sigma), lambda * sigma);
    let gap = rate - z;
    branch(
        gap.less(1e3),
        // Not `rate * z`, whose derivatives by a tiny scale are huge and cancel.
        || 0.5 * rate.square() - lambda * (y - mu) + (-gap).log_normal_cdf(),
        // The two terms above would cancel.
        || {
            let small = (1.0 / gap).square();
            -0.5 * z.square() - gap.ln() + small * (2.5 * small - 1.0) - LOG_SQRT_TWO_PI
        },
    )
}

pub fn student_t_quantiles(arguments: &[Value], _: &mut Context<'_>) -> Result<Value, Fault> {
    let rows = Rows::<4>::new(arguments)?;
    rows.require(0, Domain::PROBABILITY, "probability")?;
    rows.require_declared(&const { declared("student_t") })?;
    let quantile = |k| {
        let [p, nu, mu, sigma] = rows.get(k);
        mu + sigma * opaque!([p, nu], _ => stan_special::student_quantile(p, nu))
    };
    Ok(match rows.length {
        None => quantile(0).into(),
        Some(length) => Value::vector((0..length).map(quantile).collect()),
    })
}
