//! Which integer parameters are summed out together, and in which way.

use stan_program::{Expr, Stmt, Type, VariableId};

use super::latent::Latent;
use super::member::Member;
use super::network::Network;
use super::regions::Footprint;
use crate::draft::Draft;
use crate::tree::counter;

#[derive(Default)]
pub struct Groups {
    pub alone: Vec<Alone>,
    pub networks: Vec<Network>,
}

/// An integer whose elements are independent or form chains, as the program alone shows.
pub struct Alone {
    pub member: Member,
    /// The counter over its values.
    pub current: VariableId,
    /// For each element and state, the terms that use that element alone.
    pub table: VariableId,
    pub chain: Option<Chain>,
    pub thresholds: Option<Thresholds>,
}

pub struct Chain {
    pub axis: usize,
    /// The counter over the values of the element before.
    pub previous: VariableId,
    /// For each element, previous state and state, the terms that use both.
    pub table: VariableId,
}

/// The terms that hold for every state from some value on, and for every state up to one.
#[derive(Clone, Copy)]
pub struct Thresholds {
    pub from: VariableId,
    pub until: VariableId,
}

impl Groups {
    pub fn new(
        draft: &mut Draft,
        latents: Vec<Latent>,
        footprints: &[Footprint],
        body: &[Stmt],
    ) -> Groups {
        let mut sets: Vec<Vec<Member>> =
            latents.into_iter().map(|latent| vec![Member::new(draft, latent, body)]).collect();
        let is_used = |set: &[Member], footprint: &Footprint| {
            set.iter().any(|member| footprint.variables.contains(&member.latent.variable))
        };
        for footprint in footprints {
            let mut joined: Vec<Member> =
                sets.extract_if(.., |set| is_used(set, footprint)).flatten().collect();
            joined.sort_by_key(|member| member.latent.variable);
            sets.push(joined);
        }
        sets.sort_by_key(|set| set[0].latent.variable);
        let mut groups = Groups::default();
        for mut set in sets {
            let own: Vec<&Footprint> = footprints.iter().filter(|it| is_used(&set, it)).collect();
            let mut axes: Vec<usize> =
                own.iter().filter_map(|footprint| footprint.element.as_ref()?.step).collect();
            axes.dedup();
            if axes.len() <= 1 && own.iter().all(|footprint| footprint.element.is_some()) {
                groups.alone.push(Alone::new(draft, set.remove(0), axes.pop()));
            } else {
                groups.networks.push(Network::new(draft, set, &own));
            }
        }
        groups
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        let alone = self.alone.iter().map(|alone| &alone.member);
        alone.chain(self.networks.iter().flat_map(|network| &network.members))
    }
}

impl Alone {
    fn new(draft: &mut Draft, member: Member, axis: Option<usize>) -> Alone {
        let (variable, dimensions) = (member.latent.variable, member.latent.sizes.len());
        let name = draft.name(variable).to_owned();
        let mut add = |role: &str, ty| draft.add_for(variable, &format!("{name}_{role}"), ty);
        let (current, table) =
            (add("value", Type::Int), add("lprob", Type::Vector.array_of(dimensions)));
        let chain = axis.map(|axis| Chain {
            axis,
            previous: add("before", Type::Int),
            table: add("lstep", Type::Matrix.array_of(dimensions)),
        });
        Alone { member, current, table, chain, thresholds: None }
    }

    pub fn latent(&self) -> &Latent {
        &self.member.latent
    }

    /// The place in a table of the state that a counter holds.
    pub fn position(&self, draft: &Draft, state: VariableId) -> Expr {
        draft.sum(&[&counter(state)], &[&self.latent().lower], 1)
    }

    /// Sizes or indices in the tables' order, which has a chain's dimension last.
    pub fn arrange<T: Clone>(&self, by_dimension: &[T]) -> Vec<T> {
        let mut arranged = by_dimension.to_vec();
        if let Some(chain) = &self.chain {
            arranged[chain.axis..].rotate_left(1);
        }
        arranged
    }

    /// The sizes of the dimensions over independent units.
    pub fn units(&self) -> Vec<Expr> {
        let mut sizes = self.arrange(&self.latent().sizes);
        sizes.truncate(sizes.len() - usize::from(self.chain.is_some()));
        sizes
    }
}
