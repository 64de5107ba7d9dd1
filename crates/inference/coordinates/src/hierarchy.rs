//! What the program's graph says of each coordinate.

use stan_engine::{Prior, PriorGraph, Support, Tie};

use crate::formulas::{Formulas, Slot};
use crate::multipliers::{multipliers, scales};
use crate::recursions::{Link, states};

/// A variable with no more coordinates than this may be a hyperparameter by its declaration alone.
pub(crate) const FEW: usize = 4;
/// Each costs one more Hessian in a fit.
pub(crate) const MOST_DRIVERS: usize = 12;

pub struct Hierarchy {
    pub(crate) formulas: Formulas,
    /// For each coordinate. A hyperparameter has none.
    pub(crate) effects: Vec<Option<Effect>>,
    /// The hyperparameters that messages may depend on.
    pub(crate) drivers: Vec<usize>,
    pub(crate) ties: Vec<Tie>,
    /// The states that take the place of innovations, in the order of the recursion.
    pub(crate) links: Vec<Link>,
}

pub(crate) struct Effect {
    pub prior: Option<OwnPrior>,
    /// The data see the coordinate times this, which is 1 unless the program is non-centred.
    pub multiplier: Slot,
    /// The effects that its prior's location depends on.
    pub parents: Vec<usize>,
    /// Whether its prior or its multiplier changes with other parameters.
    pub is_live: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct OwnPrior {
    pub location: Slot,
    pub scale: Slot,
    pub kernel: Slot,
}

impl Hierarchy {
    pub fn new(mut source: PriorGraph) -> Hierarchy {
        let is_scale = scales(&source);
        let dimension = source.variables.last().map_or(0, |(coordinates, _)| coordinates.end);
        let (mut states, mut formulas) = (states(&mut source, &is_scale), Formulas::new(dimension));
        let links = states.iter().map(|state| Link::new(state, &source.graph, &mut formulas));
        let links = links.collect::<Option<Vec<Link>>>().unwrap_or_else(|| {
            (states, formulas) = (Vec::new(), Formulas::new(dimension));
            Vec::new()
        });
        let multipliers = multipliers(&mut source, &is_scale, &states);
        let graph = &source.graph;
        let one = formulas.constant(1.0);

        // Several priors are the parts of a mixture, or else none of them is the coordinate's own.
        let mut counts = vec![0; dimension];
        source.priors.iter().for_each(|prior| counts[prior.coordinate] += 1);
        let mut priors = vec![None; dimension];
        let mut copy = |prior: &Prior| {
            Some(OwnPrior {
                location: formulas.add(graph, prior.location)?,
                scale: formulas.add(graph, prior.scale)?,
                kernel: formulas.add(graph, prior.kernel)?,
            })
        };
        for prior in source.priors.iter().filter(|prior| counts[prior.coordinate] == 1) {
            priors[prior.coordinate] = copy(prior);
        }
        for link in &links {
            if let Some(prior) = &mut priors[link.coordinate] {
                [prior.location, prior.scale] =
                    link.carry([prior.location, prior.scale], &mut formulas);
            }
        }

        let mut is_hyper = vec![false; dimension];
        for (coordinates, support) in &source.variables {
            let is_scale = *support == Support::Positive && coordinates.len() <= FEW;
            is_hyper[coordinates.clone()].fill(is_scale);
        }
        let mut effects = Vec::with_capacity(dimension);
        for (prior, multiplier) in priors.into_iter().zip(multipliers) {
            let is_centred = prior.is_some_and(|prior| !formulas.is_constant(prior.scale));
            let has_parents = prior.is_some_and(|prior| !formulas.is_constant(prior.location));
            let multiplier = multiplier.filter(|_| !is_centred);
            let multiplier = multiplier.and_then(|it| formulas.add(graph, it)).unwrap_or(one);
            for scale in prior.map(|prior| prior.scale).into_iter().chain([multiplier]) {
                formulas.sources(scale).coordinates.iter().for_each(|&it| is_hyper[it] = true);
            }
            let parents = prior.map(|prior| formulas.sources(prior.location).coordinates);
            let (parents, is_live) =
                (parents.unwrap_or_default(), is_centred || has_parents || multiplier != one);
            effects.push(Some(Effect { prior, multiplier, parents, is_live }));
        }
        for (effect, &is_own_hyper) in effects.iter_mut().zip(&is_hyper) {
            effect.take_if(|_| is_own_hyper);
            effect.iter_mut().for_each(|effect| effect.parents.retain(|&it| !is_hyper[it]));
        }

        source.variables.sort_by_key(|(coordinates, _)| coordinates.len());
        let mut drivers = Vec::new();
        for (coordinates, _) in source.variables {
            let hypers: Vec<usize> = coordinates.filter(|&it| is_hyper[it]).collect();
            if drivers.len() + hypers.len() <= MOST_DRIVERS {
                drivers.extend(hypers);
            }
        }
        Hierarchy { formulas, effects, drivers, ties: source.ties, links }
    }

    pub(crate) fn dimension(&self) -> usize {
        self.effects.len()
    }

    /// With their coordinates.
    pub(crate) fn effects(&self) -> impl Iterator<Item = (usize, &Effect)> {
        self.effects.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)))
    }

    pub(crate) fn effect(&self, coordinate: usize) -> &Effect {
        self.effects[coordinate].as_ref().expect("a hyperparameter is in no layout")
    }
}
