//! Marking the numbers whose last bit may decide something, which a plan must compute as written.

use stan_autodiff::Real;
use stan_value::Value;

use super::{Evaluator, Mode};

impl Evaluator<'_> {
    /// A scalar that is about to be compared. Integers round alike however they are computed.
    #[inline]
    pub(super) fn compared(&self, value: &Value) -> Real {
        match value {
            Value::Real(x) if self.mode == Mode::Tracing => x.exact(),
            _ => value.as_real(),
        }
    }

    /// For a built-in that compares or rounds. One that does so by looking at values, such as
    /// `rank`, becomes an opaque call, whose inputs are all exact.
    #[inline]
    pub(super) fn mark_exact_arguments(&self, arguments: &mut [Value]) {
        if self.mode == Mode::Tracing {
            arguments.iter_mut().for_each(|value| *value = value.map_reals(&mut Real::exact));
        }
    }
}
