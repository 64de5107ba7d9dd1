//! Eigenvalues and singular values alone. Their vectors serve only for derivatives, where signs
//! cancel, so any algorithm will do. The values are the same with vectors as without.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use faer::{ColMut, Par};

use crate::{Matrix, Svd, SymmetricEigen, symmetric};

/// Up to so many values, this crate's own algorithms are quicker than faer's.
const FEW_EIGENVALUES: usize = 128;
const FEW_SINGULAR_VALUES: usize = 12;

/// As [`SymmetricEigen::new`], but the vectors have any sign, and no rows unless they are wanted.
pub fn symmetric_spectrum(matrix: &[f64], order: usize, with_vectors: bool) -> SymmetricEigen {
    let blocked = || {
        let lower = Matrix::new(order, order, matrix.to_vec()).lower_triangle();
        by_faer(&lower, with_vectors, |matrix, values, [vectors, _]| {
            let wanted = ComputeEigenvectors::Yes;
            let need = self_adjoint_evd_scratch::<f64>(order, wanted, Par::Seq, Default::default());
            self_adjoint_evd(
                matrix.view().0,
                ColMut::from_slice_mut(values).as_diagonal_mut(),
                vectors.map(Matrix::view_mut),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(need)),
                Default::default(),
            )
            .ok()
        })
    };
    match (order > FEW_EIGENVALUES).then(blocked).flatten() {
        Some(Svd { u, values, .. }) => SymmetricEigen { values, vectors: u },
        None => symmetric::decompose(matrix, order, with_vectors),
    }
}

/// As [`Svd::new`], but the vectors have any sign, and may have no rows unless they are wanted.
pub fn singular_spectrum(matrix: &Matrix, with_vectors: bool) -> Svd {
    let (rows, columns) = (matrix.rows, matrix.columns);
    let blocked = || {
        by_faer(matrix, with_vectors, |matrix, values, [u, v]| {
            let thin = ComputeSvdVectors::Thin;
            let need = svd_scratch::<f64>(rows, columns, thin, thin, Par::Seq, Default::default());
            svd(
                matrix.view().0,
                ColMut::from_slice_mut(values).as_diagonal_mut(),
                u.map(Matrix::view_mut),
                v.map(Matrix::view_mut),
                Par::Seq,
                MemStack::new(&mut MemBuffer::new(need)),
                Default::default(),
            )
            .ok()
        })
    };
    let is_large = rows.min(columns) > FEW_SINGULAR_VALUES;
    is_large.then(blocked).flatten().unwrap_or_else(|| Svd::new(matrix))
}

/// Runs `decompose`, which fills in the values and any left and right vectors, on the matrix scaled
/// so that nothing overflows. `None` if the matrix is not finite or the algorithm stalls.
fn by_faer(
    matrix: &Matrix,
    with_vectors: bool,
    decompose: impl Fn(&Matrix, &mut [f64], [Option<&mut Matrix>; 2]) -> Option<()>,
) -> Option<Svd> {
    let (scale, rank) = (matrix.scale()?, matrix.rows.min(matrix.columns));
    let (scaled, mut values) = (matrix.map(|x| x / scale), vec![0.0; rank]);
    let [mut u, mut v] = [matrix.rows, matrix.columns]
        .map(|rows| Matrix::zeros(if with_vectors { rows } else { 0 }, rank));
    if with_vectors {
        decompose(&scaled, &mut values, [Some(&mut u), Some(&mut v)])?;
    }
    // With vectors faer takes another algorithm, whose values differ in their last bits.
    decompose(&scaled, &mut values, [None, None])?;
    values.iter_mut().for_each(|value| *value *= scale);
    Some(Svd { u, values, v })
}
