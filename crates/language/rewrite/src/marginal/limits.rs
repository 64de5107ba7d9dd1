//! Statements that rule out the states for which a variable breaks its declared bound.

use stan_program::{BinaryOp, BlockKind, Expr, Message, Stmt, StmtKind, Type, VariableId};

use crate::codes::Refusal;
use crate::draft::Draft;
use crate::tree::*;

/// It has the span of the variable's name.
pub fn limit(draft: &mut Draft, variable: VariableId, bound: &Expr, is_lower: bool) -> Stmt {
    let (span, mut counters) = (draft.variable(variable).span, Variables::new());
    let (mut value, mut bound, mut loops) = (draft.read(variable), bound.clone(), Vec::new());
    while !value.ty.is_scalar() {
        let position = draft.add_counter(&counters);
        counters.insert(position);
        loops.push((position, draft.length(&value)));
        value = draft.element(&value, &counter(position));
        if !bound.ty.is_scalar() {
            bound = draft.element(&bound, &counter(position));
        }
    }
    let (beyond, within) = match is_lower {
        true => (BinaryOp::Less, BinaryOp::GreaterOrEqual),
        false => (BinaryOp::Greater, BinaryOp::LessOrEqual),
    };
    // NaN breaks every bound.
    let is_beyond = match value.ty {
        Type::Int => test(value, beyond, bound),
        _ => negation(test(value, within, bound)),
    };
    let reason = Message::Text(format!("{} is outside its bounds", draft.name(variable)));
    let rejection = Stmt { kind: StmtKind::Reject(vec![reason]), span };
    loops
        .into_iter()
        .rev()
        .fold(branch(is_beyond, vec![rejection], Vec::new(), span), |inner, (position, size)| {
            repeat(position, integer(1), size, vec![inner], span)
        })
}

/// Where a limit is what cannot be summed out, the refusal says so.
pub fn blame_bound(draft: &Draft, mut refusal: Refusal) -> Refusal {
    let mut declared = draft.program.declarations(BlockKind::TransformedParameters);
    if let Some(bounded) = declared.find(|each| draft.variable(each.variable).span == refusal.span)
    {
        let name = draft.name(bounded.variable);
        refusal.message =
            format!("the bound of `{name}` restricts the sum, and {}", refusal.message);
        refusal.help = Some(format!(
            "if the bound is only a check, remove it or move `{name}` to `generated quantities`"
        ));
    }
    refusal
}

pub fn is_limit(draft: &Draft, stmt: &Stmt) -> bool {
    draft.program.variables.iter().any(|variable| variable.span == stmt.span)
}
