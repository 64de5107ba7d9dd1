//! Declarations: their sizes, their constraints and their transforms.

use stan_autodiff::{Fault, FaultKind, Real};
use stan_diagnostics::Span;
use stan_functions::{Transform, memory_limit};
use stan_program::{BlockKind, Constraint, Declaration, Expr, SizedType};
use stan_value::{Form, Shape, Value};

use super::transform_tree::TransformTree;
use super::{Evaluated, Evaluator, Mode, at};
use crate::names::subscript;
use crate::unassigned;

/// A constraint that does not hold, and the indices of the part that breaks it.
pub(crate) struct BrokenConstraint {
    pub fault: Fault,
    pub indices: Vec<usize>,
}

impl Evaluator<'_> {
    pub(super) fn declare(&mut self, declaration: &Declaration, span: Span) -> Evaluated<()> {
        let variable = declaration.variable;
        self.branches.note_declaration(self.code.slot(variable));
        if let (SizedType::Int(_) | SizedType::Real(_), Some(initial)) =
            (&declaration.ty, &declaration.initial)
        {
            let value =
                self.evaluate(initial).inspect_err(|_| self.set(variable, Real::NAN.into()))?;
            self.watch(&value, initial);
            self.set(variable, value);
            return Ok(());
        }
        let shape = self.shape(declaration)?;
        self.set(variable, unassigned::value(variable, &shape));
        self.spend(memory_limit::footprint(&shape) / 8)?;
        if self.mode == Mode::Explaining {
            self.shapes[variable.0 as usize] = Some(shape);
        }
        let Some(initial) = &declaration.initial else { return Ok(()) };
        let value = self.evaluate(initial)?;
        self.watch(&value, initial);
        self.write(variable, &[], &value)
            .map_err(|misfit| self.misfit_in_declaration(misfit, variable, initial, span))
    }

    pub fn shape(&mut self, declaration: &Declaration) -> Evaluated<Shape> {
        let variable = &self.code.program[declaration.variable];
        let shape = self.shape_of(&declaration.ty, &variable.name)?;
        memory_limit::require(memory_limit::footprint(&shape), format_args!("`{}`", variable.name))
            .map_err(|fault| at(fault, variable.span))?;
        Ok(shape)
    }

    fn shape_of(&mut self, ty: &SizedType, name: &str) -> Evaluated<Shape> {
        let dense = |form, rows, columns, complex: &bool| Shape::Dense {
            form,
            rows,
            columns,
            complex: *complex,
        };
        Ok(match ty {
            SizedType::Int(_) => Shape::Int,
            SizedType::Real(_) => Shape::Real,
            SizedType::Complex(_) => Shape::Complex,
            SizedType::Vector { size, complex, .. } => {
                dense(Form::Vector, self.size(size, name)?, 1, complex)
            }
            SizedType::RowVector { size, complex, .. } => {
                dense(Form::RowVector, 1, self.size(size, name)?, complex)
            }
            SizedType::Matrix { rows, columns, complex, .. } => {
                dense(Form::Matrix, self.size(rows, name)?, self.size(columns, name)?, complex)
            }
            SizedType::Array { size, element } => {
                Shape::Array(self.size(size, name)?, Box::new(self.shape_of(element, name)?))
            }
            SizedType::Tuple(members) => Shape::Tuple(
                members
                    .iter()
                    .map(|member| self.shape_of(member, name))
                    .collect::<Evaluated<_>>()?,
            ),
        })
    }

    fn size(&mut self, size: &Expr, name: &str) -> Evaluated<usize> {
        let value = self.integer(size)?;
        usize::try_from(value).map_err(|_| {
            let quoted = self.quoted(size);
            let message = match value {
                unassigned::INTEGER => {
                    format!("{quoted} sizes `{name}` before it is given a value")
                }
                _ => format!("`{name}` cannot have a negative size, but {quoted} is {value}"),
            };
            at(Fault::size(message), size.span)
        })
    }

    /// Bounds may depend on other parameters, so those who need only the sizes leave them out.
    fn transform_tree(
        &mut self,
        ty: &SizedType,
        shape: &Shape,
        with_bounds: bool,
    ) -> Evaluated<TransformTree> {
        Ok(match (ty, shape) {
            (SizedType::Tuple(types), Shape::Tuple(shapes)) => TransformTree::Tuple(
                types
                    .iter()
                    .zip(shapes)
                    .map(|(ty, shape)| self.transform_tree(ty, shape, with_bounds))
                    .collect::<Evaluated<_>>()?,
            ),
            (SizedType::Array { element, .. }, Shape::Array(size, inner))
                if holds_tuples(element) =>
            {
                TransformTree::Array(
                    *size,
                    Box::new(self.transform_tree(element, inner, with_bounds)?),
                )
            }
            _ => TransformTree::Leaf(shape.clone(), self.transform(ty.constraint(), with_bounds)?),
        })
    }

    fn transform(&mut self, constraint: &Constraint, with_bounds: bool) -> Evaluated<Transform> {
        constraint.evaluated(|expr| with_bounds.then(|| self.evaluate(expr))).map(Transform)
    }

    /// Runs `work` on a declaration's transforms, and names the variable in any fault.
    fn with_transforms<T>(
        &mut self,
        declaration: &Declaration,
        with_bounds: bool,
        work: impl FnOnce(&TransformTree) -> Evaluated<T>,
    ) -> Evaluated<T> {
        let shape = self.shape(declaration)?;
        let transforms = self.transform_tree(&declaration.ty, &shape, with_bounds)?;
        work(&transforms).map_err(|mut fault| {
            let variable = &self.code.program[declaration.variable];
            fault.message = format!("`{}` {}", variable.name, fault.message);
            at(fault, variable.span)
        })
    }

    /// How many unconstrained coordinates a parameter has.
    pub fn free_size(&mut self, declaration: &Declaration) -> Evaluated<usize> {
        self.with_transforms(declaration, false, TransformTree::free_size)
    }

    /// Sets a parameter from its unconstrained coordinates, and adds its log Jacobian.
    pub fn constrain(&mut self, declaration: &Declaration, mut free: &[Real]) -> Evaluated<()> {
        let mut log_jacobian = Vec::new();
        let value = self.with_transforms(declaration, true, |transforms| {
            transforms.constrain(&mut free, &mut log_jacobian)
        })?;
        let place = self.code.program[declaration.variable].span;
        log_jacobian.into_iter().for_each(|term| self.add_jacobian(term, place));
        self.set(declaration.variable, value);
        Ok(())
    }

    pub fn unconstrain(
        &mut self,
        declaration: &Declaration,
        value: &Value,
    ) -> Evaluated<Vec<Real>> {
        self.with_transforms(declaration, true, |transforms| transforms.unconstrain(value))
    }

    /// The first part of a variable that breaks its declared constraint.
    pub fn broken_constraint(
        &mut self,
        declaration: &Declaration,
    ) -> Evaluated<Option<BrokenConstraint>> {
        if *declaration.ty.constraint() == Constraint::None && !holds_tuples(&declaration.ty) {
            return Ok(None);
        }
        let shape = self.shape(declaration)?;
        let transforms = self.transform_tree(&declaration.ty, &shape, true)?;
        let mut indices = Vec::new();
        let Err(mut fault) = transforms.check(self.variable(declaration.variable), &mut indices)
        else {
            return Ok(None);
        };
        let variable = &self.code.program[declaration.variable];
        let part = format!("`{}{}`", variable.name, subscript(&shape, &indices));
        fault.message = match fault.message.starts_with(&format!("is {},", unassigned::INTEGER)) {
            true => format!("{part} has bounds, but is never given a value"),
            false => format!("{part} {}", fault.message),
        };
        if fault.message.contains("NaN") {
            let first_nan = self
                .variable(declaration.variable)
                .numbers()
                .iter()
                .map(|x| x.current())
                .find(|x| x.is_nan());
            self.note_cause_of_nan(&mut fault, first_nan.unwrap_or(0.0));
        }
        Ok(Some(BrokenConstraint { fault: at(fault, variable.span), indices }))
    }

    /// Runs a block, and then holds its variables to their constraints.
    pub fn run_block(&mut self, kind: BlockKind) -> Evaluated<()> {
        let program = &self.code.program;
        self.run(program.body(kind))?;
        for declaration in program.declarations(kind) {
            if let Some(BrokenConstraint { fault, .. }) = self.broken_constraint(declaration)?
                && (self.mode != Mode::Probing || fault.kind != FaultKind::Domain)
            {
                return Err(fault);
            }
        }
        Ok(())
    }
}

fn holds_tuples(ty: &SizedType) -> bool {
    match ty {
        SizedType::Array { element, .. } => holds_tuples(element),
        _ => matches!(ty, SizedType::Tuple(_)),
    }
}
