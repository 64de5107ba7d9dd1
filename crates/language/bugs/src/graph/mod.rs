//! A model unrolled on its data: a node for each pass of each relation.

mod evaluate;
mod functions;
mod placing;
mod roles;

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

pub use evaluate::{describe, without_ones};

use crate::codes::Fallible;
use crate::model::*;

/// Numbers by rows. NaN is a missing value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Array {
    pub sizes: Vec<usize>,
    pub numbers: Vec<f64>,
}

/// Data or initial values, by name.
pub type Given = BTreeMap<String, Array>;

/// In all the variables, and likewise of nodes.
pub const MOST_ELEMENTS: usize = 10_000_000;
/// Numbers that are read or computed while a model is unrolled.
const MOST_STEPS: usize = 500_000_000;
const MOST_ARROWS: usize = 100_000_000;

pub type NodeId = usize;
pub type Counters = SmallVec<[i32; 4]>;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    /// It follows from the data.
    Fixed,
    Observed,
    /// Stochastic and unknown, with data below it.
    Latent,
    /// Known to lie in an interval, and otherwise without data below it, so it is integrated out.
    Censored,
    /// Logical, and needed for the density.
    Derived,
    /// No data lie below it.
    Generated,
    /// Something else says all that it says.
    Idle,
}

pub struct Node {
    pub relation: RelationId,
    pub counters: Counters,
    /// Positions in its variable, by rows.
    pub targets: SmallVec<[u32; 2]>,
    /// The nodes that give the values it reads.
    pub parents: SmallVec<[u32; 4]>,
    pub role: Role,
    /// Whether an observed `dinterval` or `dround` bounds it.
    pub is_in_interval: bool,
    /// Whether it is a latent integer, or a function of one.
    pub follows_state: bool,
    is_evaluated: bool,
}

#[derive(Default)]
pub struct Elements {
    pub sizes: Vec<usize>,
    /// NaN where the data do not settle it.
    pub values: Vec<f64>,
    /// The node that gives each its value, where the data do not.
    pub owners: Vec<Option<u32>>,
    pub is_in_data: bool,
    /// Whether a loop, an index on the left or a fixed node reads one of its logical elements.
    pub shapes_others: bool,
    is_sized: bool,
    /// For the data block and the model, whether its relations have been or are being unrolled.
    is_unrolled: [bool; 2],
}

/// What an expression has been over all the passes of its loops.
#[derive(Clone, Default)]
pub struct Facts {
    pub is_ever_zero: bool,
    /// Unknown or infinite.
    pub is_ever_wild: bool,
    pub is_ever_infinite: bool,
    /// Too large for one of Stan's integers.
    pub is_ever_large: bool,
    /// As a variable, it has an element that a relation computes from the data.
    pub reads_fixed: bool,
    /// As a variable, it has an element that the data do not settle.
    pub reads_unknown: bool,
    /// As an index, it leaves out some of its dimension.
    pub is_ever_partial: bool,
    pub has_varying_sizes: bool,
    pub sizes: Option<SmallVec<[usize; 2]>>,
}

pub struct Graph<'m> {
    pub model: &'m Model,
    pub variables: Vec<Elements>,
    pub nodes: Vec<Node>,
    /// By relation.
    pub passes: Vec<Range<NodeId>>,
    /// By variable.
    pub relations: Vec<Vec<RelationId>>,
    /// Each node after its parents.
    pub order: Vec<NodeId>,
    /// By expression.
    pub facts: Vec<Facts>,
    is_in_data_block: bool,
    steps: usize,
    elements: usize,
    depth: usize,
}

impl Elements {
    pub fn is_given(&self, element: usize) -> bool {
        self.owners[element].is_none() && !self.values[element].is_nan()
    }
}

impl<'m> Graph<'m> {
    pub fn new(model: &'m Model, given: &Given) -> Fallible<Graph<'m>> {
        let mut relations = vec![Vec::new(); model.variables.len()];
        for (id, relation) in model.relations.iter().enumerate() {
            relations[relation.variable].push(id);
        }
        let mut graph = Graph {
            model,
            variables: Vec::new(),
            nodes: Vec::new(),
            passes: vec![0..0; model.relations.len()],
            relations,
            order: Vec::new(),
            facts: vec![Facts::default(); model.expressions],
            is_in_data_block: true,
            steps: 0,
            elements: 0,
            depth: 0,
        };
        graph.unroll(given)?;
        graph.link()?;
        graph.sort()?;
        graph.find_fixed()?;
        graph.settle_values()?;
        graph.assign_roles()?;
        Ok(graph)
    }

    pub fn relation(&self, node: NodeId) -> &'m Relation {
        &self.model.relations[self.nodes[node].relation]
    }

    /// The nodes of the relations that define a variable.
    pub fn nodes_of(&self, variable: VariableId) -> impl Iterator<Item = NodeId> + Clone {
        self.relations[variable].iter().flat_map(|&relation| self.passes[relation].clone())
    }

    pub fn has_role(&self, variable: VariableId, role: Role) -> bool {
        self.nodes_of(variable).any(|node| self.nodes[node].role == role)
    }

    /// The elements to which a node gives their values: those of its left side that are not observed.
    pub fn owned(&self, node: NodeId) -> impl Iterator<Item = usize> {
        let owners = &self.variables[self.relation(node).variable].owners;
        let targets = self.nodes[node].targets.iter().map(|&element| element as usize);
        targets.filter(move |&element| owners[element] == Some(node as u32))
    }

    /// Such as `y[2, 3]`.
    pub fn element_name(&self, variable: VariableId, mut element: usize) -> String {
        let mut indices = Vec::new();
        for size in self.variables[variable].sizes.iter().rev() {
            indices.insert(0, (element % size + 1).to_string());
            element /= size;
        }
        let name = &self.model.variables[variable].name;
        if indices.is_empty() { name.clone() } else { format!("{name}[{}]", indices.join(", ")) }
    }

    pub fn node_name(&self, node: NodeId) -> String {
        self.element_name(self.relation(node).variable, self.nodes[node].targets[0] as usize)
    }
}
