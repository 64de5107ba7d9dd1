//! Discrete distributions with an upper bound.

use rand::RngExt;

use stan_autodiff::{Domain, Fault, Real, Rng};
use stan_functions::elementwise::{branch, lchoose, log_beta_tail_at, log_rising_factorial, times};
use stan_functions::opaque;
use stan_special::Tail;

use crate::declared::declared;
use crate::family::{Family, Point, Shaping, Tails, USUAL, certain, unrelated};
use crate::variate;

const BINARY: Domain = Domain::new(0.0, 1.0, "0 or 1");

pub static FAMILIES: &[Family] = &[
    Family {
        declared: declared("bernoulli"),
        outcomes: BINARY,
        log_density: |terms, [y, theta, ..]| {
            terms.add(branch(y.equals(1.0), || theta.ln(), || (-theta).ln_1p()));
        },
        tails: Some(Tails {
            outcomes: Domain::NOT_NAN,
            ends: (-1.0, 1.0),
            log_tail: |tail, [_, theta, ..]| {
                if tail == Tail::Upper { theta.ln() } else { (-theta).ln_1p() }
            },
        }),
        shaping: Some(Shaping { noise: variate::uniform, formula: |u, [theta, ..]| u.less(theta) }),
        ..USUAL
    },
    Family {
        declared: declared("bernoulli_logit"),
        outcomes: BINARY,
        log_density: |terms, [y, alpha, ..]| terms.add(-((1.0 - 2.0 * y) * alpha).log1p_exp()),
        shaping: Some(Shaping {
            noise: variate::uniform,
            formula: |u, [alpha, ..]| u.less(alpha.inv_logit()),
        }),
        ..USUAL
    },
    Family {
        declared: declared("binomial"),
        outcomes: Domain::NON_NEGATIVE,
        outcome_relation: Some(within_trials),
        log_density: |terms, [y, trials, theta, _]| {
            terms.add(times(y, || theta.ln()));
            terms.add(times(trials - y, || (-theta).ln_1p()));
            terms.add_of([], || lchoose(trials, y));
        },
        tails: Tails::on_counts(|tail, [y, trials, theta, _]| {
            if y.value() >= trials.value() {
                return certain(tail, Tail::Lower);
            }
            log_beta_tail_at(tail.opposite(), y + 1.0, trials - y, theta)
        }),
        draw: Some(|rng, [trials, theta, _]| Ok(variate::binomial(rng, trials, theta))),
        ..USUAL
    },
    Family {
        declared: declared("binomial_logit"),
        outcomes: Domain::NON_NEGATIVE,
        outcome_relation: Some(within_trials),
        log_density: |terms, [y, trials, alpha, _]| {
            // Counting the rarer result keeps the two terms from cancelling.
            let rarer = y.min(trials - y);
            let log_odds = rarer.equals(y).select(1.0, -1.0) * alpha;
            terms.add(rarer * log_odds);
            terms.add(-trials * log_odds.log1p_exp());
            terms.add_of([], || lchoose(trials, y));
        },
        ..USUAL
    },
    Family {
        declared: declared("beta_binomial"),
        log_density: |terms, [y, trials, a, b]| {
            if !(0.0..=trials.value()).contains(&y.value()) {
                return terms.rule_out();
            }
            terms.add_of([a], || log_rising_factorial(a, y));
            terms.add_of([b], || log_rising_factorial(b, trials - y));
            terms.add(-log_rising_factorial(a + b, trials));
            terms.add_of([], || lchoose(trials, y));
        },
        tails: Tails::on_counts(|tail, [y, trials, a, b]| match tail {
            _ if y.value() >= trials.value() => certain(tail, Tail::Lower),
            Tail::Lower => log_beta_binomial_cdf(y, trials, a, b),
            Tail::Upper => log_beta_binomial_cdf(trials - y - 1.0, trials, b, a),
        }),
        draw: Some(|rng, [trials, a, b]| {
            let theta = variate::beta(rng, a, b);
            Ok(variate::binomial(rng, trials, theta))
        }),
        ..USUAL
    },
    Family {
        declared: declared("hypergeometric"),
        outcomes: Domain::NON_NEGATIVE,
        parameter_relation: Some(|point @ [_, _, a, b]| {
            at_most(point, 1, "number of draws", "at most the size of the population", a + b)
        }),
        outcome_relation: Some(|point @ [y, draws, a, b]| {
            at_most(point, 0, "outcome", "at most the number of draws", draws)?;
            at_most(point, 0, "outcome", "at most the number of successes", a)?;
            if y.value() < (draws - b).value() {
                let relation = "at least the number of draws less the number of failures";
                return Err(unrelated(&point, 0, "outcome", relation, draws - b));
            }
            Ok(())
        }),
        log_density: |terms, point| terms.add(log_urn_mass(point)),
        draw: Some(|rng, [draws, a, b]| Ok(draw_from_urn(rng, draws, a, b))),
        ..USUAL
    },
    Family {
        declared: declared("discrete_range"),
        parameter_relation: Some(|point @ [_, _, upper, _]| {
            at_most(point, 1, "lower bound", "at most the upper bound", upper)
        }),
        log_density: |terms, [y, lower, upper, _]| {
            if !(lower.value()..=upper.value()).contains(&y.value()) {
                return terms.rule_out();
            }
            terms.add(-(upper - lower + 1.0).ln());
        },
        tails: Tails::on_line(|tail, [y, lower, upper, _]| {
            let size = upper - lower + 1.0;
            let count = if tail == Tail::Lower { y - lower + 1.0 } else { upper - y };
            (count.max(0.0).min(size) / size).ln()
        }),
        draw: Some(|rng, [lower, upper, _]| {
            Ok(rng.random_range(lower as i32..=upper as i32).into())
        }),
        ..USUAL
    },
];

