//! The mode of the latent variables, the approximation there, and its gradient.
//!
//! With the prior covariance K and the likelihood's negative Hessian W, everything goes through
//! B = I + W K. So neither has to be inverted, and either may be singular.

use stan_autodiff::{Fault, FaultKind};
use stan_linalg::{Lu, Matrix, View, add_multiple, dot, product, times};

use super::likelihood::Likelihood;

#[derive(Clone, Copy)]
pub struct Search {
    /// The search ends once a Newton step promises less gain in log density than this.
    pub tolerance: f64,
    pub most_steps: u64,
}

const MOST_HALVINGS: i32 = 60;

pub struct Mode<'a> {
    likelihood: &'a Likelihood,
    prior: &'a [f64],
    /// The latent variables θ, and then the parameters.
    point: Vec<f64>,
    /// The a for which θ = K a.
    weights: Vec<f64>,
    /// The log likelihood less a'θ / 2.
    objective: f64,
    /// The log likelihood's gradient, by the latent variables and the parameters.
    gradient: Vec<f64>,
    /// Each row of W's blocks, as a column.
    curvature: Matrix,
    /// The LU factors of B.
    factors: Lu,
}

impl<'a> Mode<'a> {
    /// The inputs are the initial guess, K, and the parameters.
    pub fn find(
        likelihood: &'a Likelihood,
        search: Search,
        inputs: &'a [f64],
    ) -> Result<Self, Fault> {
        let mut mode = Mode::start(likelihood, inputs)?;
        for _ in 0..search.most_steps {
            let (mut weights, mut gain) = mode.newton_step();
            if gain < -search.tolerance || !mode.has_positive_determinant() {
                mode.make_concave();
                (weights, gain) = mode.newton_step();
            }
            let has_moved = mode.move_towards(&weights)?;
            mode.differentiate()?;
            if gain <= search.tolerance || !has_moved {
                let is_peak = mode.has_positive_determinant() && mode.log_marginal().is_finite();
                return match is_peak && gain <= search.tolerance.max(1e-8 * mode.objective.abs()) {
                    true => Ok(mode),
                    false => Err(Fault::domain(
                        "the search for the latent variables' mode found no peak",
                    )),
                };
            }
        }
        let limit = search.most_steps;
        Err(Fault::domain(format!(
            "the latent variables' mode was not found within the limit of {limit} steps"
        )))
    }

    fn start(likelihood: &'a Likelihood, inputs: &'a [f64]) -> Result<Self, Fault> {
        let n = likelihood.size;
        let (guess, rest) = inputs.split_at(n);
        let (prior, parameters) = rest.split_at(n * n);
        let (mut weights, mut factors) = (vec![0.0; n], Lu::default());
        if guess != weights && factors.factor(prior, n) {
            weights.copy_from_slice(guess);
            factors.solve(&mut weights);
        }
        let point = [&times(prior, &weights), parameters].concat();
        let mut mode = Mode {
            likelihood,
            prior,
            objective: likelihood.value(&point)? - 0.5 * dot(&weights, &point),
            point,
            weights,
            gradient: Vec::new(),
            curvature: Matrix::zeros(likelihood.block, n),
            factors,
        };
        mode.differentiate().map(|()| mode)
    }

    pub fn latent(&self) -> &[f64] {
        &self.point[..self.likelihood.size]
    }

    /// The first variable in the block of variable `i`.
    fn block_start(&self, i: usize) -> usize {
        i - i % self.likelihood.block
    }

    /// Blocks do not interact, so one direction probes the same column of them all.
    fn differentiate(&mut self) -> Result<(), Fault> {
        let Likelihood { size, block, .. } = *self.likelihood;
        for column in 0..block {
            let direction: Vec<f64> = (0..size).map(|i| f64::from(i % block == column)).collect();
            let [gradient, second] = self.likelihood.along(&self.point, &direction, 1)?;
            (0..size).for_each(|i| self.curvature[(column, i)] = -second[i]);
            self.gradient = gradient;
        }
        self.factor();
        Ok(())
    }

