//! Typed statements and declarations.

use std::sync::Arc;

use stan_diagnostics::Span;

use crate::{BinaryOp, Expr, VariableId};

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    /// Includes the closing `;` or `}`. The variables of `real a, b;` share one span.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    Declare(Box<Declaration>),
    /// `place` is a variable under indices and members, or a tuple of places. Without an operator
    /// `value` is promoted to the place's type; with one, to that operator's right operand.
    Assign {
        place: Expr,
        operator: Option<BinaryOp>,
        value: Expr,
    },
    /// A call of a `void` function.
    Call(Expr),
    Tilde(Box<Tilde>),
    TargetIncrement(Expr),
    JacobianIncrement(Expr),
    If {
        condition: Expr,
        then: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    While {
        condition: Expr,
        body: Box<Stmt>,
    },
    For {
        variable: VariableId,
        from: Expr,
        to: Expr,
        body: Box<Stmt>,
    },
    ForEach {
        variable: VariableId,
        container: Expr,
        body: Box<Stmt>,
    },
    Block(Vec<Stmt>),
    Profile {
        name: String,
        body: Vec<Stmt>,
    },
    Print(Vec<Message>),
    Reject(Vec<Message>),
    FatalError(Vec<Message>),
    /// The value is promoted to the function's result type.
    Return(Option<Expr>),
    Break,
    Continue,
    Empty,
    /// A statement that could not be understood, with the expressions found in it.
    Error(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Text(String),
    Value(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tilde {
    /// The distribution as written, such as `normal`.
    pub name: Arc<str>,
    pub name_span: Span,
    /// The call of its `_lupdf` or `_lupmf` function, the left-hand side first.
    pub density: Expr,
    pub truncation: Option<Truncation>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Truncation {
    /// The bound, and the distribution's `_lccdf` called on it and the distribution's arguments.
    pub lower: Option<(Expr, Expr)>,
    /// The bound, and the distribution's `_lcdf` called on it and the distribution's arguments.
    pub upper: Option<(Expr, Expr)>,
    /// With both bounds, `_lcdf` called on the lower one.
    pub lcdf_at_lower: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub variable: VariableId,
    pub ty: SizedType,
    /// The type as written; in removed syntax, without the array sizes after the name.
    pub type_span: Span,
    /// Promoted to the variable's type.
    pub initial: Option<Expr>,
}

/// A declared type. Square types such as `cov_matrix[K]` repeat their size.
#[derive(Clone, Debug, PartialEq)]
pub enum SizedType {
    Int(Constraint),
    Real(Constraint),
    Complex(Constraint),
    Vector { size: Expr, complex: bool, constraint: Constraint },
    RowVector { size: Expr, complex: bool, constraint: Constraint },
    Matrix { rows: Expr, columns: Expr, complex: bool, constraint: Constraint },
    Array { size: Expr, element: Box<SizedType> },
    Tuple(Vec<SizedType>),
}

/// Bounds, offsets and multipliers are scalars or containers, and are not promoted. They are
/// expressions in a program, and values in a run.
#[derive(Clone, Debug, PartialEq)]
pub enum Constraint<Operand = Box<Expr>> {
    None,
    Bounds {
        lower: Option<Operand>,
        upper: Option<Operand>,
    },
    Affine {
        offset: Option<Operand>,
        multiplier: Option<Operand>,
    },
    Ordered,
    PositiveOrdered,
    Simplex,
    UnitVector,
    /// A vector or a matrix.
    SumToZero,
    CholeskyCorr,
    CholeskyCov,
    Correlation,
    Covariance,
    StochasticRows,
    StochasticColumns,
}

impl Constraint {
    /// The same constraint with its expressions evaluated, or left out where `evaluate` gives `None`.
    pub fn evaluated<Value, Error>(
        &self,
        mut evaluate: impl FnMut(&Expr) -> Option<Result<Value, Error>>,
    ) -> Result<Constraint<Value>, Error> {
        use Constraint::*;
        let mut value =
            |expr: &Option<Box<Expr>>| expr.as_deref().and_then(&mut evaluate).transpose();
        Ok(match self {
            None => None,
            Bounds { lower, upper } => Bounds { lower: value(lower)?, upper: value(upper)? },
            Affine { offset, multiplier } => {
                Affine { offset: value(offset)?, multiplier: value(multiplier)? }
            }
            Ordered => Ordered,
            PositiveOrdered => PositiveOrdered,
            Simplex => Simplex,
            UnitVector => UnitVector,
            SumToZero => SumToZero,
            CholeskyCorr => CholeskyCorr,
            CholeskyCov => CholeskyCov,
            Correlation => Correlation,
            Covariance => Covariance,
            StochasticRows => StochasticRows,
            StochasticColumns => StochasticColumns,
        })
    }

    /// Whether a flat density over the constraint's values has a finite total.
    pub fn is_compact(&self) -> bool {
        matches!(
            self,
            Constraint::Bounds { lower: Some(_), upper: Some(_) }
                | Constraint::Simplex
                | Constraint::UnitVector
                | Constraint::CholeskyCorr
                | Constraint::Correlation
                | Constraint::StochasticRows
                | Constraint::StochasticColumns
        )
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let (first, second) = match self {
            Constraint::Bounds { lower: first, upper: second }
            | Constraint::Affine { offset: first, multiplier: second } => {
                (first.as_deref(), second.as_deref())
            }
            _ => (None, None),
        };
        first.into_iter().chain(second)
    }
}

impl SizedType {
    /// The constraint on the elements under any arrays. A tuple has none of its own.
    pub fn constraint(&self) -> &Constraint {
        match self {
            SizedType::Int(constraint)
            | SizedType::Real(constraint)
            | SizedType::Complex(constraint)
            | SizedType::Vector { constraint, .. }
            | SizedType::RowVector { constraint, .. }
            | SizedType::Matrix { constraint, .. } => constraint,
            SizedType::Array { element, .. } => element.constraint(),
            SizedType::Tuple(_) => &Constraint::None,
        }
    }

    /// The sizes from the outermost array inwards, up to any tuple.
    pub fn sizes(&self) -> Vec<&Expr> {
        match self {
            SizedType::Vector { size, .. } | SizedType::RowVector { size, .. } => vec![size],
            SizedType::Matrix { rows, columns, .. } => vec![rows, columns],
            SizedType::Array { size, element } => {
                std::iter::once(size).chain(element.sizes()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Visits every size and bound.
    pub fn for_each_expression<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match self {
            SizedType::Array { size, element } => {
                visit(size);
                element.for_each_expression(visit);
            }
            SizedType::Tuple(members) => {
                members.iter().for_each(|member| member.for_each_expression(visit))
            }
            SizedType::Vector { size, constraint, .. }
            | SizedType::RowVector { size, constraint, .. } => {
                std::iter::once(size).chain(constraint.expressions()).for_each(visit)
            }
            SizedType::Matrix { rows, columns, constraint, .. } => {
                [rows, columns].into_iter().chain(constraint.expressions()).for_each(visit)
            }
            _ => self.constraint().expressions().for_each(visit),
        }
    }
}

impl Stmt {
    /// Visits this statement's own expressions, and not those of the statements in it.
    pub fn for_each_expression<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match &self.kind {
            StmtKind::Declare(declaration) => {
                declaration.ty.for_each_expression(visit);
                declaration.initial.iter().for_each(visit);
            }
            StmtKind::Assign { place: first, value: second, .. }
            | StmtKind::For { from: first, to: second, .. } => {
                visit(first);
                visit(second);
            }
            StmtKind::Call(only)
            | StmtKind::TargetIncrement(only)
            | StmtKind::JacobianIncrement(only)
            | StmtKind::If { condition: only, .. }
            | StmtKind::While { condition: only, .. }
            | StmtKind::ForEach { container: only, .. }
            | StmtKind::Return(Some(only)) => visit(only),
            StmtKind::Tilde(tilde) => {
                visit(&tilde.density);
                if let Some(truncation) = &tilde.truncation {
                    truncation
                        .lower
                        .iter()
                        .chain(&truncation.upper)
                        .for_each(|(bound, _)| visit(bound));
                }
            }
            StmtKind::Print(parts) | StmtKind::Reject(parts) | StmtKind::FatalError(parts) => {
                for part in parts {
                    if let Message::Value(value) = part {
                        visit(value);
                    }
                }
            }
            StmtKind::Error(found) => found.iter().for_each(visit),
            StmtKind::Block(_)
            | StmtKind::Profile { .. }
            | StmtKind::Return(None)
            | StmtKind::Break
            | StmtKind::Continue
            | StmtKind::Empty => {}
        }
    }

    /// Visits this statement and then every statement inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        match &self.kind {
            StmtKind::If { then, otherwise, .. } => {
                std::iter::once(then).chain(otherwise).for_each(|arm| arm.walk(visit));
            }
            StmtKind::While { body, .. }
            | StmtKind::For { body, .. }
            | StmtKind::ForEach { body, .. } => body.walk(visit),
            StmtKind::Block(body) | StmtKind::Profile { body, .. } => {
                body.iter().for_each(|inner| inner.walk(visit))
            }
            _ => {}
        }
    }
}
