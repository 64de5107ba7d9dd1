//! The discrete unknowns as integer parameters. Each has all the elements of its variable, and
//! equal bounds pin those that are not unknown.

use stan_rewrite::translation::written_for;

use super::Writer;
use super::code::*;
use super::integers::is_whole;
use super::parameters::in_loops;
use crate::codes::Fallible;
use crate::graph::{NodeId, Role};
use crate::model::*;

impl<'m> Writer<'m> {
    /// The most that a count can be, given the bounds of the unknown counts that it reads.
    fn ceiling(&mut self, node: NodeId, expr: &'m Expr, ceilings: &[f64]) -> Fallible<f64> {
        let value = self.graph.value_in(node, expr)?;
        if value.is_known() {
            return Ok(value.numbers.iter().copied().fold(0.0, f64::max));
        }
        let mut parts = Vec::new();
        for part in expr.called().map_or(&[][..], |(_, parts)| parts) {
            parts.push(self.ceiling(node, part, ceilings)?);
        }
        // Where a part may be negative, nothing is known of the whole.
        let is_count = |it: &Self, part: &Expr| it.is_never_negative(part, 0);
        Ok(match (&expr.kind, expr.called()) {
            (Kind::Variable(..), _) => {
                let read =
                    self.graph.read_in(node, expr)?.into_iter().map(|it| ceilings[it as usize]);
                let is_picked =
                    expr.indices().iter().flatten().any(|it| self.graph.facts[it.id].is_ever_wild);
                let own = &self.graph.variables[expr.variable().unwrap_or_default()].values;
                let known = if is_picked { &own[..] } else { &value.numbers[..] };
                read.chain(known.iter().copied()).fold(0.0, f64::max)
            }
            (Kind::Call(function, _), _) if function.is_test() => 1.0,
            (_, Some(("+", _))) => parts.iter().sum(),
            (_, Some(("-", [_, taken]))) if is_count(self, taken) => parts[0],
            (_, Some(("*", factors)))
                if factors.iter().all(|it| is_count(self, it)) && !parts.contains(&0.0) =>
            {
                parts.iter().product()
            }
            (_, Some(("min", _))) => parts.into_iter().fold(f64::INFINITY, f64::min),
            _ => f64::INFINITY,
        })
    }

    /// By node: the greatest value of each unknown integer, and of what is computed from them.
    pub(super) fn ceilings(&mut self) -> Fallible<Vec<f64>> {
        let mut ceilings = vec![f64::INFINITY; self.graph.nodes.len()];
        for node in self.graph.order.clone() {
            let own = &self.graph.nodes[node];
            let limits = match &self.graph.relation(node).definition {
                Definition::Logical(value)
                    if own.role == Role::Fixed
                        || (own.follows_state && own.role == Role::Derived) =>
                {
                    vec![value]
                }
                _ if self.is_state(node) => self.limits(own.relation, false)[1].clone(),
                _ => continue,
            };
            for limit in limits {
                ceilings[node] = ceilings[node].min(self.ceiling(node, limit, &ceilings)?.floor());
            }
        }
        Ok(ceilings)
    }

    /// The declaration, and any statements for the model that pin elements.
    pub(super) fn state_parameter(
        &mut self,
        variable: VariableId,
        ceilings: &[f64],
    ) -> Fallible<(String, String)> {
        let Some(name) = self.layouts[variable].states.clone() else {
            return Ok(Default::default());
        };
        let nodes: Vec<NodeId> =
            self.graph.nodes_of(variable).filter(|&node| self.is_state(node)).collect();
        let mut bounds = vec![None; self.graph.variables[variable].values.len()];
        let mut least = f64::INFINITY;
        for &node in &nodes {
            // An unknown lower limit is left to the density.
            let low = self.numeric_limits(node)?[0].ceil().max(0.0);
            let high = if ceilings[node] < 2e9 { ceilings[node].max(low) } else { f64::INFINITY };
            self.graph.owned(node).for_each(|element| bounds[element] = Some([low, high]));
            least = least.min(low);
        }
        let is_pinned: Vec<f64> = bounds.iter().map(|it| it.is_none().into()).collect();
        let pinned = self.graph.variables[variable]
            .values
            .iter()
            .map(|&it| [if is_whole(it) { it } else { least }; 2]);
        let mut bounds: Vec<[f64; 2]> =
            bounds.into_iter().zip(pinned).map(|(own, pinned)| own.unwrap_or(pinned)).collect();
        let is_endless = bounds.iter().any(|it| it[1].is_infinite());
        bounds.iter_mut().filter(|_| is_endless).for_each(|it| it[1] = f64::INFINITY);
        let mut ends = self.numeric_bounds(&bounds, &|it, role, numbers| {
            it.add_elements(variable, role, "int", "", numbers)
        });
        let (sizes, relation) =
            (self.layouts[variable].sizes.clone(), self.graph.relation(nodes[0]));
        let has_pinned = is_pinned.contains(&1.0);
        if let Some(written) = self.written_ceiling(&nodes).filter(|_| !has_pinned && !is_endless) {
            ends[1] = Some(written);
        }
        let mut pinning = String::new();
        if is_endless && has_pinned {
            let mask =
                self.add_elements(variable, "is_pinned", "int<lower=0, upper=1>", "", is_pinned);
            let counters: Vec<String> =
                (0..sizes.len()).map(|axis| self.spare_counter(axis)).collect();
            let at = format!("[{}]", counters.join(", "));
            let low = ends[0].clone().unwrap_or_default();
            let low = if low.parse::<i32>().is_ok() { low } else { low + &at };
            let rejection = format!(
                "if ({mask}{at} && {name}{at} > {low}) {{\nreject(\"this element is known\");\n}}"
            );
            pinning = written_for(relation.span, &in_loops(&counters, &sizes, rejection)) + "\n";
        }
        Ok((self.declare_bounded(variable, Type::of(sizes.len(), true), ends, &name), pinning))
    }

    /// The upper bound in the user's words, where one variable of the data gives it for all elements.
    fn written_ceiling(&mut self, nodes: &[NodeId]) -> Option<String> {
        let id = self.graph.nodes[nodes[0]].relation;
        let [limit] = self.limits(id, false)[1][..] else { return None };
        let is_plain = match limit.called() {
            Some(("length", [weights])) => {
                let is_even = |index: &Expr| self.sizes(index).is_empty() || !index.has_counter();
                weights.variable().is_some() && weights.indices().iter().flatten().all(is_even)
            }
            _ => {
                limit.variable().is_some_and(|it| self.graph.relations[it].is_empty())
                    && limit.indices().is_empty()
            }
        };
        (is_plain && nodes.iter().all(|&node| self.graph.nodes[node].relation == id))
            .then(|| self.integer(limit).within(Binding::Sum))
    }
}
