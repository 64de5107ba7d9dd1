//! The Wiener first passage time's built-ins, which have five to nine arguments.

use stan_autodiff::{Domain, Fault, Real, ScalarFunction};
use stan_signatures::{Argument, Distribution};
use stan_special::{Dual, Tail};
use stan_value::{Registry, Value};

use crate::Terms;
use crate::declared::Check;
use crate::diffusion::log_passage;
use crate::family::{PROPORTION, TINIEST, unrelated};
use crate::vectorised::Rows;

const DECLARED: &[Argument] = Distribution::named("wiener").arguments;

/// The table names only the arguments of the shortest form.
const ARGUMENTS: [Check; 8] = [
    Check { name: "outcome", domain: Domain::POSITIVE_FINITE },
    Check::of(&DECLARED[0]),
    Check::of(&DECLARED[1]),
    Check::of(&DECLARED[2]),
    Check::of(&DECLARED[3]),
    Check { name: "variability of the drift rate", domain: Domain::NON_NEGATIVE_FINITE },
    Check { name: "variability of the starting point", domain: Domain::PROBABILITY },
    Check { name: "variability of the non-decision time", domain: Domain::NON_NEGATIVE_FINITE },
];

/// Each takes a last, optional precision, which is not needed: the results are always accurate.
pub fn register(registry: &mut Registry) {
    registry.add("wiener_lpdf", |arguments, context| {
        let count = if arguments.len() == 7 { 6 } else { arguments.len().min(8) };
        let routine = ScalarFunction(|x, active, partials| passage(None, x, active, partials));
        total(&arguments[..count], routine, context.drop_constants, count == 5)
    });
    let lower =
        ScalarFunction(|x, active, partials| passage(Some(Tail::Lower), x, active, partials));
    let upper =
        ScalarFunction(|x, active, partials| passage(Some(Tail::Upper), x, active, partials));
    for (name, routine) in [("wiener_lcdf_unnorm", lower), ("wiener_lccdf_unnorm", upper)] {
        registry.add(name, move |arguments, _| {
            total(&arguments[..if arguments.len() < 8 { 5 } else { 8 }], routine, false, false)
        });
    }
}

fn total(
    arguments: &[Value],
    routine: ScalarFunction,
    drop_constants: bool,
    is_plain_density: bool,
) -> Result<Value, Fault> {
    let rows = Rows::<8>::new(arguments)?;
    let mut checks = ARGUMENTS;
    // In Stan each form refuses a different end of the declared domains.
    if is_plain_density {
        checks[2].domain = Domain::POSITIVE_FINITE;
    } else {
        checks[3].domain = PROPORTION;
    }
    for (position, check) in checks.into_iter().enumerate().take(arguments.len()) {
        rows.require(position, check.domain, check.name)?;
    }
    let mut terms = Terms::new(drop_constants);
    for k in 0..rows.count() {
        let inputs = inputs(rows.get(k)).map_err(|fault| rows.locate(fault, k))?;
        terms.add_of(inputs, || routine.of(inputs));
    }
    Ok(terms.total().into())
}

fn inputs(row: [Real; 8]) -> Result<[Real; 7], Fault> {
    let [y, separation, delay, bias, drift, drift_deviation, bias_range, delay_range] = row;
    if !(y - delay).must_lie_within(TINIEST, f64::INFINITY) {
        return Err(unrelated(&row, 0, "outcome", "greater than the non-decision time", delay));
    }
    if bias_range.as_constant() != Some(0.0) {
        let room = 2.0 * bias.min(1.0 - bias);
        if !(room - bias_range).must_lie_within(TINIEST, f64::INFINITY) {
            let relation = "less than twice the starting point's distance from a boundary";
            return Err(unrelated(&row, 6, ARGUMENTS[6].name, relation, room));
        }
    }
    Ok([y - delay, separation, bias, drift, drift_deviation, bias_range, delay_range])
}

/// Carries no more derivatives than the active inputs need.
fn passage(tail: Option<Tail>, inputs: &[f64], active: &[bool], partials: &mut [f64]) -> f64 {
    fn store<const N: usize>(result: Dual<N>, partials: &mut [f64]) -> f64 {
        partials[..N].copy_from_slice(&result.slopes);
        result.value
    }
    let inputs = std::array::from_fn(|i| inputs[i]);
    match active.iter().rposition(|&is_active| is_active) {
        None => store(log_passage::<0>(tail, inputs), partials),
        Some(..4) => store(log_passage::<4>(tail, inputs), partials),
        Some(_) => store(log_passage::<7>(tail, inputs), partials),
    }
}
