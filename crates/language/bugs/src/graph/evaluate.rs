//! The sizes of expressions, the nodes that they read, and their values where the data settle them.

use smallvec::{SmallVec, smallvec};
use stan_diagnostics::Span;

use super::*;
use crate::codes::{NODE, SIZE, UNSUPPORTED, advised, error};

/// Expressions and definitions that wait for one another. Deeper values count as unknown.
pub(super) const MOST_DEPTH: usize = 10_000;

#[derive(Clone, Default)]
pub struct Value {
    pub sizes: SmallVec<[usize; 2]>,
    /// By rows. NaN is unknown.
    pub numbers: SmallVec<[f64; 2]>,
}

/// One evaluation, in one pass of some loops.
#[derive(Default)]
pub(super) struct Reading<'a> {
    pub loops: &'a [LoopId],
    pub counters: &'a [i32],
    pub parents: Vec<u32>,
    /// Logical nodes are computed as they are read, since an index cannot wait for their turn.
    pub is_eager: bool,
    /// It decides which nodes there are.
    pub is_structure: bool,
    /// An element without a definition is an error.
    pub is_strict: bool,
    pub keeps_facts: bool,
}

/// The positions that an index picks, from 0.
pub(super) struct Picked {
    pub positions: SmallVec<[usize; 2]>,
    pub is_scalar: bool,
    /// Where the index is unknown: how many of the positions it picks.
    pub unknown: Option<usize>,
}

impl Value {
    pub fn scalar(number: f64) -> Value {
        Value { sizes: SmallVec::new(), numbers: smallvec![number] }
    }

    pub fn vector(numbers: impl IntoIterator<Item = f64>) -> Value {
        let numbers: SmallVec<_> = numbers.into_iter().collect();
        Value { sizes: smallvec![numbers.len()], numbers }
    }

    pub fn unknown(sizes: &[usize]) -> Value {
        Value { sizes: sizes.into(), numbers: smallvec![f64::NAN; sizes.iter().product()] }
    }

    pub fn is_known(&self) -> bool {
        !self.numbers.iter().any(|number| number.is_nan())
    }
}

/// BUGS ignores the dimensions of size 1.
pub fn without_ones(sizes: &[usize]) -> SmallVec<[usize; 2]> {
    sizes.iter().copied().filter(|&size| size != 1).collect()
}

pub fn describe(sizes: &[usize]) -> String {
    let sizes: Vec<String> = without_ones(sizes).iter().map(usize::to_string).collect();
    if sizes.is_empty() { "1 element".to_owned() } else { sizes.join(" × ") + " elements" }
}

/// By rows.
pub(super) fn positions(picked: &[Picked], sizes: &[usize]) -> SmallVec<[u32; 2]> {
    picked.iter().zip(sizes).fold(smallvec![0], |outer, (axis, &size)| {
        let within = |start: &u32| {
            let start = *start as usize * size;
            axis.positions.iter().map(move |at| (start + at) as u32)
        };
        outer.iter().flat_map(within).collect()
    })
}

impl<'m> Graph<'m> {
    /// Counts the work on a value before it is built.
    pub(super) fn spend(&mut self, sizes: &[usize], span: Span) -> Fallible<()> {
        let count = sizes.iter().copied().fold(1, usize::saturating_mul);
        self.steps = self.steps.saturating_add(count.max(1));
        let limit = match (count > MOST_ELEMENTS, self.steps > MOST_STEPS) {
            (true, _) => format!("this has over {} million elements", MOST_ELEMENTS / 1_000_000),
            (_, true) => format!("the model reads over {} million numbers", MOST_STEPS / 1_000_000),
            _ => return Ok(()),
        };
        Err(error(&UNSUPPORTED, span, limit))
    }

    /// The value of a part of a node's relation.
    pub fn value_in(&mut self, node: NodeId, expr: &'m Expr) -> Fallible<Value> {
        let (loops, counters) = (&self.relation(node).loops, &self.nodes[node].counters.clone());
        self.evaluate(expr, &mut Reading { loops, counters, ..Reading::default() })
    }

