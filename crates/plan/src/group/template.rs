//! Gathering formulas of one shape into the rows of a template.

use rustc_hash::FxHashMap;
use stan_autodiff::{Graph, ListId, Node, Op, Real};

use super::cut::{DENSE_ROWS, Facts, cut, is_fusable, list_rows};
use super::{Group, Kind, Part, Role, Template};
use crate::simplify::{Objective, Requirements};

#[derive(PartialEq, Eq, Hash)]
enum Opaque {
    Dense(ListId),
    Sparse,
    Call,
}

struct Collector<'a> {
    graph: &'a Graph,
    requirements: &'a Requirements,
    facts: &'a [Facts],
    groups: Vec<Group>,
    by_template: FxHashMap<Template, usize>,
    opaque: FxHashMap<Opaque, usize>,
    /// The row being described, and the parts that its nodes became.
    template: Template,
    operands: Vec<Real>,
    seen: Vec<(u32, u32)>,
}

pub(crate) fn groups(
    graph: &Graph,
    objective: &Objective,
    requirements: &Requirements,
    outputs: &[Real],
) -> Vec<Group> {
    let list_rows = list_rows(graph);
    let facts = cut(graph, &list_rows, objective, requirements, outputs);
    let mut collector = Collector {
        graph,
        requirements,
        facts: &facts,
        groups: Vec::new(),
        by_template: FxHashMap::default(),
        opaque: FxHashMap::default(),
        template: Template::default(),
        operands: Vec::new(),
        seen: Vec::new(),
    };
    let mut terms = objective.terms.iter().peekable();
    for (node, facts) in (0..).zip(&facts).filter(|(_, facts)| facts.is_live && facts.is_root) {
        let weight = terms.next_if(|&&(term, _)| term == node).map(|&(_, weight)| weight);
        let definition = graph.nodes[node as usize];
        if is_fusable(graph, &list_rows, definition) {
            collector.template.result = collector.describe(node);
            if !facts.is_used {
                collector.add_formula(node, weight.map_or(Role::Check, |_| Role::Term), weight);
                continue;
            }
            collector.add_formula(
                node,
                Role::Value { differentiated: facts.is_differentiated },
                None,
            );
        } else {
            match definition {
                Node::Linear { terms, weights: Some(_) }
                    if list_rows[terms.0 as usize] >= DENSE_ROWS =>
                {
                    collector.add_opaque(node, Opaque::Dense(terms));
                }
                Node::Linear { .. } => collector.add_opaque(node, Opaque::Sparse),
                Node::Output { call } if graph.calls[call as usize].first_output == node => {
                    collector.add_opaque(node, Opaque::Call)
                }
                _ => {}
            }
            if facts.is_checked {
                collector.template.result = collector.operand(Real::from_node(node));
                collector.require(node, collector.template.result);
                collector.add_formula(node, Role::Check, None);
            }
        }
        if weight.is_some() {
            collector.template.result = collector.operand(Real::from_node(node));
            collector.add_formula(node, Role::Term, weight);
        }
    }
    collector.groups
}

impl Collector<'_> {
    fn push(&mut self, part: Part) -> u32 {
        self.template.parts.push(part);
        self.template.parts.len() as u32 - 1
    }

    fn operand(&mut self, x: Real) -> u32 {
        let Some(node) = x.node().filter(|&node| !self.facts[node as usize].is_root) else {
            self.operands.push(x);
            return self.push(if x.is_constant() { Part::Constant } else { Part::Stored });
        };
        self.seen.iter().find(|&&(seen, _)| seen == node).map(|&(_, part)| part).unwrap_or_else(
            || {
                let part = self.describe(node);
                self.seen.push((node, part));
                part
            },
        )
    }

    fn describe(&mut self, node: u32) -> u32 {
        let graph = self.graph;
        self.template.is_masked |= self.facts[node as usize].is_masked;
        let part = match graph.nodes[node as usize] {
            Node::Operation(op, a, b) => {
                let first = self.operand(a);
                let second = if op.is_binary() { self.operand(b) } else { first };
                self.push(Part::Apply(op, first, second))
            }
            Node::Linear { terms, weights } => {
                let mut sum = None;
                for (position, &term) in graph.lists[terms].iter().enumerate() {
                    let mut part = self.operand(term);
                    if let Some(weights) = weights {
                        let weight = self.operand(graph.lists[weights][position]);
                        part = self.push(Part::Apply(Op::Mul, weight, part));
                    }
                    sum = Some(sum.map_or(part, |sum| self.push(Part::Apply(Op::Add, sum, part))));
                }
                sum.unwrap_or_else(|| self.operand(Real::ZERO))
            }
            Node::Input | Node::Output { .. } => {
                unreachable!("inputs and calls' results are stored")
            }
        };
        if self.facts[node as usize].is_checked {
            self.require(node, part);
        }
        part
    }

    fn require(&mut self, node: u32, part: u32) {
        let bounds = &self.requirements.bounds;
        let (_, lower, upper) = bounds[bounds.partition_point(|&(earlier, ..)| earlier < node)];
        self.push(Part::Require(part, lower.into(), upper.into()));
    }

    fn new_group(&mut self, kind: Kind) -> usize {
        self.groups.push(Group {
            kind,
            nodes: Vec::new(),
            operands: Vec::new(),
            weights: Vec::new(),
        });
        self.groups.len() - 1
    }

    fn add_formula(&mut self, node: u32, role: Role, weight: Option<f64>) {
        self.template.role = role;
        let index = self.by_template.get(&self.template).copied().unwrap_or_else(|| {
            self.by_template.insert(self.template.clone(), self.groups.len());
            self.new_group(Kind::Formula(self.template.clone()))
        });
        let group = &mut self.groups[index];
        group.nodes.push(node);
        group.operands.append(&mut self.operands);
        group.weights.extend(weight);
        self.template.parts.clear();
        self.template.is_masked = false;
        self.seen.clear();
    }

    fn add_opaque(&mut self, node: u32, key: Opaque) {
        let index = self.opaque.get(&key).copied().unwrap_or_else(|| {
            let index = self.new_group(match key {
                Opaque::Dense(terms) => Kind::Dense(terms),
                Opaque::Sparse => Kind::Sparse,
                Opaque::Call => Kind::Call,
            });
            self.opaque.insert(key, index);
            index
        });
        self.groups[index].nodes.push(node);
    }
}
