//! From an expression in a loop to the container of its values in all passes.

use stan_program::{BinaryOp, Constraint, Expr, ExprKind, Index, Type, UnaryOp, VariableId};
use stan_signatures::{Argument, Domain, Function, Role, Trait, has_trait};

use super::Request;
use super::safety::Risk;
use crate::elements::is_flat;
use crate::tree::*;

pub struct Lifter<'r, 'a> {
    pub request: &'r Request<'a>,
    counter: VariableId,
    ends: [&'r Expr; 2],
    /// The counter, and the loop's own variables, which become vectors.
    varying: Variables,
    pub count: Expr,
    /// Whether a part that is the same in all passes may fail.
    pub may_fail: bool,
}

/// The same elements in another kind of flat container.
pub fn converted(container: Expr, ty: &Type) -> Option<Expr> {
    let function = match (&container.ty, ty) {
        (own, _) if own == ty => return Some(container),
        (own, _) if !is_flat(own) => return None,
        (Type::Vector, Type::RowVector) | (Type::RowVector, Type::Vector) => {
            return Some(match container.kind {
                ExprKind::Unary(UnaryOp::Transpose, inner) => *inner,
                _ => expression(ExprKind::Unary(UnaryOp::Transpose, container.into()), ty.clone()),
            });
        }
        (_, Type::Vector) => "to_vector",
        (_, Type::RowVector) => "to_row_vector",
        (_, Type::Array(element)) if **element != Type::Real => return None,
        (Type::Array(_), _) => return Some(container),
        _ => "to_array_1d",
    };
    Some(call(function, vec![container], ty.clone()))
}

/// The call with its arguments as they are, or else with vectors for its flat containers of reals.
pub fn resolved(name: &str, arguments: Vec<Expr>) -> Option<Expr> {
    let attempt = |arguments: Vec<Expr>| {
        let types: Vec<&Type> = arguments.iter().map(|argument| &argument.ty).collect();
        let result = stan_signatures::function(name)?.resolve(&types).ok()?.result;
        Some(call(name, arguments, result))
    };
    let as_vector =
        |argument: &Expr| match is_flat(&argument.ty) && argument.ty != Type::Int.array_of(1) {
            true => converted(argument.clone(), &Type::Vector),
            false => Some(argument.clone()),
        };
    attempt(arguments.clone())
        .or_else(|| attempt(arguments.iter().map(as_vector).collect::<Option<_>>()?))
}

impl<'r, 'a> Lifter<'r, 'a> {
    pub fn new(
        request: &'r Request<'a>,
        counter: VariableId,
        ends: [&'r Expr; 2],
        locals: &Variables,
    ) -> Self {
        let varying = locals.iter().copied().chain([counter]).collect();
        let (count, _) = request.passes(ends[0], ends[1]);
        Lifter { request, counter, ends, varying, count, may_fail: false }
    }

    pub fn varies(&self, expr: &Expr) -> bool {
        mentions(expr, &self.varying)
    }

    /// The expression itself if it is the same in all passes, and otherwise its values in order.
    pub fn lift(&mut self, expr: &Expr) -> Option<Expr> {
        use BinaryOp::*;
        if !self.varies(expr) {
            self.may_fail |= self.request.risk(expr) != Risk::None;
            return self.request.is_pure(expr).then(|| expr.clone());
        }
        let expr = expr.unpromoted();
        match &expr.kind {
            ExprKind::Index(base, indices) if !self.varies(base) => self.index(expr, base, indices),
            _ if !matches!(expr.ty, Type::Int | Type::Real) => None,
            ExprKind::Variable(id) if *id != self.counter => {
                Some(expression(expr.kind.clone(), Type::Vector))
            }
            ExprKind::Unary(UnaryOp::Minus, inner) => Some(expression(
                ExprKind::Unary(UnaryOp::Minus, self.operand(inner)?.into()),
                Type::Vector,
            )),
            ExprKind::Binary(Multiply, row, slopes) if !row.ty.is_scalar() => {
                self.product(row, slopes)
            }
            ExprKind::Binary(operator, left, right) => {
                let operator = match operator {
                    Multiply if self.varies(left) && self.varies(right) => ElementMultiply,
                    Add | Subtract | Multiply => *operator,
                    _ if expr.ty == Type::Int => return None,
                    Divide if self.varies(right) => ElementDivide,
                    Divide | ElementMultiply | ElementDivide => *operator,
                    Power | ElementPower => ElementPower,
                    _ => return None,
                };
                Some(binary(operator, self.operand(left)?, self.operand(right)?, Type::Vector))
            }
            _ => match builtin_call(expr).filter(|_| expr.ty == Type::Real)? {
                ("dot_product", [row, slopes]) => {
                    self.product(row, slopes).or_else(|| self.product(slopes, row))
                }
                (name, arguments) if has_trait(name, Trait::Elementwise) => {
                    self.each_element(name, arguments)
                }
                _ => None,
            },
        }
    }

    /// A number, or a vector of them.
    fn operand(&mut self, number: &Expr) -> Option<Expr> {
        let lifted = self.lift(number).filter(|_| number.ty.is_scalar())?;
        if self.varies(number) { converted(lifted, &Type::Vector) } else { Some(lifted) }
    }

    fn each_element(&mut self, name: &str, numbers: &[Expr]) -> Option<Expr> {
        let lift = |number: &Expr| self.lift(number).filter(|_| number.ty.is_scalar());
        let arguments = numbers.iter().map(lift).collect::<Option<Vec<Expr>>>()?;
        resolved(name, arguments).filter(|lifted| is_flat(&lifted.ty))
    }

    /// `X * beta` for `X[n] * beta`.
    fn product(&mut self, row: &Expr, slopes: &Expr) -> Option<Expr> {
        if self.varies(slopes) || slopes.ty != Type::Vector {
            return None;
        }
        let rows =
            self.lift(row).filter(|rows| rows.ty == Type::Matrix && row.ty == Type::RowVector)?;
        Some(binary(BinaryOp::Multiply, rows, self.lift(slopes)?, Type::Vector))
    }

    fn index(&mut self, expr: &Expr, base: &Expr, indices: &[Index]) -> Option<Expr> {
        let varies = |index: &Index| index.expressions().any(|part| self.varies(part));
        let dimension = indices.iter().position(varies)?;
        let index = *singles(indices).get(dimension)?;
        if indices[dimension + 1..].iter().any(varies) || !self.request.is_pure(expr) {
            return None;
        }
        let (arrays, element) = base.ty.without_arrays();
        let ty = match element {
            _ if dimension < arrays => expr.ty.clone().array_of(1),
            Type::Matrix if dimension > arrays => Type::RowVector,
            Type::Matrix if expr.ty.is_scalar() => Type::Vector,
            Type::Vector | Type::RowVector | Type::Matrix => element.clone(),
            _ => return None,
        };
        let mut indices = indices.to_vec();
        let indexed = |indices: &[Index]| match indices {
            [] => base.clone(),
            _ => expression(ExprKind::Index(base.clone().into(), indices.to_vec()), ty.clone()),
        };
        indices[dimension] = Index::Range(None, None);
        self.may_fail |= self.request.risk(&indexed(&indices)) != Risk::None;
        indices[dimension] = self.positions(index, base, dimension)?;
        while indices.pop_if(|last| *last == Index::Range(None, None)).is_some() {}
        Some(indexed(&indices))
    }

    /// A range for the counter plus a constant, and an array for an index such as `group[n]`.
    fn positions(&mut self, index: &Expr, base: &Expr, dimension: usize) -> Option<Index> {
        let (request, draft) = (self.request, &self.request.draft);
        let shift = draft.sum(&[index], &[&counter(self.counter)], 0);
        if self.varies(&shift) {
            return self
                .lift(index)
                .filter(|all| all.ty == Type::Int.array_of(1))
                .map(Index::Multiple);
        }
        self.may_fail |= request.risk(&shift) != Risk::None;
        let [from, to] = self.ends.map(|end| draft.sum(&[end, &shift], &[], 0));
        let size = match base.kind {
            ExprKind::Variable(variable) => request.declared_size(variable, dimension),
            _ => None,
        };
        let is_whole =
            from.kind == ExprKind::Int(1) && size.is_some_and(|size| draft.are_equal(size, &to));
        Some(if is_whole { Index::Range(None, None) } else { Index::Range(Some(from), Some(to)) })
    }

    /// The one call that adds up a built-in density, or a tail, over the passes.
    pub fn density(&mut self, density: &Expr) -> Option<Expr> {
        let (name, arguments) = builtin_call(density).filter(|_| self.varies(density))?;
        let (distribution, _) = stan_signatures::function(name)?.distribution()?;
        let declared: Vec<&Argument> = distribution.outcome_and_arguments().collect();
        if distribution.position(Role::Predictors).is_some() || declared.len() != arguments.len() {
            return None;
        }
        self.may_fail |= !distribution.is_univariate() && !distribution.is_categorical();
        let mut lifted = Vec::new();
        for (argument, declared) in arguments.iter().zip(declared) {
            let all = self.lift(argument)?;
            let is_one = !declared.is_vectorised_by(&argument.ty);
            (is_one && declared.is_vectorised_by(&all.ty) == self.varies(argument)).then_some(())?;
            self.may_fail |= !self.varies(argument) && !self.lies_in(argument, declared.domain);
            lifted.push(all);
        }
        resolved(name, lifted)
    }

    /// The one call that draws a number for each pass.
    pub fn draws(&mut self, draw: &Expr) -> Option<Expr> {
        let (name, arguments) = builtin_call(draw).filter(|_| self.varies(draw))?;
        let (distribution, _) = stan_signatures::function(name)?.distribution()?;
        for (argument, declared) in arguments.iter().zip(distribution.arguments) {
            self.may_fail |= !self.varies(argument) && !self.lies_in(argument, declared.domain);
        }
        self.each_element(name, arguments).filter(|_| distribution.is_univariate())
    }

    /// Whether an argument passes its check, which Stan makes even where there are no outcomes.
    fn lies_in(&self, argument: &Expr, domain: Domain) -> bool {
        let number = |expr: &Expr| match expr.unpromoted().kind {
            ExprKind::Int(value) => Some(f64::from(value)),
            ExprKind::Real(value) => Some(value),
            _ => None,
        };
        let argument = argument.unpromoted();
        let constraint = argument.root_variable().map(|id| self.request.checked_constraint(id));
        let (least, most) = match (number(argument), constraint, builtin_call(argument)) {
            (Some(value), ..) => (value, value),
            (_, Some(Constraint::Simplex), _) if domain == Domain::Simplex => {
                return matches!(argument.kind, ExprKind::Variable(_));
            }
            (_, Some(Constraint::Bounds { lower, upper }), _) => (
                lower.as_deref().and_then(number).unwrap_or(f64::NEG_INFINITY),
                upper.as_deref().and_then(number).unwrap_or(f64::INFINITY),
            ),
            (.., Some((name, _))) => stan_signatures::function(name)
                .and_then(Function::range)
                .unwrap_or(Domain::Real)
                .ends(),
            _ => Domain::Real.ends(),
        };
        use Domain::*;
        matches!(
            domain,
            Real | Positive | NonNegative | Probability | Proportion | Integer | Binary | Count
        ) && domain.ends().0 <= least
            && most <= domain.ends().1
    }
}
