//! The order in which rows run.
//!
//! A group that does not feed itself is one batch. Groups that feed each other, as in a recurrence,
//! run in waves: each row as soon as those that it reads have.

use std::ops::Range;

use stan_autodiff::Graph;

use super::{Group, Kind};

#[derive(Clone)]
pub(crate) struct Batch {
    pub group: u32,
    /// Its part of `Schedule::rows`.
    pub rows: Range<u32>,
}

#[derive(Default)]
pub(crate) struct Schedule {
    /// Those that store values come first, then terms and checks.
    pub batches: Vec<Batch>,
    rows: Vec<u32>,
}

impl Schedule {
    pub fn rows(&self, batch: &Batch) -> &[u32] {
        &self.rows[batch.rows.start as usize..batch.rows.end as usize]
    }

    pub(super) fn rows_mut(&mut self, batch: &Batch) -> &mut [u32] {
        &mut self.rows[batch.rows.start as usize..batch.rows.end as usize]
    }

    fn push(&mut self, group: u32, rows: impl Iterator<Item = u32>) {
        let start = self.rows.len() as u32;
        self.rows.extend(rows);
        self.batches.push(Batch { group, rows: start..self.rows.len() as u32 });
    }
}

/// `size` is the number of nodes that the graph had.
pub(crate) fn schedule(graph: &Graph, size: usize, groups: &[Group]) -> Schedule {
    // The group that stores each node, counted from 1, with 0 for none.
    let mut group_of = vec![0; size];
    for (number, group) in (1..).zip(groups) {
        (0..group.nodes.len() as u32)
            .flat_map(|row| group.results(graph, row))
            .for_each(|node| group_of[node as usize] = number);
    }
    let sources = |group: &Group| {
        let rows = if matches!(group.kind, Kind::Dense(_)) { 1 } else { group.nodes.len() as u32 };
        let mut sources: Vec<u32> = Vec::new();
        let read = (0..rows).flat_map(|row| group.inputs(graph, row));
        for source in read.filter_map(|node| u32::checked_sub(group_of[node as usize], 1)) {
            if !sources.iter().rev().take(8).any(|&recent| recent == source) {
                sources.push(source);
            }
        }
        sources
    };
    let sources: Vec<Vec<u32>> = groups.iter().map(sources).collect();
    drop(group_of);

    let mut schedule = Schedule::default();
    let mut waves = Vec::new();
    for component in components(&sources) {
        match component[..] {
            [only] if !groups[only as usize].stores() => {}
            [only] if !sources[only as usize].contains(&only) => {
                schedule.push(only, 0..groups[only as usize].nodes.len() as u32)
            }
            _ => {
                waves.resize(size, 0);
                push_waves(&mut schedule, graph, groups, &component, &mut waves);
            }
        }
    }
    for (index, group) in (0..).zip(groups).filter(|(_, group)| !group.stores()) {
        schedule.push(index, 0..group.rows.count());
    }
    schedule
}

/// Orders the rows of groups that feed each other. `waves` is scratch space, which holds 0 for
/// every node before and after.
fn push_waves(
    schedule: &mut Schedule,
    graph: &Graph,
    groups: &[Group],
    component: &[u32],
    waves: &mut [u32],
) {
    let rows_of = |&group: &u32| {
        (0..).zip(&groups[group as usize].nodes).map(move |(row, &node)| (node, group, row))
    };
    let mut rows: Vec<(u32, u32, u32)> = component.iter().flat_map(rows_of).collect();
    rows.sort();
    let mut latest_draw = 0;
    for (key, group, row) in &mut rows {
        let group = &groups[*group as usize];
        let inputs = group.inputs(graph, *row);
        let mut wave = 1 + inputs.map(|node| waves[node as usize]).max().unwrap_or(0);
        // A batch makes its calls in the order of the trace, so a random call may share a wave with
        // the one before it, but never run in an earlier wave.
        if group.call(graph, *row).is_some_and(|call| call.kernel.is_random()) {
            wave = wave.max(latest_draw);
            latest_draw = wave;
        }
        group.results(graph, *row).for_each(|node| waves[node as usize] = wave);
        *key = wave;
    }
    rows.sort();
    for batch in rows.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        schedule.push(batch[0].1, batch.iter().map(|&(_, _, row)| row));
    }
    for &(_, group, row) in &rows {
        groups[group as usize].results(graph, row).for_each(|node| waves[node as usize] = 0);
    }
}

/// The strongly connected components, each after those that it reads, by Tarjan's method.
fn components(sources: &[Vec<u32>]) -> Vec<Vec<u32>> {
    let mut components = Vec::new();
    // A vertex's place on `open` counted from 1, lowered to the earliest that it reaches.
    let mut reach = vec![0_usize; sources.len()];
    let mut open: Vec<u32> = Vec::new();
    let mut path: Vec<(usize, usize, usize)> = Vec::new();
    for start in 0..sources.len() {
        let mut entering = (reach[start] == 0).then_some(start);
        loop {
            if let Some(vertex) = entering.take() {
                open.push(vertex as u32);
                reach[vertex] = open.len();
                path.push((vertex, open.len(), 0));
            }
            let Some((vertex, place, next)) = path.last_mut() else { break };
            match sources[*vertex].get(*next).map(|&source| source as usize) {
                Some(source) if reach[source] == 0 => entering = Some(source),
                Some(source) => {
                    reach[*vertex] = reach[*vertex].min(reach[source]);
                    *next += 1;
                }
                None => {
                    if reach[*vertex] == *place {
                        let component = open.split_off(*place - 1);
                        component.iter().for_each(|&member| reach[member as usize] = usize::MAX);
                        components.push(component);
                    }
                    path.pop();
                }
            }
        }
    }
    components
}
