//! Fitting the metric under which draws and gradients look most like a standard normal's.
//!
//! The Fisher divergence from that normal is least for the inverse metric `S` with
//! `S Cov(gradient) S = Cov(position)`. For a normal density it is exact as soon as the draws span
//! the space, however poorly they have mixed.

use stan_linalg::{Matrix, Qr, SymmetricEigen, cholesky, dot, product};

use crate::cost::{Benefit, Choice, Costs};
use crate::history::{History, Moments};
use crate::metric::{Metric, Shape};
use crate::rows::Rows;

/// Keeps a chain that runs away within the range of numbers.
const WIDEST_SCALE: f64 = 1e30;
/// Added to covariances, relative to their diagonals, where the draws do not span the space.
const RIDGE: f64 = 1e-9;

/// Stan's metric: the variances of the draws, shrunk towards a small number.
pub fn from_variances(history: &History) -> Metric {
    let count = history.count() as f64;
    let variances = history.position_moments(0..history.count()).variances;
    let scale =
        |variance: f64| ((count * variance + 5e-3) / (count + 5.0)).sqrt().min(WIDEST_SCALE);
    Metric::diagonal(&variances.into_iter().map(scale).collect::<Vec<_>>())
}

pub fn fit(history: &History, previous: &Metric, costs: &Costs) -> (Metric, Benefit) {
    let dimension = history.dimension;
    let positions = Moments::of(&history.positions, dimension);
    let gradients = Moments::of(&history.gradients, dimension);
    let scale_of = |index: usize| {
        let spread = positions.variances[index].sqrt();
        let candidates = [(spread / gradients.variances[index].sqrt()).sqrt(), spread];
        let has_moved = spread > f64::EPSILON * 16.0 * positions.means[index].abs();
        let fitted = candidates.into_iter().find(|scale| has_moved && scale.is_normal());
        fitted.unwrap_or(previous.scale.row(0)[index]).min(WIDEST_SCALE)
    };
    let scale: Vec<f64> = (0..dimension).map(scale_of).collect();
    let richer = || {
        let directions = costs.affordable_directions(history.count())?;
        let inverse: Vec<f64> = scale.iter().map(|scale| scale.recip()).collect();
        let positions = standardise(&history.positions, &positions.means, &inverse);
        let gradients = standardise(&history.gradients, &gradients.means, &scale);
        let spectrum = Spectrum::fit(positions, gradients, directions)?;
        let choice = costs.choose(&spectrum.log_variances);
        let saving = costs.saving(choice, &spectrum.log_variances);
        Some((spectrum.shape(choice, &scale)?, Benefit { saving, directions }))
    };
    let (shape, benefit) = richer().unwrap_or((Shape::Diagonal, Benefit::NONE));
    (Metric::new(&scale, shape), benefit)
}

/// One column for each draw.
fn standardise(draws: &[f64], means: &[f64], factors: &[f64]) -> Matrix {
    let mut items = draws.to_vec();
    for draw in items.chunks_exact_mut(means.len()) {
        for ((value, mean), factor) in draw.iter_mut().zip(means).zip(factors) {
            *value = (*value - mean) * factor;
        }
    }
    Matrix::new(means.len(), draws.len() / means.len(), items)
}

/// `a bᵀ`
fn outer(a: &Matrix, b: &Matrix) -> Matrix {
    product(a.view(), b.view().transposed())
}

/// `aᵀ b`
fn inner(a: &Matrix, b: &Matrix) -> Matrix {
    product(a.view().transposed(), b.view())
}

/// `root rootᵀ`, after each column of `root` is multiplied by its weight.
fn weighted_square(mut root: Matrix, weight: impl Fn(usize) -> f64) -> Matrix {
    for column in 0..root.columns {
        let weight = weight(column);
        root.column_mut(column).iter_mut().for_each(|entry| *entry *= weight);
    }
    outer(&root, &root)
}

