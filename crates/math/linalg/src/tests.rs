//! Each decomposition must multiply back to its matrix, on both sides of every size threshold.

use crate::*;

fn sample(rows: usize, columns: usize) -> Matrix {
    Matrix::from_fn(rows, columns, |i, j| ((1 + i * i * 7 + j * (i + 3) * 13 + j * j) as f64).sin())
}

fn times(a: &Matrix, b: &Matrix) -> Matrix {
    Matrix::from_fn(a.rows, b.columns, |i, j| (0..a.columns).map(|k| a[(i, k)] * b[(k, j)]).sum())
}

fn diagonal(values: &[f64]) -> Matrix {
    Matrix::from_fn(values.len(), values.len(), |i, j| if i == j { values[i] } else { 0.0 })
}

#[track_caller]
fn assert_close(a: &Matrix, b: &Matrix) {
    assert_eq!((a.rows, a.columns), (b.rows, b.columns));
    assert!(a.items.iter().zip(&b.items).all(|(a, b)| (a - b).abs() < 1e-9), "{a:?}\n{b:?}");
}

#[track_caller]
fn assert_orthonormal(q: &Matrix) {
    assert_close(&times(&q.transposed(), q), &Matrix::identity(q.columns, q.columns));
}

#[test]
fn products_agree_with_their_definition() {
    for (rows, depth, columns) in [(0, 2, 3), (2, 0, 3), (3, 4, 1), (20, 19, 18)] {
        let (a, b) = (sample(depth, rows), sample(depth, columns));
        let mut result = product(a.view().transposed(), b.view());
        multiply_add(&mut result.items, 2.0, a.view().transposed(), b.view());
        assert_close(&result, &times(&a.transposed(), &b).map(|x| 3.0 * x));
    }
}

#[test]
fn cholesky_factors_and_solves() {
    for order in [0, 1, 5, 30] {
        let root = sample(order, order + 9);
        let matrix = times(&root, &root.transposed());
        let mut factor = matrix.clone();
        assert!(cholesky(&mut factor.items, order));
        assert_close(&times(&factor, &factor.transposed()), &matrix);
        for columns in [1, 6] {
            let mut x = sample(order, columns);
            cholesky_solve(&factor.items, order, &mut x.items);
            assert_close(&times(&matrix, &x), &sample(order, columns));
        }
        for bad in [-1.0, f64::NAN].into_iter().filter(|_| order > 0) {
            let mut broken = matrix.clone();
            broken[(order - 1, order - 1)] = bad;
            assert!(!cholesky(&mut broken.items, order));
        }
    }
}

#[test]
fn panels_agree_with_the_general_routines() {
    let lower = |matrix: &Matrix| {
        let items = (0..matrix.rows).flat_map(|j| matrix.column(j)[j..].to_vec());
        Matrix::new(matrix.rows * (matrix.rows + 1) / 2, 1, items.collect())
    };
    // One memory serves in turn, so nothing may be left over from the last matrix.
    let mut panels = PanelCholesky::default();
    for order in [43, 1, 7, 8, 9, 16, 27, 32] {
        let root = sample(order, order + 9);
        let matrix = times(&root, &root.transposed());
        let (mut found, mut broken) = (lower(&matrix), lower(&matrix));
        for bad in [-1.0, f64::NAN] {
            *broken.items.last_mut().unwrap() = bad;
            assert!(!panels.factorise(&broken.items, order, &mut found.items));
        }
        let (mut factor, mut adjoint) = (matrix.clone(), sample(order, order));
        assert!(cholesky(&mut factor.items, order));
        assert!(panels.factorise(&lower(&matrix).items, order, &mut found.items));
        assert_close(&found, &lower(&factor));
        panels.pull_back(&lower(&adjoint).items, &mut found.items);
        cholesky_pullback(&factor.items, order, &mut adjoint.items);
        assert_close(&found, &lower(&adjoint));
    }
}

#[test]
fn lu_solves_and_gives_determinants() {
    let mut lu = Lu::default();
    for order in [70, 0, 1, 5, 17] {
        let (matrix, right) = (sample(order, order), sample(order, 5));
        assert!(lu.factor(&matrix.items, order));
        let (mut x, mut y) = (right.clone(), right.clone());
        lu.solve(&mut x.items);
        lu.solve_transposed(&mut y.items);
        assert_close(&times(&matrix, &x), &right);
        assert_close(&times(&matrix.transposed(), &y), &right);
    }
    lu.factor(&[1.0, 3.0, 2.0, 4.0], 2);
    assert!((lu.determinant() + 2.0).abs() < 1e-14);
    assert!((lu.log_abs_determinant() - 2.0_f64.ln()).abs() < 1e-14);
    assert!(!lu.factor(&[1.0, 2.0, 2.0, 4.0], 2));
}

