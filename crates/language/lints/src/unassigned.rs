//! A value that is read, or saved with the draws, before anything was assigned to it.

use rustc_hash::FxHashSet;
use stan_diagnostics::{Code, Diagnostic, Group};
use stan_program::{
    BinaryOp, BlockKind, Expr, ExprKind, Index, Origin, Stmt, StmtKind, VariableId,
};
use stan_signatures::{Trait, asks_for_sizes, call_with};

use crate::context::Facts;
use crate::patterns::is_opaque_call;

pub static UNASSIGNED: Code = Code {
    name: "unassigned",
    group: Group::Lint,
    summary: "A variable is used before it has a value.",
    explanation: "A new real is NaN, not 0, and so is everything computed from it. Statements run from top to bottom,
unlike those of BUGS, and `~` assigns nothing. Give the variable a value first:

```stan
real total = 0;
for (n in 1:N) total += y[n];
```",
};

pub fn check(facts: &Facts, findings: &mut Vec<Diagnostic>) {
    let unassigned = vec![false; facts.program.variables.len()];
    let mut walker = Walker { facts, unassigned, remaining: 0, loops: Vec::new(), findings };
    let functions = facts.program.functions.iter().flat_map(|function| &function.body);
    let blocks = facts
        .program
        .blocks
        .iter()
        .filter(|block| !matches!(block.kind, BlockKind::Data | BlockKind::Parameters));
    functions.chain(blocks.flat_map(|block| &block.body)).for_each(|stmt| walker.statement(stmt));

    let unassigned = walker.unassigned;
    for id in facts.variables().filter(|id| unassigned[id.0 as usize]) {
        let variable = &facts.program[id];
        if let Origin::Block(BlockKind::TransformedParameters | BlockKind::GeneratedQuantities) =
            variable.origin
        {
            let message =
                format!("`{}` is saved with the draws, but is never given a value", variable.name);
            findings.push(
                Diagnostic::warning(&UNASSIGNED, variable.span, message)
                    .with_help("assign it, or remove it"),
            );
        }
    }
}

struct Walker<'f, 'a> {
    facts: &'f Facts<'a>,
    /// By variable, whether no statement so far can have assigned it.
    unassigned: Vec<bool>,
    /// How many of those there are.
    remaining: usize,
    loops: Vec<Loop>,
    findings: &'f mut Vec<Diagnostic>,
}

struct Loop {
    /// The outer variables that an earlier pass may have started.
    carried: FxHashSet<VariableId>,
    /// Whether the first pass certainly comes to the statement being looked at.
    is_certain: bool,
}

impl Walker<'_, '_> {
    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Print(_) | StmtKind::Reject(_) | StmtKind::FatalError(_) => {}
            StmtKind::Assign { place, operator, value } => {
                self.check(value);
                match (operator, &place.kind) {
                    (Some(_), _) => self.check(place),
                    (None, ExprKind::Index(_, indices)) => {
                        indices
                            .iter()
                            .flat_map(Index::expressions)
                            .for_each(|index| self.check(index));
                    }
                    (None, _) => {}
                }
                place.for_each_written(&mut |variable| self.mark(variable, false));
            }
            _ => stmt.for_each_expression(&mut |expr| self.check(expr)),
        }
        match &stmt.kind {
            StmtKind::Declare(declaration)
                if declaration.initial.is_none() && !self.facts.is_empty(declaration.variable) =>
            {
                self.mark(declaration.variable, true);
            }
            StmtKind::If { then, otherwise, .. } => {
                self.uncertainly(|walker| {
                    std::iter::once(then).chain(otherwise).for_each(|arm| walker.statement(arm))
                });
            }
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::ForEach { body, .. } => {
                let (mut carried, mut is_certain) = (FxHashSet::default(), true);
                body.walk(&mut |inner| match &inner.kind {
                    StmtKind::Assign { place, operator: None, .. } => {
                        place.for_each_written(&mut |variable| {
                            carried.extend(self.unassigned[variable.0 as usize].then_some(variable))
                        })
                    }
                    StmtKind::Continue => is_certain = false,
                    _ => {}
                });
                self.uncertainly(|walker| {
                    walker.loops.push(Loop { carried, is_certain });
                    walker.statement(body);
                    walker.loops.pop();
                });
            }
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => {
                body.iter().for_each(|inner| self.statement(inner));
            }
            _ => {}
        }
    }

    /// Walks statements that the first pass of the loops around them may skip.
    fn uncertainly(&mut self, walk: impl FnOnce(&mut Self)) {
        let before =
            self.loops.last_mut().map(|last| std::mem::replace(&mut last.is_certain, false));
        walk(self);
        if let (Some(last), Some(before)) = (self.loops.last_mut(), before) {
            last.is_certain = before;
        }
    }

    fn mark(&mut self, variable: VariableId, is_unassigned: bool) {
        let was = std::mem::replace(&mut self.unassigned[variable.0 as usize], is_unassigned);
        self.remaining = self.remaining + usize::from(is_unassigned) - usize::from(was);
    }

    /// Few expressions name an unassigned variable, and that is quick to rule out.
    fn check(&mut self, expr: &Expr) {
        if self.remaining > 0 && self.names_unassigned(expr) {
            self.read(expr, true);
        }
    }

    fn names_unassigned(&self, expr: &Expr) -> bool {
        let mut found = false;
        expr.walk(&mut |part| {
            found |= matches!(part.kind, ExprKind::Variable(id) if self.unassigned[id.0 as usize]);
        });
        found
    }

    fn read(&mut self, expr: &Expr, is_certain: bool) {
        match &expr.kind {
            ExprKind::Variable(variable) if self.unassigned[variable.0 as usize] => {
                let may_be_started = |each: &Loop| {
                    each.carried.contains(variable) && !(each.is_certain && is_certain)
                };
                if !self.loops.iter().any(may_be_started) {
                    self.report(*variable, expr);
                }
            }
            _ if asks_for_sizes(expr) => {}
            ExprKind::Call(_, arguments) if is_opaque_call(expr) => {
                arguments
                    .iter()
                    .filter(|each| each.ty.is_scalar())
                    .for_each(|each| self.read(each, is_certain));
            }
            // A slice may be empty.
            ExprKind::Index(_, indices)
                if indices.iter().any(|index| !matches!(index, Index::Single(_))) =>
            {
                expr.for_each_child(&mut |child| self.read(child, false));
            }
            ExprKind::Conditional(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                expr.for_each_child(&mut |child| self.read(child, false));
            }
            _ => {
                let is_slice = call_with(Trait::Slices, expr).is_some();
                expr.for_each_child(&mut |child| self.read(child, is_certain && !is_slice));
            }
        }
    }

    fn report(&mut self, variable: VariableId, read: &Expr) {
        self.mark(variable, false);
        let name = self.facts.name(variable);
        let help = match self.facts[variable].assignments.iter().any(|each| each.is_indirect) {
            true => "give it a starting value where it is declared",
            false => {
                "assign it before this line; an unknown to be estimated belongs in `parameters`"
            }
        };
        self.findings.push(
            Diagnostic::warning(
                &UNASSIGNED,
                read.span,
                format!("`{name}` is used before it has a value"),
            )
            .with_related(self.facts.program[variable].span, "declared here without one")
            .with_help(help),
        );
    }
}
