//! Calls built-ins by name, with arguments written as text.

use std::sync::LazyLock;

use rand::SeedableRng;
use stan_autodiff::{Fault, Real, Rng, value_and_gradient};
use stan_program::Type;
use stan_value::{Context, Registry, Value};

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    stan_functions::elementwise::register(&mut registry);
    stan_distributions::register(&mut registry);
    registry
});

pub fn call_as(
    name: &str,
    arguments: &[Value],
    result: &Type,
    drop_constants: bool,
) -> Result<Value, Fault> {
    let rng = &mut Rng::seed_from_u64(1);
    let mut context = Context { result, drop_constants, log_jacobian: Real::ZERO, rng };
    REGISTRY.get(name).unwrap_or_else(|| panic!("{name} is missing"))(arguments, &mut context)
}

pub fn call(name: &str, arguments: &[Value]) -> Result<Value, Fault> {
    call_as(name, arguments, &Type::Real, false)
}

/// `normal_lpdf [1. 2.] 0 1.` has an array of reals, an integer and a real.
pub fn parse(text: &str) -> (&str, Vec<Value>) {
    let mut words = text.split_whitespace();
    let name = words.next().unwrap();
    let mut open = vec![Vec::new()];
    for word in words {
        open.extend(word.matches('[').map(|_| Vec::new()));
        let number = word.trim_matches(['[', ']']);
        if !number.is_empty() {
            let real = |_| number.parse::<f64>().unwrap().into();
            open.last_mut().unwrap().push(number.parse().map_or_else(real, Value::Int));
        }
        for _ in word.matches(']') {
            let items = open.pop().unwrap();
            open.last_mut().unwrap().push(Value::array(items));
        }
    }
    (name, open.remove(0))
}

pub fn run(text: &str) -> Result<Value, Fault> {
    let (name, arguments) = parse(text);
    call(name, &arguments)
}

/// The value, and its derivatives by all the reals among the arguments.
pub fn differentiate(text: &str, drop_constants: bool) -> (f64, Vec<f64>) {
    let (name, arguments) = parse(text);
    let (arguments, mut reals) = (Value::tuple(arguments), Vec::new());
    arguments.append_reals(&mut reals);
    let at: Vec<f64> = reals.iter().map(|x| x.value()).collect();
    value_and_gradient(&at, |inputs| {
        let mut inputs = inputs.iter();
        let recorded = arguments.map_reals(&mut |_| *inputs.next().unwrap());
        Ok(call_as(name, recorded.items(), &Type::Real, drop_constants)?.as_real())
    })
    .unwrap_or_else(|fault| panic!("{text}: {fault}"))
}
