//! The number of successes in trials that each have their own probability.

use std::ops::Range;

use stan_autodiff::{Domain, Fault, Real};
use stan_functions::elementwise::require_all;
use stan_signatures::Distribution;
use stan_value::{Registry, Value};

use crate::declared::Check;
use crate::variate;

const CHANCE: Check = Check::of(&Distribution::named("poisson_binomial").arguments[0]);

/// The counts that make up an event, given the outcome and the number of trials.
type Event = fn(usize, usize) -> Range<usize>;

pub fn register(registry: &mut Registry) {
    const AT_MOST: Event = |y, _| 0..y + 1;
    let events: [(_, Event); 3] = [
        ("poisson_binomial_lpmf", |y, _| y..y + 1),
        ("poisson_binomial_lcdf", AT_MOST),
        ("poisson_binomial_lccdf", |y, trials| y + 1..trials + 1),
    ];
    for (name, event) in events {
        registry.add(name, move |arguments, _| log_probability(arguments, event).map(Value::from));
    }
    registry.add("poisson_binomial_cdf", |arguments, _| {
        Ok(log_probability(arguments, AT_MOST)?.exp().into())
    });
    registry.add("poisson_binomial_rng", |arguments, context| {
        require_all(arguments, 0, CHANCE.domain, CHANCE.name)?;
        let chances = arguments[0].numbers();
        let successes = chances.iter().filter(|p| variate::uniform(context.rng) < p.value());
        Ok(Value::Int(successes.count() as i32))
    });
}

fn log_probability(arguments: &[Value], event: Event) -> Result<Real, Fault> {
    let (outcomes, chances) = (arguments[0].numbers(), arguments[1].numbers());
    let possible = Domain::new(0.0, chances.len() as f64, "between 0 and the number of trials");
    require_all(arguments, 0, possible, "outcome")?;
    require_all(arguments, 1, CHANCE.domain, CHANCE.name)?;
    let events: Vec<_> =
        outcomes.iter().map(|y| event(y.value() as usize, chances.len())).collect();
    let masses = log_masses(&chances, events.iter().map(|counts| counts.end).max().unwrap_or(1));
    let total = |counts: Range<usize>| masses[counts].iter().copied().reduce(Real::log_sum_exp);
    Ok(events.into_iter().map(|counts| total(counts).unwrap_or(Real::NEG_INFINITY)).sum())
}

/// The log probabilities of the counts below `end`.
fn log_masses(chances: &[Real], end: usize) -> Vec<Real> {
    let mut masses = vec![Real::ZERO];
    for &chance in chances {
        let (success, failure) = (chance.ln(), (-chance).ln_1p());
        let highest = masses[masses.len() - 1] + success;
        for count in (1..masses.len()).rev() {
            masses[count] = (masses[count] + failure).log_sum_exp(masses[count - 1] + success);
        }
        masses[0] += failure;
        if masses.len() < end {
            masses.push(highest);
        }
    }
    masses
}
