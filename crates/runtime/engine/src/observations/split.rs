//! The log density at any point, split as a layout says.

use std::sync::Arc;

use stan_autodiff::{Fault, FaultKind, Real, abandon_trace, show, with_graph};

use super::attribution::{Owner, Share, attribute};
use super::layout::{Account, Layout, Method, own_density};
use super::ledger::{Form, Ledger, Relation, Tail, UNBOUNDED};
use crate::evaluator::{Evaluator, Tracker};
use crate::model::Model;

/// The relative difference that rounding may leave between two ways to one number.
pub(super) const ROUNDING: f64 = 1e-8;

/// A split starts with the log density, what belongs to nobody, such as the Jacobian, and the
/// unassigned terms. The observations and the priors follow, and then what replicates need.
pub(super) const TOTAL: usize = 0;
const REST: usize = 1;
pub(super) const UNASSIGNED: usize = 2;
pub(super) const FIRST_OBSERVATION: usize = 3;

pub(super) fn must_add_up(parts: impl Iterator<Item = f64>, total: f64) -> Result<(), Fault> {
    let (sum, size) = parts.fold((0.0, 1.0), |(sum, size), x| (sum + x, size + x.abs()));
    if (sum - total).abs() <= ROUNDING * size || !f64::is_finite(sum) && !total.is_finite() {
        return Ok(());
    }
    Err(Fault::fatal(format!(
        "the observations' terms and the others add up to {}, but the log density is {}; this is a \
         fault in stan-ls, so please report it",
        show(sum),
        show(total)
    )))
}

impl Model {
    /// Gives the ledger, and the terms that are not in it: those of the Jacobian.
    pub(super) fn run_tracked(
        &self,
        evaluator: &mut Evaluator<'_>,
        start: Tracker,
        point: &[Real],
    ) -> Result<(Ledger, Vec<Real>), Fault> {
        // Folding would renumber the nodes that the ledger holds.
        with_graph(|graph| graph.folding = None);
        let ledger = evaluator.tracked(start, |evaluator| self.run_terms(evaluator, point))?.ledger;
        let mut tracked = ledger.additions.iter().map(|(position, _)| *position).peekable();
        let terms = evaluator.terms.iter().enumerate();
        let others = terms.filter(|(position, _)| tracked.next_if_eq(position).is_none());
        let others = others.map(|(_, term)| *term).collect();
        Ok((ledger, others))
    }
}

impl Layout {
    pub(super) fn first_prior(&self) -> usize {
        FIRST_OBSERVATION + self.observations.len()
    }

    pub(super) fn first_source(&self) -> usize {
        self.first_prior() + self.priors.len()
    }

    /// Each share with the position of its sum in a split.
    fn shares(&self, ledger: &Ledger) -> Result<Vec<(usize, Share)>, Fault> {
        let mut partition = self.partition.clone();
        let shares = attribute(ledger, &mut partition)?;
        let changed = |place| {
            let message = "the terms that make one observation differ from draw to draw";
            let mut fault = Fault::new(FaultKind::OffTrace, message);
            fault.place = place;
            fault
        };
        if partition.joins != self.partition.joins {
            return Err(changed(self.observations.first().map(|first| first.statement)));
        }
        let place = |share: Share| match (share.owner, self.account(&share)) {
            (Owner::Element(element), _) => match self.observation_of[element] {
                Some(observation) => Ok((FIRST_OBSERVATION + observation, share)),
                None => Err(changed(Some(share.statement))),
            },
            (_, Some(Account::Prior(prior))) => Ok((self.first_prior() + prior, share)),
            (_, Some(Account::Unassigned)) => Ok((UNASSIGNED, share)),
            (_, None) => Ok((REST, share)),
        };
        shares.into_iter().map(place).collect()
    }

    /// `values` are those of the elements.
    pub(super) fn split(
        &self,
        model: &Model,
        evaluator: &mut Evaluator<'_>,
        start: Tracker,
        point: &[Real],
        values: Option<&[Real]>,
    ) -> Result<Vec<Real>, Fault> {
        let (ledger, others) = model.run_tracked(evaluator, start, point)?;
        let mut shares = self.shares(&ledger)?;
        shares.sort_by_key(|(position, _)| *position);
        let mut owned: Vec<&[(usize, Share)]> = vec![&[]; self.first_source()];
        shares.chunk_by(|a, b| a.0 == b.0).for_each(|own| owned[own[0].0] = own);
        let sum = |own: &&[(usize, Share)]| own.iter().map(|(_, share)| share.term.amount()).sum();
        let mut split: Vec<Real> = owned.iter().map(sum).collect();
        split[TOTAL] = Real::total(&evaluator.terms);
        split[REST] += Real::total(&others);
        if let Some(values) = values {
            let mut rng = model.fixed_rng();
            for (position, own) in owned[FIRST_OBSERVATION..self.first_prior()].iter().enumerate() {
                let end = split.len() + self.source_length(position);
                self.append_source(position, own, &ledger, values, &mut rng, &mut split);
                split.resize(end, Real::NAN);
            }
        }
        Ok(split)
    }

