//! The triangular QR factor of a sparse least-squares problem, one dense front for each column.

use stan_linalg::{Matrix, Qr};

/// Rows are folded into a front this many at a time, so that it stays in cache.
const CHUNK: usize = 192;

/// Sparse rows, each with a constant. A column may repeat within a row.
#[derive(Default)]
pub(super) struct Rows {
    pub columns: Vec<u32>,
    pub values: Vec<f64>,
    pub constants: Vec<f64>,
    ends: Vec<usize>,
}

impl Rows {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn end_row(&mut self, constant: f64) {
        self.constants.push(constant);
        self.ends.push(self.columns.len());
    }

    pub fn row(&self, row: usize) -> (&[u32], &[f64], f64) {
        let range = row.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[row];
        (&self.columns[range.clone()], &self.values[range], self.constants[row])
    }

    /// Appends a row of a front, whose last column holds the constants.
    fn append(&mut self, front: &Matrix, row: usize, columns: &[u32]) {
        for (position, &column) in columns
            .iter()
            .enumerate()
            .skip(row)
            .filter(|&(position, _)| front[(row, position)] != 0.0)
        {
            self.columns.push(column);
            self.values.push(front[(row, position)]);
        }
        self.end_row(front[(row, columns.len())]);
    }
}

/// Rows with increasing first columns, each sorted, and a constant sum of squares beside them.
/// `None` where fill-in makes the work too great.
pub(super) fn triangulate(mut rows: Rows, width: usize) -> Option<(Rows, f64)> {
    let mut budget = 120 * rows.columns.len() + (2000 * rows.len()).min(2_000_000);
    let (mut factor, mut leftover) = (Rows::default(), 0.0);
    let mut waiting: Vec<Vec<usize>> = vec![Vec::new(); width];
    let mut positions = vec![usize::MAX; width];
    let mut queued = 0;
    for pivot in 0..=width {
        for row in queued..rows.len() {
            let (columns, _, constant) = rows.row(row);
            match columns.iter().min() {
                Some(&first) => waiting[first as usize].push(row),
                None => leftover += constant * constant,
            }
        }
        queued = rows.len();
        let Some(members) =
            waiting.get_mut(pivot).map(std::mem::take).filter(|members| !members.is_empty())
        else {
            continue;
        };

        let mut columns = Vec::new();
        for &column in members.iter().flat_map(|&row| rows.row(row).0) {
            if std::mem::replace(&mut positions[column as usize], 0) == usize::MAX {
                columns.push(column);
            }
        }
        columns.sort_unstable();
        columns
            .iter()
            .enumerate()
            .for_each(|(position, &column)| positions[column as usize] = position);
        budget =
            budget.checked_sub(members.len() * columns.len() * columns.len().min(members.len()))?;
        let front = reduce(&rows, &members, &positions, columns.len());
        columns.iter().for_each(|&column| positions[column as usize] = usize::MAX);

        // A first row whose pivot has cancelled belongs to a later column.
        let has_pivot = front[(0, 0)] != 0.0;
        if has_pivot {
            factor.append(&front, 0, &columns);
        }
        (usize::from(has_pivot)..front.rows).for_each(|row| rows.append(&front, row, &columns));
    }
    Some((factor, leftover))
}

fn reduce(rows: &Rows, members: &[usize], positions: &[usize], width: usize) -> Matrix {
    members.chunks(CHUNK.max(4 * width)).fold(Matrix::zeros(0, width + 1), |triangle, chunk| {
        let mut front = Matrix::zeros(triangle.rows + chunk.len(), width + 1);
        for column in 0..=width {
            front.column_mut(column)[..triangle.rows].copy_from_slice(triangle.column(column));
        }
        for (&row, place) in chunk.iter().zip(triangle.rows..) {
            let (columns, values, constant) = rows.row(row);
            columns
                .iter()
                .zip(values)
                .for_each(|(&column, value)| front[(place, positions[column as usize])] += value);
            front[(place, width)] = constant;
        }
        let height = front.rows.min(width + 1);
        Qr::new(front).r(height)
    })
}
