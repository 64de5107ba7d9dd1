//! What must hold for the non-centred form to be the same model.

use stan_diagnostics::Span;
use stan_program::{BlockKind, Constraint, Expr, ExprKind, Index, StmtKind, VariableId};

use super::Prior;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::elements::is_flat;
use crate::sites::Site;
use crate::tree::*;

pub fn check_declarations(draft: &Draft, span: Span, prior: &Prior) -> Result<(), Refusal> {
    let name = draft.name(prior.parameter);
    let is_natural = match draft.declared_type(prior.parameter).map(|ty| ty.constraint()) {
        Some(Constraint::Bounds { lower: Some(lower), upper: None }) => {
            prior.is_on_log_scale() && draft.text(lower) == "0"
        }
        Some(Constraint::None) => true,
        _ => false,
    };
    if !is_natural {
        let reason = format!(
            "`{name}` is declared with a constraint, which the non-centred form would not keep"
        );
        return Err(refusal(
            span,
            reason,
            "only a parameter that is free on its prior's whole support can be shifted and scaled",
        ));
    }
    // The prior rules out a negative scale, and the non-centred form would not.
    if let Some(scale) = prior.scale.root_variable().filter(|_| !prior.is_multivariate())
        && draft.is_from(scale, BlockKind::Parameters)
        && let Some(ty) = draft.declared_type(scale)
        && !matches!(
            ty.constraint(),
            Constraint::Bounds { lower: Some(_), .. }
                | Constraint::PositiveOrdered
                | Constraint::Simplex
        )
    {
        let scale = draft.name(scale);
        let reason = format!(
            "the scale `{scale}` has no lower bound, so it could turn negative without this prior"
        );
        return Err(refusal(span, reason, format!("declare `{scale}` with `<lower=0>`")));
    }
    for declaration in draft.program.declarations(BlockKind::Parameters) {
        if type_mentions(&declaration.ty, &[prior.parameter].into()) {
            let reason = format!(
                "the declaration of `{}` needs `{name}` to be a parameter",
                draft.name(declaration.variable)
            );
            return Err(refusal(
                span,
                reason,
                format!("declare `{name}` with `offset` and `multiplier` instead"),
            ));
        }
    }
    Ok(())
}

/// Whether each index is the counter of its own loop over that whole dimension.
pub fn covers_parameter(draft: &Draft, site: &Site, prior: &Prior) -> bool {
    let (Some((_, indices)), Some(declared)) =
        (access(prior.place), draft.declared_type(prior.parameter))
    else {
        return false;
    };
    let mut loops = Vec::new();
    for frame in &site.path {
        match &frame.stmt.kind {
            StmtKind::For { variable, from, to, .. }
                if jump_out(bodies(frame.stmt)[0]).is_none() =>
            {
                loops.push((*variable, from, to))
            }
            StmtKind::Block(_) | StmtKind::Profile { .. } => {}
            _ => return false,
        }
    }
    let covers = |(index, size): (&Index, &Expr)| match index {
        Index::Range(None, None) => true,
        Index::Single(index) => {
            let is_own = |(variable, from, to): &mut (VariableId, &Expr, &Expr)| {
                index.kind == ExprKind::Variable(*variable)
                    && draft.are_equal(from, &integer(1))
                    && draft.are_equal(to, size)
            };
            loops.extract_if(.., is_own).count() == 1
        }
        _ => false,
    };
    let is_broadcast = match prior.is_multivariate() {
        true => is_flat(&prior.place.ty) && !is_flat(&prior.location.ty),
        false => {
            prior.place.ty.is_scalar()
                && [prior.location, prior.scale]
                    .into_iter()
                    .chain(prior.shape)
                    .any(|argument| !argument.ty.is_scalar())
        }
    };
    indices.iter().zip(declared.sizes()).all(covers) && loops.is_empty() && !is_broadcast
}
