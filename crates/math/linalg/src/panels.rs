//! The Cholesky factor of a matrix that fits in cache, and its pullback, in panels of eight columns.
//!
//! General routines spend much of their time on packing and edges at such orders. Here the matrix is
//! padded to whole panels, and one loop in registers does nearly all the work in both directions.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::{Arch, Simd, WithSimd};

const PANEL: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f64; PANEL]);

/// The square where a panel meets the diagonal, by columns.
type Corner = [[f64; PANEL]; PANEL];

/// Matrices come and go as their lower triangles, column after column.
#[derive(Default)]
pub struct PanelCholesky {
    order: usize,
    factor: Vec<Line>,
    /// Symmetric, with twice the adjoints on its diagonal.
    adjoint: Vec<Line>,
    /// What each finished column is multiplied by, for each column of the current panel.
    weights: Vec<[f64; PANEL]>,
}

impl PanelCholesky {
    /// Beyond this order, routines that also block for the cache are quicker.
    pub const LARGEST: usize = 256;

    /// Says whether the matrix was positive definite.
    #[must_use]
    pub fn factorise(&mut self, matrix: &[f64], order: usize, factor: &mut [f64]) -> bool {
        self.order = order;
        unpack(matrix, order, &mut self.factor);
        let is_definite = Arch::new().dispatch(Factorise(self));
        pack(&self.factor, order, factor);
        is_definite
    }

    /// From the adjoint of the latest factor to that of its matrix.
    pub fn pull_back(&mut self, factor_adjoint: &[f64], matrix_adjoint: &mut [f64]) {
        unpack(factor_adjoint, self.order, &mut self.adjoint);
        Arch::new().dispatch(PullBack(self));
        let (stride, adjoint) = (padded(self.order), cast_slice_mut::<_, f64>(&mut self.adjoint));
        adjoint.iter_mut().step_by(stride + 1).for_each(|doubled| *doubled *= 0.5);
        pack(&self.adjoint, self.order, matrix_adjoint);
    }
}

fn padded(order: usize) -> usize {
    order.next_multiple_of(PANEL)
}

/// Leaves zeros in the padding, and above the diagonal within each corner.
fn unpack(mut packed: &[f64], order: usize, square: &mut Vec<Line>) {
    let lines = order.div_ceil(PANEL);
    square.resize(lines * lines * PANEL, Line::zeroed());
    for (j, column) in square.chunks_exact_mut(lines).enumerate() {
        (column[j / PANEL], column[lines - 1]) = (Line::zeroed(), Line::zeroed());
        if j < order {
            cast_slice_mut(column)[j..order].copy_from_slice(&packed[..order - j]);
            packed = &packed[order - j..];
        }
    }
}

fn pack(square: &[Line], order: usize, packed: &mut [f64]) {
    let mut start = 0;
    for (j, column) in cast_slice(square).chunks_exact(padded(order)).take(order).enumerate() {
        packed[start..][..order - j].copy_from_slice(&column[j..order]);
        start += order - j;
    }
}

#[inline(always)]
fn corner_of(panel: &[f64], first: usize) -> Corner {
    let mut corner = [[0.0; PANEL]; PANEL];
    for c in 0..PANEL {
        corner[c].copy_from_slice(&panel[c * (panel.len() / PANEL) + first..][..PANEL]);
    }
    corner
}

#[inline(always)]
fn set_corner(panel: &mut [f64], first: usize, corner: &Corner) {
    let stride = panel.len() / PANEL;
    for c in 0..PANEL {
        panel[c * stride + first..][..PANEL].copy_from_slice(&corner[c]);
    }
}

struct Factorise<'a>(&'a mut PanelCholesky);

impl WithSimd for Factorise<'_> {
    type Output = bool;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let PanelCholesky { order, factor, weights, .. } = self.0;
        let stride = padded(*order);
        for first in (0..stride).step_by(PANEL) {
            let (finished, rest) = cast_slice_mut::<_, f64>(factor).split_at_mut(first * stride);
            let panel = &mut rest[..PANEL * stride];
            weights.clear();
            weights.extend(finished.chunks_exact(stride).map(|it| it[first..].as_chunks().0[0]));
            let update = Update { simd, finished, weights };
            update.rows::<false>(panel, first..first + PANEL, None);

            let (mut corner, mut reciprocals) = (corner_of(panel, first), [0.0; PANEL]);
            for c in 0..PANEL.min(*order - first) {
                let pivot = corner[c][c];
                if !(pivot > 0.0) {
                    return false;
                }
                reciprocals[c] = 1.0 / pivot.sqrt();
                for r in c + 1..PANEL {
                    corner[c][r] *= reciprocals[c];
                }
                corner[c][c] = pivot.sqrt();
                for later in c + 1..PANEL {
                    for r in later..PANEL {
                        corner[later][r] -= corner[c][r] * corner[c][later];
                    }
                }
            }
            set_corner(panel, first, &corner);
            update.rows::<false>(panel, first + PANEL..stride, Some((&corner, &reciprocals)));
        }
        true
    }
}

struct PullBack<'a>(&'a mut PanelCholesky);

