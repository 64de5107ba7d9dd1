//! The model's loops and branches with nothing left in them but a list of the elements that each
//! term uses. They need only the data, and so run once. Where that cannot tell whether an element
//! is used, it is listed.

use stan_dataflow::Dependents;
use stan_diagnostics::Span;
use stan_program::{BinaryOp, BlockKind, Expr, ExprKind, Index, Stmt, StmtKind, Type, VariableId};

use super::Network;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::marginal::extents::Extents;
use crate::marginal::regions::Regions;
use crate::slice::slice;
use crate::tree::*;

pub struct Scopes {
    /// Statements that count the terms, and statements that fill in a row for each.
    pub counting: Vec<Stmt>,
    pub listing: Vec<Stmt>,
    /// The statements of the model, which the rows number from 1.
    pub origins: Vec<Span>,
}

impl Network {
    pub(super) fn scopes(
        &self,
        draft: &mut Draft,
        regions: &Regions,
        body: &[Stmt],
    ) -> Result<Scopes, Refusal> {
        let blocks = [BlockKind::Parameters, BlockKind::TransformedParameters];
        let declared = blocks.into_iter().flat_map(|block| draft.program.declarations(block));
        let parameters: Variables = declared.map(|declaration| declaration.variable).collect();
        let (varying, mut origins) = (Dependents::of(body, &parameters), Vec::new());
        let all = regions.change(draft, body.to_vec(), &mut |draft, region, footprint| {
            let span = footprint.span;
            if !self.holds(&footprint) {
                return Ok(Vec::new());
            }
            origins.push(span);
            let blank = self.call("table", vec![integer(origins.len() as i32)]);
            let row = draft.element(&draft.read(self.scopes), &counter(self.term));
            let (extents, unknown) = (&regions.extents, varying.variables.clone());
            let mut lister = Lister { draft, network: self, extents, varying: &varying, unknown };
            let start = vec![self.next_term(span), assign(row, None, blank, span)];
            Ok([start, lister.statements(&region)].concat())
        })?;
        let setting = |variable: VariableId| {
            slice(&all, &Variables::new(), &|stmt| written_by(stmt).contains(&variable))
        };
        let (counting, mut steered) = (setting(self.term), None);
        for stmt in &counting {
            for_each_part(stmt, &mut |_, part| {
                if matches!(part.kind, ExprKind::Variable(id) if parameters.contains(&id)) {
                    steered.get_or_insert(part.span);
                }
            });
        }
        if let Some(span) = steered {
            let reason = "this parameter decides which statements link the integers, and the order of the sum must follow from the data";
            return Err(refusal(span, reason, "make the choice inside each term, with `? :`"));
        }
        Ok(Scopes { counting, listing: setting(self.scopes), origins })
    }
}

struct Lister<'a> {
    draft: &'a Draft<'a>,
    network: &'a Network,
    extents: &'a Extents,
    /// On any parameter.
    varying: &'a Dependents,
    /// The variables that have no value in the list's statements.
    unknown: Variables,
}

