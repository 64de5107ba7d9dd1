//! The table of Stan's functions and distributions.
//!
//! Each function's overloads are a few lines of text (see `parse`), read when it is first used.

mod calls;
mod display;
mod distribution;
mod entry;
mod function;
mod overload;
mod parse;
mod promotion;
mod resolve;
mod table;
mod traits;

pub use calls::{asks_for_sizes, builtin_call, distribution_of, for_each_read, normalized};
pub use display::Form;
pub use distribution::{Argument, Distribution, Domain, Shorthand, Suffix};
pub use function::{Function, distribution, distributions, function, functions};
pub use overload::{Condition, Element, Parameter, Pattern, Signature, Size, SizeOp};
pub use promotion::promotion_cost;
pub use resolve::{Mismatch, Nearest, SizeRule, binary_function, resolve_binary, resolve_unary};
pub use traits::{
    Increasing, LaplaceLikelihood, LaplaceResult, Role, Trait, Variadic, call_with, has_trait,
};

#[cfg(test)]
mod tests;
