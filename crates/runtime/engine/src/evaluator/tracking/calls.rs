//! Tracking calls other than those of densities.

use std::mem::{replace, take};

use stan_autodiff::Real;
use stan_dataflow::statements::declared_under;
use stan_program::{Callee, Effect, Expr, ExprKind, FunctionId};
use stan_signatures::{Trait, Variadic};
use stan_value::Value;

use super::super::expression::promote;
use super::super::{Evaluated, Evaluator};
use super::expressions::{transformed, values};
use super::tags::{list, shaped_like};
use super::{Call, Control, Tagged};
use crate::observations::ledger::{Operand, Tag};

impl Evaluator<'_> {
    pub(super) fn track_call(
        &mut self,
        callee: &Callee,
        arguments: &[Expr],
        whole: &Expr,
    ) -> Evaluated<Tagged> {
        if callee.effect().is_log_probability() {
            return self.track_density(callee, arguments, whole, None);
        }
        let given = self.evaluate_all_tagged(arguments)?;
        let declared = match callee {
            &Callee::User { function, effect } => {
                return self.track_function(function, effect, given);
            }
            Callee::Builtin(name) => stan_signatures::function(name),
        };
        let has = |wanted| declared.is_some_and(|declared| declared.has(wanted));
        if let Some(Variadic::PartialSums) = declared.and_then(|declared| declared.variadic())
            && let ExprKind::Function(function, effect) = arguments[0].kind
            && let terms @ 1.. = given[1].value.items().len() as i32
        {
            let whole_range = [given[1].clone(), Value::Int(1).into(), Value::Int(terms).into()];
            let code = self.code;
            let types = code.program[function].arguments.iter().map(|&id| &code.program[id].ty);
            let passed = whole_range.iter().chain(&given[3..]).zip(types);
            let passed = passed.map(|(each, ty)| each.map(|value| promote(value.clone(), ty)));
            return self.track_function(function, effect, passed.collect());
        }
        let value = self.call_on(callee, values(&given), arguments, whole)?;
        if has(Trait::ReadsSizes) || given.iter().all(|each| each.tags.is_none()) {
            return Ok(value.into());
        }
        let count = |value: &Value| value.numbers().len();
        let may_join = given.len() == 2
            && !value.is_scalar()
            && callee.effect() == Effect::None
            && count(&value) == count(&given[0].value) + count(&given[1].value);
        Ok(if has(Trait::AddsUp) && matches!(value, Value::Real(_)) {
            self.added_up(value, &given)
        } else if has(Trait::Elementwise) {
            self.elementwise(value, &given, transformed)
        } else if (has(Trait::KeepsElements) || may_join)
            && let Some(tags) = self.rearranged(&value, &given, callee, arguments, whole)
        {
            let sizes = given[1..].iter().filter(|each| is_size(&each.value));
            let reads = self.ledger().reads(sizes.flat_map(Tagged::tag_list));
            self.controlled(Tagged::new(value, &tags), &reads)
        } else {
            self.function_of_all(value, &given)
        })
    }

    /// The tags of a result whose numbers are all taken from the arguments. The function is run on
    /// the numbers' positions, and must be seen to have moved the numbers in the same way.
    fn rearranged(
        &mut self,
        result: &Value,
        given: &[Tagged],
        callee: &Callee,
        arguments: &[Expr],
        whole: &Expr,
    ) -> Option<Vec<Tag>> {
        let mut operands: Vec<Operand> = Vec::new();
        let positions = given.iter().enumerate().map(|(argument, each)| {
            if argument > 0 && is_size(&each.value) {
                return each.value.clone();
            }
            let mut positions = operands.len()..;
            operands.extend(each.operands());
            shaped_like(&each.value, &mut || positions.next().unwrap_or_default())
        });
        let moved = list(&self.call_on(callee, positions.collect(), arguments, whole).ok()?);
        let numbers = result.numbers();
        let tag = |(position, number): (&usize, &Real)| {
            operands.get(*position).filter(|operand| operand.value == *number).map(|it| it.tag)
        };
        (moved.len() == numbers.len())
            .then(|| moved.iter().zip(numbers.iter()).map(tag).collect())?
    }

    pub(super) fn track_function(
        &mut self,
        function: FunctionId,
        effect: Effect,
        given: Vec<Tagged>,
    ) -> Evaluated<Tagged> {
        let code = self.code;
        let definition = &code.program[function];
        let drop_constants = self.drop_constants_within(effect);
        let (passed, tracker) = (values(&given), self.tracker());
        // In a recursion these are the caller's variables too.
        let mut variables = definition.arguments.clone();
        variables.extend(declared_under(definition.body.as_slice()));
        let mut tags = given.into_iter().map(|each| each.tags);
        let outer_tags: Vec<Option<Value>> = variables
            .iter()
            .map(|&id| replace(tracker.tags_of(id), tags.next().flatten()))
            .collect();
        let control = Control { branch: tracker.control(), ..Control::default() };
        let outer = (
            replace(&mut tracker.control, control),
            take(&mut tracker.loop_body),
            tracker.statement,
        );
        let caller = tracker.call.replace(Call { function, results: Vec::new() });

        let value = self.run_function(function, drop_constants, passed);

        let tracker = self.tracker();
        (tracker.control, tracker.loop_body, tracker.statement) = outer;
        variables.into_iter().zip(outer_tags).for_each(|(id, tags)| *tracker.tags_of(id) = tags);
        let results = replace(&mut tracker.call, caller).map(|call| call.results);
        // A trace runs every `return`, and the first whose condition holds gives the result.
        let merged = results.unwrap_or_default().into_iter().rev().reduce(|later, earlier| {
            let merged = match earlier.0 {
                Some(condition) => self.chosen(condition, &earlier.1, &later.1),
                None => earlier.1,
            };
            (None, merged)
        });
        Ok(Tagged { value: value?, tags: merged.and_then(|(_, result)| result.tags) })
    }
}

fn is_size(argument: &Value) -> bool {
    matches!(argument, Value::Int(_) | Value::TracedInt(_))
}
