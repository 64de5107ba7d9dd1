//! The limit on the memory of one value, counted in words of eight bytes.

use std::cell::Cell;
use std::fmt::Display;

use stan_autodiff::{Fault, FaultKind};
use stan_value::Shape;

const MOST_WORDS: usize = 100_000_000;
const WORDS_IN_MEGABYTE: usize = 125_000;
/// What an array spends on each element, and what a container takes beside its contents.
const SLOT: usize = 2;
const CONTAINER: usize = 12;

thread_local! {
    static CEILING: Cell<Option<usize>> = const { Cell::new(None) };
}

/// On this thread, a value of more words interrupts the evaluation before it is built.
pub fn set_ceiling(words: Option<usize>) {
    CEILING.set(words);
}

pub fn footprint(shape: &Shape) -> usize {
    match shape {
        Shape::Array(size, element) => array_footprint(*size, element),
        Shape::Tuple(members) => {
            members.iter().map(|member| array_footprint(1, member)).fold(0, usize::saturating_add)
        }
        _ => shape.numbers(),
    }
}

pub(crate) fn array_footprint(size: usize, element: &Shape) -> usize {
    size.saturating_mul(match element {
        Shape::Int | Shape::Real => SLOT,
        _ => footprint(element).saturating_add(SLOT + CONTAINER),
    })
}

/// Refuses a value of so many words if it is too large.
pub fn require(words: usize, subject: impl Display) -> Result<(), Fault> {
    if words > MOST_WORDS {
        return Err(Fault::fatal(format!(
            "{subject} would take {} MB, but the limit for one value is {} MB",
            words.div_ceil(WORDS_IN_MEGABYTE),
            MOST_WORDS / WORDS_IN_MEGABYTE
        )));
    }
    match CEILING.get() {
        Some(ceiling) if words > ceiling => {
            Err(Fault::new(FaultKind::Interrupted, "a value is beyond the budget"))
        }
        _ => Ok(()),
    }
}
