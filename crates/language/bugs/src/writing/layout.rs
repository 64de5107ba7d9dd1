//! In which blocks each variable is declared.
//!
//! One BUGS array may mix data, parameters and predictions, which Stan keeps apart. It then has a
//! *version* in each block that sets some of its elements. Each starts as a copy of the one before,
//! and the last has the variable's own name.

use stan_rewrite::translation::written_for;

use super::Writer;
use super::code::Type;
use super::parameters::Form;
use crate::codes::{Fallible, UNSUPPORTED, advised};
use crate::graph::{NodeId, Role};
use crate::model::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Stage {
    Data,
    Fixed,
    Parameters,
    Transformed,
    /// A transformed parameter cannot be an integer. Such a one, and whatever follows from it, is
    /// local to the model, and is computed again among the generated quantities.
    Local,
    Generated,
}

#[derive(Clone)]
pub struct Version {
    pub stage: Stage,
    pub name: String,
    pub ty: Type,
    pub is_read: bool,
}

#[derive(Default)]
pub struct Layout {
    pub versions: Vec<Version>,
    /// As the program writes them.
    pub sizes: Vec<String>,
    /// Whether those read `transformed data`.
    pub has_late_sizes: bool,
    /// Of its continuous unknowns.
    pub form: Option<Form>,
    /// The parameter for its discrete unknowns, which has all of its elements.
    pub states: Option<String>,
    /// Whether its `transformed data` version holds all that follows from the data.
    pub keeps_fixed: bool,
}

impl<'m> Writer<'m> {
    pub(super) fn is_state(&self, node: NodeId) -> bool {
        self.graph.nodes[node].role == Role::Latent && self.graph.nodes[node].follows_state
    }

    /// Decides the stage at which each node's elements are assigned, if they are.
    pub(super) fn assign_stages(&mut self) -> Fallible<()> {
        let graph = &self.graph;
        let mut is_modelled = vec![false; graph.variables.len()];
        for node in graph
            .nodes
            .iter()
            .filter(|it| !matches!(it.role, Role::Generated | Role::Idle | Role::Fixed))
        {
            node.parents
                .iter()
                .for_each(|&parent| is_modelled[graph.relation(parent as usize).variable] = true);
        }
        for (variable, own) in graph.variables.iter().enumerate() {
            let is_integer = self.integers.is_integer[variable];
            let in_model = if is_integer { Stage::Local } else { Stage::Transformed };
            let has = |role| graph.has_role(variable, role);
            let is_early = own.shapes_others
                || graph.nodes_of(variable).any(|it| graph.relation(it).is_in_data_block);
            let is_pinned = is_integer && has(Role::Latent);
            // Constants stay with the other elements of their array where they can.
            let fixed = match () {
                _ if is_early => Some(Stage::Fixed),
                _ if is_pinned => None,
                _ if has(Role::Latent) || has(Role::Derived) => Some(in_model),
                _ if has(Role::Generated) && !is_modelled[variable] => Some(Stage::Generated),
                _ => Some(Stage::Fixed),
            };
            self.layouts[variable].keeps_fixed = fixed == Some(Stage::Fixed);
            for node in graph.nodes_of(variable) {
                self.stages[node] = match graph.nodes[node].role {
                    Role::Fixed
                        if is_pinned && graph.owned(node).any(|at| own.values[at].is_nan()) =>
                    {
                        let message = format!(
                            "`{}` must be a plain constant, since other elements are unknown integers",
                            graph.node_name(node)
                        );
                        return Err(advised(
                            &UNSUPPORTED,
                            graph.relation(node).span,
                            message,
                            "give it in the data",
                        ));
                    }
                    Role::Fixed => fixed,
                    Role::Derived => Some(in_model),
                    Role::Latent if self.is_state(node) && !is_integer => Some(in_model),
                    Role::Generated | Role::Censored => Some(Stage::Generated),
                    Role::Latent | Role::Observed | Role::Idle => None,
                };
            }
        }
        self.spread_local();
        Ok(())
    }

    /// A relation that reads a local node in any pass is local in all.
    fn spread_local(&mut self) {
        let graph = &self.graph;
        let mut is_changed = true;
        while std::mem::take(&mut is_changed) {
            for &node in &graph.order {
                let is_local = |&parent: &u32| self.stages[parent as usize] == Some(Stage::Local);
                if self.stages[node] == Some(Stage::Transformed)
                    && graph.nodes[node].role == Role::Derived
                    && graph.nodes[node].parents.iter().any(is_local)
                {
                    let passes = graph.passes[graph.nodes[node].relation].clone();
                    let moved = self.stages[passes]
                        .iter_mut()
                        .filter(|it| **it == Some(Stage::Transformed));
                    moved.for_each(|stage| *stage = Some(Stage::Local));
                    is_changed = true;
                }
            }
        }
    }