fn scatter(draws: &Matrix) -> Matrix {
    let mut scatter = outer(draws, draws);
    scatter.items.iter_mut().step_by(draws.rows + 1).for_each(|entry| *entry *= 1.0 + RIDGE);
    scatter
}

/// Position plus gradient vanishes wherever the metric is already right, so its principal
/// directions are the ones to correct. Subspace iteration finds them.
fn misfit_directions(positions: &Matrix, gradients: &Matrix, count: usize) -> Matrix {
    let mut misfit = positions.clone();
    stan_linalg::add_multiple(&mut misfit.items, 1.0, &gradients.items);
    let start = Matrix::from_fn(misfit.rows, count, |row, column| {
        misfit.column(column * misfit.columns / count)[row]
    });
    let power = |basis: &Matrix| product(misfit.view(), inner(&misfit, basis).view());
    Qr::new(power(&start)).q(count)
}

/// What a diagonal metric leaves uncorrected, the worst direction first.
struct Spectrum {
    directions: Matrix,
    log_variances: Vec<f64>,
}

impl Spectrum {
    fn fit(positions: Matrix, gradients: Matrix, count: usize) -> Option<Spectrum> {
        if count == positions.rows {
            return Spectrum::fit_all(&positions, &gradients);
        }
        let basis = misfit_directions(&positions, &gradients, count);
        let within = Spectrum::fit_all(&inner(&basis, &positions), &inner(&basis, &gradients))?;
        Some(Spectrum { directions: product(basis.view(), within.directions.view()), ..within })
    }

    /// With `R Rᵀ` the positions' scatter and `G` the gradients', `S = R (Rᵀ G R)^(-1/2) Rᵀ`.
    fn fit_all(positions: &Matrix, gradients: &Matrix) -> Option<Spectrum> {
        let (order, draws) = (positions.rows, positions.columns);
        let mut root = scatter(positions);
        cholesky(&mut root.items, order).then_some(())?;
        let middle = inner(&root, &product(scatter(gradients).view(), root.view()));
        let middle = SymmetricEigen::new(&middle.items, order);
        let turned = product(root.view(), middle.vectors.view());
        let covariance = weighted_square(turned, |index| middle.values[index].powf(-0.25));
        let fitted = SymmetricEigen::new(&covariance.items, order);
        fitted.values.iter().all(|&value| value > 0.0 && value.is_finite()).then_some(())?;

        // The further the density is from normal, the more of the spectrum is noise.
        let perfect: f64 = middle.values.iter().map(|value| value.sqrt()).sum();
        let misfit = (1.0 + dot(&positions.items, &gradients.items) / perfect).max(0.0);
        let noise = 2.0 * misfit * order as f64 / (draws - order) as f64;
        let shrunk =
            |value: f64| (value.ln().powi(2) - noise).max(0.0).sqrt().copysign(value - 1.0);

        let mut ranking: Vec<(usize, f64)> =
            fitted.values.into_iter().map(shrunk).enumerate().collect();
        ranking.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let entry = |row, column: usize| fitted.vectors.column(ranking[column].0)[row];
        Some(Spectrum {
            directions: Matrix::from_fn(order, order, entry),
            log_variances: ranking.iter().map(|&(_, log_variance)| log_variance).collect(),
        })
    }

    fn shape(self, choice: Choice, scale: &[f64]) -> Option<Shape> {
        let dimension = scale.len();
        let spread = |index: usize| (0.5 * self.log_variances[index]).exp();
        match choice {
            Choice::Diagonal => Some(Shape::Diagonal),
            Choice::LowRank(rank) => Some(Shape::LowRank {
                directions: Rows::from_fn(rank, dimension, |row, index| {
                    self.directions.column(row)[index]
                }),
                stretches: (0..rank).map(|index| spread(index) - 1.0).collect(),
            }),
            Choice::Dense => {
                let mut lower = weighted_square(self.directions, spread);
                cholesky(&mut lower.items, dimension).then_some(())?;
                Some(Shape::dense(dimension, |row, column| scale[row] * lower.column(column)[row]))
            }
        }
    }
}
