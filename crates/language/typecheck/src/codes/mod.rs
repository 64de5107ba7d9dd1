//! The kinds of finding that the type checker reports.

mod history;
mod names;
mod values;

pub(crate) use history::*;
pub(crate) use names::*;
pub use values::INTEGER_PARAMETER;
pub(crate) use values::*;

pub static CODES: &[&stan_diagnostics::Code] = &[
    &UNKNOWN_VARIABLE,
    &UNKNOWN_FUNCTION,
    &DUPLICATE_NAME,
    &RESERVED_NAME,
    &UNDEFINED_FUNCTION,
    &INVALID_DENSITY,
    &INVALID_RETURN,
    &INVALID_FUNCTION_USE,
    &NO_OVERLOAD,
    &AMBIGUOUS_CALL,
    &DATA_ONLY,
    &INVALID_CALLBACK,
    &VERTICAL_BAR,
    &TYPE_MISMATCH,
    &INVALID_OPERANDS,
    &INVALID_INDEX,
    &INVALID_ASSIGNMENT,
    &INVALID_SIZE,
    &INVALID_BOUND,
    &INVALID_TRUNCATION,
    &INTEGER_PARAMETER,
    &INTEGER_TRANSFORMED_PARAMETER,
    &INTEGER_TOO_LARGE,
    &WRONG_BLOCK,
    &OUTSIDE_LOOP,
    &UNUSED_VALUE,
    &OLD_FUNCTION,
    &OLD_TARGET,
    &OLD_CONDITION,
    &OLD_NESTED_INDEX,
    &OLD_NAME,
    &DEPRECATED,
];