    /// A source is the two bounds of a replicate. For a generator it goes on with what the outcome
    /// adds to each element, and the arguments.
    pub(super) fn source_length(&self, observation: usize) -> usize {
        match &self.methods[observation] {
            Method::Generator(generator, elements) => {
                2 + elements.len() + generator.argument_count()
            }
            Method::Terms { .. } => 2,
            Method::Impossible(_) => 0,
        }
    }

    fn append_source(
        &self,
        position: usize,
        shares: &[(usize, Share)],
        ledger: &Ledger,
        values: &[Real],
        rng: &mut stan_autodiff::Rng,
        split: &mut Vec<Real>,
    ) {
        match (&self.methods[position], shares) {
            (Method::Generator(generator, elements), [(_, share)])
                if let Some(density) = own_density(ledger, share)
                    && let Some(arguments) = generator.arguments(density, rng) =>
            {
                split.extend(density.bounds);
                let shift = |(&outcome, &element): (&Real, &usize)| match density.relation {
                    Relation::Copy => Real::ZERO,
                    _ => outcome - values[element],
                };
                split.extend(density.outcome.numbers().iter().zip(elements).map(shift));
                split.extend(arguments);
            }
            (Method::Generator(..), _) => abandon_trace(),
            (Method::Terms { .. }, _) => split.extend(self.bounds(position, shares, ledger)),
            (Method::Impossible(_), _) => {}
        }
    }

    /// Those of a truncation, by `T[ , ]` or by hand, unless the value itself decides on it.
    fn bounds(&self, position: usize, shares: &[(usize, Share)], ledger: &Ledger) -> [Real; 2] {
        let observation = &self.observations[position];
        let gap = f64::from(self.elements.variables[observation.variable].is_integer);
        let [mut lower, mut upper] = UNBOUNDED;
        for (_, Share { term, .. }) in shares {
            let tags = match &ledger.entries[term.operand.tag].form {
                Form::Mixed(tags) => &tags[..],
                _ => std::slice::from_ref(&term.operand.tag),
            };
            let density = |&tag: &usize| match ledger.entries[tag].form {
                Form::Density(density) => Some(&ledger.densities[density]),
                _ => None,
            };
            let mut densities = Vec::from_iter(tags.iter().filter_map(density));
            densities.retain(|it| !it.control.contains(observation.elements[0]));
            let end = |tail: usize| densities[tail].outcome.numbers()[0];
            match densities[..] {
                [only] if only.tail.is_none() => {
                    (lower, upper) = (lower.max(only.bounds[0]), upper.min(only.bounds[1]))
                }
                _ if !term.is_subtracted || term.outcome().is_some() => {}
                [only] if only.tail == Some(Tail::Lower) => upper = upper.min(end(0)),
                [_] => lower = lower.max(end(0) + gap),
                [_, _] => {
                    lower = lower.max(end(0).min(end(1)) + gap);
                    upper = upper.min(end(0).max(end(1)));
                }
                _ => {}
            }
        }
        [lower, upper]
    }
}

/// The observations that a model leaves out of its log density.
pub(crate) struct Omission {
    layout: Arc<Layout>,
    /// By position in a split.
    is_omitted: Vec<bool>,
    start: Tracker,
}

impl Omission {
    pub(super) fn new(layout: Arc<Layout>, observations: &[usize], with_unassigned: bool) -> Self {
        let mut is_omitted = vec![false; layout.first_source()];
        observations.iter().for_each(|&each| is_omitted[FIRST_OBSERVATION + each] = true);
        is_omitted[UNASSIGNED] = with_unassigned;
        let is_skipped =
            |of: &Option<usize>| of.is_some_and(|each| is_omitted[FIRST_OBSERVATION + each]);
        let mut start = layout.elements.start.clone();
        start.skipped = (!layout.nests_densities)
            .then(|| layout.observation_of.iter().map(is_skipped).collect());
        Omission { layout, is_omitted, start }
    }

    /// Leaves the other terms in the evaluator.
    pub fn run(
        &self,
        model: &Model,
        evaluator: &mut Evaluator<'_>,
        point: &[Real],
    ) -> Result<(), Fault> {
        let (ledger, mut terms) = model.run_tracked(evaluator, self.start.clone(), point)?;
        let kept = self.layout.shares(&ledger)?.into_iter().filter(|(at, _)| !self.is_omitted[*at]);
        terms.extend(kept.map(|(_, share)| share.term.amount()));
        evaluator.terms = terms;
        Ok(())
    }
}
