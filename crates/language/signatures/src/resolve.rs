//! Choosing the overload for a call.

use std::borrow::Borrow;

use stan_program::{BinaryOp, Type, UnaryOp};

use crate::overload::{Binding, Overload, Slot};
use crate::{Condition, Form, Function, Parameter, Pattern, Signature, function};

const NEAREST_SHOWN: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    /// The overloads that come closest, best first.
    NoOverload(Vec<Nearest>),
    /// The signatures that fit equally well.
    Ambiguous(Vec<Signature>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Nearest {
    pub form: Form,
    /// The positions of the arguments that it has a parameter for and does not take.
    pub misfits: Vec<usize>,
}

/// An overload that fits a call, for relating the sizes of its arguments and result.
#[derive(Clone, Copy)]
pub struct SizeRule {
    overload: &'static Overload,
    binding: Binding<'static>,
    all_scalar: bool,
}

impl SizeRule {
    /// The pattern that the argument at this position matched.
    pub fn parameter(&self, position: usize, argument: &Type) -> &'static Pattern {
        let slot = &self.overload.slots[position];
        let promoted = || Some(slot.fit(argument, self.binding)?.0);
        let pattern = slot.exact(argument, self.binding).or_else(promoted);
        pattern.expect("the rule was chosen for these arguments")
    }

    pub fn result(&self) -> &'static Pattern {
        self.overload.result(self.all_scalar)
    }

    pub fn conditions(&self) -> &'static [Condition] {
        &self.overload.conditions
    }

    /// The number of size variables, the parameters included.
    pub fn variables(&self) -> usize {
        self.overload.variables
    }

    /// The number of shared array dimensions.
    pub fn depth(&self) -> usize {
        self.binding.depth
    }

    fn signature(&self, arguments: &[impl Borrow<Type>]) -> Signature {
        let ty = |(position, argument)| self.parameter(position, argument).ty(self.binding);
        let types = arguments.iter().map(Borrow::borrow).enumerate().map(ty).collect();
        self.overload.signature(self.binding, types)
    }
}

impl Function {
    /// The signature that takes these arguments with the least promotion. Whether they are `data`
    /// where it asks for that is left to the caller. With an argument of type `Error` the answer
    /// is the arguments as they are, and a result of type `Error`.
    pub fn resolve(&'static self, arguments: &[impl Borrow<Type>]) -> Result<Signature, Mismatch> {
        let types = || arguments.iter().map(Borrow::<Type>::borrow);
        if types().any(|ty| *ty.without_arrays().1 == Type::Error) {
            let parameter = |ty: &Type| Parameter { name: "", ty: ty.clone(), is_data: false };
            return Ok(Signature {
                parameters: types().map(parameter).collect(),
                result: Type::Error,
            });
        }
        let (mut least, mut best, mut ties) = (u32::MAX, None, Vec::new());
        for rule in self.candidates(arguments) {
            let cost = |(slot, ty): (&Slot, &Type)| Some(slot.fit(ty, rule.binding)?.1);
            let costs = rule.overload.slots.iter().zip(types()).map(cost);
            let Some(cost) = costs.sum::<Option<u32>>() else { continue };
            if cost < least {
                (least, best) = (cost, Some(rule));
                ties.clear();
            } else if cost == least {
                ties.push(rule);
            }
            if cost == 0 {
                break;
            }
        }
        match best {
            None => Err(Mismatch::NoOverload(self.nearest(arguments))),
            Some(best) if ties.is_empty() => Ok(best.signature(arguments)),
            Some(best) => {
                let all = std::iter::once(best).chain(ties);
                Err(Mismatch::Ambiguous(all.map(|rule| rule.signature(arguments)).collect()))
            }
        }
    }

    /// The rule for arguments that are already promoted to a signature's types.
    pub fn size_rule(&'static self, arguments: &[impl Borrow<Type>]) -> Option<SizeRule> {
        self.candidates(arguments).find(|rule| {
            let mut pairs = rule.overload.slots.iter().zip(arguments);
            pairs.all(|(slot, ty)| slot.exact(ty.borrow(), rule.binding).is_some())
        })
    }

    /// Each overload that takes this many arguments, with each choice of its `T` and depth.
    fn candidates(
        &'static self,
        arguments: &[impl Borrow<Type>],
    ) -> impl Iterator<Item = SizeRule> {
        let types = move || arguments.iter().map(Borrow::<Type>::borrow);
        let deepest = types().map(|ty| ty.without_arrays().0).max().unwrap_or(0);
        let all_scalar = types().all(Type::is_scalar);
        let overloads = self.overloads().iter().filter(|each| each.slots.len() == arguments.len());
        overloads.flat_map(move |overload| {
            overload.bindings(deepest).map(move |binding| SizeRule {
                overload,
                binding,
                all_scalar,
            })
        })
    }

    fn nearest(&'static self, arguments: &[impl Borrow<Type>]) -> Vec<Nearest> {
        let types = || arguments.iter().map(Borrow::<Type>::borrow);
        let deepest = types().map(|ty| ty.without_arrays().0).max().unwrap_or(0);
        let has_complex = types().any(is_complex);
        let mut ranked = Vec::new();
        for overload in self.overloads() {
            for binding in overload.bindings(deepest) {
                let is_needlessly_complex = !has_complex
                    && overload.slots.iter().any(|slot| is_complex(&slot.choices[0].ty(binding)));
                let pairs = overload.slots.iter().zip(types());
                let fits: Vec<_> = pairs.map(|(slot, ty)| slot.fit(ty, binding)).collect();
                let misfits: Vec<usize> = (0..fits.len()).filter(|&i| fits[i].is_none()).collect();
                let cost: u32 = fits.iter().flatten().map(|(_, cost)| cost).sum();
                let missing = overload.slots.len().abs_diff(arguments.len());
                let rank = (is_needlessly_complex, missing, misfits.len(), cost);
                ranked.push((rank, overload, binding, misfits));
            }
        }
        ranked.sort_by_key(|(rank, ..)| *rank);
        let needless = ranked.first().is_some_and(|(rank, ..)| rank.0);
        let useful = ranked.into_iter().take_while(|(rank, ..)| rank.0 == needless);
        let show = |(_, overload, binding, misfits)| Nearest {
            form: Form::of_overload(self.name(), overload, binding),
            misfits,
        };
        useful.take(NEAREST_SHOWN).map(show).collect()
    }
}

fn is_complex(ty: &Type) -> bool {
    use Type::*;
    matches!(ty.without_arrays().1, Complex | ComplexVector | ComplexRowVector | ComplexMatrix)
}

fn operator_function(name: &str) -> &'static Function {
    function(name).expect("every operator is in the table")
}

/// The function that an operator stands for between these operands.
pub fn binary_function(operator: BinaryOp, left: &Type, right: &Type) -> &'static Function {
    let solves = operator == BinaryOp::Divide
        && !left.is_scalar()
        && matches!(right, Type::Matrix | Type::ComplexMatrix);
    operator_function(if solves { "mdivide_right" } else { operator.function() })
}

pub fn resolve_binary(
    operator: BinaryOp,
    left: &Type,
    right: &Type,
) -> Result<Signature, Mismatch> {
    // `%/%` has only the signature of `%`, and not all those of `/`.
    let operator = if operator == BinaryOp::IntDivide { BinaryOp::Modulo } else { operator };
    binary_function(operator, left, right).resolve(&[left, right])
}

pub fn resolve_unary(operator: UnaryOp, operand: &Type) -> Result<Signature, Mismatch> {
    operator_function(operator.function()).resolve(&[operand])
}