    /// The nodes that a part of a node's relation reads.
    pub fn read_in(&mut self, node: NodeId, expr: &'m Expr) -> Fallible<Vec<u32>> {
        let (loops, counters) = (&self.relation(node).loops, &self.nodes[node].counters.clone());
        let mut reading = Reading { loops, counters, ..Reading::default() };
        self.evaluate(expr, &mut reading).map(|_| reading.parents)
    }

    /// The one element that a part of a node's relation is, if the data say which.
    pub fn element_in(&mut self, node: NodeId, expr: &'m Expr) -> Option<(VariableId, usize)> {
        let (variable, mut element) = (expr.variable()?, 0);
        for (axis, size) in self.variables[variable].sizes.clone().into_iter().enumerate() {
            let index = self.value_in(node, expr.indices().get(axis)?.as_ref()?).ok()?;
            let [at @ (1.0..)] = index.numbers[..] else { return None };
            element = element * size + at.round() as usize - 1;
        }
        Some((variable, element))
    }

    /// The value of an expression outside the loops, or NaN.
    pub fn constant(&mut self, expr: &'m Expr) -> f64 {
        match self.evaluate(expr, &mut Reading::default()) {
            Ok(Value { numbers, .. }) if numbers.len() == 1 => numbers[0],
            _ => f64::NAN,
        }
    }

    pub(super) fn evaluate(&mut self, expr: &'m Expr, reading: &mut Reading) -> Fallible<Value> {
        self.depth += 1;
        let value = match &expr.kind {
            Kind::Number(number) => Ok(Value::scalar(*number)),
            Kind::Counter(id) => {
                let depth = reading.loops.iter().position(|open| open == id);
                Ok(Value::scalar(depth.map_or(f64::NAN, |depth| reading.counters[depth].into())))
            }
            Kind::Variable(variable, _) => self.read(expr, *variable, reading),
            Kind::Call(function, arguments) => self.call(expr, function, arguments, reading),
            Kind::OfDistribution(_, of, arguments) => self.function_of(of, arguments, reading),
        };
        self.depth -= 1;
        let value = value?;
        self.spend(&[], expr.span)?;
        if reading.keeps_facts {
            let facts = &mut self.facts[expr.id];
            facts.is_ever_zero |= value.numbers.contains(&0.0);
            facts.is_ever_wild |= value.numbers.iter().any(|number| !number.is_finite());
            facts.is_ever_infinite |= value.numbers.iter().any(|number| number.is_infinite());
            facts.is_ever_large |= value.numbers.iter().any(|number| number.abs() > 2e9);
            let first = facts.sizes.get_or_insert_with(|| value.sizes.clone());
            facts.has_varying_sizes |= *first != value.sizes;
        }
        Ok(value)
    }

    pub(super) fn eagerly(&mut self, expr: &'m Expr, reading: &mut Reading) -> Fallible<Value> {
        let was_eager = std::mem::replace(&mut reading.is_eager, true);
        let value = self.evaluate(expr, reading);
        reading.is_eager = was_eager;
        value
    }

    /// `size` is absent while the relations still decide it.
    pub(super) fn pick(
        &mut self,
        variable: VariableId,
        index: Option<&'m Expr>,
        size: Option<usize>,
        reading: &mut Reading,
    ) -> Fallible<Picked> {
        let all = || (0..size.unwrap_or(0)).collect();
        let Some(index) = index else {
            return Ok(Picked { positions: all(), is_scalar: false, unknown: None });
        };
        let value = self.eagerly(index, reading)?;
        let is_whole = value.numbers.iter().copied().eq((1..=size.unwrap_or(0)).map(|n| n as f64));
        self.facts[index.id].is_ever_partial |= reading.keeps_facts && !is_whole;
        let is_scalar = value.sizes.is_empty();
        if !value.is_known() {
            return Ok(Picked { positions: all(), is_scalar, unknown: Some(value.numbers.len()) });
        }
        let most = size.unwrap_or(MOST_ELEMENTS) as f64;
        let is_bad =
            |at: &&f64| !(1.0..=most).contains(&at.round()) || (*at - at.round()).abs() > 1e-8;
        if let Some(at) = value.numbers.iter().find(is_bad) {
            let name = &self.model.variables[variable].name;
            let open = reading.loops.iter().zip(reading.counters);
            let counters: Vec<String> = open
                .map(|(&id, at)| format!("`{}` is {at}", self.model.loops[id].counter))
                .collect();
            let place = if counters.is_empty() { "" } else { " where " };
            let end =
                if size.is_some() || *at > most { format!(" to {most}") } else { String::new() };
            let message = format!(
                "this index is {at}{place}{}, but those of `{name}` are whole numbers from 1{end}",
                counters.join(" and ")
            );
            return Err(error(&SIZE, index.span, message));
        }
        let positions = value.numbers.iter().map(|at| at.round() as usize - 1).collect();
        Ok(Picked { positions, is_scalar, unknown: None })
    }

