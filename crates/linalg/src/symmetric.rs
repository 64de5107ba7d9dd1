//! Eigenvalues of symmetric matrices, by reduction to three diagonals and implicit QR steps.

use crate::{Matrix, Reflection, Rotation, add_multiple, dot, first_largest};

const MOST_STEPS_PER_VALUE: usize = 30;

pub struct SymmetricEigen {
    /// In increasing order.
    pub values: Vec<f64>,
    /// One column for each value.
    pub vectors: Matrix,
}

impl SymmetricEigen {
    /// Reads only the lower triangle. Gives NaN if that is not finite.
    pub fn new(matrix: &[f64], order: usize) -> SymmetricEigen {
        decompose(matrix, order, true)
    }
}

/// [`SymmetricEigen::values`], for much less work.
pub fn symmetric_eigenvalues(matrix: &[f64], order: usize) -> Vec<f64> {
    decompose(matrix, order, false).values
}

fn decompose(matrix: &[f64], order: usize, with_vectors: bool) -> SymmetricEigen {
    let lower = Matrix::new(order, order, matrix[..order * order].to_vec()).lower_triangle();
    let Some(scale) = lower.scale() else {
        return SymmetricEigen { values: vec![f64::NAN; order], vectors: lower.map(|_| f64::NAN) };
    };
    let mut lower = lower.map(|x| x / scale);
    let reflections: Vec<_> = (1..order).map(|start| reduce_column(&mut lower, start)).collect();
    let mut bands = Bands {
        diagonal: lower.diagonal(),
        below: reflections.iter().map(|reflection| reflection.image).collect(),
        vectors: if with_vectors {
            Reflection::inverse_of_all(&reflections, order, order)
        } else {
            Matrix::zeros(0, order)
        },
    };
    bands.diagonalise();
    let Bands { diagonal: mut values, mut vectors, .. } = bands;
    for i in 0..order {
        let least = i + first_largest(values[i..].iter().map(|value| -value));
        values.swap(i, least);
        vectors.swap_columns(i, least);
        values[i] *= scale;
    }
    SymmetricEigen { values, vectors }
}

/// Reflects the block from `start` on both sides, so as to clear the column before it.
fn reduce_column(lower: &mut Matrix, start: usize) -> Reflection<f64> {
    let reflection = Reflection::clearing(&lower.column(start - 1)[start..], start);
    let (v, weight) = (&reflection.vector, reflection.weight);
    let mut w = vec![0.0; v.len()];
    for j in 0..v.len() {
        let column = &lower.column(start + j)[start + j..];
        w[j] += weight * dot(column, &v[j..]);
        add_multiple(&mut w[j + 1..], weight * v[j], &column[1..]);
    }
    let correction = -0.5 * weight * dot(&w, v);
    add_multiple(&mut w, correction, v);
    for j in 0..v.len() {
        let column = &mut lower.column_mut(start + j)[start + j..];
        add_multiple(column, -w[j], &v[j..]);
        add_multiple(column, -v[j], &w[j..]);
    }
    reflection
}

/// A symmetric tridiagonal matrix, and the basis that it is written in.
struct Bands {
    diagonal: Vec<f64>,
    below: Vec<f64>,
    vectors: Matrix,
}

impl Bands {
    fn diagonalise(&mut self) {
        let (mut start, mut end) = (0, self.below.len());
        for _ in 0..MOST_STEPS_PER_VALUE * self.diagonal.len() {
            for i in start..end {
                let neighbours = self.diagonal[i].abs() + self.diagonal[i + 1].abs();
                let below = self.below[i].abs();
                if below < f64::MIN_POSITIVE || (below / f64::EPSILON).powi(2) <= neighbours {
                    self.below[i] = 0.0;
                }
            }
            let Some(last) = self.below[..end].iter().rposition(|&x| x != 0.0) else { return };
            end = last + 1;
            start = self.below[..last].iter().rposition(|&x| x == 0.0).map_or(0, |zero| zero + 1);
            self.step(start, end);
        }
    }

    /// One step with Wilkinson's shift, on the rows from `start` to `end` inclusive.
    fn step(&mut self, start: usize, end: usize) {
        let Bands { diagonal, below, vectors } = self;
        let (half_gap, corner) = ((diagonal[end - 1] - diagonal[end]) / 2.0, below[end - 1]);
        let radius = half_gap.hypot(corner);
        let divisor = half_gap + if half_gap < 0.0 { -radius } else { radius };
        let shift = diagonal[end] - corner * (corner / divisor);
        let (mut kept, mut bulge) = (diagonal[start] - shift, below[start]);
        for k in start..end {
            if bulge == 0.0 {
                break;
            }
            let rotation = Rotation::clearing(kept, bulge);
            let Rotation { cos, sin } = rotation;
            let (a, b, d) = (diagonal[k], below[k], diagonal[k + 1]);
            let (upper, lower) = (sin * a + cos * b, sin * b + cos * d);
            diagonal[k] = cos * (cos * a - sin * b) - sin * (cos * b - sin * d);
            diagonal[k + 1] = sin * upper + cos * lower;
            below[k] = cos * upper - sin * lower;
            if k > start {
                below[k - 1] = cos * below[k - 1] - sin * bulge;
            }
            kept = below[k];
            if k + 1 < end {
                bulge = -sin * below[k + 1];
                below[k + 1] *= cos;
            }
            rotation.mix_columns(vectors, k, k + 1, vectors.rows);
        }
    }
}
