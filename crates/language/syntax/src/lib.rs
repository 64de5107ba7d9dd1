//! Lexer, recovering parser and lossless tree for Stan.
//!
//! Includes are spliced as tokens, so offsets in a tree are not offsets in a file until
//! [`Parse::span`] has mapped them. In the result of [`parse_alone`] the two are the same.

mod builder;
mod codes;
mod foreign;
mod kind;
mod lexer;
mod parse;
mod parser;
mod reparse;
mod splice;
#[cfg(test)]
mod tests;
pub mod view;
mod words;

pub use codes::{CODES, too_many_errors};
pub use kind::{Stan, SyntaxElement, SyntaxKind, SyntaxNode, SyntaxToken};
pub use lexer::tokenize;
pub use parse::{Entry, Parse, parse, parse_alone};
pub use splice::{Include, Resolver};
pub use words::{BLOCKS, TYPE_NAMES, is_reserved, reserved_since};

/// A program's size, with its includes.
pub const MAX_SOURCE_BYTES: usize = 4_000_000;
/// Brackets, blocks, `else if` arms and prefix or postfix operators inside one another.
pub const MAX_NESTING: usize = 1_000;
/// Operations that each need the one before, as in a long sum.
pub const MAX_CHAINED_OPERATIONS: usize = 50_000;
/// Errors reported by each of the lexer, the parser and the type checker.
pub const MAX_ERRORS: usize = 1_000;
/// Warnings that the front end keeps, as a file of nothing but old syntax has millions.
pub const MAX_WARNINGS: usize = 100_000;
pub const MAX_INCLUDE_DEPTH: usize = 64;
/// `#include` lines followed for one program.
pub const MAX_INCLUDES: usize = 10_000;
