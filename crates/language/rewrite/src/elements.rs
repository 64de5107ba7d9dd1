//! One element of a vectorised expression, and the number of them.

use stan_diagnostics::Span;
use stan_program::{BinaryOp, Expr, ExprKind, Index, Type, UnaryOp};
use stan_signatures::{Trait, call_with};

use crate::draft::Draft;
use crate::tree::{access, binary, builtin_call, call, children_mut, expression, integer, singles};

pub fn element_type(ty: &Type) -> Type {
    match ty {
        Type::Array(element) => (**element).clone(),
        Type::Matrix => Type::RowVector,
        Type::ComplexMatrix => Type::ComplexRowVector,
        Type::ComplexVector | Type::ComplexRowVector => Type::Complex,
        _ => Type::Real,
    }
}

pub fn is_flat(ty: &Type) -> bool {
    !ty.is_scalar() && element_type(ty).is_scalar()
}

/// Whether a built-in function takes a single number for each of these arguments.
pub fn takes_scalars(name: &str, arguments: &[Expr]) -> bool {
    let scalar = |argument: &Expr| match argument.ty.without_arrays().1 {
        Type::Int => Type::Int,
        _ => Type::Real,
    };
    let types: Vec<Type> = arguments.iter().map(scalar).collect();
    let signature =
        stan_signatures::function(name).and_then(|function| function.resolve(&types).ok());
    signature.is_some_and(|signature| signature.result.is_scalar())
}

/// Whether each element of the result comes from the same element of each container operand.
fn is_elementwise(expr: &Expr) -> bool {
    use BinaryOp::*;
    match &expr.kind {
        ExprKind::Promote(_) | ExprKind::Conditional(..) => true,
        ExprKind::Unary(operator, _) => *operator != UnaryOp::Transpose,
        ExprKind::Binary(Multiply, left, right) => left.ty.is_scalar() || right.ty.is_scalar(),
        ExprKind::Binary(Divide, _, right) => right.ty.is_scalar(),
        ExprKind::Binary(operator, ..) => {
            matches!(operator, Add | Subtract | ElementMultiply | ElementDivide | ElementPower)
        }
        // These two are matrix operations on containers, though they take scalars too.
        _ => builtin_call(expr).is_some_and(|(name, arguments)| {
            !matches!(name, "multiply" | "divide")
                && arguments.iter().any(|argument| !argument.ty.is_scalar())
                && takes_scalars(name, arguments)
        }),
    }
}

/// The operand, where the expression only changes the kind of container around the same elements.
fn repackaged(expr: &Expr) -> Option<&Expr> {
    match (&expr.kind, call_with(Trait::Reshapes, expr)) {
        (ExprKind::Unary(UnaryOp::Transpose, inner), _) if is_flat(&inner.ty) => Some(inner),
        (_, Some([inner])) if is_flat(&inner.ty) && is_flat(&expr.ty) => Some(inner),
        (_, Some([inner])) if expr.ty == Type::Matrix && inner.ty.without_arrays().0 == 2 => {
            Some(inner)
        }
        _ => None,
    }
}

/// The containers whose elements an expression pairs, so that their lengths must agree.
pub fn collect_paired<'e>(container: &'e Expr, found: &mut Vec<&'e Expr>) {
    match repackaged(container) {
        _ if container.ty.is_scalar() => {}
        Some(inner) => collect_paired(inner, found),
        None if is_elementwise(container)
            && !matches!(container.kind, ExprKind::Conditional(..)) =>
        {
            container.for_each_child(&mut |operand| collect_paired(operand, found))
        }
        None => found.push(container),
    }
}

fn repeated(expr: &Expr) -> Option<(&Expr, &Expr)> {
    match call_with(Trait::Repeats, expr)? {
        [value, count] if expr.ty != Type::Matrix && expr.ty != Type::ComplexMatrix => {
            Some((value, count))
        }
        _ => None,
    }
}

fn as_type(expr: Expr, ty: Type) -> Expr {
    match ty {
        _ if expr.ty == ty => expr,
        Type::RowVector => call("to_row_vector", vec![expr], ty),
        _ => expression(ExprKind::Promote(Box::new(expr)), ty),
    }
}

