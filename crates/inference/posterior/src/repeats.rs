//! Columns with the same draws, which are summarised once. Units with the same data have the same
//! log likelihood and the same probabilities of their states.

use std::collections::HashMap;

use crate::Draws;

/// Columns are compared in full only if they agree in so many draws.
const SAMPLE: usize = 16;

/// For each of `columns`, the first of them with the same values and the same `kind`.
pub fn originals(draws: &Draws, columns: &[usize], kind: impl Fn(usize) -> bool) -> Vec<usize> {
    let (length, width) = (draws.length(), draws.names.len());
    let rows =
        || draws.chains.iter().flat_map(|it| it.values[..length * width].chunks_exact(width));
    if columns.is_empty() {
        return Vec::new();
    }
    let sample: Vec<&[f64]> = rows().take(SAMPLE).collect();
    let mut first = HashMap::new();
    let likely = |&column: &usize| {
        let bits: [_; SAMPLE] = std::array::from_fn(|at| Some(sample.get(at)?[column].to_bits()));
        *first.entry((kind(column), bits)).or_insert(column)
    };
    let mut originals: Vec<usize> = columns.iter().map(likely).collect();
    let mut open: Vec<(usize, usize, usize)> = (0..columns.len())
        .map(|at| (at, columns[at], originals[at]))
        .filter(|(_, column, original)| column != original)
        .collect();
    for row in rows() {
        open.retain(|&(at, column, original)| {
            let is_same = row[column].to_bits() == row[original].to_bits();
            if !is_same {
                originals[at] = column;
            }
            is_same
        });
    }
    originals
}
