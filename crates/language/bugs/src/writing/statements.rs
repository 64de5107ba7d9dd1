//! The statements of each block: the relations in their loops, under guards where passes differ.

use std::fmt::Write;

use stan_rewrite::translation::written_for;

use super::code::*;
use super::layout::Stage;
use super::schedule::{Step, schedule};
use super::{Writer, comment_lines};
use crate::graph::{Array, NodeId, Role};
use crate::model::*;

/// An array in the data that says to which elements of a variable a statement applies.
pub struct Mask {
    name: String,
    is_set: Vec<bool>,
}

/// Whether the relations are written as densities, or as the assignments of a stage.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    Densities,
    Assignments,
}

impl<'m> Writer<'m> {
    /// Whether the current stage sets a node's elements.
    fn assigns(&self, node: NodeId) -> bool {
        let again = self.stage == Stage::Generated && self.stages[node] == Some(Stage::Local);
        again || self.stages[node] == Some(self.stage)
    }

    pub(super) fn densities(&mut self) -> String {
        let has_density = |node: NodeId| {
            matches!(self.graph.nodes[node].role, Role::Observed | Role::Latent | Role::Censored)
        };
        let steps = schedule(&self.graph, &has_density, false);
        self.at(Stage::Local, |it| it.steps(&steps, Task::Densities))
    }

    /// The declarations and assignments of the current stage.
    pub(super) fn assignments(&mut self) -> String {
        let (stage, model) = (self.stage, self.graph.model);
        let steps = schedule(&self.graph, &|node| self.assigns(node), true);
        // A variable that one statement sets is declared there.
        self.is_declared_in_place = vec![false; model.variables.len()];
        for step in &steps {
            let Step::Relation(id) = step else { continue };
            let (variable, node) = (model.relations[*id].variable, self.graph.passes[*id].start);
            let is_bare = model.relations[*id].target.indices().iter().all(Option::is_none);
            self.is_declared_in_place[variable] =
                is_bare && self.graph.nodes_of(variable).eq([node]);
        }
        let mut text = String::new();
        for variable in 0..model.variables.len() {
            if self.layouts[variable].versions.iter().any(|it| it.stage == stage)
                && !self.is_declared_in_place[variable]
            {
                let initial =
                    self.earlier(variable, stage).map_or(String::new(), |it| format!(" = {it}"));
                _ = writeln!(text, "{}{initial};", self.declared(variable, stage));
                if stage == Stage::Transformed {
                    text += &self.unpacking(variable);
                }
            }
        }
        text + &self.steps(&steps, Task::Assignments)
    }

    fn steps(&mut self, steps: &[Step], task: Task) -> String {
        let mut text = String::new();
        for step in steps {
            match step {
                Step::Relation(id) => text += &self.relation(*id, task),
                Step::Listed(nodes) => text += &self.listed(nodes),
                Step::Loop { id, is_reversed, body } => {
                    let own = &self.graph.model.loops[*id];
                    text += &comment_lines(std::mem::take(&mut self.loop_comments[*id]));
                    let over = match own.over.called() {
                        Some((":", [first, last])) if !is_reversed => self.range(first, last),
                        _ if *is_reversed => {
                            self.typed(&own.over, INTS).through("reverse", INTS).text
                        }
                        _ => self.typed(&own.over, INTS).text,
                    };
                    let counter = written_for(own.span, &self.names.counters[*id]);
                    let whole =
                        format!("for ({counter} in {over}) {{\n{}}}", self.steps(body, task));
                    _ = writeln!(text, "{}", written_for(own.span, &whole));
                }
            }
        }
        text
    }

    /// One loop over the nodes, in an order that the data give.
    fn listed(&mut self, nodes: &[NodeId]) -> String {
        let mut relations: Vec<RelationId> =
            nodes.iter().map(|&node| self.graph.nodes[node].relation).collect();
        relations.sort_unstable();
        relations.dedup();
        let width =
            1 + nodes.iter().map(|&node| self.graph.nodes[node].counters.len()).max().unwrap_or(0);
        let mut numbers = Vec::new();
        for own in nodes.iter().map(|&node| &self.graph.nodes[node]) {
            numbers.push(relations.partition_point(|&it| it <= own.relation) as f64);
            numbers.extend(
                (0..width - 1).map(|depth| own.counters.get(depth).map_or(0.0, |&it| it.into())),
            );
        }
        let variable = self.graph.relation(nodes[0]).variable;
        let (count, name) =
            (self.add_size(variable, "steps", nodes.len()), self.names.beside(variable, "order"));
        let declared = format!("array[{count}, {width}] int");
        let meaning = "for each step, its statement and the counters of its loops";
        self.add_data(
            &declared,
            &name,
            meaning,
            Array { sizes: vec![nodes.len(), width], numbers },
        );
        let step = self.names.fresh("step_number");
        let mut text = format!("for ({step} in 1 : {count}) {{\n");
        for (at, id) in relations.into_iter().enumerate() {
            _ = writeln!(text, "if ({name}[{step}, 1] == {}) {{", at + 1);
            for (depth, &own) in self.graph.model.relations[id].loops.iter().enumerate() {
                _ = writeln!(
                    text,
                    "int {} = {name}[{step}, {}];",
                    self.names.counters[own],
                    depth + 2
                );
            }
            text += &(self.relation(id, Task::Assignments) + "}\n");
        }
        text + "}\n"
    }

