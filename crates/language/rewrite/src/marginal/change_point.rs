//! A term that only asks on which side of a scalar state it lies has two values, however many
//! states there are. Running sums then make the cost linear, where it would be quadratic.

use stan_diagnostics::Span;
use stan_program::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Type, VariableId};

use super::groups::{Alone, Thresholds};
use super::lifting::assume;
use crate::draft::Draft;
use crate::tree::*;

pub struct Cases {
    region: Vec<Stmt>,
    comparison: Comparison,
    /// The place in the tables of the least state on the upper side. It may lie outside them.
    position: Expr,
    count: Expr,
    tables: Thresholds,
    span: Span,
}

struct Comparison {
    expr: Expr,
    /// The least state on the upper side.
    threshold: Expr,
    holds_above: bool,
}

fn comparison(draft: &Draft, expr: &Expr, state: VariableId) -> Option<Comparison> {
    let ExprKind::Binary(operator, left, right) = &expr.kind else { return None };
    // As `low < high + slack`.
    let (low, high, slack) = match operator {
        _ if left.ty != Type::Int || right.ty != Type::Int => return None,
        BinaryOp::Less => (left, right, 0),
        BinaryOp::LessOrEqual => (left, right, 1),
        BinaryOp::Greater => (right, left, 0),
        BinaryOp::GreaterOrEqual => (right, left, 1),
        _ => return None,
    };
    let value = counter(state);
    let sides = [
        (draft.sum(&[low, &value], &[high], 1 - slack), true),
        (draft.sum(&[high, &value], &[low], slack), false),
    ];
    let (threshold, holds_above) =
        sides.into_iter().find(|(threshold, _)| !variables_in(threshold).contains(&state))?;
    Some(Comparison { expr: expr.clone(), threshold, holds_above })
}

/// Where the region uses its state in one comparison and nowhere else.
pub fn cases(draft: &mut Draft, group: &mut Alone, region: &[Stmt]) -> Option<Cases> {
    let latent = Some(&group.member.latent).filter(|latent| latent.sizes.is_empty())?;
    let (mut found, own) = (None, declared_under(region));
    for stmt in region {
        for_each_part(stmt, &mut |_, part| {
            found = found.take().or_else(|| comparison(draft, part, latent.variable))
        });
    }
    let comparison = found.filter(|found| !mentions(&found.threshold, &own))?;
    // The threshold moves out from under any condition that keeps it from failing.
    let is_evaluated = |expr: &Expr| always_evaluates(expr, &comparison.expr);
    if !is_plain_sum(&comparison.threshold)
        && !region.iter().flat_map(expressions).any(is_evaluated)
    {
        return None;
    }
    let rest = settled(draft, region, &comparison.expr, true);
    if rest.iter().any(|stmt| !variables_under(stmt).is_disjoint(&draft.states)) {
        return None;
    }
    let (position, count) =
        (draft.sum(&[&comparison.threshold], &[&latent.lower], 1), latent.count(draft));
    let tables = *group.thresholds.get_or_insert_with(|| {
        let [from, until] = ["from", "until"].map(|side| {
            let name = format!("{}_{side}", draft.name(latent.variable));
            draft.add_for(latent.variable, &name, Type::Vector)
        });
        Thresholds { from, until }
    });
    Some(Cases {
        region: region.to_vec(),
        comparison,
        position,
        count,
        tables,
        span: region[0].span,
    })
}

fn is_plain_sum(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => {
            is_plain_sum(left) && is_plain_sum(right)
        }
        kind => matches!(kind, ExprKind::Int(_) | ExprKind::Variable(_)),
    }
}

fn always_evaluates(whole: &Expr, part: &Expr) -> bool {
    match &whole.kind {
        _ if whole == part => true,
        ExprKind::Conditional(first, ..)
        | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, first, _) => always_evaluates(first, part),
        _ => {
            let mut found = false;
            whole.for_each_child(&mut |child| found |= always_evaluates(child, part));
            found
        }
    }
}

/// The statements, given the outcome of a comparison.
fn settled(draft: &Draft, region: &[Stmt], comparison: &Expr, holds: bool) -> Vec<Stmt> {
    let (mut region, text) = (region.to_vec(), draft.text(comparison));
    assume(draft, &mut region, comparison, holds);
    if let [stmt @ Stmt { kind: StmtKind::If { condition, .. }, .. }] = &region[..]
        && draft.text(condition) == text
    {
        region = bodies(stmt).get(usize::from(!holds)).map_or(Vec::new(), |arm| arm.to_vec());
    }
    change_expressions(&mut region, &mut |expr| {
        replace(expr, &mut |part| {
            (part.ty == Type::Int && draft.text(part) == text).then(|| integer(holds.into()))
        });
    });
    region
}

impl Cases {
    /// `add` sends a case's terms to a cell of a table.
    pub fn into_statements(
        self,
        mut add: impl FnMut(&mut Draft, &mut Vec<Stmt>, &Expr),
        draft: &mut Draft,
    ) -> Vec<Stmt> {
        let before = draft.sum(&[&self.position], &[], -1);
        let mut statements = Vec::new();
        for is_above in [true, false] {
            let (one, count) = (integer(1), self.count.clone());
            let (table, is_reached, place) = if is_above {
                let place = call("max", vec![self.position.clone(), one], Type::Int);
                (self.tables.from, test(self.position.clone(), BinaryOp::LessOrEqual, count), place)
            } else {
                let place = call("min", vec![before.clone(), count], Type::Int);
                (self.tables.until, test(before.clone(), BinaryOp::GreaterOrEqual, one), place)
            };
            let holds = is_above == self.comparison.holds_above;
            let mut case = settled(draft, &self.region, &self.comparison.expr, holds);
            let cell = draft.element(&draft.read(table), &place);
            add(draft, &mut case, &cell);
            if !case.is_empty() {
                statements.push(branch(is_reached, case, Vec::new(), self.span));
            }
        }
        statements
    }
}
