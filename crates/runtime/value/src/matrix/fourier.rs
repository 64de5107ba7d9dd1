//! The discrete Fourier transform.

use rustfft::num_complex::Complex64;
use rustfft::{Fft, FftPlanner};

use crate::matrix::kernel::run;
use crate::matrix::product::{from_stacked, stacked};
use crate::matrix::{Complex, Matrix};

/// Transforms each column. The inverse is divided by the length.
pub fn fourier(matrix: &Matrix<Complex>, inverse: bool) -> Matrix<Complex> {
    if matrix.rows <= 1 || matrix.columns == 0 {
        return matrix.clone();
    }
    let mut planner = FftPlanner::new();
    let mut plans = [planner.plan_fft_forward(matrix.rows), planner.plan_fft_inverse(matrix.rows)];
    plans.rotate_left(usize::from(inverse));
    let [plan, adjoint_plan] = plans;
    let scale = if inverse { 1.0 / matrix.rows as f64 } else { 1.0 };
    let parts = stacked(matrix);
    let items = run(
        ("Fourier transform", [matrix.rows, matrix.columns, inverse.into()]),
        &parts.items,
        parts.items.len(),
        move |call| transform(&*plan, scale, call.inputs, call.outputs),
        move |call| transform(&*adjoint_plan, scale, call.output_adjoints, call.input_adjoints),
    );
    from_stacked(&Matrix { items, ..parts })
}

fn transform(plan: &dyn Fft<f64>, scale: f64, parts: &[f64], results: &mut [f64]) {
    let mut numbers: Vec<Complex64> =
        parts.as_chunks().0.iter().map(|&[re, im]| Complex64::new(re, im)).collect();
    plan.process(&mut numbers);
    for (result, z) in results.as_chunks_mut().0.iter_mut().zip(numbers) {
        *result = [z.re * scale, z.im * scale];
    }
}