    pub(super) fn name_versions(&mut self, variable: VariableId) {
        let (graph, is_integer) = (&self.graph, self.integers.is_integer[variable]);
        let has = |stage| graph.nodes_of(variable).any(|node| self.stages[node] == Some(stage));
        let has_states = graph.nodes_of(variable).any(|node| self.is_state(node));
        let form = self.layouts[variable].form.as_ref();
        let is_whole = form.is_some_and(Form::is_whole);
        let is_unknown = has_states || form.is_some();
        let own = &graph.variables[variable];
        let is_given = (0..own.values.len()).any(|element| own.is_given(element));
        let is_idle = graph.nodes_of(variable).all(|node| self.stages[node].is_none());
        let present = [
            (Stage::Data, "observed", is_given || (is_idle && !is_unknown)),
            (Stage::Fixed, "fixed", has(Stage::Fixed)),
            (Stage::Parameters, "state", is_whole || (has_states && is_integer)),
            (
                Stage::Transformed,
                "modelled",
                has(Stage::Transformed) || (form.is_some() && !is_whole),
            ),
            (Stage::Local, "", has(Stage::Local)),
            (Stage::Generated, "", has(Stage::Local) || has(Stage::Generated)),
        ];
        let usual = Type::of(own.sizes.len(), is_integer);
        let ty = form.and_then(|form| form.structured_type(own.sizes.len())).unwrap_or(usual);
        let last = present.iter().rposition(|(.., is_present)| *is_present);
        for (at, (stage, role, _)) in present.into_iter().enumerate().filter(|(_, it)| it.2) {
            let name = match role.is_empty() || Some(at) == last {
                true => self.names.variables[variable].clone(),
                false => self.names.beside(variable, role),
            };
            self.layouts[variable].versions.push(Version { stage, name, ty, is_read: false });
        }
        self.layouts[variable].states = has_states.then(|| match is_integer {
            true => self.version(variable, Stage::Parameters).name,
            false => self.names.beside(variable, "state"),
        });
    }

    /// The latest up to a stage.
    pub(super) fn version(&mut self, variable: VariableId, stage: Stage) -> Version {
        let versions = &mut self.layouts[variable].versions;
        let at = versions.iter().rposition(|version| version.stage <= stage).unwrap_or(0);
        versions[at].is_read = true;
        self.latest = self.latest.max(versions[at].stage);
        versions[at].clone()
    }

    /// The stage at which a variable is complete.
    pub(super) fn last_stage(&self, variable: VariableId) -> Stage {
        self.layouts[variable].versions.last().map_or(Stage::Data, |version| version.stage)
    }

    /// Writes each size as the end of a loop over it, where the declaration can read that.
    pub(super) fn name_sizes(&mut self, variable: VariableId, ends: &[Vec<&'m Expr>]) {
        let (first, sizes) = (
            self.layouts[variable].versions[0].stage,
            self.graph.variables[variable].sizes.clone(),
        );
        for (axis, &size) in sizes.iter().enumerate() {
            let is_later = |writer: &Self, part: &Expr| match (&part.kind, part.called()) {
                (Kind::Variable(read, _), _) if first == Stage::Data => {
                    let is_scalar = writer.graph.variables[*read].sizes.is_empty();
                    writer.last_stage(*read) > Stage::Data || !is_scalar
                }
                (Kind::Variable(read, _), _) => {
                    let stage = writer.last_stage(*read);
                    stage >= first || stage > Stage::Fixed
                }
                (kind, _) => matches!(kind, Kind::Counter(_)),
            };
            let mut candidates = ends.get(axis).into_iter().flatten();
            let end = candidates.find(|end| {
                !end.any(&|part| is_later(self, part)) && self.graph.constant(end) == size as f64
            });
            let is_literal = |&relation: &RelationId| {
                let index = self.graph.model.relations[relation].target.indices().get(axis);
                index.and_then(|it| it.as_ref()?.literal()) == Some(size as f64)
            };
            let text = match end {
                Some(end) => {
                    self.latest = Stage::Data;
                    let text = self.at(Stage::Fixed, |it| it.integer(end)).text;
                    self.layouts[variable].has_late_sizes |= self.latest > Stage::Data;
                    text
                }
                None if self.graph.relations[variable].iter().any(is_literal) => size.to_string(),
                None => {
                    let role = match (sizes.len(), axis) {
                        (1, _) => "length".to_owned(),
                        (2, 0) => "rows".to_owned(),
                        (2, _) => "columns".to_owned(),
                        _ => format!("size_{}", axis + 1),
                    };
                    self.add_size(variable, &role, size)
                }
            };
            self.layouts[variable].sizes.push(text);
        }
    }

    /// The declaration of the version at a stage, up to its name.
    pub(super) fn declared(&mut self, variable: VariableId, stage: Stage) -> String {
        let Version { name, ty, .. } = self.version(variable, stage);
        let name = written_for(self.graph.model.variables[variable].span, &name);
        format!("{} {name}", ty.declared("", &self.layouts[variable].sizes))
    }

    /// The version that the one at a stage starts as.
    pub(super) fn earlier(&mut self, variable: VariableId, stage: Stage) -> Option<String> {
        let mut versions = self.layouts[variable].versions.iter();
        let earlier = versions.rfind(|it| it.stage < stage && it.stage != Stage::Local)?.stage;
        Some(self.version(variable, earlier).name)
    }
}
