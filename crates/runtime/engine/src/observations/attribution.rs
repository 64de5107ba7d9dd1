//! Deciding whose each term of the log density is.
//!
//! A density of observed elements is theirs, and elements whose densities are mixed become one
//! observation. Any other term goes to the observation that it was added with, that its pass of a
//! loop is about, or that it reads.

use rustc_hash::FxHashMap;
use stan_autodiff::{Fault, Real, is_tracing};
use stan_diagnostics::Span;

use super::ledger::{Density, Form, Ledger, OUTERMOST, Tag};
use super::outcomes::address;
use super::partition::Partition;
use super::terms::{Group, Term, take_apart};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    /// The observation with this element.
    Element(usize),
    Prior,
    /// A formula that has nothing to do with any density or observation.
    Formula,
    Unassigned(Doubt),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Doubt {
    /// One density, or one mixture, holds both observations and parameters.
    Entangled,
    /// A subtracted tail that matches no densities.
    Normaliser,
    /// It is added along with several observations, or reads several.
    Shared,
    /// A density of a fixed outcome, apart from any observation.
    Unrelated,
    ReadsTarget,
}

pub(crate) struct Share {
    pub term: Term,
    pub owner: Owner,
    pub statement: Span,
}

/// What a group or a scope holds.
#[derive(Clone, Copy, Default)]
struct Members {
    /// An element of one of its observations.
    element: Option<usize>,
    has_several: bool,
    has_prior: bool,
}

impl Members {
    fn add(&mut self, other: Members) {
        self.has_several |=
            other.has_several || self.element.zip(other.element).is_some_and(|(a, b)| a != b);
        self.element = self.element.or(other.element);
        self.has_prior |= other.has_prior;
    }

    fn is_empty(self) -> bool {
        self.element.is_none() && !self.has_prior
    }

    fn only_observation(self) -> Option<usize> {
        self.element.filter(|_| !self.has_several)
    }
}

/// For each group and scope, the innermost one around it that has members, and those members.
struct Surroundings {
    groups: Vec<(usize, Members)>,
    scopes: Vec<(usize, Members)>,
}

/// Adds each node's members to those around it, and lets an empty node stand for the one around it.
fn nest(mut members: Vec<Members>, outer: impl Fn(usize) -> usize) -> Vec<(usize, Members)> {
    for node in (1..members.len()).rev().filter(|&node| outer(node) != OUTERMOST) {
        let inner = members[node];
        members[outer(node)].add(inner);
    }
    let mut nested = vec![(OUTERMOST, Members::default())];
    for (node, &own) in members.iter().enumerate().skip(1) {
        nested.push(if own.is_empty() { nested[outer(node)] } else { (node, own) });
    }
    nested
}

struct Attribution<'a> {
    ledger: &'a Ledger,
    groups: Vec<Group>,
    partition: &'a mut Partition,
}

pub(crate) fn attribute(ledger: &Ledger, partition: &mut Partition) -> Result<Vec<Share>, Fault> {
    let (terms, groups) = take_apart(ledger)?;
    let mut attribution = Attribution { ledger, groups, partition };
    attribution.join_outcomes(&terms);
    let (terms, mut shares) = attribution.match_normalisers(terms);
    attribution.join_units(&terms);
    let around = attribution.surroundings(&terms);
    for term in terms {
        let owner = attribution.owner(&term, &around);
        shares.push(attribution.share(term, owner));
    }
    Ok(shares)
}

