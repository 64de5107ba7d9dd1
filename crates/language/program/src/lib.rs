//! Stan's types and the typed program.
//!
//! Names are resolved, promotions are explicit and removed syntax has become its replacement.
//! A program with mistakes still has one, with `Error` where a part could not be understood.

mod effect;
mod expr;
mod program;
mod stmt;
mod types;

pub use effect::Effect;
pub use expr::{BinaryOp, BuiltinName, Callee, Expr, ExprKind, Index, UnaryOp};
pub use program::{Block, BlockKind, Function, FunctionId, Origin, Program, Variable, VariableId};
pub use stmt::{Constraint, Declaration, Message, SizedType, Stmt, StmtKind, Tilde, Truncation};
pub use types::{FunctionType, Type};

/// The stack for any thread that walks a program: a sum of 20,000 terms is a tree that deep.
/// Only the part that is used takes memory.
pub const STACK_BYTES: usize = 128 << 20;
