//! Sorting, ranks and quantiles.

use crate::elementwise::require_all;
use stan_autodiff::{Domain, Fault, Real};
use stan_value::matrix::{About, Direction, check, sorted_positions};
use stan_value::{Registry, Value};

use crate::call::{Call, Outcome, add};

pub fn register(registry: &mut Registry) {
    add(registry, "sort_asc", |call| call.give_list(sorted(call, Direction::Ascending)?));
    add(registry, "sort_desc", |call| call.give_list(sorted(call, Direction::Descending)?));
    add(registry, "sort_indices_asc", |call| sort_indices(call, Direction::Ascending));
    add(registry, "sort_indices_desc", |call| sort_indices(call, Direction::Descending));
    add(registry, "rank", |call| {
        let numbers = call[0].numbers();
        let chosen = numbers[call.index(1, "index", numbers.len())?].value();
        Ok(Value::Int(numbers.iter().filter(|x| x.value() < chosen).count() as i32))
    });
    add(registry, "quantile", quantiles);
}

fn sorted(call: Call<'_>, direction: Direction) -> Result<Vec<Real>, Fault> {
    let numbers = call[0].numbers();
    check::each_within(&numbers, Domain::NOT_NAN).about("container", 0)?;
    Ok(stan_value::matrix::sorted(&numbers, direction))
}

fn sort_indices(call: Call<'_>, direction: Direction) -> Outcome {
    let values: Vec<f64> = call[0].numbers().iter().map(|x| x.value()).collect();
    Ok(Value::array(sorted_positions(&values, direction).into_iter().map(|at| at as i32 + 1)))
}

/// Interpolates between order statistics, as R does by default.
fn quantiles(call: Call<'_>) -> Outcome {
    let (sample, levels) = (sorted(call, Direction::Ascending)?, call[1].numbers());
    require_all(&call, 1, Domain::PROBABILITY, "probability")?;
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
