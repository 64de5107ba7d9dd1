//! A family of signatures, with the rule that relates its sizes.

use std::mem::discriminant;

use stan_program::Type;

use crate::promotion::{complex_counterpart, promotion_cost, real_counterpart};

/// One concrete signature.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Type,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Parameter {
    pub name: &'static str,
    pub ty: Type,
    /// Whether the argument must be `data`.
    pub is_data: bool,
}

/// Arithmetic over the size variables of one overload.
#[derive(Clone, Debug, PartialEq)]
pub enum Size {
    Any,
    Number(i64),
    /// Variable `i` is the value of parameter `i`; those past the parameters are named sizes.
    Variable(usize),
    Binary(SizeOp, Box<Size>, Box<Size>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SizeOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
}

/// What a call needs in order not to fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Equal(Size, Size),
    AtMost(Size, Size),
}

/// A type with its sizes.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    /// The outer array sizes.
    pub arrays: Vec<Size>,
    /// Where among them come the array sizes that all such patterns of the overload share.
    pub shared_arrays: Option<usize>,
    pub element: Element,
    /// The element's sizes. A generic element that has none shares them with the others.
    pub sizes: Vec<Size>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Element {
    Fixed(Type),
    /// The overload's `T`.
    Generic,
    RealGeneric,
    ComplexGeneric,
    Tuple(Vec<Pattern>),
}

#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub name: String,
    pub is_data: bool,
    /// A word such as `reals`, where that is how its choices were written.
    pub alias: Option<&'static str>,
    pub choices: Vec<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) struct Overload {
    pub slots: Vec<Slot>,
    /// One pattern, or two: for all-scalar arguments and for the rest.
    pub results: Vec<Pattern>,
    /// What `T` may be; one placeholder where it is not used.
    pub generics: Vec<Type>,
    pub deepest: usize,
    pub conditions: Vec<Condition>,
    pub variables: usize,
}

/// A choice of `T` and of the number of shared array dimensions.
#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub generic: &'a Type,
    pub depth: usize,
}

impl Pattern {
    fn dimensions(&self, binding: Binding) -> usize {
        self.arrays.len() + self.shared_arrays.map_or(0, |_| binding.depth)
    }

    #[inline]
    fn with_element<R>(&self, binding: Binding, then: impl FnOnce(&Type) -> R) -> R {
        match &self.element {
            Element::Fixed(ty) => then(ty),
            Element::Generic => then(binding.generic),
            Element::RealGeneric => then(real_counterpart(binding.generic)),
            Element::ComplexGeneric => then(complex_counterpart(binding.generic)),
            Element::Tuple(members) => {
                then(&Type::Tuple(members.iter().map(|member| member.ty(binding)).collect()))
            }
        }
    }

    pub(crate) fn ty(&self, binding: Binding) -> Type {
        self.with_element(binding, Type::clone).array_of(self.dimensions(binding))
    }

    fn make_complex(&mut self) {
        match &mut self.element {
            Element::Fixed(ty) => *ty = complex_counterpart(ty).clone(),
            Element::Tuple(members) => members.iter_mut().for_each(Pattern::make_complex),
            _ => {}
        }
    }
}

impl Slot {
    /// The choice that takes the argument without promotion.
    pub fn exact(&self, argument: &Type, binding: Binding) -> Option<&Pattern> {
        let (dimensions, element) = argument.without_arrays();
        let is_same = |wanted: &Type| match element {
            Type::Tuple(_) | Type::Function(_) => promotion_cost(element, wanted) == Some(0),
            _ => discriminant(element) == discriminant(wanted),
        };
        self.choices.iter().find(|choice| {
            choice.dimensions(binding) == dimensions && choice.with_element(binding, is_same)
        })
    }

    /// The cheapest choice that takes the argument, and its cost.
    pub fn fit(&self, argument: &Type, binding: Binding) -> Option<(&Pattern, u32)> {
        let (dimensions, element) = argument.without_arrays();
        let choices = self.choices.iter().filter(|choice| choice.dimensions(binding) == dimensions);
        choices
            .filter_map(|choice| {
                Some((choice, choice.with_element(binding, |to| promotion_cost(element, to))?))
            })
            .min_by_key(|(_, cost)| *cost)
    }
}

impl Overload {
    pub fn bindings(&self, deepest: usize) -> impl Iterator<Item = Binding<'_>> {
        (0..=self.deepest.min(deepest)).flat_map(move |depth| {
            self.generics.iter().map(move |generic| Binding { generic, depth })
        })
    }

    pub fn result(&self, all_scalar: bool) -> &Pattern {
        &self.results[if all_scalar { 0 } else { self.results.len() - 1 }]
    }

    pub fn signature(&'static self, binding: Binding, types: Vec<Type>) -> Signature {
        let result = self.result(types.iter().all(Type::is_scalar)).ty(binding);
        let parameter = |(slot, ty): (&'static Slot, Type)| Parameter {
            name: &slot.name,
            ty,
            is_data: slot.is_data,
        };
        Signature { parameters: self.slots.iter().zip(types).map(parameter).collect(), result }
    }

    pub fn expand(&'static self) -> impl Iterator<Item = Signature> {
        self.bindings(usize::MAX).flat_map(move |binding| {
            let lists = self.slots.iter().fold(vec![Vec::new()], |lists, slot| {
                let extend = |list: &Vec<Type>| {
                    let longer = |choice: &Pattern| [&list[..], &[choice.ty(binding)]].concat();
                    slot.choices.iter().map(longer).collect::<Vec<_>>()
                };
                lists.iter().flat_map(extend).collect()
            });
            lists.into_iter().map(move |types| self.signature(binding, types))
        })
    }

    /// The same overload with complex numbers in place of real ones.
    pub fn complex(&self) -> Overload {
        let mut twin = self.clone();
        let choices = twin.slots.iter_mut().flat_map(|slot| &mut slot.choices);
        choices.chain(&mut twin.results).for_each(Pattern::make_complex);
        twin.generics = self.generics.iter().map(|ty| complex_counterpart(ty).clone()).collect();
        twin
    }
}
