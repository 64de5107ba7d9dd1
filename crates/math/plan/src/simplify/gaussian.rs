//! Replacing a Gaussian likelihood's many squared residuals by a few with the same sum.
//!
//! Where residuals that share a scale are linear in a few *atoms*, the triangular factor of their
//! coefficients has the same sum of squares in one row for each atom. For a grouped model that is
//! each group's count and mean, and one constant for the spread within groups.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_autodiff::{Graph, Node, Op, Real};

use super::summands::for_each_summand;
use super::terms::{Objective, merge};
use super::triangle::{Rows, triangulate};

const FEWEST_ROWS: usize = 6;
/// A residual that takes more steps to expand is part of a recurrence.
const MOST_EXPANSIONS: usize = 200;
/// From this order, the last rows of the factor are padded into one dense product.
const DENSE_FROM: usize = 10;
/// From this many rows the factor runs on tiles, where one shape is worth some zeros.
const MANY_ROWS: usize = 40;

/// Nanoseconds for a coefficient in a dense column, and for one that is looked up.
const DENSE_COST: f64 = 0.15;
const SPARSE_COST: f64 = 0.8;

struct Square {
    term: usize,
    residual: Real,
    scale: Scale,
}

/// The node that standardises a residual.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scale {
    One,
    Times(u32),
    Over(u32),
}

pub(super) fn shrink(graph: &mut Graph, objective: &mut Objective) {
    let square = |(term, &(node, weight)): (usize, &(u32, f64))| match graph.nodes[node as usize] {
        Node::Operation(Op::Square, standardised, _) if weight < 0.0 => {
            let (residual, scale) = split(graph, standardised);
            Some(Square { term, residual, scale })
        }
        _ => None,
    };
    let mut squares: Vec<Square> = objective.terms.iter().enumerate().filter_map(square).collect();
    squares.sort_by_key(|square| square.scale);
    for squares in
        squares.chunk_by(|a, b| a.scale == b.scale).filter(|squares| squares.len() >= FEWEST_ROWS)
    {
        if let Some(replacements) = shrink_group(graph, objective, squares) {
            squares.iter().for_each(|square| objective.terms[square.term].1 = 0.0);
            for (square, weight) in replacements {
                match square.node() {
                    Some(node) => objective.terms.push((node, weight)),
                    None => objective.constant += weight * square.current(),
                }
            }
        }
    }
    merge(&mut objective.terms);
    objective.terms.retain(|&(_, weight)| weight != 0.0);
}

fn split(graph: &Graph, standardised: Real) -> (Real, Scale) {
    match standardised.node().map(|node| graph.nodes[node as usize]) {
        Some(Node::Operation(op @ (Op::Mul | Op::Div), residual, scale))
            if !residual.is_constant() =>
        {
            match scale.node() {
                Some(node) => {
                    (residual, if op == Op::Mul { Scale::Times(node) } else { Scale::Over(node) })
                }
                None => (standardised, Scale::One),
            }
        }
        _ => (standardised, Scale::One),
    }
}

fn shrink_group(
    graph: &mut Graph,
    objective: &mut Objective,
    squares: &[Square],
) -> Option<Vec<(Real, f64)>> {
    let mut unused = FxHashSet::default();
    let (mut rows, mut atoms) = expand(graph, objective, squares, &mut unused)?;
    // Rare atoms, such as one group's effect, are eliminated first, which keeps the factor sparse.
    let mut counts = vec![0_usize; atoms.len()];
    rows.columns.iter().for_each(|&atom| counts[atom as usize] += 1);
    let mut order: Vec<usize> = (0..atoms.len()).collect();
    order.sort_by_key(|&atom| (counts[atom], atoms[atom]));
    let mut ranks = vec![0; atoms.len()];
    order.iter().zip(0..).for_each(|(&atom, rank)| ranks[atom] = rank);
    rows.columns.iter_mut().for_each(|atom| *atom = ranks[*atom as usize]);
    atoms = order.iter().map(|&atom| atoms[atom]).collect();

    let column_cost = |&count: &usize| {
        count as f64 * if 4 * count > squares.len() { DENSE_COST } else { SPARSE_COST }
    };
    let cost_before = counts.iter().map(column_cost).sum::<f64>() + 0.4 * squares.len() as f64;
    let (factor, leftover) = triangulate(rows, atoms.len())?;
    let dense_start = dense_start(&factor, atoms.len());
    let row_cost = |row: usize| match factor.row(row).0 {
        columns if columns[0] as usize >= dense_start => {
            (atoms.len() - dense_start) as f64 * DENSE_COST
        }
        columns => columns.len() as f64 * SPARSE_COST,
    };
    if (0..factor.len()).map(row_cost).sum::<f64>() + 0.4 * factor.len() as f64 > 0.8 * cost_before
    {
        return None;
    }

    unused.extend(&atoms);
    factor.columns.iter().for_each(|&atom| _ = unused.remove(&atoms[atom as usize]));
    objective.cancelled.extend(unused);
    Some(graph.record(|| {
        let scale = match squares[0].scale {
            Scale::One => Real::ONE,
            Scale::Times(node) => Real::from_node(node),
            Scale::Over(node) => 1.0 / Real::from_node(node),
        };
        let squares = residuals(&factor, &atoms, dense_start)
            .into_iter()
            .map(|residual| ((residual * scale).square(), -1.0));
        squares.chain([(scale.square(), -leftover)]).collect()
    }))
}

