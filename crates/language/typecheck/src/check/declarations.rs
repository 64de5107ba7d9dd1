//! Declarations, with their sizes and constraints.

use stan_diagnostics::{Diagnostic, Span};
use stan_program::{
    BlockKind, Constraint, Declaration, Effect, Expr, ExprKind, Origin, SizedType, Stmt, StmtKind,
    Type,
};
use stan_syntax::view::{Node, Nodes, Token, TypeView};

use super::types::{a, contains, fits, has_error};
use super::{Checker, error_expr};
use crate::codes::{INTEGER_PARAMETER, INTEGER_TRANSFORMED_PARAMETER, INVALID_BOUND, INVALID_SIZE};

/// What a type is part of, which decides the bounds that it may have.
#[derive(Clone, Copy)]
struct Around {
    dimensions: usize,
    is_member: bool,
}

pub(super) fn basic_type(name: &str) -> Type {
    match name {
        "void" => Type::Void,
        "int" => Type::Int,
        "real" => Type::Real,
        "complex" => Type::Complex,
        "row_vector" => Type::RowVector,
        "complex_vector" => Type::ComplexVector,
        "complex_row_vector" => Type::ComplexRowVector,
        "complex_matrix" => Type::ComplexMatrix,
        _ if name.ends_with("matrix") || name.starts_with("cholesky") => Type::Matrix,
        _ => Type::Vector,
    }
}

fn own_constraint(name: &str) -> Option<Constraint> {
    Some(match name {
        "ordered" => Constraint::Ordered,
        "positive_ordered" => Constraint::PositiveOrdered,
        "simplex" => Constraint::Simplex,
        "unit_vector" => Constraint::UnitVector,
        "sum_to_zero_vector" | "sum_to_zero_matrix" => Constraint::SumToZero,
        "cholesky_factor_corr" => Constraint::CholeskyCorr,
        "cholesky_factor_cov" => Constraint::CholeskyCov,
        "corr_matrix" => Constraint::Correlation,
        "cov_matrix" => Constraint::Covariance,
        "row_stochastic_matrix" => Constraint::StochasticRows,
        "column_stochastic_matrix" => Constraint::StochasticColumns,
        _ => return None,
    })
}

fn in_arrays(sizes: Vec<Expr>, (sized, ty): (SizedType, Type)) -> (SizedType, Type) {
    let ty = ty.array_of(sizes.len());
    let wrap = |element, size| SizedType::Array { size, element: Box::new(element) };
    (sizes.into_iter().rev().fold(sized, wrap), ty)
}

impl<'a> Checker<'a> {
    pub(super) fn declaration(
        &mut self,
        (type_node, declarators): (Node<'a>, Nodes<'a>),
        origin: Origin,
        span: Span,
        statements: &mut Vec<Stmt>,
    ) {
        let mut declarators = declarators.filter_map(Node::declarator).peekable();
        let old_sizes = declarators.peek().and_then(|first| first.array_sizes);
        let around = Around { dimensions: old_sizes.map_or(0, Node::dimensions), is_member: false };
        let mut shared = Some(self.sized_type(type_node, around, origin));
        while let Some(declarator) = declarators.next() {
            let element = if declarators.peek().is_some() { shared.clone() } else { shared.take() };
            let Some(element) = element else { break };
            let (sized, ty) = in_arrays(self.sizes(declarator.array_sizes, origin), element);
            // A syntax error that is not in the value may have garbled the type.
            let ty = if self.muted && declarator.value.is_none() { Type::Error } else { ty };
            self.check_continuous(declarator.name, &ty, origin);
            let variable = self.declare(declarator.name, ty.clone(), origin);
            let initial = declarator.value.map(|value| {
                let value = self.expression(value);
                self.assignable(value, &ty, declarator.name.range)
            });
            let type_span = self.span(type_node.range());
            let declaration = Declaration { variable, ty: sized, type_span, initial };
            statements.push(Stmt { kind: StmtKind::Declare(Box::new(declaration)), span });
        }
    }

    fn check_continuous(&mut self, name: Token, ty: &Type, origin: Origin) {
        if !contains(ty, &|element| *element == Type::Int) {
            return;
        }
        let (span, name) = (self.span(name.range), name.text);
        match origin {
            Origin::Block(BlockKind::Parameters) => self.error(
                &INTEGER_PARAMETER,
                span,
                format!("`{name}` is an integer, and Stan's parameters must be continuous"),
                Some(
                    "the sampler follows the slope of the density, and an integer has none. \
                     `stan-ls run` sums it out by itself; for Stan, `stan-ls marginalize` writes \
                     that sum",
                ),
            ),
            Origin::Block(BlockKind::TransformedParameters) => self.error(
                &INTEGER_TRANSFORMED_PARAMETER,
                span,
                format!("`{name}` is an integer, which a transformed parameter cannot be"),
                Some(
                    "make it local by putting it and its uses in `{ }`, or move it to `transformed \
                     data` or `generated quantities`",
                ),
            ),
            _ => {}
        }
    }

