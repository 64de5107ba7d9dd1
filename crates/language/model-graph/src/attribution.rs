//! Which node shows each term of the log density.

use std::collections::{BTreeMap, HashSet};

use stan_dataflow::{Entry, Factor, Flow, Frame, Term};
use stan_program::{Effect, Expr, Origin, StmtKind, VariableId};

#[derive(Default)]
pub struct Distributed<'a> {
    pub factors: Vec<&'a Factor<'a>>,
    pub parents: Vec<VariableId>,
    pub is_mixed: bool,
    pub has_other_terms: bool,
}

/// A term that is no variable's distribution, and so is a node of its own.
pub struct BareTerm<'a> {
    pub term: &'a Term<'a>,
    pub parents: Vec<VariableId>,
}

#[derive(Default)]
pub struct Attribution<'a> {
    pub distributed: BTreeMap<VariableId, Distributed<'a>>,
    pub bare_terms: Vec<BareTerm<'a>>,
    /// The variables that only carry densities to `target`.
    pub carriers: HashSet<VariableId>,
    /// By term, the variables whose densities it lists.
    outcomes: Vec<Vec<VariableId>>,
}

impl<'a> Attribution<'a> {
    pub fn of(flow: &'a Flow<'a>) -> Self {
        let mut attribution = Attribution::default();
        for term in &flow.terms {
            let is_jacobian = matches!(term.stmt.kind, StmtKind::JacobianIncrement(_))
                || term.value.effect() == Effect::Jacobian;
            let outcomes = if is_jacobian { Vec::new() } else { attribution.add_term(flow, term) };
            attribution.outcomes.push(outcomes);
        }
        attribution
    }

    fn add_term(&mut self, flow: &'a Flow<'a>, term: &'a Term<'a>) -> Vec<VariableId> {
        self.carriers.extend(&term.carriers);
        let mut others = term.others.clone();
        others.retain(|&other| !flow.is_size(other) && flow.program[other].origin != Origin::Loop);
        let factors = flow.factors_of(term).iter().filter(|factor| !factor.is_inner);
        let own: Vec<_> =
            factors.filter_map(|factor| self.add_factor(flow, factor, &mut others)).collect();
        if others.is_empty() {
            return own;
        }
        let shared = term.shares_with.map_or(&[][..], |earlier| &self.outcomes[earlier]);
        let mut outcomes = [&own, shared].concat();
        if outcomes.is_empty() {
            let parents = [others, flow.controlling_term(term)].concat();
            self.bare_terms.push(BareTerm { term, parents });
            return own;
        }
        // What stands beside both a likelihood and a prior is taken to belong to the likelihood.
        if outcomes.iter().any(|&outcome| flow.is_given(outcome)) {
            outcomes.retain(|&outcome| flow.is_given(outcome));
        }
        for variables in [&mut outcomes, &mut others] {
            variables.sort();
            variables.dedup();
        }
        for outcome in outcomes {
            let entry = self.distributed.entry(outcome).or_default();
            entry.parents.extend(others.iter().filter(|&&other| other != outcome));
            entry.has_other_terms = true;
        }
        own
    }

    /// A density whose outcome is a constant belongs to no variable, and what it reads joins `others`.
    fn add_factor(
        &mut self,
        flow: &Flow<'a>,
        factor: &'a Factor<'a>,
        others: &mut Vec<VariableId>,
    ) -> Option<VariableId> {
        let Factor { density, frame, entry, .. } = *factor;
        let parts = std::iter::once(density.outcome).chain(density.arguments);
        let mut inputs: Vec<_> = parts.flat_map(|part| flow.reads(part, frame)).collect();
        let Some((read, variable)) = outcome_variable(flow, density.outcome, frame) else {
            others.extend(inputs);
            return None;
        };
        // Any further mention of the variable is a dependence on its other elements.
        inputs.remove(inputs.iter().position(|&input| input == read).unwrap_or_default());
        let truncation = density.tilde.and_then(|tilde| tilde.truncation.as_ref());
        let bounds = truncation.iter().flat_map(|cut| cut.lower.iter().chain(&cut.upper));
        let bounds = bounds.flat_map(|(bound, _)| flow.reads(bound, frame));
        let controls = flow.controlling_factor(factor).into_iter().chain(bounds);
        let distributed = self.distributed.entry(variable).or_default();
        distributed.factors.push(factor);
        distributed.parents.extend(inputs);
        distributed.parents.extend(controls.filter(|&control| control != variable));
        distributed.is_mixed |= entry == Entry::Mixed;
        Some(variable)
    }
}

/// The variable that an outcome is about: as it is read there, and as it was declared. They differ
/// for the variable of a loop over a container.
fn outcome_variable(flow: &Flow, outcome: &Expr, frame: Frame) -> Option<(VariableId, VariableId)> {
    let declared = |read: VariableId| match flow.program[read].origin {
        Origin::Loop => Some(outcome_variable(flow, flow[read].container?, Frame::BLOCKS)?.1),
        _ => Some(read),
    };
    let reads = flow.reads(outcome, frame).into_iter();
    let candidates = reads.filter_map(|read| Some((read, declared(read)?)));
    candidates.min_by_key(|&(_, variable)| flow.is_size(variable))
}
