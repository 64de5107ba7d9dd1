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
    run_columnwise(identity, None, inputs, outputs, forward, backward)
}

/// As [`run`]. If the first inputs are a matrix of a given `area`, the routines must take any number
/// of columns after it.
pub fn run_columnwise(
    identity: Identity,
    area: Option<usize>,
    inputs: &[Real],
    outputs: usize,
    forward: impl Fn(Forward<'_>) + Send + Sync + 'static,
    backward: impl Fn(Backward<'_>) + Send + Sync + 'static,
) -> Vec<Real> {
    let kernel = Infallible { forward, backward, columnwise: area.map(|area| (identity, area)) };
    call_once(identity, inputs, || call(Arc::new(kernel), inputs, outputs))
        .unwrap_or_else(|_| vec![Real::NAN; outputs])
}

struct Infallible<F, B> {
    forward: F,
    backward: B,
    columnwise: Option<(Identity, usize)>,
}

impl<F, B> Kernel for Infallible<F, B>
where
    F: Fn(Forward<'_>) + Send + Sync,
    B: Fn(Backward<'_>) + Send + Sync,
{
    fn forward(&self, call: Forward<'_>) -> Result<(), Fault> {
        (self.forward)(call);
        Ok(())
    }

    fn backward(&self, call: Backward<'_>) {
        (self.backward)(call);
    }

    fn columnwise(&self) -> Option<(Identity, usize)> {
        self.columnwise
    }

    fn can_fail(&self) -> bool {
        false
    }
}

pub fn joined(a: &Matrix, b: &Matrix) -> Vec<Real> {
    [a.items.as_slice(), &b.items].concat()
}
