//! Which nodes of a stretch are needed, and for what.

use stan_autodiff::{Graph, Node, Op, Part, Real, Role, Table};

use super::Scope;

/// A sum of up to this many terms is written out in its formula.
const SHORT_SUM: usize = 16;
/// From this many rows over one list of values, inner products become a dense product.
pub(super) const DENSE_ROWS: u32 = 8;

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub is_live: bool,
    pub is_differentiated: bool,
    pub is_checked: bool,
    /// Whether a branch may discard it.
    pub is_masked: bool,
    /// Whether it feeds an output or a decision, and so must be computed as written.
    pub is_exact: bool,
    /// Whether anything reads it, apart from the sum of terms.
    pub is_used: bool,
    /// Whether it is the result of a row of its own.
    pub is_root: bool,
}

impl Facts {
    /// Notes that a node which reads this one needs this of it.
    #[inline]
    fn serve(&mut self, need: Facts) {
        (self.is_live, self.is_used) = (true, true);
        self.is_differentiated |= need.is_differentiated;
        self.is_masked |= need.is_masked;
        self.is_exact |= need.is_exact;
        self.is_root |= need.is_root;
    }
}

/// How many inner products each list of values enters.
pub(super) fn list_rows(scope: &Scope<'_>) -> Vec<u32> {
    let mut rows = vec![0; scope.graph.lists.count()];
    for node in scope.nodes.clone() {
        if let Node::Linear { terms, weights: Some(_) } = scope.graph.nodes[node as usize] {
            rows[terms.0 as usize] += 1;
        }
    }
    rows
}

/// Whether a node can stand inside a formula.
#[inline]
pub(super) fn is_fusable(graph: &Graph, list_rows: &[u32], node: Node) -> bool {
    match node {
        Node::Operation(..) => true,
        Node::Linear { terms, weights } => {
            graph.lists[terms].len() <= SHORT_SUM
                && (weights.is_none() || list_rows[terms.0 as usize] < DENSE_ROWS)
        }
        Node::Input | Node::Output { .. } | Node::Row { .. } | Node::Total => false,
    }
}

impl Scope<'_> {
    #[inline]
    pub(super) fn node_at(&self, position: usize) -> Node {
        self.graph.nodes[self.nodes.start as usize + position]
    }

    /// Visits the positions of those operands that lie in the stretch.
    #[inline]
    pub(super) fn for_each_operand(&self, position: usize, mut visit: impl FnMut(usize)) {
        let graph = self.graph;
        let mut visit = |x: Real| {
            if let Some(operand) = x.node().and_then(|node| self.position(node)) {
                visit(operand);
            }
        };
        match self.node_at(position) {
            Node::Input | Node::Total => {}
            Node::Operation(_, a, b) => [a, b].into_iter().for_each(visit),
            Node::Linear { terms, .. } => graph.lists[terms].iter().copied().for_each(visit),
            Node::Row { table, row } => graph.tables[table as usize].rows.get(row).for_each(visit),
            Node::Output { call } => match &graph.calls[call as usize] {
                call if self.position(call.first_output) == Some(position) => {
                    graph.lists[call.inputs].iter().copied().for_each(visit)
                }
                call => visit(Real::from_node(call.first_output)),
            },
        }
    }

    /// The tables that the stretch takes over: all of them, unless it is only a piece.
    fn tables(&self) -> &[Table] {
        if self.is_piece { &[] } else { &self.graph.tables }
    }
}

/// The facts of each node of the stretch. Roots are only those that must be stored.
pub(super) fn find_live(scope: &Scope<'_>, list_rows: &[u32]) -> Vec<Facts> {
    let has =
        |table: &Table, is_sought: fn(&Part) -> bool| table.template.parts.iter().any(is_sought);
    let masks = |table| has(table, |part| matches!(part, Part::Apply(op, ..) if op.is_mask()));
    let checks = |table| has(table, |part| matches!(part, Part::Require(..)));
    let (tables_mask, tables_check): (Vec<bool>, Vec<bool>) =
        scope.tables().iter().map(|table| (masks(table), checks(table))).unzip();

    let mut facts = wanted(scope, &tables_mask);
    for position in (0..facts.len()).rev() {
        let (node, user) = (scope.node_at(position), &mut facts[position]);
        let masks = match node {
            // It is stored, so that the formulas which use it need not be exact.
            Node::Operation(Op::Exact, ..) if user.is_live => {
                (user.is_exact, user.is_root) = (true, true);
                false
            }
            Node::Operation(op, ..) => op.is_mask(),
            Node::Row { table, .. } => {
                user.is_live |= tables_check[table as usize];
                user.is_exact |= scope.graph.tables[table as usize].template.is_exact;
                tables_mask[table as usize]
            }
            _ => false,
        };
        if user.is_live {
            user.is_exact |= scope.graph.is_exact;
            let need = Facts {
                is_masked: user.is_differentiated && (user.is_masked || masks),
                is_root: !is_fusable(scope.graph, list_rows, node),
                ..*user
            };
            user.is_root |= need.is_root;
            scope.for_each_operand(position, |operand| facts[operand].serve(need));
        }
    }
    facts
}

/// What is asked of the nodes from outside the stretch.
fn wanted(scope: &Scope<'_>, tables_mask: &[bool]) -> Vec<Facts> {
    let mut facts = vec![Facts::default(); scope.nodes.len()];
    let stored = Facts { is_root: true, ..Facts::default() };
    for term in scope.terms.iter().filter_map(|&(node, _)| scope.position(node)) {
        facts[term] = Facts { is_live: true, is_differentiated: true, ..stored };
    }
    for checked in scope.bounds.iter().filter_map(|&(node, ..)| scope.position(node)) {
        (facts[checked].is_live, facts[checked].is_checked) = (true, true);
    }
    let mut serve = |node: u32, need: Facts| {
        scope.position(node).into_iter().for_each(|position| facts[position].serve(need))
    };
    for node in scope.outputs.iter().filter_map(|output| output.node()) {
        serve(node, Facts { is_differentiated: scope.is_piece, ..stored });
    }
    let calls = scope.graph.calls.iter().rev();
    for call in calls.take_while(|call| call.first_output >= scope.nodes.start) {
        if call.is_wanted && call.outputs > 0 {
            serve(call.first_output, stored);
        }
    }
    for (table, &masks) in scope.tables().iter().zip(tables_mask) {
        let is_differentiated = match table.template.role {
            Role::Value { .. } => continue,
            role => role == Role::Term,
        };
        let need = Facts {
            is_differentiated,
            is_masked: is_differentiated && masks,
            is_exact: table.template.is_exact,
            ..stored
        };
        table
            .rows
            .columns
            .iter()
            .flat_map(|column| column.nodes())
            .for_each(|node| serve(node, need));
    }
    facts
}
