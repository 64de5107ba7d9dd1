//! Making wide batches regular, so that tiles read their operands in place.
//!
//! The rows of a batch may run in any order, and in several batches. Looking an operand up and adding
//! its adjoint back costs about as much as ten other operations.

use std::cmp::Reverse;

use stan_autodiff::{Column, Graph, Op, Part, Real, Role, Rows};

use super::{Batch, Group, Kind, Schedule};

const FEWEST_ROWS: usize = 64;
/// A jump between stretches of an operand costs about as much as looking up so many rows.
const JUMP_COST: usize = 6;
/// An exception is rarer than one row in so many.
const RARE: usize = 16;
/// Each has a program of its own.
const MOST_PARTS: usize = 4;
const UNREAD: u32 = u32::MAX;

/// Where a few terms with a logarithm weigh more than the rest, as repeated observations do, their
/// further weight goes to a group of its own. The logarithms of the first can then be taken as one.
pub(crate) fn level_weights(groups: &mut Vec<Group>) {
    let is_logarithm = |part: &Part| {
        matches!(part, Part::Apply(Op::Log | Op::Log1p | Op::Log1pExp | Op::LogSumExp, ..))
    };
    let level = |Group { kind, rows, .. }: &mut Group| {
        let (Kind::Formula(template), Column::Constants(weights)) = (kind, &rows.weights) else {
            return None;
        };
        let weights = || weights.iter().map(|weight| weight.current());
        let least = weights().min_by(|a, b| a.abs().total_cmp(&b.abs()))?;
        let heavier = || (0..).zip(weights()).filter(|&(_, weight)| weight != least);
        let count = rows.count() as usize;
        let is_worthwhile = template.role == Role::Term
            && template.parts.iter().any(is_logarithm)
            && count >= FEWEST_ROWS
            && heavier().count() * RARE <= count
            && heavier().all(|(_, weight)| (weight / least).is_normal() && weight / least > 0.0);
        is_worthwhile.then_some(())?;
        let mut further = Rows::default();
        heavier().for_each(|(row, weight)| further.push(rows.get(row), weight - least));
        rows.weights = Column::Uniform(Real::from(least));
        (further.count() > 0)
            .then(|| Group { rows: further, ..Group::of(Kind::Formula(template.clone())) })
    };
    let further: Vec<Group> = groups.iter_mut().filter_map(level).collect();
    groups.extend(further);
}

/// `size` is the number of nodes that the graph had.
pub(crate) fn arrange(graph: &Graph, size: usize, groups: &[Group], schedule: &mut Schedule) {
    if schedule.batches.iter().any(|batch| batch.rows.len() >= FEWEST_ROWS) {
        let mut positions = Positions(Vec::from_iter(0..size as u32));
        positions.follow(graph, groups, schedule);
        order_as_read(&positions, groups, schedule);
        positions.follow(graph, groups, schedule);
        for batch in std::mem::take(&mut schedule.batches) {
            let group = &groups[batch.group as usize];
            let parts = regular_parts(&positions, group, schedule.rows_mut(&batch));
            let mut start = batch.rows.start;
            for length in parts.into_iter().filter(|&length| length > 0) {
                schedule.batches.push(Batch { rows: start..start + length as u32, ..batch });
                start += length as u32;
            }
        }
    }
}

/// Where each stored node lies. Neighbours here are neighbours in memory, and inputs stay as they are.
struct Positions(Vec<u32>);

impl Positions {
    fn follow(&mut self, graph: &Graph, groups: &[Group], schedule: &Schedule) {
        let mut next = self.0.len() as u32;
        for batch in &schedule.batches {
            let group = &groups[batch.group as usize];
            next += 1;
            for node in schedule.rows(batch).iter().flat_map(|&row| group.results(graph, row)) {
                self.0[node as usize] = next;
                next += 1;
            }
        }
    }

    fn is_input(&self, node: u32) -> bool {
        self.0[node as usize] == node
    }

    /// How far on each row's operand lies from that of the row before.
    fn steps(&self, nodes: &[u32], rows: &[u32]) -> impl Iterator<Item = i64> {
        let position = |row: u32| i64::from(self.0[nodes[row as usize] as usize]);
        rows.windows(2).map(move |pair| position(pair[1]) - position(pair[0]))
    }

