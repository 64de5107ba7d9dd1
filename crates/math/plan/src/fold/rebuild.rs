//! Putting a piece's groups in its place in the trace: wide ones as tables, the rest as nodes again.

use std::ops::Range;

use stan_autodiff::{
    Call, Check, CheckKind, Column, Graph, Mark, Memory, Node, Op, Part, Real, Role, Table,
    Template,
};

use crate::group::{Group, Kind};
use crate::simplify::is_linear;

/// A group with no more rows than this is not worth a table.
const FEW_ROWS: u32 = 16;

/// What a node of the piece was, in a form that outlasts it.
enum Saved {
    Row { group: u32, row: u32 },
    Operation(Op, Real, Real),
    Linear { terms: Vec<Real>, weights: Option<Vec<Real>> },
    Call { call: u32, inputs: Vec<Real> },
}

pub(super) struct Rebuilder {
    start: Mark,
    inputs: usize,
    has_assumptions: bool,
    /// The new number of each of the piece's nodes that is kept.
    numbers: Vec<u32>,
    total: Option<u32>,
}

impl Rebuilder {
    pub fn new(start: Mark, inputs: usize, has_assumptions: bool) -> Rebuilder {
        Rebuilder { start, inputs, has_assumptions, numbers: Vec::new(), total: None }
    }

    #[inline]
    fn renumbered(&self, node: u32) -> u32 {
        node.checked_sub(self.start.nodes).map_or(node, |position| self.numbers[position as usize])
    }

    #[inline]
    pub fn renamed(&self, x: Real) -> Real {
        x.node().map_or(x, |node| Real::from_node(self.renumbered(node)))
    }

    fn all_renamed(&self, mut numbers: Vec<Real>) -> Vec<Real> {
        numbers.iter_mut().for_each(|x| *x = self.renamed(*x));
        numbers
    }

