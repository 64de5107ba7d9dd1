//! A model's observations and priors, as one evaluation on a tape shows them.

use rustc_hash::{FxHashMap, FxHashSet};
use stan_autodiff::{Fault, FaultKind, Graph, Real, input};
use stan_dataflow::{FactorKind, Flow};
use stan_diagnostics::Span;
use stan_signatures::Distribution;

use super::attribution::{Doubt, Owner, Share, attribute};
use super::elements::Elements;
use super::gaps::{Gap, Lack};
use super::generator::Generator;
use super::ledger::{Density, Form, Ledger, Relation};
use super::partition::Partition;
use super::reads::Reads;
use super::split::must_add_up;
use crate::model::Model;

/// One element, a multivariate outcome, or the elements that share a mixture: whatever has a log
/// likelihood of its own.
#[derive(Clone, Debug)]
pub struct Observation {
    /// The position of its first element's variable.
    pub variable: usize,
    pub elements: Vec<usize>,
    /// What tells it from the variable's others, from 1: `[i]` for the row `y[i, :]`.
    pub indices: Vec<usize>,
    /// That of its first density.
    pub statement: Span,
    /// Where one built-in distribution gives it.
    pub family: Option<&'static Distribution>,
    /// It has only tails, and its replicate is not censored.
    pub is_censored: bool,
    /// Its log likelihood has a weight, which its replicate ignores.
    pub is_weighted: bool,
    /// Whether all its terms are known. If not, its log likelihood is NaN, and a gap says why.
    pub is_complete: bool,
}

/// A statement that adds to the target and belongs to no observation.
#[derive(Clone, Debug)]
pub struct PriorStatement {
    pub statement: Span,
    /// If not, it is a formula such as a Jacobian.
    pub is_density: bool,
}

/// How an observation is replicated.
pub(super) enum Method {
    /// The elements are in the order of the outcome.
    Generator(Generator, Vec<usize>),
    /// From its terms, divided by their weight, as a function of its value.
    Terms {
        weight: f64,
    },
    Impossible(&'static str),
}

/// Where the terms of a statement that belong to no observation go.
#[derive(Clone, Copy)]
pub(super) enum Account {
    Prior(usize),
    Unassigned,
}

pub(crate) struct Layout {
    pub(super) elements: Elements,
    /// A point at which the model is valid.
    pub(super) point: Vec<f64>,
    pub(super) partition: Partition,
    pub(super) observations: Vec<Observation>,
    /// By element.
    pub(super) observation_of: Vec<Option<usize>>,
    /// By observation.
    pub(super) methods: Vec<Method>,
    pub(super) reads: Vec<Reads>,
    pub(super) priors: Vec<PriorStatement>,
    /// By statement, and by whether the terms are unassigned.
    accounts: FxHashMap<(Span, bool), Account>,
    pub(super) doubts: Vec<(Span, Doubt)>,
    pub(super) gaps: Vec<Gap>,
    pub(super) nests_densities: bool,
}

impl Layout {
    /// At the first valid one of these points.
    pub fn survey(
        model: &Model,
        flow: &Flow<'_>,
        elements: Elements,
        points: &[Vec<f64>],
    ) -> Result<Layout, Fault> {
        let mut first_fault = None;
        // On a tape, as the terms will be: a solver takes other steps where it also gives derivatives.
        let on_tape = |point: &[f64]| {
            Graph::tape().record(|| {
                let mut rng = model.fixed_rng();
                let mut evaluator = model.quiet_evaluator(&mut rng);
                model
                    .run_terms(&mut evaluator, &Vec::from_iter(point.iter().map(|&x| input(x))))?;
                Ok::<_, Fault>(Real::total(&evaluator.terms).current())
            })
        };
        let point = points.iter().find_map(|point| match on_tape(point) {
            Ok(log_density) if log_density.is_finite() => Some(Ok((point, log_density))),
            Err(fault) if fault.kind != FaultKind::Domain => Some(Err(fault)),
            invalid => {
                first_fault = first_fault.take().or(invalid.err());
                None
            }
        });
        let invalid =
            || first_fault.unwrap_or_else(|| Fault::domain("the log density is not finite"));
        let (point, log_density) = point.ok_or_else(invalid)??;
        let mut layout = Layout {
            partition: Partition::new(elements.values.len()),
            observation_of: vec![None; elements.values.len()],
            point: point.clone(),
            elements,
            observations: Vec::new(),
            methods: Vec::new(),
            reads: Vec::new(),
            priors: Vec::new(),
            accounts: FxHashMap::default(),
            doubts: Vec::new(),
            gaps: Vec::new(),
            nests_densities: false,
        };
        Graph::tape().record(|| {
            let mut rng = model.fixed_rng();
            let mut evaluator = model.quiet_evaluator(&mut rng);
            let inputs = Vec::from_iter(point.iter().map(|&x| input(x)));
            let start = layout.elements.start.clone();
            let (ledger, others) = model.run_tracked(&mut evaluator, start, &inputs)?;
            let shares = attribute(&ledger, &mut layout.partition)?;
            let parts = shares.iter().map(|share| share.term.amount()).chain(others);
            must_add_up(parts.map(Real::current), log_density)?;
            layout.nests_densities = ledger.nests_densities;
            layout.open_accounts(flow, &shares);
            layout.find_observations(model, &ledger, &shares);
            Ok::<_, Fault>(())
        })?;
        layout.name_observations();
        Ok(layout)
    }

