//! Marking the numbers whose last bit may decide something, which a plan must compute as written.

use stan_autodiff::Real;
use stan_value::Value;

use super::{Evaluator, Mode};

/// Whether a built-in function compares or rounds. Those that do so by looking at values, such as
/// `rank`, become opaque calls, whose inputs are all exact.
fn is_discontinuous(function: &str) -> bool {
    matches!(
        function,
        "floor" | "ceil" | "round" | "trunc" | "to_int" | "fmod" | "step" | "int_step"
    ) || function.starts_with("logical_")
}

impl Evaluator<'_> {
    /// A scalar that is about to be compared. Integers round alike however they are computed.
    #[inline]
    pub(super) fn compared(&self, value: &Value) -> Real {
        match value {
            Value::Real(x) if self.mode == Mode::Tracing => x.exact(),
            _ => value.as_real(),
        }
    }

    #[inline]
    pub(super) fn mark_exact_arguments(&self, function: &str, arguments: &mut [Value]) {
        if self.mode == Mode::Tracing && is_discontinuous(function) {
            arguments.iter_mut().for_each(|value| *value = value.map_reals(&mut Real::exact));
        }
    }
}
