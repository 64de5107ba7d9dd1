//! Everything in a list of statements that depends on some variables.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_diagnostics::Span;
use stan_program::{Expr, Stmt, StmtKind, VariableId};

use crate::edges::{Edges, Node};
use crate::statements::{
    Variables, bodies, declared_by, expressions, for_each_access, is_loop, jump_out, mentions,
    written_by,
};

/// A rewrite must not miss a dependence, so here sizes count, and so does each argument of a call.
pub struct Dependents {
    /// The sources, and every variable whose value follows from one.
    pub variables: Variables,
    /// The simple statements that run, or not, according to a source.
    governed: FxHashSet<Span>,
}

impl Dependents {
    pub fn of(body: &[Stmt], sources: &Variables) -> Self {
        let mut graph =
            Graph { edges: Edges::new(0), nodes: FxHashMap::default(), simple: Vec::new() };
        let starts = sources.iter().map(|&source| graph.node(source)).collect();
        graph.add(body, None, None);
        let reached = graph.edges.downstream(starts, |_| true);
        let variables = graph.nodes.iter().filter(|(_, node)| reached[**node as usize]);
        let governed = graph.simple.iter().filter(|(_, outer)| reached[*outer as usize]);
        Dependents {
            variables: variables.map(|(variable, _)| *variable).collect(),
            governed: governed.map(|(span, _)| *span).collect(),
        }
    }

    pub fn affects(&self, expr: &Expr) -> bool {
        mentions(expr, &self.variables)
    }

    /// Whether a source enters the statement itself, or decides where its loop jumps.
    pub fn steers(&self, stmt: &Stmt) -> bool {
        expressions(stmt).into_iter().any(|expr| self.affects(expr))
            || written_by(stmt).iter().any(|variable| self.variables.contains(variable))
            || is_loop(stmt) && self.decides_jump(bodies(stmt)[0])
    }

    fn decides_jump(&self, body: &[Stmt]) -> bool {
        body.iter().filter(|stmt| !is_loop(stmt)).any(|stmt| {
            let is_steered = self.steers(stmt);
            bodies(stmt).into_iter().any(|inner| {
                if is_steered { jump_out(inner).is_some() } else { self.decides_jump(inner) }
            })
        })
    }

    /// Whether a simple statement uses a source, or runs according to one.
    pub fn involves(&self, stmt: &Stmt) -> bool {
        self.steers(stmt) || self.governed.contains(&stmt.span)
    }
}

/// A node for each variable and each statement.
struct Graph {
    edges: Edges,
    nodes: FxHashMap<VariableId, Node>,
    /// Each simple statement that lies in another, with the node of that one.
    simple: Vec<(Span, Node)>,
}

impl Graph {
    fn node(&mut self, variable: VariableId) -> Node {
        *self.nodes.entry(variable).or_insert_with(|| self.edges.add_node())
    }

    fn add(&mut self, body: &[Stmt], outer: Option<Node>, innermost_loop: Option<Node>) {
        for stmt in body {
            let own = self.edges.add_node();
            outer.into_iter().for_each(|outer| self.edges.add(outer, own));
            stmt.for_each_expression(&mut |expr| {
                for_each_access(expr, &mut |_, read, _| {
                    let read = self.node(read);
                    self.edges.add(read, own);
                })
            });
            for written in written_by(stmt).into_iter().chain(declared_by(stmt)) {
                let written = self.node(written);
                self.edges.add(own, written);
            }
            if let (StmtKind::Break | StmtKind::Continue, Some(left)) = (&stmt.kind, innermost_loop)
            {
                self.edges.add(own, left);
            }
            let inner = bodies(stmt);
            self.simple.extend(outer.filter(|_| inner.is_empty()).map(|outer| (stmt.span, outer)));
            let innermost_loop = if is_loop(stmt) { Some(own) } else { innermost_loop };
            inner.into_iter().for_each(|list| self.add(list, Some(own), innermost_loop));
        }
    }
}
