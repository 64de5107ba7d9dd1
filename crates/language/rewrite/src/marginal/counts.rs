//! Telling an upper bound that only ends the sum over a count from one that belongs to the model.

use std::collections::HashSet;

use stan_program::{Callee, Expr, ExprKind, Index, Stmt, StmtKind, Type, VariableId};
use stan_signatures::{Domain, Trait, has_trait};

use super::latent::Latent;
use super::member::Member;
use crate::draft::Draft;
use crate::tree::*;

/// An integer parameter whose upper bound may cut off values that the model allows.
pub struct Count {
    pub variable: VariableId,
    /// The generated quantity with the probabilities of its values.
    pub probabilities: String,
    pub bound: Expr,
    /// Where its distributions end, as a binomial does at its number of trials. The bound cuts if
    /// one of them lies beyond it. With none, it always does.
    pub ceilings: Vec<Expr>,
}

/// An integer parameter with no upper bound, whose sum ends at a cut-off that the data must decide.
#[derive(Clone)]
pub struct Endless {
    pub variable: VariableId,
    /// The integer of `transformed data` whose initial value is the cut-off.
    pub cutoff: String,
    /// The generated quantity that says how probable the cut-off is, against the likeliest value.
    pub at_cutoff: String,
}

/// What the model does with an integer.
#[derive(Default)]
struct Roles {
    has_endless_distribution: bool,
    has_ending_distribution: bool,
    ceilings: Vec<Expr>,
    /// As a number of trials, or in a factorial.
    is_counted: bool,
    is_index: bool,
    /// The arguments of the user's functions that it has been followed into.
    followed: HashSet<VariableId>,
}

impl Endless {
    pub(super) fn of(draft: &Draft, member: &Member) -> Option<Endless> {
        let (variable, at_cutoff) = (member.latent.variable, member.probabilities.clone());
        Some(Endless { variable, cutoff: draft.name(member.latent.cutoff?).to_owned(), at_cutoff })
    }
}

impl Count {
    pub(super) fn of(
        draft: &Draft,
        latent: &Latent,
        body: &[Stmt],
        probabilities: &str,
    ) -> Option<Count> {
        let bound = latent.bounds[1].clone();
        if latent.is_binary(draft) || latent.cutoff.is_some() || !draft.is_fixed(&bound) {
            return None;
        }
        let mut roles = Roles::default();
        body.iter().for_each(|stmt| roles.collect(draft, stmt, latent.variable));
        roles.ceilings.retain(|ceiling| {
            let is_bound = bound
                .root_variable()
                .is_some_and(|root| !bound.ty.is_scalar() && ceiling.root_variable() == Some(root));
            !is_bound && draft.difference(&bound, ceiling).is_none_or(|margin| margin < 0)
        });
        let is_flat_count = roles.is_counted && !roles.is_index && !roles.has_ending_distribution;
        let ceilings = match roles.has_endless_distribution || is_flat_count {
            true => Vec::new(),
            false => Some(roles.ceilings).filter(|ceilings| !ceilings.is_empty())?,
        };
        let (variable, probabilities) = (latent.variable, probabilities.to_owned());
        Some(Count { variable, probabilities, bound, ceilings })
    }
}

impl Roles {
    fn collect(&mut self, draft: &Draft, stmt: &Stmt, state: VariableId) {
        let holds_state = |expr: &Expr| is_computed_from(expr, state);
        for_each_part(stmt, &mut |inner, part| {
            let truncation = match &inner.kind {
                StmtKind::Tilde(tilde) if std::ptr::eq(part, &tilde.density) => {
                    tilde.truncation.as_ref().and_then(|ends| ends.upper.as_ref())
                }
                _ => None,
            };
            match &part.kind {
                ExprKind::Index(_, indices) => {
                    self.is_index |= indices.iter().flat_map(Index::expressions).any(holds_state)
                }
                ExprKind::Call(_, arguments)
                    if truncation.is_some() && holds_state(&arguments[0]) =>
                {
                    self.ends_at(draft, &arguments[0], truncation.map(|(end, _)| end))
                }
                ExprKind::Call(Callee::User { function, .. }, arguments) => {
                    let function = &draft.program[*function];
                    for (given, &own) in arguments.iter().zip(&function.arguments) {
                        if holds_state(given) && self.followed.insert(own) {
                            function.body.iter().for_each(|body| self.collect(draft, body, own));
                        }
                    }
                }
                ExprKind::Call(Callee::Builtin(name), arguments) => {
                    self.call(draft, name, arguments, &holds_state)
                }
                _ => {}
            }
        });
    }

    fn call(
        &mut self,
        draft: &Draft,
        name: &str,
        arguments: &[Expr],
        holds_state: &impl Fn(&Expr) -> bool,
    ) {
        let Some(distribution) = distribution_of(name).and_then(stan_signatures::distribution)
        else {
            let is_factorial = has_trait(name, Trait::Factorial);
            return self.is_counted |= is_factorial && holds_state(&arguments[0]);
        };
        let others = || distribution.arguments.iter().zip(&arguments[1..]);
        self.is_counted |=
            others().any(|(role, given)| role.domain == Domain::Count && holds_state(given));
        if !holds_state(&arguments[0]) {
            return;
        }
        match distribution.outcome.domain {
            Domain::CountUpTo(most) | Domain::Between(_, most) => {
                let ceiling = others().find(|(role, _)| role.name == most);
                self.ends_at(draft, &arguments[0], ceiling.map(|(_, given)| given))
            }
            Domain::Binary | Domain::Category => self.has_ending_distribution = true,
            Domain::Count | Domain::PositiveInteger => self.has_endless_distribution = true,
            _ => {}
        }
    }

    fn ends_at(&mut self, draft: &Draft, outcome: &Expr, ceiling: Option<&Expr>) {
        self.has_ending_distribution = true;
        let Some(ceiling) = ceiling.filter(|_| outcome.root_variable().is_some()) else { return };
        // Where another integer is the ceiling, that one's bound counts.
        let declared = ceiling.root_variable().filter(|_| !draft.is_fixed(ceiling));
        let bound = declared
            .and_then(|other| draft.declared_type(other)?.constraint().expressions().last());
        self.ceilings.push(bound.unwrap_or(ceiling).unpromoted().clone());
    }
}

/// Whether an integer expression is the state, or a sum with it.
fn is_computed_from(expr: &Expr, state: VariableId) -> bool {
    let expr = expr.unpromoted();
    match &expr.kind {
        ExprKind::Binary(_, left, right) => {
            expr.ty == Type::Int
                && (is_computed_from(left, state) || is_computed_from(right, state))
        }
        _ => expr.root_variable() == Some(state),
    }
}
