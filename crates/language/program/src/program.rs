//! A whole program: its variables, functions and blocks.

use std::ops::Index;
use std::sync::Arc;

use stan_diagnostics::Span;

use crate::{Callee, Declaration, Effect, Expr, ExprKind, Stmt, StmtKind, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Program {
    /// Every variable, locals and arguments included, in the order of declaration.
    pub variables: Vec<Variable>,
    pub functions: Vec<Function>,
    /// The blocks that are present, in order, `functions` aside.
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: Arc<str>,
    pub ty: Type,
    pub origin: Origin,
    /// The name in its declaration.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Declared at the top level of a block other than `model`.
    Block(BlockKind),
    Local,
    Loop,
    Argument {
        is_data: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    pub name: Arc<str>,
    pub effect: Effect,
    pub name_span: Span,
    pub span: Span,
    pub arguments: Vec<VariableId>,
    pub result: Type,
    /// Absent where the function is declared and never defined.
    pub body: Option<Stmt>,
}

impl Function {
    /// The name that calls it with this effect: `f_lupdf` for `f_lpdf` without its constants.
    pub fn spelling(&self, effect: Effect) -> String {
        let mut name = self.name.to_string();
        if effect == Effect::Unnormalized {
            name.insert(name.len() - "pdf".len(), 'u');
        }
        name
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub kind: BlockKind,
    /// From the keyword to the closing brace.
    pub span: Span,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BlockKind {
    Data,
    TransformedData,
    Parameters,
    TransformedParameters,
    Model,
    GeneratedQuantities,
}

impl BlockKind {
    pub fn name(self) -> &'static str {
        match self {
            BlockKind::Data => "data",
            BlockKind::TransformedData => "transformed data",
            BlockKind::Parameters => "parameters",
            BlockKind::TransformedParameters => "transformed parameters",
            BlockKind::Model => "model",
            BlockKind::GeneratedQuantities => "generated quantities",
        }
    }
}

impl Program {
    /// A block's statements; none where it is absent.
    pub fn body(&self, kind: BlockKind) -> &[Stmt] {
        self.blocks.iter().find(|block| block.kind == kind).map_or(&[], |block| &block.body)
    }

    /// The declarations at a block's top level.
    pub fn declarations(&self, kind: BlockKind) -> impl Iterator<Item = &Declaration> {
        self.body(kind).iter().filter_map(|stmt| match &stmt.kind {
            StmtKind::Declare(declaration) => Some(&**declaration),
            _ => None,
        })
    }

    /// The name of the function that an expression calls, and its arguments.
    pub fn called<'a>(&'a self, expr: &'a Expr) -> Option<(&'a str, &'a [Expr])> {
        let ExprKind::Call(callee, arguments) = &expr.kind else { return None };
        let name: &str = match callee {
            Callee::Builtin(name) => name,
            Callee::User { function, .. } => &self[*function].name,
        };
        Some((name, arguments))
    }

    /// The distribution whose density an expression calls, such as `normal`, and the arguments.
    pub fn called_density<'a>(&'a self, expr: &'a Expr) -> Option<(&'a str, &'a [Expr])> {
        let (name, arguments) = self.called(expr).filter(|_| expr.effect().is_density())?;
        Some((Effect::split(name).0, arguments))
    }

    /// Visits every statement of every function and block.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        let bodies = self.functions.iter().filter_map(|function| function.body.as_ref());
        bodies
            .chain(self.blocks.iter().flat_map(|block| &block.body))
            .for_each(|stmt| stmt.walk(visit));
    }
}

impl Index<VariableId> for Program {
    type Output = Variable;

    fn index(&self, id: VariableId) -> &Variable {
        &self.variables[id.0 as usize]
    }
}

impl Index<FunctionId> for Program {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }
}
