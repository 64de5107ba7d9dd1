//! Typed expressions.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use stan_diagnostics::Span;

use crate::{Effect, FunctionId, Type, VariableId};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// Parentheses around the expression are not part of it.
    pub span: Span,
    /// Whether it may be passed where Stan asks for `data`.
    pub is_data: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Int(i32),
    Real(f64),
    Imaginary(f64),
    Variable(VariableId),
    /// A function passed to a higher-order function, with its overload chosen, and the effect of
    /// the name that it is passed by.
    Function(FunctionId, Effect),
    /// `target()`.
    Target,
    Unary(UnaryOp, Box<Expr>),
    /// The operands are promoted to the chosen signature's types.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// `condition ? then : otherwise`, both arms promoted to the result's type.
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    /// The arguments are promoted to the chosen signature's types.
    Call(Callee, Vec<Expr>),
    Index(Box<Expr>, Vec<Index>),
    /// A tuple's member, counted from 0.
    Member(Box<Expr>, usize),
    /// `{a, b}`, elements promoted to one type.
    Array(Vec<Expr>),
    /// `[a, b]`: a row vector of scalars or a matrix of rows, elements promoted to one type.
    Row(Vec<Expr>),
    Tuple(Vec<Expr>),
    /// Widens the scalars in the operand to those of this expression's type.
    Promote(Box<Expr>),
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    /// By today's name. `_lupdf` and `_lupmf` keep their suffix.
    Builtin(BuiltinName),
    /// The effect is the function's own, or `Unnormalized` where a density is called so.
    User { function: FunctionId, effect: Effect },
}

impl Callee {
    pub fn effect(&self) -> Effect {
        match self {
            Callee::Builtin(name) => name.effect(),
            Callee::User { effect, .. } => *effect,
        }
    }
}

/// A built-in's name with its effect. Calls share it, which keeps an [`Expr`] small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BuiltinName(Arc<(Box<str>, Effect)>);

impl BuiltinName {
    pub fn effect(&self) -> Effect {
        self.0.1
    }
}

impl<T: Into<Box<str>>> From<T> for BuiltinName {
    fn from(name: T) -> BuiltinName {
        let name = name.into();
        let effect = Effect::of(&name);
        BuiltinName(Arc::new((name, effect)))
    }
}

impl Deref for BuiltinName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0.0
    }
}

impl fmt::Display for BuiltinName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Index {
    Single(Expr),
    /// An array of integers.
    Multiple(Expr),
    /// `a:b`, `a:`, `:b`, and `:` or nothing for everything.
    Range(Option<Expr>, Option<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Minus,
    Plus,
    Not,
    Transpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    IntDivide,
    Modulo,
    LeftDivide,
    ElementMultiply,
    ElementDivide,
    Power,
    ElementPower,
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl UnaryOp {
    /// The built-in function that has this operator's signatures and meaning.
    pub fn function(self) -> &'static str {
        match self {
            UnaryOp::Minus => "minus",
            UnaryOp::Plus => "plus",
            UnaryOp::Not => "logical_negation",
            UnaryOp::Transpose => "transpose",
        }
    }
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        self.spelling().0
    }

    /// The built-in function that has this operator's meaning. `/` with a matrix on the right is
    /// `mdivide_right` instead.
    pub fn function(self) -> &'static str {
        self.spelling().1
    }

    fn spelling(self) -> (&'static str, &'static str) {
        match self {
            BinaryOp::Add => ("+", "add"),
            BinaryOp::Subtract => ("-", "subtract"),
            BinaryOp::Multiply => ("*", "multiply"),
            BinaryOp::Divide => ("/", "divide"),
            BinaryOp::IntDivide => ("%/%", "divide"),
            BinaryOp::Modulo => ("%", "modulus"),
            BinaryOp::LeftDivide => ("\\", "mdivide_left"),
            BinaryOp::ElementMultiply => (".*", "elt_multiply"),
            BinaryOp::ElementDivide => ("./", "elt_divide"),
            BinaryOp::Power => ("^", "pow"),
            BinaryOp::ElementPower => (".^", "pow"),
            BinaryOp::Or => ("||", "logical_or"),
            BinaryOp::And => ("&&", "logical_and"),
            BinaryOp::Equal => ("==", "logical_eq"),
            BinaryOp::NotEqual => ("!=", "logical_neq"),
            BinaryOp::Less => ("<", "logical_lt"),
            BinaryOp::LessOrEqual => ("<=", "logical_lte"),
            BinaryOp::Greater => (">", "logical_gt"),
            BinaryOp::GreaterOrEqual => (">=", "logical_gte"),
        }
    }
}

impl Index {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let (first, second) = match self {
            Index::Single(index) | Index::Multiple(index) => (Some(index), None),
            Index::Range(from, to) => (from.as_ref(), to.as_ref()),
        };
        first.into_iter().chain(second)
    }
}

impl Expr {
    /// The effect of this call, not counting those in its arguments. Other expressions have none.
    pub fn effect(&self) -> Effect {
        match &self.kind {
            ExprKind::Call(callee, _) => callee.effect(),
            _ => Effect::None,
        }
    }

    /// The expression as the user wrote it.
    pub fn unpromoted(&self) -> &Expr {
        match &self.kind {
            ExprKind::Promote(inner) => inner.unpromoted(),
            _ => self,
        }
    }

    /// The variable under any indices and members.
    pub fn root_variable(&self) -> Option<VariableId> {
        match &self.kind {
            ExprKind::Variable(variable) => Some(*variable),
            ExprKind::Index(base, _) | ExprKind::Member(base, _) | ExprKind::Promote(base) => {
                base.root_variable()
            }
            _ => None,
        }
    }

    /// Visits the variables that an assignment to this place writes: several, for a tuple.
    pub fn for_each_written(&self, visit: &mut impl FnMut(VariableId)) {
        match &self.kind {
            ExprKind::Tuple(places) => {
                places.iter().for_each(|place| place.for_each_written(visit))
            }
            _ => self.root_variable().into_iter().for_each(visit),
        }
    }

    pub fn for_each_child<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::Unary(_, inner) | ExprKind::Member(inner, _) | ExprKind::Promote(inner) => {
                visit(inner)
            }
            ExprKind::Binary(_, left, right) => {
                [left, right].into_iter().for_each(|side| visit(side))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                [condition, then, otherwise].into_iter().for_each(|part| visit(part));
            }
            ExprKind::Call(_, items)
            | ExprKind::Array(items)
            | ExprKind::Row(items)
            | ExprKind::Tuple(items) => {
                items.iter().for_each(visit);
            }
            ExprKind::Index(base, indices) => {
                visit(base);
                indices.iter().flat_map(Index::expressions).for_each(visit);
            }
            ExprKind::Int(_)
            | ExprKind::Real(_)
            | ExprKind::Imaginary(_)
            | ExprKind::Variable(_)
            | ExprKind::Function(..)
            | ExprKind::Target
            | ExprKind::Error => {}
        }
    }

    /// Visits this expression and then everything inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }
}
