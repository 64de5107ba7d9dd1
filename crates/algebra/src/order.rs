//! Sorting, ranks and quantiles.

use stan_autodiff::{Domain, Fault, Real};
use stan_matrix::{About, check};
use stan_value::{Registry, Value};

use crate::call::{Call, Outcome, add};

const ASCENDING: f64 = 1.0;
const DESCENDING: f64 = -1.0;

pub fn register(registry: &mut Registry) {
    add(registry, "sort_asc", |call| call.give_list(sorted(call, ASCENDING)?));
    add(registry, "sort_desc", |call| call.give_list(sorted(call, DESCENDING)?));
    add(registry, "sort_indices_asc", |call| sort_indices(call, ASCENDING));
    add(registry, "sort_indices_desc", |call| sort_indices(call, DESCENDING));
    add(registry, "rank", |call| {
        let numbers = call[0].numbers();
        let chosen = numbers[call.index(1, "index", numbers.len())?].value();
        Ok(Value::Int(numbers.iter().filter(|x| x.value() < chosen).count() as i32))
    });
    add(registry, "quantile", quantiles);
}

/// Equal numbers keep their order.
fn positions(numbers: &[Real], direction: f64) -> impl Iterator<Item = usize> + use<> {
    // Adding zero gives both zeros one sign.
    let mut keyed: Vec<(f64, usize)> =
        numbers.iter().map(|x| direction * x.value() + 0.0).zip(0..).collect();
    keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
    keyed.into_iter().map(|(_, position)| position)
}

fn sorted(call: Call<'_>, direction: f64) -> Result<Vec<Real>, Fault> {
    let numbers = call[0].numbers();
    check::each_within(&numbers, Domain::NOT_NAN).about("container", 0)?;
    Ok(positions(&numbers, direction).map(|position| numbers[position]).collect())
}

fn sort_indices(call: Call<'_>, direction: f64) -> Outcome {
    Ok(Value::array(positions(&call[0].numbers(), direction).map(|position| position as i32 + 1)))
}

/// Interpolates between order statistics, as R does by default.
fn quantiles(call: Call<'_>) -> Outcome {
    let (sample, levels) = (sorted(call, ASCENDING)?, call[1].numbers());
    for level in levels.iter() {
        level.require(Domain::PROBABILITY, "probability").map_err(|fault| fault.at_argument(1))?;
    }
    let Some(last) = sample.len().checked_sub(1) else {
        return call.give_list(vec![Real::ZERO; usize::from(call[1].is_scalar())]);
    };
    let quantile = |level: &Real| {
        let place = level.value() * last as f64;
        let (below, share) = (sample[place as usize], place.fract());
        if share == 0.0 {
            below
        } else {
            (1.0 - share) * below + share * sample[place as usize + 1]
        }
    };
    call.give_list(levels.iter().map(quantile).collect())
}
