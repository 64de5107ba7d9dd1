//! The order in which to draw the parameters and to compute what their distributions read.

use rustc_hash::FxHashMap;
use stan_autodiff::{Real, Rng};
use stan_dataflow::{Entry, Flow};
use stan_program::Constraint;
use stan_signatures::Distribution;
use stan_value::Value;

use super::computation::Computation;
use super::conditional::Conditional;
use super::{Element, Miss, NotForward, Reading, nodes_of};
use crate::Model;

/// How draws are brought within the declared constraints. Which one is right depends on whether
/// the program divides by the mass that they leave.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strategy {
    /// Each number is drawn between its bounds, and ordered vectors are sorted.
    Truncate,
    /// Only a distribution that is the same in every draw is truncated. Any other value that
    /// breaks a constraint discards the whole draw.
    Reject,
}

enum Step {
    Compute(usize, Computation),
    Draw(usize),
}

/// Numbers that nothing may read until all of them are drawn.
struct Group {
    conditionals: Vec<Conditional>,
    /// The nodes of an ordered vector.
    sorted: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Order {
    groups: Vec<Group>,
    steps: Vec<Step>,
    /// How many of the trace's nodes, from the first, the steps reach.
    nodes: usize,
}

impl Order {
    pub fn of(
        reading: &Reading,
        model: &Model,
        flow: &Flow,
        strategy: Strategy,
    ) -> Result<Order, NotForward> {
        let mut conditionals = stated_conditionals(reading, model, flow, strategy)?;
        let mut groups = Vec::new();
        for (value, own) in reading.parameters.iter().zip(model.parameters()) {
            let constraint = flow.constraint(own.variable);
            let is_ordered =
                matches!(constraint, Constraint::Ordered | Constraint::PositiveOrdered);
            for part in parts(value) {
                let nodes = nodes_of(part);
                if !nodes.iter().any(|node| conditionals.contains_key(node)) {
                    let place = model.program()[own.variable].span;
                    if let Some(uniform) = Conditional::uniform_over(constraint, part, place) {
                        groups.push(Group { conditionals: vec![uniform], sorted: Vec::new() });
                        continue;
                    }
                }
                let mut found = Vec::new();
                for element in nodes.iter().filter_map(|&node| reading.element_at(node)) {
                    match conditionals.get_mut(&element.node) {
                        Some(stated) => found.extend(stated.take()),
                        None => found.push(uniform_between_bounds(element, model)?),
                    }
                }
                if is_ordered && strategy == Strategy::Truncate && found.len() == nodes.len() {
                    groups.push(Group { conditionals: found, sorted: nodes });
                } else {
                    let alone = |one| Group { conditionals: vec![one], sorted: Vec::new() };
                    groups.extend(found.into_iter().map(alone));
                }
            }
        }
        let steps = sort_steps(&groups, reading, model)?;
        let computed = steps.iter().map(|step| match step {
            Step::Compute(node, computation) => node + computation.results(),
            Step::Draw(_) => 0,
        });
        let drawn = reading.elements.iter().map(|element| element.node + 1);
        let nodes = computed.chain(drawn).max().unwrap_or(0);
        Ok(Order { groups, steps, nodes })
    }

    /// The values of the trace's nodes, as far as they are needed, and the draw's log density.
    pub fn run(&self, rng: &mut Rng) -> Result<(Vec<f64>, f64), Miss> {
        let mut numbers = vec![f64::NAN; self.nodes];
        let mut log_density = 0.0;
        for step in &self.steps {
            match step {
                Step::Compute(node, computation) => computation.run(*node, &mut numbers)?,
                &Step::Draw(group) => {
                    let Group { conditionals, sorted } = &self.groups[group];
                    for conditional in conditionals {
                        log_density += conditional.draw(&mut numbers, rng)?;
                    }
                    let mut values: Vec<f64> = sorted.iter().map(|&node| numbers[node]).collect();
                    values.sort_by(f64::total_cmp);
                    sorted.iter().zip(values).for_each(|(&node, value)| numbers[node] = value);
                }
            }
        }
        Ok((numbers, log_density))
    }
}

/// The vectors, matrices or scalars under a value's arrays.
fn parts(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(parts).collect(),
        _ => vec![value],
    }
}