impl Draft<'_> {
    /// `container[position]`, with the index moved as far inside as it goes.
    pub fn element(&self, container: &Expr, position: &Expr) -> Expr {
        let element = self.bare_element(container, position);
        // Messages quote the container, since the user wrote no such element.
        if element.span == Span::default() {
            Expr { span: container.span, ..element }
        } else {
            element
        }
    }

    fn bare_element(&self, container: &Expr, position: &Expr) -> Expr {
        let ty = element_type(&container.ty);
        if let Some(inner) = repackaged(container) {
            return as_type(self.element(inner, position), ty);
        }
        if let Some((value, _)) = repeated(container) {
            return as_type(value.clone(), ty);
        }
        if is_elementwise(container) {
            let mut element = Expr { ty, ..container.clone() };
            for operand in
                children_mut(&mut element).into_iter().filter(|operand| !operand.ty.is_scalar())
            {
                *operand = self.element(operand, position);
            }
            if let (ExprKind::Binary(operator, ..), true) =
                (&mut element.kind, element.ty.is_scalar())
            {
                *operator = match *operator {
                    BinaryOp::ElementMultiply => BinaryOp::Multiply,
                    BinaryOp::ElementDivide => BinaryOp::Divide,
                    BinaryOp::ElementPower => BinaryOp::Power,
                    other => other,
                };
            }
            return element;
        }
        if let Some(("rep_matrix", [column, count])) = builtin_call(container)
            && column.ty == Type::Vector
        {
            return call("rep_row_vector", vec![self.element(column, position), count.clone()], ty);
        }
        match &container.kind {
            ExprKind::Binary(BinaryOp::Multiply, left, right)
                if matches!(left.ty, Type::Matrix | Type::Vector) =>
            {
                binary(BinaryOp::Multiply, self.element(left, position), (**right).clone(), ty)
            }
            ExprKind::Index(base, indices) => {
                let (mut indices, free) = (indices.clone(), singles(indices).len());
                let chosen = Index::Single(match indices.get(free) {
                    Some(Index::Multiple(positions)) => self.element(positions, position),
                    Some(Index::Range(Some(from), _)) => self.sum(&[position, from], &[], -1),
                    _ => position.clone(),
                });
                indices.splice(free..indices.len().min(free + 1), [chosen]);
                expression(ExprKind::Index(base.clone(), indices), ty)
            }
            _ => expression(
                ExprKind::Index(container.clone().into(), vec![Index::Single(position.clone())]),
                ty,
            ),
        }
    }

    pub fn element_at<'e>(
        &self,
        container: &Expr,
        positions: impl IntoIterator<Item = &'e Expr>,
    ) -> Expr {
        positions
            .into_iter()
            .fold(container.clone(), |outer, position| self.element(&outer, position))
    }

    /// The size of the first dimension, where declarations give it.
    pub fn declared_length(&self, container: &Expr) -> Option<Expr> {
        if let Some(inner) = repackaged(container) {
            return self.declared_length(inner);
        }
        if let Some((_, count)) = repeated(container) {
            return Some(count.clone());
        }
        if is_elementwise(container) {
            let mut operands = Vec::new();
            container.for_each_child(&mut |operand| operands.push(operand));
            operands.retain(|operand| !operand.ty.is_scalar());
            return operands.into_iter().find_map(|operand| self.declared_length(operand));
        }
        let (variable, indices) = access(container)?;
        let free = singles(indices).len();
        let whole = || {
            let size = *self.declared_type(variable)?.sizes().get(free)?;
            self.is_fixed(size).then(|| size.clone())
        };
        match indices.get(free) {
            Some(Index::Multiple(positions)) => Some(self.length(positions)),
            Some(Index::Range(from, to)) => {
                let (from, to) = (from.clone().unwrap_or(integer(1)), to.clone().or_else(whole)?);
                Some(self.sum(&[&to], &[&from], 1))
            }
            _ => whole(),
        }
    }

    pub fn length(&self, container: &Expr) -> Expr {
        self.declared_length(container).unwrap_or_else(|| {
            let function = if container.ty == Type::Matrix { "rows" } else { "size" };
            call(function, vec![container.clone()], Type::Int)
        })
    }
}
