//! Which observations can be replicated, and in what order.

use std::collections::BTreeSet;

use stan_autodiff::Fault;

use super::Observations;
use super::gaps::{Gap, Lack};
use super::layout::{Layout, Method};
use super::route::Route;
use super::search::{Extent, Goal, MOST_COMBINATIONS};

pub(super) struct Recipes {
    /// By observation, where its source starts in a split.
    pub sources: Vec<usize>,
    /// By variable, for those of its observations that are drawn from their terms.
    pub extents: Vec<Option<Extent>>,
    /// Those observations, in sets that can be drawn together.
    pub rounds: Vec<Vec<usize>>,
    /// It frees their elements.
    pub route: Route,
    pub gaps: Vec<Gap>,
}

impl Recipes {
    pub fn has(&self, layout: &Layout, observation: usize) -> bool {
        match layout.methods[observation] {
            Method::Generator(..) => true,
            Method::Terms { .. } => {
                self.extents[layout.observations[observation].variable].is_some()
            }
            Method::Impossible(_) => false,
        }
    }
}

impl Layout {
    pub(super) fn elements_of(&self, observations: impl Iterator<Item = usize>) -> Vec<usize> {
        observations.flat_map(|each| self.observations[each].elements.iter().copied()).collect()
    }

    /// Sets of observations, each conditioned only on those of earlier sets. It fails with one
    /// that is conditioned on its own future.
    pub(super) fn generations(&self) -> Result<Vec<Vec<usize>>, usize> {
        let (mut generations, mut pending) =
            (Vec::new(), Vec::from_iter(0..self.observations.len()));
        let mut undrawn = BTreeSet::from_iter(self.elements_of(pending.iter().copied()));
        while let Some(&first) = pending.first() {
            let ready =
                Vec::from_iter(pending.extract_if(.., |each| !self.reads_any(*each, &undrawn)));
            if ready.is_empty() {
                return Err(first);
            }
            self.elements_of(ready.iter().copied())
                .iter()
                .for_each(|each| _ = undrawn.remove(each));
            generations.push(ready);
        }
        Ok(generations)
    }
}

impl Observations {
    pub(super) fn find_recipes(&self) -> Recipes {
        let layout = &*self.layout;
        let count = layout.observations.len();
        let mut next = layout.first_source();
        let sources = (0..count).map(|each| {
            let start = next;
            next += layout.source_length(each);
            start
        });
        let mut recipes = Recipes {
            sources: sources.collect(),
            extents: vec![None; layout.elements.variables.len()],
            rounds: Vec::new(),
            route: Route::new(Vec::new(), false),
            gaps: Vec::new(),
        };
        let mut reasons = vec![String::new(); recipes.extents.len()];
        let by_terms =
            (0..count).filter(|&each| matches!(layout.methods[each], Method::Terms { .. }));
        let by_terms = Vec::from_iter(by_terms);
        let variable = |observation: usize| layout.observations[observation].variable;
        let groups = Vec::from_iter(by_terms.chunk_by(|&a, &b| variable(a) == variable(b)));
        let mut routes = Vec::new();
        for own in groups {
            let route = Route::new(layout.elements_of(own.iter().copied()), false);
            match self.find_extent(own, &route, &recipes.sources) {
                Ok((extent, rounds)) => {
                    recipes.extents[variable(own[0])] = Some(extent);
                    recipes.rounds.extend(rounds);
                    routes.push(route);
                }
                Err(reason) => reasons[variable(own[0])] = reason,
            }
        }
        let free = || layout.elements_of(recipes.rounds.iter().flatten().copied());
        recipes.route =
            routes.pop().filter(|_| routes.is_empty()).unwrap_or_else(|| Route::new(free(), false));
        for (position, observation) in layout.observations.iter().enumerate() {
            if recipes.has(layout, position)
                || recipes.gaps.iter().any(|gap| gap.statement == observation.statement)
            {
                continue;
            }
            let why = match layout.methods[position] {
                Method::Impossible(why) => why,
                _ => &reasons[observation.variable],
            };
            let name = &layout.elements.variables[observation.variable].name;
            let reason = format!("an observation of `{name}` here has no replicate, since {why}");
            recipes.gaps.push(Gap::new(observation.statement, Lack::Replicates, reason));
        }
        recipes
    }

    /// The first extent over which each observation's terms are a distribution, or why there is none.
    fn find_extent(
        &self,
        observations: &[usize],
        route: &Route,
        sources: &[usize],
    ) -> Result<(Extent, Vec<Vec<usize>>), String> {
        let layout = &*self.layout;
        let (point, values) = (&layout.point, &layout.elements.values);
        let rounds = layout
            .rounds(observations)
            .ok_or("it has no generator, and is conditioned on too many others")?;
        let failed = |fault: Fault| fault.message.clone();
        let mut observed = self.as_observed.splitter(&self.model, layout);
        observed.split_at(point, values).map_err(failed)?;
        let (mut splitter, mut any_fits) = (route.splitter(&self.model, layout), false);
        'extents: for extent in layout.extents(observations) {
            for round in &rounds {
                let search = |&each: &usize| {
                    Some((
                        each,
                        layout.search(
                            each,
                            extent,
                            &observed.split[sources[each]..],
                            Goal::Check,
                        )?,
                    ))
                };
                let Some(searches) = round.iter().map(search).collect() else { continue 'extents };
                any_fits = true;
                let done = layout.run_searches(&mut splitter, point, values, searches, true);
                if done.map_err(failed)?.len() < round.len() {
                    continue 'extents;
                }
            }
            return Ok((extent, rounds));
        }
        Err(match any_fits {
            true => {
                "its terms do not give probabilities that add up to 1 over its values".to_owned()
            }
            false => format!(
                "it has no generator, and its values have no least or more than {MOST_COMBINATIONS} combinations"
            ),
        })
    }
}
