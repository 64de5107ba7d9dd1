//! The continuous unknowns as parameters, bounded by their supports.

use rustc_hash::FxHashMap;

use stan_rewrite::translation::written_for;

use super::Writer;
use super::code::*;
use super::layout::Stage;
use crate::codes::Fallible;
use crate::graph::{Array, NodeId, Role};
use crate::model::*;

const OPEN: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

/// How a variable's continuous unknowns are declared.
#[derive(Clone)]
pub struct Form {
    pub nodes: Vec<NodeId>,
    /// In the order of the parameter's own.
    pub elements: Vec<usize>,
    pub constraint: Constraint,
    /// Where they are not the whole variable, or have no constraint that Stan can declare: the
    /// vector that holds them, and then the array of their positions in it.
    pub packed: Option<String>,
    positions: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Constraint {
    /// For each element, from the data.
    Numbers(Vec<[f64; 2]>),
    /// The support of its one relation, which reads only earlier parameters and the data.
    Written(RelationId),
    Simplex,
    Covariance,
    /// `transformed parameters` applies it, node by node.
    Applied,
}

impl Form {
    pub fn is_whole(&self) -> bool {
        self.packed.is_none()
    }

    pub fn structured_type(&self, rank: usize) -> Option<Type> {
        match self.constraint {
            Constraint::Simplex => Some(Type { arrays: rank - 1, leaf: Leaf::Vector }),
            Constraint::Covariance => {
                Some(Type { arrays: rank.checked_sub(2)?, leaf: Leaf::Matrix })
            }
            _ => None,
        }
    }
}

fn brackets(ends: [Option<String>; 2]) -> String {
    let named = ["lower", "upper"]
        .into_iter()
        .zip(ends)
        .filter_map(|(side, end)| Some(format!("{side}={}", end?)));
    let all: Vec<String> = named.collect();
    if all.is_empty() { String::new() } else { format!("<{}>", all.join(", ")) }
}

impl<'m> Writer<'m> {
    pub(super) fn distribution_of(&self, node: NodeId) -> &'m Stochastic {
        self.graph.relation(node).stochastic().expect("it is a stochastic node")
    }

    /// The expressions that bound a node on each side. Those that an unknown integer decides are
    /// left to the density.
    pub(super) fn limits(&self, id: RelationId, is_in_interval: bool) -> [Vec<&'m Expr>; 2] {
        let own = self.graph.model.relations[id].stochastic().expect("it is stochastic");
        let censoring = own.censoring.as_ref().filter(|_| is_in_interval);
        [0, 1].map(|side| {
            let support = own.support[side].iter().flat_map(|end| match end.called() {
                Some((name, parts))
                    if name == ["max", "min"][side]
                        && parts.iter().all(|it| self.is_one_number(it)) =>
                {
                    parts
                }
                _ => std::slice::from_ref(end),
            });
            let mut all: Vec<&Expr> = support.chain(censoring.map(|it| &it.ends[side])).collect();
            all.retain(|limit| {
                own.distribution.is_discrete() || !self.late_limits.contains(&limit.id)
            });
            all
        })
    }

    /// NaN where a limit is unknown.
    pub(super) fn numeric_limits(&mut self, node: NodeId) -> Fallible<[f64; 2]> {
        let (own, mut ends) = (&self.graph.nodes[node], OPEN);
        for (side, limits) in self.limits(own.relation, own.is_in_interval).into_iter().enumerate()
        {
            for limit in limits {
                let number = self.graph.value_in(node, limit)?.numbers[0];
                if number.is_nan()
                    || (side == 0 && number > ends[0])
                    || (side == 1 && number < ends[1])
                {
                    ends[side] = number;
                }
            }
        }
        Ok(ends)
    }

    /// Where an observed `dinterval` with known cut points puts an element.
    fn observed_intervals(&mut self) -> Fallible<FxHashMap<(VariableId, usize), [f64; 2]>> {
        let mut intervals = FxHashMap::default();
        for node in 0..self.graph.nodes.len() {
            let relation = self.graph.relation(node);
            let Some(own) =
                relation.stochastic().filter(|it| it.distribution.name() == "dinterval")
            else {
                continue;
            };
            let cuts = self.graph.value_in(node, &own.arguments[1])?;
            let number = self.graph.value_in(node, &relation.target)?;
            if self.graph.nodes[node].role == Role::Observed
                && cuts.is_known()
                && number.is_known()
                && let Some(element) = self.graph.element_in(node, &own.arguments[0])
            {
                let (number, ends) =
                    (number.numbers[0] as usize, intervals.entry(element).or_insert(OPEN));
                ends[0] =
                    number.checked_sub(1).map_or(ends[0], |below| ends[0].max(cuts.numbers[below]));
                ends[1] = cuts.numbers.get(number).map_or(ends[1], |&above| ends[1].min(above));
            }
        }
        Ok(intervals)
    }

