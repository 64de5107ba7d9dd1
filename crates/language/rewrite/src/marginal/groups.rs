//! Integer parameters that are summed out together, and the tables that hold their terms.

use stan_program::{BinaryOp, Expr, Stmt, Type, VariableId};

use super::latent::Latent;
use super::regions::Footprint;
use super::usage::is_evidently_all_used;
use crate::codes::{Refusal, refusal};
use crate::draft::Draft;
use crate::tree::{binary, counter, integer};

/// Parameters of one shape that some statement uses together. A state is a value for each.
pub struct Group {
    pub members: Vec<Member>,
    /// The members' names, joined.
    pub name: String,
    /// For each element and state, the terms that use that element alone.
    pub table: VariableId,
    pub chain: Option<Chain>,
    pub thresholds: Option<Thresholds>,
}

pub struct Member {
    pub latent: Latent,
    /// The counters over its values, at an element and at the one before.
    pub current: VariableId,
    pub previous: VariableId,
    /// For each element, 1 if the model uses it. Absent where it evidently uses all.
    pub used: Option<VariableId>,
    /// The generated quantity with the probabilities of its values.
    pub probabilities: String,
}

pub struct Chain {
    pub axis: usize,
    /// For each element, previous state and state, the terms that use both.
    pub table: VariableId,
}

/// The terms that hold for every state from some value on, and for every state up to one.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub from: VariableId,
    pub until: VariableId,
}

impl Group {
    pub fn all(
        draft: &mut Draft,
        latents: Vec<Latent>,
        footprints: &[Footprint],
        body: &[Stmt],
    ) -> Result<Vec<Group>, Refusal> {
        let mut sets: Vec<Vec<Latent>> = latents.into_iter().map(|latent| vec![latent]).collect();
        for footprint in footprints {
            let is_used = |set: &mut Vec<Latent>| {
                set.iter().any(|latent| footprint.variables.contains(&latent.variable))
            };
            let mut joined: Vec<Latent> = sets.extract_if(.., is_used).flatten().collect();
            joined.sort_by_key(|latent| latent.variable);
            if let Some(odd) = joined
                .iter()
                .find(|latent| draft.list(&latent.sizes) != draft.list(&joined[0].sizes))
            {
                let reason = format!(
                    "this ties `{}` to `{}`, whose sizes differ",
                    draft.name(joined[0].variable),
                    draft.name(odd.variable)
                );
                return Err(refusal(
                    footprint.span,
                    reason,
                    "integers that are used together must be declared with the same sizes",
                ));
            }
            sets.push(joined);
        }
        sets.sort_by_key(|set| set[0].variable);
        sets.into_iter().map(|set| Group::new(draft, set, footprints, body)).collect()
    }

    fn new(
        draft: &mut Draft,
        latents: Vec<Latent>,
        footprints: &[Footprint],
        body: &[Stmt],
    ) -> Result<Group, Refusal> {
        let name =
            latents.iter().map(|latent| draft.name(latent.variable)).collect::<Vec<_>>().join("_");
        let own = footprints.iter().filter(|footprint| {
            latents.iter().any(|latent| footprint.variables.contains(&latent.variable))
        });
        let steps: Vec<_> =
            own.filter_map(|footprint| Some((footprint.step?, footprint.span))).collect();
        if let Some(&(_, span)) = steps.iter().find(|step| step.0 != steps[0].0) {
            let reason = format!("this links the elements of `{name}` along a second dimension");
            let refused = refusal(span, reason, "a chain runs along one dimension");
            return Err(Box::new(
                refused.with_related(steps[0].1, "they are linked along another here"),
            ));
        }
        let mut add = |name: String, ty: Type| draft.add_for(latents[0].variable, &name, ty);
        let dimensions = latents[0].sizes.len();
        let table = add(format!("{name}_lprob"), Type::Vector.array_of(dimensions));
        let chain = steps.first().map(|&(axis, _)| Chain {
            axis,
            table: add(format!("{name}_lstep"), Type::Matrix.array_of(dimensions)),
        });
        let mut members = Vec::new();
        for latent in latents {
            let (variable, own) = (latent.variable, draft.name(latent.variable).to_owned());
            let is_all_used = is_evidently_all_used(draft, &latent, body);
            let mut add = |role, ty| draft.add_for(variable, &format!("{own}_{role}"), ty);
            let (current, previous) = (add("value", Type::Int), add("before", Type::Int));
            let used = (!is_all_used).then(|| add("used", Type::Int.array_of(dimensions)));
            let probabilities = draft.fresh_name(&format!("{own}_prob"));
            members.push(Member { latent, current, previous, used, probabilities });
        }
        Ok(Group { members, name, table, chain, thresholds: None })
    }

    pub fn member(&self, variable: VariableId) -> Option<&Member> {
        self.members.iter().find(|member| member.latent.variable == variable)
    }

    /// The member by whose name and declaration messages know the group.
    pub fn first(&self) -> VariableId {
        self.members[0].latent.variable
    }

    pub fn sizes(&self) -> &[Expr] {
        &self.members[0].latent.sizes
    }

    /// The number of states.
    pub fn count(&self, draft: &Draft) -> Expr {
        let counts = self.members.iter().map(|member| member.latent.count(draft));
        counts
            .reduce(|left, right| binary(BinaryOp::Multiply, left, right, Type::Int))
            .unwrap_or(integer(1))
    }

    /// The place in a table of the state that the counters hold.
    pub fn position(&self, draft: &Draft, counter_of: impl Fn(&Member) -> VariableId) -> Expr {
        let from_zero = self.members.iter().fold(None, |outer: Option<Expr>, member| {
            let skipped = outer.map_or(integer(0), |outer| {
                binary(BinaryOp::Multiply, outer, member.latent.count(draft), Type::Int)
            });
            Some(draft.sum(&[&skipped, &counter(counter_of(member))], &[&member.latent.lower], 0))
        });
        draft.sum(&[&from_zero.unwrap_or(integer(0))], &[], 1)
    }

    /// Sizes or indices in the tables' order, which has a chain's dimension last.
    pub fn arrange<T: Clone>(&self, by_dimension: &[T]) -> Vec<T> {
        let mut arranged = by_dimension.to_vec();
        if let Some(chain) = &self.chain {
            arranged[chain.axis..].rotate_left(1);
        }
        arranged
    }
}