impl Lister<'_> {
    fn is_known(&self, expr: &Expr) -> bool {
        !mentions(expr, &self.unknown)
    }

    fn statements(&mut self, body: &[Stmt]) -> Vec<Stmt> {
        let mut list = Vec::new();
        for stmt in body {
            expressions(stmt).into_iter().for_each(|expr| self.note(expr, stmt.span, &mut list));
            let has_known_head = expressions(stmt).into_iter().all(|expr| self.is_known(expr));
            let is_kept = match &stmt.kind {
                StmtKind::For { variable, .. } if has_known_head => {
                    self.unknown.remove(variable);
                    true
                }
                StmtKind::While { .. } | StmtKind::ForEach { .. } => {
                    // Whatever a parameter governs is left out, and may be what ends the loop.
                    let mut is_plain = has_known_head && !self.varying.steers(stmt);
                    stmt.walk(&mut |inner| {
                        is_plain &=
                            !matches!(inner.kind, StmtKind::Break) || !self.varying.involves(inner);
                    });
                    is_plain
                }
                StmtKind::Declare(_)
                | StmtKind::Assign { .. }
                | StmtKind::Break
                | StmtKind::Continue => !self.varying.involves(stmt),
                _ => false,
            };
            if !is_kept {
                self.unknown.extend(declared_by(stmt));
            }
            let inner: Vec<_> = bodies(stmt).into_iter().map(|it| self.statements(it)).collect();
            match &stmt.kind {
                _ if is_kept => {
                    let mut kept = stmt.clone();
                    bodies_mut(&mut kept).into_iter().zip(inner).for_each(|(old, new)| *old = new);
                    list.push(kept);
                }
                StmtKind::If { condition, .. } => {
                    self.choose(condition, inner, stmt.span, &mut list)
                }
                _ => list.extend(inner.into_iter().map(|inner| braces(inner, stmt.span))),
            }
        }
        list
    }

    /// Puts each arm under as much of its condition as the data decide.
    fn choose(&self, condition: &Expr, arms: Vec<Vec<Stmt>>, span: Span, list: &mut Vec<Stmt>) {
        let arms = arms.into_iter().zip([true, false]).filter(|(arm, _)| !arm.is_empty());
        let mut arms: Vec<_> = arms.collect();
        if self.is_known(condition) && arms.len() == 2 {
            let (otherwise, then) = (arms.remove(1).0, arms.remove(0).0);
            list.push(branch(condition.clone(), then, otherwise, span));
        }
        list.extend(arms.into_iter().map(|(arm, holds)| match self.needed(condition, holds) {
            Some(needed) => branch(needed, arm, Vec::new(), span),
            None => braces(arm, span),
        }));
    }

    /// What the data must fulfil for a condition to hold, or to fail.
    fn needed(&self, condition: &Expr, holds: bool) -> Option<Expr> {
        match &condition.kind {
            _ if self.is_known(condition) => {
                Some(if holds { condition.clone() } else { negation(condition.clone()) })
            }
            ExprKind::Binary(operator @ (BinaryOp::And | BinaryOp::Or), left, right)
                if holds == (*operator == BinaryOp::And) =>
            {
                let both = [left, right].into_iter().filter_map(|side| self.needed(side, holds));
                both.reduce(|left, right| test(left, BinaryOp::And, right))
            }
            _ => None,
        }
    }

    fn note(&self, expr: &Expr, span: Span, list: &mut Vec<Stmt>) {
        if let Some((variable, indices)) = access(expr)
            && let Some(member) = self.network.position(variable)
        {
            list.push(self.join(member, indices, expr.span, span));
            let inner = indices.iter().flat_map(Index::expressions);
            return inner.for_each(|index| self.note(index, span, list));
        }
        let Some((condition, arms)) = guarded_arms(expr) else {
            return expr.for_each_child(&mut |child| self.note(child, span, list));
        };
        self.note(condition, span, list);
        let arms = arms.map(|arm| {
            let mut inner = Vec::new();
            arm.into_iter().for_each(|arm| self.note(arm, span, &mut inner));
            inner
        });
        self.choose(condition, arms.into(), span, list);
    }

    /// Adds the elements to the term's row. An index that the data do not give stands for any.
    fn join(&self, member: usize, indices: &[Index], read: Span, span: Span) -> Stmt {
        let (draft, network) = (self.draft, self.network);
        let sizes = &network.members[member].latent.sizes;
        let widened = |index: &Index| match index.expressions().all(|part| self.is_known(part)) {
            true => index.clone(),
            false => Index::Range(None, None),
        };
        let indices: Vec<Index> = indices.iter().map(widened).collect();
        let (chosen, ends): (Vec<&Expr>, Vec<&Expr>) = (indices.iter().zip(sizes))
            .filter_map(|(index, size)| Some((single(index)?, size)))
            .unzip();
        let dimensions = sizes.len() - chosen.len();
        // Only the model can tell whether an element outside the array is really read.
        let is_inside = self.extents.test_inside(draft, chosen, ends);
        let mut numbers = Expr { span: read, ..draft.read(network.numbers[member]) };
        if indices.iter().any(|index| *index != Index::Range(None, None)) {
            numbers.kind = ExprKind::Index(draft.read(network.numbers[member]).into(), indices);
        }
        let flat = match dimensions {
            0 => expression(ExprKind::Array(vec![numbers]), Type::Int.array_of(1)),
            1 => numbers,
            _ => call("to_array_1d", vec![numbers], Type::Int.array_of(1)),
        };
        let row = draft.element(&draft.read(network.scopes), &counter(network.term));
        let joined = network.call("join", vec![row.clone(), flat, draft.read(network.count)]);
        let stmt = assign(row, None, joined, span);
        match is_inside {
            Some(is_inside) => branch(is_inside, vec![stmt], Vec::new(), span),
            None => stmt,
        }
    }
}
