//! Running the loops, to find each variable's sizes and the node that defines each element.

use stan_diagnostics::Span;

use super::evaluate::{MOST_DEPTH, Picked, Reading, describe, positions, without_ones};
use super::*;
use crate::codes::{NODE, SIZE, UNSUPPORTED, advised, error};

/// One pass of a relation, before its variable has sizes.
struct Pass {
    relation: RelationId,
    counters: Counters,
    /// Nothing for an index that is left empty.
    picked: SmallVec<[Option<Picked>; 1]>,
}

fn of_data(variable: &Variable, array: &Array) -> Fallible<Elements> {
    let plain = without_ones(&array.sizes);
    let sizes = match variable.rank {
        None if plain.is_empty() => Vec::new(),
        None => array.sizes.clone(),
        Some(rank) if rank == array.sizes.len() => array.sizes.clone(),
        Some(rank) if plain.is_empty() => vec![1; rank],
        Some(rank) if rank == plain.len() => plain.to_vec(),
        Some(rank) => {
            let (name, found) = (&variable.name, describe(&array.sizes));
            let message =
                format!("the number of indices of `{name}` is {rank}, but the data has {found}");
            return Err(error(&SIZE, variable.span, message));
        }
    };
    let (values, owners) = (array.numbers.clone(), vec![None; array.numbers.len()]);
    Ok(Elements { sizes, values, owners, is_in_data: true, is_sized: true, ..Elements::default() })
}

impl<'m> Graph<'m> {
    pub(super) fn unroll(&mut self, given: &Given) -> Fallible<()> {
        for variable in &self.model.variables {
            let data = given.get(&variable.name).map(|array| of_data(variable, array));
            self.variables.push(data.transpose()?.unwrap_or_default());
        }
        for is_in_data_block in [true, false] {
            self.is_in_data_block = is_in_data_block;
            for relation in
                self.model.relations.iter().filter(|it| it.is_in_data_block == is_in_data_block)
            {
                self.place(relation.variable, relation.target.span)?;
            }
            self.nodes.iter_mut().for_each(|node| node.is_evaluated = false);
        }
        Ok(())
    }

    /// Unrolls a variable's relations in the current block, unless that is done or under way.
    pub(super) fn place(&mut self, id: VariableId, span: Span) -> Fallible<()> {
        let (model, block) = (self.model, usize::from(!self.is_in_data_block));
        let name = &model.variables[id].name;
        if std::mem::replace(&mut self.variables[id].is_unrolled[block], true) {
            if self.variables[id].is_sized {
                return Ok(());
            }
            let help =
                format!("write out its indices, as in `{name}[1:K]`, or give them by the data");
            return Err(advised(
                &NODE,
                span,
                format!("the size of `{name}` depends on itself"),
                help,
            ));
        } else if self.depth > MOST_DEPTH {
            return Err(error(&UNSUPPORTED, span, "too many sizes depend on one another"));
        }
        let mut own = self.relations[id].clone();
        own.retain(|&relation| model.relations[relation].is_in_data_block == self.is_in_data_block);
        if own.is_empty() && !self.variables[id].is_sized {
            let message = format!("`{name}` is not in the data, and no relation defines it");
            return Err(error(&NODE, span, message));
        }
        self.declare(id)?;
        let mut passes = Vec::new();
        for &relation in &own {
            self.run_loops(relation, &mut Counters::new(), &mut passes)?;
        }
        if !self.variables[id].is_sized {
            let sizes = self.sizes_from(id, &passes)?;
            self.allocate(id, sizes)?;
        }
        let mut is_defined =
            vec![None; if own.is_empty() { 0 } else { self.variables[id].values.len() }];
        passes.into_iter().try_for_each(|pass| self.add_node(id, pass, &mut is_defined))
    }

    fn declare(&mut self, id: VariableId) -> Fallible<()> {
        let variable = &self.model.variables[id];
        let Some(declared) = &variable.declared else { return Ok(()) };
        let mut sizes = Vec::new();
        for size in declared {
            sizes.push(self.whole_number(size, &mut Reading::default())? as usize);
        }
        let own = &self.variables[id];
        if !own.is_sized {
            return self.allocate(id, sizes);
        } else if own.sizes == sizes {
            return Ok(());
        }
        let (name, wanted, found) = (&variable.name, describe(&sizes), describe(&own.sizes));
        let message = format!("`{name}` is declared with {wanted}, but the data has {found}");
        Err(error(&SIZE, variable.span, message))
    }

    fn allocate(&mut self, id: VariableId, sizes: Vec<usize>) -> Fallible<()> {
        let count = sizes.iter().copied().fold(1, usize::saturating_mul);
        self.grow(count, self.model.variables[id].span)?;
        let own = &mut self.variables[id];
        (own.sizes, own.values, own.owners) = (sizes, vec![f64::NAN; count], vec![None; count]);
        own.is_sized = true;
        Ok(())
    }

    fn grow(&mut self, count: usize, span: Span) -> Fallible<()> {
        self.elements = self.elements.saturating_add(count);
        if self.elements <= MOST_ELEMENTS {
            return Ok(());
        }
        let millions = MOST_ELEMENTS / 1_000_000;
        let message = format!("the model has over {millions} million elements and passes of loops");
        Err(error(&UNSUPPORTED, span, message))
    }