impl WithSimd for PullBack<'_> {
    type Output = ();

    /// From the last column back, `S[i, j] = (L̄[i, j] - Σ S[i, k] L[k, j]) / L[j, j]` over `k > j`.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let PanelCholesky { order, factor, adjoint, weights } = self.0;
        let (order, stride) = (*order, padded(*order));
        for first in (0..stride).step_by(PANEL).rev() {
            let (next, width) = (first + PANEL, PANEL.min(order - first));
            let lower: &[f64] = &cast_slice(factor)[first * stride..next * stride];
            let (panel, finished) =
                cast_slice_mut::<_, f64>(adjoint)[first * stride..].split_at_mut(PANEL * stride);
            weights.resize(order.saturating_sub(next), [0.0; PANEL]);
            transpose(lower, next, weights.iter_mut());
            let (corner, mut reciprocals) = (corner_of(lower, first), [0.0; PANEL]);
            for c in 0..width {
                reciprocals[c] = 1.0 / corner[c][c];
            }
            let triangle = Some((&corner, &reciprocals));
            Update { simd, finished, weights }.rows::<true>(panel, next..stride, triangle);
            let columns = finished.chunks_exact_mut(stride);
            transpose(panel, next, columns.map(|it| &mut it[first..].as_chunks_mut().0[0]));
            Update { simd, finished, weights }.rows::<true>(panel, first..next, None);

            let mut own = corner_of(panel, first);
            for c in (0..width).rev() {
                for r in (c..width).rev() {
                    let mut sum = own[c][r];
                    for k in (c + 1..width).rev() {
                        sum -= own[k][r] * corner[c][k];
                    }
                    own[c][r] = sum * reciprocals[c];
                    own[r][c] = own[c][r];
                }
            }
            set_corner(panel, first, &own);
        }
    }
}

/// Copies a panel's rows from the `first` on.
#[inline(always)]
fn transpose<'a>(panel: &[f64], first: usize, rows: impl Iterator<Item = &'a mut [f64; PANEL]>) {
    let stride = panel.len() / PANEL;
    let columns: [&[f64]; PANEL] = std::array::from_fn(|c| &panel[c * stride..][..stride]);
    for (row, i) in rows.zip(first..stride) {
        for c in 0..PANEL {
            row[c] = columns[c][i];
        }
    }
}

/// A factor's corner, and the reciprocals of its diagonal.
type Triangle<'a> = (&'a Corner, &'a [f64; PANEL]);

struct Update<'a, S> {
    simd: S,
    finished: &'a [f64],
    weights: &'a [[f64; PANEL]],
}

impl<S: Simd> Update<'_, S> {
    /// Subtracts the weighted finished columns from some rows of a panel, and then divides them from
    /// the right by the triangle (`BACKWARD`) or by its transpose.
    #[inline(always)]
    fn rows<const BACKWARD: bool>(
        &self,
        panel: &mut [f64],
        rows: std::ops::Range<usize>,
        triangle: Option<Triangle<'_>>,
    ) {
        let mut row = rows.start;
        while S::REGISTER_COUNT >= 32 && row + 2 * S::F64_LANES <= rows.end {
            self.vectors::<2, BACKWARD>(panel, row, triangle);
            row += 2 * S::F64_LANES;
        }
        for row in (row..rows.end).step_by(S::F64_LANES) {
            self.vectors::<1, BACKWARD>(panel, row, triangle);
        }
    }

    #[inline(always)]
    fn vectors<const COUNT: usize, const BACKWARD: bool>(
        &self,
        panel: &mut [f64],
        row: usize,
        triangle: Option<Triangle<'_>>,
    ) {
        let (simd, stride) = (self.simd, panel.len() / PANEL);
        let rows = row..row + COUNT * S::F64_LANES;
        let mut sums = [[simd.splat_f64s(0.0); COUNT]; PANEL];
        for c in 0..PANEL {
            sums[c] = read::<S, COUNT>(&panel[c * stride..][rows.clone()]);
        }
        for (k, weights) in self.weights.iter().enumerate() {
            let column = read::<S, COUNT>(&self.finished[k * stride..][rows.clone()]);
            for c in 0..PANEL {
                sums[c] = less(simd, sums[c], column, weights[c]);
            }
        }
        if let Some((corner, reciprocals)) = triangle {
            // Written out, so that the sums stay in registers.
            macro_rules! solve {
                ($($step:literal)*) => {$(
                    let c = if BACKWARD { PANEL - 1 - $step } else { $step };
                    for known in 0..PANEL {
                        if known != c && (known > c) == BACKWARD {
                            let weight = corner[known.min(c)][known.max(c)];
                            sums[c] = less(simd, sums[c], sums[known], weight);
                        }
                    }
                    for sum in &mut sums[c] {
                        *sum = simd.mul_f64s(*sum, simd.splat_f64s(reciprocals[c]));
                    }
                )*};
            }
            solve!(0 1 2 3 4 5 6 7);
        }
        for c in 0..PANEL {
            let sums = sums[c];
            panel[c * stride..][rows.clone()].copy_from_slice(cast_slice(&sums));
        }
    }
}

#[inline(always)]
fn read<S: Simd, const COUNT: usize>(numbers: &[f64]) -> [S::f64s; COUNT] {
    let mut vectors = [S::f64s::zeroed(); COUNT];
    for v in 0..COUNT {
        vectors[v] = pod_read_unaligned(cast_slice(&numbers[v * S::F64_LANES..][..S::F64_LANES]));
    }
    vectors
}

/// `sums - weight * x`
#[inline(always)]
fn less<S: Simd, const COUNT: usize>(
    simd: S,
    mut sums: [S::f64s; COUNT],
    x: [S::f64s; COUNT],
    weight: f64,
) -> [S::f64s; COUNT] {
    for v in 0..COUNT {
        sums[v] = simd.negate_mul_add_e_f64s(simd.splat_f64s(weight), x[v], sums[v]);
    }
    sums
}
