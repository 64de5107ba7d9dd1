//! Gradients against finite differences, and values against identities, on both sides of `SMALL`.

use stan_autodiff::{Graph, Real, input, value_and_gradient};

use crate::matrix::*;

const ORDERS: [usize; 5] = [1, 2, 4, 7, 19];

fn sample(rows: usize, columns: usize) -> Matrix {
    let item =
        |i: usize, j: usize| ((1 + i * i * 7 + j * (i + 3) * 13 + j * j) as f64).sin().into();
    Matrix::from_fn(rows, columns, item)
}

fn complex(matrix: &Matrix) -> Matrix<Complex> {
    matrix.map(|x| Complex::new(x, (5.0 * x).cos()))
}

fn parts(matrix: &Matrix<Complex>) -> Vec<Real> {
    product::stacked(matrix).items
}

fn definite(root: &Matrix) -> Matrix {
    tcrossprod(root).zip(&Matrix::identity(root.rows, root.rows), |a, b| a + b)
}

#[track_caller]
fn assert_close(a: &[Real], b: &[Real]) {
    assert_eq!(a.len(), b.len());
    assert!(a.iter().zip(b).all(|(&a, &b)| (a - b).abs().value() < 1e-9), "{a:?}\n{b:?}");
}

/// Compares the slope in one direction, which involves every partial derivative.
#[track_caller]
fn assert_gradient(at: &Matrix, function: impl Fn(&Matrix) -> Vec<Real>) {
    let total = |items: &[Real]| {
        let results = function(&Matrix::new(at.rows, at.columns, items.to_vec()));
        Real::dot(&sample(results.len(), 1).items, &results)
    };
    let direction = at.map(|x| (7.0 * x).cos());
    let along = |step: f64| total(&at.zip(&direction, |x, d| x + step * d).items).value();
    let (value, gradient) =
        value_and_gradient(&at.map(Real::value).items, |x| Ok(total(x))).unwrap();
    let slope = stan_linalg::dot(&gradient, &direction.map(Real::value).items);
    let expected = (along(1e-6) - along(-1e-6)) / 2e-6;
    assert!((value - along(0.0)).abs() < 1e-9 * (1.0 + value.abs()));
    assert!(
        (slope - expected).abs() < 1e-5 * (1.0 + expected.abs()),
        "{slope} {expected} {}",
        at.rows
    );
}

#[test]
fn products_and_solves_invert_each_other() {
    for order in ORDERS.into_iter().chain([0]) {
        let (a, b) = (sample(order, order), sample(order, 5));
        let (matrix, identity) = (definite(&a), Matrix::identity(order, order));
        let lower = cholesky(&matrix).unwrap();
        assert_close(&tcrossprod(&lower).items, &matrix.items);
        assert_close(&multiply(&matrix, &cholesky_solve(&lower, &b)).items, &b.items);
        assert_close(&multiply(&matrix, &cholesky_inverse(&lower)).items, &identity.items);
        assert_close(&multiply(&a, &solve(&a, &b)).items, &b.items);
        assert_close(&[log_abs_determinant(&matrix)], &[2.0 * log_diagonal(&lower)]);
        let (a, b) = (complex(&a), complex(&b));
        assert_close(&parts(&complex_multiply(&a, &complex_solve(&a, &b))), &parts(&b));
    }
}

#[test]
fn products_and_solves_have_the_right_gradients() {
    for order in ORDERS {
        let (a, fixed) = (sample(order, order), sample(order, 9));
        let wide = |a: &Matrix| multiply(a, &fixed);
        assert_gradient(&a, |a| multiply(&fixed.transposed(), &multiply(a, &wide(a))).items);
        assert_gradient(&a, |a| cholesky(&definite(a)).unwrap().items);
        assert_gradient(&a, |a| cholesky_solve(&definite(a), &wide(a)).items);
        assert_gradient(&a, |a| cholesky_inverse(&definite(a)).items);
        assert_gradient(&a, |a| solve(a, &wide(a).map(Real::sin)).items);
        assert_gradient(&a, |a| vec![determinant(a), log_abs_determinant(a)]);
        assert_gradient(&a, |a| exponential(a).items);
        assert_gradient(&a, |a| parts(&fourier(&complex(a), order % 2 == 0)));
    }
}

#[test]
fn decompositions_have_the_right_gradients() {
    for (rows, columns) in [(1, 1), (4, 4), (5, 3), (3, 5)] {
        let a = sample(rows, columns);
        assert_gradient(&a, |a| {
            let (Svd { u, values, v }, (q, r)) = (svd(a), qr(a, rows));
            [u.items, values, v.items, q.items, r.items, generalized_inverse(a).items].concat()
        });
        assert_gradient(&sample(rows, rows), |a| {
            let (eigen, general) = (symmetric_eigen(&definite(a)), Eigen::real(a));
            // Squared, since the sign or phase of a vector can jump from one point to the next.
            let squares = general.vectors().map(Complex::norm).items;
            let values = symmetric_eigenvalues(&definite(a));
            [values, eigen.values, eigen.vectors.map(Real::square).items, squares].concat()
        });
    }
}