/// Records the factor's rows, padded so that they have few shapes.
fn residuals(factor: &Rows, atoms: &[u32], dense_start: usize) -> Vec<Real> {
    let mut uses = vec![0; atoms.len()];
    factor.columns.iter().for_each(|&atom| uses[atom as usize] += 1);
    let common: Vec<u32> = (0..atoms.len() as u32)
        .filter(|&atom| factor.len() >= MANY_ROWS && 5 * uses[atom as usize] > factor.len())
        .collect();
    // In the order of the trace, neighbouring rows read neighbouring values.
    let mut rows: Vec<usize> = (0..factor.len()).collect();
    rows.sort_by_key(|&row| atoms[factor.row(row).0[0] as usize]);
    let residual = |row: usize| {
        let (columns, values, constant) = factor.row(row);
        let mut used: Vec<u32> = match columns[0] as usize >= dense_start {
            true => (dense_start as u32..atoms.len() as u32).collect(),
            false => [columns, &common].concat(),
        };
        used.sort_unstable();
        used.dedup();
        let weight = |atom: &u32| {
            Real::from(columns.binary_search(atom).map_or(0.0, |position| values[position]))
        };
        let terms: Vec<Real> =
            used.iter().map(|&atom| Real::from_node(atoms[atom as usize])).collect();
        Real::combination(&used.iter().map(weight).collect::<Vec<Real>>(), &terms) + constant
    };
    rows.into_iter().map(residual).collect()
}

/// Each weighted residual as multiples of atoms plus a constant, and the atoms' nodes.
/// Nodes that are multiplied by 0 somewhere are added to `zeroed`.
fn expand(
    graph: &Graph,
    objective: &Objective,
    squares: &[Square],
    zeroed: &mut FxHashSet<u32>,
) -> Option<(Rows, Vec<u32>)> {
    let (mut rows, mut atoms) = (Rows::default(), Vec::new());
    let mut numbers: FxHashMap<u32, u32> = FxHashMap::default();
    let mut pending = Vec::new();
    for square in squares {
        pending.push((square.residual, (-objective.terms[square.term].1).sqrt()));
        let (mut constant, mut expansions) = (0.0, 0);
        while let Some((x, factor)) = pending.pop() {
            let Some(node) = x.node() else {
                constant += factor * x.current();
                continue;
            };
            if for_each_summand(graph, node, |part, inner| pending.push((part, factor * inner))) {
                expansions += 1;
                if expansions > MOST_EXPANSIONS {
                    return None;
                }
            } else if factor == 0.0 {
                zeroed.insert(node);
            } else {
                let number = *numbers.entry(node).or_insert(atoms.len() as u32);
                atoms.extend((number as usize == atoms.len()).then_some(node));
                rows.columns.push(number);
                rows.values.push(factor);
            }
        }
        rows.end_row(constant);
        if 3 * atoms.len() > 2 * squares.len() {
            return None;
        }
    }
    has_moderate_columns(&rows, atoms.len()).then_some((rows, atoms))
}

/// The factorisation squares the coefficients, which must neither overflow nor lose a column.
fn has_moderate_columns(rows: &Rows, atoms: usize) -> bool {
    let mut sizes = vec![0.0; atoms];
    for (&atom, value) in rows.columns.iter().zip(&rows.values) {
        sizes[atom as usize] += value.abs();
    }
    sizes.push(rows.constants.iter().map(|constant| constant.abs()).sum());
    sizes.iter().all(|size| *size == 0.0 || (1e-100..1e140).contains(size))
}

/// The first atom of the largest trailing block that is mostly filled, or else the number of atoms.
fn dense_start(factor: &Rows, atoms: usize) -> usize {
    let (mut start, mut filled) = (atoms, 0);
    for row in (0..factor.len()).rev() {
        let columns = factor.row(row).0;
        let order = atoms - columns[0] as usize;
        filled += columns.len();
        if order >= DENSE_FROM && 4 * filled >= order * order {
            start = columns[0] as usize;
        }
    }
    start
}