    fn open_accounts(&mut self, flow: &Flow<'_>, shares: &[Share]) {
        let mut priors: Vec<(Span, bool)> = Vec::new();
        let mut doubts = FxHashSet::default();
        for Share { term, owner, statement } in shares {
            match *owner {
                Owner::Prior => priors.push((*statement, true)),
                Owner::Formula if term.varies() => priors.push((*statement, false)),
                Owner::Unassigned(doubt) if term.varies() && doubts.insert((*statement, doubt)) => {
                    self.accounts.insert((*statement, true), Account::Unassigned);
                    self.doubts.push((*statement, doubt));
                    self.gaps.push(Gap::new(*statement, Lack::LogLikelihood, doubt.reason()));
                }
                _ => {}
            }
        }
        // This point takes only one arm of a branch on a parameter.
        let guarded = flow.factors.iter().filter(|factor| {
            flow.is_guarded_by_parameter(factor)
                && !factor.is_inner
                && flow.kind_of(factor) == FactorKind::Prior
        });
        priors.extend(guarded.map(|factor| (factor.density.stmt.span, true)));
        priors.sort_by_key(|(span, is_density)| (span.file.0, span.range.start(), !is_density));
        priors.dedup_by_key(|(statement, _)| *statement);
        for (statement, is_density) in priors {
            self.accounts.insert((statement, false), Account::Prior(self.priors.len()));
            self.priors.push(PriorStatement { statement, is_density });
        }
    }

    /// None for a term that holds no parameter, and so matters to nobody.
    pub(super) fn account(&self, share: &Share) -> Option<Account> {
        self.accounts.get(&(share.statement, matches!(share.owner, Owner::Unassigned(_)))).copied()
    }

    fn find_observations(&mut self, model: &Model, ledger: &Ledger, shares: &[Share]) {
        let mut owned: Vec<Vec<&Share>> = vec![Vec::new(); self.observation_of.len()];
        for share in shares {
            if let Owner::Element(element) = share.owner {
                owned[self.partition.first(element)].push(share);
            }
        }
        for (element, shares) in owned.iter().enumerate() {
            let first = self.partition.first(element);
            if let Some(position) = self.observation_of[first] {
                self.observations[position].elements.push(element);
                self.observation_of[element] = Some(position);
            } else if !shares.is_empty() {
                self.observation_of[element] = Some(self.observations.len());
                self.observations.push(self.describe(element, ledger, shares));
            }
        }
        let mut rng = model.fixed_rng();
        for observation in &self.observations {
            let shares = &owned[observation.elements[0]];
            let mut reads = Reads::default();
            shares.iter().for_each(|share| reads.add(&share.term.reads));
            self.reads.push(reads);
            self.methods.push(self.method(observation, ledger, shares, &mut rng));
        }
    }