    /// Decides each variable's form, and the order of the parameters.
    pub(super) fn choose_forms(&mut self) -> Fallible<()> {
        let (intervals, mut is_seen) =
            (self.observed_intervals()?, vec![false; self.layouts.len()]);
        for first in self.graph.order.clone() {
            let variable = self.graph.relation(first).variable;
            if self.graph.nodes[first].role != Role::Latent
                || std::mem::replace(&mut is_seen[variable], true)
            {
                continue;
            }
            self.parameter_order.push(variable);
            let is_continuous = |&node: &NodeId| {
                self.graph.nodes[node].role == Role::Latent && !self.is_state(node)
            };
            let nodes: Vec<NodeId> = self.graph.nodes_of(variable).filter(is_continuous).collect();
            if nodes.is_empty() {
                continue;
            }
            let mut bounded = Vec::new();
            for &node in &nodes {
                self.find_late_limits(node)?;
            }
            for &node in &nodes {
                let [low, high] = self.numeric_limits(node)?;
                for element in self.graph.owned(node) {
                    let [least, most] = intervals.get(&(variable, element)).unwrap_or(&OPEN);
                    bounded.push((
                        element,
                        [
                            if *least > low { *least } else { low },
                            if *most < high { *most } else { high },
                        ],
                    ));
                }
            }
            bounded.sort_by_key(|(element, _)| *element);
            let (elements, bounds): (Vec<usize>, Vec<[f64; 2]>) = bounded.into_iter().unzip();
            let is_whole = elements.len() == self.graph.variables[variable].values.len();
            let constraint = self.constraint(&nodes, bounds, is_whole);
            if constraint == Constraint::Applied {
                nodes.iter().for_each(|&node| self.stages[node] = Some(Stage::Transformed));
            }
            let packed = (!is_whole || constraint == Constraint::Applied)
                .then(|| self.names.beside(variable, "free"));
            self.layouts[variable].form =
                Some(Form { nodes, elements, constraint, packed, positions: None });
        }
        Ok(())
    }

    fn find_late_limits(&mut self, node: NodeId) -> Fallible<()> {
        let own = &self.graph.nodes[node];
        for limit in self.limits(own.relation, own.is_in_interval).concat() {
            let is_late = |it: &Self, read: usize| {
                it.graph.nodes[read].follows_state || it.stages[read] == Some(Stage::Local)
            };
            if self.graph.read_in(node, limit)?.into_iter().any(|read| is_late(self, read as usize))
            {
                self.late_limits.insert(limit.id);
            }
        }
        Ok(())
    }

    fn constraint(&self, nodes: &[NodeId], bounds: Vec<[f64; 2]>, is_whole: bool) -> Constraint {
        let graph = &self.graph;
        let (id, sizes) = (
            graph.nodes[nodes[0]].relation,
            &graph.variables[graph.relation(nodes[0]).variable].sizes,
        );
        let has =
            |name: &str, node: &NodeId| self.distribution_of(*node).distribution.name() == name;
        // Whether each node is all of the last so many dimensions, in their order.
        let fills = |name: &str, axes: usize| {
            let count: usize = sizes.iter().rev().take(axes).product();
            let is_block = |node: &NodeId| {
                let targets = &graph.nodes[*node].targets;
                let start = targets[0] as usize / count * count;
                has(name, node) && targets.iter().map(|&at| at as usize).eq(start..start + count)
            };
            is_whole && sizes.len() >= axes && nodes.iter().all(is_block)
        };
        let has_zero =
            |&node: &NodeId| graph.facts[self.distribution_of(node).arguments[0].id].is_ever_zero;
        let is_declarable = |part: &Expr| match part.kind {
            Kind::Variable(read, _) => {
                let is_fixed = |node: NodeId| {
                    graph.nodes[node].role == Role::Observed
                        || self.stages[node] == Some(Stage::Fixed)
                };
                self.layouts[read].form.as_ref().is_some_and(Form::is_whole)
                    || graph.nodes_of(read).all(is_fixed)
            }
            Kind::Counter(_) => false,
            _ => true,
        };
        let are_known = !bounds.iter().flatten().any(|end| end.is_nan());
        let limits = self.limits(id, false).concat();
        if fills("ddirch", 1) && !nodes.iter().any(has_zero) {
            Constraint::Simplex
        } else if fills("dwish", 2) {
            Constraint::Covariance
        } else if nodes.iter().any(|node| has("ddirch", node) || has("dwish", node)) {
            Constraint::Applied
        } else if nodes
            .iter()
            .all(|&node| graph.nodes[node].relation == id && !graph.nodes[node].is_in_interval)
            && !limits.iter().any(|limit| limit.any(&|part| !is_declarable(part)))
            && (!are_known
                || (limits.iter().any(|it| it.literal().is_none())
                    && bounds.iter().all(|it| *it == bounds[0])))
        {
            Constraint::Written(id)
        } else if are_known {
            Constraint::Numbers(bounds)
        } else {
            Constraint::Applied
        }
    }

