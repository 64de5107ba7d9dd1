//! Eigenvalues of self-adjoint matrices, by reduction to three diagonals and implicit QR steps.

use crate::{Matrix, Reflection, Rotation, Scalar, add_multiple, first_largest};

const MOST_STEPS_PER_VALUE: usize = 30;

pub struct SymmetricEigen<T = f64> {
    /// In increasing order.
    pub values: Vec<T>,
    /// One column for each value.
    pub vectors: Matrix<T>,
}

impl<T: Scalar> SymmetricEigen<T> {
    /// Reads only the lower triangle. Gives NaN if that is not finite.
    pub fn new(matrix: &[T], order: usize) -> SymmetricEigen<T> {
        decompose(matrix, order, true)
    }
}

pub(crate) fn decompose<T: Scalar>(
    matrix: &[T],
    order: usize,
    with_vectors: bool,
) -> SymmetricEigen<T> {
    let mut lower =
        Matrix::from_fn(order, order, |i, j| if i < j { T::ZERO } else { matrix[j * order + i] });
    let Some(scale) = lower.scale().map(T::from) else {
        let unknown = T::from(f64::NAN);
        return SymmetricEigen { values: vec![unknown; order], vectors: lower.map(|_| unknown) };
    };
    lower.items.iter_mut().for_each(|x| *x = *x / scale);
    let mut scratch = Vec::with_capacity(order);
    let reflections: Vec<_> =
        (1..order).map(|start| reduce_column(&mut lower, start, &mut scratch)).collect();
    let mut bands = Bands {
        diagonal: lower.diagonal().into_iter().map(T::real_part).collect(),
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
        let least = i + first_largest(values[i..].iter().map(|value| -value.real_value()));
        values.swap(i, least);
        vectors.swap_columns(i, least);
        values[i] = values[i] * scale;
    }
    SymmetricEigen { values, vectors }
}

/// Reflects the block from `start` on both sides, so as to clear the column before it.
fn reduce_column<T: Scalar>(lower: &mut Matrix<T>, start: usize, w: &mut Vec<T>) -> Reflection<T> {
    let reflection = Reflection::clearing(&lower.column(start - 1)[start..], start);
    let (v, weight) = (&reflection.vector, reflection.weight.conj());
    w.clear();
    w.resize(v.len(), T::ZERO);
    for j in 0..v.len() {
        let column = &lower.column(start + j)[start + j..];
        w[j] = w[j] + weight * (column[0].real_part() * v[j] + T::inner(&column[1..], &v[j + 1..]));
        add_multiple(&mut w[j + 1..], weight * v[j], &column[1..]);
    }
    let correction = T::from(-0.5) * weight * T::inner(w, v);
    add_multiple(w, correction, v);
    for j in 0..v.len() {
        let column = &mut lower.column_mut(start + j)[start + j..];
        add_multiple(column, -w[j].conj(), &v[j..]);
        add_multiple(column, -v[j].conj(), &w[j..]);
    }
    reflection
}

/// A symmetric tridiagonal matrix, and the basis that it is written in.
struct Bands<T> {
    diagonal: Vec<T>,
    below: Vec<T>,
    vectors: Matrix<T>,
}

impl<T: Scalar> Bands<T> {
    fn diagonalise(&mut self) {
        let (mut start, mut end) = (0, self.below.len());
        for _ in 0..MOST_STEPS_PER_VALUE * self.diagonal.len() {
            for i in start..end {
                let neighbours = self.diagonal[i].magnitude() + self.diagonal[i + 1].magnitude();
                let below = self.below[i].magnitude();
                if below < f64::MIN_POSITIVE || (below / f64::EPSILON).powi(2) <= neighbours {
                    self.below[i] = T::ZERO;
                }
            }
            let Some(last) = self.below[..end].iter().rposition(|x| x.magnitude() != 0.0) else {
                return;
            };
            end = last + 1;
            start = self.below[..last]
                .iter()
                .rposition(|x| x.magnitude() == 0.0)
                .map_or(0, |zero| zero + 1);
            self.step(start, end);
        }
    }

    /// One step with Wilkinson's shift, on the rows from `start` to `end` inclusive.
    fn step(&mut self, start: usize, end: usize) {
        let Bands { diagonal, below, vectors } = self;
        let (half_gap, corner) =
            ((diagonal[end - 1] - diagonal[end]) * T::from(0.5), below[end - 1]);
        let radius = (half_gap.norm() + corner.norm()).root();
        let divisor = half_gap + if half_gap.real_value() < 0.0 { -radius } else { radius };
        let shift = diagonal[end] - corner * (corner / divisor);
        let (mut kept, mut bulge) = (diagonal[start] - shift, below[start]);
        for k in start..end {
            if bulge.magnitude() == 0.0 {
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
                below[k + 1] = cos * below[k + 1];
            }
            rotation.mix_columns(vectors, k, k + 1, vectors.rows);
        }
    }
}
