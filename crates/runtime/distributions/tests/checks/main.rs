//! The scalar functions and univariate distributions, called as the engine calls them.

mod edges;
mod families;
mod support;
mod tables;
