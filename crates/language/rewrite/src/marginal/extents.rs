//! How far an index reaches, as far as the loops and the declarations of the data show.

use std::collections::HashMap;

use stan_program::{BinaryOp, Constraint, Expr, ExprKind, Stmt, StmtKind, Type, VariableId};

use crate::draft::Draft;
use crate::tree::*;

const LEAST: usize = 0;
const GREATEST: usize = 1;

pub struct Extents {
    /// The ends of each counter's loop.
    loops: HashMap<VariableId, [Expr; 2]>,
}

impl Extents {
    pub fn of(body: &[Stmt]) -> Extents {
        let mut loops = HashMap::new();
        for stmt in body {
            stmt.walk(&mut |inner| {
                if let StmtKind::For { variable, from, to, .. } = &inner.kind {
                    loops.insert(*variable, [from.clone(), to.clone()]);
                }
            });
        }
        Extents { loops }
    }

    /// The test that `index` is at least `least`, unless it always is.
    pub fn test_above(&self, draft: &Draft, index: &Expr, least: i32) -> Option<Expr> {
        let margin = draft.difference(&self.extreme(draft, index, LEAST), &integer(least));
        let is_known = margin.is_some_and(|margin| margin >= 0);
        (!is_known).then(|| test(index.clone(), BinaryOp::GreaterOrEqual, integer(least)))
    }

    /// The test that the indices lie within the sizes, unless they always do.
    pub fn test_inside<'e>(
        &self,
        draft: &Draft,
        indices: impl IntoIterator<Item = &'e Expr>,
        sizes: impl IntoIterator<Item = &'e Expr>,
    ) -> Option<Expr> {
        let tests = indices.into_iter().zip(sizes).flat_map(|(index, size)| {
            let margin = draft.difference(size, &self.extreme(draft, index, GREATEST));
            let is_known = margin.is_some_and(|margin| margin >= 0);
            let below = test(index.clone(), BinaryOp::LessOrEqual, size.clone());
            self.test_above(draft, index, 1).into_iter().chain((!is_known).then_some(below))
        });
        tests.reduce(|left, right| test(left, BinaryOp::And, right))
    }

    /// Whether computing an index may itself fail, as `site[n]` does past the end of `site`.
    pub fn may_fail(&self, draft: &Draft, index: &Expr) -> bool {
        match (&index.kind, access(index)) {
            (ExprKind::Int(_) | ExprKind::Variable(_), _) => false,
            (
                ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, a, b),
                _,
            ) => self.may_fail(draft, a) || self.may_fail(draft, b),
            (_, Some((variable, inner))) => draft.declared_type(variable).is_none_or(|ty| {
                singles(inner).into_iter().any(|inner| self.may_fail(draft, inner))
                    || self.test_inside(draft, singles(inner), ty.sizes()).is_some()
            }),
            _ => true,
        }
    }

    fn extreme(&self, draft: &Draft, expr: &Expr, side: usize) -> Expr {
        let end = match &expr.kind {
            ExprKind::Binary(operator @ (BinaryOp::Add | BinaryOp::Subtract), left, right) => {
                let other = if *operator == BinaryOp::Add { side } else { 1 - side };
                let left = self.extreme(draft, left, side);
                return binary(*operator, left, self.extreme(draft, right, other), Type::Int);
            }
            ExprKind::Variable(variable) => self.loops.get(variable).map(|ends| &ends[side]),
            ExprKind::Index(base, _) if draft.is_fixed(base) => {
                let declared = base.root_variable().and_then(|root| draft.declared_type(root));
                match declared.map(|ty| ty.constraint()) {
                    Some(Constraint::Bounds { lower, upper }) => {
                        [lower, upper][side].as_deref().filter(|bound| bound.ty == Type::Int)
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        end.map_or_else(|| expr.clone(), |end| self.extreme(draft, end, side))
    }
}
