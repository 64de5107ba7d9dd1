//! Declarations: their sizes, their constraints and their transforms.

use stan_algebra::{MOST_NUMBERS, Transform};
use stan_autodiff::{Fault, FaultKind, Real};
use stan_diagnostics::Span;
use stan_program::{BlockKind, Constraint, Declaration, Expr, SizedType};
use stan_value::{Form, Shape, Value};

use super::{Evaluated, Evaluator, Mode, at};
use crate::names::{element_indices, subscript};
use crate::unassigned;

/// A constraint that does not hold, and the indices of the part that breaks it.
pub(crate) struct BrokenConstraint {
    pub fault: Fault,
    pub indices: Vec<usize>,
}

/// A declared type with its sizes and bounds evaluated.
enum Layout {
    Leaf(Shape, Transform),
    /// Only an array of tuples, since a transform covers any other.
    Array(usize, Box<Layout>),
    Tuple(Vec<Layout>),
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
            if self.mode == Mode::Explaining {
                self.watch_for_nan(&value, initial);
            }
            self.set(variable, value);
            return Ok(());
        }
        let shape = self.shape(declaration)?;
        self.spend(shape.numbers() / 8)?;
        self.set(variable, unassigned::value(variable, &shape));
        if self.mode == Mode::Explaining {
            self.shapes[variable.0 as usize] = Some(shape);
        }
        let Some(initial) = &declaration.initial else { return Ok(()) };
        let value = self.evaluate(initial)?;
        if self.mode == Mode::Explaining {
            self.watch_for_nan(&value, initial);
        }
        self.write(variable, &[], &value)
            .map_err(|misfit| self.misfit_in_declaration(misfit, variable, initial, span))
    }

    pub fn shape(&mut self, declaration: &Declaration) -> Evaluated<Shape> {
        let variable = &self.code.program[declaration.variable];
        let shape = self.shape_of(&declaration.ty, &variable.name)?;
        if footprint(&shape) > MOST_NUMBERS {
            let message = format!(
                "`{}` is too large: a variable may hold at most {MOST_NUMBERS} numbers",
                variable.name
            );
            return Err(at(Fault::fatal(message), variable.span));
        }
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
    fn layout(&mut self, ty: &SizedType, shape: &Shape, with_bounds: bool) -> Evaluated<Layout> {
        Ok(match (ty, shape) {
            (SizedType::Tuple(types), Shape::Tuple(shapes)) => Layout::Tuple(
                types
                    .iter()
                    .zip(shapes)
                    .map(|(ty, shape)| self.layout(ty, shape, with_bounds))
                    .collect::<Evaluated<_>>()?,
            ),
            (SizedType::Array { element, .. }, Shape::Array(size, inner))
                if holds_tuples(element) =>
            {
                Layout::Array(*size, Box::new(self.layout(element, inner, with_bounds)?))
            }
            _ => Layout::Leaf(shape.clone(), self.transform(ty.constraint(), with_bounds)?),
        })
    }

    fn transform(&mut self, constraint: &Constraint, with_bounds: bool) -> Evaluated<Transform> {
        let mut value = |expr: &Option<Box<Expr>>| {
            expr.as_deref().filter(|_| with_bounds).map(|expr| self.evaluate(expr)).transpose()
        };
        Ok(match constraint {
            Constraint::None => Transform::None,
            Constraint::Bounds { lower, upper } => {
                Transform::Bounds { lower: value(lower)?, upper: value(upper)? }
            }
            Constraint::Affine { offset, multiplier } => {
                Transform::Affine { offset: value(offset)?, multiplier: value(multiplier)? }
            }
            Constraint::Ordered => Transform::Ordered,
            Constraint::PositiveOrdered => Transform::PositiveOrdered,
            Constraint::Simplex => Transform::Simplex,
            Constraint::UnitVector => Transform::UnitVector,
            Constraint::SumToZero => Transform::SumToZero,
            Constraint::CholeskyCorr => Transform::CholeskyCorr,
            Constraint::CholeskyCov => Transform::CholeskyCov,
            Constraint::Correlation => Transform::Correlation,
            Constraint::Covariance => Transform::Covariance,
            Constraint::StochasticRows => Transform::StochasticRows,
            Constraint::StochasticColumns => Transform::StochasticColumns,
        })
    }

    /// Runs `work` on a declaration's layout, and names the variable in any fault.
    fn with_layout<T>(
        &mut self,
        declaration: &Declaration,
        with_bounds: bool,
        work: impl FnOnce(&Layout) -> Evaluated<T>,
    ) -> Evaluated<T> {
        let shape = self.shape(declaration)?;
        let layout = self.layout(&declaration.ty, &shape, with_bounds)?;
        work(&layout).map_err(|mut fault| {
            let variable = &self.code.program[declaration.variable];
            fault.message = format!("`{}` {}", variable.name, fault.message);
            at(fault, variable.span)
        })
    }

    /// How many unconstrained coordinates a parameter has.
    pub fn free_size(&mut self, declaration: &Declaration) -> Evaluated<usize> {
        self.with_layout(declaration, false, Layout::free_size)
    }

    /// Sets a parameter from its unconstrained coordinates, and adds its log Jacobian.
    pub fn constrain(&mut self, declaration: &Declaration, mut free: &[Real]) -> Evaluated<()> {
        let mut log_jacobian = Vec::new();
        let value = self.with_layout(declaration, true, |layout| {
            layout.constrain(&mut free, &mut log_jacobian)
        })?;
        let place = self.code.program[declaration.variable].span;
        log_jacobian.into_iter().for_each(|term| self.add_term(term, place));
        self.set(declaration.variable, value);
        Ok(())
    }

    pub fn unconstrain(
        &mut self,
        declaration: &Declaration,
        value: &Value,
    ) -> Evaluated<Vec<Real>> {
        self.with_layout(declaration, true, |layout| layout.unconstrain(value))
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
        let layout = self.layout(&declaration.ty, &shape, true)?;
        let mut indices = Vec::new();
        let Err(mut fault) = layout.check(self.variable(declaration.variable), &mut indices) else {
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

/// Like the count of numbers, but an empty container takes room too.
fn footprint(shape: &Shape) -> usize {
    match shape {
        Shape::Array(size, element) => size.saturating_mul(footprint(element).max(1)),
        Shape::Tuple(members) => members.iter().map(footprint).fold(0, usize::saturating_add),
        _ => shape.numbers(),
    }
}

impl Layout {
    fn free_size(&self) -> Evaluated<usize> {
        match self {
            Layout::Leaf(shape, transform) => transform.free_size(shape),
            Layout::Array(size, element) => Ok(size * element.free_size()?),
            Layout::Tuple(members) => members.iter().map(Layout::free_size).sum(),
        }
    }

    fn constrain(&self, free: &mut &[Real], log_jacobian: &mut Vec<Real>) -> Evaluated {
        match self {
            Layout::Leaf(shape, transform) => {
                let (own, rest) = free.split_at(transform.free_size(shape)?);
                *free = rest;
                transform.constrain(shape, own, log_jacobian)
            }
            Layout::Array(size, element) => Ok(Value::array(
                (0..*size)
                    .map(|_| element.constrain(free, log_jacobian))
                    .collect::<Evaluated<Vec<_>>>()?,
            )),
            Layout::Tuple(members) => Ok(Value::tuple(
                members
                    .iter()
                    .map(|member| member.constrain(free, log_jacobian))
                    .collect::<Evaluated<Vec<_>>>()?,
            )),
        }
    }

    fn part(&self, index: usize) -> &Layout {
        match self {
            Layout::Leaf(..) => self,
            Layout::Array(_, element) => element,
            Layout::Tuple(members) => &members[index],
        }
    }

    fn unconstrain(&self, value: &Value) -> Evaluated<Vec<Real>> {
        if let Layout::Leaf(_, transform) = self {
            return transform.unconstrain(value);
        }
        let parts = value
            .items()
            .iter()
            .enumerate()
            .map(|(index, item)| self.part(index).unconstrain(item));
        Ok(parts.collect::<Evaluated<Vec<_>>>()?.concat())
    }

    fn check(&self, value: &Value, indices: &mut Vec<usize>) -> Evaluated<()> {
        if let Layout::Leaf(shape, transform) = self {
            return transform.check(value).inspect_err(|fault| {
                let is_whole_container = fault.argument.is_some();
                indices.extend(fault.element.map_or(Vec::new(), |element| {
                    element_indices(shape, element, !is_whole_container)
                }));
            });
        }
        for (index, item) in value.items().iter().enumerate() {
            indices.push(index);
            self.part(index).check(item, indices)?;
            indices.pop();
        }
        Ok(())
    }
}
