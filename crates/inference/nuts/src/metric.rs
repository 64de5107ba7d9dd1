//! The linear map `L` from whitened coordinates to the density's own. `L Lᵀ` is the inverse metric.

use pulp::Simd;
use pulp::bytemuck::cast_slice;
use stan_linalg::{add_multiple, dot};

use crate::rows::{LINE, Rows};

/// Directions of a low-rank metric that one pass handles.
pub const RANK_STEP: usize = 4;

pub struct Metric {
    /// One row. A dense shape already includes it.
    pub scale: Rows,
    pub shape: Shape,
}

pub enum Shape {
    Diagonal,
    /// A lower triangle, stored both ways so that either product reads whole vectors.
    Dense {
        columns: Rows,
        rows: Rows,
    },
    /// `L = scale (I + Σ stretch u uᵀ)` over orthonormal directions `u`.
    LowRank {
        directions: Rows,
        stretches: Vec<f64>,
    },
}

impl Shape {
    /// `lower` gives the triangle's entry in a row and a column.
    pub fn dense(dimension: usize, lower: impl Fn(usize, usize) -> f64) -> Shape {
        let entry =
            |row, column| if column <= row && row < dimension { lower(row, column) } else { 0.0 };
        let padded = dimension.next_multiple_of(LINE);
        Shape::Dense {
            columns: Rows::from_fn(padded, dimension, |column, row| entry(row, column)),
            rows: Rows::from_fn(padded, dimension, entry),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Shape::Diagonal => "diagonal",
            Shape::Dense { .. } => "dense",
            Shape::LowRank { .. } => "low_rank",
        }
    }
}

impl Metric {
    pub fn diagonal(scale: &[f64]) -> Metric {
        Metric::new(scale, Shape::Diagonal)
    }

    pub fn new(scale: &[f64], shape: Shape) -> Metric {
        Metric { scale: Rows::from_fn(1, scale.len(), |_, index| scale[index]), shape }
    }

    /// The diagonal of the inverse metric.
    pub fn variances(&self) -> Vec<f64> {
        let variance = |(index, scale): (usize, &f64)| match &self.shape {
            Shape::Diagonal => scale * scale,
            Shape::Dense { rows, .. } => dot(rows.row(index), rows.row(index)),
            Shape::LowRank { directions, stretches } => {
                let excess = stretches.iter().enumerate().map(|(rank, stretch)| {
                    stretch * (2.0 + stretch) * directions.row(rank)[index].powi(2)
                });
                scale * scale * (1.0 + excess.sum::<f64>())
            }
        };
        self.scale.row(0).iter().enumerate().map(variance).collect()
    }

    /// The whole inverse metric, row by row.
    pub fn inverse(&self) -> Vec<f64> {
        let dimension = self.scale.width();
        let mut rows = vec![0.0; dimension * dimension];
        for (index, row) in rows.chunks_exact_mut(dimension).enumerate() {
            row[index] = 1.0;
            self.whiten_gradient(row);
        }
        let rows = || rows.chunks_exact(dimension);
        rows().flat_map(|row| rows().map(move |other| dot(row, other))).collect()
    }

    /// The logarithm of the determinant of `L`.
    pub fn log_volume(&self) -> f64 {
        let scaled = || self.scale.row(0).iter().map(|scale| scale.ln()).sum();
        match &self.shape {
            Shape::Diagonal => scaled(),
            Shape::Dense { rows, .. } => (0..rows.width()).map(|row| rows.row(row)[row].ln()).sum(),
            Shape::LowRank { stretches, .. } => {
                stretches.iter().fold(scaled(), |sum, stretch| sum + stretch.ln_1p())
            }
        }
    }

    /// Applies the inverse of `L`. This and the next three work on plain slices, outside trajectories.
    pub fn whiten(&self, vector: &mut [f64]) {
        if let Shape::Dense { rows, .. } = &self.shape {
            for index in 0..vector.len() {
                let row = rows.row(index);
                vector[index] = (vector[index] - dot(&row[..index], vector)) / row[index];
            }
        } else {
            vector.iter_mut().zip(self.scale.row(0)).for_each(|(value, scale)| *value /= scale);
            self.stretch_by(vector, undone);
        }
    }

    /// Applies `L`.
    pub fn unwhiten(&self, vector: &mut [f64]) {
        if let Shape::Dense { rows, .. } = &self.shape {
            for index in (0..vector.len()).rev() {
                vector[index] = dot(&rows.row(index)[..=index], vector);
            }
        } else {
            self.stretch_by(vector, |stretch| stretch);
            vector.iter_mut().zip(self.scale.row(0)).for_each(|(value, scale)| *value *= scale);
        }
    }

    /// Applies `Lᵀ`.
    pub fn whiten_gradient(&self, vector: &mut [f64]) {
        if let Shape::Dense { columns, .. } = &self.shape {
            for index in 0..vector.len() {
                vector[index] = dot(&vector[index..], &columns.row(index)[index..]);
            }
        } else {
            vector.iter_mut().zip(self.scale.row(0)).for_each(|(value, scale)| *value *= scale);
            self.stretch_by(vector, |stretch| stretch);
        }
    }