fn at_most(
    point: Point,
    position: usize,
    role: &str,
    relation: &str,
    limit: Real,
) -> Result<(), Fault> {
    if !(limit - point[position]).usually_within(0.0, f64::INFINITY) {
        return Err(unrelated(&point, position, role, relation, limit));
    }
    Ok(())
}

fn within_trials(point: Point) -> Result<(), Fault> {
    at_most(point, 0, "outcome", "at most the number of trials", point[1])
}

fn log_beta_binomial_cdf(y: Real, trials: Real, a: Real, b: Real) -> Real {
    opaque!([y, trials, a, b], _ => stan_special::log_beta_binomial_cdf(y, trials, a, b))
}

fn log_urn_mass([y, draws, a, b]: Point) -> Real {
    lchoose(a, y) + lchoose(b, draws - y) - lchoose(a + b, draws)
}

/// By inversion outwards from the mode, in about as many steps as the standard deviation.
fn draw_from_urn(rng: &mut Rng, draws: f64, a: f64, b: f64) -> f64 {
    let mode = ((draws + 1.0) * (a + 1.0) / (a + b + 2.0))
        .floor()
        .clamp((draws - b).max(0.0), draws.min(a));
    let peak = log_urn_mass([mode, draws, a, b].map(Real::from)).exp().value();
    // The mass of y + 1 over that of y, which is 0 or infinite beyond the support's ends.
    let ratio = |y: f64| (a - y) * (draws - y) / ((y + 1.0) * (b - draws + y + 1.0));
    let mut left = variate::uniform(rng) - peak;
    let (mut above, mut below, mut distance) = (peak, peak, 0.0);
    while left > 0.0 && above + below > f64::MIN_POSITIVE {
        if above > 0.0 {
            above *= ratio(mode + distance);
        }
        distance += 1.0;
        if below > 0.0 {
            below /= ratio(mode - distance);
        }
        if left <= above + below {
            return if left <= above { mode + distance } else { mode - distance };
        }
        left -= above + below;
    }
    mode
}
