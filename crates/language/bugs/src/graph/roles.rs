//! The arrows between the nodes, their order, and the part that each plays in the posterior.

use super::evaluate::{Reading, Value, describe, without_ones};
use super::*;
use crate::codes::{NODE, SIZE, UNSUPPORTED, advised, error};

impl<'m> Graph<'m> {
    /// Evaluates both sides of a node's relation, and holds them to each other.
    fn visit(&mut self, node: NodeId, keeps_facts: bool) -> Fallible<Vec<u32>> {
        let (relation, counters) = (self.relation(node), &self.nodes[node].counters.clone());
        let loops = &relation.loops;
        let reading =
            &mut Reading { loops, counters, is_strict: true, keeps_facts, ..Reading::default() };
        let left = self.evaluate(&relation.target, reading)?;
        reading.parents.retain(|&parent| parent as usize != node);
        for &id in loops {
            match self.model.loops[id].over.called() {
                Some((":", ends)) => {
                    ends.iter().try_for_each(|end| self.evaluate(end, reading).map(drop))?
                }
                _ => _ = self.evaluate(&self.model.loops[id].over, reading)?,
            }
        }
        let right = match &relation.definition {
            Definition::Logical(value) => {
                let value = self.evaluate(value, reading)?;
                self.store(node, &value);
                value.sizes
            }
            Definition::Stochastic(own) => {
                let (sizes, arguments) = self.outcome(own.distribution, &own.arguments, reading)?;
                let interval = own.censoring.iter().filter(|_| self.nodes[node].is_in_interval);
                let ends: SmallVec<[&Expr; 4]> = own
                    .truncation
                    .iter()
                    .flatten()
                    .chain(interval.flat_map(|it| &it.ends))
                    .collect();
                ends.into_iter().try_for_each(|end| self.evaluate(end, reading).map(drop))?;
                if keeps_facts {
                    self.check_outcome(node, own, &left, &arguments, reading)?;
                }
                sizes
            }
        };
        if without_ones(&left.sizes) != without_ones(&right) {
            let (left, right) = (describe(&left.sizes), describe(&right));
            let message = format!("the left side has {left}, but the right side has {right}");
            return Err(error(&SIZE, relation.span, message));
        }
        Ok(std::mem::take(&mut reading.parents))
    }

    /// Refuses an observation that no value of the unknowns makes possible.
    fn check_outcome(
        &mut self,
        node: NodeId,
        own: &'m Stochastic,
        outcome: &Value,
        arguments: &[Value],
        reading: &mut Reading,
    ) -> Fallible<()> {
        let mut ends = [f64::NAN; 2];
        for (end, expr) in ends.iter_mut().zip(&own.support) {
            if let Some(expr) = expr {
                *end = self.evaluate(expr, reading)?.numbers[0];
            }
        }
        let (relation, name) = (self.relation(node), own.distribution.name());
        let are_known = outcome.is_known() && arguments.last().is_some_and(Value::is_known);
        let first =
            arguments.first().and_then(|it| it.numbers.first()).copied().unwrap_or(f64::NAN);
        for (&number, &element) in outcome.numbers.iter().zip(&self.nodes[node].targets) {
            let problem = match name {
                _ if number.is_nan() => continue,
                _ if own.distribution.is_discrete() && number.fract() != 0.0 => {
                    "gives whole numbers".to_owned()
                }
                _ if number < ends[0] => format!("gives at least {} here", ends[0]),
                _ if number > ends[1] => format!("gives at most {} here", ends[1]),
                "dmulti"
                    if are_known
                        && outcome.numbers.iter().sum::<f64>() != arguments[1].numbers[0] =>
                {
                    format!("gives counts that add up to {} here", arguments[1].numbers[0])
                }
                "dinterval" if are_known && !first.is_nan() => {
                    match arguments[1].numbers.iter().filter(|&&cut| first > cut).count() {
                        interval if interval as f64 == number => continue,
                        interval => format!("gives {interval} for the value {first}"),
                    }
                }
                _ => continue,
            };
            let element = self.element_name(relation.variable, element as usize);
            let name = name.split(' ').next().unwrap_or(name);
            return Err(error(
                &NODE,
                relation.span,
                format!("`{element}` is {number}, but `{name}` {problem}"),
            ));
        }
        Ok(())
    }