    fn describe(&self, first: usize, ledger: &Ledger, shares: &[&Share]) -> Observation {
        let stated = || shares.iter().filter(|share| share.term.outcome().is_some());
        let statement = stated().next().unwrap_or(&shares[0]).statement;
        let mut families = stated().map(|share| own_density(ledger, share)?.distribution);
        let family = families.next().flatten();
        let is_same =
            |other: Option<&Distribution>| other.map(|it| it.name) == family.map(|it| it.name);
        let is_doubted = |&(place, doubt): &(Span, Doubt)| match doubt {
            Doubt::Normaliser | Doubt::ReadsTarget => true,
            Doubt::Shared => place == statement,
            Doubt::Entangled | Doubt::Unrelated => false,
        };
        Observation {
            variable: self.elements.variable_of(first),
            elements: vec![first],
            indices: Vec::new(),
            statement,
            family: family.filter(|_| families.all(is_same)),
            is_censored: stated().next().is_some()
                && stated().all(|share| share.term.contents.outcome.is_none()),
            is_weighted: stated().any(|share| share.term.weight != Real::ONE),
            is_complete: !self.doubts.iter().any(is_doubted),
        }
    }

    fn method(
        &self,
        observation: &Observation,
        ledger: &Ledger,
        shares: &[&Share],
        rng: &mut stan_autodiff::Rng,
    ) -> Method {
        if !observation.is_complete {
            return Method::Impossible("some of its terms are not known");
        }
        let own = &observation.elements;
        let reads_itself = |reads: &Reads| {
            reads
                .ranges()
                .any(|range| [range.start(), range.end()].iter().all(|it| own.contains(it)))
        };
        if let [share] = shares
            && let Some(density) = own_density(ledger, share)
            && !share.term.is_subtracted
            && !density.is_guarded_by_parameter
            && density.relation != Relation::Transformed
            && density.elements.len() == own.len()
            && density.outcome.numbers().len() == own.len()
            && !reads_itself(&density.given)
            && !density.control.with(&share.term.context).contains(own[0])
            && let Some(generator) = Generator::of(density, rng)
        {
            let lacks_total = density.distribution.is_some_and(|it| it.counts_to_total())
                && self.elements.variables[observation.variable].is_absent;
            return match lacks_total {
                true => Method::Impossible("its total count is that of the data, which are absent"),
                false => Method::Generator(generator, density.elements.to_vec()),
            };
        }
        let is_integer =
            |&each: &usize| self.elements.variables[self.elements.variable_of(each)].is_integer;
        if own.len() > 1 && !own.iter().all(is_integer) {
            return Method::Impossible("it holds several real numbers, and has no generator");
        }
        let mut weights = shares.iter().map(|share| share.term.weight.as_constant().map(f64::abs));
        let weight = weights.next().flatten().filter(|&first| weights.all(|it| it == Some(first)));
        Method::Terms { weight: weight.filter(|_| observation.is_weighted).unwrap_or(1.0) }
    }

    /// An observation is named by the indices that its elements share, where that tells a
    /// variable's observations apart, and else by its first element.
    fn name_observations(&mut self) {
        let mut wholes = Vec::new();
        for own in self.observations.chunk_by_mut(|a, b| a.variable == b.variable) {
            let observed = &self.elements.variables[own[0].variable];
            let mut is_shared = vec![true; observed.sizes.len()];
            for observation in own.iter_mut() {
                observation.indices = observed.indices(observation.elements[0]);
                for &other in
                    observation.elements[1..].iter().filter(|it| observed.elements.contains(it))
                {
                    let pairs = observed.indices(other).into_iter().zip(&observation.indices);
                    is_shared.iter_mut().zip(pairs).for_each(|(is, (a, b))| *is &= a == *b);
                }
            }
            let shorten = |observation: &Observation| -> Vec<usize> {
                let indices = observation.indices.iter().zip(&is_shared);
                indices.filter(|(_, is_shared)| **is_shared).map(|(index, _)| *index).collect()
            };
            if own.iter().map(shorten).collect::<FxHashSet<_>>().len() == own.len() {
                own.iter_mut().for_each(|observation| observation.indices = shorten(observation));
            }
            if let [only] = own
                && only.elements.len() > 1
                && only.family.is_none_or(|family| family.outcome.is_number())
            {
                wholes.push((only.statement, observed.name.clone()));
            }
        }
        self.gaps.extend(wholes.into_iter().map(|(statement, name)| {
            let reason = format!(
                "the elements of `{name}` share their terms, so they have one log likelihood in all"
            );
            Gap::new(statement, Lack::LogLikelihood, reason)
        }));
    }
}

/// The density that a share is all of.
pub(super) fn own_density<'l>(ledger: &'l Ledger, share: &Share) -> Option<&'l Density> {
    match ledger.entries[share.term.operand.tag].form {
        Form::Density(density) => Some(&ledger.densities[density]),
        _ => None,
    }
}
