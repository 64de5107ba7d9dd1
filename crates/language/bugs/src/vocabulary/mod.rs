//! The functions and distributions of BUGS, each with its meaning in Stan.
//!
//! The tables describe an argument or a result by a letter: `r` for a real, `i` for an integer,
//! `v` for a vector, `a` for an array of integers and `m` for a matrix. In their Stan, `$0` stands
//! for the first argument, and a function that Stan lacks is one of the [helpers].

mod distributions;
mod functions;
pub mod helpers;

use stan_diagnostics::{Diagnostic, Span};

use crate::codes::{CALL, error};
pub use distributions::{Distribution, End, distribution, function_of_distribution};
pub use functions::{Function, Meaning, function, inverse_link};

/// The error on a name that is in neither table.
pub fn unknown(name: &str, span: Span, is_distribution: bool) -> Box<Diagnostic> {
    let (kind, names): (_, Vec<&str>) = match is_distribution {
        true => ("distribution", distributions::names().collect()),
        false => ("function", functions::names().collect()),
    };
    let name = &name[..name.len().min(40)];
    let mut found = error(&CALL, span, format!("`{name}` is not a {kind} of JAGS"));
    let nearest = names.into_iter().map(|known| (strsim::osa_distance(name, known), known)).min();
    let is_near = |(distance, _): &(usize, &str)| *distance <= name.len() / 3;
    found.help = nearest.filter(is_near).map(|(_, known)| format!("did you mean `{known}`?"));
    found
}
