//! Run-time values, their matrix algebra, and the form of a built-in function.

mod builtin;
pub mod matrix;
mod shape;
mod value;

pub use builtin::{Builtin, Callable, Context, Registry};
pub use shape::Shape;
pub use value::{Form, Value};