    /// For a declaration: on each side one number, or else the array that `add` puts in the data.
    pub(super) fn numeric_bounds(
        &mut self,
        bounds: &[[f64; 2]],
        add: &dyn Fn(&mut Self, &str, Vec<f64>) -> String,
    ) -> [Option<String>; 2] {
        [(0, "lower"), (1, "upper")].map(|(side, role)| {
            match bounds.iter().all(|it| it[side] == bounds[0][side]) {
                true => bounds[0][side].is_finite().then(|| Code::number(bounds[0][side]).text),
                false => Some(add(self, role, bounds.iter().map(|it| it[side]).collect())),
            }
        })
    }

    pub(super) fn declare_bounded(
        &mut self,
        variable: VariableId,
        ty: Type,
        ends: [Option<String>; 2],
        name: &str,
    ) -> String {
        let name = written_for(self.graph.model.variables[variable].span, name);
        format!("{} {name};\n", ty.declared(&brackets(ends), &self.layouts[variable].sizes))
    }

    pub(super) fn parameter(&mut self, variable: VariableId) -> String {
        let Some(form) = self.layouts[variable].form.clone() else { return String::new() };
        let (sizes, span) =
            (self.layouts[variable].sizes.clone(), self.graph.model.variables[variable].span);
        let length = form.packed.as_ref().map(|_| self.packed_length(variable, &form));
        let ends = match &form.constraint {
            Constraint::Simplex | Constraint::Covariance => {
                let (kind, axes) = if form.constraint == Constraint::Simplex {
                    ("simplex", 1)
                } else {
                    ("cov_matrix", 2)
                };
                let ty = in_arrays(
                    &sizes[..sizes.len() - axes],
                    &format!("{kind}[{}]", sizes[sizes.len() - 1]),
                );
                return format!("{ty} {};\n", written_for(span, &self.names.variables[variable]));
            }
            Constraint::Applied => [None, None],
            Constraint::Written(id) => {
                self.ends(self.limits(*id, false), REAL).map(|end| Some(end?.within(Binding::Sum)))
            }
            Constraint::Numbers(bounds) => {
                self.numeric_bounds(bounds, &|it, role, numbers| match &length {
                    Some(length) => {
                        let name = it.names.beside(variable, role);
                        it.add_data(
                            &format!("vector[{length}]"),
                            &name,
                            "",
                            Array { sizes: vec![numbers.len()], numbers },
                        );
                        name
                    }
                    None => it.add_elements(variable, role, "", "", numbers),
                })
            }
        };
        match form.packed.zip(length) {
            Some((name, length)) => {
                format!("vector{}[{length}] {};\n", brackets(ends), written_for(span, &name))
            }
            None => {
                let version = self.version(variable, Stage::Parameters);
                self.declare_bounded(variable, version.ty, ends, &version.name)
            }
        }
    }

    /// The ends of the one loop that defines all of a vector's unknowns, as in `for (k in 2:K) b[k] ~ …`.
    fn packed_range(&self, form: &Form) -> Option<(&'m Expr, &'m Expr)> {
        let (id, relation) =
            (self.graph.nodes[form.nodes[0]].relation, self.graph.relation(form.nodes[0]));
        let (&[only], [Some(Expr { kind: Kind::Counter(_), .. })]) =
            (&relation.loops[..], relation.target.indices())
        else {
            return None;
        };
        let (":", [first, last]) = self.graph.model.loops[only].over.called()? else { return None };
        let is_all = form.nodes.iter().copied().eq(self.graph.passes[id].clone());
        (is_all && form.constraint != Constraint::Applied).then_some((first, last))
    }

    /// For a node whose constraint is applied, the elements that vary and the coordinates they take.
    pub(super) fn freedom(&mut self, node: NodeId) -> (Vec<usize>, usize) {
        let (own, mut elements) =
            (self.distribution_of(node), self.graph.owned(node).collect::<Vec<_>>());
        let count = match own.distribution.name() {
            "ddirch" => {
                let mut weights = self
                    .graph
                    .value_in(node, &own.arguments[0])
                    .unwrap_or_default()
                    .numbers
                    .into_iter();
                elements.retain(|_| weights.next() != Some(0.0));
                elements.len().saturating_sub(1)
            }
            "dwish" => (elements.len() + elements.len().isqrt()) / 2,
            _ => elements.len(),
        };
        (elements, count)
    }