    fn factor(&mut self) {
        let n = self.likelihood.size;
        let mut matrix: Vec<f64> = self.prior.chunks(n).flat_map(|x| self.curved(x)).collect();
        matrix.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += 1.0);
        self.factors.factor(&matrix, n);
    }

    /// W x.
    fn curved(&self, x: &[f64]) -> impl Iterator<Item = f64> {
        let block = self.likelihood.block;
        let blocks = self.curvature.items.chunks(block * block).zip(x.chunks(block));
        blocks.flat_map(move |(rows, x)| rows.chunks(block).map(|row| dot(row, x)))
    }

    fn has_positive_determinant(&self) -> bool {
        self.factors.determinant().is_sign_positive()
    }

    /// Raises W's diagonal until it dominates, so that the next step leads uphill.
    fn make_concave(&mut self) {
        for i in 0..self.likelihood.size {
            let (place, row) = (i % self.likelihood.block, self.curvature.column_mut(i));
            let diagonal = std::mem::take(&mut row[place]);
            row[place] = diagonal.max(row.iter().map(|x| x.abs()).sum());
        }
        self.factor();
    }

    /// The weights after a full step, and the objective's slope along it.
    fn newton_step(&self) -> (Vec<f64>, f64) {
        // Solving for the change, not the new weights, keeps its digits near the mode.
        let mut slope = self.gradient[..self.likelihood.size].to_vec();
        add_multiple(&mut slope, -1.0, &self.weights);
        let mut weights = slope.clone();
        self.factors.solve(&mut weights);
        let gain = dot(&slope, &times(self.prior, &weights));
        add_multiple(&mut weights, 1.0, &self.weights);
        (weights, gain)
    }

    /// Goes as far as does not lower the objective, and says whether it moved.
    fn move_towards(&mut self, target: &[f64]) -> Result<bool, Fault> {
        let floor = self.objective - 1e-11 * (1.0 + self.objective.abs());
        for share in (0..MOST_HALVINGS).map(|halvings| 0.5_f64.powi(halvings)) {
            let mix = |(old, new): (&f64, &f64)| old + share * (new - old);
            let weights: Vec<f64> = self.weights.iter().zip(target).map(mix).collect();
            let point = [&times(self.prior, &weights), &self.point[weights.len()..]].concat();
            let objective = match self.likelihood.value(&point) {
                Ok(value) => value - 0.5 * dot(&weights, &point),
                Err(fault) if fault.kind == FaultKind::Domain => continue,
                Err(fault) => return Err(fault),
            };
            if objective >= floor {
                let has_moved = point != self.point;
                (self.weights, self.point, self.objective) = (weights, point, objective);
                return Ok(has_moved);
            }
        }
        Ok(false)
    }

    pub fn log_marginal(&self) -> f64 {
        self.objective - 0.5 * self.factors.log_abs_determinant()
    }

    fn inverse(&self) -> Matrix {
        let mut inverse = Matrix::identity(self.likelihood.size, self.likelihood.size);
        self.factors.solve(&mut inverse.items);
        inverse
    }

    /// The Cholesky factor of the approximation's covariance, K B⁻¹.
    pub fn covariance_factor(&self) -> Matrix {
        let n = self.likelihood.size;
        semidefinite_factor(product(View::new(self.prior, n, n), self.inverse().view()))
    }

    /// The log marginal's derivative by each input. It allows for the mode moving with the inputs,
    /// and W with the mode.
    pub fn gradient(&self) -> Result<Vec<f64>, Fault> {
        let (n, inverse) = (self.likelihood.size, self.inverse());
        let through_curvature = self.log_determinant_gradient(&inverse)?;
        let pull = times(&inverse.items, &through_curvature[..n]);
        let [_, through_mode] = self.likelihood.along(&self.point, &times(self.prior, &pull), 1)?;

        let mut gradient = vec![0.0; n];
        let a = &self.weights;
        for j in 0..n {
            // A column of the symmetric matrix B⁻¹ W.
            let mut column = vec![0.0; n];
            for (k, &entry) in self.curvature.column(j).iter().enumerate() {
                add_multiple(&mut column, entry, inverse.column(self.block_start(j) + k));
            }
            gradient.extend(
                (0..n).map(|i| 0.5 * (a[i] * (a[j] + pull[j]) + pull[i] * a[j] - column[i])),
            );
        }
        gradient.extend(
            (n..self.point.len())
                .map(|k| self.gradient[k] + through_curvature[k] + through_mode[k]),
        );
        Ok(gradient)
    }

    /// The gradient of -log det(B) / 2, which is that of -tr(Σ W) / 2 with the covariance Σ fixed.
    /// If L L' holds Σ's blocks, that trace is a sum of second derivatives along L's columns.
    fn log_determinant_gradient(&self, inverse: &Matrix) -> Result<Vec<f64>, Fault> {
        let Likelihood { size, block, .. } = *self.likelihood;
        let mut directions = Matrix::zeros(size, block);
        for start in (0..size).step_by(block) {
            let entry =
                |i: usize, j| dot(inverse.column(start + j), &self.prior[(start + i) * size..]);
            let factor = semidefinite_factor(Matrix::from_fn(block, block, entry));
            for j in 0..block {
                directions.column_mut(j)[start..][..block].copy_from_slice(factor.column(j));
            }
        }
        let mut gradient = vec![0.0; self.point.len()];
        for direction in directions.items.chunks(size) {
            add_multiple(&mut gradient, 0.5, &self.likelihood.along(&self.point, direction, 2)?[1]);
        }
        Ok(gradient)
    }
}

/// A Cholesky factor, with a column of zeros for each variable that the earlier ones determine.
fn semidefinite_factor(matrix: Matrix) -> Matrix {
    let n = matrix.rows;
    let mut factor = matrix.lower_triangle();
    for j in 0..n {
        let (done, rest) = factor.items.split_at_mut(j * n);
        let column = &mut rest[j..n];
        done.chunks(n).for_each(|earlier| add_multiple(column, -earlier[j], &earlier[j..]));
        let scale =
            if column[0] > 1e-13 * matrix[(j, j)].abs() { column[0].sqrt().recip() } else { 0.0 };
        column.iter_mut().for_each(|x| *x *= scale);
    }
    factor
}
