//! Centred hierarchies, which make funnels.

use stan_dataflow::{Density, FactorKind, Flow, Frame};
use stan_diagnostics::Span;
use stan_program::{BlockKind, Constraint, Origin, Program, VariableId};

/// A prior such as `theta ~ normal(mu, tau)`, where both `theta` and `tau` are sampled.
pub struct Hierarchy<'a> {
    /// The prior, or the call of the function that holds it.
    pub statement: Span,
    pub effects: &'a str,
    pub scale: &'a str,
    /// Whether the statement is the prior alone, so that an editor offers to rewrite it.
    pub has_quick_fix: bool,
}

impl Hierarchy<'_> {
    pub fn advice(&self) -> String {
        let Hierarchy { effects, scale, .. } = self;
        format!(
            "write `{effects}` in non-centred form: sample standardised values, and compute \
             `{effects}` by scaling them with `{scale}` and adding the mean"
        )
    }
}

pub fn hierarchies(program: &Program) -> Vec<Hierarchy<'_>> {
    let flow = Flow::of(program);
    let is_saved = |variable: VariableId| {
        flow.is_parameter(variable)
            || program[variable].origin == Origin::Block(BlockKind::TransformedParameters)
    };
    let is_centred = |&variable: &VariableId| {
        flow.is_parameter(variable)
            && !matches!(flow.constraint(variable), Constraint::Affine { multiplier: Some(_), .. })
    };
    let mut found = Vec::new();
    for factor in flow.factors.iter().filter(|factor| flow.kind_of(factor) == FactorKind::Prior) {
        let (density, frame) = (factor.density, factor.frame);
        let Some((_, scale)) = density.location_and_scale() else { continue };
        let outcomes = flow.nearest(density.outcome, frame, is_saved);
        let Some(effects) = outcomes.into_iter().find(is_centred) else { continue };
        let scales = flow.nearest(scale, frame, is_saved).into_iter();
        found.extend(scales.filter(|&scale| flow[scale].varies).map(|scale| Hierarchy {
            statement: flow.statement_in_blocks(density.stmt, frame).span,
            effects: &program[effects].name,
            scale: &program[scale].name,
            has_quick_fix: frame == Frame::BLOCKS
                && flow.reads(density.outcome, frame).contains(&effects)
                && !density.is_truncated()
                && Density::stated_by(program, density.stmt).is_some(),
        }));
    }
    found
}