    /// Applies the inverse of `Lᵀ`.
    pub fn unwhiten_gradient(&self, vector: &mut [f64]) {
        if let Shape::Dense { columns, .. } = &self.shape {
            for index in (0..vector.len()).rev() {
                let column = columns.row(index);
                let later = dot(&vector[index + 1..], &column[index + 1..]);
                vector[index] = (vector[index] - later) / column[index];
            }
        } else {
            self.stretch_by(vector, undone);
            vector.iter_mut().zip(self.scale.row(0)).for_each(|(value, scale)| *value /= scale);
        }
    }

    fn stretch_by(&self, vector: &mut [f64], amount: fn(f64) -> f64) {
        let Shape::LowRank { directions, stretches } = &self.shape else { return };
        for (rank, &stretch) in stretches.iter().enumerate() {
            let direction = directions.row(rank);
            add_multiple(vector, amount(stretch) * dot(direction, vector), direction);
        }
    }

    /// `velocity = L momentum`.
    #[inline(always)]
    pub fn push<S: Simd>(&self, simd: S, momentum: &[S::f64s], velocity: &mut [S::f64s]) {
        let velocity = &mut velocity[..momentum.len()];
        if let Shape::Dense { columns, .. } = &self.shape {
            return triangle_product::<S, true>(simd, columns, momentum, velocity);
        }
        velocity.copy_from_slice(momentum);
        self.stretch(simd, velocity);
        for (velocity, &scale) in velocity.iter_mut().zip(self.scale.vectors::<S>()) {
            *velocity = simd.mul_f64s(*velocity, scale);
        }
    }

    /// `force = Lᵀ gradient`.
    #[inline(always)]
    pub fn pull<S: Simd>(&self, simd: S, gradient: &[S::f64s], force: &mut [S::f64s]) {
        let force = &mut force[..gradient.len()];
        if let Shape::Dense { rows, .. } = &self.shape {
            return triangle_product::<S, false>(simd, rows, gradient, force);
        }
        let scale = &self.scale.vectors::<S>()[..gradient.len()];
        for index in 0..gradient.len() {
            force[index] = simd.mul_f64s(gradient[index], scale[index]);
        }
        self.stretch(simd, force);
    }

    /// Orthogonal directions do not disturb each other, so they can be stretched in turn.
    #[inline(always)]
    fn stretch<S: Simd>(&self, simd: S, vector: &mut [S::f64s]) {
        let Shape::LowRank { directions, stretches } = &self.shape else { return };
        let length = vector.len();
        let groups = directions.vectors::<S>().chunks_exact(RANK_STEP * length);
        for (group, stretches) in groups.zip(stretches.as_chunks::<RANK_STEP>().0) {
            let group: [&[S::f64s]; RANK_STEP] =
                std::array::from_fn(|rank| &group[rank * length..][..length]);
            let mut along = [simd.splat_f64s(0.0); RANK_STEP];
            for index in 0..length {
                for rank in 0..RANK_STEP {
                    along[rank] =
                        simd.mul_add_e_f64s(group[rank][index], vector[index], along[rank]);
                }
            }
            for rank in 0..RANK_STEP {
                along[rank] = simd.splat_f64s(simd.reduce_sum_f64s(along[rank]) * stretches[rank]);
            }
            for index in 0..length {
                let mut sum = vector[index];
                for rank in 0..RANK_STEP {
                    sum = simd.mul_add_e_f64s(group[rank][index], along[rank], sum);
                }
                vector[index] = sum;
            }
        }
    }
}

/// The stretch that undoes this one.
fn undone(stretch: f64) -> f64 {
    -stretch / (1.0 + stretch)
}

/// A triangular matrix, given by its columns and padded to a square, times a vector.
#[inline(always)]
fn triangle_product<S: Simd, const LOWER: bool>(
    simd: S,
    columns: &Rows,
    vector: &[S::f64s],
    product: &mut [S::f64s],
) {
    const UNROLL: usize = 4;
    let length = vector.len();
    let weights = cast_slice::<_, f64>(vector).as_chunks::<UNROLL>().0;
    let used = columns.width().div_ceil(UNROLL);
    let columns = columns.vectors::<S>();
    for (index, product) in product.iter_mut().enumerate() {
        let line = index * S::F64_LANES / LINE;
        let groups = if LOWER {
            0..used.min((line + 1) * (LINE / UNROLL))
        } else {
            line * (LINE / UNROLL)..used
        };
        let mut sums = [simd.splat_f64s(0.0); UNROLL];
        for group in groups {
            let entries = &columns[group * UNROLL * length + index..][..(UNROLL - 1) * length + 1];
            for column in 0..UNROLL {
                let weight = simd.splat_f64s(weights[group][column]);
                sums[column] = simd.mul_add_e_f64s(entries[column * length], weight, sums[column]);
            }
        }
        *product = simd.add_f64s(simd.add_f64s(sums[0], sums[1]), simd.add_f64s(sums[2], sums[3]));
    }
}
