//! Tracking expressions other than calls.

use stan_autodiff::{Fault, Real, abandon_trace};
use stan_program::{BinaryOp, Expr, ExprKind, Index, Type, UnaryOp};
use stan_value::Value;

use super::super::expression::{promote, row_literal};
use super::super::index::select;
use super::super::{Evaluated, Evaluator, Mode};
use super::Tagged;
use super::statements::select_tags;
use crate::observations::ledger::{Entry, Form, Ledger, Operand, Tag};
use crate::observations::reads::Reads;

impl Evaluator<'_> {
    pub(super) fn evaluate_tagged(&mut self, expr: &Expr) -> Evaluated<Tagged> {
        if !self.tracker().is_involved(expr) {
            return self.untracked(|this| this.evaluate(expr)).map(Tagged::from);
        }
        Ok(match &expr.kind {
            &ExprKind::Variable(id) => Tagged {
                value: self.variable(id).clone(),
                tags: self.tracker().tags_of(id).clone(),
            },
            ExprKind::Unary(operator, operand) => self.track_unary(*operator, operand, expr)?,
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) => {
                let (reads, value) = (self.reads_of(expr), self.untracked(|it| it.evaluate(expr))?);
                self.controlled(value.into(), &reads)
            }
            ExprKind::Binary(operator, left, right) => {
                let sides = [self.evaluate_tagged(left)?, self.evaluate_tagged(right)?];
                let values = [sides[0].value.clone(), sides[1].value.clone()];
                let value = self.operate(*operator, values, [left, right], &expr.ty, expr.span)?;
                self.tag_operation(*operator, value, sides)
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.track_conditional(condition, then, otherwise)?
            }
            ExprKind::Call(callee, arguments) => self.track_call(callee, arguments, expr)?,
            ExprKind::Index(base, indices) => self.track_index(base, indices, expr)?,
            ExprKind::Member(tuple, member) => {
                self.evaluate_tagged(tuple)?.map(|tuple| tuple.items()[*member].clone())
            }
            ExprKind::Promote(inner) => {
                self.evaluate_tagged(inner)?.map(|inner| promote(inner.clone(), &expr.ty))
            }
            ExprKind::Array(items) | ExprKind::Tuple(items) | ExprKind::Row(items) => {
                let items = self.evaluate_all_tagged(items)?;
                let join = |items: Vec<Value>| match expr.kind {
                    ExprKind::Array(_) => Ok(Value::array(items)),
                    ExprKind::Tuple(_) => Ok(Value::tuple(items)),
                    _ => row_literal(&items, &expr.ty),
                };
                let tags = join(items.iter().map(Tagged::tags_or_plain).collect())?;
                Tagged { value: join(values(&items))?, tags: Some(tags) }
            }
            ExprKind::Target => {
                let tag = self.ledger().push(Entry { form: Form::Target, ..Entry::default() });
                Tagged::all(self.evaluate(expr)?, tag)
            }
            _ => self.evaluate(expr)?.into(),
        })
    }

    pub(super) fn evaluate_all_tagged(&mut self, exprs: &[Expr]) -> Evaluated<Vec<Tagged>> {
        exprs.iter().map(|expr| self.evaluate_tagged(expr)).collect()
    }

    fn track_unary(&mut self, operator: UnaryOp, inner: &Expr, whole: &Expr) -> Evaluated<Tagged> {
        let operand = self.evaluate_tagged(inner)?;
        let value = self.unary_on(operator, operand.value.clone(), inner, whole)?;
        Ok(match operator {
            UnaryOp::Plus | UnaryOp::Transpose => {
                let tags = operand.tags.map(|tags| self.unary_on(operator, tags, inner, whole));
                Tagged { value, tags: tags.transpose()? }
            }
            UnaryOp::Minus => self.elementwise(value, &[operand], |ledger, row| {
                ledger.sum(&[(-Real::ONE, row[0])], &Reads::default())
            }),
            UnaryOp::Not => self.elementwise(value, &[operand], transformed),
        })
    }

    pub(super) fn tag_operation(
        &mut self,
        operator: BinaryOp,
        value: Value,
        sides: [Tagged; 2],
    ) -> Tagged {
        use BinaryOp::*;
        let has_scalar = sides.iter().any(|side| side.value.is_scalar());
        let is_real = matches!(value, Value::Real(_) | Value::Dense(..));
        match operator {
            Multiply if !has_scalar && is_real && value.is_scalar() => self.added_up(value, &sides),
            Multiply | Divide | LeftDivide if !has_scalar => self.function_of_all(value, &sides),
            Add | Subtract if is_real => self.elementwise(value, &sides, |ledger, row| {
                let sign = if operator == Add { Real::ONE } else { -Real::ONE };
                ledger.sum(&[(Real::ONE, row[0]), (sign, row[1])], &Reads::default())
            }),
            Multiply | ElementMultiply if is_real => {
                self.elementwise(value, &sides, |ledger, row| ledger.product(row[0], row[1]))
            }
            Divide | ElementDivide if is_real && sides[1].tags.is_none() => {
                self.elementwise(value, &sides, |ledger, row| {
                    ledger.product(row[0], Operand { value: 1.0 / row[1].value, ..row[1] })
                })
            }
            _ => self.elementwise(value, &sides, transformed),
        }
    }

    /// Tags each number of a result from the operands' numbers at its position.
    pub(super) fn elementwise(
        &mut self,
        value: Value,
        operands: &[Tagged],
        tag: impl Fn(&mut Ledger, &[Operand]) -> Tag,
    ) -> Tagged {
        if operands.iter().all(|operand| operand.tags.is_none()) {
            return value.into();
        }
        let count = value.numbers().len();
        let columns: Vec<Vec<Operand>> = operands.iter().map(Tagged::operands).collect();
        if columns.iter().any(|column| column.len() != count && column.len() != 1) {
            return self.function_of_all(value, operands);
        }
        let (ledger, mut row) = (self.ledger(), Vec::new());
        let tags = Vec::from_iter((0..count).map(|position| {
            row.clear();
            row.extend(columns.iter().map(|column| column[position.min(column.len() - 1)]));
            tag(ledger, &row)
        }));
        Tagged::new(value, &tags)
    }

    pub(super) fn function_of_all(&mut self, value: Value, operands: &[Tagged]) -> Tagged {
        let tags: Vec<Tag> = operands.iter().flat_map(Tagged::tag_list).collect();
        let is_scalar = value.is_scalar() && operands.iter().all(|each| each.value.is_scalar());
        let tag = match is_scalar {
            true => self.ledger().transformed(&tags),
            false => self.ledger().function_of(&tags, &Reads::default()),
        };
        Tagged::all(value, tag)
    }

    /// The sum of one container's elements, or of the products of two containers' elements.
    pub(super) fn added_up(&mut self, value: Value, operands: &[Tagged]) -> Tagged {
        if operands.iter().all(|operand| operand.tags.is_none()) {
            return value.into();
        }
        let mut items = operands[0].operands();
        for factors in &operands[1..] {
            for (item, factor) in items.iter_mut().zip(factors.operands()) {
                let tag = self.ledger().product(*item, factor);
                *item = Operand { value: item.value * factor.value, tag };
            }
        }
        let (addend, ledger, none) = (self.tracker().addend(), self.ledger(), Reads::default());
        let part = |item| (Real::ONE, ledger.addend(item, Real::ONE, &none, addend));
        let parts: Vec<(Real, Operand)> = items.into_iter().map(part).collect();
        Tagged::all(value, ledger.sum(&parts, &none))
    }

    /// `then` where a traced condition is 1, and `otherwise` where it is 0.
    pub(super) fn chosen(&mut self, condition: Real, then: &Tagged, otherwise: &Tagged) -> Tagged {
        let value = self.merge(condition, &then.value, &otherwise.value);
        self.elementwise(value, &[then.clone(), otherwise.clone()], |ledger, row| {
            ledger.sum(&[(condition, row[0]), (1.0 - condition, row[1])], &Reads::default())
        })
    }

    fn track_conditional(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: &Expr,
    ) -> Evaluated<Tagged> {
        let reads = self.reads_of(condition);
        let value = self.untracked(|this| this.evaluate(condition))?;
        let holds = 1.0 - self.compared(&value).equals(0.0);
        let result = self.under_control(&reads, |this| {
            if this.mode != Mode::Tracing || holds.is_constant() {
                return this.evaluate_tagged(if holds.current() != 0.0 { then } else { otherwise });
            }
            let first = this.arm(holds, |this| this.evaluate_tagged(then))?;
            let second = this.arm(1.0 - holds, |this| this.evaluate_tagged(otherwise))?;
            match (first, second) {
                (Some(first), Some(second)) => Ok(this.chosen(holds, &first, &second)),
                (first, second) => first.or(second).ok_or_else(super::super::branch::no_arm_left),
            }
        })?;
        Ok(self.controlled(result, &reads))
    }

    fn track_index(&mut self, base: &Expr, indices: &[Index], whole: &Expr) -> Evaluated<Tagged> {
        let selectors = self.untracked(|this| {
            indices.iter().map(|index| this.selector(index)).collect::<Result<Vec<_>, Fault>>()
        })?;
        let container = self.evaluate_tagged(base)?;
        let is_traced = self.has_traced_index(&selectors);
        let value = match is_traced {
            true => self.select_traced(&container.value, &selectors),
            false => select(&container.value, &selectors),
        };
        let value = value.map_err(|error| self.out_of_range(&error, base, indices, whole.span))?;
        let tags = container.tags.and_then(|tags| select_tags(&tags, &selectors));
        let mut part = Tagged { value, tags };
        if is_traced && part.tags.is_some() {
            // At another point the index names other numbers. Formulas and densities that are
            // about no element are alike enough to stand for each other.
            let (tags, ledger) = (part.tag_list(), self.ledger());
            if tags.iter().any(|&tag| !ledger.entries[tag].reads.is_empty()) {
                abandon_trace();
            }
            part = self.elementwise(part.value.clone(), &[part], transformed);
        }
        if let ([Index::Multiple(positions)], Type::Vector | Type::RowVector) = (indices, &whole.ty)
        {
            let positions = self.evaluate_tagged(positions)?;
            return Ok(self.elementwise(part.value.clone(), &[part, positions], |ledger, row| {
                ledger.controlled(row[0], &ledger.reads([row[1].tag]))
            }));
        }
        let mut reads = Reads::default();
        indices.iter().flat_map(Index::expressions).for_each(|it| reads.add(&self.reads_of(it)));
        Ok(self.controlled(part, &reads))
    }
}

pub(super) fn values(all: &[Tagged]) -> Vec<Value> {
    all.iter().map(|each| each.value.clone()).collect()
}

pub(super) fn transformed(ledger: &mut Ledger, row: &[Operand]) -> Tag {
    ledger.transformed(&Vec::from_iter(row.iter().map(|operand| operand.tag)))
}
