//! Faults in the user's own names.

use stan_autodiff::{Fault, FaultKind};
use stan_diagnostics::{Related, Span};
use stan_program::{Expr, ExprKind, Index, Origin, VariableId};
use stan_value::{Shape, Value};

use super::assign::sizes;
use super::builtin::Site;
use super::index::{Misfit, OutOfRange};
use super::{Evaluator, at};
use crate::names::{element_indices, subscript};
use crate::unassigned;

/// A deep recursion would otherwise leave a note for every level.
pub(super) const MOST_NOTES: usize = 6;
const LONGEST_QUOTE: usize = 48;

fn describe_sizes(sizes: &[usize]) -> String {
    match sizes {
        [1] => "1 element".to_owned(),
        [length] => format!("{length} elements"),
        _ => format!("size {}", sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ")),
    }
}

impl Evaluator<'_> {
    pub(super) fn quoted(&self, expr: &Expr) -> String {
        format!("`{}`", self.code.sources.excerpt(expr.span, LONGEST_QUOTE))
    }

    /// `y[3]`, or "element 3 of `a + b`".
    pub(super) fn quoted_element(
        &self,
        expr: &Expr,
        value: &Value,
        element: Option<usize>,
    ) -> String {
        let shape = Shape::of(value);
        let Some(element) =
            element.filter(|&element| !value.is_scalar() && element < shape.numbers())
        else {
            return self.quoted(expr);
        };
        let subscript = subscript(&shape, &element_indices(&shape, element, true));
        match expr.unpromoted().kind {
            ExprKind::Variable(id) => format!("`{}{subscript}`", self.code.program[id].name),
            _ => format!("element {subscript} of {}", self.quoted(expr)),
        }
    }

    pub(super) fn note_declaration(&self, fault: &mut Fault, variable: Option<VariableId>) {
        let Some(variable) = variable.map(|id| &self.code.program[id]) else { return };
        if variable.origin != Origin::Loop
            && fault.notes.iter().all(|note| note.span != variable.span)
        {
            fault.notes.push(Related {
                span: variable.span,
                message: format!("`{}` is declared here", variable.name),
            });
        }
    }

    /// `indices` are those that follow `base`, the offending one among them.
    #[cold]
    pub(super) fn out_of_range(
        &self,
        error: &OutOfRange,
        base: &Expr,
        indices: &[Index],
        span: Span,
    ) -> Fault {
        let OutOfRange { index: value, size, unit, remaining } = *error;
        let value = match value {
            unassigned::INTEGER => "an integer that was never assigned".to_owned(),
            _ => value.to_string(),
        };
        let dimension = indices.len() - remaining;
        let culprit = match &indices[dimension - 1] {
            Index::Single(index) if !matches!(index.kind, ExprKind::Int(_)) => {
                format!("the index {} is {value}", self.quoted(index))
            }
            Index::Single(_) => format!("the index is {value}"),
            Index::Multiple(indices) => {
                format!("the indices {} include {value}", self.quoted(indices))
            }
            Index::Range(..) => format!("the range reaches {value}"),
        };
        let (plural, base_name) = (if size == 1 { "" } else { "s" }, self.quoted(base));
        let mut fault = Fault::size(match error.index {
            ..=0 => format!("{culprit}, but indices into {base_name} start at 1"),
            _ if indices.len() > 1 && (unit == "element" || indices.len() > 2) => {
                format!("{culprit}, but dimension {dimension} of {base_name} has size {size}")
            }
            _ => format!("{culprit}, but {base_name} has {size} {unit}{plural}"),
        });
        self.note_declaration(&mut fault, base.root_variable());
        at(fault, span)
    }

    #[cold]
    pub(super) fn misfit(&self, misfit: Misfit, place: &Expr, source: &Expr, span: Span) -> Fault {
        let Misfit::OutOfRange(mut error) = misfit else {
            return self.unequal_sizes(
                misfit,
                &self.quoted(place),
                place.root_variable(),
                source,
                span,
            );
        };
        let mut part = place;
        loop {
            let (base, selectors) = match &part.kind {
                ExprKind::Index(base, indices) if error.remaining < indices.len() => {
                    return self.out_of_range(&error, base, indices, part.span);
                }
                ExprKind::Index(base, indices) => (base, indices.len()),
                ExprKind::Member(base, _) => (base, 1),
                _ => unreachable!("the index that is out of range is one of the place's"),
            };
            (part, error.remaining) = (base, error.remaining - selectors);
        }
    }

    #[cold]
    pub(super) fn misfit_in_declaration(
        &self,
        misfit: Misfit,
        variable: VariableId,
        source: &Expr,
        span: Span,
    ) -> Fault {
        let name = format!("`{}`", self.code.program[variable].name);
        self.unequal_sizes(misfit, &name, None, source, span)
    }

    fn unequal_sizes(
        &self,
        misfit: Misfit,
        place: &str,
        variable: Option<VariableId>,
        source: &Expr,
        span: Span,
    ) -> Fault {
        let Misfit::Sizes { part, wanted, given } = misfit else {
            unreachable!("an index out of range is worded apart")
        };
        let (wanted, given) = (describe_sizes(&wanted), describe_sizes(&given));
        let mut fault = Fault::size(format!(
            "{part}{place} has {wanted}, but {part}{} has {given}",
            self.quoted(source)
        ));
        self.note_declaration(&mut fault, variable);
        self.note_declaration(&mut fault, source.root_variable());
        at(fault, span)
    }

    /// Completes a built-in function's fault.
    #[cold]
    pub(super) fn refused(&self, mut fault: Fault, values: &[Value], site: &Site<'_>) -> Fault {
        if fault.place.is_some() {
            fault.notes.push(Related {
                span: site.span,
                message: format!("`{}` is called here", site.name),
            });
            return fault;
        }
        let culprit = fault
            .argument
            .and_then(|position| site.arguments.get(position).zip(values.get(position)));
        match culprit {
            Some((argument, value)) if fault.kind == FaultKind::Domain => {
                let name = self.quoted_element(argument, value, fault.element);
                let numbers = value.numbers();
                let suspects = fault
                    .element
                    .and_then(|element| numbers.get(element..=element))
                    .unwrap_or(&numbers);
                if matches!(suspects, [only] if only.current() == f64::from(unassigned::INTEGER)) {
                    fault.message = "it is used before it is given a value".to_owned();
                }
                fault.message = format!("`{}` cannot take {name}: {}", site.name, fault.message);
                if let Some(nan) = suspects.iter().map(|x| x.current()).find(|x| x.is_nan()) {
                    self.note_cause_of_nan(&mut fault, nan);
                }
            }
            _ => fault.message = format!("in `{}`, {}", site.name, fault.message),
        }
        if fault.kind == FaultKind::Size {
            for (position, argument) in site.arguments.iter().enumerate().rev() {
                let numbered = format!("argument {}", position + 1);
                fault.message = fault.message.replace(&numbered, &self.quoted(argument));
            }
            for (argument, value) in
                site.arguments.iter().zip(values).filter(|(_, value)| !sizes(value).is_empty())
            {
                let message =
                    format!("{} has {}", self.quoted(argument), describe_sizes(&sizes(value)));
                fault.notes.push(Related { span: argument.span, message });
            }
        }
        at(fault, site.span)
    }
}
