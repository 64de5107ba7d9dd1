//! Orthogonal and spectral decompositions, and Fourier transforms.

use stan_autodiff::{Fault, Real};
use stan_value::matrix::{
    About, Complex, Eigen, Matrix, Schur, Svd, SymmetricEigen, check, fourier,
};
use stan_value::{Form, Registry, Value};

use crate::call::{Call, Element, Outcome, add, require_memory_for};

type Parts<const N: usize> = Result<[Value; N], Fault>;

pub fn register(registry: &mut Registry) {
    add(registry, "qr", |call| qr(call, false).map(Value::tuple));
    add(registry, "qr_Q", |call| qr(call, false).map(|[q, _]| q));
    add(registry, "qr_R", full_triangle);
    add_family(registry, "qr_thin", ["qr_thin_Q", "qr_thin_R"], |call| qr(call, true));
    add(registry, "svd", |call| svd(call).map(Value::tuple));
    add(registry, "svd_U", |call| svd(call).map(|[u, ..]| u));
    add(registry, "svd_V", |call| svd(call).map(|[.., v]| v));
    add(registry, "singular_values", |call| match call[0] {
        Value::Dense(..) => call.give_list(stan_value::matrix::singular_values(call.matrix(0))),
        _ => svd(call).map(|[_, values, _]| values),
    });
    let parts = ["complex_schur_decompose_u", "complex_schur_decompose_t"];
    add_family(registry, "complex_schur_decompose", parts, schur);

    add(registry, "eigendecompose_sym", |call| Ok(Value::tuple(symmetric_eigen(call)?)));
    add(registry, "eigenvectors_sym", |call| symmetric_eigen(call).map(|[vectors, _]| vectors));
    add(registry, "eigenvalues_sym", |call| match call[0] {
        Value::Dense(..) => {
            call.give_list(stan_value::matrix::symmetric_eigenvalues(call.symmetric(0)?))
        }
        _ => symmetric_eigen(call).map(|[_, values]| values),
    });
    add(registry, "eigendecompose", |call| {
        let eigen = eigen(call)?;
        Ok(Value::tuple([matrix(eigen.vectors()), vector(eigen.values())]))
    });
    add(registry, "eigenvectors", |call| call.give(eigen(call)?.vectors()));
    add(registry, "eigenvalues", |call| call.give_list(eigen(call)?.values()));

    add(registry, "fft", |call| call.give(fourier(call.matrix(0), false)));
    add(registry, "inv_fft", |call| call.give(fourier(call.matrix(0), true)));
    add(registry, "fft2", |call| fourier_both_ways(call, false));
    add(registry, "inv_fft2", |call| fourier_both_ways(call, true));
}

/// Registers a function that gives a tuple, and one for each member.
fn add_family<const N: usize>(
    registry: &mut Registry,
    whole: &str,
    members: [&str; N],
    parts: fn(Call<'_>) -> Parts<N>,
) {
    registry.add(whole, move |arguments, context| {
        parts(Call::new(arguments, context.result)).map(Value::tuple)
    });
    for (position, name) in members.into_iter().enumerate() {
        registry.add(name, move |arguments, context| {
            parts(Call::new(arguments, context.result)).map(|parts| parts[position].clone())
        });
    }
}

fn matrix<T: Element>(matrix: Matrix<T>) -> Value {
    T::dense(Form::Matrix, matrix)
}

fn vector<T: Element>(items: Vec<T>) -> Value {
    T::dense(Form::Vector, Matrix::new(items.len(), 1, items))
}

fn qr(call: Call<'_>, is_thin: bool) -> Parts<2> {
    let whole: &Matrix = call.matrix(0);
    let kept = if is_thin { whole.rows.min(whole.columns) } else { whole.rows };
    require_memory_for::<Real>(whole.rows, kept)?;
    let (q, r) = stan_value::matrix::qr(whole, kept);
    Ok([matrix(q), matrix(r)])
}

/// The thin R over rows of zeros, which spares the full Q.
fn full_triangle(call: Call<'_>) -> Outcome {
    let whole: &Matrix = call.matrix(0);
    let (_, thin) = stan_value::matrix::qr(whole, whole.rows.min(whole.columns));
    let item = |i, j| if i < thin.rows { thin[(i, j)] } else { Real::ZERO };
    call.give(Matrix::from_fn(whole.rows, whole.columns, item))
}

fn svd(call: Call<'_>) -> Parts<3> {
    if let Value::ComplexDense(_, complex) = &call[0] {
        let Svd { u, values, v } = Svd::new(complex);
        return Ok([matrix(u), vector(values.iter().map(|value| value.re).collect()), matrix(v)]);
    }
    let Svd { u, values, v } = stan_value::matrix::svd(call.matrix(0));
    Ok([matrix(u), vector(values), matrix(v)])
}

fn schur(call: Call<'_>) -> Parts<2> {
    let Schur { basis, triangle } = match call[0] {
        Value::Dense(..) => Schur::complex(&call.square::<Real>(0)?.map(Complex::from)),
        _ => Schur::complex(call.square(0)?),
    };
    Ok([matrix(basis), matrix(triangle)])
}

fn eigen(call: Call<'_>) -> Result<Eigen, Fault> {
    Ok(match call[0] {
        Value::Dense(..) => Eigen::real(call.square(0)?),
        _ => Eigen::complex(call.square(0)?),
    })
}

fn symmetric_eigen(call: Call<'_>) -> Parts<2> {
    let Value::ComplexDense(_, complex) = &call[0] else {
        let SymmetricEigen { vectors, values } =
            stan_value::matrix::symmetric_eigen(call.symmetric(0)?);
        return Ok([matrix(vectors), vector(values)]);
    };
    // Stan asks for a symmetric matrix and then reads it as Hermitian, so either will do.
    check::symmetric(&complex.map(|z| z.re)).about("matrix's real part", 0)?;
    check::symmetric(&complex.map(|z| z.im.abs()))
        .about("magnitude of the matrix's imaginary part", 0)?;
    let SymmetricEigen { vectors, values } = SymmetricEigen::new(&complex.items, complex.rows);
    Ok([matrix(vectors), vector(values)])
}

fn fourier_both_ways(call: Call<'_>, inverse: bool) -> Outcome {
    let columns_done = fourier(call.matrix(0), inverse);
    call.give(fourier(&columns_done.transposed(), inverse).transposed())
}
