//! Replacing a `for` loop by statements about whole containers.

use stan_program::{
    BinaryOp, Block, BlockKind, Constraint, Declaration, Effect, Expr, ExprKind, Index, SizedType,
    Stmt, StmtKind, Type,
};

use super::Request;
use super::lifting::{Lifter, converted};
use crate::Rewrite;
use crate::print::Printer;
use crate::tree::*;

/// Each level of an expression is weighed with all that is under it.
const LONGEST_LOOP_BYTES: u32 = 5_000;

impl Request<'_> {
    pub(super) fn vectorise(&self) -> Option<Rewrite> {
        let site = self.enclosing().find(|site| is_loop(site.stmt))?;
        let span =
            Some(site.stmt.span).filter(|span| span.range.len() <= LONGEST_LOOP_BYTES.into())?;
        let whole = regular(std::slice::from_ref(site.stmt)).pop()?;
        let StmtKind::For { variable, from, to, .. } = &whole.kind else { return None };
        let (body, locals) = (bodies(&whole)[0], declared_under(bodies(&whole)[0]));
        let is_fixed = |end: &Expr| self.is_pure(end) && !mentions(end, &assigned_in(&whole));
        if body.is_empty() || !is_fixed(from) || !is_fixed(to) || !self.has_separate_passes(&whole)
        {
            return None;
        }
        let mut lifter = Lifter::new(self, *variable, [from, to], &locals);
        let mut lifted =
            body.iter().map(|stmt| lifter.statement(stmt)).collect::<Option<Vec<Stmt>>>()?;

        let is_shared = |id| {
            self.checked
                .program
                .variables
                .iter()
                .filter(|other| *other.name == *self.draft.name(id))
                .count()
                > 1
        };
        let would_be_saved =
            site.path.is_empty() && self.region.block.is_some_and(|kind| kind != BlockKind::Model);
        // What an empty loop never evaluated must not get a chance to fail.
        if lifter.may_fail && !self.passes(from, to).1 {
            lifted = vec![branch(self.runs(from, to), lifted, Vec::new(), Default::default())];
        } else if locals.iter().any(|&id| would_be_saved || is_shared(id)) {
            lifted = vec![braces(lifted, Default::default())];
        }
        let old = Block { kind: BlockKind::Model, span, body: Vec::new() };
        let mut edits = self.edits();
        let code = edits.formatted(&Printer::new(&self.draft, &old).rest(&lifted));
        self.replace(&mut edits, site, span, &code);
        self.offer(format!("Vectorise the loop over `{}`", self.draft.name(*variable)), edits)
    }

    /// Whether no pass touches an element that another pass sets. A running total is no obstacle.
    fn has_separate_passes(&self, whole: &Stmt) -> bool {
        assigned_in(whole).into_iter().all(|variable| {
            let mut places = Vec::new();
            whole.walk(&mut |stmt| {
                for expr in expressions(stmt) {
                    for_each_access(expr, &mut |place, id, _| {
                        places.extend((id == variable).then(|| self.draft.text(place)))
                    });
                }
            });
            places.dedup();
            is_running_total(whole, variable)
                || places.len() == 1 && !self.variable(variable).ty.is_scalar()
        })
    }
}

impl Lifter<'_, '_> {
    /// One statement that does the work of all passes.
    fn statement(&mut self, stmt: &Stmt) -> Option<Stmt> {
        let kind = match &stmt.kind {
            StmtKind::Tilde(tilde) => {
                let mut tilde = tilde.clone();
                if tilde.truncation.is_some() {
                    // Stan counts a truncation once for each outcome, and takes one number for a bound.
                    let (_, [outcome, ..]) = builtin_call(&tilde.density)? else { return None };
                    let is_fixed =
                        |bound: &&Expr| !self.varies(bound) && self.request.is_pure(bound);
                    (self.varies(outcome) && expressions(stmt)[1..].iter().all(is_fixed))
                        .then_some(())?;
                    self.may_fail = true;
                }
                tilde.density = self.density(&tilde.density)?;
                StmtKind::Tilde(tilde)
            }
            StmtKind::TargetIncrement(term) => StmtKind::TargetIncrement(self.total(term)?),
            StmtKind::JacobianIncrement(term) => StmtKind::JacobianIncrement(self.total(term)?),
            StmtKind::Declare(declaration) if matches!(declaration.ty, SizedType::Real(_)) => {
                let initial = match &declaration.initial {
                    Some(value) => Some(self.values(value, &Type::Vector)?),
                    None => None,
                };
                let ty = SizedType::Vector {
                    size: self.count.clone(),
                    complex: false,
                    constraint: Constraint::None,
                };
                StmtKind::Declare(Box::new(Declaration { ty, initial, ..**declaration }))
            }
            StmtKind::Assign { place, operator, value } if place.ty.is_scalar() => {
                self.assignment(place, *operator, value)?
            }
            _ => return None,
        };
        Some(Stmt { kind, span: stmt.span })
    }

    fn assignment(
        &mut self,
        place: &Expr,
        operator: Option<BinaryOp>,
        value: &Expr,
    ) -> Option<StmtKind> {
        use BinaryOp::*;
        if !self.varies(place) {
            let is_total = matches!(place.kind, ExprKind::Variable(_))
                && matches!(operator, Some(Add | Subtract));
            let value = self.total(value).filter(|_| is_total)?;
            return Some(StmtKind::Assign { place: place.clone(), operator, value });
        }
        let place = self.lift(place)?;
        // Two passes may set the same element of `total[group[n]]`.
        if access(&place)?.1.iter().any(|index| matches!(index, Index::Multiple(_))) {
            return None;
        }
        let (operator, value) = match operator {
            Some(_) if !self.varies(value) => (operator, self.lift(value)?),
            Some(Multiply) => (Some(ElementMultiply), self.values(value, &place.ty)?),
            Some(Divide) => (Some(ElementDivide), self.values(value, &place.ty)?),
            _ => (operator, self.values(value, &place.ty)?),
        };
        Some(StmtKind::Assign { place, operator, value })
    }

    /// The value in each pass, as a container of this type.
    fn values(&mut self, value: &Expr, ty: &Type) -> Option<Expr> {
        if value.unpromoted().effect() == Effect::Random {
            // Draws may come in another order, so those that a density reads must stay as they are.
            let is_generated = self.request.region.block == Some(BlockKind::GeneratedQuantities);
            return converted(self.draws(value.unpromoted()).filter(|_| is_generated)?, ty);
        } else if self.varies(value) {
            return converted(self.lift(value)?, ty);
        }
        let function = match ty {
            Type::Vector => "rep_vector",
            Type::RowVector => "rep_row_vector",
            _ => "rep_array",
        };
        Some(call(function, vec![self.lift(value)?, self.count.clone()], ty.clone()))
    }

    /// The sum of a term over the passes.
    fn total(&mut self, term: &Expr) -> Option<Expr> {
        let term =
            Some(term.unpromoted()).filter(|term| self.varies(term) && term.ty.is_scalar())?;
        let mut has_density = false;
        term.walk(&mut |part| has_density |= part.effect().is_log_probability());
        match &term.kind {
            _ if term.effect().is_log_probability() => self.density(term),
            ExprKind::Binary(operator @ (BinaryOp::Add | BinaryOp::Subtract), left, right)
                if has_density =>
            {
                Some(binary(*operator, self.total(left)?, self.total(right)?, Type::Real))
            }
            _ => Some(call("sum", vec![self.lift(term)?], Type::Real)),
        }
    }
}
