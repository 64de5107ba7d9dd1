//! Chooses the nodes, and joins them through the variables that are left out.

use std::collections::{BTreeSet, HashMap, HashSet};

use stan_dataflow::{Flow, Frame};
use stan_diagnostics::{Diagnostic, Sources};
use stan_program::{BlockKind, Constraint, Origin, Program, Stmt, Type, VariableId};
use stan_typecheck::{Checked, INTEGER_PARAMETER};

use crate::attribution::Attribution;
use crate::graph::{Graph, Kind, Node, Plate};
use crate::labels::{Labels, product};

const DEEPEST_PLATES: usize = 3;

/// A node before the unconnected ones are dropped.
struct Draft {
    node: Node,
    variable: Option<VariableId>,
    parents: BTreeSet<VariableId>,
    /// What it repeats over, the outermost first.
    dimensions: Vec<String>,
}

struct Builder<'a> {
    flow: &'a Flow<'a>,
    attribution: Attribution<'a>,
    labels: Labels<'a>,
}

impl Graph {
    /// A model with integer parameters has a graph, though it cannot be run. Otherwise the errors
    /// come back.
    pub fn of_checked(checked: &Checked) -> Result<Graph, Vec<Diagnostic>> {
        let is_obstacle =
            |found: &&Diagnostic| found.is_error() && found.code != &INTEGER_PARAMETER;
        let errors: Vec<_> = checked.diagnostics.iter().filter(is_obstacle).cloned().collect();
        if errors.is_empty() {
            Ok(Graph::of(&checked.program, &checked.sources))
        } else {
            Err(errors)
        }
    }

    pub fn of(program: &Program, sources: &Sources) -> Graph {
        let flow = &Flow::of(program);
        let builder =
            Builder { flow, attribution: Attribution::of(flow), labels: Labels { flow, sources } };
        let mut drafts: Vec<Draft> =
            flow.variables().filter_map(|variable| builder.variable(variable)).collect();
        drafts.extend(builder.bare_terms());
        let parents: HashSet<VariableId> =
            drafts.iter().flat_map(|draft| draft.parents.clone()).collect();
        drafts.retain(|draft| {
            let is_parent = draft.variable.is_some_and(|variable| parents.contains(&variable));
            let stands_alone = !matches!(draft.node.kind, Kind::Data | Kind::Derived);
            stands_alone || is_parent || !draft.parents.is_empty()
        });
        connect(drafts)
    }
}

