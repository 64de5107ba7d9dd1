//! Ordered categories, into which cut points divide a noisy latent number.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use crate::{Terms, variate};
use stan_autodiff::{Fault, Real, Rng};
use stan_functions::elementwise::log_diff_exp;
use stan_value::{Registry, Value};

use crate::multivariate::categories::category_of;
use crate::multivariate::{Arguments, add_density, add_generator};

/// Adds the log probability that a location plus noise falls between two cut points.
pub type Interval = fn(&mut Terms, Real, Option<Real>, Option<Real>);

pub fn register(registry: &mut Registry) {
    for (name, interval, noise) in [
        ("logistic", logistic as Interval, variate::logistic as fn(&mut Rng) -> f64),
        ("probit", probit, variate::normal),
    ] {
        add_density(registry, &format!("ordered_{name}_lpmf"), move |arguments, terms| {
            arguments.require_declared(1)?;
            let locations = arguments.0[1].numbers();
            let count =
                if arguments.0[1].is_scalar() { arguments.count(0) } else { locations.len() };
            arguments.require_one_each(0, (count, "locations"))?;
            add_outcomes(arguments, 2, &locations, count, interval, terms)
        });
        add_generator(registry, &format!("ordered_{name}_rng"), move |arguments, rng| {
            arguments.require_declared(0)?;
            arguments.require_elements(1)?;
            arguments.require_cut_points(1)?;
            let latent = arguments.0[0].as_real() + variate::noise(noise, rng);
            Ok(Value::int_from(category_of(latent, arguments.vector(1))))
        });
    }
}

/// Adds `count` observations. Outcomes, locations and cut points may each be one for all.
pub fn add_outcomes(
    arguments: Arguments<'_>,
    cut_position: usize,
    locations: &[Real],
    count: usize,
    interval: Interval,
    terms: &mut Terms,
) -> Result<(), Fault> {
    let cuts = arguments.vectors(cut_position);
    if let Value::Array(all) = &arguments.0[cut_position] {
        arguments.require_size(cut_position, "vectors", all.len(), (count, "outcomes"))?;
    }
    arguments.require_cut_points(cut_position)?;
    let Some(first) = cuts.first() else { return Ok(()) };
    arguments.require_lengths(cut_position, (first.len(), "cut points in its first vector"))?;
    let outcomes = arguments.categories(0, first.len() + 1)?;
    for n in 0..count {
        let (outcome, cuts) = (outcomes[n % outcomes.len()], cuts[n % cuts.len()]);
        let below = outcome.checked_sub(1).map(|k| cuts[k]);
        interval(terms, locations[n % locations.len()], below, cuts.get(outcome).copied());
    }
    Ok(())
}

/// A difference of logistic functions is a product, whose last factor all locations share.
pub fn logistic(terms: &mut Terms, location: Real, below: Option<Real>, above: Option<Real>) {
    if let Some(below) = below {
        terms.add(-(below - location).log1p_exp());
    }
    if let Some(above) = above {
        terms.add(-(location - above).log1p_exp());
    }
    if let (Some(below), Some(above)) = (below, above) {
        terms.add((below - above).log1m_exp());
    }
}

fn probit(terms: &mut Terms, location: Real, below: Option<Real>, above: Option<Real>) {
    /// Beyond this, `erfc` comes close to underflowing.
    const FAR_TAIL: f64 = 35.0;
    match (below.map(|cut| cut - location), above.map(|cut| cut - location)) {
        (None, None) => {}
        (Some(below), None) => terms.add((-below).log_normal_cdf()),
        (None, Some(above)) => terms.add(above.log_normal_cdf()),
        (Some(below), Some(above)) => {
            // Mirrored into the upper tail, the two areas are small and keep their digits.
            let (near, far) = (below.max(-above), above.max(-below));
            terms.add(if near.usually_within(f64::NEG_INFINITY, FAR_TAIL) {
                ((near * FRAC_1_SQRT_2).erfc() - (far * FRAC_1_SQRT_2).erfc()).ln() - LN_2
            } else {
                log_diff_exp((-near).log_normal_cdf(), (-far).log_normal_cdf())
            });
        }
    }
}