    fn read(&mut self, expr: &'m Expr, id: VariableId, reading: &mut Reading) -> Fallible<Value> {
        self.place(id, expr.span)?;
        let own: SmallVec<[usize; 4]> = self.variables[id].sizes[..].into();
        let mut picked = SmallVec::<[Picked; 3]>::new();
        for (axis, &size) in own.iter().enumerate() {
            let index = expr.indices().get(axis).and_then(Option::as_ref);
            picked.push(self.pick(id, index, Some(size), reading)?);
        }
        let reach: SmallVec<[usize; 4]> = picked.iter().map(|it| it.positions.len()).collect();
        self.spend(&reach, expr.span)?;
        let is_certain = picked.iter().all(|axis| axis.unknown.is_none());
        let open = picked.iter().filter(|axis| !axis.is_scalar);
        let sizes: SmallVec<_> = open.map(|it| it.unknown.unwrap_or(it.positions.len())).collect();
        let mut numbers = SmallVec::new();
        for element in positions(&picked, &own) {
            let element = element as usize;
            if let Some(owner) = self.variables[id].owners[element] {
                reading.parents.push(owner);
                self.variables[id].shapes_others |= reading.is_structure;
                if reading.keeps_facts {
                    let is_fixed = self.nodes[owner as usize].role == Role::Fixed;
                    self.facts[expr.id].reads_fixed |= is_fixed;
                    self.facts[expr.id].reads_unknown |= !is_fixed;
                }
                if reading.is_eager && is_certain {
                    self.compute(owner as usize)?;
                }
            } else if reading.is_strict && is_certain && self.variables[id].values[element].is_nan()
            {
                return Err(self.undefined(id, element, expr.span));
            }
            numbers.push(self.variables[id].values[element]);
        }
        if is_certain {
            return Ok(Value { sizes, numbers });
        }
        self.spend(&sizes, expr.span).map(|()| Value::unknown(&sizes))
    }

    fn undefined(
        &self,
        id: VariableId,
        element: usize,
        span: Span,
    ) -> Box<stan_diagnostics::Diagnostic> {
        let name = self.element_name(id, element);
        match self.variables[id].is_in_data {
            true => {
                let message =
                    format!("`{name}` is missing in the data, and no relation defines it");
                advised(&NODE, span, message, "give it a distribution, or a value")
            }
            false => error(&NODE, span, format!("no relation defines `{name}`")),
        }
    }

    /// Works a logical node out before its turn.
    fn compute(&mut self, node: NodeId) -> Fallible<()> {
        let relation = self.relation(node);
        if let Definition::Logical(value) = &relation.definition
            && self.depth < MOST_DEPTH
            && !std::mem::replace(&mut self.nodes[node].is_evaluated, true)
        {
            let (loops, counters) = (&relation.loops, &self.nodes[node].counters.clone());
            let value =
                self.eagerly(value, &mut Reading { loops, counters, ..Reading::default() })?;
            self.store(node, &value);
        }
        Ok(())
    }

    pub fn store(&mut self, node: NodeId, value: &Value) {
        let variable = self.relation(node).variable;
        for (&element, &number) in self.nodes[node].targets.iter().zip(&value.numbers) {
            self.variables[variable].values[element as usize] = number;
        }
    }
}