    fn relation(&mut self, id: RelationId, task: Task) -> String {
        let relation = &self.graph.model.relations[id];
        let mut text = comment_lines(std::mem::take(&mut self.relation_comments[id]));
        let role = |it: &Self, node: NodeId| it.graph.nodes[node].role;
        match (task, &relation.definition) {
            (Task::Densities, Definition::Stochastic(own)) => {
                let is_latent =
                    self.graph.passes[id].clone().any(|node| role(self, node) == Role::Latent);
                let label = if is_latent { "is_modelled" } else { "is_observed" };
                let has_density =
                    |it: &Self, node| matches!(role(it, node), Role::Observed | Role::Latent);
                text += &self.guarded(id, label, &has_density, &|it| it.tilde(id));
                let is_censored = |it: &Self, node| role(it, node) == Role::Censored;
                text += &self.guarded(id, "is_censored", &is_censored, &|it| it.censored_term(own));
            }
            (_, Definition::Stochastic(own)) => {
                for (is_in_interval, label) in [(false, "is_set_here"), (true, "is_censored")] {
                    let is_chosen = |it: &Self, node| {
                        it.assigns(node) && it.graph.nodes[node].is_in_interval == is_in_interval
                    };
                    let label = if self.stage == Stage::Generated && !is_in_interval {
                        "is_drawn"
                    } else {
                        label
                    };
                    text += &self.guarded(id, label, &is_chosen, &|it| {
                        let value = match it.stage {
                            Stage::Transformed => it.constrained(id, is_in_interval),
                            _ => it.draw(own, is_in_interval),
                        };
                        it.assignment(relation, value)
                    });
                }
            }
            (_, Definition::Logical(value)) => {
                let label = match self.stage {
                    Stage::Fixed => "is_fixed",
                    Stage::Generated => "is_drawn",
                    _ => "is_modelled",
                };
                text += &self.guarded(id, label, &Self::assigns, &|it| {
                    it.latest = Stage::Data;
                    let code = it.expression(value);
                    it.assignment(relation, code)
                });
            }
        }
        text
    }

    fn assignment(&mut self, relation: &'m Relation, value: Code) -> String {
        let (variable, target) = (relation.variable, &relation.target);
        let version = self.version(variable, self.stage);
        let place = self.indexed(&version.name, version.ty, target);
        let value = match self.sizes(target) {
            [1, _] if value.ty.rank() == 1 => self.converted(value, MATRIX, target).transposed(),
            [_, _, _] if value.ty == VECTOR && place.ty == Type::of(3, false) => {
                let sizes = self.dimensions(target);
                Code::call("as_array_3d", &[&[value], &sizes[..]].concat(), place.ty)
            }
            _ => value,
        };
        let value = self.converted(value, place.ty, target);
        let place = match self.is_declared_in_place[variable] {
            true => self.declared(variable, self.stage),
            false => written_for(target.span, &place.text),
        };
        format!("{place} = {};", value.text)
    }

    /// A statement for the chosen passes of a relation.
    fn guarded(
        &mut self,
        id: RelationId,
        label: &str,
        is_chosen: &dyn Fn(&Self, NodeId) -> bool,
        statement: &dyn Fn(&mut Self) -> String,
    ) -> String {
        let (relation, passes) = (&self.graph.model.relations[id], self.graph.passes[id].clone());
        let text = match passes.clone().filter(|&node| is_chosen(self, node)).count() {
            0 => return String::new(),
            count if count == passes.len() => statement(self),
            _ => format!("if ({}) {{\n{}\n}}", self.guard(id, label, is_chosen), statement(self)),
        };
        written_for(relation.span, &text) + "\n"
    }

    fn guard(
        &mut self,
        id: RelationId,
        label: &str,
        is_chosen: &dyn Fn(&Self, NodeId) -> bool,
    ) -> String {
        let relation = &self.graph.model.relations[id];
        let variable = relation.variable;
        let fits = |mask: &Mask, is_negated: bool| {
            let is_set = |node: NodeId| mask.is_set[self.graph.nodes[node].targets[0] as usize];
            self.graph.passes[id]
                .clone()
                .all(|node| (is_set(node) != is_negated) == is_chosen(self, node))
        };
        let known = self.masks[variable].iter().find_map(|mask| {
            [(false, ""), (true, "!")]
                .into_iter()
                .find(|it| fits(mask, it.0))
                .map(|(_, sign)| format!("{sign}{}", mask.name))
        });
        let name = known.unwrap_or_else(|| {
            let mut is_set = vec![false; self.graph.variables[variable].values.len()];
            let is_in_block = |&node: &NodeId| {
                self.graph.relation(node).is_in_data_block == relation.is_in_data_block
            };
            for node in self
                .graph
                .nodes_of(variable)
                .filter(is_in_block)
                .filter(|&node| is_chosen(self, node))
            {
                self.graph.nodes[node]
                    .targets
                    .iter()
                    .for_each(|&element| is_set[element as usize] = true);
            }
            let numbers = is_set.iter().map(|&is_set| is_set.into()).collect();
            let name = self.add_elements(variable, label, "int<lower=0, upper=1>", "", numbers);
            self.masks[variable].push(Mask { name: name.clone(), is_set });
            name
        });
        self.at_first_target(&name, relation).text
    }
}
