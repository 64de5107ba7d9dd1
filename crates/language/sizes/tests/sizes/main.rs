//! Tests of the size analysis on Stan source.

mod equalities;
mod excuses;
mod functions;
mod indices;
mod random;
mod shapes;
mod support;
