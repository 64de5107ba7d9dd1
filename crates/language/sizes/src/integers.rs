//! The operators and built-in functions whose integer results can be followed.

use stan_program::{BinaryOp, Type};
use stan_signatures::{Trait, has_trait};

use crate::analysis::Analysis;
use crate::arithmetic::Size;
use crate::checks::Operand;
use crate::symbols::{Bounds, Formula, Role};
use crate::value::rank;

impl Analysis<'_> {
    pub fn integer_operator(&mut self, operator: BinaryOp, a: Size, b: Size) -> Option<Size> {
        use BinaryOp::*;
        let symbols = &mut self.symbols;
        let formula = match operator {
            Add => return Some(symbols.add(a, b)),
            Subtract => return Some(symbols.subtract(a, b)),
            Multiply | ElementMultiply => return Some(symbols.multiply(a, b)),
            Divide | IntDivide | ElementDivide => return Some(symbols.divide(a, b)),
            Modulo => return self.remainder(a, b),
            LeftDivide | Power | ElementPower => return None,
            Less => Formula::IsNonNegative(symbols.subtract(b, a).plus(-1)),
            LessOrEqual => Formula::IsNonNegative(symbols.subtract(b, a)),
            Greater => Formula::IsNonNegative(symbols.subtract(a, b).plus(-1)),
            GreaterOrEqual => Formula::IsNonNegative(symbols.subtract(a, b)),
            Equal => Formula::IsZero(symbols.subtract(a, b)),
            NotEqual => Formula::IsZero(self.integer_operator(Equal, a, b)?),
            And => Formula::Both(a, b),
            Or => {
                let [not_a, not_b] = [a, b].map(|size| symbols.apply(Formula::IsZero(size)));
                Formula::IsZero(symbols.apply(Formula::Both(not_a, not_b)))
            }
        };
        Some(self.symbols.apply(formula))
    }

    fn remainder(&mut self, a: Size, b: Size) -> Option<Size> {
        if let Some((a, b)) = a.as_number().zip(b.as_number()) {
            return a.checked_rem(b).map(Size::number);
        }
        let is_usual = self.symbols.at_most(Size::ZERO, a) && self.symbols.at_most(Size::ONE, b);
        is_usual.then(|| {
            self.symbols.fresh(Role::Computed, None, Bounds::between(Size::ZERO, b.plus(-1)))
        })
    }

    /// A minimum or maximum, as one of its operands where their order is known.
    pub fn extreme(&mut self, a: Size, b: Size, is_min: bool) -> Size {
        if self.symbols.at_most(a, b) {
            if is_min { a } else { b }
        } else if self.symbols.at_most(b, a) {
            if is_min { b } else { a }
        } else {
            self.symbols.apply(if is_min { Formula::Min(a, b) } else { Formula::Max(a, b) })
        }
    }

    /// The result of a function that returns an integer or an array of them.
    pub fn integer_function(&mut self, name: &str, arguments: &[Operand]) -> Option<Size> {
        let first = *arguments.first()?;
        let dimension = |position| self.store.dimension(first.value, position).size;
        let is_row = matches!(first.ty, Type::RowVector | Type::ComplexRowVector);
        let scalar = |position: usize| {
            arguments.get(position).filter(|each| *each.ty == Type::Int)?.value.integer
        };
        match name {
            "size" if matches!(first.ty, Type::Array(_)) => dimension(0),
            "size" | "num_elements"
                if !matches!(first.ty.without_arrays().1, Type::Tuple(_) | Type::Error) =>
            {
                let sizes: Vec<Size> = (0..rank(first.ty)).map(dimension).collect::<Option<_>>()?;
                Some(sizes.into_iter().fold(Size::ONE, |a, b| self.symbols.multiply(a, b)))
            }
            "rows" if is_row => Some(Size::ONE),
            "rows" => dimension(0),
            "cols" if is_row => dimension(0),
            "cols" if rank(first.ty) == 1 => Some(Size::ONE),
            "cols" => dimension(1),
            "min" | "max" if arguments.len() == 2 => {
                Some(self.extreme(scalar(0)?, scalar(1)?, name == "min"))
            }
            "abs" => {
                let negated = self.symbols.negate(scalar(0)?);
                Some(self.extreme(scalar(0)?, negated, false))
            }
            "choose" if scalar(1)? == Size::number(2) => {
                let pairs = self.symbols.multiply(scalar(0)?, scalar(0)?.plus(-1));
                Some(self.symbols.divide(pairs, Size::number(2)))
            }
            "min" | "max" => self.element(first.value.integer, None),
            _ if has_trait(name, Trait::KeepsElements) => self.element(first.value.integer, None),
            _ if has_trait(name, Trait::GivesPositions) => {
                let bounds = Bounds::between(Size::ONE, dimension(0)?);
                Some(self.symbols.fresh(Role::Ranged, None, bounds))
            }
            _ => None,
        }
    }

    /// The integers of an array at one index; without it, at any selection of indices.
    pub fn element(&mut self, array: Option<Size>, index: Option<Size>) -> Option<Size> {
        let array = self.symbols.as_symbol(array?)?;
        Some(match index {
            Some(index) => self.symbols.apply(Formula::Element(array, index)),
            None => self.symbols.fresh(Role::Computed, None, self.symbols[array].bounds),
        })
    }
}
