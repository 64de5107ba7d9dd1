//! Faults in the user's own names.

use stan_autodiff::{Fault, FaultKind, show};
use stan_diagnostics::{Related, Span};
use stan_program::{Callee, Expr, ExprKind, Index, Origin, VariableId};
use stan_value::{Shape, Value};

use super::assign::sizes;
use super::call::Site;
use super::index::{Misfit, OutOfRange};
use super::target::elementwise;
use super::{Evaluator, at};
use crate::names::{element_indices, subscript};
use crate::unassigned;

/// A deep recursion would otherwise leave a note for every level.
pub(super) const MOST_NOTES: usize = 6;
const LONGEST_QUOTE: usize = 48;

fn describe_sizes(sizes: &[usize]) -> String {
    match sizes {
        [] => "parts of other sizes".to_owned(),
        [1] => "1 element".to_owned(),
        [length] => format!("{length} elements"),
        _ => format!("size {}", sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ")),
    }
}

impl Evaluator<'_> {
    pub(super) fn quoted(&self, expr: &Expr) -> String {
        let words: Vec<&str> = self.code.sources.text(expr.span).split_whitespace().collect();
        let text = words.join(" ");
        match text.char_indices().nth(LONGEST_QUOTE) {
            Some((end, _)) => format!("`{}…`", &text[..end]),
            None => format!("`{text}`"),
        }
    }

    /// `y[3]`, or "element 3 of `a + b`".
    fn quoted_element(&self, expr: &Expr, value: &Value, element: Option<usize>) -> String {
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

    fn note_declaration(&self, fault: &mut Fault, variable: Option<VariableId>) {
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

    /// Says so if `number` is a NaN that comes from an element that was never assigned.
    pub(super) fn note_unassigned(&self, fault: &mut Fault, number: f64) {
        let Some((id, element)) = unassigned::origin(number) else { return };
        let Some(variable) = self.code.program.variables.get(id.0 as usize) else { return };
        let shape = self
            .shapes
            .get(id.0 as usize)
            .and_then(Option::as_ref)
            .filter(|shape| element < shape.numbers());
        let subscript = shape.map_or(String::new(), |shape| {
            subscript(shape, &element_indices(shape, element, true))
        });
        fault.message +=
            &format!(", because `{}{subscript}` is used before it is given a value", variable.name);
        self.note_declaration(fault, Some(id));
    }

    #[cold]
    pub(super) fn out_of_range(
        &self,
        error: &OutOfRange,
        base: &Expr,
        index: Option<&Index>,
        span: Span,
    ) -> Fault {
        let OutOfRange { index: value, size, unit, .. } = error;
        let value = if *value == i32::MIN {
            "an integer that was never assigned".to_owned()
        } else {
            value.to_string()
        };
        let culprit = match index {
            Some(Index::Single(index)) if !matches!(index.kind, ExprKind::Int(_)) => {
                format!("the index {} is {value}", self.quoted(index))
            }
            Some(Index::Multiple(indices)) => {
                format!("the indices {} include {value}", self.quoted(indices))
            }
            Some(Index::Range(..)) => format!("the range reaches {value}"),
            _ => format!("the index is {value}"),
        };
        let plural = if *size == 1 { "" } else { "s" };
        let mut fault = Fault::size(match error.index {
            ..=0 => format!("{culprit}, but indices into {} start at 1", self.quoted(base)),
            _ => format!("{culprit}, but {} has {size} {unit}{plural} there", self.quoted(base)),
        });
        self.note_declaration(&mut fault, base.root_variable());
        at(fault, span)
    }

    #[cold]
    pub(super) fn misfit(
        &self,
        misfit: Misfit,
        place: &Expr,
        source: &Expr,
        value: &Value,
        span: Span,
    ) -> Fault {
        match (misfit, &place.kind) {
            (Misfit::OutOfRange(error), ExprKind::Index(base, indices)) => self.out_of_range(
                &error,
                base,
                indices.iter().rev().nth(error.remaining),
                place.span,
            ),
            (Misfit::OutOfRange(error), _) => self.out_of_range(&error, place, None, place.span),
            (Misfit::Sizes(wanted), _) => self.unequal_sizes(
                &self.quoted(place),
                &wanted,
                place.root_variable(),
                source,
                value,
                span,
            ),
        }
    }

    #[cold]
    pub(super) fn misfit_in_declaration(
        &self,
        misfit: Misfit,
        variable: VariableId,
        source: &Expr,
        value: &Value,
        span: Span,
    ) -> Fault {
        let wanted = if let Misfit::Sizes(wanted) = misfit { wanted } else { Vec::new() };
        self.unequal_sizes(
            &format!("`{}`", self.code.program[variable].name),
            &wanted,
            None,
            source,
            value,
            span,
        )
    }

    fn unequal_sizes(
        &self,
        place: &str,
        wanted: &[usize],
        variable: Option<VariableId>,
        source: &Expr,
        value: &Value,
        span: Span,
    ) -> Fault {
        let (wanted, given) = (describe_sizes(wanted), describe_sizes(&sizes(value)));
        let mut fault =
            Fault::size(format!("{place} has {wanted}, but {} has {given}", self.quoted(source)));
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
                fault.message = format!("`{}` cannot take {name}: {}", site.name, fault.message);
                let numbers = value.numbers();
                let suspects = fault
                    .element
                    .and_then(|element| numbers.get(element..=element))
                    .unwrap_or(&numbers);
                if let Some(nan) = suspects.iter().map(|x| x.current()).find(|x| x.is_nan()) {
                    self.note_unassigned(&mut fault, nan);
                }
            }
            _ => fault.message = format!("in `{}`, {}", site.name, fault.message),
        }
        if fault.kind == FaultKind::Size {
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

    /// For a term of the log density that is log(0), infinite or NaN.
    #[cold]
    pub(super) fn not_finite(&mut self, term: f64, amount: &Expr, place: Span) -> Fault {
        let outcome = if term == f64::NEG_INFINITY { "log(0)".to_owned() } else { show(term) };
        let mut fault = Fault::domain(format!("this statement adds {outcome} to the log density"));
        let witnesses = self.witnesses(amount);
        if unassigned::origin(term).is_some() {
            self.note_unassigned(&mut fault, term);
        } else if !witnesses.is_empty() {
            fault.message += &format!(", where {}", witnesses.join(" and "));
        }
        at(fault, place)
    }

    /// The values behind a term that is not finite, as "`y[3]` is -1".
    fn witnesses(&mut self, amount: &Expr) -> Vec<String> {
        let (callee, arguments) = match &amount.unpromoted().kind {
            ExprKind::Call(callee, arguments) => (Some(callee), &arguments[..]),
            _ => (None, std::slice::from_ref(amount)),
        };
        let Ok(values) = self.evaluate_all(arguments) else { return Vec::new() };
        let is_bad = |number: f64| !number.is_finite();
        let row = match callee {
            Some(callee @ Callee::Builtin(name))
                if self.code.builtin(name).is_ok_and(|builtin| builtin.is_univariate) =>
            {
                let mut rows = elementwise(&values).into_iter();
                rows.position(|row| {
                    self.call_on(callee, row, arguments, amount)
                        .is_ok_and(|term| is_bad(term.as_real().current()))
                })
            }
            _ => None,
        };
        let witness = |(argument, value): (&Expr, &Value)| {
            let numbers = value.numbers();
            let element = if value.is_scalar() {
                Some(0)
            } else {
                row.or_else(|| numbers.iter().position(|x| is_bad(x.current())))
            };
            let number = numbers.get(element?)?.current();
            let is_literal =
                matches!(argument.unpromoted().kind, ExprKind::Int(_) | ExprKind::Real(_));
            (!is_literal).then(|| {
                format!("{} is {}", self.quoted_element(argument, value, element), show(number))
            })
        };
        arguments.iter().zip(&values).filter_map(witness).collect()
    }
}
