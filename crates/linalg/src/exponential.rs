//! The matrix exponential, by scaling, a Padé approximant and squaring (Higham, 2005).

use crate::{Lu, Matrix, add_multiple, product};

/// Each degree, and the largest norm at which it is accurate to rounding.
const DEGREES: [(usize, f64); 5] = [(3, 0.0149), (5, 0.253), (7, 0.95), (9, 2.09), (13, 5.37)];

/// Gives NaN if the matrix is not finite.
pub fn exponential(matrix: &Matrix) -> Matrix {
    let order = matrix.rows;
    let column_sums = (0..order).map(|j| matrix.column(j).iter().map(|x| x.abs()).sum::<f64>());
    let norm = column_sums.max_by(f64::total_cmp).unwrap_or(0.0);
    if !norm.is_finite() {
        return matrix.map(|_| f64::NAN);
    }
    let (degree, reach) =
        DEGREES.into_iter().find(|&(_, reach)| norm <= reach).unwrap_or(DEGREES[4]);
    let squarings = (norm / reach).log2().ceil().max(0.0) as i32;
    let shrink = 0.5_f64.powi(squarings);
    let scaled = matrix.map(|x| x * shrink);

    let square = product(scaled.view(), scaled.view());
    let mut power = Matrix::identity(order, order);
    let mut parts = [Matrix::zeros(order, order), Matrix::zeros(order, order)];
    let mut coefficient = 1.0;
    for k in 0..=degree {
        if k > 0 && k % 2 == 0 {
            power = if k == 2 { square.clone() } else { product(power.view(), square.view()) };
        }
        add_multiple(&mut parts[k % 2].items, coefficient, &power.items);
        coefficient *= (degree - k) as f64 / ((k + 1) * (2 * degree - k)) as f64;
    }
    let (even, odd) = (&parts[0], product(scaled.view(), parts[1].view()));
    let mut result = even.zip(&odd, |even, odd| even + odd);
    let mut denominator = Lu::default();
    denominator.factor(&even.zip(&odd, |even, odd| even - odd).items, order);
    denominator.solve(&mut result.items);
    (0..squarings).fold(result, |result, _| product(result.view(), result.view()))
}
