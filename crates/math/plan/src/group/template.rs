//! Gathering formulas of one shape into the rows of a template.

use rustc_hash::FxHashMap;
use stan_autodiff::{Graph, Identity, ListId, Node, Op, Part, Real, Role, Rows, Table, Template};

use super::cut::cut;
use super::live::{DENSE_ROWS, Facts, find_live, is_fusable, list_rows};
use super::{Group, Kind, Scope};

/// A formula takes in the linear rows that it reads until it has this many parts.
const MOST_PARTS: usize = 200;

#[derive(PartialEq, Eq, Hash)]
enum Opaque {
    Dense(ListId),
    Sparse,
    Call,
    /// By the first such call, and the area of its matrix.
    Columns(u32, usize),
}

#[derive(Default)]
pub(crate) struct Groups {
    pub all: Vec<Group>,
    by_template: FxHashMap<Template, usize>,
    /// The group that was looked up last, and for each the one that followed it. A loop's formulas
    /// come in turn, so this spares most of the hashing.
    latest: usize,
    successors: Vec<usize>,
    /// The groups that are not formulas, by their kind and whether they are exact sums.
    opaque: FxHashMap<(Opaque, bool), usize>,
    /// The groups of tables' rows, by the table and whether the row is differentiated, masked and
    /// exact.
    by_table: FxHashMap<(u32, [bool; 3]), usize>,
}

impl Groups {
    fn push(&mut self, kind: Kind) -> usize {
        self.all.push(Group::of(kind));
        self.successors.push(self.all.len() - 1);
        self.all.len() - 1
    }

    fn of_template(&mut self, template: &Template) -> usize {
        let guess = self.successors.get(self.latest).copied();
        let is_right =
            |&index: &usize| matches!(&self.all[index].kind, Kind::Formula(own) if own == template);
        let known = guess.filter(is_right).or_else(|| self.by_template.get(template).copied());
        let index = known.unwrap_or_else(|| {
            self.by_template.insert(template.clone(), self.all.len());
            self.push(Kind::Formula(template.clone()))
        });
        self.successors[std::mem::replace(&mut self.latest, index)] = index;
        index
    }

    fn add_opaque(&mut self, node: u32, definition: Node, kind: Opaque, is_exact: bool) {
        let key = (kind, is_exact);
        let index = self.opaque.get(&key).copied().unwrap_or_else(|| {
            let index = self.push(match key.0 {
                Opaque::Dense(terms) => Kind::Dense(terms),
                Opaque::Sparse => Kind::Sparse,
                Opaque::Call => Kind::Call,
                Opaque::Columns(_, area) => Kind::Columns(area),
            });
            self.all[index].has_exact_sums = is_exact;
            self.opaque.insert(key, index);
            index
        });
        self.all[index].nodes.push(node);
        self.all[index].definitions.push(definition);
    }

    fn add_row_of_table(
        &mut self,
        node: u32,
        facts: Facts,
        tables: &[Table],
        index: u32,
        row: u32,
    ) {
        let table = &tables[index as usize];
        let key = (index, [facts.is_differentiated, facts.is_masked, facts.is_exact]);
        let group = self.by_table.get(&key).copied().unwrap_or_else(|| {
            let group = self.of_template(&Template {
                role: Role::Value { differentiated: facts.is_differentiated },
                is_masked: table.template.is_masked || facts.is_masked,
                is_exact: facts.is_exact,
                ..table.template.clone()
            });
            self.by_table.insert(key, group);
            group
        });
        self.all[group].nodes.push(node);
        self.all[group].rows.push(table.rows.get(row), 0.0);
    }

    /// Adds the tables whose rows are not nodes. `terms` holds the weights of their totals.
    pub fn add_terms_and_checks(&mut self, tables: Vec<Table>, terms: &[(u32, f64)]) {
        // The tables' rows go first, as in the trace, so that they read stored values in order.
        let mut later_rows: FxHashMap<usize, Rows> = FxHashMap::default();
        for Table { template, rows, total, .. } in tables {
            if !matches!(template.role, Role::Value { .. }) {
                let weight = |total| terms[terms.partition_point(|term| term.0 < total)].1;
                let index = self.of_template(&template);
                let all_rows = &mut self.all[index].rows;
                later_rows.entry(index).or_insert_with(|| std::mem::take(all_rows));
                all_rows.append(&rows, total.map_or(0.0, weight));
            }
        }
        later_rows.into_iter().for_each(|(index, rows)| self.all[index].rows.append(&rows, 1.0));
    }
}

/// The first call of each columnwise kernel on each matrix.
#[derive(Default)]
struct Matrices<'a>(FxHashMap<(Identity, &'a [Real]), u32>);

impl<'a> Matrices<'a> {
    fn kind_of_call(&mut self, graph: &'a Graph, index: u32) -> Option<Opaque> {
        let call = &graph.calls[index as usize];
        let (identity, area) = call.kernel.columnwise()?;
        let first = self.0.entry((identity, &graph.lists[call.inputs][..area])).or_insert(index);
        Some(Opaque::Columns(*first, area))
    }
}

struct Collector<'a> {
    scope: &'a Scope<'a>,
    facts: &'a [Facts],
    groups: Groups,
    /// The row being described, and the parts that its nodes became.
    template: Template,
    operands: Vec<Real>,
    seen: Vec<(u32, u32)>,
}