    fn run_loops(
        &mut self,
        id: RelationId,
        counters: &mut Counters,
        passes: &mut Vec<Pass>,
    ) -> Fallible<()> {
        let relation = &self.model.relations[id];
        let loops = &relation.loops[..counters.len()];
        let mut reading = Reading { loops, counters, is_structure: true, ..Reading::default() };
        if let Some(&next) = relation.loops.get(counters.len()) {
            let next = &self.model.loops[next];
            let values = self.settled(&next.over, &mut reading)?.numbers;
            self.grow(values.len(), next.span)?;
            for value in values {
                counters.push(value as i32);
                self.run_loops(id, counters, passes)?;
                counters.pop();
            }
            return Ok(());
        }
        let mut picked = SmallVec::new();
        for (axis, index) in relation.target.indices().iter().enumerate() {
            let size = self.variables[relation.variable].sizes.get(axis).copied();
            let own = self.pick(relation.variable, index.as_ref(), size, &mut reading)?;
            if let (Some(index), Some(_)) = (index, own.unknown) {
                self.settled(index, &mut reading)?;
            }
            picked.push(index.is_some().then_some(own));
        }
        passes.push(Pass { relation: id, counters: counters.clone(), picked });
        Ok(())
    }

    /// The greatest indices on the left. Where all leave one empty, the right side decides.
    fn sizes_from(&mut self, id: VariableId, passes: &[Pass]) -> Fallible<Vec<usize>> {
        let rank = self.model.variables[id].rank;
        let mut sizes = vec![0; rank.unwrap_or(0)];
        for pass in passes {
            for (size, picked) in sizes.iter_mut().zip(&pass.picked) {
                let positions = picked.iter().flat_map(|it| &it.positions);
                *size = positions.fold(*size, |size, at| size.max(at + 1));
            }
        }
        let is_empty = |pass: &Pass, axis: usize| pass.picked.get(axis).is_none_or(Option::is_none);
        let is_open = |pass: &&Pass| {
            rank.is_none() || (0..sizes.len()).any(|axis| sizes[axis] == 0 && is_empty(pass, axis))
        };
        let Some(pass) = passes.iter().find(is_open) else { return Ok(sizes) };
        let relation = &self.model.relations[pass.relation];
        let reading =
            &mut Reading { loops: &relation.loops, counters: &pass.counters, ..Reading::default() };
        let right = match &relation.definition {
            Definition::Logical(value) => self.evaluate(value, reading)?.sizes,
            Definition::Stochastic(own) => {
                self.outcome(own.distribution, &own.arguments, reading)?.0
            }
        };
        if rank.is_none() {
            return Ok(without_ones(&right).to_vec());
        }
        let is_slice = |&axis: &usize| {
            is_empty(pass, axis) || pass.picked[axis].iter().any(|it| !it.is_scalar)
        };
        let slices: Vec<usize> = (0..sizes.len()).filter(is_slice).collect();
        let right = if right.len() > slices.len() { without_ones(&right) } else { right };
        for (at, axis) in slices.into_iter().enumerate() {
            if sizes[axis] == 0 {
                sizes[axis] = right.get(at).copied().unwrap_or(1);
            }
        }
        Ok(sizes)
    }

    fn add_node(
        &mut self,
        id: VariableId,
        pass: Pass,
        defined_by: &mut [Option<RelationId>],
    ) -> Fallible<()> {
        let (relation, node) = (&self.model.relations[pass.relation], self.nodes.len());
        let sizes = self.variables[id].sizes.clone();
        let (mut written, mut picked) = (pass.picked.into_iter(), SmallVec::<[Picked; 3]>::new());
        for &size in &sizes {
            let whole =
                || Picked { positions: (0..size).collect(), is_scalar: false, unknown: None };
            picked.push(written.next().flatten().unwrap_or_else(whole));
        }
        let reach: SmallVec<[usize; 4]> = picked.iter().map(|it| it.positions.len()).collect();
        self.spend(&reach, relation.target.span)?;
        let targets = positions(&picked, &sizes);
        let mut is_observed = true;
        for element in targets.iter().map(|&element| element as usize) {
            let own = &self.variables[id];
            let is_known = own.owners[element].is_some() || own.is_given(element);
            let mistake = |problem: &str| {
                error(
                    &NODE,
                    relation.target.span,
                    format!("`{}` {problem}", self.element_name(id, element)),
                )
            };
            if let Some(earlier) = defined_by[element].replace(pass.relation) {
                return Err(match earlier == pass.relation {
                    true => mistake("is defined twice")
                        .with_help("use each loop's counter on the left")
                        .into(),
                    false => {
                        let first = self.model.relations[earlier].target.span;
                        mistake("is defined twice")
                            .with_related(first, "its first definition")
                            .into()
                    }
                });
            } else if is_known && relation.stochastic().is_none() {
                let help = "only the left side of `~` can be observed";
                return Err(mistake("is in the data, and is also computed here")
                    .with_help(help)
                    .into());
            } else if !is_known {
                (self.variables[id].owners[element], is_observed) = (Some(node as u32), false);
            }
        }
        if targets.is_empty() {
            return Ok(());
        }
        let range = &mut self.passes[pass.relation];
        *range = if range.start == range.end { node } else { range.start }..node + 1;
        self.nodes.push(Node {
            relation: pass.relation,
            counters: pass.counters,
            targets,
            parents: SmallVec::new(),
            role: if is_observed { Role::Observed } else { Role::Generated },
            is_in_interval: false,
            follows_state: false,
            is_evaluated: false,
        });
        Ok(())
    }
}