    /// In rows that are looked up.
    fn reading_cost(&self, nodes: &[u32], rows: &[u32]) -> usize {
        let jumps = self.steps(nodes, rows).filter(|step| !(0..=1).contains(step)).count();
        rows.len().min(JUMP_COST * jumps)
    }
}

fn varying_operands(group: &Group) -> impl Iterator<Item = &[u32]> {
    group.rows.columns.iter().filter_map(|column| match column {
        Column::Nodes(nodes) => Some(&nodes[..]),
        _ => None,
    })
}

/// Stores values in the order in which their last batch reads them, unless that scatters more of
/// their own operands. A predictor is then sorted by the outcome's category, for one.
fn order_as_read(positions: &Positions, groups: &[Group], schedule: &mut Schedule) {
    let mut batches: Vec<Batch> =
        schedule.batches.iter().rev().filter(|it| it.rows.len() >= FEWEST_ROWS).cloned().collect();
    let sinks = batches.partition_point(|batch| !groups[batch.group as usize].stores());
    batches[..sinks].sort_by_key(|batch| Reverse(batch.rows.len()));
    let (mut turns, mut next_turn) = (vec![UNREAD; positions.0.len()], 0..);
    for batch in batches {
        let (group, rows) = (&groups[batch.group as usize], schedule.rows_mut(&batch));
        let turn = |row: &u32| turns[group.nodes[*row as usize] as usize];
        let can_move = group.stores() && matches!(group.kind, Kind::Formula(_) | Kind::Dense(_));
        if can_move && !rows.is_sorted_by_key(turn) {
            let mut sorted = rows.to_vec();
            sorted.sort_by_key(turn);
            // Values that are stored for this batch alone will follow it.
            let stays = |nodes: &&[u32]| {
                let first = nodes[rows[0] as usize];
                positions.is_input(first)
                    || turns[first as usize] != UNREAD
                    || positions.steps(nodes, rows).any(|step| step <= 0)
            };
            let cost = |order: &[u32]| -> usize {
                let staying = varying_operands(group).filter(stays);
                staying.map(|nodes| positions.reading_cost(nodes, order)).sum()
            };
            if cost(&sorted) < cost(rows) + positions.reading_cost(&group.nodes, &sorted) {
                rows.copy_from_slice(&sorted);
            }
        }
        for nodes in varying_operands(group) {
            for &row in rows.iter() {
                let turn = &mut turns[nodes[row as usize] as usize];
                if *turn == UNREAD {
                    *turn = next_turn.next().unwrap_or(UNREAD);
                }
            }
        }
    }
}

/// Where a few rows keep an operand from being one value, or one stretch of values, moves them to the
/// end. Gives the lengths of the regular parts, and then the number of those rows.
fn regular_parts(positions: &Positions, group: &Group, rows: &mut [u32]) -> Vec<usize> {
    if rows.len() < FEWEST_ROWS {
        return vec![rows.len()];
    }
    let mut ends = vec![rows.len()];
    for (nodes, usual) in varying_operands(group).flat_map(|nodes| [(nodes, 0), (nodes, 1)]) {
        let exceptions = (1..).zip(positions.steps(nodes, rows)).filter(|&(_, step)| step != usual);
        let most = rows.len() / RARE;
        let exceptions = Vec::from_iter(exceptions.map(|(end, _)| end).take(most + 1));
        if exceptions.len() <= most {
            ends.extend(exceptions);
        }
    }
    ends.sort_unstable();
    let stretches = std::iter::once(&0).chain(&ends).zip(&ends).map(|(&from, &to)| &rows[from..to]);
    let (long, short): (Vec<_>, Vec<_>) = stretches.partition(|it| it.len() >= FEWEST_ROWS);
    let others = short.concat();
    if long.len() > MOST_PARTS || others.len() * RARE > rows.len() {
        return vec![rows.len()];
    }
    let lengths = long.iter().map(|stretch| stretch.len()).chain([others.len()]).collect();
    let arranged = [long.concat(), others].concat();
    rows.copy_from_slice(&arranged);
    lengths
}
