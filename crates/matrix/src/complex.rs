//! Complex numbers with differentiable parts.

use stan_autodiff::Real;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Complex {
    pub re: Real,
    pub im: Real,
}

impl From<Real> for Complex {
    fn from(re: Real) -> Complex {
        Complex { re, im: Real::ZERO }
    }
}
