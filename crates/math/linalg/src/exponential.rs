//! The matrix exponential, by scaling, a Padé approximant and squaring, and its pullback.

use crate::{Lu, View, add_multiple, multiply, multiply_add};

/// Each degree, and the largest norm at which it and its derivative are accurate to rounding
/// (Al-Mohy and Higham, 2009).
const DEGREES: [(usize, f64); 5] = [(3, 0.0108), (5, 0.2), (7, 0.783), (9, 1.78), (13, 4.74)];

/// The steps of the last exponential, whose memory is kept from one matrix to the next.
///
/// With X the scaled matrix, the approximant is (E - X O) \ (E + X O), where the even part E and
/// the odd part O are polynomials in X².
#[derive(Default)]
pub struct Exponential {
    order: usize,
    shrink: f64,
    /// Of each power of X² from the 0th, in the even and the odd part. None if X is not finite.
    coefficients: Vec<[f64; 2]>,
    scaled: Vec<f64>,
    /// Of X², from the first.
    powers: Vec<f64>,
    odd: Vec<f64>,
    denominator: Lu,
    /// The approximant, and then the square of each.
    squares: Vec<f64>,
    scratch: Vec<f64>,
}

/// So many matrices of zeros.
fn zeros<const N: usize>(memory: &mut Vec<f64>, area: usize) -> [&mut [f64]; N] {
    memory.clear();
    memory.resize(N * area, 0.0);
    let mut parts = memory.chunks_exact_mut(area);
    std::array::from_fn(|_| parts.next().unwrap_or_default())
}

impl Exponential {
    /// The order is at least 1. Gives NaN if the matrix is not finite.
    pub fn compute(&mut self, matrix: &[f64], order: usize, result: &mut [f64]) {
        let Some(squarings) = self.prepare(matrix, order) else { return result.fill(f64::NAN) };
        let Exponential { coefficients, scaled, powers, odd, squares, scratch, .. } = self;
        let area = order * order;
        let times = |result: &mut [f64], a: &[f64], b: &[f64]| {
            multiply(result, View::new(a, order, order), View::new(b, order, order));
        };
        powers.resize((coefficients.len() - 1) * area, 0.0);
        times(powers, scaled, scaled);
        for start in (area..powers.len()).step_by(area) {
            let (done, next) = powers.split_at_mut(start);
            times(next, &done[start - area..], done);
        }

        let ([even], [odd]) = (zeros(scratch, area), zeros(odd, area));
        (0..area).step_by(order + 1).for_each(|i| [even[i], odd[i]] = coefficients[0]);
        for (power, &[in_even, in_odd]) in powers.chunks_exact(area).zip(&coefficients[1..]) {
            add_multiple(even, in_even, power);
            add_multiple(odd, in_odd, power);
        }
        squares.resize((1 + squarings) * area, 0.0);
        times(squares, scaled, odd);
        for (even, odd) in even.iter_mut().zip(squares.iter_mut()) {
            (*even, *odd) = (*even - *odd, *even + *odd);
        }
        self.denominator.factor(even, order);
        self.denominator.solve(&mut squares[..area]);

        for start in (area..squares.len()).step_by(area) {
            let (done, next) = squares.split_at_mut(start);
            times(next, &done[start - area..], &done[start - area..]);
        }
        result.copy_from_slice(&squares[squarings * area..]);
    }

    /// Chooses the degree and scales the matrix. Returns how many squarings undo that.
    fn prepare(&mut self, matrix: &[f64], order: usize) -> Option<usize> {
        self.order = order;
        self.coefficients.clear();
        let column_sums = matrix.chunks_exact(order).map(|x| x.iter().map(|x| x.abs()).sum());
        let norm = column_sums.max_by(f64::total_cmp).filter(|norm| norm.is_finite())?;
        let (degree, reach) =
            DEGREES.into_iter().find(|&(_, reach)| norm <= reach).unwrap_or(DEGREES[4]);
        let mut squarings = 0;
        self.shrink = 1.0;
        while norm * self.shrink > reach {
            (squarings, self.shrink) = (squarings + 1, 0.5 * self.shrink);
        }
        self.scaled.clear();
        self.scaled.extend(matrix.iter().map(|x| x * self.shrink));

        let ratio = |k: usize| (degree - k) as f64 / ((k + 1) * (2 * degree - k)) as f64;
        let mut even = 1.0;
        for k in (0..degree).step_by(2) {
            let odd = even * ratio(k);
            self.coefficients.push([even, odd]);
            even = odd * ratio(k + 1);
        }
        Some(squarings)
    }

    /// Replaces the adjoint of the last exponential by that of its matrix.
    pub fn pull_back(&mut self, adjoint: &mut [f64]) {
        if self.coefficients.is_empty() {
            return adjoint.fill(f64::NAN);
        }
        let (order, area) = (self.order, adjoint.len());
        // The adjoints of the left and the right factor of a product, added to `sum`.
        let by_left = |sum: &mut [f64], adjoint: &[f64], right: &[f64]| {
            let [adjoint, right] = [adjoint, right].map(|x| View::new(x, order, order));
            multiply_add(sum, 1.0, adjoint, right.transposed());
        };
        let by_right = |sum: &mut [f64], adjoint: &[f64], left: &[f64]| {
            let [adjoint, left] = [adjoint, left].map(|x| View::new(x, order, order));
            multiply_add(sum, 1.0, left.transposed(), adjoint);
        };
        // Each of these is the adjoint of its namesake.
        let [even, odd, square, mut power, mut earlier] = zeros(&mut self.scratch, area);

        for root in self.squares.chunks_exact(area).rev().skip(1) {
            by_left(earlier, adjoint, root);
            by_right(earlier, adjoint, root);
            adjoint.copy_from_slice(earlier);
            earlier.fill(0.0);
        }

        self.denominator.solve_transposed(adjoint);
        by_left(earlier, adjoint, &self.squares);
        for i in 0..area {
            (even[i], earlier[i]) = (adjoint[i] - earlier[i], adjoint[i] + earlier[i]);
        }
        adjoint.fill(0.0);
        by_left(adjoint, earlier, &self.odd);
        by_right(odd, earlier, &self.scaled);

        for (k, &[in_even, in_odd]) in self.coefficients[1..].iter().enumerate().rev() {
            add_multiple(power, in_even, even);
            add_multiple(power, in_odd, odd);
            if k > 0 {
                earlier.fill(0.0);
                by_left(earlier, power, &self.powers);
                by_right(square, power, &self.powers[(k - 1) * area..]);
                std::mem::swap(&mut power, &mut earlier);
            }
        }
        add_multiple(square, 1.0, power);
        by_left(adjoint, square, &self.scaled);
        by_right(adjoint, square, &self.scaled);
        adjoint.iter_mut().for_each(|x| *x *= self.shrink);
    }
}
