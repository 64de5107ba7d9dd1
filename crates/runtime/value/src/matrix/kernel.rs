//! What the kernels of this crate share.

use std::sync::Arc;

use stan_autodiff::{Backward, Fault, Forward, Identity, Kernel, Real, call, call_once};

use crate::matrix::Matrix;

/// Calls a kernel that cannot fail.
pub fn run(
    identity: Identity,
    inputs: &[Real],
    outputs: usize,
    forward: impl Fn(Forward<'_>) + Send + Sync + 'static,
    backward: impl Fn(Backward<'_>) + Send + Sync + 'static,
) -> Vec<Real> {
    call_once(identity, inputs, || call(Arc::new(Infallible(forward, backward)), inputs, outputs))
        .unwrap_or_else(|_| vec![Real::NAN; outputs])
}

struct Infallible<F, B>(F, B);

impl<F, B> Kernel for Infallible<F, B>
where
    F: Fn(Forward<'_>) + Send + Sync,
    B: Fn(Backward<'_>) + Send + Sync,
{
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        self.0(call);
        Ok(())
    }

    fn backward(&self, call: Backward<'_>) {
        self.1(call);
    }

    fn can_fail(&self) -> bool {
        false
    }
}

pub fn joined(a: &Matrix, b: &Matrix) -> Vec<Real> {
    [a.items.as_slice(), &b.items].concat()
}
