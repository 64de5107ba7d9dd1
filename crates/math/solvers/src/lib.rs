//! Differential equations, roots and integrals on plain numbers.
//!
//! Matrices are stored by columns. A differential equation's state may be followed by its
//! sensitivities, which the solvers treat as further states.

mod adams;
mod bdf;
mod control;
mod double_exponential;
mod gauss_kronrod;
mod integrand;
mod roots;
mod runge_kutta;
mod trajectory;

pub use adams::adams;
pub use bdf::{Implicit, ImplicitProblem, bdf};
pub use control::StepControl;
pub use double_exponential::double_exponential;
pub use gauss_kronrod::gauss_kronrod;
pub use integrand::{Integrand, Quadrature, QuadratureControl};
pub use roots::{Equations, RootControl, RootMethod, find_root};
pub use runge_kutta::{CASH_KARP, DORMAND_PRINCE, Explicit, Pair, Tableau};
pub use trajectory::Trajectory;

/// The largest size of any number, or infinity if one is NaN.
#[inline]
pub fn largest(numbers: impl IntoIterator<Item = f64>) -> f64 {
    let (mut largest, mut sum) = (0.0, 0.0);
    for size in numbers.into_iter().map(f64::abs) {
        largest = if size > largest { size } else { largest };
        sum += size;
    }
    if sum.is_nan() { f64::INFINITY } else { largest }
}
