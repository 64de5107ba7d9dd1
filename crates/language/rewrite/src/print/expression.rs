//! Expressions and types as Stan.

use stan_diagnostics::Span;
use stan_program::{BinaryOp, Callee, Constraint, Expr, ExprKind, Index, SizedType, Type, UnaryOp};

use crate::draft::Draft;

const CONDITIONAL: u8 = 0;
const PRODUCT: u8 = 6;
const PREFIX: u8 = 7;
const POWER: u8 = 8;
const POSTFIX: u8 = 9;

fn precedence(expr: &Expr) -> u8 {
    use BinaryOp::*;
    match &expr.unpromoted().kind {
        ExprKind::Conditional(..) => CONDITIONAL,
        ExprKind::Binary(Or, ..) => 1,
        ExprKind::Binary(And, ..) => 2,
        ExprKind::Binary(Equal | NotEqual, ..) => 3,
        ExprKind::Binary(Less | LessOrEqual | Greater | GreaterOrEqual, ..) => 4,
        ExprKind::Binary(Add | Subtract, ..) => 5,
        ExprKind::Binary(Power | ElementPower, ..) => POWER,
        ExprKind::Binary(..) => PRODUCT,
        ExprKind::Unary(UnaryOp::Minus | UnaryOp::Plus | UnaryOp::Not, _) | ExprKind::Int(..0) => {
            PREFIX
        }
        _ => POSTFIX,
    }
}

/// The least that the two operands may have without parentheses.
fn operand_precedences(operator: BinaryOp, level: u8) -> [u8; 2] {
    match operator {
        BinaryOp::Power | BinaryOp::ElementPower => [POSTFIX, POWER],
        BinaryOp::IntDivide | BinaryOp::LeftDivide => [PREFIX, PREFIX],
        _ => [level, level + 1],
    }
}

/// Whether `value` needs them in the place of the operand of `outer` at `place`. Without an `outer`
/// the place is a bound or an end of a range.
pub fn needs_parentheses(value: &Expr, place: Span, outer: Option<&Expr>) -> bool {
    let least = outer.map_or(PRODUCT - 1, |outer| match &outer.kind {
        ExprKind::Binary(operator, left, _) => {
            operand_precedences(*operator, precedence(outer))[usize::from(left.span != place)]
        }
        ExprKind::Unary(UnaryOp::Transpose, _) | ExprKind::Member(..) => POSTFIX,
        ExprKind::Index(base, _) if base.span == place => POSTFIX,
        ExprKind::Unary(..) => POWER,
        ExprKind::Index(..) | ExprKind::Conditional(..) => CONDITIONAL + 1,
        _ => CONDITIONAL,
    });
    precedence(value) < least
}

/// Whether its text may read as integers, as it does once an integer has replaced a real variable.
fn reads_as_integer(expr: &Expr) -> bool {
    use BinaryOp::{Add, ElementMultiply, Multiply, Subtract};
    match &expr.kind {
        _ if *expr.ty.without_arrays().1 == Type::Int => true,
        ExprKind::Promote(inner) | ExprKind::Unary(_, inner) | ExprKind::Index(inner, _) => {
            reads_as_integer(inner)
        }
        ExprKind::Binary(Add | Subtract | Multiply | ElementMultiply, left, right)
        | ExprKind::Conditional(_, left, right) => {
            reads_as_integer(left) && reads_as_integer(right)
        }
        ExprKind::Array(items) => items.iter().all(reads_as_integer),
        ExprKind::Member(tuple, member) => {
            matches!(&tuple.unpromoted().kind, ExprKind::Tuple(items) if reads_as_integer(&items[*member]))
        }
        ExprKind::Call(Callee::Builtin(name), arguments) if !divides(name) => {
            let as_read = |argument: &Expr| match reads_as_integer(argument) {
                true => Type::Int.array_of(argument.ty.without_arrays().0),
                false => argument.ty.clone(),
            };
            let types: Vec<Type> = arguments.iter().map(as_read).collect();
            let signature =
                stan_signatures::function(name).and_then(|function| function.resolve(&types).ok());
            signature.is_some_and(|signature| *signature.result.without_arrays().1 == Type::Int)
        }
        _ => false,
    }
}

