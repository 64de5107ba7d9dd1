//! The table itself, one file for each family of functions.

mod arrays;
mod complex;
mod continuous;
mod discrete;
mod higher_order;
mod linear_algebra;
mod matrices;
mod multivariate;
mod operators;
mod scalar;
mod transforms;
mod vectorized;

use crate::Distribution;
use crate::entry::{Entry, Section};

pub(crate) static FUNCTIONS: &[&[Section<Entry>]] = &[
    operators::SECTIONS,
    scalar::SECTIONS,
    complex::SECTIONS,
    arrays::SECTIONS,
    matrices::SECTIONS,
    linear_algebra::SECTIONS,
    transforms::SECTIONS,
    higher_order::SECTIONS,
    continuous::FUNCTIONS,
];

pub(crate) static DISTRIBUTIONS: &[&[Section<Distribution>]] =
    &[continuous::SECTIONS, discrete::SECTIONS, multivariate::SECTIONS];