#[test]
fn a_large_determinant_has_its_sign_and_may_be_zero() {
    let mut lu = Lu::default();
    for (order, sign) in [(20, -1.0), (21, 1.0)] {
        // Twice a cyclic shift.
        let mut matrix =
            Matrix::from_fn(order, order, |i, j| 2.0 * f64::from(i == (j + 1) % order));
        assert!(lu.factor(&matrix.items, order));
        assert_eq!(lu.determinant(), sign * f64::from(1 << order));
        matrix.column_mut(3).fill(0.0);
        assert!(!lu.factor(&matrix.items, order));
        assert_eq!(lu.determinant(), 0.0);
    }
}

#[test]
fn large_spectra_have_their_closed_form_at_any_scale() {
    let differences = |order: usize| {
        Matrix::from_fn(order + 1, order, |i, j| f64::from(i == j) - f64::from(i == j + 1))
    };
    let singular = |k: usize, order: usize| {
        2.0 * (std::f64::consts::FRAC_PI_2 * (k + 1) as f64 / (order + 1) as f64).sin()
    };
    for (matrix, scale) in [(differences(15), 1e300), (differences(15).transposed(), 1e-300)] {
        let scaled = matrix.map(|x| x * scale);
        let Svd { u, values, v } = singular_spectrum(&scaled, true);
        assert_eq!(values, singular_spectrum(&scaled, false).values);
        let wanted = diagonal(&(0..15).rev().map(|k| singular(k, 15)).collect::<Vec<_>>());
        assert_close(&diagonal(&values).map(|x| x / scale), &wanted);
        assert_close(&times(&times(&u, &wanted), &v.transposed()), &matrix);
    }
    let mut square = times(&differences(130).transposed(), &differences(130));
    let SymmetricEigen { values, vectors } = symmetric_spectrum(&square.items, 130, true);
    let wanted = diagonal(&(0..130).map(|k| singular(k, 130).powi(2)).collect::<Vec<_>>());
    assert_close(&diagonal(&values), &wanted);
    assert_close(&times(&square, &vectors), &times(&vectors, &wanted));
    square[(5, 0)] = f64::NAN;
    assert!(symmetric_spectrum(&square.items, 130, false).values[0].is_nan());
    assert!(singular_spectrum(&square, false).values[0].is_nan());
}

#[test]
fn orthogonal_decompositions_multiply_back() {
    for (rows, columns) in [(0, 0), (1, 1), (4, 4), (9, 3), (3, 9)] {
        let matrix = sample(rows, columns);
        let qr = Qr::new(matrix.clone());
        assert_orthonormal(&qr.q(rows));
        assert_close(&times(&qr.q(rows), &qr.r(rows)), &matrix);

        let Svd { u, values, v } = Svd::new(&matrix);
        assert_orthonormal(&u);
        assert_orthonormal(&v);
        assert!(values.iter().rev().is_sorted());
        assert_close(&times(&times(&u, &diagonal(&values)), &v.transposed()), &matrix);

        let square = times(&matrix, &matrix.transposed());
        let SymmetricEigen { values, vectors } = SymmetricEigen::new(&square.items, rows);
        assert_orthonormal(&vectors);
        assert!(values.is_sorted());
        assert_eq!(values, symmetric_spectrum(&square.items, rows, false).values);
        assert_close(&times(&square, &vectors), &times(&vectors, &diagonal(&values)));
    }
}

#[test]
fn the_exponential_of_a_skew_matrix_is_a_rotation() {
    for angle in [0.0, 0.01, 0.2, 0.9, 2.0, 5.0, 300.0_f64] {
        let (sin, cos) = angle.sin_cos();
        let skew = Matrix::new(2, 2, vec![0.0, angle, -angle, 0.0]);
        let (mut exponential, mut result) = (Exponential::default(), Matrix::zeros(2, 2));
        exponential.compute(&skew.items, 2, &mut result.items);
        assert_close(&result, &Matrix::new(2, 2, vec![cos, sin, -sin, cos]));

        // The first element moves with the part that commutes, and with a share of the rest.
        let mut adjoint = Matrix::new(2, 2, vec![1.0, 0.0, 0.0, 0.0]);
        exponential.pull_back(&mut adjoint.items);
        let share = if angle == 0.0 { 1.0 } else { sin / angle };
        let twice = Matrix::new(2, 2, vec![cos + share, -sin, sin, cos - share]);
        assert_close(&adjoint, &twice.map(|x| 0.5 * x));
    }
}