    pub(super) fn link(&mut self) -> Fallible<()> {
        for (id, relation) in self.model.relations.iter().enumerate() {
            let Some(censoring) = relation.stochastic().and_then(|it| it.censoring.as_ref()) else {
                continue;
            };
            for (node, indicator) in
                self.passes[id].clone().zip(self.passes[censoring.indicator].clone())
            {
                if self.nodes[node].role != Role::Observed
                    && self.nodes[indicator].role == Role::Observed
                    && !relation.is_in_data_block
                {
                    (self.nodes[node].is_in_interval, self.nodes[indicator].role) =
                        (true, Role::Idle);
                }
            }
        }
        let mut arrows = 0;
        for node in 0..self.nodes.len() {
            let mut parents = self.visit(node, false)?;
            parents.sort_unstable();
            parents.dedup();
            arrows += parents.len();
            if arrows > MOST_ARROWS {
                let message = format!(
                    "the model's graph has over {} million arrows",
                    MOST_ARROWS / 1_000_000
                );
                let help = "compute a long sum or mean once, outside the loop";
                return Err(advised(&UNSUPPORTED, self.relation(node).span, message, help));
            }
            self.nodes[node].parents = parents.into();
        }
        Ok(())
    }

    pub(super) fn sort(&mut self) -> Fallible<()> {
        let mut is_done: Vec<Option<bool>> = vec![None; self.nodes.len()];
        let mut path = Vec::new();
        for first in self.passes.iter().flat_map(Range::clone) {
            path.extend(is_done[first].is_none().then_some((first, 0)));
            while let Some((node, next)) = path.pop() {
                let parent = self.nodes[node].parents.get(next).map(|&parent| parent as usize);
                is_done[node] = Some(parent.is_none());
                let Some(parent) = parent else {
                    self.order.push(node);
                    continue;
                };
                path.push((node, next + 1));
                match is_done[parent] {
                    None => path.push((parent, 0)),
                    Some(true) => {}
                    Some(false) => {
                        let (own, other) = (self.node_name(parent), self.node_name(node));
                        let way = if node == parent {
                            String::new()
                        } else {
                            format!(", through `{other}`")
                        };
                        let message = format!("`{own}` depends on itself{way}");
                        return Err(error(&NODE, self.relation(parent).span, message));
                    }
                }
            }
        }
        Ok(())
    }

    /// Computes what the known values settle, and notes the facts.
    pub fn settle_values(&mut self) -> Fallible<()> {
        self.nodes.iter_mut().for_each(|node| node.is_evaluated = true);
        (0..self.order.len()).try_for_each(|at| self.visit(self.order[at], true).map(drop))
    }

    fn parents_are(&self, node: NodeId, roles: &[Role]) -> bool {
        self.nodes[node]
            .parents
            .iter()
            .all(|&parent| roles.contains(&self.nodes[parent as usize].role))
    }

    pub(super) fn find_fixed(&mut self) -> Fallible<()> {
        for node in self.order.clone() {
            let (relation, follows_data) =
                (self.relation(node), self.parents_are(node, &[Role::Fixed]));
            let role = &mut self.nodes[node].role;
            *role = match relation.stochastic() {
                Some(_) if *role == Role::Observed && relation.is_in_data_block => Role::Idle,
                Some(own)
                    if *role == Role::Observed
                        && follows_data
                        && own.distribution.name() == "dinterval" =>
                {
                    Role::Idle
                }
                _ if relation.is_in_data_block && !follows_data => {
                    return Err(error(
                        &NODE,
                        relation.span,
                        "the `data` block cannot read the model's unknowns",
                    ));
                }
                _ if relation.is_in_data_block => Role::Fixed,
                None if follows_data => Role::Fixed,
                _ => *role,
            };
        }
        Ok(())
    }