#[test]
fn complex_decompositions_multiply_back() {
    let scaled = |vectors: &Matrix<Complex>, values: &[Complex]| {
        Matrix::from_fn(vectors.rows, vectors.columns, |i, j| vectors[(i, j)] * values[j])
    };
    let assert_eigen = |matrix: &Matrix<Complex>, vectors: &Matrix<Complex>, values: &[Complex]| {
        assert_close(&parts(&complex_multiply(matrix, vectors)), &parts(&scaled(vectors, values)));
    };
    let cycle = Matrix::from_fn(4, 4, |i, j| f64::from(i == (j + 1) % 4).into());
    for real in [sample(0, 0), sample(1, 1), sample(2, 2), sample(9, 9), cycle, Matrix::zeros(3, 3)]
    {
        let eigen = Eigen::real(&real);
        assert_eigen(&real.map(Complex::from), &eigen.vectors(), &eigen.values());
        for matrix in [complex(&real), real.map(Complex::from)] {
            let eigen = Eigen::complex(&matrix);
            assert_eigen(&matrix, &eigen.vectors(), &eigen.values());
            let hermitian = complex_multiply(&matrix, &matrix.adjoint());
            let eigen = SymmetricEigen::new(&hermitian.items, real.rows);
            assert_eigen(&hermitian, &eigen.vectors, &eigen.values);
            let Svd { u, values, v } = Svd::new(&matrix);
            assert_close(
                &parts(&complex_multiply(&scaled(&u, &values), &v.adjoint())),
                &parts(&matrix),
            );
        }
    }
}

#[test]
fn common_algebra_holds_at_other_points() {
    for order in ORDERS {
        let mut trace = Graph::trace();
        trace.record(|| {
            let matrix = definite(&sample(order, order).map(|x| input(x.value())));
            check::positive_definite(&matrix).unwrap();
            solve(&matrix, &cholesky_inverse(&cholesky(&matrix).unwrap()));
        });
        assert!(!trace.peeked);
        assert!(!trace.checks.all.is_empty() || trace.calls.iter().any(|call| call.is_wanted));
    }
}

#[test]
fn checks_name_what_is_wrong() {
    let square = |items: [f64; 4]| Matrix::new(2, 2, items.to_vec()).map(Real::from);
    let message = |result: Result<(), stan_autodiff::Fault>| result.unwrap_err().to_string();
    assert_eq!(
        message(check::positive_definite(&square([1.0, 0.5, 0.25, 1.0])).about("covariance", 0)),
        "the covariance is not symmetric: it has 0.25 at [1, 2] but 0.5 at [2, 1]"
    );
    assert_eq!(
        message(check::correlation(&square([1.0, 2.0, 2.0, 1.0]))),
        "is not positive definite"
    );
    assert_eq!(
        message(check::simplex(&[0.5.into(), 0.4999999.into()])),
        "sums to 0.9999999, but a simplex must sum to 1"
    );
    assert_eq!(
        message(check::cholesky_factor_corr(&square([1.0, 0.5, 0.0, 0.5]))),
        "has a row (number 2) that has squares that sum to 0.5, but they must sum to 1"
    );
}

#[test]
fn sums_of_exponentials_ignore_impossible_terms() {
    let at = [f64::NEG_INFINITY, f64::NEG_INFINITY, 1000.5, 1000.5];
    let (value, gradient) = value_and_gradient(&at, |x| Ok(log_sum_exp(x))).unwrap();
    assert_close(&[value.into()], &[(1000.5 + 2.0_f64.ln()).into()]);
    assert_eq!(gradient, [0.0, 0.0, 0.5, 0.5]);
    assert_eq!(log_sum_exp(&[]), Real::NEG_INFINITY);
    assert_eq!(log_sum_exp(&[Real::INFINITY; 3]), Real::INFINITY);
}

#[test]
fn a_trace_makes_each_distinct_call_once() {
    let mut trace = Graph::trace();
    trace.record(|| {
        let matrix = definite(&sample(7, 7)).map(|x| input(x.current()));
        let factor = cholesky(&matrix).unwrap();
        assert_eq!(cholesky(&matrix).unwrap().items, factor.items);
        let solution = solve_lower(&factor, &matrix);
        assert_eq!(solve_lower(&factor, &matrix).items, solution.items);
        assert_ne!(solve_lower_transposed(&factor, &matrix).items, solution.items);
        assert_ne!(determinant(&matrix), log_abs_determinant(&matrix));
    });
    assert_eq!(trace.calls.len(), 5);
}

#[test]
fn sorting_keeps_equal_numbers_in_order_and_sends_each_slope_back() {
    let at = [0.0, -2.0, f64::INFINITY, -0.0, -1.5, 3.0];
    assert_eq!(sorted_positions(&at, Direction::Ascending), [1, 4, 0, 3, 5, 2]);
    assert_eq!(sorted_positions(&at, Direction::Descending), [2, 5, 0, 3, 4, 1]);
    let places = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0].map(Real::from);
    let weighted = |x: &[Real]| Ok(Real::dot(&places, &sorted(x, Direction::Ascending)));
    assert_eq!(value_and_gradient(&at, weighted).unwrap().1, [3.0, 1.0, 6.0, 4.0, 2.0, 5.0]);
}
