//! The Hessian, by finite differences.

use stan_density::{Density, Point, Stopped};
use stan_linalg::Matrix;

/// The step that the Hessian aims at, in conditional standard deviations.
const STEP: f64 = 1e-3;
const MOST_RESCALINGS: usize = 6;

/// The points a step below and a step above in one coordinate.
fn either_side(
    density: &mut dyn Density,
    position: &[f64],
    coordinate: usize,
    step: f64,
) -> Result<[Point; 2], Stopped> {
    let mut moved = |step: f64| {
        let mut position = position.to_vec();
        position[coordinate] += step;
        Point::at(density, position)
    };
    Ok([moved(-step)?, moved(step)?])
}

/// From differences of the gradient. It has NaN where the density ends at the position.
pub fn hessian(density: &mut dyn Density, position: &[f64]) -> Result<Matrix, Stopped> {
    let order = position.len();
    let mut columns = Matrix::filled(order, order, f64::NAN);
    for coordinate in 0..order {
        let size = position[coordinate].abs().max(1.0);
        let (mut step, column) = (1e-5 * size, columns.column_mut(coordinate));
        for _ in 0..MOST_RESCALINGS {
            let [below, above] = either_side(density, position, coordinate, step)?;
            if !(below.is_finite() && above.is_finite()) {
                step *= 0.01;
                continue;
            }
            let width = above.position[coordinate] - below.position[coordinate];
            for (row, entry) in column.iter_mut().enumerate() {
                *entry = (above.gradient[row] - below.gradient[row]) / width;
            }
            let wanted = (STEP / column[coordinate].abs().sqrt()).min(STEP * size);
            if (0.1..1e3).contains(&(wanted / step)) {
                break;
            }
            step = wanted;
        }
    }
    let mean =
        |row: usize, other: usize| (columns.column(row)[other] + columns.column(other)[row]) / 2.0;
    Ok(Matrix::from_fn(order, order, mean))
}