/// Whether the function rounds its result where it is given integers.
fn divides(function: &str) -> bool {
    matches!(function, "divide" | "elt_divide")
}

impl Draft<'_> {
    pub fn text(&self, expr: &Expr) -> String {
        let origin = match expr.kind {
            ExprKind::Variable(id) if expr.span == Span::default() => self.variable(id).span,
            _ => expr.span,
        };
        self.expression_for(origin, self.unmarked_text(expr))
    }

    /// Text that an index may follow.
    pub fn primary_text(&self, expr: &Expr) -> String {
        self.operand(expr, POSTFIX)
    }

    fn unmarked_text(&self, expr: &Expr) -> String {
        match &expr.kind {
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Real(_) | ExprKind::Imaginary(_) | ExprKind::Error => {
                self.sources.text(expr.span).to_owned()
            }
            ExprKind::Variable(variable) => self.name(*variable).to_owned(),
            ExprKind::Function(function, effect) => self.program[*function].spelling(*effect),
            ExprKind::Target => "target()".to_owned(),
            ExprKind::Promote(inner) => self.text(inner),
            ExprKind::Unary(operator, inner) => match operator {
                UnaryOp::Minus => format!("-{}", self.operand(inner, POWER)),
                UnaryOp::Plus => format!("+{}", self.operand(inner, POWER)),
                UnaryOp::Not => format!("!{}", self.operand(inner, POWER)),
                UnaryOp::Transpose => format!("{}'", self.operand(inner, POSTFIX)),
            },
            ExprKind::Binary(operator, left, right) => {
                let [before, after] = operand_precedences(*operator, precedence(expr));
                let would_round = divides(operator.function())
                    && expr.ty != Type::Int
                    && reads_as_integer(left)
                    && reads_as_integer(right);
                let left =
                    if would_round { self.as_real(left) } else { self.operand(left, before) };
                format!("{left} {} {}", operator.symbol(), self.operand(right, after))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                format!(
                    "{} ? {} : {}",
                    self.operand(condition, 1),
                    self.operand(then, 1),
                    self.text(otherwise)
                )
            }
            ExprKind::Call(callee, arguments) => self.call_text(callee, arguments),
            ExprKind::Index(base, indices) => {
                let end = |end: &Option<Expr>| {
                    end.as_ref().map_or(String::new(), |end| self.operand(end, 1))
                };
                let index = |index: &Index| match index {
                    Index::Single(one) | Index::Multiple(one) => self.text(one),
                    Index::Range(from, to) => format!("{}:{}", end(from), end(to)),
                };
                let indices: Vec<String> = indices.iter().map(index).collect();
                format!("{}[{}]", self.operand(base, POSTFIX), indices.join(", "))
            }
            ExprKind::Member(base, member) => {
                format!("{}.{}", self.operand(base, POSTFIX), member + 1)
            }
            ExprKind::Array(items) => format!("{{{}}}", self.list(items)),
            ExprKind::Row(items) => format!("[{}]", self.list(items)),
            ExprKind::Tuple(items) => format!("({})", self.list(items)),
        }
    }

    pub fn list<'e>(&self, items: impl IntoIterator<Item = &'e Expr>) -> String {
        items.into_iter().map(|item| self.text(item)).collect::<Vec<_>>().join(", ")
    }

    /// As the end of a range, where a conditional needs parentheses.
    pub fn end_text(&self, expr: &Expr) -> String {
        self.operand(expr, CONDITIONAL + 1)
    }

    fn operand(&self, expr: &Expr, least: u8) -> String {
        if precedence(expr) < least { format!("({})", self.text(expr)) } else { self.text(expr) }
    }

    fn as_real(&self, integer: &Expr) -> String {
        format!("1.0 * {}", self.operand(integer, PREFIX))
    }

    fn call_text(&self, callee: &Callee, arguments: &[Expr]) -> String {
        let (name, tells_integers_apart) = match callee {
            Callee::Builtin(name) => (name.to_string(), divides(name)),
            Callee::User { function, effect } => {
                let name = &self.program[*function].name;
                let namesakes =
                    self.program.functions.iter().filter(|other| other.name == *name).count();
                (self.program[*function].spelling(*effect), namesakes > 1)
            }
        };
        let argument = |argument: &Expr| match argument.ty {
            Type::Real if tells_integers_apart && reads_as_integer(argument) => {
                self.as_real(argument)
            }
            _ => self.text(argument),
        };
        let arguments: Vec<String> = arguments.iter().map(argument).collect();
        match &arguments[..] {
            [outcome, rest @ ..] if !rest.is_empty() && callee.effect().takes_bar() => {
                format!("{name}({outcome} | {})", rest.join(", "))
            }
            _ => format!("{name}({})", arguments.join(", ")),
        }
    }

    pub fn type_text(&self, ty: &SizedType) -> String {
        let (mut lengths, mut element) = (Vec::new(), ty);
        while let SizedType::Array { size, element: inner } = element {
            lengths.push(size);
            element = inner;
        }
        let prefix = if lengths.is_empty() {
            String::new()
        } else {
            format!("array[{}] ", self.list(lengths))
        };
        let (name, is_complex) = match element {
            SizedType::Tuple(members) => {
                let members: Vec<String> =
                    members.iter().map(|member| self.type_text(member)).collect();
                return format!("{prefix}tuple({})", members.join(", "));
            }
            SizedType::Int(_) => ("int", false),
            SizedType::Complex(_) => ("complex", false),
            SizedType::Vector { complex, .. } => ("vector", *complex),
            SizedType::RowVector { complex, .. } => ("row_vector", *complex),
            SizedType::Matrix { complex, .. } => ("matrix", *complex),
            _ => ("real", false),
        };
        let mut sizes = element.sizes();
        let name = match element.constraint() {
            Constraint::None => name.to_owned(),
            Constraint::Bounds { lower, upper } => {
                self.qualified(name, [("lower", lower), ("upper", upper)])
            }
            Constraint::Affine { offset, multiplier } => {
                self.qualified(name, [("offset", offset), ("multiplier", multiplier)])
            }
            Constraint::Ordered => "ordered".to_owned(),
            Constraint::PositiveOrdered => "positive_ordered".to_owned(),
            Constraint::Simplex => "simplex".to_owned(),
            Constraint::UnitVector => "unit_vector".to_owned(),
            Constraint::SumToZero => format!("sum_to_zero_{name}"),
            Constraint::CholeskyCorr => "cholesky_factor_corr".to_owned(),
            Constraint::CholeskyCov => "cholesky_factor_cov".to_owned(),
            Constraint::Correlation => "corr_matrix".to_owned(),
            Constraint::Covariance => "cov_matrix".to_owned(),
            Constraint::StochasticRows => "row_stochastic_matrix".to_owned(),
            Constraint::StochasticColumns => "column_stochastic_matrix".to_owned(),
        };
        if matches!(
            element.constraint(),
            Constraint::CholeskyCorr | Constraint::Correlation | Constraint::Covariance
        ) {
            sizes.pop();
        }
        let sizes =
            if sizes.is_empty() { String::new() } else { format!("[{}]", self.list(sizes)) };
        format!("{prefix}{}{name}{sizes}", if is_complex { "complex_" } else { "" })
    }

    fn qualified(&self, name: &str, parts: [(&str, &Option<Box<Expr>>); 2]) -> String {
        let part = |(key, value): (&str, &Option<Box<Expr>>)| {
            Some(format!("{key}={}", self.operand(value.as_ref()?, PRODUCT - 1)))
        };
        format!("{name}<{}>", parts.into_iter().filter_map(part).collect::<Vec<_>>().join(", "))
    }
}