/// By node. The conditional of several numbers is with the first, and the others have `None`.
fn stated_conditionals(
    reading: &Reading,
    model: &Model,
    flow: &Flow,
    strategy: Strategy,
) -> Result<FxHashMap<usize, Option<Conditional>>, NotForward> {
    // Otherwise the prior may have mass where the distribution has none, which no draw would show.
    let mut is_simply_added = FxHashMap::default();
    for factor in &flow.factors {
        *is_simply_added.entry(factor.density.call.span).or_insert(true) &=
            factor.entry == Entry::Added && !flow.is_guarded_by_parameter(factor);
    }
    let mut conditionals = FxHashMap::default();
    for stated in &reading.stated {
        let element = |x: &Real| reading.element_at(x.node()? as usize);
        let elements: Option<Vec<_>> = stated.outcome.numbers().iter().map(element).collect();
        let (Some(elements), Some(&is_simple)) = (elements, is_simply_added.get(&stated.call))
        else {
            continue;
        };
        let obstacle = |element: &Element, problem: &str| {
            NotForward::because(stated.call, format!("`{}` {problem}", element.name(model)))
        };
        if !is_simple {
            return Err(obstacle(elements[0], "has a weighted, mixed or conditional distribution"));
        }
        let conditional = Conditional::stated(stated, elements[0].bounds, strategy);
        let mut conditional = Some(
            conditional
                .ok_or_else(|| obstacle(elements[0], "has a distribution with no generator"))?,
        );
        for element in elements {
            if conditionals.insert(element.node, conditional.take()).is_some() {
                return Err(obstacle(element, "is given more than one distribution"));
            }
        }
    }
    Ok(conditionals)
}

fn uniform_between_bounds(element: &Element, model: &Model) -> Result<Conditional, NotForward> {
    let place = model.program()[element.variable(model)].span;
    let (uniform, bounds) = (Distribution::named("uniform"), element.bounds.map(Value::from));
    let outcome = Real::from_node(element.node as u32).into();
    let conditional = Conditional::new(uniform, &outcome, bounds.into(), place);
    conditional.filter(|_| element.has_both_bounds()).ok_or_else(|| {
        let reason = format!("`{}` has no built-in distribution of its own", element.name(model));
        NotForward::because(place, reason)
    })
}

/// Puts each step after those whose results it reads.
fn sort_steps(groups: &[Group], reading: &Reading, model: &Model) -> Result<Vec<Step>, NotForward> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        New,
        Open,
        Done,
    }
    // The groups are numbered after the nodes.
    let nodes = reading.graph.nodes.len();
    let mut group_of = FxHashMap::default();
    for (position, group) in groups.iter().enumerate() {
        let outcomes = group.conditionals.iter().flat_map(|each| &each.outcome);
        group_of.extend(outcomes.map(|&node| (node, nodes + position)));
    }
    let source =
        |node| group_of.get(&node).copied().unwrap_or_else(|| reading.representative(node));
    let (mut visits, mut steps) = (vec![Visit::New; nodes + groups.len()], Vec::new());
    let mut pending: Vec<_> = (nodes..visits.len()).rev().map(|item| (item, false)).collect();
    while let Some((item, is_ready)) = pending.pop() {
        let group = item.checked_sub(nodes);
        if is_ready {
            visits[item] = Visit::Done;
            let compute = || Step::Compute(item, Computation::of(&reading.graph, item));
            steps.push(group.map_or_else(compute, Step::Draw));
        } else if visits[item] == Visit::New {
            visits[item] = Visit::Open;
            pending.push((item, true));
            let reads = match group {
                Some(at) => groups[at].conditionals.iter().flat_map(Conditional::reads).collect(),
                None => reading.operands(item),
            };
            pending.extend(reads.into_iter().map(|node| (source(node), false)));
        } else if visits[item] == Visit::Open {
            let open = pending.iter().rev().filter(|(_, is_ready)| *is_ready);
            let group = open.filter_map(|(item, _)| item.checked_sub(nodes)).next().unwrap_or(0);
            let conditional = &groups[group].conditionals[0];
            let name = reading.element_at(conditional.outcome[0]).map(|it| it.name(model));
            let name = name.unwrap_or_default();
            let reason = format!("the distribution of `{name}` depends on `{name}` itself");
            return Err(NotForward::because(conditional.place, reason));
        }
    }
    Ok(steps)
}