/// `None` where a [`Node::Total`] is anything but a term.
pub(crate) fn groups(scope: &Scope<'_>) -> Option<Groups> {
    let (graph, list_rows) = (scope.graph, list_rows(scope));
    let mut facts = find_live(scope, &list_rows);
    cut(scope, &list_rows, &mut facts);
    let mut collector = Collector {
        scope,
        facts: &facts,
        groups: Groups::default(),
        template: Template::default(),
        operands: Vec::new(),
        seen: Vec::new(),
    };
    for &(node, ..) in scope.bounds.iter().take_while(|bound| bound.0 < scope.nodes.start) {
        collector.add_check(node);
    }
    let (mut terms, mut matrices) = (scope.terms.iter().peekable(), Matrices::default());
    for (node, &facts) in scope.nodes.clone().zip(&facts) {
        let weight = terms.next_if(|&&(term, _)| term == node).map(|&(_, weight)| weight);
        let definition = graph.nodes[node as usize];
        if matches!(definition, Node::Total) {
            weight.filter(|_| !facts.is_used && !facts.is_checked)?;
            continue;
        }
        if !(facts.is_live && facts.is_root) {
            continue;
        }
        if is_fusable(graph, &list_rows, definition) {
            collector.template.result = collector.describe(node, facts);
            collector.template.is_exact = facts.is_exact;
            if !facts.is_used {
                collector.add_formula(node, weight.map_or(Role::Check, |_| Role::Term), weight);
                continue;
            }
            let role = Role::Value { differentiated: facts.is_differentiated };
            collector.add_formula(node, role, None);
        } else {
            let groups = &mut collector.groups;
            match definition {
                Node::Linear { terms, weights: Some(_) }
                    if list_rows[terms.0 as usize] >= DENSE_ROWS =>
                {
                    groups.add_opaque(node, definition, Opaque::Dense(terms), facts.is_exact);
                }
                Node::Linear { .. } => {
                    groups.add_opaque(node, definition, Opaque::Sparse, facts.is_exact)
                }
                Node::Output { call } if graph.calls[call as usize].first_output == node => {
                    let kind = matrices.kind_of_call(graph, call).filter(|_| !facts.is_exact);
                    groups.add_opaque(node, definition, kind.unwrap_or(Opaque::Call), false)
                }
                Node::Row { table, row } => {
                    groups.add_row_of_table(node, facts, &graph.tables, table, row)
                }
                _ => {}
            }
            if facts.is_checked {
                collector.add_check(node);
            }
        }
        if weight.is_some() {
            collector.template.result = collector.operand(Real::from_node(node));
            collector.add_formula(node, Role::Term, weight);
        }
    }
    Some(collector.groups)
}

impl Collector<'_> {
    fn push(&mut self, part: Part) -> u32 {
        self.template.parts.push(part);
        self.template.parts.len() as u32 - 1
    }

    fn leaf(&mut self, x: Real) -> u32 {
        self.operands.push(x);
        self.push(if x.is_constant() { Part::Constant } else { Part::Stored })
    }

    fn operand(&mut self, x: Real) -> u32 {
        let Some(node) = x.node() else { return self.leaf(x) };
        let facts = self.scope.position(node).map(|position| self.facts[position]);
        if facts.is_some_and(|facts| facts.is_root) {
            return self.leaf(x);
        }
        if let Some(&(_, part)) = self.seen.iter().find(|&&(seen, _)| seen == node) {
            return part;
        }
        let graph = self.scope.graph;
        let part = match (facts, graph.nodes[node as usize]) {
            (Some(facts), _) => self.describe(node, facts),
            // A linear predictor from an earlier loop is quicker to compute again than to store.
            (None, Node::Row { table, row }) if self.can_take_in(&graph.tables[table as usize]) => {
                self.take_in(&graph.tables[table as usize], row)
            }
            _ => return self.leaf(x),
        };
        self.seen.push((node, part));
        part
    }

    fn can_take_in(&self, table: &Table) -> bool {
        table.is_linear && self.template.parts.len() + table.template.parts.len() <= MOST_PARTS
    }

    fn take_in(&mut self, table: &Table, row: u32) -> u32 {
        let offset = self.template.parts.len() as u32;
        self.template.parts.extend(table.template.parts.iter().map(|&part| match part {
            Part::Apply(op, a, b) => Part::Apply(op, offset + a, offset + b),
            operand => operand,
        }));
        self.operands.extend(table.rows.get(row));
        offset + table.template.result
    }

    fn describe(&mut self, node: u32, facts: Facts) -> u32 {
        let graph = self.scope.graph;
        self.template.is_masked |= facts.is_masked;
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
            _ => unreachable!("what cannot stand inside a formula is stored"),
        };
        if facts.is_checked {
            self.require(node, part);
        }
        part
    }

    fn require(&mut self, node: u32, part: u32) {
        let bounds = self.scope.bounds;
        let (_, lower, upper) = bounds[bounds.partition_point(|&(earlier, ..)| earlier < node)];
        self.push(Part::Require(part, lower.into(), upper.into()));
    }

    /// For a node that is not computed by a formula of the stretch.
    fn add_check(&mut self, node: u32) {
        self.template.result = self.operand(Real::from_node(node));
        self.require(node, self.template.result);
        self.add_formula(node, Role::Check, None);
    }

    fn add_formula(&mut self, node: u32, role: Role, weight: Option<f64>) {
        self.template.role = role;
        let index = self.groups.of_template(&self.template);
        let group = &mut self.groups.all[index];
        if group.stores() {
            group.nodes.push(node);
        }
        group.rows.push(self.operands.drain(..), weight.unwrap_or(0.0));
        self.template.parts.clear();
        (self.template.is_masked, self.template.is_exact) = (false, false);
        self.seen.clear();
    }
}
