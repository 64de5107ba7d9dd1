//! `reduce_sum` and `map_rect`, which call their function in line so that it is traced like any other.

use stan_autodiff::{Domain, Fault};
use stan_functions::elementwise::require_all;
use stan_value::{Context, Registry, Value};

pub fn register(registry: &mut Registry) {
    registry.add("reduce_sum", reduce_sum);
    registry.add("reduce_sum_static", reduce_sum);
    registry.add("map_rect", |arguments, _| map_rect(arguments));
}

fn reduce_sum(arguments: &[Value], context: &mut Context<'_>) -> Result<Value, Fault> {
    require_all(arguments, 2, Domain::POSITIVE, "grain size")?;
    let terms = arguments[1].items().len() as i32;
    if terms == 0 {
        return Ok(0.0.into());
    }
    let whole = [&[arguments[1].clone(), 1.into(), terms.into()], &arguments[3..]].concat();
    arguments[0].as_function().call(&whole, context.drop_constants)
}

fn map_rect(arguments: &[Value]) -> Result<Value, Fault> {
    let jobs = arguments[2].items().len();
    for (position, what) in [(3, "real data"), (4, "integer data")] {
        let found = arguments[position].items().len();
        if found != jobs {
            let message = format!("there are parameters for {jobs} jobs, but {what} for {found}");
            return Err(Fault::size(message).at_argument(position));
        }
    }
    let mut results = Vec::new();
    for job in 0..jobs {
        let mut passed = vec![arguments[1].clone()];
        passed.extend(arguments[2..].iter().map(|all| all.items()[job].clone()));
        arguments[0].as_function().call(&passed, false)?.append_reals(&mut results);
    }
    Ok(Value::vector(results))
}