    fn sized_type(&mut self, node: Node<'a>, around: Around, origin: Origin) -> (SizedType, Type) {
        match node.type_view() {
            Some(TypeView::Array { sizes, element }) => {
                let sizes = self.sizes(Some(sizes), origin);
                let around = Around { dimensions: around.dimensions + sizes.len(), ..around };
                let element = self.sized_type(element, around, origin);
                in_arrays(sizes, element)
            }
            Some(TypeView::Tuple(members)) => {
                let around = Around { dimensions: 0, is_member: true };
                let (sized, types): (_, Vec<_>) =
                    members.map(|member| self.sized_type(member, around, origin)).unzip();
                (SizedType::Tuple(sized), Type::Tuple(types.into()))
            }
            Some(TypeView::Basic { name, constraints, sizes }) => {
                let ty = basic_type(name.text);
                let written = constraints.map(|node| self.constraint(node, &ty, around));
                let constraint = own_constraint(name.text).or(written).unwrap_or(Constraint::None);
                let mut sizes = self.sizes(sizes, origin).into_iter();
                let size = sizes.next().unwrap_or_else(|| error_expr(self.span(node.range())));
                let complex = name.text.starts_with("complex");
                let sized = match ty {
                    Type::Int => SizedType::Int(constraint),
                    Type::Real => SizedType::Real(constraint),
                    Type::Complex => SizedType::Complex(constraint),
                    Type::Vector | Type::ComplexVector => {
                        SizedType::Vector { size, complex, constraint }
                    }
                    Type::RowVector | Type::ComplexRowVector => {
                        SizedType::RowVector { size, complex, constraint }
                    }
                    _ => {
                        let columns = sizes.next().unwrap_or_else(|| size.clone());
                        SizedType::Matrix { rows: size, columns, complex, constraint }
                    }
                };
                (sized, ty)
            }
            None => (SizedType::Real(Constraint::None), Type::Error),
        }
    }

    fn sizes(&mut self, sizes: Option<Node<'a>>, origin: Origin) -> Vec<Expr> {
        let check = |node| {
            let size = self.integer(node, "a size");
            if matches!(origin, Origin::Block(_)) {
                self.check_fixed(&size);
            }
            size
        };
        sizes.into_iter().flat_map(Node::nodes).map(check).collect()
    }

    /// The sizes of a block's variables are set once, before sampling.
    fn check_fixed(&mut self, size: &Expr) {
        let mut culprit = None;
        size.walk(&mut |part| {
            let error = |message| Diagnostic::error(&INVALID_SIZE, part.span, message);
            if part.effect() == Effect::Random {
                culprit.get_or_insert(error("this size cannot be random".to_owned()));
            }
            if let ExprKind::Variable(id) = part.kind
                && let variable = &self.program[id]
                && let Origin::Block(block) = variable.origin
                && block > BlockKind::TransformedData
            {
                let message =
                    format!("this size depends on `{}`, which is not data", variable.name);
                let place = format!("it is declared in `{}`", block.name());
                culprit.get_or_insert(error(message).with_related(variable.span, place));
            }
        });
        if let Some(diagnostic) = culprit {
            self.report(diagnostic.with_help(
                "a block's variables have one size for the whole run: compute it in \
                 `transformed data`",
            ));
        }
    }

    fn constraint(&mut self, node: Node<'a>, element: &Type, around: Around) -> Constraint {
        let is_complex = matches!(
            element,
            Type::Complex | Type::ComplexVector | Type::ComplexRowVector | Type::ComplexMatrix
        );
        if is_complex && !around.is_member {
            let message = "complex numbers have no order, so they cannot be constrained";
            self.error(&INVALID_BOUND, self.span(node.range()), message, None);
        }
        let whole = element.clone().array_of(around.dimensions);
        // Stan lets integers in an array or a tuple have real bounds.
        let scalar = if whole == Type::Int && !around.is_member { Type::Int } else { Type::Real };
        let (mut first, mut second, mut is_affine) = (None, None, false);
        for (keyword, value) in node.bounds() {
            let value = self.expression(value);
            if !(fits(&value.ty, &scalar) || value.ty == whole || has_error(&value.ty)) {
                let or_whole =
                    if whole.is_scalar() { String::new() } else { format!(" or {}", a(&whole)) };
                let message = format!(
                    "`{}` must be {}{or_whole}, not {}",
                    keyword.text,
                    a(&scalar),
                    a(&value.ty)
                );
                self.error(&INVALID_BOUND, value.span, message, None);
            }
            is_affine = matches!(keyword.text, "offset" | "multiplier");
            let slot =
                if matches!(keyword.text, "lower" | "offset") { &mut first } else { &mut second };
            *slot = Some(Box::new(value));
        }
        if is_affine {
            Constraint::Affine { offset: first, multiplier: second }
        } else {
            Constraint::Bounds { lower: first, upper: second }
        }
    }
}