impl Builder<'_> {
    /// Nothing for a variable that is no node.
    fn kind(&self, variable: VariableId) -> Option<Kind> {
        let declared = &self.flow.program[variable];
        let block = self.flow[variable].declaration.and(self.flow[variable].block)?;
        let is_distributed = self.attribution.distributed.contains_key(&variable);
        let is_counter = *declared.ty.without_arrays().1 == Type::Int;
        Some(match declared.origin {
            Origin::Block(BlockKind::Parameters) => Kind::Parameter,
            _ if is_distributed && self.flow.is_given(variable) => Kind::Observed,
            _ if is_distributed => Kind::Derived,
            _ if self.flow.is_size(variable) || self.attribution.carriers.contains(&variable) => {
                return None;
            }
            Origin::Block(BlockKind::Data) => Kind::Data,
            Origin::Block(BlockKind::GeneratedQuantities) => Kind::Generated,
            Origin::Block(_) => Kind::Derived,
            _ if block == BlockKind::Model && !is_counter => Kind::Derived,
            _ => return None,
        })
    }

    /// The variables that a variable is computed from or bounded by.
    fn inputs(&self, variable: VariableId) -> Vec<VariableId> {
        // A loop's range is already among the inputs of all that is in the loop.
        if self.flow[variable].range.is_some() {
            return Vec::new();
        }
        let mut inputs = self.flow.inputs(variable);
        // Elsewhere a bound is only a check, and an offset or a multiplier never changes the model.
        if let bounds @ Constraint::Bounds { .. } = self.flow.constraint(variable)
            && self.flow.is_parameter(variable)
        {
            inputs.extend(
                bounds.expressions().flat_map(|bound| self.flow.reads(bound, Frame::BLOCKS)),
            );
        }
        inputs
    }

    /// The nodes among some variables, and those behind the others.
    fn nodes_behind(&self, mut pending: Vec<VariableId>) -> BTreeSet<VariableId> {
        let (mut seen, mut nodes) = (HashSet::new(), BTreeSet::new());
        while let Some(variable) = pending.pop() {
            if self.kind(variable).is_some() {
                nodes.insert(variable);
            } else if !self.flow.is_size(variable) && seen.insert(variable) {
                pending.extend(self.inputs(variable));
            }
        }
        nodes
    }

    /// Whether transformed data is computed from an outcome, as a first capture is from a capture
    /// history. An arrow back to the outcome would turn the graph upside down.
    fn summarises(&self, summary: VariableId, outcome: VariableId) -> bool {
        let (mut pending, mut seen) = (vec![summary], HashSet::new());
        while let Some(variable) = pending.pop().filter(|_| self.flow.is_given(summary)) {
            pending.extend(self.inputs(variable).into_iter().filter(|&input| seen.insert(input)));
        }
        summary != outcome && seen.contains(&outcome)
    }

    /// From the statements around something, which come innermost first.
    fn loops<'s>(&self, around: impl Iterator<Item = &'s Stmt>) -> Vec<String> {
        let mut ranges: Vec<String> = around.filter_map(|stmt| self.labels.range(stmt)).collect();
        ranges.reverse();
        ranges
    }

    fn variable(&self, variable: VariableId) -> Option<Draft> {
        let (kind, usage) = (self.kind(variable)?, &self.flow[variable]);
        let loops = self.loops(self.flow.around_declaration(variable));
        let mut details = Vec::from_iter(self.labels.formula(&usage.assignments));
        let mut parents = self.nodes_behind(self.inputs(variable));
        parents.remove(&variable);
        if let Some(distributed) = self.attribution.distributed.get(&variable) {
            details.extend(self.labels.distributions(distributed));
            let causes = self.nodes_behind(distributed.parents.clone()).into_iter();
            parents.extend(causes.filter(|&cause| !self.summarises(cause, variable)));
        }
        let name = self.flow.program[variable].name.to_string();
        Some(Draft {
            node: Node { name, kind, details, plate: None },
            variable: Some(variable),
            parents,
            dimensions: [loops, self.labels.dimensions(&usage.declaration?.ty)].concat(),
        })
    }

    fn bare_terms(&self) -> impl Iterator<Item = Draft> {
        self.attribution.bare_terms.iter().map(|bare| {
            let around =
                self.flow.around_term(bare.term).filter(|&(_, frame)| frame == Frame::BLOCKS);
            let details = vec![self.labels.term(bare.term)];
            Draft {
                node: Node { name: "target".to_owned(), kind: Kind::Factor, details, plate: None },
                variable: None,
                parents: self.nodes_behind(bare.parents.clone()),
                dimensions: self.loops(around.map(|(stmt, _)| stmt)),
            }
        })
    }
}

fn connect(drafts: Vec<Draft>) -> Graph {
    let places: HashMap<VariableId, usize> = drafts
        .iter()
        .zip(0..)
        .filter_map(|(draft, place)| Some((draft.variable?, place)))
        .collect();
    let shapes: HashSet<Vec<String>> =
        drafts.iter().map(|draft| draft.dimensions.clone()).collect();
    let (mut graph, mut plates) = (Graph::default(), HashMap::new());
    for (place, Draft { mut node, parents, dimensions, .. }) in drafts.into_iter().enumerate() {
        graph.edges.extend(parents.iter().map(|parent| (places[parent], place)));
        // `N × K` lies inside `N` where something has just that shape, and else stands alone.
        let mut start = 0;
        let ends =
            (1..=dimensions.len()).filter(|&end| end < DEEPEST_PLATES || end == dimensions.len());
        for end in ends.filter(|&end| shapes.contains(&dimensions[..end])) {
            node.plate = Some(*plates.entry(dimensions[..end].to_vec()).or_insert_with(|| {
                let label = product(&dimensions[start..end]);
                graph.plates.push(Plate { label, parent: node.plate });
                graph.plates.len() - 1
            }));
            start = end;
        }
        graph.nodes.push(node);
    }
    graph
}