    pub(super) fn assign_roles(&mut self) -> Fallible<()> {
        let order = std::mem::take(&mut self.order);
        let mut is_needed = vec![false; self.nodes.len()];
        for &node in order.iter().rev() {
            let (relation, own) = (self.relation(node), &self.nodes[node]);
            let is_partly_observed = self.owned(node).count() < own.targets.len();
            self.nodes[node].role = match own.role {
                Role::Generated if relation.stochastic().is_none() && is_needed[node] => {
                    Role::Derived
                }
                Role::Generated if is_needed[node] || is_partly_observed => Role::Latent,
                Role::Generated if own.is_in_interval => Role::Censored,
                other => other,
            };
            if !matches!(self.nodes[node].role, Role::Generated | Role::Idle | Role::Fixed) {
                self.nodes[node]
                    .parents
                    .iter()
                    .for_each(|&parent| is_needed[parent as usize] = true);
            }
        }
        // A relation that the density needs is written without a guard, where it can be.
        let has_derived = |passes: &Range<NodeId>| {
            self.nodes[passes.clone()].iter().any(|it| it.role == Role::Derived)
        };
        let is_modelled: Vec<bool> = self.passes.iter().map(has_derived).collect();
        for &node in &order {
            if self.nodes[node].role == Role::Generated
                && is_modelled[self.nodes[node].relation]
                && self.parents_are(node, &[Role::Fixed, Role::Latent, Role::Derived])
            {
                self.nodes[node].role = Role::Derived;
            }
            let own = &self.nodes[node];
            self.nodes[node].follows_state = match self.relation(node).stochastic() {
                Some(it) => own.role == Role::Latent && it.distribution.is_discrete(),
                None => own.parents.iter().any(|&parent| self.nodes[parent as usize].follows_state),
            };
            if self.nodes[node].role == Role::Fixed {
                for parent in self.nodes[node].parents.clone() {
                    let variable = self.relation(parent as usize).variable;
                    self.variables[variable].shapes_others = true;
                }
            }
            self.check_translatable(node)?;
        }
        self.order = order;
        Ok(())
    }

    fn check_translatable(&mut self, node: NodeId) -> Fallible<()> {
        let Some(own) = self.relation(node).stochastic() else { return Ok(()) };
        let (role, of) = (self.nodes[node].role, own.distribution);
        let refusal =
            |span, message: String, help: &str| Err(advised(&UNSUPPORTED, span, message, help));
        if let Some(span) = own.old_truncation
            && !self.parents_are(node, &[Role::Fixed])
        {
            let message =
                "with unknown arguments, `I(,)` is censoring in WinBUGS and an error in JAGS";
            return refusal(
                span,
                message.to_owned(),
                "write `T(,)` for truncation, or use `dinterval` for censoring",
            );
        }
        let is_continuous = |&parent: &u32| {
            let parent = &self.nodes[parent as usize];
            parent.role != Role::Fixed && !parent.follows_state
        };
        match (of.name(), role) {
            ("dflat", Role::Generated | Role::Fixed) => {
                let message = format!(
                    "`{}` has a flat prior, and no data depend on it",
                    self.node_name(node)
                );
                refusal(own.span, message, "give it a proper prior")
            }
            ("dsum", Role::Observed) if self.nodes[node].parents.iter().any(is_continuous) => {
                let message = "an observed sum of continuous unknowns cannot be sampled".to_owned();
                refusal(own.span, message, "define one term as the total less the others")
            }
            ("dsum" | "dround", Role::Latent) => {
                let message =
                    format!("`{}` is not observed, and data depend on it", self.node_name(node));
                refusal(own.span, message, "define it with `<-`")
            }
            _ => Ok(()),
        }
    }
}
