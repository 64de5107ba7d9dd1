//! Reads the additions to the log density as distributions of variables.
//!
//! `y ~ normal(mu, 1)` and `target += normal_lpdf(y | mu, 1)` say the same, and so does a density
//! that reaches `target` by way of other variables, as in a mixture or a forward algorithm.

use std::collections::{BTreeMap, HashMap, HashSet};

use stan_program::{Expr, ExprKind, Origin, VariableId};
use stan_signatures::{distribution_of, is_log_tail};

use crate::facts::{Facts, Use, reads};

const MIXING_FUNCTIONS: [&str; 2] = ["log_sum_exp", "log_mix"];

/// A call of a density, or of the log probability of a tail.
#[derive(Clone, Copy)]
pub struct Density<'a> {
    /// Without a density's suffix.
    pub name: &'a str,
    pub outcome: &'a Expr,
    pub arguments: &'a [Expr],
}

#[derive(Default)]
pub struct Distributed<'a> {
    pub densities: Vec<Density<'a>>,
    pub parents: Vec<VariableId>,
    pub is_mixed: bool,
    pub has_other_terms: bool,
}

/// An addition that is no variable's distribution.
pub struct Factor<'a> {
    pub increment: Use<'a>,
    pub density: Option<Density<'a>>,
    pub parents: Vec<VariableId>,
}

#[derive(Default)]
pub struct Influences<'a> {
    pub distributed: BTreeMap<VariableId, Distributed<'a>>,
    pub factors: Vec<Factor<'a>>,
    /// The variables that only carry densities to `target`.
    pub carriers: HashSet<VariableId>,
}

/// One addition, taken apart.
#[derive(Default)]
struct Terms<'a> {
    /// Each with the variables that control it.
    densities: Vec<(Density<'a>, Vec<VariableId>)>,
    /// The variables outside any density.
    loose: Vec<VariableId>,
    is_mixed: bool,
    carriers: HashSet<VariableId>,
}

struct Reader<'a, 'f> {
    facts: &'f Facts<'a>,
    holds_density: HashSet<VariableId>,
}

impl<'a> Influences<'a> {
    pub fn of(facts: &Facts<'a>) -> Self {
        let reader = Reader { facts, holds_density: density_holders(facts) };
        let mut influences = Influences::default();
        for increment in &facts.increments {
            let mut terms = Terms::default();
            reader.split(increment.value, &increment.context.controls, &mut terms);
            influences.add(facts, increment, terms);
        }
        influences
    }

    fn add(&mut self, facts: &Facts<'a>, increment: &Use<'a>, mut terms: Terms<'a>) {
        self.carriers.extend(terms.carriers);
        terms
            .loose
            .retain(|&found| !facts.is_size(found) && facts.program[found].origin != Origin::Loop);
        let mut outcomes = Vec::new();
        let mut unowned = Vec::new();
        for (density, controls) in &terms.densities {
            let inputs = std::iter::once(density.outcome).chain(density.arguments).flat_map(reads);
            let mut inputs: Vec<VariableId> = inputs.collect();
            let Some((read, variable)) = subject(facts, density.outcome) else {
                unowned.extend(inputs);
                continue;
            };
            // Any further mention of the variable is a dependence on its other elements.
            inputs.remove(inputs.iter().position(|&input| input == read).unwrap_or_default());
            let entry = self.distributed.entry(variable).or_default();
            entry.densities.push(*density);
            entry.parents.extend(inputs);
            entry.parents.extend(controls.iter().filter(|&&control| control != variable));
            outcomes.push(variable);
        }
        terms.loose.extend(unowned);
        if outcomes.is_empty() && !terms.loose.is_empty() {
            let density = density(facts, increment.value);
            let parents = [terms.loose, increment.context.controls.clone()].concat();
            return self.factors.push(Factor { increment: increment.clone(), density, parents });
        }
        // What stands beside both a likelihood and a prior is taken to belong to the likelihood.
        if outcomes.iter().any(|&outcome| facts.is_given(outcome)) {
            outcomes.retain(|&outcome| facts.is_given(outcome));
        }
        outcomes.dedup();
        for outcome in outcomes {
            let entry = self.distributed.entry(outcome).or_default();
            entry.parents.extend(terms.loose.iter().filter(|&&loose| loose != outcome));
            entry.is_mixed |= terms.is_mixed;
            entry.has_other_terms |= !terms.loose.is_empty();
        }
    }
}

impl<'a> Reader<'a, '_> {
    fn split(&self, expr: &'a Expr, controls: &[VariableId], terms: &mut Terms<'a>) {
        if let Some(density) = density(self.facts, expr) {
            return terms.densities.push((density, controls.to_vec()));
        }
        match expr.kind {
            ExprKind::Variable(variable) if !self.holds_density.contains(&variable) => {
                terms.loose.push(variable);
            }
            ExprKind::Variable(variable) if terms.carriers.insert(variable) => {
                for Use { value, context } in &self.facts.about(variable).assignments {
                    self.split(value, &[controls, &context.controls].concat(), terms);
                }
            }
            _ => {
                let callee = self.facts.program.called(expr).map(|(name, _)| name);
                terms.is_mixed |= callee.is_some_and(|name| MIXING_FUNCTIONS.contains(&name));
                expr.for_each_child(&mut |child| self.split(child, controls, terms));
            }
        }
    }
}

fn density<'a>(facts: &Facts<'a>, expr: &'a Expr) -> Option<Density<'a>> {
    let (name, arguments) = facts.program.called(expr)?;
    let (outcome, arguments) = arguments.split_first()?;
    Some(Density {
        name: distribution_of(name).or(is_log_tail(name).then_some(name))?,
        outcome,
        arguments,
    })
}

/// The variable that the left of a `~` is about: as it is read there, and as it was declared. They
/// differ for the variable of a loop over a container.
fn subject(facts: &Facts, outcome: &Expr) -> Option<(VariableId, VariableId)> {
    let declared =
        |variable: VariableId| match (facts.program[variable].origin, facts.about(variable)) {
            (Origin::Loop, about) => Some(subject(facts, about.assignments.first()?.value)?.1),
            _ => Some(variable),
        };
    let mut candidates: Vec<_> =
        reads(outcome).into_iter().filter_map(|read| Some((read, declared(read)?))).collect();
    candidates.sort_by_key(|&(_, variable)| facts.is_size(variable));
    candidates.first().copied()
}

/// The variables that are computed from a density, directly or not.
fn density_holders(facts: &Facts) -> HashSet<VariableId> {
    fn scan<'a>(facts: &Facts<'a>, expr: &'a Expr) -> bool {
        let mut has_density = false;
        expr.walk(&mut |part| has_density |= density(facts, part).is_some());
        has_density
    }
    let (mut pending, mut readers) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for variable in facts.all_variables().filter(|&variable| !facts.is_given(variable)) {
        for Use { value, .. } in &facts.about(variable).assignments {
            pending.extend(scan(facts, value).then_some(variable));
            reads(value)
                .into_iter()
                .for_each(|read| readers.entry(read).or_default().push(variable));
        }
    }
    let mut holders = HashSet::new();
    while let Some(variable) = pending.pop() {
        holders.insert(variable);
        pending.extend(readers.remove(&variable).unwrap_or_default());
    }
    holders
}