    /// The template of a group that becomes a table. Values of the parameters alone, such as each
    /// group's effect, stay nodes, so that the next piece finds them again.
    fn tabled<'a>(&self, group: &'a Group) -> Option<&'a Template> {
        let Kind::Formula(template) = &group.kind else { return None };
        let has_data =
            group.rows.columns.iter().any(|column| matches!(column, Column::Constants(_)));
        let may_recur = group.stores() && !has_data && group.rows.count() as usize <= self.inputs;
        (group.rows.count() > FEW_ROWS && !may_recur).then_some(template)
    }

    /// Cuts the piece off the graph, and records the values that its groups store and the nodes
    /// that simplifying `added`.
    pub fn rebuild_values(&mut self, graph: &mut Graph, groups: &[Group], added: Range<u32>) {
        let mut saved: Vec<(u32, Saved)> = Vec::new();
        for (index, group) in (0..).zip(groups) {
            saved.extend((0..).zip(&group.nodes).map(|(row, &node)| match group.kind {
                Kind::Formula(_) => (node, Saved::Row { group: index, row }),
                _ => (node, save(graph, node)),
            }));
        }
        saved.extend(added.map(|node| (node, save(graph, node))));
        saved.sort_by_key(|&(node, _)| node);
        let values = graph.values[self.start.nodes as usize..].to_vec();
        let calls: Vec<Call> = graph.calls.split_off(self.start.calls);
        graph.truncate(self.start);

        let mut next_table = graph.tables.len() as u32..;
        let tables: Vec<Option<u32>> =
            groups.iter().map(|group| self.tabled(group).and_then(|_| next_table.next())).collect();
        self.numbers = vec![0; values.len()];
        for (node, saved) in saved {
            let position = (node - self.start.nodes) as usize;
            let rebuilt = match saved {
                Saved::Row { group, row } => match tables[group as usize] {
                    Some(table) => graph.push(Node::Row { table, row }, values[position]),
                    None => self.write_out(graph, &groups[group as usize], row),
                },
                Saved::Operation(op, a, b) => graph.operation(op, self.renamed(a), self.renamed(b)),
                Saved::Linear { terms, weights } => {
                    graph.linear(&self.all_renamed(terms), weights.as_deref())
                }
                Saved::Call { call, inputs } => {
                    let Call { kernel, outputs, is_wanted, .. } =
                        &calls[call as usize - self.start.calls];
                    let (inputs, results) =
                        (self.all_renamed(inputs), &values[position..][..*outputs as usize]);
                    let outputs = graph.push_call(
                        kernel.clone(),
                        &inputs,
                        results,
                        Memory::default(),
                        *is_wanted,
                    );
                    self.numbers[position..]
                        .iter_mut()
                        .zip(outputs)
                        .for_each(|(number, output)| *number = output);
                    continue;
                }
            };
            self.numbers[position] =
                rebuilt.node().unwrap_or_else(|| unreachable!("a value is a node"));
        }
    }

    /// Records the groups' terms and the `others` as one sum, whose value is known.
    pub fn rebuild_sum(
        &mut self,
        graph: &mut Graph,
        groups: &[Group],
        others: impl Iterator<Item = (Real, f64)>,
        value: f64,
    ) -> Real {
        let (mut terms, mut weights): (Vec<Real>, Vec<Real>) =
            others.map(|(term, weight)| (self.renamed(term), Real::from(weight))).unzip();
        for group in self.narrow(groups, Role::Term) {
            for row in 0..group.rows.count() {
                terms.push(self.write_out(graph, group, row));
                weights.push(group.rows.weights.get(row));
            }
        }
        let rest = graph.linear(&terms, Some(&weights));
        let total = graph.push(Node::Total, value - graph.value(rest));
        self.total = total.node();
        graph.operation(Op::Add, rest, total)
    }

    pub fn add_tables(&self, graph: &mut Graph, groups: Vec<Group>) {
        for group in self.narrow(&groups, Role::Check) {
            (0..group.rows.count()).for_each(|row| _ = self.write_out(graph, group, row));
        }
        for mut group in groups {
            let Some(template) = self.tabled(&group).cloned() else { continue };
            group.rows.settle(|node| self.renumbered(node));
            graph.tables.push(Table {
                is_linear: is_linear(&template),
                total: self.total.filter(|_| template.role == Role::Term),
                template,
                rows: group.rows,
            });
        }
    }

    fn narrow<'a>(&self, groups: &'a [Group], role: Role) -> impl Iterator<Item = &'a Group> {
        groups.iter().filter(move |group| {
            matches!(&group.kind, Kind::Formula(template) if template.role == role)
                && self.tabled(group).is_none()
        })
    }

    /// Records a formula's row as nodes and checks.
    fn write_out(&self, graph: &mut Graph, group: &Group, row: u32) -> Real {
        let Kind::Formula(template) = &group.kind else { unreachable!("only formulas have rows") };
        let mut operands = group.rows.get(row).map(|x| self.renamed(x));
        let mut values: Vec<Real> = Vec::with_capacity(template.parts.len());
        for &part in &template.parts {
            values.push(match part {
                Part::Stored | Part::Constant => operands.next().unwrap_or(Real::NAN),
                Part::Apply(op, a, b) => {
                    let second = if op.is_binary() { values[b as usize] } else { Real::ZERO };
                    graph.operation(op, values[a as usize], second)
                }
                Part::Require(part, lower, upper) => {
                    let (lower, upper) = (lower.current(), upper.current());
                    let kind = match self.has_assumptions {
                        true => CheckKind::Assumption,
                        false => CheckKind::Requirement,
                    };
                    let checked = values[part as usize].node();
                    graph.checks.all.extend(checked.map(|node| Check { node, lower, upper, kind }));
                    Real::ZERO
                }
            });
        }
        values[template.result as usize]
    }
}

fn save(graph: &Graph, node: u32) -> Saved {
    match graph.nodes[node as usize] {
        Node::Operation(op, a, b) => Saved::Operation(op, a, b),
        Node::Linear { terms, weights } => Saved::Linear {
            terms: graph.lists[terms].to_vec(),
            weights: weights.map(|weights| graph.lists[weights].to_vec()),
        },
        Node::Output { call } => {
            Saved::Call { call, inputs: graph.lists[graph.calls[call as usize].inputs].to_vec() }
        }
        Node::Input | Node::Row { .. } | Node::Total => unreachable!("a piece holds none of these"),
    }
}