    /// For each coordinate of a packed parameter, the element that it has most to do with.
    pub(super) fn coordinate_elements(&mut self, form: &Form) -> Vec<usize> {
        if form.constraint != Constraint::Applied {
            return form.elements.clone();
        }
        let each = form.nodes.iter().map(|&node| self.freedom(node));
        each.flat_map(|(elements, count)| elements.into_iter().take(count)).collect()
    }

    /// Also puts the positions in the data, where they are needed.
    fn packed_length(&mut self, variable: VariableId, form: &Form) -> String {
        if let Some((first, last)) = self.packed_range(form) {
            let (start, last) = (first.literal(), self.integer(last));
            return match start {
                Some(1.0) => last.text,
                Some(start) => last.binary("-", &Code::number(start - 1.0), INT).text,
                None => last.binary("-", &self.integer(first), INT).text + " + 1",
            };
        }
        let (mut positions, mut count) =
            (vec![0.0; self.graph.variables[variable].values.len()], 0);
        if form.constraint == Constraint::Applied {
            for &node in &form.nodes {
                let (elements, coordinates) = self.freedom(node);
                let is_joint =
                    matches!(self.distribution_of(node).distribution.name(), "ddirch" | "dwish");
                for (at, element) in elements.into_iter().enumerate() {
                    positions[element] = (count + 1 + if is_joint { 0 } else { at }) as f64;
                }
                count += coordinates;
            }
        } else {
            form.elements.iter().zip(1..).for_each(|(&element, at)| positions[element] = at.into());
            count = form.elements.len();
        }
        let meaning = format!("in {}, or 0", form.packed.as_deref().unwrap_or_default());
        let name = self.add_elements(variable, "position", "int<lower=0>", &meaning, positions);
        self.layouts[variable].form.iter_mut().for_each(|form| form.positions = Some(name.clone()));
        self.add_size(variable, "free_count", count)
    }

    /// The statements that copy a packed parameter into its variable.
    pub(super) fn unpacking(&mut self, variable: VariableId) -> String {
        let form =
            self.layouts[variable].form.clone().filter(|it| it.constraint != Constraint::Applied);
        let Some(form @ Form { packed: Some(packed), .. }) = &form else { return String::new() };
        let name = self.version(variable, Stage::Transformed).name;
        let text = match self.packed_range(form) {
            Some((first, last)) => format!("{name}[{}] = {packed};", self.range(first, last)),
            None => {
                let sizes = self.layouts[variable].sizes.clone();
                let counters: Vec<String> =
                    (0..sizes.len()).map(|axis| self.spare_counter(axis)).collect();
                let (at, positions) =
                    (counters.join(", "), form.positions.as_deref().unwrap_or_default());
                let copy = format!(
                    "if ({positions}[{at}]) {{\n{name}[{at}] = {packed}[{positions}[{at}]];\n}}"
                );
                in_loops(&counters, &sizes, copy)
            }
        };
        written_for(self.graph.relation(form.nodes[0]).span, &text) + "\n"
    }

    /// The value of a relation's unknown nodes in `transformed parameters`.
    pub(super) fn constrained(&mut self, id: RelationId, is_in_interval: bool) -> Code {
        let relation = &self.graph.model.relations[id];
        let (layout, of) = (
            &self.layouts[relation.variable],
            relation.stochastic().expect("it is stochastic").distribution,
        );
        let whole = Type::of(layout.sizes.len(), true);
        let Some(Form { packed: Some(packed), positions: Some(positions), .. }) =
            layout.form.clone().filter(|_| !of.is_discrete())
        else {
            let states = layout.states.clone().unwrap_or_default();
            return self.indexed(&states, whole, &relation.target);
        };
        let own = self.indexed(&positions, whole, &relation.target);
        let own = self.converted(own, if of.is_scalar() { INT } else { INTS }, &relation.target);
        let (free, packed) =
            (Code::atom(format!("{packed}[{}]", own.text), REAL), Code::atom(packed, VECTOR));
        match (of.name(), self.ends(self.limits(id, is_in_interval), REAL)) {
            ("ddirch", _) => Code::call("sparse_simplex_jacobian", &[packed, own], VECTOR),
            ("dwish", _) => Code::call("covariance_jacobian", &[packed, own], MATRIX),
            _ if !of.is_scalar() => Code { ty: VECTOR, ..free },
            (_, [None, None]) => free,
            (_, [Some(low), None]) => Code::call("lower_bound_jacobian", &[free, low], REAL),
            (_, [None, Some(high)]) => Code::call("upper_bound_jacobian", &[free, high], REAL),
            (_, [Some(low), Some(high)]) => {
                Code::call("lower_upper_bound_jacobian", &[free, low, high], REAL)
            }
        }
    }
}

pub fn in_loops(counters: &[String], sizes: &[String], body: String) -> String {
    counters.iter().zip(sizes).rfold(body, |body, (counter, size)| {
        format!("for ({counter} in 1 : {size}) {{\n{body}\n}}")
    })
}
