//! Legal Stan that is probably a mistake.
//!
//! Lints are on by default, so a warning must be right nine times in ten. A lint stays silent
//! where it cannot tell, and what is only advice is a hint.

mod bounds;
mod chained_comparison;
mod context;
mod declared_type;
mod enclosure;
mod integer_division;
mod matrix_loop;
mod missing_jacobian;
mod missing_prior;
mod partly_filled;
mod patterns;
mod precision_as_scale;
mod reach;
mod repeated_likelihood;
mod support;
mod unassigned;
mod unstable;
mod unused_likelihood;
mod unused_parameter;
mod unused_variable;
mod wrong_link;

use stan_dataflow::Flow;
use stan_diagnostics::{Code, Diagnostic, Sources};
use stan_program::{Program, VariableId};

use crate::context::Facts;
pub use crate::unused_variable::UNUSED_VARIABLE;

pub static CODES: &[&Code] = &[
    &chained_comparison::CHAINED_COMPARISON,
    &integer_division::INTEGER_DIVISION,
    &matrix_loop::MATRIX_LOOP_ORDER,
    &missing_jacobian::MISSING_JACOBIAN,
    &missing_prior::MISSING_PRIOR,
    &partly_filled::PARTLY_FILLED,
    &precision_as_scale::PRECISION_AS_SCALE,
    &repeated_likelihood::REPEATED_LIKELIHOOD,
    &support::OUTSIDE_DOMAIN,
    &support::OUTSIDE_SUPPORT,
    &unassigned::UNASSIGNED,
    &unstable::UNSTABLE_FORM,
    &unused_likelihood::UNUSED_LIKELIHOOD,
    &unused_parameter::UNUSED_PARAMETER,
    &unused_variable::UNUSED_VARIABLE,
    &wrong_link::WRONG_LINK,
];

const LINTS: &[fn(&Facts, &mut Vec<Diagnostic>)] = &[
    chained_comparison::check,
    integer_division::check,
    matrix_loop::check,
    missing_jacobian::check,
    missing_prior::check,
    partly_filled::check,
    precision_as_scale::check,
    repeated_likelihood::check,
    support::check,
    unassigned::check,
    unstable::check,
    unused_likelihood::check,
    unused_parameter::check,
    unused_variable::check,
    wrong_link::check,
];

/// For a program without syntax or type errors.
pub fn lint(program: &Program, sources: &Sources) -> Vec<Diagnostic> {
    let facts = Facts { flow: Flow::of(program), sources };
    let mut findings = Vec::new();
    LINTS.iter().for_each(|check| check(&facts, &mut findings));
    findings
}

/// What only the values of the integers in `data` and `transformed data` show.
pub fn lint_with_data(
    program: &Program,
    sources: &Sources,
    values: &dyn Fn(VariableId) -> Option<i64>,
) -> Vec<Diagnostic> {
    partly_filled::check_with_data(&Facts { flow: Flow::of(program), sources }, values)
}