impl Attribution<'_> {
    fn density(&self, term: &Term) -> Option<&Density> {
        Some(&self.ledger.densities[term.contents.density?])
    }

    fn is_normaliser(&self, term: &Term) -> bool {
        term.is_subtracted
            && term.outcome().is_none()
            && !term.contents.has_prior
            && self.density(term).is_some_and(|density| density.tail.is_some())
    }

    fn share(&self, term: Term, owner: Owner) -> Share {
        let added = self.groups[term.group].addend.statement;
        let is_stated = term.outcome().is_some() || term.contents.has_prior;
        let statement = self.density(&term).filter(|_| is_stated).map_or(added, |it| it.statement);
        Share { term, owner, statement }
    }

    /// Joins the elements of each multivariate outcome, and of the densities in each mixture.
    fn join_outcomes(&mut self, terms: &[Term]) {
        let ledger = self.ledger;
        let mut is_seen = vec![false; ledger.entries.len()];
        for term in terms {
            let Some(element) = term.outcome() else { continue };
            let outcome = |tag: Tag| match term.contents.outcome {
                Some(_) => ledger.entries[tag].contents.outcome,
                None => ledger.entries[tag].contents.tail_outcome,
            };
            let mut pending = vec![term.operand.tag];
            while let Some(tag) = pending.pop() {
                let Some(other) = outcome(tag) else { continue };
                self.partition.join([element, other]);
                match &ledger.entries[tag].form {
                    _ if std::mem::replace(&mut is_seen[tag], true) => {}
                    &Form::Density(density) => {
                        self.partition.join(ledger.densities[density].elements.iter().copied())
                    }
                    Form::Sum { parts, .. } => pending.extend(parts.iter().map(|it| it.1.tag)),
                    Form::Mixed(parts) => pending.extend(parts),
                    Form::Formula | Form::Target => {}
                }
            }
        }
    }

    /// Gives the tails that truncate a distribution by hand to the densities with their arguments.
    fn match_normalisers(&mut self, terms: Vec<Term>) -> (Vec<Term>, Vec<Share>) {
        if !terms.iter().any(|term| self.is_normaliser(term)) {
            return (terms, Vec::new());
        }
        // Numbers that are equal at this point need not be so at the others that a trace serves.
        let is_traced = is_tracing();
        let key = |term: &Term| {
            let density = self.density(term)?;
            let numbers = density.arguments.iter().flat_map(|it| it.numbers().into_owned());
            let identity = |x: Real| if is_traced { x } else { x.current().into() };
            Some((address(density.distribution?), Vec::from_iter(numbers.map(identity))))
        };
        let (mut positions, mut families) = (FxHashMap::default(), Vec::new());
        for (position, term) in terms.iter().enumerate() {
            let is_tail = self.is_normaliser(term);
            if let Some(key) = key(term).filter(|_| is_tail || direct_owner(term).is_some()) {
                let family = *positions.entry(key).or_insert(families.len());
                families.resize(families.len().max(family + 1), [Vec::new(), Vec::new()]);
                families[family][usize::from(is_tail)].push(position);
            }
        }
        let (mut shares, mut is_shared) = (Vec::new(), vec![false; terms.len()]);
        for [densities, tails] in families {
            let weight = |term: usize| terms[term].weight.as_constant().unwrap_or(f64::NAN);
            let cancels = |(&density, &tail): (&usize, &usize)| weight(density) == -weight(tail);
            let total = |terms: &[usize]| terms.iter().map(|&term| weight(term)).sum::<f64>();
            let is_paired =
                tails.len() == densities.len() && densities.iter().zip(&tails).all(cancels);
            let is_for_all = tails.len() == 1 && total(&tails) == -total(&densities);
            if !is_paired && !is_for_all {
                continue;
            }
            for (&density, &tail) in densities.iter().zip(tails.iter().cycle()) {
                let Some(owner) = direct_owner(&terms[density]) else { continue };
                let term = Term { weight: -terms[density].weight, ..terms[tail].clone() };
                let statement = self.density(&terms[density]).map(|it| it.statement);
                shares.push(Share { term, owner, statement: statement.unwrap_or_default() });
                is_shared[tail] = true;
            }
        }
        let others = terms.into_iter().zip(is_shared).filter(|(_, is_shared)| !is_shared);
        (others.map(|(term, _)| term).collect(), shares)
    }

    fn scope(&self, term: &Term) -> usize {
        self.groups[term.group].addend.scope
    }

    fn surroundings(&mut self, terms: &[Term]) -> Surroundings {
        let mut groups = vec![Members::default(); self.groups.len()];
        let mut scopes = vec![Members::default(); self.ledger.scopes.len()];
        for term in terms {
            let element = term.outcome().map(|element| self.partition.first(element));
            let own = Members { element, has_several: false, has_prior: term.contents.has_prior };
            groups[term.group].add(own);
            scopes[self.scope(term)].add(own);
        }
        Surroundings {
            groups: nest(groups, |group| self.groups[group].outer),
            scopes: nest(scopes, |scope| self.ledger.scopes[scope].outer),
        }
    }

    /// Joins the elements that share a term of the parameters: the visits to one site, say, which
    /// share its probability of being occupied.
    fn join_units(&mut self, terms: &[Term]) {
        let (ledger, around) = (self.ledger, self.surroundings(terms));
        let mut is_unit = vec![false; ledger.scopes.len()];
        for term in terms.iter().filter(|term| direct_owner(term).is_none() && term.varies()) {
            let (group, with) = around.groups[term.group];
            let (pass, in_pass) = around.scopes[self.scope(term)];
            let nearby = with.only_observation().or(in_pass.element);
            let is_with_prior = with.has_prior && with.element.is_none();
            if is_with_prior || self.is_normaliser(term) && nearby.is_some() && !in_pass.has_several
            {
                continue;
            }
            if !term.reads.is_empty() && nearby.is_none_or(|it| term.reads.contains(it)) {
                self.partition.join(term.reads.ranges().flatten());
            } else if with.only_observation().is_none() {
                let is_beside = group == term.group && with.element.is_some() && !with.has_prior;
                is_unit[pass] |= term.contents.has_fixed_outcome || is_beside;
                let outwards = std::iter::successors(Some(self.scope(term)), |&scope| {
                    (scope != OUTERMOST).then(|| ledger.scopes[scope].outer)
                });
                if let Some(scope) =
                    outwards.into_iter().find(|&it| !ledger.scopes[it].outcome.is_empty())
                {
                    self.partition.join(ledger.scopes[scope].outcome.iter().copied());
                }
            }
        }
        let mut units: Vec<Option<usize>> = vec![None];
        for (scope, is_unit) in ledger.scopes.iter().zip(is_unit).skip(1) {
            let own = around.scopes[units.len()].1.element.filter(|_| is_unit);
            units.push(units[scope.outer].or(own));
        }
        for term in terms {
            self.partition.join(
                term.outcome()
                    .into_iter()
                    .zip(units[self.scope(term)])
                    .flat_map(<[usize; 2]>::from),
            );
        }
    }

    /// It does not ask whether the term varies, so that constants give what a tape does.
    fn owner(&mut self, term: &Term, around: &Surroundings) -> Owner {
        if let Form::Target = self.ledger.entries[term.operand.tag].form {
            return Owner::Unassigned(Doubt::ReadsTarget);
        } else if let Some(owner) = direct_owner(term) {
            return owner;
        }
        let (with, in_pass) = (around.groups[term.group].1, around.scopes[self.scope(term)].1);
        let is_normaliser = self.is_normaliser(term);
        let has_fixed_outcome = term.contents.has_fixed_outcome;
        let follows_pass = has_fixed_outcome || is_normaliser && !in_pass.has_prior;
        let read = self.partition.common(term.reads.ranges().flatten());
        let is_with_prior = with.has_prior && with.element.is_none();
        let nearby = match with.only_observation() {
            Some(element) if !with.has_prior => Some(element),
            _ if is_with_prior => return Owner::Prior,
            _ if follows_pass || !term.reads.is_empty() => in_pass.only_observation(),
            _ => None,
        };
        let outcome = &self.ledger.scopes[self.scope(term)].outcome;
        match nearby.or(read).or_else(|| self.partition.common(outcome.iter().copied())) {
            Some(element) => Owner::Element(element),
            None if is_normaliser && in_pass.has_prior && in_pass.element.is_none() => Owner::Prior,
            None if is_normaliser => Owner::Unassigned(Doubt::Normaliser),
            None if with.element.is_some() || !term.reads.is_empty() => {
                Owner::Unassigned(Doubt::Shared)
            }
            None if has_fixed_outcome => Owner::Unassigned(Doubt::Unrelated),
            None => Owner::Formula,
        }
    }
}

/// Whose a term is by the densities in it.
fn direct_owner(term: &Term) -> Option<Owner> {
    match (term.outcome(), term.contents.has_prior) {
        (Some(_), true) => Some(Owner::Unassigned(Doubt::Entangled)),
        (Some(element), false) => Some(Owner::Element(element)),
        (None, true) => Some(Owner::Prior),
        (None, false) => None,
    }
}
