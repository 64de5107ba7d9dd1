//! Indexing and slicing.

use stan_program::{Expr, ExprKind, Index, Type};
use stan_signatures::builtin_call;

use crate::analysis::Analysis;
use crate::arithmetic::Size;
use crate::checks::{Position, Side};
use crate::symbols::Direction;
use crate::value::{Dimension, Dimensions, Value, rank};

impl Analysis<'_> {
    pub fn index(&mut self, base: &Expr, indices: &[Index]) -> Value {
        if let Some(size) = self.entry_of_dims(base, indices) {
            return size;
        }
        let whole = self.operand(base);
        let (mut kept, mut integer) = (Dimensions::new(), whole.value.integer);
        for (position, index) in indices.iter().enumerate() {
            let side = self.side(whole, position);
            let mut single = None;
            match index {
                Index::Single(expr) => {
                    let size = *single.insert(self.integer(expr));
                    self.check_index(Position::index(size, expr.span), side);
                }
                Index::Multiple(expr) => {
                    let positions = self.expression(expr);
                    let length = self.store.dimension(positions, 0);
                    if let Some(size) =
                        positions.integer.filter(|_| length.size != Some(Size::ZERO))
                    {
                        self.check_index(Position::index(size, expr.span), side);
                    }
                    kept.push(length);
                }
                Index::Range(from, to) => kept.push(self.slice(from.as_ref(), to.as_ref(), side)),
            }
            integer = self.element(integer, single.filter(|_| kept.is_empty()));
        }
        let mut dimensions = whole.value.dimensions.skip(indices.len());
        if !kept.is_empty() {
            kept.extend(self.store.dimensions(whole.value, indices.len()..rank(whole.ty)));
            dimensions = self.store.container(kept).dimensions;
        }
        Value { dimensions, integer, ..whole.value }
    }

    /// `dims(x)[2]` is the second size of `x`.
    fn entry_of_dims(&mut self, base: &Expr, indices: &[Index]) -> Option<Value> {
        let (("dims", [container]), [Index::Single(index)]) = (builtin_call(base)?, indices) else {
            return None;
        };
        let ExprKind::Int(position @ 1..) = index.kind else { return None };
        let (position, (arrays, element)) = (position as usize - 1, container.ty.without_arrays());
        // A vector has one column, and a row vector one row.
        let own = match (element, position.checked_sub(arrays)) {
            (Type::Vector | Type::ComplexVector, Some(1))
            | (Type::RowVector | Type::ComplexRowVector, Some(0)) => None,
            (Type::RowVector | Type::ComplexRowVector, Some(1)) => Some(arrays),
            _ if position < rank(&container.ty) => Some(position),
            _ => return None,
        };
        let value = self.expression(container);
        let integer = own.map_or(Some(Size::ONE), |own| self.store.dimension(value, own).size);
        Some(Value { integer, ..Value::default() })
    }

    fn slice(&mut self, from: Option<&Expr>, to: Option<&Expr>, side: Side) -> Dimension {
        let [start, end] =
            [from, to].map(|end| end.map(|expr| Position::end(self.integer(expr), expr.span)));
        let first = start.map_or(Size::ONE, |start| start.size);
        let Some(last) = end.map(|end| end.size).or(side.dimension.size) else {
            return Dimension::default();
        };
        if from.is_none() && to.is_none() {
            return side.dimension;
        }
        if self.symbols.less(last, first) {
            return Dimension::of(Some(Size::ZERO));
        }
        // An empty range is allowed wherever it lies.
        let (mark, vague_guards) = (self.symbols.assumptions(), self.path.vague_guards);
        self.path.vague_guards += u32::from(!self.symbols.assume_at_most(first, last));
        start.into_iter().for_each(|start| self.check_start(start));
        end.into_iter().for_each(|end| self.check_end(end, side));
        self.symbols.lift(mark);
        self.path.vague_guards = vague_guards;
        self.note_order(first, last);
        if let Some(end) = end {
            side.dimension.size.into_iter().for_each(|size| self.note_order(end.size, size));
        }
        let mut length = self.symbols.subtract(last, first).plus(1);
        if self.symbols.weigh_index(length, Direction::Down, Size::ZERO, vague_guards).is_some() {
            length = self.extreme(Size::ZERO, length, false);
        }
        let written = to.filter(|_| first == Size::ONE).and_then(|to| self.visible(to.span));
        Dimension { size: Some(length), written, declared: None }
    }
}
